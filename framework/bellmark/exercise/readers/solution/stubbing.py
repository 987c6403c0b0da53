"""Writes one statement of a solution file as students get it."""

import ast
import copy
import itertools
import textwrap
from collections.abc import Collection, Iterator, Sequence

from bellmark.exercise.readers.regions import Region
from bellmark.exercise.readers.solution.text import FunctionOrClass, start_line

UNSOLVED = "raise NotImplementedError"
# These say how a function or class is used. Any other decorator is part of the solution.
INTERFACE = {"property", "setter", "deleter", "cached_property", "staticmethod", "classmethod", "dataclass"}
INTERFACE |= {"total_ordering", "abstractmethod"}
# A call of one of these only writes a value or a type down.
PLAIN_CALLS = {"set", "frozenset", "float", "tuple", "list", "dict", "range", "array", "Fraction", "Decimal"}
PLAIN_CALLS |= {"namedtuple", "NamedTuple", "TypeVar", "NewType", "Enum", "TypedDict"}


class Stubber:
    def __init__(self, text: str, regions: Sequence[Region], given: Collection[str]) -> None:
        """`text` is the whole file. The methods among the `given`, such as `Stack.__repr__`, keep their bodies."""
        self._text, self._lines, self._regions, self._given = text, text.split("\n"), regions, given

    def as_written(self, node: ast.stmt) -> str:
        """Write a statement as the author did, with a placeholder for each region in it."""
        lines = self._own_lines(node)
        for region in self._regions_in(node):
            for number in range(region.first, region.last + 1):
                lines.pop(number, None)
            lines[region.first] = region.indent + (UNSOLVED if _is_in_function(region, node) else "...")
        return "\n".join(lines[number] for number in sorted(lines))

    def unsolved(self, node: FunctionOrClass) -> str:
        """Write an exercise without its solution: without its regions or, if it has none, without its bodies."""
        margin = self._margin_of(node)
        decorators = [f"{margin}@{ast.unparse(each)}" for each in node.decorator_list if _name_of(each) in INTERFACE]
        if isinstance(node, ast.FunctionDef) and self.has_solution_region(node):
            bare = copy.copy(node)
            bare.decorator_list = []
            return "\n".join([*decorators, self.as_written(bare)])
        inner = self._margin_of(node.body[0]) or margin + "    "
        parts = [f"{inner}{ast.get_source_segment(self._text, node.body[0])}"] if ast.get_docstring(node) else []
        if isinstance(node, ast.FunctionDef):
            body = "\n".join([*parts, inner + UNSOLVED])
        else:
            body = "\n\n".join([*parts, *self._members(node)]) or f"{inner}pass"
        return "\n".join([*decorators, self._header(node), body])

    def has_solution_region(self, node: ast.stmt) -> bool:
        return any(region.is_solution for region in self._regions_in(node))

    def is_in_region(self, node: ast.stmt) -> bool:
        return any(region.first <= node.lineno <= region.last for region in self._regions)

    def comment_above(self, node: ast.stmt) -> list[str]:
        """Give the lines of the comment directly above a statement, unless it is code that was commented out."""
        last = first = start_line(node) - 1
        ends = {region.last for region in self._regions}
        while first and self._lines[first - 1].startswith("#") and first not in ends:
            first -= 1
        lines = self._lines[first:last]
        return [] if any(map(_is_code, lines)) else lines

    def _own_lines(self, node: ast.stmt) -> dict[int, str]:
        """Give a statement's lines by number, with a comment at its end, but no other statement that shares a line."""
        first, last = start_line(node), node.end_lineno or node.lineno
        lines = {number: self._lines[number - 1].encode() for number in range(first, last + 1)}
        if not lines[last][node.end_col_offset :].lstrip().startswith(b"#"):
            lines[last] = lines[last][: node.end_col_offset]
        if lines[first][: node.col_offset].strip():
            lines[first] = lines[first][node.col_offset :]
        return {number: line.decode() for number, line in lines.items()}

    def _members(self, cls: ast.ClassDef) -> Iterator[str]:
        """Yield the paragraphs of a class's stub: each method, and each run of fields."""
        shown = [node for node in cls.body if self._is_shown(cls, node)]
        for are_methods, run in itertools.groupby(shown, lambda node: isinstance(node, FunctionOrClass)):
            texts = [self._member(cls, node) for node in run]
            yield from texts if are_methods else ["\n".join(texts)]

    def _is_shown(self, cls: ast.ClassDef, node: ast.stmt) -> bool:
        if self._is_given(cls, node):
            return True
        if isinstance(node, ast.FunctionDef):
            return not is_private(node.name)
        return _is_public_field(node) and not self.is_in_region(node)

    def _member(self, cls: ast.ClassDef, node: ast.stmt) -> str:
        if isinstance(node, ast.FunctionDef) and not self._is_given(cls, node):
            return self.unsolved(node)
        return self.as_written(node)

    def _is_given(self, cls: ast.ClassDef, node: ast.stmt) -> bool:
        return isinstance(node, FunctionOrClass) and f"{cls.name}.{node.name}" in self._given

    def _header(self, node: FunctionOrClass) -> str:
        """Give the `def` or `class` as the author laid it out, unless a comment or the body shares its lines."""
        lines = [line for line in self._lines[node.lineno - 1 : start_line(node.body[0]) - 1] if line.strip()]
        if lines and self._margin_of(node.body[0]) and not any("#" in line for line in lines):
            return "\n".join(lines)
        bare = copy.copy(node)
        bare.decorator_list, bare.body = [], [ast.Pass()]
        return textwrap.indent(ast.unparse(bare).rpartition("\n")[0], self._margin_of(node))

    def _regions_in(self, node: ast.stmt) -> list[Region]:
        """List the regions that begin inside a statement. The END marker may come after its last line."""
        return [region for region in self._regions if node.lineno < region.first <= (node.end_lineno or 0)]

    def _margin_of(self, node: ast.stmt) -> str:
        before = self._lines[node.lineno - 1][: node.col_offset]
        return before if before.isspace() else ""


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def _name_of(decorator: ast.expr) -> str:
    """Give the last part of the name that a decorator or a call uses."""
    return ast.unparse(getattr(decorator, "func", decorator)).rpartition(".")[2]


def _is_public_field(node: ast.stmt) -> bool:
    """Say whether a class's statement declares a field, or a constant that is plain data."""
    match node:
        case ast.AnnAssign(ast.Name(name), _, value):
            return not name.startswith("_") and not (value and _is_computed(value))
        case ast.Assign([ast.Name(name)], value):
            return not name.startswith("_") and is_data(value)
    return False


def _is_computed(default: ast.expr) -> bool:
    """Say whether a field's default has logic of its own. A dataclass's `field(...)` is only a declaration."""
    has_logic = any(isinstance(part, ast.Lambda | ast.comprehension) for part in ast.walk(default))
    return has_logic and _name_of(default) != "field"


def is_data(node: ast.AST) -> bool:
    """Say whether code only writes values down, and so cannot be part of a solution's logic."""
    logic = ast.Lambda | ast.comprehension | ast.Call | ast.For | ast.While | FunctionOrClass
    parts = (part for part in ast.walk(node) if isinstance(part, logic))
    return all(isinstance(part, ast.Call) and _name_of(part) in PLAIN_CALLS for part in parts)


def _is_in_function(region: Region, node: ast.stmt) -> bool:
    functions = (each for each in ast.walk(node) if isinstance(each, ast.FunctionDef))
    return any(f.lineno < region.first <= (f.end_lineno or 0) and len(region.indent) > f.col_offset for f in functions)


def _is_code(comment: str) -> bool:
    """Say whether a line of comment looks like code."""
    text = comment.lstrip("# \t")
    return text.startswith(("def ", "return ", "class ", "@")) or (text.startswith(("for ", "while ")) and ":" in text)
