"""Markov decision processes."""

import numpy as np


def policy_value(transitions: np.ndarray, rewards: np.ndarray, policy: list[int], gamma: float) -> np.ndarray:
    states = np.arange(len(policy))
    moves = transitions[states, policy]
    expected_rewards = (moves * rewards[states, policy]).sum(axis=1)
    # V = R + gamma P V, so (I - gamma P) V = R.
    return np.linalg.solve(np.eye(len(policy)) - gamma * moves, expected_rewards)


def value_iteration(transitions: np.ndarray, rewards: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    expected_rewards = (transitions * rewards).sum(axis=2)
    v = np.zeros(len(transitions))
    while True:
        q = expected_rewards + gamma * (transitions @ v)
        old, v = v, q.max(axis=1)
        if abs(v - old).max() < 1e-6:
            return v, q


def estimate_model(
    experience: list[tuple[int, int, float, int]], n_states: int, n_actions: int
) -> tuple[np.ndarray, np.ndarray]:
    counts = np.zeros((n_states, n_actions, n_states))
    paid = np.zeros_like(counts)
    for state, action, reward, next_state in experience:
        counts[state, action, next_state] += 1
        paid[state, action, next_state] += reward
    tries = counts.sum(axis=2, keepdims=True)
    transitions = np.where(tries > 0, counts / np.maximum(tries, 1), 1 / n_states)
    return transitions, paid / np.maximum(counts, 1)
