"""A conditional distribution from a joint."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.evidence import add_evidence_mistakes
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.probability.marginalize import WEATHER, kept
from bellmark_solutions.probability import condition

grader = Grader(
    condition,
    raises=[ValueError],
    builds_on=["marginalize"],
    hints=[
        "There are three steps: select the entries that agree with the evidence, sum out the rest, and normalise.",
        "Indexing an axis removes it, so the later axes get new numbers. Keep a list of the names that remain.",
        "The sum that you divide by is P(evidence). When is there no answer?",
    ],
)
mistake = Mistakes(grader, condition)
grader.example(call(WEATHER, ["T", "W"], ["W"], {"T": 1}), np.array([0.4, 0.6]))
grader.trait("`query` is in another order than `variables`", lambda variables, query: query != kept(variables, query))
grader.trait("a variable is summed out", lambda variables, query, evidence: len(variables) > len(query) + len(evidence))
grader.trait("an observed value is 0", lambda evidence: 0 in evidence.values())


def case(rng: Generator, shape: Sequence[int], query: list[int], seen: dict[int, int], names: str = "") -> Call:
    """Make a case. `query` and `seen` give their variables by the numbers of their axes."""
    variables = generate.names(rng, len(shape), names or generate.pick(rng, ["letters", "words"]))
    joint = generate.joint(rng, shape, "round" if math.prod(shape) < 9 else "mixed")
    evidence = {variables[axis]: value for axis, value in seen.items()}
    return call(joint, variables, [variables[axis] for axis in query], evidence)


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
    yield case(rng, (2, 2, 5, 2, 2, 2), [5, 0, 3], {4: 1, 2: 4})


@grader.cases("ends of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, shape, [0], {}) for shape in [(1,), (5,), (2, 3)])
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


def sliced_in_turn(joint: np.ndarray, variables: list[str], query: list[str], evidence: dict[str, int]) -> Any:
    for name, value in evidence.items():
        joint = joint.take(value, axis=variables.index(name))
    return condition(joint, [name for name in variables if name not in evidence], query, {})


RESULT = "_normalised(selected)"
EACH_OBSERVED = "[marginalize(joint, variables, [name])[value] for name, value in evidence.items()]"
IN_OLD_ORDER = "sorted(query, key=variables.index)"
INVERSE = f"{RESULT}.transpose([query.index(name) for name in {IN_OLD_ORDER}])"

add_evidence_mistakes(mistake)
mistake("normalises-one-axis", {RESULT: [f"{RESULT} / {RESULT}.sum({axis}, keepdims=True)" for axis in (0, -1)]})
mistake("condition-reversed", {RESULT: "selected / marginalize(joint, variables, query)"})
mistake("evidence-assumed-independent", {RESULT: f"selected / np.prod({EACH_OBSERVED})"})
mistake.misreads("one-observation-only", evidence=lambda evidence: dict(list(evidence.items())[:1]))
mistake.misreads("one-observation-only", evidence=lambda evidence: dict(list(evidence.items())[-1:]))
mistake("axes-not-reordered", {"*query": f"*{IN_OLD_ORDER}"})
mistake("inverse-order", {"*query": f"*{IN_OLD_ORDER}", RESULT: INVERSE})
mistake("others-not-summed-out", {"*query": "*(name for name in variables if name not in evidence)"})
mistake("axes-shift", sliced_in_turn)
mistake("axes-shift", lambda j, v, query, seen: sliced_in_turn(j, v, query, {x: seen[x] for x in kept(v, list(seen))}))
