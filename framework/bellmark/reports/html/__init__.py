"""Static pages that need no server: the staff's report and, apart from it, a page for each student."""

import base64
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment

from bellmark.files import write_whole
from bellmark.gradebook import store
from bellmark.gradebook.marks import ClassMarks, StudentMarks
from bellmark.gradebook.term import Term
from bellmark.gradebook.views import STAFF_PAGES, STUDENT_PAGES, is_our_page
from bellmark.intake.submission import Submission
from bellmark.reports.html import code, search
from bellmark.reports.html.environment import environment
from bellmark.reports.html.overview import REMEDIES, Overview
from bellmark.reports.html.table import columns_of
from bellmark.text import listed


def write_report(marks: ClassMarks) -> None:
    """Write the staff's front page, and two pages for each student: one for staff, and one to send."""
    marks.require_finished()
    staff, students = marks.folder / STAFF_PAGES, marks.folder / STUDENT_PAGES
    current = {f"{student.stem}.html" for student in marks.students}
    for folder in staff / "students", students:
        _remove_others(folder, current)
    with store.reading(marks.folder) as book:
        for at, student in enumerate(marks.students):
            name, work = f"{student.stem}.html", book.submission(student.student)
            write_whole(students / name, student_page(marks, student, work).encode())
            write_whole(staff / "students" / name, _work_page(book, marks, at, work).encode())
    write_whole(staff / "index.html", _front_page(marks).encode())


def student_page(marks: ClassMarks, student: StudentMarks, work: Submission | None, as_text: bool = False) -> str:
    """Make what one student may read, as HTML that stands alone or as plain text."""
    values = {"s": student.confirmed(), "work": work, "commented": code.commented_lines(student, work)}
    return _render("student.txt" if as_text else "student.html", marks=marks, obstacles=_obstacles(work), **values)


def _obstacles(work: Submission | None) -> dict[str, str]:
    """Give, by exercise, why the student's files could not be marked, if they are unreadable or hold no code.

    No other reason is shown to the student, since it may give away something of the grader or of other students.
    """
    if not work:
        return {}
    doubts = {name: why for name, why in work.doubts.items() if name not in work.lacking}
    if work.unread_bytes:
        return doubts
    if any(name.endswith(".py") for name in work.files):
        return {}
    found = f", only {listed(list(work.files), most=4)}" if work.files else ""
    return dict.fromkeys(doubts, f"No Python file or notebook was found{found}.")


def term_page(term: Term) -> str:
    return _render("term.html", term=term, students=term.students)


def _remove_others(folder: Path, current: set[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for page in folder.glob("*.html"):
        if page.name not in current and is_our_page(page):
            page.unlink()


def _front_page(marks: ClassMarks) -> str:
    columns = columns_of(marks)
    rows = [
        (_page_of(student), student.section, search.terms_of(student), [column.cell(student) for column in columns])
        for student in marks.students
    ]
    data = {"rows": rows, "letters": search.PLAIN_LETTERS}
    return _render("index.html", marks=marks, view=Overview(marks), columns=columns, data=data)


def _work_page(book: store.Gradebook, marks: ClassMarks, at: int, work: Submission | None) -> str:
    def file_address(digest: str) -> str:
        return "data:application/octet-stream;base64," + base64.b64encode(book.content(digest) or b"").decode()

    student, documents = marks.students[at], []
    has_written_part = any(not exercise.file for exercise in marks.exercises)
    if has_written_part:
        from bellmark.reports.html.documents import shown_files

        documents = shown_files(book, student.student)
    return _render(
        "work.html",
        marks=marks,
        s=student,
        work=work,
        listings=code.listings(work, [file.original.name for file in documents]),
        documents=documents,
        file_address=file_address,
        near=neighbours(marks.students, at),
    )


def neighbours(students: list[StudentMarks], at: int) -> dict[str, list[StudentMarks]]:
    """Give whom the links Previous and Next lead to: one student each, or none at an end of the list."""
    return {"Previous": students[max(at - 1, 0) : at], "Next": students[at + 1 : at + 2]}


def _page_of(student: StudentMarks) -> str:
    return f"{quote(student.stem, safe='')}.html"


def _render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    templates = environment()
    templates.globals |= {
        "remedies": REMEDIES,
        "student_address": lambda student, exercise="": f"students/{_page_of(student)}#{quote(exercise, safe='')}",
        "search_address": lambda query: f"#q={quote(query, safe='')}",
        "group_address": lambda group: f"#q={quote(group.tag, safe='')}",
    }
    return templates
