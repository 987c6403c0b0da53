"""Leaves out of a syntax tree what plainly never runs, such as `if False:` and code after `return`."""

import ast
import operator
from collections.abc import Callable, Iterator
from typing import Any

COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
# The fields of a node that hold no code that counts as run.
NEVER_RUN = ("annotation", "returns", "type_params", "ctx", "op", "ops")
DEEPEST = 20


class Liveness:
    """Tells which code of one file may run. That depends on whether the file is run as a program, or imported."""

    def __init__(self, is_program: bool) -> None:
        self._is_program = is_program

    def children(self, node: ast.AST) -> Iterator[ast.AST]:
        """Give the children of a node that may run."""
        if isinstance(node, ast.BoolOp):
            yield from self._until_decided(node)
            return
        dead = self._dead_field(node)
        for field, value in ast.iter_fields(node):
            if field == dead or field in NEVER_RUN:
                continue
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield child
                if isinstance(child, ast.stmt) and not isinstance(node, ast.Module) and self._always_leaves(child):
                    break

    def _until_decided(self, node: ast.BoolOp) -> Iterator[ast.expr]:
        """Give the operands of `and` or `or`, up to the first that is sure to decide it."""
        deciding = isinstance(node.op, ast.Or)
        for value in node.values:
            yield value
            if self._truth(value) is deciding:
                return

    def _dead_field(self, node: ast.AST) -> str | None:
        """Name the branch of a statement or expression that can never run, if there is one."""
        if isinstance(node, ast.If | ast.IfExp | ast.While):
            return {True: "orelse", False: "body", None: None}[self._truth(node.test)]
        if isinstance(node, ast.For) and self._truth(node.iter) is False:
            return "body"
        return None

    def _always_leaves(self, statement: ast.stmt, depth: int = 0) -> bool:
        """Say whether the statements after this one, in its block, can never run."""
        if isinstance(statement, ast.If) and depth < DEEPEST:
            dead = self._dead_field(statement)
            branches = [getattr(statement, field) for field in ("body", "orelse") if field != dead]
            return all(branch and self._always_leaves(branch[-1], depth + 1) for branch in branches)
        return isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue)

    def _truth(self, test: ast.expr, depth: int = 0) -> bool | None:
        """Say whether a test is always true or always false. Give None if that is not known."""
        if depth > DEEPEST:
            return None
        match test:
            case ast.Constant(value):
                return bool(value)
            case ast.List([]) | ast.Tuple([]) | ast.Call(ast.Name("range"), [ast.Constant(0)]):
                return False
            case ast.UnaryOp(ast.Not(), operand):
                truth = self._truth(operand, depth + 1)
                return None if truth is None else not truth
            case ast.BoolOp(op, values):
                deciding = isinstance(op, ast.Or)
                return deciding if any(self._truth(value, depth + 1) is deciding for value in values) else None
            case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
                return self._is_program
            case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
                return self._is_program
            case ast.Compare(ast.Constant(int(left)), [op], [ast.Constant(int(right))]) if type(op) in COMPARISONS:
                return COMPARISONS[type(op)](left, right)
        return None
