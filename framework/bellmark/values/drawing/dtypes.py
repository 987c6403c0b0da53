"""Reads the dtype of an array from its hint or its examples, and says what its entries can be."""

import typing
from typing import Any, get_args, get_origin

import numpy as np

from bellmark.values.drawing.constraints import Bounds, Constraints
from bellmark.values.drawing.domain import (
    LOOSE,
    Domain,
    InputClues,
    Undrawable,
)
from bellmark.values.drawing.nested.choices import Choices
from bellmark.values.drawing.numbers import BoundedNumbers

CONCRETE_DTYPES: dict[Any, Any] = {np.integer: int, np.signedinteger: int, np.floating: float, np.number: float}
# Sums and multiples of the examples' numbers stay below this many times the largest.
HEADROOM = 100


def dtype_of(args: tuple[Any, ...], samples: list[np.ndarray], constraints: Constraints) -> np.dtype[Any]:
    """Find the dtype that a hint states in its square brackets, `args`, or else that the samples have."""
    stated = _stated_dtype(args)
    return _sampled_dtype(samples, constraints) if stated is None else stated


def entries_of(dtype: np.dtype[Any], bounds: Bounds, clues: InputClues, samples: list[Any]) -> Domain:
    """Give the domain of an array's entries, narrowing `bounds` to what the dtype can hold."""
    if dtype.kind == "b":
        return Choices((False, True), samples)
    if dtype.kind not in "iuf":
        raise Undrawable(f"Bellmark cannot make an array of {dtype} by itself")
    if dtype.kind == "u":
        bounds.raise_low(0, is_excluded=False)
    if dtype.kind != "f" and _may_overflow(dtype, samples):
        bounds.raise_low(np.iinfo(dtype).min, is_excluded=False)
        bounds.lower_high(np.iinfo(dtype).max, is_excluded=False)
    return BoundedNumbers(float if dtype.kind == "f" else int, bounds, clues, samples)


def _may_overflow(dtype: np.dtype[Any], samples: list[Any]) -> bool:
    """Say whether numbers that are drawn around the samples could leave an integer dtype."""
    return dtype.itemsize <= 2 or any(HEADROOM * abs(number) > np.iinfo(dtype).max for number in samples)


def _stated_dtype(args: tuple[Any, ...]) -> np.dtype[Any] | None:
    """Find the dtype in the arguments of a hint such as `NDArray[np.int64]`."""
    stated = get_args(args[1]) if len(args) > 1 else ()
    if not stated:
        return None
    scalar = get_origin(stated[0]) or stated[0]
    if scalar in LOOSE or isinstance(scalar, typing.TypeVar):
        return None
    dtype: np.dtype[Any] = np.dtype(CONCRETE_DTYPES.get(scalar, scalar))
    return dtype


def _sampled_dtype(samples: list[np.ndarray], constraints: Constraints) -> np.dtype[Any]:
    kinds = {sample.dtype.kind for sample in samples}
    if kinds == {"u"} and not constraints.sums_to_one:
        return np.result_type(*samples)
    if kinds and kinds <= {"i", "u"} and not constraints.sums_to_one:
        return np.dtype(np.int64)
    return np.dtype(np.bool_) if kinds == {"b"} else np.dtype(np.float64)
