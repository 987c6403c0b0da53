"""The student's end of the boundary: a child serves the tests' requests until it is ended."""

import ast
import contextlib
import functools
import importlib
import io
import logging
import os
import random
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import IO, Any

import msgspec
import numpy as np

from bellmark.boundary import classes
from bellmark.boundary.link import OPERATIONS, BoundaryEnd, Effect
from bellmark.cases import seeding
from bellmark.cases.exceptions import describe
from bellmark.sandbox.loader import StudentModules
from bellmark.sandbox.protocol import Job, Loaded, receive, send
from bellmark.values import wire

# For one message. What is printed or logged beyond it is dropped.
MOST_PRINTED, MOST_NOTICES = 4 << 20, 1000
NOTEBOOK = "__main__"
ABSENT = object()


class Service(msgspec.Struct):
    """What a child is told before it serves."""

    # The file of each of the student's modules, by the name that the tests import.
    files: dict[str, str]
    # What the tests take from them.
    names: list[str] = []
    # The modules to load at once. A script runs only when a test imports it.
    preloaded: list[str] = []
    # The modules that were handed out, and the classes that a notebook gives.
    shared_modules: list[str] = []
    shared_classes: list[str] = []
    # The folder that the modules are imported from.
    root: str = ""


class NotebookRun:
    """Runs the file that was made from a notebook, a few cells at a time."""

    def __init__(self, modules: StudentModules, path: Path) -> None:
        self._modules, self._path = modules, str(path)
        self._statements = modules.statements_to_run(self._path, path.read_text("utf-8-sig", "replace"))
        self.module = sys.modules[NOTEBOOK] = ModuleType(NOTEBOOK)

    def advance(self, steps: Any) -> None:
        """Each step is the staff's own code, or the first line and the end of a stretch of the student's."""
        for step in steps:
            if isinstance(step, str):
                self._run_given(step)
            else:
                stretch = [node for node in self._statements if step[0] <= node.lineno < step[1]]
                self._modules.execute_statements(vars(self.module), self._path, stretch)

    def _run_given(self, code: str) -> None:
        """A statement that fails is passed over. It may import what only the tests need."""
        for node in ast.parse(code).body:
            with contextlib.suppress(Exception):
                exec(compile(ast.Module([node], []), "<given>", "exec", dont_inherit=True), vars(self.module))


class StudentEnd(BoundaryEnd):
    def __init__(self, exchange: Callable[[bytes], bytes], service: Service, folder: str) -> None:
        super().__init__(exchange, -1)
        self._service, self._folder = service, folder
        self.operations = OPERATIONS | {"module": importlib.import_module}
        self._effects: list[list[Any]] = []
        self._printed = 0
        self._unpatched: dict[tuple[int, str], Any] = {}

    def capture(self) -> None:
        """Send to the tests all that is printed, logged or warned of, and read input from them."""
        sys.stdout, sys.stderr = (
            io.TextIOWrapper(_TestsOutput(self, name), "utf-8", "backslashreplace", "\n", write_through=True)  # type: ignore[type-var]
            for name in ("stdout", "stderr")
        )
        vars(sys).update(__stdout__=sys.stdout, __stderr__=sys.stderr)
        warnings.simplefilter("always")
        vars(warnings).update(showwarning=lambda text, category, *_: self.note("warning", category, str(text)))
        logging.root.addHandler(_Log(self))
        logging.root.setLevel(logging.NOTSET)

    def start_serving(self) -> None:
        """What was printed while the files were loaded is no test's business."""
        self._effects.clear()
        sys.stdin = _TestsInput(self)

    def note(self, *effect: Any) -> None:
        if len(self._effects) < MOST_NOTICES:
            self._effects.append(list(effect))

    def note_printed(self, stream: str, text: bytes) -> None:
        self._printed += len(text)
        if self._printed > MOST_PRINTED:
            return
        if self._effects and self._effects[-1][0] == stream:
            self._effects[-1][1] += text
        else:
            self._effects.append([stream, bytearray(text)])

    def effects(self) -> list[Effect]:
        noted, self._effects, self._printed = self._effects, [], 0
        return [(kind, bytes(first) if type(first) is bytearray else first, *rest) for kind, first, *rest in noted]

    def prepare(self, effect: Effect) -> Callable[[], object]:
        appliers: dict[str, Callable[..., object]] = {
            "patch": self._patch, "unpatch": self._unpatch, "variables": _set_variables, "folder": os.chdir,
            "random": random.setstate, "numpy": np.random.set_state, "torch": _seed_torch,
        }  # fmt: skip
        return functools.partial(appliers[effect[0]], *effect[1:])

    def _patch(self, module: str, owner: str, name: str, value: Any) -> None:
        if (target := classes.imported(module, owner)) is not None:
            self._unpatched.setdefault((id(target), name), vars(target).get(name, ABSENT))
            setattr(target, name, value)

    def _unpatch(self, module: str, owner: str, name: str) -> None:
        target = classes.loaded(module, owner)
        if (id(target), name) in self._unpatched:
            original = self._unpatched.pop((id(target), name))
            delattr(target, name) if original is ABSENT else setattr(target, name, original)

    def perform(self, operation: str, *args: Any) -> Any:
        return self.operations[operation](*args)

    def describe(self, error: BaseException) -> bytes:
        return wire.encode(describe(error, self._folder))

    def named(self, module: str, name: str) -> Any:
        return functools.reduce(getattr, filter(None, name.split(".")), importlib.import_module(module))

    def may_ask_for(self, name: str) -> bool:
        return not name.startswith("__") or name in ("__name__", "__qualname__", "__doc__")

    def lends(self, cls: type) -> bool:
        return True

    def find_class(self, module: str, name: str) -> type | None:
        package = module.partition(".")[0]
        is_standard = package in sys.stdlib_module_names and package not in ("unittest", NOTEBOOK)
        find = classes.imported if is_standard or package in self._service.shared_modules else classes.loaded
        found = find(module, name) if module != NOTEBOOK or name in self._service.shared_classes else None
        return found if issubclass(type(found), type) and not self.is_theirs(found) else None

    def takes_as_own(self, cls: type) -> bool:
        return True

    def is_shared(self, cls: type) -> bool:
        if cls.__module__ == NOTEBOOK:
            is_given = cls.__qualname__ in self._service.shared_classes
        else:
            is_given = str(cls.__module__).partition(".")[0] in self._service.shared_modules
        return is_given and classes.loaded(cls.__module__, cls.__qualname__) is cls


class ModuleServer:
    """Loads the student's files, and tells the grader how that goes, apart from what it tells the tests."""

    def __init__(self, job: Job, modules: StudentModules, folder: str, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._job, self._modules, self._folder = job, modules, folder
        self._reader, self._writer = reader, writer
        self._service: Service = wire.decode(job.calls, Service, trusted=True)
        self._imported: set[str] = set()

    def serve(self) -> None:
        end = StudentEnd(self._exchange, self._service, self._folder)
        end.operations["module"] = self._module
        end.capture()
        seeding.reseed(0)
        self._prepare(careful=True)
        if NOTEBOOK in self._service.files:
            self._notebook = NotebookRun(self._modules, Path(self._folder, self._service.files[NOTEBOOK]))
            end.operations["advance"] = functools.partial(self._advance, end)
        for name in self._service.preloaded:
            self._load(name)
        self._tell_loaded()
        end.start_serving()
        message = receive(self._reader)
        while True:
            message = self._exchange(end.answer(end.receive(message)[1]))

    def _prepare(self, careful: bool) -> None:
        self._modules.prepare(str(Path(self._service.root, "*")), self._service.names, careful, self._job.skip)

    def _module(self, name: str) -> ModuleType:
        """A script, and a module that a test imports afresh, run just as Python would run them."""
        if name == NOTEBOOK:
            return self._notebook.module
        if name in self._service.preloaded and name not in self._imported:
            self._imported.add(name)
            return sys.modules[name]
        self._prepare(careful=name in self._service.preloaded)
        sys.modules.pop(name, None)
        return self._load(name)

    def _load(self, name: str) -> ModuleType:
        path = Path(self._folder, self._service.files[name])
        is_findable = "." in name or path.stem in (name, "__init__")
        if not is_findable or (name in sys.modules and not self._modules.is_loaded(path)):
            sys.modules[name] = self._modules.run(path)
        return importlib.import_module(name)

    def _advance(self, end: StudentEnd, steps: Any) -> None:
        sys.stdin = io.StringIO()
        self._modules.is_announcing = True
        self._notebook.advance(steps)
        self._tell_loaded()
        end.start_serving()

    def _tell_loaded(self) -> None:
        self._modules.is_announcing = False
        faults = [fault for fault in self._modules.faults if "NotImplementedError" not in fault.raised.kinds]
        send(self._writer, wire.encode(Loaded(True, faults[:20], False)))
        self._writer.flush()

    def _exchange(self, message: bytes) -> bytes:
        send(self._writer, message)
        self._writer.flush()
        return receive(self._reader)


class _TestsOutput(io.BufferedIOBase):
    def __init__(self, end: StudentEnd, name: str) -> None:
        self._end, self._name = end, name

    def write(self, data: Any) -> int:
        self._end.note_printed(self._name, bytes(data))
        return len(data)

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Students may wrap or close standard output; it stays usable."""


class _TestsInput(io.TextIOBase):
    def __init__(self, end: StudentEnd) -> None:
        self._end = end

    def read(self, size: int | None = -1, /) -> Any:
        return self._end.ask("input", "read", size)

    def readline(self, size: int = -1, /) -> Any:  # type: ignore[override]
        return self._end.ask("input", "readline", size)


class _Log(logging.Handler):
    def __init__(self, end: StudentEnd) -> None:
        super().__init__()
        self._end = end

    def emit(self, record: logging.LogRecord) -> None:
        has_own_level = logging.getLogger(record.name).getEffectiveLevel() != logging.NOTSET
        self._end.note("log", record.name, record.levelno, record.getMessage(), has_own_level)


def _set_variables(changes: tuple[tuple[str, str | None], ...]) -> None:
    for name, value in changes:
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _seed_torch(seed: int) -> None:
    importlib.import_module("torch").manual_seed(seed)
