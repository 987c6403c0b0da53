"""The whole loop, judged on the record of what it did."""

from collections.abc import Iterator
from typing import Any

from numpy.random import Generator

from bellmark import RNG, Call, Grader, build, call, generate
from bellmark_exercises.judges.q_trainer import QTrainer
from bellmark_exercises.judges.rule import expect_rule, with_slip
from bellmark_exercises.pictures.reinforcement import GRID_Q
from bellmark_exercises.worlds.grid import GridWorld, absorbing_grid, random_layout
from bellmark_graders.learning import add_trainer_mistakes
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.q_learning import train_q_learning

grader = Grader(
    train_q_learning,
    judge=QTrainer(),
    expect=expect_rule,
    builds_on=["q_update", "alpha_schedule", "epsilon_greedy"],
    hints=[
        "Make the table and the counts once. Then one loop goes over episodes, and another, inside it, over steps.",
        "Each step chooses, acts, stores the new value, counts the visit, and moves on to the next state.",
        "`terminated` and `truncated` both end the inner loop, but only `terminated` makes `best` 0.",
    ],
)
mistake = Mistakes(grader, train_q_learning)
# Eighty episodes leave a value unlearnt with a chance far below 1e-6.
grader.example(call(build(absorbing_grid), 80, 1.0, 0.9, 1.0, RNG), GRID_Q)
grader.trait("`alpha` is None", lambda alpha: alpha is None)


def run(rng: Generator, layout: list[str], episodes: int, alpha: float | None, epsilon: float, **settings: Any) -> Call:
    """Make a run in a grid. Each step has a cost by default, so that few values in the table stay tied."""
    gamma = settings.pop("gamma", generate.pick(rng, [0.6, 0.8, 0.9]))
    settings = {"step_reward": -float(generate.between(rng, 1, 5)), "max_steps": 12} | settings
    world = build(GridWorld, layout, **settings, seed=int(rng.integers(10**6)))
    return call(world=world, episodes=episodes, alpha=alpha, gamma=gamma, epsilon=epsilon, rng=RNG)


@grader.cases("a fixed learning rate", weight=2)
def fixed(rng: Generator) -> Iterator[Call]:
    yield run(rng, ["S.G"], 3, 0.5, 0.0, moves="<>", max_steps=5)
    yield run(rng, random_layout(rng, 2, 3), 10, generate.fraction(rng), 0.0)
    yield run(rng, random_layout(rng, 2, 2, "GP"), 100, generate.fraction(rng), 0.5, slip=0.2, max_steps=100)
    yield run(rng, random_layout(rng, 5, 10, "GGPP####"), 3, generate.fraction(rng), 0.2, slip=0.1)
    # Every step ends its episode, and one action is far the better.
    yield run(rng, ["PSG"], 60, generate.fraction(rng), 1.0, moves="<>")
    yield run(rng, ["S."], 2, 0.25, 1.0, moves="<>", max_steps=40)
    # Many choices among four actions of unlike values, to measure how often it explores.
    yield run(rng, ["S#"], 5, 0.1, 0.3, max_steps=100, step_reward=1.0)
    # Many episodes, over which epsilon must not fade.
    yield run(rng, ["S#"], 100, 0.1, 1.0, max_steps=9, step_reward=1.0)
    yield run(rng, ["S#"], 2, 0.1, 0.5, max_steps=15, step_reward=1.0).repeated(3)
    for episodes, alpha, gamma in (0, 0.5, 0.9), (1, 1.0, 1.0), (3, 0.0, 0.9), (3, 0.25, 0.0):
        yield run(rng, random_layout(rng, 2, 2), episodes, alpha, 0.3, gamma=gamma, max_steps=6)


@grader.cases("the learning-rate schedule")
def scheduled(rng: Generator) -> Iterator[Call]:
    yield run(rng, ["S.G"], 3, None, 0.0, moves="<>", max_steps=5)
    yield run(rng, random_layout(rng, 2, 3, "GP"), 20, None, 0.2, slip=0.3)
    yield run(rng, random_layout(rng, 2, 2, "P"), 15, None, 0.7, slip=0.2, moves="<v>", step_reward=2.0)
    # One pair is updated more than a hundred times.
    yield run(rng, ["S#"], 2, None, 0.0, moves="<>", max_steps=60, step_reward=1.0)


@grader.cases("how episodes end")
def endings(rng: Generator) -> Iterator[Call]:
    for most in 1, 3:
        yield run(rng, ["S."], 4, generate.fraction(rng), 0.0, moves="<>", max_steps=most)
    # The fence ends an episode in a state that has a value of its own.
    yield run(rng, ["FS"], 25, generate.fraction(rng), 1.0, moves="<>", max_steps=4, step_reward=5.0)
    yield run(rng, random_layout(rng, 2, 3, "FG"), 8, generate.fraction(rng), 0.4, slip=0.2, max_steps=6)
    # The goal is reached on the very last step, so both flags are true.
    yield run(rng, ["FSG"], 20, generate.fraction(rng), 1.0, moves="<v>", max_steps=1, step_reward=5.0)


def valuing_next_at(value: str) -> dict[str, str]:
    return {"reward, next_state, rate, gamma": f"reward + gamma * {value} * (not terminated), next_state, rate, 0"}


CHOICE, RESET, VISITS = "epsilon_greedy(q, state, epsilon, rng)", "world.reset()", "int(visits[state, action])"
DONE = "gamma, terminated"
CHOOSES_EARLY = {
    RESET: f"{RESET}; planned = {CHOICE}",
    CHOICE: "planned",
    "world.step(action)": "world.step(action); planned = epsilon_greedy(q, next_state, epsilon, rng)",
}
OTHERS_ONLY = "(q[state].argmax() + (rng.random() < epsilon) * rng.integers(1, q.shape[1])) % q.shape[1]"

add_trainer_mistakes(mistake)
mistake.misreads("epsilon-reversed", epsilon=lambda epsilon: 1 - epsilon)
mistake.misreads("zero-alpha-as-none", alpha=lambda alpha: alpha or None)
mistake.misreads("visits-forgotten", alpha=lambda alpha: 1.0 if alpha is None else alpha)
mistake("never-resets", {"visits = ": "start = world.reset(); visits = ", RESET: "start"}, symptom="never-resets")
mistake("truncated-as-done", {DONE: f"{DONE} or truncated"}, expect=with_slip("ends at truncated"))
mistake("ignores-done", {DONE: "gamma, False"}, expect=with_slip("never ends"))
mistake("state-not-advanced", {"over = next_state": "over = state"}, expect=with_slip("keeps first state"))
mistake("table-reset", {RESET: f"{RESET}; q *= 0"}, expect=with_slip("forgets"))
mistake("chooses-before-updating", CHOOSES_EARLY, expect=with_slip("chooses early"))
mistake("on-policy", CHOOSES_EARLY | valuing_next_at("q[next_state, planned]"), expect=with_slip("on-policy"))
mistake("max-starts-at-zero", valuing_next_at("max(0, *q[next_state])"), expect=with_slip("max from zero"))
mistake("counts-visit-first", {VISITS: f"{VISITS} + 1"}, expect=with_slip("counts from one"))
mistake("visits-not-by-pair", {VISITS: "visits[state].sum()"}, expect=with_slip("counts by state"))
mistake("visits-not-by-pair", {VISITS: "visits.sum()"}, expect=with_slip("counts all steps"))
mistake("visits-forgotten", {RESET: f"{RESET}; visits *= 0"}, expect=with_slip("counts by episode"))
mistake("explores-others-only", {CHOICE: OTHERS_ONLY}, expect=with_slip("explores others"))
