"""Inference in Bayesian networks."""

import math

import numpy as np

from bellmark_exercises.bayes_nets import Network


def gibbs_sample(
    network: Network, evidence: dict[str, int], start: dict[str, int], sweeps: int, rng: np.random.Generator
) -> list[dict[str, int]]:
    state = evidence | start
    unobserved = [name for name in network if name not in evidence]
    children = {name: _children(network, name) for name in unobserved}
    samples = []
    for _ in range(sweeps):
        for name in unobserved:
            values = range(network[name][1].shape[-1])
            weights = np.array([_product(network, [name, *children[name]], state | {name: v}) for v in values])
            state[name] = int(rng.choice(values, p=weights / weights.sum()))
        samples.append(dict(state))
    return samples


def _children(network: Network, name: str) -> list[str]:
    return [child for child, (parents, _) in network.items() if name in parents]


def _product(network: Network, names: list[str], state: dict[str, int]) -> float:
    """The product of P(variable | its parents) over the named variables."""
    return math.prod(float(network[name][1][tuple(state[v] for v in (*network[name][0], name))]) for name in names)
