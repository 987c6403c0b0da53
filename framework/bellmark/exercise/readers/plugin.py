"""Reads an exercise from the stub, the reference and the grader that plugins offer under its name."""

import ast
import inspect
import sys
from collections.abc import Callable, Collection
from functools import cached_property
from importlib import resources
from pathlib import Path
from string import Template
from types import ModuleType
from typing import Any, NamedTuple

from bellmark.cases import targets
from bellmark.changes import files_read
from bellmark.errors import GraderError, InputError
from bellmark.exercise.allowed import is_allowed
from bellmark.exercise.code import CourseCode
from bellmark.exercise.definition import Definition
from bellmark.exercise.given import Given
from bellmark.exercise.grader import Grader
from bellmark.exercise.plugins import Plugins, Provided, duplicated
from bellmark.exercise.sources import root_of, secrets_of
from bellmark.exercise.statements import defined_by, first_line
from bellmark.exercise.variable import Variable
from bellmark.judges.base import Judge

# The folder for a reference's modules, in the submission that is made of it. It is hidden, so that no case sees it.
COPIES = ".reference"
BUILT_IN = "bellmark"


class PluginExercise(Definition):
    """An exercise that a plugin provides: a function, a class, a variable or a program."""

    def __init__(
        self, plugins: Plugins, name: str, names: Collection[str], path: Path, packages: list[str], given: Given
    ) -> None:
        """`names` are all the exercises of the assignment, which lies at `path`."""
        self.name, self._plugins, self._names, self._packages, self._given = name, plugins, names, packages, given
        self._claims = _best_claims(plugins, name, names, path)
        self._source, self._stub = self._claims[0].source, self._claims[0].item
        self.signature = inspect.Signature()
        if isinstance(self._stub, Path):
            self.form, self.file = "program", self._stub.name
            self.task = ast.get_docstring(ast.parse(self._stub.read_bytes())) or ""
            return
        self.file = f"{self._stub.__module__.rpartition('.')[2]}.py"
        if isinstance(self._stub, Variable):
            self.form, self.task = "variable", self._stub.comment
        else:
            self.form, self.task = "function", inspect.getdoc(self._stub) or ""
            self.signature = inspect.signature(self._stub)

    @property
    def stub(self) -> Callable[..., Any]:
        return _as_function(self._stub)

    @property
    def stub_names(self) -> dict[str, Any]:
        return {} if isinstance(self._stub, Path) else dict(vars(sys.modules[self._stub.__module__]))

    def stub_text(self) -> str:
        path = _file_of(self._stub)
        if str(path) in secrets_of(self._plugins):
            raise InputError(f"{path} holds stubs, which students get, and a reference or grader too. Move those out.")
        # Drop the exercises of other assignments. A helper or a base class has no grader, and so stays.
        graded = self._plugins.offers("graders")
        others = {
            name for name in graded.keys() - self._names if self._plugins.offers_for(self._source, "graders", name)
        }
        return self._given.with_plain_imports(_without(path.read_text("utf-8"), others), path)

    @cached_property
    def grader(self) -> Grader:
        grader: Grader = self._one("graders")
        return grader

    @property
    def judge(self) -> Judge:
        return self._plugins.judge(self.grader.judge)

    @property
    def reference(self) -> Callable[..., Any]:
        return _as_function(self._solution)

    @property
    def reference_text(self) -> str:
        path = _file_of(self._solution)
        return path.read_text("utf-8") if path.suffix == ".py" else ""

    @property
    def reference_names(self) -> dict[str, Any]:
        module, _ = self._where(self._solution)
        return vars(sys.modules[module])

    def reference_files(self, edit: str = "") -> dict[str, bytes]:
        solution = self._solution
        if isinstance(solution, Path):
            return {self.file: self._given.with_plain_imports(edit or self.reference_text, solution).encode()}
        module, path = self._where(solution)
        stubs = "" if isinstance(self._stub, Path) else self._stub.__module__
        copies = self._copies([module, stubs])
        values = {
            "copies": COPIES,
            "packages": sorted({name.partition("/")[0] for name in copies if "/" in name}),
            "stubs": stubs,
            "solutions": module,
            "path": path,
            "edit": edit,
            "file": self.file,
            "name": self.name,
            "given": self._given.module_names(),
        }
        template = resources.files(__package__).joinpath("reference.py.txt").read_text("utf-8")
        text = Template(template).substitute({key: repr(value) for key, value in values.items()})
        if self.form == "program":  # a function may be a program's reference
            text += f"{self.name}()\n"
        return {self.file: text.encode()} | {f"{COPIES}/{name}": content for name, content in copies.items()}

    @property
    def secret_files(self) -> list[str]:
        return secrets_of(self._plugins)

    @property
    def sources(self) -> list[str]:
        items = self._plugins.provided("exercises", "solutions", "replacements", names=[self.name])
        return [root for item in items if (root := root_of(item))]

    @cached_property
    def _solution(self) -> Any:
        return self._one("solutions")

    def _one(self, kind: str) -> Any:
        if len(self._claims) > 1:
            raise GraderError(duplicated("exercises", self.name, self._claims))
        return self._plugins.one(kind, self.name, self._source)

    def _where(self, solution: Any) -> tuple[str, str]:
        """Give the module that has a reference, and its dotted name there, if it has one."""
        if isinstance(solution, Variable):
            return solution.module.__name__, solution.name
        name = getattr(solution, "__qualname__", "<none>")
        if "<" not in name and getattr(solution, "__module__", None):
            return solution.__module__, name
        for module in filter(None, [inspect.getmodule(solution), *self._plugins.modules]):
            if names := [name for name, item in vars(module).items() if item is solution]:
                return module.__name__, names[0]
        # No module has a name for it, so it is made inside a hook.
        return self._plugins.module_offering(solution).__name__, ""

    def _copies(self, modules: list[str]) -> dict[str, bytes]:
        """Give the course's own modules that these need, with the data that they have read."""
        ours = {*self._plugins.packages, *(module.partition(".")[0] for module in modules)}

        def is_private(module: str) -> bool:
            return module.partition(".")[0] in ours and not is_allowed(module, self._packages)

        code = CourseCode(is_private)
        for module in modules:
            code.add(module, "the reference")
        for package in {name.partition("/")[0].removesuffix(".py") for name in code.files}:
            code.files |= _data_read_by(sys.modules[package])
        return code.files


class _Claim(NamedTuple):
    """How likely it is that an assignment means one source's stub. The earlier fields weigh more."""

    # The source is among the assignment's `plugins`.
    is_listed: bool
    holds_assignment: bool
    # How many of the assignment's exercises the source has.
    exercises: int
    is_not_built_in: bool


def _best_claims(plugins: Plugins, name: str, names: Collection[str], assignment: Path) -> list[Provided]:
    """Find the stub that an assignment means by a name. If there are several, it is ambiguous."""
    offered = plugins.offers("exercises")

    def claim(offer: Provided) -> _Claim:
        root = root_of(offer.item)
        shared = [each for each in names if any(other.source == offer.source for other in offered.get(each, []))]
        return _Claim(
            is_listed=plugins.is_folder(offer.source),
            holds_assignment=bool(root and assignment.resolve().is_relative_to(root)),
            exercises=len(shared),
            is_not_built_in=offer.source != BUILT_IN,
        )

    if len(offered[name]) == 1:
        return offered[name]
    best = max(map(claim, offered[name]))
    return [offer for offer in offered[name] if claim(offer) == best]


def _as_function(item: Any) -> Callable[..., Any]:
    if isinstance(item, Path):
        return targets.Program(item)
    function: Callable[..., Any] = targets.variable(item.value) if isinstance(item, Variable) else item
    return function


def _file_of(item: Any) -> Path:
    return item if isinstance(item, Path) else Path(getattr(sys.modules.get(item.__module__), "__file__", ""))


def _data_read_by(package: ModuleType) -> dict[str, bytes]:
    """Give the data files inside a package, or beside a lone module, that the staff's code has read."""
    folder = Path(next(iter(getattr(package, "__path__", [])), Path(package.__file__ or "").parent))
    prefix = f"{package.__name__}/" if hasattr(package, "__path__") else ""
    read = [path for path in map(Path, sorted(files_read())) if path.is_relative_to(folder) and path.is_file()]
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in read if path.suffix != ".py"}


def _without(text: str, names: set[str]) -> str:
    """Drop the definitions with these names that nothing else uses, and the imports that only they used."""
    body = ast.parse(text).body
    dropped = _unneeded(body, names)
    if not dropped:
        return text
    orphans = _names_used(dropped) - _names_used([node for node in body if node not in dropped])
    dropped += [node for node in body if _imports_only(node, orphans)]
    lines = text.split("\n")
    for node in sorted(dropped, key=lambda node: node.lineno, reverse=True):
        first = node.lineno - 1 if isinstance(node, ast.ImportFrom) else _start_with_blank_lines(node, lines)
        del lines[first : node.end_lineno]
    return "\n".join(lines).replace("\n\n\n\n", "\n\n\n").strip("\n") + "\n"


def _unneeded(body: list[ast.stmt], names: set[str]) -> list[ast.stmt]:
    """List the definitions with these names that the rest of the file does not need, directly or indirectly."""
    unneeded = [node for node in body if defined_by(node) in names]
    while True:
        used = _names_used([node for node in body if node not in unneeded])
        if not any(defined_by(node) in used for node in unneeded):
            return unneeded
        unneeded = [node for node in unneeded if defined_by(node) not in used]


def _imports_only(node: ast.stmt, names: set[str]) -> bool:
    if not isinstance(node, ast.ImportFrom) or node.module == "__future__":
        return False
    return names.issuperset(alias.asname or alias.name for alias in node.names)


def _start_with_blank_lines(node: ast.stmt, lines: list[str]) -> int:
    """Give the index of a definition's first line, counting its comment and the blank lines above that."""
    first = first_line(node, lines)
    while first and not lines[first - 1].strip():
        first -= 1
    return first


def _names_used(statements: list[ast.stmt]) -> set[str]:
    return {name.id for node in statements for name in ast.walk(node) if isinstance(name, ast.Name)}
