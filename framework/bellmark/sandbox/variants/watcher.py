"""Notes which lines a call runs, and what its variables hold."""

import functools
import numbers
import os
from collections import deque
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np

from bellmark.sandbox.variants.messages import Change, Sighting, Spot
from bellmark.values import wire
from bellmark.values.show import source

FIRST_CHANGES, LAST_CHANGES = 5, 3
MOST_CHARACTERS = 50
# The variables are looked at in the first visits to each line only.
VISITS_FOR_SORTS = 2
# Values are no longer followed after this many steps, and then the last changes are not known.
STEPS_FOR_VALUES = 3000
SORTS: list[tuple[Any, str]] = [
    (bool | np.bool_, "bool"), (numbers.Integral, "int"), (numbers.Number, "float"), (str, "text"), (list, "list"),
    (tuple | range, "tuple"), (dict, "dict"), (set | frozenset, "set"), (np.ndarray, "array"), (type(None), "none"),
]  # fmt: skip


class Watcher:
    def __init__(self, limit: int, with_values: bool) -> None:
        self._limit, self._with_values = limit, with_values
        self._seen = Sighting()
        self._visits: dict[Spot, int] = {}
        self._states: set[object] = set()
        self._outermost = float("inf")
        self._has_raised = False
        # For each frame under way: the line that it began last, and its variables as they were then.
        self._frames: dict[int, tuple[Spot, dict[str, str]]] = {}
        self._later: deque[Change] = deque(maxlen=LAST_CHANGES)

    def __call__(self, frame: FrameType, event: str, steps_left: int) -> None:
        name = frame.f_code.co_filename.rpartition(os.sep)[2]
        self._has_raised |= event == "exception"
        if not name.isdigit() or event == "exception":
            return
        spot = int(name), frame.f_lineno
        self._seen.ending = spot if event == "return" else None
        self._visits[spot] = self._visits.get(spot, 0) + 1
        most_visits = VISITS_FOR_SORTS + 1 if event == "return" else VISITS_FOR_SORTS
        if self._visits[spot] <= most_visits:
            self._note_sorts(frame)
        if self._with_values and steps_left < self._limit / 2:
            self._note_circling(frame, spot)
        if self._with_values:
            self._note_changes(frame, event, spot, self._limit - steps_left)

    def sighting(self) -> Sighting:
        self._seen.lines = set(self._visits)
        self._seen.last_changes = list(self._later)
        self._seen.left_out -= len(self._later)
        if self._has_raised:
            self._seen.ending = None
        return self._seen

    def _note_sorts(self, frame: FrameType) -> None:
        for name, value in _variables(frame):
            is_empty_list = type(value) is list and not value
            state = name, id(value), type(value), is_empty_list
            if state not in self._states:
                self._states.add(state)
                for label, part in _with_items(name, value):
                    self._seen.sorts.setdefault(label, set()).add(_sort_of(part))

    def _note_circling(self, frame: FrameType, spot: Spot) -> None:
        """Note a line of the outermost frame that is still taking steps. That frame holds the loop of a hang."""
        depth, caller = 0, frame.f_back
        while caller and depth <= self._outermost:
            depth, caller = depth + 1, caller.f_back
        if depth < self._outermost:
            self._outermost, self._seen.circling = depth, set()
        if depth == self._outermost:
            self._seen.circling.add(spot)

    def _note_changes(self, frame: FrameType, event: str, spot: Spot, steps: int) -> None:
        if steps > STEPS_FOR_VALUES:
            self._later.clear()
            return
        if frame.f_code.co_name.endswith(("comp>", "<genexpr>", "<lambda>")):
            return
        now = {name: text for name, value in _variables(frame) if (text := _shown(value))}
        last_spot, before = self._frames.pop(id(frame), (spot, now))
        if changed := {name: text for name, text in now.items() if before.get(name) != text}:
            self._add(Change(last_spot, changed))
        if event != "return":
            self._frames[id(frame)] = spot, now

    def _add(self, change: Change) -> None:
        if len(self._seen.first_changes) < FIRST_CHANGES:
            self._seen.first_changes.append(change)
        else:
            self._later.append(change)
            self._seen.left_out += 1


def _variables(frame: FrameType) -> Iterator[tuple[str, Any]]:
    for name, value in list(frame.f_locals.items()):
        if name == "self":
            yield from ((f"self.{field}", item) for field, item in getattr(value, "__dict__", {}).items())
        elif name.isidentifier() and not name.startswith("_"):
            yield name, value


def _with_items(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield a value, its first and last items, and theirs."""
    yield name, value
    is_sequence = type(value) in (list, tuple) or (type(value) is np.ndarray and value.ndim)
    if is_sequence and len(value) and not name.endswith("[][]"):
        yield from _with_items(f"{name}[]", value[0])
        yield from _with_items(f"{name}[]", value[-1])
    elif type(value) is dict and value and not name.endswith("[][]"):
        yield from _with_items(f"{name}[]", next(iter(value.values())))


def _sort_of(value: Any) -> str:
    kind: Any = type(value)
    return _sort_of_kind(kind)


@functools.lru_cache(200)
def _sort_of_kind(kind: type) -> str:
    return next((sort for kinds, sort in SORTS if issubclass(kind, kinds)), "other")


def _shown(value: Any) -> str:
    """Write plain data. Other objects get no text, since showing them could run the student's code."""
    if any(_sort_of(part) == "other" for _, part in _with_items("", value)):
        return ""
    try:
        return " ".join(source(wire.copied(value), MOST_CHARACTERS).split("\n"))
    except Exception:
        return ""
