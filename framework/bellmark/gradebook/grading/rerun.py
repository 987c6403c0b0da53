"""Runs one student's stored files again, and shows staff the hidden failures. Nothing is recorded."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from bellmark.cases.case import Case
from bellmark.cases.source import case_source
from bellmark.errors import InputError
from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.build import add_hidden
from bellmark.exercise.cache import public_suite
from bellmark.exercise.choice import choose
from bellmark.exercise.suite import Exercise, Suite
from bellmark.gradebook import store
from bellmark.gradebook.grading.markers import guarded_sandbox
from bellmark.gradebook.grading.memory import recall
from bellmark.gradebook.records import Mark, Run
from bellmark.gradebook.typed import ClassList
from bellmark.intake.submission import Submission
from bellmark.marking.engine import mark
from bellmark.marking.pool import default_jobs, mark_all
from bellmark.marking.reference import try_references
from bellmark.marking.result import FAILURES, ExerciseResult
from bellmark.sandbox.box import Sandbox
from bellmark.text import clean, number, one_line
from bellmark.values import wire

# So many characters that no call is cut short.
WHOLE = 10**7
NONE_FAILS = "None of them fails alone."


def failures_in_full(
    folder: Path, who: str, only: list[str] | None, assignment: str | None, isolate: bool
) -> Iterator[str]:
    """Yield a report for each of the exercises `only`, or by default for each that did not pass."""
    with store.reading(folder) as book:
        setup, runs, student = book.setup(), book.runs(), ClassList(book).find(who)
        marks, work = book.marks(student), book.submission(student)
    if work is None:
        raise InputError(f"The gradebook has no files of {student}'s.")
    stored = {e.name: marks.latest[e.name] for e in setup.exercises if e.name in marks.latest}
    names = only or [name for name, each in stored.items() if each.result.status != "passed"]
    if not names:
        yield one_line(f"{student} passed every exercise.")
        return
    choice = choose(assignment) if assignment else recall(setup, folder)
    chosen = read_assignment(choice)
    suite = add_hidden(public_suite(choice, names, assignment=chosen), chosen, int(setup.secret))
    with guarded_sandbox(suite, chosen, [folder, folder / store.FILE], isolate) as sandbox:
        try_references(suite, chosen, lambda references: mark_all(suite, references, sandbox, default_jobs()))
        for exercise in suite.exercises:
            result = mark(replace(suite, exercises=[exercise]), work, sandbox).exercises[0]
            lines = [f"{exercise.name}: {_standing(result.status, result.score, result.max_score)}"]
            if old := stored.get(exercise.name):
                lines.append(_provenance(old, runs[old.run], suite.fingerprint(exercise), work))
            lines.append(_section("The student is told:", result.feedback))
            if result.status in FAILURES:
                lines.append(_section("Hidden cases, for staff only:", _hidden(suite, exercise, work, sandbox)))
            yield "\n\n".join(filter(None, lines))


def _hidden(suite: Suite, exercise: Exercise, work: Submission, sandbox: Sandbox) -> str:
    """Return the feedback that the hidden cases would give if they were public."""

    def marked_on(cases: list[Case]) -> ExerciseResult:
        opened = replace(exercise, public=cases, hidden=[], mistake_data=wire.encode([]))
        return mark(replace(suite, exercises=[opened]), work, sandbox).exercises[0]

    if not exercise.hidden:
        return NONE_FAILS
    result = marked_on(exercise.hidden)
    if result.status != "passed":
        return _in_full(exercise, exercise.hidden, result, "hidden case")
    # Code that keeps state may fail only after the public cases, which is how it was graded.
    result = marked_on(exercise.public + exercise.hidden)
    shows_a_public_case = result.case is not None and result.case < len(exercise.public)
    if result.status == "passed" or shows_a_public_case:
        return NONE_FAILS
    return _in_full(exercise, exercise.public + exercise.hidden, result, "case")


def _in_full(exercise: Exercise, cases: list[Case], result: ExerciseResult, name_for_a_case: str) -> str:
    """Return a result's feedback, with the failing call added if it was cut short there."""
    text = result.feedback.replace("public case", name_for_a_case)
    if exercise.tests:
        return text.replace("public test", "test")
    if result.case is None:
        return text
    whole = case_source(exercise.observed.form, exercise.name, exercise.file, cases[result.case].call, WHOLE)
    return text if textwrap.indent(whole, "    ") in text else f"{text}\n\nThe call in full:\n\n{clean(whole)}"


def _provenance(old: Mark, run: Run, fingerprint: str, work: Submission) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    standing = _standing(old.result.status, old.result.score, old.result.max_score)
    text = f"Recorded on {run.started:%Y-%m-%d %H:%M} UTC: {standing} ({versions})."
    if old.fingerprint != fingerprint:
        text += " The grader has changed since."
    return text if old.digest == work.digest() else f"{text} That was for other files."


def _standing(status: str, score: float | None, out_of: float) -> str:
    return status if score is None else f"{status}, {number(score)} of {number(out_of)}"


def _section(title: str, text: str) -> str:
    return f"{title}\n{textwrap.indent(text, '    ')}" if text else ""
