"""The files that a student starts from, with what the cases demand stated in each task."""

import ast
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from bellmark.errors import InputError
from bellmark.exercise.allowed import imports_of, is_allowed
from bellmark.exercise.assignment import Assignment
from bellmark.exercise.statements import defined_by
from bellmark.exercise.suite import Exercise
from bellmark.exercise.tested import TestedExercise
from bellmark.judges.any_order import AnyOrder
from bellmark.text import listed
from bellmark.values.kinds.arrays import Tensor
from bellmark.values.kinds.objects import Instance
from bellmark.values.kinds.results import Build
from bellmark.values.kinds.tables import Table
from bellmark.values.registry import walk

CHANGEABLE = (list, dict, set, np.ndarray, Instance, Table, Tensor)
WIDTH = 100
QUOTES = '"""'


def stub_files(assignment: Assignment) -> dict[str, str]:
    """Give the text of each file that a student starts from, without the exercises of other assignments."""
    # Exercises of one file usually give the same text, which is then needed once.
    parts: dict[str, list[str]] = defaultdict(list)
    starters: dict[str, str] = {}
    for task in assignment.tasks:
        if not isinstance(task.definition, TestedExercise):
            parts[task.definition.file].append(task.definition.stub_text())
            continue
        for file, text in task.definition.stubs.items():
            if starters.setdefault(file, text) != text:
                raise InputError(f"Two exercises have different starters named {file}. Give them one, or rename one.")
    texts = {file: "\n\n".join(dict.fromkeys(each)) for file, each in parts.items()}
    _require_usable(texts, assignment)
    return starters | texts


def _require_usable(texts: dict[str, str], assignment: Assignment) -> None:
    """Refuse a stub that a handed-out file would replace, or that imports what students cannot."""
    allowed = [*assignment.packages, *assignment.given.importable, *(file.removesuffix(".py") for file in texts)]
    for file, text in texts.items():
        if file in assignment.given.paths:
            raise InputError(f"{file} is a stub, so it cannot be among the `files` too: there the staff's copy counts.")
        if lacking := [module for module in imports_of(text, "") if not is_allowed(module, allowed)]:
            advice = "List it among the assignment's `files`, or by its full name among its `packages`."
            raise InputError(f"The stubs in {file} import {lacking[0]}, which students cannot. {advice}")


def notes_on(exercise: Exercise, stub_text: str) -> Iterator[str]:
    """State what is demanded beyond the answer, so that no student is marked on a rule that they were not told."""
    observed, cases = exercise.observed, exercise.public
    changeable = (name for case in cases for name, arg in case.args.items() if _is_changeable(arg))
    kept = [name for name in dict.fromkeys(changeable) if name not in observed.arguments + observed.free]
    is_stated = "arguments unchanged" in stub_text or "unchanged" in exercise.task
    if kept and not is_stated:
        yield f"Leave {listed(f'`{name}`' for name in kept)} unchanged."
    if observed.arguments:
        yield f"Change {listed(f'`{name}`' for name in observed.arguments)} in place."
    if observed.output and observed.result:
        yield "What you print counts too."
    if observed.fresh:
        yield "Return a new value that shares no list, dict or object with the arguments or with itself."
    if isinstance(exercise.judge, AnyOrder):
        yield "The items of the answer may be in any order."
    if observed.prompts:
        yield "Your prompts count as output."
    if exercise.judge_settings.get("exact_type"):
        yield "The answer must have exactly the stated types."
    yield from exercise.rules.sentences()
    for group, seconds in exercise.group_seconds.items():
        yield f"The cases of {group!r} have {seconds:g} {'second' if seconds == 1 else 'seconds'} in all."


def with_notes(text: str, exercise: Exercise) -> str:
    """Add an exercise's notes to its task: in its docstring, or else as a comment above it."""
    if not exercise.notes:
        return text
    module, lines = ast.parse(text), text.split("\n")
    is_program = exercise.observed.form == "program"
    owner = module if is_program else next((node for node in module.body if defined_by(node) == exercise.name), None)
    sentences = " ".join(exercise.notes)
    if docstring := _extendable_docstring(owner, lines):
        _add_paragraph(sentences, docstring, lines)
    else:
        first = min(getattr(part, "lineno", 1) for part in [owner, *getattr(owner, "decorator_list", [])])
        lines.insert(first - 1, _filled(sentences, "# "))
    return "\n".join(lines)


def _extendable_docstring(owner: ast.AST | None, lines: list[str]) -> ast.stmt | None:
    """Find a docstring whose last line ends in three double quotes."""
    if not isinstance(owner, ast.Module | ast.FunctionDef | ast.ClassDef) or not ast.get_docstring(owner):
        return None
    docstring = owner.body[0]
    return docstring if lines[(docstring.end_lineno or 1) - 1].rstrip().endswith(QUOTES) else None


def _add_paragraph(sentences: str, docstring: ast.stmt, lines: list[str]) -> None:
    """Put a paragraph before a docstring's closing quotes, changing `lines` in place."""
    first, own_text = docstring.lineno - 1, "".join(lines[docstring.lineno - 1 : docstring.end_lineno])
    if "\\" in sentences and "\\" not in own_text and lines[first].lstrip().startswith(QUOTES):
        lines[first] = lines[first].replace(QUOTES, f"r{QUOTES}", 1)  # so that a pattern reads as it was written
    is_raw = lines[first].lstrip().startswith(("r", "R"))
    escaped = sentences if is_raw else sentences.replace("\\", "\\\\")
    escaped = escaped.replace(QUOTES, '\\"' * 3)
    margin, last = " " * docstring.col_offset, (docstring.end_lineno or 1) - 1
    before_quotes = lines[last].rpartition(QUOTES)[0]
    kept = [before_quotes] if before_quotes.strip() else []
    paragraph = _filled(escaped, margin)
    lines[last : last + 1] = [*kept, "", paragraph, margin + QUOTES]


def _filled(sentences: str, margin: str) -> str:
    """Wrap a paragraph, but never inside backticks, where a space may be part of a pattern."""
    joined = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), sentences)
    wrapper = textwrap.TextWrapper(WIDTH, margin, margin, break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(joined).replace("\0", " ")


def _is_changeable(value: object) -> bool:
    return any(isinstance(part, CHANGEABLE) for part in walk(value)) and not isinstance(value, Build)
