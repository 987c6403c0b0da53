import numpy as np


def marginalize(joint, variables, keep):
    front = np.moveaxis(joint, [variables.index(name) for name in keep], range(len(keep)))
    return front.sum(axis=tuple(range(len(keep), joint.ndim)))


def bayes_posterior(prior, likelihood, observations):
    belief, i = prior, 0
    while i < len(observations):
        belief = belief * likelihood[:, observations[i]]
        belief = belief / belief.sum()
    return belief
