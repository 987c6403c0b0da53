"""Runs a notebook's test cells, each when the student's cells above it have run."""

import ast
import builtins
import contextlib
import io
import linecache
import numbers
import re
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any, NoReturn

from _pytest.assertion.rewrite import rewrite_asserts

from bellmark.sandbox.loader import StudentModules
from bellmark.sandbox.serving import NOTEBOOK, NotebookRun
from bellmark.tester.bench import TestBench
from bellmark.tester.end import MOST_SHOWN
from bellmark.tester.material import StaffCell, StaffNotebook
from bellmark.tester.messages import Advancing, Ended, RunOrder

# How NumPy 2 shows a scalar, such as `np.int64(3)` or `np.True_`. Older versions show only the value.
NUMPY_SCALAR = re.compile(r"np\.(?:u?int|float|complex|str_)\d*\(([^()]*)\)|np\.(True|False)_")
ABSENT = object()


class CellGlobals(dict[str, Any]):
    """The tests' globals. A name is looked up among the tests' own, the staff's helpers, Python's and the student's."""

    def __init__(self, notebook: StaffNotebook) -> None:
        super().__init__(__name__=NOTEBOOK)
        self._variables, self._writes_through = {*notebook.variables}, not notebook.is_scoped
        self.helpers: dict[str, Any] = {"display": print}
        self._answers = notebook.answers
        # The handle of the student's notebook, as a module.
        self.student: Any = None

    def __missing__(self, name: str) -> Any:
        if name not in self._variables and name in vars(builtins):
            raise KeyError(name)
        try:
            return getattr(self.student, name)
        except AttributeError:
            raise KeyError(name) from None

    def __contains__(self, name: Any) -> bool:
        return self.get(name, ABSENT) is not ABSENT

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        if self._is_shared(name):
            setattr(self.student, name, value)

    def __delitem__(self, name: str) -> None:
        if not self._is_shared(name):
            return super().__delitem__(name)
        self.pop(name, None)
        return delattr(self.student, name)

    def _is_shared(self, name: str) -> bool:
        """Say whether the student's code must see it when a test sets a variable. It never sees the tests' own."""
        return self._writes_through and name in self._variables

    def define(self, helpers: CodeType) -> None:
        """Run the staff's code for a helper. If that fails, so will the tests that use the helper, but no others."""
        with contextlib.suppress(Exception):
            made: dict[str, Any] = {}
            exec(helpers, self, made)
            made = {name: value for name, value in made.items() if name not in self._answers}
            self.helpers |= made
            self.update(made)

    def forget(self) -> None:
        """Drop the variables that the tests have set, before more of the student's cells run."""
        stale = self._variables if self._writes_through else self.keys() - {"__name__", "__builtins__"}
        for name in stale:
            self.pop(name, None)
        self.update(self.helpers)


class CellRunner:
    """Takes turns between the student's cells and the tests, in the order of the staff's notebook."""

    def __init__(self, bench: TestBench, notebook: StaffNotebook) -> None:
        self._bench, self._notebook = bench, notebook
        self._namespace = CellGlobals(notebook)
        self._space: dict[str, Any] = self._namespace
        self._tests = {cell.test: compiled(cell.code, self._file(cell.test)) for cell in notebook.cells if cell.test}
        self._helpers = [
            [self._compiled_helper(helper, f"helper {i}.{j}") for j, helper in enumerate(cell.helpers)]
            for i, cell in enumerate(notebook.cells)
        ]

    def warm_up(self) -> None:
        """Make the tests' imports now, so that they are made once for all students."""
        for cell in self._notebook.cells:
            for node in ast.walk(ast.parse("\n".join([*cell.helpers, cell.code]))):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    with contextlib.suppress(Exception):
                        exec(ast.unparse(node), {})

    def run(self, run: RunOrder) -> NoReturn:
        advance = self._plain_advance(run) if run.is_plain else self._advance
        if not run.is_plain:
            self._namespace.student = self._bench.end.ask("module", NOTEBOOK)
        helpers_due: list[CodeType] = []
        for cell, helpers in zip(self._notebook.cells, self._helpers):
            helpers_due += helpers
            if cell.test in run.steps:
                self._bench.channel.report(Advancing())
                advance(run.steps[cell.test], helpers_due)
                helpers_due = []
            if cell.code and (run.tests is None or cell.test in run.tests):
                self._bench.begin(cell.test)
                self._bench.channel.report(self._test(cell, run.is_plain))
        self._bench.finish({})

    def _advance(self, steps: list[Any], helpers_due: list[CodeType]) -> None:
        space, end = self._namespace, self._bench.end
        space.forget()
        end.ask("advance", tuple(step if isinstance(step, str) else tuple(step) for step in steps))
        for helpers in helpers_due:
            space.define(helpers)
        end.given_classes |= {name: space.helpers[name] for name in self._notebook.classes if name in space.helpers}

    def _plain_advance(self, run: RunOrder) -> Callable[[list[Any], list[CodeType]], None]:
        """Give the function that runs cells in a plain run. There the tests use the notebook's globals directly."""
        home = Path(run.scratch, self._bench.tests.modules[NOTEBOOK].file)
        modules = StudentModules(run.scratch, lambda file, line: None)
        modules.install()
        cells = NotebookRun(modules, home)

        def advance(steps: list[Any], helpers_due: list[CodeType]) -> None:
            cells.advance(steps)
            self._space = dict(vars(cells.module)) if self._notebook.is_scoped else vars(cells.module)

        return advance

    def _test(self, cell: StaffCell, is_plain: bool) -> Ended:
        body, last = self._tests[cell.test]
        printed, value, shown = io.StringIO(), None, ""
        try:
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
                exec(body, self._space)
                value = eval(last, self._space) if last else None
                shown = _shown(value) if self._notebook.is_scoped else ""
        except BaseException as error:
            ended = self._bench.ending(cell.test, "failed", error)
        else:
            ended = self._bench.ending(cell.test, "passed", None)
        difference = _difference(cell, printed.getvalue(), shown) if ended.state == "passed" else ""
        if difference:
            ended.state, ended.explanation = "failed", difference
        if ended.state == "failed" and cell.advice:
            ended.explanation = f"{cell.advice}\n{ended.explanation}"
        if is_plain:
            ended.printed, ended.shown = printed.getvalue(), shown
            is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
            if is_number and not self._notebook.is_scoped:
                ended.objection = "its cell ends in a number, which gives partial credit. Split it into several cells"
        return ended

    def _compiled_helper(self, code: str, name: str) -> CodeType:
        statements, _ = compiled(code, self._file(name))
        return statements

    def _file(self, name: str) -> str:
        return str(Path(self._bench.order.folder, f"the test {name}"))


def run_notebook(bench: TestBench) -> NoReturn:
    assert bench.tests.notebook
    runner = CellRunner(bench, bench.tests.notebook)
    runner.warm_up()
    sys.stdin = io.StringIO()
    runner.run(bench.wait_for_run())


def compiled(code: str, file: str) -> tuple[CodeType, CodeType | None]:
    """Give a cell's statements, with asserts that explain themselves, and the expression that it shows, if any."""
    linecache.cache[file] = len(code), None, code.splitlines(keepends=True), file
    tree, last = ast.parse(code), None
    if tree.body and isinstance(tree.body[-1], ast.Expr) and not code.rstrip().endswith(";"):
        last = compile(ast.Expression(tree.body[-1].value), file, "eval", dont_inherit=True)
        tree.body.pop()
    rewrite_asserts(tree, code.encode())
    return compile(tree, file, "exec", dont_inherit=True), last


def _shown(value: Any) -> str:
    """Give what Jupyter shows for a value. It sorts a set, whose own order depends on how the set was built."""
    if type(value) is set and value:
        with contextlib.suppress(TypeError):
            return "{" + ", ".join(map(repr, sorted(value))) + "}"
    return "" if value is None else repr(value)


def _difference(cell: StaffCell, printed: str, shown: str) -> str:
    """Say how an otter test's output differs from the solution's, or give "" if it does not."""
    normalised = _without_layout if cell.is_output_saved else _without_trailing_space
    for wanted, got in (cell.printed, printed), (cell.shown, shown):
        if wanted is not None and normalised(wanted) != normalised(got):
            code = textwrap.indent(cell.code.strip(), "    ")
            return f"{code}\nExpected:{_quoted(wanted)}\nGot:     {_quoted(got[:MOST_SHOWN])}"
    return ""


def _quoted(output: str) -> str:
    """Lay out an output after a label. Several lines start below the label, so that their indentation shows."""
    output = output.rstrip() or "nothing"
    return f"\n{textwrap.indent(output, '  | ')}" if "\n" in output else f" {output}"


def _without_layout(output: str) -> str:
    return " ".join(_without_numpy_types(output).split())


def _without_trailing_space(output: str) -> str:
    return "\n".join(line.rstrip() for line in _without_numpy_types(output).rstrip().split("\n"))


def _without_numpy_types(output: str) -> str:
    return NUMPY_SCALAR.sub(lambda found: found[1] or found[2] or "", output)
