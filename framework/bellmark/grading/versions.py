"""Which of a student's versions counts: the download's, or the one that the gradebook has."""

import dataclasses
from collections.abc import Callable
from functools import partial

import msgspec

from bellmark.gradebook.records import Marks, Person, Setup, Student
from bellmark.gradebook.store import Gradebook
from bellmark.intake.entry import Entry
from bellmark.intake.submission import Submission, Wanted

LACKING = "Earlier work, from another download or folder, had"


@dataclasses.dataclass
class Versions:
    book: Gradebook
    wanted: Wanted
    # The class as it was before this run.
    before: dict[str, Student]
    warn: Callable[[str], None]

    def counting(self, entries: list[Entry], from_lms: bool, mending: bool, replace: bool) -> list[Entry]:
        """`mending` is for a plain folder whose work takes the place of an LMS's."""
        # The digest of the LMS's files, for each student whose work was mended.
        mended = self.book.setting("mended", dict[str, str]) or {}
        chosen, students = [], self.book.students()
        for entry in entries:
            student, replaced = entry.student, mended.get(entry.student) if from_lms else None
            if mending:
                mended.setdefault(student, self.book.marks(student).digest)
            if not replace:
                entry = dataclasses.replace(entry, read=partial(self._without_false_zeros, entry))
            if not replace and (kind := self._stored_prevails(entry, replaced)):
                advice = "To use the download's instead: --replace."
                self.warn(f"{student} has {kind} work in the gradebook, which still counts. {advice}")
                self.book.put_students([msgspec.structs.replace(students[student], entry=self.before[student].entry)])
                entry = self._stored(student)
            elif from_lms:
                mended.pop(student, None)
            chosen.append(entry)
        self.book.put_setting("mended", mended)
        return chosen

    def outdated(self, entries: list[Entry], setup: Setup) -> list[Entry]:
        """Those who are not in the download but have a mark from an earlier grader: the same code earns the same."""
        absent = sorted(self.book.students().keys() - {entry.student for entry in entries})
        return [self._stored(student) for student in absent if self.book.marks(student).is_outdated(setup)]

    def _stored(self, student: str) -> Entry:
        return Entry(student, lambda wanted: self.book.submission(student) or Submission(student))

    def _stored_prevails(self, entry: Entry, replaced: str | None) -> str:
        """What to call the gradebook's work, if this entry must not take its place."""
        if not (old := self.before[entry.student].entry if entry.student in self.before else None):
            return ""
        marks = self.book.marks(entry.student)
        given = marks.given.get(entry.source)
        age = _age(entry, old, same_source=given == marks.digest)
        if age <= 0 and not replaced and given in (None, marks.digest):
            return ""
        if not (stored := self.book.submission(entry.student)) or self._is_other_work(stored):
            return ""
        if age > 0:
            return "later"
        if (digest := entry.read(self.wanted).digest()) == marks.digest:
            return ""
        if digest == replaced and not stored.doubts:
            return "mended"
        # This source still has the files that another one replaced.
        return "later" if digest == given and age == 0 else ""

    def _is_other_work(self, work: Submission) -> bool:
        """As when another assignment's download was graded by mistake."""
        has_any = any(work.homes.get(name, file) in work.files for name, file in self.wanted.items())
        return not has_any and all(doubt.startswith(LACKING) for doubt in work.doubts.values())

    def _without_false_zeros(self, entry: Entry, wanted: Wanted) -> Submission:
        """A second source may hold only the files that changed."""
        work, marks = entry.read(wanted), self.book.marks(entry.student)
        for name, file in wanted.items():
            if work.homes.get(name, file) not in work.files and _came_from_elsewhere(marks, name, entry.source):
                work.doubts.setdefault(name, f"{LACKING} {file}, which this lacks. Grade all of the files together.")
        return work


def _age(entry: Entry, old: Person, same_source: bool) -> float:
    """Above 0 if the entry was handed in before the gradebook's work, below 0 if after, and 0 if nothing tells."""
    if old.submitted_at and entry.submitted_at:
        return old.submitted_at.timestamp() - entry.submitted_at.timestamp()
    # Staff may take a file out of an unpacked download.
    return old.upload - entry.upload if old.upload and entry.upload and not same_source else 0


def _came_from_elsewhere(marks: Marks, name: str, source: str) -> bool:
    mark = marks.earlier.get(name) or marks.latest.get(name)
    is_attempted = mark and mark.result.score is not None and mark.result.status not in ("missing", "not_started")
    return bool(mark and is_attempted and mark.digest != marks.given.get(source))
