"""Judges a random function against a sample of the reference's answers, when its distribution is not written down.

Take any property of an answer, and pool the student's answers with the sample. If both have one distribution, then the
number of answers with that property that are the student's is hypergeometric. The properties are chosen beforehand,
from a separate pilot sample. So the chance of refusing right code is known exactly, however small the samples are.
"""

import bisect
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from bellmark.cases.case import Case, Outcome
from bellmark.errors import GraderError
from bellmark.judges.base import Judge
from bellmark.judges.measures import WHOLE, fields_in, measure
from bellmark.judges.sampled import answers_of
from bellmark.values.wrong import Wrong

# The chance that right code fails one case. An exercise of up to 200 cases keeps to one in a million.
LEVEL = 5e-9
# How many of the reference's answers are used to choose the properties.
PILOT = 400
MOST_VALUES = 30
QUANTILES = (0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1)


class Tally:
    """The values that one measure, such as the length, has in many answers."""

    def __init__(self, values: list[Any]) -> None:
        self.values = values

    @cached_property
    def counts(self) -> Counter[Any]:
        return Counter(self.values)

    @cached_property
    def numbers(self) -> list[float]:
        """The values that are numbers, in order."""
        return sorted([value for value in self.values if type(value) is float])


class Property(NamedTuple):
    """Something that is true or false of an answer, such as "the length of the answer is at most 3"."""

    measure: str
    # One of "is", "is at most" and "is none of".
    relation: str
    value: Any

    def count_in(self, tallies: dict[str, Tally]) -> int:
        """Count the answers that have this property."""
        tally = tallies.get(self.measure, Tally([]))
        if self.relation == "is":
            return tally.counts[self.value]
        if self.relation == "is none of":
            return len(tally.values) - sum(tally.counts[each] for each in self.value)
        return bisect.bisect_right(tally.numbers, self.value)

    def __str__(self) -> str:
        if self.value == math.inf:
            return f"{self.measure} is a number"
        shown = ", ".join(map(_shown, self.value)) if self.relation == "is none of" else _shown(self.value)
        return f"{self.measure} {self.relation} {shown[:200]}"


class Alike(Judge):
    """A judge of random functions: the answers must be distributed like a sample of the reference's answers.

    Each case must be repeated, as in `call(...).repeated(Alike.CALLS)`.
    """

    CALLS: ClassVar[int] = 1500

    @staticmethod
    def sample_size(calls: int) -> int:
        """Return how many of the reference's answers a case that makes `calls` calls is compared with."""
        return 2 * calls

    @staticmethod
    def summary(pilot: Sequence[Any], sample: Sequence[Any]) -> dict[str, Any]:
        """Make what the judge expects: the properties that the `pilot` suggests, with their counts in the `sample`."""
        fields = fields_in(pilot)
        tallies = _tallies(sample, fields)
        counts = [[*each, each.count_in(tallies)] for each in _properties(_tallies(pilot, fields))]
        return {"calls": len(sample), "fields": fields, "counts": counts}

    def assess(self, case: Case, outcome: Outcome) -> None:
        if not case.call.repeats:
            raise GraderError("the cases of a random function must be repeated, as in call(...).repeated(1500)")
        answers = answers_of(case, outcome)
        tallies = _tallies(answers, case.expected["fields"])
        calls, sample = len(answers), case.expected["calls"]
        worst, message = 0.0, ""
        for name, relation, value, expected in case.expected["counts"]:
            tested = Property(name, relation, value)
            count = tested.count_in(tallies)
            chance = _log_tail(count, calls, expected, sample)
            if chance < worst:
                worst = chance
                usual = expected * calls / sample
                message = f"In {count} of {calls} calls, {tested}. That should be so in about {usual:.0f}."
        # LEVEL is shared evenly by the properties, and by the two tails of each.
        if worst < math.log(LEVEL / len(case.expected["counts"]) / 2):
            raise Wrong(f"The answers do not have the right distribution. {message}")


def _log_tail(count: int, calls: int, expected: int, sample: int) -> float:
    """Give the log of an upper bound on the chance of a split as uneven as this one, or more so, on the same side.

    The hypergeometric distribution is log-concave. So its tail is at most a geometric series with the same first ratio.
    """
    if count * sample < expected * calls:
        # Having too few answers with a property is having too many without it.
        count, expected = calls - count, sample - expected
    ratio = (calls - count) * expected / ((count + 1) * (sample - expected + 1))
    return _log_chance(count, calls, expected, sample) - math.log(1 - ratio)


def _log_chance(count: int, calls: int, expected: int, sample: int) -> float:
    """Give the log of the hypergeometric probability of exactly this split between the student and the sample."""

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    return log_choose(calls, count) + log_choose(sample, expected) - log_choose(calls + sample, count + expected)


def _tallies(answers: Sequence[Any], fields: Sequence[str]) -> dict[str, Tally]:
    return {name: Tally(values) for name, values in measure(answers, fields).items()}


def _properties(tallies: dict[str, Tally]) -> Iterator[Property]:
    """Choose the properties to test: common values, unseen values and quantiles."""
    for name, tally in tallies.items():
        for value, count in tally.counts.most_common(MOST_VALUES):
            if count > 2:
                yield Property(name, "is", value)
        if len(tally.counts) <= MOST_VALUES:
            yield Property(name, "is none of", list(tally.counts))
        if numbers := tally.numbers:
            cuts = [numbers[int(share * (len(numbers) - 1))] for share in QUANTILES]
            yield from (Property(name, "is at most", cut) for cut in dict.fromkeys(cuts))
    yield Property(WHOLE, "is at most", math.inf)  # that is, the answer is a number


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_shown, value))}]"
    return value if isinstance(value, str) else f"{value:.9g}"
