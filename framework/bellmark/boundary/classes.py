"""Finds a class or a function by the name that it gives itself."""

import importlib
import sys
import types
from typing import Any

from bellmark.boundary.handles import is_handle

# The interpreter's own classes, such as that of a generator, which `builtins` has no name for.
UNLISTED = {cls.__name__: cls for cls in vars(types).values() if isinstance(cls, type) and cls.__module__ == "builtins"}


def loaded(module: str, name: str) -> Any:
    """Give what an already imported module has under a qualified name, or None. This runs no code."""
    found: Any = sys.modules.get(module)
    for part in filter(None, name.split(".")):
        found = vars(found).get(part) if _is_ordinary(found) else None
    return UNLISTED.get(name) if found is None and module == "builtins" else found


def imported(module: str, name: str) -> Any:
    """Import a module, and give what it has under a qualified name, or None."""
    try:
        importlib.import_module(module)
    except ImportError:
        return None
    return loaded(module, name)


def _is_ordinary(owner: Any) -> bool:
    """Say whether this is a module or a class of this side's, whose attributes can be read without a message."""
    return type(owner) is types.ModuleType or (issubclass(type(owner), type) and not is_handle(owner))
