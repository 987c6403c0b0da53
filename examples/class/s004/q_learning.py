"""Q-learning: learning a table of action values from experience.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and helpers of your own.
- Return a number as any real number, and an array as a NumPy array or nested lists, with exactly the stated shape.
- Numbers must match within a relative 1e-6 or an absolute 1e-9. Inputs stay in the stated ranges, and reach their ends.
- Leave the arguments unchanged, and keep nothing from one call that alters the next.
- Random code is judged by its distribution, so use `rng` in any way you like, but never a fixed seed of your own.
"""

import numpy as np


def q_update(
    q: np.ndarray, state: int, action: int, reward: float, next_state: int, alpha: float, gamma: float, done: bool
) -> float:
    """Return the new value for q[state, action] after one step of experience. Do not store it in `q`.

    The agent took `action` in `state`, was paid `reward` and arrived in `next_state`. The new value is

        (1 - alpha) * q[state, action] + alpha * (reward + gamma * best)

    where `best` is the largest value in q[next_state]. When `done` is true the episode is over, and `best` is 0
    whatever q[next_state] holds.

    `q` has shape (states, actions), each from 1 to 50. Its values and `reward` have either sign and reach 1,000.
    The learning rate `alpha` and the discount `gamma` lie in [0, 1]; alpha = 1 is the rule for deterministic worlds.
    `next_state` may equal `state`.

    Example: a move that pays nothing leads to a state whose best action is worth 100, so 0 + 0.9 * 100 = 90.

    >>> q = np.array([[72.9, 0.0], [81.0, 100.0]])
    >>> float(q_update(q, state=0, action=1, reward=0.0, next_state=1, alpha=1.0, gamma=0.9, done=False))
    90.0
    """
    raise NotImplementedError


def alpha_schedule(visits: int) -> float:
    """Return the learning rate 1 / (1 + visits).

    `visits`, from 0 to 1,000,000, counts the earlier updates of a state and action, so it is 0 for the first.
    With this rate a Q-value is the average of its targets so far, and settles even in a random world.

    Example: the fourth update has 3 before it.

    >>> float(alpha_schedule(3))
    0.25
    """
    raise NotImplementedError
