"""Markov decision processes: planning with a model of the world.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and helpers of your own.
- Return a number as any real number, and an array as a NumPy array or nested lists, with exactly the stated shape.
- Numbers must match within a relative 1e-6 or an absolute 1e-9, unless the exercise says otherwise.
- Inputs stay in the stated ranges, and reach their ends.
- Leave the arguments unchanged, and keep nothing from one call that alters the next.
"""

import numpy as np


def policy_value(transitions: np.ndarray, rewards: np.ndarray, policy: list[int], gamma: float) -> np.ndarray:
    """Return V, of shape (states,): the expected discounted return of following `policy` for ever from each state.

    `transitions` and `rewards` have shape (states, actions, states), with 1 to 20 states and 1 to 5 actions. Action a
    in state s leads to state t with probability transitions[s, a, t], and then pays rewards[s, a, t] on average.
    `policy` is a list of the action to take in each state. With a = policy[s], V is the solution of

        V[s] = sum over t of transitions[s, a, t] * (rewards[s, a, t] + gamma * V[t])

    Rewards have either sign and reach 100. `gamma` lies in [0, 0.99]. No state is special: a goal is just a state that
    leads to itself and pays 0.

    Each value must be right to within 0.001. Solve the linear equations, or repeat the rule until a sweep over the
    states changes no value by more than 1e-6, which can take 2,000 sweeps.

    Example: from state 0, half of the moves reach the goal and pay 11, and half stay, so V[0] = 5.5 + 0.45 * V[0].

    >>> transitions = np.array([[[0.5, 0.5]], [[0.0, 1.0]]])
    >>> rewards = np.array([[[0.0, 11.0]], [[0.0, 0.0]]])
    >>> np.round(policy_value(transitions, rewards, policy=[0, 0], gamma=0.9), 2).tolist()
    [10.0, 0.0]
    """
    raise NotImplementedError


def value_iteration(transitions: np.ndarray, rewards: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the pair (V, Q) of optimal values, with shapes (states,) and (states, actions).

    `transitions` and `rewards` have shape (states, actions, states), with 1 to 20 states and 1 to 5 actions. Action a
    in state s leads to state t with probability transitions[s, a, t], and then pays rewards[s, a, t] on average.
    V and Q are the solution of

        Q[s, a] = sum over t of transitions[s, a, t] * (rewards[s, a, t] + gamma * V[t])
        V[s] = the largest value in Q[s]

    Rewards have either sign and reach 100. `gamma` lies in [0, 0.99]. No state is special: a goal is just a state that
    leads to itself and pays 0.

    Each value must be right to within 0.001. It is enough to repeat the two rules until a sweep over the states
    changes no value of V by more than 1e-6, which can take 2,000 sweeps.

    Example: the absorbing grid has two rows of three. Entering the goal, at the top right, pays 100. From the top left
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
    """Return the pair (transitions, rewards) that `experience` suggests, each of shape (n_states, n_actions, n_states).

    `experience` is a list of 0 to 1,000 steps (state, action, reward, next_state). They need not follow on from one
    another, and a step that is listed twice counts twice.

    transitions[s, a, t] is the share that led to t, among the steps that took action a in state s. If a was never
    taken in s, every next state is equally likely: 1 / n_states each.
    rewards[s, a, t] is the mean reward of the steps that took a in s and led to t, or 0 if there is no such step.

    `n_states` is from 1 to 20 and `n_actions` from 1 to 5. Rewards have either sign and reach 100.

    Example: the only action was taken four times in state 0, and never in state 1.

    >>> experience = [(0, 0, 2.0, 1), (0, 0, -1.0, 0), (0, 0, 3.0, 1), (0, 0, 7.0, 1)]
    >>> transitions, rewards = estimate_model(experience, n_states=2, n_actions=1)
    >>> np.round(transitions, 2).tolist()
    [[[0.25, 0.75]], [[0.5, 0.5]]]
    >>> np.round(rewards, 2).tolist()
    [[[-1.0, 4.0]], [[0.0, 0.0]]]
    """
    raise NotImplementedError
