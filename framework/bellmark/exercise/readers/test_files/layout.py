"""Reads the files of one exercise: its solution, its starter, and its tests with their helpers."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bellmark.exercise.given import Given
from bellmark.exercise.readers.test_files.belongings import code_used, source_of
from bellmark.files import files_in
from bellmark.intake.source import decode

# These may lie in the solution's or the starter's folder, but are not the student's modules.
TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")


class Places(NamedTuple):
    """What an assignment file says of an exercise. All the paths exist."""

    # The assignment file's folder.
    home: Path
    tests: list[Path]
    hidden_tests: list[Path]
    solution: Path
    starter: Path | None
    # Changed lines of the solution that are right too.
    equivalents: list[str]


class FileLayout:
    def __init__(self, places: Places, given: Given) -> None:
        """Read the files. Those of the starter's that the student does not hand in are added to `given`."""
        self.places, self._given = places, given
        self.tests = list(dict.fromkeys([*places.tests, *places.hidden_tests]))
        # The folder that the tests' files are named from.
        self.root = Path(os.path.commonpath([places.home, *(path.parent for path in self.tests)]))
        # The code of the student's modules, by relative path.
        self.solution = {
            file: source_of(path) for file, path in files_in(places.solution).items() if self._is_module(file, path)
        }
        starter = files_in(places.starter) if places.starter else {}
        self.starter = {file: decode(starter[file].read_bytes()) for file in self.solution if file in starter}
        others = {file: path for file, path in starter.items() if file not in self.solution}
        given.paths = {file: path for file, path in others.items() if not TEST_FILE.search(file)} | given.paths
        # The code of all the tests and their helpers.
        self.code = {path: source_of(path) for path in self.code_used(self.tests, source_of)}

    def code_used(self, tests: list[Path], read: Callable[[Path], str]) -> list[Path]:
        """Give some test files with their helpers. `read` gives a file's code."""
        modules = {module_name(file) for file in (*self.solution, *self._given.paths) if file.endswith(".py")}
        return code_used(tests, self.root, read, modules)

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def _is_module(self, file: str, path: Path) -> bool:
        is_test = path in self.tests or TEST_FILE.search(file)
        return file.endswith(".py") and not is_test and file not in self._given.paths


def module_name(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
