"""The most probable hypothesis. A wrong rule often gives the right index, so cases are chosen to fail each."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, OneOf, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.probability.bayes_posterior import CANCER, LOG_OF_ZERO, case, counts_times_logs, log_joint
from bellmark_solutions.probability import bayes_posterior, log_likelihood, map_hypothesis

# Takes the prior, the likelihood and the observations, and gives a score for each hypothesis.
Rule = Callable[..., Any]


def winners(rule: Rule) -> Callable[..., list[int]]:
    def best(prior: np.ndarray, likelihood: np.ndarray, observations: list[int]) -> list[int]:
        with np.errstate(all="ignore"):
            scores = np.nan_to_num(rule(prior, likelihood, observations), nan=np.inf)
        return [int(i) for i in np.flatnonzero(scores >= scores.max() - 1e-6)]

    return best


right = winners(log_joint)
grader = Grader(
    map_hypothesis,
    judge=OneOf(),
    expect=right,
    builds_on=["log_likelihood", "bayes_posterior"],
    hints=[
        "By Bayes' rule the posterior is proportional to the prior times the likelihood. You need only the largest.",
        "In logarithms that product is a sum, which cannot underflow. A probability of 0 becomes -inf.",
    ],
)
mistake = Mistakes(grader, map_hypothesis)
grader.example(call(*CANCER, [0]), 1)
grader.example(call(*CANCER, [0, 0]), 0)

WRONG_RULES: list[tuple[str, Rule]] = [
    ("maximum-likelihood", lambda prior, table, seen: log_likelihood(table, seen)),
    ("ignores-observations", lambda prior, table, seen: np.log(prior)),
    ("least-probable", lambda prior, table, seen: -log_joint(prior, table, seen)),
    ("prior-not-in-logarithms", lambda prior, table, seen: prior + log_likelihood(table, seen)),
    ("prior-not-in-logarithms", lambda prior, table, seen: prior * log_likelihood(table, seen)),
    ("prior-counted-each-time", lambda prior, table, seen: np.log(prior[:, None] * table[:, seen]).sum(axis=1)),
    ("one-observation-only", lambda prior, table, seen: log_joint(prior, table, seen[:1])),
    ("one-observation-only", lambda prior, table, seen: log_joint(prior, table, seen[-1:])),
    ("repeats-counted-once", lambda prior, table, seen: log_joint(prior, table, list(set(seen)))),
    ("adds-likelihoods", lambda prior, table, seen: np.log(prior * table[:, seen].sum(axis=1))),
]


def failed_by(rng: Generator, rule: Rule, h: int, o: int, count: int) -> Call:
    """Draw cases until a wrong rule gives a wrong answer."""
    while True:
        drawn = case(rng, h, o, count)
        if set(right(**drawn.args)).isdisjoint(winners(rule)(**drawn.args)):
            return drawn


@grader.cases("prior and likelihood", weight=2)
def few(rng: Generator) -> Iterator[Call]:
    for _, rule in WRONG_RULES:
        yield failed_by(rng, rule, 3, 2, 3)
        yield failed_by(rng, rule, 4, 3, 4)
    # These two tell the rules that misuse the prior from the one that ignores it.
    for fit in 0.4, 0.6:
        yield from in_any_order(rng, [0.9, 0.1], [[fit, 1 - fit], [0.5, 0.5]], [0])
    prior, likelihood = np.array([0.2, 0.5, 0.3]), np.array([[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]])
    first = call(prior=prior, likelihood=likelihood, observations=[0, 0])
    yield from first.varied(observations=[1, 1], likelihood=likelihood[::-1], prior=np.array([0.1, 0.8, 0.1]))


def in_any_order(rng: Generator, prior: list[float], likelihood: list[list[float]], seen: list[int]) -> Iterator[Call]:
    """Make a case with the hypotheses shuffled, and again in the reverse order."""
    order = rng.permutation(len(prior))
    yield from (call(np.array(prior)[each], np.array(likelihood)[each], seen) for each in (order, order[::-1]))


@grader.cases("ties, zeros and ends of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, *sizes) for sizes in [(1, 1, 2), (4, 1, 2), (3, 2, 0), (4, 2, 0), (3, 3, 1), (10, 10, 20)])
    yield call(np.arange(1, 11) / 55, np.full((10, 2), 0.5), [1])
    yield from in_any_order(rng, [0.3, 0.6, 0.1], [[0.6, 0.4], [0.3, 0.7], [0.9, 0.1]], [0])
    yield from in_any_order(rng, [0.5, 0.5], [[0.50001, 0.49999], [0.5, 0.5]], [0])
    # A zero outweighs everything, and a zero for an outcome that is never seen weighs nothing.
    yield from in_any_order(rng, [0.0, 1.0], [[0.9, 0.1], [1e-12, 1 - 1e-12]], [0] * 20)
    yield from in_any_order(rng, [0.5, 0.5], [[1e-12, 0.5, 0.5 - 1e-12], [0.9, 0.1, 0]], [0] * 19 + [2])
    yield from in_any_order(rng, [0.6, 0.4], [[0.2, 0.8, 0], [0.7, 0.3, 0]], [0, 0, 1])
    yield from in_any_order(rng, [0.5, 0.5], [[1e-12, 1 - 1e-12], [3e-12, 1 - 3e-12]], [0])


@grader.cases("long lists")
def long_lists(rng: Generator) -> Iterator[Call]:
    rows = np.array([[0.3, 0.3, 0.2, 0.2], [0.2, 0.3, 0.3, 0.2], [0.2, 0.2, 0.3, 0.3]])
    for truth, count in (2, 2000), (1, 900), (0, 700):
        yield call(generate.distribution(rng, 3, "round"), rows, rng.choice(4, count, p=rows[truth]).tolist())
    # A single rare observation decides, wherever it stands, so no part of the list may be skipped.
    rows = np.array([[0.5, 0.5 - 1e-5, 1e-5], [0.5, 0.499, 0.001]])
    for place in 0, generate.between(rng, 800, 1200), 1999:
        seen, order = rng.integers(2, size=2000), rng.permutation(2)
        seen[place] = 2
        yield call(np.full(2, 0.5), rows[order], seen.tolist())
    # However long the list, the prior can still decide.
    yield call(np.array([0.99, 0.01])[order], rows[order], seen.tolist())


def lifted(small: float) -> Rule:
    return lambda prior, table, seen: log_joint(prior + small, table + small, seen)


for name, rule in WRONG_RULES:
    mistake.chooses(name, winners(rule))
mistake.chooses("zero-made-small", *(winners(lifted(small)) for small in (1e-10, 1e-12, 1e-15)))
mistake.chooses("zero-times-log-zero", winners(lambda p, table, seen: np.log(p) + counts_times_logs(table, seen)))
mistake("underflow", lambda prior, likelihood, seen: np.argmax(prior * likelihood[:, seen].prod(axis=1)))
mistake("log-of-zero-raises", lambda *args: math.log(0), symptom=LOG_OF_ZERO)
mistake("always-first", lambda *args: 0)
mistake("returns-probability", lambda *args: log_joint(*args).max(), lambda *args: bayes_posterior(*args).max())


@grader.also_right
def last_of_the_best(prior: np.ndarray, likelihood: np.ndarray, observations: list[int]) -> Any:
    return len(prior) - 1 - bayes_posterior(prior, likelihood, observations)[::-1].argmax()
