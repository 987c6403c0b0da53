"""One step of linear Q-learning."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_solutions.approximate_q import feature_update

grader = Grader(
    feature_update,
    builds_on=["linear_q"],
    hints=[
        "Each row of next_features has a Q-value of its own. Find them all with the old weights, and take the best.",
        "The difference is one number, worked out once. Every weight then moves by it, scaled by its own feature.",
        "What does your code do when next_features has no rows?",
    ],
)
grader.example(
    call(np.array([4.0, -1.0]), np.array([0.5, 1.0]), -500.0, np.empty((0, 2)), 0.004, 0.9),
    np.array([2.998, -3.004]),
    group="terminal states",
)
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
    """A step whose next actions have these Q-values. Small whole numbers keep a value of 0 exact."""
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
    other = step(rng, k=2).args
    yield from step(rng).varied(**other | {"alpha": 0.35, "gamma": 0.95})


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
    yield step(rng, 3, 2, 5, 0, alpha=0.15)
    # A next action with no features at all, and one with the same features as the last.
    weights, features = np.abs(generate.numbers(rng, (2, 2), 5, 1))
    yield step(rng, 2, weights=weights, next_features=np.array([-features, np.zeros(2)]))
    yield step(rng, 2, weights=weights, features=features, next_features=np.array([-features, features]))
    for sign in 1, -1:
        top = np.full(12, 100.0)
        yield step(
            rng, 12, weights=top, features=-sign * top, next_features=sign * np.array([top, top]), reward=sign * 1e3
        )
    # An estimate that is close to its target, but not there.
    yield step(rng, 2, 0, weights=np.array([10.0, 0.0]), features=np.array([50.0, 3.0]), reward=500 * (1 + 5e-7))
    # A difference that is tiny but not 0, and one that is left when large terms cancel.
    yield step(rng, 2, 0, weights=np.zeros(2), features=np.array([100.0, -50.0]), reward=float(rng.uniform(2e-9, 8e-9)))
    weights, features = generate.numbers(rng, (2, 3), 100)
    yield step(rng, weights=weights, features=features, next_features=features[None], gamma=1.0, reward=0.01)


class Step(NamedTuple):
    """The arguments, with the rule's parts by name."""

    weights: np.ndarray
    features: np.ndarray
    reward: float
    rows: np.ndarray
    alpha: float
    gamma: float

    @property
    def old(self) -> float:
        return float(self.weights @ self.features)

    @property
    def values(self) -> np.ndarray:
        return np.asarray(self.rows @ self.weights) if len(self.rows) else np.zeros(1)

    @property
    def best(self) -> float:
        return float(self.values.max())

    @property
    def difference(self) -> float:
        return self.reward + self.gamma * self.best - self.old

    def moved_by(self, difference: float, along: Any = None) -> Any:
        return self.weights + self.alpha * difference * (self.features if along is None else along)

    def valuing_next_at(self, value: Callable[[], Any]) -> Any:
        return self.moved_by(self.reward + (self.gamma * value() if len(self.rows) else 0) - self.old)


def mistake(name: str, advice: str, *rules: Callable[[Step], Any]) -> None:
    grader.mistake(name, advice, *(lambda *args, rule=rule: rule(Step(*args)) for rule in rules))


def one_by_one(s: Step, same_best: bool = False) -> np.ndarray:
    s, best = s._replace(weights=s.weights.copy()), s.best
    for i in range(len(s.weights)):
        s.weights[i] = s.moved_by(s.reward + s.gamma * (best if same_best else s.best) - s.old)[i]
    return s.weights


mistake(
    "no-terminal-case",
    "Your code cannot cope with a terminal state, where next_features has no rows. The best next value is then 0.",
    lambda s: s.moved_by(s.reward + s.gamma * (s.rows @ s.weights).max() - s.old),
)
mistake(
    "terminal-keeps-sentinel",
    "At a terminal state your search for the best action finds none, and its starting value is used in place of 0.",
    *(
        lambda s, low=low: s.moved_by(s.reward + s.gamma * max(s.rows @ s.weights, default=low) - s.old)
        for low in (-np.inf, -1e9, -1e18)
    ),
)
mistake(
    "terminal-skips-update",
    "At a terminal state you leave the weights as they were. The last reward is often the one with most to teach.",
    lambda s: s.moved_by(s.difference) if len(s.rows) else s.weights,
)
mistake(
    "terminal-drops-estimate",
    "At a terminal state your difference is the bare reward. Only the future drops out, not the estimate.",
    lambda s: s.moved_by(s.difference if len(s.rows) else s.reward),
)
mistake(
    "max-starts-at-zero",
    "Your best next value is never below 0. When every action has a negative Q-value, the best is negative too.",
    lambda s: s.valuing_next_at(lambda: max(0, s.best)),
)
mistake(
    "max-per-feature",
    "You take each feature's maximum over the actions, which mixes them. Value each row, then take the best.",
    lambda s: s.valuing_next_at(lambda: s.weights @ s.rows.max(axis=0)),
    lambda s: s.valuing_next_at(lambda: (s.weights * s.rows).max(axis=0).sum()),
)
mistake(
    "max-of-products",
    "You take the largest single product of a weight and a feature. An action's Q-value is the sum along its row.",
    lambda s: s.valuing_next_at(lambda: (s.rows * s.weights).max()),
)
mistake(
    "next-features-unweighted",
    "You rank or value the next actions by their raw features. Their Q-values depend on the weights too.",
    lambda s: s.valuing_next_at(lambda: s.rows.max()),
    lambda s: s.valuing_next_at(lambda: s.rows.sum(axis=1).max()),
    lambda s: s.valuing_next_at(lambda: s.values[s.rows.sum(axis=1).argmax()]),
)
mistake(
    "mean-for-max",
    "You average the next actions' Q-values. Q-learning assumes that the best one is taken.",
    lambda s: s.valuing_next_at(s.values.mean),
)
mistake(
    "sum-for-max",
    "You add up the next actions' Q-values. Only one of them is taken: the best.",
    lambda s: s.valuing_next_at(s.values.sum),
)
mistake(
    "min-for-max",
    "You take the worst next action. Q-learning assumes that the best one is taken.",
    lambda s: s.valuing_next_at(s.values.min),
)
mistake(
    "argmax-for-max",
    "You use the index of the best next action where its Q-value belongs.",
    lambda s: s.valuing_next_at(s.values.argmax),
)
mistake(
    "one-next-action",
    "You value the next state by one fixed row of next_features. Compare them all, and take the best.",
    lambda s: s.valuing_next_at(lambda: s.values[0]),
    lambda s: s.valuing_next_at(lambda: s.values[-1]),
)
mistake(
    "no-discount",
    "The best next value is not multiplied by gamma. The future must be discounted.",
    lambda s: s.moved_by(s.reward + s.best - s.old),
)
mistake(
    "no-future",
    "The next state never enters your difference, so the agent would learn only immediate rewards.",
    lambda s: s.moved_by(s.reward - s.old),
)
mistake(
    "no-reward",
    "The reward never enters your difference. The target is what the step paid plus what the future is worth.",
    lambda s: s.moved_by(s.difference - s.reward),
)
mistake(
    "discounts-estimate",
    "Gamma multiplies the current estimate as well as the next value. Check your brackets.",
    lambda s: s.moved_by(s.reward + s.gamma * (s.best - s.old)),
)
mistake(
    "discounts-reward",
    "You discount the reward too. It arrives now, so gamma applies only to the best next value.",
    lambda s: s.moved_by(s.gamma * (s.reward + s.best) - s.old),
)
mistake(
    "estimate-not-subtracted",
    "You move the weights by the target itself. They should move by how far the current Q-value falls short of it.",
    lambda s: s.moved_by(s.difference + s.old),
)
mistake(
    "estimate-not-summed",
    "Each weight gets a difference of its own. The Q-value is one number: the products must be summed.",
    lambda s: s.moved_by(s.difference + s.old - s.weights * s.features),
)
mistake(
    "sign-flipped",
    "Your weights move the wrong way. The difference is the target minus the estimate, and the step is added.",
    lambda s: s.moved_by(-s.difference),
)
mistake(
    "step-ignores-features",
    "Every weight moves by the same amount. Each should move in proportion to its own feature.",
    lambda s: s.moved_by(s.difference, 1),
)
mistake(
    "steps-along-weights",
    "Each weight moves in proportion to itself. It should move in proportion to its feature.",
    lambda s: s.moved_by(s.difference, s.weights),
)
mistake(
    "steps-along-next-features",
    "You move the weights along the next action's features. The estimate being corrected is of the action just taken.",
    lambda s: s.moved_by(s.difference, s.rows[s.values.argmax()] if len(s.rows) else None),
)
mistake(
    "ignores-alpha",
    "Your step is not scaled by the learning rate alpha.",
    lambda s: s.weights + s.difference * s.features,
)
mistake(
    "alpha-gamma-swapped",
    "Alpha and gamma have changed places. Alpha is the size of the step; gamma discounts the future.",
    lambda s: feature_update(*s._replace(alpha=s.gamma, gamma=s.alpha)),
)
mistake(
    "shrinks-old-weights",
    "You shrink the old weights by 1 - alpha, as in the table's rule. The difference already allows for that.",
    lambda s: s.moved_by(s.difference) - s.alpha * s.weights,
    lambda s: s.moved_by(s.difference + s.old) - s.alpha * s.weights,
)
mistake(
    "returns-the-change",
    "You return how far the weights should move, not the weights that they move to.",
    lambda s: s.moved_by(s.difference) - s.weights,
    lambda s: s.difference,
)
mistake(
    "difference-recomputed",
    "You work the difference out again from half-updated weights. Find it once, then move every weight by it.",
    one_by_one,
    lambda s: one_by_one(s, same_best=True),
)
mistake(
    "sums-over-actions",
    "You sum each feature's products over the actions. A Q-value sums one action's products, along its row.",
    lambda s: s.valuing_next_at(lambda: (s.rows * s.weights).sum(axis=0).max()),
    lambda s: s.valuing_next_at(lambda: (s.weights @ s.rows).max()),
)
mistake(
    "sum-not-reset",
    "Each next action's value includes those before it. Start the sum afresh for every row.",
    lambda s: s.valuing_next_at(lambda: s.values.cumsum().max()),
)
mistake(
    "next-value-from-features",
    "You value the next state by the features of the action just taken. Its own actions are in next_features.",
    lambda s: s.valuing_next_at(lambda: s.old),
    lambda s: s.moved_by(s.reward + s.gamma * s.old - s.old),
)
mistake(
    "estimate-unweighted",
    "Your current estimate is not the dot product of the weights and the features.",
    lambda s: s.moved_by(s.difference + s.old - s.features.sum()),
    lambda s: s.moved_by(s.difference + s.old - s.weights.sum()),
    lambda s: s.moved_by(s.difference + s.old - s.weights),
)
mistake(
    "estimate-added",
    "You add the current estimate to the target. The difference is how far the estimate falls short of it.",
    lambda s: s.moved_by(s.difference + 2 * s.old),
)
mistake(
    "absolute-difference",
    "You drop the sign of the difference, which says whether the estimate was too high or too low.",
    lambda s: s.moved_by(abs(s.difference)),
)
mistake(
    "alpha-on-part",
    "Alpha scales only part of the difference. Check your brackets: it scales the whole.",
    lambda s: s.weights + (s.alpha * s.reward + s.gamma * s.best - s.old) * s.features,
    lambda s: s.weights + (s.alpha * (s.reward + s.gamma * s.best) - s.old) * s.features,
)
mistake(
    "weights-normalised",
    "You rescale the weights or the step. They are not probabilities: their size carries the size of the rewards.",
    lambda s: s.moved_by(s.difference) / s.moved_by(s.difference).sum(),
    lambda s: s.moved_by(s.difference) / np.linalg.norm(s.moved_by(s.difference)),
    lambda s: s.moved_by(s.difference / len(s.weights)),
)
mistake(
    "returns-q-value",
    "You return a Q-value. The task asks for the new weights.",
    lambda s: s.moved_by(s.difference) @ s.features,
    lambda s: s.old + s.alpha * s.difference,
)
mistake(
    "first-weight-only",
    "Only the first weight moves. Does your function return from inside its loop?",
    lambda s: np.append(s.moved_by(s.difference)[:1], s.weights[1:]),
)


@grader.also_right
def in_plain_python(weights: Any, features: Any, reward: float, rows: Any, alpha: float, gamma: float) -> list[float]:
    def value(row: Any) -> float:
        return float(sum(w * f for w, f in zip(weights[::-1], row[::-1])))

    difference = reward - value(features) + gamma * max(map(value, rows), default=0)
    return [w + f * difference * alpha for w, f in zip(weights, features)]
