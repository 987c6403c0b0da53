"""Helpers for generators of cases. They produce edge cases on purpose, so that every seed has them.

Each takes the generator's `rng` first. Many take a `style`: loop over the styles to meet each edge case once.
"""

import graphlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

T = TypeVar("T")
Network = dict[str, tuple[tuple[str, ...], np.ndarray]]


def pick(rng: Generator, options: Sequence[T]) -> T:
    """Return one of the options, as it is. Unlike `rng.choice`, this makes no array of them."""
    return options[int(rng.integers(len(options)))]


def shuffled(rng: Generator, items: Sequence[T]) -> list[T]:
    """Return the items as a new list, in a random order."""
    return [items[i] for i in rng.permutation(len(items))]


def between(rng: Generator, low: int, high: int) -> int:
    """Return an integer from `low` to `high`, both included."""
    return int(rng.integers(low, high + 1))


def spread(rng: Generator, count: int, *choices: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """Return `count` tuples with one option from each of `choices`. The options of a choice come up equally often."""
    return zip(*(shuffled(rng, list(itertools.islice(itertools.cycle(options), count))) for options in choices))


def fraction(rng: Generator) -> float:
    """Return a round number between 0 and 1. It is never a half, which would hide a swap of x and 1 - x."""
    return pick(rng, [0.1, 0.2, 0.25, 0.3, 0.4, 0.6, 0.7, 0.75, 0.8, 0.9])


def unit_edges(rng: Generator) -> list[float]:
    """Return 0, 1, and a number very near each of them."""
    return [0.0, 1.0, float(rng.uniform(1e-5, 1e-4)), 1 - float(rng.uniform(1e-5, 1e-4))]


def counts(rng: Generator, most: int) -> list[int]:
    """Return counts from 0 to `most`, shuffled.

    They are the first few, the last two, some powers of 2 and 10 with their successors, and one of each magnitude.
    """
    steps = [2**7, 2**8, 2**15, 2**16, *(10**k for k in range(1, len(str(most))))]
    drawn = [between(rng, 10**k, 10 ** (k + 1)) for k in range(len(str(most)))]
    found = {0, 1, 2, 3, most - 1, most, *drawn, *(step + offset for step in steps for offset in (0, 1))}
    return shuffled(rng, sorted(count for count in found if 0 <= count <= most))


def numbers(rng: Generator, shape: int | Sequence[int], bound: float, decimals: int | None = None) -> np.ndarray:
    """Return an array of numbers between `-bound` and `bound`.

    Args:
        rng: The source of randomness.
        shape: The array's shape.
        bound: The greatest magnitude.
        decimals: Round to this many places, so that the numbers are easy to read. Then none is 0.
    """
    values = rng.uniform(-bound, bound, shape)
    if decimals is None:
        return values
    rounded = values.round(decimals)
    return np.where(rounded == 0, 10.0**-decimals, rounded)


ROWS = (
    "mixed", "all negative", "all positive", "all zero", "zero is best", "tied", "all equal", "lowest", "highest",
    "best first", "best last", "nearly tied", "tiny", "largest is negative",
)  # fmt: skip


def row(rng: Generator, size: int, bound: float, style: str = "mixed") -> np.ndarray:
    """Return an array of values among which the largest is to be found, such as a state's Q-values.

    Args:
        rng: The source of randomness.
        size: How many values.
        bound: Their greatest magnitude.
        style: One of `ROWS`.

    Raises:
        KeyError: The style is unknown.
    """
    low = -rng.uniform(0.05 * bound, 0.9 * bound, size)
    best = int(rng.integers(size))

    def with_best(values: np.ndarray, value: float, *places: int) -> np.ndarray:
        values[list(places)] = value
        return values

    makers: dict[str, Callable[[], np.ndarray]] = {
        "mixed": lambda: numbers(rng, size, bound),
        "all negative": lambda: low,
        "all positive": lambda: -low,
        "all zero": lambda: np.zeros(size),
        "zero is best": lambda: with_best(low, 0, int(rng.integers(max(size - 1, 1)))),
        "tied": lambda: with_best(low, -low[0], best, best - 1),
        "all equal": lambda: np.full(size, low[0] * rng.choice([-1, 1])),
        "lowest": lambda: np.full(size, -float(bound)),
        "highest": lambda: with_best(-low, bound, best),
        "best first": lambda: with_best(-low, 0.95 * bound, 0),
        "best last": lambda: with_best(-low, 0.95 * bound, -1),
        "nearly tied": lambda: with_best(np.full(size, -low[0]), -low[0] * (1 + 8e-6), size // 2),
        "tiny": lambda: numbers(rng, size, 1e-5),
        "largest is negative": lambda: with_best(-low / 2, -0.95 * bound, best),
    }
    return makers[style]()


DISTRIBUTIONS = ("round", "mixed", "zeros", "tiny", "peaked", "certain", "uniform")


def distribution(rng: Generator, size: int, style: str = "mixed", least: float = 1e-12) -> np.ndarray:
    """Return an array of probabilities that sum to 1.

    Args:
        rng: The source of randomness.
        size: How many probabilities.
        style: One of `DISTRIBUTIONS`.
        least: The smallest probability other than 0. The style "tiny" has some of exactly this size.

    Raises:
        ValueError: The style is unknown.
    """
    if style not in DISTRIBUTIONS:
        raise ValueError(f"{style!r} is not one of {DISTRIBUTIONS}")
    if style == "round":
        return _round_distribution(rng, size)
    weights = np.ones(size) if style == "uniform" else rng.uniform(0.1, 1, size) ** 2
    some = int(rng.integers(1, size)) if size > 1 else 0
    small_count = {"zeros": some, "tiny": some, "peaked": size - 1, "certain": size - 1}.get(style, 0)
    # The positions whose probability is 0 or nearly so. The others share what is left, by their weights.
    small = rng.permutation(size)[:small_count]
    weights[small] = 0
    values = np.zeros(size)
    if style == "tiny":
        values[small] = least
    elif style == "peaked":
        values[small] = [max(least, float(f"{least**power:.0e}")) for power in rng.uniform(0.4, 1, len(small))]
        return np.where(weights > 0, round(1 - values.sum(), 15), values)
    return np.asarray(values + weights / weights.sum() * (1 - values.sum()))


def _round_distribution(rng: Generator, size: int) -> np.ndarray:
    """Return positive probabilities that are whole twentieths, hundredths, thousandths and so on."""
    if size <= 6:
        parts = 20
    elif size <= 40:
        parts = 100
    else:
        parts = 10 ** len(str(10 * size))
    return np.asarray((1 + rng.multinomial(parts - size, rng.dirichlet(np.ones(size)))) / parts)


def table(
    rng: Generator, shape: Sequence[int], style: str | Sequence[str] = "mixed", least: float = 1e-12
) -> np.ndarray:
    """Return an array with a distribution along its last axis.

    Args:
        rng: The source of randomness.
        shape: The array's shape.
        style: One of `DISTRIBUTIONS`, or several, from which each row picks one.
        least: The smallest probability other than 0.
    """
    styles = [style] if isinstance(style, str) else style
    rows = [distribution(rng, shape[-1], pick(rng, styles), least) for _ in range(int(np.prod(shape[:-1])))]
    return np.asarray(rows, dtype=float).reshape(tuple(shape))


def joint(rng: Generator, shape: Sequence[int], style: str = "mixed") -> np.ndarray:
    """Return an array of this shape whose entries together sum to 1. `style` is one of `DISTRIBUTIONS`."""
    return distribution(rng, int(np.prod(shape)), style).reshape(tuple(shape))


def off_by_rounding(values: np.ndarray, direction: int) -> np.ndarray:
    """Scale a distribution so that its sum is just above 1 (`direction` 1) or just below it (`direction` -1)."""
    return np.asarray(values * (1 + direction * 1e-15))


NAMES = {
    "letters": "A B C D E F G H",
    "words": "Rain Wet Cloudy Sprinkler Alarm Fire Smoke Report",
    "nested": "A AB ABC B BA BB C CA",
    "cased": "x X y Y xy XY Xy z",
    "numbered": "X1 X10 X2 X11 X9 X100 X20 X3",
    "odd": "wet_grass|0|1|a,b|P(x)|größe|has fever|->",
}


def names(rng: Generator, count: int, style: str = "words") -> list[str]:
    """Return `count` distinct names, in an order that is not sorted.

    `style` is a key of `NAMES`. Each style has few names, so that later cases reuse those of earlier ones.
    """
    pool = NAMES[style].split("|" if "|" in NAMES[style] else " ")[: max(count + 1, 4)]
    chosen = shuffled(rng, [*pool, *(f"V{i}" for i in range(count - len(pool)))])[:count]
    return chosen[1:] + chosen[:1] if chosen == sorted(chosen) else chosen


def network(
    rng: Generator,
    variables: Sequence[str],
    style: str | Sequence[str] = "mixed",
    values: Sequence[int] = (2, 3, 4),
    parents: Sequence[int] = (1, 2, 2),
    least: float = 1e-6,
) -> Network:
    """Return a Bayesian network, as a dict from each variable to (its parents, its table).

    Args:
        rng: The source of randomness.
        variables: The names, parents first. The dict and the tuples of parents are in other orders.
        style: The style of the tables, as for `table`.
        values: Each variable picks its number of values from these.
        parents: Each variable picks its number of parents from these.
        least: The smallest probability other than 0.
    """
    sizes = {name: pick(rng, values) for name in variables}
    made: Network = {}
    for i, name in enumerate(variables):
        above = tuple(shuffled(rng, variables[:i])[: pick(rng, parents)])
        made[name] = above, table(rng, [sizes[each] for each in (*above, name)], style, least)
    order = shuffled(rng, variables)
    return {name: made[name] for name in (order[::-1] if order == parents_first(made) else order)}


def parents_first(network: Network) -> list[str]:
    """Return a network's variables in an order in which each follows its parents."""
    return list(graphlib.TopologicalSorter({name: above for name, (above, _) in network.items()}).static_order())


def possible_state(rng: Generator, network: Network, likely: bool = False) -> dict[str, int]:
    """Return a value for each variable of a network, in a shuffled order, with a joint probability above 0.

    With `likely`, the state is sampled from the network. Otherwise its probability may be very small.
    """
    state: dict[str, int] = {}
    for name in parents_first(network):
        above, probs = network[name]
        weights = probs[tuple(state[parent] for parent in above)]
        state[name] = int(rng.choice(len(weights), p=weights) if likely else rng.choice(np.flatnonzero(weights)))
    return shuffled_keys(rng, state)


def shuffled_keys(rng: Generator, mapping: Mapping[str, T]) -> dict[str, T]:
    """Return a copy of a dict, with its keys in a random order."""
    return dict(shuffled(rng, list(mapping.items())))
