"""Runs one public test in the student's own process, with no sandbox and no limits, so that debuggers work."""

import ast
import contextlib
import linecache
import sys
import tempfile
from pathlib import Path
from typing import Any

import pytest

from bellmark.exercise.suite import Exercise
from bellmark.sandbox import scratch
from bellmark.sandbox.loader import StudentModules, new_module
from bellmark.sandbox.serving import NotebookRun
from bellmark.tester import shims
from bellmark.tester.material import StaffNotebook, Tests
from bellmark.tester.placing import steps_for
from bellmark.tester.pytest_run import options_for


def run_test(exercise: Exercise, test: str, file: Path, cells: list[tuple[int, str]]) -> None:
    """Run one test on the code in `file`. `cells` says where its cells start, if it was made from a notebook."""
    assert exercise.tests
    shims.install()
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(file.parents[exercise.file.count("/")]))
    if exercise.tests.notebook:
        _run_cells(exercise.tests.notebook, test, file, cells)
    else:
        _run_pytest(exercise, exercise.tests, test, file)


def _run_pytest(exercise: Exercise, tests: Tests, test: str, file: Path) -> None:
    """Run a pytest test. If the student's file has another name, it is first imported under the name the tests use."""
    for name, module in tests.modules.items():
        if module.file == exercise.file and file.name != Path(exercise.file).name:
            sys.modules[name] = renamed = new_module(file)
            exec(compile(file.read_bytes(), file, "exec"), vars(renamed))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch.fill(folder, tests.files)
        pytest.main([*options_for(folder), "-q", "-s", "--tb=short", "--no-header", f"{folder}/{test}"])


def _run_cells(notebook: StaffNotebook, test: str, file: Path, cells: list[tuple[int, str]]) -> None:
    """Run the student's cells and the staff's in their order, as far as the cell of `test`."""
    modules = StudentModules(str(file.parent), lambda file, line: None)
    modules.install()
    run = NotebookRun(modules, file)
    steps = steps_for(notebook, file.read_text("utf-8"), cells)
    for cell in notebook.cells:
        run.advance(steps.get(cell.test, []))
        if cell.test == test:
            _show(cell.code, test, vars(run.module))
            return
        with contextlib.suppress(Exception):
            exec(cell.code, dict(vars(run.module)) if notebook.is_scoped else vars(run.module))


def _show(code: str, name: str, space: dict[str, Any]) -> None:
    """Run a cell, and print the value of each expression in it, as Python's prompt does."""
    linecache.cache[name] = len(code), None, code.splitlines(keepends=True), name
    exec(compile(ast.Interactive(ast.parse(code).body), name, "single", dont_inherit=True), space)
