"""The statistical judges: right draws are refused no more often than stated, and slight faults are caught."""

import numpy as np
import pytest

from bellmark import RNG, Case, Draws, Outcome, Sampled, Wrong, call
from bellmark.authoring.known import result_for
from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.build import add_hidden, build_suite
from bellmark.exercise.choice import Choice
from bellmark.judges.draws import examine
from bellmark_graders.bayes_nets.gibbs_variants import Variant, product


def refused(draws, level):
    try:
        examine(draws, level)
    except Wrong:
        return True
    return False


def markov_draws(rng, bias=0.0):
    """Draw three calls of a chain whose next distribution depends on its last value. `bias` favours low values."""
    table = np.array([[0.7, 0.2995, 0.0005], [0.1, 0.1, 0.8], [0.5, 0.5, 0.0]])
    rows, values = [], [0]
    for uniform in rng.random(120) ** (1 + bias):
        rows.append(values[-1])
        values.append(int(np.searchsorted(table[rows[-1]].cumsum(), uniform)))
    return [Draws(table, rows, values[1:], per_step=2, per_call=40)]


def refusals(chains, level, bias=0.0):
    """Count how many of that many chains are refused."""
    rng = np.random.default_rng(0)
    return sum(refused(markov_draws(rng, bias), level) for _ in range(chains))


@pytest.mark.parametrize(("level", "fewest", "most"), [(0.2, 5, 25), (0.02, 0, 2)])
def test_right_chains_are_refused_as_seldom_as_the_manual_says(level, fewest, most):
    """The manual's rates of 0.69% and 0.01% come to 14 and 0.2 of these 2,000. The bounds allow for chance."""
    assert fewest <= refusals(2000, level) <= most


@pytest.mark.parametrize(("level", "bias"), [(0.2, 1), (0.02, 1.5)])
def test_most_biased_chains_are_refused(level, bias):
    assert refusals(200, level, bias) >= 160


SAMPLERS = {
    "right": lambda rng: rng.exponential(size=200),
    "wrong scale": lambda rng: rng.exponential(1.25, size=200),
    "same in every call": lambda rng: np.random.default_rng(1).exponential(size=200),
    "sorted": lambda rng: np.sort(rng.exponential(size=200)),
    "in pairs": lambda rng: rng.exponential(size=100).repeat(2),
    "antithetic": lambda rng: -np.log(np.stack([u := rng.random(100), 1 - u], axis=1).ravel()),
}


@pytest.mark.fast
@pytest.mark.parametrize("name", SAMPLERS)
def test_continuous_draws(name):
    law = Sampled.law([0.25] * 4, count=200, edges=[*-np.log([1, 0.75, 0.5, 0.25]), np.inf])
    rng = np.random.default_rng(2)
    draws = Sampled().assess(Case("g", call(RNG).repeated(20), law), Outcome([SAMPLERS[name](rng) for _ in range(20)]))
    assert refused([draws], 1e-6) == (name != "right")


def skipping(skips):
    """Make a Gibbs sampler that leaves out each update for which `skips(rng, update, sweep)` is true."""

    def gibbs_sample(network, evidence, start, sweeps, rng):
        state, samples, updates = evidence | start, [], 0
        for sweep in range(sweeps):
            for name in (name for name in network if name in start):
                updates += 1
                if not skips(rng, updates, sweep + 1):
                    weights = Variant().kernel(network, evidence, name, state)[2]
                    state[name] = int(rng.choice(len(weights), p=weights / weights.sum()))
            samples.append(dict(state))
        return samples

    return gibbs_sample


FAULTY = {
    "skips one update in twenty at random": skipping(lambda rng, update, sweep: rng.random() < 0.05),
    "skips every twentieth update": skipping(lambda rng, update, sweep: update % 20 == 0),
    "skips every twentieth sweep": skipping(lambda rng, update, sweep: sweep % 20 == 0),
    "adds 1e-4 to its weights": Variant(lambda own, children: own * product(children) + 1e-4),
    "adds 1e-100 to its weights": Variant(lambda own, children: own * product(children) + 1e-100),
}


def gibbs_suite(seed):
    assignment = read_assignment(Choice("core"))
    return add_hidden(build_suite(assignment, ["gibbs_sample"], seed), assignment, seed)


@pytest.mark.parametrize("seed", range(3))
def test_power_against_slightly_wrong_gibbs_samplers(seed):
    suite = gibbs_suite(seed)
    assert result_for(suite, skipping(lambda *_: False)).status == "passed"
    assert [name for name, sampler in FAULTY.items() if result_for(suite, sampler).status == "passed"] == []
