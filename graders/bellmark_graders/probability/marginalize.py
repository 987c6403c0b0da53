"""Summing variables out of a joint."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.probability import marginalize

grader = Grader(
    marginalize,
    hints=[
        "A name's position in `variables` is the number of its axis. Which axes are not wanted?",
        "After you sum over one axis, the later axes get new numbers. Sum over all at once, or keep a list of names.",
        "After summing, the axes are still in the order of `variables`. Where is each name of `keep` among them?",
    ],
)
mistake = Mistakes(grader, marginalize)
WEATHER = np.array([[0.4, 0.1], [0.2, 0.3]])
grader.example(call(WEATHER, ["T", "W"], ["T"]), np.array([0.5, 0.5]))
grader.example(call(WEATHER, ["T", "W"], ["W"]), np.array([0.6, 0.4]))
grader.example(call(WEATHER, ["T", "W"], ["W", "T"]), WEATHER.T, group="axes in the order of keep")
grader.trait("`keep` is in another order than `variables`", lambda variables, keep: keep != kept(variables, keep))
grader.trait("two or more variables are summed out", lambda variables, keep: len(variables) - len(keep) > 1)
grader.trait("nothing is summed out", lambda variables, keep: len(variables) == len(keep))
grader.trait("a name is longer than one letter", lambda variables: max(map(len, variables)) > 1)
grader.trait("`joint` sums to 1 only up to rounding", lambda joint: joint.sum() != 1)


def case(rng: Generator, shape: Sequence[int], axes: Sequence[int], style: str = "round", names: str = "") -> Call:
    variables = generate.names(rng, len(shape), names or generate.pick(rng, ["letters", "words"]))
    return call(generate.joint(rng, shape, style), variables, [variables[axis] for axis in axes])


@grader.cases("summing out", weight=2)
def summing(rng: Generator) -> Iterator[Call]:
    for shape, axes in ((2, 3), [0]), ((3, 2), [1]), ((3, 3), [1]), ((2, 3, 2, 2), [1, 3]), ((2, 2, 3, 2), [0, 2]):
        yield case(rng, shape, axes)
    for axes in [0], [1], [2], [0, 1], [0, 2], [1, 2]:
        yield case(rng, generate.shuffled(rng, [2, 3, 4]), axes, "mixed")
    joint, other = generate.joint(rng, (2, 2, 2)), generate.joint(rng, (2, 2, 2))
    first = call(joint=joint, variables=["A", "B", "C"], keep=["A"])
    yield from first.varied(joint=other, keep=["B"], variables=["B", "C", "A"])


@grader.cases("axes in the order of keep", weight=2)
def ordering(rng: Generator) -> Iterator[Call]:
    for axes in map(list, itertools.permutations(range(3))):
        yield case(rng, generate.pick(rng, [(2, 2, 2), (2, 3, 4)]), axes, "mixed")
    for axes in [2, 0], [1, 0], [3, 1], [1, 3, 0], [3, 0, 2], [2, 0, 3, 1]:
        yield case(rng, (2, 2, 2, 2), axes, "mixed")
    first = call(joint=generate.joint(rng, (2, 2, 2)), variables=["A", "B", "C"], keep=["A", "C"])
    yield from first.varied(keep=["C", "A"])


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    shape: tuple[int, ...]
    for shape, axes in ((3,), []), ((2, 3), []), ((1,), [0]), ((5,), [0]), ((5, 5), [0, 1]), ((1, 1), [1]):
        yield case(rng, shape, axes)
    for shape, axes in ((1, 3), [0]), ((1, 3), [1]), ((2, 1, 3), [2, 1]), ((3, 1, 2), [0, 2]), ((1, 2, 1), [2, 1, 0]):
        yield case(rng, shape, axes)
    for axes in [5], [4, 0, 5, 2], [1, 2, 3, 4, 5, 0]:
        yield case(rng, generate.shuffled(rng, [5, 2, 2, 2, 2, 2]), axes, "mixed")
    for names in generate.NAMES:
        yield case(rng, (2, 3, 2, 2), [3, 0], "mixed", names)
    # Names that contain each other, or differ only in their capitals.
    for variables, keep in (["AB", "A", "B"], ["AB"]), (["AB", "A", "B"], ["B", "A"]), (["x", "X", " x"], ["X"]):
        yield call(generate.joint(rng, (2, 3, 2)), variables, keep)
    # Names that read alike when joined.
    joint = generate.joint(rng, (2, 3, 2))
    for glue in "", ",", " ", "_":
        yield from call(joint=joint, variables=["A", "B", f"A{glue}B"], keep=["A", "B"]).varied(keep=[f"A{glue}B"])
    # Entries that are negligible alone, but not together.
    for tiny in 9e-10, 9e-11:
        yield call(np.stack([np.full((5, 5), tiny), np.full((5, 5), 0.04 - tiny)]), ["C", "A", "B"], ["C"])
    for style in "zeros", "tiny", "peaked", "certain", "uniform":
        yield case(rng, (3, 2, 2), [2, 0], style)
    for direction in 1, -1:
        yield call(generate.off_by_rounding(generate.joint(rng, (2, 3)), direction), ["B", "A"], ["A"])


def kept(variables: list[str], keep: list[str]) -> list[str]:
    return [name for name in variables if name in keep]


def separately(joint: np.ndarray, variables: list[str], keep: list[str]) -> list[Any]:
    return [marginalize(joint, variables, [name]) for name in keep]


def into_twos(marginal: np.ndarray) -> np.ndarray:
    result = np.zeros((2,) * marginal.ndim)
    result[np.ix_(*map(range, marginal.shape))] = marginal
    return result


def initials(names: list[str]) -> str:
    return "".join(name[0] for name in names)


def summing_by(*sums: str) -> dict[str, list[str]]:
    """Make an edit that sums in one of these ways, and then either orders the axes or forgets to."""
    return {SUM: list(sums), RESULT: [RESULT, "summed"]}


def at_value(value: int) -> str:
    return f"joint[tuple({value} if axis in others else slice(None) for axis in range(joint.ndim))]"


SUM, ORDER = "joint.sum(axis=others)", "[remaining.index(name) for name in keep]"
RESULT = f"np.transpose(summed, {ORDER})"
LARGEST = "joint.max(axis=others)"
SKIPPING = """joint; remaining = list(variables)
    for name in remaining:
        if name not in keep:
            summed = summed.sum(axis=remaining.index(name))
            remaining.remove(name)"""

mistake("axes-not-reordered", {RESULT: "summed"})
mistake("nothing-to-sum-unordered", {RESULT: f"{RESULT} if others else joint"})
mistake("inverse-permutation", {ORDER: "[keep.index(name) for name in remaining]"})
mistake("stale-axes-in-transpose", {ORDER: "[variables.index(name) for name in keep]"})
mistake("axes-sorted-by-name", {ORDER: "[remaining.index(name) for name in sorted(keep)]"})
mistake("reshape-for-transpose", {RESULT: "summed.reshape([joint.shape[variables.index(name)] for name in keep])"})
mistake("axes-reversed", {RESULT: "summed if keep == remaining else summed.T"})

mistake("sums-out-kept", {"not in keep": "in keep", RESULT: "summed"})
mistake("positions-in-keep", {RESULT: "joint.sum(axis=tuple(range(len(keep), joint.ndim)))"})
mistake("axes-shift", summing_by("joint\n    for axis in others: summed = summed.sum(axis)"))
mistake("sums-one-axis", summing_by("joint.sum(axis=others[:1])", "joint.sum(axis=others[-1:])"))
mistake("slices-instead-of-summing", summing_by(at_value(0), f"{at_value(0)} / {at_value(0)}.sum()"))
mistake("mean-for-sum", summing_by("joint.mean(axis=others)"))
mistake("max-for-sum", summing_by(LARGEST, f"{LARGEST} / {LARGEST}.sum()"))
mistake("assigns-for-adds", {SUM: at_value(-1)})
mistake("list-changed-in-loop", {SUM: SKIPPING, RESULT: [RESULT, "summed", f"{RESULT} if keep else 1"]})

mistake("summed-axes-kept", {RESULT: "joint.sum(axis=others, keepdims=True)"})
mistake("summed-axes-kept", {RESULT: f"np.expand_dims({RESULT}, tuple(range(len(keep), joint.ndim)))"})
mistake("summed-axes-kept", {RESULT: f"np.expand_dims({RESULT}, others)"})
mistake("squeezes-kept-axes", {RESULT: f"np.squeeze({RESULT})"})
mistake("flattened", {RESULT: [f"np.ravel({RESULT})", f"np.ravel({RESULT}) if keep else 1"]})
mistake("empty-keep", {RESULT: [f"{RESULT} if keep else {answer}" for answer in ("joint", "[1.0]", "[]")]})
mistake.misreads("first-name-only", keep=lambda keep: keep[:1])
mistake("separate-marginals", separately)
mistake("product-of-marginals", lambda *args: functools.reduce(np.multiply.outer, separately(*args), 1))
mistake.misreads("binary-only", joint=lambda joint: joint[np.ix_(*[[0, 1]] * joint.ndim)])
mistake.misreads("binary-only", joint=lambda joint: joint[(slice(2),) * joint.ndim])
mistake("binary-only", lambda *args: into_twos(marginalize(*args)))
mistake("names-as-letters", lambda joint, variables, keep: np.einsum(f"{''.join(variables)}->{''.join(keep)}", joint))
mistake("names-as-letters", lambda joint, variables, keep: np.einsum(f"{initials(variables)}->{initials(keep)}", joint))
