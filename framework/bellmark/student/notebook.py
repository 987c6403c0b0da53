"""`check` and `hint` in a Jupyter kernel. The cells that were run are marked as the saved notebook would be."""

import contextlib
import sys
from pathlib import Path
from typing import Any

import click
from IPython.core.getipython import get_ipython
from IPython.display import display

from bellmark.errors import BellmarkError, InputError
from bellmark.exercise.suite import Suite
from bellmark.intake.submission import Submission
from bellmark.marking.result import SETTLED, ExerciseResult, Result, earned
from bellmark.sandbox.box import Sandbox
from bellmark.student import rich, workspace
from bellmark.student.checker import Checker
from bellmark.student.folder import used_by
from bellmark.student.hints import next_hints
from bellmark.student.kernel import Kernel, has_own_kit, host, is_alone
from bellmark.text import clean, listed

DOWNLOAD = {"Colab": "File > Download > Download .ipynb", "Kaggle": "File > Download notebook"}
UNWRITTEN = "missing", "not_started"

_shell = get_ipython()
_kernel = Kernel(_shell) if _shell else None
_started_in = workspace.work_path().absolute()


def check(*exercises: Any) -> None:
    """In a notebook, run the public cases on the cells that have been run, and show the results.

    Args:
        *exercises: The exercises to check, as functions or names. By default, all.
    """
    try:
        checker = Checker(_suite(exercises), _folder())
        result, saved = _marked(checker)
    except BellmarkError as error:
        print(error, file=sys.stderr)
        return
    unrun = [row.name for row in result.exercises if row.status == "missing"]
    unfinished = [row for row in result.exercises if row.status not in SETTLED and row.name not in unrun]
    shown = [row for row in unfinished if exercises or row.status != "not_started"]
    advice = [
        f"No cell that has been run defines {listed(unrun)}. Run that cell, then check again." if unrun else "",
        _unsaved(result, saved) if saved else "",
        "" if exercises else _handing_in(checker),
    ]
    report = checker.report(result, shown) if len(unrun) < len(result.exercises) else []
    text = "\n\n".join(filter(None, [checker.screen.overview(result), *report, *advice]))
    _show(text, _as_html(checker, result, shown, advice))


def hint(exercise: Any) -> None:
    """In a notebook, show one more hint for an exercise.

    Args:
        exercise: The function, or its name.
    """
    try:
        text = next_hints(_suite([exercise]).exercises[0], _started_in)
    except InputError as error:
        print(error, file=sys.stderr)
    else:
        _show(text, rich.page(rich.prose(text)))


def supply_files() -> None:
    """Write the files that were handed out beside a notebook that came alone. No file is overwritten."""
    if not has_own_kit():
        return
    for name, content in _suite([]).files.items():
        with contextlib.suppress(OSError):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            with Path(name).open("xb") as file:
                file.write(content)


def _folder() -> Path:
    return Path.cwd() if has_own_kit() else _started_in


def _suite(exercises: Any) -> Suite:
    names = " ".join(getattr(exercise, "__name__", str(exercise)) for exercise in exercises)
    return workspace.find_suite(_folder(), only=names.replace(",", " ").split() or None)


def _marked(checker: Checker) -> tuple[Result, Result | None]:
    """Give the results of the cells that were run, and of the saved notebook if there is one."""
    with Sandbox(checker.suite.packages) as sandbox:
        on_disk = _kernel.saved_work(checker.path, checker.suite.wanted) if _kernel else None
        saved = checker.mark(on_disk, sandbox) if on_disk else None
        work = _kernel.running_work(checker.path, checker.suite.wanted) if _kernel else checker.read()
        result = checker.mark(work, sandbox)
        checker.locate(result, result.exercises, sandbox)
        return result, saved


def _unsaved(running: Result, saved: Result) -> str:
    """Say how the saved notebook would be marked, where that differs from the cells that were run."""
    pairs = zip(running.exercises, saved.exercises)
    differing = [old for new, old in pairs if new.score != old.score and new.status != "missing"]
    lines = []
    for old in differing:
        if old.status not in UNWRITTEN:
            mark = f"gets no mark. {old.feedback}" if old.score is None else f"earns {earned(old)}."
            lines.append(f"As last saved, {old.name} {mark}")
    if lines:
        lines.append(
            "Only what is saved counts: save the notebook. If this message stays, restart the kernel and run all "
            "cells, since the saved ones are read from top to bottom."
        )
    if absent := [old.name for old in differing if old.status in UNWRITTEN]:
        lines.append(f"Your {listed(absent)} is not saved in this folder yet. Save the notebook before you hand it in.")
    return "\n".join(lines)


def _handing_in(checker: Checker) -> str:
    """Say how to hand this notebook in."""
    first = "To hand in: restart and run all cells, since grading reads them from top to bottom."
    if not is_alone():
        return f"{first} Save the notebook, and run this in a terminal: {checker.command('pack')}"
    service = host()
    how = f"Download the notebook ({DOWNLOAD[service]})" if service else "Save the notebook, download it"
    others = _own_files(checker.suite, checker.work)
    together = f" together with {listed(others)}" if others else ""
    return f"{first} {how}, and hand in that file{together}."


def _own_files(suite: Suite, work: Submission) -> list[str]:
    """Name the files that the answers use, and that neither the staff nor the notebook's cells supply."""
    used = {file for exercise in suite.exercises for file in used_by(exercise, work)}
    written = _kernel.written if _kernel else set()
    return sorted(map(clean, used - {*work.cells, *suite.files, *written}))


def _as_html(checker: Checker, result: Result, shown: list[ExerciseResult], advice: list[str]) -> str:
    blocks = [rich.overview(result.exercises), rich.prose(f"Only the public cases ran: {earned(result, 'no total')}.")]
    blocks.append(rich.prose(checker.screen.notes(result, shown)))
    blocks += [rich.failure(row, checker.place_of(row), checker.work) for row in shown]
    return rich.page(*blocks, *map(rich.prose, advice))


def _show(text: str, html: str) -> None:
    if _kernel:
        text, html = _kernel.with_cell_numbers(text), _kernel.with_cell_numbers(html)
    if hasattr(_shell, "kernel"):
        display({"text/plain": click.unstyle(text), "text/html": html}, raw=True)  # type: ignore[no-untyped-call]
    else:
        print(text)
