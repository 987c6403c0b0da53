"""Runs one student's stored files again, and shows staff the hidden failures. Nothing is recorded."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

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
from bellmark.marking.result import FAILURES
from bellmark.sandbox.box import Sandbox
from bellmark.text import clean, number, one_line

WHOLE = 10**7


def failures_in_full(
    folder: Path, who: str, only: list[str] | None, assignment: str | None, isolate: bool
) -> Iterator[str]:
    """A text for each exercise: by default, those that did not pass."""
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
    """The hidden cases, run as public ones: alone, and then after the public ones, as they are when graded."""
    for cases, kind in (exercise.hidden, "hidden case"), (exercise.public + exercise.hidden, "case"):
        opened = replace(exercise, public=cases, hidden=[], mistake_data=b"\x90")
        result = mark(replace(suite, exercises=[opened]), work, sandbox).exercises[0] if exercise.hidden else None
        if not result or result.status == "passed":
            continue
        if kind == "case" and result.case is not None and result.case < len(exercise.public):
            break
        text = result.feedback.replace("public case", kind)
        if exercise.tests:
            return text.replace("public test", "test")
        if result.case is not None:
            whole = case_source(exercise.observed.form, exercise.name, exercise.file, cases[result.case].call, WHOLE)
            if textwrap.indent(whole, "    ") not in text:
                text += f"\n\nThe call in full:\n\n{clean(whole)}"
        return text
    return "None of them fails alone."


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
    return text and f"{title}\n{textwrap.indent(text, '    ')}"
