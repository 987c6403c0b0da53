"""The settings that an assignment may give."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import msgspec

# What a student is shown of a fix: its line, the fix too if it was made from their code alone, or nothing.
Reveal = Literal["line", "fix", "nothing"]


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The time and memory that a student's code may use."""

    # CPU time, plus time asleep, for an exercise's public cases, and as much again for its hidden ones.
    seconds: Annotated[float, msgspec.Meta(ge=0.1, le=3600)] = 10.0
    memory_mb: Annotated[int, msgspec.Meta(ge=64, le=1_000_000)] = 1024


class ExerciseKeys(msgspec.Struct):
    """The keys under an exercise's name in an assignment file."""

    points: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 10.0
    limits: dict[str, Any] = {}
    tolerance: dict[str, Any] = {}


class TestKeys(ExerciseKeys):
    """The keys of an exercise that has tests of its own."""

    tests: list[str] | str = []
    hidden_tests: list[str] | str = []
    solution: str = ""
    starter: str = ""
    equivalent: list[str] = []


class AssignmentKeys(msgspec.Struct):
    """The top-level keys of an assignment file."""

    exercises: dict[str, Any] = {}
    notebooks: list[str] = []
    by_hand: dict[str, Any] = {}
    name: str | int = ""
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**62)] = 0
    packages: list[Annotated[str, msgspec.Meta(pattern=r"^\w+(\.\w+)*$")]] = []
    plugins: list[str] = []
    files: list[str] = []
    reveal: Reveal = "line"
    deadline: Any = None
    grace: Any = None
    late_penalty: Any = None
    max_penalty: Any = None
    limits: dict[str, Any] = {}
    tolerance: dict[str, Any] = {}


def problem_with_part(name: str, taken: Iterable[str]) -> str | None:
    """Say why a part that is marked by hand cannot have this name, if it cannot. It becomes a column of the marks."""
    if name.casefold() in map(str.casefold, [*taken, "student", "total", "name"]):
        return f"The name {name} is taken. To mark an exercise by hand, use `bellmark override`."
    if not re.fullmatch(r"\w[\w -]{0,60}", name):
        return f"Name a part with letters, digits, spaces and dashes, not {name!r}."
    return None
