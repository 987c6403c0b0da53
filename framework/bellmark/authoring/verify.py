"""Audits one exercise's grader, under several seeds."""

import time
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from bellmark.authoring import known
from bellmark.authoring.mutants import Mutant, mutants
from bellmark.authoring.report import Audit
from bellmark.authoring.rubbish import rubbish_gaps
from bellmark.authoring.tested import audit_tests
from bellmark.cases.targets import Program
from bellmark.exercise.allowed import allowed_packages
from bellmark.exercise.assignment import Assignment
from bellmark.exercise.build import add_hidden, build_suite
from bellmark.exercise.definition import Definition
from bellmark.exercise.settings import Limits
from bellmark.exercise.suite import Suite
from bellmark.exercise.tested import TestedExercise
from bellmark.intake.submission import Submission
from bellmark.marking.engine import mark
from bellmark.marking.reference import reference_work
from bellmark.marking.rules import broken_rules
from bellmark.marking.runner import Runner
from bellmark.marking.trial import quick_verdict
from bellmark.sandbox.box import Sandbox

# The reference must need no more than these shares of the exercise's limits.
TIME_SHARE, MEMORY_SHARE = 0.1, 0.25
# A group's own time limit is meant to be tight, so the reference may use more of it.
GROUP_TIME_SHARE = 0.25
MOST_RUBBISH_GAPS = 5


def staff_sandbox(assignment: Assignment) -> Sandbox:
    """Make the same sandbox that students get."""
    return Sandbox(allowed_packages(assignment.packages, assignment.secret_files), assignment.secret_files)


def audit(assignment: Assignment, definition: Definition, seeds: int, sandbox: Sandbox) -> Audit:
    """Audit one exercise. Stop at the first seed that shows a gap."""
    if isinstance(definition, TestedExercise):
        return audit_tests(assignment, definition, sandbox)
    report = Audit(definition.name)
    for seed in range(assignment.seed, assignment.seed + seeds):
        suite = add_hidden(build_suite(assignment, [definition.name], seed), assignment, seed)
        if error := suite.exercises[0].error:
            report.gaps.append(f"Seed {seed}: the grader cannot be built: {error}")
            break
        try:
            gaps = [*known.solution_gaps(suite, definition), *known.mistake_gaps(suite, definition)]
            if seed == assignment.seed:
                gaps += _FullAudit(suite, definition, sandbox, report).gaps()
        except Exception as crash:
            gaps = [f"The judge crashes: {crash!r}"]
        report.gaps += [f"Seed {seed}: {gap}" for gap in gaps]
        if gaps:
            break
    return report


class _FullAudit:
    """The checks that are made under the first seed only. They also fill in the report's counts and remarks."""

    def __init__(self, suite: Suite, definition: Definition, sandbox: Sandbox, report: Audit) -> None:
        self._suite, self._definition, self._sandbox, self._report = suite, definition, sandbox, report
        (self._exercise,) = suite.exercises

    def gaps(self) -> Iterator[str]:
        suite, exercise, definition = self._suite, self._exercise, self._definition
        self._describe()
        yield from exercise.questions + definition.undecided
        yield from known.stub_gaps(suite, definition)
        yield from known.hidden_case_gaps(exercise)
        yield from islice(rubbish_gaps(suite, definition), MOST_RUBBISH_GAPS)
        yield from self._rule_gaps()
        yield from self._limit_gaps()
        yield from self._mutant_gaps()

    def _describe(self) -> None:
        report = self._report
        report.cases = len(self._exercise.public) + len(self._exercise.hidden)
        report.mistakes = len({mistake.name for mistake in self._definition.grader.mistakes})
        report.remarks += self._definition.remarks
        started = time.process_time()
        known.result_for(self._suite, self._definition.reference)
        report.seconds = time.process_time() - started

    def _rule_gaps(self) -> Iterator[str]:
        exercise, definition = self._exercise, self._definition
        if not exercise.rules:
            return
        modules = {path.rpartition("/")[2]: text for path, text in definition.reference_files().items()}
        work = Submission("", self._suite.files | modules | {exercise.file: definition.reference_text.encode()})
        for violation in broken_rules(self._suite, exercise, work):
            yield f"The reference breaks a rule, at its line {violation.line}: {violation.message}"

    def _limit_gaps(self) -> Iterator[str]:
        exercise = self._exercise
        limits = Limits(exercise.limits.seconds * TIME_SHARE, int(exercise.limits.memory_mb * MEMORY_SHARE))
        group_seconds = {group: seconds * GROUP_TIME_SHARE for group, seconds in exercise.group_seconds.items()}
        tight = replace(self._suite, exercises=[replace(exercise, limits=limits, group_seconds=group_seconds)])
        (result,) = mark(tight, reference_work(self._definition), self._sandbox).exercises
        if result.status != "passed":
            shares = f"{TIME_SHARE:.0%} of the time limit and {MEMORY_SHARE:.0%} of the memory"
            yield f"The reference does not pass in the sandbox with {shares}.\n{result.feedback[:600]}"

    def _mutant_gaps(self) -> Iterator[str]:
        """Describe each mutant that passes, and each declaration of an equivalent one that is not needed."""
        definition, report = self._definition, self._report
        declared = definition.grader.equivalents
        unused = set(declared)
        name = None if isinstance(definition.reference, Program) else definition.name
        for mutant in mutants(definition.reference_text, name):
            report.mutants += 1
            if not self._passes(mutant):
                continue
            if matching := set(filter(mutant.introduces, declared)):
                report.equivalent += 1
                unused -= matching
            elif definition.is_generated:
                # Generated cases take both sides of each of the reference's decisions, so this is probably right.
                report.equivalent += 1
                report.remarks.append(f"This passes too. If it is wrong, add an example that it fails: {mutant.after}")
            else:
                advice = "Add a case that it fails, or declare it with grader.equivalent(changed text, reason)."
                yield f"A mutant of the reference passes. {advice}\n{mutant.diff}"
        for text in sorted(unused):
            yield f"No surviving mutant has the text that is declared equivalent: {text}"

    def _passes(self, mutant: Mutant) -> bool:
        """Run a mutant in the sandbox. It may loop for ever, so it gets only a few times the reference's time."""
        exercise, seconds = self._exercise, 0.3 + 5 * self._report.seconds
        runner = Runner(self._suite, reference_work(self._definition, mutant.source), self._sandbox)
        with runner.child(exercise) as child:
            for hidden in False, True:
                verdict = quick_verdict(exercise, hidden, runner.quickly(child, exercise, hidden, seconds))
                if not verdict or verdict.failures:
                    return False
        return True
