"""Finds what a reference and its task say about the structure of nested data."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bellmark.values.drawing.domain import StructureClues

QUOTED = re.compile(r"""(?<!\w)(["'])([^"'\n]{1,20})\1(?!\w)""")
# A tuple or a list that the prose writes out, such as (left, key, right) or ("neg", x).
BRACKETED = re.compile(r"(?<![\w\]])[(\[]([^()\[\]]+)[)\]]")
PART = re.compile(r"""(["']).+\1|[A-Za-z_]\w*( \w+){0,2}|\.\.\.""")
# Ends the part of the prose in which quoted words are alternatives.
END_OF_CLAUSE = re.compile(r"(?<![\"'])\.\s|\b[Rr]eturns?\b")
OTHER_VALUES = re.compile(
    r"\b(any|every|all) other\b|\banything else\b|\bunknown\b|\bunrecogni|\binvalid\b", re.IGNORECASE
)
ANY_LENGTH = re.compile(r"\bor more\b|\bany number of\b|\bat least (one|two)\b|, \.\.\.")


def structure_in(nodes: Sequence[ast.AST], prose: str) -> StructureClues:
    """Gather the clues. `nodes` are all those of the reference's code."""
    optional_keys = frozenset(_optional_keys(nodes))
    keys = optional_keys | frozenset(_subscripts(nodes))
    templates = tuple(_templates(prose))
    tags = tuple(parts[0][1:-1] for parts in templates if QUOTED.fullmatch(parts[0]))
    return StructureClues(
        keys=keys,
        optional_keys=optional_keys,
        compared=tuple(_compared(nodes)),
        quoted=(*_quoted(prose, keys), tags),
        templates=(*templates, *_unpackings(nodes)),
        list_lengths=frozenset(len(parts) for parts in templates if f"[{', '.join(parts)}]" in prose),
        record_lengths=frozenset(_record_lengths(nodes)),
        tested_types=frozenset(_tested_types(nodes)),
        recurses=_recurses(nodes),
        has_while_loop=any(isinstance(node, ast.While) for node in nodes),
        allows_other_values=bool(OTHER_VALUES.search(prose)),
        allows_any_length=bool(ANY_LENGTH.search(prose)),
    )


def _subscripts(nodes: Sequence[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.Subscript(slice=ast.Constant(str(key))) | ast.MatchMapping([ast.Constant(str(key)), *_]):
                yield key


def _optional_keys(nodes: Sequence[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(attr="get" | "pop" | "setdefault"), [ast.Constant(str(key)), *_]) | ast.Compare(
                ast.Constant(str(key)), [ast.In() | ast.NotIn()]
            ):
                yield key


def _compared(nodes: Sequence[ast.AST]) -> Iterator[tuple[Any, ...]]:
    """Group the constants that are compared with one expression, or are listed together."""
    by_expression: dict[str, list[Any]] = defaultdict(list)
    for node in nodes:
        match node:
            case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.Constant(str(letters))]):
                by_expression[ast.unparse(left)] += letters
            case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.Tuple(items) | ast.List(items) | ast.Set(items)]):
                by_expression[ast.unparse(left)] += _constants(items)
            case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
                by_expression[ast.unparse(left)] += _constants([right])
            case ast.Match(subject, cases):
                patterns = [part for case in cases for part in ast.walk(case.pattern)]
                by_expression[ast.unparse(subject)] += _constants(patterns)
            case ast.Assign(value=ast.Dict(items) | ast.Tuple(items) | ast.List(items) | ast.Set(items)):
                yield tuple(_constants(items))
            case ast.Subscript(ast.Dict(keys)):
                yield tuple(_constants(keys))
    yield from map(tuple, by_expression.values())


def _constants(nodes: Iterable[ast.AST | None]) -> list[Any]:
    return [node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) in (str, int)]


def _quoted(prose: str, keys: frozenset[str]) -> Iterator[tuple[str, ...]]:
    for clause in END_OF_CLAUSE.split(prose):
        yield tuple(word for _, word in QUOTED.findall(clause) if word not in keys)


def _templates(prose: str) -> Iterator[tuple[str, ...]]:
    for inside in BRACKETED.findall(" ".join(prose.split())):
        parts = tuple(part.strip() for part in inside.rstrip(",").split(","))
        if "," in inside and all(map(PART.fullmatch, parts)):
            yield parts


def _unpackings(nodes: Sequence[ast.AST]) -> Iterator[tuple[str, ...]]:
    """Give the names into which the code unpacks a variable, as in `left, key, right = tree`."""
    for node in nodes:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Name()) if all(type(each) is ast.Name for each in targets):
                yield tuple(map(ast.unparse, targets))


def _record_lengths(nodes: Sequence[ast.AST]) -> Iterator[int]:
    for node in nodes:
        match node:
            case ast.Subscript(slice=ast.Constant(int(position))) if position > 0:
                yield position + 1
            case ast.For(ast.Tuple(targets), source) | ast.comprehension(ast.Tuple(targets), source):
                if not re.search(r"\b(enumerate|zip|items|product|pairwise|combinations)\(", ast.unparse(source)):
                    yield len(targets)


def _tested_types(nodes: Sequence[ast.AST]) -> Iterator[str]:
    """Name the classes that the code tells values apart by."""
    for node in nodes:
        match node:
            case (
                ast.Call(ast.Name("isinstance"), [_, classes])
                | ast.Compare(ast.Call(ast.Name("type")), _, [classes])
                | ast.MatchClass(classes)
            ):
                yield from (name.id for name in ast.walk(classes) if isinstance(name, ast.Name))


def _recurses(nodes: Sequence[ast.AST]) -> bool:
    """Say whether a function calls itself, directly or through one other."""
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    uses = {(each.name, part.id) for each in functions for part in ast.walk(each) if isinstance(part, ast.Name)}
    return any((used, user) in uses for user, used in uses)
