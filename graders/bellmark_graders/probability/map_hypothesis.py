"""The most probable hypothesis. An index says little, so cases are chosen on which the wrong rules disagree with it."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, OneOf, call, generate
from bellmark_graders.probability.bayes_posterior import CANCER, case, log_joint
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
grader.example(call(*CANCER, [0]), 1)
grader.example(call(*CANCER, [0, 0]), 0)

WRONG_RULES: dict[tuple[str, str], list[Rule]] = {
    (
        "maximum-likelihood",
        "You pick the hypothesis that fits the data best. The most probable one also depends on the prior.",
    ): [lambda prior, table, seen: log_likelihood(table, seen)],
    (
        "ignores-observations",
        "You pick the hypothesis with the largest prior. The observations may well overturn it.",
    ): [lambda prior, table, seen: np.log(prior)],
    (
        "least-probable",
        "You pick the least probable hypothesis. Logarithms are negative, and the one nearest to 0 is the largest.",
    ): [lambda *args: -log_joint(*args)],
    (
        "prior-not-in-logarithms",
        "You combine the prior itself with a log-likelihood. Take the logarithm of the prior too, and add.",
    ): [lambda p, table, seen: p + log_likelihood(table, seen), lambda p, table, seen: p * log_likelihood(table, seen)],
    (
        "prior-counted-each-time",
        "You count the prior once for every observation. It counts once, however many observations there are.",
    ): [lambda prior, table, seen: np.log(prior[:, None] * table[:, seen]).sum(axis=1)],
    (
        "one-observation-only",
        "Only one observation counts in your answer. Each of them multiplies the hypothesis's score.",
    ): [lambda p, table, seen: log_joint(p, table, seen[:1]), lambda p, table, seen: log_joint(p, table, seen[-1:])],
    (
        "repeats-counted-once",
        "An outcome that is seen several times counts only once in your answer. Each sighting is fresh evidence.",
    ): [lambda prior, table, seen: log_joint(prior, table, list(set(seen)))],
    (
        "adds-likelihoods",
        "You add the observations' likelihoods. The probability that independent things all happen is their product.",
    ): [lambda prior, table, seen: np.log(prior * table[:, seen].sum(axis=1))],
}


@grader.cases("prior and likelihood", weight=2)
def few(rng: Generator) -> Iterator[Call]:
    for rule in (rule for rules in WRONG_RULES.values() for rule in rules):
        # Each wrong rule loses on two cases. Shuffling the prior is a cheap way to try again.
        for h, o, count in (3, 2, 3), (4, 3, 4):
            while True:
                args = case(rng, h, o, count).args
                tries = (args | {"prior": rng.permutation(args["prior"])} for _ in range(4))
                if found := next((each for each in tries if not {*right(**each)} & {*winners(rule)(**each)}), None):
                    yield call(**found)
                    break
    # These two tell the rules that misuse the prior from the one that ignores it.
    for fit in 0.4, 0.6:
        yield from in_any_order(rng, [0.9, 0.1], [[fit, 1 - fit], [0.5, 0.5]], [0])
    prior, likelihood = np.array([0.2, 0.5, 0.3]), np.array([[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]])
    first = call(prior=prior, likelihood=likelihood, observations=[0, 0])
    yield from first.varied(observations=[1, 1], likelihood=likelihood[::-1], prior=np.array([0.1, 0.8, 0.1]))


def in_any_order(rng: Generator, prior: list[float], likelihood: list[list[float]], seen: list[int]) -> Iterator[Call]:
    """Twice, with the hypotheses shuffled and then reversed, so that no place is favoured."""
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


def add(name: str, advice: str, rule: Rule) -> None:
    grader.mistake(name, advice, lambda *args: winners(rule)(*args)[0], expect=winners(rule))


for (name, advice), rules in WRONG_RULES.items():
    for rule in rules:
        add(name, advice, rule)
for small in 1e-10, 1e-12, 1e-15:
    add(
        "zero-made-small",
        "You replace 0 by a small number, so a hypothesis that is ruled out can still win. Its logarithm is -inf.",
        lambda prior, table, seen, small=small: log_joint(prior + small, table + small, seen),
    )
grader.mistake(
    "underflow",
    "The product of many likelihoods is too small for a float, so every hypothesis scores 0. Compare logarithms.",
    lambda prior, likelihood, seen: np.argmax(prior * likelihood[:, seen].prod(axis=1)),
)
add(
    "zero-times-log-zero",
    "An outcome that was never seen spoils your sum: its count of 0 times log 0 is NaN. Leave such outcomes out.",
    lambda p, table, seen: np.log(p) + (np.bincount(seen, minlength=table.shape[1]) * np.log(table)).sum(axis=1),
)
grader.mistake(
    "log-of-zero-raises",
    "`math.log(0)` raises an exception. A hypothesis with a probability of 0 must score -inf.",
    lambda prior, table, seen: np.argmax([sum(map(math.log, [p, *row[seen]])) for p, row in zip(prior, table)]),
    symptom="ValueError: (math domain error|expected a positive input)",
)
grader.mistake(
    "always-first",
    "Your answer is always 0. If you keep the best score so far, start it at -inf: no log-probability is above 0.",
    lambda prior, likelihood, seen: 0,
)
grader.mistake(
    "returns-probability",
    "You return a probability or a score, where the task asks for the index of the hypothesis that has the largest.",
    lambda *args: np.exp(log_joint(*args) - np.logaddexp.reduce(log_joint(*args))).max(),
    lambda *args: log_joint(*args).max(),
)


@grader.also_right
def last_of_the_best(prior: np.ndarray, likelihood: np.ndarray, observations: list[int]) -> Any:
    return len(prior) - 1 - bayes_posterior(prior, likelihood, observations)[::-1].argmax()
