"""Finds where modules lie, and makes an unpackaged folder importable."""

import importlib.util
import os
import re
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path

from bellmark.errors import InputError
from bellmark.files import is_clutter

FRAMEWORK = Path(__file__).parent


def mount(folder: Path) -> str:
    """Make a folder importable, in place of any installed copy of it, and return the package's name."""
    name = re.sub(r"\W|^(?=\d)", "_", folder.name)
    present = sys.modules.get(name)
    if folder.resolve() in [Path(place).resolve() for place in getattr(present, "__path__", [])]:
        return name
    if present or name in sys.stdlib_module_names:
        raise InputError(f"The plugin folder {folder} is named like another package, {name}. Rename the folder.")
    initial = folder / "__init__.py"
    loader = SourceFileLoader(name, str(initial)) if initial.exists() else None
    spec = ModuleSpec(name, loader, origin=str(initial) if loader else None, is_package=True)
    spec.has_location = loader is not None
    spec.submodule_search_locations = [str(folder)]
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    if loader:
        loader.exec_module(module)
    return name


def locate(name: str) -> str:
    """Return the file or folder of an installed module, or an empty text if there is none."""
    try:
        spec = importlib.util.find_spec(name)
    except ImportError:
        return ""
    place = spec and next(iter(spec.submodule_search_locations or []), spec.origin)
    return str(Path(place).absolute()) if place else ""


def named_data_files(module: Path) -> list[Path]:
    """Give the data files beside a module that its code names, and those in the folders that it names."""
    code = module.read_bytes()
    named = [
        entry
        for entry in sorted(module.parent.iterdir())
        if re.search(rb"[\"'/]%b[\"'/]" % re.escape(os.fsencode(entry.name)), code)
    ]
    files = [file for entry in named for file in (entry, *sorted(entry.rglob("*"))) if file.is_file()]
    return [file for file in files if file.suffix != ".py" and not is_clutter(file.relative_to(module.parent))]
