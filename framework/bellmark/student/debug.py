"""Makes one public call in the student's own process, with no sandbox and no limits, so that debuggers work."""

import bdb
import contextlib
import functools
import io
import sys
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any, TextIO

from msgspec.structs import replace

import bellmark
from bellmark.cases import targets
from bellmark.cases.call import Call
from bellmark.cases.case import Case, Outcome
from bellmark.cases.console import Console
from bellmark.cases.perform import Performer
from bellmark.cases.source import case_source
from bellmark.errors import InputError
from bellmark.exercise.suite import Exercise
from bellmark.marking.diagnose import KEEPS_STATE
from bellmark.marking.result import ExerciseResult
from bellmark.marking.runner import given_files
from bellmark.marking.verdict import with_step_crash
from bellmark.modules import FRAMEWORK
from bellmark.sandbox import scratch
from bellmark.sandbox.child import find_given
from bellmark.sandbox.loader import new_module
from bellmark.student.checker import Checker
from bellmark.student.folder import real_file
from bellmark.values import wire
from bellmark.values.registry import add_kinds
from bellmark.values.show import source


def debug(checker: Checker, result: ExerciseResult) -> None:
    """Run an exercise's failing case, or else its first, and show what was expected and what came back."""
    exercise = checker.exercises[result.name]
    has_code = result.file or result.status == "passed"
    if result.score is None or not has_code:
        raise InputError(result.feedback)
    if not exercise.public:
        raise InputError(f"{exercise.name} has no public case to run.")
    case = exercise.public[result.case or 0]
    if exercise.tests:
        _debug_test(checker, exercise, result, case)
    else:
        _debug_call(checker, exercise, result, case)


def _debug_test(checker: Checker, exercise: Exercise, result: ExerciseResult, case: Case) -> None:
    from bellmark.student.debug_tests import run_test

    checker.screen.show(f"{exercise.name}: {result.state}. Running the test {case.group} in this process:")
    cells = checker.work.cells.get(checker.work.home(exercise), [])
    with _on_disk(checker, exercise) as file, contextlib.chdir(file.parent), _own_traceback():
        run_test(exercise, case.args["test"], file, cells)


def _debug_call(checker: Checker, exercise: Exercise, result: ExerciseResult, case: Case) -> None:
    say = checker.screen.show
    which = "the first public case" if result.case is None else "the failing case"
    say(f"{exercise.name}: {result.state}. Running {which} in this process:")
    say("", f"\n{case_source(exercise.observed.form, exercise.name, checker.work.home(exercise), case.call)}\n")
    with _on_disk(checker, exercise) as file, contextlib.chdir(file.parent), _own_traceback():
        performer = _performer(exercise, checker.suite.stubs[exercise.file], file, result)
        if result.mistake == KEEPS_STATE.name:
            say("It fails only after other calls, so the earlier cases are made first, in silence.")
            _rehearse(performer, exercise.public[: result.case])
        outcome = with_step_crash(case, performer.make(case))
        if outcome.raised:
            raise performer.error
    expected = f"{case.raises} to be raised" if case.raises else exercise.judge.expectation(case)
    expected_line = f"\nExpected: {expected}" if expected else ""
    say(f"{expected_line}\nGot:      {source(outcome.value)}")
    if outcome.changed:
        say(f"It changed {', '.join(outcome.changed)}.")


class _Unguarded(Performer):
    """A performer that keeps the exception itself, of which an outcome has only a description."""

    error: BaseException

    def make(self, case: Case) -> Outcome:
        """Make a case's call. What it prints goes to the screen and to the console, where it may be the answer."""
        with contextlib.redirect_stdout(_Tee(sys.stdout, self._console.stdout)):
            return wire.copied(self.perform(wire.copied(case.call, Call)), Outcome)

    def _failed(self, error: BaseException) -> None:
        self.error = error


class _Tee:
    """A stream that writes to the screen and to a copy."""

    def __init__(self, screen: TextIO, copy: TextIO) -> None:
        self._screen, self._copy = screen, copy

    def write(self, text: str) -> int:
        self._copy.write(text)
        return self._screen.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._screen, name)


def _performer(exercise: Exercise, stub: str, file: Path, result: ExerciseResult) -> _Unguarded:
    """Load the student's file, and prepare to call its function, read its variable or run it as a program."""
    add_kinds(exercise.kinds)
    sys.dont_write_bytecode = True
    names = {} if exercise.observed.form == "program" else vars(_load(file))
    function = names.get(exercise.name)
    if exercise.observed.form == "program":
        function = targets.Program(file)
    elif function is None:
        raise InputError(result.feedback)
    elif exercise.observed.form == "variable":
        function = targets.variable(function)
    find = functools.partial(find_given, replace(exercise.target, stub=stub), names.get)
    return _Unguarded(function, exercise.observed, find, Console(), str(Path.cwd()))


def _rehearse(performer: _Unguarded, cases: Sequence[Case]) -> None:
    """Make some calls without their output, and without stopping at `breakpoint()`."""
    hook, sys.breakpointhook = sys.breakpointhook, lambda *args, **kwargs: None
    with contextlib.redirect_stdout(io.StringIO()):
        for case in cases:
            performer.make(case)
    sys.breakpointhook = hook


@contextlib.contextmanager
def _on_disk(checker: Checker, exercise: Exercise) -> Iterator[Path]:
    """Give the file to run. That is the student's own, so that an editor's breakpoints work, if it can be run in place.

    A notebook, a zip, and work that reads or writes files are run from a temporary copy.
    """
    file = checker.work.home(exercise)
    has_files = any(case.call.surroundings and case.call.surroundings.files for case in exercise.public)
    real = real_file(checker.path, file)
    if real and not (has_files or exercise.observed.files) and _has_staffs_files(real.parent, checker.suite.files):
        yield real.resolve()
    else:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            scratch.fill(folder, checker.work.files | given_files(checker.suite, checker.work))
            yield Path(folder, file)


def _has_staffs_files(folder: Path, files: dict[str, bytes]) -> bool:
    return all((folder / name).is_file() and (folder / name).read_bytes() == data for name, data in files.items())


def _load(file: Path) -> Any:
    sys.path.append(str(file.parent))
    # A notebook's own calls of these must do nothing, as when it is marked.
    vars(bellmark).update(dict.fromkeys(["check", "hint"], lambda *exercises: None))
    module = new_module(file)
    SourceFileLoader(module.__name__, str(file)).exec_module(module)
    return module


@contextlib.contextmanager
def _own_traceback() -> Iterator[None]:
    """Print the student's frames alone, and let the exception go on uncaught, where an editor's debugger stops."""
    try:
        yield
    except InputError:
        raise
    except bdb.BdbQuit:
        sys.exit(1)
    except BaseException as error:
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [
            frame
            for frame in report.stack
            if not frame.filename.startswith((str(FRAMEWORK), "<frozen", contextlib.__file__))
        ]
        print("".join(report.format()), end="", file=sys.stderr)
        if isinstance(error, OSError | EOFError | SystemExit):  # the command line would report these as its own
            sys.exit(1)
        sys.excepthook = lambda *told: None  # it has been printed already
        raise
