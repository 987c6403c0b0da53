"""Makes an exercise of each test cell of an nbgrader notebook, and of each question of an otter notebook."""

import ast
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from bellmark.errors import GraderError, InputError
from bellmark.exercise.allowed import imports_of
from bellmark.exercise.given import Given
from bellmark.exercise.readers.notebooks import nbgrader, otter
from bellmark.exercise.readers.notebooks.master import Check, CodeCell, Master, read_cells
from bellmark.exercise.readers.notebooks.staff_copy import parsed, staff_notebook
from bellmark.exercise.readers.test_files.belongings import code_used, data_named, is_named_in, source_of
from bellmark.exercise.tested import CountedTest, TestedExercise, judging_methods, require_sound, verdict_in
from bellmark.files import files_in
from bellmark.intake.notebook import from_notebook, python_of
from bellmark.intake.submission import Submission
from bellmark.modules import locate
from bellmark.parsing import names, syntax_error
from bellmark.sandbox.serving import NOTEBOOK
from bellmark.tester import shims
from bellmark.tester.material import StudentModule, Tests
from bellmark.tester.placing import steps_for
from bellmark.tester.plain import STARTING_SECONDS, PlainRun, run_plainly

# A notebook may import these, but its marks do not depend on them.
TOOL_PACKAGES = "otter", "nbgrader", "IPython", "ipywidgets", "bellmark", "pytest", *shims.PACKAGES
PLOTS = re.compile(r"%matplotlib|\.plot\b|\.hist\(")
# A link or a picture, in Markdown or in HTML.
LINK = re.compile(r"""\]\(<?([^)>]+?)>?(?: "[^"]*")?\)|\b(?:src|href)=["']([^"']+)""")
LONGEST_LINK = 200


class Runs(NamedTuple):
    """A notebook's public tests or all its tests, and how they go in plain Python."""

    tests: Tests
    solved: PlainRun
    unstarted: PlainRun


class StaffNotebookFile:
    """What the questions of one notebook share."""

    def __init__(self, path: Path, given: Given) -> None:
        """Read the notebook. The files that students need beside it are added to `given`."""
        cells, metadata = read_cells(path)
        self.master, self._given = Master(path, metadata=metadata), given
        language = str(dict(metadata.get("kernelspec") or {}).get("language") or "python")
        if not language.lower().startswith("python"):
            raise InputError(f"{path} is a notebook for {language}. Bellmark marks Python only.")
        if otter.is_otter(cells):
            otter.read(self.master, cells)
        elif nbgrader.is_nbgrader(cells):
            nbgrader.read(self.master, cells)
        else:
            raise InputError(f"{path} has neither nbgrader's graded cells nor otter's `# BEGIN QUESTION` cells.")
        self.home = f"{path.stem}_ipynb.py"
        self.stub = self.master.handout()
        self._codes = [part for part in self.master.parts if isinstance(part, CodeCell)]
        self._checks = [part for part in self.master.parts if isinstance(part, Check)]
        for check in self._checks:
            if error := syntax_error(python_of(check.code)):
                raise InputError(f"{path}: The test {check.name} is not valid Python: {error.msg}.")
        given.paths = self._public_files() | given.paths
        self._runs: dict[bool, Runs] = {}

    @cached_property
    def packages(self) -> list[str]:
        """The installed packages that the notebook imports. Students may import them too."""
        code = [*(python_of(each.solved) for each in self._codes), *(python_of(each.code) for each in self._checks)]
        code += [source_of(path) for path in self._given.paths.values() if path.suffix == ".py"]
        modules = {name for text in code if not syntax_error(text) for name in imports_of(text, "", optional=True)}
        found = {name.partition(".")[0] for name in modules}
        if any(PLOTS.search(each.solved) for each in self._codes):
            found.add("matplotlib")
        own = {path.stem for path in self.master.path.parent.iterdir()}
        return sorted(name for name in found - {"", *sys.stdlib_module_names, *TOOL_PACKAGES, *own} if locate(name))

    @cached_property
    def secret_data(self) -> dict[str, Path]:
        """The files that only the hidden tests use."""
        files = self._used_by([python_of(check.code) for check in self._checks]) | self._listed(
            self.master.secret_files
        )
        return {name: path for name, path in files.items() if name not in self._given.paths}

    def work(self, solved: bool, edits: Mapping[str, str] | None = None) -> Submission:
        """Give the solved or the blank notebook as a submission. `edits` maps cells' code to its replacement."""

        def source(part: CodeCell | Check) -> str:
            if isinstance(part, Check):
                return ""
            return (edits or {}).get(python_of(part.solved), part.solved) if solved else part.unsolved

        cells = [
            {"cell_type": "code", "metadata": {"nbgrader": {"grade_id": part.anchor}}, "source": source(part)}
            for part in self.master.parts
        ]
        script = from_notebook(json.dumps({"cells": cells}), self.master.path.name)
        files = {name: text.encode() for name, text in (script.written | {self.home: script.text}).items()}
        if solved:
            files |= {name: path.read_bytes() for name, path in self.private_modules.items()}
        homes = dict.fromkeys(self.master.points, self.home)
        return Submission("the reference", files, homes, cells={self.home: script.cells}, is_reference=True)

    def runs(self, hidden: bool, seconds: float) -> Runs:
        """Run the tests with the solution and with the starter. This is done once, for all the questions."""
        if hidden not in self._runs:
            tests = self._tests(hidden)
            limit = STARTING_SECONDS + seconds * len(self.master.points)
            solved = self._run(tests, True, limit)
            if self.master.is_otter:
                _expect_outputs_of(solved, tests)
            self._runs[hidden] = Runs(tests, solved, self._run(tests, False, limit))
        return self._runs[hidden]

    def _tests(self, hidden: bool) -> Tests:
        notebook = staff_notebook(self.master, hidden)
        solution = [python_of(code.solved) for code in self._codes]
        return Tests(
            {NOTEBOOK: StudentModule(self.home, notebook.answers)},
            files={name: path.read_bytes() for name, path in self.secret_data.items()} if hidden else {},
            methods=judging_methods(text for text in solution if not syntax_error(text)),
            notebook=notebook,
        )

    def _run(self, tests: Tests, solved: bool, seconds: float) -> PlainRun:
        assert tests.notebook
        work = self.work(solved)
        steps = steps_for(tests.notebook, work.files[self.home].decode(), work.cells[self.home])
        return run_plainly(tests, self._given.files, work.files, seconds, steps)

    def _public_files(self) -> dict[str, Path]:
        """Give the files that students get: those that the handout uses or shows, and the solution's data."""
        seen = _statements([*(code.unsolved for code in self._codes), *(check.public_code for check in self._checks)])
        solved = _statements(code.solved for code in self._codes)
        tests = _statements(check.code for check in self._checks)
        solutions_data = {name: path for name, path in self._used_by(solved).items() if path.suffix != ".py"}
        files = solutions_data | self._used_by(seen) | self._by_name(self._linked_files())
        secrets = self._listed(self.master.secret_files)

        def is_secret(name: str, path: Path) -> bool:  # a folder of data may hold the hidden tests' files too
            is_for_hidden_tests = is_named_in(path.name, tests) and not is_named_in(path.name, [*seen, *solved])
            return name in secrets or is_for_hidden_tests

        public = {name: path for name, path in files.items() if not is_secret(name, path)}
        return public | self._listed(self.master.files)

    @cached_property
    def private_modules(self) -> dict[str, Path]:
        """The modules that only the solution imports."""
        files = self._used_by(_statements(code.solved for code in self._codes))
        return {name: path for name, path in files.items() if name.endswith(".py") and name not in self._given.paths}

    def _linked_files(self) -> list[Path]:
        """Give the pictures and other files that the prose links to."""
        prose = "".join("".join(cell["source"]) for cell in self.master.handed_out if cell["cell_type"] != "code")
        links = [markdown or html for markdown, html in LINK.findall(prose)]
        paths = [self.master.path.parent / link.replace("%20", " ") for link in links if len(link) < LONGEST_LINK]
        return [path for path in paths if path.suffix != ".ipynb" and ".." not in path.parts and path.is_file()]

    def _used_by(self, code: list[str]) -> dict[str, Path]:
        """Give the modules and data in the notebook's folder that some code uses."""
        notebook = self.master.path

        def read(path: Path) -> str:
            return "\n".join(code) if path == notebook else source_of(path)

        imported = code_used([notebook], notebook.parent, read, set())
        modules = [path for path in imported if path != notebook and path.name != "conftest.py"]
        return self._by_name([*modules, *data_named([*code, *map(source_of, modules)], [notebook.parent])])

    def _listed(self, listed: list[str]) -> dict[str, Path]:
        """Give the files for a list of files and folders in the notebook's settings."""
        files: list[Path] = []
        for path in (self.master.path.parent / name for name in listed):
            if not path.exists():
                raise InputError(f"{self.master.path} lists the file {path}, which does not exist.")
            files += files_in(path).values() if path.is_dir() else [path]
        return self._by_name(files)

    def _by_name(self, paths: list[Path]) -> dict[str, Path]:
        """Name files by their paths from the notebook's folder. One that is reached by `..` goes by its last part."""
        folder = self.master.path.parent
        return {
            path.name if ".." in path.parts else path.relative_to(folder).as_posix(): path
            for path in paths
            if path.is_relative_to(folder)
        }


class NotebookQuestion(TestedExercise):
    def __init__(self, name: str, notebook: StaffNotebookFile, stubs: dict[str, str]) -> None:
        """`stubs` has every notebook of the assignment, so that one with only written questions is handed out too."""
        self.name, self._notebook, self.stubs, self.task = name, notebook, stubs, ""
        self.file, parts = notebook.master.path.name, notebook.master.parts
        self._checks = [part for part in parts if isinstance(part, Check) and part.exercise == name]
        first_check = next(position for position, part in enumerate(parts) if part is self._checks[0])
        self._solved = list(_solutions_above(parts, first_check))
        self.unstarted = [python_of(code.unsolved).strip() for code in self._solved]

    def listing(self, hidden: bool, seconds: float) -> tuple[Tests | None, list[CountedTest]]:
        checks = [check for check in self._checks if not hidden or check.code != check.public_code]
        if not checks:
            return None, []
        tests, solved, unstarted = self._notebook.runs(hidden, seconds)
        assert tests.notebook
        code = {cell.test: cell.code for cell in tests.notebook.cells}
        checks = [check for check in checks if code.get(check.name)]
        own = {check.name: solved.ended[check.name] for check in checks if check.name in solved.ended}
        require_sound(PlainRun(own, solved.stopped, solved.done), self.name, hidden)
        if not hidden:
            words = {word for check in checks for word in names.WORD.findall(code[check.name])}
            self.answers = sorted(words.intersection(tests.names))
        if not checks and all(check.code == check.public_code for check in self._checks):
            raise GraderError("its test cell has no code")
        return tests, [
            CountedTest(check.name, *self._group(check), verdict_in(unstarted, check.name)) for check in checks
        ]

    def _group(self, check: Check) -> tuple[str, float]:
        return (self.name, 1) if self.name in self._notebook.master.all_or_nothing else (check.name, check.weight)

    def work(self, solved: bool = True, edits: Mapping[str, str] | None = None) -> Submission:
        return self._notebook.work(solved, edits)

    def editable(self) -> list[str]:
        return [python_of(code.solved) for code in self._solved]

    @property
    def secret_files(self) -> list[str]:
        secrets = self._notebook.secret_data | self._notebook.private_modules
        return [str(path) for path in (self._notebook.master.path, *secrets.values())]

    @property
    def sources(self) -> list[str]:
        return [*self.secret_files, *(str(self._notebook.master.path.with_name(name)) for name in self.stubs)]


def _expect_outputs_of(solved: PlainRun, tests: Tests) -> None:
    """Have each otter test expect the solution's own output, in the place of any that was saved with the notebook."""
    assert tests.notebook
    for cell in tests.notebook.cells:
        if ended := solved.ended.get(cell.test):
            cell.printed, cell.shown, cell.is_output_saved = ended.printed or None, ended.shown or None, False


def _solutions_above(parts: list[CodeCell | Check], position: int) -> Iterator[CodeCell]:
    """Give the cells with solutions that come last before a position, back to the tests of the question before."""
    has_begun = False
    for part in reversed(parts[:position]):
        if isinstance(part, Check) and has_begun:
            return
        if isinstance(part, CodeCell) and part.solved != part.unsolved:
            has_begun = True
            yield part


def _statements(cells: Iterable[str]) -> list[str]:
    """Give the code of each statement in some cells that is valid Python."""
    return [ast.unparse(node) for cell in cells for node in parsed(cell)]
