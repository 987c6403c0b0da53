"""Probability densities. Each is called with a number, or with an array of them."""

import math
from collections.abc import Callable
from typing import Any

Density = Callable[[Any], Any]


def normal(mean: float, deviation: float) -> Density:
    height = 1 / (deviation * math.sqrt(2 * math.pi))
    # A power of e works alike on numbers and arrays, and on a number is far quicker than NumPy's exp.
    return lambda x: height * math.e ** (-0.5 * ((x - mean) / deviation) ** 2)


def exponential(rate: float) -> Density:
    return lambda x: (x >= 0) * rate * math.e ** (-rate * abs(x))


def uniform(low: float, high: float) -> Density:
    return lambda x: ((low <= x) & (x <= high)) / (high - low)


def mixture(share: float, first: Density, second: Density) -> Density:
    """Make the density of a draw from `first` with probability `share`, and otherwise from `second`."""
    return lambda x: share * first(x) + (1 - share) * second(x)
