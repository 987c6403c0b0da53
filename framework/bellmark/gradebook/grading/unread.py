"""Keeps track of the work that a stopped run did not reach.

Such a student's marks may be for files that have been replaced. While the run is unfinished no mark can be exported.
But a run on another folder also ends that state, so these students' marks must then be held back one by one.
"""

from collections.abc import Iterable

import msgspec

from bellmark.gradebook.store import Gradebook
from bellmark.intake.entry import Entry


class Pending(msgspec.Struct):
    """Work that a run has set out to read."""

    source: str
    run: int


def note_pending(book: Gradebook, entries: Iterable[Entry], run: int) -> None:
    """At the start of a run, record whose work it will read."""
    pending = {entry.student: Pending(entry.source, run) for entry in entries if entry.source}
    book.put_setting("pending", _pending(book) | pending)


def hold_back_unread(book: Gradebook, run: int) -> None:
    """At the end of a run, flag the marks of those whose work only an earlier, stopped run was to read."""
    for student, work in _pending(book).items():
        if work.run == run:
            continue
        marks = book.marks(student)
        was_reached = any(mark.run >= work.run for mark in marks.latest.values())
        if not was_reached and (stored := book.submission(student)):
            book.put_marks(student, msgspec.structs.replace(marks, unread_source=work.source), stored)
    book.put_setting("pending", {})


def _pending(book: Gradebook) -> dict[str, Pending]:
    return book.setting("pending", dict[str, Pending]) or {}
