"""What the two samplers that draw parents first share: their law, their networks and their mistakes."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Chain, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_graders.bayes_nets import drawing, networks
from bellmark_graders.bayes_nets.networks import State
from bellmark_graders.mistakes import Mistakes

Change = Callable[[Network], Network]
# Faulty ways of drawing show best on uneven rows. They give what is left to the last value, so that is the rarest.
UNEVEN: Network = {"A": ((), np.array([0.3, 0.5, 0.16, 0.04]))} | dict.fromkeys("CDE", ((), np.array([0.7, 0.3])))


def law(network: Network, evidence: State, count: int) -> Any:
    """Give the law of `count` samples. Every order that puts parents first gives the same, so any will do here."""
    order = [name for name in generate.parents_first(network) if name not in evidence]
    return Chain.law(dict.fromkeys(order, 0) | evidence, count, [(name, *network[name]) for name in order])


def lively(rng: Generator, size: int, style: str | list[str] = "peaked", **shape: Any) -> Network:
    """Make a network that shows a wrong row: its roots have even odds, and each other row has one likely value."""
    network = networks.any_network(rng, size, style, **shape)
    return {name: (up, table if up else np.full(len(table), 1 / len(table))) for name, (up, table) in network.items()}


def telling_networks(rng: Generator) -> Iterator[Network]:
    # Each variable is one more than its parent, and the dict lists the children first, then the parents first.
    names, turn = generate.names(rng, 4), np.roll(np.eye(3), 1, axis=1)
    chain: Network = {names[0]: ((), np.array([0.2, 0.4, 0.4]))}
    chain |= {child: ((parent,), turn) for parent, child in itertools.pairwise(names)}
    yield from (dict(reversed(list(chain.items())[:2])), dict(reversed(chain.items())), chain)
    yield networks.tangled(rng, "certain")[0]
    for size, values in (3, 2), (3, 3), (4, 4), (4, 3), (5, 2):
        yield lively(rng, size, parents=[0, 2, 2] if size > 4 else [2], values=[values])
    yield lively(rng, 4, ["zeros", "peaked"])
    yield lively(rng, 5, parents=[4], values=[2, 3])


def flat(rng: Generator, size: int) -> Network:
    """Make unrelated variables with even odds, on which any dependence between draws shows best."""
    return {name: ((), np.full(4, 0.25)) for name in generate.names(rng, size, "letters")}


def each_table(change: Callable[[np.ndarray], Any]) -> Change:
    return lambda network: {name: (above, change(table)) for name, (above, table) in network.items()}


def undrawn_parents_are_zero(network: Network) -> Network:
    changed: Network = {}
    for name, (above, table) in network.items():
        row = tuple(slice(None) if parent in changed else 0 for parent in above)
        changed[name] = tuple(parent for parent in above if parent in changed), table[row]
    return changed


# Mistakes that amount to sampling rightly from another network.
WRONG_TABLES: list[tuple[str, Change]] = [
    ("likeliest-value", each_table(drawing.likeliest)),
    ("ignores-probabilities", each_table(drawing.evenly)),
    ("ignores-parents", each_table(lambda t: np.full(t.shape, t.reshape(-1, t.shape[-1])[0]))),
    ("ignores-parents", each_table(lambda t: np.full(t.shape, t.reshape(-1, t.shape[-1]).mean(axis=0)))),
    ("assumes-two-values", each_table(drawing.zero_or_else_one)),
    ("assumes-two-values", each_table(drawing.one_or_else_zero)),
    ("not-cumulative", each_table(drawing.new_number_for_each)),
    ("not-cumulative", each_table(drawing.one_number_for_all)),
]
NOT_A_ROW = "ValueError: (p must be 1-dimensional|a must be a positive integer unless no samples)"


def add_mistakes(mistake: Mistakes) -> None:
    for misread in networks.MISREAD_PARENTS:
        mistake.misreads("parents-in-wrong-order", network=misread)
    mistake.misreads("own-seed", rng=lambda: np.random.default_rng(0), symptom="same-each-call")
    mistake("children-before-parents", {"_parents_first(network)": "list(network)"}, symptom="KeyError: '")
    mistake("not-one-row", {"tuple(sample": "list(sample"}, symptom=NOT_A_ROW)


def in_bulk(network: Network, evidence: State, count: int, rng: Generator) -> list[tuple[State, float]]:
    """Draw weighted samples in another right way: all at once, by inverting the cumulative distribution."""
    columns: dict[str, np.ndarray] = {}
    weights = np.ones(count)
    for name in generate.parents_first(generate.shuffled_keys(rng, network)):
        above, table = network[name]
        rows: Any = table[tuple(columns[parent] for parent in above)]
        if name in evidence:
            columns[name], weights = np.full(count, evidence[name]), weights * rows[..., evidence[name]]
        else:
            columns[name] = (rng.random((count, 1)) >= rows.cumsum(axis=-1)[..., :-1]).sum(axis=1)
    samples = zip(*(column.tolist() for column in columns.values()))
    return [(dict(zip(columns, values)), weight) for values, weight in zip(samples, weights.tolist())]
