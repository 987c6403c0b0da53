"""Gives hints one at a time. A small file in the student's folder remembers how many were given."""

import contextlib
from pathlib import Path

import msgspec

from bellmark.exercise.suite import Exercise
from bellmark.files import write_whole
from bellmark.student.workspace import KIT


def next_hints(exercise: Exercise, folder: Path) -> str:
    """Write the hints that were given before, and one more."""
    if not exercise.hints:
        return f"{exercise.name} has no hints. Its docstring, in {exercise.file}, states the whole task."
    path, total = folder / KIT / "hints.json", len(exercise.hints)
    given: dict[str, int] = {}
    with contextlib.suppress(OSError, msgspec.DecodeError):
        given = msgspec.json.decode(path.read_bytes(), type=dict[str, int])
    count = min(max(given.get(exercise.name, 0), 0) + 1, total)
    given[exercise.name] = count
    try:
        write_whole(path, msgspec.json.encode(given))
    except OSError:  # if the count cannot be saved, the later hints could never be reached, so all are given now
        count = total
    lines = [f"Hint {number} of {total}: {hint}" for number, hint in enumerate(exercise.hints[:count], 1)]
    return "\n".join([*lines, "Ask again for the next." if count < total else "That is the last hint."])
