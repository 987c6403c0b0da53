"""What is known of libraries without importing anything that a student names."""

import builtins
import importlib
import sys
import typing
from functools import cache

CUSTOMARY_PREFIXES = {
    "np": "numpy",
    "pd": "pandas",
    "sp": "scipy",
    "plt": "matplotlib.pyplot",
    "mpl": "matplotlib",
    "sns": "seaborn",
    "nx": "networkx",
    "tf": "tensorflow",
    "jnp": "jax.numpy",
    "nn": "torch.nn",
    "F": "torch.nn.functional",
    "sm": "statsmodels.api",
    "pl": "polars",
    "xr": "xarray",
}
# The modules that may be imported to list their names. They are always installed, and importing them has no effects.
INSPECTABLE = {
    *("array", "bisect", "builtins", "cmath", "collections", "copy", "datetime", "decimal", "fractions", "functools"),
    *("heapq", "itertools", "json", "math", "operator", "random", "re", "statistics", "string", "time", "typing"),
    *("abc", "collections.abc", "enum"),
    *("numpy", "numpy.fft", "numpy.linalg", "numpy.random"),
}
BUILTINS = frozenset(dir(builtins)) - {"_"}
# These are functions, which make a class of this type when they are used as a base.
MADE_BY_TYPING = {"typing.NamedTuple": tuple, "typing.TypedDict": dict}
BUILTIN_TYPES = {"bytearray", "bytes", "dict", "frozenset", "list", "set", "str", "tuple"}
# The type that each of these functions and methods returns.
RESULT_TYPES = {
    "builtins.input": "builtins.str",
    "builtins.sorted": "builtins.list",
    "builtins.str.split": "builtins.list",
    "re.compile": "re.Pattern",
    **{f"builtins.{kind}.copy": f"builtins.{kind}" for kind in ("dict", "list", "set")},
    **{f"builtins.str.{method}": "builtins.str" for method in ("join", "lower", "replace", "strip", "upper")},
}
# Other places from which the same objects can be imported. An editor's suggestions often lead there.
SAME_AS = {
    **{f"typing.{name}": f"collections.{name}" for name in ("ChainMap", "Counter", "OrderedDict")},
    **{f"typing.{name}": f"collections.{name.lower()}" for name in ("DefaultDict", "Deque")},
    **{f"_{module}": module for module in ("bisect", "collections", "functools", "heapq", "operator")},
}


def full_names(rule: str) -> set[str]:
    """Give the full names that a rule may mean: `np.sum` is `numpy.sum`, and `list.sort` is `builtins.list.sort`."""
    first, dot, rest = rule.partition(".")
    names = {rule, CUSTOMARY_PREFIXES.get(first, first) + dot + rest}
    return names | {f"builtins.{rule}"} if first in BUILTINS else names


def is_within(name: str, outer: str) -> bool:
    """Say whether a dotted name is `outer`, or lies inside it."""
    return f"{name}.".startswith(f"{outer}.")


def covers(rule: str, name: str) -> bool:
    """Say whether a rule applies to the library's object with this full name."""
    if any(is_within(name, full) for full in full_names(rule)):
        return True
    for other, usual in SAME_AS.items():
        if is_within(name, other) and covers(rule, usual + name.removeprefix(other)):
            return True
    *outer, last = name.split(".")
    # `linalg` covers `numpy.linalg.solve`, but `random` is a module of its own and leaves `numpy.random.rand` alone.
    return rule == last or (rule in outer and rule not in sys.stdlib_module_names)


def may_hold(module: str, rule: str) -> bool:
    """Say whether something that the rule covers may be found in a module."""
    if any(is_within(full, module) for full in full_names(rule)):
        return True
    if "." in rule:
        return False
    names = exports(module)
    if names is not None:
        return rule in names
    return module.partition(".")[0] not in sys.stdlib_module_names


@cache
def exports(module: str) -> frozenset[str] | None:
    """Give the names that `from module import *` binds, or None if they are not known."""
    if module not in INSPECTABLE:
        return None
    imported = importlib.import_module(module)
    return frozenset(getattr(imported, "__all__", None) or (name for name in dir(imported) if name[0] != "_"))


def known_class(name: str) -> type | None:
    """Give the class with this full name, if it is in a module that may be imported."""
    module, _, member = name.rpartition(".")
    found = getattr(importlib.import_module(module), member, None) if module in INSPECTABLE else None
    # An alias such as `typing.Mapping` stands for its origin.
    found = MADE_BY_TYPING.get(name) or typing.get_origin(found) or found
    return found if isinstance(found, type) else None


def is_class(name: str) -> bool:
    """Guess from its spelling whether a library's dotted name is that of a class."""
    last = name.rpartition(".")[2]
    return last[:1].isupper() or last in BUILTIN_TYPES or last in ("deque", "defaultdict", "ndarray")


def is_builtin_type(name: str) -> bool:
    """Say whether a full name is that of a built-in container or text type."""
    return name.removeprefix("builtins.") in BUILTIN_TYPES


def is_builtin_method(owner: str | None, name: str) -> bool:
    """Say whether an attribute surely is a method of a built-in type. A named tuple's may be a field."""
    if owner is None or not is_builtin_type(owner) or owner == "builtins.tuple":
        return False
    return hasattr(getattr(builtins, owner.removeprefix("builtins.")), name)


@cache
def only_type_with(method: str, imports: frozenset[str]) -> str | None:
    """Name the one built-in type that has a method, unless a class that comes with these imports may have it too."""
    owners = [kind for kind in (dict, list, set, str, tuple) if hasattr(kind, method)]
    if len(owners) != 1:
        return None
    for name in imports:
        classes = _classes_with(name)
        if classes is None or any(hasattr(each, method) and not issubclass(each, owners[0]) for each in classes):
            return None
    return f"builtins.{owners[0].__name__}"


def _classes_with(imported: str) -> list[type] | None:
    """List the classes whose objects an import may bring into the code, or give None if they are not known."""
    if found := known_class(imported):
        return [found]
    module = imported if imported in INSPECTABLE else imported.rpartition(".")[0]
    names = exports(module)
    if names is None:
        return None
    members = vars(importlib.import_module(module))
    return [members[name] for name in names if isinstance(members.get(name), type)]


def is_limit(name: str) -> bool:
    """Say whether a name that ends in `min` or `max` is a constant, as `sys.float_info.max` and `date.min` are."""
    return name.startswith(("sys.", "datetime.", "pandas.Time"))
