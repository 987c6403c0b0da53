"""approximate_q.py as students write it, through the real command."""

import pytest

from support import ROOT, bellmark, check, without_search, write

REFERENCE = (ROOT / "solutions/bellmark_solutions/approximate_q.py").read_text()
OTHER_WAYS = """
from collections import deque
import numpy as np

def linear_q(w, f):
    return sum(a * b for a, b in zip(w, f))

def feature_update(w, f, r, nf, alpha, gamma):
    best = max(linear_q(w, row) for row in nf) if len(nf) else 0
    return w + alpha * (r + gamma * best - linear_q(w, f)) * f

def pacman_features(maze, action):
    moves = [(0, -1), (1, 0), (0, 1), (-1, 0)]
    grid = np.array([list(row) for row in maze])
    start = np.argwhere(grid == "P")[0]
    if grid[tuple(start + moves[action])] != "#":
        start = start + moves[action]
    far, queue = {tuple(start): 0}, deque([tuple(start)])
    while queue:
        r, c = queue.popleft()
        for dr, dc in moves:
            if grid[r + dr, c + dc] != "#" and (r + dr, c + dc) not in far:
                far[r + dr, c + dc] = far[r, c] + 1
                queue.append((r + dr, c + dc))
    dot = min(d for square, d in far.items() if grid[square] in ".g")
    return 1 / dot if dot else 2, min(d for square, d in far.items() if grid[square] in "Gg")

def train_pacman(env, phi, weights, episodes, alpha, gamma, epsilon, rng):
    w = weights.copy()
    for episode in range(episodes):
        s, _ = env.reset(seed=episode)
        while True:
            q = np.array([linear_q(w, phi(s, a)) for a in range(4)])
            best = np.isclose(q, q.max())
            a = rng.choice(4, p=epsilon / 4 + (1 - epsilon) * best / best.sum())
            s2, r, terminated, truncated, _ = env.step(a)
            w = feature_update(w, phi(s, a), r, [] if terminated else [phi(s2, b) for b in range(4)], alpha, gamma)
            if terminated or truncated:
                break
            s = s2
    return w

def least_squares(x, y):
    x = np.hstack([np.ones((len(x), 1)), x])
    return np.linalg.inv(x.T @ x) @ x.T @ y

def choose_capacity(x, y, hx, hy):
    fits = [least_squares(x[:, :k], y) for k in range(x.shape[1] + 1)]
    return np.argmin([sum((w[0] + linear_q(w[1:], row) - t) ** 2 for row, t in zip(hx, hy)) for w in fits])
"""


def marked(folder, text, *args):
    return check(write(folder, {"approximate_q.py": text}), "--assignment", without_search("approximate_q"), *args)


@pytest.mark.parametrize("text", [REFERENCE, OTHER_WAYS], ids=["reference", "other ways"])
def test_right_code_passes(tmp_path, text):
    assert [result["status"] for result in marked(tmp_path, text).values()] == ["passed"] * 6


@pytest.mark.parametrize(
    ("exercise", "right", "wrong", "mistake"),
    [
        ("train_pacman", "[] if terminated else", "[] if terminated or truncated else", "truncated-as-terminal"),
        ("train_pacman", "            s = s2\n", "", "state-not-advanced"),
        ("train_pacman", "w = weights.copy()", "w, rng = weights.copy(), np.random.default_rng(42)", "fixed-seed"),
        ("train_pacman", "w = weights.copy()", "w, epsilon = weights.copy(), 1 - epsilon", "epsilon-inverted"),
        ("train_pacman", "w = weights.copy()", "return weights", None),
        ("pacman_features", "1 / dot if dot else 2", "1 / dot", "landing-on-dot"),
        ("pacman_features", 'in ".g")', '== ".")', "misses-ghost-on-dot"),
        ("least_squares", "[np.ones((len(x), 1)), x]", "[x, np.ones((len(x), 1))]", "intercept-last"),
        ("choose_capacity", "zip(hx, hy)", "zip(x, y)", "training-error"),
    ],
)
def test_a_mistake_is_named(tmp_path, exercise, right, wrong, mistake):
    assert right in OTHER_WAYS
    result = marked(tmp_path, OTHER_WAYS.replace(right, wrong))[exercise]
    assert result["status"] in ("failed", "crashed") and result["mistake"] == mistake, result["feedback"]


def test_the_core_stub_needs_nothing_of_the_course(tmp_path):
    bellmark("start", tmp_path, code=0)
    assert "bellmark_exercises" not in (tmp_path / "approximate_q.py").read_text()
    assert check(tmp_path, "--only", "feature_update")["feature_update"]["status"] == "not_started"
