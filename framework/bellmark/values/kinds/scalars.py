"""Numbers, text, dates and other values that hold no others."""

import datetime
import math
import numbers
import pathlib
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from bellmark.values.kind import Leaf, Substitute, require
from bellmark.values.wrong import Tolerance

if TYPE_CHECKING:
    from bellmark.values.compare import Comparison, Pair
    from bellmark.values.show import Writer

# Arithmetic on longer numbers could stall the judge.
MOST_FRACTION_BITS = 50_000
MOST_DECIMAL_DIGITS = 10_000
REALS = (bool, int, float, Fraction, Decimal)


class Texts(Leaf):
    """None, text and bytes, which must be equal."""

    types = (type(None), str, bytes)

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        return super().compare(got if type(got) is type(want) else at.plain(got), want, at)

    def show(self, value: Any, write: "Writer") -> str:
        return repr(None if value is None else value[: max(write.room, 0) + 1])


class Numbers(Leaf):
    """Two exact numbers must be equal. Where one is a float, they must be close."""

    types: tuple[type, ...] = (bool, int, float)

    def send(self, value: Any) -> Sequence[Any]:
        """Give an integer's bytes. MessagePack sends all other numbers itself, but not integers beyond 64 bits."""
        return [value.to_bytes(value.bit_length() // 8 + 1, signed=True)]

    def receive(self, *parts: Any) -> Any:
        return int.from_bytes(*parts, signed=True)

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        number = got if type(got) in REALS else at.plain(got)
        if type(number) not in REALS and type(number) is not type(want):
            raise at.wrong_type(got, "True or False" if type(want) is bool else "a number")
        both_nan = number != number and want != want
        if not (is_close(number, want, at.tolerance) or (both_nan and at.equal_nan)):
            raise at.differs(got, want)
        return ()

    def show(self, value: Any, write: "Writer") -> str:
        if type(value) is int and value.bit_length() > 10_000:
            return f"<integer of {value.bit_length()} bits>"
        return repr(value)


class ComplexNumbers(Numbers):
    types = (complex,)

    def send(self, value: Any) -> Sequence[Any]:
        return value.real, value.imag

    def receive(self, *parts: Any) -> Any:
        return complex(*parts)


class Fractions(Numbers):
    types = (Fraction,)

    def send(self, value: Any) -> Sequence[Any]:
        return int(value.numerator), int(value.denominator)

    def receive(self, *parts: Any) -> Any:
        if max(map(int.bit_length, parts)) > MOST_FRACTION_BITS:
            return _as_float(*parts)
        return Fraction(*parts)

    def show(self, value: Any, write: "Writer") -> str:
        return f"Fraction({write(value.numerator)}, {write(value.denominator)})"

    def plain(self, value: Any) -> Any:
        return _as_float(value.numerator, value.denominator)


class Decimals(Numbers):
    types = (Decimal,)

    def send(self, value: Any) -> Sequence[Any]:
        return [str(value)]

    def receive(self, *parts: Any) -> Any:
        (text,) = parts
        value = Decimal(str.replace(text, "sNaN", "NaN"))  # a signalling NaN would raise when it is compared
        require(not value.is_snan())
        is_too_long = max(len(text), abs(value.adjusted())) > MOST_DECIMAL_DIGITS
        return float(value) if is_too_long else value

    def plain(self, value: Any) -> Any:
        return float(value)


class Moments(Leaf):
    """Dates and times. Two with zones match if they are the same instant, unless the exact type is demanded."""

    types = (datetime.datetime, datetime.date, datetime.time)

    def covers(self, cls: type) -> bool:
        return issubclass(cls, self.types)

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        if at.exact_type and type(got) is type(want) and got.isoformat() != want.isoformat():
            raise at.differs(got, want)
        return super().compare(got, want, at)

    def send(self, value: Any) -> Sequence[Any]:
        position = next(i for i, cls in enumerate(self.types) if isinstance(value, cls))
        zone = getattr(getattr(value, "tzinfo", None), "key", None)
        return position, value.isoformat(), getattr(value, "fold", 0), zone

    def receive(self, *parts: Any) -> Any:
        position, text, fold, zone = parts
        value: Any = self.types[position].fromisoformat(text)
        if zone:
            from zoneinfo import ZoneInfo

            value = value.replace(tzinfo=ZoneInfo(zone))
        return value.replace(fold=1) if fold else value


class Durations(Leaf):
    types = (datetime.timedelta,)

    def covers(self, cls: type) -> bool:
        return issubclass(cls, self.types)

    def send(self, value: Any) -> Sequence[Any]:
        return value.days, value.seconds, value.microseconds

    def receive(self, *parts: Any) -> Any:
        return datetime.timedelta(*parts)


class Paths(Leaf):
    types = (type(pathlib.Path()),)

    def covers(self, cls: type) -> bool:
        return issubclass(cls, pathlib.PurePath)

    def send(self, value: Any) -> Sequence[Any]:
        return [value.as_posix()]

    def receive(self, *parts: Any) -> Any:
        return pathlib.Path(*parts)

    def show(self, value: Any, write: "Writer") -> str:
        return f"Path({write(value.as_posix())})"


class OtherScalars(Substitute):
    """NumPy's scalars, and subclasses of numbers and text, arrive as Python's own."""

    def covers(self, cls: type) -> bool:
        return issubclass(cls, np.generic | int | float | complex | str | bytes | Fraction)

    def substitute(self, value: Any) -> Any:
        if isinstance(value, float):
            return float.__float__(value)
        if isinstance(value, np.datetime64 | np.timedelta64):
            # A datetime holds no nanoseconds, so NumPy gives a time that has them as an integer.
            is_too_fine = type(value.item()) is int
            return (value.astype(f"{value.dtype.kind}8[us]") if is_too_fine else value).item()
        if isinstance(value, numbers.Integral):
            return int.__index__(value) if isinstance(value, int) else int(value)
        if isinstance(value, Fraction):
            return Fraction(value.numerator, value.denominator)
        if isinstance(value, numbers.Real):
            return float(value)
        if isinstance(value, numbers.Complex):
            return complex(value)
        if isinstance(value, np.generic):
            return value.item()
        return str.__str__(value) if isinstance(value, str) else bytes(value)


def is_close(got: Any, want: Any, tolerance: Tolerance) -> bool:
    """Say whether two numbers match. Each test asks whether they are near, never far, so that NaN does not pass."""
    try:
        if type(got) is not type(want) and Decimal in (type(got), type(want)):
            got, want = _without_decimal(got), _without_decimal(want)
        are_exact = not isinstance(got, float | complex) and not isinstance(want, float | complex)
        if are_exact or got == want:
            return bool(got == want)
        bound = max(tolerance.relative * abs(want), tolerance.absolute)
        if isinstance(want, int):  # a float may stand for an integer, but not for its neighbour
            return bool(want - 1 < got < want + 1 and abs(got - want) <= min(bound, 0.25))
        return bool(abs(got - want) <= bound < math.inf)
    except OverflowError:
        return False


def _without_decimal(number: Any) -> Any:
    """Convert a Decimal, which cannot be subtracted from a float or a Fraction, to a number that can."""
    if type(number) is not Decimal:
        return number
    return Fraction(number) if number.is_finite() else float(number)


def _as_float(numerator: int, denominator: int) -> float:
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


KINDS = [Texts(), Numbers(), ComplexNumbers(), Fractions(), Decimals(), Moments(), Durations(), Paths(), OtherScalars()]
