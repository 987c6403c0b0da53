"""Public suites are kept on disk, so that a check need not even import the plugins. Hidden cases never are."""

import contextlib
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import platformdirs

from bellmark.changes import Snapshot
from bellmark.exercise.choice import Choice
from bellmark.exercise.suite import Suite
from bellmark.files import write_whole
from bellmark.modules import mount

if TYPE_CHECKING:
    from bellmark.exercise.assignment import Assignment

MOST_ENTRIES = 50


class CachedSuite(msgspec.Struct):
    # The state of the files that the suite was made from.
    snapshot: Snapshot
    suite: bytes
    # Unpackaged plugins, from which the suite's judges and worlds are imported.
    folders: list[str]
    # Its references have passed in the sandbox.
    is_tried: bool


def public_suite(
    choice: Choice,
    only: list[str] | None = None,
    seed: int | None = None,
    try_references: "Callable[[Suite, Assignment], None] | None" = None,
    assignment: "Assignment | None" = None,
) -> Suite:
    """Give the cached suite, or build it. A caller who has read the `assignment` already passes it on.

    A suite that will mark work is asked for with `try_references`. It must have all of its assignment's settings.
    """
    path = _path(choice, only, seed)
    if cached := _load(path, must_be_tried=bool(try_references)):
        return cached

    from bellmark.exercise.assignment import read_assignment
    from bellmark.exercise.build import build_suite
    from bellmark.exercise.sources import source_roots

    assignment = assignment or read_assignment(choice)
    if try_references:
        assignment.require_all_settings()
    suite = Suite.from_bytes(build_suite(assignment, only, seed).to_bytes())
    if try_references:
        try_references(suite, assignment)
    if not assignment.plugins.problems and not any(exercise.error for exercise in suite.exercises):
        snapshot, folders = Snapshot.of(source_roots(assignment)), list(map(str, assignment.plugins.folders))
        with contextlib.suppress(OSError):
            _store(path, CachedSuite(snapshot, suite.to_bytes(), folders, bool(try_references)))
    return suite


def forget_suite(choice: Choice, only: list[str] | None) -> None:
    """Delete the cached suite of the assignment's own seed, if there is one."""
    with contextlib.suppress(OSError):
        _path(choice, only, None).unlink()


def _path(choice: Choice, only: list[str] | None, seed: int | None) -> Path:
    """Name the file after what was asked for, and the copy of Bellmark that asks."""
    key = (choice.path, choice.trusted) if choice.path else choice.name, sorted(only or []), seed, __file__
    return platformdirs.user_cache_path("bellmark") / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.suite"


def _load(path: Path, must_be_tried: bool) -> Suite | None:
    """Read a cached suite, unless it is missing, damaged or out of date."""
    with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
        entry = msgspec.msgpack.decode(path.read_bytes(), type=CachedSuite)
        if (entry.is_tried or not must_be_tried) and entry.snapshot.holds():
            for folder in entry.folders:
                mount(Path(folder))
            entry.snapshot.count_as_read()
            _note_use(path)
            return Suite.from_bytes(entry.suite)
    return None


def _note_use(path: Path) -> None:
    """Set an entry's time to now. A cache that cannot be written is still read."""
    with contextlib.suppress(OSError):
        os.utime(path)


def _store(path: Path, entry: CachedSuite) -> None:
    """Write an entry, and delete the least recently used if there are too many."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    write_whole(path, msgspec.msgpack.encode(entry))
    for old in sorted(path.parent.glob("*.suite"), key=os.path.getmtime)[:-MOST_ENTRIES]:
        old.unlink()
