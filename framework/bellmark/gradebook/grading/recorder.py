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
        """Read each entry, and yield those whose marks or files have changed."""
        for entry in entries:
            before = self._book.marks(entry.student)
            try:
                work = entry.read(wanted)
                marks = _received(before, entry, work, wanted)
            except Exception as error:
                self._record_unread(entry, before, wanted, error)
                continue
            names = self._to_mark(entry, work, marks)
            if names or marks != before:
                # Feedback says whether what an exercise builds on has passed, so that is run too.
                foundations = [name for each in self._exercises if each.name in names for name in each.builds_on]
                yield Work(Ticket(entry.student, work, marks, names), work, names + foundations)
            else:
                self._advance()

    def _to_mark(self, entry: Entry, work: Submission, marks: Marks) -> list[str]:
        """Name the exercises whose marks are out of date, and those that build on them."""
        gradable = [each for each in self._exercises if entry.source or _was_read_for(each.name, marks, work)]
        stale = {each.name for each in gradable if not self._is_current(marks.latest.get(each.name), marks.digest)}
        return [each.name for each in gradable if stale & {each.name, *each.builds_on}]

    def _record_unread(self, entry: Entry, before: Marks, wanted: Wanted, error: Exception) -> None:
        why = one_line(f"The work could not be read, through a fault of the grader's: {error!r:.200}")
        nothing = Submission(entry.student)
        names = [exercise.name for exercise in self._exercises]
        ticket = Ticket(entry.student, nothing, _received(before, entry, nothing, wanted), names)
        self.record(ticket, [result_of(exercise, "grader_error", why) for exercise in self._exercises])

    def record(self, ticket: Ticket, results: list[ExerciseResult]) -> None:
        """Commit one student's results."""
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
    """Return the marks, with this work noted as the latest."""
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
    """Say whether an exercise was looked for when these stored files were read. If not, they may lack it."""
    was_read = stored.files or all(mark.result.status != "grader_error" for mark in marks.latest.values())
    return bool(was_read) and (name in marks.wanted or name in marks.latest)
