"""The one comparison of values. Unless asked, it is lenient about types: a list will do for an array."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from bellmark.values import wire
from bellmark.values.kinds import arrays
from bellmark.values.place import Place
from bellmark.values.registry import RECEIVED_TYPES, kind_of
from bellmark.values.show import source
from bellmark.values.wrong import Tolerance, Wrong

# What was got, what is wanted, and where they lie.
Pair = tuple[Any, Any, Place]
EXACTLY = Tolerance(0, 0)


def compare(got: Any, want: Any, tolerance: Tolerance, where: str = "", exact_type: bool = False) -> None:
    """Check that an untrusted value matches the wanted one.

    Args:
        got: The student's value.
        want: The right value.
        tolerance: How close numbers must be. In a judge, pass `self.tolerance`.
        where: The place of both values in the whole answer, such as "[0]", for the message.
        exact_type: Types must match exactly, so that a list will not do for a tuple.

    Raises:
        Wrong: They differ. The message names the first part that does.
    """
    Comparison(tolerance, exact_type).run(got, want, Place().inside(where) if where else Place())


def matches(got: Any, want: Any, tolerance: Tolerance, exact_type: bool = False) -> bool:
    return Comparison(tolerance, exact_type).matches(got, want)


def is_unchanged(before: Any, after: Any) -> bool:
    """Say whether two received values are the same in everything but the order of their sets and dicts."""
    return Comparison(EXACTLY, exact_type=True, identical=True).matches(after, before)


def as_array(value: Any, shape: tuple[int, ...], what: str = "The answer", kinds: str = "biuf") -> np.ndarray:
    """Read an untrusted value as an array of numbers.

    Args:
        value: An array, nested lists, or anything else that the student returned.
        shape: The shape that it must have.
        what: What the message calls the value.
        kinds: The allowed NumPy dtype kinds. By default booleans, integers and floats.

    Raises:
        Wrong: It has another shape, or holds something else.
    """
    comparison = Comparison(EXACTLY)
    comparison.place = Place(what)
    return arrays.numbers_in(_received(value), shape, kinds, comparison)


def as_index(value: Any, size: int, what: str = "The answer") -> int:
    """Read an untrusted value as an integer from 0 to `size` - 1.

    Args:
        value: Anything that the student returned.
        size: How many values are allowed.
        what: What the message calls the value.

    Raises:
        Wrong: It is not such an integer.
    """
    if not isinstance(value, int) or not 0 <= value < size:
        raise Wrong(f"{what} should be an integer from 0 to {size - 1}, but is {source(value, 80)}.")
    return int(value)


class Comparison:
    """One comparison under way. Each kind is given it, for the settings and for the words of a difference."""

    def __init__(self, tolerance: Tolerance, exact_type: bool = False, identical: bool = False) -> None:
        self.tolerance, self.exact_type = tolerance, exact_type
        # NaN matches NaN, and an extra field is a difference.
        self.identical = identical
        # Of the pair at hand.
        self.place = Place()
        # The pairs of objects that have been met, and the partner of each wanted one that is still being compared.
        self.met: set[tuple[int, int]] = set()
        self.partners: dict[int, Any] = {}
        # Copies are kept, so that no other value takes their ids.
        self._copies: list[Any] = []

    def run(self, got: Any, want: Any, place: Place) -> None:
        """Compare depth first, without recursion, since a linked list may be long."""
        pending: list[Iterator[Pair]] = [iter([(got, want, place)])]
        while pending:
            if (pair := next(pending[-1], None)) is None:
                pending.pop()
                continue
            got, want, self.place = pair
            if type(got) not in RECEIVED_TYPES or type(want) not in RECEIVED_TYPES:
                got, want = _received(got), _received(want)
                self._copies += got, want
            kind = kind_of(want)
            if self.exact_type and kind_of(got).type_name(got) != kind.type_name(want):
                names = f"{kind.type_name(want)}, but has the type {kind_of(got).type_name(got)[:80]}"
                raise Wrong(f"{self.place} should have the type {names}.")
            if inner := kind.compare(got, want, self):
                pending.append(iter(inner))

    def matches(self, got: Any, want: Any) -> bool:
        """Compare two other values under the same settings."""
        other = Comparison(self.tolerance, self.exact_type, self.identical)
        other.partners = dict(self.partners)
        try:
            other.run(got, want, Place())
        except Wrong:
            return False
        return True

    def plain(self, got: Any) -> Any:
        """Give the list, dict, array or number that `got` may stand for."""
        return kind_of(got).plain(got)

    def show(self, value: Any, most: int = 80) -> str:
        return source(value, most)

    def differs(self, got: Any, want: Any) -> Wrong:
        if type(got) is str and type(want) is str and max(len(got), len(want)) > 70:
            same = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(got, want)))
            if start := max(same - 20, 0):
                rests = f"{source(got[start:], 80)}, but should be {source(want[start:], 80)}"
                return Wrong(f"{self.place}, from its character {start} on, is {rests}.")
        return Wrong(f"{self.place} is {source(got, 80)}, but should be {source(want, 80)}.")

    def wrong_type(self, got: Any, wanted: str) -> Wrong:
        found = f"an array of shape {got.shape}" if isinstance(got, np.ndarray) else source(got, 80)
        return Wrong(f"{self.place} should be {wanted}, but is {found}.")


def _received(value: Any) -> Any:
    return value if type(value) in RECEIVED_TYPES else wire.copied(value)
