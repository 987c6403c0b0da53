"""A Q-learner whose table is right, and whose way of exploring may not be."""

import pytest

from support import check, without_search, write

LEARNER = """
import numpy as np

def train_q_learning(world, episodes, alpha, gamma, epsilon, rng):
    q, visits = np.zeros((2, world.observation_space.n, world.action_space.n))
    for _ in range(episodes):
        (s, _), over = world.reset(), False
        while not over:
            a = rng.integers(q.shape[1]) if rng.random() < epsilon else q[s].argmax()
            t, reward, terminated, truncated, _ = world.step(a)
            visits[s, a] += 1
            rate = 1 / visits[s, a] if alpha is None else alpha
            q[s, a] += rate * (reward + gamma * q[t].max() * (not terminated) - q[s, a])
            s, over = t, terminated or truncated
    return q
"""


@pytest.mark.parametrize(
    ("old", "new", "status", "told"),
    [
        ("rng.integers(q.shape[1])", "world.action_space.sample()", "passed", ""),
        ("    for _ in", "    rng = np.random.default_rng(42)\n    for _ in", "failed", "a seed of your own"),
        ("< epsilon", "< epsilon * rng.random()", "failed", "distribution"),
        ("< epsilon", "< max(epsilon, 0.1)", "failed", "Epsilon is 0, but at step"),
    ],
    ids=["the world's sampler", "own seed", "too seldom", "a floor"],
)
def test_exploring_is_judged(tmp_path, old, new, status, told):
    assert old in LEARNER
    folder = write(tmp_path, {"q_learning.py": LEARNER.replace(old, new)})
    results = check(folder, "--assignment", without_search("q_learning"), "--only", "train_q_learning")
    result = results["train_q_learning"]
    assert result["status"] == status and told in result["feedback"], result["feedback"]
