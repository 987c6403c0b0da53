"""Brings the class list up to date from a download and the roster."""

import dataclasses
from collections.abc import Callable

from bellmark.gradebook.files import FileNames
from bellmark.gradebook.records import Person, Student
from bellmark.gradebook.store import Gradebook
from bellmark.intake.entry import Entry
from bellmark.intake.matching import Matching, Row, match

UNSURE = "No work was matched to this row of the roster, but some may be this student's."


def latest_attempts(book: Gradebook, entries: list[Entry], warn: Callable[[str], None]) -> list[Entry]:
    """An older download never replaces later work: the gradebook's own copy of that is graded instead."""
    known = book.students()

    def latest(entry: Entry) -> Entry:
        old = known[entry.student].entry if entry.student in known else None
        if not (old and old.submitted_at and entry.submitted_at):
            return entry
        if old.submitted_at.timestamp() <= entry.submitted_at.timestamp() or not (work := book.submission(old.student)):
            return entry
        warn(f"{old.student} has later work in the gradebook, which still counts. To use this instead: --replace.")
        return dataclasses.replace(entry, read=lambda wanted: work, submitted_at=old.submitted_at, late=old.late)

    return list(map(latest, entries))


def enrol(book: Gradebook, downloaded: list[Entry], layout: str, roster: list[Row] | None) -> list[Entry]:
    """Gives the entries to grade. The gradebook remembers the last roster."""
    if roster:
        book.put_setting("roster", roster)
    rows = roster or book.setting("roster", list[Row])
    before = book.students()
    entries = {_storable(entry.student): entry for entry in downloaded}
    # A group's members are matched through the group's entry, where that is here.
    newcomers = entries.keys() - before.keys()
    people = {s.student: s.entry for s in before.values() if s.entry and s.entry.group not in newcomers}
    people |= {student: _person(student, entry, people.get(student)) for student, entry in entries.items()}
    found = match(rows, people.values(), layout) if rows else Matching()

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
    doubtful, strangers = set(found.doubtful), {_letters(people[id_].name) for id_ in found.unmatched} - {""}
    for row in found.absent + [row for row in found.doubtful if row.student not in after]:
        id_, is_doubtful = _free(row, after), row in doubtful or _letters(row.name) in strangers
        after[id_] = Student(id_, listed=_listed(row), doubt=UNSURE * is_doubtful)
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


def _letters(name: str) -> str:
    """The same for a name whose parts are in another order, or run together."""
    return "".join(sorted(filter(str.isalpha, name.casefold())))


def _person(student: str, entry: Entry, old: Person | None = None) -> Person:
    """Work that was mended in a plain folder keeps the name and the time that the LMS gave it."""
    name, group, *aliases = map(_storable, [entry.name, entry.group, *entry.aliases])
    new = Person(student, name, aliases, group, entry.submitted_at, entry.late)
    return old if old and new == Person(student) else new


def _listed(row: Row) -> Person:
    return Person(row.student, row.name, row.aliases, row.group, row.submitted_at)


def _storable(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode(errors="backslashreplace").decode()
