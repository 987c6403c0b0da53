"""Changes to weights, deadlines and penalties. They are applied in marks.py, on each read."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from bellmark.errors import InputError
from bellmark.exercise.settings import problem_with_part
from bellmark.gradebook.deadlines import read_moment
from bellmark.gradebook.journal import changing, put_policy
from bellmark.gradebook.lateness import deadline_of, lateness, local_time
from bellmark.gradebook.marks import weighted
from bellmark.gradebook.records import Policy, PolicyEdit, Ruling, Setup, StaffChange
from bellmark.gradebook.store import Gradebook
from bellmark.gradebook.timings import class_timings
from bellmark.gradebook.typed import MOST_POINTS, ClassList, amount, exercise_named, whom
from bellmark.text import counted, listed, number

# Given for a setting, this takes it back.
NONE = "none"
PHRASES = {
    "dropped": "the dropped exercises to {value}",
    "points": "the points of {key} to {value}",
    "by_hand": "the points of {key}, marked by hand, to {value}",
    "deadline": "the deadline to {value}",
    "grace_minutes": "the grace to {value} minutes",
    "late_penalty": "the late penalty to {value}% a day",
    "max_penalty": "the largest penalty to {value}%",
    "extensions": "the extension of {key} to {value}",
    "rulings": "the lateness of {key} to {value}",
}


class Changes(NamedTuple):
    """Changes to the policy, as they were typed."""

    drop: Iterable[str] = ()
    keep: Iterable[str] = ()
    points: Iterable[tuple[str, str]] = ()
    by_hand: Iterable[tuple[str, str]] = ()
    deadline: str | None = None
    grace: str | None = None
    late_penalty: str | None = None
    max_penalty: str | None = None
    extend: Iterable[tuple[str, str]] = ()
    days_late: Iterable[tuple[str, str]] = ()
    confirm_lateness: bool = False


def change_policy(book: Gradebook, changes: Changes, author: str | None = None) -> StaffChange:
    policy = changed_policy(book, changes)
    with changing(book, author) as change:
        put_policy(book, policy, change)
        change.summary = described(book, change.edits, policy)
    return change


def changed_policy(book: Gradebook, changes: Changes) -> Policy:
    """Give the policy as it would be with these changes. Nothing is stored."""
    setup, policy = book.setup(), book.policy()
    _change_points(setup, policy, changes)
    _change_dropped(setup, policy, changes)
    _change_lateness(policy, changes)
    _change_extensions(book, policy, changes)
    if changes.days_late or changes.confirm_lateness:
        _rule_on_lateness(book, policy, changes)
    return policy


def _change_points(setup: Setup, policy: Policy, changes: Changes) -> None:
    graded = [exercise.name for exercise in setup.exercises]
    for name, typed in changes.by_hand:
        if problem := problem_with_part(name, [*graded, *setup.ungraded]):
            raise InputError(problem)
        _set_points(policy.by_hand, name, typed)
    for what, typed in changes.points:
        name = exercise_named(what, [*graded, *policy.by_hand])
        _set_points(policy.points if name in graded else policy.by_hand, name, typed)


def _change_dropped(setup: Setup, policy: Policy, changes: Changes) -> None:
    names = [exercise.name for exercise in weighted(setup, policy)]
    dropped = {*policy.dropped, *(exercise_named(what, names) for what in changes.drop)}
    dropped -= {exercise_named(what, names) for what in changes.keep}
    policy.dropped = [name for name in names if name in dropped]
    if policy.dropped == names:
        raise InputError("At least one exercise must count.")


def described(book: Gradebook, edits: list[PolicyEdit], policy: Policy) -> str:
    """Say what was changed, for the history."""
    phrases = [phrase for edit in edits if (phrase := _phrase(book, edit, policy))]
    if not phrases:
        return "Changed the policy." if edits else ""
    return f"Set {listed(phrases, most=6)}."


def _phrase(book: Gradebook, edit: PolicyEdit, policy: Policy) -> str:
    if edit.field not in PHRASES:
        return ""
    if edit.after in (None, []):
        value = NONE
    elif edit.field in ("deadline", "extensions"):
        value = f"{local_time(policy, datetime.fromisoformat(edit.after)):%Y-%m-%d %H:%M} {policy.zone}"
    elif edit.field == "rulings":
        value = counted(edit.after["days"], "day")
    else:
        value = ", ".join(edit.after) if edit.field == "dropped" else number(edit.after)
    key = whom(book, [edit.key]) if edit.field in ("extensions", "rulings") else edit.key
    return PHRASES[edit.field].format(key=key, value=value)


def _change_lateness(policy: Policy, changes: Changes) -> None:
    if changes.deadline is not None:
        _move_deadline(policy, changes.deadline)
    if changes.grace is not None:
        policy.grace_minutes = amount(changes.grace, "--grace, in minutes", 1e6)
    if changes.late_penalty is not None:
        policy.late_penalty = amount(changes.late_penalty.removesuffix("%"), "--late-penalty, in percent", 100)
    if changes.max_penalty is not None:
        policy.max_penalty = amount(changes.max_penalty.removesuffix("%"), "--max-penalty, in percent", 100)


def _change_extensions(book: Gradebook, policy: Policy, changes: Changes) -> None:
    students = ClassList(book)
    for who, typed in changes.extend:
        if typed.casefold() == NONE:
            policy.extensions.pop(students.find(who), None)
        elif not policy.deadline:
            raise InputError("An extension needs the class's --deadline first.")
        else:
            student, until = students.find(who), read_moment(typed, policy.zone)[0]
            if until < policy.deadline:
                raise InputError(f"{typed!r} is before the class's deadline, so it is no extension for {student}.")
            policy.extensions[student] = until


def _move_deadline(policy: Policy, typed: str) -> None:
    before = policy.deadline
    policy.deadline_removed = typed.casefold() == NONE
    if policy.deadline_removed:
        policy.deadline = None
    else:
        policy.deadline, policy.zone = read_moment(typed)
    policy.first_deadline = policy.first_deadline or before or policy.deadline


def _rule_on_lateness(book: Gradebook, policy: Policy, changes: Changes) -> None:
    """Record how late a person says that work is, where that was in doubt."""
    students = book.students()
    with_work = {id_: student for id_, student in students.items() if student.entry}
    timings, class_list = class_timings(with_work, book.marks, policy), ClassList(book, students)

    def rule(student: str, days: int) -> None:
        timing = timings[student].own
        policy.rulings[student] = Ruling(days, timing.version, deadline_of(policy, timing))

    for who, typed in changes.days_late:
        student = class_list.find(who)
        policy.rulings.pop(student, None)
        if typed.casefold() == NONE:
            continue
        if not re.fullmatch(r"[0-9]{1,4}", typed):
            raise InputError(f"--days-late takes a whole number, or none, and not {typed!r}.")
        if student not in timings or not lateness(policy, *timings[student]).doubt:
            raise InputError(f"No late penalty is in doubt for {student}. To give more time, use --extend.")
        rule(student, int(typed))
    if changes.confirm_lateness:
        for student, (timing, team) in timings.items():
            if (late := lateness(policy, timing, team)).doubt:
                rule(student, late.days)


def _set_points(points: dict[str, float], name: str, typed: str) -> None:
    if typed.casefold() == NONE:
        points.pop(name, None)
    elif worth := amount(typed, name, MOST_POINTS):
        points[name] = worth
    else:
        raise InputError(f"{name} must be worth more than 0. To leave it out, use --drop.")
