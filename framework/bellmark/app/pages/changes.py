"""Marks, comments and the rubric, as any page's forms send them, and the history of all changes."""

from flask import Blueprint, Response, request

from bellmark.app import web
from bellmark.errors import InputError
from bellmark.gradebook import rubric, store
from bellmark.gradebook.comments import comment_on_exercise, comment_on_line
from bellmark.gradebook.journal import undo
from bellmark.gradebook.overrides import Decision, record

pages = Blueprint("changes", __name__)
ROWS = 100
DEFAULT_REASON = "Marked in the workbench."


@pages.post("/marks")
def mark() -> Response:
    """Give the same points, items and comment to each student for each exercise. Without points, only comment."""
    form = request.form
    students, items = form.getlist("student"), form.getlist("item", int)
    if not students:
        raise InputError("Tick at least one student.")
    if form.get("withdraw"):
        return _override(students, points=None, comment=None, items=[])

    points, comment = form.get("points", "").strip(), form.get("comment")
    if form.get("keep_comments") and not (comment or "").strip():
        comment = None
    # Points that only repeat the machine's mark make no override, since that would outlast a regrade.
    is_machine_mark = points == form.get("automatic") and not items
    if points and not is_machine_mark:
        return _override(students, points, comment, items)

    if items:
        raise InputError("Give the points to start from.")
    if comment is None or form.get("needs_points"):
        raise InputError("Give the points.")
    return web.act(lambda book: comment_on_exercise(book, students, form["exercise"], comment, web.author()))


def _override(students: list[str], points: str | None, comment: str | None, items: list[int]) -> Response:
    form = request.form
    decisions = [Decision(who, name, points, comment, items) for who in students for name in form.getlist("exercise")]
    reason = form.get("reason", "").strip() or DEFAULT_REASON
    return web.act(lambda book: record(book, decisions, reason, web.author(), bool(form.get("extra_credit"))))


@pages.post("/comments")
def comment() -> Response:
    form = request.form
    student, text = form["student"], "" if form.get("remove") else form["text"]
    if form.get("exercise"):
        return web.act(lambda book: comment_on_exercise(book, [student], form["exercise"], text, web.author()))
    file, line = form["file"], form.get("line", 0, int)
    return web.act(lambda book: comment_on_line(book, student, file, line, text, web.author()))


@pages.post("/rubric")
def add_item() -> Response:
    form = request.form
    return web.act(lambda book: rubric.add_item(book, form["exercise"], form["points"], form["text"], web.author()))


@pages.post("/rubric/<int:number>")
def change_item(number: int) -> Response:
    form = request.form
    if form.get("remove"):
        return web.act(lambda book: rubric.remove_item(book, number, web.author()))
    return web.act(lambda book: rubric.edit_item(book, number, form["points"], form["text"], web.author()))


@pages.get("/history")
def history() -> str:
    marks = web.bench().marks()
    with store.reading(marks.folder) as book:
        changes = book.changes(ROWS, request.args.get("up_to", type=int))
    return web.page("history.html", marks, changes=changes)


@pages.post("/undo/<int:number>")
def take_back(number: int) -> Response:
    return web.act(lambda book: undo(book, number, web.author()))
