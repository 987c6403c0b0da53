"""What a run records in the gradebook before it marks anyone."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np

from bellmark.exercise.assignment import Assignment
from bellmark.exercise.suite import Suite
from bellmark.gradebook.grading.due import follow_lateness_keys
from bellmark.gradebook.grading.start import GradingRequest, Standing
from bellmark.gradebook.marks import class_marks
from bellmark.gradebook.records import ExerciseInfo, Run, Setup
from bellmark.gradebook.store import Gradebook
from bellmark.intake.entry import Download
from bellmark.intake.layouts import PLAIN
from bellmark.marking import diagnose
from bellmark.text import one_line


def begin(
    book: Gradebook, known: Setup | None, setup: Setup, suite: Suite, assignment: Assignment, download: Download
) -> dict[str, Standing]:
    """Record that a run is under way, and what it grades. Return the marks as they stood before it."""
    before = _standings(book) if known else {}
    _describe(setup, suite, assignment, download)
    _follow_by_hand(book, setup, assignment)
    book.put_setting("setup", setup)
    book.put_setting("before", before)
    book.put_setting("unfinished", True)
    book.put_setting("last_run", None)
    follow_lateness_keys(book, assignment)
    return before


def _follow_by_hand(book: Gradebook, setup: Setup, assignment: Assignment) -> None:
    """Add the assignment's by-hand parts to the policy. A part's worth is set only when the assignment changes it."""
    if assignment.by_hand != setup.by_hand:
        policy = book.policy()
        policy.by_hand |= {
            name: worth for name, worth in assignment.by_hand.items() if setup.by_hand.get(name) != worth
        }
        for name in setup.by_hand.keys() - assignment.by_hand.keys():
            policy.by_hand.pop(name, None)
        setup.by_hand = assignment.by_hand
        book.put_setting("policy", policy)


def _standings(book: Gradebook) -> dict[str, Standing]:
    """Return each student's marks. For a resumed run, they are those from before it first began."""
    if book.setting("unfinished", bool):
        return book.setting("before", dict[str, Standing]) or {}
    return {student.student: (student.total, student.marks) for student in class_marks(book).students}


def _describe(setup: Setup, suite: Suite, assignment: Assignment, download: Download) -> None:
    """Put into the setup all that reports need, so that they can be made without the assignment's plugins."""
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


def provenance(assignment: Assignment, setup: Setup, request: GradingRequest) -> Run:
    """Record all that is needed to explain a mark later, or to reproduce it."""
    versions = {
        "bellmark": version("bellmark"),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "system": f"{platform.system()} {platform.machine()}",
    }
    text = assignment.path.read_bytes().decode(errors="replace")
    return Run(datetime.now(UTC), versions, text, setup.secret, request.isolate)
