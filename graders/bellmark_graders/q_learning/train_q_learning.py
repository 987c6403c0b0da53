"""The whole loop, judged on the record of what it did."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import RNG, Call, Grader, build, call, generate
from bellmark_exercises.judges.q_trainer import QTrainer, Rule
from bellmark_exercises.worlds.grid import GridWorld, absorbing_grid, random_layout
from bellmark_graders.mdp.value_iteration import GRID_Q
from bellmark_solutions.q_learning import train_q_learning

grader = Grader(
    train_q_learning,
    judge=QTrainer(),
    expect=lambda alpha, gamma, epsilon, **_: tuple(Rule(alpha, gamma, epsilon)),
    builds_on=["q_update", "alpha_schedule", "epsilon_greedy"],
    hints=[
        "Make the table and the counts once. Then one loop goes over episodes, and another, inside it, over steps.",
        "Each step chooses, acts, stores the new value, counts the visit, and moves on to the next state.",
        "Either flag ends the inner loop, but only `terminated` is the `done` of the update.",
    ],
)
# Eighty episodes leave a value unlearnt with a chance far below 1e-6.
grader.example(call(build(absorbing_grid), 80, 1.0, 0.9, 1.0, RNG), np.array(GRID_Q))
grader.trait("`alpha` is None", lambda alpha: alpha is None)


def run(rng: Generator, layout: list[str], episodes: int, alpha: float | None, epsilon: float, **settings: Any) -> Call:
    """Steps cost something, so that ties in the table soon break."""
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


def learn(world: Any, episodes: int, rule: Rule, rng: Generator) -> Any:
    """A learner that follows any Rule."""
    actions = world.action_space.n
    q, visits = np.zeros((world.observation_space.n, actions)), Counter[Any]()

    def choose(state: int) -> Any:
        best = int(q[state].argmax())
        if rng.random() >= rule.epsilon:
            return best
        return (best + generate.between(rng, rule.quirk == "explores-others", actions - 1)) % actions

    for episode in range(episodes):
        q *= rule.quirk != "fresh-table"
        (state, _), action, flags = world.reset(), None, {"terminated": False, "truncated": False}
        while not any(flags.values()):
            action = choose(state) if action is None else action
            reached, reward, flags["terminated"], flags["truncated"], _ = world.step(action)
            planned = choose(reached) if rule.quirk in ("on-policy", "chooses-early") else None
            ahead = q[reached, planned] if rule.quirk == "on-policy" else max(rule.least_future, *q[reached])
            future = 0 if any(map(flags.get, rule.ends)) else ahead
            key = tuple(map({"episode": episode, "state": state, "action": action}.get, rule.counted_by))
            visits[key] += 1
            rate = 1 / (rule.first_count + visits[key]) if rule.alpha is None else rule.alpha
            q[state, action] += rate * (reward + rule.gamma * future - q[state, action])
            state, action = state if rule.quirk == "stale-state" else reached, planned
    return q


def mistake(name: str, advice: str, *changes: dict[str, Any] | Callable[[Rule], dict[str, Any]]) -> None:
    def rule(change: Any, *settings: Any) -> Rule:
        return Rule(*settings)._replace(**(change(Rule(*settings)) if callable(change) else change))

    for each in changes:
        grader.mistake(
            name,
            advice,
            lambda world, episodes, *rest, each=each: learn(world, episodes, rule(each, *rest[:3]), rest[3]),
            expect=lambda alpha, gamma, epsilon, each=each, **_: tuple(rule(each, alpha, gamma, epsilon)),
        )


def misstep(symptom: str, advice: str, more: int = 0, flags: Callable[[bool, bool], Any] | None = None) -> None:
    """A right learner that plays `more` episodes, or misreads the `flags` (terminated, truncated)."""

    def function(world: Any, episodes: int, *rest: Any) -> Any:
        if flags:
            world.step = lambda action, step=world.step: (*(got := step(action))[:2], *flags(*got[2:4]), {})
        if symptom == "never-resets":
            world.reset = partial(tuple, world.reset())
        return train_q_learning(world, episodes + more, *rest)

    grader.mistake(symptom, advice, function, symptom=symptom)


mistake(
    "no-discount",
    "The next state's value is not multiplied by gamma. Some lecture slides print the rule for non-deterministic "
    "worlds so, but it is a misprint: the future is discounted there too.",
    {"gamma": 1.0},
)
mistake(
    "truncated-as-done",
    "You drop the future when an episode is truncated. Time ran out, but the state reached is still worth something.",
    {"ends": ("terminated", "truncated")},
)
mistake(
    "ignores-done",
    "You count the next state's value even when the episode has terminated. Then there is no future to add.",
    {"ends": ()},
)
mistake(
    "state-not-advanced",
    "All your updates go to an episode's first state. After each step, the next state becomes the current one.",
    {"quirk": "stale-state"},
)
mistake(
    "table-reset",
    "Your table holds only the last episode's lessons. Make it once, before the first episode.",
    {"quirk": "fresh-table"},
)
mistake(
    "on-policy",
    "You value the next state by the action that you go on to take, which is SARSA. Q-learning uses the best one.",
    {"quirk": "on-policy"},
)
mistake(
    "chooses-before-updating",
    "You choose the next action before learning from the last step. Update first, then choose from the new table.",
    {"quirk": "chooses-early"},
)
mistake(
    "max-starts-at-zero",
    "Your best next value is never below 0. When every action has a negative value, the best of them is negative too.",
    {"least_future": 0.0},
)
mistake(
    "counts-visit-first",
    "You count a visit before working out its learning rate. The first update has 0 earlier ones, and a rate of 1.",
    {"first_count": 1},
)
mistake(
    "visits-not-by-pair",
    "Your learning rate falls with the visits of other actions too. Each state and action needs a count of its own.",
    {"counted_by": ("state",)},
    {"counted_by": ()},
)
mistake(
    "visits-forgotten",
    "Your counts of visits do not last. They must grow with every update, and carry over from episode to episode.",
    {"counted_by": ("episode", "state", "action")},
    lambda rule: {"alpha": 1.0 if rule.alpha is None else rule.alpha},
)
mistake(
    "zero-alpha-as-none",
    "You use the schedule when alpha is 0. Both 0 and None count as false, so test with `is None`.",
    lambda rule: {"alpha": rule.alpha or None},
)
mistake(
    "epsilon-reversed",
    "Your table is right, but you explore with probability 1 - epsilon. Epsilon is the chance of a random action.",
    lambda rule: {"epsilon": 1 - rule.epsilon},
)
mistake("never-explores", "Your table is right, but you never take a random action.", {"epsilon": 0.0})
mistake("always-explores", "Your table is right, but you act at random whatever epsilon is.", {"epsilon": 1.0})
mistake(
    "explores-others-only",
    "Your random action is never the best one. It should be drawn from all the actions, the best included.",
    {"quirk": "explores-others"},
)
misstep(
    "ignores-truncated",
    "You go on after an episode is truncated. Either flag ends it.",
    flags=lambda terminated, truncated: (terminated, False),
)
misstep(
    "ignores-terminated",
    "You go on after an episode has terminated. Either flag ends it.",
    flags=lambda terminated, truncated: (terminated and truncated, truncated),
)
misstep("never-resets", "You reset the world only once. Each episode begins with a reset of its own.")
misstep("one-episode-fewer", "You play one episode too few. Check the ends of your range.", more=-1)
misstep("one-episode-more", "You play one episode too many. Check the ends of your range.", more=1)
grader.mistake(
    "one-episode-only",
    "You play only the first episode. Look for a `return` inside the loop, or a flag left true by the last episode.",
    lambda world, episodes, *rest: train_q_learning(world, min(episodes, 1), *rest),
    symptom="one-episode-only",
)
grader.mistake(
    "fixed-seed",
    "Every call makes the same draws, so you use a seed of your own. Draw from the `rng` that you are given.",
    lambda world, episodes, *rest: learn(world, episodes, Rule(*rest[:3]), np.random.default_rng(0)),
    symptom="same-each-call",
)
grader.also_right(lambda world, episodes, *rest: learn(world, episodes, Rule(*rest[:3]), rest[3]).tolist())
