"""Linear regression with an intercept."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.approximate_q import least_squares

# The largest condition number of the scaled features. The normal equations square it, and still keep ten figures.
MOST_CONDITION = 30

grader = Grader(
    least_squares,
    builds_on=["linear_q"],
    hints=[
        "The intercept is the weight of one more feature, which is 1 at every point.",
        "Put a column of 1s before the features, and call that X. The weights w solve X.T @ X @ w = X.T @ targets.",
        "np.linalg.lstsq returns several things, and the weights are the first.",
    ],
)
mistake = Mistakes(grader, least_squares)
grader.example(call(np.array([[0.0], [1.0], [2.0]]), np.array([1.0, 2.0, 6.0])), np.array([0.5, 2.5]))
grader.trait("there is no feature", lambda features: features.shape[1] == 0)
grader.trait("there are several features", lambda features: features.shape[1] > 1)
grader.trait("there are more points than weights", lambda features: len(features) > features.shape[1] + 1)


def with_ones(features: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(features)), features])


def points(rng: Generator, m: int, n: int, bound: float = 5, decimals: int | None = 0) -> np.ndarray:
    """Draw m points with n features, which determine the weights well."""
    while True:
        features = generate.numbers(rng, (m, n), bound, decimals)
        if np.linalg.cond(with_ones(features / bound)) < MOST_CONDITION:
            return features


def problem(rng: Generator, features: np.ndarray, bound: float = 10, decimals: int | None = 0) -> Call:
    return call(features=features, targets=generate.numbers(rng, len(features), bound, decimals))


@grader.cases("one feature")
def lines(rng: Generator) -> Iterator[Call]:
    for m in 3, 3, 4, 5, 8:
        yield problem(rng, points(rng, m, 1))
    yield from problem(rng, points(rng, 4, 1)).varied(**problem(rng, points(rng, 4, 1)).args)


@grader.cases("several features", weight=2)
def planes(rng: Generator) -> Iterator[Call]:
    for m, n in (4, 2), (5, 2), (6, 3), (9, 4):
        yield problem(rng, points(rng, m, n))
    for m, n in (20, 5), (30, 7), (200, 8):
        yield problem(rng, points(rng, m, n, 100, None), 1000, None)
    # Columns that share much of their variation.
    base = points(rng, 12, 3, 5, None)
    yield problem(rng, 0.3 * base + base[:, :1], 10, None)


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    for m in 1, 3, 10:
        yield problem(rng, np.empty((m, 0)), 10, 1)
    for n in 1, 2, 4:
        yield problem(rng, points(rng, n + 1, n, 5, 1), 10, 1)
    features = points(rng, 5, 2)
    for weights in generate.numbers(rng, 3, 5, 0), [0, 2, -1], [7, 0, 0], [0, 0, 0]:
        yield call(features, with_ones(features) @ weights)
    # The same point several times, with the same target and with others.
    repeated = np.array([[0.0], [0.0], [0.0], [1.0], [1.0], [3.0]])
    yield call(repeated, np.array([2.0, 2.0, 5.0, *generate.numbers(rng, 3, 10, 1)]))
    yield call(np.array([[-100.0], [100.0], [rng.uniform(-50, 50)]]), np.array([1000.0, -1000.0, 1000.0]))
    # Small features show a ridge or a cut-off that was added for safety, and small targets any rounding.
    yield problem(rng, points(rng, 6, 2, 0.02, None), 10, None)
    yield problem(rng, points(rng, 6, 2), 1e-4, None)
    # Columns of very different sizes. They are exactly orthogonal, so that the normal equations lose no figures.
    corners = rng.permutation([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    yield problem(rng, corners * rng.permutation([100, 2.0**-10]), 10, 2)


def solved(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.lstsq(inputs, targets)[0])


def slopes_apart(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    centred = x - x.mean(axis=0)
    slopes = centred.T @ y / (centred**2).sum(axis=0)
    return np.append(y.mean() - x.mean(axis=0) @ slopes, slopes)


mistake("no-intercept", solved, lambda x, y: np.append(0, solved(x, y)))
mistake("intercept-last", lambda x, y: np.roll(least_squares(x, y), -1), lambda x, y: least_squares(x, y)[::-1])
mistake("intercept-dropped", lambda x, y: least_squares(x, y)[1:])
mistake("intercept-is-mean", lambda x, y: np.append(y.mean(), least_squares(x, y)[1:]))
mistake("intercept-afterwards", lambda x, y: np.append(np.mean(y - x @ solved(x, y)), solved(x, y)))
mistake("intercept-afterwards", lambda x, y: np.append(y.mean(), solved(x, y)))
mistake("intercept-afterwards", lambda x, y: np.append(y.mean(), solved(x, y - y.mean())))
mistake("one-feature-at-a-time", slopes_apart)
mistake("solves-exactly", lambda x, y: np.linalg.solve(with_ones(x), y))
mistake("no-inverse", lambda x, y: with_ones(x).T @ y)
mistake("column-of-weights", lambda x, y: least_squares(x, y)[:, None])
mistake("whole-lstsq-result", lambda x, y: np.linalg.lstsq(with_ones(x), y))
mistake("returns-predictions", lambda x, y: with_ones(x) @ least_squares(x, y))
grader.also_right(lambda x, y: np.linalg.pinv(with_ones(x)) @ y)


@grader.also_right
def by_centring(features: np.ndarray, targets: np.ndarray) -> list[float]:
    centred = features - features.mean(axis=0)
    slopes = np.linalg.inv(centred.T @ centred) @ centred.T @ (targets - targets.mean())
    return [targets.mean() - features.mean(axis=0) @ slopes, *slopes]
