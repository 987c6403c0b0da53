"""A joint from conditionals."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.probability.marginalize import WEATHER
from bellmark_solutions.probability import chain_rule

grader = Grader(
    chain_rule,
    hints=[
        "Start with two variables: entry [i, j] of the joint is P(X_0 = i) times entry [i, j] of the second table.",
        "The joint so far has one axis fewer than the next table. NumPy lines up their last axes, not their first.",
    ],
)
grader.example(call([np.array([0.5, 0.5]), np.array([[0.8, 0.2], [0.4, 0.6]])]), WEATHER)
grader.trait("there are more than two variables", lambda conditionals: len(conditionals) > 2)
grader.trait("the variables differ in size", lambda conditionals: len(set(conditionals[-1].shape)) > 1)


def case(rng: Generator, shape: Sequence[int], style: str | list[str] = "round") -> Call:
    return call(conditionals=[generate.table(rng, shape[: i + 1], style) for i in range(len(shape))])


@grader.cases("two variables")
def two(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, shape) for shape in [(2, 2), (2, 2), (3, 3), (2, 3), (3, 2), (5, 5)])


@grader.cases("longer chains", weight=2)
def longer(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, shape) for shape in [(2, 2, 2), (3, 3, 3), (2, 3, 4), (3, 2, 2), (2, 2, 2, 2)])
    # Few values early on, or the answer of the mistake with outer products would be vast.
    yield case(rng, (1, 2, 1, 2, 2, 3), "mixed")
    first, last = case(rng, (2, 2, 2)), generate.table(rng, (2, 2, 2))
    yield from first.varied(conditionals=[*first.args["conditionals"][:2], last])


@grader.cases("ends of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, shape) for shape in [(1,), (4,), (1, 1), (1, 3), (3, 1), (2, 1, 2)])
    yield from (case(rng, (3, 3, 3), style) for style in ("zeros", "certain"))
    yield call([np.array([2e-7, 1 - 2e-7]), generate.table(rng, (2, 2), "round")])


def folding(step: Callable[[np.ndarray, np.ndarray], Any]) -> Callable[..., Any]:
    return lambda conditionals: functools.reduce(step, conditionals)


grader.mistake(
    "axes-misaligned",
    "You multiply the joint so far by the next table as they stand, so NumPy lines up their last axes. "
    "The joint's axes are the table's first ones: it lacks the last.",
    folding(np.multiply),
)
grader.mistake(
    "new-axis-second",
    "You add the new axis in second place, which is right for two variables only. It must always come last.",
    folding(lambda joint, table: joint[:, None] * table),
)
grader.mistake(
    "outer-product",
    "An outer product gives the earlier variables a second set of axes. They share their axes with the next table.",
    folding(np.multiply.outer),
)
grader.mistake(
    "sums-out-earlier",
    "A matrix product sums the earlier variable out. The joint keeps an axis for every variable.",
    folding(np.matmul),
    folding(np.dot),
    folding(lambda joint, table: np.tensordot(joint, table, joint.ndim)),
)
grader.mistake(
    "two-tables-only",
    "Only two of the tables count in your answer. Each product must be carried on into the next.",
    lambda conditionals: chain_rule(conditionals[:2]),
    lambda conditionals: chain_rule(conditionals[-2:]),
)
grader.mistake(
    "axes-reversed",
    "The products are right, but the axes are in reverse. The first is for X_0.",
    lambda conditionals: chain_rule(conditionals).T,
)
grader.mistake(
    "adds-for-multiplies",
    "You add the probabilities. That one thing happens, and then another given it, is a product.",
    folding(lambda joint, table: joint[..., None] + table),
)


@grader.also_right
def entry_by_entry(conditionals: list[np.ndarray]) -> np.ndarray:
    joint = np.zeros(conditionals[-1].shape)
    for index in np.ndindex(joint.shape):
        joint[index] = math.prod(table[index[: table.ndim]] for table in conditionals)
    return joint
