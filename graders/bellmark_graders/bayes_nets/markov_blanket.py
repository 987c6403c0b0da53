"""A variable's parents, children and fellow parents."""

from collections.abc import Callable, Iterable, Iterator

from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_graders.bayes_nets.networks import RAIN, any_network, wired
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.bayes_nets import markov_blanket

grader = Grader(
    markov_blanket,
    hints=[
        "The parents are listed. To find the children, look for the variable among every other variable's parents.",
        "Add all the parents of each child. One of them is the variable itself: leave that one out.",
    ],
)
mistake = Mistakes(grader, markov_blanket)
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


def going_on(step: Callable[[Network, set[str]], set[str]]) -> Callable[..., set[str]]:
    """Make a mistake that adds to the blanket everything that repeating `step` reaches."""

    def blanket(network: Network, variable: str) -> set[str]:
        reached = step(network, {variable})
        while more := step(network, reached) - reached:
            reached |= more
        return markov_blanket(network, variable) | reached

    return blanket


PARENTS = "*network[variable][0]"
BLANKET = f"{PARENTS}, *children, *their_parents"
FAMILIES = "*(name for child in children for name in (child, *network[child][0]))"
SIBLINGS = "*(sibling for parent in network[variable][0] for sibling in _children(network, parent))"

mistake("fellow-parents-left-out", {BLANKET: f"{PARENTS}, *children"})
mistake("parents-only", {BLANKET: PARENTS})
mistake("parents-left-out", {BLANKET: "*children, *their_parents"})
mistake("children-left-out", {BLANKET: f"{PARENTS}, *their_parents"})
mistake("siblings-for-fellow-parents", {"*their_parents": SIBLINGS})
mistake("siblings-included", {BLANKET: f"{BLANKET}, {SIBLINGS}"})
mistake("ancestors-included", going_on(above))
mistake("descendants-included", going_on(below))
mistake("name-split-into-letters", {"*children": "*''.join(children)"})
mistake("names-repeated", {f"{{{BLANKET}}} - {{variable}}": f"[v for v in ({PARENTS}, {FAMILIES}) if v != variable]"})
mistake("includes-itself", {"- {variable}": ["", "| {variable}"]})
mistake("removes-what-is-absent", {"return {": "set(their_parents).remove(variable); return {"})
grader.also_right(lambda *args: sorted(markov_blanket(*args), reverse=True))
