"""Choosing a model's size by its error on held-out points."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, OneOf, call, generate
from bellmark_exercises.pictures import approximation
from bellmark_graders.approximate_q.least_squares import points, solved, with_ones
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.approximate_q import choose_capacity


class Split(NamedTuple):
    features: np.ndarray
    targets: np.ndarray
    held_features: np.ndarray
    held_targets: np.ndarray


def fit_of_size(s: Split, size: int) -> np.ndarray:
    return solved(with_ones(s.features[:, :size]), s.targets)


def residuals(s: Split, fit: Callable[[Split, int], np.ndarray] = fit_of_size) -> np.ndarray:
    """Give a row for each size: how far its model misses each held-out target."""
    sizes = range(s.features.shape[1] + 1)
    return np.array([s.held_targets - with_ones(s.held_features[:, :size]) @ fit(s, size) for size in sizes])


def errors(s: Split, fit: Callable[[Split, int], np.ndarray] = fit_of_size) -> Any:
    return (residuals(s, fit) ** 2).mean(axis=1)


def least(errors: np.ndarray) -> list[int]:
    """List the sizes that tie for the least error."""
    return [int(size) for size in np.flatnonzero(errors <= errors.min() + 1e-6 * abs(errors.min()) + 1e-9)]


grader = Grader(
    choose_capacity,
    judge=OneOf(),
    expect=lambda **args: least(errors(Split(**args))),
    builds_on=["least_squares"],
    picture=approximation.overfitting,
    hints=[
        "There are n + 1 models. The model of size k uses only features[:, :k].",
        "Each model's weights come from the training points, and its error from the held-out ones.",
        "The held-out error may rise and then fall again, so try every size.",
    ],
)
mistake = Mistakes(grader, choose_capacity)
SCORES = np.array([211, 341, 231, 121, 301, 205, 441, 219, 199, 331, 251])
NEAR, DIES = np.array([1.0] * 5 + [0.0] * 6), np.array([1.0] * 4 + [0.0] * 7)
HELD = np.array([[1.0, 1.0], [0.0, 1.0]]), np.array([1.0, 0.0])
grader.example(call(np.column_stack([NEAR, SCORES == 301]), DIES, *HELD), 1)
grader.also_right(lambda *args: least(errors(Split(*args)))[-1])
grader.equivalent("shape[1] + 2", "A size above n uses the same columns as n, and the first of a tie is returned.")
grader.equivalent("np.sum((held_targets", "Every size has as many held-out points, so the sum ranks as the mean does.")


def fit_to_all_points(s: Split, size: int) -> np.ndarray:
    features = np.vstack([s.features, s.held_features])
    return solved(with_ones(features[:, :size]), np.append(s.targets, s.held_targets))


def until_it_rises(errors: np.ndarray) -> np.ndarray:
    rises = np.flatnonzero(np.diff(errors) > 1e-9)
    return errors[: rises[0] + 1] if len(rises) else errors


# Each rule gives the sizes that the mistake may answer.
WRONG_RULES: list[tuple[str, Callable[[Split], list[int]]]] = [
    ("training-error", lambda s: least(errors(s._replace(held_features=s.features, held_targets=s.targets)))),
    ("training-error", lambda s: least(errors(s._replace(features=s.held_features, targets=s.held_targets)))),
    ("fits-held-out-points", lambda s: least(errors(s, fit_to_all_points))),
    ("size-off-by-one", lambda s: [size + 1 for size in least(errors(s))]),
    ("size-off-by-one", lambda s: least(errors(s)[1:])),
    ("skips-size-zero", lambda s: [size + 1 for size in least(errors(s)[1:])]),
    ("skips-largest-size", lambda s: least(errors(s)[:-1])),
    ("stops-at-first-rise", lambda s: least(until_it_rises(errors(s)))),
    ("fits-once", lambda s: least(errors(s, lambda s, size: solved(with_ones(s.features), s.targets)[: size + 1]))),
    ("no-intercept", lambda s: least(errors(s, lambda s, size: np.append(0, solved(s.features[:, :size], s.targets))))),
    ("errors-not-squared", lambda s: least(abs(residuals(s)).mean(axis=1))),
    ("errors-not-squared", lambda s: least(residuals(s).mean(axis=1) ** 2)),
    ("errors-not-squared", lambda s: least(residuals(s).mean(axis=1))),
    ("errors-not-squared", lambda s: least(-residuals(s).mean(axis=1))),
    ("largest-error", lambda s: least(-errors(s))),
]
for name, rule in WRONG_RULES:
    mistake.chooses(name, lambda *args, rule=rule, **named: rule(Split(*args, **named)))
mistake("returns-the-error", lambda *args: errors(Split(*args)).min())


def split(rng: Generator, n: int, useful: int, m: int, h: int, bound: float = 5, decimals: int = 0) -> Split:
    """Make m training points and h held-out ones, whose noisy targets depend on the first `useful` columns."""
    features = np.vstack([points(rng, m, n, bound, decimals), generate.numbers(rng, (h, n), bound, decimals)])
    signal = features[:, :useful] @ generate.numbers(rng, useful, 1) + generate.numbers(rng, (), bound)
    targets = (signal + generate.numbers(rng, m + h, bound / 2)).round(decimals)
    return Split(features[:m], targets[:m], features[m:], targets[m:])


def best_at(rng: Generator, size: int, n: int, *shape: Any) -> Split:
    """Draw splits until `size` is the only right answer."""
    while True:
        s = split(rng, n, size, *shape)
        if least(errors(s)) == [size]:
            return s


def failed_by(rng: Generator, rule: Callable[[Split], list[int]]) -> Split:
    """Draw splits until a mistaken rule gives a wrong answer. On most of them it is right by chance."""
    while True:
        s = split(rng, 3, generate.between(rng, 0, 3), 6, 3)
        if set(rule(s)).isdisjoint(least(errors(s))):
            return s


@grader.cases("small models", weight=2)
def small(rng: Generator) -> Iterator[Call]:
    for n, size in (1, 0), (1, 1), (2, 0), (2, 1), (2, 2), (3, 1), (3, 2):
        yield call(*best_at(rng, size, n, n + 2, 2))
    for _, rule in WRONG_RULES:
        yield call(*failed_by(rng, rule))
    first, other = best_at(rng, 0, 2, 5, 3), best_at(rng, 2, 2, 5, 3)
    yield from call(**first._asdict()).varied(**other._asdict())


@grader.cases("large models")
def large(rng: Generator) -> Iterator[Call]:
    for n, size, m, h in (5, 3, 10, 10), (6, 4, 12, 30), (8, 0, 12, 20), (8, 6, 20, 12), (8, 8, 200, 200):
        yield call(*best_at(rng, size, n, m, h, 100, 2))


@grader.cases("ties and edges")
def edges(rng: Generator) -> Iterator[Call]:
    for n, size in (1, 1), (3, 2), (3, 0):
        yield call(*best_at(rng, size, n, n + 1, 1))
    # Targets without noise: every size from the true one up is perfect.
    for size in 0, 1, 3:
        s, weights = split(rng, 3, 0, 6, 3), generate.numbers(rng, size + 1, 5, 0)
        targets, held_targets = (with_ones(x[:, :size]) @ weights for x in (s.features, s.held_features))
        yield call(*s._replace(targets=targets, held_targets=held_targets))
    # Sizes 0 and 1 predict 0 and x, so a target near x / 2 makes them all but tie.
    for lean in -1e-4, 1e-4:
        x = float(generate.between(rng, 1, 4))
        yield call(np.array([[-1.0], [1.0]]), np.array([-1.0, 1.0]), np.array([[x]]), np.array([x / 2 + lean]))
    # Errors that are all tiny, and all huge.
    s = best_at(rng, 1, 2, 5, 3)
    for scale in 1e-3, 1000 / max(abs(s.targets).max(), abs(s.held_targets).max()):
        yield call(*s._replace(targets=s.targets * scale, held_targets=s.held_targets * scale))
