"""The bound on the error after full intervals."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_exercises.pictures import reinforcement
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.q_learning import convergence_bound

Visits = list[tuple[int, int]]

grader = Grader(
    convergence_bound,
    picture=reinforcement.error_under_bound,
    hints=[
        "Go through the list, and keep a set of the pairs seen so far. How large is it when the interval is full?",
        "When it is full, count one interval and empty the set. A repeated pair does not count for the next interval.",
    ],
)
mistake = Mistakes(grader, convergence_bound)
grader.example(call([(0, 0), (0, 0), (0, 1), (0, 1), (0, 0), (0, 1)], 1, 2, 0.9, 100.0), 81.0)


def walk(rng: Generator, states: int, actions: int, full: int, repeats: int = 2, tail: bool = True) -> Call:
    """Make `full` intervals, each with `repeats` extra visits. A `tail` is an interval that lacks just one pair."""
    pairs, visits = list(np.ndindex(states, actions)), []
    *others, last = generate.shuffled(rng, pairs)
    for _ in range(full):
        *others, last = generate.shuffled(rng, pairs)
        again = [generate.pick(rng, others) for _ in range(repeats) if others]
        visits += [*generate.shuffled(rng, others + again), last]
    if tail:
        visits += generate.shuffled(rng, others * 2)
    gamma, error = generate.pick(rng, [0.6, 0.8, 0.9]), 10.0 * generate.between(rng, 2, 20)
    return call(visits=visits, n_states=states, n_actions=actions, gamma=gamma, initial_error=error)


@grader.cases("counting intervals", weight=2)
def counting(rng: Generator) -> Iterator[Call]:
    for states, actions in (1, 2), (2, 1), (2, 2), (3, 2), (2, 3):
        yield walk(rng, states, actions, 1, repeats=0, tail=False)
        yield walk(rng, states, actions, 2)
        yield walk(rng, states, actions, generate.between(rng, 3, 4), repeats=4, tail=False)
    # Every pair is visited often, but one only after the other has had all its turns.
    yield call([(0, 0)] * 3 + [(0, 1)] * generate.between(rng, 3, 5), 1, 2, 0.9, 100.0)
    other_visits = walk(rng, 2, 2, 3).args["visits"]
    yield from walk(rng, 2, 2, 2).varied(visits=other_visits, gamma=0.5, initial_error=8.0, n_actions=3)
    yield from walk(rng, 2, 2, 2).varied(n_states=3)


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield walk(rng, 2, 2, 0, tail=False)
    yield walk(rng, 2, 3, 0)
    yield walk(rng, 1, 1, generate.between(rng, 3, 6))
    for gamma in generate.unit_edges(rng):
        yield from (call(**walk(rng, 1, 2, full).args | {"gamma": gamma}) for full in (0, 1))
    yield from (call(**walk(rng, 2, 1, 2).args | {"initial_error": error}) for error in (0.0, 1e-4, 1000.0))
    yield walk(rng, 20, 5, 2, repeats=20)
    yield call([(0, 0), (0, 1)] * 1000, 1, 2, float(rng.uniform(0.995, 0.999)), 100.0)


PAIRS, SHRUNK = "n_states * n_actions", "gamma**intervals"

mistake("counts-by-length", {SHRUNK: [f"gamma ** (len(visits) // ({PAIRS}))", "gamma ** len(visits)"]})
mistake("least-visited-pair", {SHRUNK: "gamma ** min(map(visits.count, np.ndindex(n_states, n_actions)))"})
mistake("unfinished-interval-counted", {SHRUNK: ["gamma ** (intervals + bool(seen))", "gamma ** (intervals + 1)"]})
mistake("last-interval-missed", {"in visits": "in visits[:-1]"})
mistake("intervals-overlap", {"seen.clear()": "seen = {pair}"})
mistake("never-starts-afresh", {"seen.clear()": ["break", "pass"]})
mistake("states-only", {"add(pair)": "add(pair[0])", PAIRS: "n_states"})
mistake("only-pairs-seen", {"seen = set()": "seen, listed = set(), set(visits)", PAIRS: "len(listed)"})
mistake("times-for-power", {SHRUNK: "gamma * intervals"})


@grader.also_right
def by_shrinking(visits: Visits, states: int, actions: int, gamma: float, error: float) -> float:
    waiting = np.ones((states, actions), dtype=bool)
    for pair in visits:
        waiting[pair] = False
        if not waiting.any():
            error, waiting = error * gamma, ~waiting
    return error
