"""The Pacman world, and what the reference learns in it."""

import collections
import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bellmark_exercises.pictures.approximation import EPSILON, GAMMA, HOME, TABLE, UNSEEN
from bellmark_exercises.worlds.pacman import Pacman, random_maze, senses
from bellmark_solutions.approximate_q import feature_update, least_squares, pacman_features, train_pacman

mazes = st.builds(
    random_maze, st.integers(0, 10**6), st.integers(5, 15), st.integers(5, 25), st.integers(1, 4), st.integers(1, 3)
)


def corridor(row, **options):
    world = Pacman(["#" * len(row), row, "#" * len(row)], **options)
    world.reset()
    return world


def percent_won(mazes, choose):
    wins = 0
    for seed, maze in enumerate(mazes):
        world = Pacman(maze, seed=seed)
        state, over = world.reset()[0], False
        while not over:
            state, reward, terminated, truncated, _ = world.step(choose(state))
            over = terminated or truncated
        wins += terminated and reward > 0
    return 100 * wins // len(mazes)


def table_wins(checkpoints):
    """Tabular Q-learning at home: the percentages won there and in the unseen mazes."""
    q, world, rng = collections.defaultdict(lambda: [0.0] * 4), Pacman(HOME), np.random.default_rng(0)

    def greedy(state):
        best = [action for action in range(4) if q[state][action] == max(q[state])]
        return best[int(rng.random() * len(best))]

    wins = {}
    for game in range(1, max(checkpoints) + 1):
        state, over = world.reset()[0], False
        while not over:
            action = int(4 * rng.random()) if rng.random() < EPSILON else greedy(state)
            after, reward, terminated, truncated, _ = world.step(action)
            q[state][action] += 0.3 * (reward + GAMMA * max(q[after]) * (not terminated) - q[state][action])
            state, over = after, terminated or truncated
        if game in checkpoints:
            wins[game] = percent_won([HOME] * len(UNSEEN), greedy), percent_won(UNSEEN, greedy)
    return wins


def test_dots_pay_and_the_last_one_wins():
    world = corridor("#P..#")
    assert [world.step(action)[1:3] for action in (3, 2, 2)] == [(0, False), (10, False), (20, True)]


@pytest.mark.parametrize("row", ["#PG.#", "#Pg #"])
def test_walking_into_a_ghost_loses(row):
    assert corridor(row).step(2)[1:4] == (-30, True, False)


def test_a_ghost_catches_a_pacman_who_waits():
    world = corridor("#P G.#", max_steps=1000)
    while not (step := world.step(0))[2]:
        assert step[1] == 0
    assert step[1] == -30 and "P" not in step[0][1]


def test_time_runs_out():
    world = corridor("#P .#", max_steps=2)
    assert [world.step(0)[2:4] for _ in range(2)] == [(False, False), (False, True)]


@pytest.mark.parametrize("maze", [[], ["###", "#.#", "###"], ["###", "#P.", "###"], ["####", "#Px#", "####"]])
def test_a_bad_maze_is_refused(maze):
    with pytest.raises(ValueError, match="A maze needs"):
        Pacman(maze)


@given(mazes, st.lists(st.integers(0, 3), max_size=30))
def test_a_game_keeps_its_pieces_and_can_be_replayed(maze, actions):
    def count(state, marks):
        return sum(map("".join(state).count, marks))

    world, twin = Pacman(maze, seed=5), Pacman(maze, seed=5)
    state, _ = world.reset()
    twin.reset()
    for action in actions:
        after, reward, terminated, *_ = step = world.step(action)
        assert step == twin.step(action)
        assert count(after, "Gg") == count(maze, "G") and count(after, "#") == count(maze, "#")
        if terminated:
            break
        assert reward == 10 * (count(state, ".g") - count(after, ".g"))
        state = after


@given(mazes, st.integers(0, 3))
def test_the_senses_agree_with_the_reference_distances(maze, action):
    closeness, ghost = pacman_features(maze, action)
    _, danger, food, scent, _ = senses()(maze, action)
    assert (danger, food) == (ghost <= 1, closeness == 2)
    assert (scent > 0) == (closeness == max(pacman_features(maze, other)[0] for other in range(4)))


def test_the_table_in_the_picture_learns_its_own_maze_and_no_other():
    assert table_wins(TABLE) == TABLE
    at_home, unseen = TABLE[max(TABLE)]
    assert at_home >= 80 and unseen <= 4


@pytest.mark.parametrize(
    ("features", "n", "alpha", "least"), [(senses(), 5, 0.05, 90), (functools.cache(pacman_features), 2, 0.004, 40)]
)
def test_the_reference_weights_win_in_unseen_mazes(features, n, alpha, least):
    assert HOME not in UNSEEN
    for seed in range(3):
        rng = np.random.default_rng(seed)
        w = train_pacman(Pacman(HOME, seed=seed), features, np.zeros(n), 100, alpha, GAMMA, EPSILON, rng)
        assert percent_won(UNSEEN, lambda s, w=w: np.argmax([features(s, a) @ w for a in range(4)])) >= least


def test_feature_updates_descend_to_the_least_squares_weights():
    x, y = np.array([[0.0], [1.0], [2.0]]), [1.0, 2.0, 6.0]
    weights = np.zeros(2)
    for _ in range(300):
        steps = [feature_update(weights, np.append(1, row), t, np.empty((0, 2)), 0.3, 0.9) for row, t in zip(x, y)]
        weights = np.mean(steps, axis=0)
    assert weights == pytest.approx(least_squares(x, np.array(y)))
