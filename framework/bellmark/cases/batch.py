"""Calls made ready to send."""

from collections.abc import Iterable
from typing import NamedTuple

from bellmark.cases import wire
from bellmark.cases.call import Call


class Batch(NamedTuple):
    encoded: bytes
    # The most bytes that each answer may take.
    rooms: list[int]

    @classmethod
    def of(cls, calls: Iterable[Call]) -> "Batch":
        listed = list(calls)
        return cls(wire.encode_exactly(listed), [call.room for call in listed])
