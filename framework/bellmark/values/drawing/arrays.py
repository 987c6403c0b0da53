"""NumPy arrays, whose shapes may share sizes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bellmark.values.drawing.constraints import Constraints
from bellmark.values.drawing.containers import Collections, probabilities
from bellmark.values.drawing.domain import Domain, InputClues, Undrawable, noun
from bellmark.values.drawing.scene import Scene

# The names under which an array with no stated shape shares sizes with others, so that they often fit together.
USUAL_SIZES = ("rows", "columns", "layers")
# A constant in this range may be the length of a block or a window, which the usual sizes would never fill.
LONG_SIZES = range(6, 17)


class NumericArrays(Domain):
    """Arrays of one dtype and one number of axes."""

    def __init__(self, dtype: Any, entry: Domain, axes: int, constraints: Constraints, clues: InputClues) -> None:
        """`axes` counts only if the constraints state no shape. Only a vector is ever empty."""
        self._dtype, self._entry, self._constraints = np.dtype(dtype), entry, constraints
        self._axes = len(constraints.shape.sizes) if constraints.shape else axes
        self._may_be_empty = clues.speaks_of_empty and self._axes == 1 and not constraints.sums_to_one
        self._long_sizes = [each for each in clues.numbers if each in LONG_SIZES and type(each) is int]
        self._entries = Collections(list, entry, Constraints(distinct=constraints.distinct))
        if constraints.sums_to_one and not -self._axes <= (constraints.sums_to_one.axis or 0) < self._axes:
            raise Undrawable("SumsToOne names an axis that the array lacks. State its Shape")

    def draw(self, scene: Scene, depth: int) -> Any:
        return self._filled(self._shape(scene), scene, depth)

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        dice, varied = scene.dice, value.copy()
        if self._constraints.sums_to_one or not value.size or dice.chance(0.2):
            return self._filled(value.shape, scene, depth)
        at = tuple(dice.between(0, size - 1) for size in value.shape)
        axis = dice.between(0, value.ndim - 1)
        line = (*at[:axis], slice(None), *at[axis + 1 :])
        if dice.chance(0.5):
            entry = self._entry.vary(value[at].item(), scene, depth + 1)
            if self._entry.holds(entry):  # the dtype may have no room for another
                varied[at] = entry
        elif dice.chance(0.5):
            varied[at] = value.flat[dice.between(0, value.size - 1)]
        else:
            varied[line] = dice.pick((0, value[at]))
        return self._arranged(varied)

    def holds(self, value: Any) -> bool:
        constraints = self._constraints
        if type(value) is not np.ndarray or value.ndim != self._axes or value.dtype != self._dtype:
            return False
        entries = value.ravel().tolist()
        if not constraints.fits_length(len(value)) or not self._entries.holds(entries):
            return False
        if constraints.order and not np.array_equal(value, self._arranged(value)):
            return False
        return not constraints.sums_to_one or bool(np.allclose(value.sum(axis=constraints.sums_to_one.axis), 1))

    def describe(self, plural: bool = False) -> str:
        constraints = self._constraints
        distinct = "distinct " if constraints.distinct else ""
        text = f"{noun('array', plural)} of {distinct}{self._entry.describe(plural=True)}"
        if constraints.shape:
            text += f", of shape {constraints.shape}"
        else:
            text += f", with {self._axes} {'axes' if self._axes > 1 else 'axis'}"
        if length := constraints.describe_length():
            text += f", with {length}{'rows' if self._axes > 1 else 'entries'}"
        text += constraints.describe_order()
        if constraints.sums_to_one:
            text += f", whose entries are not negative and sum to 1{self._describe_axis(constraints.sums_to_one.axis)}"
        return text

    def _describe_axis(self, axis: int | None) -> str:
        if axis is None or self._axes == 1:
            return ""
        return " in each row" if axis in (-1, self._axes - 1) else f" along axis {axis}"

    def _shape(self, scene: Scene) -> tuple[int, ...]:
        if self._may_be_empty and scene.style.size == 0:
            (size,) = self._constraints.shape.sizes if self._constraints.shape else [scene.dice.pick(USUAL_SIZES[:2])]
            return (scene.sizes.setdefault(size, scene.dice.pick((0, 0, 2))) if isinstance(size, str) else size,)
        style = scene.style
        if self._constraints.shape:
            return self._sizes_of(self._constraints.shape.sizes, scene)
        if style.square:
            names = [USUAL_SIZES[0]] * self._axes
        elif style.equal_lengths and not scene.sizes:
            names = [USUAL_SIZES[axis % 3] for axis in range(self._axes)]
        else:
            choices = USUAL_SIZES[:2] if style.equal_lengths else USUAL_SIZES
            names = [scene.dice.pick(choices) for _ in range(self._axes)]
        first, *others = self._sizes_of(names, scene)
        if not others and first == 6:
            first = style.size  # a named size stops at 6, but a vector may be as long as a list
        return self._constraints.nearest_length(first), *others

    def _sizes_of(self, sizes: Sequence[int | str], scene: Scene) -> tuple[int, ...]:
        """Give the number for each size. In some cases one of them is about a constant of the task, or twice that."""
        dice, name = scene.dice, scene.dice.pick(sizes) if sizes else 0
        if self._long_sizes and not scene.sizes and sizes.count(name) == 1 and type(name) is str and dice.chance(0.25):
            scene.sizes[name] = dice.pick(self._long_sizes) * dice.pick((1, 1, 2)) + dice.pick((0, 0, 1, -1))
        return tuple(map(scene.size_of, sizes))

    def _filled(self, shape: tuple[int, ...], scene: Scene, depth: int) -> np.ndarray:
        sums = self._constraints.sums_to_one
        if sums:
            return _distributions(shape, sums.axis, scene)
        if scene.style.normalised and self._dtype.kind == "f" and math.prod(shape):
            return _distributions(shape, None if scene.style.variant % 2 else -1, scene)
        entries = self._entries.items(math.prod(shape), scene, depth)
        array = np.resize(np.array(entries).astype(self._dtype), shape)
        if scene.style.mirrored and array.ndim == 2 and shape[0] == shape[1]:
            array = np.where(np.tri(shape[0], dtype=bool), array, array.T)
        scene.note(array.tolist())
        return self._arranged(array)

    def _arranged(self, array: np.ndarray) -> np.ndarray:
        if not self._constraints.order:
            return array
        return np.sort(array)[..., ::-1].copy() if self._constraints.order.reverse else np.sort(array)


def _distributions(shape: tuple[int, ...], axis: int | None, scene: Scene) -> np.ndarray:
    """Draw probabilities that sum to 1 along an axis or, given None, over the whole array."""
    if axis is None:
        return np.array(probabilities(math.prod(shape), scene)).reshape(shape)
    others = list(shape)
    length = others.pop(axis)
    rows = np.array([probabilities(length, scene) for _ in range(math.prod(others))]).reshape(*others, length)
    return np.moveaxis(rows, -1, axis).copy()
