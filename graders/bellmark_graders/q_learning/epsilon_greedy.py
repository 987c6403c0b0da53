"""Mostly a best action, sometimes a random one."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import RNG, Call, Grader, call, generate
from bellmark_exercises.judges.actions import EpsilonGreedy, action_chances
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.q_learning.tables import best_of, distinct, hard_rows
from bellmark_solutions.q_learning import epsilon_greedy


def law(q: np.ndarray, state: int, epsilon: float, rng: object, pool: Sequence[int] = ()) -> tuple[Any, ...]:
    """Give the best actions, and each action's probability. A random action comes from `pool`, by default from all."""
    best = best_of(q[state])
    return best, action_chances(q.shape[1], best, epsilon, pool)


grader = Grader(
    epsilon_greedy,
    judge=EpsilonGreedy(),
    expect=law,
    builds_on=["greedy_policy"],
    hints=[
        "There are two decisions: whether to explore, and if so, which action to take. Each needs a new draw.",
        "rng.random() is below epsilon with probability epsilon. rng.integers(n) gives 0 to n - 1, all equally likely.",
    ],
)
mistake = Mistakes(grader, epsilon_greedy)
grader.example(call(np.array([[72.9, 90.0, 81.0]]), 0, 0.3, RNG).repeated(100))
grader.trait("every value in q[state] is negative", lambda q, state: q[state].max() < 0)
grader.equivalent("<= epsilon", "A draw all but never equals epsilon.")


def choice(rng: Generator, row: np.ndarray, epsilon: float, states: int = 2) -> Call:
    q, state = distinct(rng, states, len(row)), int(rng.integers(states))
    q[state] = row
    return call(q=q, state=state, epsilon=epsilon, rng=RNG)


@grader.cases("never exploring")
def greedy(rng: Generator) -> Iterator[Call]:
    yield from (choice(rng, row, 0.0).repeated(2) for row in hard_rows(rng, 3))
    yield choice(rng, np.array([-3.0, -1.0, -2.0]), 0.0).repeated(8)
    yield choice(rng, generate.row(rng, 50, 1000, "best last"), 0.0, states=50).repeated(2)
    q = rng.permutation(np.eye(3)) * generate.between(rng, 1, 9)
    yield from call(q=q, state=0, epsilon=0.0, rng=RNG).repeated(2).varied(state=2, q=np.roll(q, 1, axis=1))


@grader.cases("always exploring")
def exploring(rng: Generator) -> Iterator[Call]:
    for states, actions, calls in (2, 1, 2), (3, 2, 60), (1, 3, 110):
        yield choice(rng, distinct(rng, 1, actions)[0], 1.0, states).repeated(calls)
    yield choice(rng, generate.row(rng, 50, 1000), 1.0, states=1).repeated(30)


@grader.cases("a mix of both", weight=2)
def mixed(rng: Generator) -> Iterator[Call]:
    for actions, epsilon, calls in (10, 0.5, 250), (4, generate.pick(rng, [0.1, 0.2]), 150):
        yield choice(rng, distinct(rng, 1, actions)[0], epsilon, states=1).repeated(calls)
    # However many actions tie, together they share just 1 - epsilon.
    yield choice(rng, rng.permutation([2.0, 2.0, 1.0, -1.0] * 8), 0.8, states=1).repeated(400)
    # Whichever action a fixed seed draws, it is not the best in one of these.
    yield from (choice(rng, row, 0.95).repeated(70) for row in rng.permutation(np.eye(3))[:2])
    yield choice(rng, np.zeros(3), 0.5).repeated(4)
    # Right code never explores here. Code that draws a whole percentage does.
    yield choice(rng, distinct(rng, 1, 8)[0], 1e-15, states=1).repeated(250)


@grader.cases("a mix of both", hidden=False)
def rare(rng: Generator) -> Iterator[Call]:
    # Code that rounds epsilon down to a whole percentage never explores here.
    yield choice(rng, distinct(rng, 1, 20)[0], 0.0099, states=1).repeated(3000)


@grader.also_right
def with_random_ties(q: np.ndarray, state: int, epsilon: float, rng: Generator) -> Any:
    is_best = q[state] == q[state].max()
    return rng.choice(len(is_best), p=epsilon / len(is_best) + (1 - epsilon) * is_best / is_best.sum())


def explores_among(name: str, pool: Callable[[np.ndarray], Sequence[int]]) -> None:
    """Add a mistake whose random actions come only from `pool(q[state])`."""

    def choose(q: np.ndarray, state: int, epsilon: float, rng: Generator) -> Any:
        return generate.pick(rng, pool(q[state]) or [0]) if rng.random() < epsilon else q[state].argmax()

    mistake(name, choose, expect=lambda q, state, **rest: law(q, state, **rest, pool=pool(q[state]) or [0]))


def one_draw_law(q: np.ndarray, state: int, epsilon: float, rng: Any) -> tuple[list[int], list[float]]:
    """Give the law of code that explores when a draw is below epsilon, and picks the action by that same draw."""
    best, actions = best_of(q[state]), q.shape[1]
    chances = (epsilon - np.arange(actions) / actions).clip(0, 1 / actions)
    chances[best] = 0
    chances[best[0]] = 1 - chances.sum()
    return best, chances.tolist()


mistake.misreads("epsilon-reversed", epsilon=lambda epsilon: 1 - epsilon)
mistake.misreads("never-explores", epsilon=0.0)
mistake.misreads("always-explores", epsilon=1.0)
mistake.misreads("whole-percents", epsilon=lambda epsilon: int(100 * epsilon + 1e-9) / 100)
mistake.misreads("worst-action", q=lambda q: -q)
mistake.misreads("max-starts-at-zero", q=lambda q: np.maximum(q, 0))
explores_among("explores-others-only", lambda row: [action for action in range(len(row)) if action != row.argmax()])
explores_among("explores-others-only", lambda row: [action for action in range(len(row)) if row[action] < row.max()])
explores_among("action-never-drawn", lambda row: range(len(row) - 1))
explores_among("action-never-drawn", lambda row: range(1, len(row)))
ONE_DRAW = {"rng.random()": "(draw := rng.random())", "rng.integers(q.shape[1])": "draw * q.shape[1]"}
mistake("one-draw-for-both", ONE_DRAW, expect=one_draw_law)
mistake("value-for-action", {"int(q[state].argmax())": "q[state].max()"}, symptom="a-value")
mistake.misreads("fixed-seed", rng=lambda: np.random.default_rng(0), symptom="never-varies")
