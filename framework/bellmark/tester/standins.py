"""What a test gets when it imports one of the student's modules: a stand-in, which forwards to the real one.

The tests are collected before there is any student, so `from module import name` first gives a placeholder. Each
student's own function then takes its place. If the tests use a placeholder while they are collected, or keep it
anywhere but in a global variable, they must be collected afresh for each student instead.
"""

import dis
import gc
import inspect
import sys
import traceback
import weakref
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any, NamedTuple, NoReturn

from bellmark.boundary.handles import SPECIALS
from bellmark.tester.bench import TestBench

# The instructions of `from module import *`. The second is that of Python 3.12 and later.
STAR_IMPORTS = "IMPORT_STAR", "CALL_INTRINSIC_1"
# What the import system and pytest keep on a module, or look for. These are not forwarded.
LOCAL = "__spec__", "__loader__", "__path__", "__package__", "__name__", "__file__", "__cached__", "__wrapped__"


class Origin(NamedTuple):
    """What a placeholder stands for."""

    stand_ins: "StandIns"
    module: str
    name: str

    def complaint(self) -> str:
        return f"{self.stand_ins.bench.tests.modules[self.module].file} does not define {self.name}"


class StandIns:
    """The finder and loader of the stand-ins, for `sys.meta_path`."""

    def __init__(self, bench: TestBench) -> None:
        self.bench = bench
        self._packages = {
            name.rsplit(".", depth)[0] for name in bench.tests.modules for depth in range(1, name.count(".") + 1)
        }
        self.has_student = self._was_used_early = False
        self._placeholders: list[weakref.ref[Placeholder]] = []
        # The handles of the student's modules.
        self._remotes: dict[str, Any] = {}
        self._imported_early: list[str] = []
        # The global variables that held placeholders: the globals, the variable's name, and what belongs in it.
        self._variables: list[tuple[dict[str, Any], str, Origin]] = []
        # The names that the tests import and the student lacks, and whether the student has any other.
        self._missing: list[Origin] = []
        self._has_found_any = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        module = self.bench.tests.modules.get(name)
        if not module and name not in self._packages:
            return None
        is_package = name in self._packages or bool(module and module.file.endswith("__init__.py"))
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StandIn(spec.name, self) if spec.name in self.bench.tests.modules else ModuleType(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if type(module) is not StandIn:
            return
        if self.has_student:
            self._remotes[module.__name__] = self.bench.end.ask("module", module.__name__)
        else:
            self._imported_early.append(module.__name__)
            self._was_used_early |= self.bench.tests.modules[module.__name__].is_script

    def get_code(self, name: str) -> NoReturn:
        """Refuse `runpy`, which asks for this."""
        self.bench.end.refuse("the tests may not run the student's module as a program. Set it as a program exercise")

    def remote(self, module: str) -> Any:
        """Give the handle of one of the student's modules."""
        if not self.has_student:
            self.note_early_use()
            raise AttributeError("there is no student yet")
        return self._remotes[module]

    def imported(self, module: str, name: str, is_named: bool = False) -> Any:
        """Give the value for `from module import name`, or for a star import if it is not `is_named`.

        At the top of a test file, a missing name gives a placeholder, so that it costs only the tests that use it.
        Within a test, or where the file has a fallback for the name, it raises an error as it does in plain Python.
        """
        origin = Origin(self, module, name)
        has_fallback = is_named and name in self.bench.tests.modules[module].optional
        if not self.has_student:
            self._was_used_early |= has_fallback
            placeholder = Placeholder(origin)
            self._placeholders.append(weakref.ref(placeholder))
            return placeholder
        try:
            value = getattr(self._remotes[module], name)
        except BaseException:
            if has_fallback or (is_named and self.bench.end.is_testing):
                raise ImportError(origin.complaint(), name=module) from None
            self._missing.append(origin)
            return Placeholder(origin)
        self._has_found_any = True
        return value

    def missing_for(self, test: Any) -> str:
        """Say which missing name keeps a test function from running, or give "" if none does."""
        if not self._missing:
            return ""
        needed = list(_placeholders_in(test)) if self._has_found_any else self._missing
        return f"{min(needed, key=lambda origin: origin.name).complaint()}." if needed else ""

    def note_early_use(self) -> None:
        """Note a use of the student's code during collection. pytest's own look at a module's contents is no use."""
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
        self._was_used_early |= any(map(self.bench.folders.is_own, files))

    def take_placeholders(self) -> bool:
        """Take the placeholders out of the tests' globals. Say whether none was used, and none is kept elsewhere."""
        for module in list(sys.modules.values()):
            if type(module) is ModuleType and self.bench.folders.is_own(str(vars(module).get("__file__"))):
                variables = vars(module)
                for name in [name for name in variables if type(variables[name]) is Placeholder]:
                    self._variables.append((variables, name, _origin_of(variables.pop(name))))
        if self._is_any_placeholder_alive():
            gc.collect()
        return not self._was_used_early and not self._is_any_placeholder_alive()

    def meet_student(self) -> None:
        """Put the student's values where the placeholders were."""
        self.has_student = True
        for module in self._imported_early:
            try:
                self._remotes[module] = self.bench.end.ask("module", module)
            except BaseException:  # it was not handed in, so every name in it is missing
                self._remotes[module] = ModuleType(module)
        for variables, name, origin in self._variables:
            variables[name] = self.imported(origin.module, origin.name)

    def _is_any_placeholder_alive(self) -> bool:
        return any(reference() is not None for reference in self._placeholders)


class StandIn(ModuleType):
    """A module whose attributes are those of the student's module."""

    def __init__(self, name: str, stand_ins: StandIns) -> None:
        super().__init__(name)
        vars(self).update(__stand_ins__=stand_ins, __all__=stand_ins.bench.tests.modules[name].names)
        del vars(self)["__doc__"]

    def __getattribute__(self, name: str) -> Any:
        own = object.__getattribute__(self, "__dict__")
        if name in own or name in ("__dict__", "__class__"):
            return object.__getattribute__(self, name)
        stand_ins, module = own["__stand_ins__"], own["__name__"]
        if name == "__file__" and stand_ins.bench.folders.scratch:
            return getattr(stand_ins.remote(module), name)
        is_submodule = f"{module}.{name}" in stand_ins.bench.tests.modules
        if name in LOCAL or is_submodule:
            raise AttributeError(name)
        caller = sys._getframe(1)
        instruction = dis.opname[caller.f_code.co_code[caller.f_lasti]]
        if instruction == "IMPORT_FROM":
            return stand_ins.imported(module, name, is_named=True)
        # The import system looks at a package's attributes before it lets any `from` import go ahead.
        if instruction in STAR_IMPORTS or caller.f_code.co_name == "_handle_fromlist":
            return stand_ins.imported(module, name)
        return getattr(stand_ins.remote(module), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in LOCAL or type(value) is StandIn:
            vars(self)[name] = value
        else:
            setattr(_remote_of(self), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_remote_of(self), name)

    def __dir__(self) -> list[str]:
        return dir(_remote_of(self))


class Placeholder:
    """Stands for a name of the student's, before there is a student, or when the student has not defined it."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin

    def __getattribute__(self, name: str) -> Any:
        if name != "__class__":
            _fail(self)
        _note_use(self)
        return Placeholder


def _note_use(placeholder: Placeholder) -> None:
    __tracebackhide__ = True
    origin = _origin_of(placeholder)
    if not origin.stand_ins.has_student:
        origin.stand_ins.note_early_use()
    elif origin.stand_ins.bench.end.is_testing:
        origin.stand_ins.bench.end.refuse(origin.complaint())


def _fail(placeholder: Placeholder, *args: Any, **kwargs: Any) -> NoReturn:
    __tracebackhide__ = True
    _note_use(placeholder)
    raise AttributeError(_origin_of(placeholder).name)


for _name in SPECIALS - {"__get__", "__set__", "__hash__"}:
    setattr(Placeholder, _name, _fail)


def _origin_of(placeholder: Placeholder) -> Origin:
    origin: Origin = object.__getattribute__(placeholder, "origin")
    return origin


def _remote_of(stand_in: StandIn) -> Any:
    return vars(stand_in)["__stand_ins__"].remote(stand_in.__name__)


def _placeholders_in(test: Any) -> Iterator[Origin]:
    """Give the origins of the placeholders in the global variables that a test function reads."""
    function = inspect.unwrap(test) if test else None
    if hasattr(function, "__code__") and function:
        for name in _globals_read(function.__code__):
            if type(function.__globals__.get(name)) is Placeholder:
                yield _origin_of(function.__globals__[name])


def _globals_read(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _globals_read(instruction.argval)
