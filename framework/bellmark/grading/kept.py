"""Work in the gradebook that a download does not replace. Its stored copy is graded instead."""

import dataclasses
from collections.abc import Callable

from bellmark.gradebook.store import Gradebook
from bellmark.intake.entry import Entry
from bellmark.intake.submission import Wanted

ADVICE = "in the gradebook, which still counts. To use the download's instead: --replace."


def keep_later(book: Gradebook, entries: list[Entry], warn: Callable[[str], None]) -> list[Entry]:
    """An older download never replaces later work."""
    known = book.students()

    def latest(entry: Entry) -> Entry:
        old = known[entry.student].entry if entry.student in known else None
        if not (old and old.submitted_at and entry.submitted_at):
            return entry
        if old.submitted_at.timestamp() <= entry.submitted_at.timestamp() or not (work := book.submission(old.student)):
            return entry
        warn(f"{old.student} has later work {ADVICE}")
        return dataclasses.replace(entry, read=lambda wanted: work, submitted_at=old.submitted_at, late=old.late)

    return list(map(latest, entries))


def note_mending(book: Gradebook, entries: list[Entry]) -> None:
    """These entries, from a plain folder, take the place of an LMS's. Remember the digests of those."""
    replaced = {entry.student: book.marks(entry.student).digest for entry in entries}
    book.put_setting("mended", replaced | _mended(book))


def keep_mended(
    book: Gradebook, entries: list[Entry], wanted: Wanted, replace: bool, warn: Callable[[str], None]
) -> list[Entry]:
    """Mended work stands for as long as the LMS's download has the files that it replaced."""
    mended = _mended(book)

    def standing(entry: Entry) -> Entry:
        student = entry.student
        work = book.submission(student) if mended.get(student) and not replace else None
        if work and not work.doubts and work.digest() != mended[student] == entry.read(wanted).digest():
            warn(f"{student} has mended work {ADVICE}")
            return dataclasses.replace(entry, read=lambda wanted: work)
        mended.pop(student, None)
        return entry

    entries = list(map(standing, entries))
    book.put_setting("mended", mended)
    return entries


def _mended(book: Gradebook) -> dict[str, str]:
    return book.setting("mended", dict[str, str]) or {}
