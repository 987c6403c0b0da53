"""Decides which of a student's versions counts: the download's, or the one that the gradebook already has."""

import dataclasses
from collections.abc import Callable
from functools import cached_property, partial

import msgspec

from bellmark.gradebook.records import ChosenFiles, Marks, Person, Setup, Student
from bellmark.gradebook.store import Gradebook
from bellmark.intake.entry import Entry
from bellmark.intake.submission import Submission, Wanted


@dataclasses.dataclass
class Versions:
    book: Gradebook
    wanted: Wanted
    # The class as it was before this run.
    before: dict[str, Student]
    warn: Callable[[str], None]
    # The source is a folder, in which staff may add and remove files.
    is_folder: bool

    def counting(self, entries: list[Entry]) -> list[Entry]:
        """Give the entries, with the stored work in place of any that it supersedes."""
        students, chosen = self.book.students(), []
        for entry in entries:
            student = entry.student
            if why := self._superseded(entry):
                self.warn(f"{student} has {why}, which still counts. To use the files given now, pass --replace.")
                self.book.put_students([msgspec.structs.replace(students[student], entry=self.before[student].entry)])
                chosen.append(self._stored(student))
            else:
                chosen.append(dataclasses.replace(entry, read=partial(self._read, entry)))
        return chosen

    def outdated(self, entries: list[Entry], setup: Setup) -> list[Entry]:
        """Give the stored work of students who are not in the download, but were marked by an earlier grader.

        It is graded again, so that the same code earns the same mark for everyone.
        """
        absent = sorted(self.book.students().keys() - {entry.student for entry in entries})
        return [self._stored(student) for student in absent if self.book.marks(student).is_outdated(setup)]

    def _stored(self, student: str) -> Entry:
        return Entry(student, lambda wanted: self.book.submission(student) or Submission(student))

    def _superseded(self, entry: Entry) -> str:
        """Describe the stored work if this entry must not take its place, and otherwise give an empty text."""
        old = self.before[entry.student].entry if entry.student in self.before else None
        if not old:
            return ""
        marks = self.book.marks(entry.student)
        age = self._age(entry, old, marks)
        may_have_been_replaced = age == 0 and marks.replaced and entry.source != marks.source
        if age <= 0 and not may_have_been_replaced:
            return ""
        stored = self.book.submission(entry.student)
        if not stored or self._is_other_work(stored):
            return ""
        work = entry.read(self.wanted)
        version, digest = work.version(), work.digest()
        if marks.is_for(version, digest):
            return ""
        if age > 0:
            return "later work in the gradebook"
        was_replaced = version in marks.replaced or digest in marks.replaced
        return f"work from {marks.source or 'another folder'} that replaced these files" if was_replaced else ""

    def _age(self, entry: Entry, stored: Person, marks: Marks) -> float:
        """Give a number above 0 if the entry is older than the stored work, below 0 if newer, and 0 if unknown."""
        if stored.submitted_at and entry.submitted_at:
            return stored.submitted_at.timestamp() - entry.submitted_at.timestamp()
        if stored.upload and entry.upload and not self._is_edit(entry, marks):
            return stored.upload - entry.upload
        return 0

    @cached_property
    def _chosen_files(self) -> dict[str, ChosenFiles]:
        return self.book.chosen_files()

    def _read(self, entry: Entry, wanted: Wanted) -> Submission:
        """Read an entry, with the versions that a person has chosen in it."""
        work, chosen = entry.read(wanted), self._chosen_files.get(entry.student)
        if chosen and chosen.version == work.version():
            for exercise, file in chosen.homes.items():
                if exercise in wanted and file in work.files:
                    _choose(work, exercise, file)
        return self._without_false_zeros(entry, work, wanted)

    def _is_edit(self, entry: Entry, marks: Marks) -> bool:
        """Tell whether the entry is from the folder that was graded before, so that any change is staff's edit."""
        return self.is_folder and entry.source == marks.source

    def _is_other_work(self, work: Submission) -> bool:
        """Tell whether the work has none of the exercises, as when another assignment's download was graded."""
        has_none = _without_a_file(work, self.wanted) == self.wanted
        return has_none and work.doubts.keys() <= set(work.lacking)

    def _without_false_zeros(self, entry: Entry, work: Submission, wanted: Wanted) -> Submission:
        """Send an exercise to a person if its file was in the earlier work, but is not in this.

        A resubmission, or a folder of fixed work, may hold only the files that changed.
        """
        if not (lacking := _without_a_file(work, wanted)):
            return work
        marks = self.book.marks(entry.student)
        is_from_lms = entry.name or entry.upload or entry.submitted_at
        is_edit = self._is_edit(entry, marks) and not is_from_lms
        for name, file in lacking.items():
            if name not in marks.latest:
                continue
            last = marks.earlier.get(name, marks.latest[name]).result
            was_tried = last.score is not None and last.status not in ("missing", "not_started")
            # Staff may remove a file on purpose. But if it was already lacking in the last run, it is still awaited.
            was_removed = is_edit and not self._was_awaited(entry.student, name, marks)
            if was_tried and not was_removed and name not in work.doubts:
                work.lacking.append(name)
                work.doubts[name] = (
                    f"The work that was graded before had {file}, which this lacks. Grade all of the files together."
                )
        return work

    def _was_awaited(self, student: str, exercise: str, marks: Marks) -> bool:
        """Tell whether the exercise needs review, and the stored work has no file for it either."""
        if marks.latest[exercise].result.status != "needs_review":
            return False
        stored = self.book.submission(student)
        return stored is not None and exercise in _without_a_file(stored, self.wanted)


def _choose(work: Submission, exercise: str, file: str) -> None:
    work.homes[exercise] = file
    work.doubts.pop(exercise, None)
    work.rivals.pop(exercise, None)
    # Intake's own note may name another file.
    work.notes = [note for note in work.notes if not note.startswith(f"{exercise} was ")]
    work.notes.append(f"{exercise} was taken from {file}, which staff chose among your versions.")


def _without_a_file(work: Submission, wanted: Wanted) -> dict[str, str]:
    return {name: file for name, file in wanted.items() if work.homes.get(name, file) not in work.files}
