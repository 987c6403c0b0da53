"""A piece of code as the edits see it: where each node lies in the text, and which variables it can use."""

import ast
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

from bellmark.marking.fixes.edits.edit import Span
from bellmark.parsing.names import FUNCTIONS

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.While)
ATOMS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Constant, ast.List, ast.Dict, ast.Set, *COMPREHENSIONS)
BLOCKS = ("body", "handlers", "orelse", "finalbody")
NOT_BEHAVIOUR = ("annotation", "returns", "decorator_list", "bases", "type_params")
# A name that is no attribute, or an attribute of `self`.
NAME = re.compile(r"(?<![\w.])(?:self\.)?[^\W\d]\w*")


class Outline:
    def __init__(self, text: str, tree: ast.Module) -> None:
        self.text, self.tree = text, tree
        self.lines = [line + "\n" for line in text.split("\n")]
        self._starts = [0, *itertools.accumulate(map(len, self.lines))]
        self._is_ascii = text.isascii()
        self.parents: dict[ast.AST, ast.AST] = {}
        self.statements: list[ast.stmt] = []
        # By function, or the module: the line at which each of its variables is first set.
        self._variables: dict[ast.AST, dict[str, int]] = {}
        self._fields: dict[str, int] = {}
        # How often each name is read.
        self.reads: Counter[str] = Counter()
        self._visit(tree, tree)
        # The edits ask these about the same node many times, so the answers are kept.
        for method in "span", "source", "indent_of", "head", "variables_at", "loops_around", "function_of":
            setattr(self, method, cache(getattr(self, method)))

    def _visit(self, node: ast.AST, scope: ast.AST) -> None:
        if isinstance(node, (*FUNCTIONS, ast.Lambda, *COMPREHENSIONS)):
            scope = node
        own = self._variables.setdefault(scope, {})
        match node:
            case ast.stmt():
                self.statements.append(node)
            case ast.arg(name) if name != "self":
                own[name] = 0
            case ast.Name(name, ast.Store()) if name != "_":
                own.setdefault(name, 0 if isinstance(scope, COMPREHENSIONS) else node.lineno)
            case ast.Name(name):
                self.reads[name] += 1
            case ast.Attribute(ast.Name("self"), field, ast.Store()):
                self._fields[f"self.{field}"] = 0
            case ast.Attribute(ast.Name("self"), field):
                self.reads[f"self.{field}"] += 1
        for child in _children(node):
            self.parents[child] = node
            self._visit(child, scope)

    def offset(self, line: int, column: int = 0) -> int:
        """Turn a line and a column of the syntax tree, which counts bytes, into an offset in the text."""
        if not self._is_ascii:
            column = len(self.lines[line - 1].encode()[:column].decode(errors="ignore"))
        return min(self._starts[line - 1] + column, len(self.text))

    def span(self, node: ast.AST) -> Span:
        place = vars(node)
        start = self.offset(place["lineno"], place["col_offset"])
        return start, self.offset(place["end_lineno"], place["end_col_offset"])

    def source(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def atom(self, node: ast.expr) -> str:
        """Write an expression so that any operator can be put beside it."""
        text = self.source(node)
        is_whole = isinstance(node, ATOMS) or (isinstance(node, ast.Tuple) and text.startswith("("))
        return text if is_whole else f"({text})"

    def is_operand(self, node: ast.AST) -> bool:
        """Say whether an expression with an operator would need brackets in this place."""
        parent = self.parents[node]
        if isinstance(parent, ast.Attribute | ast.Subscript | ast.Starred):
            return node is parent.value
        if isinstance(parent, ast.UnaryOp):
            return not isinstance(parent.op, ast.Not)
        return isinstance(parent, ast.BinOp) or (isinstance(parent, ast.Call) and node is parent.func)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def function_of(self, node: ast.AST) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
        return next((each for each in self.ancestors(node) if isinstance(each, FUNCTIONS)), None)

    def loops_around(self, node: ast.AST) -> list[ast.For | ast.While]:
        """Return the loops around a node within its own function, innermost first."""
        inside = itertools.takewhile(lambda each: not isinstance(each, FUNCTIONS), self.ancestors(node))
        return [each for each in inside if isinstance(each, LOOPS)]

    def variables_at(self, node: ast.AST, line: int) -> list[str]:
        """Give the variables in reach of a node that are set by that line, or later in a loop around it."""
        loops = self.loops_around(node)
        line = max(line, last_line(loops[-1])) if loops else line
        scopes = [self._variables.get(each, {}) for each in self.ancestors(node)]
        names = [name for scope in scopes for name, first in scope.items() if first <= line]
        return list(dict.fromkeys([*names, *self._fields]))

    @cached_property
    def variables(self) -> set[str]:
        return {name for scope in self._variables.values() for name in scope} | self._fields.keys()

    def block_of(self, node: ast.stmt) -> list[ast.stmt]:
        return next(block for block in blocks(self.parents[node]) if node in block)

    def indent_of(self, node: ast.stmt) -> str | None:
        """Return a statement's indentation, or None if it shares a line with another statement or is an `elif`."""
        start, end = self.span(node)
        before, after = self.text[self.offset(node.lineno) : start], self.text[end : self.end_of(node)]
        is_alone = not before.strip() and not after.strip().startswith(";") and not self.is_elif(node)
        return before if is_alone else None

    def is_elif(self, node: ast.AST) -> bool:
        return isinstance(node, ast.If) and self.text.startswith("elif", self.span(node)[0])

    def end_of(self, node: ast.stmt) -> int:
        """Give the offset of the line after a statement."""
        return self.offset(last_line(node) + 1)

    def head(self, node: ast.stmt) -> Span:
        """Give the span of a statement without its blocks."""
        start, end = self.span(node)
        if any(blocks(node)):
            parts = [self.span(part)[1] for part in expressions_of(node)]
            end = max(parts, default=start + len(self.lines[node.lineno - 1].strip()))
        return start, end


def last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """Yield the lists of statements directly inside a node."""
    if isinstance(node, ast.Match):
        yield from (case.body for case in node.cases)
    for field in BLOCKS:
        if (found := getattr(node, field, None)) and isinstance(found, list):
            yield from (handler.body for handler in found) if field == "handlers" else [found]


def expressions_of(node: ast.AST) -> Iterator[ast.expr]:
    """Yield the expressions of a statement itself, outermost first, and none of its blocks'."""
    for child in _children(node):
        if isinstance(child, ast.expr):
            yield child
        if not isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case):
            yield from expressions_of(child)


def is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _children(node: ast.AST) -> Iterator[ast.AST]:
    for field in node._fields:
        if field not in NOT_BEHAVIOUR:
            value = getattr(node, field, None)
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and child._fields + child._attributes:
                    yield child
