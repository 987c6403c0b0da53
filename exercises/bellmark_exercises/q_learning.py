"""Q-learning: learning a table of action values from experience.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and helpers of your own.
- Return a number as any real number, and an array as a NumPy array or nested lists, with exactly the stated shape.
- Numbers must match within a relative 1e-6 or an absolute 1e-9. Inputs stay in the stated ranges, and reach their ends.
- Leave the arguments unchanged, and keep nothing from one call that alters the next.
- Random code is judged by its distribution, so use `rng` in any way you like. Each call must draw afresh.
"""

from typing import Any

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


def greedy_policy(q: np.ndarray) -> list[int]:
    """Return a best action for each state: entry s is the index of a largest value in q[s].

    Where several actions share the largest value, any of them is right. Values that differ, however little, are not
    tied. `q` has shape (states, actions), each from 1 to 50. Its values have either sign and reach 1,000.

    Example:

    >>> q = np.array([[72.9, 90.0, 81.0], [-1.0, -5.0, -2.0]])
    >>> [int(action) for action in greedy_policy(q)]
    [1, 0]
    """
    raise NotImplementedError


def epsilon_greedy(q: np.ndarray, state: int, epsilon: float, rng: np.random.Generator) -> int:
    """Return an action for `state`, as an integer: with probability `epsilon` a random one, and otherwise a best one.

    The random action is drawn evenly from all the actions, so it may happen to be a best one. A best action has the
    largest value in q[state]. Where several share that value, choose among them in any way. Values that differ,
    however little, are not tied.

    `q` has shape (states, actions), each from 1 to 50. Its values have either sign and reach 1,000. `epsilon` lies in
    [0, 1].

    Example: with epsilon = 0.3, each of three actions gets 0.1 by luck, so the best has a probability of 0.8.

    >>> q, rng = np.array([[72.9, 90.0, 81.0]]), np.random.default_rng(0)
    >>> actions = [epsilon_greedy(q, state=0, epsilon=0.3, rng=rng) for _ in range(3000)]
    >>> np.round(np.bincount(actions) / 3000, 1).tolist()
    [0.1, 0.8, 0.1]
    """
    raise NotImplementedError


def explore_action(q: np.ndarray, visits: np.ndarray, state: int, k: float) -> int:
    """Return an action a for `state` that has the largest score, where actions that were seldom tried get a bonus:

        q[state, a] + k / (1 + visits[state, a])

    Where several actions share the largest score, any of them is right. Scores within 1e-9 count as tied.

    `q` and `visits` have shape (states, actions), each from 1 to 50. Values in `q` have either sign and reach 1,000.
    `visits` holds integers from 0 to 1,000,000: how often each action was tried in each state. `k` lies in [0, 1000].

    Example: the scores are 5 + 6 / 6 = 6 and 4 + 6 / 2 = 7, so the less familiar action wins.

    >>> int(explore_action(np.array([[5.0, 4.0]]), visits=np.array([[5, 1]]), state=0, k=6.0))
    1
    """
    raise NotImplementedError


def convergence_bound(
    visits: list[tuple[int, int]], n_states: int, n_actions: int, gamma: float, initial_error: float
) -> float:
    """Return gamma ** k * initial_error, where k is the number of full intervals in `visits`.

    In a deterministic world, with alpha = 1, each full interval shrinks the largest error in the Q-table by a factor
    of gamma or better. So this bounds the error that is left.

    `visits` lists the (state, action) pairs that were updated, in order: 0 to 2,000 of them. The first interval begins
    with the list. An interval is full as soon as it holds each of the n_states * n_actions pairs at least once, and
    the next begins, empty, with the visit after that. An unfinished interval at the end does not count.

    `n_states` is from 1 to 20 and `n_actions` from 1 to 5. `gamma` lies in [0, 1] and `initial_error` in [0, 1000].
    With no full interval the answer is `initial_error`, even if gamma is 0.

    Example: the first three visits make a full interval, and so do the next two, so 0.9 ** 2 * 100 = 81.

    >>> visits = [(0, 0), (0, 0), (0, 1), (0, 1), (0, 0), (0, 1)]
    >>> round(float(convergence_bound(visits, n_states=1, n_actions=2, gamma=0.9, initial_error=100.0)), 2)
    81.0
    """
    raise NotImplementedError


def train_q_learning(
    world: Any, episodes: int, alpha: float | None, gamma: float, epsilon: float, rng: np.random.Generator
) -> np.ndarray:
    """Play `episodes` episodes in `world`, and return the Q-table that they teach, of shape (states, actions).

    The world works like one of Gymnasium's. States and actions are integers from 0:

        states, actions = world.observation_space.n, world.action_space.n
        state, info = world.reset()                                           # begins an episode
        next_state, reward, terminated, truncated, info = world.step(action)

    The table starts as zeros, and carries over from one episode to the next. Begin each episode with a reset, and
    repeat these steps until `terminated` or `truncated` is true:

    1. Choose an action as epsilon_greedy does, from the table as it now stands. Break ties in any way.
    2. Take it, and at once update q[state, action], one time, as q_update does, with done = terminated. An episode
       that is only truncated has run out of time: its last next_state still has a future, which counts.

    The learning rate is `alpha`. If `alpha` is None, it is alpha_schedule(visits), where `visits` counts the earlier
    updates of that state and action, in all the episodes of this call.

    `episodes` is from 0 to 100. `alpha`, `gamma` and `epsilon` lie in [0, 1], and do not change. A world has 2 to 50
    states and 2 to 4 actions, and truncates an episode after at most 100 steps. Rewards have either sign and reach
    100. An episode may terminate in a state where others go on.

    The world records your actions. You pass if they have the right distribution and your table is what they teach,
    however lucky they were. So take no steps but these.

    Example: random moves in the absorbing grid find its optimal values.

    >>> from bellmark_exercises.worlds.grid import absorbing_grid
    >>> q = train_q_learning(absorbing_grid(), 80, alpha=1.0, gamma=0.9, epsilon=1.0, rng=np.random.default_rng(0))
    >>> np.max(q, axis=1).round(2).tolist()
    [90.0, 100.0, 0.0, 81.0, 90.0, 100.0]
    """
    raise NotImplementedError
