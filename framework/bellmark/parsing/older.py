"""Finds syntax that this Python reads and an earlier one does not."""

import ast
import io
import sys
import tokenize
import warnings
from collections.abc import Iterator
from typing import NamedTuple


class TooNew(NamedTuple):
    """A line that an earlier Python cannot read, with advice for the student."""

    line: int
    advice: str


def too_new(statement: ast.stmt, lines: list[str], release: tuple[int, int]) -> TooNew | None:
    """Find the first place in a top-level statement that Python `release` cannot read. `lines` are its file's."""
    if release >= sys.version_info[:2]:
        return None
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    source = "\n".join(lines[first - 1 : statement.end_lineno]) + "\n"
    if _syntax_error(source, None):  # the statement shares a line with another, so it cannot be tried alone
        return None
    if error := _syntax_error(source, release):
        return TooNew(first + (error.lineno or 1) - 1, f"{error.msg[:1].upper()}{error.msg[1:]}.")
    found = next(_newer_f_strings(source), None) if release < (3, 12) else None
    return TooNew(first + found.line - 1, found.advice) if found else None


def _syntax_error(source: str, release: tuple[int, int] | None) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source, feature_version=release)
    except SyntaxError as error:
        return error
    return None


def _newer_f_strings(source: str) -> Iterator[TooNew]:
    """Yield what only Python 3.12 and later allow between an f-string's braces. `feature_version` lets it pass."""
    # The quotes of the f-strings that are open, outermost first.
    quotes: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        kind = tokenize.tok_name[token.type]
        # An f-string's own text is not between its braces, though it may be between those of one around it.
        around = quotes[:-1] if kind in ("FSTRING_MIDDLE", "FSTRING_END") else quotes
        if around and (advice := _advice_for_token(kind, token.string, around)):
            yield TooNew(token.start[0], advice)
        if kind == "FSTRING_START":
            quotes.append(token.string.lstrip("fFrR"))
        elif kind == "FSTRING_END":
            quotes.pop()


def _advice_for_token(kind: str, text: str, quotes: list[str]) -> str | None:
    """Say what to change, if a token may not stand between the braces of f-strings with these quotes."""
    if any(quote in text for quote in quotes):
        return "Between an f-string's braces, use the other kind of quote."
    if "\\" in text:
        return "Put no backslash between an f-string's braces: give that value a name first."
    if kind == "COMMENT" or ("\n" in text and any(len(quote) == 1 for quote in quotes)):
        return "Put no comment or line break between an f-string's braces."
    return None
