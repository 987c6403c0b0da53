"""The work that every tool grades: right answers to the six core exercises, different for each student."""

import itertools
import json

from timing import write

HOMES = {
    "q_update": "q_learning",
    "alpha_schedule": "q_learning",
    "feature_update": "approximate_q",
    "marginalize": "probability",
    "bayes_posterior": "probability",
    "gibbs_sample": "bayes_nets",
}

SOURCE = """\
def q_update(q, state, action, reward, next_state, alpha, gamma, done):
    target = reward + (0.0 if done else gamma * q[next_state].max())
    return float(q[state, action] + alpha * (target - q[state, action]))


def alpha_schedule(visits):
    return 1 / (visits + 1)


def feature_update(weights, features, reward, next_features, alpha, gamma):
    best = np.max(next_features @ weights) if len(next_features) else 0.0
    error = reward + gamma * best - features @ weights
    return weights + alpha * error * features


def marginalize(joint, variables, keep):
    kept = [variables.index(name) for name in keep]
    return np.einsum(joint, range(joint.ndim), kept)


def bayes_posterior(prior, likelihood, observations):
    with np.errstate(divide="ignore"):
        scores = np.log(likelihood)[:, observations].sum(axis=1) + np.log(prior)
    if np.isneginf(scores.max()):
        raise ValueError("no hypothesis allows these observations")
    posterior = np.exp(scores - scores.max())
    return posterior / posterior.sum()


def gibbs_sample(network, evidence, start, sweeps, rng):
    scopes = [((*parents, name), table) for name, (parents, table) in network.items()]
    touching = {name: [pair for pair in scopes if name in pair[0]] for name in network if name not in evidence}
    current, chain = evidence | start, []
    for _ in range(sweeps):
        for name, pairs in touching.items():
            probs = 1.0
            for scope, table in pairs:
                probs = probs * table[tuple(slice(None) if other == name else current[other] for other in scope)]
                probs = probs / probs.sum()
            current[name] = int(rng.choice(len(probs), p=probs))
        chain.append(current.copy())
    return chain
"""
RIGHT = dict(zip(HOMES, SOURCE.split("\n\n\n")))

_numbers = itertools.count()


def functions(first_line="pass"):
    """Each function's source. No two calls give the same code, so that no tool can reuse a result."""
    number = next(_numbers)
    sources = {name: text.replace(":\n", f":\n    version = {number}\n", 1) for name, text in RIGHT.items()}
    return sources | {"q_update": sources["q_update"].replace(":\n", f":\n    {first_line}\n", 1)}


def files(first_line="pass"):
    """One submission as four files. q_update begins with `first_line`."""
    texts = {}
    for name, source in functions(first_line).items():
        file = f"{HOMES[name]}.py"
        texts[file] = texts.get(file, "import numpy as np\n") + f"\n\n{source}\n"
    return texts


def cell(name, source, **metadata):
    blank = {"cell_type": "code", "outputs": [], "execution_count": None}
    return blank | {"id": name, "source": source, "metadata": metadata}


def notebook(cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}, "cells": cells})


def as_notebook():
    cells = [cell(name, source) for name, source in functions().items()]
    return {"work.ipynb": notebook([cell("imports", "import numpy as np"), *cells])}


def make_class(folder, size, work=lambda index: files()):
    """Gives each student's folder."""
    return [write(folder / f"s{index:05}", work(index)) for index in range(size)]
