"""What running the code has shown, which tells the likely edits from the rest."""

import ast
import re
from dataclasses import dataclass, field

from bellmark.cases.case import Raised
from bellmark.sandbox.variants.messages import Spot

NUMBERS = frozenset({"int", "float"})
SEQUENCES = frozenset({"list", "tuple", "text", "array"})
COLLECTIONS = SEQUENCES | {"dict", "set"}
ARITHMETIC = NUMBERS | {"array"}
LITERALS = {ast.List: "list", ast.ListComp: "list", ast.Tuple: "tuple", ast.Dict: "dict", ast.DictComp: "dict"}
LITERALS |= {ast.Set: "set", ast.SetComp: "set", ast.JoinedStr: "text", ast.Compare: "bool", ast.Lambda: "other"}
CONSTANTS = {bool: "bool", int: "int", float: "float", str: "text", type(None): "none"}
RESULTS = {"len": "int", "int": "int", "count": "int", "index": "int", "float": "float", "str": "text", "set": "set"}
RESULTS |= {"list": "list", "sorted": "list", "tuple": "tuple", "range": "tuple", "enumerate": "tuple", "dict": "dict"}


@dataclass
class Clues:
    # The cost that each line adds to its edits. A line that is not here did not run in the failing case.
    # With no such knowledge, this is None.
    suspects: dict[Spot, float] | None = None
    # The exception of the failing case, and where it was raised.
    exception: str = ""
    crash: Spot | None = None
    # The name that a NameError was about.
    undefined: str = ""
    # The sorts of value that each variable held, as in a Sighting.
    sorts: dict[str, set[str]] = field(default_factory=dict)
    # The positions of the arguments that were empty in a failing case, and of those that were changed.
    empty: set[int] = field(default_factory=set)
    changed: set[int] = field(default_factory=set)
    returns_none: bool = False
    hangs: bool = False
    # What is printed is part of the answer.
    prints_count: bool = False

    def note_exception(self, raised: Raised, spot: Spot | None) -> None:
        name = re.search(r"'(\w+)'", raised.message) if "NameError" in raised.kinds else None
        self.exception, self.crash, self.undefined = raised.kind, spot, name[1] if name else ""

    def sorts_of(self, node: ast.expr) -> set[str]:
        """Give the sorts of value that an expression may have, or none if that is not known."""
        match node:
            case ast.Constant(value):
                return {CONSTANTS.get(type(value), "other")}
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in RESULTS:
                return {RESULTS[name]}
            case ast.Subscript(value, ast.Slice()) | ast.UnaryOp(ast.USub(), value):
                return self.sorts_of(value)
            case ast.BinOp(left, _, right):
                both = self.sorts_of(left), self.sorts_of(right)
                return both[0] | both[1] if all(both) else set()
            case ast.UnaryOp(ast.Not()) | ast.BoolOp():
                return {"bool"}
        return {LITERALS[type(node)]} if type(node) in LITERALS else self.sorts.get(_label(node), set())

    def may_be(self, node: ast.expr, wanted: frozenset[str] | set[str]) -> bool:
        sorts = self.sorts_of(node)
        return not sorts or not wanted.isdisjoint(sorts)

    def having(self, names: list[str], wanted: frozenset[str] | set[str]) -> list[str]:
        """Keep the variables that were seen with one of those sorts, or were not seen at all."""
        return [name for name in names if not wanted.isdisjoint(self.sorts.get(name, wanted))]


def are_alike(first: set[str], second: set[str]) -> bool:
    """Say whether values of these sorts could stand for each other."""
    families = first, NUMBERS, {"list", "tuple"}
    return not first or not second or any(first & family and second & family for family in families)


def variable_name(node: ast.expr) -> str:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name("self"), name):
            return f"self.{name}"
    return ""


def _label(node: ast.expr) -> str:
    match node:
        case ast.Subscript(value, ast.Tuple(indices)):
            has_slice = any(isinstance(index, ast.Slice) for index in indices)
            return "" if has_slice else _label(value) + "[]" * len(indices)
        case ast.Subscript(value):
            return _label(value) + "[]"
    return variable_name(node)
