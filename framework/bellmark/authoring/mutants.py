"""Makes mutants: copies of a reference with one small change each, which its grader should catch."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from bellmark.exercise.statements import with_helpers

# The operators that each operator is replaced by.
SWAPS: dict[type[ast.AST], list[type[ast.AST]]] = {
    ast.Add: [ast.Sub], ast.Sub: [ast.Add], ast.Mult: [ast.Div, ast.Add], ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult], ast.Pow: [ast.Mult], ast.Mod: [ast.FloorDiv], ast.And: [ast.Or], ast.Or: [ast.And],
    ast.BitAnd: [ast.BitOr], ast.BitOr: [ast.BitAnd], ast.Lt: [ast.LtE, ast.Gt], ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt], ast.GtE: [ast.Gt, ast.LtE], ast.Eq: [ast.NotEq], ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn], ast.NotIn: [ast.In], ast.Is: [ast.IsNot], ast.IsNot: [ast.Is],
}  # fmt: skip
# The function or method that each is replaced by.
OPPOSITES = {"max": "min", "argmax": "argmin", "maximum": "minimum", "any": "all", "sum": "prod", "zeros": "ones"}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()} | {"mean": "sum"}
BUILT_IN_OPPOSITES = ("max", "min", "any", "all")


class Mutant(NamedTuple):
    # The changed definitions, to be run in the reference's module.
    source: str
    # The line that differs, as it was and as it is.
    before: str
    after: str

    def introduces(self, text: str) -> bool:
        """Say whether the changed line has this text, and the original line does not."""
        return text in self.after and text not in self.before

    @property
    def diff(self) -> str:
        return f"- {self.before}\n+ {self.after}"


class NodeChange(NamedTuple):
    """A new value for one field of a syntax node."""

    field: str
    value: Any


def mutants(text: str, name: str | None) -> Iterator[Mutant]:
    """Yield each distinct mutant of the definition `name` and its private helpers. With no name, use all the text."""
    tree = ast.parse(text)
    if name:
        tree.body = [*with_helpers(tree, name)]
    _remove_annotations(tree)
    original = ast.unparse(tree)
    seen = {original}
    for node in ast.walk(tree):
        for change in _changes(node):
            source = _unparse_with(tree, node, change)
            if source not in seen:
                seen.add(source)
                yield _mutant(original, source)


def _remove_annotations(tree: ast.Module) -> None:
    """Remove type hints, since changing one changes no behaviour."""
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.AnnAssign):
            node.annotation = ast.Name("object")


def _unparse_with(tree: ast.Module, node: ast.AST, change: NodeChange) -> str:
    """Write the tree out with one change to one of its nodes, and then undo the change."""
    old = getattr(node, change.field)
    setattr(node, change.field, change.value)
    source = ast.unparse(tree)
    setattr(node, change.field, old)
    return source


def _mutant(original: str, source: str) -> Mutant:
    pairs = zip(original.split("\n"), source.split("\n"))
    before, after = next((old.strip(), new.strip()) for old, new in pairs if old != new)
    if after == "pass":
        after = f"pass  # {before}"
    return Mutant(source, before, after)


def _changes(node: ast.AST) -> Iterator[NodeChange]:
    match node:
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp():
            for swap in SWAPS.get(type(node.op), []):
                yield NodeChange("op", swap())
        case ast.Compare(ops=operators):
            for position, operator in enumerate(operators):
                for swap in SWAPS[type(operator)]:
                    yield NodeChange("ops", _with_item(operators, position, swap()))
        case ast.Constant(bool(flag)):
            yield NodeChange("value", not flag)
        case ast.Constant(int(number) | float(number)):
            yield NodeChange("value", number + 1)
        case ast.UnaryOp(ast.USub()):
            yield NodeChange("op", ast.UAdd())
        case ast.Attribute(attr=name) if name in OPPOSITES:
            yield NodeChange("attr", OPPOSITES[name])
        case ast.Name(name) if name in BUILT_IN_OPPOSITES:
            yield NodeChange("id", OPPOSITES[name])
        case ast.If() | ast.IfExp() if "__main__" not in ast.unparse(node.test):
            yield NodeChange("test", ast.Constant(True))
            yield NodeChange("test", ast.Constant(False))
    yield from _deletions(node)


def _deletions(node: ast.AST) -> Iterator[NodeChange]:
    """Replace each statement of a node's body by `pass`, where that leaves no name undefined."""
    body = getattr(node, "body", None)
    if not isinstance(body, list):
        return
    for position, statement in enumerate(body):
        match statement:
            case (
                ast.Assign([ast.Subscript(), *_])
                | ast.Expr(ast.Call())
                | ast.AugAssign()
                | ast.Break()
                | ast.Continue()
            ):
                yield NodeChange("body", _with_item(body, position, ast.Pass()))


def _with_item(items: list[Any], position: int, item: Any) -> list[Any]:
    return [*items[:position], item, *items[position + 1 :]]
