"""The reinforcement-learning references and worlds, against exact arithmetic and Gymnasium."""

from fractions import Fraction

import gymnasium
import numpy as np
import pytest

from bellmark_exercises.worlds.grid import GridWorld, slippery_grid
from bellmark_solutions.mdp import estimate_model, policy_value, value_iteration
from bellmark_solutions.q_learning import greedy_policy, train_q_learning
from bellmark_solutions.temporal_difference import lambda_return, n_step_return, td_lambda
from support import check, without_search, write


def model_of(lake):
    transitions, rewards = np.zeros((2, 16, 4, 16))
    for state, action in np.ndindex(16, 4):
        for chance, reached, reward, _ in lake.unwrapped.P[state][action]:
            transitions[state, action, reached] += chance
            rewards[state, action, reached] = reward
    return transitions, rewards


def test_the_trainer_finds_the_optimal_values_of_frozen_lake():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    q = train_q_learning(lake, 5000, 1.0, 0.9, 1.0, np.random.default_rng(0))
    assert q == pytest.approx(value_iteration(*model_of(lake), 0.9)[1], abs=1e-5)
    assert q[0].max() == pytest.approx(0.9**5)


def test_the_schedule_converges_in_a_slippery_world():
    q = train_q_learning(slippery_grid(), 3000, None, 0.5, 1.0, np.random.default_rng(0))
    assert np.abs(q - value_iteration(*slippery_grid().model(), 0.5)[1]).mean() < 1


def test_the_greedy_policy_of_slippery_frozen_lake_has_the_optimal_values():
    model = model_of(gymnasium.make("FrozenLake-v1"))
    v, q = value_iteration(*model, 0.99)
    assert policy_value(*model, greedy_policy(q), 0.99) == pytest.approx(v, abs=1e-4)


def test_a_grid_moves_as_its_model_says():
    world, experience = GridWorld([".G", ".."], slip=0.3, step_reward=-1.0), []
    for _ in range(20_000):
        state, action = world.reset()[0], world.action_space.sample()
        reached, reward, *_ = world.step(action)
        experience.append((state, action, reward, reached))
    for estimated, true in zip(estimate_model(experience, 4, 4), world.model()):
        assert estimated[[0, 2, 3]] == pytest.approx(true[[0, 2, 3]], abs=0.05)


@pytest.mark.parametrize("steps", [1, 2, 7])
def test_returns_match_their_definitions_in_exact_arithmetic(steps):
    rng, gamma, lam = np.random.default_rng(steps), Fraction(9, 10), Fraction(3, 10)
    q, rewards = rng.integers(-9, 9, (steps + 1, 3)), rng.integers(-9, 9, steps).tolist()
    episode = [(t, 0, float(reward), t + 1) for t, reward in enumerate(rewards)]
    returns = [
        sum(gamma**t * rewards[t] for t in range(n)) + (n < steps) * gamma**n * int(q[n].max())
        for n in range(1, steps + 1)
    ]
    blend = (1 - lam) * sum(lam**i * g for i, g in enumerate(returns[:-1])) + lam ** (steps - 1) * returns[-1]
    assert [n_step_return(q, episode, n + 1, 0.9) for n in range(steps)] == pytest.approx(list(map(float, returns)))
    assert lambda_return(q, episode, 0.3, 0.9) == pytest.approx(float(blend))
    # With no state met twice, traces move the first state to its lambda-return.
    assert td_lambda(q.max(axis=1).astype(float), [episode], 1.0, 0.9, 0.3)[0] == pytest.approx(float(blend))


TRAINER = """
import random

def train_q_learning(world, episodes, alpha, gamma, epsilon, rng):
    q = [[0.0] * world.action_space.n for _ in range(world.observation_space.n)]
    visits = {}
    world.reset(seed=1)
    for _ in range(episodes):
        s, _ = world.reset()
        ended = cut = False
        while not (ended or cut):
            best = [a for a, value in enumerate(q[s]) if value == max(q[s])]
            a = world.action_space.sample() if random.random() < epsilon else random.choice(best)
            t, r, ended, cut, _ = world.step(a)
            visits[s, a] = visits.get((s, a), 0) + 1
            rate = 1 / visits[s, a] if alpha is None else alpha
            q[s][a] += rate * (r + (0 if ended else gamma * max(q[t])) - q[s][a])
            s = t
    return q
"""


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        (TRAINER, ("passed", None)),
        (TRAINER.replace("0 if ended", "0 if ended or cut"), ("failed", "truncated-as-done")),
        (TRAINER.replace("gamma * max", "max"), ("failed", "no-discount")),
    ],
    ids=["right", "truncated", "misprint"],
)
def test_a_trainer_written_another_way_is_judged_in_the_sandbox(tmp_path, source, verdict):
    write(tmp_path, {"q_learning.py": source})
    results = check(tmp_path, "--assignment", without_search("q_learning"), "--only", "train_q_learning")
    result = results["train_q_learning"]
    assert (result["status"], result["mistake"]) == verdict
