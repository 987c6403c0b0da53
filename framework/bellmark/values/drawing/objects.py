"""Objects of a course's own classes, which are made by calling the class, and arguments that are made by a recipe."""

import contextlib
import copy
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from bellmark.text import listed
from bellmark.values.drawing.constraints import Constraints
from bellmark.values.drawing.containers import Collections
from bellmark.values.drawing.domain import Domain, DrawFailed, noun
from bellmark.values.drawing.scene import Scene
from bellmark.values.kinds.objects import Objects
from bellmark.values.kinds.results import Build
from bellmark.values.registry import kind_of

# The fields that lead back to the node before.
BACK_LINKS = ("prev", "previous", "parent")


class Instances(Domain):
    """Dataclasses, named tuples and other classes. `fields` are the parameters of the class."""

    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.fields: dict[str, Domain] = {}

    def draw(self, scene: Scene, depth: int) -> Any:
        return self.make({name: field.draw(scene, depth) for name, field in self.fields.items()})

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        if not self.fields or not all(hasattr(value, name) for name in self.fields):
            return self.draw(scene, depth)
        values = {name: getattr(value, name) for name in self.fields}
        name = scene.dice.pick(list(self.fields))
        if not self.fields[name].holds(values[name]):
            return self.draw(scene, depth)
        return self.make(values | {name: self.fields[name].vary(values[name], scene, depth)})

    def holds(self, value: Any) -> bool:
        stored = [name for name in self.fields if hasattr(value, name)]
        return isinstance(value, self.cls) and all(self.fields[name].holds(getattr(value, name)) for name in stored)

    def describe(self, plural: bool = False) -> str:
        fields = [f"`{name}` is {field.describe()}" for name, field in self.fields.items()]
        return noun(self.cls.__name__, plural) + (f" (whose {listed(fields)})" if fields else "")

    def rows(self, count: int, scene: Scene, depth: int) -> list[dict[str, Any]]:
        """Draw the fields of `count` objects. Each field's values follow the style, as the items of a list do."""
        columns = {
            name: Collections(list, field, Constraints()).items(count, scene, depth)
            for name, field in self.fields.items()
        }
        return [{name: column[at] for name, column in columns.items()} for at in range(count)]

    def varied_rows(self, objects: list[Any], scene: Scene, depth: int) -> list[dict[str, Any]]:
        """Give the fields of some objects, with one value varied. Give none if the objects do not show their fields."""
        if not self.fields or not all(hasattr(objects[0], name) for name in self.fields):
            return []
        rows = [{name: getattr(each, name) for name in self.fields} for each in objects]
        row, name = scene.dice.pick(rows), scene.dice.pick(list(self.fields))
        row[name] = self.fields[name].vary(row[name], scene, depth + 1)
        return rows

    def make(self, values: dict[str, Any]) -> Any:
        try:
            return self.cls(**values)
        except Exception:  # the class may check its arguments
            raise DrawFailed from None


class Nodes(Instances):
    """Linked lists and trees. In a sorted style, a list is sorted and a binary tree is a search tree."""

    def __init__(self, cls: type, links: Sequence[str], end: Any = None) -> None:
        """`links` are the parameters that hold another node, or else `end`. They are not among the `fields`."""
        super().__init__(cls)
        self._end = end
        # Whether the last node of a list may link to an earlier one, as it does in some example.
        self.may_loop = False
        self._links = [link for link in links if link not in BACK_LINKS]
        self._back_links = [link for link in links if link in BACK_LINKS]

    def draw(self, scene: Scene, depth: int) -> Any:
        count = max(scene.length(depth), 1)
        return self._joined(self.rows(count, scene, depth), scene)

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        """Keep the nodes in their order, change one of them, and link them anew."""
        rows = self.varied_rows(list(self._in_order(value)), scene, depth)
        return self._joined(rows, scene) if rows else self.draw(scene, depth)

    def holds(self, value: Any) -> bool:
        holds_alone = super().holds
        return isinstance(value, self.cls) and all(map(holds_alone, self._in_order(value)))

    def loops(self, value: Any) -> bool:
        """Say whether a value is a list whose last node links to one of its own."""
        if len(self._links) != 1:
            return False
        *_, last = self._in_order(value)
        return isinstance(getattr(last, self._links[0], None), self.cls)

    def _joined(self, rows: list[dict[str, Any]], scene: Scene) -> Any:
        first = self._linked(len(rows), iter(rows), scene)
        if self.may_loop and scene.dice.chance(0.5):
            nodes = list(self._in_order(first))
            setattr(nodes[-1], self._links[0], scene.dice.pick(nodes))
        return first

    def _linked(self, count: int, rows: Iterator[dict[str, Any]], scene: Scene) -> Any:
        """Link the next `count` rows of fields, in order, into a list or a tree of a random shape."""
        if not count:
            return self._end
        sizes = dict(zip(self._links, scene.dice.parts_of(count - 1, len(self._links))))
        first = {link: self._linked(sizes[link], rows, scene) for link in self._before_the_node()}
        row = next(rows)
        others = {link: self._linked(sizes[link], rows, scene) for link in self._links if link not in first}
        node = self.make(row | first | others | dict.fromkeys(self._back_links, self._end))
        for child in (first | others).values():
            for link in self._back_links:
                with contextlib.suppress(AttributeError):
                    setattr(child, link, node)
        return node

    def _before_the_node(self) -> list[str]:
        """List the links that come before a node in an in-order walk, such as `left`."""
        return self._links[: len(self._links) // 2]

    def _in_order(self, node: Any, above: frozenset[int] = frozenset()) -> Iterator[Any]:
        """Walk the nodes in order. `above` has the ids of those that led here, at which a loop ends."""
        if node is None or node is self._end or id(node) in above:
            return
        before, above = self._before_the_node(), above | {id(node)}
        for link in before:
            yield from self._in_order(getattr(node, link, None), above)
        yield node
        for link in self._links[len(before) :]:
            yield from self._in_order(getattr(node, link, None), above)


class Constructions(Domain):
    """Values that are made where the student's code runs, such as an iterator or an object of the student's class."""

    def __init__(self, target: str, arguments: Sequence[Domain], words: str) -> None:
        self._target, self._arguments, self._words = target, arguments, words

    def draw(self, scene: Scene, depth: int) -> Any:
        return Build(self._target, tuple(argument.draw(scene, depth) for argument in self._arguments), {})

    def holds(self, value: Any) -> bool:
        if type(value) is not Build or value.target != self._target:
            return False
        return all(argument.holds(each) for argument, each in zip(self._arguments, value.args or ()))

    def describe(self, plural: bool = False) -> str:
        return noun(self._words, plural)


class Functions(Domain):
    """Functions that a student can import, by their names."""

    def __init__(self, targets: Sequence[str]) -> None:
        self._targets = targets

    def draw(self, scene: Scene, depth: int) -> Any:
        return Build(scene.dice.pick(self._targets), None, {})

    def holds(self, value: Any) -> bool:
        return type(value) is Build and value.target in self._targets

    def describe(self, plural: bool = False) -> str:
        return noun("function", plural)


def unshared(value: Any, holders: dict[int, Any] | None = None) -> Any:
    """Copy a drawn value so that no object is in it twice, except through a link back to an object that holds it.

    Drawing repeats items. If a tree had one object as two of its branches, right code would change that branch twice.
    `holders` has the copies of the objects that the value lies in, by the ids of the originals.
    """
    holders = holders or {}
    if type(value) in (list, tuple, deque):
        return type(value)(unshared(item, holders) for item in value)
    if type(value) is dict:
        return {key: unshared(item, holders) for key, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(unshared(item, holders) for item in value)
    if type(kind_of(value)) is not Objects:
        return value
    if id(value) in holders:
        return holders[id(value)]
    duplicate = copy.copy(value)
    for name in _attribute_names(value):
        object.__setattr__(duplicate, name, unshared(getattr(value, name), holders | {id(value): duplicate}))
    return duplicate


def _attribute_names(value: Any) -> list[str]:
    if hasattr(value, "__dict__"):
        return list(vars(value))
    return [name for name in getattr(value, "__slots__", ()) if hasattr(value, name)]
