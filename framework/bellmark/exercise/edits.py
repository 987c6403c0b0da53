"""A mistake that is written as an edit of the reference.

A student may see the errors that are raised here, so their messages never quote the reference or the edit.
"""

import __future__

import ast
import functools
import inspect
import io
import itertools
import re
import sys
import tokenize
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from bellmark.cases import targets
from bellmark.errors import GraderError
from bellmark.exercise.statements import with_helpers

if TYPE_CHECKING:
    from bellmark.exercise.definition import Definition

# From old text to new text, or to a list of new texts that each make the mistake.
Changes = Mapping[str, str | Sequence[str]]


class ReferenceEdit(NamedTuple):
    # Pairs of old and new text.
    pairs: tuple[tuple[str, str], ...]
    # The module in which the edit is written. It quotes the reference, so it must be kept from students too.
    module: str


class Editable(NamedTuple):
    """The part of a reference's file that an edit may change."""

    text: str
    # The places in it where old text is not looked for.
    ignored: list[range]


def edits_in(changes: Changes, module: str) -> list[ReferenceEdit]:
    """Give one edit for each choice among the new texts."""
    choices: list[Sequence[Any]] = [new if isinstance(new, list | tuple) else [new] for new in changes.values()]
    is_text = all(isinstance(text, str) for text in itertools.chain(changes, *choices))
    has_empty_part = not changes or "" in changes or not all(choices)
    if has_empty_part or not is_text:
        raise TypeError('an edit gives old text and its new text, as in {"n - 1": "n"} or {"n - 1": ["n", "n + 1"]}')
    return [ReferenceEdit(tuple(zip(changes, chosen)), module) for chosen in itertools.product(*choices)]


def edited(definition: "Definition", edit: ReferenceEdit) -> Callable[..., Any]:
    """Make the edit in a copy of the reference, and give that as a function."""
    reference = definition.reference
    is_whole_file = isinstance(reference, targets.Program) or definition.form == "variable"
    source, names = _original(definition)
    text = _replaced(_editable(source, None if is_whole_file else definition.name), edit)
    try:
        code = compile(text, "<mistake>", "exec", __future__.annotations.compiler_flag)
    except SyntaxError as error:
        raise GraderError(f"the edited reference is not valid Python: {error.msg}") from None
    if isinstance(reference, targets.Program):
        return targets.Program(reference.path, text)
    names = dict(names)
    try:
        exec(code, names)
    except Exception as error:
        raise GraderError(f"the edited reference raises {type(error).__name__} as it is loaded") from None
    function: Callable[..., Any] = names[definition.name]
    return targets.variable(function) if definition.form == "variable" else function


def _original(definition: "Definition") -> tuple[str, dict[str, Any]]:
    """Give the source and the global names of the reference that the edits were written for.

    That is the exercise's reference, unless a plugin has replaced it with another.
    """
    module = definition.grader.written_for
    if module and module not in (definition.reference.__module__, definition.stub.__module__):
        return inspect.getsource(sys.modules[module]), vars(sys.modules[module])
    return definition.reference_text, definition.reference_names


def _replaced(editable: Editable, edit: ReferenceEdit) -> str:
    """Make all the changes at once, so that one never sees another's new text."""
    changes = []
    for number, (old, new) in enumerate(edit.pairs, 1):
        starts = _places(old, editable)
        if len(starts) != 1:
            which = f"old text {number}" if len(edit.pairs) > 1 else "the old text"
            if starts:
                raise GraderError(f"{which} is in the reference {len(starts)} times. Add what stands beside it")
            raise GraderError(f"{which} is not in the reference or its private helpers. Copy it from there exactly")
        changes.append((starts[0], starts[0] + len(old), new))
    # Work from the end backwards, so that no change moves the places of those still to come.
    text, untouched = editable.text, len(editable.text)
    for start, end, new in sorted(changes, reverse=True):
        if end > untouched:
            raise GraderError("two old texts overlap. Join them into one")
        text, untouched = text[:start] + new + text[end:], start
    return text


def _places(old: str, editable: Editable) -> list[int]:
    """Find where `old` starts in the code, counting matches that overlap."""
    starts = (match.start() for match in re.finditer(f"(?={re.escape(old)})", editable.text))
    return [start for start in starts if not any(start in span for span in editable.ignored)]


@functools.lru_cache(8)
def _editable(source: str, name: str | None) -> Editable:
    """Cut the definition `name` and its private helpers out of a file. With no name, take it all."""
    lines = io.StringIO(source.removeprefix("\ufeff") + "\n", newline=None).readlines()
    if name:
        definitions = with_helpers(ast.parse("".join(lines)), name)
        if not definitions:
            raise GraderError(f"an edit needs a `def {name}` or `class {name}` at the top level of the solution's file")
        lines = [line for node in definitions for line in lines[_first_line_number(node) - 1 : node.end_lineno]]
    return Editable("".join(lines), list(_not_code(lines)))


def _first_line_number(node: ast.FunctionDef | ast.ClassDef) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])


def _not_code(lines: list[str]) -> Iterator[range]:
    """Find the comments, docstrings and decorators. They may repeat the code's text, or hold the edit itself."""
    text, starts = "".join(lines), [0, *itertools.accumulate(map(len, lines))]

    def place(number: int, byte: int) -> int:
        """Turn a line's number and an offset in its UTF-8 bytes, as `ast` gives them, into an index of `text`."""
        return starts[number - 1] + len(lines[number - 1].encode()[:byte].decode())

    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT:
            number, column = token.start
            yield range(starts[number - 1] + column, starts[number] - 1)
    for node in ast.walk(ast.parse(text)):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        parts: list[Any] = [node] if is_docstring else getattr(node, "decorator_list", [])
        for part in parts:
            yield range(place(part.lineno, part.col_offset), place(part.end_lineno, part.end_col_offset))
