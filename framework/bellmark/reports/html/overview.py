"""The class as a whole: what the front page of the report, and of the workbench, says."""

import statistics
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from bellmark.gradebook.groups import answer_groups
from bellmark.gradebook.marks import ClassMarks, StudentMarks
from bellmark.gradebook.standing import Cause, Concern

BANDS = 10


class Remedy(NamedTuple):
    title: str
    # The next step at the command line.
    step: str


# In the order in which it is best to deal with them.
REMEDIES: dict[Cause, Remedy] = {
    "unmatched": Remedy("Work that matches no row of the roster", "Say whose it is with `bellmark link`."),
    "no_work": Remedy(
        "In the roster, and may have handed something in",
        "Find the work and `bellmark link` or `bellmark grade` it, or give 0 with `bellmark override`.",
    ),
    "unclear_work": Remedy(
        "Work that could not be marked as it is",
        "Pick a version with `bellmark choose`, grade a folder with the right files, or use `bellmark override`.",
    ),
    "grader_error": Remedy("The grader failed", "Fix the grader and run `bellmark grade` again."),
    "old_result": Remedy("Not graded as things now stand", "Run `bellmark grade` again, on all of the work."),
    "old_override": Remedy("Marked by a person before the files changed", "Repeat or withdraw `bellmark override`."),
    "old_comment": Remedy("Commented on before the files changed", "Repeat or remove it with `bellmark comment`."),
    "lateness": Remedy("Lateness in doubt", "Settle it with `bellmark policy --days-late`, or `--confirm-lateness`."),
    "by_hand": Remedy("To mark by hand", "Mark it in `bellmark serve`, or with `bellmark override`."),
}


@dataclass
class SharedConcern:
    """A concern, with all the students who have it."""

    concern: Concern
    students: list[StudentMarks] = field(default_factory=list)

    @property
    def remedy(self) -> Remedy:
        return REMEDIES[self.concern.cause]


class Overview:
    """The figures and lists of the front page."""

    def __init__(self, marks: ClassMarks) -> None:
        students = marks.students
        self.size = len(students)
        self.missing = [student for student in students if not student.handed_in and not student.concerns]
        self.handed_in = sum(student.handed_in for student in students)
        self.waiting = sum(bool(student.concerns) for student in students)
        self.concerns = _shared_concerns(students)
        self.packages = marks.lost_to_packages()
        groups = answer_groups(marks)
        self.mistakes = [group for group in groups if group.likeness == "mistake"]
        self.fixes = [group for group in groups if group.likeness == "fix"]
        self.unrecognised = [group for group in groups if group.likeness == "behaviour"]
        self.statuses = _statuses(marks)
        self.totals = [s.total for s in students if s.handed_in and s.total is not None and not s.is_unconfirmed]
        self.full_marks = sum(total >= marks.max_score for total in self.totals)
        self.median = statistics.median(self.totals) if self.totals else None
        self.mean = statistics.fmean(self.totals) if self.totals else None
        bands = Counter(_band(total, marks.max_score) for total in self.totals)
        self.spread = [bands[band] for band in range(BANDS)]


def _band(total: float, max_score: float) -> int:
    """Give which tenth of the scale a total is in. The last has full marks too, and extra credit."""
    rounding_slack = 1e-9
    return min(int(BANDS * total / (max_score or 1) + rounding_slack), BANDS - 1)


def _shared_concerns(students: list[StudentMarks]) -> list[SharedConcern]:
    shared: dict[object, SharedConcern] = {}
    for student in students:
        for concern in student.concerns:
            key = concern.cause, concern.text, *concern.exercises
            if key not in shared:
                shared[key] = SharedConcern(concern)
            shared[key].students.append(student)
    order = list(REMEDIES)
    return sorted(shared.values(), key=lambda each: (order.index(each.concern.cause), -len(each.students)))


def _statuses(marks: ClassMarks) -> dict[str, Counter[str]]:
    """Count the machine's verdicts on each exercise, of those who handed in and have a number."""
    results = (result for student in marks.students if student.handed_in for result in student.result.exercises)
    statuses: dict[str, Counter[str]] = {exercise.name: Counter() for exercise in marks.exercises}
    for (name, status), count in Counter((r.name, r.status) for r in results if r.score is not None).items():
        statuses[name][status] = count
    return statuses
