"""Marking one question across the class, with a rubric."""

import hashlib
from collections import Counter
from functools import lru_cache

from flask import Blueprint, abort, request

from bellmark.app import web
from bellmark.gradebook import store
from bellmark.gradebook.marks import ClassMarks, StudentMarks
from bellmark.gradebook.records import ExerciseInfo
from bellmark.reports.html import code
from bellmark.reports.html.documents import shown_files

pages = Blueprint("by_hand", __name__)


@pages.get("/mark")
def parts() -> str:
    marks = web.bench().marks()
    students = _to_mark(web.in_section(marks))
    marked = Counter(name for student in students for name in student.overrides if name not in student.outdated)
    return web.page("parts_to_mark.html", marks, total=len(students), marked=marked)


@pages.get("/mark/<path:name>")
def mark(name: str) -> str:
    marks = web.bench().marks()
    exercise = next((each for each in marks.exercises if each.name == name), None)
    students = _to_mark(web.in_section(marks))
    if not exercise or not students:
        abort(404, "There is no such part, or nobody has handed anything in.")
    if request.args.get("blind"):
        students.sort(key=lambda student: _token(student.student))
    waiting = [at for at, student in enumerate(students) if _waits(student, name)]
    at = _position_asked_for(students, default=waiting[0] if waiting else 0)
    student = students[at]
    with store.reading(marks.folder) as book:
        work, documents = book.submission(student.student), shown_files(book, student.student, name)

    def address_of(position: int) -> str:
        return web.here(at=_token(students[position].student)) if 0 <= position < len(students) else ""

    return web.page(
        "mark.html",
        marks,
        s=student,
        exercise=exercise,
        start=_usual_start(marks, exercise, student),
        documents=documents,
        listings=code.listings(work, [file.original.name for file in documents]),
        uses=Counter(item for each in marks.students if name in each.overrides for item in each.overrides[name].items),
        position=at + 1,
        total=len(students),
        left=len(waiting),
        this=address_of(at),
        previous=address_of(at - 1),
        following=address_of(at + 1),
        after_saving=address_of(_position_after(at, waiting)) or web.address("/mark"),
    )


def _position_asked_for(students: list[StudentMarks], default: int) -> int:
    token = request.args.get("at")
    return next((at for at, student in enumerate(students) if _token(student.student) == token), default)


def _position_after(at: int, waiting: list[int]) -> int:
    """Give where saving leads: from an unmarked student to the next who is unmarked, or -1 if there is none.

    From a student who had a mark already, it leads simply to the next one.
    """
    if at not in waiting:
        return at + 1
    others = [each for each in waiting if each > at] + [each for each in waiting if each < at]
    return others[0] if others else -1


def _to_mark(marks: ClassMarks) -> list[StudentMarks]:
    return [student for student in marks.students if student.handed_in or student.concerns or student.overrides]


def _waits(student: StudentMarks, exercise: str) -> bool:
    return student.marks[exercise] is None or exercise in student.outdated


@lru_cache(1 << 16)
def _token(student: str) -> str:
    """Hash an id. This names a student in an address, and orders the class, without showing who it is."""
    return hashlib.sha256(student.encode()).hexdigest()[:12]


def _usual_start(marks: ClassMarks, exercise: ExerciseInfo, student: StudentMarks) -> float | None:
    """Give the points that a form starts with: the present mark, or else 0 if the rubric only adds, or full marks."""
    points = [item.points for item in marks.policy.rubric.values() if item.exercise == exercise.name]
    if student.result_of(exercise.name):
        return student.marks[exercise.name]
    only_adds = points and min(points) >= 0 and max(points) > 0
    return 0 if only_adds else exercise.points
