"""Gradescope: a zip whose setup.sh builds an image, in which run_autograder runs as root."""

from pathlib import Path
from typing import Any

from bellmark.errors import InputError
from bellmark.exercise.suite import Suite
from bellmark.files import zipped
from bellmark.intake.nodes import Node, on_disk
from bellmark.marking.result import ExerciseResult, Result
from bellmark.platforms.base import (
    SETTINGS_FILE,
    Platform,
    Settings,
    as_json,
    headline,
    is_unchecked,
    marked_points,
    template,
    told,
    with_provisional_total,
    write,
)

# Gradescope shows students no total while any test is hidden, so this is added when the total is no mark.
INCOMPLETE: dict[str, Any] = {"name": "Incomplete: this total is no mark", "status": "failed", "visibility": "hidden"}


class Gradescope(Platform):
    memory_mb, processors = 768, 0.5
    next_step = "Upload {path} under Configure Autograder, and make the autograder worth {total:g} points."

    def files(self, suite: Suite, settings: Settings) -> dict[str, bytes]:
        return {name: template(f"gradescope/{name}") for name in ("setup.sh", "run_autograder")}

    def pack(self, files: dict[str, bytes]) -> None:
        if self.root.exists() and f"{self.grader}/{SETTINGS_FILE}".encode() not in self.root.read_bytes():
            raise InputError(f"{self.root} is already there, and is no bundle. Move it, or give another name.")
        write(self.root, zipped(files))

    def work(self) -> Node:
        return on_disk(self.root / "submission")

    def prepare(self) -> list[Path]:
        (self.root / "results").chmod(0o700)
        return []

    def progress(self, result: Result) -> None:
        self.publish(result)

    def publish(self, result: Result) -> int:
        """Write results.json. It must have a score, even where there is no mark."""
        tests = [_test(exercise, result) for exercise in result.exercises]
        report = {
            "score": marked_points(result),
            "output": headline(with_provisional_total(result, "Gradescope")),
            "output_format": "text",
            "test_output_format": "text",
            "tests": [*tests, INCOMPLETE] if result.score is None else tests,
        }
        write(self.root / "results/results.json", as_json(report))
        return 0


def _test(exercise: ExerciseResult, result: Result) -> dict[str, Any]:
    test: dict[str, Any] = {
        "name": exercise.name,
        "output": told(exercise, result),
        "extra_data": {"status": exercise.status, "mistake": exercise.mistake},
    }
    if not is_unchecked(exercise):
        test["status"] = "passed" if exercise.status == "passed" else "failed"
    if exercise.score is not None:
        test |= {"score": exercise.score, "max_score": exercise.max_score}
    return test
