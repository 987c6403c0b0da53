"""Promises on the cells of a grid: that a position lies in it, and that a certain cell occurs just once."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bellmark.exercise.generated.promises.places import ARGUMENTS, Parts, with_items
from bellmark.exercise.generated.promises.promise import Promise
from bellmark.exercise.generated.promises.task import Task
from bellmark.values.drawing.scene import Scene

POSITION_NAME = re.compile(r"(\w+_)?(start|goal|end|source|src|target|dest|origin|pos|position|cell|square|seat|at)")
# The name of a row's parameter, and those that its column's may then have.
ROW_NAME = re.compile(r"(\w+_|s)?(row|r)(\d?)")
COLUMN_WORDS = ("column", "col", "c")
OUTSIDE = r"outside|out of (bounds|range)|off the (grid|board|map)|not (on|in|inside|within) the|invalid|negative"
ONLY_ONE = r"exactly once|\b(one|single|unique)\b|\bthe (start|goal|exit|end|entrance|target|player|robot)"


@dataclass(frozen=True)
class InGrid(Promise):
    """`position` names one parameter that is a pair, or two that are a row and a column."""

    position: tuple[str, ...]
    grid: str

    def fits(self, value: Any, parts: Parts) -> bool:
        if not all(name in value for name in self.position):
            return True
        given = [value[name] for name in self.position]
        row, column = given if len(given) == 2 else given[0]
        return bool(0 <= row < len(value[self.grid]) and 0 <= column < len(value[self.grid][row]))

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        row = scene.dice.between(0, len(value[self.grid]) - 1)
        cell = row, scene.dice.between(0, len(value[self.grid][row]) - 1)
        if len(self.position) == 2:
            return value | dict(zip(self.position, cell))
        return value | {self.position[0]: type(value[self.position[0]])(cell)}

    def __str__(self) -> str:
        return f"`{', '.join(self.position)}` is a position in `{self.grid}`"


@dataclass(frozen=True)
class OneCell(Promise):
    """A grid has a certain cell exactly once. Any more of them become the `background`."""

    cell: str
    background: str

    def fits(self, value: Any, parts: Parts) -> bool:
        return sum(list(row).count(self.cell) for row in value) == 1

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        rows = [[self.background if cell == self.cell else cell for cell in row] for row in value]
        free = [(row, at) for row in rows for at, cell in enumerate(row) if cell == self.background]
        row, at = scene.dice.pick(free)
        row[at] = self.cell
        return list(map(with_items, value, rows))

    def __str__(self) -> str:
        return f"{self.place} has exactly one {self.cell!r}"


def positions_in(task: Task) -> Iterator[Promise]:
    """Keep each position in the first grid, unless a sentence speaks of that position being outside it."""
    shown = {name: value for arguments in task.shown(ARGUMENTS) for name, value in arguments.items()}
    grids = [name for name, value in shown.items() if _is_grid(value)]
    if not grids or not task.prose.says(r"rows?\b|grid|board|maze"):
        return
    doubts = " ".join(phrase.sentence.text for phrase in task.prose.phrases(OUTSIDE))
    for position in _positions(shown):
        if not re.search(rf"\b({'|'.join(position)}|position|coordinates)\b", doubts):
            yield InGrid(ARGUMENTS, position, grids[0])


def _positions(arguments: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    for name, value in arguments.items():
        if type(value) in (tuple, list) and list(map(type, value)) == [int, int] and POSITION_NAME.fullmatch(name):
            yield (name,)
        elif type(value) is int and (row := ROW_NAME.fullmatch(name)):
            columns = [f"{row[1] or ''}{word}{row[3]}" for word in COLUMN_WORDS]
            yield from ((name, column) for column in columns if column in arguments)


def _is_grid(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 2
    return type(value) is list and bool(value) and all(type(row) in (list, str) for row in value)


def single_cells_in(task: Task) -> Iterator[Promise]:
    """Find the cells that a grid has just one of, such as the start of a maze."""
    for place in task.places("sequence"):
        grids = task.shown(place)
        if not place.is_argument or not grids or not all(type(grid) is list and _is_grid(grid) for grid in grids):
            continue
        cells = [cell for row in grids[0] for cell in row if type(cell) is str]
        for cell in dict.fromkeys(cells):
            quoted = rf"""["'`]{re.escape(cell)}["'`]"""
            if task.prose.says(rf"""({ONLY_ONE})[^"'`,;.]{{0,25}}{quoted}|{quoted}[^"'`,;.]{{0,25}}({ONLY_ONE})"""):
                yield OneCell(place, cell, max(cells, key=cells.count))
