"""The law of total probability."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.ranges import Distribution, Shares
from bellmark_solutions.probability import total_probability

grader = Grader(
    total_probability,
    hints=[
        "B happens together with exactly one of the A_i. What is the probability of B and A_i together?",
        "The answer is an average of `conditional`, in which more likely events count more.",
    ],
)
mistake = Mistakes(grader, total_probability)
grader.example(call(np.array([0.008, 0.992]), np.array([0.98, 0.03])), 0.0376)
grader.trait("there are more than two events", lambda prior: len(prior) > 2)


def case(rng: Generator, size: int, style: str = "round") -> Call:
    return call(prior=generate.distribution(rng, size, style), conditional=(1 + rng.permutation(99)[:size]) / 100)


def ordinary(prior: Distribution, conditional: Shares) -> None: ...


grader.generated("weighted sums", ordinary, count=10, weight=2)


@grader.cases("weighted sums")
def varied(rng: Generator) -> Iterator[Call]:
    yield from case(rng, 3).varied(**case(rng, 3, "mixed").args)


@grader.cases("ends of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, size, "mixed") for size in (1, 50))
    yield from (case(rng, 4, style) for style in generate.DISTRIBUTIONS)
    for conditional in [0.0, 0.0, 0.0], [1.0, 1.0, 1.0], [0.0, 1.0, 0.5], [3e-8, 8e-8, 0.0]:
        yield call(generate.distribution(rng, 3, "round"), np.array(conditional))
    yield call(np.array([0.0, 1e-7, 1 - 1e-7]), np.array([0.5, generate.fraction(rng), 0.0]))
    for direction in 1, -1:
        yield call(generate.off_by_rounding(generate.distribution(rng, 3), direction), rng.random(3))


TERMS = "(conditional * prior)"
TOTAL = f"{TERMS}.sum()"

mistake("ignores-prior", {TOTAL: ["conditional.sum()", "conditional.mean()"]})
mistake("not-summed", {f"float({TOTAL})": TERMS})
mistake("mean-for-sum", {TOTAL: f"{TERMS}.mean()"})
mistake("normalises-conditionals", {TOTAL: f"{TOTAL} / conditional.sum()"})
mistake("one-term-only", {TOTAL: [f"{TERMS}[0]", f"{TERMS}[-1]"]})
mistake("two-events-only", {TOTAL: [f"{TERMS}[0] + {TERMS}[1]", f"{TERMS}[0] + conditional[1] * (1 - prior[0])"]})
mistake("rounded", {TOTAL: [f"round({TOTAL}, {places})" for places in (2, 3, 4, 6)]})
grader.also_right(lambda prior, conditional: np.average(conditional, weights=prior))
