"""Whether a table is a probability distribution."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.probability import is_distribution

grader = Grader(
    is_distribution,
    hints=[
        "There are two conditions, one on each entry and one on their sum. Both must hold.",
        "With floats, adding 0.1 ten times may not give exactly 1. Test how far the sum is from 1, above or below.",
    ],
)
mistake = Mistakes(grader, is_distribution)
grader.example(call(np.array([0.6, 0.1, 0.3, 0.0])), True)
grader.example(call(np.array([0.6, 0.2, 0.3, -0.1])), False)
grader.trait("`values` has more than one axis", lambda values: values.ndim > 1)
grader.trait("the sum is 1 only up to rounding", lambda values: 0 < abs(values.sum() - 1) < 1e-9)
grader.equivalent("<= 1e-09", "no sum lies between 1e-12 and 1e-4 from 1")


def with_entry(values: np.ndarray, place: int, entry: float) -> np.ndarray:
    """Set one entry, and change its neighbour so that the sum stays 1."""
    values.flat[place - 1] += values.flat[place] - entry
    values.flat[place] = entry
    return values


@grader.cases("no entry below 0")
def signs(rng: Generator) -> Iterator[Call]:
    for size, style in (2, "round"), (3, "zeros"), (4, "zeros"), (3, "certain"), (4, "tiny"):
        yield call(generate.distribution(rng, size, style))
    for place, entry in (0, -0.1), (1, -0.01), (3, -0.25), (2, -9.0), (2, -1e-13), (0, -1e-300), (1, -0.0):
        yield call(with_entry(generate.distribution(rng, 4, "round"), place, entry))
    yield call(rng.permutation([-0.25, -0.75]))
    yield call(rng.permutation([10.0, -10.0, 1.0]))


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


SIGNS, GAP = "values >= 0", "abs(values.sum() - 1)"
SUMS_TO_ONE = f"{GAP} < 1e-9"

mistake("ignores-negatives", {f"({SIGNS}).all()": ["True", f"({SIGNS}).any()"]})
mistake("zero-refused", {SIGNS: "values > 0"})
mistake("small-negatives-allowed", {SIGNS: ["values >= -1e-9", "values >= -1e-15"]})
mistake("rounding-above-one-refused", {SIGNS: f"({SIGNS}) & (values <= 1)"})
mistake("exact-sum", {SUMS_TO_ONE: ["values.sum() == 1", "sum(values.ravel().tolist()) == 1"]})
mistake("ignores-sum", {SUMS_TO_ONE: ["True", "values.max() <= 1"]})
mistake("one-sided-sum", {GAP: ["values.sum() - 1", "1 - values.sum()"]})
mistake("loose-tolerance", {"1e-9": ["5e-4", "1e-2"]})
mistake("sums-one-axis", {GAP: ["abs(values.sum(axis=0) - 1).max()", "abs(values.sum(axis=-1) - 1).max()"]})
mistake("assumes-one-axis", {f"({SIGNS}).all()": "all(value >= 0 for value in values)", "values.sum()": "sum(values)"})
grader.also_right(lambda values: values.min() >= 0 and np.isclose(values.sum(), 1))
