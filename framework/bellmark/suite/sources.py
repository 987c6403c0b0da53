"""Which files made a suite: for noticing changes, and for keeping the secret ones out of the sandbox."""

import hashlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bellmark.course.assignment import Assignment

FRAMEWORK = Path(__file__).parents[1]
# The parts of the framework that bear on a result once the suite is built.
ENGINE = ("cases", "judges", "sandbox", "marking")


def digest(roots: Iterable[str | Path], endings: tuple[str, ...] = ("",)) -> str:
    """Of the content of files and folders, wherever they are installed."""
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


def plugin_roots(assignment: "Assignment") -> list[str]:
    """The packages of the plugins and of all that they gave this assignment."""
    items = [*assignment.plugins.modules, *_shipped(assignment), *_secret_functions(assignment)]
    return sorted({str(FRAMEWORK), str(assignment.path), *filter(None, map(_root, items))})


def secret_files(assignment: "Assignment") -> list[str]:
    """The references and graders, as source and as bytecode."""
    modules = filter(None, map(inspect.getmodule, _secret_functions(assignment)))
    files = {file for module in modules if (file := getattr(module, "__file__", None))}
    return sorted({*files, *map(importlib.util.cache_from_source, files)})


def engine_digest(assignment: "Assignment") -> str:
    """Of the code that runs at marking time: the engine, and the packages of the stubs, worlds and judges."""
    roots = [root for root in dict.fromkeys(map(_root, _shipped(assignment))) if root and root != str(FRAMEWORK)]
    return digest([*(FRAMEWORK / part for part in ENGINE), *roots], (".py",))


def _provided(assignment: "Assignment", kind: str) -> list[Any]:
    offers = assignment.plugins.offers(kind)
    return [offer.item for task in assignment.tasks for offer in offers.get(task.name, [])]


def _shipped(assignment: "Assignment") -> list[Any]:
    """The stubs, the judges and the allowed modules of plugins."""
    graders = [
        item for kind in ("graders", "replacements") for item in _provided(assignment, kind) if not callable(item)
    ]
    named = assignment.plugins.offers("judges")
    judges = [
        offer.item for grader in graders if isinstance(grader.judge, str) for offer in named.get(grader.judge, [])
    ]
    judges += [type(grader.judge) for grader in graders if not isinstance(grader.judge, str)]
    ours = assignment.plugins.packages
    worlds = [ours[top] for name in assignment.packages if (top := name.partition(".")[0]) in ours]
    return [*_provided(assignment, "exercises"), *judges, *worlds]


def _secret_functions(assignment: "Assignment") -> list[Any]:
    items = [item for kind in ("solutions", "graders", "replacements") for item in _provided(assignment, kind)]
    return [f for item in items for f in ([item] if callable(item) else [source.generate for source in item.sources])]


def _root(item: Any) -> str | None:
    module = inspect.getmodule(item)
    top = sys.modules.get(module.__name__.partition(".")[0]) if module else None
    if top is None or top.__name__ in sys.stdlib_module_names or top.__name__ == "numpy":
        return None
    return next(iter(getattr(top, "__path__", [])), getattr(top, "__file__", None))
