"""Q-learning: learning a table of action values from experience.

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

from typing import Any

import numpy as np


def q_update(
    q: np.ndarray, state: int, action: int, reward: float, next_state: int, alpha: float, gamma: float, done: bool
) -> float:
    """Return the new value for q[state, action] after one step of experience. Do not store it in `q`.

    The agent took `action` in `state`, received `reward` and arrived in `next_state`. The new value is

        (1 - alpha) * q[state, action] + alpha * (reward + gamma * best)

    where `best` is the largest value in q[next_state]. When `done` is true, the episode is over: then `best` is 0, and
    q[next_state] is not used.

    Inputs:
    - `q` has shape (states, actions), with 1 to 50 states and 1 to 50 actions.
    - The values in `q`, and `reward`, are between -1,000 and 1,000.
    - The learning rate `alpha` and the discount `gamma` are between 0 and 1. (alpha = 1 gives the rule for
      deterministic worlds.)
    - `next_state` may be the same as `state`.

    Example: a move with reward 0 leads to a state whose best action is worth 100, so 0 + 0.9 * 100 = 90.

    >>> q = np.array([[72.9, 0.0], [81.0, 100.0]])
    >>> float(q_update(q, state=0, action=1, reward=0.0, next_state=1, alpha=1.0, gamma=0.9, done=False))
    90.0
    """
    raise NotImplementedError


def alpha_schedule(visits: int) -> float:
    """Return the learning rate 1 / (1 + visits).

    With this rate, a Q-value is the average of all its targets so far, so it converges even in a random world.

    Inputs:
    - `visits` is the number of earlier updates of a state and action, so it is 0 for the first update. It is between 0
      and 1,000,000.

    Example: before the fourth update there were 3 others.

    >>> float(alpha_schedule(3))
    0.25
    """
    raise NotImplementedError


def greedy_policy(q: np.ndarray) -> list[int]:
    """Return a best action for each state: entry s is the index of a largest value in q[s].

    If several actions have the largest value, any of them is right. Only values that are exactly equal count as tied.

    Inputs:
    - `q` has shape (states, actions), with 1 to 50 states and 1 to 50 actions.
    - Its values are between -1,000 and 1,000.

    Example:

    >>> q = np.array([[72.9, 90.0, 81.0], [-1.0, -5.0, -2.0]])
    >>> [int(action) for action in greedy_policy(q)]
    [1, 0]
    """
    raise NotImplementedError


def epsilon_greedy(q: np.ndarray, state: int, epsilon: float, rng: np.random.Generator) -> int:
    """Return an action for `state`, as an integer: with probability `epsilon` a random one, and otherwise a best one.

    For the random action, all the actions are equally likely, so it may happen to be a best one. A best action has the
    largest value in q[state]. If several have that value, choose among them in any way. Only values that are exactly
    equal count as tied.

    Inputs:
    - `q` has shape (states, actions), with 1 to 50 states and 1 to 50 actions.
    - Its values are between -1,000 and 1,000. `epsilon` is between 0 and 1.

    Example: with epsilon = 0.3, the random choice gives each of three actions 0.1, so the best has a probability of
    0.8.

    >>> q, rng = np.array([[72.9, 90.0, 81.0]]), np.random.default_rng(0)
    >>> actions = [epsilon_greedy(q, state=0, epsilon=0.3, rng=rng) for _ in range(3000)]
    >>> np.round(np.bincount(actions) / 3000, 1).tolist()
    [0.1, 0.8, 0.1]
    """
    raise NotImplementedError


def explore_action(q: np.ndarray, visits: np.ndarray, state: int, k: float) -> int:
    """Return the action with the largest score in `state`. Actions that were rarely tried get a bonus.

    The score of action a is

        q[state, a] + k / (1 + visits[state, a])

    If several actions have the largest score, any of them is right. Scores within 1e-9 of each other count as tied.

    Inputs:
    - `q` and `visits` have shape (states, actions), with 1 to 50 states and 1 to 50 actions.
    - The values in `q` are between -1,000 and 1,000. `k` is between 0 and 1,000.
    - `visits[s, a]` is how often action a was tried in state s: an integer between 0 and 1,000,000.

    Example: the scores are 5 + 6 / 6 = 6 and 4 + 6 / 2 = 7, so the action that was tried less often wins.

    >>> int(explore_action(np.array([[5.0, 4.0]]), visits=np.array([[5, 1]]), state=0, k=6.0))
    1
    """
    raise NotImplementedError


def convergence_bound(
    visits: list[tuple[int, int]], n_states: int, n_actions: int, gamma: float, initial_error: float
) -> float:
    """Return gamma ** k * initial_error, where k is the number of full intervals in `visits`.

    `visits` lists the (state, action) pairs that were updated, in order. The first interval starts at the start of the
    list. An interval is full as soon as it contains each of the n_states * n_actions pairs at least once. The next
    interval then starts, empty, at the next visit. An unfinished interval at the end does not count. If there is no
    full interval, return `initial_error`, even if gamma is 0.

    Why: in a deterministic world, with alpha = 1, each full interval multiplies the largest error in the Q-table by at
    most gamma. So the error that is left is at most your answer.

    Inputs:
    - `visits` has 0 to 2,000 pairs. `n_states` is between 1 and 20, and `n_actions` between 1 and 5.
    - `gamma` is between 0 and 1, and `initial_error` between 0 and 1,000.

    Example: the first three visits make a full interval, and so do the next two, so 0.9 ** 2 * 100 = 81.

    >>> visits = [(0, 0), (0, 0), (0, 1), (0, 1), (0, 0), (0, 1)]
    >>> round(float(convergence_bound(visits, n_states=1, n_actions=2, gamma=0.9, initial_error=100.0)), 2)
    81.0
    """
    raise NotImplementedError


def train_q_learning(
    world: Any, episodes: int, alpha: float | None, gamma: float, epsilon: float, rng: np.random.Generator
) -> np.ndarray:
    """Play `episodes` episodes in `world` with Q-learning, and return the Q-table, of shape (states, actions).

    The world works like an environment in Gymnasium. States and actions are integers from 0:

        states, actions = world.observation_space.n, world.action_space.n
        state, info = world.reset()                                           # begins an episode
        next_state, reward, terminated, truncated, info = world.step(action)

    The table starts as zeros. Keep it from one episode to the next. Begin each episode with a reset, and repeat these
    steps until `terminated` or `truncated` is true:

    1. With probability `epsilon`, choose a random action, with all the actions equally likely. Otherwise choose an
       action with the largest value in q[state], in the current table. Break ties in any way.
    2. Take the action. Then, before you choose the next one, update the table once:

           q[state, action] = (1 - rate) * q[state, action] + rate * (reward + gamma * best)

       `best` is 0 if `terminated` is true. Otherwise it is the largest value in q[next_state]. This also holds when
       only `truncated` is true: that episode ran out of steps, but its last state still has a future.

    `rate` is `alpha`. If `alpha` is None, `rate` is 1 / (1 + visits), where `visits` is the number of earlier updates
    of that state and action, in all the episodes of this call.

    The world records your actions, so take no other steps. You pass if your actions have the right distribution, and
    your table is the right one for the steps that you took. Good or bad luck makes no difference.

    Inputs:
    - `episodes` is between 0 and 100. `alpha`, `gamma` and `epsilon` are between 0 and 1, and stay constant.
    - A world has 2 to 50 states and 2 to 4 actions. It truncates an episode after at most 100 steps.
    - Rewards are between -100 and 100. One episode may terminate in a state where other episodes continue.

    Example: the grid has two rows of three squares. Entering the goal, at the top right, gives 100 and ends the
    episode. Random moves find each square's optimal value: 100 beside the goal, and 0.9 times as much for each step
    further away.

    >>> from bellmark_exercises.worlds.grid import absorbing_grid
    >>> q = train_q_learning(absorbing_grid(), 80, alpha=1.0, gamma=0.9, epsilon=1.0, rng=np.random.default_rng(0))
    >>> np.max(q, axis=1).round(2).tolist()
    [90.0, 100.0, 0.0, 81.0, 90.0, 100.0]
    """
    raise NotImplementedError
