"""Finds the place of each test in a student's notebook, and so which of their cells run before it."""

import itertools
import re
from typing import Any, NamedTuple

from bellmark.intake.notebook import ANCHOR
from bellmark.tester.material import StaffCell, StaffNotebook

CHECK = re.compile(r"""(?:grader\.)?check\(\s*["']([^"']+)["']""")
# The lines that otter adds to a notebook. They are skipped, since otter may not be installed.
OTTER_LINE = re.compile(r"import otter\b|from otter\b|grader *[.=]")


class Placed(NamedTuple):
    cell: StaffCell
    # The line of the student's script at which the cell belongs.
    line: int
    # False if the student has deleted it.
    is_present: bool


class StudentScript:
    """The file that was made from a student's notebook."""

    def __init__(self, text: str, cells: list[tuple[int, str]]) -> None:
        self.lines = text.split("\n")
        self.end = len(self.lines) + 1
        # For the first line of each cell, the line after its last.
        self.cells = dict(itertools.pairwise([*(first for first, _ in cells), self.end]))
        self._texts = {first: _bare(self.lines[first - 1 : end - 1]) for first, end in self.cells.items()}
        self._anchors: dict[str, list[int]] = {}
        for first, end in self.cells.items():
            for line in self.lines[first - 1 : end - 1]:
                if line.startswith(ANCHOR):
                    self._anchors.setdefault(line.removeprefix(ANCHOR), []).append(first)
        self._checks: dict[str, list[int]] = {}
        for number, line in enumerate(self.lines, 1):
            if check := CHECK.match(line):
                self._checks.setdefault(check[1], []).append(number)

    def places(self, cell: StaffCell, is_otter: bool) -> list[int]:
        """Give the lines at which a staff cell is found: by its anchor, or else by its `check` call or its text."""
        if cell.anchor in self._anchors:
            return self._anchors[cell.anchor]
        return self._checks.get(cell.anchor, []) if is_otter else self.copies(cell)

    def copies(self, cell: StaffCell) -> list[int]:
        """Give the first lines of the student's cells that are the same as a cell that was handed out."""
        wanted = _bare(cell.handed_out.split("\n"))
        return [first for first, text in self._texts.items() if text == wanted] if wanted else []


def steps_for(notebook: StaffNotebook, text: str, cells: list[tuple[int, str]]) -> dict[str, list[Any]]:
    """Give the steps to run on the student's side before each test, by the test's name.

    A step is the staff's own code, or the first line and the end of a stretch of the student's. Tests with the same
    anchor run one after another, so only the first of them has steps.
    """
    script = StudentScript(text, cells)
    placed = _placed(notebook, script)
    skipped = _otter_lines(script) if notebook.is_scoped else _replaced_lines(script, placed)
    steps: dict[str, list[Any]] = {}
    due: list[Any] = []
    next_line, last_anchor = 1, None
    for cell, line, _ in placed:
        due += _stretches(script, next_line, line, skipped, notebook.seeding)
        next_line = max(next_line, line)
        if cell.given and (cell.test or line not in script.copies(cell)):
            due.append(cell.given)
        if cell.test and cell.anchor != last_anchor:
            steps[cell.test] = due
            due, last_anchor = [], cell.anchor
    return steps


def _placed(notebook: StaffNotebook, script: StudentScript) -> list[Placed]:
    """Place each staff cell that has an anchor, working up from the end.

    A cell that was deleted belongs just before the next one. Of several copies, the last before the next cell counts.
    """
    placed, line = [], script.end
    for cell in reversed([cell for cell in notebook.cells if cell.anchor]):
        places = script.places(cell, notebook.is_scoped)
        if places:
            line = max([place for place in places if place <= line] or places)
        placed.append(Placed(cell, line, bool(places)))
    return placed[::-1]


def _otter_lines(script: StudentScript) -> set[int]:
    return {number for number, line in enumerate(script.lines, 1) if OTTER_LINE.match(line)}


def _replaced_lines(script: StudentScript, placed: list[Placed]) -> set[int]:
    """Give the lines of the student's copies of the tests, and of the locked cells that they have changed."""
    firsts = []
    for cell, line, is_present in placed:
        is_changed_locked_cell = cell.given and line not in script.copies(cell)
        if is_present and (cell.test or is_changed_locked_cell):
            firsts.append(line)
        if cell.test:
            firsts += script.copies(cell)
    return {line for first in firsts for line in range(first, script.cells[first])}


def _stretches(script: StudentScript, first: int, end: int, skipped: set[int], seeding: str) -> list[Any]:
    """Give the steps that run the lines from `first` up to `end`, with the `seeding` code before each cell."""
    stretches: list[Any] = []
    for line in range(first, end):
        if seeding and line in script.cells:
            stretches.append(seeding)
        if line in skipped:
            continue
        if stretches and isinstance(stretches[-1], list) and stretches[-1][1] == line:
            stretches[-1][1] += 1
        else:
            stretches.append([line, line + 1])
    return stretches


def _bare(lines: list[str]) -> str:
    return "\n".join(line.rstrip() for line in lines if line.strip() and not line.startswith(ANCHOR))
