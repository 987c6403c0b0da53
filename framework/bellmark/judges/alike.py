"""Judges a random function by a sample of the reference's answers, where nobody has written down their law.

If the student's answers and the sample have one distribution, then it is pure chance which of all the answers with some
property are the student's: their number is hypergeometric. The properties are fixed beforehand, from another sample.
So the chance of refusing right code is known exactly, however small the samples are.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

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
PILOT = 400
MOST_VALUES, MOST_PLACES, MOST_LEAVES = 30, 8, 200
QUANTILES = (0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1)
# A property of an answer: a measure of it, and "is", "is at most" or "is none of" something.
Property = tuple[str, str, Any]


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
        properties = list(_properties(_measured(answers[:PILOT])))
        measured = _measured(answers[PILOT:])
        return {"calls": len(answers) - PILOT, "counts": [[*each, _count(each, measured)] for each in properties]}

    def assess(self, case: Case, outcome: Outcome) -> None:
        if not case.call.repeats:
            raise GraderError("the cases of a random function must be repeated, as in call(...).repeated(1500)")
        answers = answers_of(case, outcome)
        measured, calls, sample = _measured(answers), len(answers), case.expected["calls"]
        worst, message = 0.0, ""
        for measure, relation, value, expected in case.expected["counts"]:
            count = _count((measure, relation, value), measured)
            if (chance := _log_chance(count, calls, expected, sample)) < worst:
                shown = ", ".join(map(_shown, value)) if relation == "is none of" else _shown(value)
                worst = chance
                message = (
                    f"In {count} of {calls} calls, {measure} {relation} {shown[:200]}. "
                    f"That should be so in about {expected * calls / sample:.0f}."
                )
        if worst < math.log(LEVEL / len(case.expected["counts"]) / (calls + 1)):
            raise Wrong(f"The answers do not have the right distribution. {message}")


def _log_chance(count: int, calls: int, expected: int, sample: int) -> float:
    """Give the hypergeometric probability of exactly this split."""

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    return log_choose(calls, count) + log_choose(sample, expected) - log_choose(calls + sample, count + expected)


def _properties(measured: dict[str, Counter[Any]]) -> Iterator[Property]:
    for measure, values in measured.items():
        yield from ((measure, "is", value) for value, count in values.most_common(MOST_VALUES) if count > 2)
        if len(values) <= MOST_VALUES:
            yield measure, "is none of", list(values)
        numbers = sorted(value for value in values.elements() if type(value) is float)
        cuts = dict.fromkeys(numbers[int(share * (len(numbers) - 1))] for share in QUANTILES) if numbers else {}
        yield from ((measure, "is at most", cut) for cut in cuts)
    yield "the answer", "is at most", math.inf


def _count(wanted: Property, measured: dict[str, Counter[Any]]) -> int:
    measure, relation, other = wanted
    values = measured.get(measure, Counter())
    if relation == "is":
        return values[other]
    if relation == "is none of":
        return values.total() - sum(values[each] for each in other)
    return sum(count for value, count in values.items() if type(value) is float and value <= other)


def _measured(answers: Sequence[Any]) -> dict[str, Counter[Any]]:
    """Count the values of each measure. Equal answers are measured once."""
    encoded = list(map(wire.encode, answers))
    distinct = dict(zip(encoded, answers))
    measured: dict[str, Counter[Any]] = defaultdict(Counter)
    for key, count in Counter(encoded).items():
        for measure, value in _measures(plain(distinct[key])):
            measured[measure][value] += count
    return measured


def _measures(answer: Any) -> Iterator[tuple[str, float | str]]:
    answer = str(answer) if isinstance(answer, Printout) else answer
    if not isinstance(answer, list | dict | set | frozenset | str):
        yield "the answer", _atom(answer)
        return
    items = _leaves(list(answer) if isinstance(answer, str) else answer, MOST_PLACES)
    yield "the answer", source(answer, MOST_LEAVES) if isinstance(answer, str) else _listed(items)
    yield "the length of the answer", float(len(answer))
    yield "the number of different items", float(len(set(items)))
    yield "the answer, sorted,", _listed(sorted(items, key=str))
    yield from ((f"item {position + 1}", item) for position, item in enumerate(items[:MOST_PLACES]))
    yield from (("the last item", item) for item in items[-1:])
    numbers = [item for item in items if isinstance(item, float)]
    if len(numbers) > 1:
        yield from (("the least item", min(numbers)), ("the greatest item", max(numbers)))
        yield "the sum of the items", _atom(sum(numbers))
        yield "the sum of the items' squares", _atom(sum(number * number for number in numbers))
        yield "the distance between the first two items", _atom(abs(numbers[0] - numbers[1]))
        yield "the number of rises", float(sum(first < second for first, second in itertools.pairwise(numbers)))


def _leaves(value: Any, depth: int) -> list[float | str]:
    if isinstance(value, dict):
        value = [list(item) for item in sorted(value.items(), key=lambda item: source(item[0], 80))]
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=lambda member: source(member, 80))
    if not isinstance(value, list) or not depth:
        return [_atom(value)]
    return [leaf for item in value[:MOST_LEAVES] for leaf in _leaves(item, depth - 1)][:MOST_LEAVES]


def _atom(value: Any) -> float | str:
    """Give a number without its last digits, which right solutions may differ in, and anything else as text."""
    if isinstance(value, int | float) and abs(value) < 1e150:
        return float(f"{round(value, 10):.9g}") + 0.0
    return source(value, 80)


def _listed(items: Sequence[float | str]) -> str:
    return f"[{', '.join(map(_shown, items))}]"


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.9g}"
