"""Gibbs samplers, right and mistaken. Each can run, and can state the law that its chains follow."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Chain, Grader, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_solutions.bayes_nets import gibbs_sample

State = dict[str, int]
LENIENT = ("any-order", "any-start", "one-per-step")


def product(factors: list[np.ndarray]) -> Any:
    return functools.reduce(np.multiply, factors, np.ones(1))


@dataclass
class Variant:
    """By default, the right sampler."""

    # A variable's weights, from its own factor and those of its children. Its values lie along the last axis.
    weigh: Callable[[np.ndarray, list[np.ndarray]], Any] = lambda own, children: own * product(children)
    # Whether a child counts, given the network, the evidence, the variable and the child.
    counts: Callable[[Network, State, str, str], bool] = lambda *_: True
    # As for Chain.law.
    quirk: Any = None
    restarts: bool = False
    order: Callable[[Network], list[str]] = list

    def kernel(self, network: Network, evidence: State, name: str, fixed: State) -> tuple[str, list[str], np.ndarray]:
        """The variable's weights for all the values of those neighbours that are not `fixed`."""
        children = [c for c, (above, _) in network.items() if name in above and self.counts(network, evidence, name, c)]
        scopes = {node: (*network[node][0], node) for node in (name, *children)}
        sizes = {v: network[v][1].shape[-1] for scope in scopes.values() for v in scope if v == name or v not in fixed}
        axes = [*(v for v in sizes if v != name), name]
        factors = []
        for node, scope in scopes.items():
            factor = network[node][1][tuple(slice(None) if v in sizes else fixed[v] for v in scope)]
            left = [v for v in scope if v in sizes]
            factor = factor.transpose([left.index(v) for v in axes if v in left])
            factors.append(factor.reshape([sizes[v] if v in left else 1 for v in axes]))
        return name, axes[:-1], np.broadcast_to(self.weigh(factors[0], factors[1:]), [sizes[v] for v in axes])

    def law(self, network: Network, evidence: State, start: State, sweeps: int, rng: object) -> Any:
        order = [name for name in self.order(network) if name in start]
        kernels = [
            self.kernel(network, evidence, name, evidence | {v: start[v] for v in order[i:] if self.restarts})
            for i, name in enumerate(order)
        ]
        return Chain.law(evidence | start, sweeps, kernels, self.quirk)

    def __call__(self, network: Network, evidence: State, start: State, sweeps: int, rng: Generator) -> list[State]:
        order = [name for name in self.order(network) if name in start]
        samples = [evidence | ({v: int(rng.integers(2)) for v in start} if self.quirk == "any-start" else start)]
        for _ in range(sweeps):
            state = dict(samples[0 if self.restarts else -1])
            visits = rng.permutation(order).tolist() if self.quirk in ("any-order", "one-per-step") else order
            for name in visits[:1] if self.quirk == "one-per-step" else visits:
                seen = samples[-1] if self.quirk == "simultaneous" else state
                weights = self.kernel(network, evidence, name, seen)[2]
                state[name] = int(rng.choice(len(weights), p=weights / weights.sum()))
            samples.append(state)
        return samples[:-1] if self.quirk == "start-first" else samples[1:]


def likeliest(own: np.ndarray, children: list[np.ndarray]) -> Any:
    weights = own * product(children)
    return np.arange(weights.shape[-1]) == weights.argmax(axis=-1)[..., None]


def one_or_the_other(weights: np.ndarray, value: int) -> np.ndarray:
    """One of 0 and 1 has its right chance, and the other takes all the rest."""
    two = np.zeros(weights.shape)
    two[..., value], two[..., 1 - value] = weights[..., value], np.delete(weights, value, axis=-1).sum(axis=-1)
    return two


def unnormalised(own: np.ndarray, children: list[np.ndarray]) -> Any:
    """A uniform number is compared with the running sum of raw weights, and the last value takes what is left."""
    edges = np.minimum((own * product(children)).cumsum(axis=-1), 1)
    edges[..., -1] = 1
    return np.diff(edges, prepend=0)


def redrawing(threshold: Callable[..., np.ndarray]) -> Callable[[np.ndarray, list[np.ndarray]], Any]:
    """Each value in turn is tried with a new uniform number, and the last takes what is left."""

    def weigh(own: np.ndarray, children: list[np.ndarray]) -> Any:
        weights = own * product(children)
        stop = threshold(weights / weights.sum(axis=-1, keepdims=True).clip(1e-300)).clip(0, 1)
        stop[..., -1] = 1
        return np.diff(1 - (1 - stop).cumprod(axis=-1), prepend=0) * weights.any(axis=-1, keepdims=True)

    return weigh


def is_later(network: Network, evidence: State, name: str, child: str) -> bool:
    return list(network).index(child) > list(network).index(name)


def resampling_evidence(network: Network, evidence: State, start: State, sweeps: int, rng: Generator) -> list[State]:
    return gibbs_sample(network, {}, evidence | start, sweeps, rng)


def reseeding(network: Network, evidence: State, start: State, sweeps: int, rng: Generator) -> list[State]:
    seed, samples = rng.integers(2**32), [start]
    for _ in range(sweeps):
        samples += gibbs_sample(network, evidence, {v: samples[-1][v] for v in start}, 1, np.random.default_rng(seed))
    return samples[1:]


def add_mistakes(grader: Grader) -> None:
    def by_law(name: str, advice: str, *variants: Variant) -> None:
        for variant in variants:
            grader.mistake(name, advice, variant, expect=variant.law, surprises=10 * (variant.quirk in LENIENT))

    by_law(
        "ignores-children",
        "You draw each variable given its parents alone. Its children are evidence about it too: weigh each "
        "candidate value by their tables, looked up with that candidate in place.",
        Variant(lambda own, children: own),
        Variant(lambda own, children: own, order=generate.parents_first),
    )
    by_law(
        "ignores-own-table",
        "You weigh a variable's values by its children alone. Its own table, given its parents, counts too.",
        Variant(lambda own, children: product(children)),
        Variant(lambda own, children: product(children) if children else own),
    )
    by_law(
        "own-table-twice",
        "A variable's own table counts twice in your weights. Each table that mentions it counts once.",
        Variant(lambda own, children: own * own * product(children)),
    )
    by_law(
        "adds-factors",
        "You add table entries where they should be multiplied: a weight is the probability that they all hold.",
        Variant(lambda own, children: sum(children, own)),
        Variant(lambda own, children: own * sum(children) if children else own),
    )
    by_law(
        "one-child-only",
        "Only one of a variable's children counts in your weights. Every child contributes a factor.",
        Variant(lambda own, children: own * product(children[:1])),
        Variant(lambda own, children: own * product(children[-1:])),
    )
    by_law(
        "observed-children-only",
        "Only observed children count in your weights. The others have current values too, and count just the same.",
        Variant(counts=lambda network, evidence, name, child: child in evidence),
    )
    by_law(
        "unobserved-children-only",
        "Observed children do not count in your weights. They are never redrawn, but the chain learns from them.",
        Variant(counts=lambda network, evidence, name, child: child not in evidence),
    )
    by_law(
        "later-children-only",
        "You look for children only later in the dict. A network need not list parents first.",
        Variant(counts=is_later),
    )
    by_law(
        "binary-only",
        "You only ever draw 0 or 1. A variable may have up to four values: the last axis of its table says how many.",
        Variant(lambda own, children: own * product(children) * (np.arange(own.shape[-1]) < 2)),
        Variant(lambda own, children: one_or_the_other(own * product(children), 0)),
        Variant(lambda own, children: one_or_the_other(own * product(children), 1)),
    )
    by_law(
        "takes-likeliest",
        "You always take the likeliest value. Draw at random, each value with its own probability.",
        Variant(likeliest),
    )
    by_law(
        "not-normalised",
        "You draw with raw weights, which do not sum to 1. Divide them by their sum first.",
        Variant(unnormalised),
    )
    grader.mistake(
        "not-normalised",
        "The probabilities that you draw with do not sum to 1. Divide the weights by their sum first.",
        lambda *args: args[4].choice(2, p=[0.1, 0.2]),
        symptom="ValueError: probabilities do not sum to 1",
    )
    by_law(
        "new-number-for-each-value",
        "You take a new random number for each value that you try. One draw needs one number, held against the "
        "running sum of the probabilities.",
        Variant(redrawing(np.array)),
        Variant(redrawing(lambda p: p.cumsum(axis=-1))),
    )
    by_law(
        "one-variable-per-sweep",
        "Each of your sweeps redraws just one variable. A sweep visits every unobserved variable.",
        Variant(quirk="one-per-step"),
    )
    by_law(
        "ignores-weights",
        "Your draws are uniform: the weights never reach the generator.",
        Variant(lambda own, children: np.ones(1)),
    )
    by_law(
        "stale-values",
        "Every draw of a sweep sees the values from before that sweep. The next draw must use a new value at once.",
        Variant(quirk="simultaneous"),
    )
    by_law(
        "restarts-each-sweep",
        "Every sweep begins again from `start`. A chain carries on from where the last sweep ended.",
        Variant(restarts=True),
    )
    by_law(
        "ignores-start",
        "Your sweeps are right, but the first sample does not follow from `start`. Begin there, with no warm-up.",
        Variant(quirk="any-start"),
    )
    by_law(
        "start-as-first-sample",
        "Your first sample is the starting state. Record the state after each sweep, not before it.",
        Variant(quirk="start-first"),
    )
    by_law(
        "wrong-order",
        "Each draw is right, but you visit the variables in another order. Follow the order of `network` itself.",
        Variant(quirk="any-order"),
    )
    for name, symptom, advice, function in (
        (
            "resamples-evidence",
            "fixed-changed",
            "An observed variable changes in your samples. Evidence is never redrawn.",
            resampling_evidence,
        ),
        (
            "evidence-left-out",
            "fixed-left-out",
            "Your samples hold only the unobserved variables. Each must hold the evidence too.",
            lambda *args: [{name: sample[name] for name in args[2]} for sample in gibbs_sample(*args)],
        ),
        (
            "same-dict-each-time",
            "aliased",
            "You append the same dict after every sweep and go on changing it. Each sample needs its own copy.",
            lambda *args: gibbs_sample(*args)[-1:] * args[3],
        ),
        (
            "samples-dropped",
            "too-few-steps",
            "You return fewer samples than sweeps. Every sweep gives one: nothing is thrown away as burn-in.",
            lambda *args: gibbs_sample(*args)[args[3] // 10 :],
        ),
        (
            "one-sample-too-many",
            "one-step-more",
            "You return one sample more than there are sweeps. The starting state is not a sample.",
            lambda *args: [args[1] | args[2], *gibbs_sample(*args)],
        ),
        (
            "sample-after-each-variable",
            "step-for-each-draw",
            "You record a sample after every variable. Record one only when the whole sweep is done.",
            lambda *args: gibbs_sample(*args) * len(args[2]),
        ),
        (
            "last-state-only",
            "one-state",
            "You return a single state. The task asks for a list with the state after each sweep.",
            lambda *args: gibbs_sample(*args)[-1],
        ),
        (
            "fixed-seed",
            "same-each-call",
            "Every call makes the same draws, as from a seed of your own or a copy of `rng`. Draw from `rng` itself.",
            lambda *args: gibbs_sample(*args[:4], np.random.default_rng(0)),  # type: ignore[call-arg]
        ),
        (
            "reseeds-each-sweep",
            "same-each-step",
            "Every sweep uses the same random numbers. Make or seed a generator once, outside the loop, or use `rng`.",
            reseeding,
        ),
    ):
        grader.mistake(name, advice, function, symptom=symptom)
