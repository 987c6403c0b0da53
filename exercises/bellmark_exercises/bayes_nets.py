"""Bayesian networks: exact and approximate inference.

A network is a dict that maps each variable's name to a pair (parents, table):
- `parents` is a tuple of names. In the dict, a child may come before its parents.
- `table` is an array. It has one axis for each parent, in the order of `parents`, and a last axis for the variable
  itself. Values are numbered from 0. So table[1, 0] is the variable's distribution when its first parent has the
  value 1 and its second has the value 0.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and your own helpers.
- A number may be a Python or NumPy number. An array may be a NumPy array or nested lists, with exactly the stated
  shape.
- Numbers must be right to one part in a million (1e-6), or to within 1e-9, unless the exercise says otherwise.
- Inputs always stay in the stated ranges. "Between 0 and 1" includes 0 and 1, and the cases do use the ends.
- Leave the arguments unchanged. Do not keep anything from one call that changes the result of the next.
- Time: an exercise has 10 seconds for all its public cases together, and 10 more for its hidden cases, unless your
  assignment sets another limit.
- Random code is judged by the distribution of its results, so use `rng` in any way you like. Each call must make new
  random draws.
"""

import numpy as np

Network = dict[str, tuple[tuple[str, ...], np.ndarray]]


def joint_probability(network: Network, assignment: dict[str, int]) -> float:
    """Return the probability that every variable has the value that `assignment` gives it.

    That is the product, over all variables, of P(its value | its parents' values). Your answer must be right to one
    part in a million, even when it is very small. It may be 0 only if the assignment is impossible.

    Inputs:
    - The network has 1 to 40 variables. Each has 2 to 4 values and at most 4 parents.
    - Each entry of a table is 0, or at least 1e-6.
    - `assignment` has a value for every variable. Its keys come in any order.

    Example: it rains and the grass is wet with probability 0.2 * 0.9.

    >>> network = {"Rain": ((), np.array([0.8, 0.2])), "Wet": (("Rain",), np.array([[0.9, 0.1], [0.1, 0.9]]))}
    >>> round(float(joint_probability(network, {"Wet": 1, "Rain": 1})), 3)
    0.18
    """
    raise NotImplementedError


def markov_blanket(network: Network, variable: str) -> set[str]:
    """Return the names of the variable's parents, its children and its children's other parents.

    These are its Markov blanket: given their values, the variable is independent of all the others. The variable itself
    is not in its blanket. Use only the lists of parents, and ignore the tables.

    Return a set. A list or tuple is also right, in any order, if it has each name only once.

    Inputs:
    - The network has 1 to 40 variables, each with at most 4 parents. A name is a string of one or more characters.

    Example: the tables are not used, so they are left out here.

    >>> parents = {"Burglary": (), "Quake": (), "Alarm": ("Burglary", "Quake"), "Call": ("Alarm",)}
    >>> sorted(markov_blanket({name: (above, None) for name, above in parents.items()}, "Burglary"))
    ['Alarm', 'Quake']
    """
    raise NotImplementedError


def enumerate_query(network: Network, query: str, evidence: dict[str, int]) -> np.ndarray:
    """Return P(query | evidence), with an entry for each value of `query`. Raise ValueError if P(evidence) is 0.

    A full assignment gives a value to every variable. For each value of `query`, add up the probabilities of the full
    assignments that agree with that value and with the evidence. Then normalise, so that the entries sum to 1.

    Inputs:
    - The network has 1 to 10 variables. Each has 2 to 4 values and at most 4 parents. There are at most 1,024 full
      assignments.
    - Each entry of a table is 0, or at least 1e-6.
    - `evidence` maps each observed variable to its value. It may be empty, and its keys come in any order. `query` is
      never in it.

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

    Use variable elimination:

    1. Treat each table as a factor. In each factor, keep only the entries that agree with the evidence.
    2. Eliminate each variable that is neither observed nor the query: multiply the factors that contain it, and sum
       over its values.
    3. Multiply the factors that are left, and normalise.

    Time: all the public cases together have 10 seconds, unless your assignment sets another limit. That is far too
    little to go through every combination of values. Eliminate the variables in an order that keeps the factors small.
    On these networks, two orders that are fast enough are: parents before their children; or, at each step, the
    variable whose product of factors is smallest.

    Inputs:
    - The network has 1 to 40 variables. Each has 2 to 4 values and at most 4 parents.
    - Each entry of a table is 0, or at least 1e-6.
    - `evidence` maps each observed variable to its value. It may be empty, and its keys come in any order. `query` is
      never in it.

    Example: the weights are 0.8 * (0.9 * 0.1 + 0.1 * 0.5) and 0.2 * (0.1 * 0.1 + 0.9 * 0.5), once Wet is summed out.

    >>> network = {"Rain": ((), np.array([0.8, 0.2])), "Wet": (("Rain",), np.array([[0.9, 0.1], [0.1, 0.9]]))}
    >>> network["Slip"] = (("Wet",), np.array([[0.9, 0.1], [0.5, 0.5]]))
    >>> np.round(variable_elimination(network, "Rain", {"Slip": 1}), 3).tolist()
    [0.549, 0.451]
    """
    raise NotImplementedError


def forward_sample(network: Network, count: int, rng: np.random.Generator) -> list[dict[str, int]]:
    """Return a list of `count` independent samples from the network. A sample is a dict with every variable's value.

    To make one sample, visit the variables in any order that puts parents before their children. The values of a
    variable's parents choose a row of its table: draw its value from that row. Values may be Python or NumPy integers,
    and the keys may be in any order.

    Inputs:
    - The network has 1 to 40 variables. Each has 2 to 4 values and at most 4 parents.
    - Each entry of a table is 0, or at least 1e-6.
    - `count` is between 1 and 1,000.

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

    To make one sample, visit the variables in any order that puts parents before their children. An observed variable
    gets its value from `evidence`. For any other variable, its parents' values choose a row of its table: draw its
    value from that row. Values may be Python or NumPy integers, and the keys may be in any order.

    A sample's weight is the product, over the observed variables, of P(its value | its parents' values in the sample).
    If nothing is observed, the weight is 1. A weight must be right to one part in a million, even when it is very
    small. Do not normalise the weights. If a weight is 0, still finish that sample and return it, even if the evidence
    is impossible.

    Inputs:
    - The network has 1 to 40 variables. Each has 2 to 4 values and at most 4 parents.
    - Each entry of a table is 0, or at least 1e-6.
    - `evidence` maps each observed variable to its value. It may be empty. At least one variable is not observed.
    - `count` is between 1 and 1,000.

    Example: about a fifth of the samples have Rain = 1. Their weight is 0.9, and that of the others is 0.1.

    >>> network = {"Rain": ((), np.array([0.8, 0.2])), "Wet": (("Rain",), np.array([[0.9, 0.1], [0.1, 0.9]]))}
    >>> pairs = likelihood_weighting(network, {"Wet": 1}, 100, np.random.default_rng(0))
    >>> sorted({(int(sample["Rain"]), int(sample["Wet"]), round(float(weight), 3)) for sample, weight in pairs})
    [(0, 1, 0.1), (1, 1, 0.9)]
    """
    raise NotImplementedError


def gibbs_sample(
    network: Network, evidence: dict[str, int], start: dict[str, int], sweeps: int, rng: np.random.Generator
) -> list[dict[str, int]]:
    """Run Gibbs sampling, and return a list of `sweeps` dicts: the value of every variable after each sweep.

    One sweep visits the unobserved variables in the order of `network`. It draws a new value for each, given the
    current values of all the others, including those that were just drawn. The chance of drawing x is proportional to

        P(variable = x | its parents) * (the product, over its children, of P(the child's value | the child's parents))

    where the variable has the value x among each child's parents.

    The observed variables never change, and they appear in every dict. Return every sweep: do not drop the first ones
    as burn-in. `start` is not one of the samples. Values may be Python or NumPy integers.

    Inputs:
    - The network has 1 to 40 variables. Each has 2 to 4 values and at most 4 parents.
    - Each entry of a table is 0, or at least 1e-6.
    - `evidence` maps each observed variable to its value. It may be empty. At least one variable is not observed.
    - `start` maps each unobserved variable to its first value. Its keys come in any order. The probability of `start`
      and `evidence` together is above 0.
    - `sweeps` is between 1 and 1,000.

    Example: the grass is wet, so Rain's values have the weights 0.8 * 0.1 and 0.2 * 0.9. Each sweep therefore draws
    Rain = 1 with probability 0.18 / 0.26, about 0.69.

    >>> network = {"Rain": ((), np.array([0.8, 0.2])), "Wet": (("Rain",), np.array([[0.9, 0.1], [0.1, 0.9]]))}
    >>> samples = gibbs_sample(network, {"Wet": 1}, {"Rain": 0}, 1000, np.random.default_rng(0))
    >>> len(samples), int(samples[0]["Wet"]), round(float(np.mean([s["Rain"] for s in samples])), 1)
    (1000, 1, 0.7)
    """
    raise NotImplementedError
