"""Matches the students of a term's gradebooks, in which one student may go by several ids."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bellmark.errors import InputError
from bellmark.gradebook.marks import ClassMarks, StudentMarks
from bellmark.intake.roster.names import anagram, share_a_word, words

# Moodle numbers the participants of each assignment afresh.
PARTICIPANT = re.compile(r"(?i)(?:participant |moodle:)(\d+)")


class Appearance(NamedTuple):
    """A student as one gradebook has them."""

    marks: StudentMarks
    # The ids that are the student's for the whole term.
    ids: list[str]


@dataclass(eq=False, slots=True)
class TermMember:
    """One student of the term."""

    # By the position of the gradebook.
    appearances: dict[int, Appearance] = field(default_factory=dict)
    # Why a gradebook that lacks this student may have their work under another id.
    doubt: str = ""

    def marks_in(self, position: int) -> StudentMarks | None:
        return self.appearances[position].marks if position in self.appearances else None

    @property
    def ids(self) -> list[str]:
        return [id_ for each in self.appearances.values() for id_ in each.ids]

    @property
    def student(self) -> str:
        """The first id that is the student's for the whole term, or else their name."""
        for each in self.appearances.values():
            if each.ids:
                return each.ids[0]
        first = next(iter(self.appearances.values())).marks
        return first.name or first.student

    @property
    def name(self) -> str:
        """The first name of several words, or else the longest."""
        longest = ""
        for each in self.appearances.values():
            if " " in each.marks.name:
                return each.marks.name
            longest = max(longest, each.marks.name, key=len)
        return longest

    @property
    def section(self) -> str:
        """The latest section that any gradebook gives."""
        for each in reversed(self.appearances.values()):
            if each.marks.section:
                return each.marks.section
        return ""


def term_class(gradebooks: Sequence[ClassMarks]) -> list[TermMember]:
    """Match each gradebook to those before it: by its own ids, then by any id, and then by name."""
    members: list[TermMember] = []
    for at, marks in enumerate(gradebooks):
        unplaced = [Appearance(student, _lasting_ids(student)) for student in marks.students]
        for keys_of in _own_id, _all_ids, _whole_name:
            if members and unplaced:
                unplaced = _place(unplaced, at, members, keys_of)
        has_nobody_in_common = len(unplaced) == len(marks.students)
        if has_nobody_in_common and len(members) > 2 and len(unplaced) > 2:
            raise InputError(
                f"No student of {marks.folder} is in the gradebooks before it, so it has other ids or another class. "
                "Grade each assignment with the same --roster."
            )
        members += [TermMember({at: student}) for student in unplaced]
    _doubt_lookalikes([member for member in members if len(member.appearances) < len(gradebooks)])
    return members


def _place(
    students: list[Appearance], at: int, members: list[TermMember], keys_of: Callable[[Appearance], list[str]]
) -> list[Appearance]:
    """Join a student to a member where they share a key, and neither shares one with anyone else. Give the rest."""
    holders: dict[str, set[TermMember]] = defaultdict(set)
    for member in members:
        if at not in member.appearances:
            for appearance in member.appearances.values():
                for key in keys_of(appearance):
                    holders[key].add(member)

    are_different = _differ_in_id if keys_of is _whole_name else _differ_in_name
    candidates: dict[TermMember, list[Appearance]] = defaultdict(list)
    for student in students:
        fits = [*{member for key in keys_of(student) for member in holders.get(key, ())}]
        if len(fits) == 1 and not are_different(student, fits[0]):
            candidates[fits[0]].append(student)

    placed = set()
    for member, fitting in candidates.items():
        if len(fitting) == 1:
            member.appearances[at] = fitting[0]
            placed.add(fitting[0].marks.student)
    return [student for student in students if student.marks.student not in placed]


def _differ_in_id(student: Appearance, member: TermMember) -> bool:
    """Tell whether two of the same name are namesakes: both have ids, and those did not match."""
    return bool(student.ids and member.ids)


def _differ_in_name(student: Appearance, member: TermMember) -> bool:
    """Tell whether two share only a number, and no word of their names. Two kinds of id may have the same number."""
    name, other_name = student.marks.name, member.name
    if name == other_name or not name or not other_name:
        return False
    shared = set(_all_ids(student)).intersection(map(str.casefold, member.ids))
    if not all(id_.isdecimal() for id_ in shared):
        return False
    return not (share_a_word(name, other_name) or share_a_word(other_name, name))


def _lasting_ids(student: StudentMarks) -> list[str]:
    """Give a student's ids but for Moodle's participant number, in any of the forms in which it is written."""
    ids = [student.student, *student.aliases]
    for found in filter(None, map(PARTICIPANT.fullmatch, ids.copy())):
        ids = [id_ for id_ in ids if id_ not in (found[0], found[1])]
    return ids


def _own_id(student: Appearance) -> list[str]:
    return [student.marks.student] if student.marks.student in student.ids else []


def _all_ids(student: Appearance) -> list[str]:
    return [id_.casefold() for id_ in student.ids]


def _whole_name(student: Appearance) -> list[str]:
    return [" ".join(words(student.marks.name))] if student.marks.name else []


def _doubt_lookalikes(partial: list[TermMember]) -> None:
    """Mark pairs that may be one student: alike in name or id, and never in the same gradebook."""
    alike: dict[str, list[TermMember]] = defaultdict(list)
    for member in partial:
        bare_id = member.student.casefold().partition("@")[0].lstrip("0")
        for key in {anagram(member.name), bare_id} - {""}:
            alike[key].append(member)
    for members in alike.values():
        for member in members:
            others = [each for each in members if each.appearances.keys().isdisjoint(member.appearances)]
            if others:
                who = others[0].student
                member.doubt = f"This may be the same student as {who}. Grade with a roster that has both ids."
