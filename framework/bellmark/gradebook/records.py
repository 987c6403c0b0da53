"""What a gradebook stores, as JSON. Released gradebooks must stay readable: add fields only with defaults."""

import hashlib
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from bellmark.marking.fixes.record import Fix
from bellmark.marking.result import ExerciseResult
from bellmark.text import number

# What a comment is on: an exercise, or else a file and a line.
CommentPlace = tuple[str, str, int]


class ExerciseInfo(msgspec.Struct):
    """What the gradebook keeps of an exercise, so that reports need no plugin."""

    name: str
    # The stub's file. It is empty for a part that is marked by hand.
    file: str
    points: float
    # The advice for each known mistake, by its name.
    advice: dict[str, str] = {}
    # Identifies the grader that the latest run of this exercise used.
    fingerprint: str = ""
    # A dropped exercise counts towards no total.
    dropped: bool = False


class Setup(msgspec.Struct):
    """What is being graded."""

    name: str
    # The name of an installed assignment. For a file this is empty, and `paths` has its relative and absolute paths.
    installed: str
    paths: list[str]
    # False for a file that staff did not name, but that was found in the current folder.
    trusted: bool
    # The seed of the hidden cases. It is text because JSON's numbers are too small.
    secret: str
    # The exercises that some run has graded, and the names of those that none has.
    exercises: list[ExerciseInfo] = []
    ungraded: list[str] = []
    # What the ungraded ones are worth.
    ungraded_points: float = 0
    stubs: dict[str, str] = {}
    # The kind of download, such as `canvas`, and why each of its paths that is nobody's work was ignored.
    layout: str = ""
    ignored: dict[str, str] = {}
    # The parts that the assignment's notebooks say are marked by hand, with their points.
    by_hand: dict[str, float] = {}


class Run(msgspec.Struct):
    """One run of `grade`, with what is needed to reproduce its marks."""

    started: datetime
    versions: dict[str, str]
    # The text of the assignment's file.
    assignment: str
    secret: str
    isolated: bool


class Person(msgspec.Struct, omit_defaults=True):
    """What a download, or a roster, says about a student."""

    student: str
    name: str = ""
    aliases: list[str] = []
    group: str = ""
    submitted_at: datetime | None = None
    late: bool | None = None
    upload: int = 0
    # These four come only from a roster.
    is_day_only: bool = False
    extension: datetime | None = None
    extension_text: str = ""
    section: str = ""
    # The name of each uploaded file, by the LMS's number for it.
    uploads: dict[int, str] = {}


class Student(msgspec.Struct, omit_defaults=True):
    """One entry of the class list."""

    student: str
    # A safe file name, without an ending, that no other student has.
    stem: str = ""
    # As the download has it. None for someone who handed in nothing.
    entry: Person | None = None
    # As the roster has it.
    listed: Person | None = None
    # Why the download and the roster could not be matched.
    doubt: str = ""
    # The version of the files that the roster's time of submission belongs to, if that is known.
    timed_version: str = ""
    # This work matches no row of the roster, but a row without work has a time of submission, which may be its own.
    may_have_time: bool = False


class Mark(msgspec.Struct):
    """The machine's result for one exercise, with what it was made from."""

    result: ExerciseResult
    # The submission's digest, the grader's fingerprint and the number of the run.
    digest: str
    fingerprint: str
    run: int
    # For staff only: a change that makes the code pass.
    fix: Fix | None = None
    # The search for a fix has been made, whether or not it found one.
    searched: bool = False


class Marks(msgspec.Struct, omit_defaults=True):
    """The machine's marks for one student, and a description of the files that were read last."""

    # The files' `Submission.digest`, and what the student is told about how they were read.
    digest: str = ""
    notes: list[str] = []
    # By exercise.
    latest: dict[str, Mark] = {}
    # The last mark with a number, for each exercise whose latest has none.
    earlier: dict[str, Mark] = {}
    # The files' `Submission.version`. The oldest gradebooks have none.
    version: str = ""
    # The download or folder that they were in, relative to the gradebook's folder.
    source: str = ""
    # The exercises that were looked for in them.
    wanted: list[str] = []
    # The versions and digests of all the files that have been replaced.
    replaced: list[str] = []
    # A download that may have newer files, which a run was stopped before reading.
    unread_source: str = ""

    @property
    def work_version(self) -> str:
        """What identifies the files to an override, a comment or a ruling on lateness."""
        return self.version or self.digest

    def is_for(self, version: str, digest: str) -> bool:
        return version == self.version or digest == self.digest

    def is_outdated(self, setup: Setup) -> bool:
        """Tell whether any mark is from an earlier version of its grader."""
        marked = (exercise for exercise in setup.exercises if exercise.name in self.latest)
        return any(self.latest[exercise.name].fingerprint != exercise.fingerprint for exercise in marked)

    def add(self, mark: Mark) -> None:
        name = mark.result.name
        if mark.result.score is not None:
            self.earlier.pop(name, None)
        elif name in self.latest and self.latest[name].result.score is not None:
            self.earlier[name] = self.latest[name]
        self.latest[name] = mark

    def standing(self, name: str) -> Mark | None:
        """Give the mark that counts: the latest or, where the grader failed, an earlier one for the same files."""
        latest = self.latest.get(name)
        if latest and latest.result.status == "grader_error":
            earlier = self.earlier.get(name)
            if earlier and earlier.digest == latest.digest:
                return earlier
        return latest


class Override(msgspec.Struct):
    """A mark that a person gave. It takes the place of the machine's."""

    exercise: str
    # None withdraws the one before.
    points: float | None
    # What the exercise was worth then. The override keeps its share when that changes.
    out_of: float
    reason: str
    author: str
    at: datetime
    # The student's `Marks.work_version` then.
    digest: str = ""
    # The rubric's items, whose points are added to `points`.
    items: list[int] = []
    # The version of the student's originals then. None where that was not recorded.
    originals: str | None = None
    # The number of the change that made it.
    change: int = 0


def overrides_in_force(history: list[Override]) -> dict[str, Override]:
    """Give the latest override of each exercise, unless it was withdrawn."""
    latest = {override.exercise: override for override in history}
    return {name: override for name, override in latest.items() if override.points is not None}


class Comment(msgspec.Struct):
    """What a person wrote for a student to read: on an exercise, or else on a line of a file."""

    exercise: str
    file: str
    line: int
    # Empty withdraws the one before.
    text: str
    author: str
    at: datetime
    # The versions of the student's files and originals then.
    digest: str
    originals: str
    # It was given with an override.
    is_on_mark: bool = False
    change: int = 0

    @property
    def place(self) -> CommentPlace:
        return self.exercise, self.file, self.line


def comments_in_force(history: list[Comment]) -> list[Comment]:
    """Give the latest comment at each place, unless it was removed."""
    latest = {comment.place: comment for comment in history}
    return [latest[place] for place in sorted(latest) if latest[place].text]


class RubricItem(msgspec.Struct):
    exercise: str
    # Students read it.
    text: str
    # Below 0 for points that are taken off.
    points: float
    # What the exercise was worth then. The item keeps its share when that changes.
    out_of: float

    @property
    def signed_points(self) -> str:
        return ("+" if self.points > 0 else "") + number(self.points)

    @property
    def label(self) -> str:
        return f"{self.signed_points} {self.text}"

    def worth(self, points: float) -> "RubricItem":
        """Give this item as it is when the exercise is worth so many points."""
        return RubricItem(self.exercise, self.text, round(self.points / self.out_of * points, 6), points)


class Original(msgspec.Struct):
    """A document that a marker may want to read as it was handed in: a notebook, a text or a picture."""

    name: str
    # Empty if it was too large, or could not be read.
    digest: str
    # The latest upload does not have it.
    is_earlier: bool = False


class Originals(msgspec.Struct):
    files: list[Original] = []
    # The LMS's number and time for the latest upload that had any documents.
    upload: int = 0
    submitted_at: datetime | None = None

    @property
    def version(self) -> str:
        digests = sorted({file.digest for file in self.files})
        return hashlib.sha256(" ".join(digests).encode()).hexdigest() if digests else ""


class StudentRecords(NamedTuple):
    """All that one student's marks are worked out from."""

    student: Student
    marks: Marks
    overrides: list[Override]
    comments: list[Comment]
    # The version of the originals.
    originals: str


class Link(msgspec.Struct):
    """The row of the roster that a person says some work belongs to. Empty for no row."""

    student: str = ""
    name: str = ""


class ChosenFiles(msgspec.Struct):
    """The file that a person says counts for each exercise. It holds for this version of the student's files."""

    version: str
    homes: dict[str, str]


class PolicyEdit(msgspec.Struct):
    """One value of the policy that a change replaced. `before` and `after` are JSON's plain values."""

    field: str
    # Empty unless the field is a mapping.
    key: str
    before: Any
    after: Any


class StaffChange(msgspec.Struct):
    """One thing that a person did. The overrides and comments that it made have its number."""

    number: int
    author: str
    at: datetime
    summary: str = ""
    edits: list[PolicyEdit] = []
    # It cannot be undone.
    is_final: bool = False
    undone_by: int = 0


class Ruling(msgspec.Struct):
    """How late a person says that work is. It holds for this version of the files and this deadline."""

    days: int
    version: str
    deadline: datetime | None


class Policy(msgspec.Struct):
    """What staff have decided for the class. It is applied each time that marks are read."""

    dropped: list[str] = []
    # What an exercise is worth, where that is not what the assignment says.
    points: dict[str, float] = {}
    # Parts that a person marks, with what each is worth.
    by_hand: dict[str, float] = {}
    deadline: datetime | None = None
    # The zone of the deadline, and of any time that has none.
    zone: str = ""
    grace_minutes: float = 0
    # Percent of the student's points, for each day begun and at most.
    late_penalty: float = 0
    max_penalty: float = 100
    # Students' own deadlines.
    extensions: dict[str, datetime] = {}
    # The deadline before it was ever moved.
    first_deadline: datetime | None = None
    # The deadline was taken back, so not even an LMS's marker makes anyone late.
    deadline_removed: bool = False
    rulings: dict[str, Ruling] = {}
    # The items of all exercises, by number.
    rubric: dict[int, RubricItem] = {}
