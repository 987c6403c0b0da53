"""Approximate Q-learning: a few weights in place of a table.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and your own helpers.
- A number may be a Python or NumPy number. An array may be a NumPy array or nested lists, with exactly the stated
  shape.
- Numbers must be right to one part in a million (1e-6), or to within 1e-9, unless the exercise says otherwise.
- Inputs always stay in the stated ranges. "Between 0 and 1" includes 0 and 1, and the cases do use the ends.
- Leave the arguments unchanged. Do not keep anything from one call that changes the result of the next.
- Time: an exercise has 10 seconds for all its public cases together, and 10 more for its hidden cases, unless your
  assignment sets another limit.
- Random code is judged by the distribution of its results, so use `rng` in any way you like. Each call must make new
  random draws.
"""

from collections.abc import Callable
from typing import Any

import numpy as np


def linear_q(weights: np.ndarray, features: np.ndarray) -> float:
    """Return the Q-value of a state and action: multiply each feature by its weight, and add up the results.

    Inputs:
    - `weights` and `features` have shape (n,), with n between 1 and 12. Their entries are between -100 and 100.

    Example: 4 * 0.5 + (-1) * 1 = 1.

    >>> float(linear_q(np.array([4.0, -1.0]), np.array([0.5, 1.0])))
    1.0
    """
    raise NotImplementedError


def feature_update(
    weights: np.ndarray, features: np.ndarray, reward: float, next_features: np.ndarray, alpha: float, gamma: float
) -> np.ndarray:
    """Return the new weights, of shape (n,), after one step of linear Q-learning. Do not change `weights`.

    The Q-value of a state and action is the dot product of `weights` and its features. The update is

        difference  = reward + gamma * best - (the Q-value of `features`)
        new weights = weights + alpha * difference * features

    where `best` is the largest Q-value among the rows of `next_features`. If the next state is terminal,
    `next_features` has no rows, and `best` is 0.

    Inputs:
    - `features` belongs to the action that was just taken. It and `weights` have shape (n,), with n between 1 and 12.
    - `next_features` has shape (k, n): one row for each legal action in the next state. k is between 0 and 8.
    - Weights and features are between -100 and 100, and `reward` is between -1,000 and 1,000.
    - `alpha` and `gamma` are between 0 and 1.

    Example: Pacman expects 4 * 0.5 - 1 * 1 = 1, but is eaten and receives -500, so the difference is -501.

    >>> new = feature_update(np.array([4.0, -1.0]), np.array([0.5, 1.0]), -500.0, np.empty((0, 2)), 0.004, 0.9)
    >>> np.round(new, 3).tolist()
    [2.998, -3.004]
    """
    raise NotImplementedError


def pacman_features(maze: tuple[str, ...], action: int) -> np.ndarray:
    """Return [1 / distance to the nearest dot, distance to the nearest ghost] from the square that `action` leads to.

    `maze` has one string for each row, from the top, and one character for each square:

        "#" wall    " " empty    "." dot    "P" Pacman    "G" ghost    "g" ghost standing on a dot

    The actions 0, 1, 2 and 3 move Pacman one square left, down, right and up. If a wall is in the way, he stays where
    he is. The ghosts have not moved yet.

    The distance between two squares is the smallest number of such moves from one to the other. Only walls block the
    way. If Pacman lands on a ghost, the ghost distance is 0. If he lands on a dot, even one under a ghost, the dot
    distance counts as 1/2, so the first feature is 2.

    Inputs:
    - A maze has 3 to 15 rows and 3 to 25 columns, with walls on all four sides.
    - It has one Pacman, at least one dot and at least one ghost. Pacman can reach every square that is not a wall.

    Example: after a step to the right, the dot is 2 moves away and the ghost 1. After a step to the left the dot is 4
    away and the ghost 3.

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
    """Play `episodes` games of Pacman, and return the weights that you learn, of shape (n,). Start from `weights`.

    The world works like an environment in Gymnasium. The actions 0, 1, 2 and 3 are always legal:

        state, info = world.reset()                                           # begins an episode
        next_state, reward, terminated, truncated, info = world.step(action)

    `features(state, action)` gives an array of shape (n,). Q(state, action) is the dot product of that array and your
    current weights w. A state is a maze, but you need not look inside it: just pass it to `features`.

    w starts as a copy of `weights`, which must not change. Keep w from one episode to the next. Begin each episode with
    a reset, and repeat these steps until `terminated` or `truncated` is true:

    1. With probability `epsilon`, choose a random action, with all four equally likely. Otherwise choose an action with
       the largest Q(state, action). Break ties in any way.
    2. Take the action. Then, before you choose the next one, update the weights once:

           w = w + alpha * (reward + gamma * best - Q(state, action)) * features(state, action)

       `best` is 0 if `terminated` is true. Otherwise it is the largest Q(next_state, a) of the four actions a. This
       also holds when only `truncated` is true: that game ran out of steps, but its last state still has a future.

    The world records your actions, so take no other steps. You pass if your actions have the right distribution, and
    your weights are the right ones for the steps that you took. It does not matter how many games you win.

    Inputs:
    - n is between 1 and 5, and `episodes` between 0 and 30. An episode has at most 80 steps.
    - Features are between -1 and 1, rewards between -30 and 30, and `weights` between -100 and 100.
    - `alpha` is between 0 and 0.25. `gamma` and `epsilon` are between 0 and 1. All three stay constant.

    Example: going right has the features (1, 1) and the best Q-value, 4. It wins the game with reward 20, so the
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

    For point i,

        prediction = weights[0] + weights[1] * features[i, 0] + ... + weights[n] * features[i, n - 1]

    The squared error is the sum of (targets[i] - prediction) ** 2 over all the points. Find its exact minimum. You may
    use np.linalg.lstsq, or solve the normal equations.

    Why: linear Q-learning takes small steps towards such a minimum. Its target is the reward plus the discounted value
    of the best next action.

    Inputs:
    - `features` has shape (m, n), with one row for each of m points. `targets` has shape (m,).
    - n is between 0 (only an intercept) and 8, and m is between n + 1 and 200.
    - Features are between -100 and 100, and targets between -1,000 and 1,000. The numbers in one column may be much
      larger than those in another.
    - No column is constant, or close to a linear combination of the others. So there is exactly one answer.

    Example: the line closest to the points (0, 1), (1, 2) and (2, 6) is y = 0.5 + 2.5 x.

    >>> np.round(least_squares(np.array([[0.0], [1.0], [2.0]]), np.array([1.0, 2.0, 6.0])), 3).tolist()
    [0.5, 2.5]
    """
    raise NotImplementedError


def choose_capacity(
    features: np.ndarray, targets: np.ndarray, held_features: np.ndarray, held_targets: np.ndarray
) -> int:
    """Return the size k, from 0 to n, of the model with the least squared error on the held-out points.

    The model of size k uses only the first k columns. For a row x of features, it predicts

        weights[0] + weights[1] * x[0] + ... + weights[k] * x[k - 1]

    So the model of size 0 predicts the same number for every point. For each size:

    1. Find the weights with the least sum of (target - prediction) ** 2 over `features` and `targets`. Do not use the
       held-out points for this.
    2. Compute the held-out error: the mean of (target - prediction) ** 2 over `held_features` and `held_targets`.

    If several sizes tie, any of them is right. An error counts as tied with the smallest if it is larger by at most one
    part in a million, or by at most 1e-9.

    Inputs:
    - `features` has shape (m, n), and `targets` has shape (m,). n is between 1 and 8, and m between n + 1 and 200.
    - No column of `features` is constant, or close to a linear combination of the others. The numbers in one column may
      be much larger than those in another.
    - `held_features` has shape (h, n), and `held_targets` has shape (h,). h is between 1 and 200.
    - All features are between -100 and 100, and all targets between -1,000 and 1,000.

    Example: each point is a game, and a target of 1 means that Pacman dies. Column 0 says whether a ghost is one step
    away, and column 1 whether the score is 301. The model of size 2 learns "he dies if a ghost is one step away and the
    score is not 301". That fits all 11 training games, but only by accident. On two held-out games with the score 301,
    the errors of sizes 0, 1 and 2 are 0.27, 0.02 and 1, so the answer is 1.

    >>> scores = np.array([211, 341, 231, 121, 301, 205, 441, 219, 199, 331, 251])
    >>> near, dies = np.array([1.0] * 5 + [0.0] * 6), np.array([1.0] * 4 + [0.0] * 7)
    >>> features = np.column_stack([near, scores == 301])
    >>> int(choose_capacity(features, dies, np.array([[1.0, 1.0], [0.0, 1.0]]), np.array([1.0, 0.0])))
    1
    """
    raise NotImplementedError
