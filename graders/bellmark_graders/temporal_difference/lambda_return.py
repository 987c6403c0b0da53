"""The weighted mean of the n-step returns."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_exercises.temporal_difference import Episode
from bellmark_graders.temporal_difference.episodes import (
    EPISODE,
    MISVALUED,
    Q,
    faint_lookaheads,
    hard_lookaheads,
    lookahead,
    valued,
)
from bellmark_solutions.temporal_difference import lambda_return

grader = Grader(
    lambda_return,
    builds_on=["n_step_return"],
    hints=[
        "List the weights of G(1) to G(T) for a short episode. They must sum to 1.",
        "Each weight is lam times the one before, except the last: the whole return takes all that is left.",
    ],
)
for lam, gives in (0.25, 7.0), (0.0, 6.0), (1.0, 4.0):
    grader.example(call(Q, EPISODE, lam, 0.5), gives, group="a blend of returns" if lam % 1 else "lam is 0 or 1")
grader.trait("the episode has one step", lambda episode: len(episode) == 1)


@grader.cases("a blend of returns", weight=2)
def blends(rng: Generator) -> Iterator[Call]:
    for steps in 1, 2, 2, 2, 3, 3, 4, 5, 8:
        yield call(**lookahead(rng, steps), lam=generate.fraction(rng))
    yield from call(**lookahead(rng, 3), lam=0.5).varied(**lookahead(rng, 3, gamma=0.95), lam=0.85)


@grader.cases("lam is 0 or 1")
def ends(rng: Generator) -> Iterator[Call]:
    yield from (call(**lookahead(rng, steps), lam=lam) for lam in (0.0, 1.0) for steps in (1, 2, 4))
    yield from (call(**lookahead(rng, 3, gamma=gamma), lam=lam) for lam in (0.0, 1.0) for gamma in (0.0, 1.0))


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield from (call(**args, lam=generate.fraction(rng)) for args in hard_lookaheads(rng))
    yield from (call(**lookahead(rng, 3, style="mixed"), lam=lam) for lam in generate.unit_edges(rng)[2:])
    for lam, gamma in (0.08, 0.95), (0.9, 0.1):
        yield from (call(**args, lam=lam, gamma=gamma) for args in faint_lookaheads(rng))
    yield call(**lookahead(rng, 100, (50, 50), "best last", gamma=1.0), lam=0.98)


def returns(q: np.ndarray, episode: Episode, gamma: float, past_the_end: bool = False) -> np.ndarray:
    """G(1) to G(T)."""
    _, _, rewards, reached = map(np.array, zip(*episode))
    discounts, best = gamma ** np.arange(len(episode)), q[reached].max(axis=1)
    best[-1] *= past_the_end
    return np.asarray(np.cumsum(discounts * rewards) + gamma * discounts * best)


def weights(lam: float, steps: int) -> np.ndarray:
    return np.append((1 - lam) * lam ** np.arange(steps - 1), lam ** (steps - 1))


def weighted(name: str, advice: str, *rules: Callable[[float, np.ndarray], Any]) -> None:
    """A rule gives the weights from lam and the n of each return."""
    grader.mistake(
        name,
        advice,
        *(lambda q, e, lam, gamma, f=f: f(lam, np.arange(len(e)) + 1) @ returns(q, e, gamma) for f in rules),
    )


def recursive(estimate: Callable[[np.ndarray, int, int, int], Any], to_the_end: bool = False) -> Callable[..., Any]:
    """With an estimate from the state, action and next state, in the last step too if `to_the_end`."""

    def function(q: np.ndarray, episode: Episode, lam: float, gamma: float) -> Any:
        total = 0.0 if to_the_end else episode[-1][2]
        for s, a, reward, t in reversed(episode if to_the_end else episode[:-1]):
            total = reward + gamma * ((1 - lam) * estimate(q, s, a, t) + lam * total)
        return total

    return function


grader.mistake(
    "current-state-for-next",
    "Your recursion blends in Q at the current state and action. Some lecture slides print it so, but it is a "
    "misprint: what belongs there is the largest value at the next state.",
    *(recursive(lambda q, s, a, t: q[s, a], to_the_end) for to_the_end in (False, True)),
    *(recursive(lambda q, s, a, t: q[s].max(), to_the_end) for to_the_end in (False, True)),
)
grader.mistake(
    "estimate-after-the-end",
    "You add the table's estimate for the last state. The episode is over there, so G(T) is the rewards alone.",
    lambda q, episode, lam, gamma: weights(lam, len(episode)) @ returns(q, episode, gamma, past_the_end=True),
    recursive(lambda q, s, a, t: q[t].max(), to_the_end=True),
)
weighted(
    "whole-return-misweighted",
    "Your weights do not sum to 1. The whole return takes all that the others leave: lam ** (T - 1), and only that.",
    lambda lam, n: (1 - lam) * lam ** (n - 1),
    lambda lam, n: (1 - lam) * lam ** (n - 1) * (n < len(n)),
    lambda lam, n: weights(lam, len(n)) * np.where(n < len(n), 1, lam),
    lambda lam, n: weights(lam, len(n)) * np.where(n < len(n), 1, 2 - lam),
)
weighted(
    "powers-start-at-one",
    "Your powers of lam are one too high. G(1) has the weight 1 - lam, with no further factor.",
    lambda lam, n: lam * weights(lam, len(n)),
    lambda lam, n: weights(lam, len(n)) * np.where(n < len(n), lam, 1),
)
weighted(
    "no-one-minus-lambda",
    "The factor 1 - lam is missing, so your weights sum to more than 1.",
    lambda lam, n: lam ** (n - 1),
)
weighted(
    "weights-rescaled",
    "You rescale the weights to sum to 1. Leave the early ones as they are: the whole return takes what is left.",
    lambda lam, n: lam ** (n - 1) / (lam ** (n - 1)).sum(),
)
weighted(
    "lambda-reversed",
    "You have swapped lam and 1 - lam. With lam = 0 the answer is G(1), and with lam = 1 the whole return.",
    lambda lam, n: weights(1 - lam, len(n)),
)
grader.mistake(
    "lambda-gamma-swapped",
    "Lam and gamma have changed places. Gamma discounts within each return, and lam weighs the returns.",
    lambda q, episode, lam, gamma: lambda_return(q, episode, gamma, lam),
)
for name, advice, values in MISVALUED:
    grader.mistake(name, advice, lambda q, *rest, values=values: lambda_return(valued(q, values(q)), *rest))
grader.also_right(lambda q, episode, lam, gamma: weights(lam, len(episode)) @ returns(q, episode, gamma))
