"""Promises on graphs: a dict from each node to its neighbours, or a list of edges."""

import graphlib
from collections.abc import Callable, Iterator
from typing import Any

from bellmark.exercise.generated.promises.places import Parts, Place, fields_of, items_of, with_items
from bellmark.exercise.generated.promises.promise import MISFITS, Promise
from bellmark.exercise.generated.promises.task import Task
from bellmark.values.drawing.scene import Scene

ITSELF = r"itself|themselves|(?:its|their) own|self-?loops?|self-?edges?"
CYCLES = r"cycles?|circular\w*|(?:its|their) own ancestor|itself, (?:even|directly)|loops"
MUTUAL = r"mutual|undirected|symmetric|(?:both|either) (?:ways?|directions?)|two-way"
Edge = tuple[Any, Any]


class NoLoops(Promise):
    def fits(self, value: Any, parts: Parts) -> bool:
        return all(start != end for start, end in edges_of(value))

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        return _filtered(value, lambda start, end: start != end)

    def __str__(self) -> str:
        return f"nothing in {self.place} is linked to itself"


class Acyclic(Promise):
    def fits(self, value: Any, parts: Parts) -> bool:
        return not _edge_of_a_cycle(edges_of(value))

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        edges = list(dict.fromkeys(edges_of(value)))
        while edge := _edge_of_a_cycle(edges):
            edges.remove(edge)
        return _filtered(value, lambda *edge: edge in edges)

    def __str__(self) -> str:
        return f"{self.place} has no cycle"


class Mutual(Promise):
    def fits(self, value: Any, parts: Parts) -> bool:
        return bool(value == self._completed(value))

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        return self._completed(_filtered(value, lambda _, end: end in value))

    def __str__(self) -> str:
        return f"each link in {self.place} goes both ways"

    def _completed(self, graph: dict[Any, Any]) -> dict[Any, Any]:
        """Add the reverse of each edge, with the same weight."""
        links = {node: {_end_of(link): link for link in links_of(others)} for node, others in graph.items()}
        for node, own in links.items():
            for end, link in list(own.items()):
                back = type(link)([node, *link[1:]]) if isinstance(link, tuple | list) else node
                links[end][node] = back
        return {node: type(graph[node])(own.values()) for node, own in links.items()}


class MutualWithRepeats(Mutual):
    """As `Mutual`, but a node may list a neighbour twice."""

    def fits(self, value: Any, parts: Parts) -> bool:
        edges = set(edges_of(value))
        return edges == {(end, start) for start, end in edges}


def graphs_in(task: Task) -> Iterator[Promise]:
    prose = task.prose
    is_undirected = prose.statements(MUTUAL)
    is_simple = task.may_guess and is_undirected and not prose.says(ITSELF)
    for place in task.places("mapping", "sequence"):
        if not place.is_argument or not is_graph(task, place):
            continue
        if is_simple or prose.statements(ITSELF, negated=True) or prose.statements(r"two different \w+"):
            yield NoLoops(place)
        if prose.statements(CYCLES, negated=True) or prose.descriptions("acyclic|DAG"):
            yield Acyclic(place)
        if is_undirected and place.kind == "mapping":
            yield Mutual(place)


def _edge_of_a_cycle(edges: list[Edge]) -> Edge | None:
    sorter: graphlib.TopologicalSorter[Any] = graphlib.TopologicalSorter()
    for start, end in edges:
        sorter.add(end, start)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        start, end, *_ = error.args[1]
        return start, end
    return None


def is_graph(task: Task, place: Place) -> bool:
    """Say whether a place holds values whose links lead to nodes of the same type as they start from."""
    try:
        edges = [edge for value in task.typical(place) for edge in edges_of(value)]
    except MISFITS:
        return False
    return bool(edges) and all(type(start) is type(end) and type(end) in (int, str) for start, end in edges)


def edges_of(graph: Any) -> list[Edge]:
    if isinstance(graph, dict):
        return [(node, _end_of(link)) for node, others in graph.items() for link in links_of(others)]
    return [_ends(edge) for edge in items_of(graph)]


def _ends(edge: Any) -> Edge:
    if isinstance(edge, str | list):
        raise TypeError("a text or a row is no edge")
    start, *others = fields_of(edge).values()
    return start, next((other for other in others if type(other) is type(start)), None)


def links_of(others: Any) -> list[Any]:
    """List a node's links. Each is a neighbour, or a neighbour with a weight."""
    if isinstance(others, dict):
        return list(others.items())
    if isinstance(others, list | tuple | set):
        return items_of(others)
    return [] if others is None else [others]


def _end_of(link: Any) -> Any:
    return link[0] if isinstance(link, tuple | list) else link


def _filtered(graph: Any, is_kept: Callable[[Any, Any], bool]) -> Any:
    """Copy a graph with only some of its edges."""
    if not isinstance(graph, dict):
        return with_items(graph, [edge for edge in items_of(graph) if is_kept(*_ends(edge))])
    filtered = {}
    for node, others in graph.items():
        links = [link for link in links_of(others) if is_kept(node, _end_of(link))]
        if isinstance(others, dict | list | tuple | set):
            filtered[node] = type(others)(links)
        elif links or others is None:
            filtered[node] = others
    return filtered
