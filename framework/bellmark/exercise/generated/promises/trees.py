"""Promises on trees: that parents form one, or that it is a search tree."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bellmark.exercise.generated.promises.places import (
    Field,
    Parts,
    Place,
    fields_of,
    items_of,
    with_fields,
    with_items,
)
from bellmark.exercise.generated.promises.promise import Promise
from bellmark.exercise.generated.promises.task import Task
from bellmark.values.drawing.scene import Scene

PARENT = r"parent|boss|manager|supervisor"


@dataclass(frozen=True)
class Forest(Promise):
    """Each item names its parent: by position, by key, or by `id`. A root has `none` instead.

    An item is the name itself or, if there is a `field`, a record that has the name in that field.
    """

    field: Field | None
    none: Any
    has_one_root: bool
    has_parents_first: bool

    def fits(self, value: Any, parts: Parts) -> bool:
        parents = self._parents(value)
        positions = {node: position for position, node in enumerate(parents)}
        joined = [node for node, parent in parents.items() if parent == self.none]
        if self.has_one_root and len(joined) != 1:
            return False
        for node in joined:  # which grows, as the children of each are added
            joined += [child for child, parent in parents.items() if parent == node and child != self.none]
        is_in_order = all(positions.get(parent, -1) < positions[node] for node, parent in parents.items())
        return len(joined) == len(value) and (is_in_order or not self.has_parents_first)

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        dice, nodes = scene.dice, list(self._parents(value))
        order = nodes if self.has_parents_first else dice.shuffled(nodes)
        parents = {order[0]: self.none}
        for at, node in enumerate(order[1:], 1):
            is_root = not self.has_one_root and dice.chance(0.2)
            parents[node] = self.none if is_root else dice.pick(order[max(at - 3, 0) : at])
        if isinstance(value, dict) and self.field is not None:
            return {node: with_fields(item, {self.field: parents[node]}) for node, item in value.items()}
        if isinstance(value, dict):
            return value | parents
        if self.field is None:
            return with_items(value, [parents[node] for node in nodes])
        return [with_fields(item, {self.field: parents[fields_of(item)["id"]]}) for item in value]

    def __str__(self) -> str:
        order = ", with each parent before its children" if self.has_parents_first else ""
        return f"the parents in {self.place} form {'one tree' if self.has_one_root else 'trees'}{order}"

    def _parents(self, value: Any) -> dict[Any, Any]:
        if self.field is None:
            return value if isinstance(value, dict) else dict(enumerate(items_of(value)))
        if isinstance(value, dict):
            return {node: fields_of(item)[self.field] for node, item in value.items()}
        return {fields_of(item)["id"]: fields_of(item)[self.field] for item in value}


@dataclass(frozen=True)
class SearchTree(Promise):
    """The keys of a binary tree increase from left to right."""

    left: Field
    key: Field
    right: Field

    def fits(self, value: Any, parts: Parts) -> bool:
        return all(first < second for first, second in itertools.pairwise(self._keys(value)))

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        keys: list[Any] = []
        for key in sorted(self._keys(value)):
            keys.append(max(key, keys[-1] + 1) if keys and not isinstance(key, str) else key)
        return self._with_keys(value, iter(keys))

    def __str__(self) -> str:
        return f"{self.place} is a search tree, with no key twice"

    def _keys(self, node: Any) -> list[Any]:
        if not node:
            return []
        fields = fields_of(node)
        return [*self._keys(fields.get(self.left)), fields[self.key], *self._keys(fields.get(self.right))]

    def _with_keys(self, node: Any, keys: Iterator[Any]) -> Any:
        if not node:
            return node
        fields = fields_of(node)
        new = {self.left: self._with_keys(fields.get(self.left), keys), self.key: next(keys)}
        new[self.right] = self._with_keys(fields.get(self.right), keys)
        return with_fields(node, {name: value for name, value in new.items() if name in fields})


def trees_in(task: Task) -> Iterator[Promise]:
    prose = task.prose
    for place in filter(task.shown, task.places("sequence", "mapping")) if prose.says(PARENT) else ():
        records = task.shown(place._replace(kind="record", depth=place.depth + 1))
        fields = [name for name in fields_of(records[0]) if re.search(PARENT, str(name))] if records else [None]
        has_one_root = prose.says(r"exactly one|the (root|head)\b|a (rooted )?tree")
        for field, none in itertools.product(fields, (None, -1)):
            if field is None or place.kind == "mapping" or "id" in task.item_fields(place):
                yield Forest(place, field, none, has_one_root, prose.says("earlier|comes? before|listed before"))
    for place in task.places("record") if prose.statements(r"search trees?|BST") else ():
        if place.is_argument:
            yield from _search_tree(task, place)


def _search_tree(task: Task, place: Place) -> Iterator[Promise]:
    """Find a node's key, which is its first plain field, and its two branches."""
    fields = [fields_of(node) for node in task.typical(place)]
    names = list(dict.fromkeys(name for each in fields for name in each))
    keys = [name for name in names if all(type(each.get(name)) in (int, float, str) for each in fields)]
    branches = [name for name in names if name not in keys]
    if keys and len(branches) == 2:
        yield SearchTree(place, branches[0], keys[0], branches[1])
