"""A term's totals, from the gradebooks of its assignments. Nothing is stored: it is worked out afresh each time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from bellmark.errors import InputError, unknown
from bellmark.gradebook.escaping import Cell, csv_text
from bellmark.gradebook.lateness import penalty_on, percent_for
from bellmark.gradebook.marks import ClassMarks, StudentMarks, collector_paused
from bellmark.gradebook.term_class import TermMember, term_class
from bellmark.gradebook.typed import MOST_POINTS, amount


class TermRules(NamedTuple):
    """How the assignments are added up."""

    slip_days: int = 0
    drop_lowest: int = 0
    # Each assignment's name and its weight, as they were typed.
    weights: Sequence[tuple[str, str]] = ()


@dataclass
class TermPart:
    """One assignment of the term."""

    name: str
    marks: ClassMarks
    # What full marks add to the total.
    weight: float


@dataclass(slots=True)
class Working:
    """How one student's points for one assignment come about."""

    part: TermPart
    # None if the assignment's gradebook does not have the student.
    student: StudentMarks | None
    slip_days: int = 0
    penalty: float = 0
    # After the penalty. None while they wait for a person, and `why` then says for what.
    points: float | None = 0.0
    why: str = ""
    is_dropped: bool = False

    @property
    def contribution(self) -> float:
        return (self.points or 0) * (self.part.weight / self.part.marks.max_score)


@dataclass(slots=True)
class TermStudent:
    student: str
    name: str
    section: str
    # In the order of the term's parts.
    workings: list[Working]
    slip_days_left: int
    total: float | None


@dataclass
class Term:
    # In order of deadline.
    parts: list[TermPart]
    rules: TermRules
    students: list[TermStudent]

    @property
    def max_score(self) -> float:
        return sum(sorted(part.weight for part in self.parts)[self.rules.drop_lowest :])

    def csv(self) -> str:
        rows: list[list[Cell]] = [["student", "total", *(part.name for part in self.parts)]]
        rows += [[s.student, s.total, *(working.points for working in s.workings)] for s in self.students]
        return csv_text(rows)


def work_out_term(gradebooks: Sequence[ClassMarks], rules: TermRules) -> Term:
    if rules.drop_lowest >= len(gradebooks):
        raise InputError("At least one assignment must count. Drop fewer, or give more gradebooks.")
    for marks in gradebooks:
        _require_complete(marks)
    parts = sorted(_parts(gradebooks, rules), key=_deadline)
    with collector_paused():
        members = term_class([part.marks for part in parts])
        students = [_student(member, parts, rules) for member in members]
    return Term(parts, rules, sorted(students, key=lambda student: student.student))


def _require_complete(marks: ClassMarks) -> None:
    try:
        marks.require_current()
    except InputError as error:
        raise InputError(f"In {marks.folder}: {error}") from None
    if marks.ungraded:
        raise InputError(f"{marks.folder} has only a part graded. Grade it without --only.")
    if not marks.max_score:
        raise InputError(f"{marks.folder} is worth no points. Leave it out.")


def _parts(gradebooks: Sequence[ClassMarks], rules: TermRules) -> list[TermPart]:
    names = _names(gradebooks)
    parts = [TermPart(name, marks, marks.max_score) for name, marks in zip(names, gradebooks)]
    by_name = {str(part.marks.folder): part for part in parts} | {part.name: part for part in parts}
    weighted = set()
    for name, typed in rules.weights:
        part = by_name.get(name) or by_name.get(name.rstrip("/\\"))
        if not part:
            raise InputError(unknown("assignment", name, names))
        part.weight = amount(typed.removesuffix("%"), f"The weight of {name}", MOST_POINTS)
        weighted.add(part.name)
    lacking = [name for name in names if name not in weighted]
    if weighted and lacking:
        raise InputError(f"Give a weight to every assignment, or to none. These have none: {', '.join(lacking)}.")
    return parts


def _names(gradebooks: Sequence[ClassMarks]) -> list[str]:
    """Give the columns' headings: the assignments' names or, if those repeat, the folders' names or paths."""
    folders = [marks.folder.resolve() for marks in gradebooks]
    if len(set(folders)) < len(folders):
        raise InputError("A gradebook is given twice. Give each once.")
    for names in [marks.name for marks in gradebooks], [folder.name for folder in folders]:
        headings = ["student", "total", *names]
        if len(set(headings)) == len(headings):
            return names
    return list(map(str, folders))


def _deadline(part: TermPart) -> float:
    deadline = part.marks.policy.deadline
    return deadline.timestamp() if deadline else math.inf


def _student(member: TermMember, parts: list[TermPart], rules: TermRules) -> TermStudent:
    workings = [Working(part, member.marks_in(at)) for at, part in enumerate(parts)]
    for working in workings:
        if not working.student and member.doubt:
            working.points, working.why = None, member.doubt
    left = _spend_slip_days(workings, rules.slip_days)
    total = None
    if all(working.points is not None for working in workings):
        for working in sorted(workings, key=lambda working: working.contribution)[: rules.drop_lowest]:
            working.is_dropped = True
        total = round(sum(working.contribution for working in workings if not working.is_dropped), 6)
    return TermStudent(member.student, member.name, member.section, workings, left, total)


def _spend_slip_days(workings: list[Working], left: int) -> int:
    """Give each working its points, spending slip days on the earliest lateness first. Give how many are left."""
    is_left_known = True
    for working in workings:
        student, policy = working.student, working.part.marks.policy
        if not student:
            continue
        costly_days = student.late.days if student.late.percent else 0
        if student.late.doubt and left:
            is_left_known = False
        working.slip_days = min(left, costly_days)
        left -= working.slip_days
        if student.earned is None or student.total is None or student.is_unconfirmed:
            working.points, working.why = None, "A mark or a lateness waits for a person."
        elif student.has_no_work and student.extended_until and student.extended_until > datetime.now(UTC):
            working.points, working.why = None, "Nothing is handed in yet, and an extension is still running."
        elif costly_days and not is_left_known:
            working.points, working.why = None, "The slip days that are left depend on a lateness that is in doubt."
        else:
            working.penalty = penalty_on(student.earned, percent_for(policy, costly_days - working.slip_days))
            working.points = round(student.earned - working.penalty, 6)
    return left
