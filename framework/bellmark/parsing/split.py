"""Splits Python source into its top-level statements, even if some have syntax errors."""

import ast
import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from types import CodeType
from typing import Any, NamedTuple

from bellmark.parsing import magics

# A line at the margin that cannot continue the statement above.
OPENS = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
DEFINES = re.compile(r"[ \t]*(?:async\s+)?(?:def|class)\s+(\w+)")
# Text that may end a bracket or a long string, and the parts of Python's messages that say that one is still open.
CLOSES = re.compile(r"""[)\]}]|"{3}|'{3}""")
UNFINISHED = ("was never closed", "unterminated triple-quoted", "unexpected EOF")
# How many lines at the margin one string or bracket may span, in a file that has a syntax error.
MOST_BLOCKS = 300
# How many characters of such a file may be parsed again in search of where its strings and brackets end.
MOST_REREAD = 4_000_000
# A syntax tree takes some 500 bytes for each character, so `skimmed` parses no more of a file than this.
MOST_SKIMMED = 200_000
# Code with more `+` and `*` than this is not compiled outside the sandbox.
MOST_FOLDED = 200
# A definition or an import at the margin, with the lines that continue it.
DEFINITION = re.compile(r"^(?:async def|def|class|import|from) .*+(?>(?:\n(?:[ \t#)].*+|$))*)", re.M)
# Silencing warnings changes a setting of the whole process, so only one thread at a time may do it.
_silencing = threading.Lock()


class Broken(NamedTuple):
    """A statement that this Python cannot parse."""

    lineno: int
    error: SyntaxError
    # The function or class that it tried to define.
    name: str | None
    source: str


Statement = ast.stmt | Broken


def statements(text: str, path: str) -> Iterator[Statement]:
    """Yield a file's top-level statements. In a notebook's export, a magic that holds Python gives that code's."""
    for node in _parsed(magics.uncommented(text), path):
        if not isinstance(node, Broken) and (code := magics.code_of(node)):
            for inner in _parsed(code, path):
                yield from _one_import_each(_placed_at(inner, node.lineno))
        else:
            yield from _one_import_each(node)


def skimmed(text: str) -> Iterator[Statement]:
    """Yield a file's top-level statements cheaply. Of a huge file, all but definitions and imports stay unparsed."""
    if len(text) <= MOST_SKIMMED:
        yield from statements(text, "")
        return
    room, start, line = MOST_SKIMMED, 0, 1
    for found in DEFINITION.finditer(text):
        between = text[start : found.start()]
        yield _unparsed(between, line)
        line += between.count("\n")
        room -= len(found[0])
        module = _compiled(found[0], "", ast.PyCF_ONLY_AST) if room > 0 else None
        if isinstance(module, ast.Module):
            yield from ast.increment_lineno(module, line - 1).body
        else:
            yield _unparsed(found[0], line)
        start, line = found.end(), line + found[0].count("\n")
    yield _unparsed(text[start:], line)


def _unparsed(source: str, line: int) -> Broken:
    return Broken(line, SyntaxError("was not parsed"), None, source)


def pieces(text: str) -> Iterator[str]:
    """Cut source between its top-level statements. Each piece ends with a line end."""
    return (source for source, _ in _Splitter(text, "", may_reread=10 * len(text)).split())


def syntax_error(code: str) -> SyntaxError | None:
    """Give the reason why a notebook could not compile the code, if there is one."""
    result = _compiled(code, "cell", ast.PyCF_ONLY_AST if _is_costly(code) else ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return result if isinstance(result, SyntaxError) else None


def tree_of(text: str) -> ast.Module | None:
    """Parse text without any rewriting, or give None if it is not valid Python."""
    tree = _compiled(text, "", ast.PyCF_ONLY_AST)
    return tree if isinstance(tree, ast.Module) else None


def _parsed(text: str, path: str) -> list[Statement]:
    """Parse a file whole if it can be, and otherwise piece by piece."""
    module = _compiled(text, path, ast.PyCF_ONLY_AST)
    if isinstance(module, ast.Module):
        return [*module.body]
    return [node for _, nodes in _Splitter(text, path, MOST_REREAD).split() for node in nodes]


def _one_import_each(node: Statement) -> list[Statement]:
    """Split `import a, b`, so that one missing package does not take the others with it."""
    if isinstance(node, ast.Import):
        return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
    return [node]


def _placed_at(node: Statement, line: int) -> Statement:
    """Move all of a statement to one line."""
    if isinstance(node, Broken):
        node.error.lineno = node.error.end_lineno = line
        return node._replace(lineno=line)
    for part in ast.walk(node):
        if hasattr(part, "lineno"):
            vars(part).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return node


class _Splitter:
    """Parses broken source block by block. A block runs from one line at the margin to the next."""

    def __init__(self, text: str, path: str, may_reread: int) -> None:
        self._lines, self._path = text.removesuffix("\n").split("\n"), path
        self._may_reread = may_reread

    def split(self) -> Iterator[tuple[str, list[Statement]]]:
        """Yield each piece of the source with its statements."""
        lines = self._lines
        # The line at which each block ends. A decorator belongs to the block of the line after it.
        ends = [i for i in range(1, len(lines)) if OPENS.match(lines[i]) and not lines[i - 1].startswith("@")]
        ends.append(len(lines))
        first = nearest = 0
        while first < len(lines):
            while ends[nearest] <= first:
                nearest += 1
            end, parsed = self._next_piece(first, ends[nearest : nearest + MOST_BLOCKS])
            source = self._source(first, end)
            if isinstance(parsed, SyntaxError):
                header = next((line for line in lines[first:end] if line.strip()[:1] not in "@#"), "")
                defined = DEFINES.match(header)
                yield source, [Broken(first + 1, _moved(parsed, first), defined[1] if defined else None, source)]
            else:
                yield source, [*ast.increment_lineno(parsed, first).body]
            first = end

    def _next_piece(self, first: int, ends: list[int]) -> tuple[int, ast.Module | SyntaxError]:
        """Give the end and the syntax tree of the fewest blocks that parse, since a string or bracket may span several.

        If no number of blocks parses, give the end of the first block and its error.
        """
        error = latest = self._parse(first, ends[0])
        if isinstance(error, ast.Module):
            return ends[0], error
        for start, end in pairwise(ends):
            if self._may_reread < 0 or not any(sign in str(latest) for sign in UNFINISHED):
                break
            block = self._source(start, end)
            if not CLOSES.search(block):
                self._may_reread -= len(block)
                continue
            self._may_reread -= len(self._source(first, end))
            latest = self._parse(first, end)
            if isinstance(latest, ast.Module):
                return end, latest
        # If the error is a definition that was indented by accident, the statement above it is saved.
        at = first + (error.lineno or 0) - 1
        is_indented = isinstance(error, IndentationError) and first < at < ends[0] and DEFINES.match(self._lines[at])
        above = self._parse(first, at) if is_indented else None
        if isinstance(above, ast.Module):
            return at, above
        return ends[0], error

    def _parse(self, first: int, end: int) -> ast.Module | SyntaxError:
        parsed: ast.Module | SyntaxError = _compiled(self._source(first, end), self._path, ast.PyCF_ONLY_AST)
        return parsed

    def _source(self, first: int, end: int) -> str:
        return "\n".join(self._lines[first:end]) + "\n"


def _moved(error: SyntaxError, lines: int) -> SyntaxError:
    """Renumber the lines in a block's error, so that they count from the top of the file."""
    error.lineno = error.end_lineno = (error.lineno or 1) + lines
    error.msg = re.sub(r"(?<=\bline )\d+", lambda number: str(int(number[0]) + lines), error.msg)
    return error


def code_of(text: str, path: str) -> CodeType | None:
    """Compile a whole file, or return None if Python refuses it or it may be costly to compile."""
    code = None if _is_costly(text) else _compiled(text, path, 0)
    return code if isinstance(code, CodeType) else None


def _is_costly(code: str) -> bool:
    """Say whether compiling the code might take far more memory than parsing it.

    The compiler keeps each partial result when it adds or multiplies constants. It also compiles a `finally` block
    once for every way out of its `try`, which doubles with each that lies inside another.
    """
    if code.count("+") + code.count("*") > MOST_FOLDED:
        return True
    tree = tree_of(code) if code.count("finally") > 1 else None
    blocks = _finally_blocks([tree]) if tree else []
    return any(map(_finally_blocks, blocks))


def _finally_blocks(nodes: Iterable[ast.AST]) -> list[list[ast.stmt]]:
    parts = (part for node in nodes for part in ast.walk(node))
    return [part.finalbody for part in parts if isinstance(part, ast.Try | ast.TryStar) and part.finalbody]


def _compiled(code: str, path: str, flags: int) -> Any:
    """Compile code. If it is refused for any reason, return a SyntaxError instead of raising."""
    try:
        with _silencing, warnings.catch_warnings(action="ignore"):
            return compile(code, path, "exec", flags, dont_inherit=True, optimize=0)
    except SyntaxError as error:
        return error.with_traceback(None)
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error) or "too deeply nested")
