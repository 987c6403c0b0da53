"""Students who went wrong in the same way in one exercise, and can be marked at once."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, get_args

from bellmark.errors import InputError
from bellmark.gradebook.marks import ClassMarks, StudentMarks, class_marks
from bellmark.gradebook.store import Gradebook
from bellmark.gradebook.typed import ClassList, no_such
from bellmark.marking.result import FAILURES, ExerciseResult

# What the students of a group share, from the most informative to the least.
Likeness = Literal["mistake", "fix", "behaviour"]


@dataclass
class AnswerGroup:
    # Its name in searches, addresses and commands. It is the same from one run to the next.
    tag: str
    likeness: Likeness
    exercise: str
    title: str
    # A mistake's advice, the first student's fix as a diff, or what that student is told.
    text: str
    students: list[StudentMarks] = field(default_factory=list)

    @property
    def marked(self) -> int:
        """How many have a person's mark for the exercise."""
        return sum(self.exercise in student.overrides for student in self.students)


def answer_groups(marks: ClassMarks) -> list[AnswerGroup]:
    """Give the groups, largest first."""
    advice = {exercise.name: exercise.advice for exercise in marks.exercises}
    groups: dict[str, AnswerGroup] = {}
    for student in marks.students:
        for likeness, tag, result in memberships(student):
            if tag not in groups:
                groups[tag] = _group(likeness, tag, student, result, advice[result.name])
            groups[tag].students.append(student)
    return sorted(groups.values(), key=lambda group: -len(group.students))


def without_repeats(groups: list[AnswerGroup]) -> list[AnswerGroup]:
    """Of the groups that have the same students for an exercise, keep only the most informative."""
    best: dict[tuple[str, ...], str] = {}
    for group in sorted(groups, key=lambda group: get_args(Likeness).index(group.likeness)):
        best.setdefault((group.exercise, *(student.student for student in group.students)), group.tag)
    kept = set(best.values())
    return [group for group in groups if group.tag in kept]


def group_tagged(marks: ClassMarks, tag: str) -> AnswerGroup:
    groups = {group.tag: group for group in answer_groups(marks)}
    if tag not in groups:
        raise InputError(f"{no_such('group', tag, groups)} `bellmark groups` lists them.")
    return groups[tag]


def members_of(book: Gradebook, tag: str, exceptions: Iterable[str]) -> tuple[str, list[str]]:
    """Give a group's exercise, and the ids of its students but for the exceptions."""
    group = group_tagged(class_marks(book), tag)
    left_out = set(map(ClassList(book).find, exceptions))
    students = [student.student for student in group.students]
    if strangers := left_out.difference(students):
        raise InputError(f"{min(strangers)} is not in the group {tag}, so cannot be left out of it.")
    if left_out == set(students):
        raise InputError(f"That leaves nobody in the group {tag}.")
    return group.exercise, [student for student in students if student not in left_out]


def memberships(student: StudentMarks) -> Iterator[tuple[Likeness, str, ExerciseResult]]:
    """Give the likeness and the tag of each group that a student is in, with the result that puts them there."""
    for result in student.result.exercises:
        if fix := student.fixes.get(result.name):
            yield "fix", _tag(result.name, "fix", fix.key), result
        if result.mistake:
            yield "mistake", "-".join(f"{result.name}:{result.mistake}".split()), result
        elif result.status in FAILURES:
            # Failures are alike if they gave the same public answers or, where there are none, get the same feedback.
            yield "behaviour", _tag(result.name, "alike", result.behaviour or result.feedback), result


def _group(
    likeness: Likeness, tag: str, student: StudentMarks, result: ExerciseResult, advice: dict[str, str]
) -> AnswerGroup:
    if likeness == "fix":
        return AnswerGroup(tag, likeness, result.name, "the same fix", student.fixes[result.name].diff)
    if result.mistake:
        text = advice.get(result.mistake) or result.feedback.partition("\n")[0]
        return AnswerGroup(tag, likeness, result.name, result.mistake, text)
    return AnswerGroup(tag, likeness, result.name, result.state, result.feedback)


@lru_cache(1 << 14)
def _tag(exercise: str, word: str, shared: str) -> str:
    return "-".join(f"{exercise}:{word} {hashlib.sha256(shared.encode()).hexdigest()[:10]}".split())
