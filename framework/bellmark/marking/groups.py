"""Runs an exercise's cases with care, so that a hang or a crash costs only the group in which it happens.

After an accident, the other groups go on in a fresh child. The groups that earn marks must fit in the time limit
together. Once the code has hung, further hangs may take only half a limit more in all. Each call then gets a share of
that spare time, or more if the calls before it were slow and still answered.
"""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from bellmark.cases.case import Case, Outcome
from bellmark.exercise.suite import Exercise
from bellmark.sandbox.session import Accident, Replies, Session, out_of_time

# The spare time, as a share of the time limit.
SPARE_SHARE = 0.5
LEAST_SECONDS = 0.1
# A group that was cut short is run again if it can then have this many times as long.
WORTH_A_RETRY = 1.5
# A killed child is tried again this many times, in case the machine killed it. After that, its own code is the cause.
RETRIES = 2


class Send(Protocol):
    def __call__(self, child: Session, cases: Sequence[Case], seconds: float, each: float | None) -> Replies: ...


class NotLoaded(Exception):
    """The student's file ended the child as it was loaded, or does not define the exercise."""

    def __init__(self, replies: Replies) -> None:
        self.replies = replies


@dataclass
class Answers:
    """What came of one phase, by the cases' positions."""

    outcomes: dict[int, Outcome] = field(default_factory=dict)
    # One for each group that was lost.
    accidents: dict[int, Accident] = field(default_factory=dict)
    seconds: dict[int, float] = field(default_factory=dict)
    # The accidents that came of a shorter limit, with that limit.
    cut_short: dict[int, float] = field(default_factory=dict)


class GroupRunner(contextlib.ExitStack):
    """Runs both phases of one exercise. One child serves both, unless it has an accident."""

    def __init__(self, exercise: Exercise, start: Callable[[], AbstractContextManager[Session]], send: Send) -> None:
        super().__init__()
        self._exercise, self._start, self._send = exercise, start, send
        self._child: Session | None = None
        self._retries = RETRIES
        # The time left for further hangs, once there has been one.
        self._spare: float | None = None
        self._has_answered = False
        # The replies of the first child. They tell how the file loaded.
        self.first: Replies | None = None

    def run(self, cases: Sequence[Case], lost: Collection[str] = ()) -> Answers:
        """Run the cases of all groups but the `lost` ones."""
        answers, own_limits = Answers(), self._exercise.group_seconds
        positions = [i for i, case in enumerate(cases) if case.group not in lost]
        shared = [i for i in positions if cases[i].group not in own_limits]
        if shared or not self.first:
            self._run_shared(cases, shared, answers)
            self._retry_those_cut_short(cases, shared, answers)
        for group, seconds in own_limits.items():
            if own := [i for i in positions if cases[i].group == group]:
                hangs_everywhere = self._spare is not None and not self._has_answered
                self._attempt(cases, own, answers, seconds, self._share(1) if hangs_everywhere else None)
        return answers

    def _run_shared(self, cases: Sequence[Case], shared: list[int], answers: Answers) -> None:
        """Run the groups that share the exercise's limit, until each is answered or lost."""
        limit = self._exercise.limits.seconds
        while True:
            lost = {cases[i].group for i in answers.accidents}
            kept = [i for i in shared if cases[i].group not in lost]
            pending = [i for i in kept if i not in answers.outcomes]
            if not pending and self.first:
                return
            left = max(limit - sum(answers.seconds.get(i, 0) for i in kept if i in answers.outcomes), LEAST_SECONDS)
            each = None if self._spare is None else self._share(len({cases[i].group for i in pending}))
            at = self._attempt(cases, pending, answers, left, each)
            if at is None or answers.accidents[at].status != "timed_out":
                continue
            ran_out_in_all = sum(answers.seconds.get(i, 0) for i in pending) >= left
            if ran_out_in_all:
                self._blame_the_slowest(cases, kept, at, answers)
            elif each:
                answers.cut_short[at] = each
            self._spare = limit * SPARE_SHARE if self._spare is None else self._spare - answers.seconds[at]

    def _retry_those_cut_short(self, cases: Sequence[Case], shared: list[int], answers: Answers) -> None:
        """Run again the groups that had a short limit, if others have left enough of the spare time unused."""
        doubtful = list(answers.cut_short.items())
        if doubtful and self._share(len(doubtful)) > WORTH_A_RETRY * min(each for _, each in doubtful):
            for at, _ in doubtful:
                del answers.accidents[at], answers.cut_short[at]
            self._run_shared(cases, shared, answers)

    def _blame_the_slowest(self, cases: Sequence[Case], kept: list[int], at: int, answers: Answers) -> None:
        """Move a timeout to the group that took longest. The time may have run out in a quick group after it."""
        totals: defaultdict[str, float] = defaultdict(float)
        for i in kept:
            totals[cases[i].group] += answers.seconds.get(i, 0)
        group = max(totals, key=totals.__getitem__)
        slowest = max((i for i in kept if cases[i].group == group), key=lambda i: answers.seconds.get(i, 0))
        is_asleep = "asleep" in answers.accidents.pop(at).what
        blamed = at if group == cases[at].group else slowest
        answers.accidents[blamed] = out_of_time(self._exercise.limits.seconds, is_asleep)

    def _share(self, groups: int) -> float:
        """Divide the spare time among so many groups."""
        return max((self._spare or 0) / max(groups, 1), LEAST_SECONDS)

    def _attempt(
        self, cases: Sequence[Case], pending: list[int], answers: Answers, seconds: float, each: float | None
    ) -> int | None:
        """Run cases until an accident, and give the position of the case that had it."""
        if self._exercise.observed.form != "program":
            return self._attempt_in_one_child(cases, pending, answers, seconds, each)
        # A program starts afresh each time, whatever it does to the interpreter.
        one_by_one = [[i] for i in pending] if pending else [[]]
        for part in one_by_one:
            at = self._attempt_in_one_child(cases, part, answers, max(seconds, LEAST_SECONDS), each)
            self._end_child()
            if at is not None:
                return at
            seconds -= sum(answers.seconds[i] for i in part)
        return None

    def _end_child(self) -> None:
        self._child = None
        self.close()

    def _attempt_in_one_child(
        self, cases: Sequence[Case], pending: list[int], answers: Answers, seconds: float, each: float | None
    ) -> int | None:
        self._child = self._child or self.enter_context(self._start())
        replies = self._send(self._child, [cases[i] for i in pending], seconds, each)
        if replies.accident:
            self._end_child()
        if replies.accident and replies.accident.killed and self._retries:
            self._retries -= 1
            return self._attempt_in_one_child(cases, pending, answers, seconds, each)
        if not replies.found and not self.first:
            raise NotLoaded(replies)
        self.first = self.first or replies
        self._has_answered |= bool(replies.outcomes)
        answers.outcomes.update(zip(pending, replies.outcomes))
        answers.seconds.update(zip(pending, replies.seconds))
        if len(replies.outcomes) == len(pending):
            return None
        at = pending[len(replies.outcomes)]
        answers.accidents[at] = replies.accident or Accident("crashed", "could not be loaded a second time")
        return at
