"""Exact inference on networks that are too large to enumerate, but narrow enough for any sensible order."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_graders.bayes_nets import inference, networks
from bellmark_graders.bayes_nets.inference import asked
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.bayes_nets import variable_elimination

grader = Grader(
    variable_elimination,
    raises=[ValueError],
    builds_on=["enumerate_query"],
    hints=[
        "Keep a factor as a pair: a list of names, and an array with an axis for each. Write three small functions.",
        "One keeps the entries that agree with the evidence, one multiplies two factors, and one sums over a variable.",
        "To multiply, give both factors the same axes in the same order, with length 1 for a variable that one lacks.",
        "A factor that has no variables left is a plain number. Keep it: if it is 0, the evidence is impossible.",
    ],
)
mistake = Mistakes(grader, variable_elimination)
SLIP: Network = networks.RAIN | {"Slip": (("Wet",), np.array([[0.9, 0.1], [0.5, 0.5]]))}
grader.example(call(SLIP, "Rain", {"Slip": 1}), np.array([0.549, 0.451]))
networks.add_traits(grader)
for other_order in "name = max(hidden", "if each not in scope":
    grader.equivalent(other_order, "every order gives the same answer, and this one is quick enough")
grader.cases("small networks", weight=2)(inference.small_networks)
grader.cases("impossible and unlikely evidence")(inference.unlikely_evidence)


@grader.cases("small networks")
def loops(rng: Generator) -> Iterator[Call]:
    network, names = networks.wired(rng, [[], [0], [0], [2, 1], [3]], values=[3])
    for query, observed in (4, []), (0, [4]), (1, [4, 2]), (2, [3]):
        yield asked(rng, network, names[query], [names[i] for i in observed])


def sticky(rng: Generator, parents: list[list[int]], values: int) -> tuple[Network, list[str]]:
    """Make a network whose variables mostly copy a parent, so that even distant evidence changes the answer."""
    network, names = networks.wired(rng, parents, [values], "mixed")
    for name, (above, table) in network.items():
        if above:
            network[name] = above, 0.1 * table + 0.9 * np.eye(values)
    return network, names


@grader.cases("large networks", weight=2)
def large(rng: Generator) -> Iterator[Call]:
    # Every variable lies between the query and some evidence, so that none can be pruned.
    network, names = sticky(rng, [[], *([i] for i in range(39))], 4)
    yield asked(rng, network, names[0], [names[-1]])
    # A hidden chain, with a sign at every fourth step.
    network, names = sticky(rng, [[], *([i] for i in range(31)), *([i] for i in range(3, 32, 4))], 3)
    yield asked(rng, network, names[generate.between(rng, 12, 18)], names[32:])
    # Thirteen diamonds, end to end.
    diamonds = [above for i in range(0, 39, 3) for above in ([i], [i], generate.shuffled(rng, [i + 1, i + 2]))]
    network, names = sticky(rng, [[], *diamonds], 2)
    yield asked(rng, network, names[generate.between(rng, 16, 23)], [names[0], names[-1]])
    network, signs = networks.rare_signs(rng, 39)
    yield call(network, "Cause", signs)


SUM, LEFT = "table.sum(axis=scope.index(name))", "_multiplied(factors)[1]"
FIRST_TWO = "table.take([0, 1], scope.index(name)).sum(axis=scope.index(name))"
WITH_VARIABLE = "[factor for factor in factors if name in factor[0]]"
EACH_SUMMED = "[(s, t.sum(s.index(name), keepdims=True)) for s, t in factors if name in s]"

inference.add_mistakes(mistake)
mistake("max-for-sum", {"table.sum(": "table.max("})
mistake("assumes-two-values", {SUM: FIRST_TWO, LEFT: [LEFT, f"{LEFT}[:2]"]}, {LEFT: f"{LEFT}[:2]"})
mistake("sums-before-multiplying", {WITH_VARIABLE: EACH_SUMMED})
