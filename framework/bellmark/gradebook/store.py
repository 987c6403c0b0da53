"""The gradebook's SQLite file. Each change is one transaction, so a run may be killed at any moment."""

import contextlib
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from bellmark.errors import InputError
from bellmark.gradebook import formats, views
from bellmark.gradebook.records import (
    ChosenFiles,
    Comment,
    Link,
    Marks,
    Originals,
    Override,
    Policy,
    Run,
    Setup,
    StaffChange,
    Student,
)
from bellmark.intake.submission import Submission

FILE, GRADES, RESULTS = "gradebook.sqlite", views.GRADES, views.RESULTS
# A revision names a student and a subject. This subject is the student's files, results or place in the class.
WORK = "work"
# This one is what the search for faulty lines adds to the results. It changes no mark, so it clashes with nothing.
FINDINGS = "findings"
# The settings that marks depend on, with their types.
SHOWN_SETTINGS: dict[str, type] = {"setup": Setup, "policy": Policy}
Record = TypeVar("Record")


class Clash(InputError):
    """Something was changed by another person, or by a run, after this person last saw it."""


class Busy(InputError):
    """Another command is changing the gradebook."""


class Gradebook:
    """Reads and writes the records of one open gradebook.

    The "views" are the files that show its marks: grades.csv, results/ and the report. They are removed just before a
    change to any mark is committed, so they are never out of date, and a change that is refused leaves them in place.
    """

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self._database = folder, database
        # What to tell staff about the files that were withdrawn.
        self.notices: list[str] = []
        self.views_withdrawn = False
        # The open transaction changes something that the views show.
        self._are_views_outdated = False
        # What has changed since the person who is writing last looked, as `revised_since` gives it.
        self._unseen: dict[tuple[str, str], int] = {}

    def setting(self, name: str, kind: type[Record]) -> Record | None:
        row = self._database.execute("SELECT json FROM settings WHERE name = ?", [name]).fetchone()
        return msgspec.json.decode(row[0], type=kind | None) if row else None

    def setup(self) -> Setup:
        if not (setup := self.setting("setup", Setup)):
            raise _no_gradebook(self.folder)
        return setup

    def policy(self) -> Policy:
        return self.setting("policy", Policy) or Policy()

    def runs(self) -> dict[int, Run]:
        return dict(self._records("SELECT number, json FROM runs", Run))

    def students(self, only: str | None = None) -> dict[str, Student]:
        """Give the class list by id, or just the record of the student `only`."""
        return dict(self._of_students("students", Student, only, order="student"))

    def marks(self, student: str) -> Marks:
        row = self._database.execute("SELECT json FROM marks WHERE student = ?", [student]).fetchone()
        return msgspec.json.decode(row[0], type=Marks) if row else Marks()

    def overrides(self, only: str | None = None) -> dict[str, list[Override]]:
        """Give each student's overrides, oldest first."""
        return _by_student(self._of_students("overrides", Override, only, order="number"))

    def comments(self, only: str | None = None) -> dict[str, list[Comment]]:
        """Give each student's comments, oldest first."""
        return _by_student(self._of_students("comments", Comment, only, order="number"))

    def originals(self, student: str) -> Originals:
        return dict(self._of_students("originals", Originals, student, order="student")).get(student) or Originals()

    def content(self, digest: str) -> bytes | None:
        """Give the bytes of an original."""
        rows = self._database.execute("SELECT content FROM contents WHERE digest = ?", [digest])
        return next((content for (content,) in rows), None)

    def links(self) -> dict[str, Link]:
        return self.setting("links", dict[str, Link]) or {}

    def chosen_files(self) -> dict[str, ChosenFiles]:
        return self.setting("chosen_files", dict[str, ChosenFiles]) or {}

    def last_change(self) -> int:
        return self._database.execute("SELECT max(number) FROM changes").fetchone()[0] or 0

    def change(self, number: int) -> StaffChange | None:
        return next((change for change in self.changes(1, up_to=number) if change.number == number), None)

    def changes(self, most: int = -1, up_to: int | None = None) -> list[StaffChange]:
        """Give what people have done, latest first."""
        query = "SELECT number, json FROM changes WHERE number <= ? ORDER BY number DESC LIMIT ?"
        last = self.last_change()
        start = last if up_to is None else max(0, min(up_to, last))
        return [change for _, change in self._records(query, StaffChange, start, most)]

    def revision(self) -> int:
        """Give a number that grows whenever a student's record changes, or a person changes the policy."""
        return self._database.execute("SELECT max(revision) FROM revisions").fetchone()[0] or 0

    def revised_since(self, revision: int) -> dict[tuple[str, str], int]:
        """Give each student and subject that has changed, with the number of the change, or 0 for a run."""
        rows = self._database.execute("SELECT student, subject, change FROM revisions WHERE revision > ?", [revision])
        return {(student, subject): change for student, subject, change in rows}

    def guard_unseen(self, revision: int) -> None:
        """From now on, raise `Clash` instead of writing over anything that has changed since that revision."""
        self._unseen = self.revised_since(max(0, min(revision, self.revision())))

    def note_revision(self, student: str, subject: str, change: int = 0) -> None:
        """Record that something has changed. `change` is the number of a person's change, or 0 for a run."""
        if change:
            self._refuse_clash(student, subject)
        query = "REPLACE INTO revisions (student, subject, change) VALUES (?, ?, ?)"
        self._database.execute(query, [student, subject, change])

    def _refuse_clash(self, student: str, subject: str) -> None:
        if (student, subject) in self._unseen and (other := self.change(self._unseen[student, subject])):
            raise Clash(f"{other.author} changed this after you opened it. {other.summary}")
        if (student, WORK) in self._unseen:
            raise Clash(f"The work of {student} was graded again after you opened it.")

    def submission(self, student: str) -> Submission | None:
        """Give the student's files as they were last read, or None if there are none."""
        marks = self.marks(student)
        for (data,) in self._database.execute("SELECT zipped_msgpack FROM files WHERE digest = ?", [marks.digest]):
            work = msgspec.msgpack.decode(zlib.decompress(data), type=Submission)
            return msgspec.structs.replace(work, student=student, notes=marks.notes)
        return None

    def table_was_edited(self) -> bool:
        path, written = self.folder / GRADES, self.setting("published", int)
        return written is not None and path.is_file() and views.checksum(path.read_bytes()) != written

    def withdraw_views(self) -> None:
        """Remove grades.csv, the results and the pages. `publish` writes the first two again."""
        self._are_views_outdated = False
        if not self.views_withdrawn:
            self.notices += views.remove_table(self.folder, self.table_was_edited())
            views.hide_results(self.folder)
            self.notices += views.remove_pages(self.folder)
            self.views_withdrawn = True

    def withdraw_outdated_views(self) -> None:
        if self._are_views_outdated:
            self.withdraw_views()

    def _outdate_views(self) -> None:
        """Note that a mark is about to change. Outside a transaction it is committed at once, so the views go now."""
        self._are_views_outdated = True
        if not self._database.in_transaction:
            self.withdraw_views()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit all that the block writes or, if it raises, nothing."""
        try:
            with self._database:
                self._database.execute("BEGIN IMMEDIATE")
                yield
                self.withdraw_outdated_views()
        finally:
            self._are_views_outdated = False

    def put_setting(self, name: str, value: object) -> None:
        if name in SHOWN_SETTINGS and value != self.setting(name, SHOWN_SETTINGS[name]):
            self._outdate_views()
        self._database.execute("REPLACE INTO settings VALUES (?, ?)", [name, _json(value)])

    def add_run(self, run: Run) -> int:
        return self._database.execute("INSERT INTO runs (json) VALUES (?)", [_json(run)]).lastrowid or 0

    def put_students(self, students: Iterable[Student]) -> None:
        for student in students:
            self._outdate_views()
            self._database.execute("REPLACE INTO students VALUES (?, ?)", [student.student, _json(student)])
            self.note_revision(student.student, WORK)

    def remove_student(self, student: str) -> None:
        """Take a student off the class list. Marks and overrides stay, in case the student comes back."""
        self._outdate_views()
        self._database.execute("DELETE FROM students WHERE student = ?", [student])
        self.note_revision(student, WORK)

    def put_marks(self, student: str, marks: Marks, work: Submission) -> None:
        self._outdate_views()
        data = zlib.compress(msgspec.msgpack.encode(msgspec.structs.replace(work, student="", notes=[])), 1)
        self._database.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", [marks.digest, data])
        self._database.execute("REPLACE INTO marks VALUES (?, ?)", [student, _json(marks)])
        self.note_revision(student, WORK)

    def put_findings(self, student: str, marks: Marks) -> None:
        """Store marks that differ from the stored ones only by their faulty lines and fixes."""
        self._outdate_views()
        self._database.execute("REPLACE INTO marks VALUES (?, ?)", [student, _json(marks)])
        self.note_revision(student, FINDINGS)

    def put_originals(self, student: str, originals: Originals, contents: dict[str, bytes]) -> None:
        self._outdate_views()
        self._database.executemany("INSERT OR IGNORE INTO contents VALUES (?, ?)", contents.items())
        self._database.execute("REPLACE INTO originals VALUES (?, ?)", [student, _json(originals)])
        self.note_revision(student, WORK)

    def add_override(self, student: str, override: Override) -> None:
        self.note_revision(student, f"mark/{override.exercise}", override.change)
        self._outdate_views()
        self._database.execute("INSERT INTO overrides (student, json) VALUES (?, ?)", [student, _json(override)])

    def add_comment(self, student: str, comment: Comment) -> None:
        self.note_revision(student, f"comment/{comment.exercise}/{comment.file}/{comment.line}", comment.change)
        self._outdate_views()
        self._database.execute("INSERT INTO comments (student, json) VALUES (?, ?)", [student, _json(comment)])

    def put_change(self, change: StaffChange) -> None:
        self._database.execute("REPLACE INTO changes VALUES (?, ?)", [change.number, _json(change)])

    def forget_last_run(self) -> None:
        """Make the next run read the work, even if no file has changed."""
        self._database.execute("DELETE FROM settings WHERE name IN ('stamp', 'last_run')")

    def _of_students(
        self, table: str, kind: type[Record], only: str | None, order: str
    ) -> Iterator[tuple[str, Record]]:
        if only is None:
            return self._records(f"SELECT student, json FROM {table} ORDER BY {order}", kind)
        return self._records(f"SELECT student, json FROM {table} WHERE student = ? ORDER BY {order}", kind, only)

    def _records(self, query: str, kind: type[Record], *values: str | int) -> Iterator[tuple[Any, Record]]:
        return ((key, msgspec.json.decode(text, type=kind)) for key, text in self._database.execute(query, values))


@contextlib.contextmanager
def reading(folder: Path) -> Iterator[Gradebook]:
    """Open the gradebook as it is at one moment, even while a run is writing to it."""
    if not begun(folder):
        raise _no_gradebook(folder)
    with _connected(folder) as database:
        database.execute("BEGIN")
        formats.read_as_current(database, _format(folder, database))
        yield Gradebook(folder, database)


def begun(folder: Path) -> bool:
    """Tell whether a run has recorded its assignment in this folder."""
    if not (folder / FILE).exists():
        return False
    with _connected(folder) as database:
        return bool(_format(folder, database) and Gradebook(folder, database).setting("setup", Setup))


@contextlib.contextmanager
def writing(folder: Path, create: bool = False, wait: float | None = None) -> Iterator[Gradebook]:
    """Open the gradebook for writing. Raise `Busy` if another command still has it after `wait` seconds.

    It holds the secret seed, so a new one can be read only by its owner.
    """
    if wait is None:
        wait = 0.5 if create else 5
    if create:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    elif not begun(folder):
        raise _no_gradebook(folder)
    with _locked(folder, wait):
        if not (folder / FILE).exists():
            (folder / FILE).touch(mode=0o600)
        with _connected(folder) as database:
            version = _format(folder, database)
            # With a write-ahead log, a commit need not wait for the disk.
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            try:
                formats.migrate(database, version)
                yield Gradebook(folder, database)
            finally:
                # Without that log it is one file again, which can be copied, or read from a read-only disk.
                with contextlib.suppress(sqlite3.Error):
                    database.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")


@contextlib.contextmanager
def _locked(folder: Path, wait: float) -> Iterator[None]:
    """Hold the folder's lock. It is SQLite's, which works on every system and is released if the process dies."""
    with contextlib.ExitStack() as stack:
        try:
            lock = stack.enter_context(contextlib.closing(sqlite3.connect(folder / ".lock", wait)))
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorname == "SQLITE_BUSY":
                raise Busy(f"Another run of Bellmark is using {folder}. Try again when it has ended.") from None
            raise InputError(f"{folder} cannot be locked ({error}). Use a writable folder on a local disk.") from error
        yield


@contextlib.contextmanager
def _connected(folder: Path) -> Iterator[sqlite3.Connection]:
    """Connect to the gradebook's file, and turn SQLite's errors into advice."""
    try:
        with contextlib.closing(sqlite3.connect(folder / FILE, timeout=30, isolation_level=None)) as database:
            yield database
    except (sqlite3.Error, msgspec.DecodeError, zlib.error) as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            advice = "The disk may be full. The marks so far are safe: make room, and run the same command again."
        elif code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY")):
            advice = "It must be yours, in a writable folder, and open in no other program."
        else:
            advice = "It is damaged, or is no gradebook. Restore it from a copy, or grade into another folder."
        raise InputError(f"{folder / FILE} cannot be used ({error}). {advice}") from error


def _format(folder: Path, database: sqlite3.Connection) -> int:
    """Give the number of the file's format, which is 0 for an empty file."""
    # In one query, since a run may be creating the tables just now.
    query = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
    version, tables = map(int, database.execute(query).fetchone())

    if version > formats.FORMAT:
        raise InputError(f"{folder / FILE} has format {version}, from a newer Bellmark. Upgrade to open it.")
    if not version and tables:
        raise InputError(f"{folder / FILE} is not a gradebook of Bellmark's.")
    return version


def _no_gradebook(folder: Path) -> InputError:
    return InputError(f"There is no gradebook in {folder}. Give the folder that `bellmark grade --out` wrote.")


def _by_student(records: Iterable[tuple[str, Record]]) -> dict[str, list[Record]]:
    found: dict[str, list[Record]] = {}
    for student, record in records:
        found.setdefault(student, []).append(record)
    return found


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
