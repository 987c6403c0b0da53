"""Notices saves. It uses file events if `watchfiles` is installed, which in a handout it is not, and else polls."""

import contextlib
import os
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bellmark.intake.gather import CODE

POLL_SECONDS = 0.03
# Polling takes at most this share of the time, however large or slow the folders are.
MOST_SHARE = 0.05


def saves_in(folders: Sequence[Path], quiet_ms: int, stop: threading.Event) -> Iterator[object]:
    """Yield something at each save in these folders, but not in their subfolders, until `stop` is set."""
    try:
        import watchfiles
    except ImportError:
        return _by_polling(folders, stop)
    return watchfiles.watch(*folders, step=quiet_ms, debounce=50, stop_event=stop, recursive=False)


def _by_polling(folders: Sequence[Path], stop: threading.Event) -> Iterator[None]:
    seen, pause = _states(folders), POLL_SECONDS
    while not stop.wait(pause):
        started = time.monotonic()
        before, seen = seen, _states(folders)
        pause = max(POLL_SECONDS, (time.monotonic() - started) / MOST_SHARE)
        if seen != before:
            yield None


def _states(folders: Sequence[Path]) -> dict[str, tuple[int, int]]:
    """Give the time and size of each file of code."""
    states = {}
    for folder in folders:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if CODE.search(entry.name):
                    states[entry.path] = entry.stat().st_mtime_ns, entry.stat().st_size
    return states
