"""Approximate Q-learning in a maze, judged on its record."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import RNG, Call, Grader, build, call, generate
from bellmark_exercises.judges.pacman import LinearLearner
from bellmark_exercises.judges.rule import expect_rule, with_slip
from bellmark_exercises.pictures import approximation
from bellmark_exercises.worlds.pacman import SENSES, Maze, Pacman, random_maze, senses
from bellmark_graders.learning import add_trainer_mistakes
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.approximate_q import train_pacman

grader = Grader(
    train_pacman,
    judge=LinearLearner(),
    expect=expect_rule,
    builds_on=["linear_q", "feature_update"],
    picture=approximation.pacman,
    hints=[
        "Write a helper that gives a state's features as four rows, one for each action. Both steps need it.",
        "Update with the features of the state that you left, and only then move on to next_state.",
        "`terminated` and `truncated` both end an episode, but only `terminated` makes `best` 0.",
    ],
)
mistake = Mistakes(grader, train_pacman)
LAST_DOT = build(Pacman, ("####", "#P.#", "####")), build(senses, "bias", "food")
grader.example(call(*LAST_DOT, np.array([1.0, 3.0]), 1, 0.25, 0.9, 0.0, RNG), np.array([5.0, 7.0]))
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


ENDED, NEXT_ROWS, RANDOM = "if terminated", "else options(state)", "rng.integers(4)"
UPDATE = "feature_update(weights, rows[action], reward, next_rows, alpha, gamma)"
# Joined to an edit of `next_rows`, this keeps that edit from changing the next choice too.
TRUE_ROWS = {"rows, over = next_rows": "rows, over = options(state)"}
STEP_BY_STEP = """reward += gamma * max(next_rows @ weights, default=0)
            for part in np.diag(rows[action]):
                weights = weights + alpha * (reward - rows[action] @ weights) * part"""
CHOOSES_EARLY = {
    "reset()": "reset(); old = weights",
    "rows @ weights": "rows @ old",
    "step(action)": "step(action); old = weights",
}
FORGETS = {"for _ in range": "start = weights\n    for _ in range", "reset()": "reset(); weights = start"}
WITH_A_ZERO_ROW = {"next_rows, alpha": "np.vstack([next_rows, 0 * weights]), alpha"}
OTHERS_ONLY = "((rows @ weights).argmax() + rng.integers(1, 4)) % 4"

add_trainer_mistakes(mistake)
mistake.misreads("no-future", gamma=0.0)
mistake.misreads("alpha-gamma-swapped", alpha=lambda gamma: gamma, gamma=lambda alpha: alpha)
mistake.misreads("starts-from-zero", weights=lambda weights: 0 * weights)
mistake.misreads("epsilon-inverted", epsilon=lambda epsilon: 1 - epsilon)
mistake("future-after-the-end", {ENDED: "if False"}, expect=with_slip("never ends"))
mistake("truncated-as-terminal", {ENDED: f"{ENDED} or truncated"}, expect=with_slip("ends at truncated"))
mistake("last-step-not-learnt", {UPDATE: f"weights if terminated else {UPDATE}"}, expect=with_slip("skips endings"))
mistake("state-not-advanced", {"over = next_rows": "over = rows"}, expect=with_slip("keeps first state"))
mistake("future-of-old-state", {NEXT_ROWS: "else rows"} | TRUE_ROWS, expect=with_slip("future of old state"))
mistake("updates-next-state", {"rows[action]": "features(state, action)"}, expect=with_slip("updates next state"))
mistake("no-max", {NEXT_ROWS: f"{NEXT_ROWS}[[action]]"} | TRUE_ROWS, expect=with_slip("repeats action"))
mistake("max-starts-at-zero", WITH_A_ZERO_ROW, expect=with_slip("max from zero"))
mistake("difference-recomputed", {f"weights = {UPDATE}": STEP_BY_STEP}, expect=with_slip("weight by weight"))
mistake("chooses-before-updating", CHOOSES_EARLY, expect=with_slip("chooses early"))
mistake("forgets-between-episodes", FORGETS, expect=with_slip("forgets"))
mistake("never-explores-up", {RANDOM: "rng.integers(3)"}, expect=with_slip("explores three"))
mistake("explores-only-others", {RANDOM: OTHERS_ONLY}, expect=with_slip("explores others"))
