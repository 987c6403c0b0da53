"""The optimal values."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call
from bellmark_exercises.judges.settled import Settled
from bellmark_exercises.pictures import reinforcement
from bellmark_exercises.worlds.grid import absorbing_grid
from bellmark_graders.mdp import models
from bellmark_graders.mdp.models import solve
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.mdp import value_iteration

grader = Grader(
    value_iteration,
    judge=Settled(),
    expect=lambda **args: (solve(**args), 0),
    tolerance=models.ACCURACY,
    picture=reinforcement.values_and_policy,
    hints=[
        "Start from V = 0. Each round computes all of Q from V, then a new V from Q.",
        "Q[s, a] is an average over next states. V[s] is a maximum over actions, and it can be negative.",
        "Keep a copy of the old V, and stop when the largest change, up or down, is tiny.",
    ],
)
mistake = Mistakes(grader, value_iteration)
grader.example(call(*absorbing_grid().model(), 0.9), [np.array([90.0, 100, 0, 81, 90, 100]), reinforcement.GRID_Q])
grader.trait("every reward is negative", lambda rewards: rewards.max() < 0)
grader.trait("`gamma` is 0.8 or more", lambda gamma: gamma >= 0.8)
grader.also_right(solve)
grader.also_right(lambda p, r, gamma: models.sweeps(p, r, gamma, in_place=True))
grader.equivalent("np.ones(", "The iteration settles on the same values from any start.")
grader.equivalent("<= 1e-06", "Either side of the threshold is accurate enough.")
grader.cases("certain moves")(models.certain_moves)
grader.cases("random moves and rewards", weight=2)(models.random_moves)
grader.cases("edges of the ranges")(models.edges)


@grader.cases("random moves and rewards")
def varied_and_far_sighted(rng: Generator) -> Iterator[Call]:
    yield from models.model(rng, 2, 2).varied(**models.model(rng, 2, 2, gamma=0.5).args)
    # In state 0, the action that pays less at once leads to a state that pays for ever.
    rewards = np.array([[[1.0, 0], [0, -1]], [[0, rng.integers(7, 20)], [0, 0]]])
    yield call(np.array([np.eye(2), [[0, 1], [0, 1]]]), rewards, 0.6)


BEST, PAIR = "q.max(axis=1)", "return v, q"

models.add_mistakes(mistake, solve, models.sweeps)
mistake("max-starts-at-zero", {BEST: "q.max(axis=1, initial=0)"})
mistake("mean-for-max", {BEST: "q.mean(axis=1)"})
mistake("min-for-max", {BEST: "q.min(axis=1)"})
mistake("not-the-pair", {PAIR: ["return v", "return q", "return q, v", "return v, q.argmax(axis=1)"]})
