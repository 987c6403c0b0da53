"""Which files made a suite: for noticing changes, and for keeping the secret ones out of the sandbox."""

import functools
import hashlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from bellmark.cases.targets import Program
from bellmark.exercise.edits import ReferenceEdit
from bellmark.exercise.grader import Grader
from bellmark.modules import FRAMEWORK

if TYPE_CHECKING:
    from bellmark.exercise.assignment import Assignment
    from bellmark.exercise.plugins import Plugins

# The parts of the framework that bear on a result once the suite is built.
ENGINE = [FRAMEWORK / part for part in ("values", "cases", "judges", "sandbox", "boundary", "tester", "marking")]


def digest(roots: Iterable[str | Path], endings: tuple[str, ...] = ("",)) -> str:
    """Hash the content of some files and folders, but not their paths. In a folder, only these endings count."""
    hasher = hashlib.sha256()
    for root in roots:
        paths = [str(root)] if Path(root).is_file() else []
        for folder, subfolders, files in os.walk(root):
            subfolders[:] = sorted(name for name in subfolders if name != "__pycache__" and not name.startswith("."))
            paths += [f"{folder}{os.sep}{file}" for file in sorted(files) if file.endswith(endings)]
        for path in paths:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                hasher.update(hashlib.sha256(file.read()).digest())
    return hasher.hexdigest()


def source_roots(assignment: "Assignment") -> list[str]:
    """List the files and folders that an assignment's suite is made from."""
    packages = [*assignment.plugins.modules, *_shipped(assignment), *_secret_modules(assignment.plugins)]
    own = [source for task in assignment.tasks for source in task.definition.sources]
    given = map(str, assignment.given.paths.values())
    folders = [str(path.parent) for name, path in assignment.given.paths.items() if "/" in name]
    return sorted({str(FRAMEWORK), str(assignment.path), *filter(None, map(root_of, packages)), *own, *given, *folders})


@functools.lru_cache(4)
def secrets_of(plugins: "Plugins") -> list[str]:
    """List every reference and grader of the plugins, those of other assignments too, as source and as bytecode."""
    files = {file for module in _secret_modules(plugins) if (file := getattr(module, "__file__", None))}
    programs = [item for item in _secret_items(plugins) if isinstance(item, Path | Program)]
    files |= {str((item if isinstance(item, Path) else item.path).absolute()) for item in programs}
    return sorted({*files, *map(importlib.util.cache_from_source, files)})


def engine_digest(assignment: "Assignment") -> str:
    """Hash the code that runs at marking time: the engine, and the packages of the stubs, worlds and judges."""
    roots = [root for root in dict.fromkeys(map(root_of, _shipped(assignment))) if root and root != str(FRAMEWORK)]
    return digest([*ENGINE, *roots], (".py",))


def root_of(item: Any) -> str | None:
    """Find the top-level package or the file that something comes from, unless that is Python's or NumPy's."""
    if isinstance(item, Path):
        return str(item.absolute())
    module = inspect.getmodule(item)
    top = sys.modules.get(module.__name__.partition(".")[0]) if module else None
    if top is None or top.__name__ in sys.stdlib_module_names or top.__name__ == "numpy":
        return None
    return next(iter(getattr(top, "__path__", [])), getattr(top, "__file__", None))


def _shipped(assignment: "Assignment") -> list[Any]:
    """List what plugins provide that runs at marking time: stubs, judges, kinds and the modules that are allowed."""
    plugins, names = assignment.plugins, [task.name for task in assignment.tasks]
    judges = [
        item.judge for item in plugins.provided("graders", "replacements", names=names) if isinstance(item, Grader)
    ]
    named = plugins.provided("judges", names=[judge for judge in judges if isinstance(judge, str)])
    worlds = [plugins.packages.get(name.partition(".")[0]) for name in assignment.packages]
    stubs = plugins.provided("exercises", names=names)
    return [*stubs, *named, *map(type, judges), *plugins.provided("kinds"), *filter(None, worlds)]


def _secret_items(plugins: "Plugins") -> list[Any]:
    """List the references, and the generators, mistakes and other right solutions of the graders."""
    plugin_roots = set(map(root_of, plugins.modules))
    items = []
    for item in plugins.provided("solutions", "graders", "replacements"):
        if not isinstance(item, Grader):
            items.append(item)
            continue
        items += [source.generate for source in item.sources]
        tried: list[Any] = [*item.right, *(mistake.code for mistake in item.mistakes)]
        tried = [sys.modules.get(code.module) if isinstance(code, ReferenceEdit) else code for code in tried]
        # A library's function may serve as a mistake, which does not make that library a secret.
        items += [code for code in tried if isinstance(code, Program) or root_of(code) in plugin_roots]
    return items


def _secret_modules(plugins: "Plugins") -> set[ModuleType]:
    modules = {inspect.getmodule(item) for item in _secret_items(plugins) if not isinstance(item, Path | Program)}
    return {module for module in modules if module and root_of(module) not in (None, str(FRAMEWORK))}
