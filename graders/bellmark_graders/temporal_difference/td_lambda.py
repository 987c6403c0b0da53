"""TD(lambda) with accumulating traces."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_exercises.pictures import reinforcement
from bellmark_exercises.temporal_difference import Episode
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.temporal_difference.episodes import through, wander
from bellmark_solutions.temporal_difference import td_lambda

grader = Grader(
    td_lambda,
    builds_on=["td_update"],
    picture=reinforcement.learning_curves,
    hints=[
        "Keep two arrays with an entry for each state: the values, which stay, and the traces, new in each episode.",
        "Compute a step's error once, before any value changes. Then update every state with its own trace.",
        "Follow the four steps in the task's order. With lam = 0 your answer should be that of td_update, repeated.",
    ],
)
mistake = Mistakes(grader, td_lambda)
grader.example(call(np.zeros(3), [[(0, 0, 0.0, 1), (1, 0, 8.0, 2)]], 0.5, 1.0, 0.25), [1.0, 4.0, 0.0])
grader.trait("an episode leaves a state twice", lambda episodes: any(len({s[0] for s in e}) < len(e) for e in episodes))


def run(rng: Generator, states: int, *paths: Sequence[int], rough: bool = False, **given: Any) -> Call:
    """Make an episode along each path, with the states renumbered at random."""
    names, v = rng.permutation(states), generate.numbers(rng, states, 1000 if rough else 9, None if rough else 0)
    episodes = [through(rng, names[list(path)].tolist(), rough=rough) for path in paths]
    rates = dict(zip(["alpha", "gamma", "lam"], generate.shuffled(rng, [0.2, 0.4, 0.6, 0.8, 0.9])))
    return call(**{"v": v, "episodes": episodes} | rates | given)


@grader.cases("each state once")
def once(rng: Generator) -> Iterator[Call]:
    yield from (run(rng, steps + 1, range(steps + 1)) for steps in (1, 2, 2, 3, 3, 5))
    yield from run(rng, 3, [0, 1, 2]).varied(**run(rng, 3, [0, 1, 2], alpha=0.5, gamma=0.95, lam=0.75).args)


@grader.cases("states visited twice")
def twice(rng: Generator) -> Iterator[Call]:
    for path in [0, 0, 1], [0, 1, 0, 2], [0, 1, 0], [0, 1, 2, 1], [0, 0, 0, 0], [0, 1, 0, 1, 0, 2]:
        yield run(rng, max(path) + 1, path)


@grader.cases("several episodes")
def several(rng: Generator) -> Iterator[Call]:
    yield run(rng, 3, [0, 2], [1, 2])
    yield run(rng, 3, [0, 1, 2], [0, 1, 2])
    yield run(rng, 5, *(rng.integers(5, size=generate.between(rng, 2, 5)).tolist() for _ in range(20)), alpha=0.1)
    # The last step is the very same as an earlier one.
    case = run(rng, 2, [0, 1, 0])
    yield call(**case.args | {"episodes": [case.args["episodes"][0] * 2] * 2})


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    for name in "alpha", "gamma", "lam":
        yield from (run(rng, 3, [0, 1, 0, 2], rough=True, **{name: edge}) for edge in generate.unit_edges(rng))
    yield run(rng, 2)
    yield run(rng, 2, [0, 0, 1], alpha=1.0, gamma=1.0, lam=1.0)
    yield run(rng, 50, wander(rng, 50, 100), rough=True, alpha=0.1, gamma=0.99, lam=0.95)
    # One late reward reaches the first state along a faint trace, through steps that have no error.
    chain = [(state, 0, 0.0, state + 1) for state in range(11)] + [(11, 0, float(rng.uniform(500, 1000)), 12)]
    yield call(np.zeros(13), [chain], 0.9, 0.3, 0.4)


START, NEW_TRACES, FADE = "values = v.copy()", "traces = np.zeros(len(values))", "gamma * lam"
FROM_OLD = {"values[next_state]": "old[next_state]", "values[state]": "old[state]"}

mistake("replacing-traces", {"traces[state] += 1": "traces[state] = 1"})
mistake("traces-not-reset", {START: f"{START}; {NEW_TRACES}", NEW_TRACES: "pass"})
mistake("wrong-fading", {FADE: ["lam", "gamma", "1"]})
mistake("fades-before-update", {"error * traces": f"error * traces * {FADE}"})
mistake("updates-one-state", {"values +=": "values[state] +=", "error * traces": "error * traces[state]"}, {FADE: "0"})
mistake("estimate-after-the-end", {"t == len(episode)": "False"})
mistake("stale-values", FROM_OLD | {NEW_TRACES: [f"{NEW_TRACES}; old = values.copy()", f"{NEW_TRACES}; old = v"]})
mistake("values-reset", {NEW_TRACES: f"{START}; {NEW_TRACES}"})
mistake("no-discount", {"gamma * future": "future"})
mistake("starts-from-zero", {"v.copy()": "np.zeros(len(v))"})


@grader.also_right
def without_traces(v: np.ndarray, episodes: list[Episode], alpha: float, gamma: float, lam: float) -> list[float]:
    values: list[float] = v.tolist()
    for episode in episodes:
        for t, (state, _, reward, reached) in enumerate(episode):
            future = values[reached] if t + 1 < len(episode) else 0
            error = reward + gamma * future - values[state]
            for age, step in enumerate(episode[t::-1]):
                values[step[0]] += alpha * error * (gamma * lam) ** age
    return values
