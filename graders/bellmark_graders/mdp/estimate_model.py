"""A model from counts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.mdp import estimate_model

Experience = list[tuple[int, int, float, int]]

grader = Grader(
    estimate_model,
    hints=[
        "Go through the steps once. For each (state, action, next_state), keep a count and a total of rewards.",
        "For a probability, divide a count by all steps with that state and action. For a mean, divide by the count.",
        "Both divisions can be by 0. The task says what to use then, and it is different for the two tables.",
    ],
)
mistake = Mistakes(grader, estimate_model)
grader.example(
    call([(0, 0, 2.0, 1), (0, 0, -1.0, 0), (0, 0, 3.0, 1), (0, 0, 7.0, 1)], 2, 1),
    [np.array([[[0.25, 0.75]], [[0.5, 0.5]]]), np.array([[[-1.0, 4.0]], [[0.0, 0.0]]])],
)
grader.trait(
    "an action was never taken in some state",
    lambda experience, n_states, n_actions: len({step[:2] for step in experience}) < n_states * n_actions,
)


def steps(rng: Generator, states: int, actions: int, count: int, every_move: bool = False, rough: bool = False) -> Call:
    """Make `count` random steps and, with `every_move`, one of each kind. Rewards are whole, unless `rough`."""
    moves = rng.integers([states, actions, states], size=(count, 3)).tolist()
    if every_move:
        moves = generate.shuffled(rng, [*moves, *np.ndindex(states, actions, states)])
    rewards = generate.numbers(rng, len(moves), 100 if rough else 9, None if rough else 0).tolist()
    experience = [(s, a, reward, t) for (s, a, t), reward in zip(moves, rewards)]
    return call(experience=experience, n_states=states, n_actions=actions)


@grader.cases("every move seen")
def seen(rng: Generator) -> Iterator[Call]:
    for states, actions, count in (1, 1, 3), (2, 1, 3), (2, 1, 5), (2, 2, 6), (2, 3, 12), (3, 2, 30):
        yield steps(rng, states, actions, count, every_move=True)
    # The very same step again, and a reward of 0 that must count in the mean.
    reward = float(generate.between(rng, 1, 9))
    yield call([(0, 0, reward, 1), (0, 0, 0.0, 1), (0, 0, reward, 1), (0, 0, 0.0, 0), (1, 0, 1.0, 0)], 2, 1)
    yield call([(0, 0, reward, 0), (0, 0, -reward, 0), (0, 1, 100.0, 0), (0, 2, -100.0, 0)], 1, 3)


@grader.cases("moves never seen")
def unseen(rng: Generator) -> Iterator[Call]:
    for states, actions, count in (1, 1, 0), (3, 2, 0), (2, 1, 1), (2, 2, 2), (2, 3, 3), (3, 2, 4), (4, 3, 9):
        yield steps(rng, states, actions, count)
    yield from steps(rng, 2, 2, 5).varied(experience=steps(rng, 2, 2, 5).args["experience"], n_states=3, n_actions=4)
    yield steps(rng, 20, 5, 120, rough=True)
    yield steps(rng, 2, 1, 1000, rough=True)


UNTRIED, TRIES, MEANS = "1 / n_states", "np.maximum(tries, 1)", "paid / np.maximum(counts, 1)"
BY_PAIR = f"paid.sum(axis=2, keepdims=True) / {TRIES}"

mistake("untried-not-uniform", {UNTRIED: ["0", "np.eye(n_states)[:, None]", "1 / n_actions"]})
mistake("divides-by-zero", {UNTRIED: "np.nan"}, {MEANS: "paid / counts"})
mistake("wrong-total", {TRIES: ["1", "counts.sum()", "tries.sum(axis=1, keepdims=True)"]})
mistake("counts-smoothed", {f"counts / {TRIES}": "(counts + 1) / (tries + n_states)"})
mistake("last-reward-only", {"+= reward": "= reward", MEANS: "paid"})
mistake("rewards-summed", {MEANS: "paid"})
mistake("rewards-by-pair", {MEANS: [f"paid / {TRIES}", f"({BY_PAIR})[..., 0]", f"{BY_PAIR} * (counts > 0)"]})
mistake("repeats-dropped", {"in experience": "in set(experience)"})


@grader.also_right
def by_running_means(experience: Experience, states: int, actions: int) -> list[Any]:
    p, r = np.full((states, actions, states), 1 / states), np.zeros((states, actions, states))
    counts = np.zeros(p.shape)
    for s, a, reward, t in experience:
        counts[s, a, t] += 1
        p[s, a] += (np.eye(states)[t] - p[s, a]) / counts[s, a].sum()
        r[s, a, t] += (reward - r[s, a, t]) / counts[s, a, t]
    return [p.tolist(), r.tolist()]
