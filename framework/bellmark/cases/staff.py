"""Runs the staff's own code in this process, quietly, in a working folder like a student's."""

import contextlib
import dis
import functools
import inspect
import io
import itertools
import pkgutil
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from bellmark.cases.call import Call, CallStep, Surroundings
from bellmark.cases.case import Outcome
from bellmark.cases.console import Console
from bellmark.cases.folder import CaseFolder
from bellmark.cases.observed import Observed
from bellmark.cases.perform import Performer
from bellmark.cases.staff_folders import staff_folder
from bellmark.files import write_whole
from bellmark.values import wire


class StaffPerformer(Performer):
    """Makes calls of the staff's code, and notes all their effects, so that Bellmark can decide what to observe."""

    def __init__(self, function: Any, observed: Observed, console: Console, folder: str) -> None:
        super().__init__(function, observed, self.find_live, console, folder)
        self.is_trial = self.printed = False
        self.printing_methods: set[str] = set()
        # The steps that read an attribute, and the methods whose code can return a value.
        self.attributes: set[str] = set()
        self.returning_methods: set[str] = set()
        # The files that each call wrote.
        self.written: list[list[str]] = []

    def run(self, call: Call) -> Outcome:
        self.written.append([])
        copy = wire.copied(call, Call)
        if self.is_trial and not copy.repeats:
            copy.surroundings = copy.surroundings or Surroundings()
        if not call.steps and not self._observed.output:
            self._console.record_output(1)
        outcome: Outcome = wire.decode(wire.encode(self.perform(copy)), Outcome, trusted=True)
        self.printed |= bool(self._console.take_output().pieces)
        return outcome

    def _step(self, target: Any, step: CallStep, call: Call) -> Any:
        if not self.is_trial:
            return super()._step(target, step, call)
        self._note_member(target, step)
        self._console.record_output(1)
        result = super()._step(target, step, call)
        if self._console.take_output().pieces:
            self.printing_methods.add(step.name)
        return result

    def _note_member(self, target: Any, step: CallStep) -> None:
        member = inspect.getattr_static(target, step.name, None)
        if not (callable(member) or isinstance(member, classmethod) or step.args or step.kwargs):
            self.attributes.add(step.name)
        if step.name in self.attributes or _can_return_a_value(member):
            self.returning_methods.add(step.name)

    def _files(self, folder: CaseFolder, surroundings: Surroundings, room: int) -> list[Any]:
        if self.is_trial:
            self.written[-1] = folder.written()
        return super()._files(folder, surroundings, room)

    def _failed(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt):
            raise error

    def find_live(self, module: str, name: str) -> Any:
        """Find a class or function. If both the stub and the solutions define it, use the running code's own."""
        home = getattr(self._function, "__module__", None) or ""
        own, found = getattr(sys.modules.get(home), name, None), pkgutil.resolve_name(f"{module}:{name}")
        is_course = isinstance(found, type) or module.partition(".")[0] == home.partition(".")[0]
        return own if is_course and getattr(own, "__name__", None) == name else found


@functools.lru_cache(256)
def _returns_in(code: CodeType) -> bool:
    """Say whether the code can return anything but the constant None."""
    instructions = list(dis.get_instructions(code))
    # A value that is returned is the instruction's own constant, or comes from the one before.
    sources = (
        this if this.opname == "RETURN_CONST" else last
        for last, this in itertools.pairwise(instructions)
        if "RETURN" in this.opname
    )
    return any("CONST" not in source.opname or source.argval is not None for source in sources)


def _can_return_a_value(member: Any) -> bool:
    return inspect.isfunction(member) and _returns_in(member.__code__)


@contextlib.contextmanager
def performing(function: Any, observed: Observed, files: Mapping[str, bytes]) -> Iterator[StaffPerformer]:
    """Give a performer that works in silence, in a folder with the handed-out `files`."""
    console = Console()
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(working_folder(files))
        stack.enter_context(contextlib.redirect_stdout(console.stdout))
        stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        stack.callback(setattr, sys, "stdin", sys.stdin)
        sys.stdin = io.StringIO()
        stack.enter_context(np.errstate(all="ignore"))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        yield StaffPerformer(function, observed, console, folder)


def perform_here(function: Any, calls: Sequence[Call], observed: Observed, files: Mapping[str, bytes]) -> list[Outcome]:
    with performing(function, observed, files) as performer:
        return [performer.run(call) for call in calls]


@contextlib.contextmanager
def working_folder(files: Mapping[str, bytes]) -> Iterator[str]:
    """Work in a temporary folder that holds these files."""
    with staff_folder() as folder:
        for name, content in files.items():
            write_whole(Path(folder, name), content)
        with contextlib.chdir(folder):
            yield folder
