"""The assignment and the secret seed that a gradebook remembers."""

import os
import secrets
from pathlib import Path

from msgspec.structs import replace

from bellmark.errors import InputError
from bellmark.exercise.choice import Choice
from bellmark.gradebook.records import Setup


def recall(setup: Setup, folder: Path) -> Choice:
    """Return the assignment that the gradebook in `folder` was graded with."""
    if setup.installed:
        return Choice(setup.installed)
    for path in ((folder / place).resolve() for place in setup.paths):
        if path.exists():
            return Choice(str(path), path, setup.trusted)
    raise InputError(f"The assignment's file {setup.paths[-1]} is gone. Say where it is now, with --assignment.")


def places_of(path: Path, folder: Path) -> list[str]:
    """Spell a path relative to the gradebook's folder, so that both can be moved together, and then in full."""
    path, folder = path.resolve(), folder.resolve()
    return [os.path.relpath(path, folder), str(path)] if path.anchor == folder.anchor else [str(path)]


def remember(
    known: Setup | None,
    folder: Path,
    choice: Choice,
    name: str,
    exercises: list[str],
    seed: int | None,
    may_replace: bool,
) -> Setup:
    """Return the setup for this run. Raises InputError for another assignment or seed, unless `may_replace`."""
    paths, installed = (places_of(choice.path, folder), "") if choice.path else ([], choice.name)
    secret = known.secret if known else str(secrets.randbits(128))
    if seed is not None:
        secret = str(seed)
    if not known:
        return Setup(name, installed, paths, choice.trusted, secret)
    same_place = known.installed == installed and (not paths or bool(set(paths) & set(known.paths)))
    had = {*known.ungraded, *(exercise.name for exercise in known.exercises)}
    is_edited = same_place and had & set(exercises)
    is_moved = known.name == name and had == set(exercises)
    advice = "Grade into another folder, or pass --replace to regrade this one."
    if not (is_edited or is_moved or may_replace):
        raise InputError(f"{folder} holds the marks of another assignment, {known.name}. {advice}")
    if secret != known.secret and not may_replace:
        raise InputError(f"{folder} was graded with another seed, which it keeps if you leave out --seed. {advice}")
    return replace(known, name=name, installed=installed, paths=paths, trusted=choice.trusted, secret=secret)
