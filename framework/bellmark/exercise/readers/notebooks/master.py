"""The contents of a staff notebook, in the same form for nbgrader and for otter."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bellmark.errors import InputError

MOST_BYTES = 64 << 20
Cell = dict[str, Any]


@dataclass
class CodeCell:
    """A code cell that is not a test: with its solution, and as it is handed out."""

    solved: str
    unsolved: str
    # The id that marks its place in a student's copy.
    anchor: str = ""
    is_locked: bool = False


@dataclass
class Check:
    """A test cell."""

    name: str
    anchor: str
    # The exercise that it counts for. It has none if it is worth nothing.
    exercise: str
    weight: float
    # All of its code, and the part that students see. Either may be empty.
    code: str
    public_code: str
    # For otter: the output that was saved with it, and its `failure_message`.
    printed: str | None = None
    shown: str | None = None
    advice: str = ""


@dataclass
class Master:
    path: Path
    parts: list[CodeCell | Check] = field(default_factory=list)
    # The cells that students get.
    handed_out: list[Cell] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    # The points of each exercise, and of each question that is marked by hand.
    points: dict[str, float] = field(default_factory=dict)
    by_hand: dict[str, float] = field(default_factory=dict)
    all_or_nothing: set[str] = field(default_factory=set)
    is_otter: bool = False
    # The code that runs before each cell, to set a seed.
    seeding: str = ""
    # The files that its settings hand out, and those that they keep for grading.
    files: list[str] = field(default_factory=list)
    secret_files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def hand_out(self, cell: Cell, text: str) -> None:
        """Hand out a cell with this text, without its outputs or any picture that the text no longer shows."""
        kept = {key: value for key, value in cell.get("metadata", {}).items() if key in ("nbgrader", "tags")}
        copy: Cell = {"cell_type": cell["cell_type"], "id": f"cell-{len(self.handed_out)}", "metadata": kept}
        copy["source"] = text.splitlines(keepends=True)
        if cell["cell_type"] == "code":
            copy |= {"execution_count": None, "outputs": []}
        elif pictures := _shown_attachments(cell, text):
            copy["attachments"] = pictures
        self.handed_out.append(copy)

    def handout(self) -> str:
        metadata = {key: value for key, value in self.metadata.items() if key in ("kernelspec", "language_info")}
        notebook = {"cells": self.handed_out, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"

    def error(self, number: int, problem: str) -> InputError:
        return InputError(f"{self.path}, cell {number}: {problem}")

    def claim(self, number: int, name: str, points: Any) -> float:
        """Check that a question's name is new and that its points are a number, and give the points."""
        if name in self.points or name in self.by_hand:
            raise self.error(number, f"Two questions are named {name}. Rename one.")
        if not isinstance(points, int | float) or not 0 <= points <= 1e6:
            raise self.error(number, f"The points of {name} must be a number from 0 up, not {points!r}.")
        return float(points)


def read_cells(path: Path) -> tuple[list[Cell], dict[str, Any]]:
    """Give a notebook's cells, each with its source as one text, and its metadata."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES >> 20} MB, too large for an assignment. Clear its outputs.")
    try:
        notebook = json.loads(path.read_bytes(), strict=False)
        cells = [_tidied(cell) for cell in notebook["cells"]]
        return cells, dict(notebook.get("metadata", {}))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a whole notebook of format 4. Open it in Jupyter, and save it.") from error


def _tidied(cell: Cell) -> Cell:
    source = "".join(cell.get("source", "")).replace("\r\n", "\n")
    return {**cell, "cell_type": cell["cell_type"], "source": source, "metadata": dict(cell.get("metadata", {}))}


def _shown_attachments(cell: Cell, text: str) -> dict[str, Any]:
    return {
        name: content
        for name, content in cell.get("attachments", {}).items()
        if f"attachment:{name}" in text or f"attachment:{name.replace(' ', '%20')}" in text
    }
