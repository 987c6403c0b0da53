"""The cases and known mistakes."""

import math

import numpy as np
from numpy.polynomial import Polynomial

from bellmark import RNG, Grader, Sampled, Tolerance, build, call, generate, named

from . import solutions

# A function as an argument, and a tolerance of its own.
derivative = Grader("derivative", tolerance=Tolerance(relative=1e-4, absolute=1e-4))
derivative.mistake(
    "not-divided", "You return the rise alone. A slope is the rise over the run.", lambda f, x: f(x + 1e-7) - f(x)
)
derivative.mistake(
    "half-the-run",
    "Your slope is twice the true one. Two points, each a step from x, lie two steps apart.",
    lambda f, x: 2 * solutions.derivative(f, x),
)
derivative.also_right(lambda f, x: (f(x + 1e-8) - f(x)) / 1e-8)


@derivative.cases("smooth functions")
def smooth(rng):
    for x in -3.0, 0.0, 3.0, *generate.numbers(rng, 3, 3, decimals=1):
        yield call(build(Polynomial, generate.numbers(rng, 4, 5, decimals=1).tolist()), x)
        yield call(named(generate.pick(rng, [math.sin, math.exp, math.atan])), x)


# An answer judged by a property, and an exception.
find_root = Grader("find_root", judge="Root", raises=[ValueError])
find_root.equivalent("high - low >= ACCURACY", "This halves the interval at most once more, which only adds accuracy.")


def with_roots(roots, factor):
    """Describe the polynomial that has these roots, multiplied by `factor`."""
    return build(Polynomial, (factor * Polynomial.fromroots(roots).coef).tolist())


@find_root.cases("rising and falling")
def bracketed(rng):
    for factor in 1, -1, 1e-9:
        roots = rng.uniform([-9, -1, 2], [-2, 1, 9])
        yield call(with_roots(roots, factor), -10.0, 10.0)
        yield call(with_roots(roots[2:], factor), 1.0, 1000.0)
        yield call(with_roots(roots[:1], factor), -1000.0, -1.0)


@find_root.cases("no change of sign")
def unbracketed(rng):
    for sign in 1, -1:
        yield call(with_roots([rng.uniform(3, 9)], sign), 0.0, 2.0)


@find_root.mistake("signs-unchecked", "You search even when both ends have the same sign. Raise ValueError first.")
def unchecked(f, low, high):
    return solutions.find_root(f, low, high) if f(low) * f(high) < 0 else high


find_root.also_right(lambda f, low, high: solutions.find_root(f, low, high) + 5e-7)

# A class with state.
running_mean = Grader("RunningMean")


@running_mean.cases("sequences of calls")
def sequences(rng):
    for length in 1, 2, 3, 5, 8, 13, 40:
        case = call()
        for value in generate.numbers(rng, length, 10, decimals=1):
            case = case.then("add", value).then("mean")
        yield case.then("mean")


@running_mean.mistake("halves-each-time", "You average the old mean with the new number, so early numbers fade away.")
class Halving(solutions.RunningMean):
    def add(self, value):
        self.total, self.count = (self.total + value) / (self.count + 1), 1


# Random code, judged by its distribution over bins of equal probability.
def exponential(rate, count, rng):
    octiles = [-math.log1p(-k / 8) / rate for k in range(8)]
    return Sampled.law([0.125] * 8, count, edges=[*octiles, math.inf])


waiting_times = Grader("waiting_times", judge=Sampled(), expect=exponential)
waiting_times.also_right(lambda rate, count, rng: [-np.log1p(-rng.random()) / rate for _ in range(count)])
waiting_times.mistake(
    "rate-as-mean",
    "Your waits have the rate as their mean. The more often events come, the shorter the wait.",
    lambda rate, count, rng: rng.exponential(rate, count),
    expect=lambda rate, count, rng: exponential(1 / rate, count, rng),
)


@waiting_times.cases("slow and fast events")
def waits(rng):
    yield call(2.0, 1, RNG).repeated(20)
    for rate in 0.1, 10.0, round(rng.uniform(2, 5), 1):
        yield call(rate, 1000, RNG).repeated(2)
