"""The probability of a full assignment."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, Tolerance, call, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_graders.bayes_nets import networks
from bellmark_graders.bayes_nets.networks import State, any_network
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.bayes_nets import joint_probability

grader = Grader(
    joint_probability,
    tolerance=Tolerance(absolute=0),
    hints=[
        "Take one entry from each variable's table, and multiply those entries.",
        "The entry's index is a tuple: the parents' values, in the order of the tuple of parents, then its own value.",
    ],
)
mistake = Mistakes(grader, joint_probability)
grader.example(call(networks.RAIN, {"Wet": 1, "Rain": 1}), 0.18)
networks.add_traits(grader)


def case(rng: Generator, network: Network) -> Call:
    return call(network=network, assignment=generate.possible_state(rng, network))


@grader.cases("one parent or none")
def simple(rng: Generator) -> Iterator[Call]:
    yield from (case(rng, any_network(rng, size, parents=[1])) for size in (1, 2, 2, 3, 4))
    yield case(rng, any_network(rng, 3, parents=[0]))
    network = any_network(rng, 2, parents=[1], values=[3])
    first = call(network=network, assignment=dict(zip(reversed(network), (2, 0))))
    yield from first.varied(assignment=dict(zip(network, (2, 0))), network=networks.with_tables(rng, network))


@grader.cases("several parents", weight=2)
def several(rng: Generator) -> Iterator[Call]:
    network, names = networks.tangled(rng)
    yield from (call(network, dict(zip(names, values))) for values in [(1, 0, 0, 1), (0, 1, 0, 0), (1, 1, 0, 1)])
    yield from (case(rng, any_network(rng, size, parents=[2], values=[3])) for size in (3, 3, 4))
    yield case(rng, any_network(rng, 4, "mixed", parents=[3]))
    yield case(rng, any_network(rng, 5, "mixed", parents=[4], values=[2, 3]))


@grader.cases("zeros and tiny probabilities")
def extremes(rng: Generator) -> Iterator[Call]:
    network, (a, b) = networks.wired(rng, [[], [0]])
    network[b] = (a,), np.array([[0.0, 1.0], [0.3, 0.7]])
    yield from (call(network, {a: 0, b: value}) for value in (0, 1))
    yield case(rng, any_network(rng, 4, "zeros"))
    yield case(rng, any_network(rng, 40, "mixed", values=[2], parents=[1, 2]))
    for count in 2, 39:
        network, signs = networks.rare_signs(rng, count)
        yield call(network, signs | {"Cause": int(rng.integers(3))})


AXES, ENTRY = "(*network[name][0], name)", "[tuple(state[v] for v in (*network[name][0], name))]"
PARENTS = "network[name][0]"
OTHER_ORDERS = [f"reversed({PARENTS})", f"sorted({PARENTS})"]
OTHER_ORDERS += [f"sorted({PARENTS}, key=list({order}).index)" for order in ("network", "state")]

mistake("adds-entries", {"math.prod": ["sum", "1 + sum"]})
mistake("one-entry-only", {"list(network)": ["list(network)[:1]", "list(network)[-1:]"]})
mistake("roots-left-out", {"list(network)": f"[name for name in network if {PARENTS}]"})
mistake("own-value-first", {AXES: f"(name, *{PARENTS})"})
mistake("parents-in-wrong-order", {PARENTS: OTHER_ORDERS})
mistake("list-as-index", {"float(": "(", "tuple(": "list("})
NO_ROWS = r"IndexError: index \d is out of bounds for axis 0 with size 0"
mistake("list-as-index", {"float(": "(", ENTRY: f"[[state[v] for v in {PARENTS}]][state[name]]"}, symptom=NO_ROWS)
mistake.misreads("values-by-position", assignment=lambda network, assignment: dict(zip(network, assignment.values())))
mistake("returns-logarithm", {"math.prod(float(": "sum(np.log("})


@grader.also_right
def by_logarithms(network: Network, state: State) -> Any:
    entries = [table[tuple(state[v] for v in (*above, name))] for name, (above, table) in network.items()]
    return np.exp(np.log(entries).sum())
