"""The cases and mistakes that the two exercises of exact inference share."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, call, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_graders.bayes_nets import networks
from bellmark_graders.bayes_nets.networks import State, any_network, wired
from bellmark_graders.evidence import add_evidence_mistakes
from bellmark_graders.mistakes import Mistakes


def asked(rng: Generator, network: Network, query: str, observed: list[str]) -> Call:
    state = generate.possible_state(rng, network)
    return call(network=network, query=query, evidence={name: state[name] for name in state if name in observed})


def small_networks(rng: Generator) -> Iterator[Call]:
    """Make networks up to the largest that enumeration must handle."""
    shapes: list[tuple[int, int, dict[str, list[int]]]] = [
        (1, 0, {}),
        (3, 1, {"parents": [0]}),
        (3, 2, {"values": [4]}),
        (4, 0, {"values": [2, 3]}),
        (4, 2, {"values": [3], "parents": [2]}),
        (5, 2, {"values": [2, 3], "parents": [4]}),
        (10, 3, {"values": [2]}),
    ]
    for size, observed, shape in shapes:
        network = any_network(rng, size, "mixed", **shape)
        query, *others = generate.shuffled(rng, list(network))
        yield asked(rng, network, query, others[:observed])
    network, (a, b, c, effect) = networks.tangled(rng)
    first = call(network=network, query=a, evidence={effect: 1, c: 0})
    yield from first.varied(evidence={effect: 0, c: 0}, query=b, network=networks.with_tables(rng, network))


def unlikely_evidence(rng: Generator) -> Iterator[Call]:
    # B and C copy A, and D stands apart. They can never differ, whichever variable is asked about.
    network, (a, b, c, d) = wired(rng, [[], [0], [0], []])
    network |= dict.fromkeys([b, c], ((a,), np.eye(2)))
    yield from (call(network, query, {b: 1, c: value}) for query in (a, d) for value in (0, 1))
    yield call(network, c, {a: 0, b: 1})
    yield call(network | {d: ((), np.array([0.0, 1.0]))}, a, {d: 0})
    network = any_network(rng, 4, "zeros", values=[3])
    yield asked(rng, network, next(iter(network)), list(network)[2:])
    for count in 2, 8:
        network, signs = networks.rare_signs(rng, count)
        yield call(network, "Cause", signs)


def ignoring(network: Network, names: Iterable[str]) -> Network:
    """Replace these variables' tables by 1s, which is the same as leaving them out of every product."""
    return network | {name: (network[name][0], np.ones_like(network[name][1])) for name in names}


def without_observed_roots(network: Network, evidence: State) -> Network:
    return ignoring(network, [name for name in evidence if not network[name][0]])


def without_constants(network: Network, evidence: State) -> Network:
    return ignoring(network, [name for name in evidence if set(network[name][0]) <= set(evidence)])


def near_query(network: Network, query: str, evidence: State) -> Network:
    """Ignore each table that no chain of unobserved variables links to the query."""
    scopes = {name: {name, *parents} - set(evidence) for name, (parents, _) in network.items()}
    linked = {query}
    for _ in network:
        linked = linked.union(*(scope for scope in scopes.values() if scope & linked))
    return ignoring(network, [name for name in network if not scopes[name] & linked])


def add_mistakes(mistake: Mistakes) -> None:
    add_evidence_mistakes(mistake)
    mistake.misreads("observed-tables-left-out", network=lambda network, evidence: ignoring(network, evidence))
    for change in without_observed_roots, without_constants, near_query:
        mistake.misreads("constant-factors-dropped", network=change)
    mistake.misreads("constant-factors-dropped", network=lambda network, query: near_query(network, query, {}))
    for misread in networks.MISREAD_PARENTS:
        mistake.misreads("parents-in-wrong-order", network=misread)
