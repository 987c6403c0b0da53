"""Hands out the work that needs marking, and commits each result as it arrives."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from bellmark.exercise.suite import Suite
from bellmark.gradebook.records import Mark, Marks, Setup
from bellmark.gradebook.store import Gradebook
from bellmark.intake.entry import Entry
from bellmark.intake.submission import Submission, Wanted
from bellmark.marking.conclude import grader_error, result_of
from bellmark.marking.pool import Work
from bellmark.marking.result import ExerciseResult
from bellmark.text import one_line


class Ticket(NamedTuple):
    """Goes with a student's work to be marked, and comes back with the result."""

    student: str
    work: Submission
    # The marks so far.
    marks: Marks
    # The exercises whose results are to be stored.
    names: list[str]


class Recorder:
    def __init__(
        self, book: Gradebook, suite: Suite, setup: Setup, run: int, again: bool, advance: Callable[[], None]
    ) -> None:
        self._book, self._exercises, self._run, self._again, self._advance = book, suite.exercises, run, again, advance
        self._fingerprints = {exercise.name: exercise.fingerprint for exercise in setup.exercises}
        self.graded = 0
        self.errors: dict[str, list[str]] = {}

    def work(self, entries: list[Entry], wanted: Wanted) -> Iterator[Work[Ticket]]:
        for entry in entries:
            before = self._book.marks(entry.student)
            try:
                work = entry.read(wanted)
                marks = _received(before, entry, work, wanted)
            except Exception as error:
                why = one_line(f"The work could not be read, through a fault of the grader's: {error!r:.200}")
                failed = [result_of(exercise, "grader_error", why) for exercise in self._exercises]
                work = Submission(entry.student)
                names = [exercise.name for exercise in self._exercises]
                self.record(Ticket(entry.student, work, _received(before, entry, work, wanted), names), failed)
                continue
            exercises = [e for e in self._exercises if entry.source or _was_read_for(e.name, marks, work)]
            stale = {e.name for e in exercises if not self._is_current(marks.latest.get(e.name), marks.digest)}
            if stale or marks != before:
                # Feedback says whether what an exercise builds on has passed.
                names = [e.name for e in exercises if stale & {e.name, *e.builds_on}]
                below = [name for e in self._exercises if e.name in names for name in e.builds_on]
                yield Work(Ticket(entry.student, work, marks, names), work, names + below)
            else:
                self._advance()

    def record(self, ticket: Ticket, results: list[ExerciseResult]) -> None:
        student, work, marks, names = ticket
        # A cluster's workers were given the suite before its references were tried.
        broken = {e.name: grader_error(e, e.error) for e in self._exercises if e.error}
        results = [broken.get(result.name, result) for result in results if result.name in names]
        for result in results:
            marks.add(Mark(result, marks.digest, self._fingerprints[result.name], self._run))
            if result.status == "grader_error":
                self.errors.setdefault(result.feedback, []).append(student)
        with self._book.transaction():
            self._book.put_marks(student, marks, work)
        self.graded += bool(results)
        self._advance()

    def _is_current(self, mark: Mark | None, digest: str) -> bool:
        if not mark or self._again or mark.result.status == "grader_error":
            return False
        return (mark.digest, mark.fingerprint) == (digest, self._fingerprints[mark.result.name])


def _received(marks: Marks, entry: Entry, work: Submission, wanted: Wanted) -> Marks:
    """The marks, with this work noted as the latest."""
    if not entry.source:
        return marks
    version, digest = work.version(), work.digest()
    gone = [] if marks.is_for(version, digest) else [marks.version, marks.digest]
    return replace(
        marks,
        digest=digest,
        notes=list(map(one_line, work.notes)),
        version=version,
        source=entry.source,
        unread_source="",
        wanted=sorted(wanted),
        replaced=sorted({*marks.replaced, *gone} - {"", version, digest}),
    )


def _was_read_for(name: str, marks: Marks, stored: Submission) -> bool:
    """Stored files can be graded only for the exercises that were looked for in them."""
    was_read = stored.files or all(mark.result.status != "grader_error" for mark in marks.latest.values())
    return bool(was_read) and (name in marks.wanted or name in marks.latest)
