"""Which of a class's methods and attributes its cases use."""

import dataclasses
import inspect
import re
from typing import Any

from bellmark.values.drawing.domain import LOOSE

OPERATORS = ["add", "sub", "mul", "matmul", "truediv", "and", "or", "eq", "lt", "le", "gt", "ge"]
OTHERS = ["len", "contains", "getitem", "setitem", "delitem", "iter", "next", "call", "bool", "neg", "abs", "rmul"]
SPECIAL = {f"__{name}__" for name in OPERATORS + OTHERS}
# These methods are called only if they have a docstring, or the task matches their pattern.
TEXTS = {"__str__": r"\b(str|print)\(|__str__", "__repr__": r"\brepr\b|__repr__"}
NO_PARAMETERS = inspect.Signature()


def methods_of(cls: type, written: set[str], task: str) -> dict[str, inspect.Signature]:
    """Give the signature of each, without `self`. `written` are the names that the class's own text defines."""
    methods = {}
    for name, member in vars(cls).items():
        if name not in written or not _is_part_of_task(name, member, task):
            continue
        if isinstance(member, staticmethod | classmethod):
            methods[name] = inspect.signature(getattr(cls, name))
        elif callable(member) and not isinstance(member, type):
            methods[name] = _without_self(cls, name, member)
        elif hasattr(member, "__get__"):
            methods[name] = NO_PARAMETERS
    return methods | dict.fromkeys(_attributes(cls, task), NO_PARAMETERS)


def _is_part_of_task(name: str, member: Any, task: str) -> bool:
    if name in TEXTS:
        return bool(member.__doc__ or re.search(TEXTS[name], task))
    return name in SPECIAL or not name.startswith("_")


def _without_self(cls: type, name: str, method: Any) -> inspect.Signature:
    """Give a method's signature. An operator's other operand, if it has no hint, is of the same class."""
    _, *parameters = inspect.signature(method).parameters.values()
    if name.strip("_") in OPERATORS and name in SPECIAL and parameters[0].annotation in LOOSE:
        parameters[0] = parameters[0].replace(annotation=cls)
    return inspect.Signature(parameters)


def _attributes(cls: type, task: str) -> list[str]:
    """List the attributes that the task shows or names. A student is free to store the rest in any other way."""
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    stored = getattr(getattr(vars(cls).get("__init__"), "__code__", None), "co_names", ())
    told = [name for name in stored if re.search(rf"\w\.{name}\b(?!\()|[Aa]ttributes?\b[^.]*`{name}`", task)]
    return [name for name in fields + told if not name.startswith("_") and not callable(getattr(cls, name, None))]
