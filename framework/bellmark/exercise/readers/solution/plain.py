"""Takes `@exercise` out of a solution file, and reduces each `Annotated` hint to its plain type."""

import ast
import copy
from collections.abc import Iterator

from bellmark.exercise.readers.solution.text import SolutionText, replaced

# What the ready-made hints of annotated-types stand for, where they are given no type.
TEXT_HINTS = ("LowerCase", "UpperCase", "IsDigit", "IsDigits", "IsAscii")
NUMBER_HINTS = ("IsFinite", "IsNotFinite", "IsNan", "IsNotNan", "IsInfinite", "IsNotInfinite")


def plain_text(solution: SolutionText) -> str:
    """Give the file without `@exercise` and annotations. Every line keeps its number."""
    lines = solution.text.split("\n")
    for node in solution.exercises.values():
        starts = [*(decorator.lineno for decorator in node.decorator_list), node.lineno]
        for decorator, start, end in zip(node.decorator_list, starts, starts[1:]):
            if solution.meaning(decorator) == "bellmark.exercise":
                lines[start - 1 : end - 1] = [""] * (end - start)
    text = "\n".join(lines)
    return replaced(text, _Hints(solution).edits(ast.parse(text)))


class _Hints(ast.NodeTransformer):
    """Removes the annotations from hints."""

    def __init__(self, solution: SolutionText) -> None:
        self._meaning = solution.meaning
        aliases = (node for node in ast.walk(solution.tree) if isinstance(node, ast.alias))
        self._annotated = {"Annotated", *(each.asname for each in aliases if each.name == "Annotated")}

    def edits(self, node: ast.AST) -> Iterator[tuple[ast.AST, str]]:
        """Find the outermost annotated hints, each with its plain text. A hint may be in quotes."""
        if isinstance(node, ast.expr) and self._unmarked(node):
            yield node, ast.unparse(self.visit(copy.deepcopy(node)))
            return
        for child in ast.iter_child_nodes(node):
            is_hint = child in (getattr(node, "annotation", None), getattr(node, "returns", None))
            if is_hint and isinstance(child, ast.Constant) and "Annotated[" in str(child.value):
                yield child, repr(ast.unparse(self.visit(ast.parse(str(child.value), mode="eval"))))
            else:
                yield from self.edits(child)

    def visit(self, node: ast.AST) -> ast.AST:
        inner = self._unmarked(node) if isinstance(node, ast.expr) else None
        return self.visit(inner) if inner else self.generic_visit(node)

    def _unmarked(self, node: ast.expr) -> ast.expr | None:
        """Give the type inside an annotated hint, or None if the node is not one."""
        match node:
            case ast.Subscript(ast.Name(name) | ast.Attribute(attr=name), ast.Tuple(parts)) if name in self._annotated:
                return parts[0]
            case ast.Subscript(hint, inner) if self._ready_made(hint):
                return inner
        plain = self._ready_made(node)
        return ast.Name(plain) if plain else None

    def _ready_made(self, node: ast.expr) -> str | None:
        """Name the plain type of one of annotated-types' ready-made hints."""
        name = self._meaning(node).removeprefix("annotated_types.")
        if name in TEXT_HINTS:
            return "str"
        return "float" if name in NUMBER_HINTS else None
