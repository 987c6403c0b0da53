"""Judges a random function against a sample of the reference's answers, when its distribution is not written down.

Take any property of an answer, and pool the student's answers with the sample. If both have one distribution, then the
number of answers with that property that are the student's is hypergeometric. The properties are chosen beforehand,
from a separate pilot sample. So the chance of refusing right code is known exactly, however small the samples are.
"""

import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from bellmark.cases.case import Case, Outcome
from bellmark.errors import GraderError
from bellmark.judges.base import Judge
from bellmark.judges.sampled import answers_of
from bellmark.values import wire
from bellmark.values.kinds.printouts import Printout
from bellmark.values.live import plain
from bellmark.values.show import source
from bellmark.values.wrong import Wrong

# The chance that right code fails one case. An exercise of up to 200 cases keeps to one in a million.
LEVEL = 5e-9
# How many of the reference's answers are used to choose the properties.
PILOT = 400
MOST_VALUES, MOST_PLACES, MOST_LEAVES = 30, 8, 200
QUANTILES = (0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1)
# The names of some measures.
WHOLE, SORTED = "the answer", "the answer, sorted,"
ITEMS = [f"item {position + 1}" for position in range(MOST_PLACES)]
# For each measure of an answer, such as its length: how many answers had each value.
Tallies = dict[str, Counter[Any]]


class Property(NamedTuple):
    """Something that is true or false of an answer, such as "the length of the answer is at most 3"."""

    measure: str
    # One of "is", "is at most" and "is none of".
    relation: str
    value: Any

    def count_in(self, tallies: Tallies) -> int:
        """Count the answers that have this property."""
        values = tallies.get(self.measure, Counter())
        if self.relation == "is":
            return values[self.value]
        if self.relation == "is none of":
            return values.total() - sum(values[each] for each in self.value)
        return sum(count for value, count in values.items() if type(value) is float and value <= self.value)

    def __str__(self) -> str:
        shown = ", ".join(map(_shown, self.value)) if self.relation == "is none of" else _shown(self.value)
        return f"{self.measure} {self.relation} {shown[:200]}"


class Alike(Judge):
    """A judge of random functions: the answers must be distributed like a sample of the reference's answers.

    Each case must be repeated, as in `call(...).repeated(Alike.CALLS)`.
    """

    CALLS: ClassVar[int] = 1500

    @staticmethod
    def sample_size(calls: int) -> int:
        """Return how many of the reference's answers `summary` needs, for a case that makes `calls` calls."""
        return PILOT + 3 * calls

    @staticmethod
    def summary(answers: Sequence[Any]) -> dict[str, Any]:
        """Reduce `sample_size` answers of the reference to what the judge expects: counts of their properties."""
        properties = list(_properties(_tallies(answers[:PILOT], with_texts=True)))
        tallies = _tallies(answers[PILOT:], _needs_texts(properties))
        return {"calls": len(answers) - PILOT, "counts": [[*each, each.count_in(tallies)] for each in properties]}

    def assess(self, case: Case, outcome: Outcome) -> None:
        if not case.call.repeats:
            raise GraderError("the cases of a random function must be repeated, as in call(...).repeated(1500)")
        answers = answers_of(case, outcome)
        tallies = _tallies(answers, _needs_texts(Property(*row[:3]) for row in case.expected["counts"]))
        calls, sample = len(answers), case.expected["calls"]
        worst, message = 0.0, ""
        for measure, relation, value, expected in case.expected["counts"]:
            tested = Property(measure, relation, value)
            count = tested.count_in(tallies)
            chance = _log_chance(count, calls, expected, sample)
            if chance < worst:
                worst = chance
                usual = expected * calls / sample
                message = f"In {count} of {calls} calls, {tested}. That should be so in about {usual:.0f}."
        # LEVEL is shared evenly by the properties, and by the `calls` + 1 counts that each may have.
        if worst < math.log(LEVEL / len(case.expected["counts"]) / (calls + 1)):
            raise Wrong(f"The answers do not have the right distribution. {message}")


def _log_chance(count: int, calls: int, expected: int, sample: int) -> float:
    """Give the log of the hypergeometric probability of exactly this split between the student and the sample."""

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    return log_choose(calls, count) + log_choose(sample, expected) - log_choose(calls + sample, count + expected)


def _properties(tallies: Tallies) -> Iterator[Property]:
    """Choose the properties to test: common values, unseen values and quantiles."""
    for measure, values in tallies.items():
        for value, count in values.most_common(MOST_VALUES):
            if count > 2:
                yield Property(measure, "is", value)
        if len(values) <= MOST_VALUES:
            yield Property(measure, "is none of", list(values))
        numbers = sorted(value for value in values.elements() if type(value) is float)
        if numbers:
            cuts = [numbers[int(share * (len(numbers) - 1))] for share in QUANTILES]
            yield from (Property(measure, "is at most", cut) for cut in dict.fromkeys(cuts))
    yield Property(WHOLE, "is at most", math.inf)  # that is, the answer is a number


def _needs_texts(properties: Iterable[Property]) -> bool:
    """Say whether a property is of a whole container's text. That is slow to write, and of use only if it repeats."""
    return any(each.measure in (WHOLE, SORTED) and each.relation != "is at most" for each in properties)


def _tallies(answers: Sequence[Any], with_texts: bool) -> Tallies:
    """Count the values of each measure. The texts are needed where answers repeat, and then each is measured once."""
    tallies: Tallies = defaultdict(Counter)
    for answer, count in _distinct(answers) if with_texts else zip(answers, itertools.repeat(1)):
        for measure, value in _measures(plain(answer), with_texts):
            tallies[measure][value] += count
    return tallies


def _distinct(answers: Sequence[Any]) -> list[tuple[Any, int]]:
    """List each different answer, with how often it occurs."""
    encoded = list(map(wire.encode, answers))
    by_encoding = dict(zip(encoded, answers))
    return [(by_encoding[key], count) for key, count in Counter(encoded).items()]


def _measures(answer: Any, with_texts: bool) -> Iterator[tuple[str, float | str]]:
    """Give the name and the value of each measure of one answer."""
    answer = str(answer) if isinstance(answer, Printout) else answer
    if not isinstance(answer, list | dict | set | frozenset | str):
        yield WHOLE, _atom(answer)
        return
    items = _leaves(list(answer) if isinstance(answer, str) else answer, MOST_PLACES)
    if with_texts:
        yield WHOLE, source(answer, MOST_LEAVES) if isinstance(answer, str) else _listed(items)
    yield "the length of the answer", float(len(answer))
    yield "the number of different items", float(len(set(items)))
    if with_texts:
        yield SORTED, _listed(sorted(items, key=str))
    yield from zip(ITEMS, items)
    if items:
        yield "the last item", items[-1]
    numbers = [item for item in items if isinstance(item, float)]
    if len(numbers) > 1:
        yield "the least item", min(numbers)
        yield "the greatest item", max(numbers)
        yield "the sum of the items", _atom(sum(numbers))
        yield "the sum of the items' squares", _atom(sum(number * number for number in numbers))
        yield "the distance between the first two items", _atom(abs(numbers[0] - numbers[1]))
        yield "the number of rises", float(sum(first < second for first, second in itertools.pairwise(numbers)))


def _leaves(value: Any, depth: int) -> list[float | str]:
    """Flatten nested containers into their first items. Dicts and sets are sorted first."""
    if isinstance(value, dict):
        value = [list(item) for item in sorted(value.items(), key=lambda item: source(item[0], 80))]
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=lambda member: source(member, 80))
    if not isinstance(value, list) or not depth:
        return [_atom(value)]
    leaves = []
    for item in value[:MOST_LEAVES]:
        is_likely_to_recur = type(item) is int or (type(item) is str and len(item) < 80)
        if is_likely_to_recur:
            leaves.append(_remembered_atom(item))
        elif type(item) is float:
            leaves.append(_atom(item))
        else:
            leaves += _leaves(item, depth - 1)
    return leaves[:MOST_LEAVES]


def _atom(value: Any) -> float | str:
    """Round a number, since right solutions may differ in its last digits. Give anything else as text."""
    if isinstance(value, int | float) and abs(value) < 1e150:
        return float(f"{round(value, 10):.9g}") + 0.0  # adding zero turns -0.0 into 0.0
    return source(value, 80)


@functools.lru_cache(1024)
def _remembered_atom(value: int | str) -> float | str:
    return _atom(value)


def _listed(items: Sequence[float | str]) -> str:
    return f"[{', '.join(map(_shown, items))}]"


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.9g}"
