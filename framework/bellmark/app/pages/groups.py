"""Those who went wrong in the same way, to be marked at once."""

from flask import Blueprint, abort, request

from bellmark.app import web
from bellmark.gradebook import store
from bellmark.gradebook.groups import AnswerGroup, answer_groups, without_repeats
from bellmark.gradebook.marks import ClassMarks, StudentMarks
from bellmark.reports.html import code

pages = Blueprint("groups", __name__)
ROWS = 50
# A group's page shows this many students' code. That of the others is fetched when it is opened.
MOST_OPEN = 12


@pages.get("/groups")
def groups() -> str:
    marks = web.bench().marks()
    return web.page("groups.html", marks, rows=web.sliced(without_repeats(_groups(marks)), ROWS))


@pages.get("/group")
def group() -> str:
    marks, tag = web.bench().marks(), request.args.get("tag")
    found = next((group for group in _groups(marks) if group.tag == tag), None)
    if not found:
        abort(404, "Nobody here is in that group now. The class may have been graded again.")
    with store.reading(marks.folder) as book:
        answers = [_answer(book, student, found.exercise) for student in found.students[:MOST_OPEN]]
    exercise = next(exercise for exercise in marks.exercises if exercise.name == found.exercise)
    return web.page("group.html", marks, group=found, exercise=exercise, answers=answers)


@pages.get("/students/<stem>/answer")
def answer(stem: str) -> str:
    marks, exercise = web.bench().marks(), request.args["exercise"]
    student = web.student_at(marks, stem)
    with store.reading(marks.folder) as book:
        return web.fragment("answer.html", s=student, exercise=exercise, listing=_answer(book, student, exercise))


def _groups(marks: ClassMarks) -> list[AnswerGroup]:
    return web.bench().derived(web.in_section(marks), answer_groups, request.args.get("section", ""))


def _answer(book: store.Gradebook, student: StudentMarks, exercise: str) -> code.Listing | None:
    work, result = book.submission(student.student), student.result_of(exercise)
    if not work or not result:
        return None
    stub = next(each.file for each in book.setup().exercises if each.name == exercise)
    return code.answer(work, work.homes.get(exercise, stub), exercise) or code.answer(work, result.file, exercise)
