"""Q-learning with a linear function of features."""

import numpy as np


def feature_update(
    weights: np.ndarray, features: np.ndarray, reward: float, next_features: np.ndarray, alpha: float, gamma: float
) -> np.ndarray:
    best = max(next_features @ weights, default=0.0)
    difference = float(reward + gamma * best - weights @ features)
    return np.asarray(weights + alpha * difference * features)
