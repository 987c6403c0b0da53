"""Decides which row of a roster is which student. What is ambiguous, or merely similar, is no match."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bellmark.intake.roster.index import RosterIndex
from bellmark.intake.roster.names import anagram, loose, share_a_word, squashed
from bellmark.intake.roster.row import Identity, Row

__all__ = ["Matching", "Row", "match"]

# A shorter part of a name turns up in other people's by chance.
TELLING_LETTERS = 3
# What a spreadsheet makes of an id that it takes for a number: `1.23E+11` or `5001.0`.
SPOILT_ID = re.compile(r"(?i)\d([.,]\d+)?e\+\d+|\d+[.,]0+")


@dataclass
class Matching:
    """The outcome of matching a class to a roster. Its mappings are by student."""

    rows: dict[str, Row] = field(default_factory=dict)
    # For work handed in under a group's name: the members' rows that have no work of their own.
    teams: dict[str, list[Row]] = field(default_factory=dict)
    # Why a student has no row.
    unmatched: dict[str, str] = field(default_factory=dict)
    # The rows of those who handed in nothing.
    absent: list[Row] = field(default_factory=list)
    # Rows that may be an unmatched student's. These must not be taken for missing.
    doubtful: list[Row] = field(default_factory=list)


class _Fit(NamedTuple):
    """A student who fits a row."""

    student: str
    # Otherwise they fit it by name alone.
    is_by_id: bool


def match(rows: Sequence[Row], people: Iterable[Identity], layout: str = "") -> Matching:
    """Match the whole class at once. `layout` names the layout of the download that the people come from."""
    return _Matcher(rows, people, layout).run()


class _Matcher:
    def __init__(self, rows: Sequence[Row], people: Iterable[Identity], layout: str) -> None:
        self._people = {person.student: person for person in people}
        self._index = RosterIndex(rows, self._people.values(), layout)
        self._found = Matching()
        self._fits: dict[Row, list[_Fit]] = defaultdict(list)
        # The members for work that has a group's name inside its own, such as `hw1-alpha`.
        self._guessed_teams: dict[str, list[Row]] = {}
        # The rows to which someone's work may belong.
        self._possible_owners: set[Row] = set()

    def run(self) -> Matching:
        for person in self._people.values():
            self._look_up(person)
        self._settle_fits()
        self._settle_guessed_teams()
        self._settle_teams()
        self._sort_rows_without_work()
        return self._found

    def _look_up(self, person: Identity) -> None:
        """Note the row or the group that one person fits, or why they fit none."""
        index, found, student = self._index, self._found, person.student
        by_id, by_name = index.by_id(person), index.by_name(person)
        candidates = by_id or [row for row in by_name if not index.contradicts(person, row)]
        team = index.groups.named(person)
        # An LMS gives a group's work one member's id, so there the group's name wins. For a plain folder, an id does.
        if team and not by_name and (person.name or not by_id):
            found.teams[student] = team
            self._possible_owners.update(team)
        elif len(candidates) == 1:
            self._fits[candidates[0]].append(_Fit(student, is_by_id=bool(by_id)))
            self._possible_owners.update(candidates)
        elif not (candidates or by_name) and (team := index.groups.named_in_part(person)):
            self._guessed_teams[student] = team
            self._possible_owners.update(team)
        elif near := candidates or by_name or index.similar(person):
            places = " or ".join(f"{row} on line {row.line}" for row in near[:3])
            found.unmatched[student] = f"could be {places}" if candidates else f"is only like {places}"
            self._possible_owners.update(near)
        else:
            found.unmatched[student] = "is in no row"

    def _settle_fits(self) -> None:
        """Give each row to the only student who fits it, or to the only one who fits it by id."""
        for row, fits in self._fits.items():
            best = [fit for fit in fits if fit.is_by_id] or fits
            for fit in fits:
                if best == [fit]:
                    self._found.rows[fit.student] = row
                else:
                    self._found.unmatched[fit.student] = f"is not the only one who could be {row} on line {row.line}"

    def _settle_guessed_teams(self) -> None:
        """Accept each guessed group, unless most of its members have work of their own: then it is a section."""
        with_work = set(self._found.rows.values())
        for student, team in self._guessed_teams.items():
            if len(with_work.intersection(team)) > len(team) / 2:
                self._found.unmatched[student] = f"is only like the group {team[0].group}"
            else:
                self._found.teams[student] = team

    def _settle_teams(self) -> None:
        """Give a group's work to those of its members who have no other."""
        found = self._found
        works = Counter(self._rows_with_work())
        for student, team in list(found.teams.items()):
            found.teams[student] = [row for row in team if works[row] == 1]
            if not found.teams[student]:
                del found.teams[student]
                found.unmatched[student] = "is a group whose members have other work here"

    def _sort_rows_without_work(self) -> None:
        """Sort the rows that got no work into the absent, and those to whom some work may yet belong."""
        found = self._found
        taken = set(self._rows_with_work())
        left = [row for row in self._index.rows if row not in taken]
        strays = [self._people[student] for student in found.unmatched]
        roster_has_other_ids = not taken and len(strays) > 1
        if roster_has_other_ids or self._has_unlisted_groups():
            found.doubtful = left
            return
        uploaders = {row for student, row in found.rows.items() if not self._people[student].group}
        self._possible_owners.update(self._index.groups.mates_of_sole_uploaders(uploaders))
        self._possible_owners.update(_may_own_strays(left, strays, self._index))
        found.doubtful = [row for row in left if row in self._possible_owners]
        found.absent = [row for row in left if row not in self._possible_owners]

    def _rows_with_work(self) -> list[Row]:
        """Give each row once for each piece of work that it has."""
        return [*self._found.rows.values(), *(row for team in self._found.teams.values() for row in team)]

    def _has_unlisted_groups(self) -> bool:
        """Say whether some work seems to be of a group that the roster does not list, so anyone may be a member.

        Canvas gives a group's work under the group's name and one member's id.
        """
        if self._index.lms != "canvas" or any(row.group for row in self._index.rows):
            return False
        names = [(self._people[student].name, row.name) for student, row in self._found.rows.items()]
        return any(ours and theirs and not share_a_word(ours, theirs) for ours, theirs in names)


def _may_own_strays(rows: list[Row], strays: list[Identity], index: RosterIndex) -> list[Row]:
    """Pick the rows that resemble some unmatched work's name or id, or that cannot be compared with those."""
    if not strays:
        return []
    texts = [text for person in strays for text in (person.student, person.name, *person.aliases) if text]
    all_letters = " ".join(squashed(loose(text)) for text in texts)
    anagrams = set(map(anagram, texts))
    are_all_named = all(person.name for person in strays)

    def resembles(row: Row) -> bool:
        ids = [squashed(loose(text)) for text in row.ordinary_ids]
        parts = [part for part in (*ids, *loose(row.name).split()) if len(part) >= TELLING_LETTERS]
        is_anagram = any(anagram(text) in anagrams for text in (*ids, row.name) if text)
        return is_anagram or any(part in all_letters for part in parts)

    def may_own(row: Row) -> bool:
        kinds = {kind for kind, text in row.ids if not SPOILT_ID.fullmatch(text)}
        if are_all_named and kinds & {index.lms, *index.lms_columns}:
            return False  # the row has the LMS's own number, and no work has that number
        can_be_compared = kinds & index.usual_kinds or (are_all_named and row.name)
        return not can_be_compared or resembles(row)

    return list(filter(may_own, rows))
