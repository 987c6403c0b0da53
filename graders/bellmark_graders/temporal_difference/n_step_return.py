"""Looking n steps ahead."""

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
from bellmark_solutions.temporal_difference import n_step_return

grader = Grader(
    n_step_return,
    hints=[
        "Add up the first n rewards, or as many as there are. The first is not discounted.",
        "The estimate is added only if steps are left after the n-th. Which state has the agent reached by then?",
    ],
)
for n, gives in enumerate([6.0, 12.0, 4.0, 4.0], 1):
    grader.example(call(Q, EPISODE, n, 0.5), gives, group="the episode goes on" if n < 3 else "the episode ends first")
grader.trait("`n` equals the number of steps", lambda episode, n: n == len(episode))
grader.trait("`n` exceeds the number of steps", lambda episode, n: n > len(episode))
grader.trait("`n` is below the number of steps", lambda episode, n: n < len(episode))


@grader.cases("the episode goes on", weight=2)
def goes_on(rng: Generator) -> Iterator[Call]:
    for steps, n in (2, 1), (2, 1), (3, 1), (3, 2), (3, 2), (4, 2), (4, 3), (7, 5):
        yield call(**lookahead(rng, steps), n=n)
    yield from call(**lookahead(rng, 4), n=2).varied(**lookahead(rng, 4, gamma=0.95), n=3)


@grader.cases("the episode ends first")
def ends(rng: Generator) -> Iterator[Call]:
    for steps, n in (1, 1), (1, 2), (2, 2), (2, 3), (2, 5), (3, 3), (4, 4), (4, 200):
        yield call(**lookahead(rng, steps), n=n)
    yield from (call(**lookahead(rng, 2, gamma=gamma), n=n) for gamma in (0.0, 1.0) for n in (2, 3))


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield from (call(**args, n=generate.between(rng, 1, 2)) for args in hard_lookaheads(rng))
    yield from (call(**args, n=10, gamma=0.08) for args in faint_lookaheads(rng))
    yield call(**lookahead(rng, 100, (50, 50), "best last", gamma=0.99), n=99)
    yield call(**lookahead(rng, 100, (5, 2), "mixed", gamma=1.0), n=100)


class Look:
    """The arguments, with the return's parts by name."""

    def __init__(self, q: np.ndarray, episode: Episode, n: int, gamma: float) -> None:
        self.q, self.episode, self.n, self.gamma = q, episode, n, gamma
        self.rewards = [reward for _, _, reward, _ in episode[:n]]
        self.paid = np.polyval(self.rewards[::-1], gamma)
        self.left, self.action, _, self.reached = episode[len(self.rewards) - 1]
        self.best, self.goes_on = q[self.reached].max(), n < len(episode)
        self.estimate = self.ahead(self.best)

    def ahead(self, value: float, power: int | None = None) -> Any:
        return self.goes_on * self.gamma ** (self.n if power is None else power) * value


def mistake(name: str, advice: str, *rules: Callable[[Look], Any]) -> None:
    grader.mistake(name, advice, *(lambda *args, rule=rule: rule(Look(*args)) for rule in rules))


mistake(
    "estimate-after-the-end",
    "You add an estimate although the episode is over. With n steps or fewer, the rewards are the whole return.",
    lambda s: s.paid + s.gamma ** len(s.rewards) * s.best,
    lambda s: s.paid + s.gamma**s.n * s.best,
    lambda s: s.paid + s.gamma**s.n * s.best * (s.n <= len(s.episode)),
)
mistake(
    "no-estimate",
    "You stop at the rewards. Where the episode goes on, the table's estimate stands in for all that follows.",
    lambda s: s.paid,
)
mistake(
    "estimate-wrongly-discounted",
    "The estimate has the wrong power of gamma. It lies n steps ahead: one further than the last reward.",
    lambda s: s.paid + s.ahead(s.best, 0),
    lambda s: s.paid + s.ahead(s.best, 1),
    lambda s: s.paid + s.ahead(s.best, s.n - 1),
    lambda s: s.paid + s.ahead(s.best, s.n + 1),
)
mistake(
    "estimate-from-wrong-state",
    "Your estimate comes from the wrong state. After n steps the agent is in the next_state of episode[n - 1].",
    lambda s: s.paid + s.ahead(s.q[s.left].max()),
    lambda s: s.paid + (s.goes_on and s.ahead(s.q[s.episode[s.n][3]].max())),
    lambda s: s.paid + s.ahead(s.q[s.episode[-1][3]].max()),
)
mistake(
    "action-taken-for-best",
    "You value the state reached by an action from the episode. The estimate is the value of its best action.",
    lambda s: s.paid + s.ahead(s.q[s.reached, s.action]),
    lambda s: s.paid + (s.goes_on and s.ahead(s.q[s.episode[s.n][:2]])),
)
mistake(
    "rewards-not-discounted",
    "You add the rewards as they stand. Each is worth gamma times as much as it would be a step sooner.",
    lambda s: sum(s.rewards) + s.estimate,
)
mistake(
    "first-reward-discounted",
    "Your powers of gamma start at 1. The first reward arrives at once, and counts in full.",
    lambda s: s.gamma * s.paid + s.estimate,
    lambda s: s.gamma * (s.paid + s.estimate),
)
grader.mistake(
    "one-step-too-many",
    "You look n + 1 steps ahead. The n rewards are r[0] to r[n - 1].",
    lambda q, episode, n, gamma: n_step_return(q, episode, n + 1, gamma),
    lambda q, episode, n, gamma: Look(q, episode, n + 1, gamma).paid + Look(q, episode, n, gamma).estimate,
)
for name, advice, values in MISVALUED:
    grader.mistake(name, advice, lambda q, *rest, values=values: n_step_return(valued(q, values(q)), *rest))
grader.also_right(lambda *args: Look(*args).paid + Look(*args).estimate)
