"""Forks the grading process itself, so that its work can use more than one core. This is for Linux only."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable

THREAD_COUNTS = 25
SECONDS_BETWEEN_COUNTS = 0.002


def is_safe() -> bool:
    """Say whether this process can be forked: it must have no other thread, not even a library's."""
    if sys.platform != "linux":
        return False
    # A thread that has just been joined may be listed for a moment longer.
    for _ in range(THREAD_COUNTS):
        if len(os.listdir("/proc/self/task")) == 1:  # noqa: PTH208
            return True
        time.sleep(SECONDS_BETWEEN_COUNTS)
    return False


def fork(work: Callable[[], None]) -> int:
    """Run `work` in a copy of this process, and return the copy's id. It is killed if this process ends."""
    from bellmark.sandbox import prctl

    gc.freeze()  # or the copy's first collection would write to every page
    if pid := os.fork():
        return pid
    try:
        prctl.end_with_parent()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process
        work()
    finally:
        os._exit(0)


def end(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
