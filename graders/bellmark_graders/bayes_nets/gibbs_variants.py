"""Gibbs samplers, right and mistaken. Each can run, and can state the law that its chains follow."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Chain, generate
from bellmark_exercises.bayes_nets import Network
from bellmark_graders.bayes_nets import drawing
from bellmark_graders.bayes_nets.networks import State
from bellmark_graders.mistakes import Mistakes

# The laws with these quirks would also fit a sampler that makes just a few stray draws.
LENIENT = ("any-order", "any-start", "one-per-step")


def product(factors: list[np.ndarray]) -> Any:
    return functools.reduce(np.multiply, factors, np.ones(1))


@dataclass
class Variant:
    """A Gibbs sampler. With the default fields, it is right."""

    # A variable's weights, from its own factor and those of its children. Its values lie along the last axis.
    weigh: Callable[[np.ndarray, list[np.ndarray]], Any] = lambda own, children: own * product(children)
    # Whether a child counts, given the network, the evidence, the variable and the child.
    counts: Callable[[Network, State, str, str], bool] = lambda *_: True
    # As for Chain.law.
    quirk: Any = None
    restarts: bool = False
    order: Callable[[Network], list[str]] = list

    def kernel(self, network: Network, evidence: State, name: str, fixed: State) -> tuple[str, list[str], np.ndarray]:
        """Give the variable's kernel for Chain.law. It has an axis for each neighbour that is not `fixed`."""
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


def drawn_by(way: Callable[[np.ndarray], Any]) -> Callable[[np.ndarray, list[np.ndarray]], Any]:
    """Make a `weigh` that finds the right probabilities, and then draws from them in a wrong way."""

    def weigh(own: np.ndarray, children: list[np.ndarray]) -> Any:
        weights = own * product(children)
        totals = weights.sum(axis=-1, keepdims=True)
        return np.where(totals > 0, way(weights / totals.clip(1e-300)), 0)

    return weigh


def is_later(network: Network, evidence: State, name: str, child: str) -> bool:
    return list(network).index(child) > list(network).index(name)


def add_mistakes(mistake: Mistakes) -> None:
    def follows(name: str, *args: Any, **changes: Any) -> None:
        variant = Variant(*args, **changes)
        mistake(name, variant, expect=variant.law, surprises=10 if variant.quirk in LENIENT else 0)

    follows("ignores-children", lambda own, children: own)
    follows("ignores-children", lambda own, children: own, order=generate.parents_first)
    follows("ignores-own-table", lambda own, children: product(children))
    follows("ignores-own-table", lambda own, children: product(children) if children else own)
    follows("own-table-twice", lambda own, children: own * own * product(children))
    follows("adds-factors", lambda own, children: sum(children, own))
    follows("adds-factors", lambda own, children: own * sum(children) if children else own)
    follows("one-child-only", lambda own, children: own * product(children[:1]))
    follows("one-child-only", lambda own, children: own * product(children[-1:]))
    follows("observed-children-only", counts=lambda network, evidence, name, child: child in evidence)
    follows("unobserved-children-only", counts=lambda network, evidence, name, child: child not in evidence)
    follows("later-children-only", counts=is_later)

    follows("binary-only", lambda own, children: own * product(children) * (np.arange(own.shape[-1]) < 2))
    follows("binary-only", drawn_by(drawing.zero_or_else_one))
    follows("binary-only", drawn_by(drawing.one_or_else_zero))
    follows("takes-likeliest", drawn_by(drawing.likeliest))
    follows("not-normalised", lambda own, children: drawing.by_running_sum(own * product(children)))
    follows("new-number-for-each-value", drawn_by(drawing.new_number_for_each))
    follows("new-number-for-each-value", drawn_by(lambda p: drawing.new_number_for_each(p.cumsum(axis=-1))))
    follows("ignores-weights", lambda own, children: np.ones(1))

    follows("one-variable-per-sweep", quirk="one-per-step")
    follows("stale-values", quirk="simultaneous")
    follows("restarts-each-sweep", restarts=True)
    follows("ignores-start", quirk="any-start")
    follows("start-as-first-sample", quirk="start-first")
    follows("wrong-order", quirk="any-order")

    record = "samples.append(dict(state))"
    mistake("not-normalised", {" / weights.sum()": ""}, symptom="ValueError: probabilities do not sum to 1")
    mistake("resamples-evidence", {" if name not in evidence": ""}, symptom="fixed-changed")
    mistake("evidence-left-out", {"dict(state)": "{name: state[name] for name in start}"}, symptom="fixed-left-out")
    mistake("same-dict-each-time", {"dict(state)": "state"}, symptom="aliased")
    mistake("samples-dropped", {"return samples": "return samples[sweeps // 10 :]"}, symptom="too-few-steps")
    mistake("one-sample-too-many", {"samples = []": "samples = [dict(state)]"}, symptom="one-step-more")
    mistake("sample-after-each-variable", {record: f"    {record}"}, symptom="step-for-each-draw")
    mistake("last-state-only", {"return samples": "return state"}, symptom="one-state")
    mistake.misreads("fixed-seed", rng=lambda: np.random.default_rng(0), symptom="same-each-call")
    reseeding = {
        "samples = []": "samples, seed = [], rng.integers(2**32)",
        "range(sweeps):": "range(sweeps):\n        rng = np.random.default_rng(seed)",
    }
    mistake("reseeds-each-sweep", reseeding, symptom="same-each-step")
