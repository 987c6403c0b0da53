"""Reads the conditions that a docstring writes in Python, as in "Precondition: n >= 0"."""

import ast
import builtins
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from bellmark.exercise.decorator import Condition
from bellmark.values.drawing.conditions import compile_with_source

# A heading, and the lines up to a blank one, an example or another heading.
SECTION = re.compile(
    r"^[ \t]*(?:pre-?conditions?|pre|requires|assumes?)[ \t]*:(.*(?:\n(?![ \t]*(?:$|>>>|[\w-]+:)).*)*)",
    re.IGNORECASE | re.MULTILINE,
)


class Preconditions(NamedTuple):
    # Those that are written in Python.
    conditions: list[Condition]
    # Those that are written in words, which only the author can turn into code.
    unread: list[str]


def preconditions_in(task: str, parameters: Collection[str], names: dict[str, Any]) -> Preconditions:
    """Read a function's preconditions. `names` are the global ones of its file."""
    found = Preconditions([], [])
    for section in SECTION.findall(task):
        whole = " ".join(section.split())
        if condition := as_condition(whole, parameters, names):
            found.conditions.append(condition)
            continue
        clauses = [clause.strip() for clause in re.split(r"[\n;]", section) if clause.strip()]
        conditions = [as_condition(clause, parameters, names) for clause in clauses]
        found.conditions.extend(filter(None, conditions))
        if not all(conditions):
            found.unread.append(whole)
    return found


def as_condition(clause: str, parameters: Collection[str], names: dict[str, Any]) -> Condition | None:
    """Make a function of a clause, if it is a Python test of some of the parameters."""
    try:
        test = ast.parse(re.sub(r"^[-*]\s|`|[.,]$", "", clause).strip(), mode="eval").body
    except (SyntaxError, ValueError):
        return None
    if isinstance(test, ast.Tuple):  # as in "n > 0, k > 0"
        test = ast.BoolOp(ast.And(), test.elts)
    variables = [node for node in ast.walk(test) if isinstance(node, ast.Name)]
    used = {node.id for node in variables} - {node.id for node in variables if isinstance(node.ctx, ast.Store)}
    taken = [name for name in parameters if name in used]
    if not taken or not _is_test(test) or used - {*parameters, *names, *vars(builtins)}:
        return None
    text = f"lambda {', '.join(taken)}: {ast.unparse(test)}"
    condition: Condition = eval(compile_with_source(text, f"<precondition {text}>", "eval"), names)
    return condition


def _is_test(node: ast.expr) -> bool:
    """Tell Python from English that happens to parse, such as "items is sorted" or "a, b > 0"."""
    match node:
        case ast.BoolOp(values=parts):
            return bool(parts) and all(map(_is_test, parts))
        case ast.UnaryOp(ast.Not(), inner):
            return _is_test(inner)
        case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[other]):
            return isinstance(other, ast.Constant) and other.value is None
    return isinstance(node, ast.Compare | ast.Call)
