"""A rubric's items. A mark names its items, so a change to one reaches everyone who has it."""

from bellmark.errors import InputError
from bellmark.gradebook.journal import changing, put_policy
from bellmark.gradebook.marks import weighted
from bellmark.gradebook.records import RubricItem, StaffChange
from bellmark.gradebook.store import Gradebook
from bellmark.gradebook.typed import amount, exercise_named
from bellmark.text import one_line

MOST_CHARACTERS = 500


def add_item(book: Gradebook, exercise: str, points: str, text: str, author: str | None) -> StaffChange:
    """Add an item. Its number is that of the change, so no number is ever used twice."""
    policy = book.policy()
    with changing(book, author) as change:
        item = policy.rubric[change.number] = _item(book, exercise, points, text)
        put_policy(book, policy, change)
        change.summary = f"Added item {change.number} to the rubric of {item.exercise}: {item.label}"
    return change


def edit_item(book: Gradebook, number: int, points: str, text: str, author: str | None) -> StaffChange:
    policy, old = book.policy(), _existing(book, number)
    with changing(book, author) as change:
        item = policy.rubric[number] = _item(book, old.exercise, points, text)
        put_policy(book, policy, change)
        if change.edits:
            change.summary = f"Changed an item of the rubric of {item.exercise}, from {old.label} to {item.label}"
    return change


def remove_item(book: Gradebook, number: int, author: str | None) -> StaffChange:
    policy, old = book.policy(), _existing(book, number)
    with changing(book, author) as change:
        del policy.rubric[number]
        put_policy(book, policy, change)
        change.summary = f"Removed an item from the rubric of {old.exercise}: {old.label}"
    return change


def _existing(book: Gradebook, number: int) -> RubricItem:
    if not (item := book.policy().rubric.get(number)):
        raise InputError(f"No rubric has an item {number}. It may have been removed.")
    return item


def _item(book: Gradebook, exercise: str, points: str, text: str) -> RubricItem:
    worth = {each.name: each.points for each in weighted(book.setup(), book.policy())}
    name, text = exercise_named(exercise, worth), one_line(" ".join(text.split()))
    if not 0 < len(text) <= MOST_CHARACTERS:
        raise InputError(f"Say what the item is for, in at most {MOST_CHARACTERS} characters. Students read it.")
    return RubricItem(name, text, _signed(points.strip(), worth[name]), worth[name])


def _signed(typed: str, most: float) -> float:
    """Read an item's points. They need a sign, since some markers count down from full marks and others up from 0."""
    has_sign = typed.startswith(("+", "-", "−"))
    size = amount(typed[1:] if has_sign else typed, "An item's points", most)
    if size and not has_sign:
        raise InputError(f"Write -{typed} to take points off, or +{typed} to add them.")
    is_deduction = size > 0 and not typed.startswith("+")
    return -size if is_deduction else size
