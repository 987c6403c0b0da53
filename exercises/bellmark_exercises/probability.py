"""Probability: joint distributions, conditioning and Bayes' rule.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and helpers of your own.
- Return a number as any real number, and an array as a NumPy array or nested lists, with exactly the stated shape.
- Numbers must match within a relative 1e-6 or an absolute 1e-9. Inputs stay in the stated ranges, and reach their ends.
- Leave the arguments unchanged, and keep nothing from one call that alters the next.
"""

from collections.abc import Callable

import numpy as np


def is_distribution(values: np.ndarray) -> bool:
    """Return whether `values` is a probability distribution: no entry is below 0, and all of them together sum to 1.

    `values` has 1 to 3 axes and 1 to 1,000 entries, from -10 to 10. An entry below 0 counts, however slightly it is
    below. The sum may be off by rounding: it is either within 1e-12 of 1, which counts as 1, or at least 1e-4 away.

    Example: sun, rain, fog and meteor.

    >>> bool(is_distribution(np.array([0.6, 0.1, 0.3, 0.0])))
    True
    >>> bool(is_distribution(np.array([0.6, 0.2, 0.3, -0.1])))
    False
    """
    raise NotImplementedError


def event_probability(joint: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
    """Return P(A or B): the probability that at least one of two events happens.

    `joint` is a distribution with 1 to 4 axes, each of length 1 to 5. `a` and `b` are arrays of True and False with the
    same shape as `joint`, each true at the outcomes in which its event happens. An event may hold no outcome, or all.

    Example: the rows are hot, cold and the columns are sun, rain.

    >>> weather = np.array([[0.4, 0.1], [0.2, 0.3]])
    >>> hot, sun = np.array([[True, True], [False, False]]), np.array([[True, False], [True, False]])
    >>> round(float(event_probability(weather, hot, sun)), 3)
    0.7
    """
    raise NotImplementedError


def interval_probability(density: Callable[[float], float], a: float, b: float) -> float:
    """Return P(a <= X <= b) for a continuous variable X: the area under its density from a to b, to within 1e-4.

    `density(x)` gives the density at a number x, or at each entry of a NumPy array. A density is not a probability, and
    may exceed 1. -1,000 <= a <= b <= 1,000, and b - a is 0 or at least 0.001.

    From a to b the density is smooth, and each of its peaks is at least a tenth as wide as the interval. Any method
    that is accurate enough passes: the midpoint, trapezoid and Simpson rules all are, with 1,000 strips of equal width.

    Example: X lies between 0 and 1, with the density 2x.

    >>> round(float(interval_probability(lambda x: 2 * x, 0.5, 0.9)), 3)
    0.56
    """
    raise NotImplementedError


def total_probability(prior: np.ndarray, conditional: np.ndarray) -> float:
    """Return P(B), where exactly one of the events A_0, A_1, ... happens: the sum of P(B | A_i) * P(A_i).

    Both arrays have shape (n,), with n from 1 to 50. `prior[i]` is P(A_i), and these sum to 1, up to rounding.
    `conditional[i]` is P(B | A_i), from 0 to 1; these need not sum to 1. Either array may hold zeros.

    Example: 0.8% of people have a cancer. A test is positive for 98% of them, and for 3% of the others.

    >>> round(float(total_probability(np.array([0.008, 0.992]), np.array([0.98, 0.03]))), 4)
    0.0376
    """
    raise NotImplementedError


def chain_rule(conditionals: list[np.ndarray]) -> np.ndarray:
    """Return the joint distribution P(X_0, X_1, ...) = P(X_0) * P(X_1 | X_0) * P(X_2 | X_0, X_1) * ...

    There are 1 to 6 variables, each with 1 to 5 values. `conditionals[i]` has an axis for each of X_0 to X_i, in that
    order, and sums to 1 along the last. So `conditionals[2][1, 0]` is the distribution of X_2 when X_0 is 1 and X_1
    is 0. The tables may hold zeros. The result has an axis for each variable, in the same order.

    Example: P(T) for T = hot, cold, then P(W | T) for W = sun, rain.

    >>> np.round(chain_rule([np.array([0.5, 0.5]), np.array([[0.8, 0.2], [0.4, 0.6]])]), 3).tolist()
    [[0.4, 0.1], [0.2, 0.3]]
    """
    raise NotImplementedError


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


def condition(joint: np.ndarray, variables: list[str], query: list[str], evidence: dict[str, int]) -> np.ndarray:
    """Return P(query | evidence), its axes in the order of `query`. Raise ValueError if the evidence has probability 0.

    `joint` sums to 1, up to rounding, and has an axis for each name in `variables`: 1 to 6 distinct, non-empty strings,
    in any order. Axes have lengths 1 to 5. `joint` may hold zeros; its other entries are at least 1e-12.

    `query` lists one or more distinct names, in any order. `evidence` maps other names (maybe none), in any order, to
    their observed values, which are numbered from 0. Variables that are in neither are summed out.

    Example: the rows are T = hot, cold and the columns are W = sun, rain. P(sun | cold) is 0.2 / 0.5.

    >>> weather = np.array([[0.4, 0.1], [0.2, 0.3]])
    >>> np.round(condition(weather, ["T", "W"], ["W"], {"T": 1}), 3).tolist()
    [0.4, 0.6]
    """
    raise NotImplementedError


def independent(joint: np.ndarray, variables: list[str], x: str, y: str, given: list[str]) -> bool:
    """Return whether the variables `x` and `y` are independent, given the variables in `given`.

    They are if P(x, y | z) = P(x | z) * P(y | z) for all the values of x and y, and for every combination z of values
    of `given` that has a probability above 0. When `given` is empty, this is P(x, y) = P(x) * P(y). Allow for rounding:
    either the two sides are always within 1e-12, which counts as equal, or somewhere they are at least 1e-4 apart.

    `joint` sums to 1, up to rounding, may hold zeros, and has an axis for each name in `variables`: 2 to 6 distinct,
    non-empty strings. Axes have lengths 1 to 5. `x`, `y` and the names in `given` all differ, and come in any order.
    The remaining variables are summed out. Each combination z has probability 0, or at least 0.001.

    Example: P(hot, sun) is 0.4, but P(hot) * P(sun) is 0.5 * 0.6. In the second table every such pair agrees.

    >>> bool(independent(np.array([[0.4, 0.1], [0.2, 0.3]]), ["T", "W"], "T", "W", []))
    False
    >>> bool(independent(np.array([[0.3, 0.2], [0.3, 0.2]]), ["T", "W"], "T", "W", []))
    True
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


def log_likelihood(likelihood: np.ndarray, observations: list[int]) -> np.ndarray:
    """Return the natural logarithm of P(observations | hypothesis) for each hypothesis, with shape (h,).

    `likelihood` has shape (h, o): row i is P(outcome | hypothesis i). Both h and o are from 1 to 10. It may hold zeros;
    its other entries are at least 1e-12. `observations` lists 0 to 2,000 outcome indices, independent given the
    hypothesis. Their probability is that of this very sequence, and may be too small for a float.

    A hypothesis under which the observations are impossible gets -inf. With no observations, every hypothesis gets 0.

    Example: heads, then tails, from a fair coin and from one with two heads. log(0.5 * 0.5) is -1.3863.

    >>> np.round(log_likelihood(np.array([[0.5, 0.5], [1.0, 0.0]]), [0, 1]), 4).tolist()
    [-1.3863, -inf]
    """
    raise NotImplementedError


def map_hypothesis(prior: np.ndarray, likelihood: np.ndarray, observations: list[int]) -> int:
    """Return the index of the most probable hypothesis, given the observations. If several tie, any of them will do.

    `prior` has shape (h,). `likelihood` has shape (h, o): row i is P(outcome | hypothesis i). Both h and o are from
    1 to 10. Both tables may hold zeros; their other entries are at least 1e-12.

    `observations` lists 0 to 2,000 outcome indices, independent given the hypothesis, with a probability above 0.
    A list of more than 20 is drawn from a hypothesis that the prior allows, and the plain product of its likelihoods
    can underflow to 0. Working with logarithms, and normalising after each observation, are both right.

    Example: a positive test (outcome 0) is far likelier with cancer (hypothesis 0) than without. But 0.008 * 0.98 is
    less than 0.992 * 0.03, so it takes a second positive test to make cancer the more probable.

    >>> prior, test = np.array([0.008, 0.992]), np.array([[0.98, 0.02], [0.03, 0.97]])
    >>> int(map_hypothesis(prior, test, [0])), int(map_hypothesis(prior, test, [0, 0]))
    (1, 0)
    """
    raise NotImplementedError


def ghost_belief(prior: np.ndarray, sensor: np.ndarray, readings: list[tuple[int, int, int]]) -> np.ndarray:
    """Return P(the ghost is on a square | readings) for every square of a board, with the shape of `prior`.

    The ghost never moves. `prior[row, column]` is the probability that it is on that square; the board has 1 to 10
    rows and 1 to 10 columns. `readings` lists 0 to 50 triples (row, column, colour): a square that was probed, and the
    colour that it showed, 0 for red, 1 for orange, 2 for yellow and 3 for green. Readings are independent given the
    ghost's square, even when one square is probed again. Together they have a probability above 0.

    `sensor[d, colour]` is P(colour | the ghost is at distance d from the probed square), where the distance is the
    number of rows apart plus the number of columns apart. `sensor` has 1 to 20 rows, and its last row also holds for
    every greater distance. `prior` and `sensor` may hold zeros; their other entries are at least 1e-4.

    Example: the left square of three shows red. The squares' weights are 0.25 * 0.7, 0.25 * 0.2 and 0.5 * 0.2.

    >>> sensor = np.array([[0.7, 0.1, 0.1, 0.1], [0.2, 0.5, 0.2, 0.1]])
    >>> np.round(ghost_belief(np.array([[0.25, 0.25, 0.5]]), sensor, [(0, 0, 0)]), 3).tolist()
    [[0.538, 0.154, 0.308]]
    """
    raise NotImplementedError
