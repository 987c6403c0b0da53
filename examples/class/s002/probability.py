import numpy as np


def marginalize(joint, variables, keep):
    front = np.moveaxis(joint, [variables.index(name) for name in keep], range(len(keep)))
    return front.sum(axis=tuple(range(len(keep), joint.ndim)))


def bayes_posterior(prior, likelihood, observations):
    belief = prior
    for outcome in observations:
        belief = belief * likelihood[:, outcome]
        total = belief.sum()
        if total == 0:
            raise ValueError("these observations cannot happen")
        belief = belief / total
    return belief
