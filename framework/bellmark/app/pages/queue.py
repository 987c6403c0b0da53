"""What needs a person, with the action for each in place."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from flask import Blueprint, Response, request

from bellmark.app import uploads, web
from bellmark.app.choices import choices
from bellmark.app.grading import GradingOrder
from bellmark.errors import InputError
from bellmark.files import write_whole
from bellmark.gradebook import settling, store
from bellmark.gradebook.marks import StudentMarks
from bellmark.gradebook.standing import Cause, Concern
from bellmark.intake.nodes import ARCHIVE
from bellmark.intake.roster.names import share_a_word
from bellmark.reports.html.overview import REMEDIES

pages = Blueprint("queue", __name__)
# How many students are shown for each cause. The rest move up as these are dealt with.
MOST_SHOWN = 15
# How many rows of the roster are offered as the owner of unmatched work.
MOST_OWNERS = 300


class Waiting(NamedTuple):
    student: StudentMarks
    # The student's concerns that have one cause.
    concerns: list[Concern]

    @property
    def exercises(self) -> list[str]:
        return [name for concern in self.concerns for name in concern.exercises]


@pages.get("/queue")
def queue() -> str:
    marks = web.bench().marks()
    if stem := request.args.get("student"):
        by_cause = _by_cause([web.student_at(marks, stem)])
    else:
        by_cause = _by_cause(web.in_section(marks).students)
    with store.reading(marks.folder) as book:
        unclear = by_cause.get("unclear_work", [])[:MOST_SHOWN]
        versions = {each.student.student: choices(book, each.student.student, each.exercises) for each in unclear}
    without_work = [student for student in marks.students if not student.handed_in]
    return web.page(
        "queue.html",
        marks,
        by_cause=by_cause,
        most=MOST_SHOWN,
        versions=versions,
        unmarked=Counter(name for each in by_cause.get("by_hand", []) for name in each.exercises),
        owners_for=lambda student: _possible_owners(student, without_work),
    )


def _by_cause(students: list[StudentMarks]) -> dict[Cause, list[Waiting]]:
    found: dict[Cause, list[Waiting]] = defaultdict(list)
    for student in students:
        for cause in {concern.cause for concern in student.concerns}:
            found[cause].append(Waiting(student, [each for each in student.concerns if each.cause == cause]))
    return {cause: found[cause] for cause in REMEDIES if cause in found}


def _possible_owners(student: StudentMarks, without_work: list[StudentMarks]) -> list[StudentMarks]:
    """Give the roster's rows that have no work, the likeliest first."""
    rows = sorted(without_work, key=lambda row: not row.concerns)[:MOST_OWNERS]
    return sorted(rows, key=lambda row: not share_a_word(student.name or student.student, row.name or row.student))


@pages.post("/link")
def link() -> Response:
    student, row = request.form["student"], request.form.get("row") or None
    if request.form.get("withdraw"):
        return web.act(lambda book: settling.unlink(book, student, web.author()))
    if request.form.get("no_row"):
        row = None
    elif row is None:
        raise InputError("Choose whose work this is.")
    return web.act(lambda book: settling.link(book, student, row, web.author()))


@pages.post("/choose")
def choose() -> Response:
    form = request.form
    with web.changing() as book:
        source = settling.choose_version(book, form["student"], form["file"], form.getlist("exercise"), web.author())
    return _grade(source)


@pages.post("/supply")
def supply() -> Response:
    """Grade files for one student, as a folder of fixed work."""
    uploads.allow(uploads.MOST_FOR_A_STUDENT)
    student, files = request.form["student"], uploads.given("files")
    if not files:
        raise InputError("Choose the student's files first.")
    if re.search(r"[/\\\0]|^[.~]", student) or len(student.encode()) > 200:
        raise InputError(f"No folder can be named {student!r:.80}, so files cannot be supplied. Give marks instead.")
    with store.reading(web.bench().folder) as book:
        if not book.students(student):
            raise InputError(f"{student} is no longer in the class. Reload the page.")
        stored = book.submission(student)
    source = uploads.new_folder(web.bench().folder, "supplied")
    # A zip or a notebook is the whole of the work. Plain files take the place of those of the same names.
    is_whole = any(ARCHIVE.search(name) or name.endswith(".ipynb") for file in files if (name := file.filename))
    if stored and not is_whole:
        for name, content in stored.files.items():
            write_whole(source / student / name, content)
    uploads.save(files, source / student)
    return _grade(source)


def _grade(source: Path) -> Response:
    web.bench().grade(GradingOrder(str(source), next=web.own_address(request.form.get("next", "/queue"))))
    return web.go("/grade/progress")
