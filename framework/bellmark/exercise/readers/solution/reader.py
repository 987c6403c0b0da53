"""Runs a solution file, and gives a Definition for each of its exercises."""

import ast
import glob
import importlib.util
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import cached_property
from types import ModuleType
from typing import Any

from bellmark.errors import GraderError
from bellmark.exercise.allowed import imports_of
from bellmark.exercise.decorator import Declaration
from bellmark.exercise.definition import Definition
from bellmark.exercise.generated import wording
from bellmark.exercise.generated.plan import Plan
from bellmark.exercise.generated.probe import quietly
from bellmark.exercise.generated.subject import Subject
from bellmark.exercise.given import Given
from bellmark.exercise.grader import Grader
from bellmark.exercise.plugins import Plugins
from bellmark.exercise.readers.solution.prose import as_task
from bellmark.exercise.readers.solution.sorting import SortedFile
from bellmark.exercise.readers.solution.text import SolutionText
from bellmark.exercise.sources import secrets_of
from bellmark.judges.base import Judge
from bellmark.modules import locate
from bellmark.text import counted, listed
from bellmark.values.drawing.conditions import compile_with_source, unexplained_in


class SolutionModule(ModuleType):
    """The module of a solution file. Its own class tells it from a module of the same name that was imported."""


class SolutionFile:
    """A solution file that has been sorted and run."""

    def __init__(self, solution: SolutionText, given: Given, plugins: Plugins) -> None:
        self.solution, self.given, self.plugins = solution, given, plugins
        self.sorted = SortedFile(solution)
        self.reference_text, self.stub_text = self.sorted.reference_text, self.sorted.stub_text
        self.names = vars(self._run())
        self.exercises = [DecoratedExercise(self, name) for name in solution.exercises]

    @property
    def packages(self) -> list[str]:
        """List the installed packages that the solutions import. Students may import them too."""
        tops = {module.partition(".")[0] for module in imports_of(self.reference_text, "", optional=True)}
        others = tops - {"", "bellmark", *sys.stdlib_module_names, *self.given.importable, *self.plugins.packages}
        return sorted(name for name in others if "-packages" in locate(name))

    @cached_property
    def secret_files(self) -> list[str]:
        """List the file, the copies that Python and Jupyter make of it, and the secrets of the plugins."""
        path, stem = self.solution.path, glob.escape(self.solution.path.stem)
        copies = [*path.parent.glob(f"__pycache__/{stem}.*"), *path.parent.glob(f".ipynb_checkpoints/{stem}-*")]
        own = {str(path), importlib.util.cache_from_source(str(path)), *map(str, copies)}
        return sorted(own.union(secrets_of(self.plugins)))

    def remarks(self) -> Iterator[str]:
        """Tell the author what students get of the helpers, and of a notebook's Markdown."""
        if given := [f"`{name}`" for name in self.sorted.given_names]:
            yield f"Students get your {listed(given)}. To keep one back, name it in settings(secret=[...])."
        if kept_back := [f"`{name}`" for name in self.sorted.names_in_staff_cells]:
            advice = "To hand one out, name it in settings(given=[...])."
            yield f"Students do not get {listed(kept_back)}, from cells that are marked as answers. {advice}"
        passages = self.sorted.passages
        if kept := [passage for passage in passages if passage.text]:
            yield f"Students get {counted(len(kept), 'Markdown cell')}. To keep one back, give it the tag `solution`."
        for passage in passages:
            if passage.is_cut:
                how_much = "Part" if passage.text else "All"
                yield f"{how_much} of cell {passage.number} is kept back, since it may hold an answer or a staff note."

    def _run(self) -> ModuleType:
        """Run the file. It is compiled here and not imported, so that no bytecode of the solutions is written."""
        path = self.solution.path
        module = SolutionModule(_module_name(path.stem, self.given))
        module.__file__, sys.modules[module.__name__] = str(path), module
        code = compile_with_source(self.solution.text, str(path), "exec")
        try:
            with self.given.for_staff_code(), quietly():
                exec(code, vars(module))
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
            problem = f"{type(error).__name__}: {str(error).rstrip('.')}.{self._advice_on_missing_file(error)}"
            raise self.solution.error(lines[-1] or 1, problem) from error
        return module

    def _advice_on_missing_file(self, error: BaseException) -> str:
        file = f"{error.name}.py" if isinstance(error, ModuleNotFoundError) else getattr(error, "filename", None)
        if isinstance(file, str) and (self.solution.path.parent / file).exists():
            return f' To hand it out, say settings(files=["{file}"]). If it is secret, move it into this file.'
        return ""


class DecoratedExercise(Definition):
    """A function or a class that has `@exercise`."""

    def __init__(self, file: SolutionFile, name: str) -> None:
        self._file, self._reference = file, file.names.get(name)
        if "_declaration" not in getattr(self._reference, "__dict__", {}):
            line = file.solution.exercises[name].lineno
            raise file.solution.error(line, f"{name} is replaced further down. Delete or rename one of the two.")
        self.declaration: Declaration = vars(self._reference)["_declaration"]
        self.name, self.form, self.file = name, "function", f"{file.solution.path.stem}.py"
        passage = file.sorted.passage_above(name)
        self.task = ast.get_docstring(file.solution.exercises[name]) or (as_task(passage) if passage else "")
        self.is_notebook = file.solution.is_notebook
        self.signature = inspect.signature(self.reference)
        self.is_generated = self.declaration.generate

    @cached_property
    def stub(self) -> Callable[..., Any]:
        names = {"__name__": self._file.names["__name__"], "__file__": self.file}
        with self._file.given.for_staff_code(), quietly():
            exec(compile(self.stub_text(), self.file, "exec", dont_inherit=True), names)
        function: Callable[..., Any] = names[self.name]
        return function

    @property
    def stub_names(self) -> dict[str, Any]:
        return dict(self._file.names)

    def stub_text(self) -> str:
        return self._file.stub_text

    @cached_property
    def grader(self) -> Grader:
        if self._plan:
            self._plan.fill_grader()
        return self._declared_grader

    @property
    def judge(self) -> Judge:
        judge = self._file.plugins.judge(self.grader.judge)
        if type(judge).__module__ == self._file.names["__name__"]:
            raise GraderError(
                "its judge is defined among the solutions. "
                "Students need it to check their work: move it to a plugin, and name that in settings(plugins=[...])"
            )
        return judge

    @property
    def reference(self) -> Callable[..., Any]:
        function: Callable[..., Any] = self._file.names[self.name]
        return function

    @property
    def reference_text(self) -> str:
        return self._file.reference_text

    @property
    def reference_names(self) -> dict[str, Any]:
        return self._file.names

    def reference_files(self, edit: str = "") -> dict[str, bytes]:
        return {self.file: f"{self.reference_text}\n{edit}\n".encode()}

    @property
    def secret_files(self) -> list[str]:
        return self._file.secret_files

    @property
    def sources(self) -> list[str]:
        return [str(self._file.solution.path)]

    @property
    def notes(self) -> list[str]:
        return list(wording.notes(self._plan)) if self._plan else []

    @property
    def remarks(self) -> list[str]:
        own = list(wording.remarks(self._plan)) if self._plan else []
        return own + list(self._file.remarks()) if self._speaks_for_file else own

    @property
    def undecided(self) -> list[str]:
        given = self._file.sorted.given_names
        unstated = [name for condition in self.declaration.requires for name in unexplained_in(condition, given)]
        advice = "Students are told the preconditions of {}, so give `{}` a docstring that says what it demands."
        of_file = list(self._file.sorted.questions()) if self._speaks_for_file else []
        return of_file + [advice.format(self.name, name) for name in unstated]

    @property
    def _speaks_for_file(self) -> bool:
        """What concerns the whole file is told once, under its first exercise."""
        return self is self._file.exercises[0]

    @property
    def _declared_grader(self) -> Grader:
        grader: Grader = vars(self._reference)["grader"]
        return grader

    @cached_property
    def _plan(self) -> Plan | None:
        if not self.is_generated:
            return None
        file = self._file
        own = [each.reference for each in file.exercises if isinstance(each.reference, type)]
        code, requires = file.sorted.code_of(self.name), self.declaration.requires
        with file.given.for_staff_code():
            subject = Subject(self.name, self.task, file.names, file.reference_text, code, requires, own)
            return Plan(subject, self._declared_grader)


def _module_name(stem: str, given: Given) -> str:
    """Name the solutions' module after its file, as the students' is, unless that would hide another module."""
    is_taken = stem in sys.stdlib_module_names or stem in given.importable
    is_loaded = stem in sys.modules and not isinstance(sys.modules[stem], SolutionModule)
    if stem.isidentifier() and not (is_taken or is_loaded):
        return stem
    return "solution_" + re.sub(r"\W", "_", stem)
