"""What a failing verdict shows, apart from the student's code. Students who answer alike share one verdict."""

import hashlib
import re
import weakref
from typing import NamedTuple

from bellmark.cases.case import Outcome
from bellmark.exercise.suite import Exercise, KnownMistake
from bellmark.marking import feedback
from bellmark.marking.diagnose import diagnose
from bellmark.marking.preconditions import saving_precondition
from bellmark.marking.verdict import Verdict
from bellmark.values.show import source

NUMBERS = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")
BRACKETS = re.compile(r"np\.array|[][(), ]+")
# The parts of an exception's message that come of the student's own names and numbers.
OWN_NAMES = re.compile(r"'\w+'|\d+")
OWN_CALLS = re.compile(r"\w+\(\)|\d+")


class Findings(NamedTuple):
    # The position in the verdict of the failure to show.
    example: int
    mistakes: list[KnownMistake]
    # These two are as in ExerciseResult.
    precondition: str | None
    behaviour: str


_found: weakref.WeakKeyDictionary[Verdict, Findings] = weakref.WeakKeyDictionary()


def findings_of(exercise: Exercise, verdict: Verdict) -> Findings:
    """Study the failures of the public cases, once for each verdict."""
    if verdict not in _found:
        _found[verdict] = Findings(
            example=feedback.best_example(verdict),
            mistakes=diagnose(exercise, verdict),
            precondition=saving_precondition(verdict) if exercise.is_generated else None,
            behaviour=_behaviour(verdict),
        )
    return _found[verdict]


def _behaviour(verdict: Verdict) -> str:
    """Hash the wrong answers, so that students who fail in the same way can be grouped."""
    answers = [(i, _gist(verdict.outcomes[i])) for i in verdict.certain]
    return hashlib.sha256(repr((answers, sorted(verdict.failed_groups))).encode()).hexdigest()[:12]


def _gist(outcome: Outcome) -> str:
    """Describe an outcome in a way that ignores rounding, the kind of sequence, and the student's own names."""
    if raised := outcome.raised:
        own_words = OWN_NAMES if "NameError" in raised.kinds else OWN_CALLS
        message = own_words.sub("", raised.message).partition(". Did you")[0]
        return f"{raised.kind} {message}"
    text = BRACKETS.sub(" ", source(outcome.value, 1000))
    rounded = NUMBERS.sub(lambda number: f"{float(number[0]):.5g}", text)
    return " ".join(rounded.split()[:100])
