"""Markov decision processes: planning with a model of the world.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and your own helpers.
- A number may be a Python or NumPy number. An array may be a NumPy array or nested lists, with exactly the stated
  shape.
- Numbers must be right to one part in a million (1e-6), or to within 1e-9, unless the exercise says otherwise.
- Inputs always stay in the stated ranges. "Between 0 and 1" includes 0 and 1, and the cases do use the ends.
- Leave the arguments unchanged. Do not keep anything from one call that changes the result of the next.
- Time: an exercise has 10 seconds for all its public cases together, and 10 more for its hidden cases, unless your
  assignment sets another limit.
"""

import numpy as np


def policy_value(transitions: np.ndarray, rewards: np.ndarray, policy: list[int], gamma: float) -> np.ndarray:
    """Return V, of shape (states,): the expected discounted return from each state, if you always follow `policy`.

    Action a in state s leads to state t with probability transitions[s, a, t], and then gives the average reward
    rewards[s, a, t]. `policy[s]` is the action to take in state s. With a = policy[s], V is the solution of

        V[s] = sum over t of transitions[s, a, t] * (rewards[s, a, t] + gamma * V[t])

    Each value must be within 0.001 of the exact one. You may solve these linear equations. Or you may apply the rule to
    all the states again and again, until no value changes by more than 1e-6. That can take 2,000 rounds.

    Inputs:
    - `transitions` and `rewards` have shape (states, actions, states), with 1 to 20 states and 1 to 5 actions.
    - Each row transitions[s, a] sums to 1, and may contain zeros.
    - Rewards are between -100 and 100. `gamma` is between 0 and 0.99.
    - No state is special: a goal is just a state that leads to itself with reward 0.

    Example: from state 0, half of the moves reach the goal with reward 11, and half stay, so V[0] = 5.5 + 0.45 * V[0].

    >>> transitions = np.array([[[0.5, 0.5]], [[0.0, 1.0]]])
    >>> rewards = np.array([[[0.0, 11.0]], [[0.0, 0.0]]])
    >>> np.round(policy_value(transitions, rewards, policy=[0, 0], gamma=0.9), 2).tolist()
    [10.0, 0.0]
    """
    raise NotImplementedError


def value_iteration(transitions: np.ndarray, rewards: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the pair (V, Q) of optimal values, with shapes (states,) and (states, actions).

    Action a in state s leads to state t with probability transitions[s, a, t], and then gives the average reward
    rewards[s, a, t]. V and Q are the solution of

        Q[s, a] = sum over t of transitions[s, a, t] * (rewards[s, a, t] + gamma * V[t])
        V[s] = the largest value in Q[s]

    Each value must be within 0.001 of the exact one. It is enough to apply the two rules to all the states again and
    again, until no value of V changes by more than 1e-6. That can take 2,000 rounds.

    Inputs:
    - `transitions` and `rewards` have shape (states, actions, states), with 1 to 20 states and 1 to 5 actions.
    - Each row transitions[s, a] sums to 1, and may contain zeros.
    - Rewards are between -100 and 100. `gamma` is between 0 and 0.99.
    - No state is special: a goal is just a state that leads to itself with reward 0.

    Example: a grid has two rows of three squares. Entering the goal, at the top right, gives 100. From the top left
    (state 0), going down (action 1) leads to a state worth 81, so it is worth 0 + 0.9 * 81.

    >>> from bellmark_exercises.worlds.grid import absorbing_grid
    >>> transitions, rewards = absorbing_grid().model()
    >>> v, q = value_iteration(transitions, rewards, gamma=0.9)
    >>> np.round(v, 2).tolist()
    [90.0, 100.0, 0.0, 81.0, 90.0, 100.0]
    >>> round(float(q[0][1]), 2)
    72.9
    """
    raise NotImplementedError


def estimate_model(
    experience: list[tuple[int, int, float, int]], n_states: int, n_actions: int
) -> tuple[np.ndarray, np.ndarray]:
    """Estimate a model from `experience`, and return it as the pair (transitions, rewards).

    Both arrays have shape (n_states, n_actions, n_states).

    - transitions[s, a, t]: of the steps that took action a in state s, the fraction that led to t. If a was never taken
      in s, every next state is equally likely, so use 1 / n_states.
    - rewards[s, a, t]: the mean reward of the steps that took a in s and led to t. If there is no such step, use 0.

    Inputs:
    - `experience` is a list of 0 to 1,000 steps (state, action, reward, next_state). A step does not have to start
      where the one before it ended. A step that is listed twice counts twice.
    - `n_states` is between 1 and 20, and `n_actions` between 1 and 5. Rewards are between -100 and 100.

    Example: the only action was taken four times in state 0, and never in state 1.

    >>> experience = [(0, 0, 2.0, 1), (0, 0, -1.0, 0), (0, 0, 3.0, 1), (0, 0, 7.0, 1)]
    >>> transitions, rewards = estimate_model(experience, n_states=2, n_actions=1)
    >>> np.round(transitions, 2).tolist()
    [[[0.25, 0.75]], [[0.5, 0.5]]]
    >>> np.round(rewards, 2).tolist()
    [[[-1.0, 4.0]], [[0.0, 0.0]]]
    """
    raise NotImplementedError
