"""The class's marks, as exports and reports read them. Policy is applied on each read, and no plugin is needed."""

import contextlib
import gc
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from bellmark.errors import InputError, unknown
from bellmark.gradebook.lateness import Lateness, Timeliness, extension_of, lateness
from bellmark.gradebook.records import ExerciseInfo, Policy, RubricItem, Setup, StudentRecords
from bellmark.gradebook.standing import Scheme, StudentMarks, Unweighted, unweighted, with_lateness, with_weights
from bellmark.gradebook.store import GRADES, WORK, Gradebook, reading
from bellmark.gradebook.timings import TeamTiming, class_timings
from bellmark.intake.submission import Submission

__all__ = ["ClassMarks", "MarksReader", "StudentMarks", "class_marks", "read_marks", "stored_files", "weighted"]

UNFINISHED = "The last run of `bellmark grade` has not finished. Run it again."
Key = TypeVar("Key")


class ClassMarks(msgspec.Struct):
    """The marks of a whole class at one moment."""

    folder: Path
    # The assignment's name.
    name: str
    # With their points after reweighting. Those marked by hand come last, have no file, and are in no Result.
    exercises: list[ExerciseInfo]
    max_score: float
    stubs: dict[str, str]
    # The kind of the latest download, and why each of its paths that is nobody's work was ignored.
    layout: str
    ignored: dict[str, str]
    policy: Policy
    students: list[StudentMarks]
    # What to tell anyone who is about to use these marks.
    warnings: list[str]
    # The exercises that no run has graded.
    ungraded: list[str]
    # Somebody has changed grades.csv, which is not where marks are read from.
    is_edited: bool
    # A run was stopped, so any mark may be for work that has been replaced.
    is_unfinished: bool
    # The gradebook's revision when these marks were read.
    revision: int = 0

    @property
    def counted(self) -> list[ExerciseInfo]:
        return [exercise for exercise in self.exercises if not exercise.dropped]

    @property
    def sections(self) -> list[str]:
        return sorted({student.section for student in self.students} - {""})

    def in_section(self, name: str) -> "ClassMarks":
        """Give the marks of one section."""
        if not self.sections:
            raise InputError("The roster has no sections. Grade with a --roster that has a `section` column.")
        cells = {cell for cell in self.sections if names_section(cell, name)}
        if not cells:
            raise InputError(unknown("section", name, self.sections))
        return replace(self, students=[student for student in self.students if student.section in cells])

    def require_finished(self) -> None:
        if self.is_unfinished:
            raise InputError(UNFINISHED)

    def require_current(self) -> None:
        """Refuse to go on after a run that was stopped, or after grades.csv was edited by hand."""
        self.require_finished()
        if self.is_edited:
            table = self.folder / GRADES
            command = shlex.join(["bellmark", "override", str(self.folder), "--from", str(table), "--reason", "WHY"])
            raise InputError(
                f"{table} was edited by hand, but exports are made from the gradebook. "
                f"Take the edits with `{command}`, or delete that file."
            )

    def lost_to_packages(self) -> dict[str, list[StudentMarks]]:
        """Give each package that is not allowed, with the students who lost marks because they imported it."""
        counted = {exercise.name for exercise in self.counted}
        found: dict[str, list[StudentMarks]] = {}
        for student in self.students:
            packages = {result.name: result.package for result in student.result.exercises if result.package}
            for package in {packages[name] for name in packages if name in counted and name not in student.overrides}:
                found.setdefault(package, []).append(student)
        return dict(sorted(found.items()))


def names_section(cell: str, name: str) -> bool:
    """Tell whether a roster's cell names a section. Canvas writes `A and B` for a student who is in both."""
    cell = cell.casefold()
    return name.casefold() in (cell, *re.split(r",? and |, ", cell))


def read_marks(folder: Path) -> ClassMarks:
    with reading(folder) as book:
        return class_marks(book)


@contextlib.contextmanager
def stored_files(folder: Path) -> Iterator[Callable[[str], Submission | None]]:
    """Give a function from a student's id to the files that were marked, or to None if there are none."""
    with reading(folder) as book:
        yield book.submission


def class_marks(book: Gradebook) -> ClassMarks:
    return MarksReader().read(book)


class MarksReader:
    """Reads one gradebook repeatedly, and each time works out only what the latest changes affect."""

    def __init__(self) -> None:
        self._forget()

    def _forget(self) -> None:
        # What the marks below were worked out from.
        self._revision, self._secret = -1, ""
        self._graded: list[ExerciseInfo] = []
        self._scheme, self._late_policy = Scheme([], {}), Policy()
        # The result of each step, by student.
        self._records: dict[str, StudentRecords] = {}
        self._unweighted: dict[str, Unweighted] = {}
        self._weighted: dict[str, StudentMarks] = {}
        self._timings: dict[str, TeamTiming] = {}
        self._timeliness: dict[str, Timeliness] = {}
        self._final: dict[str, StudentMarks] = {}
        # Many students get the same feedback, so one copy of each text is kept.
        self._feedback: dict[str, str] = {}

    def read(self, book: Gradebook) -> ClassMarks:
        setup, policy, revision = book.setup(), book.policy(), book.revision()
        is_another_gradebook = setup.secret != self._secret or revision < self._revision
        if is_another_gradebook:
            self._forget()
        try:
            with collector_paused():
                self._update(book, setup, policy)
        except BaseException:
            self._forget()
            raise
        self._revision, self._secret = revision, setup.secret

        is_unfinished = bool(book.setting("unfinished", bool))
        warnings = [UNFINISHED] if is_unfinished else []
        if setup.ungraded:
            warnings.append(f"Not graded yet, and not in the maximum: {', '.join(setup.ungraded)}.")
        return ClassMarks(
            folder=book.folder,
            name=setup.name,
            exercises=self._scheme.exercises,
            max_score=round(sum(exercise.points for exercise in self._scheme.exercises if not exercise.dropped), 6),
            stubs=setup.stubs,
            layout=setup.layout,
            ignored=setup.ignored,
            policy=policy,
            students=[self._final[student] for student in sorted(self._records)],
            warnings=warnings,
            ungraded=setup.ungraded,
            is_edited=book.table_was_edited(),
            is_unfinished=is_unfinished,
            revision=revision,
        )

    def _update(self, book: Gradebook, setup: Setup, policy: Policy) -> None:
        """Repeat each step for the students whose input to it has changed."""
        changed, has_new_work = self._load(book)
        if setup.exercises != self._graded:
            changed, self._graded = set(self._records), setup.exercises
        for student in self._in_order(changed):
            self._unweighted[student] = unweighted(self._records[student], self._graded)

        scheme = Scheme(weighted(setup, policy), policy.rubric)
        if scheme.exercises != self._scheme.exercises:
            changed = set(self._records)
        changed |= self._holders_of_changed_items(scheme.rubric)
        self._scheme = scheme
        for student in self._in_order(changed):
            self._weighted[student] = with_weights(self._unweighted[student], scheme)

        changed |= self._update_lateness(policy, has_new_work)
        for student in self._in_order(changed):
            self._final[student] = with_lateness(self._weighted[student], self._timeliness[student])

    def _in_order(self, students: set[str]) -> list[str]:
        """List students as their records lie in memory. A large class is worked through much faster in that order."""
        return [student for student in self._records if student in students]

    def _load(self, book: Gradebook) -> tuple[set[str], bool]:
        """Read the records that have changed. Give whose they are, and whether anyone's work has changed."""
        if self._revision < 0:
            return self._load_students(book, None), True
        revised = book.revised_since(self._revision)
        loaded: set[str] = set()
        for student in {student for student, _ in revised}:
            self._records.pop(student, None)
            loaded |= self._load_students(book, student)
        return loaded, any(subject == WORK for _, subject in revised)

    def _load_students(self, book: Gradebook, only: str | None) -> set[str]:
        students, overrides, comments = book.students(only), book.overrides(only), book.comments(only)
        for id_, student in students.items():
            marks = book.marks(id_)
            for mark in marks.latest.values():
                mark.result.feedback = self._feedback.setdefault(mark.result.feedback, mark.result.feedback)
            originals = book.originals(id_).version if id_ in overrides or id_ in comments else ""
            self._records[id_] = StudentRecords(
                student, marks, overrides.get(id_, []), comments.get(id_, []), originals
            )
        return set(students)

    def _holders_of_changed_items(self, rubric: dict[int, RubricItem]) -> set[str]:
        """Give the students who have been given an item that differs in this new rubric."""
        items = _differing(rubric, self._scheme.rubric)
        if not items:
            return set()
        return {
            student
            for student, records in self._records.items()
            if any(items.intersection(override.items) for override in records.overrides)
        }

    def _update_lateness(self, policy: Policy, has_new_work: bool) -> set[str]:
        """Measure lateness again wherever it can have changed. Give the students for whom it has."""
        policy = replace(policy, dropped=[], points={}, by_hand={}, rubric={})
        if has_new_work or policy.zone != self._late_policy.zone:
            students = {id_: records.student for id_, records in self._records.items()}
            self._timings = class_timings(students, lambda id_: self._records[id_].marks, policy)
            affected: Iterable[str] = self._timings
        else:
            affected = self._affected_by(policy)
        self._late_policy = policy

        changed = set()
        for id_ in affected:
            timing, team = self._timings[id_]
            late = lateness(policy, timing, team) if self._records[id_].student.entry else Lateness()
            timeliness = Timeliness(timing, late, extension_of(policy, timing))
            if timeliness != self._timeliness.get(id_):
                self._timeliness[id_] = timeliness
                changed.add(id_)
        return changed

    def _affected_by(self, policy: Policy) -> Iterable[str]:
        """Give those whom a new policy may affect: for an extension or a ruling one group, and otherwise everyone."""
        old = self._late_policy
        if replace(policy, extensions={}, rulings={}) != replace(old, extensions={}, rulings={}):
            return self._timings
        named = _differing(policy.extensions, old.extensions) | _differing(policy.rulings, old.rulings)
        return {mate.student for id_ in named if id_ in self._timings for mate in self._timings[id_].team}


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector. Marks have no cycles, and it would scan a large class's again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _differing(new: Mapping[Key, object], old: Mapping[Key, object]) -> set[Key]:
    return {key for key in new.keys() | old.keys() if new.get(key) != old.get(key)}


def weighted(setup: Setup, policy: Policy) -> list[ExerciseInfo]:
    """Give the exercises as the policy has them: reweighted or dropped, and followed by the parts marked by hand."""
    by_machine = [replace(e, points=policy.points.get(e.name, e.points)) for e in setup.exercises]
    names = {exercise.name for exercise in by_machine}
    by_hand = [ExerciseInfo(name, "", points) for name, points in policy.by_hand.items() if name not in names]
    return [replace(exercise, dropped=exercise.name in policy.dropped) for exercise in by_machine + by_hand]
