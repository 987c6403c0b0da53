"""The bound on the error after full intervals."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_solutions.q_learning import convergence_bound

Visits = list[tuple[int, int]]

grader = Grader(
    convergence_bound,
    hints=[
        "Walk along the list with a set of the pairs seen so far. How large is it when the interval is full?",
        "When it is full, count one interval and empty the set. Repeats within an interval do not carry over.",
    ],
)
grader.example(call([(0, 0), (0, 0), (0, 1), (0, 1), (0, 0), (0, 1)], 1, 2, 0.9, 100.0), 81.0)


def walk(
    rng: Generator, states: int, actions: int, full: int, repeats: int = 2, tail: bool = True, **given: float
) -> Call:
    """`full` intervals with some `repeats` each, then perhaps a tail that lacks only the pair that ended the last."""
    pairs, visits = list(np.ndindex(states, actions)), []
    *others, last = generate.shuffled(rng, pairs)
    for _ in range(full):
        *others, last = generate.shuffled(rng, pairs)
        again = [generate.pick(rng, others) for _ in range(repeats) if others]
        visits += [*generate.shuffled(rng, others + again), last]
    visits += generate.shuffled(rng, others * 2) * tail
    numbers = {"gamma": generate.pick(rng, [0.6, 0.8, 0.9]), "initial_error": 10.0 * generate.between(rng, 2, 20)}
    return call(visits=visits, n_states=states, n_actions=actions, **numbers | given)


@grader.cases("counting intervals", weight=2)
def counting(rng: Generator) -> Iterator[Call]:
    for states, actions in (1, 2), (2, 1), (2, 2), (3, 2), (2, 3):
        yield walk(rng, states, actions, 1, repeats=0, tail=False)
        yield walk(rng, states, actions, 2)
        yield walk(rng, states, actions, generate.between(rng, 3, 4), repeats=4, tail=False)
    # Every pair is visited often, but one only after the other has had all its turns.
    yield call([(0, 0)] * 3 + [(0, 1)] * generate.between(rng, 3, 5), 1, 2, 0.9, 100.0)
    yield from walk(rng, 2, 2, 2).varied(
        visits=walk(rng, 2, 2, 3).args["visits"], gamma=0.5, initial_error=8.0, n_actions=3
    )
    yield from walk(rng, 2, 2, 2).varied(n_states=3)


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield walk(rng, 2, 2, 0, tail=False)
    yield walk(rng, 2, 3, 0)
    yield walk(rng, 1, 1, generate.between(rng, 3, 6))
    for gamma in generate.unit_edges(rng):
        yield from (walk(rng, 1, 2, full, gamma=gamma) for full in (0, 1))
    yield from (walk(rng, 2, 1, 2, initial_error=error) for error in (0.0, 1e-4, 1000.0))
    yield walk(rng, 20, 5, 2, repeats=20)
    yield walk(rng, 1, 2, 1000, repeats=0, tail=False, gamma=float(rng.uniform(0.995, 0.999)))


def intervals(visits: Visits, size: int, overlap: bool = False, unfinished: bool = False) -> int:
    count, seen = 0, set()
    for pair in visits:
        seen.add(pair)
        if len(seen) == size:
            count, seen = count + 1, {pair} if overlap else set()
    return count + (unfinished and bool(seen))


def visits_once_full(visits: Visits, states: int, actions: int) -> int:
    pairs = set(visits)
    return len(visits) - max(map(visits.index, pairs)) if len(pairs) == states * actions else 0


def mistake(name: str, advice: str, *counts: Callable[[Visits, int, int], int]) -> None:
    grader.mistake(name, advice, *(lambda v, s, a, gamma, error, k=k: gamma ** k(v, s, a) * error for k in counts))


mistake(
    "counts-by-length",
    "You get k from the length of the list. An interval is full only once every pair has come up in it.",
    lambda visits, states, actions: len(visits) // (states * actions),
    lambda visits, states, actions: len(visits),
)
mistake(
    "least-visited-pair",
    "You take k to be the count of the least visited pair. But repeats in one interval do not help the next.",
    lambda visits, states, actions: min(map(Counter(visits).__getitem__, np.ndindex(states, actions))),
)
mistake(
    "unfinished-interval-counted",
    "You count the unfinished interval at the end. Until every pair is updated, the largest error may not have moved.",
    lambda visits, states, actions: intervals(visits, states * actions, unfinished=True),
    lambda visits, states, actions: intervals(visits, states * actions) + 1,
)
mistake(
    "last-interval-missed",
    "You miss an interval that is completed by the very last visit. Test for fullness after adding a pair, not before.",
    lambda visits, states, actions: intervals(visits[:-1], states * actions),
)
mistake(
    "intervals-overlap",
    "The visit that completes an interval also counts in your next one. The next should begin empty.",
    lambda visits, states, actions: intervals(visits, states * actions, overlap=True),
)
mistake(
    "never-starts-afresh",
    "After the first full interval you do not begin a new, empty one, so the later ones are miscounted.",
    lambda visits, states, actions: min(1, intervals(visits, states * actions)),
    visits_once_full,
)
mistake(
    "states-only",
    "You count an interval as full once every state has come up. It needs every action in every state.",
    lambda visits, states, actions: intervals([(state, 0) for state, _ in visits], states),
)
mistake(
    "only-pairs-seen",
    "You wait only for the pairs that are in the list. One that is never visited keeps its error, so it counts too.",
    lambda visits, states, actions: intervals(visits, len(set(visits))),
)
grader.mistake(
    "times-for-power",
    "You multiply by k. Each interval multiplies the error by gamma once more, so k is an exponent.",
    lambda visits, states, actions, gamma, error: gamma * intervals(visits, states * actions) * error,
)


@grader.also_right
def by_shrinking(visits: Visits, states: int, actions: int, gamma: float, error: float) -> float:
    waiting = np.ones((states, actions), dtype=bool)
    for pair in visits:
        waiting[pair] = False
        if not waiting.any():
            error, waiting = error * gamma, ~waiting
    return error
