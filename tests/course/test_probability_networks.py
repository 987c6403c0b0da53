"""The references of bayes_nets.py against pgmpy, on generated networks."""

import numpy as np
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from bellmark import generate
from bellmark_solutions import bayes_nets


def in_pgmpy(network):
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(network)
    model.add_edges_from((parent, name) for name, (parents, _) in network.items() for parent in parents)
    for name, (parents, table) in network.items():
        *sizes, size = table.shape
        model.add_cpds(TabularCPD(name, size, table.reshape(-1, size).T, list(parents) or None, sizes or None))
    assert model.check_model()
    return model


def problem(seed, size, style, **shape):
    """A network, a query, evidence on two variables, a possible state of the rest, and pgmpy's answer."""
    rng = np.random.default_rng(seed)
    network = generate.network(rng, generate.names(rng, size), style, **shape)
    state = generate.possible_state(rng, network, likely=True)
    query, *observed = list(state)[:3]
    evidence = {name: state.pop(name) for name in observed}
    answer = VariableElimination(in_pgmpy(network)).query([query], evidence, show_progress=False).values
    return network, query, evidence, state, answer


@pytest.mark.parametrize("seed", range(10))
def test_small_networks(seed):
    network, query, evidence, rest, answer = problem(seed, 6, ["mixed", "zeros"], parents=[0, 1, 2, 4])
    model, state = in_pgmpy(network), evidence | rest
    assert bayes_nets.joint_probability(network, state) == pytest.approx(model.get_state_probability(state), rel=1e-9)
    for name in network:
        assert bayes_nets.markov_blanket(network, name) == set(model.get_markov_blanket(name))
    assert bayes_nets.enumerate_query(network, query, evidence) == pytest.approx(answer, rel=1e-9)
    assert bayes_nets.variable_elimination(network, query, evidence) == pytest.approx(answer, rel=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_elimination_on_large_networks(seed):
    network, query, evidence, _, answer = problem(seed, 40, "mixed", values=[2, 3])
    assert bayes_nets.variable_elimination(network, query, evidence) == pytest.approx(answer, rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_samplers_close_on_the_exact_answer(seed):
    network, query, evidence, start, answer = problem(seed, 4, "mixed", values=[2, 3])
    prior = VariableElimination(in_pgmpy(network)).query([query], show_progress=False).values
    rng, count = np.random.default_rng(seed), 5000

    def shares(samples, weights=None):
        counts = np.bincount([sample[query] for sample in samples], weights, len(answer))
        return counts / counts.sum()

    assert shares(bayes_nets.forward_sample(network, count, rng)) == pytest.approx(prior, abs=0.03)
    weighted = bayes_nets.likelihood_weighting(network, evidence, count, rng)
    assert shares(*zip(*weighted)) == pytest.approx(answer, abs=0.03)
    assert shares(bayes_nets.gibbs_sample(network, evidence, start, count, rng)) == pytest.approx(answer, abs=0.03)
