"""Random choices that are the same for a seed on every machine and Python."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class Dice:
    """A source of random choices.

    It uses only Python's `random()` and NumPy's raw bits, the two streams that are promised not to change.
    """

    def __init__(self, seed: int) -> None:
        self._uniform = random.Random(seed).random

    @classmethod
    def seeded_by(cls, rng: np.random.Generator) -> "Dice":
        return cls(int(rng.bit_generator.random_raw()))

    def chance(self, probability: float) -> bool:
        return self._uniform() < probability

    def between(self, low: int, high: int) -> int:
        """Give an integer from `low` to `high`, both included."""
        return low + (int(self._uniform() * 2**53) * (high - low + 1) >> 53)

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self._uniform() * len(options))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._uniform())

    def parts_of(self, total: int, count: int) -> list[int]:
        """Split `total` into `count` integers, none of them negative."""
        cuts = sorted(self.between(0, total) for _ in range(count - 1))
        return [end - start for start, end in zip([0, *cuts], [*cuts, total])]
