"""Homework: text, lists, trees, arrays, chance and a class."""

import random
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval

from bellmark import Shape, Sorted, SumsToOne, call, exercise, settings

settings(limits={"seconds": 5})


@dataclass
class Tree:
    value: int
    left: "Tree | None" = None
    right: "Tree | None" = None


def _letters(text: str) -> list[str]:
    return sorted(letter for letter in text.lower() if letter.isalpha())


@exercise(points=5)
def are_anagrams(first: str, second: str) -> bool:
    """Say whether two texts have the same letters, whatever their order and case.

    >>> are_anagrams("Dormitory", "dirty room")
    True
    """
    return _letters(first) == _letters(second)


@exercise(forbid=["bisect"], hints=["Where does `x` go if it is larger than every item?"])
def insertion_point(items: Annotated[list[int], Sorted()], x: int) -> int:
    """Return the first position at which `x` can be inserted so that `items` stays sorted."""
    for position, item in enumerate(items):
        if x <= item:
            return position
    return len(items)


insertion_point.grader.mistake("after-equals", "`x` goes before the items that equal it.", {"x <= item": "x < item"})


@insertion_point.grader.cases("long lists")
def long_lists(rng):
    for _ in range(3):
        yield call(sorted(rng.integers(0, 1000, 300).tolist()), int(rng.integers(1000)))


@exercise(must_recurse=True)
def height(tree: Tree | None) -> int:
    """Return the number of nodes on the longest path down from the root."""
    if tree is None:
        return 0
    return 1 + max(height(tree.left), height(tree.right))


@exercise(no_loops=True)
def next_belief(
    belief: Annotated[np.ndarray, Shape("n"), SumsToOne()], moves: Annotated[np.ndarray, Shape("n", "m"), SumsToOne()]
) -> np.ndarray:
    """Return the chance of each next state, where `moves[i, j]` is the chance of going from state i to state j."""
    return belief @ moves


@exercise(points=5)
def roll(dice: Annotated[int, Interval(ge=1, le=4)]) -> int:
    """Roll the given number of six-sided dice, and return their total."""
    return sum(random.randint(1, 6) for _ in range(dice))


@exercise(points=20)
class Stack:
    """A pile of numbers, in which the last to come is the first to go."""

    def __init__(self) -> None:
        self._items: list[int] = []

    def push(self, item: int) -> None:
        """Put an item on top."""
        self._items.append(item)

    def pop(self) -> int:
        """Take the top item off, and return it. Raise IndexError if there is none."""
        return self._items.pop()

    def __len__(self) -> int:
        return len(self._items)
