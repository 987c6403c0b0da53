"""The probability of a full assignment."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, Tolerance, call, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_graders.bayes_nets import networks
from bellmark_graders.bayes_nets.networks import State, any_network
from bellmark_solutions.bayes_nets import joint_probability

grader = Grader(
    joint_probability,
    tolerance=Tolerance(absolute=0),
    hints=[
        "Each variable contributes one entry of its own table, and the entries multiply.",
        "The entry's index is a tuple: the parents' values, in the order of the tuple of parents, then its own value.",
    ],
)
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


def entries(network: Network, state: State) -> list[float]:
    return [table[tuple(state[v] for v in (*above, name))] for name, (above, table) in network.items()]


def indexing(index: Callable[[Network, State, tuple[str, ...], str], Iterable[str]]) -> Callable[..., Any]:
    """`index` takes the network, the state, the parents and the variable, and gives the order of the axes."""
    return lambda network, state: math.prod(
        table[tuple(state[v] for v in index(network, state, above, name))] for name, (above, table) in network.items()
    )


grader.mistake(
    "adds-entries",
    "You add the variables' entries. By the chain rule they multiply.",
    lambda *args: sum(entries(*args)),
    lambda *args: 1 + sum(entries(*args)),
)
grader.mistake(
    "one-entry-only",
    "Only one variable counts in your answer. Does your loop multiply each entry into a total, and run to its end?",
    lambda *args: entries(*args)[0],
    lambda *args: entries(*args)[-1],
)
grader.mistake(
    "roots-left-out",
    "Variables without parents are missing from your product. Their tables are their priors, and count like any other.",
    lambda network, state: math.prod(p for p, (above, _) in zip(entries(network, state), network.values()) if above),
)
grader.mistake(
    "own-value-first",
    "You index a table with the variable's own value first. Its axis is the last, after those of its parents.",
    indexing(lambda network, state, above, name: (name, *above)),
)
grader.mistake(
    "parents-in-wrong-order",
    networks.PARENT_ORDER,
    indexing(lambda network, state, above, name: (*above[::-1], name)),
    indexing(lambda network, state, above, name: (*sorted(above), name)),
    indexing(lambda network, state, above, name: (*(v for v in network if v in above), name)),
    indexing(lambda network, state, above, name: (*(v for v in state if v in above), name)),
)
grader.mistake(
    "list-as-index",
    networks.LIST_INDEX,
    lambda network, state: math.prod(table[[state[v] for v in (*up, name)]] for name, (up, table) in network.items()),
)
grader.mistake(
    "list-as-index",
    networks.LIST_INDEX,
    lambda network, state: math.prod(t[[state[v] for v in up]][state[name]] for name, (up, t) in network.items()),
    symptom=r"IndexError: index \d is out of bounds for axis 0 with size 0",
)
grader.mistake(
    "values-by-position",
    "You pair the values with the variables by position, but the two dicts' orders differ. Look each up by its name.",
    lambda network, state: joint_probability(network, dict(zip(network, state.values()))),
)
grader.mistake(
    "returns-logarithm",
    "You return the logarithm of the probability. Turn it back before you return.",
    lambda *args: np.log(entries(*args)).sum(),
)
grader.also_right(lambda *args: np.exp(np.log(entries(*args)).sum()))
