"""Marks a submission within a platform's time and memory. A failure under a lowered limit is never a mark."""

import threading
import time
from collections.abc import Collection

from msgspec.structs import replace

from bellmark.exercise.suite import Suite
from bellmark.intake.submission import Submission
from bellmark.marking.conclude import result_of
from bellmark.marking.engine import Marking
from bellmark.marking.result import ExerciseResult, Result
from bellmark.platforms.base import Platform
from bellmark.sandbox.box import Sandbox

# The time that is held back for each exercise that has not run yet.
RESERVE_SECONDS = 3.0
# No limit is lowered below this.
LEAST_SECONDS = 0.5
CUT_SHORT = "Not marked: the run was cut short before this exercise had its result."
SHORT_OF_TIME = "Not marked: your code ran out of time, but the platform could not give it the assignment's full limit."
SHORT_OF_MEMORY = "Not marked: your code ran out of memory, but the platform has less than the assignment allows."


class TimedRun:
    """Marks one submission, lowering the time limits if it has used so much that the rest would not fit."""

    def __init__(
        self, suite: Suite, submission: Submission, platform: Platform, seconds: float, less_memory: Collection[str]
    ) -> None:
        self._suite, self._submission, self._platform, self._less_memory = suite, submission, platform, less_memory
        self._exercises = {exercise.name: exercise for exercise in suite.exercises}
        self._stated = {exercise.name: exercise.limits for exercise in suite.exercises}
        self._last_result_at = time.monotonic()
        self._deadline = self._last_result_at + seconds
        self._results: dict[str, ExerciseResult] = {}
        # The exercises that ran out of a lowered time limit.
        self._hurried: set[str] = set()

    def mark(self, sandbox: Sandbox) -> Result:
        self._platform.progress(self._so_far())
        self._share_time()
        backstop = threading.Timer(self._deadline - time.monotonic(), sandbox.close)
        backstop.start()
        try:
            marking = Marking(self._suite, self._submission, sandbox, self._record)
            marking.trial()
            self._share_time()
            notes = marking.finish().notes
            self._repeat_hurried(sandbox)
        except Exception:
            if not sandbox.closed:
                raise
            return self._so_far()
        finally:
            backstop.cancel()
            backstop.join()
        return Result.of(self._submission.student, [self._results[name] for name in self._exercises], notes)

    def _repeat_hurried(self, sandbox: Sandbox) -> None:
        """Run again, with their full limits, the exercises that ran out of lowered ones, while time is left."""
        for name, exercise in self._exercises.items():
            if name in self._hurried and self._stated[name].seconds < self._seconds_left():
                exercise.limits = self._stated[name]
                Marking(self._suite.only([name]), self._submission, sandbox, self._record).finish()

    def _record(self, result: ExerciseResult) -> None:
        exercise, now = self._exercises[result.name], time.monotonic()
        # A timeout that cost only one group need not show in the status.
        ran_out = result.status == "timed_out" or now - self._last_result_at >= exercise.limits.seconds
        was_lowered = exercise.limits.seconds < self._stated[result.name].seconds
        if result.status != "passed" and ran_out and was_lowered:
            self._hurried.add(result.name)
            result = result_of(exercise, "needs_review", f"{SHORT_OF_TIME}\n\n{result.feedback}")
        elif result.status == "out_of_memory" and result.name in self._less_memory:
            result = result_of(exercise, "needs_review", f"{SHORT_OF_MEMORY}\n\n{result.feedback}")
        self._results[result.name], self._last_result_at = result, now
        self._platform.progress(self._so_far())
        self._share_time()

    def _seconds_left(self) -> float:
        return (self._deadline - time.monotonic()) * self._platform.processors

    def _share_time(self) -> None:
        """Set the time limit of each exercise that has not run yet."""
        waiting = [exercise for name, exercise in self._exercises.items() if name not in self._results]
        left = self._seconds_left()
        # An exercise may take its limit twice: for its public cases, and for its hidden ones.
        share = max((left - RESERVE_SECONDS * len(waiting)) / 2, left / (len(waiting) + 2), LEAST_SECONDS)
        for exercise in waiting:
            seconds = min(self._stated[exercise.name].seconds, round(share, 1))
            exercise.limits = replace(exercise.limits, seconds=seconds)

    def _so_far(self) -> Result:
        """Give the result as it would be if the run were cut short now."""
        results = [self._results.get(e.name) or result_of(e, "needs_review", CUT_SHORT) for e in self._suite.exercises]
        note = "The run was cut short. Look for code that is very slow or very large."
        return Result.of(self._submission.student, results, [note])
