"""Wrong ways to draw a value. Each takes probabilities along the last axis, and gives how often each value comes up."""

from typing import Any

import numpy as np


def likeliest(p: np.ndarray) -> Any:
    return np.eye(p.shape[-1])[p.argmax(axis=-1)]


def evenly(p: np.ndarray) -> Any:
    return np.full(p.shape, 1 / p.shape[-1])


def zero_or_else_one(p: np.ndarray) -> Any:
    return _with_stops(np.where(np.arange(p.shape[-1]) == 0, p, 1))


def one_or_else_zero(p: np.ndarray) -> Any:
    chances = np.zeros(p.shape)
    chances[..., 0], chances[..., 1] = np.delete(p, 1, axis=-1).sum(axis=-1), p[..., 1]
    return chances


def new_number_for_each(p: np.ndarray) -> Any:
    """Try the values in turn, and take the first whose probability is above a new uniform number."""
    return _with_stops(1 - (1 - p).cumprod(axis=-1))


def one_number_for_all(p: np.ndarray) -> Any:
    """Draw one uniform number, and take the first value whose own probability is above it."""
    return _with_stops(np.maximum.accumulate(p, axis=-1))


def by_running_sum(weights: np.ndarray) -> Any:
    """Draw one uniform number, and take the first value whose running sum is above it. This needs a total of 1."""
    return _with_stops(weights.cumsum(axis=-1))


def _with_stops(stopped: np.ndarray) -> Any:
    """Give each value's chance, from the chance of stopping at or before it. The last value takes all the rest."""
    return np.diff(stopped[..., :-1].clip(0, 1), prepend=0, append=1)
