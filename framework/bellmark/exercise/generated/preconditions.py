"""Reads what a docstring promises of the arguments, so that the cases keep to it.

A promise is a line such as "Precondition: n >= 0", or a phrase such as "a non-empty list `items`".
"""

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


# The test that each adjective stands for, with NAME for the parameter.
ADJECTIVES = {"positive": "NAME > 0", "non-?negative": "NAME >= 0", "non-?empty": "len(NAME) > 0"}
NOUN = r"(int|integer|number|float|list|string|str|sequence|array|tuple|dict|dictionary)\b"
# The ways in which a task applies an ADJECTIVE to a parameter.
PHRASES = [
    rf"\bNAME( \([^)]*\))?(:| --?) (an? )?ADJECTIVE {NOUN}",
    rf"\b(an?|the|given|for|of) ADJECTIVE {NOUN}( of \w+)?,? NAME\b",
    rf"\bNAME (is|will be) an? ADJECTIVE {NOUN}",
    r"\bassume (that )?NAME is ADJECTIVE\b",
]
# After one of these words, a sentence describes only some of the inputs.
CONDITIONAL = re.compile(r"\b(if|whether|when|unless|otherwise|either|not|or)\b[^.]*$", re.IGNORECASE)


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


def described_in(task: str, parameters: Collection[str]) -> list[Condition]:
    """Make a condition of each phrase that calls a parameter positive, non-negative or non-empty."""
    prose = task.partition(">>>")[0].replace("`", "")
    tests = [
        test.replace("NAME", name)
        for name in parameters
        for adjective, test in ADJECTIVES.items()
        if _is_described_as(adjective, name, prose)
    ]
    return list(filter(None, (as_condition(test, parameters, {}) for test in tests)))


def _is_described_as(adjective: str, name: str, prose: str) -> bool:
    text = " ".join(prose.split())
    for phrase in PHRASES:
        pattern = phrase.replace("ADJECTIVE", adjective).replace("NAME", name)
        for found in re.finditer(pattern, text, re.IGNORECASE):
            has_alternative = re.match(r",? or\b", text[found.end() :])
            if not has_alternative and not CONDITIONAL.search(text[: found.start()]):
                return True
    return False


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
