"""Keeps the two copies of each list, dict, set, array or table alike, for as long as both sides hold it.

So an argument that is changed is changed for the caller too, and a list that is kept or shared stays one list.
"""

import collections
import contextlib
import itertools
import operator
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from bellmark.boundary import data
from bellmark.values.kind import require
from bellmark.values.kinds.objects import fields_of

# Subclasses come before their bases.
CONTAINERS: tuple[type, ...] = (
    collections.OrderedDict, collections.defaultdict, collections.Counter,
    dict, list, set, collections.deque, bytearray,
)  # fmt: skip
# Before each message, every mirror is checked for changes. That is one unit of work for the mirror, and one more for
# each ITEMS_PER_UNIT items in it. After MOST_WORK units all mirrors are released, and their values become mere copies.
MOST_WORK = 200_000
ITEMS_PER_UNIT = 50


class Mirror:
    """One side's copy, and its contents as the other side last knew them."""

    __slots__ = ("base", "is_pinned", "known", "number", "value")

    def __init__(self, number: int, value: Any, is_pinned: bool = False) -> None:
        """A mirror `is_pinned` if its value has a handle too. It is then never released."""
        self.number, self.value, self.is_pinned = number, value, is_pinned
        cls = type(value)
        self.base: Any = next((base for base in CONTAINERS if issubclass(cls, base)), None)
        self.known: list[Any] = []

    @property
    def is_whole(self) -> bool:
        """Say whether the contents are one string of bytes, and not separate values."""
        return self.base is bytearray or (self.base is None and data.is_data(type(self.value)))

    def read(self) -> list[Any]:
        """Give the contents as a flat list. The base's own methods are used, since a subclass may be the student's."""
        base, value = self.base, self.value
        if base is None:
            return [data.packed(value)] if self.is_whole else _flat(fields_of(value).items())
        if issubclass(base, dict):
            return _flat(base.items(value))
        return [bytes(memoryview(value))] if base is bytearray else list(base.__iter__(value))

    def has_changed(self) -> bool:
        now = self.read()
        if self.is_whole:
            return now != self.known
        return len(now) != len(self.known) or not all(map(operator.is_, now, self.known))

    def write(self, contents: list[Any]) -> None:
        base, value = self.base, self.value
        if base is None and self.is_whole:
            _overwrite(value, data.unpacked(*contents))
        elif base is None:
            set_fields(value, contents)
        elif issubclass(base, dict):
            put = base.__setitem__
            base.clear(value)
            for key, item in zip(contents[::2], contents[1::2], strict=True):
                put(value, key, item)
        else:
            add_all = base.update if base is set else base.extend
            base.clear(value)
            add_all(value, contents[0] if base is bytearray else contents)
        self.known = self.read()

    @property
    def rank(self) -> int:
        """Give the order of writing: objects, then lists, then the sets and dicts that may need the objects' hashes."""
        if self.base is None:
            return 0
        return 1 if self.base is list else 2


class Mirrors:
    def __init__(self) -> None:
        self.by_number: dict[int, Mirror] = {}
        self.by_id: dict[int, Mirror] = {}
        self._work = 0

    def add(self, mirror: Mirror) -> Mirror:
        require(mirror.number not in self.by_number)
        self.by_number[mirror.number] = self.by_id[id(mirror.value)] = mirror
        return mirror

    def remove(self, number: int) -> None:
        del self.by_id[id(self.by_number.pop(number).value)]

    def changed(self) -> list[Mirror]:
        mirrors = list(self.by_number.values())
        self._work += len(mirrors) + sum(map(_size, mirrors)) // ITEMS_PER_UNIT
        return [mirror for mirror in mirrors if mirror.has_changed()]

    def release(self, is_between_calls: bool) -> Iterator[int]:
        """Let go of the mirrors that nothing on this side uses any more, and give their numbers."""
        is_overworked = is_between_calls and self._work > MOST_WORK
        if is_overworked:
            self._work = 0
        for number in list(self.by_number):
            mirror = self.by_number[number]
            is_unused = sys.getrefcount(mirror.value) <= 2  # the mirror's own reference, and this call's
            if (is_unused or is_overworked) and not mirror.is_pinned:
                self.remove(number)
                yield number


def set_fields(value: Any, contents: list[Any]) -> None:
    """Set the fields of an object of a shared class from a flat list of names and values. None may hide a method."""
    fields = dict(zip(contents[::2], contents[1::2], strict=True))
    for name in fields_of(value).keys() - fields.keys():
        object.__delattr__(value, name)
    for name, field in fields.items():
        if not name.startswith("__") and not callable(getattr(type(value), name, None)):
            object.__setattr__(value, name, field)


def _flat(pairs: Any) -> list[Any]:
    return list(itertools.chain.from_iterable(pairs))


def _size(mirror: Mirror) -> int:
    return len(mirror.known[0]) // 8 if mirror.is_whole and mirror.known else len(mirror.known)


def _overwrite(value: Any, new: Any) -> None:
    if isinstance(value, np.ndarray):
        with contextlib.suppress(ValueError):  # it is read-only, or the other copy was resized
            value[...] = new
    else:
        require(isinstance(value, type(new)))
        value.__init__(new)
