"""Finds the top-level statements that an exercise needs, and the errors among them that may have cost it marks."""

import ast
import re
from functools import lru_cache
from pathlib import PurePosixPath

from bellmark.cases.case import Raised
from bellmark.intake.source import FileOutline
from bellmark.marking.doubts.evidence import Evidence
from bellmark.parsing import Broken, Statement, names

UNDEFINED = re.compile(r"(?:name|has no attribute) '(\w+)'")


@lru_cache(32)
def outline_of(code: bytes) -> FileOutline:
    """Outline a file once, however many exercises ask about it."""
    return FileOutline(code.decode(errors="replace"))


def needed_statements(evidence: Evidence) -> dict[str, list[Statement]]:
    """Give the top-level statements that the exercise needs, in its file and in the student's modules."""
    files = evidence.submission.files
    home = evidence.submission.home(evidence.exercise)
    if home not in files:
        return {}
    used = {home: _needed_in_home(evidence, outline_of(files[home]))}
    if len(files) == 1:
        return used
    wanted = {evidence.exercise.name}
    pending = [home]
    for file in pending:  # the list grows as imports are followed
        modules = set(outline_of(files[file]).star_imports)
        for statement in used[file]:
            wanted |= names.words(statement)
            modules |= names.imported_modules(statement)
        for other in files:
            if other not in used and other.endswith(".py") and PurePosixPath(other).stem in modules:
                used[other] = names.needed(outline_of(files[other]).statements, wanted)
                pending.append(other)
    return used


def _needed_in_home(evidence: Evidence, outline: FileOutline) -> list[Statement]:
    """Give the statements that the exercise needs in the file that holds its answer."""
    exercise = evidence.exercise
    if exercise.tests:
        answers = exercise.answers or (exercise.hidden_tests or exercise.tests).names
        distinct = {id(statement): statement for answer in answers for statement in outline.needed(answer)}
        return sorted(distinct.values(), key=lambda statement: statement.lineno)
    return outline.statements if exercise.name in evidence.submission.whole_files else outline.needed(exercise.name)


def costly_errors(evidence: Evidence) -> list[Raised]:
    """Give the errors of the top-level statements that failed on loading, and that the exercise needed."""
    if not evidence.faults:
        return []
    needed, undefined = needed_statements(evidence), _undefined_names(evidence)
    read = {name for statements in needed.values() for statement in statements for name in names.words(statement)}
    missed = undefined & {*read, evidence.exercise.name}

    def was_needed(file: str, line: int) -> bool:
        there = [each for each in outline_of(evidence.submission.files[file]).statements if each.lineno == line]
        if imports := [each for each in there if isinstance(each, names.IMPORTS)]:
            # An import cost nothing unless a name was then missing.
            imported = {binding.name for each in imports for binding in names.bindings(each)}
            return bool(missed) and ("*" in imported or not imported.isdisjoint(missed))
        return any(each.lineno == line and not isinstance(each, Broken) for each in needed[file])

    return [fault.raised for fault in evidence.faults if fault.file in needed and was_needed(fault.file, fault.line)]


def imported_modules(evidence: Evidence) -> set[str]:
    """Give the top-level name of each module that the student's files import, anywhere in them."""
    files = (outline_of(code) for name, code in evidence.submission.files.items() if name.endswith(".py"))
    sound = (statement for file in files for statement in file.statements if not isinstance(statement, Broken))
    modules: list[str] = []
    for node in (part for statement in sound for part in ast.walk(statement)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules.append(node.module or "")
    return {module.partition(".")[0] for module in modules}


def _undefined_names(evidence: Evidence) -> set[str]:
    """Give the names that any error says are missing, and the exercise's own if it was not found."""
    errors = [*evidence.raised, *evidence.hidden_raised, *(fault.raised for fault in evidence.faults)]
    found = {match[1] for error in errors if (match := UNDEFINED.search(error.message))}
    return found | {evidence.exercise.name} if evidence.result.status == "missing" else found
