"""Numerical methods and simulation."""

from collections.abc import Callable

import numpy as np


def derivative(f: Callable[[float], float], x: float) -> float:
    """Return the slope of `f` at `x`, to a relative or absolute 1e-4, by calling `f` near `x`.

    `f` is smooth, `x` lies in [-3, 3], and neither `f` nor its first three derivatives exceed 1,000 there.

    >>> round(derivative(lambda x: x**3, 2.0), 3)
    12.0
    """
    raise NotImplementedError


def find_root(f: Callable[[float], float], low: float, high: float) -> float:
    """Return a number in [low, high] that is within 1e-6 of a root of `f`. Of several roots, any will do.

    `f` is continuous, changes sign at each root, and is not 0 at either end. `high` is 1 to 1,000 above `low`.
    Raise ValueError if `f` has the same sign at both ends.

    >>> round(find_root(lambda x: x * x - 2, 0.0, 2.0), 4)
    1.4142
    """
    raise NotImplementedError


class RunningMean:
    """Keeps the mean of the numbers added so far. Each instance has numbers of its own.

    >>> running = RunningMean()
    >>> running.add(1.0), running.add(4.0), running.mean()
    (None, None, 2.5)
    """

    def __init__(self) -> None:
        raise NotImplementedError

    def add(self, value: float) -> None:
        """Count one more number. Return nothing."""

    def mean(self) -> float:
        """Return the mean. At least one number has been added."""


def waiting_times(rate: float, count: int, rng: np.random.Generator) -> list[float]:
    """Return `count` (1 to 1,000) independent waits between events that come at `rate` (0.1 to 10) a second.

    A wait is longer than t with probability exp(-rate * t).

    >>> round(float(np.mean(waiting_times(4.0, 1000, np.random.default_rng(0)))) * 4)
    1
    """
    raise NotImplementedError
