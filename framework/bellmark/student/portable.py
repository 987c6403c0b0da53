"""Warns when work that passes on the student's computer needs something that the grading machine lacks."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec.structs import replace

from bellmark.exercise.suite import Exercise
from bellmark.intake.submission import Submission
from bellmark.marking.doubts.causes import needed_statements, outline_of
from bellmark.marking.doubts.evidence import Evidence
from bellmark.marking.result import SETTLED, ExerciseResult
from bellmark.parsing.names import IMPORTS
from bellmark.parsing.older import too_new
from bellmark.student.machine import GradingMachine
from bellmark.text import clean

# Code that asks what the machine has, or catches the error if something is absent, is taken to have a fallback.
FEATURE_TEST = re.compile(r"hasattr|version|platform|os\.name")
CATCHES_ABSENCE = re.compile(r"\b(ImportError|ModuleNotFoundError|AttributeError|Exception|BaseException)\b")


def as_graded(machine: GradingMachine, exercise: Exercise, work: Submission, result: ExerciseResult) -> ExerciseResult:
    """Give the result, without its mark if the exercise needs something that the grading machine lacks."""
    if result.status not in SETTLED:
        return result
    for file, statements in needed_statements(Evidence(exercise, work, result, [])).items():
        for line, problem in _problems(machine, work.files[file], statements):
            text = clean(f"This works here, but would not when it is graded. {work.place(file, line)} {problem}")
            return replace(result, status="needs_review", score=None, groups={}, feedback=text, file=file, line=line)
    return result


def _problems(machine: GradingMachine, code: bytes, statements: Iterable[object]) -> Iterator[tuple[int, str]]:
    """Yield each line that the grading machine could not run, with the reason."""
    lines, imports = code.decode(errors="replace").split("\n"), _imports(code)
    for statement in statements:
        if not isinstance(statement, ast.stmt):
            continue
        if found := too_new(statement, lines, machine.python):
            yield found.line, f"has syntax that the graders' {machine.python_name} cannot read. {found.advice}"
        for line, name in _names_used(statement, imports):
            if lacking := machine.lacks(name):
                yield line, f"uses {lacking}, which the graders' {machine.provider_of(lacking)} lacks. Do without it."


def _names_used(statement: ast.stmt, imports: dict[str, str]) -> Iterator[tuple[int, str]]:
    """Yield the line and the full name of each member of a module that a statement imports or reads."""
    own = _bound_in(statement)
    visible = {name: full for name, full in imports.items() if name not in own}
    for node in _unguarded(statement):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from ((node.lineno, full) for full in _imported_by(node).values())
        elif isinstance(node, ast.expr) and (full := _dotted(node, visible)):
            yield node.lineno, full


@lru_cache(32)
def _imports(code: bytes) -> dict[str, str]:
    """Give the full name for each name that a file imports, unless the import has a fallback."""
    outline = outline_of(code)
    names: dict[str, str] = {}
    for node in (node for each in outline.statements if isinstance(each, ast.stmt) for node in _unguarded(each)):
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            offered = dir(sys.modules[node.module]) if node.module in sys.modules else []
            names |= {name: f"{node.module}.{name}" for name in offered}
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names |= _imported_by(node)
    own = {name for name, bindings in outline.bindings.items() if not isinstance(bindings[-1].node, IMPORTS)}
    return {name: full for name, full in names.items() if name not in own}


def _imported_by(node: ast.Import | ast.ImportFrom) -> dict[str, str]:
    """Give the full name for each name that one import binds."""
    if isinstance(node, ast.ImportFrom):
        aliases = [] if node.level else [alias for alias in node.names if alias.name != "*"]
        return {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in aliases}
    plain = [alias.name.partition(".")[0] for alias in node.names if not alias.asname]
    return {top: top for top in plain} | {alias.asname: alias.name for alias in node.names if alias.asname}


def _unguarded(statement: ast.stmt) -> Iterator[ast.AST]:
    """Yield a statement's nodes, apart from annotations and code that has a fallback."""
    waiting: list[ast.AST] = [statement]
    for node in waiting:
        yield node
        if not _is_guard(node):
            annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
            waiting += [child for child in ast.iter_child_nodes(node) if child not in annotations]


def _is_guard(node: ast.AST) -> bool:
    if isinstance(node, ast.Try):
        caught = " ".join(ast.unparse(handler.type) if handler.type else "Exception" for handler in node.handlers)
        return bool(CATCHES_ABSENCE.search(caught))
    return isinstance(node, ast.If | ast.IfExp) and bool(FEATURE_TEST.search(ast.unparse(node.test)))


def _bound_in(statement: ast.stmt) -> set[str]:
    """Give the parameters and variables, which hide an import of the same name."""
    parameters = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return parameters | {node.id for node in names if isinstance(node.ctx, ast.Store)}


def _dotted(node: ast.expr, imports: dict[str, str]) -> str | None:
    """Give the full name that `np.linalg.norm` or an imported `batched` stands for."""
    if not isinstance(getattr(node, "ctx", None), ast.Load):
        return None
    if isinstance(node, ast.Attribute):
        owner = _dotted(node.value, imports)
        return owner and f"{owner}.{node.attr}"
    return imports.get(node.id) if isinstance(node, ast.Name) else None
