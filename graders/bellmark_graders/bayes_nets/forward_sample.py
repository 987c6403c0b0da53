"""Draws from a network's joint. Each value is judged by its table's row, given the sample's own parents."""

from collections.abc import Iterator

from numpy.random import Generator

from bellmark import RNG, Call, Chain, Grader, call
from bellmark_graders.bayes_nets import networks, sampling
from bellmark_graders.mistakes import Mistakes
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
mistake = Mistakes(grader, forward_sample)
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
    # Short calls show samples that are spread more evenly than chance would spread them.
    yield call(sampling.flat(rng, 8), 4, RNG).repeated(10)
    yield call(sampling.flat(rng, 10), 20, RNG)


@grader.cases("fair and independent draws", hidden=False)
def long_run(rng: Generator) -> Iterator[Call]:
    yield call(sampling.UNEVEN, 1000, RNG)


grader.also_right(lambda network, count, rng: [sample for sample, _ in sampling.in_bulk(network, {}, count, rng)])

sampling.add_mistakes(mistake)
for name, change in sampling.WRONG_TABLES:
    mistake.misreads(name, network=change)
mistake.misreads("children-before-parents", network=sampling.undrawn_parents_are_zero)
mistake("one-dict-reused", {" for _ in range(count)]": "] * count"}, symptom="aliased")
COPIES = {"[_drawn(": "[dict(one) for one in [_drawn(", "rng) for _": "rng)] for _"}
mistake("one-sample-copied", COPIES, symptom="same-each-step")
mistake("returns-one-sample", {"range(count)]": "range(count)][0]"}, symptom="one-state")
