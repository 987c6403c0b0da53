"""Decides which work is a group's, by the roster's `group` column."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from bellmark.intake.roster.names import squashed, words
from bellmark.intake.roster.row import Identity, Row

GAP = re.compile(r"[-_ ]+")


class Groups:
    """The roster's groups, to be looked up by the name under which work was handed in."""

    def __init__(self, rows: Iterable[Row], people: Iterable[Identity]) -> None:
        self._members: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for row in rows:
            if row.group:
                self._members[words(row.group)].append(row)
        # Canvas writes `Team Red` as `teamred`, and GitHub as `team-red`.
        self._by_letters: dict[str, list[list[Row]]] = defaultdict(list)
        for name, members in self._members.items():
            self._by_letters[squashed("".join(name))].append(members)
        # The words with which most folders' names begin or end.
        folders = [person.student for person in people if self._members and not person.name]
        self._beginnings = _usual(map(_beginnings, folders), len(folders))
        # A single folder shows no pattern, so expect GitHub's, in which the assignment's name comes first.
        self._endings = _usual(map(_endings, folders), len(folders)) if len(folders) > 1 else set()

    def named(self, person: Identity) -> list[Row]:
        """Give the members of the group whose name this work has."""
        return self._called(person.name or person.student)

    def named_in_part(self, person: Identity) -> list[Row]:
        """Give the members of the group whose name remains once a part that most folders share, as `hw1-`, is cut."""
        if person.name or not self._members:
            return []
        folder = person.student
        starts = [0, *map(len, self._beginnings.intersection(_beginnings(folder)))]
        ends = [len(folder) - len(ending) for ending in ("", *self._endings.intersection(_endings(folder)))]
        cores = sorted(folder[start:end] for start in starts for end in ends)
        for core in sorted(cores, key=len, reverse=True):
            if team := self._called(core):
                return team
        return []

    def mates_of_sole_uploaders(self, with_work: Collection[Row]) -> list[Row]:
        """Give the members of groups in which just one handed in, if most groups did so. It may be everyone's work."""
        teams = [team for team in self._members.values() if len(team) > 1]
        uploads = [sum(row in with_work for row in team) for team in teams]
        with_one = [team for team, count in zip(teams, uploads) if count == 1]
        with_several = [team for team, count in zip(teams, uploads) if count > 1]
        return [row for team in with_one for row in team] if len(with_one) > len(with_several) else []

    def _called(self, name: str) -> list[Row]:
        """Give the members of the group with this name, or of the only group with the same letters and digits."""
        if exact := self._members.get(words(name)):
            return exact
        alike = self._by_letters.get(squashed(name), []) if squashed(name) else []
        return alike[0] if len(alike) == 1 else []


def _beginnings(folder: str) -> list[str]:
    return [folder[: gap.end()] for gap in GAP.finditer(folder)]


def _endings(folder: str) -> list[str]:
    return [folder[gap.start() :] for gap in GAP.finditer(folder)]


def _usual(affixes: Iterable[list[str]], folders: int) -> set[str]:
    """Keep the affixes that at least half of the folders have, and more than one if there are several."""
    counts = Counter(affix for own in affixes for affix in own)
    return {affix for affix, count in counts.items() if count >= max(folders / 2, min(folders, 2))}
