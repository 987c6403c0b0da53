"""Approximate Q-learning in a maze, judged on its record."""

import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import RNG, Call, Grader, build, call, generate
from bellmark_exercises.judges.pacman import LinearLearner
from bellmark_exercises.worlds.pacman import SENSES, Maze, Pacman, random_maze, senses
from bellmark_solutions.approximate_q import train_pacman

grader = Grader(
    train_pacman,
    judge=LinearLearner(),
    expect=LinearLearner.rule,
    builds_on=["linear_q", "feature_update"],
    hints=[
        "Write a helper that gives a state's features as four rows, one for each action. Both steps need it.",
        "Update with the features of the state that you left, and only then move on to next_state.",
        "Both flags end an episode, but only `terminated` takes away the future.",
    ],
)
LAST_DOT = build(Pacman, ("####", "#P.#", "####"))
grader.example(
    call(LAST_DOT, build(senses, "bias", "food"), np.array([1.0, 3.0]), 1, 0.25, 0.9, 0.0, RNG), np.array([5.0, 7.0])
)
grader.equivalent("rng.random() <= epsilon", "A uniform draw equals epsilon with probability 0.")

# What a fair player might have learnt, in the order of SENSES.
SENSIBLE = np.array([1.0, -8.0, 6.0, 4.0, -2.0])
# No game here can end within 12 steps.
LONG_HALL = ("#" * 18, "#P . . . . . .  .#", "#" * 18)


def seed(rng: Generator) -> int:
    return generate.between(rng, 0, 9999)


def small_maze(rng: Generator) -> Maze:
    return random_maze(seed(rng), 5, generate.pick(rng, [5, 7]), dots=generate.between(rng, 2, 3))


def games(rng: Generator, maze: Maze, episodes: int, max_steps: int, names: Any = SENSES, **given: Any) -> Call:
    args = {
        "world": build(Pacman, maze, max_steps=max_steps, seed=seed(rng)),
        "features": build(senses, *names),
        "weights": generate.numbers(rng, len(names), 5, 1),
        "episodes": episodes,
        "alpha": generate.pick(rng, [0.05, 0.1, 0.2]),
        "gamma": generate.pick(rng, [0.6, 0.8, 0.9]),
        "epsilon": 0.0,
        "rng": RNG,
    }
    return call(**args | given)


@grader.cases("learning", weight=2)
def learning(rng: Generator) -> Iterator[Call]:
    for episodes, max_steps in (1, 1), (1, 3), (3, 4):
        yield games(rng, LONG_HALL, episodes, max_steps, weights=SENSIBLE + generate.numbers(rng, 5, 0.9, 1))
    for n in 1, 2, 3, 4:
        yield games(rng, small_maze(rng), 3, 4, generate.shuffled(rng, SENSES)[:n], epsilon=0.25)
    yield games(rng, random_maze(seed(rng), ghosts=2), 1, 80, weights=SENSIBLE, alpha=0.004, epsilon=0.1)
    for given in {"alpha": 0.0}, {"alpha": 0.25}, {"gamma": 0.0}, {"gamma": 1.0}, {"episodes": 0}:
        yield games(rng, small_maze(rng), **{"episodes": 2, "max_steps": 3} | given)
    for weights in np.zeros(5), np.array([-100.0, -3, 2, 1, -1]), np.array([100.0, -100, 100, 100, -100]):
        yield games(rng, small_maze(rng), 2, 4, weights=weights)
    yield games(rng, LONG_HALL, 1, 6, weights=SENSIBLE * 1e-5, alpha=0.0)
    # Walking into a wall looks best until the first update, which must count in the very next choice.
    for names in ["wall", "scent"], ["scent", "wall"]:
        weights = np.array([{"wall": 1.05, "scent": 1.0}[name] for name in names]) * generate.between(rng, 1, 9)
        yield games(rng, LONG_HALL, 1, 3, names, weights=weights, alpha=0.25, gamma=0.25)
    other = games(rng, small_maze(rng), 1, 2, SENSES[::-1]).args
    changes = {name: other[name] for name in ("world", "features", "weights")}
    yield from games(rng, small_maze(rng), 1, 3).varied(**changes, alpha=0.15, gamma=0.7)


@grader.cases("ends of games")
def endings(rng: Generator) -> Iterator[Call]:
    won, caught, walks_in = "#P..#", "#.PG#", "#PG.#"
    for row in won, caught, walks_in:
        maze = ("#####", row, "#####")
        # With two steps, the win comes just as time runs out.
        for episodes, max_steps in (1, 5), (3, 2):
            yield games(rng, maze, episodes, max_steps, ["bias", "scent"], weights=rng.uniform(2, 5, 2).round(1))
    yield games(rng, ("#####", "#.PG#", "#.###", "#####"), 30, 1, epsilon=0.5)
    yield games(rng, LONG_HALL, 3, 2)
    # He walks into a wall for as long as a game can last.
    yield games(rng, LONG_HALL, 1, 80, ["wall"], weights=rng.uniform(5, 9, 1).round(1), alpha=0.05, gamma=0.8)


@grader.cases("exploring")
def exploring(rng: Generator) -> Iterator[Call]:
    # One action is plainly best in the hall, so each choice shows whether it was random.
    # Each run has all the episodes allowed, so that an epsilon that drifts has gone as far as it can.
    for epsilon, steps in (1.0, 46), (0.3, 16):
        weights = np.array([generate.between(rng, 20, 40)], dtype=float)
        yield games(rng, LONG_HALL, 30, steps, ["scent"], weights=weights, alpha=0.001, epsilon=epsilon)
    yield games(rng, LONG_HALL, 4, 12, weights=SENSIBLE, alpha=0.01, epsilon=0.5).repeated(3)


def trained(
    slip: str,
    world: Any,
    features: Any,
    start: np.ndarray,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: Generator,
) -> np.ndarray:
    """The loop, with one of the mistakes below."""
    alpha, gamma = (gamma, alpha) if slip == "alpha-gamma-swapped" else (alpha, gamma)
    gamma = {"no-discount": 1, "no-future": 0}.get(slip, gamma)
    epsilon = {"never-explores": 0, "always-explores": 1, "epsilon-inverted": 1 - epsilon}.get(slip, epsilon)
    rng = np.random.default_rng(0) if slip == "fixed-seed" else rng
    weights: np.ndarray = start * (slip != "starts-from-zero")
    episodes = min(episodes, 1) if slip == "one-episode-only" else episodes
    for _ in range(episodes + {"one-episode-fewer": -1, "one-episode-more": 1}.get(slip, 0)):
        weights = start if slip == "forgets-between-episodes" else weights
        state, _ = world.reset()
        over, before = False, weights
        while not over:
            chooser, before = before if slip == "chooses-before-updating" else weights, weights
            action = int(np.argmax([features(state, a) @ chooser for a in range(4)]))
            if rng.random() < epsilon:
                shifted = (action + rng.integers(1, 4)) % 4 if slip == "explores-only-others" else rng.integers(4)
                action = int(rng.integers(3) if slip == "never-explores-up" else shifted)
            after, reward, terminated, truncated, _ = world.step(action)
            over = (terminated and slip != "ignores-terminated") or (truncated and slip != "ignores-truncated")
            later = [features(state if slip == "future-of-old-state" else after, a) @ weights for a in range(4)]
            future = later[action] if slip == "no-max" else max(later)
            future = max(future, 0) if slip == "max-starts-at-zero" else future
            ended = {"future-after-the-end": False, "truncated-as-terminal": over}.get(slip, terminated)
            row = features(after if slip == "updates-next-state" else state, action)
            if slip != "last-step-not-learnt" or not terminated:
                for part in np.diag(row) if slip == "difference-recomputed" else (row,):
                    weights = weights + alpha * (reward + gamma * future * (not ended) - row @ weights) * part
            state = state if slip == "state-not-advanced" else after
    return weights


def mistake(name: str, advice: str, changes: Callable[[dict[str, Any]], dict[str, Any]] | dict[str, Any] | str) -> None:
    """`changes` are those to the judge's rule, or else the symptom that the judge reports."""

    def expect(**args: Any) -> dict[str, Any]:
        assert not isinstance(changes, str)
        return LinearLearner.rule(**args) | (changes(args) if callable(changes) else changes)

    told: dict[str, Any] = {"symptom": changes} if isinstance(changes, str) else {"expect": expect}
    grader.mistake(name, advice, lambda *args: trained(name, *args), **told)


mistake(
    "future-after-the-end",
    "You count a future after the game has ended. When `terminated` is true there are no next features.",
    {"reads": "never terminated"},
)
mistake(
    "truncated-as-terminal",
    "You drop the future when a game is only truncated. Running out of time is not the fault of the last move.",
    {"reads": "truncated is terminated"},
)
mistake(
    "last-step-not-learnt",
    "You leave the loop before learning from the step that ends the game, so he never learns to fear a ghost.",
    {"skips endings": True},
)
mistake(
    "state-not-advanced",
    "You choose and learn as if Pacman were still at the start. After each update, next_state becomes the state.",
    {"reads": "from the first state"},
)
mistake(
    "future-of-old-state",
    "Your next features are those of the state that Pacman left. The future begins at next_state.",
    {"reads": "to the same state"},
)
mistake(
    "updates-next-state",
    "You update with the features of the state that Pacman arrived in. The estimate to correct is of the one he left.",
    {"reads": "from the next state"},
)
mistake(
    "chooses-before-updating",
    "You choose the next action before learning from the last step. Update first, then choose with the new weights.",
    {"chooses early": True},
)
mistake(
    "no-max",
    "You value next_state by the action just taken. Its worth is that of the best of all four actions there.",
    {"repeats action": True},
)
mistake(
    "max-starts-at-zero",
    "Your best next value is never below 0. When every action has a negative value, the best of them is negative too.",
    {"least future": 0.0},
)
mistake(
    "difference-recomputed",
    "You work out the difference again after changing each weight. Find it once, and use it for all of them.",
    {"weight by weight": True},
)
mistake(
    "forgets-between-episodes",
    "Every episode starts again from the given weights, so only the last one counts. Carry them over.",
    {"forgets": True},
)
mistake(
    "starts-from-zero",
    "You start from weights of 0. Training goes on from the `weights` that you are given.",
    lambda args: {"start": 0 * args["weights"]},
)
mistake("no-discount", "The best next value is not multiplied by gamma. The future must be discounted.", {"gamma": 1})
mistake("no-future", "The next state never enters your update, so he learns only immediate rewards.", {"gamma": 0})
mistake(
    "alpha-gamma-swapped",
    "Alpha and gamma have changed places. Check the order in which you pass them on.",
    lambda args: {"alpha": args["gamma"], "gamma": args["alpha"]},
)
mistake(
    "never-explores",
    "You always take a best action. With probability epsilon he must try one at random.",
    {"explores": np.zeros(4)},
)
mistake(
    "always-explores",
    "Your actions are random whatever epsilon is. With probability 1 - epsilon he must take a best one.",
    {"explores": np.full(4, 0.25)},
)
mistake(
    "epsilon-inverted",
    "You explore with probability 1 - epsilon. Epsilon is the chance of a random action.",
    lambda args: {"explores": np.full(4, (1 - args["epsilon"]) / 4)},
)
mistake(
    "explores-only-others",
    "Your random action is never the best one. Draw it evenly from all four.",
    lambda args: {"explores": np.full(4, args["epsilon"] / 3)},
)
mistake(
    "never-explores-up",
    "Your random action is never 3. NumPy's `integers` leaves out its upper end.",
    lambda args: {"explores": np.array([1, 1, 1, 0]) * args["epsilon"] / 3},
)
mistake(
    "ignores-truncated",
    "You play on after `truncated` is true. Either flag ends the episode.",
    "ignores-truncated",
)
mistake(
    "ignores-terminated",
    "You play on after `terminated` is true. Either flag ends the episode.",
    "ignores-terminated",
)
mistake(
    "one-episode-only",
    "You play only the first episode. Look for a `return` inside the loop, or a flag left true by the last episode.",
    "one-episode-only",
)
mistake("one-episode-more", "You play one episode too many. Check where your loop ends.", "one-episode-more")
mistake("one-episode-fewer", "You play one episode too few. Check where your loop starts.", "one-episode-fewer")
mistake(
    "fixed-seed",
    "Every call makes the same draws, so you use a seed of your own. Draw from the `rng` that you are given.",
    "same-each-call",
)


@grader.also_right
def with_random_ties(world: Any, features: Any, start: Any, episodes: int, *rates: Any) -> list[float]:
    """Plain Python, Gymnasium's way of exploring, and near-ties broken at random."""
    (alpha, gamma, epsilon, _), weights = rates, list(start)

    def values(state: Maze) -> list[float]:
        return [sum(w * f for w, f in zip(weights[::-1], features(state, a)[::-1])) for a in range(4)]

    world.reset()
    for _ in range(episodes):
        state, _ = world.reset()
        while True:
            q = values(state)
            action = random.choice([a for a in range(4) if max(q) - q[a] <= 1e-8 + 1e-5 * abs(max(q))])
            action = action if random.random() >= epsilon else world.action_space.sample()
            after, reward, terminated, truncated, _ = world.step(action)
            difference = reward - q[action] + gamma * max(values(after)) * (not terminated)
            weights, state = [w + f * difference * alpha for w, f in zip(weights, features(state, action))], after
            if terminated or truncated:
                break
    return weights
