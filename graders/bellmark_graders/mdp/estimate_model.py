"""A model from counts."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_solutions.mdp import estimate_model

Experience = list[tuple[int, int, float, int]]

grader = Grader(
    estimate_model,
    hints=[
        "Go through the steps once. For each (state, action, next_state), keep a count and a total of rewards.",
        "A probability divides a count by all the tries of that state and action. A mean divides by the count itself.",
        "Either divisor can be 0. The task says what belongs there, and it differs between the two tables.",
    ],
)
grader.example(
    call([(0, 0, 2.0, 1), (0, 0, -1.0, 0), (0, 0, 3.0, 1), (0, 0, 7.0, 1)], 2, 1),
    [np.array([[[0.25, 0.75]], [[0.5, 0.5]]]), np.array([[[-1.0, 4.0]], [[0.0, 0.0]]])],
)
grader.trait(
    "an action was never taken in some state",
    lambda experience, n_states, n_actions: len({step[:2] for step in experience}) < n_states * n_actions,
)


def steps(rng: Generator, states: int, actions: int, count: int, every_move: bool = False, rough: bool = False) -> Call:
    moves = [tuple(move) for move in rng.integers([states, actions, states], size=(count, 3)).tolist()]
    moves = generate.shuffled(rng, moves + list(np.ndindex(states, actions, states)) * every_move)
    rewards = generate.numbers(rng, len(moves), *((100,) if rough else (9, 0))).tolist()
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


class Tally:
    """The counts and rewards of each move, with the right tables made from them."""

    def __init__(self, experience: Experience, states: int, actions: int) -> None:
        self.counts, self.total, self.last = np.zeros((3, states, actions, states))
        for s, a, reward, t in experience:
            self.counts[s, a, t] += 1
            self.total[s, a, t] += reward
            self.last[s, a, t] = reward
        self.tries = self.counts.sum(axis=2, keepdims=True)
        self.p, self.r = self.untried(1 / states), self.total / self.counts.clip(1)

    def untried(self, value: Any) -> Any:
        return np.where(self.tries > 0, self.counts / self.tries.clip(1), value)


def mistake(name: str, advice: str, *rules: Callable[[Tally], Any], symptom: str | None = None) -> None:
    grader.mistake(name, advice, *(lambda *args, rule=rule: rule(Tally(*args)) for rule in rules), symptom=symptom)


mistake(
    "untried-not-uniform",
    "An action that was never taken should make every next state equally likely, so that its row still sums to 1.",
    lambda t: (t.untried(0), t.r),
    lambda t: (t.untried(np.eye(len(t.p))[:, None]), t.r),
    lambda t: (t.untried(1 / t.p.shape[1]), t.r),
)
mistake(
    "divides-by-zero",
    "Your tables hold NaN, from dividing by a count of 0. The task says what belongs where nothing was seen.",
    lambda t: (t.counts / t.tries, t.total / t.counts),
    lambda t: (t.p, t.total / t.counts),
    lambda t: (t.counts / t.tries, t.r),
)
mistake(
    "wrong-total",
    "Your transitions are not shares of the tries of one state and action. Each transitions[s, a] must sum to 1.",
    lambda t: (np.where(t.tries > 0, t.counts, t.p), t.r),
    lambda t: (np.where(t.tries > 0, t.counts / t.counts.sum(), t.p), t.r),
    lambda t: (np.where(t.tries > 0, t.counts / t.tries.sum(axis=1, keepdims=True), t.p), t.r),
)
mistake(
    "counts-smoothed",
    "You add 1 to every count. The task asks for the plain shares, so a next state that a tried action missed gets 0.",
    lambda t: ((t.counts + 1) / (t.tries + len(t.p)), t.r),
)
mistake(
    "last-reward-only",
    "Each reward overwrites the one before. The same move can pay differently each time: take the mean.",
    lambda t: (t.p, t.last),
)
mistake(
    "rewards-summed", "You return each move's total reward. Divide by how often it was made.", lambda t: (t.p, t.total)
)
mistake(
    "rewards-by-pair",
    "You average rewards over all the tries of a state and action. Each next state has a mean of its own steps.",
    lambda t: (t.p, t.total / t.tries.clip(1)),
    lambda t: (t.p, t.total.sum(axis=2) / t.tries[..., 0].clip(1)),
    lambda t: (t.p, t.total.sum(axis=2, keepdims=True) / t.tries.clip(1) * (t.counts > 0)),
)
grader.mistake(
    "repeats-dropped",
    "A step that is listed twice counts only once in your tables. Every repeat is more evidence.",
    lambda experience, *sizes: estimate_model(list(set(experience)), *sizes),
)


@grader.also_right
def by_running_means(experience: Experience, states: int, actions: int) -> list[Any]:
    p, r = np.full((states, actions, states), 1 / states), np.zeros((states, actions, states))
    counts = np.zeros(p.shape)
    for s, a, reward, t in experience:
        counts[s, a, t] += 1
        p[s, a] += (np.eye(states)[t] - p[s, a]) / counts[s, a].sum()
        r[s, a, t] += (reward - r[s, a, t]) / counts[s, a, t]
    return [p.tolist(), r.tolist()]
