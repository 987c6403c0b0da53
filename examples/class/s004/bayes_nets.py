"""Bayesian networks: exact and approximate inference.

A network is a dict from a variable's name to a pair (parents, table): a tuple of names, and an array with an axis for
each parent, in that order, then one for the variable itself. So table[1, 0] is the variable's distribution when its
first parent is 1 and its second is 0. Values are numbered from 0. The dict's order need not put parents first.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and helpers of your own.
- Return a number as any real number, and an array as a NumPy array or nested lists, with exactly the stated shape.
- Numbers must match within a relative 1e-6 or an absolute 1e-9. Inputs stay in the stated ranges, and reach their ends.
- Leave the arguments unchanged, and keep nothing from one call that alters the next.
- Random code is judged by its distribution, so use `rng` in any way you like, but never a fixed seed of your own.
"""

import numpy as np

Network = dict[str, tuple[tuple[str, ...], np.ndarray]]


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
