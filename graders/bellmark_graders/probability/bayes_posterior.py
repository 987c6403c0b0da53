"""Bayes' rule over independent observations."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_solutions.probability import bayes_posterior

grader = Grader(
    bayes_posterior,
    raises=[ValueError],
    hints=[
        "Start with one observation: weigh each prior by how likely its hypothesis makes that outcome, then normalise.",
        "The posterior after one observation is the prior for the next.",
        "What is the sum that you divide by, when no hypothesis can explain what was seen?",
    ],
)
CANCER = np.array([0.008, 0.992]), np.array([[0.98, 0.02], [0.03, 0.97]])
grader.example(call(*CANCER, [0]), np.array([0.2085, 0.7915]))
grader.example(call(*CANCER, [0, 0]), np.array([0.8959, 0.1041]))
grader.trait("an outcome is observed more than once", lambda observations: len(set(observations)) < len(observations))
grader.trait(
    "a table holds a probability below 1e-6",
    lambda prior, likelihood: any(((table > 0) & (table < 1e-6)).any() for table in (prior, likelihood)),
)
TINY = 1e-12


def case(rng: Generator, h: int, o: int, count: int, prior: str = "round", rows: str | list[str] = "round") -> Call:
    """Observations that are possible under some hypothesis, though maybe very unlikely."""
    first, likelihood = generate.distribution(rng, h, prior), generate.table(rng, (h, o), rows)
    possible = np.flatnonzero(likelihood[rng.choice(np.flatnonzero(first))])
    return call(prior=first, likelihood=likelihood, observations=rng.choice(possible, count).tolist())


def drawn(rng: Generator, prior: np.ndarray, likelihood: np.ndarray, count: int) -> Call:
    row = likelihood[rng.choice(np.flatnonzero(prior))]
    return call(prior, likelihood, rng.choice(len(row), count, p=row).tolist())


def alike(rng: Generator, h: int, o: int, spread: float) -> np.ndarray:
    """Rows so alike that the posterior stays open, and every observation of a long list still shows in it."""
    rows = rng.uniform(1, 2, o) * rng.uniform(1 - spread, 1 + spread, (h, o))
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


@grader.cases("a few observations", weight=2)
def few(rng: Generator) -> Iterator[Call]:
    for h, o, count in (
        (2, 2, 1),
        (2, 3, 1),
        (3, 2, 2),
        (3, 3, 2),
        (3, 3, 4),
        (2, 4, 5),
        (4, 3, 6),
        (3, 2, 0),
        (2, 2, 0),
    ):
        yield case(rng, h, o, count)
    for h, o, count in (1, 1, 3), (1, 4, 2), (4, 1, 2), (5, 5, 8):
        yield case(rng, h, o, count, "mixed", "mixed")
    yield call(generate.distribution(rng, 10), alike(rng, 10, 10, 0.3), generate.shuffled(rng, [*range(10)] * 2))
    yield case(rng, 3, 4, 3, "uniform")
    for direction in 1, -1:
        prior, likelihood = (
            generate.off_by_rounding(generate.table(rng, shape), direction) for shape in [(3,), (3, 2)]
        )
        yield call(prior, likelihood, [1, 0, 1])
    other = case(rng, 3, 3, 0).args
    yield from case(rng, 3, 3, 2).varied(observations=[0, 0, 0], prior=other["prior"], likelihood=other["likelihood"])


@grader.cases("zeros and tiny probabilities")
def extremes(rng: Generator) -> Iterator[Call]:
    for first, rows in (
        ("zeros", "round"),
        ("round", "zeros"),
        ("zeros", "zeros"),
        ("certain", "mixed"),
        ("tiny", "tiny"),
    ):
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
    # A hypothesis that is all but ruled out comes back, by other evidence or by its rival's fall.
    yield call(prior, np.array([[TINY, 1 - TINY], [1 - TINY, TINY]]), [0] * 10 + [1] * 10)
    yield call(prior, np.array([[TINY, 0.5, 0.5 - TINY], [0.9, 0.1, 0]]), [0] * 19 + [2])
    # The best fit has no prior, or is ruled out, while the other's fit is tiny.
    yield call(np.array([0.0, 1.0]), np.array([[0.9, 0.1], [TINY, 1 - TINY]]), [0] * 20)


@grader.cases("impossible observations")
def impossible(rng: Generator) -> Iterator[Call]:
    p = generate.fraction(rng)
    prior, never = np.array([p, 1 - p]), np.array([[p, 1 - p, 0], [0.5, 0.5, 0]])
    for observations in [2], [2, 0, 1], [0, 2, 1], [0, 1] * 9 + [0, 2], [1, 0]:
        yield call(prior, never, observations)
    yield call(np.array([1.0]), never[:1], [0, 2])
    # Only a hypothesis that the prior rules out could explain it.
    yield call(np.array([1.0, 0.0]), np.array([[0.0, 1.0], [p, 1 - p]]), [0])
    # Each is possible, but not both.
    apart = np.array([[p, 0, 1 - p], [0, 0.5, 0.5]])
    for observations in [0, 1], [1, 2, 2, 0], [1, 2]:
        yield call(prior, apart, observations)


@grader.cases("long lists")
def long_lists(rng: Generator) -> Iterator[Call]:
    likelihood = alike(rng, 3, 10, 0.05)
    likelihood[:, 0], likelihood[:, 1] = 0, likelihood[:, :2].sum(axis=1)
    yield drawn(rng, generate.shuffled(rng, [np.array([0.0, 0.3, 0.7]), np.array([0.6, 0.0, 0.4])])[0], likelihood, 400)
    yield drawn(rng, generate.distribution(rng, 3), alike(rng, 3, 2, 0.1), 21)


@grader.cases("long lists", hidden=False)
def longest(rng: Generator) -> Iterator[Call]:
    # The last row has nearly all the prior and explains outcome 0 far better, yet loses: a shortcut that takes the
    # outcomes one kind at a time lets the others underflow on the way.
    rows = np.array([0.37, 0.33, 0.3]) + rng.uniform(0.002, 0.005) * np.array([[0, 1, -1], [0, -1, 1]])
    prior, likelihood = np.array([TINY, 2 * TINY, 1 - 3 * TINY]), np.vstack([rows, [0.9998, 1e-4, 1e-4]])
    yield call(prior, likelihood, rng.choice(3, 2000, p=rows[0]).tolist())


def normalised(weights: np.ndarray) -> np.ndarray:
    if weights.sum() == 0:
        raise ValueError
    return np.asarray(weights / weights.sum())


def fit(likelihood: np.ndarray, observations: list[int]) -> Any:
    return likelihood[:, observations].prod(axis=1)


def from_logs(logs: np.ndarray) -> np.ndarray:
    return normalised(np.exp(logs - max(logs.max(), -1e300)))


def log_joint(prior: np.ndarray, likelihood: np.ndarray, observations: list[int]) -> Any:
    return np.log(prior) + np.log(likelihood[:, observations]).sum(axis=1)


def when_impossible(answer: Callable[[np.ndarray], Any]) -> Callable[..., Any]:
    def posterior(prior: np.ndarray, likelihood: np.ndarray, observations: list[int]) -> Any:
        try:
            return bayes_posterior(prior, likelihood, observations)
        except ValueError:
            return answer(prior)

    return posterior


def by_turns(
    update: Callable[[np.ndarray, np.ndarray, np.ndarray], Any], finish: Any = np.asarray
) -> Callable[..., Any]:
    """`update` takes the belief so far, the prior and one observation's likelihoods."""

    def posterior(prior: np.ndarray, likelihood: np.ndarray, observations: list[int]) -> Any:
        belief = prior
        for outcome in observations:
            belief = update(belief, prior, likelihood[:, outcome])
        return finish(belief)

    return posterior


def recursive(prior: np.ndarray, likelihood: np.ndarray, seen: list[int]) -> np.ndarray:
    return recursive(normalised(prior * likelihood[:, seen[0]]), likelihood, seen[1:]) if seen else prior


def smoothed(tiny: float, join: np.ufunc, prior_too: int) -> Callable[..., Any]:
    return lambda p, table, seen: from_logs(log_joint(join(p, tiny * prior_too), join(table, tiny), seen))


def unless_below(least: float) -> Callable[..., Any]:
    return by_turns(lambda belief, _, column: normalised(belief * column * (belief @ column > least)))


grader.mistake(
    "underflow",
    "The product of many likelihoods is too small for a float and becomes 0, though the observations are possible. "
    "Normalise as you go, or work with logarithms and shift them before you exponentiate.",
    lambda prior, likelihood, seen: normalised(prior * fit(likelihood, seen)),
    lambda prior, likelihood, seen: prior * fit(likelihood, seen) / (prior @ fit(likelihood, seen)),
    lambda *args: 0 * bayes_posterior(*args) + np.exp(log_joint(*args)) / np.exp(log_joint(*args)).sum(),
)
grader.mistake(
    "not-normalised",
    "You return prior times likelihood, which does not sum to 1. Divide by the probability of the observations.",
    lambda prior, likelihood, seen: prior * fit(likelihood, seen),
    lambda *args: np.exp(log_joint(*args) - log_joint(*args).max()),
)
grader.mistake(
    "ignores-prior",
    "The prior never enters your answer. A hypothesis that fits well is still unlikely if it was very rare before.",
    lambda prior, likelihood, seen: bayes_posterior(np.full(len(prior), 1 / len(prior)), likelihood, seen),
    lambda prior, likelihood, seen: bayes_posterior(np.ones(len(prior)), likelihood, seen) if seen else prior,
)
grader.mistake(
    "prior-counted-each-time",
    "You multiply by the prior once for every observation. It counts once, however many observations there are.",
    lambda p, likelihood, seen: from_logs(np.log(p[:, None] * likelihood[:, seen]).sum(axis=1)),
    lambda p, likelihood, seen: from_logs(np.log(p[:, None] * likelihood[:, seen]).sum(axis=1)) if seen else p,
    by_turns(lambda belief, prior, column: normalised(belief * prior * column)),
)
grader.mistake(
    "last-observation-only",
    "Only the last observation counts in your answer. Each update must start from the last posterior, not the prior.",
    lambda prior, likelihood, seen: bayes_posterior(prior, likelihood, seen[-1:]),
)
grader.mistake(
    "first-observation-only",
    "Only the first observation counts in your answer. Does your function return from inside its loop?",
    lambda prior, likelihood, seen: bayes_posterior(prior, likelihood, seen[:1]),
)
grader.mistake(
    "repeats-counted-once",
    "An outcome that is seen several times counts only once in your answer. Each sighting is a factor of its own.",
    lambda prior, likelihood, seen: bayes_posterior(prior, likelihood, list(set(seen))),
)
grader.mistake(
    "adds-likelihoods",
    "You add the observations' likelihoods. The probability that independent things all happen is their product.",
    lambda prior, likelihood, seen: normalised(prior * likelihood[:, seen].sum(axis=1)) if seen else prior,
    lambda prior, likelihood, seen: normalised(prior + likelihood[:, seen].sum(axis=1)),
    by_turns(lambda belief, _, column: normalised(belief + column)),
)
grader.mistake(
    "averages-posteriors",
    "You average a separate posterior for each observation. Evidence accumulates: update one belief with each in turn.",
    lambda p, likelihood, seen: np.mean([normalised(p * likelihood[:, o]) for o in seen] or [p], axis=0),
)
grader.mistake(
    "evidence-omits-prior",
    "You divide by the plain sum of the likelihoods. The probability of the observations weighs each by its prior.",
    lambda prior, likelihood, seen: prior * normalised(fit(likelihood, seen)),
    lambda prior, likelihood, seen: prior * from_logs(log_joint(np.ones(len(prior)), likelihood, seen)),
    by_turns(lambda belief, _, column: belief * normalised(column)),
)
grader.mistake(
    "evidence-from-first-prior",
    "You divide by each observation's probability under the original prior. Observations are independent only given "
    "the hypothesis, so the divisor must come from the current belief.",
    by_turns(lambda belief, prior, column: belief * column / (prior @ column)),
)
grader.mistake(
    "likelihood-transposed",
    "You read a row of `likelihood` for an outcome. Rows are hypotheses; an outcome is a column.",
    lambda p, likelihood, seen: by_turns(lambda b, _, c: normalised(b * c))(p, likelihood.T, seen),
)
grader.mistake(
    "returns-logarithms",
    "You return the logarithms of the probabilities. Turn them back before you return.",
    lambda *args: np.log(bayes_posterior(*args)),
    log_joint,
)
grader.mistake(
    "returns-best-hypothesis",
    "You return only the most probable hypothesis. The task asks for the probability of each.",
    lambda *args: bayes_posterior(*args).argmax(),
)
grader.mistake(
    "no-value-error",
    "When the observations are impossible your function returns, but no posterior exists. Raise ValueError instead.",
    when_impossible(lambda prior: prior),
)
grader.mistake(
    "wrong-exception",
    "Impossible observations end in another kind of exception. Test for them yourself, and raise ValueError.",
    when_impossible(lambda prior: 1 / 0),
)
grader.mistake(
    "tiny-taken-for-zero",
    "You call observations impossible when they are merely very unlikely. Only a probability of exactly 0 is.",
    *map(unless_below, [1e-8, 1e-10, 1e-12, 1e-15]),
)
grader.mistake(
    "zero-times-log-zero",
    "An outcome that was never seen spoils your sum: its count of 0 times log 0 is NaN. Leave such outcomes out.",
    lambda p, table, seen: from_logs(
        np.log(p) + (np.bincount(seen, minlength=table.shape[1]) * np.log(table)).sum(axis=1)
    ),
)
grader.mistake(
    "log-of-zero",
    "You take the logarithm of a probability of 0. Such a hypothesis is ruled out: give it minus infinity yourself.",
    lambda prior, likelihood, seen: math.log(0),
    symptom="ValueError: (math domain error|expected a positive input)",
)
grader.mistake(
    "smoothing",
    "You lift the probabilities by a small constant, so nothing is ever ruled out. Keep zeros exact.",
    *(smoothed(tiny, join, both) for tiny in (1e-9, 1e-10, 1e-12) for join in (np.add, np.maximum) for both in (0, 1)),
)
grader.mistake(
    "any-zero-is-impossible",
    "You raise ValueError when some hypothesis is ruled out. The observations are impossible only when all are.",
    lambda p, likelihood, seen: bayes_posterior(p * likelihood[:, seen].all(), likelihood, seen),
    lambda p, likelihood, seen: normalised(
        bayes_posterior(p, likelihood, seen) * (p.all() and likelihood[:, seen].all())
    ),
)
grader.mistake(
    "zeros-skipped",
    "You pass over a likelihood of 0, but it is the strongest evidence there is: it rules that hypothesis out.",
    lambda prior, likelihood, seen: bayes_posterior(prior, np.where(likelihood > 0, likelihood, 1), seen),
)
grader.mistake(
    "no-observations",
    "Your code goes wrong when there are no observations. With nothing seen, the posterior is the prior.",
    lambda prior, likelihood, seen: bayes_posterior(prior, likelihood, seen) if seen else seen[0],
    lambda prior, likelihood, seen: bayes_posterior(prior, likelihood, seen) if seen else prior * 0 + 1 / len(prior),
)
grader.mistake(
    "observation-left-out",
    "The first or the last observation is left out. Check the range of your loop.",
    lambda prior, likelihood, seen: bayes_posterior(prior, likelihood, seen[1:]),
    lambda prior, likelihood, seen: bayes_posterior(prior, likelihood, seen[:-1]),
)
grader.mistake(
    "position-for-outcome",
    "You look a likelihood up by the observation's position in the list. Its column is the outcome itself.",
    lambda prior, likelihood, seen: bayes_posterior(prior, likelihood, list(range(len(seen)))),
)
grader.mistake(
    "logs-mixed-with-probabilities",
    "You mix logarithms with plain probabilities. Take the log of the prior too, and leave logs before you normalise.",
    lambda prior, likelihood, seen: from_logs(log_joint(np.exp(prior), likelihood, seen)),
    lambda *args: log_joint(*args) / log_joint(*args).sum(),
)
grader.mistake(
    "rounded",
    "You round the posterior, which loses the small probabilities. Return it in full.",
    *(lambda *args, places=places: from_logs(log_joint(*args)).round(places) for places in (2, 3, 4, 6)),
)
grader.mistake(
    "recursion-too-deep",
    "You recurse once for each observation, and Python allows only about 1,000 nested calls. Use a loop.",
    recursive,
    symptom="RecursionError",
)
grader.also_right(lambda *args: from_logs(log_joint(*args)))
