"""A variable's parents, children and fellow parents."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_graders.bayes_nets.networks import RAIN, any_network, wired
from bellmark_solutions.bayes_nets import markov_blanket

grader = Grader(
    markov_blanket,
    hints=[
        "The parents are listed. To find the children, look for the variable among every other variable's parents.",
        "Add all the parents of each child. One of them is the variable itself, which does not belong.",
    ],
)
grader.example(call(RAIN, "Rain"), {"Wet"})
grader.trait("the variable has children", lambda network, variable: bool(below(network, [variable])))
grader.trait("the variable has no children", lambda network, variable: not below(network, [variable]))


def every_variable(rng: Generator, parents: list[list[int]], style: str = "round") -> Iterator[Call]:
    network, names = wired(rng, parents, style=style)
    return (call(network, name) for name in generate.shuffled(rng, names))


@grader.cases("parents and children")
def trees(rng: Generator) -> Iterator[Call]:
    shapes: list[list[list[int]]] = [[[]], [[], [0], []], [[], [0], [1], [2]], [[], [0], [0], [0]]]
    for parents in shapes:
        yield from every_variable(rng, parents)


@grader.cases("the children's other parents", weight=2)
def fellow_parents(rng: Generator) -> Iterator[Call]:
    yield from every_variable(rng, [[], [], [1, 0]], "uniform")
    # One variable in several roles; then relatives just outside the blanket, on every side.
    yield from every_variable(rng, [[], [0], [0, 1], [2, 1]])
    yield from every_variable(rng, [[], [0], [1], [], [3], [4, 2], [5], [1], [4], [7, 2]])
    first, names = wired(rng, [[], [], [0, 1], [2]])
    turned = dict(zip(names, names[1:] + names[:1]))
    other = {turned[name]: (tuple(map(turned.__getitem__, above)), table) for name, (above, table) in first.items()}
    yield from call(network=first, variable=names[0]).varied(network=other)


@grader.cases("large networks and awkward names")
def large(rng: Generator) -> Iterator[Call]:
    for style in generate.NAMES:
        names = generate.names(rng, 6, style)
        yield call(generate.network(rng, names, "uniform", values=[2], parents=[1, 2]), names[2])
    yield from every_variable(rng, [[], [], [], [], [3, 1, 0, 2]], "uniform")
    network = any_network(rng, 40, "uniform", values=[2], parents=[1, 2, 3])
    yield call(network, generate.parents_first(network)[8])


def above(network: Network, names: Iterable[str]) -> set[str]:
    return {parent for name in names for parent in network[name][0]}


def below(network: Network, names: Iterable[str]) -> set[str]:
    return {child for name in names for child, (parents, _) in network.items() if name in parents}


def all_the_way(step: Callable[[Network, set[str]], set[str]], network: Network, names: set[str]) -> set[str]:
    return names if (more := names | step(network, names)) == names else all_the_way(step, network, more)


def gathering(gather: Callable[[Network, set[str], set[str]], set[str]]) -> Callable[..., Any]:
    """`gather` takes the network, the parents and the children."""
    return lambda network, name: gather(network, above(network, [name]), below(network, [name])) - {name}


for name, advice, gather in (
    (
        "fellow-parents-left-out",
        "The children's other parents are missing. Once a child is known, they are rival explanations of it.",
        lambda net, parents, children: parents | children,
    ),
    (
        "parents-only",
        "You return only the parents. Its children tell of a variable too, and so do their other parents.",
        lambda net, parents, children: parents,
    ),
    (
        "parents-left-out",
        "The variable's own parents are missing from your blanket.",
        lambda net, parents, children: children | above(net, children),
    ),
    (
        "children-left-out",
        "You use the children to find their other parents, but they belong in the blanket themselves.",
        lambda net, parents, children: parents | above(net, children),
    ),
    (
        "siblings-for-fellow-parents",
        "You add the parents' other children. It is the children's other parents that belong.",
        lambda net, parents, children: parents | children | below(net, parents),
    ),
    (
        "siblings-included",
        "You include the parents' other children. Once the parents are known, those say nothing more.",
        lambda net, parents, children: parents | children | above(net, children) | below(net, parents),
    ),
    (
        "ancestors-included",
        "You go on past the parents, to their ancestors. Once the parents are known, those say nothing more.",
        lambda net, parents, children: all_the_way(above, net, parents) | children | above(net, children),
    ),
    (
        "descendants-included",
        "You go on past the children, to their descendants. Once the children are known, those say nothing more.",
        lambda net, parents, children: parents | all_the_way(below, net, children) | above(net, children),
    ),
    (
        "name-split-into-letters",
        "A name is split into its letters, as `set(name)` and `update(name)` do. To put in one name, use `add`.",
        lambda net, parents, children: parents.union(*children) | above(net, children),
    ),
):
    grader.mistake(name, advice, gathering(gather))
grader.mistake(
    "names-repeated",
    "A variable that is related in two ways comes twice in your list. Collect the names in a set.",
    lambda network, name: [
        *network[name][0],
        *(v for child, (up, _) in network.items() if name in up for v in (child, *up) if v != name),
    ],
)
grader.mistake(
    "includes-itself",
    "The variable is in its own blanket, since it is a parent of its children. Take it out.",
    lambda network, name: markov_blanket(network, name) | above(network, below(network, [name])),
    lambda network, name: markov_blanket(network, name) | {name},
)


@grader.mistake(
    "removes-what-is-absent",
    "Your code fails for a variable without children. Nothing has then put it in its own blanket, "
    "so `remove` cannot find it: `discard` does not mind.",
)
def removing(network: Network, variable: str) -> set[str]:
    children = below(network, [variable])
    blanket = above(network, [variable, *children]) | children
    blanket.remove(variable)
    return blanket


@grader.also_right
def sharing_a_table(network: Network, variable: str) -> list[str]:
    families = [(name, *parents) for name, (parents, _) in network.items()]
    return [name for name in network if name != variable and any({name, variable} <= {*each} for each in families)]
