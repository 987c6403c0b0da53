"""Bayesian networks: exact and approximate inference.

A network is a dict from a variable's name to a pair (parents, table): a tuple of names, and an array with an axis for
each parent, in that order, then one for the variable itself. So table[1, 0] is the variable's distribution when its
first parent is 1 and its second is 0. Values are numbered from 0. The dict's order need not put parents first.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and helpers of your own.
- Return a number as any real number, and an array as a NumPy array or nested lists, with exactly the stated shape.
- Numbers must match within a relative 1e-6 or an absolute 1e-9. Inputs stay in the stated ranges, and reach their ends.
- Leave the arguments unchanged, and keep nothing from one call that alters the next.
- Random code is judged by its distribution, so use `rng` in any way you like. Each call must draw afresh.
"""

import numpy as np

Network = dict[str, tuple[tuple[str, ...], np.ndarray]]


def joint_probability(network: Network, assignment: dict[str, int]) -> float:
    """Return the probability that every variable has the value that `assignment` gives it.

    That is the product, over the variables, of P(its value | its parents' values). `assignment` has every variable, in
    any key order. The answer must be right to a relative 1e-6 however small it is, and 0 only if it is impossible.

    The network has 1 to 40 variables, each with 2 to 4 values and up to 4 parents. Tables may hold zeros; their other
    entries are at least 1e-6.

    Example: it rains and the grass is wet with probability 0.2 * 0.9.

    >>> network = {"Rain": ((), np.array([0.8, 0.2])), "Wet": (("Rain",), np.array([[0.9, 0.1], [0.1, 0.9]]))}
    >>> round(float(joint_probability(network, {"Wet": 1, "Rain": 1})), 3)
    0.18
    """
    raise NotImplementedError


def markov_blanket(network: Network, variable: str) -> set[str]:
    """Return the names of the variable's parents, its children and its children's other parents.

    Given these, the variable is independent of all the rest. It is not in its own blanket. Go by the parents that are
    listed, whatever the tables hold. Return a set, or a list or tuple in any order that has each name once.

    The network has 1 to 40 variables, each with up to 4 parents. Names are non-empty strings of any length.

    Example: the tables play no part, so they are left out here.

    >>> parents = {"Burglary": (), "Quake": (), "Alarm": ("Burglary", "Quake"), "Call": ("Alarm",)}
    >>> sorted(markov_blanket({name: (above, None) for name, above in parents.items()}, "Burglary"))
    ['Alarm', 'Quake']
    """
    raise NotImplementedError


def enumerate_query(network: Network, query: str, evidence: dict[str, int]) -> np.ndarray:
    """Return P(query | evidence), with an entry for each value of `query`. Raise ValueError if P(evidence) is 0.

    `evidence` maps the observed variables (maybe none, never `query`) to their values, in any key order. For each value
    of `query`, add up the probabilities of the full assignments that agree with it and with the evidence. Normalise.

    The network has 1 to 10 variables, each with 2 to 4 values and up to 4 parents, and at most 1,024 full assignments.
    Tables may hold zeros; their other entries are at least 1e-6.

    Example: from cause to effect, then from effect to cause, where the weights are 0.8 * 0.1 and 0.2 * 0.9.

    >>> network = {"Rain": ((), np.array([0.8, 0.2])), "Wet": (("Rain",), np.array([[0.9, 0.1], [0.1, 0.9]]))}
    >>> np.round(enumerate_query(network, "Wet", {}), 3).tolist()
    [0.74, 0.26]
    >>> np.round(enumerate_query(network, "Rain", {"Wet": 1}), 3).tolist()
    [0.308, 0.692]
    """
    raise NotImplementedError


def variable_elimination(network: Network, query: str, evidence: dict[str, int]) -> np.ndarray:
    """Return P(query | evidence), with an entry for each value of `query`. Raise ValueError if P(evidence) is 0.

    `evidence` maps the observed variables (maybe none, never `query`) to their values, in any key order. The network
    has 1 to 40 variables, each with 2 to 4 values and up to 4 parents, so enumeration would run out of time. Tables may
    hold zeros; their other entries are at least 1e-6.

    Treat each table as a factor, and fix the evidence in it. Then eliminate each variable that is neither observed nor
    the query: multiply the factors that mention it, and sum it out. Multiply all that is left, and normalise.

    Exact inference is NP-hard in general, but with the evidence fixed, the large networks here are long and narrow. Any
    order of elimination that is quick enough passes. Parents first will do, as will the smallest product first.

    Example: the weights are 0.8 * (0.9 * 0.1 + 0.1 * 0.5) and 0.2 * (0.1 * 0.1 + 0.9 * 0.5), once Wet is summed out.

    >>> network = {"Rain": ((), np.array([0.8, 0.2])), "Wet": (("Rain",), np.array([[0.9, 0.1], [0.1, 0.9]]))}
    >>> network["Slip"] = (("Wet",), np.array([[0.9, 0.1], [0.5, 0.5]]))
    >>> np.round(variable_elimination(network, "Rain", {"Slip": 1}), 3).tolist()
    [0.549, 0.451]
    """
    raise NotImplementedError


def forward_sample(network: Network, count: int, rng: np.random.Generator) -> list[dict[str, int]]:
    """Return a list of `count` independent draws from the joint distribution, each a dict with every variable's value.

    To make one, visit the variables in any order that puts parents before their children, and draw each from the row of
    its table that its parents' values pick. Values may be Python or NumPy integers, and the keys may be in any order.

    The network has 1 to 40 variables, each with 2 to 4 values and up to 4 parents. Tables may hold zeros; their other
    entries are at least 1e-6. `count` is from 1 to 1,000.

    Example: the grass is wet with probability 0.8 * 0.1 + 0.2 * 0.9 = 0.26.

    >>> network = {"Rain": ((), np.array([0.8, 0.2])), "Wet": (("Rain",), np.array([[0.9, 0.1], [0.1, 0.9]]))}
    >>> samples = forward_sample(network, 1000, np.random.default_rng(0))
    >>> len(samples), sorted(samples[0]), bool(0.2 < np.mean([sample["Wet"] for sample in samples]) < 0.32)
    (1000, ['Rain', 'Wet'], True)
    """
    raise NotImplementedError


def likelihood_weighting(
    network: Network, evidence: dict[str, int], count: int, rng: np.random.Generator
) -> list[tuple[dict[str, int], float]]:
    """Return a list of `count` independent pairs (sample, weight). A sample is a dict with every variable's value.

    `evidence` maps the observed variables (maybe none, never all) to their values, which they have in every sample.
    Visit the variables in any order that puts parents before their children, and draw each unobserved one from the row
    of its table that its parents' values pick. Values may be Python or NumPy integers; keys may be in any order.

    A sample's weight is the product, over the observed variables, of P(its value | its parents' values in the sample),
    so 1 if there are none. It must be right to a relative 1e-6 however small it is. Do not normalise the weights.
    A sample of weight 0 is completed and returned like any other, even if the evidence is impossible.

    The network has 1 to 40 variables, each with 2 to 4 values and up to 4 parents. Tables may hold zeros; their other
    entries are at least 1e-6. `count` is from 1 to 1,000.

    Example: about a fifth of the samples have Rain = 1. They weigh 0.9, and the others 0.1.

    >>> network = {"Rain": ((), np.array([0.8, 0.2])), "Wet": (("Rain",), np.array([[0.9, 0.1], [0.1, 0.9]]))}
    >>> pairs = likelihood_weighting(network, {"Wet": 1}, 100, np.random.default_rng(0))
    >>> sorted({(int(sample["Rain"]), int(sample["Wet"]), round(float(weight), 3)) for sample, weight in pairs})
    [(0, 1, 0.1), (1, 1, 0.9)]
    """
    raise NotImplementedError


def gibbs_sample(
    network: Network, evidence: dict[str, int], start: dict[str, int], sweeps: int, rng: np.random.Generator
) -> list[dict[str, int]]:
    """Run a Gibbs chain, and return a list of `sweeps` dicts: the value of every variable after each sweep.

    `evidence` maps the observed variables (maybe none, never all) to their values. They never change, and they appear
    in every dict. `start` maps each of the others to its first value, in any key order; together with the evidence
    these have a probability above 0.

    One sweep visits the unobserved variables in the order of `network`, and draws each anew from its distribution
    given the current values of all the others, including those just drawn. That distribution is proportional to the
    variable's entry in its own table, times each of its children's entries in theirs. Nothing is thrown away as
    burn-in, and `start` is not one of the samples. Values may be Python or NumPy integers.

    The network has 1 to 40 variables, each with 2 to 4 values and up to 4 parents. Tables may hold zeros; their other
    entries are at least 1e-6. `sweeps` is from 1 to 1,000.

    Example: the grass is wet, so Rain's values have the weights 0.8 * 0.1 and 0.2 * 0.9. Each sweep therefore draws
    Rain = 1 with probability 0.18 / 0.26, about 0.69.

    >>> network = {"Rain": ((), np.array([0.8, 0.2])), "Wet": (("Rain",), np.array([[0.9, 0.1], [0.1, 0.9]]))}
    >>> samples = gibbs_sample(network, {"Wet": 1}, {"Rain": 0}, 1000, np.random.default_rng(0))
    >>> len(samples), int(samples[0]["Wet"]), round(float(np.mean([s["Rain"] for s in samples])), 1)
    (1000, 1, 0.7)
    """
    raise NotImplementedError
