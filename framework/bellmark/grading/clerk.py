"""Hands out the work that needs marking, and commits each result as it arrives."""

from collections.abc import Callable, Iterator

from bellmark.gradebook.records import Mark, Setup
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
            if not entry.source:  # stored files were read for the exercises of their day
                was_read = work.files or all(mark.result.status != "grader_error" for mark in marks.latest.values())
                stale = {name for name in stale if name in marks.latest and was_read}
            is_known = marks.given.get(entry.source) == digest or not entry.source
            if stale or not is_known or (marks.digest, marks.notes) != (digest, _notes(work)):
                # Feedback says whether what an exercise builds on has passed.
                names = [e.name for e in self._exercises if stale & {e.name, *e.builds_on}]
                below = [name for e in self._exercises if e.name in names for name in e.builds_on]
                yield Work((entry, work, names), work, names + below)
            else:
                self._advance()

    def record(self, entry: Entry, work: Submission, results: list[ExerciseResult]) -> None:
        student, marks = entry.student, self._book.marks(entry.student)
        marks.digest, marks.notes = work.digest(), _notes(work)
        marks.given |= {entry.source: marks.digest} if entry.source else {}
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


def _unless_rivalled(result: ExerciseResult, work: Submission) -> ExerciseResult:
    """A file's name is too little to cost marks, where the student's other version might earn them."""
    if result.status not in FAILURES or not (rivals := work.rivals.get(result.name)):
        return result
    text = f"The version of {result.name} in {result.file} earns {earned(result)}, but another may be in {rivals}."
    return ExerciseResult(result.name, "needs_review", None, result.max_score, feedback=one_line(text))


def _notes(work: Submission) -> list[str]:
    return list(map(one_line, work.notes))
