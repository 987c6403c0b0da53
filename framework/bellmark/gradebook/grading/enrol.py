"""Brings the class list up to date from a download and the roster."""

import dataclasses
from collections import Counter
from collections.abc import Container, Iterable
from pathlib import Path

from bellmark.gradebook.escaping import FileNames
from bellmark.gradebook.journal import copy_edits
from bellmark.gradebook.records import (
    Comment,
    Link,
    Override,
    Person,
    Policy,
    Setup,
    Student,
    comments_in_force,
    overrides_in_force,
)
from bellmark.gradebook.store import Gradebook
from bellmark.intake.entry import Entry
from bellmark.intake.roster.matching import Matching, Row, match

# Each id that leaves the class list, with the ids that take over its overrides, comments, extension and ruling.
Heirs = dict[str, list[str]]


def enrol(book: Gradebook, downloaded: list[Entry], setup: Setup, roster: list[Row], source: str) -> list[Entry]:
    """Store the class list, and give the entries to grade. Without a roster, the last one is used again."""
    if roster:
        book.put_setting("roster", roster)
    rows = roster or book.setting("roster", list[Row]) or []
    before = book.students()
    earlier = {student.student: student.entry for student in before.values() if student.entry}
    entries = _by_member({_storable(entry.student): entry for entry in downloaded}, before)

    # Where a group's own entry is in this download, its members are matched through that.
    newcomers = entries.keys() - before.keys()
    people = {id_: person for id_, person in earlier.items() if person.group not in newcomers}
    people |= {id_: _person(id_, entry, people.get(id_)) for id_, entry in entries.items()}
    found = _match(rows, people, setup.layout, book.links()) if rows else Matching()
    heirs = _split_teams(found, entries, people)
    people = {id_: person for id_, person in earlier.items() if id_ not in heirs} | people

    after = {id_: Student(id_, entry=person) for id_, person in people.items()}
    has_times = any(row.submitted_at or row.submitted_text for row in rows)
    for id_, row in found.rows.items():
        after[id_].listed = _listed(row, before[id_].listed if id_ in before else None, has_times)
        if id_ in before:
            after[id_].timed_version = _timed_version(book, before[id_], after[id_], entries.get(id_))
    _doubt_unmatched(after, found)
    _add_absent(after, found, _passed_over(book, source, setup))

    _store(book, before, after, heirs | _renamed(before, after))
    return [dataclasses.replace(entry, student=id_, source=source) for id_, entry in entries.items()]


def _split_teams(found: Matching, entries: dict[str, Entry], people: dict[str, Person]) -> Heirs:
    """Replace each group's entry with a copy for each member whom the roster lists. All three arguments change."""
    heirs: Heirs = {}
    for team in sorted(found.teams.keys() & entries.keys()):
        entry = entries.pop(team)
        del people[team]
        heirs[team] = []
        for row in found.teams[team]:
            member = _free(row.student, row, people)
            entries[member] = dataclasses.replace(entry, student=member, name=row.name, aliases=[], group=team)
            people[member] = _person(member, entries[member])
            found.rows[member] = row
            heirs[team].append(member)
    return heirs


def _doubt_unmatched(students: dict[str, Student], found: Matching) -> None:
    has_spare_time = any(row.submitted_at for row in found.absent + found.doubtful)
    for id_, why in found.unmatched.items():
        students[id_].doubt = f"In the roster, this student {why}."
        students[id_].may_have_time = has_spare_time


def _renamed(before: dict[str, Student], after: dict[str, Student]) -> Heirs:
    """Find those who were only in the roster, and whose row now belongs to someone with another id."""
    by_row = {student.listed.student: id_ for id_, student in after.items() if student.listed}
    gone = {id_: old.listed for id_, old in before.items() if id_ not in after and old.listed and not old.entry}
    return {id_: [by_row[row.student]] for id_, row in gone.items() if row.student in by_row}


def _match(rows: list[Row], people: dict[str, Person], layout: str, links: dict[str, Link]) -> Matching:
    """Match the class to the roster. A person's link holds for as long as the roster has that row."""
    by_key = {(row.student, row.name): row for row in rows}
    keys = {student: (link.student, link.name) for student, link in links.items() if student in people}
    linked = {student: key for student, key in keys.items() if key in by_key}
    taken = set(linked.values())
    others = [person for student, person in people.items() if student not in linked]
    free_rows = [row for row in rows if (row.student, row.name) not in taken]
    found = match(free_rows, others, layout)
    # A person may have said that some work has no row. If this roster has none for it either, it is in no doubt.
    unlisted = {student for student, link in links.items() if link == Link() and student in found.unmatched}
    if unlisted:
        found = match(free_rows, [person for person in others if person.student not in unlisted], layout)
    found.rows |= {student: by_key[key] for student, key in linked.items()}
    return found


def _passed_over(book: Gradebook, source: str, setup: Setup) -> list[str]:
    """Give the paths that were nobody's work, in this download and in every earlier one."""
    by_source = book.setting("passed_over", dict[str, list[str]]) or {}
    if source:
        by_source[source] = list(setup.ignored)
        book.put_setting("passed_over", by_source)
    return [*setup.ignored, *(path for paths in by_source.values() for path in paths)]


def _by_member(entries: dict[str, Entry], known: dict[str, Student]) -> dict[str, Entry]:
    """Give work that staff saved in a folder named by an LMS's group number to each member of that group."""
    groups = {id_: s.entry.group for id_, s in known.items() if s.entry and s.entry.group.isdecimal()}
    fixed = {id_ for id_ in groups.values() if id_ in entries and id_ not in known and not entries[id_].name}
    shared = {member: entries[group] for member, group in groups.items() if group in fixed}
    return shared | {id_: entry for id_, entry in entries.items() if id_ not in fixed}


def _add_absent(students: dict[str, Student], found: Matching, ignored: Iterable[str]) -> None:
    """Add the roster's rows that have no work, under the kind of id that most of the class goes by."""
    kinds = Counter(kind for id_, row in found.rows.items() for kind, text in row.ids if text == id_)
    passed_over = {name.casefold(): path for path in ignored for name in (Path(path).name, Path(path).stem)}
    doubtful = set(found.doubtful)
    for row in found.absent + found.doubtful:
        id_ = max(row.ids, key=lambda each: kinds[each[0]])[1] if row.ids else row.name
        if row in doubtful and id_ in students:
            continue
        id_ = _free(id_, row, students)
        students[id_] = Student(id_, listed=_listed(row), doubt=_sign_of_work(row, row in doubtful, passed_over))


def _sign_of_work(row: Row, is_doubtful: bool, passed_over: dict[str, str]) -> str:
    """Say why a student without work may have handed some in, and so must not simply get 0."""
    if is_doubtful:
        return "No work was matched to this row of the roster, but some may be this student's."
    for _, id_ in row.ids:
        if id_.casefold() in passed_over:
            return f"{passed_over[id_.casefold()]} is named after this student, but was not read as work."
    if row.submitted_at or row.submitted_text:
        return "The roster has a time of submission, but no work was found."
    return ""


def _store(book: Gradebook, before: dict[str, Student], after: dict[str, Student], heirs: Heirs) -> None:
    """Store what has changed in the class list, and pass what staff gave to an id that leaves it on to its heirs."""
    overrides, comments, policy = book.overrides(), book.comments(), book.policy()
    removed = book.setting("removed", list[str]) or []
    for id_ in sorted(before.keys() - after.keys()):
        # Someone whom staff have marked stays, even if the roster drops them.
        if id_ in overrides and id_ not in heirs:
            after[id_] = before[id_]
            continue
        book.remove_student(id_)
        removed.append(before[id_].stem)
        for heir in heirs.get(id_, []):
            _pass_on(book, overrides.get(id_, []), comments.get(id_, []), heir)
            _pass_on_lateness(book, policy, id_, heir)
    names = FileNames(before[id_].stem for id_ in after if id_ in before)
    for id_, student in after.items():
        student.stem = before[id_].stem if id_ in before else names.new(id_)
    book.put_students(student for id_, student in after.items() if student != before.get(id_))
    book.put_setting("removed", sorted(set(removed) - {student.stem for student in after.values()}))
    book.put_setting("policy", policy)


def _pass_on(book: Gradebook, overrides: list[Override], comments: list[Comment], heir: str) -> None:
    """Copy overrides and comments to an heir, except where staff have given the heir one already.

    A copy keeps the number of the change that made it, so undoing that change reaches the heir too.
    """
    marked = overrides_in_force(book.overrides(heir).get(heir, []))
    commented = {comment.place for comment in comments_in_force(book.comments(heir).get(heir, []))}
    for override in overrides:
        if override.exercise not in marked:
            book.add_override(heir, override)
    for comment in comments:
        if comment.place not in commented:
            book.add_comment(heir, comment)


def _pass_on_lateness(book: Gradebook, policy: Policy, leaver: str, heir: str) -> None:
    """Copy an extension and a ruling on lateness to an heir, except where the heir has one already."""
    for field in "extensions", "rulings":
        by_student = getattr(policy, field)
        if leaver in by_student and heir not in by_student:
            by_student[heir] = by_student[leaver]
            copy_edits(book, field, leaver, heir)


def _free(id_: str, row: Row, taken: Container[str]) -> str:
    """Give the id or, if another student has it as an id of another kind, a variant that names the roster's line."""
    return f"{id_} (roster line {row.line})" if id_ in taken else id_


def _person(student: str, entry: Entry, old: Person | None = None) -> Person:
    """Make a record of an entry. One from a plain folder keeps the name and the time that the LMS gave before."""
    name, group, *aliases = map(_storable, [entry.name, entry.group, *entry.aliases])
    new = Person(student, name, aliases, group, entry.submitted_at, entry.late, entry.upload)
    new.uploads = {claim.upload: _storable(claim.filename) for claim in entry.claims if claim.upload}
    return old if old and new == Person(student) else new


def _listed(row: Row, earlier: Person | None = None, has_times: bool = True) -> Person:
    """Make a record of a row. Whatever this roster has no column for stays as the earlier roster had it."""
    timed = row if has_times or not earlier else earlier
    extended = row if row.extension_text is not None or not earlier else earlier
    return Person(
        row.student,
        row.name,
        row.aliases,
        row.group,
        timed.submitted_at,
        is_day_only=timed.is_day_only,
        extension=extended.extension,
        extension_text=extended.extension_text or "",
        section=(row.section if row.section is not None or not earlier else earlier.section) or "",
    )


def _timed_version(book: Gradebook, old: Student, new: Student, entry: Entry | None) -> str:
    """Give the version of the files that the roster's time came with, so that a later upload cannot inherit it."""
    time = new.listed and new.listed.submitted_at
    is_same_time = time and old.listed and old.listed.submitted_at == time
    # Work that staff have fixed in a plain folder keeps its time.
    is_from_lms = entry is None or entry.name or entry.upload
    if not (is_same_time and is_from_lms):
        return ""
    return old.timed_version or (book.marks(old.student).version if entry else "")


def _storable(text: str) -> str:
    """Escape whatever is not valid Unicode, as a file's name may not be."""
    return text.encode(errors="backslashreplace").decode()
