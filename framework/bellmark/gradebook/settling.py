"""Records what a person decides: which row of the roster some work belongs to, and which version of it counts."""

from pathlib import Path, PurePosixPath

from bellmark.errors import InputError, unknown
from bellmark.gradebook.grading.enrol import enrol
from bellmark.gradebook.journal import changing
from bellmark.gradebook.records import ChosenFiles, Link, Setup, StaffChange
from bellmark.gradebook.store import Gradebook
from bellmark.gradebook.typed import ClassList, exercise_named, whom
from bellmark.intake.gather import Code
from bellmark.intake.locate import AnswerLocator
from bellmark.intake.submission import Submission, Wanted


def link(book: Gradebook, who: str, row: str | None, author: str | None) -> StaffChange:
    """Say that a student's work belongs to a row of the roster that has none. With None, it belongs to no row."""
    student, owner = _with_work(book, who), None
    if row is not None:
        without_work = {id_: each for id_, each in book.students().items() if not each.entry}
        try:
            owner = without_work[ClassList(book, without_work).find(row)].listed
        except InputError:
            raise InputError(f"{row!r} is not one student who is in the roster and has no work.") from None
    with changing(book, author) as change:
        links = book.links() | {student: Link(owner.student, owner.name) if owner else Link()}
        where = f"to {owner.name or owner.student} in the roster" if owner else "to no row of the roster"
        change.summary = f"Linked the work of {whom(book, [student])} {where}."
        _match_again(book, student, links, change)
    return change


def unlink(book: Gradebook, who: str, author: str | None) -> StaffChange:
    student, links = _with_work(book, who), book.links()
    if not links.pop(student, None):
        raise InputError(f"The work of {student} was not linked by a person.")
    with changing(book, author) as change:
        change.summary = f"Took back the link of {whom(book, [student])}."
        _match_again(book, student, links, change)
    return change


def _with_work(book: Gradebook, who: str) -> str:
    """Give the id of the named student, who must have handed something in."""
    student = ClassList(book).find(who)
    if not book.students(student)[student].entry:
        raise InputError(f"{student} has no work. Name the work first, and then the row of the roster.")
    return student


def _match_again(book: Gradebook, student: str, links: dict[str, Link], change: StaffChange) -> None:
    change.is_final = True
    book.note_revision(student, "link", change.number)
    book.put_setting("links", links)
    enrol(book, [], book.setup(), [], "")


def versions_of(exercise: str, work: Submission, setup: Setup) -> list[str]:
    """Give the student's files that have different answers to an exercise, the likeliest first."""
    texts = {name: content.decode(errors="replace") for name, content in work.files.items() if name.endswith(".py")}
    code = {PurePosixPath(name): Code(text, name) for name, text in texts.items()}
    wanted = Wanted({each.name: each.file for each in setup.exercises}, setup.stubs, work.whole_files)
    if exercise not in wanted:
        return []
    found = AnswerLocator(code, wanted).candidates(exercise)
    return [str(place) for place in found.best + found.losers]


def chosen_versions(book: Gradebook, student: str) -> dict[str, str]:
    """Give, by exercise, the file that a person has chosen among the student's present files."""
    chosen = book.chosen_files().get(student)
    return chosen.homes if chosen and chosen.version == book.marks(student).version else {}


def choose_version(book: Gradebook, who: str, file: str, exercises: list[str], author: str | None) -> Path:
    """Say which file counts for some exercises, by default for all that it is one version of.

    It holds until the student's files change. Gives the download that must be graded again for it to count.
    """
    student, setup = _with_work(book, who), book.setup()
    marks, work = book.marks(student), book.submission(student) or Submission(student)
    versions = {each.name: versions_of(each.name, work, setup) for each in setup.exercises}
    contested = {name: files for name, files in versions.items() if len(files) > 1}
    if not contested:
        raise InputError(f"{student} has no exercise in several versions.")
    asked = [exercise_named(name, contested) for name in exercises] or list(contested)
    names = [name for name in asked if file in contested[name]]
    if not names:
        raise InputError(unknown("version", file, {each for name in asked for each in contested[name]}))
    source = (book.folder / marks.source).resolve()
    if not marks.source or not source.exists():
        raise InputError(f"The download with this work is no longer at {source}. Grade it from where it is now first.")
    with changing(book, author) as change:
        chosen = book.chosen_files()
        earlier = chosen_versions(book, student)
        chosen[student] = ChosenFiles(marks.version, earlier | dict.fromkeys(names, file))
        book.note_revision(student, "version", change.number)
        book.put_setting("chosen_files", chosen)
        book.forget_last_run()
        change.summary, change.is_final = f"Chose {file} for {', '.join(names)} of {whom(book, [student])}.", True
    return source
