"""Approximate Q-learning: a few weights in place of a table.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and helpers of your own.
- Return a number as any real number, and an array as a NumPy array or nested lists, with exactly the stated shape.
- Numbers must match within a relative 1e-6 or an absolute 1e-9. Inputs stay in the stated ranges, and reach their ends.
- Leave the arguments unchanged, and keep nothing from one call that alters the next.
- Random code is judged by its distribution, so use `rng` in any way you like. Each call must draw afresh.
"""

from collections.abc import Callable
from typing import Any

import numpy as np


def linear_q(weights: np.ndarray, features: np.ndarray) -> float:
    """Return the Q-value of a state and action: each of its features times that feature's weight, added up.

    `weights` and `features` have shape (n,), n from 1 to 12. Their entries have either sign and reach 100.

    Example: Pacman is drawn to dots with a weight of 4, and the second feature counts against the move.

    >>> float(linear_q(np.array([4.0, -1.0]), np.array([0.5, 1.0])))
    1.0
    """
    raise NotImplementedError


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


def pacman_features(maze: tuple[str, ...], action: int) -> np.ndarray:
    """Return [1 / distance to the nearest dot, distance to the nearest ghost] from the square that `action` leads to.

    `maze` has a string for each row, top first, and a character for each square:

        "#" wall    " " empty    "." dot    "P" Pacman    "G" ghost    "g" ghost standing on a dot

    The actions 0, 1, 2 and 3 move Pacman one square left, down, right and up. If a wall is in the way he stays where
    he is. The ghosts have not moved yet. A distance is the fewest such moves between two squares: only walls block
    the way. Landing on a ghost gives a ghost distance of 0. Landing on a dot, even one under a ghost, counts as a dot
    distance of 1/2, so the first feature is then 2.

    A maze has 3 to 15 rows and 3 to 25 columns, with walls all round. It holds one Pacman, at least one dot and at
    least one ghost, and he can reach every square that is not a wall.

    Example: after a step to the right, the dot is 2 moves away and the ghost 1. After a step to the left the dot is
    4 away and the ghost 3.

    >>> maze = ("#######",
    ...         "# P  .#",
    ...         "###G###",
    ...         "#######")
    >>> np.round(pacman_features(maze, 2), 3).tolist(), np.round(pacman_features(maze, 0), 3).tolist()
    ([0.5, 1.0], [0.25, 3.0])
    """
    raise NotImplementedError


def train_pacman(
    world: Any,
    features: Callable[[tuple[str, ...], int], np.ndarray],
    weights: np.ndarray,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Play `episodes` games of Pacman, and return the weights, of shape (n,), that they teach. Start from `weights`.

    The world works like one of Gymnasium's. A state is a maze, and all the actions 0, 1, 2 and 3 are legal in each:

        state, info = world.reset()                                           # begins an episode
        next_state, reward, terminated, truncated, info = world.step(action)

    `features(state, action)` gives an array of shape (n,), and the Q-value is its dot product with the weights. Your
    pacman_features is such a function, but the cases pass others: use the one given.

    The weights carry over from one episode to the next, and `weights` itself stays as it is. Begin each episode with a
    reset, and repeat these steps until `terminated` or `truncated` is true:

    1. With probability `epsilon` draw an action evenly from all four. Otherwise take one with the largest Q-value under
       the weights as they now stand, breaking ties in any way.
    2. Take it, and at once update the weights, one time, as feature_update does. The next features are those of the
       four actions in next_state, or none if `terminated`. A game that is only truncated has run out of time: its last
       next_state still has a future, which counts.

    n is from 1 to 5 and `episodes` from 0 to 30, of at most 80 steps. Features have either sign and reach 1, rewards
    30 and `weights` 100. `alpha` lies in [0, 0.25], and `gamma` and `epsilon` in [0, 1]; they do not change.

    The world records your actions. You pass if they have the right distribution and your weights are what they teach,
    however many games you win. So take no steps but these.

    Example: going right has the features (1, 1) and the best Q-value, 4. It wins the game and pays 20, so the
    difference is 16, and each weight gains 0.25 * 16.

    >>> from bellmark_exercises.worlds.pacman import Pacman, senses
    >>> world, features = Pacman(("####", "#P.#", "####")), senses("bias", "food")
    >>> new = train_pacman(world, features, np.array([1.0, 3.0]), 1, 0.25, 0.9, 0.0, np.random.default_rng(0))
    >>> np.round(new, 3).tolist()
    [5.0, 7.0]
    """
    raise NotImplementedError


def least_squares(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the weights, of shape (n + 1,), whose predictions have the least squared error. The intercept is first.

    `features` has shape (m, n), a row for each of m points, and `targets` has shape (m,). For point i,

        prediction = weights[0] + weights[1] * features[i, 0] + ... + weights[n] * features[i, n - 1]

    and the error to make least is the sum of (targets[i] - prediction) ** 2 over the points. A step down the gradient
    of one point's error is the rule of feature_update, with the target in place of reward + gamma * best. Here find
    the exact minimum: np.linalg.lstsq and the normal equations are both right.

    n is from 0 (an intercept alone) to 8, and m from n + 1 to 200. Features have either sign and reach 100, targets
    1,000. Columns may differ widely in size. None is constant or close to a combination of the others, so there is
    one answer.

    Example: the line closest to the points (0, 1), (1, 2) and (2, 6) is y = 0.5 + 2.5 x.

    >>> np.round(least_squares(np.array([[0.0], [1.0], [2.0]]), np.array([1.0, 2.0, 6.0])), 3).tolist()
    [0.5, 2.5]
    """
    raise NotImplementedError


def choose_capacity(
    features: np.ndarray, targets: np.ndarray, held_features: np.ndarray, held_targets: np.ndarray
) -> int:
    """Return the size k, from 0 to n, of the model with the least squared error on the held-out points.

    The model of size k has an intercept and a weight for each of the first k columns, so size 0 predicts one number
    for everything. Fit each size afresh to `features` and `targets`, as least_squares does. Its held-out error is the
    mean of (target - prediction) ** 2 over `held_features` and `held_targets`, which take no part in the fit.
    If several sizes tie, up to rounding, any of them is right.

    `features` (m, n) and `targets` (m,) are as in least_squares, with n from 1 to 8. `held_features` has shape (h, n)
    and `held_targets` (h,), h from 1 to 200, with values in the same ranges.

    Example: a target of 1 means that Pacman dies. The columns are "a ghost is one step away" and "the score is 301".
    Size 2 learns "he dies if a ghost is one step away and the score is not 301", which fits all 11 games and is
    nonsense. Two more games at 301 give it away: the held-out errors of sizes 0, 1 and 2 are 0.27, 0.02 and 1.

    >>> scores = np.array([211, 341, 231, 121, 301, 205, 441, 219, 199, 331, 251])
    >>> near, dies = np.array([1.0] * 5 + [0.0] * 6), np.array([1.0] * 4 + [0.0] * 7)
    >>> features = np.column_stack([near, scores == 301])
    >>> int(choose_capacity(features, dies, np.array([[1.0, 1.0], [0.0, 1.0]]), np.array([1.0, 0.0])))
    1
    """
    raise NotImplementedError
