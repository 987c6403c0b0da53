"""Reads a class's work in forked processes, so that parsing it does not hold back a run with many jobs."""

import contextlib
import dataclasses
import functools
import os
import stat
from multiprocessing.connection import Connection, Pipe
from typing import Any

from bellmark.intake.entry import Entry
from bellmark.intake.submission import Submission, Wanted
from bellmark.sandbox import forking
from bellmark.sandbox.box import Sandbox

# The main process can read for this many jobs by itself. With more, it gets a reader for each so many.
JOBS_FOR_A_READER = 3


class Readers(contextlib.ExitStack):
    """Each reader takes every nth entry, and waits whenever its pipe is full. Whatever they miss is read here."""

    def __init__(self, wanted: Wanted) -> None:
        super().__init__()
        self._wanted = wanted
        self._entries: list[Entry] = []
        self._pipes: list[Connection[Any, Any]] = []
        # The position of the entry that the pipes will give next.
        self._next = 0

    def serving(self, entries: list[Entry]) -> list[Entry]:
        """Return copies of the entries that are read by the readers, once those have started."""
        self._entries = entries
        return [dataclasses.replace(entry, read=functools.partial(self._read, i)) for i, entry in enumerate(entries)]

    def start(self, jobs: int, sandbox: Sandbox) -> None:
        """Start the readers that so many jobs need, if this process can be forked safely."""
        if jobs <= JOBS_FOR_A_READER or not sandbox.can_fork():
            return
        count = min(jobs // JOBS_FOR_A_READER, len(self._entries))
        positions = _positions_in_open_files()
        for first in range(count):
            ours, theirs = Pipe(duplex=False)
            with theirs:
                pid = forking.fork(functools.partial(self._read_all, self._entries[first::count], positions, theirs))
            self.callback(forking.end, pid)
            self._pipes.append(self.enter_context(ours))

    def _read(self, position: int, wanted: Wanted) -> Submission:
        work = None
        while self._pipes and self._next <= position:
            try:
                work = self._pipes[self._next % len(self._pipes)].recv()
            except (EOFError, OSError):  # the reader has stopped
                work = None
            self._next += 1
        return work or self._entries[position].read(wanted)

    def _read_all(self, entries: list[Entry], positions: dict[int, int], pipe: "Connection[Any, Any]") -> None:
        _reopen(positions)
        for entry in entries:
            try:
                pipe.send(entry.read(self._wanted))
            except Exception:
                pipe.send(None)  # the main process will meet the same fault, and report it


def _positions_in_open_files() -> dict[int, int]:
    """Return the position in each ordinary file that is open, by its descriptor."""
    positions = {}
    for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
        with contextlib.suppress(OSError):  # the listing's own descriptor is closed by now
            if descriptor > 2 and stat.S_ISREG(os.fstat(descriptor).st_mode):
                positions[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return positions


def _reopen(positions: dict[int, int]) -> None:
    """Give this process a position of its own in each open file. After a fork, all share one in the download's zip."""
    for descriptor, position in positions.items():
        own = os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY)
        os.lseek(own, position, os.SEEK_SET)
        os.dup2(own, descriptor)
        os.close(own)
