"""Judges the replies of a quick run. Replies that are the same, byte for byte, as earlier ones are not judged again."""

import functools
from dataclasses import dataclass, field

from bellmark.cases.case import Case
from bellmark.exercise.suite import Exercise
from bellmark.marking.verdict import Verdict, judge
from bellmark.sandbox.batch import Batch
from bellmark.sandbox.session import Replies

MOST_REMEMBERED = 128
MOST_REMEMBERED_BYTES = 64 << 10


@dataclass(frozen=True)
class _Answered:
    """One phase's replies. Each phase has a batch of its own, so that and the bytes settle the verdict."""

    calls: Batch
    joined_replies: bytes
    exercise: Exercise = field(compare=False)
    cases: list[Case] = field(compare=False)


def quick_verdict(exercise: Exercise, hidden: bool, replies: Replies) -> Verdict | None:
    """Judge one phase, or return None if its replies are missing or damaged. The verdict must not be changed."""
    if replies.accident or not replies.found:
        return None
    if hidden:
        answered = _Answered(exercise.hidden_calls, replies.joined, exercise, exercise.hidden)
    else:
        answered = _Answered(exercise.public_calls, replies.joined, exercise, exercise.public)
    # Two students' random draws are seldom alike.
    if exercise.is_random or len(replies.joined) > MOST_REMEMBERED_BYTES:
        return _verdict(answered)
    return _remembered_verdict(answered)


def _verdict(answered: _Answered) -> Verdict | None:
    try:
        outcomes = answered.calls.outcomes(answered.joined_replies)
    except ValueError:
        return None
    return judge(answered.exercise, answered.cases, outcomes)


_remembered_verdict = functools.lru_cache(MOST_REMEMBERED)(_verdict)
