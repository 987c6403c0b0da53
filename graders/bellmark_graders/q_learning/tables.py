"""What the graders that choose actions share."""

import numpy as np
from numpy.random import Generator

from bellmark import generate


def best_of(values: np.ndarray, within: float = 0.0) -> list[int]:
    """Every best action. Where a mistaken rule gives NaN, any action may come of it."""
    return [int(action) for action in np.flatnonzero(~(values < values.max() - within))]


def best_from_zero(values: np.ndarray, unset: int | None, within: float = 0.0) -> list[int | None]:
    """What a search may give that begins with the action `unset` and a best value of 0, however it breaks ties."""
    return [unset] * int(values.max() <= within) + best_of(values, within) * int(values.max() >= -within)


def distinct(rng: Generator, states: int, actions: int) -> np.ndarray:
    """A Q-table of small whole numbers of either sign, with no ties."""
    return (rng.permutation(states * actions) - states * actions // 2).reshape(states, actions).astype(float)


def close_call(rng: Generator, actions: int, level: float, gap: float) -> np.ndarray:
    """A row whose best action, neither the first nor the last, leads by `gap` alone."""
    row = np.full(actions, level)
    row[generate.between(rng, 1, actions - 2)] += gap
    return row


def hard_rows(rng: Generator, actions: int) -> list[np.ndarray]:
    rows = [generate.row(rng, actions, 1000, style) for style in generate.ROWS]
    return rows + [close_call(rng, actions, *call) for call in [(999.0, 1e-10), (0.0, 1e-14), (-1000.0, 1e-6)]]
