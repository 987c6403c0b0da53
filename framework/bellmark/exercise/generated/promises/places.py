"""Names the places in a call's arguments, such as "each price in `orders`", and reads or changes what is there."""

import copy
import dataclasses
import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np

from bellmark.values.drawing.containers import members_of

Kind = Literal["number", "text", "sequence", "mapping", "record", "other"]
# A record's field: a key or an attribute by its name, or a tuple's item by its position.
Field = str | int
# A longer tuple is taken for a sequence.
LONGEST_RECORD = 5
# A list or a dict that contains itself is followed no deeper than this.
DEEPEST = 24


class Place(NamedTuple):
    """All the values of one kind that lie in one parameter, under the same nearest field."""

    parameter: str
    field: Field | None
    kind: Kind
    # How many containers lie between the value and that field, or the parameter if there is no field.
    depth: int
    is_key: bool = False

    @property
    def is_argument(self) -> bool:
        return self.field is None and self.depth == 0

    def __str__(self) -> str:
        if self.is_argument:
            return f"`{self.parameter}`"
        noun = {"text": "string", "sequence": "list", "mapping": "dict", "other": "value"}.get(self.kind, self.kind)
        each = f"each {'key' if self.is_key else noun} in "
        if self.field is None:
            return f"{each}`{self.parameter}`"
        field = f"each {field_text(self.field)} in `{self.parameter}`"
        return f"{each}{field}" if self.depth else field


# The arguments as a whole, which are a record whose fields are the parameters.
ARGUMENTS = Place("", None, "record", 0)
# What one input has at each place.
Parts = dict[Place, list[Any]]


def field_text(field: Field) -> str:
    return f"item [{field}]" if isinstance(field, int) else f"`{field}`"


class Layout:
    """Takes the arguments of one function apart."""

    def __init__(self, field_names: Collection[str], with_sequence_tuples: Collection[str]) -> None:
        """A dict with one of the `field_names` is a record. In the other named parameters, no tuple is."""
        self._field_names, self._with_sequence_tuples = frozenset(field_names), with_sequence_tuples

    def parts_of(self, arguments: dict[str, Any]) -> Parts:
        parts: Parts = defaultdict(list, {ARGUMENTS: [arguments]})
        for name, value in arguments.items():
            self._gather(value, self._place_of(value, name, None, 0), parts, DEEPEST, seen=set())
        return parts

    def changed(self, arguments: dict[str, Any], target: Place, change: Callable[[Any], Any]) -> dict[str, Any]:
        """Copy the arguments, with a change to each value at a place."""
        if target == ARGUMENTS:
            return dict(change(arguments))
        name = target.parameter
        place = self._place_of(arguments[name], name, None, 0)
        return arguments | {name: self._changed(arguments[name], place, target, change, DEEPEST, copies={})}

    def _gather(self, value: Any, place: Place, parts: Parts, levels: int, seen: set[int]) -> None:
        """Add a value and its parts. Objects may link to each other, so `seen` has the ids of those already added."""
        if place.kind == "record" and dataclasses.is_dataclass(value):
            if id(value) in seen:
                return
            seen.add(id(value))
        parts[place].append(value)
        if levels and place.kind not in ("number", "text", "other"):
            for _, child, child_place in self._children(value, place):
                self._gather(child, child_place, parts, levels - 1, seen)
            for key in value if place.kind == "mapping" else ():
                parts[self._place_of(key, place.parameter, place.field, 1)._replace(is_key=True)].append(key)

    def _changed(
        self, value: Any, place: Place, target: Place, change: Callable[[Any], Any], levels: int, copies: dict[int, Any]
    ) -> Any:
        """Copy a value with the change. `copies` has each object's copy by its id, for the links back to it."""
        if id(value) in copies:
            return copies[id(value)]
        if levels and place.kind not in ("number", "text", "other"):
            if dataclasses.is_dataclass(value):
                copies[id(value)] = copy.copy(value)
            children = self._children(value, place)
            new = {slot: self._changed(child, at, target, change, levels - 1, copies) for slot, child, at in children}
            if id(value) in copies:
                value = _set_fields(copies[id(value)], new)
            else:
                value = with_items(value, list(new.values())) if place.kind == "sequence" else with_fields(value, new)
        return change(value) if place == target else value

    def _children(self, value: Any, place: Place) -> Iterator[tuple[Any, Any, Place]]:
        """Give each child with its key or position, and its place."""
        if place.kind == "record":
            for field, child in fields_of(value).items():
                yield field, child, self._place_of(child, place.parameter, field, 0)
            return
        for slot, child in value.items() if place.kind == "mapping" else enumerate(items_of(value)):
            yield slot, child, self._place_of(child, place.parameter, place.field, place.depth + 1)

    def _place_of(self, value: Any, parameter: str, field: Field | None, depth: int) -> Place:
        return _place(parameter, field, self._kind_of(value, parameter), depth)

    def _kind_of(self, value: Any, parameter: str) -> Kind:
        cls = type(value)
        if cls in (int, float, Fraction):
            return "number"
        if cls is str:
            return "text"
        if cls is dict:
            return "mapping" if self._field_names.isdisjoint(value) else "record"
        if cls is tuple and 1 < len(value) <= LONGEST_RECORD and parameter not in self._with_sequence_tuples:
            return "record"
        if cls in (list, tuple, set, frozenset) or (cls is np.ndarray and value.ndim):
            return "sequence"
        is_object = hasattr(value, "_asdict") or dataclasses.is_dataclass(value)
        return "record" if is_object and not isinstance(value, type) else "other"


@functools.lru_cache(maxsize=1024, typed=True)
def _place(parameter: str, field: Field | None, kind: Kind, depth: int) -> Place:
    # Numbers at any depth are one place, so that a promise covers nested data deeper than its examples.
    return Place(parameter, field, kind, min(depth, 1 if kind == "number" else 2))


def items_of(sequence: Any) -> list[Any]:
    """List a sequence's items. Those of an array are plain numbers, or lists of them."""
    return sequence.tolist() if isinstance(sequence, np.ndarray) else members_of(sequence)


def with_items(sequence: Any, items: list[Any]) -> Any:
    """Make a sequence of the same type as another."""
    if isinstance(sequence, np.ndarray):
        return np.array(items).astype(sequence.dtype) if items else sequence[:0]
    return "".join(items) if isinstance(sequence, str) else type(sequence)(items)


def fields_of(record: Any) -> dict[Any, Any]:
    if isinstance(record, str):
        raise TypeError("a text has no fields")
    if isinstance(record, dict):
        return record
    if dataclasses.is_dataclass(record):
        return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    return dict(record._asdict() if hasattr(record, "_asdict") else enumerate(record))


def with_fields(record: Any, new: dict[Any, Any]) -> Any:
    """Copy a record, with new values for some of its fields."""
    if isinstance(record, dict):
        return record | new
    if dataclasses.is_dataclass(record):
        return _set_fields(copy.copy(record), new)
    return getattr(record, "_make", type(record))((fields_of(record) | new).values())


def _set_fields(record: Any, new: dict[Any, Any]) -> Any:
    """Change a dataclass in place, even a frozen one."""
    for name, value in new.items():
        object.__setattr__(record, name, value)
    return record
