"""Writes a first solution file, or lays out a plugin from the files in `template/`, where NAME stands for its name."""

import importlib.util
import keyword
import re
import sys
from pathlib import Path

from bellmark.errors import InputError
from bellmark.exercise.plugins import Plugins
from bellmark.files import write_whole

TEMPLATE = Path(__file__).with_name("template")
SOLUTION_FILE = Path(__file__).with_name("solution_file.py.txt")


def write_solution_file(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} is already there. Name a new file.")
    write_whole(path, SOLUTION_FILE.read_bytes())


def write_plugin(folder: Path) -> tuple[str, list[Path]]:
    """Write a plugin into a new or empty folder. Return its package's name and the files written."""
    if folder.suffix.lower() == ".ipynb":
        advice = f"Name {folder.with_suffix('.py')} instead, and paste its code into a notebook's cells."
        raise InputError(f"`new` does not write notebooks. {advice}")
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a new folder, or a new file that ends in .py.")
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} is not empty. Name a new folder.")
    plugins = Plugins()
    name = _package_name(folder, plugins)
    # Avoid the name of an installed exercise, which an assignment might then mean.
    exercise = f"{name}_median" if "median" in plugins.offers("exercises") else "median"
    written = []
    for template in sorted(TEMPLATE.rglob("*.txt")):
        path = folder / str(template.relative_to(TEMPLATE).with_suffix("")).replace("NAME", name)
        write_whole(path, template.read_text("utf-8").replace("NAME", name).replace("EXERCISE", exercise).encode())
        written.append(path)
    return name, written


def _package_name(folder: Path, plugins: Plugins) -> str:
    """Name the package after its folder, with a prefix if that name cannot be imported or is taken."""
    name = re.sub(r"[^a-z0-9]+", "_", folder.resolve().name.lower()).strip("_")
    reserved = {"tests", *keyword.kwlist, *sys.stdlib_module_names, *plugins.offers("assignments")}
    if name.isidentifier() and name not in reserved and not _is_installed(name):
        return name
    return f"course_{name}".rstrip("_")


def _is_installed(package: str) -> bool:
    spec = importlib.util.find_spec(package)
    return bool(spec and spec.origin)  # a bare folder has a spec too, but no origin
