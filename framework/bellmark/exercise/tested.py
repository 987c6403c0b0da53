"""An exercise that is judged by the staff's own tests. Each test is a case, and a group of its own."""

import ast
import inspect
import sys
import textwrap
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from bellmark.cases.call import Call
from bellmark.cases.case import Case
from bellmark.errors import GraderError
from bellmark.exercise.definition import Definition
from bellmark.exercise.suite import Exercise
from bellmark.intake.submission import Submission
from bellmark.tester.material import JUDGING, Tests
from bellmark.text import clean, listed

if TYPE_CHECKING:
    from bellmark.tester.plain import PlainRun

# Python falls back on the first of each pair for the second.
DERIVED_METHODS = {"__eq__": "__ne__", "__sub__": "__isub__"}


class CountedTest(NamedTuple):
    """A test that counts towards the marks."""

    test: str
    group: str
    weight: float
    # Whether the starter passes it in plain Python, if that is known.
    passes_unstarted: bool | None


class TestedExercise(Definition):
    form = "tests"
    signature = inspect.Signature()
    # All the files that a student starts from.
    stubs: dict[str, str]
    # The solution's names that the public tests use.
    answers: list[str]
    # Changed lines of the solution that are right too, and that `verify` therefore need not report.
    equivalents: list[str] = []
    # The starter's code. Work that is still the same has not been started.
    unstarted: list[str] = []

    @abstractmethod
    def listing(self, hidden: bool, seconds: float) -> tuple[Tests | None, list[CountedTest]]:
        """Run the public or the hidden tests plainly, with the solution and the starter. Raises GraderError."""

    @abstractmethod
    def work(self, solved: bool = True, edits: Mapping[str, str] | None = None) -> Submission:
        """Give the solution or the starter as a submission. `edits` maps pieces of `editable` to their replacements."""

    @abstractmethod
    def editable(self) -> list[str]:
        """Give the code of the files or cells that hold the solution."""

    def add_public(self, exercise: Exercise) -> None:
        exercise.judge_class = "bellmark.judges.passes:Passes"
        exercise.tests, listing = self.listing(False, exercise.limits.seconds)
        exercise.public = _cases(listing, hidden=False)
        exercise.groups = {each.group: each.weight for each in listing}
        exercise.answers, exercise.unstarted = self.answers, self.unstarted

    def add_hidden(self, exercise: Exercise) -> None:
        exercise.hidden_tests, listing = self.listing(True, exercise.limits.seconds)
        exercise.hidden = _cases(listing, hidden=True)
        exercise.groups = exercise.groups | {each.group: each.weight for each in listing}
        if not exercise.groups:
            raise GraderError("it has no test that counts: there is none, or each is skipped with the solution")

    def stub_text(self) -> str:
        return self.stubs[self.file]

    def reference_files(self, edit: str = "") -> dict[str, bytes]:
        return self.work().files

    @property
    def reference_text(self) -> str:
        return "\n".join(self.editable())

    def _has_tests_instead(self) -> NoReturn:
        raise GraderError(f"{self.name} is judged by its tests, and has no generated cases")

    stub = stub_names = grader = judge = reference = property(_has_tests_instead)


def judging_methods(solution: Iterable[str]) -> list[str]:
    """Give those of JUDGING that the solution's code defines, as a method or as a variable."""
    nodes = [node for text in solution for node in ast.walk(ast.parse(text))]
    names = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    names |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    names |= {node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)}
    names |= {derived for method, derived in DERIVED_METHODS.items() if method in names}
    return sorted(JUDGING & names)


def require_sound(run: "PlainRun", name: str, hidden: bool) -> None:
    """Refuse tests that the solution does not pass in plain Python, or that cannot be given marks."""
    collection_errors = run.done.errors if run.done else {}
    faults = {file: f"cannot be collected:\n{error}" for file, error in collection_errors.items()}
    for test, ended in run.ended.items():
        if ended.objection:
            faults[test] = f"cannot be used: {ended.objection}"
        elif ended.state == "failed":
            faults[test] = f"fails with the solution:\n{ended.explanation}"
    if not run.done:
        faults[run.stopped or "the tests"] = "did not finish with the solution. If that is only slow, raise `limits`"
    if faults:
        raise GraderError(refusal(name, faults, hidden))


def refusal(name: str, faults: dict[str, str], hidden: bool) -> str:
    """Print each refused test and its fault for the staff. Give a summary for students, which names no hidden test."""
    for test, fault in faults.items():
        headline, _, details = fault.partition("\n")
        print(clean(f"{name}: {test} {headline}\n{textwrap.indent(details, '    ')}".rstrip()), file=sys.stderr)
    first, *others = faults
    reason = faults[first].partition("\n")[0].removesuffix(":")
    summary = f"{'a hidden test' if hidden else first} {reason}"
    if not others:
        return summary
    return f"{summary}. So refused too: {f'{len(others)} more' if hidden else listed(others, most=5)}"


def verdict_in(run: "PlainRun", test: str) -> bool | None:
    """Say whether a test passed in a run, or give None if the run did not get that far."""
    return run.ended[test].state == "passed" if test in run.ended else None


def _cases(listing: list[CountedTest], hidden: bool) -> list[Case]:
    return [Case(each.group, Call({"test": each.test, "hidden": hidden}), each.passes_unstarted) for each in listing]
