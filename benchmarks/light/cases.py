"""The light tests' inputs, which the peers and Bellmark share: 20 calls of each function, and one Gibbs run."""

import numpy as np

COUNT, SWEEPS, GIBBS_TOLERANCE = 20, 500, 0.1
NETWORK = {
    "cloudy": ((), np.array([0.5, 0.5])),
    "sprinkler": (("cloudy",), np.array([[0.5, 0.5], [0.9, 0.1]])),
    "rain": (("cloudy",), np.array([[0.8, 0.2], [0.2, 0.8]])),
    "wet": (("sprinkler", "rain"), np.array([[[0.9, 0.1], [0.1, 0.9]], [[0.1, 0.9], [0.01, 0.99]]])),
}
# All but the generator.
GIBBS = NETWORK, {"wet": 1}, {"cloudy": 0, "sprinkler": 1, "rain": 0}, SWEEPS


def chance_of_rain():
    rain_and_wet = np.einsum("a,ab,ac,bcd->cd", *(table for _, table in NETWORK.values()))
    return float(rain_and_wet[1, 1] / rain_and_wet[:, 1].sum())


def q_update(rng, index):
    q = rng.uniform(-1000, 1000, rng.integers(1, [9, 5]))
    state, action, next_state = rng.integers([*q.shape, len(q)]).tolist()
    return q, state, action, rng.uniform(-1000, 1000), next_state, rng.random(), rng.random(), index % 4 == 0


def alpha_schedule(rng, index):
    return (int(rng.integers(10 ** (index % 7) + 1)),)


def feature_update(rng, index):
    rows = rng.uniform(-100, 100, (2 + index % 9, rng.integers(1, 13)))
    return rows[0].copy(), rows[1].copy(), rng.uniform(-1000, 1000), rows[2:].copy(), rng.random(), rng.random()


def marginalize(rng, index):
    joint = rng.random(rng.integers(1, 6, 1 + index % 6))
    variables = list("ABCDEF")[: joint.ndim]
    return joint / joint.sum(), variables, rng.choice(variables, rng.integers(joint.ndim) + 1, replace=False).tolist()


def bayes_posterior(rng, index):
    hypotheses, outcomes = rng.integers(2, [7, 6])
    likelihood = rng.dirichlet([1] * outcomes, hypotheses)
    observations = rng.choice(outcomes, 2000 if index % 10 == 9 else index, p=likelihood[0])
    return rng.dirichlet([1] * hypotheses), likelihood, observations.tolist()


def arguments():
    """By the name of each deterministic exercise."""
    rng = np.random.default_rng(0)
    makers = q_update, alpha_schedule, feature_update, marginalize, bayes_posterior
    return {make.__name__: [make(rng, index) for index in range(COUNT)] for make in makers}
