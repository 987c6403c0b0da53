"""One step of linear Q-learning."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.learning import TARGET, add_max_mistakes, add_target_mistakes
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.approximate_q import feature_update

grader = Grader(
    feature_update,
    builds_on=["linear_q"],
    hints=[
        "Each row of next_features has a Q-value of its own. Find them all with the old weights, and take the best.",
        "The difference is one number: compute it once. Each weight then changes by alpha * difference * its feature.",
        "What does your code do when next_features has no rows?",
    ],
)
mistake = Mistakes(grader, feature_update)
EATEN = call(np.array([4.0, -1.0]), np.array([0.5, 1.0]), -500.0, np.empty((0, 2)), 0.004, 0.9)
grader.example(EATEN, np.array([2.998, -3.004]), group="terminal states")
grader.trait(
    "every next action has a negative Q-value",
    lambda weights, next_features: max(next_features @ weights, default=0) < 0,
)
grader.trait(
    "the best next action has a Q-value of 0",
    lambda weights, next_features: max(next_features @ weights, default=1) == 0,
)


def step(rng: Generator, n: int = 3, k: int = 2, bound: float = 5, decimals: int | None = 1, **given: Any) -> Call:
    args = {
        "weights": generate.numbers(rng, n, bound, decimals),
        "features": generate.numbers(rng, n, bound, decimals),
        "reward": float(generate.numbers(rng, (), 10 * bound, decimals)),
        "next_features": generate.numbers(rng, (k, n), bound, decimals),
    }
    return call(**args | {"alpha": generate.fraction(rng), "gamma": generate.fraction(rng)} | given)


def with_values(rng: Generator, values: np.ndarray, **given: Any) -> Call:
    """Make a step whose next actions have these Q-values. Small whole numbers keep a value of 0 exact."""
    weights = np.array([1.0, *generate.numbers(rng, 2, 3, 0)])
    rows = generate.numbers(rng, (len(values), 3), 3, 0)
    rows[:, 0] = values - rows[:, 1:] @ weights[1:]
    return step(rng, weights=weights, next_features=rows, **given)


@grader.cases("ordinary steps", weight=2)
def ordinary(rng: Generator) -> Iterator[Call]:
    for n, k in (2, 2), (2, 2), (2, 3), (3, 2), (3, 3), (4, 4), (4, 3), (5, 2):
        yield step(rng, n, k)
    for n, k in (3, 5), (6, 6), (9, 4):
        yield step(rng, n, k, 100, None)
    yield from step(rng).varied(**step(rng, alpha=0.35, gamma=0.95).args)


@grader.cases("terminal states")
def terminal(rng: Generator) -> Iterator[Call]:
    for n in 1, 2, 3, 12:
        yield step(rng, n, 0)
    for given in {"reward": 0.0}, {"alpha": 0.0}, {"alpha": 1.0}, {"gamma": 0.0}, {"gamma": 1.0}:
        yield step(rng, 2, 0, 100, None, **given)
    yield step(rng, 2, 0, weights=np.zeros(2))


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    for style in (*generate.ROWS, "all negative", "zero is best"):
        yield with_values(rng, generate.row(rng, generate.between(rng, 3, 4), 80, style), reward=0.0)
    yield with_values(rng, generate.row(rng, 8, 80, "best last"))
    for edge in generate.unit_edges(rng):
        yield step(rng, 3, 2, 100, None, alpha=edge)
        yield with_values(rng, generate.row(rng, 2, 80, "highest"), gamma=edge, reward=0.0)
    for n, k in (1, 1), (1, 4), (4, 1), (12, 8), (8, 8):
        yield step(rng, n, k, 100 if n > 4 else 5, None if n > 4 else 1)
    for features in [0.0, 0.0, 0.0], [0.0, 2.0, -1.0], [1.0, 1.0, 1.0], [-1.0, -3.0, -0.5], [1e-7, 0.01, 100.0]:
        yield step(rng, weights=np.array([0.0, 1.5, -2.0]), features=np.array(features))
    yield step(rng, weights=np.zeros(3))
    # A next action with no features at all, and one with the same features as the last.
    weights, features = np.abs(generate.numbers(rng, (2, 2), 5, 1))
    yield step(rng, 2, weights=weights, next_features=np.array([-features, np.zeros(2)]))
    yield step(rng, 2, weights=weights, features=features, next_features=np.array([-features, features]))
    for top in np.full(12, 100.0), np.full(12, -100.0):
        yield call(abs(top), -top, 10 * top[0].item(), np.array([top, top]), 0.3, 0.9)
    # An estimate that is close to its target, but not there.
    yield step(rng, 2, 0, weights=np.array([10.0, 0.0]), features=np.array([50.0, 3.0]), reward=500 * (1 + 5e-7))
    # A difference that is tiny but not 0, and one that is left when large terms cancel.
    yield step(rng, 2, 0, weights=np.zeros(2), features=np.array([100.0, -50.0]), reward=float(rng.uniform(2e-9, 8e-9)))
    weights, features = generate.numbers(rng, (2, 3), 100)
    yield step(rng, weights=weights, features=features, next_features=features[None], gamma=1.0, reward=0.01)


def recomputing(difference: str) -> dict[str, str]:
    """Make an edit that moves the weights one by one, and computes the `difference` anew for each."""
    loop = f"for part in np.diag(features): weights = weights + alpha * ({difference}) * part"
    return {"return ": f"{loop}\n    return ", NEW: "weights"}


ESTIMATE, BEST, STEP = "weights @ features", "next_values.max()", "alpha * difference * features"
NEW = f"weights + {STEP}"

add_target_mistakes(mistake)
add_max_mistakes(mistake, "next_values")

mistake("no-terminal-case", {"if len(next_values)": "if True"})
mistake("terminal-keeps-sentinel", {"else 0.0": ["else -np.inf", "else -1e9", "else -1e18"]})
mistake("terminal-skips-update", {NEW: f"{NEW} if len(next_values) else weights"})
mistake("terminal-drops-estimate", {ESTIMATE: f"{ESTIMATE} if len(next_features) else 0"})

mistake("max-per-feature", {BEST: ["weights @ next_features.max(0)", "sum((weights * next_features).max(0))"]})
mistake("max-of-products", {BEST: "(weights * next_features).max()"})
mistake("next-features-unweighted", {BEST: ["next_features.max()", "next_features.sum(axis=1).max()"]})
mistake("next-features-unweighted", {BEST: "next_values[next_features.sum(axis=1).argmax()]"})
mistake("sums-over-actions", {BEST: ["(weights * next_features).sum(axis=0).max()", "max(weights @ next_features)"]})
mistake("sum-not-reset", {BEST: "next_values.cumsum().max()"})
mistake("next-value-from-features", {BEST: "estimate"}, {"gamma * future": "gamma * estimate"})

mistake("discounts-reward", {TARGET: "gamma * (reward + future)"})
mistake("discounts-estimate", {"future - estimate": "(future - estimate)"})
mistake("estimate-not-subtracted", {" - estimate": ""})
mistake("estimate-added", {"- estimate": "+ estimate"})
mistake("estimate-not-summed", {ESTIMATE: "weights * features"})
mistake("estimate-unweighted", {ESTIMATE: ["features.sum()", "weights.sum()", "weights"]})
mistake("difference-recomputed", recomputing(f"{TARGET} - {ESTIMATE}"))
mistake("difference-recomputed", recomputing(f"reward + gamma * max(next_features @ weights, default=0) - {ESTIMATE}"))

mistake("sign-flipped", {NEW: f"weights - {STEP}"})
mistake("absolute-difference", {STEP: "alpha * abs(difference) * features"})
mistake("ignores-alpha", {STEP: "difference * features"})
mistake("alpha-on-part", {"alpha * difference": "difference", TARGET: [f"alpha * {TARGET}", f"alpha * ({TARGET})"]})
mistake("step-ignores-features", {STEP: "alpha * difference"})
mistake("steps-along-weights", {STEP: "alpha * difference * weights"})
BEST_ROW = "(next_features[next_values.argmax()] if len(next_values) else features)"
mistake("steps-along-next-features", {STEP: f"alpha * difference * {BEST_ROW}"})
mistake("shrinks-old-weights", {"weights + ": "(1 - alpha) * weights + ", " - estimate": [" - estimate", ""]})
mistake("weights-normalised", {NEW: [f"({NEW}) / {size}({NEW})" for size in ("sum", "np.linalg.norm")]})
mistake("weights-normalised", {STEP: f"{STEP} / len(weights)"})
mistake("first-weight-only", {NEW: f"[({NEW})[0], *weights[1:]]"})
mistake("returns-the-change", {NEW: [STEP, "difference"]})
mistake("returns-q-value", {NEW: [f"({NEW}) @ features", "estimate + alpha * difference"]})
# Adding the terms in another order rounds differently.
grader.also_right(lambda w, f, r, rows, *rates: feature_update(w[::-1], f[::-1], r, rows[:, ::-1], *rates)[::-1])
