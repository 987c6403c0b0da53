"""Turns a notebook's cells into one Python file, line for line."""

import ast
import json
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from bellmark.intake.nodes import MB, Unreadable
from bellmark.intake.source import NOTEBOOK_PREAMBLE, Effort, FileOutline, without_kit
from bellmark.parsing import magics, pieces, syntax_error
from bellmark.parsing.names import HEADER
from bellmark.parsing.newer import is_newer
from bellmark.parsing.special_lines import with_calls

MAX_CODE = 2 * MB
MAX_CELLS = 5000
# Starts the comment that says which of the staff's tests belongs after a cell.
ANCHOR = "# Graded cell: "
# IPython's transformer reads a whole cell again for each of its special lines.
MAX_REREADING = 2 * MB
CELL_MAGIC = re.compile(r"\s*+%%(\w+)([^\n]*)\n?")
WRITES_FILE = re.compile(r"\s*+%%(write)?file\b.*\.py\b")
# What IPython's transformer makes of a magic, a shell line or a request for help.
IPYTHON_CALL = re.compile(r"get_ipython\(\)\.(?:run_line_magic|system|getoutput|set_next_input)\((.*)\)$", re.M)
SPECIAL_LINE = re.compile(r"^[ \t]*+(?:[%!?,;/]|>>>|In \[)|=[ \t]*+[%!]|\?[ \t]*+$", re.M)
FUTURE = re.compile(r"^from __future__ import (\([\w\s,]*\))?.*", re.M)


class Script(NamedTuple):
    """A notebook as one Python file."""

    text: str
    # The first line of each cell, and what to call that cell.
    cells: list[tuple[int, str]]
    # The files that `%%writefile` cells make.
    written: dict[str, str]
    notes: list[str]
    # The label and text of each cell that is not run: Markdown, raw, under a magic such as `%%bash`, or broken.
    asides: list[tuple[str, str]]


class _SavedCell(NamedTuple):
    label: str
    source: str
    is_code: bool
    metadata: Any


def from_notebook(text: str, name: str) -> Script:
    """Give the code of a saved notebook. Cells are numbered from the top, text cells included."""
    cells = _saved_cells(text, name)
    code_cells = [cell for cell in cells if cell.is_code]
    _require_within_limits([cell.source for cell in code_cells])
    script = from_cells((cell.label, _with_anchors(cell)) for cell in code_cells)
    script.asides.extend((cell.label, cell.source) for cell in cells if not _is_run(cell))
    return script


def _saved_cells(text: str, name: str) -> list[_SavedCell]:
    """Read the cells of a notebook in format 3 or 4."""
    try:
        notebook = json.loads(text, strict=False)
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        return [
            _SavedCell(
                label=f"{name}, cell {number}",
                source="".join(cell.get("source") or cell.get("input") or ""),
                is_code=cell.get("cell_type") == "code",
                metadata=cell.get("metadata"),
            )
            for number, cell in enumerate(cells, 1)
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise Unreadable("is not a whole notebook; it may have been cut short or badly merged") from error


def _require_within_limits(sources: list[str]) -> None:
    if len(sources) > MAX_CELLS or sum(map(len, sources)) > MAX_CODE:
        raise Unreadable(f"has more than the limit of {MAX_CELLS:,} cells or {MAX_CODE // MB} MB of code")
    rereading = 0
    for source in sources:
        special_lines = len(SPECIAL_LINE.findall(source))
        if special_lines and syntax_error(source):
            rereading += special_lines * len(source)
    if rereading > MAX_REREADING:
        raise Unreadable("has too many magics and shell lines in long cells")


def _is_run(cell: _SavedCell) -> bool:
    """Say whether a cell's code counts: it runs as Python, or it writes a Python file."""
    return cell.is_code and bool(_python_part(cell.source, {}) or WRITES_FILE.match(cell.source))


def _with_anchors(cell: _SavedCell) -> str:
    """Give a cell's source, with a comment for each test that nbgrader's or otter's metadata places at this cell."""
    if "%%" in cell.source[:20]:  # the cell may not be Python
        return cell.source
    match cell.metadata:
        case {"nbgrader": {"grade_id": str(name)}}:
            names = [name]
        case {"otter": {"tests": list(tests)}}:
            names = tests[:100]
        case _:
            names = []
    safe_names = [name for name in names if re.fullmatch(r"[\w.-]{1,200}", str(name))]
    return cell.source + "".join(f"\n{ANCHOR}{name}" for name in safe_names)


def python_of(source: str) -> str:
    """Give one cell as plain Python, or as it is if it is not valid."""
    body = _python_part(source, {})
    code = _translate(body)
    return code if isinstance(code, str) else body


def from_cells(cells: Iterable[tuple[str, str]]) -> Script:
    """Join cells into one script. They are given as (label, source), in the order in which they run."""
    written: dict[str, str] = {}
    bodies = [(label, _python_part(source, written)) for label, source in cells]
    translated = [_translate(body) for _, body in bodies]
    # What the valid cells define is needed only to salvage the broken ones.
    is_any_broken = not all(isinstance(code, str) for code in translated)
    sound = FileOutline("\n".join(code for code in translated if isinstance(code, str)) if is_any_broken else "")
    parts, starts, notes = [], [], []
    line = 2  # the preamble is the first
    asides: list[tuple[str, str]] = []
    for (label, body), code in zip(bodies, translated):
        if isinstance(code, SyntaxError):
            is_shell_command = re.match(r"\s*(pip|conda|ls|cd|cat)\s", body)
            if not is_shell_command:
                notes.append(f"{label}, line {code.lineno or 1} has a syntax error: {code.msg}.")
            statements = list(islice(pieces(body), MAX_CELLS))
            code = _salvage(statements, sound)
            asides += [(label, piece) for piece in statements if HEADER.match(piece) and piece not in code]
        parts.append(code.removesuffix("\n") + "\n")
        starts.append((line, label))
        line += parts[-1].count("\n")
    # A notebook may import from __future__ in any cell, but a file only at its top.
    text, futures = FUTURE.subn(lambda found: "pass" + "\n" * found[0].count("\n"), "".join(parts))
    preamble = f"from __future__ import annotations; {NOTEBOOK_PREAMBLE}" if futures else NOTEBOOK_PREAMBLE
    return Script(preamble + text, starts, written, notes, asides)


def _python_part(source: str, written: dict[str, str]) -> str:
    """Give a cell without its cell magics, or nothing if it is not Python. Add a `%%writefile` cell to `written`."""
    source = without_kit(re.sub(r"\r\n?", "\n", source.encode(errors="replace").decode()))
    start = 0
    while magic := CELL_MAGIC.match(source, start):
        start = magic.end()
        if magic[1] in ("writefile", "file"):
            _write_file(magic[2].split(), source[start:], written)
        if magic[1] not in magics.PYTHON_CELLS:
            return ""
    return "\n" * source.count("\n", 0, start) + source[start:]


def _write_file(options: list[str], content: str, written: dict[str, str]) -> None:
    """Do to `written` what `%%writefile` does to a folder. Of a path outside that folder, only the name is kept."""
    path = " ".join(word for word in options if not word.startswith("-")).strip("'\"").replace("\\", "/")
    is_outside = path.startswith(("/", "~")) or ".." in path or ":" in path
    kept_parts = path.split("/")[-1:] if is_outside else path.split("/")[-8:]
    target = "/".join(part for part in kept_parts if part.strip("."))
    if target and target.isprintable():
        before = written.get(target, "") if "-a" in options or "--append" in options else ""
        written[target] = before + content.removesuffix("\n") + "\n"


def _translate(source: str) -> str | SyntaxError:
    """Give a cell as plain Python in which IPython's own lines do nothing, or else its syntax error.

    The syntax of a later Python is kept, since the cell did run for the student.
    """
    error = syntax_error(source)
    if not error or is_newer(source):
        return source
    body = source.lstrip("\n")
    if not (SPECIAL_LINE.search(source) or body[:1].isspace()):
        return error
    try:
        code = _transformed(body)
    except Exception:  # IPython promises nothing about broken code.
        return error
    blank_lines = source.count("\n", 0, len(source) - len(source.lstrip()))
    code = "\n" * blank_lines + IPYTHON_CALL.sub(_instead_of_magic, code)
    error = syntax_error(code)
    return error if error and not is_newer(code) else code


def _transformed(cell: str) -> str:
    """Turn IPython's own lines into calls. A handout does without IPython, which brings a dozen more packages."""
    try:
        from IPython.core.inputtransformer2 import TransformerManager
    except ImportError:
        return with_calls(cell)
    code: str = TransformerManager().transform_cell(cell)  # type: ignore[no-untyped-call]
    return code


def _instead_of_magic(call: re.Match[str]) -> str:
    """Give the Python for a line magic: `%time` runs its statement, `%pylab` imports NumPy, and others do nothing."""
    magic, _, _ = call[1].partition(", ")
    if magic in ("'time'", "'pylab'"):
        code = magics.line_code(magic.strip("'"), str(ast.literal_eval(call[1])[1]))
        if code and not syntax_error(code):
            return f"{code}  # %pylab" if magic == "'pylab'" else code
    unfollowed = magics.UNFOLLOWED.match(f"magic({magic}")
    return f"None  # %{unfollowed[1]}" if unfollowed else "None"


def _salvage(statements: list[str], sound: FileOutline) -> str:
    """Keep a broken cell's imports, and those of its definitions that no valid cell has. Lines keep their numbers."""
    kept = []
    for piece in statements:
        names = FileOutline(piece).bindings
        is_new = names and all(sound.effort(name) <= Effort.STUB for name in names)
        code = _translate(piece) if is_new or piece.startswith(("import ", "from ", "%pylab")) else ""
        if isinstance(code, SyntaxError):
            code = _crashing_function(piece, code)
        kept.append(code + "\n" * (piece.count("\n") - code.count("\n")))
    return "".join(kept)


def _crashing_function(definition: str, error: SyntaxError) -> str:
    """Replace a broken definition by a function that raises its syntax error, from the line that has the error."""
    header = HEADER.search(definition)
    if not header:
        return ""
    crash = f"def {header[3]}(*_, **__): raise SyntaxError({error.msg!r})"
    lines_above = min((error.lineno or 1) - 1, definition.rstrip().count("\n"))
    return "" if syntax_error(crash) else "\n" * lines_above + crash
