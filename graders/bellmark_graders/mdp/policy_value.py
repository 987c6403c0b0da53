"""The value of a policy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call
from bellmark_exercises.judges.settled import Settled
from bellmark_exercises.worlds.grid import absorbing_grid
from bellmark_graders.mdp import models
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.mdp import policy_value


def followed(p: np.ndarray, r: np.ndarray, policy: Any) -> tuple[np.ndarray, np.ndarray]:
    """Make the model whose only action is the policy's."""
    chosen = np.arange(len(p)), policy, None
    return p[chosen], np.broadcast_to(r, p.shape)[chosen]


def exact(transitions: np.ndarray, rewards: np.ndarray, policy: Any, gamma: float) -> np.ndarray:
    return models.solve(*followed(transitions, rewards, policy), gamma)[0]


def iterate(p: np.ndarray, r: np.ndarray, policy: list[int], gamma: float, **how: Any) -> np.ndarray:
    return models.sweeps(*followed(p, r, policy), gamma, **how)[0]


grader = Grader(
    policy_value,
    judge=Settled(),
    expect=lambda **args: (exact(**args), 0),
    tolerance=models.ACCURACY,
    hints=[
        "In state s only one row of each table matters: the one for the action policy[s].",
        "Start from V = 0, and use the rule to get a new V from the old. Each round looks one step further ahead.",
        "Keep a copy of the old values, and stop when the largest change, up or down, is tiny.",
    ],
)
mistake = Mistakes(grader, policy_value)
grader.example(call(np.array([[[0.5, 0.5]], [[0, 1]]]), np.array([[[0, 11.0]], [[0, 0]]]), [0, 0], 0.9), [10.0, 0.0])
grader.example(call(*absorbing_grid().model(), [2, 2, 0, 2, 2, 3], 0.9), [90.0, 100.0, 0.0, 81.0, 90.0, 100.0])
grader.trait("every reward is negative", lambda rewards: rewards.max() < 0)
grader.trait("`gamma` is 0.8 or more", lambda gamma: gamma >= 0.8)
grader.also_right(lambda *args: iterate(*args, in_place=True))


def with_policies(rng: Generator, cases: Iterator[Call]) -> Iterator[Call]:
    for case in cases:
        states, actions, _ = case.args["transitions"].shape
        # It uses as many different actions as it can, always including the last.
        policy = (np.arange(states) - 1) % actions
        yield call(**case.args, policy=rng.permutation(policy).tolist())


@grader.cases("random moves and rewards", weight=2)
def random_moves(rng: Generator) -> Iterator[Call]:
    yield from with_policies(rng, models.random_moves(rng))
    first, other = call(**models.model(rng, 2, 2).args, policy=[0, 1]), models.model(rng, 2, 2, gamma=0.5)
    yield from first.varied(**other.args, policy=[1, 1])


grader.cases("certain moves")(lambda rng: with_policies(rng, models.certain_moves(rng)))
grader.cases("edges of the ranges")(lambda rng: with_policies(rng, models.edges(rng)))


def ends_where_policy_stays(p: np.ndarray, r: np.ndarray, policy: list[int], gamma: float) -> np.ndarray:
    p, r = followed(p, r, policy)
    return models.solve(p, models.unpaid_for_staying(p, r), gamma)[0]


MEAN_OVER_ACTIONS = {
    "transitions[states, policy]": "transitions.mean(axis=1)",
    "moves * rewards[states, policy]": "(transitions * rewards).mean(axis=1)",
}

models.add_mistakes(mistake, exact, iterate)
mistake("staying-is-an-end", ends_where_policy_stays)
mistake("best-action-not-policy", lambda p, r, policy, gamma: models.solve(p, r, gamma)[0])
mistake("mean-over-actions", MEAN_OVER_ACTIONS)
mistake("transitions-transposed", {"gamma * moves": "gamma * moves.T"})
mistake("future-subtracted", {"- gamma": "+ gamma"})
