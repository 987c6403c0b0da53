"""One step of TD(0). It is the Q rule with one value for each state, so it borrows the cases of q_update."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call
from bellmark_graders.learning import TARGET, add_blend_mistakes, add_target_mistakes
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.q_learning import q_update
from bellmark_solutions.temporal_difference import td_update

grader = Grader(
    td_update,
    hints=[
        "Work out the target first: the reward, plus the discounted value of the state that you reached.",
        "The error is the target minus the old value. After the last step the target is the reward alone.",
    ],
)
mistake = Mistakes(grader, td_update)
grader.example(call(np.array([50.0, 100.0]), 0, 0.0, 1, 0.25, 0.9, False), 60.0)
grader.trait("`next_state` equals `state`", lambda state, next_state: state == next_state)
grader.trait("v[next_state] is negative", lambda v, next_state: v[next_state] < 0)


def with_state_values(case: Call) -> Call:
    """Turn a case of q_update into one with the same old value and the same future."""
    args = dict(case.args)
    q, action = args.pop("q"), args.pop("action")
    v = q.max(axis=1)
    v[args["state"]] = q[args["state"], action]
    return call(v=v, **args)


@grader.cases("ordinary steps", weight=2)
def ordinary(rng: Generator) -> Iterator[Call]:
    yield from map(with_state_values, q_update.ordinary(rng))
    yield from with_state_values(q_update.step(rng, state=0, next_state=1)).varied(state=2)


grader.cases("last steps")(lambda rng: map(with_state_values, q_update.last(rng)))
grader.cases("edges of the ranges")(lambda rng: map(with_state_values, q_update.edges(rng)))

BLEND = "old + alpha * (target - old)"

add_target_mistakes(mistake)
add_blend_mistakes(mistake, BLEND)
mistake("discounts-too-much", {TARGET: "gamma * (reward + future)"})
mistake("discounts-too-much", {BLEND: "old + alpha * (reward + gamma * (future - old))"})
mistake("old-value-not-subtracted", {BLEND: "old + alpha * target"})
mistake("best-state-for-next", {"v[next_state]": "v.max()"})
mistake("returns-the-table", {f"float({BLEND})": f"np.where(np.arange(len(v)) == state, {BLEND}, v)"})


@grader.also_right
def by_shares(v: np.ndarray, state: int, reward: float, next_state: int, alpha: float, gamma: float, done: bool) -> Any:
    return (1 - alpha) * v[state] + alpha * (reward if done else reward + gamma * v[next_state])
