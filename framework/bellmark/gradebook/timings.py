"""Gathers what the download and the roster say about when each piece of work came in."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from bellmark.gradebook.lateness import Timing, zoned
from bellmark.gradebook.records import Marks, Person, Policy, Student


class TeamTiming(NamedTuple):
    own: Timing
    # Everyone who shares the work, this student too.
    team: list[Timing]


def class_timings(
    students: dict[str, Student], marks_of: Callable[[str], Marks], policy: Policy
) -> dict[str, TeamTiming]:
    """Give the timing of each student, with those of the group that shares the work."""
    teams: dict[tuple[str, str], list[Timing]] = defaultdict(list)
    for id_, student in students.items():
        entry = student.entry or Person(id_)
        key = (entry.group, "") if entry.group else ("", id_)
        teams[key].append(_own_timing(student, entry, marks_of(id_)))
    return {timing.student: TeamTiming(timing, team) for team in teams.values() for timing in _shared(team, policy)}


def _own_timing(student: Student, entry: Person, marks: Marks) -> Timing:
    """Take the time of submission from the download or, if that has none, from the roster."""
    listed, version = student.listed or Person(student.student), marks.work_version
    timing = Timing(student.student, entry.submitted_at, entry.late, version=version)
    timing = replace(timing, extension=listed.extension, extension_text=listed.extension_text)
    if entry.submitted_at or not student.entry:
        return timing
    doubt = ""
    if student.timed_version not in ("", version):
        doubt = "The work has changed since the roster gave its time of submission."
    elif student.may_have_time:
        doubt = "The roster has a time of submission that may be this student's."
    return replace(timing, submitted_at=listed.submitted_at, is_day_only=listed.is_day_only, doubt=doubt)


def _shared(team: list[Timing], policy: Policy) -> list[Timing]:
    """Give every member the latest time that any of them has, since they handed in the same upload."""
    if len(team) == 1:
        return team
    timed = {zoned(policy, each.submitted_at): each for each in reversed(team) if each.submitted_at}
    if not timed:
        return team
    last = timed[max(timed)]
    return [
        replace(each, submitted_at=last.submitted_at, is_day_only=last.is_day_only, doubt=last.doubt) for each in team
    ]
