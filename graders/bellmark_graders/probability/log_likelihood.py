"""The logarithm of the data's probability under each hypothesis."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_solutions.probability import log_likelihood

grader = Grader(
    log_likelihood,
    hints=[
        "Independent observations' probabilities multiply, so their logarithms add.",
        "Take the logarithms first and then add, or the product underflows. What should an entry of 0 contribute?",
    ],
)
grader.example(call(np.array([[0.5, 0.5], [1.0, 0.0]]), [0, 1]), np.array([-1.3863, -np.inf]), group="zeros")
grader.trait("an observed outcome is impossible", lambda likelihood, observations: 0 in likelihood[:, observations])


def case(rng: Generator, h: int, o: int, count: int, style: str | list[str] = "round") -> Call:
    return call(likelihood=generate.table(rng, (h, o), style), observations=rng.integers(o, size=count).tolist())


@grader.cases("a few observations", weight=2)
def few(rng: Generator) -> Iterator[Call]:
    for sizes in (2, 2, 1), (2, 3, 2), (3, 2, 3), (3, 3, 4), (3, 3, 6), (1, 4, 5), (4, 1, 2), (1, 1, 1), (2, 3, 0):
        yield case(rng, *sizes)
    yield call(generate.table(rng, (10, 10)), generate.shuffled(rng, [*range(10)] * 2))
    yield from case(rng, 3, 3, 2).varied(observations=[2, 0, 2], likelihood=generate.table(rng, (3, 3)))


@grader.cases("zeros")
def zeros(rng: Generator) -> Iterator[Call]:
    p = generate.fraction(rng)
    table = np.array([[p, 1 - p, 0, 0], [0.5, 0.25, 0.25, 0]])
    for observations in [], [0, 1], [2], [2, 0, 1], [0, 1, 2], [1, 3, 0]:
        yield call(table, observations)
    yield case(rng, 4, 3, 2, ["zeros", "certain"])


@grader.cases("tiny probabilities and long lists")
def long_lists(rng: Generator) -> Iterator[Call]:
    yield call(np.array([[1e-12, 1 - 1e-12], [1 - 1e-7, 1e-7]]), [0] * generate.between(rng, 1, 4))
    yield call(np.array([[1e-12, 1 - 1e-12], [0.5, 0.5]]), [0] * generate.between(rng, 30, 40))
    yield case(rng, 3, 4, 2000, "mixed")
    yield call(np.array([[0.6, 0.4, 0], [0.3, 0.3, 0.4]]), [*rng.integers(2, size=1200).tolist(), 2])


def chosen(likelihood: np.ndarray, observations: list[int]) -> Any:
    return likelihood[:, observations]


grader.mistake(
    "underflow",
    "You multiply first and take the logarithm last, but by then the product has underflowed to 0. Add logarithms.",
    lambda *args: np.log(chosen(*args).prod(axis=1)),
)
grader.mistake(
    "wrong-base",
    "Your logarithms are to base 2 or 10. The task asks for natural ones.",
    lambda *args: log_likelihood(*args) / math.log(2),
    lambda *args: log_likelihood(*args) / math.log(10),
)
grader.mistake(
    "no-logarithm",
    "You return the probabilities themselves. The task asks for their logarithms.",
    lambda *args: chosen(*args).prod(axis=1),
)
grader.mistake(
    "negated",
    "You return the negative log-likelihood. A probability is at most 1, so its logarithm is at most 0.",
    lambda *args: -log_likelihood(*args),
)
grader.mistake(
    "log-of-sum",
    "You add the probabilities, then take the logarithm. The logarithm of their product is the sum of the logarithms.",
    lambda *args: np.log(chosen(*args).sum(axis=1)),
)
grader.mistake(
    "mean-for-sum",
    "You average the logarithms. The probability of all the observations together needs their sum.",
    lambda *args: np.log(chosen(*args)).mean(axis=1),
)
grader.mistake(
    "repeats-counted-once",
    "An outcome that is seen several times counts only once in your answer. Each sighting is a factor.",
    lambda likelihood, seen: log_likelihood(likelihood, list(set(seen))),
)
grader.mistake(
    "zero-made-small",
    "You replace 0 by a small number, so impossible data looks merely unlikely. Its logarithm must be -inf.",
    *(lambda *args, e=e: np.log(chosen(*args) + e).sum(axis=1) for e in (1e-9, 1e-10, 1e-12, 1e-15, 1e-300)),
)
grader.mistake(
    "zeros-skipped",
    "You skip an observation of probability 0. It rules the hypothesis out, so the answer for it is -inf.",
    lambda likelihood, seen: log_likelihood(np.where(likelihood > 0, likelihood, 1), seen),
)
grader.mistake(
    "log-of-zero-raises",
    "`math.log(0)` raises an exception. An observation of probability 0 must give -inf.",
    lambda likelihood, seen: [sum(math.log(row[outcome]) for outcome in seen) for row in likelihood.tolist()],
)
grader.mistake(
    "zero-times-log-zero",
    "An outcome that was never seen spoils your sum: its count of 0 times log 0 is NaN. Leave such outcomes out.",
    lambda table, seen: (np.bincount(seen, minlength=table.shape[1]) * np.log(table)).sum(axis=1),
)


@grader.also_right
def by_counts(likelihood: np.ndarray, observations: list[int]) -> list[float]:
    counts = {outcome: observations.count(outcome) for outcome in set(observations)}
    return [sum(n * math.log(row[o]) if row[o] else -math.inf for o, n in counts.items()) for row in likelihood]
