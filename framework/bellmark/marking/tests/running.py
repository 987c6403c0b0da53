"""Runs an exercise's tests on one submission. Each run has a fresh child, and a fresh copy of the tests' process."""

import contextlib
import functools
import posixpath
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from bellmark.cases.case import Case, Outcome
from bellmark.exercise.suite import Exercise, Suite
from bellmark.intake.submission import Submission
from bellmark.marking.groups import GroupRunner
from bellmark.marking.runner import Runner
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.protocol import Fault, Job
from bellmark.sandbox.serving import NOTEBOOK, Service
from bellmark.sandbox.session import Accident, Replies
from bellmark.tester.material import Tests
from bellmark.tester.messages import Ended, RunOrder
from bellmark.tester.placing import steps_for
from bellmark.tester.relay import Allowance, Relay, Testers, Transcript, shared_modules
from bellmark.values import wire


def passes_tests(
    suite: Suite,
    exercise: Exercise,
    candidate: Submission,
    sandbox: Sandbox,
    seconds: float | None = None,
    first: int | None = None,
) -> bool:
    """Say whether a submission passes all of an exercise's tests that are at hand. This stops at the first failure.

    `seconds` takes the place of the exercise's limit. The public test at the position `first` is tried alone first.
    """
    tests = TestRunner(suite, Runner(suite, candidate, sandbox), sandbox)
    rounds = [[] if first is None else [exercise.public[first]], exercise.public, exercise.hidden]
    return all(tests.all_pass(exercise, cases, seconds or exercise.limits.seconds) for cases in rounds if cases)


class TestRunner:
    def __init__(self, suite: Suite, runner: Runner, sandbox: Sandbox) -> None:
        self._suite, self._runner, self._sandbox = suite, runner, sandbox
        self._sittings: dict[tuple[str, str], Sitting] = {}

    def groups(self, exercise: Exercise) -> GroupRunner:
        no_child: Any = contextlib.nullcontext
        return GroupRunner(exercise, no_child, functools.partial(self._send, exercise))

    def _send(
        self, exercise: Exercise, child: object, cases: Sequence[Case], seconds: float, each: float | None
    ) -> Replies:
        """Run tests until one has an accident, as marking/groups.py asks."""
        tests, names = _tests_for(exercise, cases), [case.args["test"] for case in cases]
        if tests.notebook:
            return self._in_notebook(exercise, tests, names, seconds, each)
        if not tests.paths:  # none is public
            return Replies(found=True)
        transcript = self._run(exercise, tests, dict.fromkeys(names, Allowance(exercise.name, seconds, each)))
        return _replies(transcript, names)

    def all_pass(self, exercise: Exercise, cases: Sequence[Case], seconds: float) -> bool:
        tests, names = _tests_for(exercise, cases), [case.args["test"] for case in cases]
        run = _up_to(tests, names) if tests.notebook else names
        exercise = replace(exercise, limits=replace(exercise.limits, seconds=seconds))
        ended = self._run(exercise, tests, dict.fromkeys(run, Allowance(exercise.name, seconds)), names).ended
        return all(name in ended and ended[name].state == "passed" for name in names)

    def _in_notebook(
        self, exercise: Exercise, tests: Tests, names: list[str], seconds: float, each: float | None
    ) -> Replies:
        """One pass through the notebook answers for all its questions, so what is learnt is kept."""
        assert tests.notebook
        sitting = self._sittings.setdefault((tests.digest, self._runner.own.home(exercise)), Sitting())
        questions = {cell.test: cell.exercise for cell in tests.notebook.cells}
        marked = {each.name for each in self._suite.exercises if each.file == exercise.file}
        last = [test for test, question in questions.items() if question in marked][-1:]
        while not sitting.answers(names):
            others = [test for test in _up_to(tests, last) if test not in sitting.lost]
            allowances = {test: Allowance(questions[test], exercise.limits.seconds) for test in others}
            allowances |= dict.fromkeys(names, Allowance("", seconds, each))
            transcript = self._run(exercise, tests, allowances)
            is_stuck = transcript.replies.accident and not transcript.stopped
            sitting.note(transcript)
            if is_stuck and not self._runner.skip_statement(transcript.replies) and not sitting.answers(names):
                return Replies(accident=transcript.replies.accident, faults=sitting.faults)
        return sitting.replies(names)

    def _run(
        self, exercise: Exercise, tests: Tests, allowances: Mapping[str, Allowance], decisive: Sequence[str] = ()
    ) -> Transcript:
        """Run the tests that have an allowance. A failure of a `decisive` one ends the run."""
        suite, work = self._suite, self._runner.with_given
        home = work.home(exercise)
        files, service = _service(exercise, tests, work)
        service.shared_modules = shared_modules(suite.files)
        job = Job(self._runner.target(exercise), wire.encode(service), True, self._runner.skips())
        steps = (
            steps_for(tests.notebook, files[home].decode(errors="replace"), work.cells.get(home, []))
            if tests.notebook
            else {}
        )
        with (
            Testers.of(self._sandbox).take(tests, suite.files, suite.packages) as tester,
            self._sandbox.child(files, exercise.limits.memory_mb, serves_tests=True) as child,
        ):
            order = RunOrder(list(allowances), child.folder, exercise.limits.memory_mb, steps=steps)
            return Relay(child, tester, exercise.limits.seconds).run(job, order, allowances, decisive)


class Sitting:
    """What the passes through one student's notebook have shown so far."""

    def __init__(self) -> None:
        self._all = Transcript()
        self._accidents: dict[str, Accident] = {}
        # The tests that have had an accident, and are left out of later passes.
        self.lost: set[str] = set()
        self._has_run = False

    @property
    def faults(self) -> list[Fault]:
        return self._all.replies.faults

    def note(self, transcript: Transcript) -> None:
        self._has_run |= bool(transcript.stopped) or not transcript.replies.accident
        self._all.ended = transcript.ended | self._all.ended
        self._all.seconds |= transcript.seconds
        self._all.replies.faults = max(self.faults, transcript.replies.faults, key=len)
        if transcript.stopped and transcript.replies.accident:
            self._accidents[transcript.stopped] = transcript.replies.accident
            self.lost.add(transcript.stopped)

    def answers(self, names: list[str]) -> bool:
        """Say whether each test has ended, up to the first that has had an accident."""
        unknown = next((name for name in names if name not in self._all.ended), None)
        return (unknown is None and (self._has_run or bool(names))) or unknown in self._accidents

    def replies(self, names: list[str]) -> Replies:
        """An accident is told once. Whoever asks again gives the test another try."""
        self._all.stopped = next((name for name in names if name not in self._all.ended), None)
        accident = self._accidents.pop(self._all.stopped or "", None)
        self._all.replies = Replies(found=True, faults=self.faults, accident=accident)
        return _replies(self._all, names)


def _tests_for(exercise: Exercise, cases: Sequence[Case]) -> Tests:
    tests = exercise.hidden_tests if any(case.args["hidden"] for case in cases) else exercise.tests
    assert tests
    return tests


def _up_to(tests: Tests, names: list[str]) -> list[str]:
    """A notebook's test may count on what the tests above it have done."""
    assert tests.notebook
    every = [cell.test for cell in tests.notebook.cells if cell.test]
    return every[: max(map(every.index, names), default=-1) + 1]


def _service(exercise: Exercise, tests: Tests, work: Submission) -> tuple[dict[str, bytes], Service]:
    """Give the child's files, and which of them each module is. The other modules lie as the solution's do."""
    home, files = work.home(exercise), work.files
    if tests.notebook:
        return files, Service(
            {NOTEBOOK: home}, tests.names, shared_classes=tests.notebook.classes, root=posixpath.dirname(home)
        )
    package = posixpath.dirname(exercise.file)
    root = home.removesuffix(exercise.file) if home.endswith(exercise.file) else posixpath.dirname(home)
    if package and not home.endswith(exercise.file):  # the student's files were handed in without their folder
        files = {
            posixpath.join(package, posixpath.relpath(name, root or ".")): files[name]
            for name in files
            if name.startswith(root)
        } | files
        home, root = posixpath.join(package, posixpath.basename(home)), ""
    places = {
        name: home if each.file == exercise.file else posixpath.join(root, each.file)
        for name, each in tests.modules.items()
    }
    preloaded = [name for name, each in tests.modules.items() if not each.is_script and places[name] in files]
    return files, Service(places, tests.names, preloaded, root=root)


def _replies(transcript: Transcript, names: list[str]) -> Replies:
    replies = transcript.replies
    for name in names:
        if name not in transcript.ended:
            replies.seconds.append(transcript.seconds.get(name, 0))
            break
        replies.outcomes.append(_outcome(transcript.ended[name]))
        replies.seconds.append(transcript.seconds[name])
    else:
        replies.accident = None if replies.found else replies.accident
    return replies


def _outcome(ended: Ended) -> Outcome:
    """A test that counts was not skipped with the solution, so a skip is a failure."""
    if ended.state == "passed":
        return Outcome(True)
    return Outcome(ended.explanation or "It was skipped, which it is not with the solution.", ended.raised)
