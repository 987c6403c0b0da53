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
from bellmark.marking.tests.locating import locate_modules
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.protocol import Fault, Job
from bellmark.sandbox.serving import NOTEBOOK, Service
from bellmark.sandbox.session import Accident, Replies
from bellmark.tester.material import Tests
from bellmark.tester.messages import Ended, RunOrder
from bellmark.tester.placing import steps_for
from bellmark.tester.relay import Allowance, Relay, Testers, Transcript, shared_modules
from bellmark.values import wire

# A quick trial has this many seconds, and this many times what the tests usually take besides.
TRIAL_SECONDS, TRIAL_SLACK = 0.5, 3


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
    """Runs tests on one submission."""

    def __init__(self, suite: Suite, runner: Runner, sandbox: Sandbox) -> None:
        self._suite, self._runner, self._sandbox = suite, runner, sandbox
        # By the tests' digest and the student's notebook.
        self._sittings: dict[tuple[str, str], Sitting] = {}
        # The runs of the quick trial that had no accident, by the names of the exercise and of the tests.
        self._tried: dict[tuple[str, ...], Transcript] = {}

    def groups(self, exercise: Exercise) -> GroupRunner:
        no_child: Any = contextlib.nullcontext  # each run starts a child of its own
        return GroupRunner(exercise, no_child, functools.partial(self._send, exercise))

    def is_slow(self, exercise: Exercise) -> bool:
        """Try an exercise's test files under a short limit, and say whether they ran out of time.

        A run that has no accident is kept, so it is not repeated. There is no trial until some code has passed the
        tests, and so shown how long they take.
        """
        for cases in filter(None, (exercise.public, exercise.hidden)):
            tests, names = _tests_for(exercise, cases), _names_of(cases)
            usual = Testers.of(self._sandbox).usual_seconds.get(tests.digest)
            if usual is None or TRIAL_SECONDS + TRIAL_SLACK * usual > exercise.limits.seconds:
                return False
            transcript = self._run_within(TRIAL_SECONDS + TRIAL_SLACK * usual, exercise, tests, names)
            if transcript.replies.accident:
                return transcript.replies.accident.status == "timed_out"
            self._tried[exercise.name, *names] = transcript
        return False

    def all_pass(self, exercise: Exercise, cases: Sequence[Case], seconds: float) -> bool:
        """Say whether some tests pass within `seconds`. This stops at the first failure."""
        tests, names = _tests_for(exercise, cases), _names_of(cases)
        to_run = _up_to(tests, names) if tests.notebook else names
        return _all_passed(self._run_within(seconds, exercise, tests, to_run, decisive=names), names)

    def _send(
        self, exercise: Exercise, child: object, cases: Sequence[Case], seconds: float, each: float | None
    ) -> Replies:
        """Run tests until one has an accident, as marking/groups.py asks."""
        tests, names = _tests_for(exercise, cases), _names_of(cases)
        if tests.notebook:
            return self._in_notebook(exercise, tests, names, seconds, each)
        if not tests.paths:  # no test is public
            return Replies(found=True)
        transcript = self._tried.pop((exercise.name, *names), None)
        if transcript is None:
            transcript = self._run(exercise, tests, dict.fromkeys(names, Allowance(exercise.name, seconds, each)))
        is_whole_phase = len(cases) == len(exercise.public if tests is exercise.tests else exercise.hidden)
        if is_whole_phase and _all_passed(transcript, names):
            Testers.of(self._sandbox).usual_seconds.setdefault(tests.digest, sum(transcript.seconds.values()))
        return _replies(transcript, names)

    def _in_notebook(
        self, exercise: Exercise, tests: Tests, names: list[str], seconds: float, each: float | None
    ) -> Replies:
        """Run a notebook's tests. One pass runs the tests of all its questions, and their verdicts are kept."""
        assert tests.notebook
        sitting = self._sittings.setdefault((tests.digest, self._runner.own.home(exercise)), Sitting())
        questions = {cell.test: cell.exercise for cell in tests.notebook.cells}
        marked = {each.name for each in self._suite.exercises if each.file == exercise.file}
        every_test = _up_to(tests, [test for test, question in questions.items() if question in marked])
        while not sitting.answers(names):
            others = [test for test in every_test if test not in sitting.lost]
            allowances = {test: Allowance(questions[test], exercise.limits.seconds) for test in others}
            allowances |= dict.fromkeys(names, Allowance("", seconds, each))
            transcript = self._run(exercise, tests, allowances)
            sitting.note(transcript)
            had_accident_in_own_cell = transcript.replies.accident and not transcript.stopped
            is_stuck = had_accident_in_own_cell and not self._runner.skip_statement(transcript.replies)
            if is_stuck and not sitting.answers(names):
                return Replies(accident=transcript.replies.accident, faults=sitting.faults)
        return sitting.replies(names)

    def _run_within(
        self, seconds: float, exercise: Exercise, tests: Tests, names: list[str], decisive: Sequence[str] = ()
    ) -> Transcript:
        """Run tests with `seconds` in the place of the exercise's limit, for loading too."""
        exercise = replace(exercise, limits=replace(exercise.limits, seconds=seconds))
        return self._run(exercise, tests, dict.fromkeys(names, Allowance(exercise.name, seconds)), decisive)

    def _run(
        self, exercise: Exercise, tests: Tests, allowances: Mapping[str, Allowance], decisive: Sequence[str] = ()
    ) -> Transcript:
        """Run the tests that have an allowance. A failure of a `decisive` one ends the run."""
        suite, work = self._suite, self._runner.with_given
        home = work.home(exercise)
        files, service = _service(exercise, tests, work)
        service.shared_modules = shared_modules(suite.files)
        job = Job(self._runner.target(exercise), wire.encode(service), True, self._runner.skips())
        steps = {}
        if tests.notebook:
            steps = steps_for(tests.notebook, files[home].decode(errors="replace"), work.cells.get(home, []))
        # The tests' process is ended first, or it might write in the child's folder after that was emptied.
        with (
            self._sandbox.child(files, exercise.limits.memory_mb, serves_tests=True) as child,
            Testers.of(self._sandbox).take(tests, suite.files, suite.packages) as tester,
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
        # Whether a pass has got as far as any test, or to the end.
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
        if unknown is not None:
            return unknown in self._accidents
        return bool(names) or self._has_run

    def replies(self, names: list[str]) -> Replies:
        """Give the verdicts of some tests. An accident is reported only once, so asking again retries that test."""
        self._all.stopped = next((name for name in names if name not in self._all.ended), None)
        accident = self._accidents.pop(self._all.stopped or "", None)
        self._all.replies = Replies(found=True, faults=self.faults, accident=accident)
        return _replies(self._all, names)


def _names_of(cases: Sequence[Case]) -> list[str]:
    return [case.args["test"] for case in cases]


def _all_passed(transcript: Transcript, names: list[str]) -> bool:
    return all(name in transcript.ended and transcript.ended[name].state == "passed" for name in names)


def _tests_for(exercise: Exercise, cases: Sequence[Case]) -> Tests:
    tests = exercise.hidden_tests if any(case.args["hidden"] for case in cases) else exercise.tests
    assert tests
    return tests


def _up_to(tests: Tests, names: list[str]) -> list[str]:
    """Give a notebook's tests up to the last of `names`, since a test may rely on what those above it have done."""
    assert tests.notebook
    every = [cell.test for cell in tests.notebook.cells if cell.test]
    return every[: max(map(every.index, names), default=-1) + 1]


def _service(exercise: Exercise, tests: Tests, work: Submission) -> tuple[dict[str, bytes], Service]:
    """Give the child's files, and tell it which of them the tests import."""
    if tests.notebook:
        home = work.home(exercise)
        root, classes = posixpath.dirname(home), tests.notebook.classes
        return work.files, Service({NOTEBOOK: home}, tests.names, shared_classes=classes, root=root)
    files, root, paths = locate_modules(exercise, tests, work)
    preloaded = [name for name, module in tests.modules.items() if not module.is_script and paths[name] in files]
    return files, Service(paths, tests.names, preloaded, root=root)


def _replies(transcript: Transcript, names: list[str]) -> Replies:
    """Give the outcomes of some tests, up to the first that did not end."""
    replies = transcript.replies
    for name in names:
        replies.seconds.append(transcript.seconds.get(name, 0))
        if name not in transcript.ended:
            return replies
        replies.outcomes.append(_outcome(transcript.ended[name]))
    if replies.found:  # any accident came after these tests
        replies.accident = None
    return replies


def _outcome(ended: Ended) -> Outcome:
    """Give a test's outcome. A skip is a failure, since a test that the solution skips does not count."""
    if ended.state == "passed":
        return Outcome(True)
    return Outcome(ended.explanation or "It was skipped, which it is not with the solution.", ended.raised)
