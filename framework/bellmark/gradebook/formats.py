"""The tables of each format of the gradebook, and the way from one format to the next."""

import json
import sqlite3

FORMAT = 2
FIRST_TABLES = (
    "settings (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    "runs (number INTEGER PRIMARY KEY, json TEXT NOT NULL)",
    "students (student TEXT PRIMARY KEY, json TEXT NOT NULL)",
    "marks (student TEXT PRIMARY KEY, json TEXT NOT NULL)",
    "overrides (number INTEGER PRIMARY KEY, student TEXT NOT NULL, json TEXT NOT NULL)",
    "files (digest TEXT PRIMARY KEY, zipped_msgpack BLOB NOT NULL)",
)
SECOND_TABLES = (
    "changes (number INTEGER PRIMARY KEY, json TEXT NOT NULL)",
    "comments (number INTEGER PRIMARY KEY, student TEXT NOT NULL, json TEXT NOT NULL)",
    "originals (student TEXT PRIMARY KEY, json TEXT NOT NULL)",
    "contents (digest TEXT PRIMARY KEY, content BLOB NOT NULL)",
    # The latest revision of each student and subject, with the number of the person's change, or 0 for a run.
    "revisions (revision INTEGER PRIMARY KEY AUTOINCREMENT, student TEXT NOT NULL, subject TEXT NOT NULL, "
    "change INTEGER NOT NULL, UNIQUE (student, subject))",
)


def migrate(database: sqlite3.Connection, version: int) -> None:
    """Bring a gradebook, or an empty file, to the current format, in one transaction."""
    if version == FORMAT:
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        for table in SECOND_TABLES if version else FIRST_TABLES + SECOND_TABLES:
            database.execute(f"CREATE TABLE {table}")
        for table in "overrides", "comments":
            database.execute(f"CREATE INDEX {table}_by_student ON {table} (student)")
        _move_replaced_digests(database)
        database.execute(f"PRAGMA user_version = {FORMAT}")


def read_as_current(database: sqlite3.Connection, version: int) -> None:
    """Let an older gradebook be read without changing its file, which may be on a read-only disk."""
    if version < FORMAT:
        for table in SECOND_TABLES:
            database.execute(f"CREATE TEMPORARY TABLE {table}")


def _move_replaced_digests(database: sqlite3.Connection) -> None:
    """Move the digest of each student's replaced work from a setting, where 0.1 kept it, to the marks."""
    for (setting,) in database.execute("SELECT json FROM settings WHERE name = 'mended'").fetchall():
        for student, digest in json.loads(setting).items():
            for (text,) in database.execute("SELECT json FROM marks WHERE student = ?", [student]).fetchall():
                marks = json.loads(text)
                marks["replaced"] = sorted({*marks.get("replaced", []), digest})
                database.execute("UPDATE marks SET json = ? WHERE student = ?", [json.dumps(marks), student])
    database.execute("DELETE FROM settings WHERE name = 'mended'")
