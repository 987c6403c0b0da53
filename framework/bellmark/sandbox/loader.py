"""Imports a student's files so that one bad top-level statement costs nothing but itself."""

import __future__

import ast
import functools
import importlib.util
import io
import marshal
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NoReturn

from bellmark.cases.exceptions import describe
from bellmark.parsing import Broken, Statement, names, statements
from bellmark.sandbox.protocol import Fault

LAZY_ANNOTATIONS = __future__.annotations.compiler_flag
RELATIVE_IMPORT = re.compile(rb"(?m)^[ \t]*from +\.")
DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


class StudentModules:
    def __init__(self, folder: str, announce: Callable[[str, int], None]) -> None:
        self.faults: list[Fault] = []
        self._folder, self._announce = folder, announce
        self._careful = False
        self._skip: Collection[str] = ()
        # The exercise's name, and then the names that it may take from the student's other modules.
        self._wanted: set[str] = set()
        self._name = ""
        # Off while tests are served, since a module that is imported then is loaded as part of a test.
        self.is_announcing = True
        self._loaded: dict[str, ModuleType] = {}
        # The code of the files that the grader has compiled, by their paths.
        self._compiled: dict[str, bytes] = {}

    def install(self) -> None:
        """Let the student's modules be imported. Only a confined child may call this."""
        sys.path_hooks.insert(0, self._finder)
        sys.path.insert(0, self._folder)

    def find(self, file: str, name: str, careful: bool, skip: Collection[str], compiled: bytes = b"") -> Any:
        """Load a file, and return what it calls `name`, or None. Unless `careful`, any fault in the file gives None."""
        self.prepare(file, [name], careful, skip)
        self._name, path = name, self._path_of(file)
        if compiled:
            self._compiled[path] = compiled
        if not self.is_loaded(path):
            try:
                self.run(path)
            except BaseException:
                return None
        return vars(self._loaded[path]).get(name)

    def prepare(self, file: str, wanted: Collection[str], careful: bool, skip: Collection[str]) -> None:
        """Say how to load from now on, and let the modules beside `file` be imported."""
        self._careful, self._skip, self._wanted = careful, skip, set(wanted)
        beside = self._path_of(file).rpartition(os.sep)[0]
        if beside not in sys.path:
            sys.path.insert(sys.path.index(self._folder), beside)

    def _path_of(self, file: str) -> str:
        """Paths are plain text here, since the first use of pathlib costs a fresh child more than its calls do."""
        return self._folder + os.sep + file.replace("/", os.sep)

    def is_loaded(self, path: str | Path) -> bool:
        return str(path) in self._loaded

    def run(self, path: str | Path) -> ModuleType:
        module = new_module(path, functools.partial(_Loader, self))
        try:
            self.execute(module, str(path))
        except BaseException:
            sys.modules.pop(module.__name__, None)
            raise
        return module

    def execute(self, module: ModuleType, path: str) -> None:
        if self._careful:
            self.execute_statements(vars(module), path, self.statements_to_run(path, _text_of(path)))
        else:
            exec(self._code_of(path), vars(module))
        self._loaded[path] = module

    def _code_of(self, path: str) -> CodeType:
        """Take the code that the grader compiled, unless it knows the file by another path, as it does of a jail."""
        compiled = self._compiled.pop(path, None)
        code: CodeType | None = marshal.loads(compiled) if compiled else None
        if code and code.co_filename == path:
            return code
        return compile(_text_of(path), path, "exec", dont_inherit=True)

    def statements_to_run(self, path: str, text: str) -> list[Statement]:
        return self._unskipped(names.without_stub_copies(statements(text, path), self._name), self._file_of(path))

    def _file_of(self, path: str) -> str:
        return Path(os.path.relpath(path, self._folder)).as_posix()

    def execute_statements(self, space: dict[str, Any], path: str, nodes: Iterable[Statement]) -> None:
        """Run each statement, and note those that fail."""
        file, flags = self._file_of(path), 0
        for node in nodes:
            is_first = not space.get("__doc__") and not space.get("__builtins__")  # `exec` adds the latter
            if is_first and not isinstance(node, Broken):
                space["__doc__"] = ast.get_docstring(ast.Module([node], []), clean=False)
            if self.is_announcing:
                self._announce(file, node.lineno)
            try:
                if isinstance(node, Broken):
                    raise node.error
                flags = _execute_statement(node, space, path, flags)
            except BaseException as error:
                self.faults.append(Fault(file, node.lineno, describe(error, self._folder)))
                if isinstance(node, ast.FunctionDef | ast.ClassDef | Broken) and node.name:
                    space[node.name] = _raiser(error)

    def _unskipped(self, nodes: list[Statement], file: str) -> list[Statement]:
        """Drop the statements that ended an earlier child. After several, drop all work that is not needed too."""
        if not self._skip:
            return nodes
        needed = names.needed(nodes, self._wanted)
        self._wanted.update(*map(names.words, needed))
        work = [node for node in nodes if _does_work(node)]
        spare = {id(node) for node in work} - {id(node) for node in needed}
        # A line may hold several statements, as a notebook's exported cell does. Its spare work is suspected first.
        lines_with_spare = {node.lineno for node in work if id(node) in spare}

        def is_skipped(node: Statement) -> bool:
            if f"{file}:{node.lineno}" in self._skip:
                return id(node) in spare or node.lineno not in lines_with_spare
            return f"{file}:*" in self._skip and id(node) in spare

        return [node for node in nodes if not is_skipped(node)]

    def _finder(self, path: str) -> FileFinder:
        if not f"{Path(path).absolute()}{os.sep}".startswith(self._folder + os.sep):
            raise ImportError
        return FileFinder(path, (functools.partial(_Loader, self), [".py"]))  # type: ignore[arg-type]


class _Loader(SourceFileLoader):
    def __init__(self, modules: StudentModules, name: str, path: str) -> None:
        super().__init__(name, path)
        self._modules = modules

    def exec_module(self, module: ModuleType) -> None:
        self._modules.execute(module, self.path)


def new_module(path: str | Path, loader: Callable[[str, str], SourceFileLoader] = SourceFileLoader) -> ModuleType:
    """Make an empty module for a student's file. It takes no library's name, and has a package if it needs one."""
    path = str(path)
    folder, _, file = path.rpartition(os.sep)
    stem = file.rpartition(".")[0] or file
    name = f"student_{stem}" if stem in sys.modules or stem in sys.stdlib_module_names else stem
    content = _content_of(path)
    if b"from " in content and RELATIVE_IMPORT.search(content):
        package = ModuleSpec(f"{name}_package", None, is_package=True)
        package.submodule_search_locations = [folder]
        sys.modules[package.name] = importlib.util.module_from_spec(package)
        name = f"{package.name}.{stem}"
    spec = importlib.util.spec_from_loader(name, loader(name, path))
    assert spec
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    sys.modules[f"student_{stem}"] = module  # where a picture finds it
    return module


def _content_of(path: str) -> bytes:
    with io.FileIO(path) as file:
        return file.read()


def _text_of(path: str) -> str:
    return Path(path).read_text("utf-8-sig", errors="replace")


def _execute_statement(node: ast.stmt, space: dict[str, Any], path: str, flags: int) -> int:
    """Run one top-level statement, and return the compiler's flags for the next."""
    code = compile(ast.Module([node], []), path, "exec", flags, dont_inherit=True)
    try:
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            exec(code, space)
    except (NameError, AttributeError, TypeError):
        # From Python 3.14 on, an annotation that cannot be evaluated does no harm. So it costs nothing on any.
        if flags or not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.AnnAssign):
            raise
        _execute_statement(node, space, path, LAZY_ANNOTATIONS)
    return int(code.co_flags & LAZY_ANNOTATIONS)


def _does_work(node: Statement) -> bool:
    """Say whether a top-level statement calls or loops, and so might hang or crash."""
    return not isinstance(node, (*DEFINITIONS, Broken)) and any(
        isinstance(part, ast.Call | ast.While | ast.For) for part in ast.walk(node)
    )


def _raiser(error: BaseException) -> Callable[..., NoReturn]:
    """Make a stand-in for a function that could not be defined. Calling it raises the error again."""
    trace = error.__traceback__

    def broken(*args: object, **kwargs: object) -> NoReturn:
        raise error.with_traceback(trace)

    return broken
