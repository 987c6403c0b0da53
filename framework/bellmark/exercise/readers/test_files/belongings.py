"""Finds the helpers and the data that test files may use, from what their code says."""

import ast
import fnmatch
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bellmark.errors import InputError
from bellmark.exercise.allowed import imports_of
from bellmark.files import files_in
from bellmark.intake.nodes import Unreadable
from bellmark.intake.source import decode

# A field of `str.format`, or of the % operator.
PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-\d.]*[sd]")
IMPORTED_BY_NAME = re.compile(r"""(?:import_module\(|importorskip\(|pytest_plugins *=[ \[(]*)\s*["']([\w.]+)""")
FILE_ENDING = re.compile(r"\.\w{1,5}")
LONGEST_PATH = 300


def source_of(path: Path) -> str:
    """Give a staff file's code, or say what is wrong with it."""
    try:
        text = decode(path.read_bytes())
        ast.parse(text)
    except Unreadable as error:
        raise InputError(f"{path} {error}.") from error
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: This is not valid Python: {error.msg}.") from error
    return text


def imported_by(text: str) -> set[str]:
    """Give every module that some code may import. A relative one starts with its dots."""
    found = {*imports_of(text, "", optional=True), *imports_of(text, "", optional=True, is_module=lambda name: True)}
    return found.union(IMPORTED_BY_NAME.findall(text))


def code_used(starts: Iterable[Path], root: Path, read: Callable[[Path], str], skipped: set[str]) -> list[Path]:
    """Give the files `starts`, with their conftest.py files and all that they import from under `root`.

    The modules named in `skipped` are the student's, or are handed out anyway.
    """
    found = list(starts)
    for path in found:  # the list grows as it is read
        folders = [folder for folder in path.parents if folder.is_relative_to(root)]
        candidates = [folder / name for folder in folders for name in ("conftest.py", "__init__.py")]
        for module in sorted(imported_by(read(path))):
            if not _is_within(module, skipped):
                candidates += _possible_files(module, folders)
        found += [file for file in dict.fromkeys(candidates) if file not in found and file.is_file()]
    return found


def _is_within(module: str, modules: set[str]) -> bool:
    return any(f"{module}.".startswith(f"{other}.") for other in modules)


def _possible_files(module: str, folders: list[Path]) -> Iterator[Path]:
    if name := module.lstrip("."):
        for folder in folders:
            place = folder.joinpath(*name.split("."))
            yield from (place.with_suffix(".py"), place / "__init__.py")


def data_named(texts: Iterable[str], folders: Iterable[Path]) -> Iterator[Path]:
    """Give the data files in the folders that the code may mean: by name, by a pattern, or by a folder above them."""
    patterns = {pattern for text in texts for pattern in _patterns(text)}
    wildcards = {pattern for pattern in patterns if "*" in pattern}
    entries = {entry for folder in folders for entry in folder.iterdir() if not entry.name.startswith(".")}
    for entry in sorted(entries):
        matches_wildcard = entry.is_file() and any(fnmatch.fnmatch(entry.name, each) for each in wildcards)
        if entry.name in patterns or matches_wildcard:
            files = files_in(entry).values() if entry.is_dir() else [entry]
            yield from (file for file in files if file.suffix not in (".py", ".ipynb"))


def is_named_in(name: str, texts: Iterable[str]) -> bool:
    """Say whether a file's name stands in a string in some code."""
    return any(name in _patterns(text) for text in texts)


@functools.lru_cache(256)
def _patterns(text: str) -> set[str]:
    """Give each part of each string that may be a path, with a star for whatever is filled in."""
    strings = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.JoinedStr):
            strings.append("".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in node.values))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.append(PLACEHOLDER.sub("*", node.value))
    parts = {part for string in strings if len(string) < LONGEST_PATH for part in re.split(r"[/\\]", string)}
    endings = {f"*{part}" for part in parts if FILE_ENDING.fullmatch(part)}
    return {part for part in parts | endings if len(part.replace("*", "")) > 1}
