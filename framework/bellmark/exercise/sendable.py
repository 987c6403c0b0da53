"""Refuses, when a suite is built, whatever could not be sent to a student's code or judged fairly."""

import math
import re
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from bellmark.cases.answers import VAST
from bellmark.cases.call import MOST_ANSWER_MB, Call
from bellmark.cases.source import values_in
from bellmark.errors import GraderError
from bellmark.exercise.allowed import is_allowed, require_importable
from bellmark.exercise.assignment import Assignment
from bellmark.exercise.definition import Definition
from bellmark.values import wire
from bellmark.values.kinds.arrays import Tensor
from bellmark.values.kinds.objects import Instance, Opaque, class_of, shown_fields
from bellmark.values.kinds.results import Build
from bellmark.values.kinds.tables import Span, Table
from bellmark.values.registry import kind_of, name_of, walk

LIBRARIES = {Table: "pandas", Span: "pandas", Tensor: "torch"}
ADD_A_KIND = "add a kind of value for it (docs/plugins.md)"


def as_sent(call: Any) -> Call:
    """Give a copy of a generator's call, as it will arrive."""
    if not isinstance(call, Call):
        raise GraderError(f"a generator gave {call!r:.80}, where call(...) was expected")
    if any(type(value) is bytearray for value in call.args.values()):
        raise GraderError("a bytearray would arrive as bytes: pass build(bytearray, ...)")
    try:
        return wire.copied(call, Call)
    except (ValueError, RecursionError) as error:
        raise GraderError("an argument holds itself, or is nested too deeply to be sent: use build(...)") from error


class Vetting:
    """Checks an exercise's arguments and answers, and notes what the student's side needs to make them."""

    def __init__(self, assignment: Assignment, definition: Definition, stubs: dict[str, str]) -> None:
        self._assignment, self._definition, self._stubs = assignment, definition, stubs
        self._given = assignment.given.module_names()
        handed_out = [*stubs.values(), *(data.decode(errors="replace") for data in self._given_code())]
        self._known_words = set(re.findall(r"\w+", "\n".join(handed_out)))
        # The classes and functions that have been checked already.
        self._vetted: set[Any] = set()
        # For each of the staff's modules that the cases mention, the student's: "" for the exercise's own file.
        self.modules: dict[str, str] = {}
        # The plugins' kinds of value that the cases use, and whether they use pandas or PyTorch.
        self.kinds: list[str] = []
        self.libraries = False

    def arguments(self, call: Call) -> None:
        """Check a call's arguments, and note in the call whether they are plain data."""
        data = [value for value in call.args.values() if type(value) is not Build]
        call.is_plain = all(_is_live_as_received(value) for value in walk(data))
        for value in walk(values_in(call)):
            if isinstance(value, Opaque):
                raise GraderError(f"an argument holds a {value.description}, not data: use build(...) or named(...)")
            if isinstance(value, Build) and not value.is_rng:
                self._place(*value.target.split(":"))
            self._vet(value, f"pass it with build(...), or {ADD_A_KIND}")

    def answer(self, answer: Any, is_compared: bool, allows_nan: bool = False) -> None:
        """Check one of the reference's answers. Unless it `is_compared` with the student's, it may hold anything."""
        for value in walk([answer]):
            if type(value) in (list, tuple):
                continue  # they are always fit, and a random function's answers have very many
            if isinstance(value, Opaque) and is_compared:
                if value.description == VAST.description:
                    raise GraderError(f"the reference's answer takes more than {MOST_ANSWER_MB} MB. Use a smaller case")
                advice = "call(...).first(n)" if "iterator" in value.description else "data, or ask with .then(...)"
                problem = f"the reference's answer is or holds {_an(value.description)}, which cannot be judged"
                raise GraderError(f"{problem}. Use {advice}")
            if is_compared or not class_of(value):
                self._vet(value, f"ask it for data with .then(...), or {ADD_A_KIND}")
        if is_compared and not allows_nan and any(map(_has_nan, walk([answer], closed=(Table,)))):
            raise GraderError("the reference's answer holds NaN. If that is meant, say judge=Close(equal_nan=True)")

    def is_watchable(self, made: Any) -> bool:
        """Say whether a change in a built argument is a fault. A library's object may change just to fill a cache."""
        classes = filter(None, (class_of(value) for value in walk(wire.copied(made)) if isinstance(value, Instance)))
        return not any(self._is_library(cls.module) for cls in classes)

    def _vet(self, value: Any, advice: str) -> None:
        """Check one part of a value. `advice` says what to do if it is an object that cannot be sent."""
        if library := LIBRARIES.get(type(value)):
            if library not in self._assignment.packages:
                raise GraderError(f"its cases use {library}, which must be among the assignment's `packages`")
            self.libraries = True
        kind = name_of(kind_of(value))
        is_from_plugin = ":" in kind
        if is_from_plugin and kind not in self.kinds:
            self._require_importable(kind.partition(":")[0])
            self.kinds.append(kind)
        self._vet_class(value, advice)

    def _vet_class(self, value: Any, advice: str) -> None:
        """Check that students have an object's class, and have been told of its fields."""
        cls = class_of(value)
        fields = tuple(shown_fields(value._fields)) if isinstance(value, Instance) else ()
        if not cls or (cls, fields) in self._vetted:
            return
        self._vetted.add((cls, fields))
        if isinstance(value, Instance) and self._is_library(cls.module):
            raise GraderError(f"a {cls.name} of {cls.module} cannot be sent or compared: {advice}")
        self._place(cls.module, cls.names[0])
        is_in_stub = self.modules.get(cls.module) == ""
        unstated = [name for name in fields if name not in self._known_words]
        if is_in_stub and unstated:
            raise GraderError(f"a {cls.name} has the field {unstated[0]}, which the stub never mentions: {advice}")

    def _place(self, module: str, name: str) -> None:
        """Find where a student has a class or function of the cases."""
        if (module, name) in self._vetted:
            return
        self._vetted.add((module, name))
        if "<" in name:
            raise GraderError(f"its cases use {name}, which must be defined at the top level of a module, with a name")
        outermost = name.partition(".")[0]
        defines = re.compile(rf"(?m)^(?:(?:class|def) +{outermost}\b|{outermost} *=)")
        homes = [file for file, text in self._stubs.items() if defines.search(text)]
        if module in self._given:
            self.modules[module] = self._given[module]
        elif is_allowed(module, self._assignment.packages) or not homes:
            self._require_importable(module, f" If students are to have {name}, define it in their stub.")
        else:
            self.modules[module] = "" if self._definition.file in homes else homes[0].removesuffix(".py")

    def _require_importable(self, module: str, advice: str = "") -> None:
        try:
            require_importable([module], self._assignment.packages, self._assignment.plugins.packages)
        except GraderError as error:
            raise GraderError(f"{error}.{advice}".removesuffix(".")) from error

    def _is_library(self, module: str) -> bool:
        top = module.partition(".")[0]
        is_installed = "-packages" in str(getattr(sys.modules.get(top), "__file__", ""))
        return top in sys.stdlib_module_names or (is_installed and top not in self._assignment.plugins.packages)

    def _given_code(self) -> Iterable[bytes]:
        return (content for name, content in self._assignment.given.files.items() if name.endswith(".py"))


def _is_live_as_received(value: Any) -> bool:
    return type(value) in (list, tuple, dict, set, frozenset, np.ndarray)


def _has_nan(value: Any) -> bool:
    if isinstance(value, Table):
        return False
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "fc" and bool(np.isnan(value).any())
    return any(type(part) is float and math.isnan(part) for part in kind_of(value).parts(value))


def _an(description: str) -> str:
    return description if description.startswith(("a ", "an ")) else f"a {description}"
