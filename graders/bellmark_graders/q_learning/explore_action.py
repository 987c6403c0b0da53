"""A best action under the exploration function."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, OneOf, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.q_learning.tables import best_from_zero, best_of, close_call, distinct, hard_rows
from bellmark_solutions.q_learning import explore_action

# Computes the actions' scores from their values, their visits and k.
Score = Callable[[np.ndarray, np.ndarray, float], np.ndarray]


def right_scores(q: np.ndarray, n: np.ndarray, k: float) -> Any:
    return q + k / (1 + n)


def allowed(score: Score, best: Callable[..., list[Any]] = best_of) -> Callable[..., list[Any]]:
    return lambda q, visits, state, k: best(score(q[state], visits[state], k), within=1e-9)


right = allowed(right_scores)
grader = Grader(
    explore_action,
    judge=OneOf(),
    expect=right,
    builds_on=["greedy_policy"],
    hints=[
        "Compute a score for each action of this state, then return the index of the largest.",
        "Each action has a count of its own. One that was never tried gets all of k as its bonus.",
    ],
)
mistake = Mistakes(grader, explore_action)
grader.example(call(np.array([[5.0, 4.0]]), np.array([[5, 1]]), 0, 6.0), 1)
grader.trait("an action was never tried", lambda visits, state: visits[state].min() == 0)
grader.trait("every score is negative", lambda q, visits, state, k: right_scores(q, visits, k)[state].max() < 0)
grader.also_right(lambda *args: np.int64(right(*args)[-1]))


def scoring(rng: Generator, scores: np.ndarray, counts: Any, k: float, states: int = 2) -> Call:
    """Make a case in which the state's actions have these scores, as far as the range of q allows."""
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


def ranks_by(name: str, *scores: Score) -> None:
    mistake.chooses(name, *map(allowed, scores))


ranks_by("no-bonus", lambda q, n, k: q)
ranks_by("bonus-only", lambda q, n, k: -n, lambda q, n, k: k / (1 + n))
ranks_by("divides-by-visits", lambda q, n, k: q + k / n, lambda q, n, k: q + k / n.clip(1))
ranks_by("divides-by-visits", lambda q, n, k: np.where(n > 0, q + k / n.clip(1), np.inf))
ranks_by("missing-brackets", lambda q, n, k: q + k / 1 + n, lambda q, n, k: (q + k) / (1 + n))
ranks_by("bonus-subtracted", lambda q, n, k: q - k / (1 + n))
ranks_by("bonus-rounded-down", lambda q, n, k: q + k // (1 + n))
ranks_by("square-root-bonus", lambda q, n, k: q + k / np.sqrt(1 + n))
ranks_by("untried-first", lambda q, n, k: np.where(n > 0, q + k / (1 + n), np.inf))
ranks_by("untried-first", lambda q, n, k: np.where((n > 0) | (k == 0), q + k / (1 + n), q + 1e4))
for unset in 0, -1, None:
    mistake.chooses("max-starts-at-zero", allowed(right_scores, partial(best_from_zero, unset=unset)))
mistake("score-for-action", {"int(scores.argmax())": "scores.max()"})
