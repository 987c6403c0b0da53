"""Takes the deadline and the late penalty that an assignment's file gives into the gradebook's policy."""

from bellmark.errors import InputError
from bellmark.exercise.assignment import Assignment
from bellmark.gradebook.journal import new_change, put_policy
from bellmark.gradebook.policy import NONE, Changes, changed_policy, described
from bellmark.gradebook.store import Gradebook

# What a key that has been removed from the file goes back to.
UNSET = {"deadline": NONE, "grace": "0", "late_penalty": "0", "max_penalty": "100"}


def follow_lateness_keys(book: Gradebook, assignment: Assignment) -> None:
    """Apply the keys that were edited since the last run. The others do not undo what `policy` has set."""
    followed, stated = book.setting("lateness_keys", dict[str, str]) or {}, assignment.lateness
    new = {key: stated.get(key, UNSET[key]) for key in UNSET if stated.get(key) != followed.get(key)}
    if not new:
        return
    typed = Changes(
        deadline=new.get("deadline"),
        grace=new.get("grace"),
        late_penalty=new.get("late_penalty"),
        max_penalty=new.get("max_penalty"),
    )
    try:
        policy = changed_policy(book, typed)
    except InputError as error:
        raise InputError(f"{assignment.path}: {error}") from None
    change = new_change(book)
    put_policy(book, policy, change)
    book.put_setting("lateness_keys", stated)
    if change.edits:
        change.summary = f"{described(book, change.edits, policy)} This is from {assignment.path.name}."
        book.put_change(change)
