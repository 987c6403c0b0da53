"""The columns of the table of students."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from bellmark.gradebook.marks import ClassMarks, StudentMarks
from bellmark.text import number, one_line


class TableCell(NamedTuple):
    sorts_by: str | float
    text: str
    # Its class in the page.
    status: str


class TableColumn(NamedTuple):
    heading: str
    cell: Callable[[StudentMarks], TableCell]
    is_text: bool = False


def columns_of(marks: ClassMarks) -> list[TableColumn]:
    """Give the columns. Only exercises that count have one, so that a row adds up to its total."""
    columns = [
        TableColumn("Student", lambda student: _text(student.student), is_text=True),
        TableColumn("Name", lambda student: _text(student.name), is_text=True),
    ]
    if marks.sections:
        columns.append(TableColumn("Section", lambda student: _text(student.section), is_text=True))
    columns.append(TableColumn("Total", _total))
    columns += [TableColumn(exercise.name, partial(_exercise, exercise.name)) for exercise in marks.counted]
    if any(student.late.days or student.late.doubt for student in marks.students):
        columns.append(TableColumn("Late penalty", _penalty))
    return columns


def _text(text: str) -> TableCell:
    return TableCell(text, one_line(text), "text")


def _total(student: StudentMarks) -> TableCell:
    return _mark(None if student.is_unconfirmed else student.total, "" if student.handed_in else "missing")


def _exercise(name: str, student: StudentMarks) -> TableCell:
    mark = None if name in student.outdated else student.marks[name]
    if name in student.overrides:
        return _mark(mark, "overridden")
    result = student.result_of(name)
    if not result and mark is None:
        return TableCell(-1, "to mark", "needs_review")
    return _mark(mark, result.status if result else "missing")


def _mark(mark: float | None, status: str) -> TableCell:
    if mark is None:
        return TableCell(-1, "error", status) if status == "grader_error" else TableCell(-1, "review", "needs_review")
    return TableCell(mark, number(mark, 2) + ("*" if status == "overridden" else ""), status)


def _penalty(student: StudentMarks) -> TableCell:
    if student.late.doubt:
        return TableCell(-1, "review", "needs_review")
    if not student.late.days:
        return TableCell(0, "", "")
    amount = f"−{number(student.penalty, 2)}" if student.penalty else "0"
    return TableCell(student.penalty, f"{amount} ({student.late.days} d)", "late")
