"""Converts received values: back to live ones, or to plain lists, dicts and numbers."""

from collections import deque
from collections.abc import Callable
from typing import Any

from bellmark.values.kind import ATOMS, is_hashed_by_value
from bellmark.values.kinds.objects import Instance
from bellmark.values.registry import kind_of

MOST_PLAIN_DEPTH = 50


class Reviver:
    """Makes the live values of one call, so that an object which they share stays one object.

    `find(module, name)` gives a class or function. Without it, objects and recipes stay as they were received, and
    only the values of libraries are made. That runs none of the course's code, so it is safe for a student's answer.
    """

    def __init__(self, find: Callable[[str, str], Any] | None = None) -> None:
        self.find = find
        # The live object for each received one, by its id.
        self.made: dict[int, Any] = {}
        # The jobs that set objects' fields. They are queued, since a linked list may be too long for recursion.
        self.unfilled: deque[Callable[[], None]] = deque()

    def __call__(self, value: Any) -> Any:
        """Make a part of a value. The fields of its objects may not be set yet."""
        return value if type(value) in ATOMS else kind_of(value).revive(value, self)

    def whole(self, value: Any) -> Any:
        """Make a value, with the fields of all of its objects set."""
        made = self(value)
        self._fill_objects()
        return made

    def key(self, value: Any) -> Any:
        """Make a member of a set or a key of a dict. Its fields are set at once if its hash depends on them."""
        made = self(value)
        if type(made) not in ATOMS and is_hashed_by_value(made):
            self._fill_objects()
        return made

    def _fill_objects(self) -> None:
        while self.unfilled:
            self.unfilled.popleft()()


def plain(value: Any, depth: int = MOST_PLAIN_DEPTH) -> Any:
    """Give a received value with lists for its tuples and other sequences, floats for its fractions, and so on."""
    if type(value) in ATOMS or not depth:
        return value
    simpler = kind_of(value).plain(value)
    # Objects may hold one another, so what is inside one is left as it is.
    inner_depth = 0 if isinstance(value, Instance) else depth - 1
    if type(simpler) is list:
        return [plain(item, inner_depth) for item in simpler]
    if type(simpler) is dict:
        return {key: plain(item, inner_depth) for key, item in simpler.items()}
    return simpler
