"""Hands out the work that needs marking, and commits each result as it arrives."""

from collections.abc import Callable, Iterator

from bellmark.gradebook.records import Mark, Marks, Setup
from bellmark.gradebook.store import Gradebook
from bellmark.intake.entry import Entry
from bellmark.intake.submission import Submission, Wanted
from bellmark.marking.conclude import result_of
from bellmark.marking.pool import Work
from bellmark.marking.result import FAILURES, ExerciseResult, earned
from bellmark.suite.model import Suite
from bellmark.text import one_line

# The entry, its files, and the exercises whose results are to be stored.
Task = tuple[Entry, Submission, list[str]]


class Clerk:
    def __init__(
        self, book: Gradebook, suite: Suite, setup: Setup, run: int, again: bool, advance: Callable[[], None]
    ) -> None:
        self._book, self._exercises, self._run, self._again, self._advance = book, suite.exercises, run, again, advance
        self._fingerprints = {exercise.name: exercise.fingerprint for exercise in setup.exercises}
        self._wanted = sorted([*self._fingerprints, *setup.ungraded])
        self.graded = 0
        self.errors: dict[str, list[str]] = {}

    def work(self, entries: list[Entry], wanted: Wanted) -> Iterator[Work[Task]]:
        for entry in entries:
            try:
                work = entry.read(wanted)
                digest = work.digest()
            except Exception as error:
                why = one_line(f"The work could not be read, through a fault of the grader's: {error!r:.200}")
                failed = [result_of(exercise, "grader_error", why) for exercise in self._exercises]
                self.record(entry, Submission(entry.student), failed)
                continue
            marks = self._book.marks(entry.student)
            stale = {e.name for e in self._exercises if not self._is_current(marks.latest.get(e.name), digest)}
            if not entry.source:
                stale &= _read_for(marks, work)
            is_new = entry.source and (marks.source, marks.wanted) != (entry.source, self._wanted)
            if stale or is_new or (marks.digest, marks.notes, marks.version) != (digest, _notes(work), work.version()):
                # Feedback says whether what an exercise builds on has passed.
                names = [e.name for e in self._exercises if stale & {e.name, *e.builds_on}]
                below = [name for e in self._exercises if e.name in names for name in e.builds_on]
                yield Work((entry, work, names), work, names + below)
            else:
                self._advance()

    def record(self, entry: Entry, work: Submission, results: list[ExerciseResult]) -> None:
        student, marks = entry.student, self._book.marks(entry.student)
        before = self._book.submission(student) if marks.digest and marks.version != work.version() else None
        marks.digest, marks.notes = work.digest(), _notes(work)
        marks.version = work.version()
        marks.replaced = sorted({*marks.replaced, *([before.version()] if before else [])} - {marks.version})
        if entry.source:
            marks.source, marks.wanted = entry.source, self._wanted
        for result in results:
            marks.add(Mark(_unless_rivalled(result, work), marks.digest, self._fingerprints[result.name], self._run))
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


def _read_for(marks: Marks, stored: Submission) -> set[str]:
    """Stored files can be graded only for the exercises that were looked for in them."""
    was_read = stored.files or all(mark.result.status != "grader_error" for mark in marks.latest.values())
    return {*marks.wanted, *marks.latest} if was_read else set()


def _unless_rivalled(result: ExerciseResult, work: Submission) -> ExerciseResult:
    """A file's name is too little to cost marks, where the student's other version might earn them."""
    if result.status not in FAILURES or not (rivals := work.rivals.get(result.name)):
        return result
    text = f"The version of {result.name} in {result.file} earns {earned(result)}, but another may be in {rivals}."
    return ExerciseResult(result.name, "needs_review", None, result.max_score, feedback=one_line(text))


def _notes(work: Submission) -> list[str]:
    return list(map(one_line, work.notes))
