"""Where the ghost is, from noisy readings."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_exercises.worlds.ghost import SENSOR, probe
from bellmark_solutions.probability import ghost_belief

grader = Grader(
    ghost_belief,
    builds_on=["bayes_posterior"],
    hints=[
        "Each square is a hypothesis. If the ghost were there, how likely would this reading be?",
        "That depends on the distance from that square to the probed one, so a reading changes every square's weight.",
        "Multiply the prior by each reading's likelihoods, and normalise over the whole board.",
    ],
)
NEAR = np.array([[0.7, 0.1, 0.1, 0.1], [0.2, 0.5, 0.2, 0.1]])
grader.example(call(np.array([[0.25, 0.25, 0.5]]), NEAR, [(0, 0, 0)]), np.array([[0.5385, 0.1538, 0.3077]]))
# Yellow has the probabilities 0.07, 0.15, 0.3 and 0.5 at the distances 0 to 3.
grader.example(call(np.full((1, 4), 0.25), SENSOR, [(0, 0, 2)]), np.array([[0.07, 0.15, 0.3, 0.5]]) / 1.02)
grader.trait("the board has several rows and several columns", lambda prior: min(prior.shape) > 1)
grader.trait("a distance is beyond the sensor's last row", lambda prior, sensor: sum(prior.shape) - 1 > len(sensor))
Reading = tuple[int, int, int]


def case(rng: Generator, shape: tuple[int, int], count: int, sensor: np.ndarray = SENSOR, style: str = "round") -> Call:
    """Readings of a ghost that is on a square that the prior allows."""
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
    yield case(rng, (4, 4), 3, style="uniform")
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


def believing(
    distance: Callable[[Any, Any], Any] = lambda down, across: abs(down) + abs(across),
    look_up: Callable[[np.ndarray, Any], Any] = lambda column, d: column[np.minimum(d, len(column) - 1)],
    finish: Callable[[np.ndarray], Any] = lambda weights: weights / weights.sum(),
) -> Callable[..., Any]:
    """By default, a right solution that normalises once."""

    def belief(prior: np.ndarray, sensor: np.ndarray, readings: list[Reading]) -> Any:
        rows, columns = np.indices(prior.shape)
        fits = [look_up(sensor[:, colour], distance(rows - row, columns - column)) for row, column, colour in readings]
        return finish(prior * np.prod(fits, axis=0))

    return belief


def padded(small: float) -> Callable[..., Any]:
    return believing(finish=lambda weights: weights / (weights.sum() + small))


grader.also_right(believing())
grader.mistake(
    "wrong-distance",
    "You measure distance as if a diagonal step were allowed. It is the rows apart plus the columns apart.",
    believing(lambda down, across: np.hypot(down, across).astype(int)),
    believing(lambda down, across: np.hypot(down, across).round().astype(int)),
    believing(lambda down, across: np.maximum(abs(down), abs(across))),
)
grader.mistake(
    "signed-distance",
    "Differences in your distance can be negative, and cancel. Take the size of each before you add them.",
    believing(lambda down, across: down + across),
    believing(lambda down, across: -down - across),
    believing(lambda down, across: abs(down + across)),
)
grader.mistake(
    "row-and-column-swapped",
    "You read a square as (column, row). A reading gives the row first, as `prior` does.",
    lambda prior, sensor, readings: ghost_belief(prior, sensor, [(c, r, colour) for r, c, colour in readings]),
)
grader.mistake(
    "beyond-last-row",
    "A distance can be greater than the sensor has rows for. The last row holds for all of those.",
    believing(look_up=lambda column, d: column[d]),
    believing(look_up=lambda column, d: np.append(column, 0)[np.minimum(d, len(column))]),
    believing(look_up=lambda column, d: np.append(column, 1)[np.minimum(d, len(column))]),
)
grader.mistake(
    "not-normalised",
    "You return the prior times the likelihoods, which does not sum to 1. Divide by the sum over the whole board.",
    believing(finish=lambda weights: weights),
)
grader.mistake(
    "divisor-padded",
    "You add a small number to the divisor, but after many readings the weights are smaller still. Use just their sum.",
    *map(padded, (1e-9, 1e-10, 1e-12, 1e-15)),
)
grader.mistake(
    "normalises-one-axis",
    "You normalise each row or column by itself. There is one ghost, so the whole board sums to 1.",
    believing(finish=lambda weights: weights / weights.sum(axis=0)),
    believing(finish=lambda weights: weights / weights.sum(axis=1, keepdims=True)),
)
grader.mistake(
    "ignores-prior",
    "You start from an even belief. Start from `prior`, which may favour some squares and rule out others.",
    lambda prior, sensor, readings: ghost_belief(np.full(prior.shape, 1 / prior.size), sensor, readings),
)
grader.mistake(
    "last-reading-only",
    "Only the last reading counts in your answer. Each update must start from the last belief, not from the prior.",
    lambda prior, sensor, readings: ghost_belief(prior, sensor, readings[-1:]),
)
grader.mistake(
    "repeats-counted-once",
    "A square that is probed again counts only once in your answer. Each reading is fresh evidence.",
    lambda prior, sensor, readings: ghost_belief(prior, sensor, list(set(readings))),
    lambda prior, sensor, readings: ghost_belief(prior, sensor, list({each[:2]: each for each in readings}.values())),
)
grader.mistake(
    "probed-square-only",
    "You update only the square that was probed. A reading tells of every square, through its distance from that one.",
    believing(look_up=lambda column, d: np.where(d == 0, column[0], 1)),
)
