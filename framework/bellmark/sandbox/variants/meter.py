"""Counts the steps of a call, and stops it at a limit. Unlike a clock, this is the same on a busy machine."""

import signal
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

# One step can be endless, as `9 ** 9 ** 9` is. Only such a step meets this allowance of CPU time.
LEAST_SECONDS, SECONDS_FOR_A_STEP = 0.1, 50e-6
STEPS_IN_A_SECOND = 2_000_000


class Overrun(BaseException):
    """Raised inside the student's code to stop it."""


class Meter:
    """Runs calls under a limit of steps. A step is a line of the student's.

    Calls of a library's Python functions are added to `steps`, but do not count towards the limit.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._left = self._library_calls = 0
        # These two describe the last run.
        self.steps = 0
        self.has_overrun = False
        # The file and number of each line that has run since this was last cleared.
        self.lines: set[tuple[str, int]] = set()
        vars(time).update(sleep=lambda seconds: self._spend(int(seconds * STEPS_IN_A_SECOND)))
        if sys.platform != "win32":
            signal.signal(signal.SIGVTALRM, self._on_alarm)

    def run(self, action: Callable[[], T], limit: int, watcher: Callable[..., None] | None = None) -> T | None:
        """Give what `action` does, or None if it overruns. `watcher` is told of each step, and of the steps left."""
        self._left, self._library_calls = limit, 0
        folder, lines, result = self._folder, self.lines, None

        def on_step(frame: FrameType, event: str, argument: Any) -> Any:
            self._left -= 1
            if self._left < 0:
                raise Overrun
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            if watcher:
                watcher(frame, event, self._left)
            return on_step

        def on_call(frame: FrameType, event: str, argument: Any) -> Any:
            if frame.f_code.co_filename.startswith(folder):
                return on_step
            self._library_calls += 1
            return None

        try:
            _set_alarm(LEAST_SECONDS + limit * SECONDS_FOR_A_STEP)
            sys.settrace(on_call)
            result = action()
        except Overrun:
            pass
        finally:
            sys.settrace(None)
            _set_alarm(0)
        self.has_overrun = self._left < 0
        self.steps = limit - self._left + self._library_calls
        return None if self.has_overrun else result

    def _spend(self, steps: int) -> None:
        self._left = max(self._left - steps, -1)

    def _on_alarm(self, number: int, frame: FrameType | None) -> None:
        self._left = -int(LEAST_SECONDS * STEPS_IN_A_SECOND)
        raise Overrun


def _set_alarm(seconds: float) -> None:
    """Set a timer of CPU time. Windows has none, so there the grader ends a child that is stuck in one step."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
