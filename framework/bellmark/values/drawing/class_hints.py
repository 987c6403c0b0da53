"""Reads a class of the course as a domain: of plain objects, of linked nodes or of trees."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args, get_origin

from bellmark.values.drawing.domain import (
    LOOSE,
    NOTHING,
    Domain,
)
from bellmark.values.drawing.objects import BACK_LINKS, Constructions, Instances, Nodes
from bellmark.values.drawing.trees import ObjectTrees

# The fields of a class that are taken for links, where they have no hint.
LINKS = ("next", "rest", "tail", "left", "right", *BACK_LINKS)


class ClassReader:
    """Reads one class, from the parameters of its constructor."""

    def __init__(self, cls: type, read: Callable[..., Domain], unquoted: Callable[[Any], Any]) -> None:
        """`read` gives the domain of a hint and its samples. `unquoted` gives what a quoted hint stands for."""
        self._cls, self._read, self._unquoted = cls, read, unquoted

    def constructions(self) -> Domain:
        """Read a class that students write. Its objects are made beside their code, from their own class."""
        parameters = _parameters_of(self._cls)
        if not dataclasses.is_dataclass(self._cls):
            parameters = [each for each in parameters if each.default is each.empty]
        arguments = [self._read(parameter.annotation) for parameter in parameters]
        return Constructions(f"{self._cls.__module__}:{self._cls.__qualname__}", arguments, self._cls.__name__)

    def instances(self, samples: list[Any]) -> Domain:
        """Read a given class from the parameters of its constructor."""
        parameters = _parameters_of(self._cls)
        links = {each.name: each for each in parameters if self._is_link(each)}
        forward = [link for name, link in links.items() if name not in BACK_LINKS]
        branches = [each.name for each in parameters if self._holds_branches(each)]
        domain: Instances
        if forward:
            nodes = Nodes(self._cls, list(links), end=() if forward[0].default == () else None)
            nodes.may_loop = any(map(nodes.loops, samples))
            domain, structure = nodes, list(links)
        elif branches:
            domain, structure = ObjectTrees(self._cls, branches[0]), branches[:1]
        else:
            domain, structure = Instances(self._cls), []
        for parameter in parameters:
            if parameter.name not in structure:
                values = [getattr(sample, parameter.name) for sample in samples if hasattr(sample, parameter.name)]
                hint = None if parameter.name in links else parameter.annotation
                domain.fields[parameter.name] = self._read(hint, values)
        return domain

    def _holds_branches(self, parameter: inspect.Parameter) -> bool:
        """Say whether a parameter takes a list of other objects of the same class."""
        hint = self._unquoted(parameter.annotation)
        if hint in LOOSE or hint is list:
            return parameter.name in ("branches", "children")
        return get_origin(hint) is list and list(map(self._unquoted, get_args(hint))) == [self._cls]

    def _is_link(self, parameter: inspect.Parameter) -> bool:
        """Say whether a parameter takes another object of the same class, or nothing."""
        hint = parameter.annotation
        if hint in LOOSE:
            return parameter.name in LINKS and any(parameter.default is end for end in NOTHING)
        hint = self._unquoted(hint)
        if get_origin(hint) in (Literal, Annotated):
            return False
        members = get_args(hint)
        if not members and parameter.default is None:
            members = hint, type(None)
        return set(map(self._unquoted, members)) == {self._cls, type(None)}


def _parameters_of(cls: type) -> list[inspect.Parameter]:
    parameters = inspect.signature(cls).parameters.values()
    return [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
