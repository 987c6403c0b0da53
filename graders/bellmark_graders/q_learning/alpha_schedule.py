"""The learning rate that averages."""

import math
from collections.abc import Iterator
from fractions import Fraction

from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.q_learning import alpha_schedule

grader = Grader(
    alpha_schedule,
    hints=[
        "On the first update `visits` is 0. How much should the first target count, when it is all that you know?",
        "Check that all of the denominator is inside parentheses, and that you divide with / and not with //.",
    ],
)
mistake = Mistakes(grader, alpha_schedule)
grader.example(call(3), 0.25)
grader.also_right(lambda visits: Fraction(1, visits + 1))


@grader.cases("early visits")
def early(rng: Generator) -> Iterator[Call]:
    yield from map(call, [*range(7), *rng.integers(7, 100, 3), 2, 0])


@grader.cases("many visits")
def many(rng: Generator) -> Iterator[Call]:
    yield from (call(visits) for visits in generate.counts(rng, 10**6) if visits >= 10)


RATE = "1 / (1 + visits)"

mistake("one-over-visits", {RATE: ["1 / visits", "1 / max(visits, 1)", "1 / visits if visits else 0"]})
mistake("counts-visit-twice", {RATE: "1 / (2 + visits)"})
mistake("missing-brackets", {RATE: ["1 / 1 + visits", "1 / visits + 1"]})
mistake("integer-division", {RATE: "1 // (1 + visits)"})
mistake("complement", {RATE: "visits / (1 + visits)"})
mistake("minus-for-plus", {RATE: ["1 / (1 - visits)", "1 / (visits - 1)"]})
mistake("square-root-decay", {RATE: ["1 / (1 + visits) ** 0.5", "1 / (1 + visits**0.5)"]})
mistake("squared-decay", {RATE: ["1 / (1 + visits) ** 2", "1 / (1 + visits**2)"]})
mistake("exponential-decay", {RATE: [f"{factor} ** visits" for factor in (0.5, 0.9, 0.99, math.exp(-1))]})
mistake("rate-has-a-floor", {RATE: [f"max({floor}, {RATE})" for floor in (0.1, 0.05, 0.01, 1e-3, 1e-4, 1e-5)]})
mistake("rate-rounded", {RATE: [f"round({RATE}, {places})" for places in range(1, 9)]})
mistake("first-visit-special", {RATE: [f"{RATE} if visits else {first}" for first in (0, 0.5, None)]})
