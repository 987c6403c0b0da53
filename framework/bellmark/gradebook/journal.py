"""Each change that a person makes is one transaction, with its author and time, and can be undone."""

import contextlib
import getpass
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from bellmark.errors import InputError
from bellmark.gradebook.records import Override, Policy, PolicyEdit, StaffChange
from bellmark.gradebook.store import Gradebook
from bellmark.text import listed, one_line

# These fields of the policy are set together and make sense only together, so they are undone together or not at all.
DEADLINE_FIELDS = ("deadline", "zone", "first_deadline", "deadline_removed")


class Restoration(NamedTuple):
    """What came of undoing one part of a change."""

    # A student's id, or a setting's name.
    what: str
    # False if it has been changed again since, and so was left alone.
    is_restored: bool


@contextlib.contextmanager
def changing(book: Gradebook, author: str | None) -> Iterator[StaffChange]:
    """Record all that the block does, or nothing. The block gives the change a summary if it changed anything."""
    with book.transaction():
        change = new_change(book, author)
        yield change
        if change.summary:
            change.summary = one_line(change.summary)
            book.put_change(change)


def new_change(book: Gradebook, author: str | None = None) -> StaffChange:
    now = datetime.now(UTC).replace(microsecond=0)
    return StaffChange(book.last_change() + 1, one_line(author or login_name()), now)


def login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # a container's user may have no name
        return "a user without a name"


def put_policy(book: Gradebook, policy: Policy, change: StaffChange) -> None:
    """Store the policy, and note in the change how it differs from the one before."""
    before, after = _entries(book.policy()), _entries(policy)
    for field, key in sorted(before.keys() | after.keys()):
        old, new = before.get((field, key)), after.get((field, key))
        if old != new:
            change.edits.append(PolicyEdit(field, key, old, new))
            # A ruling is about the work that its author saw, so it must clash with a regrade of that student.
            student = key if field == "rulings" else ""
            book.note_revision(student, f"{field}/{key}", change.number)
    book.put_setting("policy", policy)


def copy_edits(book: Gradebook, field: str, student: str, heir: str) -> None:
    """Record that each change to a student's entry in a field of the policy is now a change to the heir's too."""
    for change in book.changes():
        edits = {edit.key: edit for edit in change.edits if edit.field == field}
        if student in edits and heir not in edits:
            change.edits.append(replace(edits[student], key=heir))
            book.put_change(change)


def undo(book: Gradebook, number: int, author: str | None) -> StaffChange:
    """Take a change back. Whatever has been changed again since then stays, and the summary names it."""
    undone = book.change(number)
    if not undone:
        raise InputError(f"There is no change {number}. `bellmark history` lists them.")
    if undone.is_final:
        raise InputError(f"Change {number} cannot be undone. Make the opposite change instead.")
    if undone.undone_by:
        raise InputError(f"Change {number} has been undone already, by change {undone.undone_by}.")
    with changing(book, author) as change:
        outcomes = [*_undo_marks(book, number, change), *_undo_comments(book, number, change)]
        outcomes += _undo_edits(book, undone.edits, change)
        kept = list(dict.fromkeys(outcome.what for outcome in outcomes if not outcome.is_restored))
        if not any(outcome.is_restored for outcome in outcomes):
            raise InputError(f"All that change {number} did has been changed again since, so nothing was undone.")
        change.summary = f"Undid change {number}: {undone.summary}"
        if kept:
            change.summary += f" Left as changed since: {listed(kept, most=8)}."
        book.put_change(replace(undone, undone_by=change.number))
    return change


def _undo_marks(book: Gradebook, number: int, change: StaffChange) -> Iterator[Restoration]:
    """For each override that the change made and that still stands, repeat the one before it, or withdraw it."""
    for student, history in book.overrides().items():
        for made in (override for override in history if override.change == number):
            versions = [override for override in history if override.exercise == made.exercise]
            is_in_force = _is_same_mark(versions[-1], made)
            if is_in_force:
                at = versions.index(made)
                earlier = versions[at - 1] if at else replace(made, points=None, items=[])
                restored = replace(earlier, author=change.author, at=change.at, change=change.number)
                book.add_override(student, replace(restored, reason=f"Undid change {number}."))
            yield Restoration(student, is_in_force)


def _is_same_mark(one: Override, other: Override) -> bool:
    return (one.points, one.out_of, one.items, one.digest) == (other.points, other.out_of, other.items, other.digest)


def _undo_comments(book: Gradebook, number: int, change: StaffChange) -> Iterator[Restoration]:
    for student, history in book.comments().items():
        for made in (comment for comment in history if comment.change == number):
            versions = [comment for comment in history if comment.place == made.place]
            is_in_force = versions[-1].text == made.text
            if is_in_force:
                at = versions.index(made)
                earlier = versions[at - 1] if at else replace(made, text="")
                book.add_comment(student, replace(earlier, author=change.author, at=change.at, change=change.number))
            yield Restoration(student, is_in_force)


def _undo_edits(book: Gradebook, edits: list[PolicyEdit], change: StaffChange) -> list[Restoration]:
    if not edits:
        return []
    current, fields = _entries(book.policy()), _fields(book.policy())
    changed_since = {_setting_of(edit) for edit in edits if current.get((edit.field, edit.key)) != edit.after}
    outcomes = []
    for edit in edits:
        field, key = _setting_of(edit)
        is_in_force = (field, key) not in changed_since
        if is_in_force:
            _restore(fields, edit)
        outcomes.append(Restoration(key or field.replace("_", " "), is_in_force))
    put_policy(book, msgspec.convert(fields, Policy, str_keys=True), change)
    return outcomes


def _setting_of(edit: PolicyEdit) -> tuple[str, str]:
    """Give the field and the key of an edit, counting the deadline's fields as one."""
    return "deadline" if edit.field in DEADLINE_FIELDS else edit.field, edit.key


def _restore(fields: dict[str, Any], edit: PolicyEdit) -> None:
    if not edit.key:
        fields[edit.field] = edit.before
    elif edit.before is None:
        del fields[edit.field][edit.key]
    else:
        fields[edit.field][edit.key] = edit.before


def _fields(policy: Policy) -> dict[str, Any]:
    """Give a policy as JSON's plain values, which is how edits are stored."""
    return msgspec.json.decode(msgspec.json.encode(policy), type=dict[str, Any])


def _entries(policy: Policy) -> dict[tuple[str, str], Any]:
    """Flatten a policy into what can change alone: a field, or one key of a field that is a mapping."""
    entries: dict[tuple[str, str], Any] = {}
    for name, value in _fields(policy).items():
        if isinstance(value, dict):
            entries |= {(name, key): item for key, item in value.items()}
        else:
            entries[name, ""] = value
    return entries
