"""Tells whether anything that a result was made from has changed, from sizes and times alone.

The cache of cases and `grade` both ask this, and any doubt counts as a change. The files and variables that the staff's
code reads are noted as it runs, so authors need not list them.
"""

import contextlib
import hashlib
import os
import site
import stat
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

MOST_PATHS = 500_000
UNREAD = (".git", ".venv", "__pycache__", "site-packages", "node_modules")
# A file this young could change again and keep its time. Some disks count in whole seconds.
TICK_NS, COARSE_TICK_NS = 20_000_000, 2_000_000_000
# How the names of the staff's temporary folders begin: see cases/staff_folders.py.
STAFF_FOLDER = "bellmark-locked-"
STARTED = time.time_ns()
# The audit events by which code reads a file, lists a folder, or asks something whose answer may change unseen.
FILE_EVENTS = ("open", "sqlite3.connect")
LISTING_EVENTS = ("os.listdir", "os.scandir")
OUTSIDE_EVENTS = ("subprocess.Popen", "os.system", "socket.connect")
NOTED_EVENTS = frozenset(FILE_EVENTS + LISTING_EVENTS + OUTSIDE_EVENTS)
MODULE_FINDERS = ("importlib._bootstrap_external", "_frozen_importlib_external", "importlib.metadata", "zipimport")


class Snapshot(msgspec.Struct):
    """The state of some files, folders and environment variables, and of what is installed."""

    # Files and folders, with all that is under them.
    roots: list[str]
    # Folders of which only the names inside count.
    listings: list[str] = []
    variables: list[str] = []
    # A folder under the roots that does not count.
    skipped: str = ""
    # A hash of the state. It is empty if a change might go unnoticed, and then the snapshot never holds.
    signature: str = ""

    @classmethod
    def of(cls, roots: Iterable[str | Path], skipped: Path | None = None) -> "Snapshot":
        """Take a snapshot of the roots, the loaded modules, and all that the staff's code has read."""
        modules = (vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__"))
        places = {os.path.realpath(root) for root in roots}
        inside = tuple(place + os.sep for place in places) + _installations()
        files = _reads.files | {file for file in modules if isinstance(file, str) and not file.startswith(inside)}
        listings = sorted(folder for folder in _reads.listings if not f"{folder}{os.sep}".startswith(inside))
        skip = os.path.realpath(skipped) if skipped else ""
        snapshot = cls(sorted(places | files), listings, sorted(_reads.variables), skip)
        snapshot.signature = "" if _reads.reached_outside else snapshot._sign(STARTED)
        return snapshot

    def holds(self) -> bool:
        """Say whether all is as it was."""
        return bool(self.signature) and self.signature == self._sign(time.time_ns())

    def count_as_read(self) -> None:
        """Add this snapshot's contents to later ones, for a caller who uses the result that it stands for."""
        _reads.files.update(self.roots)
        _reads.listings.update(self.listings)
        _reads.variables.update(self.variables)

    def _sign(self, since: int) -> str:
        """Hash the present state, or return an empty text if a file has changed after `since`."""
        listings = [sorted(os.listdir(folder)) if Path(folder).is_dir() else None for folder in self.listings]  # noqa: PTH208
        values = [os.environ.get(name) for name in self.variables]
        hasher = hashlib.sha256(ascii((sys.version, installed(), listings, values)).encode())
        pending = list(self.roots)
        for path in pending:
            try:
                state = self._state(path, pending, since)
            except FileNotFoundError:
                state = "missing"
            except OSError:
                return ""
            if state is None or len(pending) > MOST_PATHS:
                return ""
            hasher.update(ascii((path, state)).encode())
        return hasher.hexdigest()

    def _state(self, path: str, pending: list[str], since: int) -> object:
        """Describe a path, and add what a folder holds to `pending`. Give None for a file that is too young."""
        info = os.lstat(path)
        if stat.S_ISDIR(info.st_mode):
            pending += sorted(e.path for e in os.scandir(path) if e.name not in UNREAD and e.path != self.skipped)
            return info.st_mode
        if stat.S_ISLNK(info.st_mode):
            info = os.stat(path)  # noqa: PTH116
        tick = TICK_NS if info.st_ctime_ns % 10**9 else COARSE_TICK_NS
        if info.st_ctime_ns > since - tick:
            return None
        return info.st_mode, info.st_size, info.st_mtime_ns, info.st_ctime_ns, info.st_ino


def installed() -> list[tuple[str, int]]:
    """List what changes when any package is installed, replaced or removed."""
    entries = (entry for folder in filter(os.path.isdir, sys.path) for entry in os.scandir(folder))
    return sorted((e.path, e.stat().st_mtime_ns) for e in entries if e.name.endswith((".dist-info", ".egg-info")))


def files_read() -> set[str]:
    """Give the files that the staff's code has opened so far."""
    return set(_reads.files)


@contextlib.contextmanager
def noting_reads() -> Iterator[None]:
    """Note the files, folders and environment variables that this thread reads. For running the staff's code."""
    if _reads.thread is not None:
        yield
        return
    if not _reads.is_hooked:
        tempfile.gettempdir()  # it reads the environment once, which bears on no case
        sys.addaudithook(_reads.note)
        _reads.is_hooked = True
    environment: Any = type(os.environ)
    look_up = environment.__getitem__

    def noting_look_up(self: Any, name: str) -> Any:
        _reads.variables.add(os.fsdecode(name))
        return look_up(self, name)

    _reads.thread, environment.__getitem__ = threading.get_ident(), noting_look_up
    try:
        yield
    finally:
        _reads.thread, environment.__getitem__ = None, look_up


class _Reads:
    def __init__(self) -> None:
        self.files: set[str] = set()
        self.listings: set[str] = set()
        self.variables: set[str] = set()
        # Another program or the network was asked, whose answer may change unseen.
        self.reached_outside = False
        self.thread: int | None = None
        self.is_hooked = False

    def note(self, event: str, details: tuple[Any, ...]) -> None:
        """Take an audit event."""
        if self.thread is None or event not in NOTED_EVENTS or threading.get_ident() != self.thread:
            return
        if event in OUTSIDE_EVENTS:
            self.reached_outside = True
            return
        if not isinstance(details[0], str | bytes | os.PathLike):  # a descriptor
            return
        path = os.path.abspath(os.fsdecode(details[0]))  # noqa: PTH100
        is_temporary = path.startswith(("/proc/", "/sys/", "/dev/")) or STAFF_FOLDER in path
        is_import = "__pycache__" in path or sys._getframe(1).f_globals.get("__name__") in MODULE_FINDERS
        if is_temporary or is_import:
            return
        if event in LISTING_EVENTS:
            self.listings.add(path)
        elif event != "open" or _is_read_of_a_file(path, flags=details[2]):
            self.files.add(path)


def _is_read_of_a_file(path: str, flags: int) -> bool:
    return not flags & os.O_CREAT and not Path(path).is_dir()


def _installations() -> tuple[str, ...]:
    """Return the folders of Python and of installed packages. Changes there show in the versions."""
    return tuple(folder + os.sep for folder in (os.path.dirname(os.__file__), *site.getsitepackages()))  # noqa: PTH120


_reads = _Reads()
