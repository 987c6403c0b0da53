"""Reads what a TA types for a student, an exercise or a number."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from bellmark.errors import InputError, unknown
from bellmark.gradebook.records import Student
from bellmark.gradebook.store import Gradebook
from bellmark.text import counted, number, one_line

MOST_POINTS = 1e6
# A comma is a decimal mark unless exactly three digits follow it, when it could mark thousands.
AMOUNT = re.compile(r"(\d+\.?\d*|\.\d+|\d+,(\d\d?|\d{4,}))([eE][-+]\d\d)?", re.ASCII)


class ClassList:
    """Finds a student by id or else, where only one fits, by alias or name."""

    def __init__(self, book: Gradebook, among: dict[str, Student] | None = None) -> None:
        self._book, self._among = book, among

    @cached_property
    def _students(self) -> dict[str, Student]:
        return self._book.students() if self._among is None else self._among

    @cached_property
    def _ids_by_name(self) -> dict[str, set[str]]:
        ids: dict[str, set[str]] = {}
        for student in self._students.values():
            for name in _names_of(student):
                ids.setdefault(name.casefold(), set()).add(student.student)
        return ids

    def find(self, text: str) -> str:
        """Give the id of the one student whom the text names."""
        if self._is_id(text):
            return text
        fits = sorted(self._ids_by_name.get(text.strip().casefold(), []))
        if len(fits) > 1:
            raise InputError(f"{text!r} could be {' or '.join(fits[:5])}. Give the student's id.")
        if not fits:
            raise InputError(f"{no_such('student', text, self._students)} The ids are in grades.csv.")
        return fits[0]

    def _is_id(self, text: str) -> bool:
        # Looking up one row spares reading the whole class. `one_line` keeps invalid Unicode away from SQLite.
        if self._among is None and text in self._book.students(one_line(text)):
            return True
        return text in self._students


def _names_of(student: Student) -> list[str]:
    names = [student.student, one_line(student.student), student.stem]
    for person in student.entry, student.listed:
        if person:
            names += [person.name, *person.aliases]
    return [name for name in names if name]


def no_such(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` does not exist and offer near matches, where there are too many names to list them all."""
    return unknown(kind, name, known).partition(" Choose from")[0]


def whom(book: Gradebook, students: Sequence[str]) -> str:
    """Name a student, or count several, for the history."""
    if len(students) != 1:
        return counted(len(students), "student")
    student = book.students(students[0])[students[0]]
    names = [person.name for person in (student.listed, student.entry) if person and person.name]
    return f"{names[0]} ({student.student})" if names else student.student


def amount(typed: str, place: str, most: float, advice: str = "") -> float:
    """Read a number from 0 to `most`. A refusal begins with `place`, and ends with `advice` if it is too large."""
    refusal = f"{place}: {typed!r:.50} is not a number from 0 to {number(most)}."
    if not AMOUNT.fullmatch(typed.strip()):
        raise InputError(refusal)
    value = float(typed.replace(",", "."))
    if value > most:
        raise InputError(refusal + advice)
    return round(value, 6)


def exercise_named(name: str, names: Collection[str]) -> str:
    """Find an exercise by a typed name, which may differ in letter case, or have a space for an underscore."""
    if name in names:
        return name
    fits = [known for known in names if known.casefold().replace(" ", "_") == name.casefold().replace(" ", "_")]
    if len(fits) != 1:
        raise InputError(unknown("exercise", name, names))
    return fits[0]
