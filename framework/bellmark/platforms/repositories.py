"""GitHub and Classroom 50: the work is marked by Actions in the student's repository, on public cases only."""

import math
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bellmark.errors import InputError
from bellmark.exercise.suite import Exercise, Suite
from bellmark.intake.source import FileOutline
from bellmark.intake.submission import Submission
from bellmark.intake.work import read_work
from bellmark.marking.result import ExerciseResult, Result
from bellmark.platforms import github
from bellmark.platforms.base import (
    Platform,
    Settings,
    as_json,
    as_text,
    is_unchecked,
    template,
    told,
    with_provisional_total,
    write,
)

RESULT, RELEASE = "result.json", "release-body.md"
MOST_RELEASE_BYTES = 100_000


class GitHub(Platform):
    grader, public = ".github/bellmark", True
    next_step = "Push {path} as the template repository."

    def files(self, suite: Suite, settings: Settings) -> dict[str, bytes]:
        self._require_stubs(suite)
        stubs = {
            name: content
            for name, content in suite.starter.items()
            if name in suite.files or not (self.root / name).exists()
        }
        minutes = math.ceil(settings.seconds / 60) + 5
        workflow = template("github/workflow.yml").replace(b"timeout-minutes: 15", b"timeout-minutes: %d" % minutes)
        return stubs | {".github/workflows/bellmark.yml": workflow}

    def _require_stubs(self, suite: Suite) -> None:
        """Refuse a folder whose files are not just stubs. Those that are there are kept, and students get them."""
        work = read_work(self.root, suite.wanted, "") if self.root.exists() else Submission("")
        for exercise in suite.exercises:
            file = work.home(exercise)
            if file in work.files and (problem := _unlike_stub(work.files[file], suite, exercise)):
                raise InputError(f"{self.root / file} {problem}. Move it away, and bundle again.")

    def publish(self, result: Result) -> int:
        with github.reporting(result, self.root):
            print(as_text(result))
        return result.exit_code()


def _unlike_stub(code: bytes, suite: Suite, exercise: Exercise) -> str:
    """Say why a file cannot be handed out as an exercise's stub, or give an empty text if it can."""
    stub = suite.stubs[exercise.file]
    if exercise.name in suite.wanted.whole_files:
        return "" if code.split() == stub.encode().split() else "may be a solution"
    effort = FileOutline(code.decode()).effort(exercise.name)
    if not effort:
        return f"lacks {exercise.name}"
    return f"has a solution of {exercise.name}" if effort > FileOutline(stub).effort(exercise.name) else ""


class Classroom50(GitHub):
    grader = "grader"
    next_step = "Commit {path} to the classroom50 repository as CLASSROOM/autograders/ASSIGNMENT."

    def files(self, suite: Suite, settings: Settings) -> dict[str, bytes]:
        return {"autograder.py": template("classroom50/autograder.py")}

    def prepare(self) -> list[Path]:
        for name in RESULT, RELEASE:  # a student may have committed them
            (self.root / name).unlink(missing_ok=True)
        return []

    def publish(self, result: Result) -> int:
        """Write the result, and always exit with 0. Otherwise Classroom 50 publishes 0/0 and gives no reason."""
        result = with_provisional_total(result, "Classroom 50")
        super().publish(result)
        scale = _whole_number_scale(result)
        tests = [_test(exercise, result, scale) for exercise in result.exercises if not is_unchecked(exercise)]
        score, most = sum(test["score"] for test in tests), sum(test["max-score"] for test in tests)
        given = os.environ.get
        report = {
            "schema": "classroom50/result/v1",
            "classroom": given("CLASSROOM", ""),
            "assignment": given("ASSIGNMENT", ""),
            "assignment_type": given("ASSIGNMENT_TYPE") or "individual",
            "owner": given("OWNER") or given("USERNAME", ""),
            "submission": given("SUBMISSION_TAG", ""),
            "commit": given("COMMIT_URL", ""),
            "release": given("RELEASE_URL", ""),
            "review": given("REVIEW_URL") or given("COMMIT_URL", ""),
            "datetime": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        }
        write(self.root / RESULT, as_json(report | {"score": score, "max-score": most, "tests": tests}))
        write(self.root / RELEASE, github.summary(result, MOST_RELEASE_BYTES).encode(errors="replace"))
        return 0


def _whole_number_scale(result: Result) -> int:
    """Give the least of 1, 10 and 100 that makes the points whole numbers, as Classroom 50 needs."""
    for scale in 1, 10:
        if all(round(exercise.max_score * scale, 6) % 1 == 0 for exercise in result.exercises):
            return scale
    return 100


def _test(exercise: ExerciseResult, result: Result, scale: int) -> dict[str, Any]:
    """Describe one exercise. Its score is rounded down, so that only a pass gets full marks."""
    passed, full = exercise.status == "passed", max(round(exercise.max_score * scale), 1)
    earned = full if passed else min(math.floor(round((exercise.score or 0) * scale, 6)), full - 1)
    name = f"{exercise.name} (no mark yet)" if exercise.score is None else exercise.name
    return {"test-name": name, "passed": passed, "score": earned, "max-score": full, "message": told(exercise, result)}
