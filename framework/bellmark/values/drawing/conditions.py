"""Puts an author's precondition into words, for the task that students read."""

import ast
import inspect
import linecache
from collections.abc import Callable, Collection, Sequence
from types import CodeType
from typing import Any


def condition_text(condition: Callable[..., Any], names: Sequence[str]) -> str:
    """Describe a condition by a lambda's expression, a function's docstring, or else a call with these `names`.

    The body of a named function is never shown, since it may give the solution away.
    """
    if inspect.isfunction(condition):
        if node := _lambda_of(condition):
            return f"`{_expression_of(condition, node)}`{_helpers_explained(condition, node)}"
        if condition.__doc__:
            return _summary(condition)
    if wrapped := getattr(condition, "func", None):  # as in a partial, or the Not of annotated-types
        text = condition_text(wrapped, names)
        return f"not {text}" if type(condition).__name__ == "Not" else text
    name = getattr(condition, "__qualname__", "condition").rpartition(">.")[2]
    return f"`{name}({', '.join(names)})`"


def _expression_of(condition: Callable[..., Any], node: ast.Lambda) -> str:
    """Write a lambda's expression on one line. One with a raw string stays as it was written, if it can."""
    written = ast.get_source_segment("".join(linecache.getlines(condition.__code__.co_filename)), node.body) or ""
    return written if "\\" in written and "\n" not in written else ast.unparse(node.body)


def _helpers_explained(condition: Callable[..., Any], node: ast.Lambda) -> str:
    """Quote the docstring of each function of the author's that a lambda uses."""
    return "".join(f" (`{each.__name__}`: {_summary(each)})" for each in _helpers_of(condition, node) if each.__doc__)


def _helpers_of(condition: Callable[..., Any], node: ast.Lambda) -> list[Callable[..., Any]]:
    used = [condition.__globals__.get(name.id) for name in ast.walk(node) if isinstance(name, ast.Name)]
    own = [each for each in used if inspect.isfunction(each) and each.__module__ == condition.__module__]
    return list(dict.fromkeys(own))


def unexplained_in(condition: Callable[..., Any], given: Collection[str]) -> list[str]:
    """Name the functions that `condition_text` shows with no docstring. Students can read the `given` ones."""
    if not inspect.isfunction(condition):
        return []
    if node := _lambda_of(condition):
        return [
            each.__name__ for each in _helpers_of(condition, node) if not each.__doc__ and each.__name__ not in given
        ]
    return [] if condition.__doc__ or condition.__name__ == "<lambda>" else [condition.__name__]


def compile_with_source(text: str, file: str, mode: str) -> CodeType:
    """Compile code, and keep its text under the name `file`, so that `condition_text` can quote its lambdas."""
    linecache.cache[file] = (len(text), None, [f"{line}\n" for line in text.split("\n")], file)
    code: CodeType = compile(text, file, mode, dont_inherit=True)
    return code


def _summary(function: Callable[..., Any]) -> str:
    return " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split()).rstrip(".")


def _lambda_of(function: Callable[..., Any]) -> ast.Lambda | None:
    """Find a lambda in its file. Of several on a line, it is the innermost one that spans all of its code."""
    code = function.__code__
    if code.co_name != "<lambda>":
        return None
    tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    starts = [(line, column) for line, _, column, end in code.co_positions() if line and end]

    def spans_the_code(node: ast.Lambda) -> bool:
        first, last = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
        return node.lineno == code.co_firstlineno and all(first <= (line, at or 0) <= last for line, at in starts)

    found = [node for node in ast.walk(tree) if isinstance(node, ast.Lambda) and spans_the_code(node)]
    return found[-1] if found else None
