"""Probability: joint distributions, conditioning and Bayes' rule.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and helpers of your own.
- Return a number as any real number, and an array as a NumPy array or nested lists, with exactly the stated shape.
- Numbers must match within a relative 1e-6 or an absolute 1e-9. Inputs stay in the stated ranges, and reach their ends.
- Leave the arguments unchanged, and keep nothing from one call that alters the next.
"""

import numpy as np


def marginalize(joint: np.ndarray, variables: list[str], keep: list[str]) -> np.ndarray:
    """Return the joint distribution of the variables in `keep`, with its axes in the order of `keep`.

    `joint` sums to 1, up to rounding, and has an axis for each name in `variables`: 1 to 6 distinct, non-empty strings
    of any length, in any order. Axes have lengths 1 to 5, equal or not. `keep` lists distinct names from `variables`,
    in any order. Sum the other variables out. An empty `keep` gives the number 1.

    Example: the rows are T = hot, cold and the columns are W = sun, rain.

    >>> weather = np.array([[0.4, 0.1], [0.2, 0.3]])
    >>> np.round(marginalize(weather, ["T", "W"], ["W"]), 3).tolist()
    [0.6, 0.4]
    >>> np.round(marginalize(weather, ["T", "W"], ["W", "T"]), 3).tolist()
    [[0.4, 0.2], [0.1, 0.3]]
    """
    raise NotImplementedError


def bayes_posterior(prior: np.ndarray, likelihood: np.ndarray, observations: list[int]) -> np.ndarray:
    """Return P(hypothesis | observations), of shape (h,). Raise ValueError if the observations have probability 0.

    `prior` has shape (h,). `likelihood` has shape (h, o): row i is P(outcome | hypothesis i). Both h and o are from
    1 to 10. Both tables may hold zeros; their other entries are at least 1e-12.

    `observations` lists 0 to 2,000 outcome indices, independent given the hypothesis. A list of up to 20 is arbitrary.
    A longer one is drawn from a hypothesis that the prior allows, and the plain product of its likelihoods can
    underflow to 0. Working with logarithms, and normalising after each observation, are both right.

    Example: 0.8% of people have a cancer. A test is positive (outcome 0) for 98% of them, and for 3% of the others.

    >>> prior, test = np.array([0.008, 0.992]), np.array([[0.98, 0.02], [0.03, 0.97]])
    >>> np.round(bayes_posterior(prior, test, [0]), 4).tolist()
    [0.2085, 0.7915]
    >>> np.round(bayes_posterior(prior, test, [0, 0]), 4).tolist()
    [0.8959, 0.1041]
    """
    raise NotImplementedError
