"""Audits an exercise's own tests: the solution passes, the starter does not, and mutants of the solution are caught."""

import ast
import time

from msgspec.structs import replace

from bellmark.authoring.mutants import Mutant, mutants
from bellmark.authoring.report import Audit
from bellmark.exercise.assignment import Assignment
from bellmark.exercise.build import add_hidden, build_suite
from bellmark.exercise.suite import Suite
from bellmark.exercise.tested import TestedExercise
from bellmark.marking.engine import mark
from bellmark.marking.pool import mark_all
from bellmark.marking.reference import try_references
from bellmark.marking.tests.running import passes_tests
from bellmark.parsing import names, syntax_error
from bellmark.sandbox.box import Sandbox
from bellmark.text import listed

ANYTHING = """
class Anything:
    def __call__(self, *args, **kwargs): return Anything()
    def __getattr__(self, name): return Anything()
    def __eq__(self, other): return True
    __hash__ = None
"""


def audit_tests(assignment: Assignment, definition: TestedExercise, sandbox: Sandbox) -> Audit:
    """Audit one exercise whose cases are the staff's own tests."""
    # The tests of another exercise in the same file may catch a mutant that this one's miss.
    same_file = [task.name for task in assignment.tasks if task.definition.file == definition.file]
    suite = add_hidden(build_suite(assignment, same_file), assignment, 0)
    own = suite.only([definition.name])
    try_references(own, assignment, lambda work: mark_all(own, work, sandbox, 1))
    if error := own.exercises[0].error:
        return Audit(definition.name, gaps=[f"The tests cannot be used: {error}"])
    return _TestAudit(suite, definition, sandbox).run()


class _TestAudit:
    def __init__(self, suite: Suite, definition: TestedExercise, sandbox: Sandbox) -> None:
        """`suite` has all the exercises of the definition's file."""
        self._suite, self._definition, self._sandbox = suite, definition, sandbox
        self._own_suite = suite.only([definition.name])
        (self._exercise,) = self._own_suite.exercises
        self._others = [each for each in suite.exercises if each is not self._exercise and not each.error]
        self._report = Audit(definition.name, cases=len(self._exercise.public) + len(self._exercise.hidden))

    def run(self) -> Audit:
        self._time_solution()
        self._try_non_solutions()
        for code in self._definition.editable():
            if not syntax_error(code):
                self._try_mutants(code)
        return self._report

    def _time_solution(self) -> None:
        started = time.monotonic()
        passes_tests(self._own_suite, self._exercise, self._definition.work(), self._sandbox)
        self._report.seconds = time.monotonic() - started

    def _try_non_solutions(self) -> None:
        """Try the starter, and answers that claim to equal everything."""
        definition, report = self._definition, self._report
        (starter,) = mark(self._own_suite, definition.work(solved=False), self._sandbox).exercises
        if starter.status == "passed":
            report.gaps.append("The starter passes every test.")
        code = ANYTHING + "".join(f"{name} = Anything()\n" for name in self._tested_names())
        work = definition.work(edits=dict.fromkeys(definition.editable(), code))
        (cheat,) = mark(self._own_suite, work, self._sandbox).exercises
        fooled = [group for group, passed in cheat.groups.items() if passed and not starter.groups.get(group)]
        if not fooled:
            return
        message = f"An object that equals everything passes {listed(fooled, most=6)}. Compare with plain values too."
        if len(fooled) == len(self._exercise.groups):
            report.gaps.append(message)
        else:
            report.remarks.append(message)

    def _try_mutants(self, code: str) -> None:
        """Try the mutants of one file or cell of the solution."""
        report = self._report
        tested_statements = names.needed(ast.parse(code).body, self._tested_names())
        tested_code = "\n".join(map(ast.unparse, tested_statements))  # type: ignore[arg-type]
        for mutant in mutants(code, None):
            if self._others and mutant.before not in tested_code:
                continue  # it belongs to another exercise's audit
            report.mutants += 1
            if not self._passes(code, mutant):
                continue
            if any(map(mutant.introduces, self._definition.equivalents)):
                report.equivalent += 1
                continue
            advice = "Add a test that it fails"
            if not self._exercise.file.endswith(".ipynb"):
                advice += ", or list the changed text under `equivalent`"
            report.gaps.append(f"A mutant of the solution passes. {advice}.\n{mutant.diff}")

    def _passes(self, code: str, mutant: Mutant) -> bool:
        """Run a mutant of `code`. It may loop for ever, so it gets only a few times the solution's time."""
        work = replace(self._definition.work(edits={code: mutant.source}), is_reference=False)
        seconds = min(self._exercise.limits.seconds, 0.5 + 5 * self._report.seconds)
        if not passes_tests(self._suite, self._exercise, work, self._sandbox, seconds):
            return False
        return all(passes_tests(self._suite, other, work, self._sandbox) for other in self._others)

    def _tested_names(self) -> list[str]:
        """List the student's names that the tests use."""
        both = self._exercise.tests, self._exercise.hidden_tests
        return sorted({name for tests in both if tests for name in tests.names})
