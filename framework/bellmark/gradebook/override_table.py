"""Reads overrides from a table: a marker's own, or an edited copy of grades.csv."""

import difflib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bellmark.errors import InputError
from bellmark.gradebook.escaping import safe_cell
from bellmark.gradebook.marks import ClassMarks, class_marks
from bellmark.gradebook.overrides import Decision
from bellmark.gradebook.publish import PublishedRow, published_rows, row_of
from bellmark.gradebook.store import GRADES, Gradebook
from bellmark.gradebook.typed import ClassList, exercise_named
from bellmark.intake.roster.reading import meaning
from bellmark.intake.roster.spreadsheet import Sheet, read_sheet, tidy

TOTAL = "total"
NUMBER = re.compile(r"-?(\d+[.,]?\d*|[.,]\d+)([eE][-+]\d\d)?", re.ASCII)
# Columns that hold no marks: those of the csv export, and those that people often add.
NOT_MARKS = re.compile(r"(?i)max.score|late.(days|penalty)|state|section|(remark|comment|note|reason)s?|feedback")


@dataclass
class OverrideTable:
    decisions: list[Decision] = field(default_factory=list)
    # What was passed over, to tell the person.
    notes: list[str] = field(default_factory=list)


class TableRow(NamedTuple):
    # As typed.
    student: str
    # The filled cells, by exercise, and the total if there is one.
    cells: dict[str, str]


def read_overrides(book: Gradebook, path: Path) -> OverrideTable:
    """Take each filled cell of an exercise's column as an override.

    A table with a `total` column is a copy of grades.csv, so only the cells that were edited are taken.
    """
    sheet = read_sheet(path, lambda heading: tidy(heading).casefold() == "student")
    marks, table = class_marks(book), OverrideTable()
    exercises = [exercise.name for exercise in marks.exercises]
    columns = _columns(sheet, exercises, table.notes)
    rows = _rows(sheet, columns)
    if TOTAL in columns and TOTAL not in exercises:
        _take_edits(book, marks, path, rows, table)
    else:
        table.decisions = [Decision(row.student, name, cell) for row in rows for name, cell in row.cells.items()]
    return table


def _rows(sheet: Sheet, columns: dict[str, int]) -> list[TableRow]:
    student_at = [tidy(heading).casefold() for heading in sheet.header].index("student")
    rows = []
    for row in sheet.rows.values():
        cells = {name: tidy(row[at]) for name, at in columns.items() if tidy(row[at])}
        if cells:
            rows.append(TableRow(tidy(row[student_at]), cells))
    return rows


def _take_edits(book: Gradebook, marks: ClassMarks, path: Path, rows: list[TableRow], table: OverrideTable) -> None:
    current = {student.student: row_of(student, marks) for student in marks.students}
    is_copy = path.resolve() != (book.folder / GRADES).resolve()
    history = published_rows(book) if is_copy else {}
    moved = []
    for student, cells in _by_student(book, rows).items():
        # A copy may be older than the marks. It is taken to be of the published row that it differs from least.
        versions = [current[student], *reversed(history.get(student, []))]
        original = min(versions, key=lambda row: len(_edits(cells, row)))
        edits = _edits(cells, original)
        if list(edits) == [TOTAL]:
            raise InputError(f"{path}: only the total of {student} was edited. Change an exercise's mark instead.")
        table.decisions += [Decision(student, name, cell) for name, cell in edits.items() if name != TOTAL]
        if original != current[student]:
            moved.append(student)
    if moved:
        table.notes.append(f"Marks that have moved since this table was written stay as they are: {', '.join(moved)}.")


def _columns(sheet: Sheet, exercises: list[str], notes: list[str]) -> dict[str, int]:
    """Give the position of each exercise's column, and of the total's. Refuse any other that may hold marks."""
    columns, passed_over = dict[str, int](), []
    for at, heading in enumerate(map(tidy, sheet.header)):
        cells = [cell for row in sheet.rows.values() if (cell := tidy(row[at]))]
        try:
            name = exercise_named(heading, exercises)
        except InputError as error:
            if heading.casefold() == TOTAL:
                columns[TOTAL] = at
            elif cells and _may_hold_marks(heading, cells, exercises):
                raise InputError(f"{sheet.path}, column {at + 1}: {error} Rename the column, or remove it.") from None
            elif cells and heading.casefold() not in ("student", "name"):
                passed_over.append(heading or f"column {at + 1}")
            continue
        if columns.setdefault(name, at) != at:
            raise InputError(f"{sheet.path} has two columns for {name}. Remove one.")
    if columns.keys().isdisjoint(exercises):
        raise InputError(f"{sheet.path} needs a column headed student, and one for each exercise to be marked.")
    if passed_over:
        notes.append(f"Not read, as they are no exercises: {', '.join(passed_over)}.")
    return columns


def _may_hold_marks(heading: str, cells: list[str], exercises: list[str]) -> bool:
    if meaning(heading) or NOT_MARKS.fullmatch(heading):
        return False
    is_misspelt = bool(difflib.get_close_matches(heading.casefold(), exercises, cutoff=0.8))
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    return is_misspelt or len(numbers) >= len(cells) / 2


def _by_student(book: Gradebook, rows: list[TableRow]) -> dict[str, dict[str, str]]:
    """Key the rows by id. grades.csv may write an id with a `'`, and a spreadsheet may drop its leading zeros."""
    students = book.students()
    class_list, written = ClassList(book, students), defaultdict(list)
    for id_ in students:
        for text in {tidy(safe_cell(id_)), id_.lstrip("0") if id_.isdecimal() else id_}:
            written[text].append(id_)
    found = {}
    for who, cells in rows:
        student = written[who][0] if len(written[who]) == 1 else class_list.find(who)
        if student in found:
            raise InputError(f"{student} has two rows. If a spreadsheet dropped an id's zeros, put them back.")
        found[student] = cells
    return found


def _edits(cells: dict[str, str], row: PublishedRow) -> dict[str, str]:
    return {name: cell for name, cell in cells.items() if not _shows(cell, row.get(name))}


def _shows(cell: str, mark: float | None) -> bool:
    """Tell whether a cell is this mark, which a spreadsheet may have rounded to two places or more."""
    if mark is None or not NUMBER.fullmatch(cell):
        return False
    text = cell.replace(",", ".")
    places = max(2, len(text.partition(".")[2]))
    return bool(abs(float(text) - mark) <= 0.5 * 10**-places + 1e-9)
