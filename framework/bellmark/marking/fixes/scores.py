"""Scores the outcomes that variants send back. The exercise's own judge decides which are right."""

from typing import NamedTuple

from bellmark.cases.case import Case, Outcome, Raised
from bellmark.exercise.suite import Exercise
from bellmark.judges.draws import Unlikely
from bellmark.marking.fixes import closeness
from bellmark.marking.fixes.channel import Channel
from bellmark.marking.verdict import Verdict, failures, with_step_crash
from bellmark.sandbox.variants.messages import UNFINISHED, Spot

# The numbers of cases that are judged together: one case, or a group whose random draws are tested as a whole.
Check = tuple[int, ...]
# The number of each case's outcome, as the channel gave it.
Outcomes = dict[int, int]

# The chance of dropping a right variant of random code. A fix is confirmed by the ordinary test afterwards.
LEVEL = 1e-3
# The work of one statistical test, and of each draw in it.
TEST_WORK, DRAW_WORK = 1200, 4


class Crash(NamedTuple):
    exception: str
    # The last line of the student's in the traceback.
    spot: Spot


class Scorer:
    def __init__(self, exercise: Exercise, cases: list[Case], channel: Channel) -> None:
        self._exercise, self._cases, self._channel = exercise, cases, channel
        self._scores: dict[tuple[Check, tuple[int, ...]], float] = {}
        self._crashes: dict[int, Crash | None] = {}

    def score(self, check: Check, numbers: tuple[int, ...]) -> float:
        """Score the outcomes of one check: 1 if they are right, and less the farther they are from that."""
        if UNFINISHED in numbers:
            return closeness.HANG
        if (check, numbers) not in self._scores:
            outcomes = list(filter(None, map(self._channel.outcome, numbers)))
            self._scores[check, numbers] = self._judged(check, outcomes) if len(outcomes) == len(check) else 0.0
        return self._scores[check, numbers]

    def scores(self, checks: list[Check], outcomes: Outcomes) -> dict[Check, float]:
        """Score the checks that have an outcome for each of their cases."""
        answered = [check for check in checks if all(case in outcomes for case in check)]
        return {check: self.score(check, tuple(outcomes[case] for case in check)) for check in answered}

    def crash(self, number: int) -> Crash | None:
        """Return the exception of an outcome, if it was raised in the student's code."""
        if number not in self._crashes:
            outcome = self._channel.outcome(number) if number != UNFINISHED else None
            self._crashes[number] = crash_of(outcome.raised) if outcome and outcome.raised else None
        return self._crashes[number]

    def _judged(self, check: Check, outcomes: list[Outcome]) -> float:
        cases = [self._cases[case] for case in check]
        verdict = Verdict(cases, list(map(with_step_crash, cases, outcomes)))
        try:
            failure = next(failures(self._exercise, verdict, LEVEL), None)
        except Exception:  # a judge need not foresee what a random edit returns
            return closeness.FARTHEST
        for draws in verdict.draws:
            self._channel.work += TEST_WORK / len(check) + DRAW_WORK * len(draws.values)  # type: ignore[arg-type]
        if failure is None:
            return 1.0
        position, wrong = failure
        if isinstance(wrong, Unlikely):
            return closeness.NEAREST
        return closeness.closeness(cases[position], verdict.outcomes[position])


def crash_of(raised: Raised) -> Crash | None:
    """Find where a variant raised an exception. Its frames have the number of their piece for a file's name."""
    spots = [(int(frame.file), frame.line) for frame in raised.frames if frame.file.isdecimal()]
    return Crash(raised.kind, spots[-1]) if spots else None
