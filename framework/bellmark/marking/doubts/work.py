"""Finds the parts of a student's work that were not run, though they may be the answer or be needed by it."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import PurePosixPath

from bellmark.cases.case import Raised
from bellmark.intake.source import FileOutline, gist
from bellmark.marking.doubts.causes import costly_errors, needed_statements, outline_of
from bellmark.marking.doubts.evidence import Evidence
from bellmark.marking.result import earned
from bellmark.parsing import Broken, Statement, magics, names
from bellmark.parsing.newer import is_newer
from bellmark.text import one_line

UNDEFINED = re.compile(r"name '(\w+)' is not defined")
BY_HAND = "Staff: read it, and mark it by hand."


def doubt(evidence: Evidence) -> str | None:
    """Say what in the work may earn the marks that were lost, and what to do about it."""
    return next(map(one_line, _reasons(evidence)), None)


def _reasons(evidence: Evidence) -> Iterator[str]:
    """Give each reason for doubt, the most telling first."""
    name, submission, result = evidence.exercise.name, evidence.submission, evidence.result
    home = submission.home(evidence.exercise)
    if rivals := submission.rivals.get(name):
        yield f"The version of {name} in {home} earns {earned(result)}, but another may be in {rivals}."
    if lead := submission.leads.get(name):
        yield f"{lead} {BY_HAND}"
    if home not in submission.files:
        return
    used = needed_statements(evidence) if _may_have_unrun_code(evidence, home) else {home: []}
    yield from _newer_syntax(evidence, used)
    tests = evidence.exercise.tests
    if not tests and name in submission.whole_files:
        return  # a program is run whole, so nothing of it was skipped
    # A notebook's tests each run at their own cell, so it may rightly use one name for several things.
    if not (tests and tests.notebook):
        yield from _shadowed(evidence, home, used[home])
    yield from _stopped_statements(evidence, used)
    yield from _failed_statements(evidence)
    yield from _undefined_names(evidence, home)


def _may_have_unrun_code(evidence: Evidence, home: str) -> bool:
    """Say whether any statement was skipped, broken or replaced. If none was, it is no matter which are needed."""
    outline = outline_of(evidence.submission.files[home])
    if evidence.skipped or outline.star_imports or any(len(bound) > 1 for bound in outline.bindings.values()):
        return True
    others = [outline_of(code) for name, code in evidence.submission.files.items() if name.endswith(".py")]
    return any(isinstance(statement, Broken) for each in [outline, *others] for statement in each.statements)


def _newer_syntax(evidence: Evidence, used: dict[str, list[Statement]]) -> Iterator[str]:
    """Report the needed statements that only a later Python can read."""
    here = f"{sys.version_info.major}.{sys.version_info.minor}"
    for file, statements in used.items():
        for statement in statements:
            if isinstance(statement, Broken) and is_newer(statement.source):
                place = evidence.submission.place(file, statement.error.lineno or statement.lineno)
                yield (
                    f"{place} has syntax of a later Python than the grading machine's, which is {here}. "
                    f"Write it so that Python {here} can read it. Staff: grade with a later Python, or mark it by hand."
                )


def _shadowed(evidence: Evidence, home: str, used: list[Statement]) -> Iterator[str]:
    """Report a name that has several different definitions, of which only the last was marked."""
    submission, exercise = evidence.submission, evidence.exercise.name
    outline = outline_of(submission.files[home])
    helpers = [statement.name for statement in used if isinstance(statement, names.DEFINITIONS)]
    for name in dict.fromkeys([exercise, *helpers]):
        if lines := _replacement(outline, name) or _replacement_by_star(evidence, outline, name):
            earlier, later = (submission.place(home, line) for line in lines)
            yield f"{name} is defined at {earlier}, and replaced at {later}. Keep only the one that you mean. {BY_HAND}"


def _replacement(outline: FileOutline, name: str) -> tuple[int, int] | None:
    """Give the line of a definition that never counts, and the line of the one that replaces it."""
    # Definitions under an `if` or a `try` are alternatives, so only unconditional ones replace one another.
    versions = [each for each in outline.bindings.get(name, []) if each.node is each.statement]
    written = [each for each in versions if each.kind != "import" and not names.is_placeholder(each.node)]
    if not written or len(versions) == 1:
        return None
    last = versions[-1]
    if names.is_placeholder(last.node) and not _is_none(last.node):  # The loader passes over a copy of the stub.
        last = written[-1]
    if last.kind == "assignment" and name in names.loads(last.node):  # `f = cache(f)` builds on what was there.
        return None
    earlier = [
        each for each in written if gist(each.node) != gist(last.node) and not names.is_starting_point(each.node)
    ]
    return (earlier[-1].node.lineno, last.node.lineno) if earlier else None


def _is_none(node: Statement) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign) and ast.unparse(node).endswith("None")


def _replacement_by_star(evidence: Evidence, outline: FileOutline, name: str) -> tuple[int, int] | None:
    """Give the line of a definition and of a later star import that replaces it, as one from the file of stubs may."""
    own = [each.node for each in outline.started(name) if each.kind != "import"]
    if not own:
        return None
    for file, code in evidence.submission.files.items():
        line = outline.star_imports.get(PurePosixPath(file).name.removesuffix(".py"), 0)
        if line > own[-1].lineno and name in outline_of(code).bindings:
            return own[-1].lineno, line
    return None


def _stopped_statements(evidence: Evidence, used: dict[str, list[Statement]]) -> Iterator[str]:
    """Report the needed statements that crashed, or ran out of time or memory, while the file was loaded."""
    name = evidence.exercise.name
    for file, statements in used.items():
        for statement in statements:
            if accident := evidence.skipped.get(f"{file}:{statement.lineno}"):
                place = evidence.submission.place(file, statement.lineno)
                yield f"{name} needs {place}, which was skipped because it {accident.what}. {BY_HAND}"


def _failed_statements(evidence: Evidence) -> Iterator[str]:
    """Report the needed statements that failed here for lack of a notebook, a keyboard or memory."""
    for error in costly_errors(evidence):
        needs_a_notebook = "'await' outside" in error.message or "'get_ipython'" in error.message
        if needs_a_notebook or error.kind in ("EOFError", "MemoryError"):
            place = evidence.submission.place(error.frames[0].file, error.frames[0].line) if error.frames else "a line"
            yield f"{evidence.exercise.name} needs {place}, which cannot run here ({error.kind}). {BY_HAND}"


def _undefined_names(evidence: Evidence, home: str) -> Iterator[str]:
    """Report the names that were missing here, but that the student had in their own script or notebook."""
    submission = evidence.submission
    outline = outline_of(submission.files[home])
    at_loading = _missing_in(costly_errors(evidence))
    missing = at_loading | _missing_in([*evidence.raised, *evidence.hidden_raised])
    if evidence.result.status == "missing" and not at_loading:
        missing.add(evidence.exercise.name)
    # A hidden case's error may reveal its input, so a name is shown only if the student's file has it.
    for name in sorted(missing):
        for binding in outline.started(name):
            place = submission.place(home, binding.node.lineno)
            if _is_main_guard(binding.statement):
                yield f'{name} is set at {place}, under `if __name__ == "__main__"`, which is not run. {BY_HAND}'
            elif name in at_loading and _is_in_later_cell(evidence, home, binding):
                yield f"{name} is used above {place}, where it is set. Cells are run from top to bottom. {BY_HAND}"
    magic = magics.UNFOLLOWED.search(submission.files[home].decode(errors="replace"))
    if magic and missing:
        yield f"A name is missing that %{magic[1]} may define, and that magic is not run here. {BY_HAND}"


def _missing_in(errors: list[Raised]) -> set[str]:
    """Give the names that NameErrors say are not defined."""
    return {found[1] for error in errors if (found := UNDEFINED.match(error.message))}


def _is_in_later_cell(evidence: Evidence, home: str, binding: names.Binding) -> bool:
    """Say whether a notebook sets a name in a cell below one that failed for lack of it."""
    starts = [first for first, _ in evidence.submission.cells.get(home, [])]
    uses = [
        fault.line for fault in evidence.faults if fault.file == home and binding.name in _missing_in([fault.raised])
    ]
    return any(use < start <= binding.node.lineno for use in uses for start in starts)


def _is_main_guard(statement: Statement) -> bool:
    return isinstance(statement, ast.If) and "__name__" in names.loads(statement.test)
