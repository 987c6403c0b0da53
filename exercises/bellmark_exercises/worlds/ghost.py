"""A ghost hides on a board. Probing a square shows a colour, which is a noisy sign of how far away the ghost is."""

import numpy as np

COLOURS = ("red", "orange", "yellow", "green")
# P(colour | distance), a row for each distance from 0. The last row holds for 5 or more.
SENSOR = np.array(
    [
        [0.70, 0.20, 0.07, 0.03],
        [0.25, 0.55, 0.15, 0.05],
        [0.10, 0.50, 0.30, 0.10],
        [0.05, 0.15, 0.50, 0.30],
        [0.03, 0.10, 0.47, 0.40],
        [0.01, 0.04, 0.15, 0.80],
    ]
)


def probe(
    ghost: tuple[int, int], square: tuple[int, int], rng: np.random.Generator, sensor: np.ndarray = SENSOR
) -> tuple[int, int, int]:
    """Draw a reading (row, column, colour) of `square`, as `ghost_belief` takes it. Squares are (row, column)."""
    distance = abs(ghost[0] - square[0]) + abs(ghost[1] - square[1])
    return *square, int(rng.choice(len(COLOURS), p=sensor[min(distance, len(sensor) - 1)]))
