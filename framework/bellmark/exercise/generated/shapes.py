"""Finds the sizes that array arguments must share, where their hints do not say.

NumPy stretches an axis of length 1 to fit any other. So a reference may accept shapes that the task never meant, and
on which other right code fails.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bellmark.exercise.generated.inputs import Values

# Two sizes must have been equal in this many inputs before that is taken for a rule.
ENOUGH_EVIDENCE = 20


class Axis(NamedTuple):
    parameter: str
    position: int

    def size_in(self, values: Values) -> int | None:
        array = values.get(self.parameter)
        if isinstance(array, np.ndarray) and self.position < array.ndim:
            return int(array.shape[self.position])
        return None

    def __str__(self) -> str:
        return f"{self.parameter}.shape[{self.position}]"


def accidental_broadcasts(accepted: Sequence[Values], examples: Sequence[Values]) -> list[str]:
    """Write a Python test for each two sizes that differ, in the `accepted` inputs, only where one of them is 1.

    Sizes that differ in one of the task's `examples` are meant to be stretched.
    """
    arrays = {name: value for name, value in accepted[0].items() if isinstance(value, np.ndarray)} if accepted else {}
    axes = [Axis(name, position) for name, array in arrays.items() for position in range(array.ndim)]
    return [
        f"{first} == {second}"
        for first, second in itertools.combinations(axes, 2)
        if first.parameter != second.parameter
        and _differ_only_at_one(first, second, accepted)
        and all(first.size_in(values) == second.size_in(values) for values in examples)
    ]


def _differ_only_at_one(first: Axis, second: Axis, accepted: Sequence[Values]) -> bool:
    pairs = [{first.size_in(values), second.size_in(values)} for values in accepted]
    if any(None in pair for pair in pairs):
        return False
    differing = [pair for pair in pairs if len(pair) == 2]
    longer = [pair for pair in pairs if 1 not in pair]
    return bool(differing) and all(1 in pair for pair in differing) and len(longer) >= ENOUGH_EVIDENCE
