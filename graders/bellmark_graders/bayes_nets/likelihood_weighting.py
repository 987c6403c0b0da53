"""Weighted draws, given evidence. The draws are judged by distribution, and each weight from its own sample."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import RNG, Call, Grader, Tolerance, call, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_exercises.judges.weighted import Weighted
from bellmark_graders.bayes_nets import networks, sampling
from bellmark_graders.bayes_nets.networks import State
from bellmark_graders.bayes_nets.sampling import in_bulk
from bellmark_graders.evidence import without_zeros
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.bayes_nets import likelihood_weighting


def law(network: Network, evidence: State, count: int, rng: object, weighed: list[str] | None = None) -> Any:
    factors = [([*network[name][0], name], network[name][1]) for name in (evidence if weighed is None else weighed)]
    return sampling.law(network, evidence, count), factors


grader = Grader(
    likelihood_weighting,
    judge=Weighted(step="sample"),
    expect=law,
    tolerance=Tolerance(absolute=0),
    builds_on=["forward_sample"],
    hints=[
        "Start from forward sampling. Only the step for an observed variable is different.",
        "An observed variable is not drawn. Give it its value, and multiply the weight by that entry of its row.",
        "Each sample starts with a new dict, and with a weight of 1.",
    ],
)
mistake = Mistakes(grader, likelihood_weighting)
grader.example(call(networks.RAIN, {"Wet": 1}, 5, RNG))
networks.add_traits(grader)


def case(rng: Generator, network: Network, observed: list[str], count: int) -> Call:
    state = generate.possible_state(rng, network)
    evidence = {name: state[name] for name in state if name in observed}
    return call(network=network, evidence=evidence, count=count, rng=RNG)


@grader.cases("weights", weight=2)
def weights(rng: Generator) -> Iterator[Call]:
    shapes: list[list[list[int]]] = [[[], [0]], [[], [0], [0]], [[], [0], [1], [2, 0]], [[], [0], [1, 0], [2]]]
    for parents, observed in zip(shapes, [[0], [1, 2], [1, 3], [0, 1, 3]]):
        network, names = networks.wired(rng, parents, [3], "mixed" if len(parents) > 3 else "round")
        yield case(rng, network, [names[i] for i in observed], 12)
    network, (*_, effect) = networks.tangled(rng)
    first = call(network=network, evidence={effect: 0}, count=12, rng=RNG)
    yield from first.varied(evidence={effect: 1}, network=networks.with_tables(rng, network), count=1)


@grader.cases("zero and tiny weights")
def extremes(rng: Generator) -> Iterator[Call]:
    network, (a, b, c) = networks.wired(rng, [[], [0], [1]], [3])
    network |= {a: ((), np.array([0.4, 0.3, 0.3])), b: ((a,), np.array([[0, 1, 0], [0, 0.6, 0.4], [0, 0.8, 0.2]]))}
    network[c] = (b,), np.eye(3)[::-1]
    yield from (call(network, {b: value}, 30, RNG) for value in (2, 0))
    # Every weight is 0 from the start, and the rest must still be drawn fairly.
    network, (a, *_) = networks.wired(rng, [[], [0], [0], [0]], [4], "uniform")
    yield call(network | {a: ((), np.array([0.5, 0.5, 0, 0]))}, {a: 2}, 25, RNG)
    for count in 2, 39:
        yield call(*networks.rare_signs(rng, count), 3, RNG)


@grader.cases("each variable follows its parents", weight=2)
def following(rng: Generator) -> Iterator[Call]:
    for i, network in enumerate(sampling.telling_networks(rng)):
        # Nothing is observed, or a variable that has children, whose draws must then follow the observed value.
        observed = generate.parents_first(network)[1:2] if i % 2 and i != 3 else []
        yield case(rng, network, observed, 12)


@grader.cases("fair and independent draws")
def fair(rng: Generator) -> Iterator[Call]:
    network = networks.any_network(rng, 4, values=[2, 3])
    yield case(rng, network, generate.parents_first(network)[2:3], 60)
    yield call(sampling.flat(rng, 8), {}, 4, RNG).repeated(10)
    yield call(sampling.flat(rng, 10), {}, 20, RNG)


@grader.cases("fair and independent draws", hidden=False)
def long_run(rng: Generator) -> Iterator[Call]:
    # The evidence favours the rare values and rules out the commonest, but must not sway the draws.
    fit = np.array([0.4, 0, 0.8, 0.95])
    yield call(sampling.UNEVEN | {"B": (("A",), networks.yes_or_no(fit))}, {"B": 1}, 1000, RNG)


def for_unobserved(change: sampling.Change) -> Callable[[Network, State], Network]:
    return lambda network, evidence: change(network) | {name: network[name] for name in evidence}


def weighs(name: str, weighed: Callable[[Network, State], list[str]]) -> None:
    """Add a mistake whose weight is the product of the entries of the variables that `weighed` lists."""

    def sampler(network: Network, evidence: State, count: int, rng: Generator) -> Any:
        tables = [(network[name][1], (*network[name][0], name)) for name in weighed(network, evidence)]
        samples = [sample for sample, _ in in_bulk(network, evidence, count, rng)]
        return [(each, math.prod(table[tuple(map(each.get, axes))] for table, axes in tables)) for each in samples]

    mistake(name, sampler, expect=lambda **args: law(**args, weighed=weighed(args["network"], args["evidence"])))


sampling.add_mistakes(mistake)
for name, change in sampling.WRONG_TABLES:
    mistake.misreads(name, network=for_unobserved(change))
mistake.misreads("zero-taken-for-unobserved", evidence=without_zeros)

weighs("weight-of-whole-sample", lambda network, evidence: list(network))
weighs("weighs-drawn-variables", lambda network, evidence: [name for name in network if name not in evidence])
weighs("unweighted", lambda network, evidence: [])
weighs("observed-roots-not-weighed", lambda network, evidence: [name for name in evidence if network[name][0]])

PAIRS = "list(zip(samples, weights))"
mistake("weights-normalised", {PAIRS: "list(zip(samples, weights / np.sum(weights)))"}, symptom="normalised")
mistake("weight-not-reset", {PAIRS: "list(zip(samples, np.cumprod(weights)))"}, symptom="running")
mistake("log-weights", {PAIRS: "list(zip(samples, np.log(weights)))"}, symptom="logarithms")
mistake("adds-entries", {"math.prod": "sum"}, symptom="summed")
mistake("one-observation-only", {"list(evidence)": "list(evidence)[-1:]"}, symptom="one-factor")
mistake("zero-weights-dropped", {PAIRS: f"[pair for pair in {PAIRS} if pair[1]]"}, symptom="zeros-dropped")
mistake("too-few-samples", {PAIRS: f"{PAIRS}[:1]"}, symptom="too-few-steps")
mistake("two-lists", {PAIRS: "samples, weights"}, symptom="two-lists")
mistake("weight-first", {PAIRS: "list(zip(weights, samples))"}, symptom="weight-first")
mistake("one-dict-reused", {"zip(samples": "zip(samples[-1:] * count"}, symptom="aliased")
DRAWN_ONLY = "zip([{name: sample[name] for name in unobserved} for sample in samples]"
mistake("evidence-left-out", {"zip(samples": DRAWN_ONLY}, symptom="fixed-left-out")
mistake("draws-evidence", {" if name not in evidence": ""}, symptom="fixed-changed")
grader.also_right(in_bulk)
