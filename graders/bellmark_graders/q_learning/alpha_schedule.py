"""The learning rate that averages."""

import math
from collections.abc import Iterator
from fractions import Fraction

from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_solutions.q_learning import alpha_schedule

grader = Grader(
    alpha_schedule,
    hints=[
        "On the first update `visits` is 0. How much should the first target count, with nothing else to go on?",
        "Check that the whole of the denominator is inside brackets, and that the division is not a whole-number one.",
    ],
)
grader.example(call(3), 0.25)
grader.also_right(lambda visits: Fraction(1, visits + 1))


@grader.cases("early visits")
def early(rng: Generator) -> Iterator[Call]:
    yield from map(call, [*range(7), *rng.integers(7, 100, 3), 2, 0])


@grader.cases("many visits")
def many(rng: Generator) -> Iterator[Call]:
    yield from (call(visits) for visits in generate.counts(rng, 10**6) if visits >= 10)


grader.mistake(
    "one-over-visits",
    "You divide by `visits`, which counts only the earlier updates. The present one counts too.",
    lambda visits: 1 / visits,
    lambda visits: 1 / max(visits, 1),
    lambda visits: 1 / visits if visits else 0,
)
grader.mistake(
    "counts-visit-twice",
    "Your rate is the one for the update after this. The formula already counts the present visit.",
    lambda visits: 1 / (2 + visits),
)
grader.mistake(
    "missing-brackets",
    "Division binds tighter than addition, so your code divides first and adds afterwards. Bracket the denominator.",
    lambda visits: 1 / 1 + visits,
    lambda visits: 1 / visits + 1,
)
grader.mistake(
    "integer-division",
    "Your rate is rounded down to a whole number, so it is 0 after the first visit. `//` drops the fraction.",
    lambda visits: 1 // (1 + visits),
)
grader.mistake(
    "complement",
    "You return the share that the old value keeps, which grows. The learning rate is the other share, which shrinks.",
    lambda visits: visits / (1 + visits),
)
grader.mistake(
    "square-root-decay",
    "Your rate falls with the square root of the count. This schedule falls with the count itself.",
    lambda visits: (1 + visits) ** -0.5,
    lambda visits: 1 / (1 + visits**0.5),
)
grader.mistake(
    "squared-decay",
    "Your rate falls with the square of the count, too fast to go on learning. It should fall with the count itself.",
    lambda visits: (1 + visits) ** -2,
    lambda visits: 1 / (1 + visits**2),
)
grader.mistake(
    "rate-has-a-floor",
    "Your rate stops shrinking at a minimum. It must keep falling, or the values never settle.",
    *(lambda visits, floor=floor: max(floor, 1 / (1 + visits)) for floor in (0.1, 0.05, 0.01, 1e-3, 1e-4, 1e-5)),
)
grader.mistake(
    "rate-rounded",
    "You round the rate, which ruins the small ones. Return it in full.",
    *(lambda visits, places=places: round(1 / (1 + visits), places) for places in range(1, 9)),
)
grader.mistake(
    "minus-for-plus",
    "You subtract the count in the denominator. More visits must make the rate smaller, and never negative.",
    lambda visits: 1 / (1 - visits),
    lambda visits: 1 / (visits - 1),
)
grader.mistake(
    "exponential-decay",
    "Your rate shrinks by a fixed factor at each visit, too fast to go on learning. Divide by the count instead.",
    *(lambda visits, factor=factor: factor**visits for factor in (0.5, 0.9, 0.99, math.exp(-1))),
)
grader.mistake(
    "first-visit-special",
    "Your rate for `visits` = 0 is off. The formula needs no special case: the first target counts in full.",
    *(lambda visits, first=first: 1 / (1 + visits) if visits else first for first in (0, 0.5, None)),
)
