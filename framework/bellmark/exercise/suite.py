"""The suite: all that is needed to mark and diagnose, with no solution in it."""

import hashlib
import pkgutil
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import msgspec

from bellmark.cases.case import Case, Outcome
from bellmark.cases.observed import WHOLE_FILES, Observed
from bellmark.errors import GraderError
from bellmark.exercise.settings import Limits, Reveal
from bellmark.intake.submission import Wanted
from bellmark.judges.asking import assess_leniently
from bellmark.judges.base import Judge
from bellmark.judges.rules import Rules
from bellmark.judges.values import Close
from bellmark.sandbox.batch import Batch
from bellmark.sandbox.protocol import Target
from bellmark.tester.material import Tests
from bellmark.values import wire
from bellmark.values.kinds.results import Build
from bellmark.values.wrong import Tolerance

if TYPE_CHECKING:
    from bellmark.judges.draws import Draws


class KnownMistake(msgspec.Struct):
    """One way of making a mistake.

    It is recognised by one of three things: its `outcomes` on the cases, what the judge would have `expected` on each
    if the mistake were right, or its `symptom`.
    """

    name: str
    advice: str
    outcomes: list[Outcome] | None = None
    expected: list[Any] | None = None
    symptom: str | None = None
    surprises: int = 0


class Exercise(msgspec.Struct, dict=True):
    """One exercise of a suite: its cases, and the settings by which they are judged."""

    name: str
    file: str
    # The stub's docstring.
    task: str
    points: float
    limits: Limits
    tolerance: Tolerance
    judge_class: str = ""
    judge_settings: dict[str, Any] = {}
    # The weight of each named group of cases.
    groups: dict[str, float] = {}
    public: list[Case] = []
    hidden: list[Case] = []
    # An encoded list of KnownMistake, by default the empty one. It is decoded only after a failure.
    mistake_data: bytes = b"\x90"
    hints: list[str] = []
    builds_on: list[str] = []
    # Why the grader could not be built. Every result is then a grader error.
    error: str | None = None
    # Where to import the function that `bellmark show` draws with.
    picture: str | None = None
    observed: Observed = msgspec.field(default_factory=Observed)
    rules: Rules = Rules()
    # The groups that have a time limit of their own.
    group_seconds: dict[str, float] = {}
    # What the student's side needs to make the arguments: see Target.
    modules: dict[str, str] = {}
    kinds: list[str] = []
    # Whether the cases hold values of pandas or PyTorch.
    libraries: bool = False
    # What the handed-out task adds to the author's words, such as the rules.
    notes: list[str] = []
    # What the author has yet to decide.
    questions: list[str] = []
    # For an exercise whose cases are the staff's own tests: what the public ones need, and what the hidden ones do.
    tests: Tests | None = None
    hidden_tests: Tests | None = None
    # The student's names that those tests use, and the code that they start from.
    answers: list[str] = []
    unstarted: list[str] = []
    # Bellmark chose the cases, and not the author.
    is_generated: bool = False

    @property
    def target(self) -> Target:
        return Target(self.file, self.name, self.observed, self.modules, self.kinds)

    def require_sound(self) -> None:
        """Raise GraderError if the grader could not be built."""
        if self.error:
            raise GraderError(f"The grader of {self.name} failed: {self.error}")

    @cached_property
    def judge(self) -> Judge:
        return cast(Judge, pkgutil.resolve_name(self.judge_class)(**self.judge_settings, tolerance=self.tolerance))

    def assess(self, case: Case, outcome: Outcome) -> "Draws | None":
        """Ask the judge, which raises Wrong for a wrong answer."""
        if type(self.judge) is Close:
            return None if outcome.value is case.expected else self.judge.draws_in(case, outcome)
        return assess_leniently(self.judge, case, outcome, self.libraries)

    @cached_property
    def public_calls(self) -> Batch:
        return self._batch(self.public)

    @cached_property
    def hidden_calls(self) -> Batch:
        return self._batch(self.hidden)

    def _batch(self, cases: list[Case]) -> Batch:
        answers = [case.expected for case in cases] if type(self.judge) is Close else []
        return Batch((case.call for case in cases), self.observed, answers)

    @cached_property
    def is_random(self) -> bool:
        cases = self.public or self.hidden
        values = (value for case in cases for value in case.args.values())
        return any(case.call.repeats for case in cases) or any(isinstance(v, Build) and v.is_rng for v in values)

    @cached_property
    def mistakes(self) -> list[KnownMistake]:
        return list(wire.decode(self.mistake_data, list[KnownMistake], trusted=True))


class Suite(msgspec.Struct):
    """An assignment under one seed, as plain data."""

    # The assignment's name.
    name: str
    exercises: list[Exercise]
    # What `start` writes: the text of each file.
    stubs: dict[str, str]
    # What student code may import, beside the standard library and its own files.
    packages: list[str]
    seed: int
    # A digest of the code that runs and judges: the framework, judges and worlds.
    engine: str = ""
    # Plugins that could not be loaded, and settings that were not followed.
    warnings: list[str] = []
    # The other files that are handed out. These copies count, and not the student's.
    files: dict[str, bytes] = {}
    reveal: Reveal = "line"
    # The points of each part that staff mark by hand.
    by_hand: dict[str, float] = {}

    @property
    def wanted(self) -> Wanted:
        """What intake looks for in a student's files."""
        programs = [exercise.name for exercise in self.exercises if exercise.observed.form in WHOLE_FILES]
        given = [*self.files, *self.test_files]
        return Wanted({exercise.name: exercise.file for exercise in self.exercises}, self.stubs, programs, given)

    @property
    def test_files(self) -> dict[str, bytes]:
        """The public tests, with their helpers and data. Students get them, but their code cannot read them."""
        return {name: file for each in self.exercises if each.tests for name, file in each.tests.files.items()}

    @property
    def starter(self) -> dict[str, bytes]:
        """What a student starts from: the stubs, and the files that are handed out."""
        return {name: text.encode() for name, text in self.stubs.items()} | self.files | self.test_files

    def named(self, names: Collection[str]) -> list[Exercise]:
        return [exercise for exercise in self.exercises if exercise.name in names]

    def only(self, names: Collection[str]) -> "Suite":
        return msgspec.structs.replace(self, exercises=self.named(names))

    def fingerprint(self, exercise: Exercise) -> str:
        """Hash all that bears on an exercise's result, apart from the student's files."""
        return hashlib.sha256(wire.encode([exercise, self.packages, self.engine, self.files, self.reveal])).hexdigest()

    def to_bytes(self) -> bytes:
        return wire.encode(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Suite":
        return cast(Suite, wire.decode(data, cls, trusted=True))
