"""A best action in each state."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, OneOf, call, generate
from bellmark_graders.q_learning.tables import best_from_zero, best_of, distinct, hard_rows
from bellmark_solutions.q_learning import greedy_policy

grader = Grader(
    greedy_policy,
    judge=OneOf(each=True),
    expect=lambda q: [best_of(row) for row in q],
    hints=[
        "Each row of q belongs to one state. Deal with the rows one at a time.",
        "You need the place of the largest value, not the value. That holds for a row of negative values too.",
    ],
)
grader.example(call(np.array([[72.9, 90.0, 81.0], [-1.0, -5.0, -2.0]])), [1, 0])
grader.trait("a state has only negative values", lambda q: q.max(axis=1).min() < 0)
grader.trait("a state has tied best actions", lambda q: any(len(best_of(row)) > 1 for row in q))
grader.also_right(lambda q: np.array([best_of(row)[-1] for row in q]))


@grader.cases("one best action")
def plain(rng: Generator) -> Iterator[Call]:
    for shape in (2, 2), (2, 3), (3, 2), (3, 3), (3, 3), (4, 4), (6, 4), (1, 1), (1, 5), (5, 1):
        yield call(distinct(rng, *shape))
    yield call(np.where(rng.permutation(np.eye(50)), 1000, generate.numbers(rng, (50, 50), 999)))


@grader.cases("ties, negative values and close calls")
def hard(rng: Generator) -> Iterator[Call]:
    yield from (call(row[None]) for row in hard_rows(rng, 3))
    yield call(np.array(generate.shuffled(rng, hard_rows(rng, 5))))
    yield call(np.array([[-3.0, -1.0, -2.0], [-6.0, -5.0, -4.0]]) * generate.between(rng, 1, 9))
    yield call(np.zeros((2, 3)))


def ranked_by(name: str, advice: str, *scores: Callable[[np.ndarray], np.ndarray]) -> None:
    for score in scores:
        grader.mistake(name, advice, expect=lambda q, score=score: [best_of(row) for row in score(q)])(
            lambda q, score=score: greedy_policy(score(q))
        )


ranked_by("worst-action", "You choose the action with the smallest value. The best has the largest.", np.negative)
ranked_by("largest-size", "You compare the values' sizes and drop their signs. A large loss is not a good action.", abs)
ranked_by(
    "best-state-per-action",
    "You search down each column, over states. A state's actions lie along its row.",
    np.transpose,
)
for unset in 0, -1, None:
    grader.mistake(
        "max-starts-at-zero",
        "Your search begins with a best value of 0, so it fails when every value is negative. The best may be below 0.",
        lambda q, unset=unset: [best_from_zero(row, unset)[0] for row in q],
        expect=lambda q, unset=unset: [best_from_zero(row, unset) for row in q],
    )
grader.mistake(
    "values-for-actions",
    "You return each state's largest value. A policy says which action has it.",
    lambda q: q.max(axis=1),
)
grader.mistake(
    "whole-table",
    "You find one place in the whole table. Each state needs a best action of its own.",
    lambda q: q.argmax(),
)
grader.mistake(
    "counts-from-one",
    "Your actions are each 1 too high. They are indices, so the first is 0.",
    lambda q: q.argmax(axis=1) + 1,
)
