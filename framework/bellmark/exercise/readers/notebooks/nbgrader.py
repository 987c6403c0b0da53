"""nbgrader's source notebooks: cells with `nbgrader` metadata, and regions between BEGIN and END lines."""

import re
from typing import Any

from bellmark.exercise.readers.notebooks.master import Cell, Check, CodeCell, Master
from bellmark.exercise.readers.notebooks.regions import UnpairedRegion, without_regions

CODE_STUB, TEXT_STUB = "# YOUR CODE HERE\nraise NotImplementedError()", "YOUR ANSWER HERE"
AUTOTEST = re.compile(r"(?m)^\s*#+\s*(HASHED\s+)?AUTOTEST\b")


def is_nbgrader(cells: list[Cell]) -> bool:
    return any(isinstance(cell["metadata"].get("nbgrader"), dict) for cell in cells)


def read(master: Master, cells: list[Cell]) -> None:
    for number, cell in enumerate(cells, 1):
        try:
            _read_cell(master, number, cell)
        except UnpairedRegion as problem:
            raise master.error(number, str(problem)) from None


def _read_cell(master: Master, number: int, cell: Cell) -> None:
    settings = cell["metadata"].get("nbgrader")
    settings = settings if isinstance(settings, dict) else {}
    source, name, is_code = cell["source"], str(settings.get("grade_id") or ""), cell["cell_type"] == "code"
    is_solution, is_task = bool(settings.get("solution")), settings.get("task")
    is_graded = bool(settings.get("grade") or is_task)
    is_test = is_graded and is_code and not is_solution and not is_task
    handed_out = _handed_out(source, CODE_STUB if is_code else TEXT_STUB, is_solution)
    if problem := _problem(source, name, settings, is_test):
        raise master.error(number, problem)
    master.hand_out(cell, handed_out)
    points = master.claim(number, name, settings.get("points", 0)) if is_graded else 0
    if points and is_test:
        master.points[name] = points
    elif points:
        master.by_hand[name] = points
    if is_test:
        master.parts.append(Check(name, name, name if points else "", points, source, handed_out))
    elif is_code:
        is_locked = bool(settings.get("locked")) and not is_solution and handed_out == source
        master.parts.append(CodeCell(source, handed_out, name, is_locked))


def _problem(source: str, name: str, settings: dict[str, Any], is_test: bool) -> str | None:
    """Say why a cell cannot be used, if it cannot."""
    is_graded = settings.get("grade") or settings.get("task")
    if "checksum" in settings and "YOUR CODE HERE" in source and "BEGIN SOLUTION" not in source:
        return "This is the students' version. Give the notebook in nbgrader's `source` folder."
    if is_graded and not re.fullmatch(r"[\w-]+", name):
        return f"A graded cell needs an id of letters, digits and dashes, not {name!r}."
    if is_test and AUTOTEST.search(source):
        return f"{name} uses AUTOTEST. Write it out first: nbgrader generate_assignment --source_with_tests"
    if not is_graded and _without(source, "HIDDEN TESTS") != source:
        return "It has hidden tests, but is not a cell of autograder tests, so they would never run. Make it one."
    return None


def _handed_out(source: str, stub: str, is_solution: bool) -> str:
    text = _without(source, "SOLUTION", stub)
    if is_solution and text == source:  # the whole cell is the solution
        return stub
    return _without(_without(text, "HIDDEN TESTS"), "MARK SCHEME")


def _without(text: str, region: str, stub: str = "") -> str:
    """Cut out the regions of one kind. nbgrader finds their markers anywhere in a line, as in `=== END SOLUTION ===`.

    A comment in lower case counts too. It is a slip, and ignoring it would hand out a solution.
    """
    marker = rf"(BEGIN|END) {region}|^\s*#+\s*(?i:(begin|end)\s+{region})\b"
    return without_regions(text, region, marker, lambda line: stub)
