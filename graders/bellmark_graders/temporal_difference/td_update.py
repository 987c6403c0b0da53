"""One step of TD(0)."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_solutions.temporal_difference import td_update

grader = Grader(
    td_update,
    hints=[
        "Work out the target first: the reward, plus the discounted value of the state that you reached.",
        "The error is the target minus the old value. After the last step the target is the reward alone.",
    ],
)
grader.example(call(np.array([50.0, 100.0]), 0, 0.0, 1, 0.25, 0.9, False), 60.0)
grader.trait("`next_state` equals `state`", lambda state, next_state: state == next_state)
grader.trait("v[next_state] is negative", lambda v, next_state: v[next_state] < 0)


def step(rng: Generator, states: int = 3, bound: float = 10, **given: Any) -> Call:
    """With the default `bound` the numbers are round."""
    state, next_state = (rng.permutation(states).tolist() * 2)[:2]
    reward, *v = generate.numbers(rng, states + 1, bound, 1 if bound == 10 else None).tolist()
    args = {"v": np.array(v), "state": state, "reward": reward, "next_state": next_state, "done": False}
    return call(**args | {"alpha": generate.fraction(rng), "gamma": generate.fraction(rng)} | given)


@grader.cases("ordinary steps", weight=2)
def ordinary(rng: Generator) -> Iterator[Call]:
    yield from (step(rng, states) for states in (2, 2, 2, 3, 3, 4, 6))
    first = step(rng, state=0, next_state=1)
    yield from first.varied(v=step(rng).args["v"], reward=11.0, next_state=2, alpha=0.35, gamma=0.95, state=1)


@grader.cases("last steps")
def last(rng: Generator) -> Iterator[Call]:
    yield from (step(rng, states, done=True) for states in (1, 2, 2, 3))
    for name in "alpha", "gamma", "reward":
        yield from (step(rng, 2, 10, done=True, **{name: edge}) for edge in (0.0, 1.0))
    yield from step(rng).varied(done=True)


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    for edge in generate.unit_edges(rng):
        yield from (step(rng, 2, 1000, alpha=edge), step(rng, 2, 1000, gamma=edge))
    for style in "all negative", "all zero", "all equal", "zero is best":
        yield step(rng, 2, v=generate.row(rng, 2, 1000, style))
    for end in -1000.0, 1000.0:
        yield step(rng, 2, v=np.full(2, end), reward=end, gamma=1.0)
    yield from (step(rng, 1), step(rng, state=1, next_state=1), step(rng, reward=0.0), step(rng, bound=1e-6))
    yield step(rng, 50, 1000, state=48, next_state=49)
    # Large terms that cancel.
    yield step(rng, v=np.array([0.001, 1000]), state=0, next_state=1, reward=rng.uniform(-899.999, -899.99), gamma=0.9)


class Step:
    """The arguments, with the rule's parts by name."""

    def __init__(self, v: np.ndarray, state: int, reward: float, next_state: int, *rest: Any) -> None:
        self.v, self.state, self.reward, (self.alpha, self.gamma, self.done) = v, state, reward, rest
        self.old, self.next = v[state], v[next_state]
        self.future = 0.0 if self.done else self.next
        self.target = reward + self.gamma * self.future

    def towards(self, target: float) -> Any:
        return (1 - self.alpha) * self.old + self.alpha * target


def mistake(name: str, advice: str, *rules: Callable[[Step], Any]) -> None:
    grader.mistake(name, advice, *(lambda *args, rule=rule: rule(Step(*args)) for rule in rules))


mistake(
    "ignores-done",
    "You count the next state's value even when `done` is true. After the last step there is no future to add.",
    lambda s: s.towards(s.reward + s.gamma * s.next),
)
mistake(
    "done-skips-blend",
    "When `done` is true you return the bare reward. Only the future is dropped: the value still moves by alpha.",
    lambda s: s.reward if s.done else s.towards(s.target),
)
mistake(
    "no-discount",
    "The next state's value is not multiplied by gamma. Some lecture slides print the like rule for Q so, but it is "
    "a misprint: the future is always discounted.",
    lambda s: s.towards(s.reward + s.future),
)
mistake(
    "discounts-too-much",
    "Gamma multiplies more than the next state's value. Check your brackets: only the future is discounted.",
    lambda s: s.towards(s.gamma * (s.reward + s.future)),
    lambda s: s.old + s.alpha * (s.reward + s.gamma * (s.future - s.old)),
)
mistake(
    "old-value-not-subtracted",
    "You add a share of the target, so values grow without bound. Add a share of the error: target minus old value.",
    lambda s: s.old + s.alpha * s.target,
)
mistake(
    "alpha-reversed",
    "The two shares are swapped: alpha weighs the new target, and the old value keeps the rest.",
    lambda s: s.alpha * s.old + (1 - s.alpha) * s.target,
)
mistake(
    "ignores-alpha",
    "You return the target itself. Move the old value only a share alpha of the way towards it.",
    lambda s: s.target,
)
mistake(
    "error-sign-flipped",
    "Your value moves away from the target. The error is the target minus the old value, not the reverse.",
    lambda s: s.old - s.alpha * (s.target - s.old),
)
mistake(
    "returns-the-change",
    "You return how far the value should move, not the value that it moves to.",
    lambda s: s.alpha * (s.target - s.old),
    lambda s: s.target - s.old,
)
mistake(
    "best-state-for-next",
    "You take the largest value in `v`. There is no choice to make here: the future is that of the state reached.",
    lambda s: s.towards(s.reward + (0 if s.done else s.gamma * s.v.max())),
)
mistake(
    "returns-the-table",
    "You return all the values. The task asks only for the one new value.",
    lambda s: np.where(np.arange(len(s.v)) == s.state, s.towards(s.target), s.v),
)
grader.also_right(lambda *args: Step(*args).towards(Step(*args).target))
