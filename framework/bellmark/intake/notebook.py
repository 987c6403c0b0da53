"""Turns a notebook's cells into one Python file, line for line."""

import ast
import json
import re
import threading
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from bellmark.intake.nodes import MB, Unreadable
from bellmark.intake.source import HEADER, Effort, Outline

MAX_CODE = 2 * MB
MAX_CELLS = 5000
# IPython's transformer reads a whole cell again for each of its special lines.
MAX_REREADING = 2 * MB
CELL_MAGIC = re.compile(r"\s*+%%(\w+)([^\n]*)\n?")
PYTHON_MAGICS = {"time", "timeit", "capture", "prun", "debug", "memit", "python", "python3"}
# What IPython's transformer makes of a magic, a shell line or a request for help.
IPYTHON_CALL = re.compile(r"get_ipython\(\)\.(?:run_line_magic|system|getoutput|set_next_input)\((.*)\)$", re.M)
SPECIAL_LINE = re.compile(r"^[ \t]*+(?:[%!?,;/]|>>>|In \[)|=[ \t]*+[%!]|\?[ \t]*+$", re.M)
FUTURE = re.compile(r"^from __future__ import (\([\w\s,]*\))?.*", re.M)
STATEMENT_START = re.compile(r"^(?=[\w@%!])(?!(?:else|elif|except|finally)\b)", re.M)
_silencing = threading.Lock()


class Script(NamedTuple):
    text: str
    # The first line of each cell, and what to call that cell.
    cells: list[tuple[int, str]]
    # The files that `%%writefile` cells make.
    written: dict[str, str]
    notes: list[str]


def from_notebook(text: str, name: str) -> Script:
    """The code of a saved notebook. Cells are numbered from the top, text cells included."""
    try:
        notebook = json.loads(text, strict=False)
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        labelled = [
            (f"{name}, cell {number}", "".join(cell.get("source") or cell.get("input") or ""))
            for number, cell in enumerate(cells, 1)
            if cell.get("cell_type") == "code"
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise Unreadable("is not a whole notebook; it may have been cut short or badly merged") from error
    if len(labelled) > MAX_CELLS or sum(len(source) for _, source in labelled) > MAX_CODE:
        raise Unreadable(f"has more than the limit of {MAX_CELLS:,} cells or {MAX_CODE // MB} MB of code")
    special = [(len(SPECIAL_LINE.findall(source)), source) for _, source in labelled]
    if sum(count * len(source) for count, source in special if count and _syntax_error(source)) > MAX_REREADING:
        raise Unreadable("has too many magics and shell lines in long cells")
    return from_cells(labelled)


def from_cells(cells: Iterable[tuple[str, str]]) -> Script:
    """The code of cells, given as (label, source) in the order in which they count."""
    written: dict[str, str] = {}
    bodies = [(label, _python_part(source, written)) for label, source in cells]
    translated = [_translate(body) for _, body in bodies]
    sound = Outline("\n".join(code for code in translated if isinstance(code, str)))
    parts, starts, notes, line = [], [], [], 2
    for (label, body), code in zip(bodies, translated):
        if isinstance(code, SyntaxError):
            if not re.match(r"\s*(pip|conda|ls|cd|cat)\s", body):
                notes.append(f"{label}, line {code.lineno or 1} has a syntax error: {code.msg}.")
            code = _salvage(body, sound)
        parts.append(code.removesuffix("\n") + "\n")
        starts.append((line, label))
        line += parts[-1].count("\n")
    # A notebook has `display` without an import, and may ask for the future in any cell.
    text, futures = FUTURE.subn(lambda found: "pass" + "\n" * found[0].count("\n"), "".join(parts))
    preamble = "from __future__ import annotations; display = print\n" if futures else "display = print\n"
    return Script(preamble + text, starts, written, notes)


def _python_part(source: str, written: dict[str, str]) -> str:
    """A cell without its cell magics. A `%%writefile` cell goes to `written` instead."""
    source = re.sub(r"\r\n?", "\n", source.encode(errors="replace").decode())
    start = 0
    while magic := CELL_MAGIC.match(source, start):
        start = magic.end()
        if magic[1] in ("writefile", "file"):
            options = magic[2].split()
            target = " ".join(word for word in options if not word.startswith("-")).strip("'\"").replace("\\", "/")
            outside = target.startswith(("/", "~")) or ".." in target or ":" in target
            target = "/".join(part for part in target.split("/")[-1 if outside else -8 :] if part.strip("."))
            before = written.get(target, "") if {"-a", "--append"} & set(options) else ""
            if target and target.isprintable():
                written[target] = before + source[start:].removesuffix("\n") + "\n"
        if magic[1] not in PYTHON_MAGICS:
            return ""
    return "\n" * source.count("\n", 0, start) + source[start:]


def _translate(source: str) -> str | SyntaxError:
    """Plain Python in which IPython's own lines do nothing, or the reason why the cell does not compile."""
    if not (error := _syntax_error(source)):
        return source
    body = source.lstrip("\n")
    if not (SPECIAL_LINE.search(source) or body[:1].isspace()):
        return error

    from IPython.core.inputtransformer2 import TransformerManager

    try:
        code: str = TransformerManager().transform_cell(body)  # type: ignore[no-untyped-call]
    except Exception:  # It promises nothing about broken code.
        return error
    blank_lines = source.count("\n", 0, len(source) - len(source.lstrip()))
    code = "\n" * blank_lines + IPYTHON_CALL.sub(_instead_of_magic, code)
    return _syntax_error(code) or code


def _instead_of_magic(call: re.Match[str]) -> str:
    """`%time` runs its statement. Any other magic does nothing."""
    if call[1].startswith("'time', "):
        statement = str(ast.literal_eval(call[1])[1])
        if statement.strip() and not _syntax_error(statement):
            return statement
    return "None"


def _syntax_error(code: str) -> SyntaxError | None:
    try:
        with _silencing, warnings.catch_warnings(action="ignore"):
            compile(code, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error) or "too deeply nested")
    return None


def _salvage(cell: str, sound: Outline) -> str:
    """Keep a broken cell's imports, and those of its definitions that take nothing from a sound cell."""
    statements: list[str] = []
    for piece in filter(None, STATEMENT_START.split(cell, MAX_CELLS)):
        if statements and statements[-1].rstrip("\n").rpartition("\n")[2].startswith("@"):
            statements[-1] += piece
        else:
            statements.append(piece)
    kept = []
    for statement in statements:
        names = Outline(statement).bindings
        lines = statement.count("\n")
        is_new = names and all(sound.effort(name) <= Effort.STUB for name in names)
        code = _translate(statement) if is_new or statement.startswith(("import ", "from ")) else ""
        if isinstance(code, SyntaxError):
            # The function exists, and reports its syntax error from the line that has it.
            header, line = HEADER.search(statement), min((code.lineno or 1) - 1, statement.rstrip().count("\n"))
            crash = f"def {header[2]}(*_, **__): raise SyntaxError({code.msg!r})" if header else ""
            code = "" if _syntax_error(crash) else "\n" * line + crash
        kept.append(code + "\n" * (lines - code.count("\n")))
    return "".join(kept)
