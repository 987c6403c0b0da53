"""The weighted mean of the n-step returns."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_exercises.temporal_difference import Episode
from bellmark_graders.learning import add_max_mistakes
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.temporal_difference.episodes import EPISODE, Q, faint_lookaheads, hard_lookaheads, lookahead
from bellmark_solutions.temporal_difference import lambda_return, n_step_return

grader = Grader(
    lambda_return,
    builds_on=["n_step_return"],
    hints=[
        "List the weights of G(1) to G(T) for a short episode. They must sum to 1.",
        "Each weight is lam times the one before, except the last: G(T) gets all the weight that is left.",
    ],
)
mistake = Mistakes(grader, lambda_return)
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


def weighted(early: Callable[[float, int], float], last: Callable[[float, int], float]) -> Callable[..., float]:
    """Make a weighted sum of the n-step returns. `last(lam, T)` weighs G(T), and `early(lam, n)` each other G(n)."""

    def answer(q: np.ndarray, episode: Episode, lam: float, gamma: float) -> float:
        weights = [early(lam, n) for n in range(1, len(episode))] + [last(lam, len(episode))]
        return sum(weight * n_step_return(q, episode, n, gamma) for n, weight in enumerate(weights, 1))

    return answer


def power(lam: float, n: int) -> float:
    return lam ** (n - 1)


def share(lam: float, n: int) -> float:
    return (1 - lam) * lam ** (n - 1)


def rescaled(q: np.ndarray, episode: Episode, lam: float, gamma: float) -> float:
    return weighted(power, power)(q, episode, lam, gamma) / sum(lam**n for n in range(len(episode)))


LAST_STEP = "_, _, total, _ = episode[-1]"
TO_THE_END = {LAST_STEP: "total = 0", "episode[:-1]": "episode"}
STATE_LEFT = {"for _, _,": "for state, action,", "q[next_state].max()": ["q[state, action]", "q[state].max()"]}

add_max_mistakes(mistake, "q[next_state]")
mistake("current-state-for-next", STATE_LEFT, STATE_LEFT | TO_THE_END)
mistake("estimate-after-the-end", TO_THE_END, {LAST_STEP: "total = episode[-1][2] + gamma * max(q[episode[-1][3]])"})
mistake.misreads("lambda-reversed", lam=lambda lam: 1 - lam)
mistake.misreads("lambda-gamma-swapped", lam=lambda gamma: gamma, gamma=lambda lam: lam)
mistake("no-one-minus-lambda", weighted(power, power))
mistake("weights-rescaled", rescaled)
for last in share, lambda lam, n: 0, lambda lam, n: lam**n, lambda lam, n: share(lam, n) + power(lam, n):
    mistake("whole-return-misweighted", weighted(share, last))
mistake("powers-start-at-one", {"float(total)": "lam * total"}, weighted(lambda lam, n: share(lam, n + 1), power))
grader.also_right(weighted(share, power))
