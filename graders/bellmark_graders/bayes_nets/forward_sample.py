"""Draws from a network's joint. Each value is judged by its table's row, given the sample's own parents."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import RNG, Call, Chain, Grader, call
from bellmark_exercises.bayes_nets import Network
from bellmark_graders.bayes_nets import networks, sampling
from bellmark_graders.bayes_nets.networks import State
from bellmark_solutions.bayes_nets import forward_sample

grader = Grader(
    forward_sample,
    judge=Chain(step="sample"),
    expect=lambda network, count, rng: sampling.law(network, {}, count),
    hints=[
        "First put the variables in an order in which each comes after its parents. `graphlib` can do that.",
        "For each sample start a new dict. The parents' values in it pick a row of the table; draw from that row.",
    ],
)
grader.example(call(networks.RAIN, 5, RNG))
networks.add_traits(grader)


@grader.cases("each variable follows its parents", weight=2)
def following(rng: Generator) -> Iterator[Call]:
    yield from (call(network, 15, RNG) for network in sampling.telling_networks(rng))
    network = sampling.lively(rng, 3)
    first = call(network=network, count=4, rng=RNG)
    yield from first.varied(network=networks.with_tables(rng, network, "peaked"), count=1)


@grader.cases("each variable follows its parents", hidden=False)
def largest(rng: Generator) -> Iterator[Call]:
    yield call(sampling.lively(rng, 40, values=[2], parents=[1]), 2, RNG)


@grader.cases("fair and independent draws")
def fair(rng: Generator) -> Iterator[Call]:
    yield call(networks.any_network(rng, 3, values=[2, 3]), 80, RNG)
    # In short calls it shows when the samples are spread more evenly than chance would have them.
    yield call(sampling.flat(rng, 8), 4, RNG).repeated(10)
    yield call(sampling.flat(rng, 10), 20, RNG)


@grader.cases("fair and independent draws", hidden=False)
def long_run(rng: Generator) -> Iterator[Call]:
    yield call({"A": ((), sampling.UNEVEN)}, 1000, RNG)


@grader.also_right
def in_bulk(network: Network, count: int, rng: Generator) -> list[State]:
    return [sample for sample, _ in sampling.in_bulk(network, {}, count, rng)]


def add(name: str, advice: str, change: sampling.Change) -> None:
    grader.mistake(
        name,
        advice,
        lambda network, count, rng: forward_sample(change(network), count, rng),
        expect=lambda network, count, rng: sampling.law(change(network), {}, count),
    )


for name, advice, changes in sampling.WRONG_TABLES:
    for change in changes:
        add(name, advice, change)
for change in networks.MISREAD_PARENTS:
    add("parents-in-wrong-order", networks.PARENT_ORDER, change)
add("children-before-parents", sampling.DICT_ORDER, sampling.undrawn_parents_are_zero)
sampling.add_crashes(grader, forward_sample)
grader.mistake(
    "one-dict-reused",
    sampling.ALIASED,
    lambda network, count, rng: in_bulk(network, 1, rng) * count,
    symptom="aliased",
)
grader.mistake(
    "own-seed",
    sampling.FIXED_SEED,
    lambda network, count, rng: in_bulk(network, count, np.random.default_rng(0)),
    symptom="same-each-call",
)
grader.mistake(
    "one-sample-copied",
    "All the samples of a call are the same. Draw each afresh, and do not seed a generator in between.",
    lambda network, count, rng: [dict(sample) for sample in in_bulk(network, 1, rng) * count],
    symptom="same-each-step",
)
grader.mistake(
    "returns-one-sample",
    "You return a single dict. The task asks for a list of `count` of them.",
    lambda network, count, rng: in_bulk(network, 1, rng)[0],
    symptom="one-state",
)
