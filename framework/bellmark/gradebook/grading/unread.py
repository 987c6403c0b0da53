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
    """At the start of a run, record whose work it will read. Hold back any other that a stopped run left unread."""
    pending = {entry.student: Pending(entry.source, run) for entry in entries if entry.source}
    for student, work in (book.setting("pending", dict[str, Pending]) or {}).items():
        if student not in pending:
            _hold_back_if_unread(book, student, work)
    book.put_setting("pending", pending)


def clear_pending(book: Gradebook) -> None:
    """At the end of a run, record that it has read all its work."""
    book.put_setting("pending", {})


def _hold_back_if_unread(book: Gradebook, student: str, work: Pending) -> None:
    """Flag a student's marks, unless the stopped run made them. Grading the stored files again leaves the flag."""
    marks = book.marks(student)
    was_reached = any(mark.run == work.run for mark in marks.latest.values())
    if not was_reached and (stored := book.submission(student)):
        book.put_marks(student, msgspec.structs.replace(marks, unread_source=work.source), stored)
