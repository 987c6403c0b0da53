"""What staff write to a student, on an exercise or on a line of code. A place has one comment at a time."""

from collections.abc import Iterable

from bellmark.errors import InputError, unknown
from bellmark.gradebook.journal import changing
from bellmark.gradebook.marks import weighted
from bellmark.gradebook.records import Comment, CommentPlace, StaffChange, comments_in_force
from bellmark.gradebook.store import Gradebook
from bellmark.gradebook.typed import ClassList, exercise_named, whom
from bellmark.text import clean, counted

MOST_CHARACTERS = 10_000


def comment_on_exercise(
    book: Gradebook, named: Iterable[str], exercise: str, text: str, author: str | None
) -> StaffChange:
    """Write the same comment to each of the named students. An empty text removes the comment."""
    class_list = ClassList(book)
    students = list(dict.fromkeys(map(class_list.find, named)))
    name = exercise_named(exercise, [each.name for each in weighted(book.setup(), book.policy())])
    with changing(book, author) as change:
        changed = [student for student in students if put_comment(book, student, (name, "", 0), text, change)]
        if changed:
            change.summary = _summary(text, name, whom(book, changed))
    return change


def comment_on_line(book: Gradebook, who: str, file: str, line: int, text: str, author: str | None) -> StaffChange:
    """Write on a line of a file, as the gradebook has that file. An empty text removes the comment."""
    student = ClassList(book).find(who)
    if text.strip():
        _require_line(book, student, file, line)
    with changing(book, author) as change:
        if put_comment(book, student, ("", file, line), text, change):
            change.summary = _summary(text, f"{file}, line {line}", whom(book, [student]))
    return change


def put_comment(
    book: Gradebook, student: str, place: CommentPlace, typed: str, change: StaffChange, is_on_mark: bool = False
) -> bool:
    """Store a comment for the student's present files. Tell whether that changed anything."""
    text = clean(typed.replace("\r\n", "\n")).strip()
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"A comment may have {MOST_CHARACTERS:,} characters, and this has {len(text):,}.")
    marks, old = book.marks(student), _comment_at(book, student, place)
    version, originals = marks.work_version, book.originals(student).version
    is_repeated = old and (old.text, old.digest, old.originals) == (text, version, originals)
    has_nothing_to_remove = not text and not old
    if is_repeated or has_nothing_to_remove:
        return False
    comment = Comment(*place, text, change.author, change.at, version, originals, is_on_mark, change.number)
    book.add_comment(student, comment)
    return True


def withdraw_comment_on_mark(book: Gradebook, student: str, exercise: str, change: StaffChange) -> None:
    """Remove the comment on an exercise, if it was given together with an override."""
    comment = _comment_at(book, student, (exercise, "", 0))
    if comment and comment.is_on_mark:
        put_comment(book, student, comment.place, "", change)


def _comment_at(book: Gradebook, student: str, place: CommentPlace) -> Comment | None:
    in_force = comments_in_force(book.comments(student).get(student, []))
    return next((comment for comment in in_force if comment.place == place), None)


def _require_line(book: Gradebook, student: str, file: str, line: int) -> None:
    work = book.submission(student)
    code = {name: content for name, content in work.files.items() if name.endswith(".py")} if work else {}
    if file not in code:
        raise InputError(f"In the work of {student}: {unknown('file', file, code)}")
    lines = len(code[file].splitlines())
    if not 1 <= line <= lines:
        raise InputError(f"{file} has {counted(lines, 'line')}, so there is no line {line}.")


def _summary(text: str, place: str, owner: str) -> str:
    return f"{'Commented' if text.strip() else 'Removed the comment'} on {place} for {owner}."
