"""Q-tables and best actions, for the exercises that choose an action."""

import numpy as np
from numpy.random import Generator

from bellmark import generate


def best_of(values: np.ndarray, within: float = 0.0) -> list[int]:
    """List the best actions. If a mistaken rule has made a value NaN, every action counts as best."""
    return [int(action) for action in np.flatnonzero(~(values < values.max() - within))]


def best_from_zero(values: np.ndarray, unset: int | None, within: float = 0.0) -> list[int | None]:
    """List what a search may answer that starts from the action `unset` and a best value of 0."""
    if values.max() < -within:
        return [unset]
    return [*best_of(values, within)] if values.max() > within else [unset, *best_of(values, within)]


def distinct(rng: Generator, states: int, actions: int) -> np.ndarray:
    """Make a Q-table of small whole numbers of either sign, with no ties."""
    return (rng.permutation(states * actions) - states * actions // 2).reshape(states, actions).astype(float)


def close_call(rng: Generator, actions: int, level: float, gap: float) -> np.ndarray:
    """Make a row in which an action in the middle is the best, by only `gap`."""
    row = np.full(actions, level)
    row[generate.between(rng, 1, actions - 2)] += gap
    return row


def hard_rows(rng: Generator, actions: int) -> list[np.ndarray]:
    rows = [generate.row(rng, actions, 1000, style) for style in generate.ROWS]
    return rows + [close_call(rng, actions, level, gap) for level, gap in [(999.0, 1e-10), (0.0, 1e-14), (-1e3, 1e-6)]]
