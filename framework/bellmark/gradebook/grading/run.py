"""One run: open the download, build the suite, enrol the class, mark what has changed, publish."""

import contextlib
import functools
import platform
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bellmark.cases.observed import WHOLE_FILES
from bellmark.changes import Snapshot
from bellmark.errors import GraderError, InputError
from bellmark.exercise.assignment import Assignment, read_assignment
from bellmark.exercise.build import add_hidden
from bellmark.exercise.cache import forget_suite, public_suite
from bellmark.exercise.choice import Choice
from bellmark.exercise.sources import source_roots
from bellmark.exercise.suite import Suite
from bellmark.gradebook import store
from bellmark.gradebook.grading.due import follow_lateness_keys
from bellmark.gradebook.grading.enrol import enrol
from bellmark.gradebook.grading.fixing import add_fixes, unsearched
from bellmark.gradebook.grading.memory import places_of, remember
from bellmark.gradebook.grading.originals import keep_originals
from bellmark.gradebook.grading.recorder import Recorder
from bellmark.gradebook.grading.start import LastRun, Request, RunReport, Standing, asked
from bellmark.gradebook.grading.unread import hold_back_unread, note_pending
from bellmark.gradebook.grading.versions import Versions
from bellmark.gradebook.marks import class_marks
from bellmark.gradebook.publish import publish
from bellmark.gradebook.records import ExerciseInfo, Run, Setup
from bellmark.gradebook.store import Gradebook
from bellmark.intake.download import open_download
from bellmark.intake.entry import Download, Entry
from bellmark.intake.layouts import PLAIN
from bellmark.intake.roster.matching import Row
from bellmark.intake.submission import Wanted
from bellmark.marking import diagnose
from bellmark.marking.pool import Work, default_jobs, mark_all
from bellmark.marking.reference import try_references
from bellmark.marking.result import Result
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.launcher import Launcher
from bellmark.sandbox.probe import require_isolation
from bellmark.text import one_line

Marker = Callable[[Iterator[Work[Any]]], Iterator[tuple[Any, Result]]]


class Markers(NamedTuple):
    references: Marker
    students: Marker
    # None on a cluster.
    sandbox: Sandbox | None


def run(request: Request, choice: Choice, known: Setup | None, launcher: Launcher) -> RunReport:
    assignment = read_assignment(choice)
    assignment.require_all_settings()
    names = [task.name for task in assignment.tasks]
    setup = remember(known, request.out, choice, assignment.name, names, request.seed, request.replace)
    roster, roster_warnings = _read_roster(request.roster)
    suite = add_hidden(public_suite(choice, request.only, assignment=assignment), assignment, int(setup.secret))
    wanted = _wanted(assignment, suite)
    with contextlib.ExitStack() as running:
        with contextlib.ExitStack() as stack:
            download = stack.enter_context(_open(request, assignment, wanted, roster))
            for warning in (warnings := list(dict.fromkeys(suite.warnings + assignment.warnings + roster_warnings))):
                request.warn(warning)
            book = stack.enter_context(store.writing(request.out, create=True))
            if book.setting("setup", Setup) != known:
                raise InputError(f"Another run of Bellmark has just changed {request.out}. Try again.")

            mark_references, mark_class, sandbox = running.enter_context(_markers(request, suite, assignment, launcher))
            try_references(suite, assignment, mark_references)
            with book.transaction():
                before = _begin(book, known, setup, suite, assignment, download)
                entries = _entries(book, download, setup, roster, wanted, request)
                run_number = book.add_run(_provenance(assignment, setup, request))
                note_pending(book, entries, run_number)
            with _withdrawing_if_stopped(book), request.progress(len(entries), "Grading") as advance:
                recorder = Recorder(book, suite, setup, run_number, request.again, advance)
                for ticket, result in mark_class(recorder.work(entries, wanted)):
                    recorder.record(ticket, result.exercises)

            if recorder.errors:
                forget_suite(choice, request.only)
            with book.transaction():
                hold_back_unread(book, run_number)
                book.put_setting("unfinished", False)
                book.put_setting("unsearched", bool(failures := unsearched(book, suite)))
                if not recorder.errors and not warnings:
                    book.put_setting("last_run", _last_run(request, choice, assignment))
                report = RunReport(publish(book), recorder.graded, before, recorder.errors)

        # The marks are out and the gradebook is free, so nobody need wait for the rest.
        request.on_marked(report)
        if failures and sandbox and not request.marks_only:
            add_fixes(request, suite, assignment, sandbox, failures)
    return report


def _wanted(assignment: Assignment, suite: Suite) -> Wanted:
    """Work is always read for the whole assignment, so that --only changes nobody's files."""
    files = {task.name: task.definition.file for task in assignment.tasks}
    programs = [task.name for task in assignment.tasks if task.definition.form in WHOLE_FILES]
    tests = [name for task in assignment.tasks for name in task.definition.test_code]
    return Wanted(files, suite.stubs, programs, [*suite.files, *tests])


def _begin(
    book: Gradebook, known: Setup | None, setup: Setup, suite: Suite, assignment: Assignment, download: Download
) -> dict[str, Standing]:
    """Record that a run is under way, and of what. Give the marks as they stood."""
    before = _standings(book) if known else {}
    _describe(setup, suite, assignment, download)
    _follow_by_hand(book, setup, assignment)
    for name, value in ("setup", setup), ("before", before), ("unfinished", True), ("last_run", None):
        book.put_setting(name, value)
    follow_lateness_keys(book, assignment)
    return before


def _follow_by_hand(book: Gradebook, setup: Setup, assignment: Assignment) -> None:
    """A notebook's questions that are marked by hand become parts. What staff change in the policy then stands."""
    if assignment.by_hand != setup.by_hand:
        policy = book.policy()
        policy.by_hand |= {
            name: worth for name, worth in assignment.by_hand.items() if setup.by_hand.get(name) != worth
        }
        for name in setup.by_hand.keys() - assignment.by_hand.keys():
            policy.by_hand.pop(name, None)
        setup.by_hand = assignment.by_hand
        book.put_setting("policy", policy)


@contextlib.contextmanager
def _withdrawing_if_stopped(book: Gradebook) -> Iterator[None]:
    """A run that is stopped leaves no published file that could be taken for the finished marks."""
    try:
        yield
    except (KeyboardInterrupt, GraderError):
        book.withdraw_views()
        raise


def _last_run(request: Request, choice: Choice, assignment: Assignment) -> LastRun:
    inputs = [str(path) for path in (request.source, request.roster) if path] + source_roots(assignment)
    return LastRun(asked(request, choice), Snapshot.of(inputs, skipped=request.out))


def _read_roster(path: Path | None) -> tuple[list[Row], list[str]]:
    if path is None:
        return [], []
    from bellmark.intake.roster.reading import read_roster

    roster = read_roster(path)
    return roster.rows, roster.warnings


def _open(
    request: Request, assignment: Assignment, wanted: Wanted, roster: list[Row]
) -> AbstractContextManager[Download]:
    ids = {text for row in roster for _, text in row.ids}
    if store.begun(request.out):
        with store.reading(request.out) as book:
            ids |= book.students().keys()
    not_work = [path for path in (request.out, assignment.path, request.roster) if path]
    return open_download(request.source, wanted, assignment.plugins.all("layouts"), not_work, ids)


def _entries(
    book: Gradebook, download: Download, setup: Setup, roster: list[Row], wanted: Wanted, request: Request
) -> list[Entry]:
    """Enrols the class, and gives the work that counts."""
    versions = Versions(book, wanted, book.students(), request.warn, request.source.is_dir())
    source = one_line(places_of(request.source, request.out)[0])
    entries = enrol(book, download.entries, setup, roster, source)
    entries = entries if request.replace else versions.counting(entries)
    keep_originals(book, entries, request.replace)
    return entries + versions.outdated(entries, setup)


@contextlib.contextmanager
def _markers(request: Request, suite: Suite, assignment: Assignment, launcher: Launcher) -> Iterator[Markers]:
    """Give what does the marking: this machine, with its sandbox, or a cluster."""
    secrets = [request.source, request.out, request.out / store.FILE]
    if request.cluster is None:
        with guarded_sandbox(suite, assignment, secrets, request.isolate, launcher) as sandbox:
            here = functools.partial(mark_all, suite, sandbox=sandbox, jobs=request.jobs or default_jobs())
            yield Markers(here, functools.partial(here, in_processes=True), sandbox)
    else:
        from bellmark.marking.cluster.dispatch import connect

        with connect(request.cluster, suite, assignment, secrets, request.isolate, request.warn) as cluster:
            there = functools.partial(cluster.mark_all, most=request.jobs)
            yield Markers(there, there, None)


@contextlib.contextmanager
def guarded_sandbox(
    suite: Suite, assignment: Assignment, secrets: list[Path], isolate: bool, launcher: Launcher | None = None
) -> Iterator[Sandbox]:
    with Sandbox(suite.packages, [*secrets, *assignment.secret_files], launcher) as sandbox:
        if isolate:
            require_isolation(sandbox)
        yield sandbox


def _standings(book: Gradebook) -> dict[str, Standing]:
    """A resumed run compares with the marks from before it first began."""
    if book.setting("unfinished", bool):
        return book.setting("before", dict[str, Standing]) or {}
    return {student.student: (student.total, student.marks) for student in class_marks(book).students}


def _describe(setup: Setup, suite: Suite, assignment: Assignment, download: Download) -> None:
    """Keep all that reports need, so that they need no plugin."""
    known = {exercise.name: exercise for exercise in setup.exercises}
    for exercise in suite.exercises:
        advice = known[exercise.name].advice if exercise.name in known else {}
        advice = advice | {mistake.name: mistake.advice for mistake in diagnose.GENERAL + exercise.mistakes}
        fingerprint = suite.fingerprint(exercise)
        known[exercise.name] = ExerciseInfo(exercise.name, exercise.file, exercise.points, advice, fingerprint)
    ungraded = {task.name: task.points for task in assignment.tasks if task.name not in known}
    setup.exercises = [known[task.name] for task in assignment.tasks if task.name in known]
    setup.ungraded, setup.ungraded_points = list(ungraded), sum(ungraded.values())
    # A plain folder of stragglers leaves the class in its LMS.
    if download.layout != PLAIN.name or not setup.layout:
        setup.layout = download.layout
    setup.stubs = suite.stubs
    setup.ignored = {one_line(path): one_line(why) for path, why in download.ignored.items()}


def _provenance(assignment: Assignment, setup: Setup, request: Request) -> Run:
    versions = {
        "bellmark": version("bellmark"),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "system": f"{platform.system()} {platform.machine()}",
    }
    text = assignment.path.read_bytes().decode(errors="replace")
    return Run(datetime.now(UTC), versions, text, setup.secret, request.isolate)
