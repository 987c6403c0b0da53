"""Tells nbgrader's and otter's notebooks from other assignments."""

import re
from pathlib import Path

from bellmark.exercise.readers.notebooks import nbgrader, otter
from bellmark.exercise.readers.notebooks.master import read_cells


def staff_notebooks(path: Path) -> list[Path]:
    """Give the notebook at `path`, or those in that folder, if they were written for nbgrader or otter."""
    files = sorted(path.glob("*.ipynb")) if path.is_dir() else [path]
    return list(filter(_is_staff_notebook, files))


def _is_staff_notebook(path: Path) -> bool:
    if path.suffix.lower() != ".ipynb" or path.name.startswith("."):
        return False
    cells, _ = read_cells(path)
    is_solution_file = any(re.search(r"from bellmark import .*\bexercise\b", cell["source"]) for cell in cells)
    return not is_solution_file and (otter.is_otter(cells) or nbgrader.is_nbgrader(cells))
