"""The base of the platforms' adapters, and the wording that they share."""

import json
import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from bellmark.exercise.suite import Suite
from bellmark.files import mode_of, write_whole
from bellmark.intake.nodes import Node, on_disk
from bellmark.marking.result import ExerciseResult, Result, earned
from bellmark.text import listed

SUITE_FILE, SETTINGS_FILE = "suite.bin", "bundle.json"
# For all of a result's feedback together. That stays under 1 MB even if every character takes six bytes in JSON.
MOST_CHARACTERS = 150_000


class Settings(msgspec.Struct):
    """What a bundle was made for. It is stored in the bundle."""

    platform: str
    # The platform's limit on a whole run.
    seconds: int
    # The secret of the hidden cases, or None if there are none.
    seed: int | None
    # The Python version and processor that the wheels are for.
    python: str
    arch: str
    # The exercises that get less memory than the assignment allows.
    less_memory: list[str] = []


class Platform(ABC):
    """Knows one platform's limits, the files that its bundle needs, where it puts work, and how it takes marks."""

    # Where the bundle keeps the suite and the engine.
    grader: ClassVar[str] = "grader"
    seconds: ClassVar[int] = 600
    memory_mb: ClassVar[int | None] = None
    processors: ClassVar[float] = 1
    # Students can read the bundle.
    public: ClassVar[bool] = False
    # Grading has no network, so the bundle must carry its packages.
    offline: ClassVar[bool] = False
    # What to do with the bundle, given its path, its Python, and the exercises' names and points.
    next_step: ClassVar[str]

    def __init__(self, root: Path) -> None:
        """`root` is the folder that the platform laid out or, while bundling, the destination."""
        self.root = root

    @abstractmethod
    def files(self, suite: Suite, settings: Settings) -> dict[str, bytes]:
        """Give the bundle's files outside the folder `grader`."""

    def pack(self, files: dict[str, bytes]) -> None:
        """Write the bundle. An earlier bundle's `grader` folder is removed first, so nothing stale is left."""
        if (self.root / self.grader / SETTINGS_FILE).is_file():
            shutil.rmtree(self.root / self.grader)
        for name, content in files.items():
            write(self.root / name, content)

    def work(self) -> Node:
        """Give the student's files."""
        return on_disk(self.root)

    def prepare(self) -> list[Path]:
        """Get ready for a run. Give any further paths that student code must not reach."""
        return []

    def progress(self, result: Result) -> None:  # noqa: B027
        """Record the marks so far, in case the run is cut short."""

    @abstractmethod
    def publish(self, result: Result) -> int:
        """Hand the result to the platform, and give the exit code."""


def template(name: str) -> bytes:
    """Read a template, with LF line ends however Git checked it out."""
    return Path(__file__).with_name("templates").joinpath(name).read_text("utf-8").encode()


def write(path: Path, content: bytes) -> None:
    """Write a file, and make it executable if it is a script."""
    write_whole(path, content)
    path.chmod(mode_of(content))


def as_json(data: Any) -> bytes:
    return json.dumps(data, indent=2, ensure_ascii=False, allow_nan=False).encode(errors="replace") + b"\n"


def is_unchecked(exercise: ExerciseResult) -> bool:
    """Tell whether an exercise was not run, because it has only hidden cases and this run has none."""
    return exercise.state == "unchecked"


def marked_points(result: Result) -> float:
    """Add up the exercises that have a mark."""
    return round(sum(exercise.score or 0 for exercise in result.exercises), 6)


def with_note(result: Result, note: str) -> Result:
    return msgspec.structs.replace(result, notes=[note, *result.notes])


def with_provisional_total(result: Result, platform: str) -> Result:
    """If there is no total, add a note on the number that the platform records in its place."""
    if result.score is not None:
        return result
    unmarked = listed((exercise.name for exercise in result.exercises if exercise.score is None), most=10)
    return with_note(
        result,
        f"{platform} must have a number, so it records {marked_points(result):g} points, with nothing for {unmarked}. "
        "That is not your mark. Unless you can fix the cause and hand in again, ask the staff to mark the rest.",
    )


def headline(result: Result) -> str:
    return "\n".join([f"{earned(result, 'No mark was given')}.", *result.notes])[:5000]


def told(exercise: ExerciseResult, result: Result) -> str:
    """Give an exercise's verdict and feedback, cut to its share of the limit."""
    return f"{exercise.verdict}\n\n{exercise.feedback[: MOST_CHARACTERS // len(result.exercises)]}".strip()


def as_text(result: Result) -> str:
    return "\n\n".join([*(f"== {e.name}: {told(e, result)}" for e in result.exercises), f"== {headline(result)}"])
