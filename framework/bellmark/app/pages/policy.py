"""The deadline, extensions, lateness and what each exercise is worth."""

from functools import cache
from zoneinfo import available_timezones

from flask import Blueprint, Response, request

from bellmark.app import web
from bellmark.errors import InputError
from bellmark.gradebook import store
from bellmark.gradebook.lateness import local_time
from bellmark.gradebook.marks import weighted
from bellmark.gradebook.policy import NONE, Changes, change_policy
from bellmark.text import number

pages = Blueprint("policy", __name__)
MOST_SUGGESTED = 2000


@pages.get("/policy")
def policy() -> str:
    marks = web.bench().marks()
    deadline = marks.policy.deadline and local_time(marks.policy, marks.policy.deadline)
    return web.page(
        "policy.html",
        marks,
        deadline=deadline and f"{deadline:%Y-%m-%dT%H:%M}",
        zones=_zones(),
        extended=web.sliced([student for student in marks.students if student.extended_until], 100),
        late=sum(bool(student.late.days) for student in marks.students),
        suggested=marks.students[:MOST_SUGGESTED],
    )


@pages.post("/policy/deadline")
def deadline() -> Response:
    form = request.form

    def change(book: store.Gradebook) -> None:
        changes = Changes(
            deadline=_new_deadline(book, form["deadline"], form["zone"].strip()),
            grace=form["grace"].strip() or "0",
            late_penalty=form["late_penalty"].strip() or "0",
            max_penalty=form["max_penalty"].strip() or "100",
        )
        change_policy(book, changes, web.author())

    return web.act(change)


def _new_deadline(book: store.Gradebook, moment: str, zone: str) -> str | None:
    """Give the deadline to set, or None if the form shows it unchanged. Setting it again would lose its seconds."""
    policy = book.policy()
    shown = f"{local_time(policy, policy.deadline):%Y-%m-%dT%H:%M}" if policy.deadline else ""
    if moment == shown and (zone == policy.zone or not moment):
        return None
    return f"{moment} {zone}" if moment else NONE


@pages.post("/policy/extension")
def extension() -> Response:
    student, until = request.form["student"].strip(), request.form.get("until", "")
    if not (student and until):
        raise InputError("Give the student, and the time until which they have.")
    return _change(Changes(extend=[(student, until)]))


@pages.post("/policy/lateness")
def lateness() -> Response:
    days = request.form.get("waive") or request.form["days"].strip()
    return _change(Changes(days_late=[(student, days) for student in request.form.getlist("student")]))


@pages.post("/policy/guesses")
def guesses() -> Response:
    """Accept the guess for each student who is in doubt, in the section that is being looked at."""
    students = web.in_section(web.bench().marks()).students
    return _change(Changes(days_late=[(s.student, str(s.late.days)) for s in students if s.late.doubt]))


@pages.post("/policy/points")
def points() -> Response:
    form = request.form
    typed, counting = dict(zip(form.getlist("exercise"), form.getlist("points"))), form.getlist("counts")

    def change(book: store.Gradebook) -> None:
        worth = {each.name: number(each.points) for each in weighted(book.setup(), book.policy())}
        changes = Changes(
            points=[(name, text.strip()) for name, text in typed.items() if text.strip() != worth.get(name)],
            drop=[name for name in typed if name not in counting],
            keep=counting,
        )
        change_policy(book, changes, web.author())

    return web.act(change)


@pages.post("/policy/part")
def part() -> Response:
    return _change(Changes(by_hand=[(request.form["name"].strip(), request.form["points"].strip())]))


def _change(changes: Changes) -> Response:
    return web.act(lambda book: change_policy(book, changes, web.author()))


@cache
def _zones() -> list[str]:
    return ["UTC", *sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))]
