"""Values that cross whole, in the format of values/: exact numbers, dates, paths, arrays and tables."""

import datetime
import decimal
import fractions
import pathlib
import sys
from typing import Any

import numpy as np

from bellmark.values import wire
from bellmark.values.kind import is_from, require
from bellmark.values.live import Reviver

STANDARD = frozenset({
    complex, fractions.Fraction, decimal.Decimal, type(pathlib.Path()),
    datetime.date, datetime.time, datetime.datetime, datetime.timedelta,
})  # fmt: skip
PANDAS_CLASSES = "DataFrame", "Series", "Index", "Timestamp", "Timedelta", "Interval", "Period"


def is_data(cls: type) -> bool:
    """Say whether the values of a class cross whole. Those of a course's own subclass do not."""
    package = str(cls.__module__).partition(".")[0]
    if package == "numpy":
        return issubclass(cls, np.ndarray | np.generic | np.dtype)
    if package == "torch":
        return is_from(cls, "torch", "Tensor")
    return cls in STANDARD or (package == "pandas" and is_from(cls, "pandas", *PANDAS_CLASSES))


def is_changeable(cls: type) -> bool:
    return issubclass(cls, np.ndarray) or is_from(cls, "pandas", "DataFrame", "Series")


def packed(value: Any) -> bytes:
    """Encode a value. The exact type and shape, which the format of values/ leaves out, are sent beside it."""
    if isinstance(value, np.ndarray):
        return wire.encode(["array", np.asarray(value).reshape(-1), value.shape])
    if isinstance(value, np.generic):
        return wire.encode(["scalar", np.array([value])])
    if isinstance(value, np.dtype):
        return wire.encode(["dtype", np.empty(0, value)])
    if is_from(type(value), "pandas", "Index"):
        return wire.encode(["index", sys.modules["pandas"].Series(0, value)])
    if is_from(type(value), "pandas", "Timestamp", "Timedelta"):
        return wire.encode(["cell", sys.modules["pandas"].Series([value])])
    return wire.encode(["whole", value])


def unpacked(data: bytes) -> Any:
    """Decode a value. Raises an exception for bytes that `packed` cannot have made."""
    form, received, *more = wire.decode(data)
    value = Reviver()(received)
    require(is_data(type(value)))
    match form:
        case "array":
            value = value.reshape(*more)
        case "scalar":
            value = value[0]
        case "dtype":
            value = value.dtype
        case "index":
            value = value.index
        case "cell":
            value = value.iloc[0]
    require(is_data(type(value)))
    return value
