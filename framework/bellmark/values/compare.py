"""The one comparison of values. Unless asked, it is lenient about types: a list will do for an array."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bellmark.values import wire
from bellmark.values.kinds import arrays
from bellmark.values.kinds.printouts import first_difference
from bellmark.values.place import Place
from bellmark.values.registry import RECEIVED_TYPES, kind_of
from bellmark.values.show import source
from bellmark.values.wrong import Tolerance, Wrong

# The student's value, the expected value, and their place in the answer.
Pair = tuple[Any, Any, Place]
EXACTLY = Tolerance(0, 0)
# Texts longer than this are shown from just before their first difference.
LONG_TEXT, TEXT_CONTEXT = 70, 20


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
    """Say whether two values match."""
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
    """One comparison in progress. Each kind's `compare` uses it to read the settings and to word a difference."""

    def __init__(
        self, tolerance: Tolerance, exact_type: bool = False, identical: bool = False, equal_nan: bool = False
    ) -> None:
        self.tolerance, self.exact_type = tolerance, exact_type
        # If set, an extra field or another dtype is a difference.
        self.identical = identical
        # If set, NaN matches NaN.
        self.equal_nan = equal_nan or identical
        # The place of the pair that is being compared now.
        self.place = Place()
        # The ids of the pairs of objects that have been compared, so that none is compared twice.
        self.met: set[tuple[int, int]] = set()
        # The student's object for each expected object whose fields are still being compared, by the latter's id.
        self.partners: dict[int, Any] = {}
        # Copies are kept alive, so that no other value takes their ids.
        self._copies: list[Any] = []

    def run(self, got: Any, want: Any, place: Place) -> None:
        """Compare depth first, without recursion, since a linked list may be long."""
        pending: list[Iterator[Pair]] = [iter([(got, want, place)])]
        while pending:
            pair = next(pending[-1], None)
            if pair is None:
                pending.pop()
                continue
            got, want, self.place = pair
            if type(got) not in RECEIVED_TYPES or type(want) not in RECEIVED_TYPES:
                got, want = _received(got), _received(want)
                self._copies += got, want
            kind = kind_of(want)
            if self.exact_type and kind_of(got).type_name(got) != kind.type_name(want):
                found = kind_of(got).type_name(got)[:80]
                raise Wrong(f"{self.place} should have the type {kind.type_name(want)}, but has the type {found}.")
            if inner_pairs := kind.compare(got, want, self):
                pending.append(iter(inner_pairs))

    def matches(self, got: Any, want: Any) -> bool:
        """Compare two other values under the same settings."""
        other = Comparison(self.tolerance, self.exact_type, self.identical, self.equal_nan)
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
        """Write a value as short Python text, for a message."""
        return source(value, most)

    def differs(self, got: Any, want: Any) -> Wrong:
        """Make the error for two values that differ."""
        are_long_texts = type(got) is str and type(want) is str and max(len(got), len(want)) > LONG_TEXT
        start = first_difference(got, want) - TEXT_CONTEXT if are_long_texts else 0
        if start > 0:
            rests = f"{source(got[start:], 80)}, but should be {source(want[start:], 80)}"
            return Wrong(f"{self.place}, from its character {start} on, is {rests}.")
        return Wrong(f"{self.place} is {source(got, 80)}, but should be {source(want, 80)}.")

    def wrong_type(self, got: Any, wanted: str) -> Wrong:
        """Make the error for a value of the wrong type. `wanted` describes the right one, such as "a dict"."""
        found = f"an array of shape {got.shape}" if isinstance(got, np.ndarray) else source(got, 80)
        return Wrong(f"{self.place} should be {wanted}, but is {found}.")


def _received(value: Any) -> Any:
    return value if type(value) in RECEIVED_TYPES else wire.copied(value)
