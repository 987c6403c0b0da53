"""Finds, in a reference and its task, the constants and words that say which inputs matter."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bellmark.exercise.generated.structure import structure_in
from bellmark.exercise.generated.text_clues import text_clues_in
from bellmark.values.drawing.domain import InputClues

MOST_CLUES = 60
LONGEST_TEXT = 40
# A comma is taken for a thousands separator only in a round number, since "1,234" may be a list.
NUMBER = re.compile(r"(?<![\w.])-?(?:[1-9]\d{0,2}(?:,\d{3})?,\d00|\d{1,9})(?:\.\d+)?(?!\w)")
LARGEST_THRESHOLD = 10**7
EMPTY = re.compile(r"(?<!non-)(?<!not )(?<!never )\bempty\b", re.IGNORECASE)
MAGNITUDES = {"hundreds": 500, "thousands": 5000, "overflow": 1000}
# The text that is passed to these is output, or a pattern, and no input.
OUTPUT_CALLS = ("print", "join", "format", "compile", "match", "fullmatch", "search", "findall", "sub", "getattr")


def clues_in(code: Sequence[ast.AST], task: str) -> InputClues:
    """Gather the clues. `code` is the reference, with its decorator and all that it uses."""
    nodes = [node for top in code for node in _nodes(top)]
    prose = task.partition(">>>")[0]
    constants: list[Any] = [node.value for node in nodes if isinstance(node, ast.Constant)]
    numbers = _numbers(nodes)
    body = {node for statement in getattr(code[0], "body", []) for node in ast.walk(statement)} if code else set()
    written = [text.replace(",", "") for text in NUMBER.findall(prose)]
    stated = [float(text) if "." in text else int(text) for text in written]
    thresholds = [each for each in stated if each in numbers and each <= LARGEST_THRESHOLD and " mod" not in prose]
    numbers += stated
    numbers += [number for word, number in MAGNITUDES.items() if word in prose]
    texts = [value for value in constants if type(value) is str and len(value) <= LONGEST_TEXT]
    words = [getattr(node, "attr", None) or getattr(node, "id", "") for node in nodes] + re.findall(r"\w+", prose)
    return InputClues(
        numbers=_first_distinct(numbers),
        required_numbers=_first_distinct(_numbers([node for node in nodes if node not in body])),
        thresholds=_first_distinct(thresholds),
        texts=_first_distinct(texts),
        words=frozenset(word.lower() for word in words),
        range_checked=frozenset(_range_checked(nodes)),
        text=text_clues_in(code, nodes, task),
        structure=structure_in(nodes, prose),
        zipped=tuple(_zipped(nodes)),
        speaks_of_empty=bool(EMPTY.search(prose)),
    )


def _zipped(nodes: list[ast.AST]) -> Iterator[frozenset[str]]:
    for node in nodes:
        match node:
            case ast.Call(ast.Name("zip"), arguments):
                yield frozenset(each.id for each in arguments if isinstance(each, ast.Name))


def _numbers(nodes: list[ast.AST]) -> list[int | float]:
    constants: list[Any] = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return [*(value for value in constants if type(value) in (int, float)), *_negative_constants(nodes)]


def _negative_constants(nodes: list[ast.AST]) -> Iterator[int | float]:
    for node in nodes:
        match node:
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                yield -number


def _range_checked(nodes: list[ast.AST]) -> Iterator[str]:
    """Name the variables whose sign is tested, as in `i < 0`, `1 <= i <= n`, `-len(s) <= i` or `i in range(n)`.

    The test of a loop such as `while n > 0` does not count. It gives a negative number no meaning of its own.
    """
    loop_tests = [node.test for node in nodes if isinstance(node, ast.While)]
    for node in nodes:
        if not isinstance(node, ast.Compare) or node in loop_tests:
            continue
        sides = [node.left, *node.comparators]
        is_sign_test = any(isinstance(side, ast.UnaryOp) or ast.unparse(side) == "0" for side in sides)
        starts_range = len(sides) == 3 and isinstance(sides[0], ast.Constant)
        has_bound = is_sign_test or starts_range
        is_ordering = not all(isinstance(op, ast.Eq | ast.NotEq | ast.Is | ast.IsNot) for op in node.ops)
        if (has_bound and is_ordering) or isinstance(node.ops[0], ast.In | ast.NotIn):
            yield from (side.id for side in sides if isinstance(side, ast.Name))


def _first_distinct(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(values))[:MOST_CLUES]


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Walk the code, leaving out docstrings, hints, settings, and the constants that are only output."""
    yield node
    for child in _children(node):
        if not isinstance(child, ast.Raise | ast.JoinedStr):
            yield from _nodes(child)


def _children(node: ast.AST) -> Iterable[ast.AST]:
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            keywords = (each for decorator in node.decorator_list for each in getattr(decorator, "keywords", []))
            return [*node.body, *(keyword.value for keyword in keywords if keyword.arg == "requires")]
        case ast.Expr(ast.Constant()) | ast.Return(ast.Constant()):
            return []
        case ast.AnnAssign():
            return [node.value] if node.value else []
        case ast.Assert():
            return [node.test]
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in OUTPUT_CALLS:
            return [each for each in node.args if not isinstance(each, ast.Constant)]
        case ast.BinOp(op=ast.Add() | ast.Mult()) | ast.AugAssign() | ast.IfExp():
            return [each for each in ast.iter_child_nodes(node) if type(getattr(each, "value", None)) is not str]
    return ast.iter_child_nodes(node)
