"""What people decide: overrides and policy. The machine's marks are never changed."""

import getpass
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from bellmark.errors import InputError, unknown
from bellmark.gradebook.lateness import read_moment
from bellmark.gradebook.marks import weighted
from bellmark.gradebook.records import Override, Policy, Student
from bellmark.gradebook.store import Gradebook
from bellmark.text import number, one_line

MOST_POINTS = 1e6
# Given for a setting, this takes it back.
NONE = "none"


class Decision(NamedTuple):
    student: str
    exercise: str
    # As typed. None withdraws an override.
    points: str | None


class ClassList:
    """Finds a student by id or else, where only one fits, by alias or name."""

    def __init__(self, students: dict[str, Student]) -> None:
        self._students = students
        self._called: dict[str, set[str]] = {}
        for id_, student in students.items():
            texts = [text for p in (student.entry, student.listed) if p for text in (p.name, *p.aliases) if text]
            for text in id_, one_line(id_), student.stem, *texts:
                self._called.setdefault(text.casefold(), set()).add(id_)

    def find(self, text: str) -> str:
        fits = [text] if text in self._students else sorted(self._called.get(text.strip().casefold(), []))
        if len(fits) > 1:
            raise InputError(one_line(f"{text!r} could be {' or '.join(fits[:5])}. Give the student's id."))
        if not fits:
            near = unknown("student", text, self._students).partition(" Choose from")[0]
            raise InputError(one_line(f"{near} The ids are in grades.csv."))
        return fits[0]


def override(
    book: Gradebook, decisions: Iterable[Decision], reason: str, author: str | None, extra_credit: bool
) -> list[tuple[str, Override]]:
    """Records all of the decisions or, if one is wrong, none."""
    if not reason.strip():
        raise InputError("Give a --reason. It is kept in the history.")
    points = {exercise.name: exercise.points for exercise in weighted(book.setup(), book.policy())}
    students, history, made = ClassList(book.students()), book.overrides(), {}
    signed = one_line(reason.strip()), one_line(author or _user()), datetime.now(UTC).replace(microsecond=0)
    for who, what, typed in decisions:
        student, name = students.find(who), _known(what, points)
        place, out_of = one_line(f"{student}, {name}"), points[name]
        most, advice = (MOST_POINTS, "") if extra_credit else (out_of, " To give more, add --extra-credit.")
        given = None if typed is None else _amount(typed, place, most, advice)
        earlier = [old.points for old in history.get(student, []) if old.exercise == name]
        if given is None and (not earlier or earlier[-1] is None):
            raise InputError(f"{place}: there is no override to withdraw.")
        if (student, name) in made:
            raise InputError(f"{place}: given twice.")
        made[student, name] = Override(name, given, out_of, *signed, book.marks(student).digest)
    with book.transaction():
        for (student, _), each in made.items():
            book.add_override(student, each)
    return [(student, each) for (student, _), each in made.items()]


def decisions_in(path: Path) -> Iterator[Decision]:
    """From a table of `student` and a column for each exercise. An empty cell decides nothing."""
    from bellmark.intake.spreadsheet import read_sheet, tidy

    sheet = read_sheet(path, lambda heading: tidy(heading).casefold() == "student")
    headings = [tidy(heading) for heading in sheet.header]
    if len(headings) < 2:
        raise InputError(f"{path} needs a column headed student, and one for each exercise to be marked.")
    at = [heading.casefold() for heading in headings].index("student")
    for row in sheet.rows.values():
        cells = [(name, tidy(cell)) for i, (name, cell) in enumerate(zip(headings, row)) if i != at and tidy(cell)]
        yield from (Decision(tidy(row[at]), name, cell) for name, cell in cells if name.casefold() != "name")


class Changes(NamedTuple):
    """To the policy, as they were typed."""

    drop: Iterable[str] = ()
    keep: Iterable[str] = ()
    points: Iterable[tuple[str, str]] = ()
    by_hand: Iterable[tuple[str, str]] = ()
    deadline: str | None = None
    grace: str | None = None
    late_penalty: str | None = None
    max_penalty: str | None = None
    extend: Iterable[tuple[str, str]] = ()


def change_policy(book: Gradebook, changes: Changes) -> None:
    setup, policy = book.setup(), book.policy()
    machine = [exercise.name for exercise in setup.exercises]
    for name, typed in changes.by_hand:
        if name.casefold() in map(str.casefold, [*machine, *setup.ungraded, "student", "total", "name"]):
            raise InputError(f"The name {name} is taken. To mark an exercise by hand, use `bellmark override`.")
        if not re.fullmatch(r"\w[\w -]{0,60}", name):
            raise InputError(f"Name a part with letters, digits, spaces and dashes, not {name!r}.")
        _set_points(policy.by_hand, name, typed)
    for what, typed in changes.points:
        name = _known(what, [*machine, *policy.by_hand])
        _set_points(policy.points if name in machine else policy.by_hand, name, typed)
    names = list(dict.fromkeys([*machine, *policy.by_hand]))
    dropped = {*policy.dropped, *(_known(n, names) for n in changes.drop)} - {_known(n, names) for n in changes.keep}
    policy.dropped = [name for name in names if name in dropped]
    if policy.dropped == names:
        raise InputError("At least one exercise must count.")
    _change_lateness(book, policy, changes)
    with book.transaction():
        book.put_setting("policy", policy)


def _change_lateness(book: Gradebook, policy: Policy, changes: Changes) -> None:
    if changes.deadline is not None and changes.deadline.casefold() == NONE:
        policy.deadline = None
    elif changes.deadline is not None:
        policy.deadline, policy.zone = read_moment(changes.deadline)
    if changes.grace is not None:
        policy.grace_minutes = _amount(changes.grace, "--grace, in minutes", 1e6)
    if changes.late_penalty is not None:
        policy.late_penalty = _amount(changes.late_penalty.removesuffix("%"), "--late-penalty, in percent", 100)
    if changes.max_penalty is not None:
        policy.max_penalty = _amount(changes.max_penalty.removesuffix("%"), "--max-penalty, in percent", 100)
    students = ClassList(book.students())
    for who, typed in changes.extend:
        if typed.casefold() == NONE:
            policy.extensions.pop(students.find(who), None)
        elif not policy.deadline:
            raise InputError("An extension needs the class's --deadline first.")
        else:
            policy.extensions[students.find(who)] = read_moment(typed, policy.zone)[0]


def _set_points(points: dict[str, float], name: str, typed: str) -> None:
    if typed.casefold() == NONE:
        points.pop(name, None)
    elif amount := _amount(typed, name, MOST_POINTS):
        points[name] = amount
    else:
        raise InputError(f"{name} must be worth more than 0. To leave it out, use --drop.")


def _amount(typed: str, place: str, most: float, advice: str = "") -> float:
    """A decimal comma will do, unless it could mark thousands."""
    refusal = f"{place}: {typed!r:.50} is not a number from 0 to {number(most)}."
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+|\d+,(\d\d?|\d{4,}))([eE][-+]\d\d)?", typed.strip(), re.ASCII):
        raise InputError(refusal)
    if (amount := float(typed.replace(",", "."))) > most:
        raise InputError(refusal + advice)
    return round(amount, 6)


def _known(name: str, names: Iterable[str]) -> str:
    """Letter case, and a space for an underscore, make no difference."""
    fits = [known for known in names if known.casefold().replace(" ", "_") == name.casefold().replace(" ", "_")]
    if name not in fits and len(fits) != 1:
        raise InputError(unknown("exercise", name, names))
    return name if name in fits else fits[0]


def _user() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # a container's user may have no name
        raise InputError("Say who you are, with --author.") from None
