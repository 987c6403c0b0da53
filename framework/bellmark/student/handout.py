"""Writes what a student downloads: stubs, a README, and a checker that needs no other copy of Bellmark."""

import ast
import hashlib
import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import yaml

from bellmark.errors import InputError
from bellmark.exercise.allowed import distribution_in
from bellmark.exercise.assignment import Assignment
from bellmark.exercise.choice import FOLDER_FILE
from bellmark.exercise.markdown import CellPicture, cells_in
from bellmark.exercise.statements import defined_by, first_line
from bellmark.exercise.suite import Exercise, Suite
from bellmark.files import write_whole
from bellmark.student import requirements
from bellmark.student.archive import HANDED_OUT, write_zip
from bellmark.student.machine import MACHINE_FILE, this_machine
from bellmark.student.setup_cell import SETUP, equipped
from bellmark.student.shipment import Shipment, ship
from bellmark.student.template import filled
from bellmark.student.workspace import KIT, SUITE_FILE
from bellmark.text import listed

# The digest of each file as it was handed out, which tells it from one that somebody has worked on.
MANIFEST = f"{KIT}/manifest.json"
SHOW = "| `python check.py show {name}` | draws what your code does (first: `pip install matplotlib`) |\n"
INTRO = """Run the first cell: this notebook needs no other file. Then, for each exercise, write your code, run its
cell, and run the `check` below it. `hint("NAME")` gives a hint."""
HANDING_IN = """## Handing in

Restart, run all cells, and read the result below. Then save this notebook, and hand in its `.ipynb` file.
On Colab, get it with File > Download > Download .ipynb."""
WHERE = """Open `{book}` in your editor or in Jupyter (`pip install jupyterlab`, `jupyter lab`), or upload it to Colab,
Kaggle or a JupyterHub.
"""
IN_DOCSTRINGS = "Replace each `raise NotImplementedError` with your code. Each docstring states its whole task."
IN_FILES = "Write your answers in the files below."
NEEDS_ITS_FOLDER = (
    "The cases and files are too large to go inside {book}, so it does not work alone: "
    "on Colab, students upload the handout's zip too. Its first cell tells them so."
)
PYTHON = "{}.{}".format(*sys.version_info)


class _Cell(NamedTuple):
    # "markdown" or "code".
    kind: str
    text: str


def handout_files(suite: Suite, assignment: Assignment, notebook: bool = False) -> dict[str, bytes]:
    """Give a handout's files, by their relative POSIX paths. With `notebook`, the stubs are a notebook's cells."""
    if undecided := [question for task in assignment.tasks for question in task.definition.undecided]:
        raise InputError("\n".join(["Nothing was written, because something has to be decided first.", *undecided]))
    suite = _without_notes_for_staff(suite)
    shipment = ship(suite, assignment)
    # What the staff's own tests import stays a file, even beside a notebook.
    in_cells = {exercise.file for exercise in suite.exercises if notebook and exercise.observed.form != "tests"}
    book = _notebook_name(suite) if in_cells else None

    texts = _support_files(suite, assignment, shipment, book)
    if clashes := sorted(set(texts) & {*suite.stubs, *suite.files, *suite.test_files}):
        raise InputError(f"A handout needs the name {clashes[0]} for itself. Rename that module or file.")
    texts |= {file: text for file, text in suite.stubs.items() if file not in in_cells}
    if book:
        texts[book] = _notebook(suite, in_cells, assignment.attachments)
    files = {name: text.encode() for name, text in texts.items()} | suite.files | suite.test_files
    if not book:
        files = assignment.attachment_files | files

    kit = _kit(suite, assignment, shipment)
    for name in [name for name in texts if name.endswith(".ipynb")]:
        files[name], works_alone = equipped(name, files[name], kit, requirements.for_notebook(shipment))
        if not works_alone:
            assignment.refused.append(NEEDS_ITS_FOLDER.format(book=name))
    digests = {name: _digest(content) for name, content in sorted(files.items())}
    files[MANIFEST] = json.dumps(digests, indent=1).encode()
    return files | {f"{KIT}/{name}": content for name, content in kit.items()}


def _without_notes_for_staff(suite: Suite) -> Suite:
    exercises = [msgspec.structs.replace(exercise, questions=[]) for exercise in suite.exercises]
    return msgspec.structs.replace(suite, exercises=exercises, warnings=[])


def _notebook_name(suite: Suite) -> str:
    return "".join(c if c.isalnum() or c == "-" else "_" for c in suite.name) + ".ipynb"


def _support_files(suite: Suite, assignment: Assignment, shipment: Shipment, book: str | None) -> dict[str, str]:
    """Give the files that every handout has beside its stubs. `book` names its notebook, if it has one."""
    exercises_by_test = {re.sub(r"\W", "_", name): name for name in suite.wanted}
    tests = [
        f'\n\ndef test_{test}(public_cases):\n    public_cases("{name}")\n' for test, name in exercises_by_test.items()
    ]
    # A course's package lies in the hidden folder, so a small stand-in lets the student's own scripts import it.
    shipped = {name.partition("/")[0].removesuffix(".py") for name in shipment.files} - {"bellmark"}
    packages = shipped & {package.partition(".")[0] for package in suite.packages}
    return {
        **{f"{package}.py": filled("stand_in.py", package=package) for package in packages},
        "README.md": _readme(suite, assignment, book),
        "check.py": filled("check.py", metadata=requirements.for_uv(shipment), python=PYTHON),
        "test_exercises.py": filled("test_exercises.py") + "".join(tests),
        "requirements.txt": "\n".join([*requirements.for_pip(shipment), ""]),
        FOLDER_FILE: _assignment_file(assignment),
        f"{KIT}/.gitignore": "__pycache__/\nhints.json\n",
        # Git must not change line ends in the suite.
        f"{KIT}/.gitattributes": "* -text\n",
    }


def _kit(suite: Suite, assignment: Assignment, shipment: Shipment) -> dict[str, bytes]:
    """Give the files of the hidden folder: the checker, the suite, and a description of the grading machine."""
    machine = this_machine(assignment.packages, [distribution_in(line) for line in shipment.requirements])
    return shipment.files | {SUITE_FILE: suite.to_bytes(), MACHINE_FILE: msgspec.json.encode(machine, order="sorted")}


def write_handout(target: Path, files: dict[str, bytes]) -> None:
    """Write a handout to a zip or a folder. An earlier handout is replaced, unless somebody has edited its files."""
    if target.suffix.lower() == ".zip":
        write_zip(target, files, HANDED_OUT)
        return
    try:
        earlier = msgspec.json.decode((target / MANIFEST).read_bytes(), type=dict[str, str])
    except (OSError, msgspec.DecodeError):
        earlier = {}
    # The manifest could name anything, so no path that leads out of the folder is touched.
    names = [name for name in sorted(files | earlier) if not name.startswith("/") and ".." not in name.split("/")]
    present = {name: target / name for name in names if not name.startswith(KIT) and (target / name).exists()}
    for name, path in present.items():
        content = path.read_bytes()
        if content != files.get(name) and _digest(content) != earlier.get(name):
            raise InputError(f"{path} may hold somebody's work, so nothing was written. Give a new folder.")
    if earlier:
        shutil.rmtree(target / KIT)
    for path in present.values():
        path.unlink()
    for name, content in files.items():
        write_whole(target / name, content)


def _readme(suite: Suite, assignment: Assignment, book: str | None) -> str:
    pictured = [exercise.name for exercise in suite.exercises if exercise.picture]
    points = sum(exercise.points for exercise in suite.exercises) + sum(suite.by_hand.values())
    return filled(
        "README.md",
        name=suite.name,
        where=WHERE.format(book=book) if book else "",
        python=PYTHON,
        limits=_limits(suite),
        instruction=IN_DOCSTRINGS if all(exercise.task for exercise in suite.exercises) else IN_FILES,
        tasks=_task_table(suite, book),
        points=f"{points:g}",
        packages=", ".join(f"`{package}`" for package in assignment.packages),
        show=SHOW.format(name=pictured[0]) if pictured else "",
        first=suite.exercises[0].name,
    )


def _task_table(suite: Suite, book: str | None) -> str:
    """Write the README's table of exercises and of parts marked by hand. It has no empty column of tasks."""
    rows = [["exercise", "file", "points", "task"], ["---"] * 4]
    rows += [_table_row(exercise, book) for exercise in suite.exercises]
    rows += [[f"`{name}`", "(marked by hand)", f"{points:g}", ""] for name, points in suite.by_hand.items()]
    if not any(exercise.task for exercise in suite.exercises):
        rows = [row[:-1] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _table_row(exercise: Exercise, book: str | None) -> list[str]:
    """Give an exercise's row of the README's table: its name, its file, its points and its task in brief."""
    file = book if book and exercise.observed.form != "tests" else exercise.file
    task = exercise.task.partition("\n\n")[0].replace("|", "\\|").replace("\n", " ")
    return [f"`{exercise.name}`", f"`{file}`", f"{exercise.points:g}", task]


def _limits(suite: Suite) -> str:
    """State the limits: the commonest, and then the exercises that have others."""
    by_limits: dict[str, list[str]] = {}
    for exercise in suite.exercises:
        seconds, memory = exercise.limits.seconds, exercise.limits.memory_mb
        words = f"{seconds:g} {'second' if seconds == 1 else 'seconds'} and {memory} MB"
        by_limits.setdefault(words, []).append(f"`{exercise.name}`")
    usual, *others = sorted(by_limits, key=lambda words: -len(by_limits[words]))
    exceptions = "".join(f" For {listed(by_limits[words])}, it is {words}." for words in others)
    return (
        f"Your work is graded with Python {PYTHON} on Linux, and `check.py` holds it to that on any computer. "
        f"An exercise has {usual} for all its public cases together, and the same for its hidden ones.{exceptions}"
    )


def _assignment_file(assignment: Assignment) -> str:
    """Write the assignment's file for an installed Bellmark, without the staff's comments and plugins."""
    if assignment.path in assignment.plugins.all("assignments"):
        return yaml.safe_dump({"use": assignment.path.stem})
    if assignment.is_secret:
        return yaml.safe_dump({"name": assignment.name})
    settings = yaml.safe_load(assignment.path.read_bytes()) | {"name": assignment.name}
    if assignment.given.paths:
        settings["files"] = list(assignment.given.paths)
    return yaml.safe_dump({key: value for key, value in settings.items() if key != "plugins"}, sort_keys=False)


def _notebook(suite: Suite, files: set[str], attachments: dict[str, CellPicture]) -> str:
    """Write the notebook that takes the place of these stub files."""
    cells = [_Cell("markdown", f"# {suite.name}\n\n{INTRO}"), _Cell("code", SETUP)]
    points = {exercise.name: exercise.points for exercise in suite.exercises}
    programs = {suite.wanted[name]: name for name in suite.wanted.whole_files}
    for file, text in suite.stubs.items():
        if file in files:
            program = programs.get(file)
            cells += _program_cells(program, file, text, points) if program else _module_cells(text, points)
    cells += [_Cell("markdown", HANDING_IN), _Cell("code", "check()")]
    notebook = {
        "cells": [_as_saved(cell, number, attachments) for number, cell in enumerate(cells) if cell.text.strip()],
        "metadata": {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _program_cells(name: str, file: str, text: str, points: dict[str, float]) -> list[_Cell]:
    return [
        _Cell("markdown", f"### `{file}` ({points[name]:g} points)"),
        _Cell("code", f"%%writefile {file}\n{text}"),
        _Cell("code", f'check("{name}")'),
    ]


def _module_cells(text: str, points: dict[str, float]) -> list[_Cell]:
    """Split a stub file into cells: its docstring, its imports and helpers, and each exercise with its check."""
    module, lines = ast.parse(text), text.split("\n")
    cells = []
    done = 0  # how many lines are in a cell so far
    if about := ast.get_docstring(module):
        cells.append(_Cell("markdown", f"## {about}"))
        done = module.body[0].end_lineno or 0
    for node in module.body:
        name = defined_by(node)
        if name in points:
            first = first_line(node, lines)
            cells += [
                *map(_Cell._make, cells_in("\n".join(lines[done:first]))),
                _Cell("markdown", f"### `{name}` ({points[name]:g} points)"),
                _Cell("code", "\n".join(lines[first : node.end_lineno])),
                _Cell("code", f'check("{name}")'),
            ]
            done = node.end_lineno or first
    return [*cells, *map(_Cell._make, cells_in("\n".join(lines[done:])))]


def _as_saved(cell: _Cell, number: int, attachments: dict[str, CellPicture]) -> dict[str, Any]:
    """Give a cell as a notebook's file holds it."""
    source = cell.text.strip("\n").splitlines(keepends=True)
    saved = {"cell_type": cell.kind, "id": f"cell-{number}", "metadata": {}, "source": source}
    if cell.kind == "code":
        return {**saved, "execution_count": None, "outputs": []}
    own = {
        name: {each.media_type: each.data} for name, each in attachments.items() if f"attachment:{name}" in cell.text
    }
    return {**saved, "attachments": own} if own else saved


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
