"""The child's side of the search: loads each variant afresh, makes the calls, and sends each distinct outcome once."""

import contextlib
import functools
import os
import pickle
import re
import sys
import warnings
from collections.abc import Callable, Hashable
from pathlib import Path
from types import CodeType, ModuleType
from typing import IO, Any, NoReturn

import msgspec

from bellmark.cases import targets
from bellmark.cases.answers import VAST
from bellmark.cases.call import Call
from bellmark.cases.case import Outcome
from bellmark.cases.console import Console
from bellmark.cases.exceptions import describe
from bellmark.cases.observed import Observed
from bellmark.cases.perform import Performer
from bellmark.cases.plain import only_the_result_counts
from bellmark.sandbox.loader import LAZY_ANNOTATIONS
from bellmark.sandbox.protocol import receive, send
from bellmark.sandbox.variants.messages import UNFINISHED, Layout, Probe, Reply, Request, Sighting, Tried
from bellmark.sandbox.variants.meter import Meter
from bellmark.sandbox.variants.watcher import Watcher
from bellmark.values import wire
from bellmark.values.registry import add_kinds, walk

LOADING_STEPS = 20_000
# Running out of memory takes about as long as this many steps.
MEMORY_STEPS = 100_000
BUILT_IN = (int, float, bool, str, bytes, type(None), list, tuple, dict, set, frozenset)
# Finds a handler that would catch the exception which stops a hang. It is narrowed to `except Exception`.
CATCH_ALL = re.compile(r"(?m)^([ \t]*except)(?: +BaseException\b|(?= *:))")
# Looks up a name of the staff's. It takes the target, a lookup in the student's file, the module and the name.
FindGiven = Callable[..., Any]


def serve(reader: IO[bytes], writer: IO[bytes], folder: str, console: Console, find_given: FindGiven) -> NoReturn:
    warnings.simplefilter("ignore")
    runner = VariantRunner(msgspec.msgpack.decode(receive(reader), type=Layout), folder, console, find_given)
    while True:
        send(writer, msgspec.msgpack.encode(runner.answer(msgspec.msgpack.decode(receive(reader), type=Request))))
        writer.flush()


class VariantRunner:
    def __init__(self, layout: Layout, folder: str, console: Console, find_given: FindGiven) -> None:
        self._layout, self._target, self._folder, self._console = layout, layout.target, folder, console
        self._home = Path(folder, self._target.file)
        self._paths = {name: str(self._home.with_stem(name)) for name in layout.modules}
        self._names: dict[str, Any] = {}
        self._find = functools.partial(find_given, self._target, lambda name: self._names.get(name))
        self._meter = Meter(folder)
        self._calls: dict[int, bytes] = {}
        self._plain_calls: dict[int, PlainCall] = {}
        self._numbers: dict[Hashable, int] = {}
        self._new: list[bytes] = []
        self._sightings: list[Sighting] = []
        add_kinds(self._target.kinds)
        sys.path.insert(0, str(self._home.parent))

    def answer(self, request: Request) -> Reply:
        self._take(request.calls)
        self._new, self._sightings = [], []
        base = [self._compiled_once(number, text) for number, text in enumerate(request.texts)]
        tried, spent = [], 0
        for number, text in request.variants:
            if spent > request.allowance:
                break
            code = base[number] if text == request.texts[number] else self._compiled(number, text)
            pieces = [*base[:number], code, *base[number + 1 :]]
            tried.append(self._try(pieces, request) if code else Tried([], []))
            spent += sum(tried[-1].steps)
        return Reply(tried, self._new, self._sightings)

    def _take(self, calls: dict[int, bytes]) -> None:
        self._calls |= calls
        for case, data in calls.items():
            call = wire.decode(data, Call, trusted=True)
            is_built_in = all(type(part) in BUILT_IN for part in walk(call.args))
            if is_built_in and only_the_result_counts(call, self._target.observed):
                self._plain_calls[case] = PlainCall(call, self._target.observed)

    def _compiled(self, number: int, text: str) -> CodeType | None:
        """Compile a piece, or return None. Its number serves as its file's name, so a frame shows its piece."""
        text = CATCH_ALL.sub(r"\1 Exception", text) if "except" in text else text
        try:
            code: CodeType = compile(
                text, f"{self._folder}{os.sep}{number}", "exec", LAZY_ANNOTATIONS, dont_inherit=True
            )
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        return code

    _compiled_once = functools.lru_cache(256)(_compiled)

    def _try(self, pieces: list[CodeType | None], request: Request) -> Tried:
        tried = Tried([], [])
        function = self._meter.run(functools.partial(self._load, pieces), LOADING_STEPS)
        loading_steps = self._meter.steps
        if function is None:
            return Tried([UNFINISHED], [loading_steps])
        self._meter.lines.clear()
        performer = Performer(function, self._target.observed, self._find, self._console, self._folder)
        for probe in request.probes:
            watcher = Watcher(probe.limit, request.with_values) if request.watch else None
            number, raised = self._call(function, performer, probe, watcher)
            tried.outcomes.append(number)
            tried.steps.append(self._meter.steps + (MEMORY_STEPS if raised == "MemoryError" else 0))
            if watcher:
                self._sightings.append(watcher.sighting())
            elif number == UNFINISHED or raised == "MemoryError" or (raised and probe.must_not_raise):
                break
        tried.lines_run = len(self._meter.lines)
        return tried

    def _load(self, pieces: list[CodeType | None]) -> Any:
        """Run the pieces in new modules, and give the function to call."""
        is_program = self._target.observed.form == "program"
        modules: dict[str, ModuleType] = {}
        for name, code in zip(self._layout.modules, pieces[:-1] if is_program else pieces):
            if name not in modules:
                sys.modules[name] = modules[name] = ModuleType(name)
                modules[name].__file__ = self._paths[name]
            self._names = vars(modules[name])
            try:
                exec(code or "", self._names)
            except (Exception, SystemExit):  # as in marking, a bad statement costs only itself
                continue
        if not is_program:
            return self._names.get(self._target.name)
        program = targets.Program(self._home)
        vars(program)["_code"] = pieces[-1]
        return program

    def _call(self, function: Any, performer: Performer, probe: Probe, watcher: Watcher | None) -> tuple[int, str]:
        """Give the number of the call's outcome, and the name of the exception if there was one."""
        if plain := self._plain_calls.get(probe.case):
            ending = self._meter.run(functools.partial(plain.make, function), probe.limit, watcher)
            if ending is None:
                return UNFINISHED, ""
            if (key := plain.key(*ending)) is not None:
                number = self._numbered(key, lambda: plain.encoded(*ending, self._folder))
                return number, type(ending[1]).__name__ if ending[1] else ""
        call = wire.decode(self._calls[probe.case], Call, trusted=True)
        outcome = self._meter.run(functools.partial(performer.perform, call, False), probe.limit, watcher)
        if outcome is None:
            return UNFINISHED, ""
        outcome.printed = ""
        data = wire.encode(outcome)
        return self._numbered(data, lambda: data), outcome.raised.kind if outcome.raised else ""

    def _numbered(self, key: Hashable, encode: Callable[[], bytes]) -> int:
        if key not in self._numbers:
            self._new.append(encode())
            self._numbers[key] = len(self._numbers)
        return self._numbers[key]


class PlainCall:
    """A call of built-in values whose answer is its result. It is made ten times as fast as a Performer could.

    Unlike a PlainPerformer, it encodes an outcome only when that is new. Most variants repeat an earlier outcome.
    """

    def __init__(self, call: Call, observed: Observed) -> None:
        self._call, self._pickled = call, pickle.dumps(call.args)
        self._watched = [name for name in call.args if name not in observed.free]

    def make(self, function: Any) -> tuple[Any, BaseException | None, dict[str, Any]]:
        """Give the result, the exception and the arguments afterwards."""
        arguments = pickle.loads(self._pickled)
        positional, keywords = self._call.unpacked(arguments)
        try:
            return function(*positional, **keywords), None, arguments
        except (Exception, SystemExit) as error:
            return None, error, arguments

    def key(self, result: Any, error: BaseException | None, arguments: dict[str, Any]) -> Hashable:
        """Give what tells this outcome from others, or None if the result needs a Performer."""
        if error:
            trace = error.__traceback__
            while trace and trace.tb_next:
                trace = trace.tb_next
            return type(error).__name__, _gist(error), trace and trace.tb_lineno
        if type(result) not in BUILT_IN:
            return None
        if hasattr(result, "__len__") and len(result) > self._call.room:
            return "vast"
        try:
            return pickle.dumps(result), *self._changed(arguments)
        except Exception:
            return None

    def encoded(self, result: Any, error: BaseException | None, arguments: dict[str, Any], folder: str) -> bytes:
        if error:
            return wire.encode(Outcome(raised=describe(error, folder)))
        with contextlib.suppress(Exception):
            is_vast = hasattr(result, "__len__") and len(result) > self._call.room
            data = b"" if is_vast else wire.encode(Outcome(result, changed=self._changed(arguments)))
            if 0 < len(data) <= self._call.room:
                return data
        return wire.encode(Outcome(VAST))

    def _changed(self, arguments: dict[str, Any]) -> list[str]:
        return [name for name in self._watched if arguments[name] != self._call.args[name]]


def _gist(error: BaseException) -> str:
    return error.args[0][:200] if error.args and type(error.args[0]) is str else ""
