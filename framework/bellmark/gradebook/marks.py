"""The class's marks, as exports and reports read them. Policy is applied on each read, and no plugin is needed."""

import contextlib
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from bellmark.gradebook.lateness import Lateness, lateness
from bellmark.gradebook.records import ExerciseInfo, Marks, Override, Person, Policy, Setup, Student
from bellmark.gradebook.store import Gradebook, reading
from bellmark.intake.submission import Submission
from bellmark.marking.result import ExerciseResult, Result
from bellmark.text import number

OVERRIDE_OUTDATED = "The files have changed since the override. Repeat it, or withdraw it."
MARK_OUTDATED = "The mark is for earlier files. Grade again, without --only."


class StudentMarks(msgspec.Struct):
    student: str
    # A safe file name of this student's alone: the result is results/<stem>.json.
    stem: str
    name: str
    aliases: list[str]
    group: str
    # False for someone who is only in the roster.
    handed_in: bool
    submitted_at: datetime | None
    late: Lateness
    # The machine's, out of the assignment's own points, with no policy in it.
    result: Result
    # The final mark for each of the class's exercises, dropped ones too. None where there is no number.
    marks: dict[str, float | None]
    # The points taken off for lateness, and what is left.
    penalty: float
    total: float | None
    # The overrides in force, by exercise, and all that were ever made or withdrawn, oldest first.
    overrides: dict[str, Override]
    history: list[Override]
    # Why a person must look. For staff only.
    attention: list[str]
    # Some mark was given for other files than the latest, so no LMS gets the total.
    is_unconfirmed: bool = False

    @property
    def has_no_work(self) -> bool:
        return not self.overrides and all(result.status == "missing" for result in self.result.exercises)


class ClassMarks(msgspec.Struct):
    folder: Path
    # The assignment's.
    name: str
    # With their points after reweighting. Those marked by hand come last, have no file, and are in no Result.
    exercises: list[ExerciseInfo]
    max_score: float
    stubs: dict[str, str]
    # Of the latest download, with whatever in it was nobody's and why.
    layout: str
    ignored: dict[str, str]
    policy: Policy
    students: list[StudentMarks]
    # What to tell anyone who is about to use these marks.
    warnings: list[str]
    # What the exercises that no run has graded are worth.
    ungraded_points: float
    # Somebody has changed grades.csv, which is not where marks are read from.
    is_edited: bool

    @property
    def counted(self) -> list[ExerciseInfo]:
        return [exercise for exercise in self.exercises if not exercise.dropped]


def read_marks(folder: Path) -> ClassMarks:
    with reading(folder) as book:
        return class_marks(book)


@contextlib.contextmanager
def stored_files(folder: Path) -> Iterator[Callable[[str], Submission | None]]:
    """A function from a student's id to the tidied files that were marked, or None if there are none."""
    with reading(folder) as book:
        yield book.submission


def class_marks(book: Gradebook) -> ClassMarks:
    setup, policy, overrides = book.setup(), book.policy(), book.overrides()
    exercises = weighted(setup, policy)
    students, outdated, untimed = [], 0, 0
    texts: dict[str, str] = {}
    for student in book.students().values():
        marks = book.marks(student.student)
        students.append(_final(student, marks, setup, exercises, policy, overrides.get(student.student, [])))
        outdated += marks.is_outdated(setup)
        untimed += bool(student.entry and student.entry.late is None and not students[-1].submitted_at)
        for result in students[-1].result.exercises:  # many students are told the same: keep one copy
            result.feedback = texts.setdefault(result.feedback, result.feedback)
    warnings = {
        "The last run of `bellmark grade` has not finished. Run it again.": book.setting("unfinished", bool),
        f"Not graded yet, and not in the maximum: {', '.join(setup.ungraded)}.": setup.ungraded,
        f"Students with marks from an earlier version of the grader or assignment: {outdated}.": outdated,
        f"Students with no time of submission, who count as on time: {untimed}.": policy.deadline and untimed,
    }
    maximum = round(sum(exercise.points for exercise in exercises if not exercise.dropped), 6)
    return ClassMarks(
        book.folder, setup.name, exercises, maximum, setup.stubs, setup.layout, setup.ignored, policy, students,
        [warning for warning, applies in warnings.items() if applies], setup.ungraded_points, book.table_was_edited(),
    )  # fmt: skip


def weighted(setup: Setup, policy: Policy) -> list[ExerciseInfo]:
    by_machine = [replace(e, points=policy.points.get(e.name, e.points)) for e in setup.exercises]
    names = {exercise.name for exercise in by_machine}
    by_hand = [ExerciseInfo(name, "", points) for name, points in policy.by_hand.items() if name not in names]
    return [replace(exercise, dropped=exercise.name in policy.dropped) for exercise in by_machine + by_hand]


def _final(
    student: Student, marks: Marks, setup: Setup, exercises: list[ExerciseInfo], policy: Policy, history: list[Override]
) -> StudentMarks:
    results = {exercise.name: _result(student, marks, exercise) for exercise in setup.exercises}
    latest = {override.exercise: override for override in history}
    overrides = {name: override for name, override in latest.items() if override.points is not None}
    final: dict[str, float | None] = {}
    concerns: dict[str, list[str]] = {}
    for exercise in exercises:
        name, concern = exercise.name, ""
        if override := overrides.get(name):
            final[name] = _scaled(override.points, override.out_of, exercise.points)
            concern = "" if override.digest in (marks.digest, marks.version or marks.digest) else OVERRIDE_OUTDATED
        elif result := results.get(name):
            final[name] = _scaled(result.score, result.max_score, exercise.points)
            concern = _concern(marks, result)
        elif student.entry or student.doubt:
            final[name], concern = None, "Waits for a person's mark."
        else:
            final[name] = 0.0
        if concern and not exercise.dropped:
            concerns.setdefault(concern, []).append(name)

    nobody = Person(student.student)
    entry, listed = student.entry or nobody, student.listed or nobody
    submitted_at = (entry.submitted_at or listed.submitted_at) if student.entry else None
    late = lateness(policy, student.student, submitted_at, entry.late)
    counted = [final[exercise.name] for exercise in exercises if not exercise.dropped]
    earned = sum(mark or 0 for mark in counted)
    penalty = earned if late.percent == 100 else min(earned, round(earned * late.percent / 100, 2))
    attention = [why if len(names) >= len(counted) else f"{', '.join(names)}: {why}" for why, names in concerns.items()]
    return StudentMarks(
        student=student.student,
        stem=student.stem,
        name=listed.name or entry.name,
        aliases=list(dict.fromkeys(entry.aliases + listed.aliases)),
        group=entry.group or listed.group,
        handed_in=bool(student.entry),
        submitted_at=submitted_at,
        late=late,
        result=Result.of(student.student, list(results.values()), marks.notes),
        marks=final,
        penalty=penalty,
        total=None if None in counted else round(earned - penalty, 6),
        overrides=overrides,
        history=history,
        attention=attention + [doubt for doubt in (student.entry and student.doubt, late.doubt) if doubt],
        is_unconfirmed=OVERRIDE_OUTDATED in concerns or MARK_OUTDATED in concerns,
    )


def _result(student: Student, marks: Marks, exercise: ExerciseInfo) -> ExerciseResult:
    name, points = exercise.name, exercise.points
    if mark := marks.standing(name):
        return replace(mark.result, score=_scaled(mark.result.score, mark.result.max_score, points), max_score=points)
    if student.entry:
        return ExerciseResult(name, "needs_review", None, points, feedback="Not graded yet.")
    if student.doubt:
        return ExerciseResult(name, "needs_review", None, points, feedback=student.doubt)
    return ExerciseResult(name, "missing", 0.0, points, feedback="Nothing was handed in.")


def _concern(marks: Marks, result: ExerciseResult) -> str:
    name = result.name
    if result.score is None:
        earlier = marks.earlier.get(name)
        return result.feedback + (f" Earlier files had {number(earlier.result.score)}." if earlier else "")
    if name in marks.earlier:
        return "The grader failed, so the earlier mark for the same files stands."
    if name in marks.latest and marks.latest[name].digest != marks.digest:
        return MARK_OUTDATED
    return ""


def _scaled(score: float | None, out_of: float, points: float) -> float | None:
    return score if score is None or out_of == points else round(score / out_of * points, 6)
