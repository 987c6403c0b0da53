"""The tests' end of the boundary. It trusts nothing that the student's end says.

A student's object is never asked whether it matches an expected value. The student's code can refer to nothing on this
side but what it was handed, plain types, exceptions, and the classes that the staff handed out.
"""

import functools
import logging
import operator
import re
import sys
import types
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from bellmark.boundary import classes, data, handles
from bellmark.boundary.errors import Garbled, Uncrossable
from bellmark.boundary.link import OPERATIONS, BoundaryEnd, Effect
from bellmark.cases.case import Raised
from bellmark.sandbox.serving import NOTEBOOK
from bellmark.tester import lending
from bellmark.tester.folders import Folders
from bellmark.tester.material import JUDGING
from bellmark.tester.messages import Open
from bellmark.tester.surroundings import Forwarding
from bellmark.values import wire
from bellmark.values.kind import ATOMS, require

# Of what the student's code prints in one test, in characters.
MOST_SHOWN = 1000
PATH = type(Path())
# The operators by which tests measure how far an answer is from an expected number.
DIFFERENCES = "__sub__", "__rsub__", "__isub__", "__truediv__", "__rtruediv__"
# Attributes that start so are never fetched from a student's object. Through them NumPy, torch or pandas would let the
# object decide a comparison, or pytest would take it for a test or a fixture.
NEVER_ASKED = "__array", "__torch", "__pandas", "_pytest", "pytest", "__test", "__traceback", "__setstate"
# An exception from one of these packages could skip a test or end the run.
STEERING_PACKAGES = *lending.TESTING_PACKAGES, "bdb", "doctest"
# A handle may pass for an instance of a class from these standard modules.
HARMLESS_MODULES = "builtins", "enum", "io", "_io", "re", "types", "functools", "itertools"
# The standard classes that equal plain data without deriving from it, and how to get that data from an instance.
WRAPPERS: dict[tuple[str, str], Callable[[Any], Any]] = {
    ("collections", "UserList"): list,
    ("collections", "UserString"): str,
    ("collections.abc", "Mapping"): dict,
    ("collections.abc", "Set"): set,
    ("builtins", "mappingproxy"): dict,
}


class TestsEnd(BoundaryEnd):
    may_call_methods = True

    def __init__(
        self,
        exchange: Callable[[bytes], bytes],
        order: Open,
        folders: Folders,
        surroundings: Forwarding,
        give_up: Callable[[str], NoReturn],
    ) -> None:
        super().__init__(exchange, 1)
        self._order, self._folders, self.surroundings, self._give_up = order, folders, surroundings, give_up
        folders.is_serving = lambda: self.serving > 0
        # The classes that a notebook gives, by name.
        self.given_classes: dict[str, type] = {}
        # The description of each exception that the student's code raised, by the exception's id.
        self.descriptions: dict[int, Raised] = {}
        # The ids of the handles that are the result of subtracting or dividing an expected number.
        self._differences: set[int] = set()
        # The texts that the student's code has returned. They are kept only if the tests could run one as code.
        self._returned_texts: set[str] = set()
        self._keeps_texts = bool(re.search(r"\b(eval|exec|compile)\(", order.tests.all_code()))
        self.is_testing, self.printed = False, ""
        self.refusal: Uncrossable | None = None

    def begin_test(self) -> None:
        self.is_testing, self.printed, self.refusal = True, "", None

    def refuse(self, reason: str) -> NoReturn:
        """Fail the test, even if it catches the exception."""
        self.refusal = self.refusal or Uncrossable(reason)
        raise self.refusal

    def is_students_text(self, text: str) -> bool:
        return text.strip() in self._returned_texts

    def ask(self, operation: str, *args: Any) -> Any:
        __tracebackhide__ = True
        if not self.serving:
            self._folders.hand_over()
        try:
            value = super().ask(operation, *args)
        except Garbled as error:
            self._give_up(str(error))
        if self._keeps_texts and issubclass(type(value), str):
            self._returned_texts.add(str.strip(value))
        return value

    def special(self, handle: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        if name in JUDGING and not all(map(handles.is_handle, args)):
            return self._against_plain(handle, name, args[0])
        result = super().special(handle, name, args, kwargs)
        uses_a_difference = self._differences and not self._differences.isdisjoint(map(id, (handle, *args)))
        is_arithmetic = name not in handles.COMPARISONS and name not in ("__repr__", "__str__", "__format__")
        return self._as_difference(result) if uses_a_difference and is_arithmetic else result

    def _against_plain(self, handle: Any, name: str, other: Any) -> Any:
        """Compare, subtract or search, where `other` is a value of the tests' own, and so may be the expected one."""
        base = handles.base_of(type(handle))
        is_comparison, is_part_of_task = name in handles.COMPARISONS, name in self._order.tests.methods
        if base is not object and (is_comparison or not is_part_of_task):
            return getattr(base, name)(handle, other) if hasattr(base, name) else NotImplemented
        if is_comparison and (unwrap := _unwrapper(type(handle))):
            return getattr(operator, name)(unwrap(handle), other)
        if name == "__contains__" and not is_part_of_task:
            return any(item == other for item in handle)
        if not is_part_of_task or (is_comparison and type(other) not in ATOMS):
            return NotImplemented
        result = super().special(handle, name, (other,), {})
        if name in DIFFERENCES:
            return self._as_difference(result)
        denies_a_match = result is NotImplemented or (name, result) in (("__eq__", False), ("__ne__", True))
        if is_comparison and not denies_a_match:
            self.refuse(f"an object of the class {type(handle).__name__} may not compare itself with plain data")
        return result

    def _as_difference(self, result: Any) -> Any:
        """Require a difference to remain an object, so that the answer cannot decide `abs(answer - 3) < 0.01`."""
        if result is NotImplemented:
            return result
        if not handles.is_handle(result) or handles.base_of(type(result)) is not object:
            self.refuse("an object of the student's may not measure its own distance from a plain number")
        self._differences.add(id(result))
        return result

    def may_ask_for(self, name: str) -> bool:
        if name.startswith(NEVER_ASKED) or name == "_typ":  # pandas knows its own objects by `_typ`
            return False
        return name not in JUDGING or name in self._order.tests.methods

    def perform(self, operation: str, *args: Any) -> Any:
        """Do what the student's code asks with an object of the tests', if lending.py allows it."""
        match operation, args:
            case "input", ("read" | "readline" as method, int() | None as size):
                return _read_input(method, size)
            case "special", (target, name, tuple(), tuple()) if self._is_lent(target) and lending.is_special(name):
                pass
            case "getattr" | "setattr" | "delattr", (target, str(name), *_) if type(name) is str:
                is_own = self._is_tests_own(lending.class_of(target))
                writes = operation != "getattr"
                if not (self._is_lent(target) and lending.may_use(target, name, is_own, writes)):
                    raise AttributeError(f"the tests' {type(target).__name__} object has no attribute {name!r}")
            case "copy" | "deepcopy" | "dir", (target,) if self._is_lent(target):
                pass
            case _:
                raise TypeError("this cannot be done with an object of the tests'")
        return OPERATIONS[operation](*args)

    def _is_lent(self, target: Any) -> bool:
        """Say whether the tests have passed an object or a class to the student's side."""
        ledger = self.ledger
        if id(target) in ledger.described:
            return ledger.described[id(target)].number in ledger.objects
        return id(target) in ledger.number_of and not ledger.is_theirs(target)

    def outgoing(self, value: Any) -> Any:
        cls = type(value)
        if cls is str:
            return self._folders.for_student(value)
        if cls is PATH:
            return Path(self._folders.for_student(str(value)))
        if issubclass(cls, types.ModuleType):
            return value if self.is_theirs(value) or self.name_of(value) else None
        return None if issubclass(cls, lending.INTERNALS) else value

    def name_of(self, value: Any) -> tuple[str, str] | None:
        place = _claimed_place(value)
        if place is None or not self._is_importable(place[0]):
            return None
        is_really_there = classes.loaded(*place) is value
        return place if is_really_there and not self.surroundings.is_patch(value) else None

    def _is_importable(self, module: str) -> bool:
        """Say whether the student's side has the module too."""
        package = module.partition(".")[0]
        is_standard = package in sys.stdlib_module_names and package not in (*STEERING_PACKAGES, NOTEBOOK)
        return is_standard or package in self._order.packages or package in self._order.shared_modules

    def lends(self, cls: type) -> bool:
        return self._is_tests_own(cls) and not _is_steering(cls)

    def _is_tests_own(self, cls: type) -> bool:
        module = sys.modules.get(cls.__module__)
        file = vars(module).get("__file__") if module else None
        return cls.__module__ == NOTEBOOK or self._folders.is_own(str(file))

    def find_class(self, module: str, name: str) -> type | None:
        if module == NOTEBOOK:
            return self.given_classes.get(name)
        if not self._is_importable(module):
            return None
        package = module.partition(".")[0]
        find = classes.imported if package in self._order.shared_modules else classes.loaded
        found = find(module, name)
        if not issubclass(type(found), type) or (found.__module__, found.__qualname__) != (module, name):
            return None
        if issubclass(found, BaseException):
            return None if _is_steering(found) or issubclass(found, KeyboardInterrupt) else found
        is_plain = found in handles.BASES or data.is_data(found)
        is_harmless = package in HARMLESS_MODULES or package not in sys.stdlib_module_names
        return found if is_plain or is_harmless else None

    def takes_as_own(self, cls: type) -> bool:
        is_plain = cls in ATOMS or cls in handles.BASES or cls in data.STANDARD or cls in (object, range)
        if is_plain or issubclass(cls, BaseException):
            return True
        return self.is_shared(cls) or self._is_lent(cls) or _is_numpy_scalar(cls)

    def is_shared(self, cls: type) -> bool:
        if cls.__module__ == NOTEBOOK:
            return self.given_classes.get(cls.__qualname__) is cls
        is_given = str(cls.__module__).partition(".")[0] in self._order.shared_modules
        return is_given and classes.loaded(cls.__module__, cls.__qualname__) is cls

    def is_between_calls(self, kind: str) -> bool:
        return kind == "ask" and not self.serving

    def raised(self, error: BaseException, description: Any) -> BaseException:
        try:
            self.descriptions.setdefault(id(error), wire.decode(description, Raised))
        except ValueError as garbled:
            raise Garbled(str(garbled)) from None
        return error

    def effects(self) -> list[Effect]:
        return list(self.surroundings.changes())

    def prepare(self, effect: Effect) -> Callable[[], object]:
        require(type(effect) is tuple and not any(map(handles.is_handle, effect[2:])))
        match effect:
            case "stdout" | "stderr" as stream, bytes(text):
                return functools.partial(self._print, str.__str__(stream), bytes.decode(text, errors="replace"))
            case "warning", type() as category, str(text) if issubclass(category, Warning):
                return functools.partial(warnings.warn_explicit, text, category, "the student's code", 1)
            case "log", str(name), int(level), str(text), bool(has_own_level):
                return functools.partial(_log, str.__str__(name), level, text, has_own_level)
        raise ValueError("unknown effect")

    def _print(self, stream: str, text: str) -> None:
        self.printed += text[: MOST_SHOWN + 1 - len(self.printed)]
        getattr(sys, stream).write(text)


def _unwrapper(cls: type) -> Callable[[Any], Any] | None:
    """Give the function that gets the plain data from a handle, if its class derives from one of WRAPPERS."""
    names = ((base.__module__, base.__qualname__) for base in cls.__mro__)
    return next((WRAPPERS[name] for name in names if name in WRAPPERS), None)


def _is_steering(cls: type) -> bool:
    return any(lending.package_of(base) in STEERING_PACKAGES for base in cls.__mro__)


def _claimed_place(value: Any) -> tuple[str, str] | None:
    """Give the module and the qualified name that a module or a function says that it has."""
    if type(value) is types.ModuleType:
        return value.__name__, ""
    if not callable(value):
        return None
    name = getattr(value, "__qualname__", getattr(value, "__name__", None))
    owner = getattr(value, "__objclass__", value)  # the class of a built-in method
    module = getattr(owner, "__module__", None) or type(value).__module__
    return (str(module), name) if type(name) is str else None


def _is_numpy_scalar(cls: type) -> bool:
    """Say whether a class is such as `np.float64`. Calling an array's class would show memory that was never set."""
    return cls.__module__ == "numpy" and data.is_data(cls) and cls.__name__ not in ("ndarray", "memmap", "recarray")


def _read_input(method: str, size: int | None) -> Any:
    """Read the tests' standard input. It is empty unless a test has replaced it."""
    if lending.package_of(type(sys.stdin)) == "_pytest":
        return ""
    read = getattr(sys.stdin, method)
    return read() if size in (None, -1) else read(size)


def _log(name: str, level: int, text: str, has_own_level: bool) -> None:
    logger = logging.getLogger(name)
    if has_own_level or logger.isEnabledFor(level):
        logger.handle(logger.makeRecord(name, level, "the student's code", 1, text, (), None))
