"""Chooses the tolerance of an exercise that computes with low-precision floats, such as float32."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from bellmark.values.kinds.arrays import Tensor
from bellmark.values.registry import kind_of, walk
from bellmark.values.wrong import Tolerance

# Coarsest first. The absolute bound is for answers of size 1 or more, and shrinks with smaller ones.
COARSE = {"bfloat16": Tolerance(3e-2, 1e-2), "float16": Tolerance(1e-2, 1e-3), "float32": Tolerance(1e-4, 1e-5)}


def tolerance_for(arguments: list[Any], answers: list[Any]) -> Tolerance:
    """Give the tolerance for the coarsest float type in these received values, or else the default."""
    dtypes = {str(value.dtype) for value in walk([arguments, answers]) if isinstance(value, Tensor | np.ndarray)}
    for dtype, tolerance in COARSE.items():
        if dtype in dtypes:
            largest = max(_magnitudes(answers), default=1.0)
            return Tolerance(tolerance.relative, tolerance.absolute * min(largest, 1.0))
    return Tolerance()


def _magnitudes(answers: list[Any]) -> Iterator[float]:
    """Give the absolute value of each float in the answers, and the largest of each array."""
    for value in walk(answers):
        if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size:
            yield float(np.nan_to_num(abs(value)).max())
        for part in kind_of(value).parts(value):
            if type(part) is float and not math.isnan(part):
                yield abs(part)
