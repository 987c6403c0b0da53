"""Signs that a statement of a solution file holds an answer or a test, though nothing marks it as secret."""

import ast
import re
from collections.abc import Iterable

from bellmark.exercise.readers.solution.text import FunctionOrClass

# A word in the name of a test or of another solution, such as `test_empty` or `naive_sort`.
STAFF_WORD = re.compile(
    r"^test(?:s?_|s?$|s?[A-Z])|(?:^|_)(?:solution|soln|reference|naive|brute)(?:_|force|\d|$)", re.I
)
# The comments with which courses mark the place of an answer.
ANSWER_MARK = re.compile(r"#.*\b(?:code (?:starts |goes )?here|your code|begin (?:problem|question|answer))\b", re.I)
REGEX_FUNCTIONS = {"compile", "match", "fullmatch", "search", "findall", "finditer", "split", "sub", "subn"}


def may_hold_answers(node: ast.stmt, text: str, exercises: Iterable[FunctionOrClass]) -> bool:
    """Say whether a helper that no solution uses looks like another solution, or like a test."""
    if not isinstance(node, FunctionOrClass):
        return False
    is_test_case = any("TestCase" in ast.unparse(base) for base in getattr(node, "bases", []))
    if is_test_case or STAFF_WORD.search(node.name) or ANSWER_MARK.search(text):
        return True
    return any(_is_named_after(node, exercise) or _could_replace(node, exercise) for exercise in exercises)


def patterns_in(tree: ast.AST) -> set[str]:
    """Name the variables that are used as regular expressions. Though it is only text, one may be a whole answer."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(ast.Name("re"), function), [ast.Name(name), *_]) if function in REGEX_FUNCTIONS:
                names.add(name)
    return names


def changed_by(node: ast.AST) -> set[str]:
    """Name the variables that a statement fills in as it runs, as `table[i] = ...` and `table.append(...)` do."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return set()
        case ast.Subscript(owner, ctx=ast.Store()) | ast.Attribute(owner, ctx=ast.Store()):
            return _variable_of(owner)
        case ast.Expr(ast.Call(ast.Attribute(owner))):
            return _variable_of(owner)
    return {name for child in ast.iter_child_nodes(node) for name in changed_by(child)}


def _variable_of(node: ast.expr) -> set[str]:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def _is_named_after(helper: FunctionOrClass, exercise: FunctionOrClass) -> bool:
    return bool(re.search(rf"(^|_){exercise.name}(_|\d|$)", helper.name))


def _could_replace(helper: FunctionOrClass, exercise: FunctionOrClass) -> bool:
    """Say whether a function takes the same parameters as an exercise, and returns a value."""
    if not (isinstance(helper, ast.FunctionDef) and isinstance(exercise, ast.FunctionDef)):
        return False
    own, theirs = ([parameter.arg for parameter in each.args.args] for each in (helper, exercise))
    returns = any(isinstance(part, ast.Return) and part.value for part in ast.walk(helper))
    return bool(own) and own == theirs and returns
