"""A joint from conditionals."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.probability.marginalize import WEATHER
from bellmark_solutions.probability import chain_rule

grader = Grader(
    chain_rule,
    hints=[
        "Start with two variables: entry [i, j] of the joint is P(X_0 = i) times entry [i, j] of the second table.",
        "The joint so far has one axis fewer than the next table. NumPy lines up their last axes, not their first.",
    ],
)
mistake = Mistakes(grader, chain_rule)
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
    # The first variables have few values, to keep the answer of the mistake outer-product small.
    yield case(rng, (1, 2, 1, 2, 2, 3), "mixed")
    first, last = case(rng, (2, 2, 2)), generate.table(rng, (2, 2, 2))
    yield from first.varied(conditionals=[*first.args["conditionals"][:2], last])


@grader.cases("ends of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, shape) for shape in [(1,), (4,), (1, 1), (1, 3), (3, 1), (2, 1, 2)])
    yield from (case(rng, (3, 3, 3), style) for style in ("zeros", "certain"))
    yield call([np.array([2e-7, 1 - 2e-7]), generate.table(rng, (2, 2), "round")])


STEP = "joint[..., np.newaxis] * conditional"

mistake("axes-misaligned", {STEP: "joint * conditional"})
mistake("new-axis-second", {STEP: "joint[:, np.newaxis] * conditional"})
mistake("outer-product", {STEP: "np.multiply.outer(joint, conditional)"})
mistake("sums-out-earlier", {STEP: ["joint @ conditional", "np.dot(joint, conditional)"]})
mistake("sums-out-earlier", {STEP: "np.tensordot(joint, conditional, joint.ndim)"})
mistake("adds-for-multiplies", {STEP: "joint[..., np.newaxis] + conditional"})
mistake("two-tables-only", lambda tables: chain_rule(tables[:2]), lambda tables: chain_rule(tables[-2:]))
mistake("axes-reversed", {"return joint": "return joint.T"})
