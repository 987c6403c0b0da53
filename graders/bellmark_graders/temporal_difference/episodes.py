"""Episodes for the graders of returns and traces."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import generate
from bellmark_exercises.temporal_difference import Episode

# The docstrings' example.
Q = np.array([[0.0, 6.0], [10.0, 4.0], [20.0, 40.0]])
EPISODE = [(0, 1, 1.0, 1), (1, 1, 2.0, 2), (2, 0, 8.0, 0)]


def through(rng: Generator, path: Sequence[int], actions: int = 2, rough: bool = False) -> Episode:
    """Make an episode along a path of states. Its rewards are small whole numbers, unless `rough`."""
    rewards = generate.numbers(rng, len(path) - 1, 1000 if rough else 9, None if rough else 0).tolist()
    return [(int(s), int(rng.integers(actions)), reward, int(t)) for s, reward, t in zip(path, rewards, path[1:])]


def wander(rng: Generator, states: int, steps: int) -> list[int]:
    """Make a path that meets every state before it meets any again."""
    return [*rng.permutation(states).tolist(), *rng.integers(states, size=steps).tolist()][: steps + 1]


def lookahead(rng: Generator, steps: int, shape: tuple[int, int] = (4, 2), style: str = "", **given: Any) -> Any:
    """Make the arguments q, episode and gamma. The numbers are round, unless q's rows have a `style`."""
    if style:
        q = np.array([generate.row(rng, shape[1], 1000, style) for _ in range(shape[0])])
    else:
        q = generate.numbers(rng, shape, 20, 0)
    episode = through(rng, wander(rng, shape[0], steps), shape[1], rough=bool(style))
    if style == "tiny":
        episode = [(s, a, reward * 1e-8, t) for s, a, reward, t in episode]
    return {"q": q, "episode": episode, "gamma": generate.fraction(rng)} | given


def hard_lookaheads(rng: Generator) -> Iterator[dict[str, Any]]:
    """Make lookaheads of three steps or more, at the edges of the ranges."""
    for style in generate.ROWS:
        yield lookahead(rng, 3, (3, 3), style)
    for gamma in generate.unit_edges(rng):
        yield lookahead(rng, 3, gamma=gamma)
    for shape in (1, 1), (1, 3), (3, 1):
        yield lookahead(rng, 3, shape)
    # Nothing is paid until the end.
    args = lookahead(rng, 4)
    yield args | {"episode": [(s, a, 0.0, t) for s, a, _, t in args["episode"][:-1]] + args["episode"][-1:]}


def faint_lookaheads(rng: Generator) -> Iterator[dict[str, Any]]:
    """Make lookaheads of 11 steps, whose answer is all from one late reward or estimate, heavily discounted."""
    prize, chain = float(generate.between(rng, 500, 1000)), [(state, 0, 0.0, state + 1) for state in range(11)]
    yield {"q": np.zeros((12, 1)), "episode": [*chain[:9], (9, 0, prize, 10), chain[10]]}
    yield {"q": prize * np.eye(12)[:, [10]], "episode": chain}
