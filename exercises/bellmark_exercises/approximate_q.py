"""Approximate Q-learning: a few weights in place of a table.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and helpers of your own.
- Return a number as any real number, and an array as a NumPy array or nested lists, with exactly the stated shape.
- Numbers must match within a relative 1e-6 or an absolute 1e-9. Inputs stay in the stated ranges, and reach their ends.
- Leave the arguments unchanged, and keep nothing from one call that alters the next.
- Random code is judged by its distribution, so use `rng` in any way you like. Each call must draw afresh.
"""

import numpy as np


def feature_update(
    weights: np.ndarray, features: np.ndarray, reward: float, next_features: np.ndarray, alpha: float, gamma: float
) -> np.ndarray:
    """Return the new weights, of shape (n,), after one step of linear Q-learning. Leave `weights` as it is.

    A state and action's Q-value is the dot product of `weights` and its features. Then

        difference  = reward + gamma * best - (the Q-value of `features`)
        new weights = weights + alpha * difference * features

    where `best` is the largest Q-value among the rows of `next_features`.

    `weights` and `features`, the features of the action just taken, have shape (n,), n from 1 to 12.
    `next_features` has shape (k, n), k up to 8: a row for each legal action in the next state. When that state is
    terminal it has no rows, and `best` is 0. Weights and features have either sign and reach 100, `reward` 1,000.
    `alpha` and `gamma` lie in [0, 1].

    Example: Pacman expects 4 * 0.5 - 1 * 1 = 1, but is eaten and paid -500, so the difference is -501.

    >>> new = feature_update(np.array([4.0, -1.0]), np.array([0.5, 1.0]), -500.0, np.empty((0, 2)), 0.004, 0.9)
    >>> np.round(new, 3).tolist()
    [2.998, -3.004]
    """
    raise NotImplementedError
