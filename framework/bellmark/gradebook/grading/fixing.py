"""After the marks are published: looks for the faulty lines, and adds them to the gradebook. No mark changes."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from bellmark.errors import GraderError
from bellmark.exercise.assignment import Assignment
from bellmark.exercise.suite import Suite
from bellmark.gradebook import store
from bellmark.gradebook.grading.start import GradingRequest
from bellmark.gradebook.publish import publish
from bellmark.gradebook.records import Marks
from bellmark.marking.fixes.finding import Finding, is_searchable
from bellmark.marking.pool import default_jobs
from bellmark.sandbox.box import Sandbox

# The gradebook is locked only while findings are saved, which is this often.
SAVE_SECONDS = 30


class Found(NamedTuple):
    student: str
    # The student's marks as they were when the search began.
    marks: Marks
    findings: dict[str, Finding]


class PendingSearch(NamedTuple):
    student: str
    marks: Marks
    search: Future[dict[str, Finding]]


def unsearched(book: store.Gradebook, suite: Suite) -> dict[str, list[str]]:
    """Give, by student, the failed exercises that have not been searched yet."""
    fingerprints = {exercise.name: exercise.fingerprint for exercise in book.setup().exercises}
    found = {student: _unsearched(suite, fingerprints, book.marks(student)) for student in book.students()}
    return {student: names for student, names in found.items() if names}


def add_fixes(
    request: GradingRequest, suite: Suite, assignment: Assignment, sandbox: Sandbox, wanted: dict[str, list[str]]
) -> None:
    """Search for the faults of those exercises, and save what is found. A run that is stopped keeps what it has."""
    unsaved: list[Found] = []
    saved_at = time.monotonic()
    try:
        with request.progress(len(wanted), "Finding faulty lines") as advance:
            for found in _search_all(request, suite, _references(assignment), sandbox, wanted):
                unsaved.append(found)
                advance()
                if time.monotonic() - saved_at > SAVE_SECONDS:
                    _save(request, suite, unsaved)
                    saved_at = time.monotonic()
    finally:
        _save(request, suite, unsaved)
    if unsaved:
        request.warn(f"{request.out} was in use, so some faulty lines were not saved. Run the same command again.")


def _unsearched(suite: Suite, fingerprints: Mapping[str, str], marks: Marks) -> list[str]:
    names = []
    for exercise in suite.exercises:
        mark = marks.latest.get(exercise.name)
        if not mark or mark.searched or exercise.error:
            continue
        is_current = (mark.digest, mark.fingerprint) == (marks.digest, fingerprints[exercise.name])
        if is_current and is_searchable(exercise, mark.result):
            names.append(exercise.name)
    return names


def _references(assignment: Assignment) -> dict[str, str]:
    texts = {}
    for task in assignment.tasks:
        try:
            texts[task.name] = task.definition.reference_text
        except (GraderError, OSError):
            continue
    return texts


def _search_all(
    request: GradingRequest, suite: Suite, references: Mapping[str, str], sandbox: Sandbox, wanted: dict[str, list[str]]
) -> Iterator[Found]:
    """Search in parallel. Students who handed in the same files share one search."""
    jobs = request.jobs or default_jobs()
    searches: dict[tuple[str, ...], Future[dict[str, Finding]]] = {}
    waiting: list[PendingSearch] = []
    threads = ThreadPoolExecutor(jobs)
    try:
        for student, names in wanted.items():
            marks = _marks_of(request.out, student)
            key = marks.digest, *names
            if key not in searches:
                searches[key] = threads.submit(_search, request.out, student, marks, names, suite, references, sandbox)
            waiting.append(PendingSearch(student, marks, searches[key]))
            yield from _finished(waiting, until=3 * jobs)
        yield from _finished(waiting, until=0)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)  # closing the sandbox ends whatever is still running


def _finished(waiting: list[PendingSearch], until: int) -> Iterator[Found]:
    """Take searches from the list as they end, until no more than `until` are left."""
    while len(waiting) > until:
        done, _ = wait([each.search for each in waiting], return_when=FIRST_COMPLETED)
        yield from (Found(each.student, each.marks, each.search.result()) for each in waiting if each.search in done)
        waiting[:] = [each for each in waiting if each.search not in done]


def _marks_of(folder: Path, student: str) -> Marks:
    with store.reading(folder) as book:
        return book.marks(student)


def _search(
    folder: Path,
    student: str,
    marks: Marks,
    names: list[str],
    suite: Suite,
    references: Mapping[str, str],
    sandbox: Sandbox,
) -> dict[str, Finding]:
    from bellmark.marking.fixes.locate import findings  # only here, so that the marks come sooner

    with store.reading(folder) as book:
        work = book.submission(student) if book.marks(student).digest == marks.digest else None
    results = [mark.result for mark in marks.latest.values() if mark.digest == marks.digest]
    return dict(findings(suite, work, sandbox, results, names, references)) if work else {}


def _save(request: GradingRequest, suite: Suite, unsaved: list[Found]) -> None:
    """Save the findings and empty the list. If another command has the gradebook locked, keep them for later."""
    if not unsaved:
        return
    try:
        with store.writing(request.out) as book:
            with book.transaction():
                for found in unsaved:
                    book.put_findings(found.student, _with_findings(book.marks(found.student), found))
            with book.transaction():
                book.put_setting("unsearched", bool(unsearched(book, suite)))
                publish(book)
    except store.Busy:
        return
    unsaved.clear()
    for notice in book.notices:
        request.warn(notice)


def _with_findings(marks: Marks, found: Found) -> Marks:
    """Add findings to a student's marks, except to a mark that another run has changed meanwhile."""
    for name, finding in found.findings.items():
        mark = found.marks.latest[name]
        # If two runs search at once, the other may have added its finding before this one even read the mark.
        if mark == marks.latest.get(name) and not mark.searched:
            marks.latest[name] = replace(mark, result=finding.added_to(mark.result), fix=finding.fix, searched=True)
    return marks
