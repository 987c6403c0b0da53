"""Writes the stubs into a student's folder. No file is overwritten."""

from collections.abc import Callable, Iterator
from pathlib import Path

from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.cache import public_suite
from bellmark.exercise.choice import FOLDER_FILE, choose
from bellmark.student.workspace import typed


def write_stubs(folder: Path, assignment: str | None, warn: Callable[[list[str]], None]) -> Iterator[str]:
    """Write the stubs. Yield a line on what was done with each file, and then what to run."""
    choice = choose(assignment, folder, Path())
    chosen = read_assignment(choice)
    warn(chosen.warnings)
    files = public_suite(choice, assignment=chosen).starter | chosen.attachment_files
    if not chosen.is_secret:
        files[FOLDER_FILE] = choice.path.read_bytes() if choice.path else f"use: {choice.name}\n".encode()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with (folder / name).open("xb") as file:
                file.write(content)
            yield f"Wrote {folder / name}"
        except FileExistsError:
            yield _kept(folder / name, content, [task.name for task in chosen.tasks])
    is_remembered = not choice.path and (folder / FOLDER_FILE).read_bytes() == files[FOLDER_FILE]
    option = ["--assignment", assignment] if assignment and not is_remembered else []
    yield f"\nFill in the functions, then run: {typed(['bellmark', 'check', str(folder), *option])}"


def _kept(path: Path, stub: bytes, exercises: list[str]) -> str:
    """Say that a file was kept, and which of its stub's exercises it lacks."""
    kept = path.read_bytes()
    lacking = [name for name in exercises if f" {name}(".encode() in stub and name.encode() not in kept]
    advice = f" It lacks {', '.join(lacking)}: start another folder, and copy the stubs from there." if lacking else ""
    return f"Kept  {path}, which is already there.{advice}"
