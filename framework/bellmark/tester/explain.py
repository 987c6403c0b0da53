"""Writes a failure as pytest's short form does: the test's own lines, and then what was wrong."""

import linecache
import textwrap
import traceback

import pytest

from bellmark.boundary.errors import Uncrossable
from bellmark.cases.case import Raised
from bellmark.tester.end import MOST_SHOWN, TestsEnd
from bellmark.tester.folders import Folders
from bellmark.tester.guards import Refused

MOST_FRAMES, MOST_LINES, MOST_WIDTH = 4, 30, 400
# How far a chain of exceptions is followed.
MOST_CAUSES = 10


def explained(error: BaseException, folders: Folders, printed: str) -> str:
    """Describe a test's failure. `printed` is what the student's code printed during the test."""
    lines = []
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if folders.is_own(frame.filename)]
    for frame in frames[-MOST_FRAMES:]:
        inside = "" if frame.name == "<module>" else f", in {frame.name}"
        lines += [f"{frame.filename}:{frame.lineno}{inside}", *_source(frame)]
    problem = _problem(error).split("\n")
    lines += [f"E   {line}".rstrip() for line in problem[:MOST_LINES]]
    if len(problem) > MOST_LINES:
        lines.append("E   ...")
    if printed.strip():
        shown = printed[:MOST_SHOWN].rstrip() + (" ..." if len(printed) > MOST_SHOWN else "")
        lines += ["It printed:", *(f"  | {line}" for line in shown.split("\n"))]
    return "\n".join(folders.shortened(line)[:MOST_WIDTH] for line in lines)


def student_error(error: BaseException | None, end: TestsEnd) -> Raised | None:
    """Describe the student's exception that failed a test: `error` itself, or the one that was being handled."""
    for _ in range(MOST_CAUSES):
        if error is None or id(error) in end.descriptions:
            break
        error = error.__context__
    return end.descriptions.get(id(error))


def _source(frame: traceback.FrameSummary) -> list[str]:
    first = frame.lineno or 1
    lines = linecache.getlines(frame.filename)[first - 1 : min(frame.end_lineno or first, first + 7)]
    return [f"    {line}" for line in textwrap.dedent("".join(lines)).rstrip().split("\n")]


def _problem(error: BaseException) -> str:
    if isinstance(error, Uncrossable | Refused):
        return f"Stopped: {error}."
    if isinstance(error, pytest.FixtureLookupError):
        return f"There is no fixture {error.argname!r}. pytest's plugins are not loaded."
    try:
        message = str(error)[:20_000]
    except Exception:
        message = ""
    is_rewritten = type(error) is AssertionError and message.startswith("assert ")
    return message if is_rewritten else f"{type(error).__name__}: {message}".removesuffix(": ")
