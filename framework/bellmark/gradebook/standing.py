"""One student's final marks: the machine's results, with overrides, the rubric and lateness applied.

They are worked out in three steps, so that the workbench repeats only those that a change affects: `unweighted`, then
`with_weights`, then `with_lateness`.
"""

from collections.abc import Container
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from bellmark.gradebook.lateness import Lateness, Timeliness, penalty_on
from bellmark.gradebook.records import (
    Comment,
    ExerciseInfo,
    Mark,
    Override,
    Person,
    RubricItem,
    Student,
    StudentRecords,
    comments_in_force,
    overrides_in_force,
)
from bellmark.marking.fixes.record import Fix
from bellmark.marking.result import ExerciseResult, Result
from bellmark.text import counted, number

OVERRIDE_OUTDATED = "The files have changed since the override. Repeat it, or withdraw it."
COMMENT_OUTDATED = "The files have changed since a comment, so the student is not shown it. Repeat it, or remove it."
MARK_OUTDATED = "The mark is for earlier files. Grade again, without --only."
GRADER_OUTDATED = "The mark is from an earlier version of the grader. Grade this work again, or override the mark."
NOT_REACHED = "A run was stopped before it read this student's work in {source}. Grade that again."
GRADER_FAILED = "The grader failed, so this is the earlier mark for the same files. Fix it and grade again."
SETTLE_LATENESS = "Settle it with `bellmark policy`: --days-late STUDENT DAYS, or --confirm-lateness for everyone."

Cause = Literal[
    "unmatched", "no_work", "unclear_work", "grader_error", "old_result", "old_override", "old_comment", "lateness",
    "by_hand",
]  # fmt: skip


class Concern(msgspec.Struct):
    """Why a person must look at a student. For staff only."""

    cause: Cause
    text: str
    # Empty if it is about the student's work as a whole.
    exercises: list[str] = []
    # It does not hold for every exercise, so its text should name the ones for which it does.
    is_of_some: bool = False

    def __str__(self) -> str:
        return f"{', '.join(self.exercises)}: {self.text}" if self.is_of_some else self.text


class Problem(NamedTuple):
    """Why a person must look at one exercise of one student."""

    cause: Cause
    text: str
    # There is a mark, but it was given for other files than the latest, or by an earlier grader.
    is_outdated: bool = False


UNMARKED_PART = Problem("by_hand", "Waits for a person's mark.")


class Scheme:
    """What the whole class is marked against."""

    def __init__(self, exercises: list[ExerciseInfo], rubric: dict[int, RubricItem]) -> None:
        # With the policy's points, and the parts that are marked by hand.
        self.exercises = exercises
        self.rubric = rubric
        self.counted = [exercise.name for exercise in exercises if not exercise.dropped]
        self.counted_by_machine = [exercise.name for exercise in exercises if exercise.file and not exercise.dropped]


class StudentMarks(msgspec.Struct):
    """One student's marks, as exports and pages show them."""

    student: str
    # A safe file name of this student's alone: the result is results/<stem>.json.
    stem: str
    name: str
    aliases: list[str]
    group: str
    section: str
    # False for someone who is only in the roster.
    handed_in: bool
    # The download or folder that the work was read from, relative to the gradebook's folder.
    source: str
    # The machine's result, out of the assignment's own points, with no policy applied.
    result: Result
    # The final mark for each of the class's exercises, dropped ones too. None where there is no number.
    marks: dict[str, float | None] = {}
    # The sum of those that count, before any penalty.
    earned: float | None = None
    # The overrides in force, by exercise, and all that were ever made or withdrawn, oldest first.
    overrides: dict[str, Override] = {}
    history: list[Override] = []
    # The rubric's items in each override, with their points at the exercise's present worth.
    rubric_items: dict[str, list[RubricItem]] = {}
    # The comments that the student reads, and those that were written for other files.
    comments: list[Comment] = []
    outdated_comments: list[Comment] = []
    concerns: list[Concern] = []
    # For staff only: a small change that makes the code pass, by exercise.
    fixes: dict[str, Fix] = {}
    # The exercises whose mark was given for other files than the latest, or by an earlier grader.
    outdated: list[str] = []
    submitted_at: datetime | None = None
    late: Lateness = Lateness()
    # The points taken off for lateness, and what is left.
    penalty: float = 0
    total: float | None = None
    # The student's extension, as the roster writes it.
    listed_extension: str = ""
    # The latest of the student's extensions.
    extended_until: datetime | None = None

    @property
    def label(self) -> str:
        return f"{self.student} ({self.name})" if self.name else self.student

    @property
    def attention(self) -> list[str]:
        """The concerns, as a command prints them."""
        return [f"{each} {SETTLE_LATENESS}" if each.cause == "lateness" else str(each) for each in self.concerns]

    @property
    def is_unconfirmed(self) -> bool:
        """Whether a person must act before the total may go to an LMS or to the student."""
        return bool(self.outdated or self.late.doubt)

    def confirmed(self) -> "StudentMarks":
        """Give these marks without the numbers that wait for a person."""
        if not self.is_unconfirmed:
            return self
        return replace(self, total=None, marks=self.marks | dict.fromkeys(self.outdated))

    @property
    def has_no_work(self) -> bool:
        return not self.overrides and all(result.status == "missing" for result in self.result.exercises)

    def result_of(self, exercise: str) -> ExerciseResult | None:
        """Give the machine's result, which a part that is marked by hand does not have."""
        return next((result for result in self.result.exercises if result.name == exercise), None)

    def comment_on(self, exercise: str) -> str:
        return next((comment.text for comment in self.comments if comment.exercise == exercise), "")

    def comment_to_edit(self, exercise: str) -> str:
        """Give the comment on an exercise, also if it was for other files."""
        written = self.comments + self.outdated_comments
        return next((comment.text for comment in written if comment.exercise == exercise), "")


class Unweighted(NamedTuple):
    """All of a student's marks that does not depend on the policy."""

    # Without final marks, and with only the concerns that are about the work as a whole.
    student: StudentMarks
    results: dict[str, ExerciseResult]
    problems: dict[str, Problem]
    # There is work, or there may be. If not, a part that is marked by hand gets 0 without waiting for a marker.
    may_have_work: bool


def unweighted(records: StudentRecords, graded: list[ExerciseInfo]) -> Unweighted:
    """Gather a student's results, overrides and comments. `graded` has the assignment's own points."""
    student = records.student
    results: dict[str, ExerciseResult] = {}
    problems: dict[str, Problem] = {}
    fixes: dict[str, Fix] = {}
    for exercise in graded:
        mark = records.marks.standing(exercise.name)
        result = results[exercise.name] = _result(mark, student, exercise)
        if problem := _machine_problem(records, mark, result, exercise):
            problems[exercise.name] = problem
        if mark and mark.fix:
            fixes[exercise.name] = mark.fix

    overrides = overrides_in_force(records.overrides)
    for name, override in overrides.items():
        problems.pop(name, None)
        if _is_for_other_files(override, records, is_by_hand=name not in results):
            problems[name] = Problem("old_override", OVERRIDE_OUTDATED, is_outdated=True)

    comments, outdated_comments = _split_comments(records, results)
    concerns = [Concern("old_comment", COMMENT_OUTDATED)] if outdated_comments else []
    if student.entry and student.doubt:
        concerns.append(Concern("unmatched", student.doubt))

    entry, listed = student.entry or Person(student.student), student.listed or Person(student.student)
    marks = StudentMarks(
        student=student.student,
        stem=student.stem,
        name=listed.name or entry.name,
        aliases=list(dict.fromkeys(entry.aliases + listed.aliases)),
        group=entry.group or listed.group,
        section=listed.section,
        handed_in=bool(student.entry),
        source=records.marks.source,
        result=Result.of(student.student, list(results.values()), records.marks.notes),
        overrides=overrides,
        history=records.overrides,
        comments=comments,
        outdated_comments=outdated_comments,
        concerns=concerns,
        fixes=fixes,
    )
    return Unweighted(marks, results, problems, may_have_work=bool(student.entry or student.doubt))


def with_weights(base: Unweighted, scheme: Scheme) -> StudentMarks:
    """Give each exercise its final mark, and add up those that count."""
    student, results = base.student, base.results
    problems = dict(base.problems)
    marks: dict[str, float | None] = {}
    items: dict[str, list[RubricItem]] = {}
    for exercise in scheme.exercises:
        name = exercise.name
        if override := student.overrides.get(name):
            items[name] = [scheme.rubric[n].worth(exercise.points) for n in override.items if n in scheme.rubric]
            marks[name] = _mark_of(override, items[name], exercise.points)
        elif result := results.get(name):
            marks[name] = _scaled(result.score, result.max_score, exercise.points)
        elif base.may_have_work:
            marks[name], problems[name] = None, UNMARKED_PART
        else:
            marks[name] = 0.0

    numbers = [mark for name in scheme.counted if (mark := marks[name]) is not None]
    earned = round(sum(numbers), 6) if len(numbers) == len(scheme.counted) else None
    student = replace(student, marks=marks, earned=earned, rubric_items=items)
    if problems:
        problems = {name: problems[name] for name in scheme.counted if name in problems}
        student.concerns = _concerns(problems, scheme) + student.concerns
        student.outdated = [name for name, problem in problems.items() if problem.is_outdated]
    return student


def with_lateness(student: StudentMarks, timeliness: Timeliness) -> StudentMarks:
    """Take off the late penalty, which gives the total."""
    late, concerns = timeliness.late, student.concerns
    penalty = penalty_on(student.earned or 0, late.percent)
    if late.doubt:
        concerns = [*concerns, Concern("lateness", f"{late.doubt} The guess is {counted(late.days, 'day')} late.")]
    return replace(
        student,
        submitted_at=timeliness.timing.submitted_at,
        late=late,
        penalty=penalty,
        total=None if student.earned is None or late.is_unknown else round(student.earned - penalty, 6),
        concerns=concerns,
        listed_extension=timeliness.timing.extension_text,
        extended_until=timeliness.extended_until,
    )


def _result(mark: Mark | None, student: Student, exercise: ExerciseInfo) -> ExerciseResult:
    """Give the stored result, out of the exercise's present points, or else one that says why there is none."""
    name, points = exercise.name, exercise.points
    if mark:
        result = mark.result
        if result.max_score == points:
            return result
        return replace(result, score=_scaled(result.score, result.max_score, points), max_score=points)
    if student.entry:
        return ExerciseResult(name, "needs_review", None, points, feedback="Not graded yet.")
    if student.doubt:
        return ExerciseResult(name, "needs_review", None, points, feedback=student.doubt)
    return ExerciseResult(name, "missing", 0.0, points, feedback="Nothing was handed in.")


def _mark_of(override: Override, items: list[RubricItem], worth: float) -> float:
    """Add the rubric's items to an override. They cannot take a mark below 0, or above the exercise's worth."""
    start = _scaled(override.points, override.out_of, worth) or 0.0
    return round(min(max(start + sum(item.points for item in items), 0.0), max(worth, start)), 6)


def _concerns(problems: dict[str, Problem], scheme: Scheme) -> list[Concern]:
    """Merge the exercises that have the same problem into one concern."""
    exercises: dict[tuple[Cause, str], list[str]] = {}
    for name, problem in problems.items():
        exercises.setdefault((problem.cause, problem.text), []).append(name)
    return [
        Concern(cause, text, names, is_of_some=names not in (scheme.counted, scheme.counted_by_machine))
        for (cause, text), names in exercises.items()
    ]


def _machine_problem(
    records: StudentRecords, mark: Mark | None, result: ExerciseResult, exercise: ExerciseInfo
) -> Problem | None:
    if result.score is None:
        return _why_unmarked(records, result)
    if not mark:
        return None
    if records.marks.unread_source:
        return Problem("old_result", NOT_REACHED.format(source=records.marks.unread_source), is_outdated=True)
    if mark.digest != records.marks.digest:
        return Problem("old_result", MARK_OUTDATED, is_outdated=True)
    is_from_old_grader = mark.fingerprint != exercise.fingerprint
    if exercise.name in records.marks.earlier:
        return Problem("grader_error", GRADER_FAILED, is_outdated=is_from_old_grader)
    return Problem("old_result", GRADER_OUTDATED, is_outdated=True) if is_from_old_grader else None


def _why_unmarked(records: StudentRecords, result: ExerciseResult) -> Problem:
    text = result.feedback
    if earlier := records.marks.earlier.get(result.name):
        text += f" Earlier files had {number(earlier.result.score)}."
    if result.status == "grader_error":
        return Problem("grader_error", text)
    if not records.student.entry:
        return Problem("no_work", text)
    was_graded = result.name in records.marks.latest
    return Problem("unclear_work" if was_graded else "old_result", text)


def _split_comments(records: StudentRecords, graded: Container[str]) -> tuple[list[Comment], list[Comment]]:
    """Give the comments that were written for the student's present files, and then those written for others."""
    current, outdated = [], []
    for comment in comments_in_force(records.comments):
        is_by_hand = bool(comment.exercise) and comment.exercise not in graded
        if _is_for_other_files(comment, records, is_by_hand):
            outdated.append(comment)
        else:
            current.append(comment)
    return current, outdated


def _is_for_other_files(given: Override | Comment, records: StudentRecords, is_by_hand: bool) -> bool:
    """Tell whether the student's files have changed since a person gave this.

    For a part that is marked by hand, the documents that were handed in count as well as the code.
    """
    if given.digest not in (records.marks.digest, records.marks.work_version):
        return True
    return is_by_hand and given.originals not in (None, records.originals)


def _scaled(score: float | None, out_of: float, points: float) -> float | None:
    return score if score is None or out_of == points else round(score / out_of * points, 6)
