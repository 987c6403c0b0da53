"""GitHub Actions: a job summary, annotations on the student's lines, and a log in which no output is a command."""

import contextlib
import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from bellmark.marking.result import ExerciseResult, Result, earned

# GitHub cuts a longer message, and drops a larger summary whole.
MOST_MESSAGE = 4000
MOST_SUMMARY_BYTES = 900_000


def is_running() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


@contextlib.contextmanager
def reporting(result: Result, work: Path, as_json: bool = False) -> Iterator[None]:
    """Wrap the printing of a result, so that Actions obeys none of it. Then add annotations and the summary.

    With `as_json`, standard output gets the JSON and nothing else. Outside Actions this does nothing.
    """
    if not is_running():
        yield
        return
    if as_json:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            yield
        # No line of JSON starts with "::", but the older command "##[" works anywhere in a line, so it is escaped.
        print(printed.getvalue().replace("##[", "#\\u0023["), end="", flush=True)
    else:
        token = os.urandom(16).hex()
        print(f"::stop-commands::{token}", flush=True)
        try:
            yield
        finally:
            print(f"\n::{token}::", flush=True)
    for exercise in result.exercises:
        if exercise.state not in ("passed", "unchecked"):
            print(_annotation(exercise, work), file=sys.stderr if as_json else sys.stdout, flush=True)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with contextlib.suppress(OSError), Path(path).open("ab") as file:  # The log has all of it too.
            file.write(summary(result).encode(errors="replace"))


def summary(result: Result, most_bytes: int = MOST_SUMMARY_BYTES) -> str:
    """Give the result as Markdown, in which a student's text appears only as code."""
    total = earned(result, "no mark yet")
    rows = [f"| `{e.name}` | {e.state} | {_points(e)} |\n" for e in result.exercises]
    text = f"## Bellmark: {total} on the public cases\n\n| Exercise | Status | Points |\n| --- | --- | ---: |\n"
    text += "".join(rows)
    sections = [("Notes", "\n".join(result.notes)), *((f"`{e.name}`", e.feedback) for e in result.exercises)]
    room = most_bytes - len(text)
    for title, body in sections:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
        section = f"\n### {title}\n\n{fence}text\n{body}\n{fence}\n"
        size = len(section.encode(errors="replace"))
        if body and size < room:
            text, room = text + section, room - size
    return text


def _points(exercise: ExerciseResult) -> str:
    return "no mark" if exercise.score is None else f"{exercise.score:g} / {exercise.max_score:g}"


def _annotation(exercise: ExerciseResult, work: Path) -> str:
    properties = {"title": f"{exercise.name}: {exercise.state}"}
    if exercise.file and (file := _in_workspace(work, exercise.file)):
        properties |= {"file": file} | ({"line": str(exercise.line)} if exercise.line else {})
    listed = ",".join(f"{key}={_escaped(value, ':,')}" for key, value in properties.items())
    # GitHub shows ten of each kind, and work not yet begun must not crowd out a mistake.
    kind = "warning" if exercise.status in ("not_started", "missing") else "error"
    return f"::{kind} {listed}::" + _escaped(exercise.feedback[:MOST_MESSAGE])


def _escaped(text: str, more: str = "") -> str:
    return text.translate({code: f"%{code:02X}" for code in map(ord, f"%\r\n{more}")}).replace("##[", "## [")


def _in_workspace(work: Path, file: str) -> str | None:
    """Find a file's path in the repository, where it may be in a folder. Code from a notebook or zip has none."""
    folder = work if work.is_dir() else work.parent
    found = [folder / file]
    if not found[0].is_file():
        found = [path for top, _, _ in os.walk(work) if (path := Path(top, file)).is_file()]
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    if len(found) == 1 and (path := found[0].resolve()).is_relative_to(workspace):
        return path.relative_to(workspace).as_posix()
    return None
