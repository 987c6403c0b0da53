"""Reads a student's own folder: the work in it, the files that each exercise uses, and where they lie on disk."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from pathlib import PurePosixPath as Place

from bellmark.exercise.suite import Exercise
from bellmark.intake.gather import CODE, ENVIRONMENT
from bellmark.intake.nodes import Node, Unreadable, on_disk
from bellmark.intake.source import WORD
from bellmark.intake.submission import Submission, Wanted
from bellmark.intake.work import read_attempts
from bellmark.student.archive import PACKED, is_marked

MOST_FOLDERS = 300
IMPORTS_BY_NAME = re.compile(r"\b(import_module|__import__|exec|run_path|spec_from_file_location)\(")
READS_FILES = re.compile(r"\b(open|load|loadtxt|genfromtxt|fromfile|read_\w+)\(")


def read_own(path: Path, wanted: Wanted) -> Submission:
    """Read the work at a path on the student's own computer."""
    name = path.resolve().name if path.is_dir() else path.stem
    return read_attempts([[root_of(path)]], wanted, name)


def root_of(path: Path) -> Node:
    """Give the node of the work. Beside loose code, the zips that `pack` wrote are old copies, and are left out."""
    packed = [os.path.realpath(file) for file in path.glob("*.zip") if is_marked(file, PACKED)]
    if packed and any(CODE.search(file.name) for file in files_in(path)):
        return on_disk(path, exclude=packed)
    return on_disk(path)


def folders_in(path: Path) -> Iterator[tuple[Path, list[Node]]]:
    """Give each folder with its files, nearest first. Hidden files, caches and virtual environments are left out."""
    waiting = [(path, on_disk(path))]
    for folder, node in waiting:
        with contextlib.suppress(Unreadable):
            inside = [child for child in node.listing() if not child.is_clutter]
            if folder == path or not ENVIRONMENT & {child.name for child in inside}:
                yield folder, [child for child in inside if child.open]
                waiting += [(folder / child.name, child) for child in inside if child.children]
                del waiting[MOST_FOLDERS:]


def files_in(path: Path) -> Iterator[Path]:
    """Give each file of the work, or the path itself if that is a file."""
    if path.is_file():
        yield path
    yield from (folder / file.name for folder, files in folders_in(path) for file in files)


def used_by(exercise: Exercise, work: Submission) -> dict[str, bytes]:
    """Give the exercise's file, the modules that it may import and the data that it may read, by their paths."""
    home = work.home(exercise)
    used = [home] if home in work.files else []
    if exercise.tests:
        tested = {Place(module.file).name for module in exercise.tests.modules.values()}
        used += [file for file in work.files if Place(file).name in tested and file != home]
    for file in used:  # the list grows as imports are followed
        if file.endswith(".py"):
            text = work.files[file].decode(errors="replace")
            used += [other for other in _may_use(text, work) if other not in used]
    return {file: work.files[file] for file in used}


def _may_use(code: str, work: Submission) -> Iterator[str]:
    """Give the files that some code may import or read. In doubt, a file counts."""
    import_lines = re.findall(r"(?m)^(?=.*\bimport\b)(?:.*import\s*\([^)]*|.*)", code.replace("\\\n", " "))
    imported = set(WORD.findall(" ".join(import_lines)))
    may_import_any, may_read_any = IMPORTS_BY_NAME.search(code), READS_FILES.search(code)
    for file in work.files:
        place = Place(file)
        if place.suffix == ".py":
            if may_import_any or imported.intersection(place.with_suffix("").parts):
                yield file
        elif may_read_any or place.name in code:
            yield file


def real_file(path: Path, file: str) -> Path | None:
    """Find a file of the work on disk. Give None if it was renamed, unpacked or made from a notebook."""
    parts = Place(file).parts
    return next((found for found in files_in(path) if found.parts[-len(parts) :] == parts), None)


def place_in(path: Path, work: Submission, file: str, line: int | None) -> str:
    """Write a `file:line` that an editor's terminal can open from the current folder, or else name the cell."""
    if file in work.cells:
        return work.place(file, line or 2)  # the first cell starts on line 2
    real = real_file(path, file)
    shown = nearby(real) if real else file
    return f"{shown}:{line}" if line else shown


def nearby(path: Path) -> str:
    """Write a path relative to the current folder, if it lies inside that."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
