"""Joint distributions and Bayes' rule."""

import numpy as np


def marginalize(joint: np.ndarray, variables: list[str], keep: list[str]) -> np.ndarray:
    others = tuple(axis for axis, name in enumerate(variables) if name not in keep)
    remaining = [name for name in variables if name in keep]
    return np.transpose(joint.sum(axis=others), [remaining.index(name) for name in keep])


def bayes_posterior(prior: np.ndarray, likelihood: np.ndarray, observations: list[int]) -> np.ndarray:
    belief = prior
    for outcome in observations:
        # Each posterior is the next observation's prior. Normalising every time keeps it from underflowing.
        joint = belief * likelihood[:, outcome]
        evidence = joint.sum()
        if evidence == 0:
            raise ValueError("the observations have probability 0")
        belief = joint / evidence
    return belief
