"""What a plugin may provide. Each hook returns an iterable; a plugin implements those that it needs."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from bellmark.exercise.grader import Grader
    from bellmark.exercise.variable import Variable
    from bellmark.judges.base import Judge
    from bellmark.values.kind import Kind

hookspec = pluggy.HookspecMarker("bellmark")
hookimpl = pluggy.HookimplMarker("bellmark")
"""Marks a plugin's function as one of the hooks, such as `bellmark_exercises`. Use it as a decorator."""


@hookspec
def bellmark_exercises() -> Iterable["Callable[..., Any] | Variable | Path"]:
    """Stubs: functions, classes, variables or programs' files. Students find each in a file named like its module."""
    return ()


@hookspec
def bellmark_solutions() -> Iterable["Callable[..., Any] | Variable | Path"]:
    """References, each named like its stub."""
    return ()


@hookspec
def bellmark_graders() -> Iterable["Grader"]:
    """A grader for each exercise."""
    return ()


@hookspec
def bellmark_replacements() -> Iterable["Callable[..., Any] | Grader"]:
    """References and graders that take the place of another plugin's."""
    return ()


@hookspec
def bellmark_assignments() -> Iterable[Path]:
    """YAML files, each known by its name without the ending."""
    return ()


@hookspec
def bellmark_judges() -> Iterable[type["Judge"]]:
    """Judges that any grader may ask for by their class's name."""
    return ()


@hookspec
def bellmark_kinds() -> Iterable[type["Kind"]]:
    """Kinds of value, for types that are to be arguments or answers."""
    return ()


@hookspec
def bellmark_layouts() -> Iterable[Any]:
    """Layouts of downloads, each with a `name`."""
    return ()


@hookspec
def bellmark_exporters() -> Iterable[Any]:
    """Formats for `export`, each with a `name`."""
    return ()


# What plugins provide: each hook's name without its prefix.
KINDS = [name.removeprefix("bellmark_") for name in list(globals()) if name.startswith("bellmark_")]
