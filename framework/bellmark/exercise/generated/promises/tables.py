"""Promises on grids and matrices, whether they are arrays, lists of lists or lists of strings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bellmark.exercise.generated.promises.places import Parts, Place, items_of, with_items
from bellmark.exercise.generated.promises.promise import Promise
from bellmark.exercise.generated.promises.task import Task
from bellmark.values.drawing.scene import Scene

GRID = r"grid|matri(?:x|ces)|board|image|maze|rectang|2-?d\b|two-dimensional|columns?\b|(?:same|equal) (?:length|width)"
RAGGED = (
    r"ragged|jagged|(different|unequal|varying|any) (length|number of)|differ in length|(short|long)(er|est) (row|line)"
)
MAY_BE_EMPTY = r"(may|can|might) be empty|empty (grid|matrix|board|image|table|list)|no rows"
SQUARE = (
    r"square(?=,? (?:\w+ )?(?:matrix|grid|board|array|image|table|list))|(?:(?<=is )|(?<=[:,] )|(?<=and ))square"
    r"|(\w+)(?: ?[x×] ?|[ -]by[ -])\1|adjacency matrix|symmetric|covariance"
)
# Nearer to singular than this, right ways of solving a system differ by more than a tolerance.
WORST_CONDITION = 1000


@dataclass(frozen=True)
class Rectangular(Promise):
    may_be_empty: bool

    def fits(self, value: Any, parts: Parts) -> bool:
        lengths = set(map(len, value))
        return (len(lengths) == 1 and 0 not in lengths) or (self.may_be_empty and not lengths)

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        rows = [row for row in items_of(value) if row]
        if not rows:
            return value
        width = len(scene.dice.pick(rows))
        return with_items(value, [(row * width)[:width] for row in rows])

    def __str__(self) -> str:
        return f"{self.place} is rectangular, with at least one {'' if self.may_be_empty else 'row and one '}column"


@dataclass(frozen=True)
class Square(Promise):
    def fits(self, value: Any, parts: Parts) -> bool:
        return all(len(row) == len(value) for row in value)

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        size = len(value)
        rows = [(row * size)[:size] for row in items_of(value)]
        if scene.dice.chance(0.25):
            # Rows and columns then all have the same items, which luck would never give.
            shift = scene.dice.pick((1, -1))
            rows = [rows[0][shift * at :] + rows[0][: shift * at] for at in range(size)]
        return with_items(value, rows)

    def __str__(self) -> str:
        return f"{self.place} is square"


@dataclass(frozen=True)
class MatrixPromise(Promise):
    """A property that a square matrix of numbers has, and that can be given to any other."""

    def fits(self, value: Any, parts: Parts) -> bool:
        matrix = np.array(value)
        return not matrix.size or (matrix.shape == (len(matrix), len(matrix)) and self.is_true_of(matrix))

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        return with_items(value, self.imposed_on(np.array(value)).tolist())

    def is_true_of(self, matrix: np.ndarray) -> bool:
        return np.array_equal(matrix, self.imposed_on(matrix))

    def imposed_on(self, matrix: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Symmetric(MatrixPromise):
    def imposed_on(self, matrix: np.ndarray) -> np.ndarray:
        return np.where(np.tri(len(matrix), dtype=bool), matrix, matrix.T)

    def __str__(self) -> str:
        return f"{self.place} is symmetric"


class Hollow(MatrixPromise):
    def imposed_on(self, matrix: np.ndarray) -> np.ndarray:
        return np.where(np.eye(len(matrix), dtype=bool), 0, matrix)

    def __str__(self) -> str:
        return f"the diagonal of {self.place} is 0"


class LowerTriangular(MatrixPromise):
    def imposed_on(self, matrix: np.ndarray) -> np.ndarray:
        return np.tril(matrix)

    def __str__(self) -> str:
        return f"{self.place} is lower triangular"


class UpperTriangular(MatrixPromise):
    def imposed_on(self, matrix: np.ndarray) -> np.ndarray:
        return np.triu(matrix)

    def __str__(self) -> str:
        return f"{self.place} is upper triangular"


class Invertible(MatrixPromise):
    def is_true_of(self, matrix: np.ndarray) -> bool:
        return bool(np.linalg.cond(matrix) < WORST_CONDITION)

    def imposed_on(self, matrix: np.ndarray) -> np.ndarray:
        """Make the diagonal outweigh the rest of each row."""
        return np.where(np.eye(len(matrix), dtype=bool), np.abs(matrix).sum(axis=1) + 1, matrix)

    def __str__(self) -> str:
        return f"{self.place} is invertible"


class Dominant(Invertible):
    def is_true_of(self, matrix: np.ndarray) -> bool:
        return bool((2 * np.abs(np.diag(matrix)) > np.abs(matrix).sum(axis=1)).all())

    def __str__(self) -> str:
        return f"{self.place} is diagonally dominant"


class PositiveDefinite(Invertible):
    def is_true_of(self, matrix: np.ndarray) -> bool:
        return super().is_true_of(matrix) and bool(np.linalg.eigvalsh(matrix).min() > 0)

    def __str__(self) -> str:
        return f"{self.place} is positive definite"


# The words for each property of a matrix, in the order in which the properties are imposed.
PROPERTIES: dict[str, type[Promise]] = {
    r"symmetric|undirected|positive[ -](?:semi-?)?definite|covariance matrix": Symmetric,
    r"(?:zeros?|0s?) (?:on|along) (?:the|its) (?:main )?diagonal|diagonal (?:is|of) (?:all )?(?:zeros?|0s?)"
    r"|zero diagonal|no (?:self-)?loops": Hollow,
    r"lower[ -]triangular": LowerTriangular,
    r"upper[ -]triangular": UpperTriangular,
    r"diagonally dominant": Dominant,
    r"invertible|non-?singular|full rank": Invertible,
    r"positive[ -](?:semi-?)?definite|covariance matrix": PositiveDefinite,
}


def grids_in(task: Task) -> Iterator[Promise]:
    """Promise that a table is rectangular if the task calls it a grid or the like, and square if it says so."""
    prose, tables = task.prose, tables_of(task)
    arrays = {place.parameter for place in task.places("sequence") if isinstance(task.typical(place)[0], np.ndarray)}
    for place in tables:
        is_grid = prose.says(GRID) or re.search(GRID, place.parameter) or prose.descriptions(SQUARE)
        if is_grid and place.parameter not in arrays and not prose.says(RAGGED):
            may_be_empty = any(not phrase.is_negated for phrase in prose.phrases(MAY_BE_EMPTY))
            yield Rectangular(place, may_be_empty or not all(task.shown(place)))
    for phrase in prose.descriptions(SQUARE):
        if not phrase.match[1] or not _is_size_of_a_part(task, phrase.match[1]):
            yield from map(Square, task.about(phrase, tables))


def matrices_in(task: Task) -> Iterator[Promise]:
    tables = tables_of(task)
    for words, promise in PROPERTIES.items():
        for phrase in task.prose.descriptions(words):
            yield from map(promise, task.about(phrase, tables))


def _is_size_of_a_part(task: Task, size: str) -> bool:
    """Say whether "k by k" is about blocks, since `k` is a parameter, or about a window of a fixed size."""
    return size.isdigit() or bool(task.subjects_in(size))


def tables_of(task: Task) -> list[Place]:
    """List the sequences whose items are rows of plain values. Strings count as rows if an example has several."""

    def is_table(place: Place) -> bool:
        rows = task.typical_items(place)
        if rows and all(isinstance(row, str) for row in rows):
            return place.is_argument and any(len(table) > 1 for table in task.shown(place))
        are_lists = bool(rows) and all(isinstance(row, list) for row in rows)
        return are_lists and not any(isinstance(cell, list | dict) for row in rows for cell in row)

    return list(filter(is_table, task.places("sequence")))
