"""Turns what a call returned into an answer that can be sent to the grader."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from bellmark.cases.case import Outcome
from bellmark.values import wire
from bellmark.values.kind import ATOMS
from bellmark.values.kinds.containers import Yielded
from bellmark.values.kinds.objects import Opaque

VAST = Opaque("a result far too large to be the answer")
MOST_YIELDED = 10**6
# MessagePack's header for a list of one item. Followed by an encoded value, it is an Outcome with only that value.
VALUE_ONLY = b"\x91"


def consumed(result: Any, room: int, most_items: int = 0) -> Any:
    """Run a generator and return its items. Return any other result as it is, unless it is vast.

    `room` is the most bytes that the answer may take. If `most_items` is not 0, only so many items are taken.
    """
    if most_items and isinstance(result, list | tuple | range):
        return result[:most_items]
    if type(result) is list and len(result) > room:
        return VAST
    if type(result) in ATOMS or not isinstance(result, Iterator):
        return result
    limit = most_items or min(room, MOST_YIELDED)
    items = Yielded(itertools.islice(result, limit))
    with contextlib.suppress(AttributeError):
        result.close()  # type: ignore[attr-defined]
    if len(items) == limit and not most_items:
        return Opaque("an iterator that does not end")
    return items


def frozen(value: Any) -> Any:
    """Encode a value now, since the next call may overwrite it."""
    try:
        return value if type(value) in ATOMS else wire.Frozen(value)
    except (RecursionError, MemoryError, ValueError, OverflowError):
        return wire.Frozen(Opaque(f"{type(value).__name__} that is vast, endless or not data"))


def encoded(value: Any) -> bytes:
    """Return the bytes of a value, which may be frozen already."""
    return value.encoded if type(value) is wire.Frozen else wire.encode(value)


def is_one_object_repeated(result: Any) -> bool:
    if type(result) is not list or len(result) < 2 or not isinstance(result[0], dict | list | np.ndarray):
        return False
    return all(item is result[0] for item in result)


def encode_outcome(outcome: Outcome) -> bytes:
    """Encode an outcome. Most have only a value, and their other fields are left out."""
    has_more = outcome.raised or outcome.changed or outcome.records or outcome.printed or outcome.raising_steps
    if has_more or outcome.aliased or outcome.shares:
        return wire.encode(outcome)
    return VALUE_ONLY + encoded(outcome.value)
