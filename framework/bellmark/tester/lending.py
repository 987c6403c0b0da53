"""The rules for an object that a test passes to the student's code: it may be used, but not to reach other objects."""

import sys
import types
from typing import Any

from bellmark.boundary.handles import SPECIALS

# The classes of these packages make the verdict or keep its evidence, as `assertEqual` and a mock's `call_count` do.
TESTING_PACKAGES = "unittest", "_pytest", "pytest", "pluggy", "bellmark"
READ_ONLY = "__name__", "__qualname__", "__doc__"
# Forbidden unless a class of the course's or of a library defines them. `str.format` can read any attribute of its
# arguments, and `method_calls` is a mock's record.
FORBIDDEN = "format", "format_map", "mro", "method_calls", "register"
# Through these, NumPy's random generators and others give out raw pointers.
POINTERS = "ctypes", "cffi"
# An object of one of these types leads to the tests' own variables, so it is never sent.
INTERNALS = types.FrameType, types.CodeType, types.TracebackType, types.CellType


def package_of(cls: type) -> str:
    return str(cls.__module__).partition(".")[0]


def class_of(target: Any) -> type:
    """Give an object's class, or the object itself if it is a class."""
    return target if issubclass(type(target), type) else type(target)


def may_use(target: Any, name: str, is_tests_own: bool, writes: bool) -> bool:
    """Say whether an attribute may be read, or set if `writes`. `is_tests_own` if the tests define the class."""
    if name in READ_ONLY:
        return not writes
    if name.startswith("__") or name in POINTERS:
        return False
    lineage = class_of(target).__mro__
    definer = next((cls for cls in lineage if name in vars(cls)), None)
    if definer and package_of(definer) in TESTING_PACKAGES:
        return False
    if name in FORBIDDEN and (definer is None or package_of(definer) in sys.stdlib_module_names):
        return False
    has_testing_base = any(package_of(cls) in TESTING_PACKAGES for cls in lineage)
    if name.startswith("_") and (has_testing_base or not is_tests_own):
        return False
    if not writes:
        return True
    is_method = definer is not None and callable(vars(definer)[name])
    is_class = issubclass(type(target), type)
    return not (is_method or is_class or name.startswith("assert"))


def is_special(name: Any) -> bool:
    return type(name) is str and name in SPECIALS
