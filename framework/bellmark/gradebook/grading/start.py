"""Where `grade` starts. It ends at once if nothing has changed, and otherwise goes on in run.py."""

import gc
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from bellmark.cases.staff_folders import remove_abandoned
from bellmark.changes import Snapshot
from bellmark.errors import InputError
from bellmark.exercise.choice import Choice, choose
from bellmark.gradebook import store
from bellmark.gradebook.grading.memory import recall
from bellmark.gradebook.marks import ClassMarks
from bellmark.gradebook.publish import publish
from bellmark.gradebook.records import Setup
from bellmark.gradebook.store import GRADES, RESULTS

# A student's total, and the final mark of each exercise.
Standing = tuple[float | None, dict[str, float | None]]


@dataclass
class GradingRequest:
    source: Path
    out: Path
    assignment: str | None = None
    only: list[str] | None = None
    seed: int | None = None
    jobs: int | None = None
    roster: Path | None = None
    # The address of a Dask scheduler.
    cluster: str | None = None
    isolate: bool = True
    # Accept another assignment or seed, and keep no stored work in place of the download's.
    replace: bool = False
    # Grade even what has not changed.
    again: bool = False
    # Do not search for the faulty lines.
    marks_only: bool = False
    warn: Callable[[str], None] = lambda warning: None
    # Is told how many students there are and what is being done, and gives what to call as each is done.
    progress: Callable[[int, str], AbstractContextManager[Callable[[], None]]] = lambda *_: nullcontext(lambda: None)
    # Is called once the marks are published, which is before the search for faulty lines.
    on_marked: Callable[["RunReport"], None] = lambda report: None


@dataclass
class RunReport:
    marks: ClassMarks
    graded: int = 0
    # As things stood when the last complete run ended.
    before: dict[str, Standing] = field(default_factory=dict)
    # For each grader error of this run, the students whom it hit.
    errors: dict[str, list[str]] = field(default_factory=dict)


class LastRun(msgspec.Struct):
    """What a complete run was asked, and the state of all that it read."""

    asked: str
    snapshot: Snapshot


def grade_class(request: GradingRequest) -> RunReport:
    """Grade a class into the gradebook at `request.out`, which may hold earlier marks."""
    remove_abandoned()
    out, known, last = request.out, None, None
    if store.begun(out):
        with store.reading(out) as book:
            known, last = book.setup(), book.setting("last_run", LastRun)
    elif request.source.resolve() == out.resolve():
        raise InputError("--out must be another folder than SOURCE.")
    elif in_the_way := [name for name in (GRADES, RESULTS) if (out / name).exists()]:
        raise InputError(f"{out} has no gradebook, and its {in_the_way[0]} would be overwritten. Choose another --out.")
    choice = recall(known, out) if known and request.assignment is None else _chosen(request)

    if known and last and _is_repeat(request, choice, known, last):
        with store.writing(out, create=True) as book:
            has_lines_to_find = book.setting("unsearched", bool) and not (request.marks_only or request.cluster)
            report = None if has_lines_to_find else RunReport(publish(book))
        if report:
            request.on_marked(report)
            return report

    from bellmark.sandbox.launcher import launch

    launcher = launch()  # first, so that it warms up during the imports
    try:
        gc.disable()  # the imports make no garbage, so collecting would only cost time
        from bellmark.gradebook.grading.run import run

        gc.freeze()
        gc.enable()
        return run(request, choice, known, launcher)
    finally:
        launcher.close()


def _is_repeat(request: GradingRequest, choice: Choice, known: Setup, last: LastRun) -> bool:
    """Say whether the last run was asked the same, and nothing that it read has changed."""
    if request.again or request.replace:
        return False
    has_same_seed = request.seed is None or str(request.seed) == known.secret
    return has_same_seed and last.asked == asked(request, choice) and last.snapshot.holds()


def asked(request: GradingRequest, choice: Choice) -> str:
    """Describe a request, by all in it that bears on a mark."""
    places = [path and path.resolve() for path in (request.source, request.roster, choice.path)]
    return ascii((places, None if choice.path else choice.name, choice.trusted, request.only, __file__))


def _chosen(request: GradingRequest) -> Choice:
    choice = choose(request.assignment, Path())
    if choice.path and not choice.trusted and choice.path.parent.resolve().is_relative_to(request.source.resolve()):
        raise InputError(f"{choice.name} lies among the submissions, so it may be a student's. Give --assignment.")
    return choice
