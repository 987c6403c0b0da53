"""Gibbs sampling. Each draw is judged by its exact conditional, given the student's own chain so far."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import RNG, Call, Chain, Grader, call, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_exercises.pictures import reasoning
from bellmark_graders.bayes_nets.gibbs_variants import Variant, add_mistakes
from bellmark_graders.bayes_nets.networks import LEAST, RAIN, add_traits, with_tables, yes_or_no
from bellmark_graders.bayes_nets.sampling import flat
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.bayes_nets import gibbs_sample

grader = Grader(
    gibbs_sample,
    judge=Chain(step="sweep"),
    expect=Variant().law,
    builds_on=["joint_probability"],
    picture=reasoning.gibbs_estimate,
    hints=[
        "Keep one dict of every variable's current value. To redraw a variable, try each of its values in that dict.",
        "A value's weight is the product of the variable's own table entry and the entry of each of its children.",
        "Normalise the weights, draw one value, and store it at once. After the sweep, append a copy of the dict.",
    ],
)
grader.example(call(RAIN, {"Wet": 1}, {"Rain": 0}, 5, RNG))
add_traits(grader)
grader.also_right(Variant())
add_mistakes(Mistakes(grader, gibbs_sample))
NEAR_COPY = np.where(np.eye(2) > 0, 1 - LEAST, LEAST)


def chain(rng: Generator, network: Network, observed: list[str], sweeps: int) -> Call:
    state = generate.possible_state(rng, network)
    evidence = {name: state.pop(name) for name in observed}
    return call(network=network, evidence=evidence, start=state, sweeps=sweeps, rng=RNG)


def restless(rng: Generator, size: int, observed: int, style: str | list[str], **shape: list[int]) -> Call:
    """Make a case with nearly deterministic tables, in which the chain still moves in its second sweep.

    Almost every draw then has one likely value, which depends on the whole blanket and on the order of the visits.
    """
    for _ in range(12):
        names = generate.names(rng, size, generate.pick(rng, list(generate.NAMES)))
        network = generate.network(rng, names, style, least=LEAST, **shape)
        case = chain(rng, network, generate.shuffled(rng, names)[:observed], 3)
        first, second, _ = gibbs_sample(network, case.args["evidence"], case.args["start"], 3, rng)
        if first != second:
            break
    return case


@grader.cases("one unobserved variable")
def single(rng: Generator) -> Iterator[Call]:
    yield chain(rng, generate.network(rng, ["A"], "round"), [], 1).repeated(5)
    for size in 2, 3, 3, 4, 5, 5:
        names = generate.names(rng, size, "letters")
        network = generate.network(rng, names, "peaked", parents=[2, 4], values=[2, 3], least=LEAST)
        yield chain(rng, network, generate.shuffled(rng, names)[1:], 2)
    # Each of A's three children favours another value of A. The fourth wins only if every child counts exactly once.
    fits = np.where(np.eye(4)[:3] > 0, 0.9, [2e-4, 2e-4, 2e-4, 0.01])[:, rng.permutation(4)]
    apart: Network = {f"B{i}": (("A",), yes_or_no(fit)) for i, fit in enumerate(fits)}
    # The same, but each child also has the earlier children as parents, which make no difference to it.
    linked: Network = {}
    for name, (_, table) in apart.items():
        linked[name] = (*linked, "A"), np.tile(table, [2] * len(linked) + [1, 1])
    parent: Network = {"A": ((), np.full(4, 0.25))}
    for network in parent | linked, apart | parent:
        yield call(network, dict.fromkeys(apart, 1), {"A": 0}, 25, RNG)
    # The evidence overturns a strong prior.
    yield call({"A": ((), np.array([0.999, 0.001])), "B": (("A",), NEAR_COPY)}, {"B": 1}, {"A": 0}, 30, RNG)
    # Weights near 1e-230, from 39 unlikely children, beside a value that fits them well but is impossible.
    network = {"Cause": ((), np.append(generate.distribution(rng, 3), 0))}
    unlikely = np.array([*generate.shuffled(rng, [LEAST, 1.3 * LEAST, 2 * LEAST]), 0.9])
    network |= {f"Sign{i}": (("Cause",), yes_or_no(unlikely)) for i in range(39)}
    yield call(generate.shuffled_keys(rng, network), {f"Sign{i}": 1 for i in range(39)}, {"Cause": 0}, 10, RNG)


@grader.cases("whole sweeps", weight=2)
def settling(rng: Generator) -> Iterator[Call]:
    for size, observed in [(2, 0), (3, 0), (3, 1), (4, 0), (4, 1), (5, 1), (5, 2), (6, 2)] * 2:
        yield restless(rng, size, observed, "peaked", values=[2, 2, 3, 4] if size < 5 else [2, 3])
    for _ in range(5):
        yield restless(rng, 4, generate.between(rng, 0, 1), ["zeros", "peaked", "peaked"], values=[3])
    yield restless(rng, 5, 1, "peaked", parents=[4], values=[2, 3])
    yield chain(rng, generate.network(rng, generate.names(rng, 3), "certain"), [], 2)


@grader.cases("whole sweeps")
def coupled(rng: Generator) -> Iterator[Call]:
    # One variable copies the other, so the chain can never leave its start.
    for value in 1, 2:
        copies: Network = {"B": (("A",), np.eye(3)), "A": ((), generate.distribution(rng, 3, "round"))}
        yield call(copies, {}, {"A": value, "B": value}, 1, RNG).repeated(4)
    near_copies: Network = {"A": ((), np.full(2, 0.5)), "B": (("A",), NEAR_COPY)}
    for value in 0, 1:
        yield call(near_copies, {}, {"B": value, "A": 1 - value}, 2, RNG).repeated(8)
    # The evidence flips B in the first sweep. A is B's parent, child or fellow parent, and must flip in the second.
    even, signs = ((), np.full(2, 0.5)), dict.fromkeys("YZ", (("B",), NEAR_COPY))
    links: list[Network] = [
        near_copies,
        {"A": (("B",), NEAR_COPY), "B": even},
        {"A": even, "B": even, "Same": (("B", "A"), np.array([NEAR_COPY[::-1], NEAR_COPY]))},
    ]
    for link in links:
        value = int(rng.integers(2))
        evidence = dict.fromkeys(signs, 1 - value) | {name: 1 for name in link if name == "Same"}
        yield call(link | signs, evidence, {"A": value, "B": value}, 4, RNG)
    # Each draw almost surely moves one step along this staircase, so a wrong order or number of draws shows at once.
    stairs = np.array([[1e-6, 0, 0, 0], [1e-5, 1e-4, 0, 0], [0, 1e-3, 0.01, 0], [0, 0, 0.1, 1]])
    for first, second in ("A", "B"), ("B", "A"):
        network: Network = {name: ((), np.full(4, 0.25)) for name in (first, second)}
        network |= {name: ((first, second), yes_or_no(stairs)) for name in "WXYZ"}
        yield call(network, dict.fromkeys("WXYZ", 1), {second: 0, first: 0}, 3, RNG).repeated(3)


@grader.cases("whole sweeps")
def shortcuts(rng: Generator) -> Iterator[Call]:
    """Catch code that skips updates, or keeps what it computed for an earlier network."""
    # The same names with other arrows.
    root, copy = ((), np.full(3, 1 / 3)), np.eye(3)
    start = {"P": 1, "Q": 1}
    yield call({"P": root, "Q": root}, {}, start, 1, RNG)
    yield call({"P": root, "Q": (("P",), copy)}, {}, start, 12, RNG)
    yield call({"P": (("Q",), copy), "Q": root}, {}, start, 12, RNG)
    # The same names and shapes with other tables, then other evidence.
    first = restless(rng, 4, 1, "peaked", values=[3])
    network = with_tables(rng, first.args["network"], "peaked")
    yield from first.varied(network=network, evidence={name: (v + 1) % 3 for name, v in first.args["evidence"].items()})
    yield forced(rng, 4).repeated(30)


@grader.cases("whole sweeps", hidden=False)
def largest(rng: Generator) -> Iterator[Call]:
    yield forced(rng, 20).repeated(2)
    names = generate.names(rng, 40, "numbered")
    yield chain(rng, generate.network(rng, names, "peaked", values=[2], parents=[1], least=LEAST), [], 1)


def forced(rng: Generator, pairs: int) -> Call:
    """Make a case in which each variable starts at a value of probability 1e-12, so that a skipped update shows."""
    network: Network = {}
    start = {f"X{i}": int(rng.integers(2)) for i in range(pairs)}
    for name, value in start.items():
        prior = np.roll([LEAST, 1 - LEAST], value)
        network |= {name: ((), prior), f"Seen{name}": ((name,), yes_or_no(prior))}
    return call(generate.shuffled_keys(rng, network), {f"Seen{name}": 1 for name in start}, start, 1, RNG)


@grader.cases("fair and independent draws")
def fair(rng: Generator) -> Iterator[Call]:
    names = generate.names(rng, 4)
    yield chain(rng, generate.network(rng, names, "round", values=[2, 3]), names[-1:], 25)
    yield chain(rng, flat(rng, 4), [], 4).repeated(8)


@grader.cases("fair and independent draws", hidden=False)
def long_runs(rng: Generator) -> Iterator[Call]:
    yield chain(rng, flat(rng, 20), [], 21)
    # Each faulty way of drawing shows best on some kind of row: one rare value, several rare ones, or none.
    for row in [0.32, 0.32, 0.32, 0.04], [0.9853, 0.0049, 0.0049, 0.0049]:
        yield chain(rng, {name: ((), rng.permutation(row)) for name in "BA"}, [], 1000)
    yield chain(rng, {name: ((), rng.permutation([0.6, 0.2, 0.2])) for name in "CBA"}, [], 1000)
