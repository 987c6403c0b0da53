"""Marks that a person gives. The machine's own are never changed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bellmark.errors import InputError
from bellmark.gradebook.comments import put_comment, withdraw_comment_on_mark
from bellmark.gradebook.journal import changing
from bellmark.gradebook.marks import weighted
from bellmark.gradebook.records import Override, Policy, StaffChange, overrides_in_force
from bellmark.gradebook.store import Gradebook
from bellmark.gradebook.typed import MOST_POINTS, ClassList, amount, exercise_named, whom
from bellmark.text import listed, number, one_line


class Decision(NamedTuple):
    """A mark that a person wants to give, as it was typed."""

    student: str
    exercise: str
    # None withdraws an override.
    points: str | None
    # For the student to read. An empty one removes the comment that is there, and None leaves it.
    comment: str | None = None
    # The numbers of the rubric's items, whose points are added.
    items: Sequence[int] = ()


def record(
    book: Gradebook, decisions: Iterable[Decision], reason: str, author: str | None, extra_credit: bool
) -> list[tuple[str, Override]]:
    """Record all of the decisions or, if one is wrong, none."""
    if not reason.strip():
        raise InputError("Give a --reason. It is kept in the history.")
    policy, class_list = book.policy(), ClassList(book)
    worth = {exercise.name: exercise.points for exercise in weighted(book.setup(), policy)}
    made: dict[tuple[str, str], Override] = {}
    has_comment = False
    with changing(book, author) as change:
        for typed in decisions:
            student, name = class_list.find(typed.student), exercise_named(typed.exercise, worth)
            if (student, name) in made:
                raise InputError(f"{student}, {name}: given twice.")
            decision = typed._replace(student=student, exercise=name)
            _require_items(decision, policy)
            made[student, name] = _override(book, decision, worth[name], extra_credit, reason, change)
            book.add_override(student, made[student, name])
            if decision.comment is not None:
                is_new = put_comment(book, student, (name, "", 0), decision.comment, change, is_on_mark=True)
                has_comment |= is_new and bool(decision.comment.strip())
            elif decision.points is None:
                withdraw_comment_on_mark(book, student, name, change)
        change.summary = _summary(book, made, has_comment)
    return [(student, override) for (student, _), override in made.items()]


def _override(
    book: Gradebook, decision: Decision, out_of: float, extra_credit: bool, reason: str, change: StaffChange
) -> Override:
    student, name = decision.student, decision.exercise
    place = f"{student}, {name}"
    if decision.points is None:
        points = None
        if name not in overrides_in_force(book.overrides(student).get(student, [])):
            raise InputError(f"{place}: there is no override to withdraw.")
    elif extra_credit:
        points = amount(decision.points, place, MOST_POINTS)
    else:
        points = amount(decision.points, place, out_of, " To give more, add --extra-credit.")

    return Override(
        exercise=name,
        points=points,
        out_of=out_of,
        reason=one_line(reason.strip()),
        author=change.author,
        at=change.at,
        digest=book.marks(student).work_version,
        items=sorted(set(decision.items)),
        originals=book.originals(student).version,
        change=change.number,
    )


def _require_items(decision: Decision, policy: Policy) -> None:
    for item in decision.items:
        if item not in policy.rubric or policy.rubric[item].exercise != decision.exercise:
            raise InputError(f"The rubric of {decision.exercise} has no item {item}. It may have been removed.")


def _summary(book: Gradebook, made: dict[tuple[str, str], Override], has_comment: bool) -> str:
    if not made:
        return ""
    who = whom(book, list({student for student, _ in made}))
    what = listed(dict.fromkeys(exercise for _, exercise in made), most=4)
    points = {override.points for override in made.values()}
    if points == {None}:
        return f"Withdrew the mark of {who} for {what}."
    if len(points) > 1 or any(override.items for override in made.values()):
        return f"Marked {what} for {who}{', with a comment' if has_comment else ''}."
    return f"Gave {who} {number(points.pop())} for {what}{', and a comment' if has_comment else ''}."
