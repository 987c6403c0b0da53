"""Q-learning with a linear function of features."""

from collections.abc import Callable
from typing import Any

import numpy as np


def linear_q(weights: np.ndarray, features: np.ndarray) -> float:
    return float(weights @ features)


def feature_update(
    weights: np.ndarray, features: np.ndarray, reward: float, next_features: np.ndarray, alpha: float, gamma: float
) -> np.ndarray:
    estimate = weights @ features
    next_values = next_features @ weights
    future = next_values.max() if len(next_values) else 0.0
    difference = reward + gamma * future - estimate
    return np.asarray(weights + alpha * difference * features)


def pacman_features(maze: tuple[str, ...], action: int) -> np.ndarray:
    (pacman,) = [(row, line.index("P")) for row, line in enumerate(maze) if "P" in line]
    landing = _moved(maze, pacman, action)
    distances = _distances(maze, landing)
    dot, ghost = _nearest(maze, distances, ".g"), _nearest(maze, distances, "Gg")
    return np.array([1 / max(dot, 0.5), ghost])


def _moved(maze: tuple[str, ...], square: tuple[int, int], action: int) -> tuple[int, int]:
    row, column = square
    row, column = [(row, column - 1), (row + 1, column), (row, column + 1), (row - 1, column)][action]
    return square if maze[row][column] == "#" else (row, column)


def _distances(maze: tuple[str, ...], start: tuple[int, int]) -> dict[tuple[int, int], int]:
    """Find the distance from `start` to every square, by breadth-first search."""
    distances, queue = {start: 0}, [start]
    for square in queue:
        for action in range(4):
            neighbour = _moved(maze, square, action)
            if neighbour not in distances:
                distances[neighbour] = distances[square] + 1
                queue.append(neighbour)
    return distances


def _nearest(maze: tuple[str, ...], distances: dict[tuple[int, int], int], marks: str) -> int:
    found = [distance for (row, column), distance in distances.items() if maze[row][column] in marks]
    return min(found)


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
    def options(state: tuple[str, ...]) -> np.ndarray:
        return np.array([features(state, action) for action in range(4)])

    for _ in range(episodes):
        state, _ = world.reset()
        rows, over = options(state), False
        while not over:
            action = rng.integers(4) if rng.random() < epsilon else (rows @ weights).argmax()
            state, reward, terminated, truncated, _ = world.step(action)
            next_rows = rows[:0] if terminated else options(state)
            weights = feature_update(weights, rows[action], reward, next_rows, alpha, gamma)
            rows, over = next_rows, terminated or truncated
    return weights


def least_squares(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    inputs = np.column_stack([np.ones(len(features)), features])
    return np.linalg.solve(inputs.T @ inputs, inputs.T @ targets)


def choose_capacity(
    features: np.ndarray, targets: np.ndarray, held_features: np.ndarray, held_targets: np.ndarray
) -> int:
    errors = []
    for size in range(features.shape[1] + 1):
        weights = least_squares(features[:, :size], targets)
        predictions = weights[0] + held_features[:, :size] @ weights[1:]
        errors.append(np.mean((held_targets - predictions) ** 2))
    return int(np.argmin(errors))
