"""Gives a graph one of the textbook shapes, which random links hardly ever make."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from bellmark.exercise.generated.promises.graphs import Edge, edges_of, links_of
from bellmark.exercise.generated.promises.promise import MISFITS
from bellmark.values.drawing.dice import Dice

# Each shape is a row of rings of these sizes, in which neighbours share a node. A ring of 2 is a single edge.
SHAPES = {
    "path": (2, 2, 2, 2, 2, 2),
    "ring": (7,),
    "lollipop": (4, 2, 2, 2),
    "barbell": (3, 2, 2, 3),
    "triangles": (3, 3, 3),
    "detours": (5, 3),
}
NODES = 7


def reshaped(graph: Any, rings: Sequence[int], dice: Dice) -> Any:
    """Link some nodes of a graph anew, with its own weights. Anything but a graph of enough nodes stays as it is."""
    if type(graph) not in (dict, list):
        return graph
    try:
        ends = graph if type(graph) is dict else itertools.chain(*edges_of(graph))
        nodes = dice.shuffled(dict.fromkeys(ends))
        if len(nodes) < NODES or not edges_of(graph):
            return graph
        edges = dice.shuffled(_edges_of_rings(rings, nodes))
        return _as_dict(graph, edges, dice) if type(graph) is dict else _as_list(graph, edges, dice)
    except MISFITS:
        return graph


def _edges_of_rings(rings: Sequence[int], nodes: list[Any]) -> Iterator[Edge]:
    """Go round each ring by two ways, of which the second is the shorter. Both lead to the start of the next ring."""
    first = 0
    for size in rings:
        ring = nodes[first : first + size]
        yield from itertools.pairwise(ring)
        if size > 2:
            yield ring[0], ring[-1]
        first += size - 1


def _as_dict(graph: dict[Any, Any], edges: list[Edge], dice: Dice) -> dict[Any, Any]:
    models = [link for others in graph.values() for link in links_of(others)]

    def link_to(end: Any) -> Any:
        model = dice.pick(models)
        return type(model)([end, *model[1:]]) if isinstance(model, tuple | list) else end

    return {node: type(graph[node])([link_to(end) for start, end in edges if start == node]) for node in graph}


def _as_list(graph: list[Any], edges: list[Edge], dice: Dice) -> list[Any]:
    return [(*edge, *dice.pick(graph)[2:]) for edge in edges]
