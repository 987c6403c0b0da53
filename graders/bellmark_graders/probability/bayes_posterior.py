"""Bayes' rule over independent observations."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.evidence import add_impossible_evidence_mistakes
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.probability import bayes_posterior

grader = Grader(
    bayes_posterior,
    raises=[ValueError],
    hints=[
        "Start with one observation: multiply each prior by P(that outcome | its hypothesis), then normalise.",
        "The posterior after one observation is the prior for the next.",
        "What is the sum that you divide by, when no hypothesis can explain what was seen?",
    ],
)
mistake = Mistakes(grader, bayes_posterior)
CANCER = np.array([0.008, 0.992]), np.array([[0.98, 0.02], [0.03, 0.97]])
grader.example(call(*CANCER, [0]), np.array([0.2085, 0.7915]))
grader.example(call(*CANCER, [0, 0]), np.array([0.8959, 0.1041]))
grader.trait(
    "a table holds a probability below 1e-6",
    lambda prior, likelihood: any(((table > 0) & (table < 1e-6)).any() for table in (prior, likelihood)),
)
TINY = 1e-12
LOG_OF_ZERO = "ValueError: (math domain error|expected a positive input)"


def case(rng: Generator, h: int, o: int, count: int, prior: str = "round", rows: str | list[str] = "round") -> Call:
    """Make observations that are possible under some hypothesis, though maybe very unlikely."""
    first, likelihood = generate.distribution(rng, h, prior), generate.table(rng, (h, o), rows)
    possible = np.flatnonzero(likelihood[rng.choice(np.flatnonzero(first))])
    return call(prior=first, likelihood=likelihood, observations=rng.choice(possible, count).tolist())


def alike(rng: Generator, h: int, o: int, spread: float) -> np.ndarray:
    """Make rows so alike that none is ruled out by a long list, so that each observation still changes the answer."""
    rows = rng.uniform(1, 2, o) * rng.uniform(1 - spread, 1 + spread, (h, o))
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


@grader.cases("a few observations", weight=2)
def few(rng: Generator) -> Iterator[Call]:
    for h, o, count in (2, 2, 1), (2, 3, 1), (3, 2, 2), (3, 3, 2), (3, 3, 4), (2, 4, 5), (4, 3, 6), (3, 2, 0):
        yield case(rng, h, o, count)
    for h, o, count in (1, 1, 3), (1, 4, 2), (4, 1, 2), (5, 5, 8):
        yield case(rng, h, o, count, "mixed", "mixed")
    yield call(generate.distribution(rng, 10), alike(rng, 10, 10, 0.3), generate.shuffled(rng, [*range(10)] * 2))
    for direction in 1, -1:
        prior = generate.off_by_rounding(generate.distribution(rng, 3), direction)
        likelihood = generate.off_by_rounding(generate.table(rng, (3, 2)), direction)
        yield call(prior, likelihood, [1, 0, 1])
    other = case(rng, 3, 3, 0).args
    yield from case(rng, 3, 3, 2).varied(observations=[0, 0, 0], prior=other["prior"], likelihood=other["likelihood"])


@grader.cases("zeros and tiny probabilities")
def extremes(rng: Generator) -> Iterator[Call]:
    for first, rows in ("zeros", "round"), ("round", "zeros"), ("certain", "mixed"), ("tiny", "tiny"):
        yield case(rng, 3, 3, 3, first, rows)
    yield case(rng, 4, 4, 20, "peaked", ["peaked", "tiny", "zeros"])
    yield case(rng, 3, 3, 0, "zeros", "zeros")
    p, small = generate.fraction(rng), TINY * rng.uniform(2, 5)
    prior = np.array([p, 1 - p])
    # Zeros for an outcome that is never seen, and a zero that rules one hypothesis out.
    yield call(prior, np.array([[0.2, 0.8, 0], [0.6, 0.4, 0]]), [0, 1, 1])
    yield call(prior, np.array([[0.2, 0.8, 0], [0.5, 0.25, 0.25]]), [2, 0])
    # Possible, but only just.
    for count in 1, 20:
        yield call(prior, np.array([[TINY, 1 - TINY], [TINY * 1.1, 1 - TINY * 1.1]]), [0] * count)
    yield call(np.array([TINY, 1 - TINY]), np.array([[0.5, 0.5], [small, 1 - small]]), [0])
    yield call(np.array([1 - 1e-7, 1e-7]), np.array([[0.5, 0.5], [0.4, 0.6]]), [0])
    # A hypothesis becomes very unlikely, and then recovers: by later evidence, or because the other is ruled out.
    yield call(prior, np.array([[TINY, 1 - TINY], [1 - TINY, TINY]]), [0] * 10 + [1] * 10)
    yield call(prior, np.array([[TINY, 0.5, 0.5 - TINY], [0.9, 0.1, 0]]), [0] * 19 + [2])
    # The hypothesis that fits well has a prior of 0, and the other's likelihood is tiny.
    yield call(np.array([0.0, 1.0]), np.array([[0.9, 0.1], [TINY, 1 - TINY]]), [0] * 20)


@grader.cases("impossible observations")
def impossible(rng: Generator) -> Iterator[Call]:
    p = generate.fraction(rng)
    prior, never = np.array([p, 1 - p]), np.array([[p, 1 - p, 0], [0.5, 0.5, 0]])
    for observations in [2], [2, 0, 1], [0, 2, 1], [0, 1] * 9 + [0, 2], [1, 0], []:
        yield call(prior, never, observations)
    # Only a hypothesis that the prior rules out could explain it.
    yield call(np.array([1.0, 0.0]), np.array([[0.0, 1.0], [p, 1 - p]]), [0])
    # Outcomes 0 and 1 are each possible, but not together.
    apart = np.array([[p, 0, 1 - p], [0, 0.5, 0.5]])
    for observations in [0, 1], [1, 2, 2, 0], [1, 2]:
        yield call(prior, apart, observations)


@grader.cases("long lists")
def long_lists(rng: Generator) -> Iterator[Call]:
    # Outcome 0 is impossible under every hypothesis, and is never seen.
    likelihood = np.insert(alike(rng, 3, 9, 0.05), 0, 0, axis=1)
    for prior, count in (generate.distribution(rng, 3), 21), (rng.permutation([0.0, 0.3, 0.7]), 400):
        yield call(prior, likelihood, rng.choice(10, count, p=likelihood[prior.argmax()]).tolist())


@grader.cases("long lists", hidden=False)
def longest(rng: Generator) -> Iterator[Call]:
    # The last row has nearly all the prior and explains outcome 0 far better, yet it loses.
    # Code that takes all the 0s first lets the other rows underflow on the way.
    rows = np.array([0.37, 0.33, 0.3]) + rng.uniform(0.002, 0.005) * np.array([[0, 1, -1], [0, -1, 1]])
    prior, likelihood = np.array([TINY, 2 * TINY, 1 - 3 * TINY]), np.vstack([rows, [0.9998, 1e-4, 1e-4]])
    yield call(prior, likelihood, rng.choice(3, 2000, p=rows[0]).tolist())


def log_joint(prior: np.ndarray, likelihood: np.ndarray, observations: list[int]) -> Any:
    return np.log(prior) + np.log(likelihood[:, observations]).sum(axis=1)


def counts_times_logs(likelihood: np.ndarray, observations: list[int]) -> Any:
    """Give the log-likelihoods, but NaN where an outcome that was never seen has probability 0."""
    return (np.bincount(observations, minlength=likelihood.shape[1]) * np.log(likelihood)).sum(axis=1)


def from_logs(logs: np.ndarray) -> Any:
    if logs.max() == -np.inf:
        raise ValueError
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def recursive(prior: np.ndarray, likelihood: np.ndarray, seen: list[int]) -> np.ndarray:
    return recursive(bayes_posterior(prior, likelihood, seen[:1]), likelihood, seen[1:]) if seen else prior


def at_once(*answers: str) -> dict[str, list[str]]:
    """Make an edit that returns one of these answers, in place of the loop."""
    return {"belief = prior": [f"return {answer}" for answer in answers]}


UPDATE, COLUMN = "_normalised(belief * likelihood[:, outcome])", "likelihood[:, outcome]"
SEEN, EVEN = "likelihood[:, observations]", "np.full(len(prior), 1 / len(prior))"
FIT = f"{SEEN}.prod(axis=1)"
JOINT = f"(prior * {FIT})"
# This raises ValueError where it should, but gives NaN when the product underflows.
UNCHECKED = {"return belief": f"return {JOINT} / {JOINT}.sum()"}

add_impossible_evidence_mistakes(mistake)
mistake("tiny-taken-for-zero", {"total == 0": "total <= 1e-15"})
mistake("underflow", at_once(f"_normalised({JOINT})", f"{JOINT} / {JOINT}.sum()"), UNCHECKED)
mistake("not-normalised", at_once(JOINT), lambda *args: np.exp(log_joint(*args) - log_joint(*args).max()))
mistake("evidence-from-first-prior", {UPDATE: f"belief * {COLUMN} / (prior @ {COLUMN})"})
mistake("evidence-omits-prior", {UPDATE: f"belief * _normalised({COLUMN})"}, at_once(f"prior * _normalised({FIT})"))
mistake("evidence-omits-prior", lambda prior, *rest: prior * from_logs(log_joint(np.ones(len(prior)), *rest)))

EVEN_STARTS = [f"belief = {EVEN}", f"belief = {EVEN} if observations else prior"]
mistake("ignores-prior", {"belief = prior": EVEN_STARTS})
mistake("prior-counted-each-time", {"belief *": "belief * prior *", "belief = prior": ["belief = prior", *EVEN_STARTS]})
mistake("adds-likelihoods", {"belief *": "belief +"}, at_once(f"_normalised(prior + {SEEN}.sum(axis=1))"))
mistake("adds-likelihoods", at_once(f"_normalised(prior * {SEEN}.sum(axis=1)) if observations else prior"))
POSTERIORS = f"[_normalised(prior * {COLUMN}) for outcome in observations]"
mistake("averages-posteriors", at_once(f"np.mean({POSTERIORS} or [prior], axis=0)"))
mistake("likelihood-transposed", {COLUMN: "likelihood[outcome]"})

mistake("last-observation-only", {"in observations": "in observations[-1:]"})
mistake("first-observation-only", {"in observations": "in observations[:1]"})
mistake("observation-left-out", {"in observations": ["in observations[1:]", "in observations[:-1]"]})
mistake("repeats-counted-once", {"in observations": "in set(observations)"})
mistake("position-for-outcome", {"in observations": "in range(len(observations))"})
mistake("no-observations", {"return belief": [f"return belief if observations else {x}" for x in ("outcome", EVEN)]})
mistake("recursion-too-deep", recursive, symptom="RecursionError")

mistake("zeros-skipped", {COLUMN: f"np.where({COLUMN} > 0, {COLUMN}, 1)"})
mistake("zero-times-log-zero", lambda prior, *rest: from_logs(np.log(prior) + counts_times_logs(*rest)))
mistake("log-of-zero", lambda *args: math.log(0), symptom=LOG_OF_ZERO)
for tiny, lift in itertools.product([1e-9, 1e-10, 1e-12], ["np.add", "np.maximum"]):
    priors = ["belief = prior", f"belief = _normalised({lift}(prior, {tiny}))"]
    mistake("smoothing", {COLUMN: f"{lift}({COLUMN}, {tiny})", "belief = prior": priors})
mistake("any-zero-is-impossible", {COLUMN: f"{COLUMN} * {COLUMN}.all()"})
mistake("any-zero-is-impossible", {"return belief": f"return _normalised(belief * prior.all() * {SEEN}.all())"})

mistake("returns-logarithms", {"return belief": "return np.log(belief)"}, log_joint)
mistake("returns-best-hypothesis", {"return belief": "return belief.argmax()"})
mistake("logs-mixed-with-probabilities", {"belief = prior": "belief = _normalised(np.exp(prior))"})
mistake("logs-mixed-with-probabilities", lambda *args: log_joint(*args) / log_joint(*args).sum())
mistake("rounded", {"return belief": [f"return belief.round({places})" for places in (2, 3, 4, 6)]})
grader.also_right(lambda *args: from_logs(log_joint(*args)))
