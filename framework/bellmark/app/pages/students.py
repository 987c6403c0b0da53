"""The class as a whole, the table of students, and one student's page."""

import re
from io import BytesIO
from pathlib import PurePosixPath

from flask import Blueprint, Response, abort, request, send_file

from bellmark.app import web
from bellmark.app.choices import choices
from bellmark.app.pages import grade
from bellmark.gradebook import settling, store
from bellmark.gradebook.lateness import local_time
from bellmark.gradebook.marks import ClassMarks, StudentMarks
from bellmark.reports.html import code, neighbours, search, student_page
from bellmark.reports.html.documents import is_pdf, shown_files
from bellmark.reports.html.overview import Overview
from bellmark.reports.html.table import TableColumn, columns_of
from bellmark.reports.summary import suspect_cases

pages = Blueprint("students", __name__)
ROWS = 100


@pages.get("/")
def front() -> str:
    if not web.bench().has_begun():
        return grade.form()
    marks = web.bench().marks()
    shown = web.in_section(marks)
    view = web.bench().derived(shown, Overview, request.args.get("section", ""))
    return web.page("front.html", marks, view=view, suspect_cases=web.bench().derived(marks, suspect_cases))


@pages.get("/students")
def table() -> str:
    marks = web.bench().marks()
    columns = web.bench().derived(marks, columns_of)
    return web.page("students.html", marks, columns=columns, rows=web.sliced(_chosen(marks, columns), ROWS))


@pages.get("/students/<stem>")
def student(stem: str) -> str:
    marks = web.bench().marks()
    shown = web.student_at(marks, stem)
    others = _chosen(marks, web.bench().derived(marks, columns_of))
    at = next((at for at, other in enumerate(others) if other is shown), None)
    near = {} if at is None else neighbours(others, at)
    with store.reading(marks.folder) as book:
        work, documents = book.submission(shown.student), shown_files(book, shown.student)
        is_linked = shown.student in book.links()
        chosen = settling.chosen_versions(book, shown.student)
        versions = choices(book, shown.student, chosen) if chosen else []
    listings = code.listings(work, [file.original.name for file in documents])
    values = {"work": work, "listings": listings, "documents": documents, "is_linked": is_linked, "versions": versions}
    # Lateness is waived by an extension until the work came in.
    came_in = shown.submitted_at and f"{local_time(marks.policy, shown.submitted_at):%Y-%m-%d %H:%M %z}"
    return web.page("marked_work.html", marks, s=shown, near=near, waived_until=came_in, **values)


@pages.get("/students/<stem>/feedback")
def feedback(stem: str) -> str:
    marks = web.bench().marks()
    shown = web.student_at(marks, stem)
    with store.reading(marks.folder) as book:
        return student_page(marks, shown, book.submission(shown.student))


@pages.get("/originals/<digest>")
def original(digest: str) -> Response:
    """Give a file to save. Only a PDF is shown, by the browser's own viewer."""
    with store.reading(web.bench().folder) as book:
        content = book.content(digest)
    if content is None:
        abort(404, "There is no such file.")
    if is_pdf(content):
        return send_file(BytesIO(content), "application/pdf")
    name = re.sub(r"[^\w .()-]", "_", PurePosixPath(request.args.get("name", "")).name) or "file"
    return send_file(BytesIO(content), "application/octet-stream", as_attachment=True, download_name=name)


def _chosen(marks: ClassMarks, columns: list[TableColumn]) -> list[StudentMarks]:
    """Give the students whom the address asks for. Its `sort` is a column's number from 1, negative to reverse."""
    students = web.in_section(marks).students
    if query := request.args.get("q", "").strip():
        students = [students[at] for at in search.matching(query, web.bench().search_terms(students))]
    order = request.args.get("sort", 0, int)
    if 0 < abs(order) <= len(columns):
        column = columns[abs(order) - 1]
        return sorted(students, key=lambda student: _natural(column.cell(student).sorts_by), reverse=order < 0)
    return students


def _natural(value: str | float) -> str | float:
    """Give a key by which s2 comes before s10, and Zoë beside Zoe."""
    return re.sub(r"\d+", lambda run: run[0].zfill(20), search.fold(value)) if isinstance(value, str) else value
