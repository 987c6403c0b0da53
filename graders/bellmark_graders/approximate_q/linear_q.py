"""A Q-value as a weighted sum of features."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.ranges import Numbers
from bellmark_solutions.approximate_q import linear_q

grader = Grader(
    linear_q,
    hints=[
        "Pair each weight with the feature in the same place.",
        "The answer is one number, however many features there are: the dot product of the two arrays.",
    ],
)
mistake = Mistakes(grader, linear_q)
grader.example(call(np.array([4.0, -1.0]), np.array([0.5, 1.0])), 1.0)
grader.trait("the Q-value is negative", lambda weights, features: weights @ features < 0)


def ordinary(weights: Numbers, features: Numbers) -> None: ...


grader.generated("ordinary values", ordinary, count=10, weight=2)


@grader.cases("ordinary values")
def long_and_varied(rng: Generator) -> Iterator[Call]:
    for n in range(6, 13):
        yield call(*generate.numbers(rng, (2, n), 100))
    weights, features, other_weights, other_features = generate.numbers(rng, (4, 3), 5, 1)
    yield from call(weights=weights, features=features).varied(weights=other_weights, features=other_features)


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield call(*generate.numbers(rng, (2, 1), 5, 1))
    for style in "all negative", "all positive", "all zero", "zero is best", "all equal", "tiny":
        values, positive = generate.row(rng, 4, 100, style), generate.row(rng, 4, 100, "all positive")
        yield call(values, positive)
        yield call(positive, values)
    for sign in 1, -1:
        yield call(np.full(12, 100.0), np.full(12, sign * 100.0))
    # Large terms that cancel, and leave a little.
    large = float(rng.uniform(50, 99))
    yield call(np.array([large, 0.01, -large]), np.array([100.0, rng.uniform(1, 2), 100.0]))


mistake("products-not-summed", lambda w, f: w * f)
mistake("averages", lambda w, f: (w * f).mean(), lambda w, f: w @ f / w.sum())
mistake("product-of-sums", lambda w, f: w.sum() * f.sum())
mistake("adds-for-multiplies", lambda w, f: (w + f).sum())
mistake("one-term-only", lambda w, f: w[-1] * f[-1], lambda w, f: w[0] * f[0])
mistake("skips-a-term", lambda w, f: w[1:] @ f[1:], lambda w, f: w[:-1] @ f[:-1])
mistake("two-features-only", lambda w, f: w[0] * f[0] + w[1] * f[1])
mistake("largest-product", lambda w, f: (w * f).max())
mistake("never-negative", lambda w, f: abs(w @ f), lambda w, f: max(w @ f, 0))
grader.also_right(lambda w, f: math.fsum(w * f))
