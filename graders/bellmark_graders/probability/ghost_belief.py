"""Where the ghost is, from noisy readings."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_exercises.pictures import reasoning
from bellmark_exercises.worlds.ghost import SENSOR, probe
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.probability import ghost_belief

grader = Grader(
    ghost_belief,
    builds_on=["bayes_posterior"],
    picture=reasoning.ghost,
    hints=[
        "Each square is a hypothesis. If the ghost were there, how likely would this reading be?",
        "That depends on the distance from that square to the tested one, so a reading changes every square's weight.",
        "Multiply the prior by each reading's likelihoods, and normalise over the whole board.",
    ],
)
mistake = Mistakes(grader, ghost_belief)
NEAR = np.array([[0.7, 0.1, 0.1, 0.1], [0.2, 0.5, 0.2, 0.1]])
grader.example(call(np.array([[0.25, 0.25, 0.5]]), NEAR, [(0, 0, 0)]), np.array([[0.5385, 0.1538, 0.3077]]))
# Yellow has the probabilities 0.07, 0.15, 0.3 and 0.5 at the distances 0 to 3.
grader.example(call(np.full((1, 4), 0.25), SENSOR, [(0, 0, 2)]), np.array([[0.07, 0.15, 0.3, 0.5]]) / 1.02)
grader.trait("the board has several rows and several columns", lambda prior: min(prior.shape) > 1)
grader.trait("a distance is beyond the sensor's last row", lambda prior, sensor: sum(prior.shape) - 1 > len(sensor))


def case(rng: Generator, shape: tuple[int, int], count: int, sensor: np.ndarray = SENSOR, style: str = "round") -> Call:
    """Make `count` readings of a ghost that is on a square that the prior allows."""
    prior = generate.distribution(rng, shape[0] * shape[1], style, least=1e-4).reshape(shape)
    ghost = divmod(int(rng.choice(np.flatnonzero(prior))), shape[1])
    squares = rng.integers(shape, size=(count, 2)).tolist()
    return call(prior=prior, sensor=sensor, readings=[probe(ghost, square, rng, sensor) for square in squares])


@grader.cases("one reading")
def single(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, shape, 1) for shape in [(1, 3), (3, 1), (2, 2), (2, 3)])
    for row, column in (0, 2), (2, 1), (1, 1):
        yield call(generate.joint(rng, (3, 3), "round"), SENSOR, [(row, column, int(rng.integers(4)))])


@grader.cases("several readings", weight=2)
def several(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, shape, count) for shape, count in [((2, 2), 2), ((2, 3), 3), ((3, 3), 4), ((4, 3), 6)])
    for readings in [(0, 1, 1), (0, 1, 1)], [(1, 0, 0), (1, 0, 3), (0, 1, 2)]:
        yield call(generate.joint(rng, (2, 2), "round"), SENSOR, readings)
    yield from case(rng, (3, 3), 2).varied(**case(rng, (3, 3), 2, generate.table(rng, (6, 4), "round")).args)


@grader.cases("far squares and other sensors")
def far(rng: Generator) -> Iterator[Call]:
    yield call(generate.joint(rng, (1, 9), "round"), SENSOR, [(0, 0, 3), (0, 8, 2)])
    for rows in 1, 2, 3:
        yield case(rng, (3, 4), 2, generate.table(rng, (rows, 4), "round"))
    yield call(generate.joint(rng, (10, 10)), generate.table(rng, (20, 4)), [(9, 0, 1), (0, 9, 3), (9, 9, 0)])


@grader.cases("zeros and ends of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, shape, count) for shape, count in [((1, 1), 2), ((2, 3), 0), ((6, 10), 50)])
    yield from (case(rng, (2, 3), 2, style=style) for style in ("zeros", "tiny", "certain"))
    yield case(rng, (3, 3), 2, generate.table(rng, (4, 4), "zeros"))
    # Every square is unlikely to have given these readings: together their probability is about 1e-200.
    sensor = np.array([[1e-4, 0.5, 0.3, 0.1999], [1.02e-4, 0.2, 0.3, 0.499898]])
    yield call(generate.joint(rng, (1, 2), "round"), sensor, [(0, 0, 0)] * 50)


def normalised_once(*results: str) -> dict[str, Any]:
    """Make an edit that does not normalise in the loop, and returns one of these results after it."""
    return {"belief = belief / belief.sum()": "pass", "return belief": [f"return {result}" for result in results]}


DISTANCE, FIT = "abs(rows - row) + abs(columns - column)", "sensor[np.minimum(distance, len(sensor) - 1), colour]"
STRAIGHT, SIGNED = "np.hypot(rows - row, columns - column)", "(rows - row + columns - column)"

mistake("wrong-distance", {DISTANCE: [f"{STRAIGHT}.astype(int)", f"{STRAIGHT}.round().astype(int)"]})
mistake("wrong-distance", {DISTANCE: "np.maximum(abs(rows - row), abs(columns - column))"})
mistake("signed-distance", {DISTANCE: [SIGNED, f"-{SIGNED}", f"abs{SIGNED}"]})
mistake("row-and-column-swapped", {"for row, column": "for column, row"})
mistake("beyond-last-row", {FIT: "sensor[distance, colour]"})
mistake("beyond-last-row", {FIT: [f"np.where(distance < len(sensor), {FIT}, {beyond})" for beyond in (0, 1)]})
mistake("probed-square-only", {FIT: f"np.where(distance == 0, {FIT}, 1)"})
mistake("not-normalised", normalised_once("belief"))
mistake("divisor-padded", normalised_once(*(f"belief / (belief.sum() + 1e-{power})" for power in (9, 10, 12, 15))))
mistake("normalises-one-axis", normalised_once(*(f"belief / belief.sum({axis}, keepdims=True)" for axis in (0, 1))))
mistake("ignores-prior", {"belief = prior": "belief = np.full(prior.shape, 1 / prior.size)"})
mistake("last-reading-only", {"in readings": "in readings[-1:]"})
mistake("repeats-counted-once", {"in readings": ["in set(readings)", "in {r[:2]: r for r in readings}.values()"]})
