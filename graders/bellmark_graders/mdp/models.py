"""What the graders of the two planners share: random models, and the mistakes that both invite."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Tolerance, call, generate
from bellmark_exercises.worlds.grid import GridWorld, random_layout
from bellmark_graders.mistakes import Mistakes

ACCURACY = Tolerance(relative=0, absolute=1e-3)


def planning(transitions: np.ndarray, rewards: np.ndarray, gamma: float) -> Call:
    return call(transitions=transitions, rewards=rewards, gamma=gamma)


def model(
    rng: Generator, states: int, actions: int, style: str | list[str] = "round", gamma: float | None = None
) -> Call:
    """Make a random model. The discount is small, so that iterating is quick."""
    transitions = generate.table(rng, (states, actions, states), style)
    bound, decimals = (9, 0) if style in ("round", "certain") else (100, None)
    rewards = generate.numbers(rng, transitions.shape, bound, decimals)
    return planning(transitions, rewards, generate.pick(rng, [0.2, 0.4, 0.6]) if gamma is None else gamma)


def certain_moves(rng: Generator) -> Iterator[Call]:
    for states, actions in (2, 2), (3, 2), (3, 3), (4, 2):
        yield model(rng, states, actions, "certain")
    yield planning(*GridWorld(random_layout(rng, 2, 3, "G")).model(), 0.8)
    # A corridor, whose one reward must travel its whole length.
    for layout, moves in ("G" + "." * 19, "<"), ("." * 19 + "P", ">"):
        yield planning(*GridWorld([layout], moves=moves).model(), generate.pick(rng, [0.8, 0.9, 0.95]))


def random_moves(rng: Generator) -> Iterator[Call]:
    for states, actions in (2, 1), (2, 2), (2, 2), (2, 3), (3, 2), (3, 3):
        yield model(rng, states, actions)
    yield model(rng, 5, 3, ["zeros", "mixed", "tiny", "certain"])
    yield planning(*GridWorld(random_layout(rng, 2, 3, "GP"), slip=0.2, step_reward=-1.0).model(), 0.8)


def edges(rng: Generator) -> Iterator[Call]:
    for states, actions in (1, 1), (1, 5), (20, 5):
        yield model(rng, states, actions, "mixed")
    for gamma in 0.0, 1e-3:
        yield model(rng, 3, 2, "mixed", gamma=gamma)
    for sign in -1, -1, 0, 1:
        transitions, rewards, gamma = model(rng, 2, 3).args.values()
        yield planning(transitions, sign * abs(rewards), gamma)
    # Moves that are rare, but count.
    transitions = np.array([[[1 - 5e-4, 5e-4]], [[0, 1]]])
    yield planning(transitions, np.array([[[0, 100]], [[0, rng.uniform(50, 100)]]]), 0.4)
    # The slowest to settle, beside a state that is settled at once.
    for sign in -1, 1:
        rewards = np.diag([sign * 100.0, 0, sign * generate.between(rng, 1, 9)])[:, None]
        yield planning(np.eye(3)[:, None], rewards, 0.99)


def solve(transitions: np.ndarray, rewards: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """Find the optimal V and Q by policy iteration, which is exact and quick whatever the discount."""
    states, paid = np.arange(len(transitions)), (transitions * rewards).sum(axis=2)
    policy = paid.argmax(axis=1)
    while True:
        v = np.linalg.solve(np.eye(len(states)) - gamma * transitions[states, policy], paid[states, policy])
        q = paid + gamma * transitions @ v
        if (q.max(axis=1) <= v + 1e-9).all():
            return v.round(6) + 0.0, q.round(6) + 0.0  # adding 0 turns -0.0 into 0.0
        policy = q.argmax(axis=1)


def only_stays(transitions: np.ndarray) -> Any:
    """Say of each state whether every action leads back to it, for certain."""
    return transitions.diagonal(axis1=0, axis2=2).min(axis=0) == 1


def add_mistakes(mistake: Mistakes, exact: Callable[..., Any], iterate: Callable[..., Any]) -> None:
    """Add the mistakes of both planners. `iterate` takes the exercise's arguments, and the options of `sweeps`."""

    def unsettled(**args: Any) -> tuple[Any, float]:
        """Give the answer, and how far from it code may be that stops after 10 sweeps or at a change of 0.1."""
        gamma, most = args["gamma"], abs(args["rewards"]).max()
        return exact(**args), max(gamma**9 * most, gamma * 0.1) / (1 - gamma)

    mistake.misreads("discounts-reward", rewards=lambda rewards, gamma: gamma * rewards)
    mistake.misreads("rewards-not-weighted", rewards=lambda rewards: rewards.sum(axis=2, keepdims=True))
    mistake.misreads("rewards-not-weighted", rewards=lambda rewards: rewards.mean(axis=2, keepdims=True))
    mistake.misreads("likeliest-move-only", transitions=likeliest_moves)
    mistake.misreads("staying-is-an-end", rewards=unpaid_for_staying)
    for in_place in False, True:
        mistake("one-sweep", partial(iterate, most=1, in_place=in_place))
        mistake("change-without-abs", partial(iterate, size=np.array, in_place=in_place))
    mistake("stops-too-soon", partial(iterate, most=1000), partial(iterate, threshold=1e-3), expect=unsettled)


def likeliest_moves(transitions: np.ndarray) -> Any:
    return np.eye(len(transitions))[transitions.argmax(axis=2)]


def unpaid_for_staying(transitions: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    return np.where(only_stays(transitions)[:, None, None], 0, rewards)


def sweeps(
    transitions: np.ndarray,
    rewards: np.ndarray,
    gamma: float,
    most: int = 10_000,
    threshold: float = 1e-6,
    size: Callable[[np.ndarray], np.ndarray] = np.abs,
    in_place: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Iterate until the `size` of every change is below `threshold`. If `in_place`, new values are used at once."""
    paid, weights = (transitions * rewards).sum(axis=2), gamma * transitions
    v, q = np.zeros(len(paid)), np.zeros(paid.shape)
    # Updating all the states together is quicker, and gives the same if they lead only to themselves.
    turns = range(len(v)) if in_place and not only_stays(transitions).all() else [slice(None)]
    for _ in range(most):
        old = v.copy()
        for states in turns:
            q[states] = paid[states] + weights[states] @ v
            v[states] = q[states].max(axis=-1)
        if size(v - old).max() < threshold:
            break
    return v, q
