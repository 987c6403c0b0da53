"""Networks, and ways of misreading them, that several graders share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Grader, generate
from bellmark_exercises.bayes_nets import Network

State = dict[str, int]
LEAST = 1e-6
RAIN: Network = {"Rain": ((), np.array([0.8, 0.2])), "Wet": (("Rain",), np.array([[0.9, 0.1], [0.1, 0.9]]))}


def add_traits(grader: Grader) -> None:
    grader.trait("the dict lists a child before its parent", lambda network: not parents_come_first(network))
    grader.trait("a variable has several parents", lambda network: any(len(up) > 1 for up, _ in network.values()))
    grader.trait("a variable has more than two values", lambda network: max(sizes(network).values()) > 2)
    grader.trait("a table holds a 0", lambda network: not all(table.all() for _, table in network.values()))


def sizes(network: Network) -> dict[str, int]:
    return {name: table.shape[-1] for name, (_, table) in network.items()}


def parents_come_first(network: Network) -> bool:
    return all(set(above) <= set(list(network)[:i]) for i, (above, _) in enumerate(network.values()))


def any_network(rng: Generator, size: int, style: str | Sequence[str] = "round", **shape: Any) -> Network:
    names = generate.names(rng, size, generate.pick(rng, list(generate.NAMES) if size > 3 else ["letters", "words"]))
    return generate.network(rng, names, style, **shape)


def wired(
    rng: Generator, parents: Sequence[Sequence[int]], values: Sequence[int] = (2,), style: str = "round"
) -> tuple[Network, list[str]]:
    """Make a shuffled network in which variable i has the parents `parents[i]`. Give it and the variables' names."""
    names = generate.names(rng, len(parents), generate.pick(rng, ["letters", "words", "nested"]))
    size = [generate.pick(rng, values) for _ in names]
    network = {
        names[i]: (tuple(names[j] for j in above), generate.table(rng, [size[j] for j in (*above, i)], style, LEAST))
        for i, above in enumerate(parents)
    }
    return generate.shuffled_keys(rng, network), names


def yes_or_no(chances: np.ndarray) -> np.ndarray:
    """Make the table of a variable with two values, from its chances of being 1."""
    return np.stack([1 - chances, chances], axis=-1)


def with_tables(rng: Generator, network: Network, style: str = "round") -> Network:
    return {name: (above, generate.table(rng, table.shape, style, LEAST)) for name, (above, table) in network.items()}


def rare_signs(rng: Generator, count: int) -> tuple[Network, State]:
    """Make a cause with `count` children, and evidence on them in which each value has a probability near 1e-6."""
    rare = np.array(generate.shuffled(rng, [LEAST, 1.02 * LEAST, 1.05 * LEAST]))
    signs: Network = {f"Sign{i}": (("Cause",), yes_or_no(rare)) for i in range(count)}
    network = signs | {"Cause": ((), generate.distribution(rng, 3, "round"))}
    return generate.shuffled_keys(rng, network), dict.fromkeys(signs, 1)


def _misread(order: Callable[[Network, tuple[str, ...]], list[str]]) -> Callable[[Network], Network]:
    """Make a change to a network, with the same effect as indexing each table with the parents in another `order`.

    Where such an index would be out of range, the row is all zeros.
    """

    def change(network: Network) -> Network:
        changed, size = dict(network), sizes(network)
        for name, (above, table) in network.items():
            used = tuple(order(network, above))
            if used != above:
                padded = np.zeros([4] * len(above) + [size[name]])
                padded[tuple(map(slice, table.shape))] = table
                changed[name] = used, padded[tuple(slice(size[parent]) for parent in used)]
        return changed

    return change


MISREAD_PARENTS = [
    _misread(lambda network, above: list(above[::-1])),
    _misread(lambda network, above: sorted(above)),
    _misread(lambda network, above: [name for name in network if name in above]),
]


def tangled(rng: Generator, style: str = "round") -> tuple[Network, list[str]]:
    """Make three causes and their effect, whose table gives other rows under each of MISREAD_PARENTS."""
    names = sorted(generate.names(rng, 4, "letters"))
    a, b, c, effect = names
    chances = rng.permutation(np.arange(1, 9) / 10) if style == "round" else np.array([0, 0, 0, 1, 1, 1, 0, 1.0])
    network: Network = {effect: ((b, c, a), np.stack([chances, (1 - chances).round(1)], axis=-1).reshape(2, 2, 2, 2))}
    return network | {name: ((), np.array([p, 1 - p])) for name, p in {c: 0.5, a: 0.4, b: 0.75}.items()}, names
