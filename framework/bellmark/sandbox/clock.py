"""Counts a child's CPU time and time asleep, so that a busy machine changes no mark."""

import math
import sys
import time

# Time spent waiting for a processor does not count, up to this many times the limit. Only Linux tells it from sleep.
PATIENCE = 30 if sys.platform == "linux" else 3
# Elsewhere, a child is taken to be asleep once it has had no processor for this many seconds.
IDLE_SECONDS = math.inf if sys.platform == "linux" else 0.3
# Where each call has a limit, one may still take this many times as long as the slowest before it.
PACE = 5
# A longer gap between readings means that the grader itself was held up, and the excess is not counted.
LONGEST_GAP = 0.25


class Clock:
    def __init__(self, seconds: float, each: float | None = None) -> None:
        """`seconds` is the limit for all calls together, and `each` that for one."""
        self.seconds, self._each = seconds, each or math.inf
        self.slept = 0.0
        self._used = 0.0
        self._wall = 0.0
        # How long the child has had no processor, where the system cannot say whether it is asleep.
        self._idle = 0.0
        self._lap_start = 0.0
        # The time of the last reading, and the child's CPU time then.
        self._last: tuple[float, float] | None = None

    @property
    def spent(self) -> float:
        return max(self._used + self.slept, self._wall / PATIENCE)

    def lap(self) -> float:
        """Note that a call has ended, and return how long it took."""
        start, self._lap_start = self._lap_start, self.spent
        seconds = self._lap_start - start
        self._each = max(self._each, PACE * seconds)
        return seconds

    def expired(self, cpu: float, asleep: bool) -> bool:
        """Take a reading of the child's CPU time and of whether it is asleep, and say whether a limit has passed."""
        now = time.monotonic()
        if self._last:
            last_time, last_cpu = self._last
            self._count(min(now - last_time, LONGEST_GAP), cpu - last_cpu, asleep)
        self._last = now, cpu
        return self.spent > self.seconds or self.spent - self._lap_start > self._each

    def _count(self, gap: float, used: float, asleep: bool) -> None:
        self._used += used
        self._wall += gap
        self._idle = 0.0 if used or asleep else self._idle + gap
        if asleep:
            self.slept += max(gap - used, 0)
        elif self._idle > IDLE_SECONDS:
            self.slept += self._idle
            self._idle = 0.0
