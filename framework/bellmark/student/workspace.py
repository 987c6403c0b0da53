"""Finds the suite and the folder that a student means, alike for the command, check.py, pytest and notebooks."""

import functools
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from bellmark.errors import InputError, unknown
from bellmark.exercise.suite import Suite
from bellmark.modules import FRAMEWORK
from bellmark.student.machine import MACHINE_FILE, GradingMachine

if TYPE_CHECKING:
    from bellmark.exercise.assignment import Assignment

KIT = ".bellmark"
SUITE_FILE = "suite.msgpack"
DAMAGED = f"The folder {KIT} is damaged. Replace it with the one from a fresh download."
# The handout that this copy of the framework lies in, if any. A suite names code to run, so no other handout's suite is
# ever opened.
HANDOUT = FRAMEWORK.parents[1] if FRAMEWORK.with_name(SUITE_FILE).is_file() else None


def work_path(given: Path | None = None) -> Path:
    """Give the path of the work: the one given, else the handout's folder, else the current one."""
    return given or HANDOUT or Path()


def folder_of(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def typed(words: list[str]) -> str:
    """Write a command with the quoting of this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def python_command() -> list[str]:
    """Give the words with which this student runs check.py. uv names itself in the environment."""
    return ["uv", "run"] if os.environ.get("UV") else ["python"]


@functools.cache
def grading_machine() -> GradingMachine | None:
    """Give what a handout knows of the machine that grades."""
    if not HANDOUT:
        return None
    try:
        return msgspec.json.decode(FRAMEWORK.with_name(MACHINE_FILE).read_bytes(), type=GradingMachine)
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(DAMAGED) from error


def find_suite(
    path: Path, assignment: str | None = None, only: list[str] | None = None, seed: int | None = None
) -> Suite:
    """Give the public suite for the work at `path`."""
    if HANDOUT:
        return _handout_suite(assignment, only, seed)

    from bellmark.exercise.cache import public_suite
    from bellmark.exercise.choice import choose

    try:
        return public_suite(choose(assignment, folder_of(path), Path()), only, seed, _try_references)
    except InputError as error:
        if not (assignment or only) and (folder_of(path) / KIT / SUITE_FILE).is_file():
            raise InputError(f"{error}\nThis folder is a handout, which checks itself: python check.py") from error
        raise


def _try_references(suite: Suite, assignment: "Assignment") -> None:
    """Check a newly built suite against its references. The import waits until then, to keep start-up short."""
    from bellmark.marking.reference import try_references_here

    try_references_here(suite, assignment)


def _handout_suite(assignment: str | None, only: list[str] | None, seed: int | None) -> Suite:
    try:
        suite = Suite.from_bytes(FRAMEWORK.with_name(SUITE_FILE).read_bytes())
    except ValueError as error:
        raise InputError(DAMAGED) from error
    if machine := grading_machine():
        suite.packages = machine.packages_here(suite.packages)
    if assignment not in (None, suite.name) or seed not in (None, suite.seed):
        raise InputError(f"This handout holds the public cases of {suite.name}, and no other assignment or seed.")
    for name in only or []:
        if name not in suite.wanted:
            raise InputError(unknown("exercise", name, suite.wanted))
    return suite.only(only or suite.wanted)
