"""A conditional distribution from a joint."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.impossible import add_impossible_evidence_mistakes
from bellmark_graders.probability.marginalize import WEATHER, kept
from bellmark_solutions.probability import condition, marginalize

grader = Grader(
    condition,
    raises=[ValueError],
    builds_on=["marginalize"],
    hints=[
        "There are three steps: select the entries that agree with the evidence, sum out the rest, and normalise.",
        "Indexing an axis removes it, and renumbers the later ones. Keep track of the names that remain.",
        "The sum that you divide by is P(evidence). When is there no answer?",
    ],
)
grader.example(call(WEATHER, ["T", "W"], ["W"], {"T": 1}), np.array([0.4, 0.6]))
grader.trait("`query` is in another order than `variables`", lambda variables, query: query != kept(variables, query))
grader.trait("a variable is summed out", lambda variables, query, evidence: len(variables) > len(query) + len(evidence))
grader.trait("an observed value is 0", lambda evidence: 0 in evidence.values())
Evidence = dict[str, int]


def case(rng: Generator, shape: Sequence[int], query: list[int], seen: dict[int, int], names: str = "") -> Call:
    """`query` and `seen` go by axis."""
    variables = generate.names(rng, len(shape), names or generate.pick(rng, ["letters", "words"]))
    return call(
        joint=generate.joint(rng, shape, "round" if math.prod(shape) < 9 else "mixed"),
        variables=variables,
        query=[variables[axis] for axis in query],
        evidence={variables[axis]: value for axis, value in seen.items()},
    )


@grader.cases("select, sum and normalise", weight=2)
def plain(rng: Generator) -> Iterator[Call]:
    yield case(rng, (2, 3), [1], {0: 0})
    yield case(rng, (3, 3), [0], {1: 2})
    for query, seen in (0, 1), (0, 2), (1, 0), (2, 0), (2, 1):
        yield case(rng, (2, 2, 2), [query], {seen: query % 2})
    yield from (case(rng, (2, 2, 2), [2], both) for both in ({0: 1, 1: 0}, {1: 1, 0: 0}))
    for both in {3: 0, 0: 1}, {1: 1, 3: 2}, {3: 1, 1: 2, 0: 0}:
        yield case(rng, (3, 3, 3, 3), [2], both)
    joint, other = generate.joint(rng, (2, 2, 2)), generate.joint(rng, (2, 2, 2))
    first = call(joint=joint, variables=["A", "B", "C"], query=["A"], evidence={"C": 0})
    yield from first.varied(evidence={"C": 1}, joint=other, query=["B"], variables=["B", "C", "A"])


@grader.cases("several query variables")
def several(rng: Generator) -> Iterator[Call]:
    for query, seen in ([0, 1], {2: 1}), ([2, 0], {1: 0}), ([2, 1], {0: 1}), ([1, 2, 0], {}):
        yield case(rng, (2, 2, 2), query, seen)
    yield case(rng, (2, 3, 2, 4), [3, 0, 1], {2: 1})
    yield case(rng, (2, 3, 2, 3), [3, 1], {2: 1, 0: 0})
    yield case(rng, (2, 2, 5, 2, 2, 2), [5, 0, 3], {4: 1, 2: 4})


@grader.cases("ends of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, shape, [0], {}) for shape in [(1,), (5,), (2, 3)])
    yield case(rng, (1, 3), [0], {1: 1})
    yield case(rng, (1, 3, 1), [2, 1], {0: 0})
    yield from (case(rng, (2, 3, 2, 2), [3, 1], {0: 1}, names) for names in generate.NAMES)


@grader.cases("impossible and unlikely evidence")
def unlikely(rng: Generator) -> Iterator[Call]:
    p = generate.fraction(rng)
    for row in [0, 0, 0], [0, 1e-12, 0], [1e-12, 0, 3e-12]:
        joint = np.array([row, [p, 0, 1 - p - sum(row)]])
        yield from (call(joint, ["B", "A"], ["A"], {"B": value}) for value in (0, 1))
    # Each observed value is possible, but not both.
    joint = np.eye(2)[:, None, :] * generate.joint(rng, (2, 2), "round")
    yield from (call(joint, ["C", "A", "B"], ["A"], {"B": value, "C": 1}) for value in (0, 1))


def weights(joint: np.ndarray, variables: list[str], query: list[str], evidence: Evidence) -> Any:
    return marginalize(joint, variables, [*evidence, *query])[tuple(evidence.values())]


def sliced_in_turn(order: Callable[..., Any]) -> Callable[..., Any]:
    def answer(joint: np.ndarray, variables: list[str], query: list[str], evidence: Evidence) -> Any:
        for name in order(variables, evidence):
            joint = joint.take(evidence[name], axis=variables.index(name))
        return condition(joint, [name for name in variables if name not in evidence], query, {})

    return answer


add_impossible_evidence_mistakes(grader, weights)
grader.mistake(
    "not-normalised",
    "You return P(query and evidence), which does not sum to 1. Divide by the probability of the evidence.",
    weights,
)
grader.mistake(
    "ignores-evidence",
    "The evidence never enters your answer. Keep only the entries that agree with it.",
    lambda joint, variables, query, evidence: marginalize(joint, variables, query),
)
grader.mistake(
    "one-observation-only",
    "Only one of the observed variables counts in your answer. Each selection must start from the one before.",
    lambda j, v, query, evidence: condition(j, v, query, dict(list(evidence.items())[:1])),
    lambda j, v, query, evidence: condition(j, v, query, dict(list(evidence.items())[-1:])),
)
grader.mistake(
    "zero-taken-for-unobserved",
    "A variable that is observed to be 0 is treated as unobserved. Ask whether it is in `evidence`, not if it is true.",
    lambda j, v, query, evidence: condition(j, v, query, {name: value for name, value in evidence.items() if value}),
)
grader.mistake(
    "axes-not-reordered",
    "The numbers are right, but the axes stay in the order of `variables`. They must come in the order of `query`.",
    lambda j, v, query, evidence: condition(j, v, kept(v, query), evidence),
)
grader.mistake(
    "inverse-order",
    "You reorder the axes the wrong way round. For each axis of the result, `transpose` asks where it comes from.",
    lambda j, v, query, seen: condition(j, v, kept(v, query), seen).transpose([*map(query.index, kept(v, query))]),
)
grader.mistake(
    "axes-shift",
    "You select on one axis after another by their first numbers, but each selection renumbers the axes after it.",
    sliced_in_turn(lambda variables, evidence: evidence),
    sliced_in_turn(kept),
)
grader.mistake(
    "others-not-summed-out",
    "Variables that are neither asked about nor observed still have axes in your answer. Sum them out.",
    lambda j, v, query, evidence: condition(j, v, [name for name in v if name not in evidence], evidence),
)
grader.mistake(
    "normalises-one-axis",
    "You normalise along one axis. The answer is one joint distribution, so all its entries together sum to 1.",
    *(lambda *args, axis=axis: condition(*args) / condition(*args).sum(axis, keepdims=True) for axis in (0, -1)),
)
grader.mistake(
    "condition-reversed",
    "You divide by P(query), which gives P(evidence | query). Divide by the probability of what is given.",
    lambda j, v, query, evidence: weights(j, v, query, evidence) / marginalize(j, v, query),
)
grader.mistake(
    "evidence-assumed-independent",
    "You multiply the observed values' own probabilities, as if they were independent. Sum the selected entries.",
    lambda j, v, query, seen: weights(j, v, query, seen) / math.prod(marginalize(j, v, [n])[seen[n]] for n in seen),
)


@grader.also_right
def entry_by_entry(joint: np.ndarray, variables: list[str], query: list[str], evidence: Evidence) -> Any:
    result = np.zeros([joint.shape[variables.index(name)] for name in query])
    for index, probability in np.ndenumerate(joint):
        values = dict(zip(variables, index))
        if evidence.items() <= values.items():
            result[tuple(values[name] for name in query)] += probability
    if not result.any():
        raise ValueError
    return result / result.sum()
