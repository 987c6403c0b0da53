"""Brings the class list up to date from a download and the roster."""

import dataclasses

from bellmark.gradebook.records import Person, Student
from bellmark.gradebook.store import Gradebook
from bellmark.gradebook.text import FileNames
from bellmark.intake.entry import Download, Entry
from bellmark.intake.matching import Matching, Row, match


def enrol(book: Gradebook, download: Download, roster: list[Row] | None) -> list[Entry]:
    """Gives the entries to grade. The gradebook remembers the last roster."""
    if roster:
        book.put_setting("roster", roster)
    rows = roster or book.setting("roster", list[Row])
    before = book.students()
    entries = {_storable(entry.student): entry for entry in download.entries}
    # A group's members are matched through the group's entry, where that is here.
    newcomers = entries.keys() - before.keys()
    people = {s.student: s.entry for s in before.values() if s.entry and s.entry.group not in newcomers}
    people |= {student: _person(student, entry) for student, entry in entries.items()}
    found = match(rows, people.values(), download.layout) if rows else Matching()

    # Ids that leave the list, with those who take their place.
    heirs: dict[str, list[str]] = {}
    for team in sorted(found.teams.keys() & entries.keys()):
        entry, heirs[team] = entries.pop(team), []
        del people[team]
        for row in found.teams[team]:
            member = _free(row, people)
            entries[member] = dataclasses.replace(entry, student=member, name=row.name, aliases=[], group=team)
            people[member], found.rows[member] = _person(member, entries[member]), row
            heirs[team].append(member)

    after = {id_: Student(id_, entry=student.entry) for id_, student in before.items() if student.entry}
    after = {id_: student for id_, student in after.items() if id_ not in heirs}
    after |= {id_: Student(id_, entry=person) for id_, person in people.items()}
    for id_, row in found.rows.items():
        after[id_].listed = _listed(row)
        if row.student in before and row.student not in after:
            heirs[row.student] = [id_]
    for id_, why in found.unmatched.items():
        after[id_].doubt = f"In the roster, this student {why}."
    unsure = "No work was matched to this row of the roster, but some may be this student's."
    for absent, doubt in (found.absent, ""), (found.doubtful, unsure):
        for row in absent:
            id_ = _free(row, after)
            after[id_] = Student(id_, listed=_listed(row), doubt=doubt)
    _store(book, before, after, heirs)
    return [dataclasses.replace(entry, student=id_) for id_, entry in entries.items()]


def _store(book: Gradebook, before: dict[str, Student], after: dict[str, Student], heirs: dict[str, list[str]]) -> None:
    overrides, policy = book.overrides(), book.policy()
    removed = book.setting("removed", list[str]) or []
    for id_ in sorted(before.keys() - after.keys()):
        if id_ in overrides and id_ not in heirs:  # a person's marks outlast a place in the roster
            after[id_] = before[id_]
            continue
        book.remove_student(id_)
        removed.append(before[id_].stem)
        for heir in heirs.get(id_, []):
            for override in overrides.get(id_, []):
                book.add_override(heir, override)
            if id_ in policy.extensions:
                policy.extensions.setdefault(heir, policy.extensions[id_])
    names = FileNames(before[id_].stem for id_ in after if id_ in before)
    for id_, student in after.items():
        student.stem = before[id_].stem if id_ in before else names.new(id_)
    book.put_students(student for id_, student in after.items() if student != before.get(id_))
    book.put_setting("removed", sorted(set(removed) - {student.stem for student in after.values()}))
    book.put_setting("policy", policy)


def _free(row: Row, taken: dict[str, Person] | dict[str, Student]) -> str:
    """A roster's id may equal another student's id of another kind."""
    return f"{row.student} (roster line {row.line})" if row.student in taken else row.student


def _person(student: str, entry: Entry) -> Person:
    name, group, *aliases = map(_storable, [entry.name, entry.group, *entry.aliases])
    return Person(student, name, aliases, group, entry.submitted_at, entry.late)


def _listed(row: Row) -> Person:
    return Person(row.student, row.name, row.aliases, row.group, row.submitted_at)


def _storable(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode(errors="backslashreplace").decode()
