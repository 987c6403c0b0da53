"""What all of the workbench's pages and actions share.

An action is a POST. It answers with the address to go on to, or with why it was refused, and app.js then leaves the
form as it was typed.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from flask import Flask, Response, abort, current_app, jsonify, redirect, request
from jinja2 import Environment, PackageLoader
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from bellmark.app.workbench import Workbench
from bellmark.errors import BellmarkError
from bellmark.gradebook import store
from bellmark.gradebook.journal import login_name
from bellmark.gradebook.marks import ClassMarks, StudentMarks
from bellmark.gradebook.records import StaffChange
from bellmark.reports.html.environment import environment
from bellmark.reports.html.overview import REMEDIES
from bellmark.text import clean

AUTHOR_COOKIE = "bellmark-author"
# Messages are written for the command line. These are their phrases that name an option, with the pages' own words.
LABELS = {
    "To give more, add --extra-credit.": "To give more, tick “Extra credit” on the student's page.",
    "or pass --replace to regrade this one": "with another `bellmark serve`",
    " To use the files given now, pass --replace.": "",
    "Choose with --column from": "Choose one under “Column”",
    "give it as --out-of": "give it under “Out of”",
    "add --partial": "tick “Only a part is graded”",
    "Check --format": "Check which LMS is chosen",
    "with this file as --roster": "with this file as the roster",
    "with a --roster": "with a roster",
    "the class's --deadline": "the class's deadline",
    "--late-penalty,": "The late penalty,",
    "--max-penalty,": "The largest penalty,",
    "--grace,": "The grace,",
    "--days-late takes": "Days late takes",
    "use --drop": "untick “Counts”",
    " The ids are in grades.csv.": "",
    "The last run of `bellmark grade` has not finished. Run it again.": "Grading has not finished. Grade again.",
}
Item = TypeVar("Item")


class Slice(NamedTuple):
    """One page of a long list."""

    items: Sequence[Any]
    first: int
    total: int
    # The addresses of the pages before and after, or nothing.
    previous: str
    next: str


def install(app: Flask, workbench: Workbench) -> None:
    templates = environment(PackageLoader("bellmark.app"))
    templates.filters["labelled"] = labelled
    templates.globals |= {
        "remedies": REMEDIES,
        "here": here,
        "student_address": student_address,
        "search_address": lambda query: address("/students", q=query),
        "group_address": lambda group: address("/group", tag=group.tag),
        "address": address,
    }
    app.extensions["bellmark"] = workbench, templates
    app.before_request(_require_gradebook)
    for kind in BellmarkError, OSError, HTTPException:
        app.register_error_handler(kind, _refused)


def bench() -> Workbench:
    workbench: Workbench = current_app.extensions["bellmark"][0]
    return workbench


def page(template: str, marks: ClassMarks | None, **values: object) -> str:
    """Render a page. `marks` are the whole class's, and None before there are any."""
    templates: Environment = current_app.extensions["bellmark"][1]
    shell = {
        "marks": marks,
        "bench": bench(),
        "request": request,
        "author": author(),
        "waiting": bench().derived(marks, _count_waiting) if marks else 0,
        "sections": bench().derived(marks, _sections) if marks else [],
        "done": _done() if marks else None,
    }
    return templates.get_template(template).render(shell | values)


def fragment(template: str, **values: object) -> str:
    templates: Environment = current_app.extensions["bellmark"][1]
    return templates.get_template(template).render(values)


def in_section(marks: ClassMarks) -> ClassMarks:
    """Narrow the marks to the section that the address names."""
    return marks.in_section(name) if (name := request.args.get("section")) else marks


def student_at(marks: ClassMarks, stem: str) -> StudentMarks:
    found = next((student for student in marks.students if student.stem == stem), None)
    return found or abort(404, "There is no such student. They may have been linked to other work.")


def sliced(items: Sequence[Item], size: int) -> Slice:
    """Give the page of a list that starts where the address's `from` says."""
    first = min(max(request.args.get("from", 0, int), 0), max(len(items) - 1, 0))
    previous = here(**{"from": max(first - size, 0)}) if first else ""
    following = here(**{"from": first + size}) if first + size < len(items) else ""
    return Slice(items[first : first + size], first, len(items), previous, following)


def address(path: str, **query: object) -> str:
    """Make an address, which stays in the section that is being looked at."""
    pairs = {name: value for name, value in ({"section": request.args.get("section")} | query).items() if value}
    return f"{quote(path)}?{urlencode(pairs)}" if pairs else quote(path)


def here(**changes: object) -> str:
    """Give this page's address, with some of its settings changed."""
    kept = [(name, value) for name, value in request.args.items(multi=True) if name not in ("key", "done", *changes)]
    query = urlencode(kept + [(name, value) for name, value in changes.items() if value])
    return f"{quote(request.path)}?{query}" if query else quote(request.path)


def student_address(student: StudentMarks, exercise: str = "") -> str:
    """Give the address of a student's page. It keeps the search and the order, which Next follows."""
    place = address(f"/students/{student.stem}", q=request.args.get("q"), sort=request.args.get("sort"))
    return f"{place}#{quote(exercise, safe='')}" if exercise else place


def author() -> str:
    return unquote(request.cookies.get(AUTHOR_COOKIE, "")).strip()[:80] or login_name()


def changing() -> AbstractContextManager[store.Gradebook]:
    return bench().changing(request.form.get("seen", type=int))


def act(make: Callable[[store.Gradebook], object], **query: object) -> Response:
    """Make a change, and send the browser on to the form's `next` page, which says what was done."""
    with changing() as book:
        before = book.last_change()
        make(book)
        done = book.last_change() if book.last_change() > before else 0
    return go(request.form.get("next", "/"), done=done, **query)


def go(to: str, **query: object) -> Response:
    """Answer an action with the address that app.js should open."""
    parts = urlsplit(own_address(to))
    pairs = [(name, value) for name, value in parse_qsl(parts.query) if name not in query]
    settings = urlencode(pairs + [(name, str(value)) for name, value in query.items()])
    return jsonify(go=parts._replace(query=settings).geturl())


def own_address(to: str) -> str:
    """Give `to` if it is an address within the workbench, and otherwise the front page's."""
    return to if re.fullmatch(r"/(?![/\\])[!-~]*", to) else "/"


def labelled(message: str) -> str:
    """Reword a message that was written for the command line."""
    for typed, label in LABELS.items():
        message = message.replace(typed, label)
    message = re.sub(r"uploads/supplied-[\w-]+(?![\w/-])", "the files that you supplied", message)
    return clean(re.sub(r"(?<!\S)\S*?uploads/[\w-]+/", "", message))


def _require_gradebook() -> Any:
    is_possible_without = request.endpoint in ("static", "students.front") or request.blueprint == "grade"
    return None if is_possible_without or bench().has_begun() else redirect("/grade")


def _refused(error: Exception) -> tuple[Response | str, int]:
    """Show an error as a page or, for an action, as JSON that app.js puts under the form."""
    message, status = _message_and_status(error)
    if request.method != "POST":
        return page("refused.html", None, message=message), status
    if not isinstance(error, store.Clash):
        return jsonify(error=message), status
    if request.form.get("blind"):  # The usual message names the student.
        message = "Somebody changed this, or the work was graded again, after you opened it."
    advice = "Nothing of yours was saved. Reload to see how it stands, or save again to replace it."
    return jsonify(error=f"{message} {advice}", seen=bench().marks().revision), status


def _message_and_status(error: Exception) -> tuple[str, int]:
    if isinstance(error, RequestEntityTooLarge):
        return f"That is larger than the limit of {(request.max_content_length or 0) >> 20:,} MB.", 413
    if isinstance(error, HTTPException):
        return error.description or error.name, error.code or 400
    return labelled(str(error)), 409 if isinstance(error, store.Clash | store.Busy) else 400


def _done() -> StaffChange | bool | None:
    """Give the change that has just been made, or False if the action changed nothing."""
    if (number := request.args.get("done", type=int)) is None:
        return None
    with store.reading(bench().folder) as book:
        return book.change(number) or False


def _count_waiting(marks: ClassMarks) -> int:
    return sum(1 for student in marks.students if student.concerns)


def _sections(marks: ClassMarks) -> list[str]:
    return marks.sections
