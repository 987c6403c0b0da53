"""What runs beside the student's code. It gets inputs and sends back values; it knows no answer and no score."""

import functools
import importlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import IO, Any, NoReturn

import msgspec
import numpy as np

from bellmark.cases import seeding, targets
from bellmark.cases.answers import encode_outcome
from bellmark.cases.call import RNG, Call
from bellmark.cases.console import Console
from bellmark.cases.observed import Observed
from bellmark.cases.perform import Performer
from bellmark.cases.plain import PlainPerformer, pack_plain_calls
from bellmark.sandbox.imitation import exit_if_over_memory
from bellmark.sandbox.interpreter import Interpreter
from bellmark.sandbox.launcher import NUMBER
from bellmark.sandbox.loader import StudentModules
from bellmark.sandbox.protocol import LOADED_CLEANLY, Job, Loaded, Loading, Target, receive, send
from bellmark.sandbox.variants.messages import BEGIN
from bellmark.sandbox.variants.serve import serve
from bellmark.values import wire
from bellmark.values.registry import add_kinds

MOST_FAULTS = 20
WARM_UP_CALLS = 10
JOBS = msgspec.msgpack.Decoder(Job)


class Worker:
    """Does the jobs of one child. The server makes it beforehand, and each child works on its own copy."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._console = Console()
        self._modules = StudentModules(folder, self._announce)
        self._interpreter = Interpreter()
        self._performers: dict[str, Performer] = {}
        self._plain_performers: dict[str, PlainPerformer] = {}
        self._files: set[str] = set()
        self._is_loading = False

    def work(self, reader: IO[bytes], writer: IO[bytes]) -> NoReturn:
        """Do jobs until the grader ends this process."""
        self._writer = writer
        self._modules.install()
        sys.stdout, sys.stderr = self._console.stdout, self._console.stderr
        vars(sys).update(__stdout__=sys.stdout, __stderr__=sys.stderr)
        self._send(NUMBER.pack(os.getpid()))
        while True:
            message = receive(reader)
            if message == BEGIN:
                serve(reader, writer, self._folder, self._console, find_given)
            job = JOBS.decode(message)
            if job.target.observed.form == "tests":
                self._serve_tests(job, reader)
            self._do(job)

    def _do(self, job: Job) -> None:
        add_kinds(job.target.kinds)
        # The calls are decoded first, since the student's file may change what decoding relies on.
        calls = [] if job.is_plain else wire.decode(job.calls, list[Call], trusted=True)
        is_new_file = job.target.file not in self._files
        self._is_loading = True
        function = self._load(job)
        self._is_loading = False
        # Loading has a time limit of its own. If nothing was loaded, the news can wait for the replies.
        self._tell_loaded(function is not None, flush=job.careful or is_new_file or function is None)
        self._console.take_shown()
        if function is None:
            return
        replies = self._plain_replies(job, function) if job.is_plain else self._replies(job, function, calls)
        if job.careful:
            for reply in replies:
                self._send(reply)
        else:
            self._send(msgspec.msgpack.encode(list(replies)))

    def _replies(self, job: Job, function: Any, calls: list[Call]) -> Iterator[bytes]:
        target = job.target
        if target.name not in self._performers:
            find = functools.partial(find_given, target, functools.partial(self._own, job))
            self._performers[target.name] = Performer(function, target.observed, find, self._console, self._folder)
        for call in calls:
            yield encode_outcome(self._performers[target.name].perform(call, reseed=job.careful or call is calls[0]))

    def _plain_replies(self, job: Job, function: Any) -> Iterator[bytes]:
        target = job.target
        if target.name not in self._plain_performers:
            self._plain_performers[target.name] = PlainPerformer(function, target.observed, self._console, self._folder)
        return self._plain_performers[target.name].perform_all(job.calls, reseed_each=job.careful)

    def _serve_tests(self, job: Job, reader: IO[bytes]) -> None:
        """Answer an exercise's tests, until the child is ended."""
        from bellmark.sandbox.serving import ModuleServer

        self._is_loading = True
        ModuleServer(job, self._modules, self._folder, reader, self._writer).serve()

    def _tell_loaded(self, found: bool, flush: bool) -> None:
        faults, spoilt = self._modules.faults[:MOST_FAULTS], self._interpreter.spoilt()
        is_clean = found and not faults and not spoilt
        self._send(LOADED_CLEANLY if is_clean else wire.encode(Loaded(found, faults, spoilt)), flush)

    def _send(self, data: bytes, flush: bool = True) -> None:
        exit_if_over_memory()
        send(self._writer, data)
        if flush:
            self._writer.flush()

    def _load(self, job: Job) -> Any:
        """Return the function to call, or None if the file lacks it or cannot be loaded."""
        if job.target.observed.form == "program":
            return targets.Program(Path(self._folder, job.target.file))
        if self._files and job.target.file not in self._files:
            seeding.reseed(0)  # as in a fresh child, whatever ran before
        self._files.add(job.target.file)
        found = self._own(job, job.target.name)
        return targets.variable(found) if job.target.observed.form == "variable" and found is not None else found

    def _own(self, job: Job, name: str) -> Any:
        return self._modules.find(job.target.file, name, job.careful, job.skip, job.compiled)

    def _announce(self, file: str, line: int) -> None:
        """Tell the grader which statement runs next. A module that is imported inside a call is part of that call."""
        if self._is_loading:
            self._send(wire.encode(Loading(file, line)))


def find_given(target: Target, own: Any, module: str, name: str) -> Any:
    """Find a class or function of the staff's as the student has it. `own(name)` looks in the student's file."""
    outer, *inner = name.split(".")
    if module := target.modules.get(module, module):
        found = getattr(importlib.import_module(module), outer)
    elif not callable(found := own(outer)):
        found = _as_handed_out(target.stub)[outer]
    return functools.reduce(getattr, inner, found)


@functools.cache
def _as_handed_out(stub: str) -> dict[str, Any]:
    sys.modules["handed_out"] = module = ModuleType("handed_out")
    exec(stub, vars(module))
    return vars(module)


def warm_up() -> None:
    """Pay once, before any fork, for what each child would do on first use."""
    table = np.full((2, 2), 0.5)
    performer = Performer(lambda table, rng: rng.choice(2, p=table[0]), Observed(), getattr, Console(), "")
    plain_performer = PlainPerformer(lambda items: items[0], Observed(), Console(), "")
    plain_calls = pack_plain_calls([Call({"items": items}, 1) for items in ([1], [[1.5]], table)], Observed())
    # Python adapts a function's code once it has run a few times.
    for _ in range(WARM_UP_CALLS):
        encode_outcome(performer.perform(wire.copied(Call({"table": table, "rng": RNG}, 2), Call)))
        list(plain_performer.perform_all(plain_calls or b"", reseed_each=False))
    compile("def f(): pass", "", "exec")
