"""The term's totals, from this gradebook and those in the folders beside it."""

from io import BytesIO
from pathlib import Path

from flask import Blueprint, Response, request, send_file

from bellmark.app import web
from bellmark.errors import InputError
from bellmark.gradebook import store
from bellmark.gradebook.marks import ClassMarks, names_section
from bellmark.gradebook.term import Term, TermRules, TermStudent, work_out_term
from bellmark.reports.html.search import fold

pages = Blueprint("term", __name__)
ROWS = 100


@pages.get("/term")
def term() -> str:
    result, refusal = None, ""
    try:
        result = _term()
    except InputError as error:
        refusal = str(error)
    rows = web.sliced(_found(result.students) if result else [], ROWS)
    values = {"folders": _folders(), "chosen": _chosen(), "rows": rows, "students": rows.items}
    return web.page("term_rules.html", web.bench().marks(), term=result, refusal=refusal, **values)


@pages.get("/term/download")
def download() -> Response:
    return send_file(BytesIO(_term().csv().encode()), "text/csv", as_attachment=True, download_name="term.csv")


def _found(students: list[TermStudent]) -> list[TermStudent]:
    """Give those who are in the address's section, and fit its search."""
    if section := request.args.get("section"):
        cells = {cell for cell in {student.section for student in students} if names_section(cell, section)}
        students = [student for student in students if student.section in cells]
    for word in fold(request.args.get("q", "")).split():
        students = [student for student in students if word in fold(f"{student.student} {student.name}")]
    return students


def _folders() -> dict[str, Path]:
    """Find the gradebooks in the folders beside this one, and this one itself."""
    own = web.bench().folder.resolve()
    return {path.parent.name: path.parent for path in sorted(own.parent.glob(f"*/{store.FILE}"))}


def _chosen() -> list[str]:
    """Give the names of the ticked folders. At first that is only this one, as the others may be another course's."""
    return request.args.getlist("with") or [web.bench().folder.resolve().name]


def _term() -> Term:
    folders = {name: folder for name, folder in _folders().items() if name in _chosen()}
    gradebooks: list[ClassMarks] = [web.bench().marks_in(folder) for folder in folders.values()]
    typed = {str(folder): request.args.get(f"weight:{name}", "").strip() for name, folder in folders.items()}
    weights = [(name, weight) for name, weight in typed.items() if weight]
    return work_out_term(gradebooks, TermRules(_count("slip_days"), _count("drop_lowest"), weights))


def _count(name: str) -> int:
    typed = request.args.get(name, "").strip() or "0"
    if not (typed.isascii() and typed.isdecimal() and len(typed) < 6):
        raise InputError(f"{typed!r:.20} is not a whole number.")
    return int(typed)
