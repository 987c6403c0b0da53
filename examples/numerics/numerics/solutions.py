"""The references."""

import numpy as np

STEP, ACCURACY = 1e-5, 1e-9


def derivative(f, x):
    return float(f(x + STEP) - f(x - STEP)) / (2 * STEP)


def find_root(f, low, high):
    sign = np.sign(f(low))
    if sign == np.sign(f(high)):
        raise ValueError("f has the same sign at both ends")
    while high - low > ACCURACY:
        middle = (low + high) / 2
        low, high = (middle, high) if np.sign(f(middle)) == sign else (low, middle)
    return low


class RunningMean:
    def __init__(self):
        self.total, self.count = 0.0, 0

    def add(self, value):
        self.total += value
        self.count += 1

    def mean(self):
        return self.total / self.count


def waiting_times(rate, count, rng):
    return rng.exponential(1 / rate, count)
