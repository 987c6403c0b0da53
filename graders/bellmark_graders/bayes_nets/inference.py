"""The cases and mistakes that the two exercises of exact inference share."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_graders.bayes_nets import networks
from bellmark_graders.bayes_nets.networks import State, any_network, wired
from bellmark_graders.impossible import add_impossible_evidence_mistakes, normalised

Factor = tuple[list[str], Any]


def asked(rng: Generator, network: Network, query: str, observed: list[str]) -> Call:
    state = generate.possible_state(rng, network)
    return call(network=network, query=query, evidence={name: state[name] for name in state if name in observed})


def small_networks(rng: Generator) -> Iterator[Call]:
    """Up to the limits of enumeration."""
    yield asked(rng, network := any_network(rng, 1), next(iter(network)), [])
    shapes: list[tuple[int, int, dict[str, list[int]]]] = [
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


def multiplied(first: Factor, second: Factor) -> Factor:
    scope = list(dict.fromkeys(first[0] + second[0]))
    operands = first[1], [*map(scope.index, first[0])], second[1], [*map(scope.index, second[0])]
    return scope, np.einsum(*operands, range(len(scope)))


def summed(name: str, factors: list[Factor], reduce: Callable[..., Any] = np.sum) -> list[Factor]:
    scope, table = functools.reduce(multiplied, factors)
    return [([v for v in scope if v != name], reduce(table, axis=scope.index(name)))]


def weights(
    network: Network,
    query: str,
    evidence: State,
    eliminate: Callable[[str, list[Factor]], list[Factor]] = summed,
    counts: Callable[[str], bool] = lambda name: True,
) -> Any:
    """P(query, evidence), by elimination with the children first. `counts` says whose tables are used."""
    factors = [
        (
            [v for v in (*above, name) if v not in evidence],
            table[(*(evidence.get(v, np.s_[:]) for v in (*above, name)),)],
        )
        for name, (above, table) in network.items()
        if counts(name)
    ]
    for name in reversed(generate.parents_first(network)):
        if name != query and name not in evidence:
            used = [factor for factor in factors if name in factor[0]]
            factors = [factor for factor in factors if name not in factor[0]] + eliminate(name, used)
    return functools.reduce(multiplied, factors)[1]


def eliminating(eliminate: Callable[[str, list[Factor]], list[Factor]]) -> Callable[..., Any]:
    return lambda network, query, evidence: normalised(weights(network, query, evidence, eliminate))


def reducing(reduce: Callable[..., Any]) -> Callable[..., Any]:
    return eliminating(lambda name, factors: summed(name, factors, reduce))


exact = eliminating(summed)


def add_mistakes(grader: Grader) -> None:
    networks.add_traits(grader)
    add_impossible_evidence_mistakes(grader, weights)
    grader.mistake(
        "not-normalised",
        "You return P(query and evidence), which does not sum to 1. Divide by the probability of the evidence.",
        weights,
    )
    grader.mistake(
        "ignores-evidence",
        "The evidence never enters your answer. An observed variable keeps its value: do not sum over it.",
        lambda network, query, evidence: exact(network, query, {}),
    )
    grader.mistake(
        "observed-tables-left-out",
        "You leave out the observed variables' own tables, so evidence informs their children but never their parents. "
        "How likely an observation was is what tells of its causes.",
        lambda network, query, seen: normalised(weights(network, query, seen, counts=lambda name: name not in seen)),
    )
    grader.mistake(
        "zero-taken-for-unobserved",
        "A variable that is observed to be 0 is treated as unobserved. Ask if it is in `evidence`, not if it is true.",
        lambda network, query, seen: exact(network, query, {name: value for name, value in seen.items() if value}),
    )
    grader.mistake(
        "max-for-sum",
        "You keep the likeliest values of the other variables. All their values are possible, so add over them.",
        reducing(np.max),
    )
    grader.mistake(
        "assumes-two-values",
        "You try only the values 0 and 1. A variable has as many values as the last axis of its table is long.",
        lambda network, query, seen: normalised(
            weights(network, query, seen, lambda name, factors: summed(name, factors, first_two))[:2]
        ),
        reducing(first_two),
        lambda *args: normalised(weights(*args)[:2]),
    )
    grader.mistake(
        "constant-factors-dropped",
        "You drop factors that do not bear on the query. They cancel in normalising, unless one is 0: "
        "then the evidence is impossible, and you must raise ValueError.",
        lambda network, query, seen: exact({name: network[name] for name in connected(network, query)}, query, seen),
        lambda net, query, seen: normalised(
            weights(net, query, seen, counts=lambda name: name not in seen or bool(net[name][0]))
        ),
        without_constants(summed),
        without_constants(lambda name, factors: [factor for factor in summed(name, factors) if factor[0]]),
    )
    grader.mistake(
        "parents-in-wrong-order",
        networks.PARENT_ORDER,
        *(lambda network, query, seen, see=see: exact(see(network), query, seen) for see in networks.MISREAD_PARENTS),
    )


def connected(network: Network, query: str) -> list[str]:
    found, families = {query}, [{name, *above} for name, (above, _) in network.items()]
    while (more := found.union(*(family for family in families if family & found))) != found:
        found = more
    return [name for name in network if name in found]


def without_constants(eliminate: Callable[[str, list[Factor]], list[Factor]]) -> Callable[..., Any]:
    """Leaves out the tables in which every variable is observed."""
    return lambda network, query, seen: normalised(
        weights(network, query, seen, eliminate, lambda name: not {name, *network[name][0]} <= set(seen))
    )


def first_two(table: np.ndarray, axis: int) -> Any:
    return table.take([0, 1], axis).sum(axis)
