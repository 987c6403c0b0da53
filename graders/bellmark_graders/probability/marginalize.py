"""Summing variables out of a joint."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_solutions.probability import marginalize

grader = Grader(
    marginalize,
    hints=[
        "A name's position in `variables` is the number of its axis. Which axes are not wanted?",
        "Summing out one axis renumbers the later ones. Sum them all at once, or keep track of the names that remain.",
        "After summing, the axes are still in the order of `variables`. Where is each name of `keep` among them?",
    ],
)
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
    yield from call(joint=joint, variables=["A", "B", "C"], keep=["A"]).varied(
        joint=other, keep=["B"], variables=["B", "C", "A"]
    )


@grader.cases("axes in the order of keep", weight=2)
def ordering(rng: Generator) -> Iterator[Call]:
    for axes in map(list, itertools.permutations(range(3))):
        yield case(rng, generate.pick(rng, [(2, 2, 2), (2, 3, 4)]), axes, "mixed")
    for axes in [2, 0], [1, 0], [3, 1], [1, 3, 0], [3, 0, 2], [2, 0, 3, 1]:
        yield case(rng, (2, 2, 2, 2), axes, "mixed")
    yield case(rng, (3, 2, 4, 2, 2), [4, 0, 2], "mixed")
    yield from call(joint=generate.joint(rng, (2, 2, 2)), variables=["A", "B", "C"], keep=["A", "C"]).varied(
        keep=["C", "A"]
    )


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
    # Each name contains, or but for case equals, another.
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
    yield call(np.array([[0.0, 0.0], [2e-8, 5e-8], [0.4 - 7e-8, 0.6]]), ["B", "A"], ["B"])
    for direction in 1, -1:
        yield call(generate.off_by_rounding(generate.joint(rng, (2, 3)), direction), ["B", "A"], ["A"])


def kept(variables: list[str], keep: list[str]) -> list[str]:
    return [name for name in variables if name in keep]


def others(variables: list[str], keep: list[str]) -> tuple[int, ...]:
    return tuple(axis for axis, name in enumerate(variables) if name not in keep)


def reducing(reduce: Callable[[np.ndarray, tuple[int, ...]], Any], normalise: bool = False) -> list[Callable[..., Any]]:
    """With the axes put in order afterwards, and without."""

    def unordered(joint: np.ndarray, variables: list[str], keep: list[str]) -> Any:
        result = reduce(joint, others(variables, keep))
        return result / result.sum() if normalise else result

    return [lambda j, v, keep: np.transpose(unordered(j, v, keep), [kept(v, keep).index(n) for n in keep]), unordered]


def in_turn(joint: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    for axis in axes:
        joint = joint.sum(axis=axis)
    return joint


def skipping(joint: np.ndarray, variables: list[str], keep: list[str]) -> tuple[np.ndarray, list[str]]:
    names = list(variables)
    for name in names:
        if name not in keep:
            joint = joint.sum(axis=names.index(name))
            names.remove(name)
    return joint, names


def into_twos(marginal: np.ndarray) -> np.ndarray:
    result = np.zeros((2,) * marginal.ndim)
    result[np.ix_(*map(range, marginal.shape))] = marginal
    return result


def at_zero(joint: np.ndarray, axes: tuple[int, ...]) -> Any:
    return joint[tuple(0 if axis in axes else slice(None) for axis in range(joint.ndim))]


grader.mistake(
    "axes-not-reordered",
    "The sums are right, but the axes stay in the order of `variables`. They must come in the order of `keep`.",
    lambda joint, variables, keep: joint.sum(axis=others(variables, keep)),
)
grader.mistake(
    "inverse-permutation",
    "Your reordering runs backwards, which shows with three axes or more. For each new axis, say which old one it is.",
    lambda j, v, keep: np.transpose(j.sum(axis=others(v, keep)), [keep.index(name) for name in kept(v, keep)]),
)
grader.mistake(
    "stale-axes-in-transpose",
    "You reorder by positions in `variables`, but after summing, fewer axes remain and they are renumbered.",
    lambda j, v, keep: np.transpose(j.sum(axis=others(v, keep)), [v.index(name) for name in keep]),
)
grader.mistake(
    "axes-sorted-by-name",
    "Your axes come in alphabetical order. They must come in the order in which `keep` lists them.",
    lambda joint, variables, keep: marginalize(joint, variables, sorted(keep)),
)
grader.mistake(
    "reshape-for-transpose",
    "You reshape the result to the order of `keep`. That relabels the entries without moving the axes.",
    lambda j, v, keep: j.sum(axis=others(v, keep)).reshape([j.shape[v.index(name)] for name in keep]),
)
grader.mistake(
    "axes-reversed",
    "When the order differs you reverse all the axes, which is right for two only. Put each one where `keep` says.",
    lambda j, v, keep: marginalize(j, v, keep if keep == kept(v, keep) else kept(v, keep)[::-1]),
)
grader.mistake(
    "sums-out-kept",
    "You sum out the variables in `keep`. Those are the ones to keep: sum out the others.",
    lambda joint, variables, keep: joint.sum(axis=tuple(map(variables.index, keep))),
)
grader.mistake(
    "axes-shift",
    "You sum out one axis after another by their first numbers, but each sum renumbers the axes after it.",
    *reducing(in_turn),
)
grader.mistake(
    "sums-one-axis",
    "You sum out only one variable. Every variable that is not in `keep` must go.",
    *reducing(lambda joint, axes: joint.sum(axis=axes[:1])),
    *reducing(lambda joint, axes: joint.sum(axis=axes[-1:])),
)
grader.mistake(
    "slices-instead-of-summing",
    "You fix the other variables at one value, which is conditioning. Marginalising adds up over all their values.",
    *reducing(at_zero),
    *reducing(at_zero, normalise=True),
)
grader.mistake(
    "mean-for-sum",
    "You average over the other variables, so the result no longer sums to 1. Their probabilities must be added.",
    *reducing(np.mean),
)
grader.mistake(
    "max-for-sum",
    "You take the largest entry over the other variables. Their probabilities must be added.",
    *reducing(np.max),
    *reducing(np.max, normalise=True),
)
grader.mistake(
    "summed-axes-kept",
    "The axes that you summed over are still there, with length 1. Only the names in `keep` get an axis.",
    lambda joint, variables, keep: joint.sum(axis=others(variables, keep), keepdims=True),
    lambda j, v, keep: np.expand_dims(marginalize(j, v, keep), tuple(range(len(keep), j.ndim))),
    lambda j, v, keep: np.expand_dims(marginalize(j, v, keep), others(v, keep)),
)
grader.mistake(
    "squeezes-kept-axes",
    "You drop every axis of length 1, even one that `keep` asks for. A variable with one value still has its axis.",
    lambda *args: np.squeeze(marginalize(*args)),
)
grader.mistake(
    "flattened",
    "You return a flat list of probabilities. The result needs an axis for each name in `keep`.",
    lambda *args: np.ravel(marginalize(*args)),
    lambda j, v, keep: np.ravel(marginalize(j, v, keep)) if keep else 1,
)
grader.mistake(
    "product-of-marginals",
    "You multiply the kept variables' own marginals, which assumes that they are independent. Sum the joint itself.",
    lambda j, v, keep: (
        np.einsum(*[x for i, n in enumerate(keep) for x in (marginalize(j, v, [n]), [i])]) if keep else 1
    ),
)
grader.mistake(
    "empty-keep",
    "When `keep` is empty, everything is summed out, and the answer is the plain number 1.",
    lambda j, v, keep: marginalize(j, v, keep) if keep else j,
    lambda j, v, keep: marginalize(j, v, keep) if keep else [1.0],
    lambda j, v, keep: marginalize(j, v, keep) if keep else [],
)
grader.mistake(
    "assigns-for-adds",
    "Each entry of your result holds only the last probability that falls into it. They must be added up.",
    reducing(lambda joint, axes: joint[tuple(-1 if axis in axes else slice(None) for axis in range(joint.ndim))])[0],
)
grader.mistake(
    "binary-only",
    "You assume that every variable has two values. The length of its axis says how many it has.",
    lambda j, v, keep: marginalize(j[np.ix_(*[[0, 1]] * j.ndim)], v, keep),
    lambda j, v, keep: marginalize(j[(slice(2),) * j.ndim], v, keep),
    lambda j, v, keep: into_twos(marginalize(j, v, keep)),
)
grader.mistake(
    "names-as-letters",
    "You use the names themselves as einsum's letters, but a name can be any string. Label the axes yourself.",
    lambda joint, variables, keep: np.einsum(f"{''.join(variables)}->{''.join(keep)}", joint),
    lambda j, v, keep: np.einsum(f"{''.join(name[0] for name in v)}->{''.join(name[0] for name in keep)}", j),
)
grader.mistake(
    "list-changed-in-loop",
    "The variable after one that you sum out is passed over. Removing from a list while looping over it skips items.",
    lambda j, v, keep: skipping(j, v, keep)[0],
    lambda j, v, keep: skipping(j, v, keep)[0].transpose([skipping(j, v, keep)[1].index(n) for n in keep]),
    lambda j, v, keep: (
        skipping(j, v, keep)[0].transpose([skipping(j, v, keep)[1].index(n) for n in keep]) if keep else 1
    ),
)
grader.mistake(
    "nothing-to-sum-unordered",
    "When nothing is summed out you return the joint as it is. Its axes must still come in the order of `keep`.",
    lambda j, v, keep: j if len(keep) == len(v) else marginalize(j, v, keep),
)
grader.mistake(
    "positions-in-keep",
    "You take a name's position in `keep` for its axis. The axes of `joint` are numbered by `variables`.",
    lambda joint, variables, keep: joint.sum(axis=tuple(range(len(keep), joint.ndim))),
)
grader.mistake(
    "first-name-only",
    "You keep only the first name of `keep`. The result needs an axis for each of them.",
    lambda joint, variables, keep: marginalize(joint, variables, keep[:1]),
)
grader.mistake(
    "separate-marginals",
    "You return a distribution for each kept variable. The task asks for one table: their joint distribution.",
    lambda joint, variables, keep: [marginalize(joint, variables, [name]) for name in keep],
)


@grader.also_right
def entry_by_entry(joint: np.ndarray, variables: list[str], keep: list[str]) -> np.ndarray:
    axes = [variables.index(name) for name in keep]
    result = np.zeros([joint.shape[axis] for axis in axes])
    for index, probability in np.ndenumerate(joint):
        result[tuple(index[axis] for axis in axes)] += probability
    return result
