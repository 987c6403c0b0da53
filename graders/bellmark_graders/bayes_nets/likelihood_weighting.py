"""Weighted draws, given evidence. The draws are judged by distribution, and each weight from its own sample."""

import itertools
import math
import operator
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
        "Start from forward sampling. Only the treatment of an observed variable changes.",
        "An observed variable is not drawn. Give it its value, and multiply the weight by that entry of its row.",
        "Each sample starts with a new dict, and with a weight of 1.",
    ],
)
grader.example(call(networks.RAIN, {"Wet": 1}, 5, RNG))
networks.add_traits(grader)


def case(rng: Generator, network: Network, observed: list[str], count: int) -> Call:
    state = generate.possible_state(rng, network)
    evidence = {name: state[name] for name in state if name in observed}
    return call(network=network, evidence=evidence, count=count, rng=RNG)


@grader.cases("weights", weight=2)
def weights(rng: Generator) -> Iterator[Call]:
    for parents, observed in (
        ([[], [0]], [0]),
        ([[], [0], [0]], [1, 2]),
        ([[], [0], [1]], [0, 2]),
        ([[], [0], [1], [2, 0]], [1, 3]),
        ([[], [0], [1, 0], [2]], [0, 1, 3]),
    ):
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
    yield call({"A": ((), sampling.UNEVEN), "B": (("A",), np.stack([1 - fit, fit], axis=1))}, {"B": 1}, 1000, RNG)


def entries(network: Network, names: Any, sample: State) -> list[float]:
    return [network[name][1][tuple(sample[v] for v in (*network[name][0], name))] for name in names]


def add_wrong_network(name: str, advice: str, change: sampling.Change, observed_too: bool) -> None:
    def seen(network: Network, evidence: State) -> Network:
        return change(network) | {name: network[name] for name in evidence if not observed_too}

    grader.mistake(
        name,
        advice,
        lambda network, evidence, count, rng: likelihood_weighting(seen(network, evidence), evidence, count, rng),
        expect=lambda network, evidence, count, rng: law(seen(network, evidence), evidence, count, rng),
    )


def add_wrong_factors(name: str, advice: str, weighed: Callable[[Network, State], list[str]]) -> None:
    grader.mistake(
        name,
        advice,
        lambda network, evidence, count, rng: [
            (sample, math.prod(entries(network, weighed(network, evidence), sample)))
            for sample, _ in in_bulk(network, evidence, count, rng)
        ],
        expect=lambda network, evidence, count, rng: law(network, evidence, count, rng, weighed(network, evidence)),
    )


def add_symptom(name: str, symptom: str, advice: str, spoil: Callable[..., Any]) -> None:
    """`spoil` takes the right samples, their weights, the network and the evidence."""
    grader.mistake(
        name, advice, lambda *args: spoil(*map(list, zip(*in_bulk(*args))), args[0], args[1]), symptom=symptom
    )


grader.also_right(in_bulk)
for name, advice, changes in sampling.WRONG_TABLES:
    for change in changes:
        add_wrong_network(name, advice, change, observed_too=False)
for change in networks.MISREAD_PARENTS:
    add_wrong_network("parents-in-wrong-order", networks.PARENT_ORDER, change, observed_too=True)
add_wrong_factors(
    "weight-of-whole-sample",
    "Your weight includes the drawn variables' entries. How often they are drawn already accounts for those.",
    lambda network, evidence: list(network),
)
add_wrong_factors(
    "weighs-drawn-variables",
    "You weigh by the variables that were drawn. The weight makes up for those that were not: the observed ones.",
    lambda network, evidence: [name for name in network if name not in evidence],
)
add_wrong_factors(
    "unweighted",
    "Every weight is 1. A sample must count for less when it makes the evidence unlikely.",
    lambda network, evidence: [],
)
add_wrong_factors(
    "observed-roots-not-weighed",
    "An observed variable without parents is missing from your weight. Its prior counts like any other entry.",
    lambda network, evidence: [name for name in evidence if network[name][0]],
)
add_symptom(
    "weights-normalised",
    "normalised",
    "You scale the weights to sum to 1. Return them as they are: their mean estimates P(evidence).",
    lambda samples, weights, *_: list(zip(samples, np.divide(weights, sum(weights) or 1))),
)
add_symptom(
    "weight-not-reset",
    "running",
    "Each weight carries on from the sample before. Start every sample with a weight of 1.",
    lambda samples, weights, *_: list(zip(samples, itertools.accumulate(weights, operator.mul))),
)
add_symptom(
    "log-weights",
    "logarithms",
    "You return the logarithms of the weights. Turn them back before you return.",
    lambda samples, weights, *_: list(zip(samples, np.log(weights))),
)
add_symptom(
    "adds-entries",
    "summed",
    "You add the observed variables' entries. The weight is their product.",
    lambda samples, _, network, evidence: [(each, sum(entries(network, evidence, each))) for each in samples],
)
add_symptom(
    "one-observation-only",
    "one-factor",
    "Only one observed variable counts in your weight. Multiply each entry in, rather than replacing the weight.",
    lambda samples, _, network, seen: [(each, math.prod(entries(network, seen, each)[-1:])) for each in samples],
)
add_symptom(
    "zero-weights-dropped",
    "zeros-dropped",
    "You leave out the samples of weight 0. Return them too, so that there are always `count` pairs.",
    lambda samples, weights, *_: [pair for pair in zip(samples, weights) if pair[1]],
)
add_symptom(
    "too-few-samples",
    "too-few-steps",
    "You return fewer than `count` pairs. No sample is ever rejected: does your loop run to its end?",
    lambda samples, weights, *_: list(zip(samples, weights))[:1],
)
add_symptom(
    "evidence-left-out",
    "fixed-left-out",
    "Your samples lack the observed variables. Each dict has every variable's value.",
    lambda samples, weights, _, seen: [({v: s[v] for v in s if v not in seen}, w) for s, w in zip(samples, weights)],
)
add_symptom("one-dict-reused", "aliased", sampling.ALIASED, lambda samples, ws, *_: [(samples[-1], w) for w in ws])
add_symptom(
    "two-lists",
    "two-lists",
    "You return the samples and the weights as two lists. The task asks for one list of pairs.",
    lambda samples, weights, *_: (samples, weights),
)
add_symptom(
    "weight-first",
    "weight-first",
    "Your pairs are (weight, sample). The sample comes first.",
    lambda samples, weights, *_: list(zip(weights, samples)),
)
grader.mistake(
    "draws-evidence",
    "You draw the observed variables too. They always take their observed values; the weight makes up for that.",
    lambda network, evidence, count, rng: in_bulk(network, {}, count, rng),
    symptom="fixed-changed",
)
grader.mistake(
    "zero-taken-for-unobserved",
    "A variable that is observed to be 0 is treated as unobserved. Ask if it is in `evidence`, not if it is true.",
    lambda network, seen, count, rng: in_bulk(network, {v: seen[v] for v in seen if seen[v]}, count, rng),
    expect=lambda network, evidence, count, rng: law(network, {v: x for v, x in evidence.items() if x}, count, rng),
)
grader.mistake(
    "own-seed",
    sampling.FIXED_SEED,
    lambda network, evidence, count, rng: in_bulk(network, evidence, count, np.random.default_rng(0)),
    symptom="same-each-call",
)
sampling.add_crashes(grader, likelihood_weighting)
