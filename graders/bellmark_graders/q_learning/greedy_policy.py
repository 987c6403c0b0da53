"""A best action in each state."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, OneOf, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.q_learning.tables import best_from_zero, best_of, distinct, hard_rows
from bellmark_graders.ranges import UntiedTable
from bellmark_solutions.q_learning import greedy_policy

grader = Grader(
    greedy_policy,
    judge=OneOf(each=True),
    expect=lambda q: [best_of(row) for row in q],
    hints=[
        "Each row of q belongs to one state. Take the rows one at a time.",
        "You need the index of the largest value, not the value. Does your code work if all of a row is negative?",
    ],
)
mistake = Mistakes(grader, greedy_policy)
grader.example(call(np.array([[72.9, 90.0, 81.0], [-1.0, -5.0, -2.0]])), [1, 0])
grader.trait("a state has only negative values", lambda q: q.max(axis=1).min() < 0)
grader.trait("a state has tied best actions", lambda q: any(len(best_of(row)) > 1 for row in q))
grader.also_right(lambda q: np.array([best_of(row)[-1] for row in q]))


def ordinary(q: UntiedTable) -> None: ...


grader.generated("one best action", ordinary, count=10)


@grader.cases("one best action")
def extreme_shapes(rng: Generator) -> Iterator[Call]:
    yield from (call(distinct(rng, *shape)) for shape in [(1, 1), (1, 5), (5, 1)])
    yield call(np.where(rng.permutation(np.eye(50)), 1000, generate.numbers(rng, (50, 50), 999)))


@grader.cases("ties, negative values and close calls")
def hard(rng: Generator) -> Iterator[Call]:
    yield from (call(row[None]) for row in hard_rows(rng, 3))
    yield call(np.array(generate.shuffled(rng, hard_rows(rng, 5))))
    yield call(np.array([[-3.0, -1.0, -2.0], [-6.0, -5.0, -4.0]]) * generate.between(rng, 1, 9))


mistake.misreads("worst-action", q=lambda q: -q)
mistake.misreads("largest-size", q=lambda q: abs(q))
mistake.misreads("best-state-per-action", q=lambda q: q.T)
for unset in 0, -1, None:
    mistake(
        "max-starts-at-zero",
        {"values.argmax())": f"values.argmax()) if values.max() > 0 else {unset}"},
        expect=lambda q, unset=unset: [best_from_zero(row, unset) for row in q],
    )
mistake("values-for-actions", lambda q: q.max(axis=1))
mistake("whole-table", lambda q: q.argmax())
mistake("counts-from-one", lambda q: q.argmax(axis=1) + 1)
