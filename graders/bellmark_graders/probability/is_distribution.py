"""Whether a table is a probability distribution."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_solutions.probability import is_distribution

grader = Grader(
    is_distribution,
    hints=[
        "There are two conditions, one on each entry and one on their sum. Both must hold.",
        "Ten times 0.1 need not add up to exactly 1 in floating point. Ask how far the sum is from 1, on either side.",
    ],
)
grader.example(call(np.array([0.6, 0.1, 0.3, 0.0])), True)
grader.example(call(np.array([0.6, 0.2, 0.3, -0.1])), False)
grader.trait("`values` has more than one axis", lambda values: values.ndim > 1)
grader.trait("the sum is 1 only up to rounding", lambda values: 0 < abs(values.sum() - 1) < 1e-9)
grader.equivalent("<= 1e-09", "no sum lies between 1e-12 and 1e-4 from 1")


def with_entry(values: np.ndarray, place: int, entry: float) -> np.ndarray:
    """A neighbour makes up the difference, so that the sum stays 1."""
    values.flat[place - 1] += values.flat[place] - entry
    values.flat[place] = entry
    return values


@grader.cases("no entry below 0")
def signs(rng: Generator) -> Iterator[Call]:
    for size, style in (2, "round"), (3, "zeros"), (4, "zeros"), (3, "certain"), (4, "tiny"):
        yield call(generate.distribution(rng, size, style))
    for place, entry in (0, -0.1), (1, -0.01), (3, -0.25), (2, -9.0), (2, -1e-13), (0, -1e-300), (1, -0.0):
        yield call(with_entry(generate.distribution(rng, 4, "round"), place, entry))
    for values in [0.5, -0.5], [0.6, 0.6, -0.2], [10.0, -10.0, 1.0], [-0.25, -0.75]:
        yield call(np.array(generate.shuffled(rng, values)))


@grader.cases("a sum of 1")
def sums(rng: Generator) -> Iterator[Call]:
    for total in 1, 0, 0.5, 0.9, 1.1, 2, 1 - 1.2e-4, 1 + 1.2e-4, 1 - 5e-13, 1 + 5e-13:
        yield call(generate.distribution(rng, generate.between(rng, 2, 4), "round") * total)
    yield from (call(np.full(size, 1 / size)) for size in (1, 10))
    yield call(np.array([generate.fraction(rng)]))
    # Rounding can take a single entry past 1.
    yield from (call(generate.distribution(rng, 3, "certain") * total) for total in (1 - 5e-13, 1 + 5e-13))


@grader.cases("several axes and many entries")
def tables(rng: Generator) -> Iterator[Call]:
    for shape in (2, 2), (3, 1), (2, 3, 2), (1000,):
        yield call(generate.joint(rng, shape, "round"))
        yield call(with_entry(generate.joint(rng, shape, "round"), -1, -0.001))
        yield call(generate.joint(rng, shape, "round") * 1.001)
    # Each row, or each column, is a distribution, so the whole is not.
    yield call(generate.table(rng, (2, 3), "round"))
    yield call(generate.table(rng, (2, 3), "round").T)


def checking(
    entries: Callable[[np.ndarray], Any] = lambda v: v >= 0,
    total: Callable[[np.ndarray], Any] = lambda v: abs(v.sum() - 1) < 1e-9,
) -> Callable[[np.ndarray], bool]:
    return lambda values: bool(np.all(entries(values)) and np.all(total(values)))


grader.mistake(
    "exact-sum",
    "You ask for a sum of exactly 1. Floating-point sums are off by rounding, so allow a small difference.",
    checking(total=lambda v: v.sum() == 1),
    checking(total=lambda v: sum(v.ravel().tolist()) == 1),
)
grader.mistake(
    "ignores-negatives",
    "You check only the sum. A negative entry is no probability, even if the others make up for it.",
    checking(entries=lambda v: True),
    checking(entries=lambda v: (v >= 0).any()),
)
grader.mistake(
    "ignores-sum",
    "You check only the entries. Together they must also sum to 1.",
    checking(total=lambda v: True),
    checking(total=lambda v: v <= 1),
)
grader.mistake(
    "zero-refused",
    "You refuse an entry of 0. An outcome may be impossible: only entries below 0 are ruled out.",
    checking(entries=lambda v: v > 0),
)
grader.mistake(
    "one-sided-sum",
    "You check the sum on one side of 1 only. Too little is as wrong as too much.",
    checking(total=lambda v: v.sum() - 1 < 1e-9),
    checking(total=lambda v: 1 - v.sum() < 1e-9),
)
grader.mistake(
    "loose-tolerance",
    "You accept sums that are clearly not 1. Allow only for rounding, which is far below 1e-4.",
    checking(total=lambda v: abs(v.sum() - 1) < 5e-4),
    checking(total=lambda v: abs(v.sum() - 1) < 1e-2),
)
grader.mistake(
    "small-negatives-allowed",
    "You allow entries slightly below 0. The tolerance is for the sum alone.",
    checking(entries=lambda v: v >= -1e-9),
    checking(entries=lambda v: v >= -1e-15),
)
grader.mistake(
    "rounding-above-one-refused",
    "You refuse an entry that rounding has taken just above 1. Entries need no upper limit: the sum sees to that.",
    checking(entries=lambda v: (v >= 0) & (v <= 1)),
)
grader.mistake(
    "sums-one-axis",
    "You add up along one axis only. The whole table is one distribution, so all its entries together sum to 1.",
    checking(total=lambda v: abs(v.sum(axis=0) - 1) < 1e-9),
    checking(total=lambda v: abs(v.sum(axis=-1) - 1) < 1e-9),
)
grader.mistake(
    "assumes-one-axis",
    "You loop over `values` as if its items were numbers, but with several axes they are rows. Flatten it first.",
    lambda values: all(value >= 0 for value in values) and bool(abs(sum(values) - 1) < 1e-9),
)
grader.also_right(lambda values: values.min() >= 0 and np.isclose(values.sum(), 1))
