"""Values inside containers that come from a few alternatives which the task names, such as the cells of a grid."""

from collections.abc import Iterable, Sequence
from typing import Any

from bellmark.values.drawing.constraints import Constraints
from bellmark.values.drawing.containers import Collections
from bellmark.values.drawing.domain import Converted, InputClues, Options, noun
from bellmark.values.drawing.scene import Scene

# So many numbers, with no more than MOST_CODES different ones, may be codes such as those of a grid's cells.
FEWEST_CELLS, MOST_CODES = 6, 4


class Choices(Options):
    """Alternatives that are mixed evenly in some cases, as in the examples in others, or with one far the commonest."""

    def __init__(self, values: Sequence[Any], samples: Sequence[Any]) -> None:
        super().__init__(values)
        favouring_one = [[*values, *[value] * 2 * len(values)] for value in values]
        self._mixtures = [values, [*values, *samples]] * len(values) + favouring_one

    def draw(self, scene: Scene, depth: int) -> Any:
        return scene.note(scene.dice.pick(self._mixtures[scene.style.variant % len(self._mixtures)]))


class Rows(Converted):
    """Strings in which each character is a cell."""

    def __init__(self, cell: Choices) -> None:
        super().__init__(Collections(list, cell, Constraints()), "".join, str, list)
        self._cell = cell

    def describe(self, plural: bool = False) -> str:
        return f"{noun('string', plural)} in which each character is {self._cell.describe()}"


def known_cells(samples: Sequence[str], clues: InputClues) -> list[str]:
    """List the characters of strings that are the rows of a grid, if the task quotes all that the samples have."""
    shown = list(dict.fromkeys("".join(samples)))
    is_grid = len(samples) > 1 and not clues.words.isdisjoint(("grid", "board", "maze", "map", "rows", "row"))
    cells = [each for each in dict.fromkeys(_groups_with(shown, clues.structure.quoted)) if len(each) == 1]
    return cells if is_grid and set(shown) <= set(cells) and not clues.structure.allows_other_values else []


def known_words(samples: Sequence[str], clues: InputClues) -> list[str]:
    """List the words that the code or the task has as alternatives to the samples, if the code names any sample."""
    structure = clues.structure
    if not _groups_with(samples, structure.compared):
        return []
    words = [*samples, *_groups_with(samples, structure.compared)]
    return [word for word in dict.fromkeys(words + _groups_with(words, structure.quoted)) if type(word) is str]


def are_all_stated(samples: Sequence[str], clues: InputClues) -> bool:
    """Say whether the code or the task names each of the samples, so that they are choices and not mere data."""
    groups = (*clues.structure.compared, *clues.structure.quoted)
    return all(each.lower() in clues.words or any(each in group for group in groups) for each in samples)


def known_codes(samples: Sequence[Any], clues: InputClues) -> list[int]:
    """List the integers of a place that has only a few, each of which the task names, as in a grid of 0s and 1s."""
    if len(samples) < FEWEST_CELLS or not all(type(sample) is int and sample >= 0 for sample in samples):
        return []
    shown = sorted(set(samples))

    def is_named(code: Any) -> bool:
        return type(code) is int and not clues.words.isdisjoint((str(code), f"{code}s"))

    if not 2 <= len(shown) <= MOST_CODES or not all(map(is_named, shown)):
        return []
    # Codes are counted from 0, so a task that names the next number is likely to mean it too.
    further = [shown[-1] + 1] if is_named(shown[-1] + 1) else []
    return sorted({*shown, *further, *filter(is_named, _groups_with(shown, clues.structure.compared))})


def _groups_with(wanted: Sequence[Any], groups: Iterable[Sequence[Any]]) -> list[Any]:
    """Join the groups that have any of the wanted values."""
    return [each for group in groups if not set(group).isdisjoint(wanted) for each in group]
