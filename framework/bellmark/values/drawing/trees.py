"""Trees in which a node has any number of branches: as nested lists, or as objects of a course's class."""

from collections.abc import Callable, Iterator
from typing import Any

from bellmark.values.drawing.constraints import Constraints
from bellmark.values.drawing.containers import Collections
from bellmark.values.drawing.domain import Domain, noun
from bellmark.values.drawing.objects import Instances
from bellmark.values.drawing.samples import is_tree
from bellmark.values.drawing.scene import Scene

MOST_BRANCHES = 4


class ListTrees(Domain):
    """Each tree is a list: its label, followed by its branches."""

    def __init__(self, label: Domain) -> None:
        self._label = label

    def draw(self, scene: Scene, depth: int) -> Any:
        labels = Collections(list, self._label, Constraints()).items(max(scene.length(depth), 1), scene, depth)
        return _grown(len(labels), iter(labels), scene, _as_list)

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        """Change one label, and give the tree a new shape."""
        labels = labels_of(value)
        at = scene.dice.between(0, len(labels) - 1)
        labels[at] = self._label.vary(labels[at], scene, depth + 1)
        return _grown(len(labels), iter(labels), scene, _as_list)

    def holds(self, value: Any) -> bool:
        return is_tree(value) and all(map(self._label.holds, labels_of(value)))

    def describe(self, plural: bool = False) -> str:
        return f"{noun('tree', plural)} whose labels are {self._label.describe(plural=True)}"


class ObjectTrees(Instances):
    """Each node is an object, with its branches in a list. That list is not among the `fields`."""

    def __init__(self, cls: type, branches: str) -> None:
        """`branches` is the name of the parameter, and of the attribute, that holds the list."""
        super().__init__(cls)
        self._branches = branches

    def draw(self, scene: Scene, depth: int) -> Any:
        count = max(scene.length(depth), 1)
        return _grown(count, iter(self.rows(count, scene, depth)), scene, self._node)

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        """Change one node, and give the tree a new shape."""
        rows = self.varied_rows(self._nodes(value), scene, depth)
        return _grown(len(rows), iter(rows), scene, self._node) if rows else self.draw(scene, depth)

    def holds(self, value: Any) -> bool:
        holds_alone = super().holds
        return all(map(holds_alone, self._nodes(value)))

    def _node(self, row: dict[str, Any], branches: list[Any]) -> Any:
        return self.make(row | {self._branches: branches})

    def _nodes(self, tree: Any) -> list[Any]:
        branches = getattr(tree, self._branches, None) or []
        return [tree, *(node for branch in branches for node in self._nodes(branch))]


def labels_of(tree: list[Any]) -> list[Any]:
    """List a tree's labels in preorder."""
    return [tree[0], *(label for branch in tree[1:] for label in labels_of(branch))]


def _as_list(label: Any, branches: list[Any]) -> list[Any]:
    return [label, *branches]


def _grown(count: int, labels: Iterator[Any], scene: Scene, make: Callable[[Any, list[Any]], Any]) -> Any:
    """Make a tree of a random shape from the next `count` labels. `make` joins a label and its branches."""
    root = next(labels)
    sizes = scene.dice.parts_of(count - 1, scene.dice.between(1, MOST_BRANCHES))
    return make(root, [_grown(size, labels, scene, make) for size in sizes if size])
