"""The code of a solution file or notebook, and what can be told of it without running it."""

import ast
import functools
import importlib
import json
import re
import symtable
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from bellmark.errors import InputError
from bellmark.intake.nodes import Unreadable
from bellmark.intake.notebook import from_notebook
from bellmark.intake.source import decode

MOST_BYTES, MOST_NOTEBOOK_BYTES = 1 << 20, 64 << 20
OUR_MODULES = ("bellmark", "annotated_types")
USES_DECORATOR = re.compile(r"from bellmark import [\w\s,(]*\bexercise\b|@bellmark\.exercise\b")
FunctionOrClass = ast.FunctionDef | ast.ClassDef


def is_solution_file(path: Path) -> bool:
    """Say whether an assignment is a Python file, or a notebook that uses `@exercise`."""
    if path.suffix.lower() != ".ipynb":
        return path.suffix.lower() == ".py"
    if path.stat().st_size > MOST_NOTEBOOK_BYTES:
        return False
    # An import may span several of the JSON strings that hold a cell's lines.
    joined = _text_of(path).replace('\\n",', "").replace('"', "")
    return bool(USES_DECORATOR.search(joined))


class SolutionText:
    """A solution file's code, parsed. For a notebook, that is its code cells, joined."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_notebook = path, path.suffix.lower() == ".ipynb"
        if path.stat().st_size > (MOST_NOTEBOOK_BYTES if self.is_notebook else MOST_BYTES):
            raise InputError(f"{path} is too large for a file of solutions. Move its data into other files.")
        # The file as it is on disk, which for a notebook is JSON.
        self.saved = re.sub(r"\r\n?", "\n", _text_of(path))
        self.text = self.saved
        # The first line and the label of each code cell.
        self._cells: list[tuple[int, str]] = []
        if self.is_notebook:
            self._read_notebook()
        try:
            self.tree = ast.parse(self.text)
            symtable.symtable(self.text, path.name, "exec")
        except (SyntaxError, ValueError) as error:
            problem = getattr(error, "msg", error)
            raise self.error(getattr(error, "lineno", 1) or 1, f"This is not valid Python: {problem}.") from None

    def error(self, line: int, problem: str) -> InputError:
        """Make an error that names a line of the code, or its cell and the line in that."""
        for first, label in reversed(self._cells):
            if first <= line:
                return InputError(f"{label}, line {line - first + 1}: {problem}")
        return InputError(f"{self.path}:{line}: {problem}")

    @property
    def cell_starts(self) -> list[int]:
        """The line at which each code cell begins."""
        return [first for first, _ in self._cells]

    @cached_property
    def our_names(self) -> dict[str, str]:
        """The full name of each thing that the file imports from Bellmark or annotated-types, by its name here."""
        imports = [node for node in ast.walk(self.tree) if isinstance(node, ast.Import | ast.ImportFrom)]
        names = {local: full for node in imports for local, full in _names_imported(node)}
        return {local: full for local, full in names.items() if full.partition(".")[0] in OUR_MODULES}

    def meaning(self, node: ast.expr) -> str:
        """Give the full name of an expression from `our_names`, or of what it calls. Give "" for anything else."""
        match node:
            case ast.Call(function):
                return self.meaning(function)
            case ast.Attribute(owner, name) if self.meaning(owner):
                return f"{self.meaning(owner)}.{name}"
            case ast.Name(name):
                return self.our_names.get(name, "")
        return ""

    @cached_property
    def exercises(self) -> dict[str, FunctionOrClass]:
        """The definitions that have `@exercise`, by name."""
        found: dict[str, FunctionOrClass] = {}
        for node in ast.walk(self.tree):
            if "bellmark.exercise" not in map(self.meaning, getattr(node, "decorator_list", [])):
                continue
            if not isinstance(node, FunctionOrClass) or node not in self.tree.body:
                advice = "For a method, put it above the class."
                raise self.error(node.lineno, f"@exercise goes above a plain def or class at the top level. {advice}")  # type: ignore[attr-defined]
            if node.name in found:
                raise self.error(node.lineno, f"{node.name} is an exercise twice. Delete or rename one.")
            found[node.name] = node
        if not found:
            advice = "Write `from bellmark import exercise`, and put `@exercise` above each solution."
            raise InputError(f"{self.path} has no exercise. {advice} A student's copy of the file has none.")
        return found

    @cached_property
    def settings_call(self) -> ast.Call | None:
        calls = [node for node in ast.walk(self.tree) if isinstance(node, ast.Call)]
        calls = [node for node in calls if self.meaning(node.func) == "bellmark.settings"]
        if len(calls) > 1:
            raise self.error(calls[1].lineno, "Give all the settings in one call.")
        return calls[0] if calls else None

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The keywords of the call of `settings`, as a YAML file would give them."""
        call = self.settings_call
        if not call:
            return {}
        try:
            if call.args or not all(keyword.arg for keyword in call.keywords):
                raise ValueError
            values = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
            return dict(json.loads(json.dumps(values)))
        except (ValueError, TypeError):
            example = 'settings(files=["words.txt"], limits={"seconds": 5})'
            raise self.error(call.lineno, f"Write each setting out as plain data, as in {example}.") from None

    def _read_notebook(self) -> None:
        try:
            script = from_notebook(self.text, str(self.path))
        except Unreadable as error:
            raise InputError(f"{self.path} {error}.") from None
        if script.notes:
            raise InputError(script.notes[0])
        self.text, self._cells = script.text, script.cells


def _text_of(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except Unreadable as error:
        raise InputError(f"{path} {error}. Save it as UTF-8.") from None


def _names_imported(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    """Yield each name that an import binds, with the full name of what it stands for."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            yield bound_by(alias), alias.name if alias.asname else bound_by(alias)
        elif (node.module, alias.name) == ("annotated_types", "*"):
            for name in importlib.import_module("annotated_types").__all__:
                yield name, f"annotated_types.{name}"
        else:
            yield bound_by(alias), f"{node.module}.{alias.name}"


def bound_by(alias: ast.alias) -> str:
    """Give the name that one part of an import binds."""
    return alias.asname or alias.name.partition(".")[0]


def globals_bound(code: str) -> set[str]:
    """Give the global names that some code defines, assigns or imports."""
    symbols = symtable.symtable(code, "", "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


@functools.lru_cache(16)
def globals_used(code: str) -> frozenset[str]:
    """Give the global names that some code reads, inside its functions too."""
    tables = [symtable.symtable(code, "", "exec")]
    for table in tables:
        tables += table.get_children()
    symbols = [symbol for table in tables for symbol in table.get_symbols()]
    return frozenset(symbol.get_name() for symbol in symbols if symbol.is_referenced() and symbol.is_global())


def replaced(text: str, edits: Iterable[tuple[Any, str]]) -> str:
    """Put new text in the place of each of some nodes, which do not overlap. Every later line keeps its number."""
    lines = text.encode().split(b"\n")  # the columns of nodes count bytes
    for node, new in sorted(edits, key=lambda edit: (edit[0].lineno, edit[0].col_offset), reverse=True):
        first, last = node.lineno - 1, node.end_lineno - 1
        joined = lines[first][: node.col_offset] + new.encode() + lines[last][node.end_col_offset :]
        lines[first : last + 1] = [joined, *[b""] * (last - first)]
    return b"\n".join(lines).decode()


def start_line(node: ast.stmt) -> int:
    """Give the number of a statement's first line, counting its decorators."""
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def docstrings(node: ast.AST) -> Iterator[str]:
    """Yield the docstrings of a definition and of those inside it."""
    yield from (ast.get_docstring(each) or "" for each in ast.walk(node) if isinstance(each, FunctionOrClass))
