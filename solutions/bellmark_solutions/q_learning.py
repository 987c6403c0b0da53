"""Q-learning with a table."""

import numpy as np


def q_update(
    q: np.ndarray, state: int, action: int, reward: float, next_state: int, alpha: float, gamma: float, done: bool
) -> float:
    best = 0.0 if done else q[next_state].max()
    return float((1 - alpha) * q[state, action] + alpha * (reward + gamma * best))


def alpha_schedule(visits: int) -> float:
    return 1 / (1 + visits)
