"""The probability of one event or another."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.probability.marginalize import WEATHER
from bellmark_solutions.probability import event_probability

grader = Grader(
    event_probability,
    hints=[
        "An event's probability is the sum of `joint` over the outcomes at which the event is true.",
        "Which outcomes belong to 'A or B'? Each of them counts once, even if it is in both.",
    ],
)
mistake = Mistakes(grader, event_probability)
HOT = np.array([[True, True], [False, False]])
grader.example(call(WEATHER, HOT, HOT.T), 0.7)
grader.trait("the events overlap", lambda a, b: (a & b).any())
grader.trait("an event holds no outcome", lambda a, b: not a.any() or not b.any())


def case(rng: Generator, shape: tuple[int, ...], regions: str = "ab+-", style: str = "round") -> Call:
    """Share the outcomes out among the `regions`: in A alone (a), in B alone (b), in both (+) or in neither (-)."""
    where = rng.permutation(np.resize(list(regions), int(np.prod(shape)))).reshape(shape)
    a, b = ((where == own) | (where == "+") for own in "ab")
    return call(a=a, b=b, joint=generate.joint(rng, shape, style))


@grader.cases("overlapping events", weight=2)
def overlapping(rng: Generator) -> Iterator[Call]:
    for shape in (4,), (5,), (2, 2), (2, 3), (3, 3), (2, 1, 3), (2, 3, 2), (2, 5, 2, 2):
        yield case(rng, shape)
    yield from case(rng, (3, 3)).varied(**case(rng, (3, 3)).args)


@grader.cases("disjoint, nested, empty and certain events")
def edges(rng: Generator) -> Iterator[Call]:
    for regions in "ab-", "ab", "a+-", "b+-", "+-", "a-", "b-", "-", "+":
        yield case(rng, generate.pick(rng, [(3,), (2, 2)]), regions)
    yield from (case(rng, (1,), regions) for regions in "b-")
    yield from (case(rng, (3, 2), style=style) for style in ("zeros", "mixed", "uniform"))
    yield call(np.array([3e-8, 5e-8, 1 - 8e-8]), np.array([True, False, False]), np.array([True, True, False]))


EITHER, BOTH_SUMS = "joint[a | b].sum()", "joint[a].sum() + joint[b].sum()"

mistake("overlap-counted-twice", {EITHER: [BOTH_SUMS, f"min({BOTH_SUMS}, 1)"]})
mistake("assumes-independence", {EITHER: f"{BOTH_SUMS} - joint[a].sum() * joint[b].sum()"})
mistake("and-for-or", {"a | b": "a & b"})
mistake("exclusive-or", {"a | b": "a ^ b"})
mistake("python-or-on-arrays", {"a | b": "a or b"})
mistake("counts-outcomes", {EITHER: ["(a | b).mean()", "(a | b).sum()"]})
mistake("not-summed", {f"float({EITHER})": ["joint[a | b]", "joint * (a | b)"]})
mistake("rounded", {EITHER: [f"round({EITHER}, {places})" for places in (3, 4, 6)]})
grader.also_right(lambda joint, a, b: (joint * a).sum() + (joint * b).sum() - (joint * a * b).sum())
