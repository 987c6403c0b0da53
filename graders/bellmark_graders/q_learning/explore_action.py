"""A best action under the exploration function."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, OneOf, call, generate
from bellmark_graders.q_learning.tables import best_from_zero, best_of, close_call, distinct, hard_rows
from bellmark_solutions.q_learning import explore_action

# From a state's values and visits, and k.
Score = Callable[[np.ndarray, np.ndarray, float], np.ndarray]


def allowed(score: Score) -> Callable[..., list[int]]:
    return lambda q, visits, state, k: best_of(score(q[state], visits[state], k), within=1e-9)


right = allowed(lambda q, n, k: q + k / (1 + n))
grader = Grader(
    explore_action,
    judge=OneOf(),
    expect=right,
    builds_on=["greedy_policy"],
    hints=[
        "Work out a score for each action of this state, then return the place of the largest.",
        "Each action has a count of its own. One that was never tried gets the whole of k as its bonus.",
    ],
)
grader.example(call(np.array([[5.0, 4.0]]), np.array([[5, 1]]), 0, 6.0), 1)
grader.trait("an action was never tried", lambda visits, state: visits[state].min() == 0)
grader.trait("every score is negative", lambda q, visits, state, k: (q + k / (1 + visits))[state].max() < 0)
grader.also_right(lambda *args: np.int64(right(*args)[-1]))


def scoring(rng: Generator, scores: np.ndarray, counts: Any, k: float, states: int = 2) -> Call:
    """A case in which the state's actions have these scores, as far as the range of q allows."""
    q, state = distinct(rng, states, len(scores)).clip(-1000, 1000), int(rng.integers(states))
    visits = rng.integers(6, size=q.shape)
    visits[state] = counts
    q[state] = (scores - k / (1 + visits[state])).clip(-1000, 1000)
    return call(q=q, visits=visits, state=state, k=k)


@grader.cases("value against novelty", weight=2)
def ordinary(rng: Generator) -> Iterator[Call]:
    # Each action in turn wins by a little, so a bonus that is too large or too small picks another.
    for counts, k in ([0, 1], 6.0), ([1, 3], 8.0), ([0, 2, 5], 12.0), ([0, 1, 4, 9], 20.0), ([0, 0, 3], 10.0):
        for winner in np.eye(len(counts)):
            order = rng.permutation(len(counts))
            scores = generate.between(rng, 1, 9) + winner / 4
            yield scoring(rng, scores[order], np.array(counts)[order], k, generate.between(rng, 1, 3))
    for _ in range(8):
        yield call(distinct(rng, 3, 3), rng.integers(5, size=(3, 3)), int(rng.integers(3)), float(rng.integers(5, 30)))
    first = call(q=np.diag([3.0, 2, 1]), visits=np.zeros((3, 3), dtype=int), state=0, k=float(rng.integers(8, 20)))
    yield from first.varied(state=1, q=np.eye(3)[[0, 2, 1]], visits=np.array([[0, 9, 9]] * 3), k=0.0)


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    for row in hard_rows(rng, 3):
        yield scoring(rng, row, rng.permutation([0, 1, 7]), generate.pick(rng, [0.0, 0.5, 8.0]))
    for level in -50.0, -5.0:
        yield scoring(rng, close_call(rng, 3, level, 1.0), rng.permutation([0, 1, 3]), 4.0)
    for counts, k in ([10**6, 1000, 0], 1000.0), ([999, 10**5, 10**6], 1000.0), ([0, 1, 2], 0.01), ([0, 5, 9], 0.0):
        yield from (scoring(rng, rng.uniform(1, 900) + 1e-7 * winner, counts, k) for winner in np.eye(3))
    yield scoring(rng, np.zeros(1), 0, 1.0, states=1)
    yield scoring(rng, generate.row(rng, 50, 900, "best last"), rng.integers(10**6, size=50), 3.0, states=50)


def from_zero(unset: int | None, q: np.ndarray, visits: np.ndarray, state: int, k: float) -> list[int | None]:
    return best_from_zero(q[state] + k / (1 + visits[state]), unset, within=1e-9)


def mistake(name: str, advice: str, *scores: Score) -> None:
    for choices in map(allowed, scores):
        grader.mistake(name, advice, lambda *args, choices=choices: choices(*args)[0], expect=choices)


mistake(
    "no-bonus",
    "The visits make no difference to your choice. Add to each action its own bonus before you compare them.",
    lambda q, n, k: q,
)
mistake(
    "bonus-only",
    "You choose by the visits alone. The score is the Q-value plus the bonus.",
    lambda q, n, k: -n,
    lambda q, n, k: k / (1 + n),
)
mistake(
    "divides-by-visits",
    "You divide k by the visits themselves. The 1 in 1 + visits keeps the bonus of an untried action finite.",
    lambda q, n, k: q + k / n,
    lambda q, n, k: q + k / n.clip(1),
    lambda q, n, k: np.where(n > 0, q + k / n.clip(1), np.inf),
)
mistake(
    "missing-brackets",
    "Division binds tighter than addition, so check your brackets: k alone is divided, by the whole of 1 + visits.",
    lambda q, n, k: q + k / 1 + n,
    lambda q, n, k: (q + k) / (1 + n),
)
mistake(
    "bonus-subtracted",
    "You subtract the bonus, which shuns the actions that were seldom tried. It is meant to draw the agent to them.",
    lambda q, n, k: q - k / (1 + n),
)
mistake(
    "bonus-rounded-down",
    "Your bonus is rounded down to a whole number. `//`, or an array of integers, drops the fraction.",
    lambda q, n, k: q + k // (1 + n),
)
mistake(
    "square-root-bonus",
    "Your bonus falls with the square root of the count. This one falls with the count itself.",
    lambda q, n, k: q + k / np.sqrt(1 + n),
)
mistake(
    "untried-first",
    "You always take an untried action if there is one. Its bonus is only k, so a good enough action still beats it.",
    lambda q, n, k: np.where(n > 0, q + k / (1 + n), np.inf),
    lambda q, n, k: np.where((n > 0) | (k == 0), q + k / (1 + n), q + 1e4),
)
for unset in 0, -1, None:
    grader.mistake(
        "max-starts-at-zero",
        "Your search begins with a best score of 0, so it fails when every score is negative. The best may be below 0.",
        lambda *args, unset=unset: from_zero(unset, *args)[0],
        expect=partial(from_zero, unset),
    )
grader.mistake(
    "score-for-action",
    "You return the best score. The answer is the index of the action that has it.",
    lambda q, visits, state, k: (q + k / (1 + visits))[state].max(),
)
