"""Looks a person up among a roster's rows, by id, by name, or by mere likeness."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bellmark.intake.roster.groups import Groups
from bellmark.intake.roster.names import loose, share_a_word, squashed, words
from bellmark.intake.roster.row import ID_KINDS, LMS_KINDS, Identity, Row
from bellmark.intake.roster.spreadsheet import tidy

LMS_ALIAS = re.compile(rf"({'|'.join(LMS_KINDS)}):(\d+)")
MOODLE_ALIAS = re.compile(r"(?i)participant[ _](\d+)")


class PersonId(NamedTuple):
    """One of a person's ids."""

    # The LMS whose own number it is. Empty for any other id, whose kind is not known.
    lms: str
    text: str


class RosterIndex:
    """A roster's rows, with what the whole class shows about the kinds of id that it goes by."""

    def __init__(self, rows: Sequence[Row], people: Collection[Identity], layout: str) -> None:
        # The LMS that the download came from, if that is one with numbers of its own.
        self.lms = next((kind for kind in LMS_KINDS if layout.startswith(kind)), "")
        # Of a student's several rows, only the first is kept.
        self.rows = list({row.identity: row for row in reversed(rows)}.values())[::-1]
        self.groups = Groups(self.rows, people)
        self._by_id: dict[tuple[str, str], list[Row]] = defaultdict(list)
        self._by_name: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        self._by_likeness: dict[str, list[Row]] = defaultdict(list)
        for row in self.rows:
            self._add(row)

        ids = [each for person in people for each in self._ids_of(person)]
        # For each kind of column: how many of the class's ids of unknown kind are found in it.
        self._hits = Counter(kind for each in ids if not each.lms for kind in ID_KINDS if self._rows(kind, each.text))
        self._searched_kinds = self._kinds_to_search()
        self._found_kinds = {kind for kind in self._searched_kinds if self._hits[kind]}
        # The kinds of id that a large part of the class goes by.
        self.usual_kinds = {kind for kind in self._found_kinds if self._hits[kind] > max(self._hits.values()) / 2}
        # The columns that hold this LMS's own numbers under another heading, as the names beside them show.
        self.lms_columns = [kind for kind in ("any", "id") if self._names_agree(kind, people)]
        # Whether a column headed just `id` holds most of this LMS's own numbers, even with no names to confirm it.
        numbers = [each.text for each in ids if each.lms == self.lms]
        listed_numbers = [number for number in numbers if self._rows("any", number)]
        self._lists_lms_numbers = len(listed_numbers) > len(numbers) / 2

    def by_id(self, person: Identity) -> list[Row]:
        """Give the rows that have one of a person's ids. Several mean that it is ambiguous."""
        ids = self._ids_of(person)
        in_lms_column = [row for each in ids for row in self._rows(each.lms, each.text)]
        if sure := self._without_moodle_strangers(person, in_lms_column):
            return list(dict.fromkeys(sure))
        found: list[Row] = []
        for each in ids:
            if each.lms:
                rows = self._rows_by_lms_number(person, each.text)
            else:
                rows = self._rows_of_usual_kind(each.text)
                may_be_mistyped = rows and each.text.isdecimal() and all(_are_strangers(person, row) for row in rows)
                if may_be_mistyped:
                    found += self.by_name(person)
            in_same_case = [row for row in rows if any(each.text == own for _, own in row.ids)]
            found += in_same_case or rows
        # A row that has another of the same LMS's numbers is someone else's.
        stated = {each.lms for each in ids}
        return [row for row in dict.fromkeys(found) if not any(kind in stated for kind, _ in row.ids)]

    def by_name(self, person: Identity) -> list[Row]:
        """Give the rows that have a person's name, in any form in which an LMS writes it."""
        return self._by_name.get(words(person.name or person.student), [])

    def similar(self, person: Identity) -> list[Row]:
        """Give the rows whose name or id differs from a person's only in accents, zeros or the like."""
        texts = [person.name, *(each.text for each in self._ids_of(person) if not each.lms)]
        return list(dict.fromkeys(row for text in texts if text for row in self._by_likeness.get(loose(text), [])))

    def contradicts(self, person: Identity, row: Row) -> bool:
        """Say whether a row with a person's name, and none of their ids, has an id of a kind that they have too."""
        kinds = {each.lms for each in self._ids_of(person)}
        has_id_of_unknown_kind = "" in kinds
        if self.lms in kinds:
            kinds.update(self.lms_columns)
        if any("@" in text for text in (person.student, *person.aliases)):
            kinds.add("email")
        if has_id_of_unknown_kind and person.name and words(person.name) != words(person.student):
            kinds |= self._found_kinds - {"email"}
        return any(kind in kinds for kind, _ in row.ids)

    def _add(self, row: Row) -> None:
        for kind, text in row.ids:
            self._by_id[kind, text.casefold()].append(row)
        for key in {loose(text) for text in (*row.ordinary_ids, row.name) if text}:
            self._by_likeness[key].append(row)
        for form in self._forms_of_name(row):
            self._by_name[form].append(row)

    def _kinds_to_search(self) -> list[str]:
        """Choose the columns in which to look for an id of unknown kind.

        A column of an LMS's own numbers counts only if it fits the class best, and then no worse numeric column does.
        """
        numeric = ("id", "any", *LMS_KINDS)
        most_hits = max(self._hits[kind] for kind in numeric)
        best = [kind for kind in numeric if self._hits[kind] == most_hits]
        lms_fits_best = any(kind in LMS_KINDS for kind in best)
        return ["username", "email", *(best if lms_fits_best else ["id", "any"])]

    def _rows(self, kind: str, text: str) -> list[Row]:
        return self._by_id.get((kind, text.casefold()), [])

    def _names_agree(self, kind: str, people: Collection[Identity]) -> bool:
        """Say whether the rows that have the LMS's numbers in this column mostly have those students' names."""
        if not self.lms:
            return False
        agreements = []
        for person in people:
            named = self.by_name(person)
            numbers = [each.text for each in self._ids_of(person) if each.lms == self.lms]
            for row in (row for number in numbers for row in self._rows(kind, number) if row.name):
                agreements.append(row in named if named else share_a_word(person.name, row.name))
        return any(agreements) and agreements.count(True) >= len(agreements) / 2

    def _rows_by_lms_number(self, person: Identity, number: str) -> list[Row]:
        """Find an LMS's own number in the columns whose headings do not say that they hold such numbers."""
        named = self.by_name(person)
        confirmed = [
            row for row in self._rows("any", number) if row in named or (self._lists_lms_numbers and not row.name)
        ]
        numbered = [row for kind in self.lms_columns for row in self._rows(kind, number)]
        numbered = self._without_moodle_strangers(person, numbered)
        # If the number is in one row and the name in another, both are given, so that neither is taken for a match.
        is_conflict = numbered and set(numbered).isdisjoint(named)
        return confirmed + numbered + (named if is_conflict else [])

    def _without_moodle_strangers(self, person: Identity, rows: list[Row]) -> list[Row]:
        """Drop the rows with someone else's name, since in Moodle a team's number can equal a participant's."""
        return [row for row in rows if not _are_strangers(person, row)] if self.lms == "moodle" else rows

    def _rows_of_usual_kind(self, text: str) -> list[Row]:
        """Find an id of unknown kind. One student's username may be another's number: the class's usual kind wins."""
        kinds = [kind for kind in self._searched_kinds if self._rows(kind, text)]
        most_hits = max((self._hits[kind] for kind in kinds), default=0)
        return [row for kind in kinds if self._hits[kind] > most_hits / 2 for row in self._rows(kind, text)]

    def _ids_of(self, person: Identity) -> list[PersonId]:
        """Give a person's ids, with the LMS's own numbers first."""
        texts = [tidy(text) for text in (person.student, *person.aliases) if text]
        numbers = [PersonId(found[1], found[2]) for found in map(LMS_ALIAS.fullmatch, texts) if found]
        numbers += [PersonId("moodle", found[1]) for found in map(MOODLE_ALIAS.fullmatch, texts) if found]
        # An id with no name came from a plain folder, and one that is also an alias came from a roster.
        is_from_lms = self.lms and person.name and person.student not in person.aliases
        if is_from_lms and not numbers and person.student.isdecimal():
            numbers = [PersonId(self.lms, person.student)]
        taken = {each.text for each in numbers}
        others = [PersonId("", text) for text in texts if text.rpartition(":")[2] not in taken]
        return [*dict.fromkeys(numbers), *others]

    def _forms_of_name(self, row: Row) -> set[tuple[str, ...]]:
        """Give the ways in which an LMS may write a row's name: in either order, run together, or beside an id."""
        name, surname = words(row.name), words(row.surname)
        surname_first = surname + name[: len(name) - len(surname)]
        forms = {form for form in (name, surname_first) if form}
        if self.lms == "canvas":
            rotations = {name[i:] + name[:i] for i in range(len(name))}
            forms |= {(squashed("".join(form)),) for form in forms | rotations}
        with_an_id = set()
        for id_ in map(words, row.ordinary_ids):
            for form in forms:
                with_an_id |= {form + id_, id_ + form}
        return forms | with_an_id


def _are_strangers(person: Identity, row: Row) -> bool:
    """Say whether both have real names, and those share no word."""
    ours, theirs = set(words(person.name)), set(words(row.name))
    is_anonymous = "participant" in ours | theirs
    return bool(ours and theirs) and not is_anonymous and ours.isdisjoint(theirs)
