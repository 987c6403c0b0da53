"""One run of `grade`: build the suite, open the download, enrol the class, mark what has changed, and publish."""

import contextlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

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
from bellmark.gradebook.grading.begin import begin, provenance
from bellmark.gradebook.grading.enrol import enrol
from bellmark.gradebook.grading.fixing import add_fixes, unsearched
from bellmark.gradebook.grading.markers import Markers, open_markers
from bellmark.gradebook.grading.memory import places_of, remember
from bellmark.gradebook.grading.originals import keep_originals
from bellmark.gradebook.grading.readers import Readers
from bellmark.gradebook.grading.recorder import Recorder
from bellmark.gradebook.grading.start import GradingRequest, LastRun, RunReport, asked
from bellmark.gradebook.grading.unread import clear_pending, note_pending
from bellmark.gradebook.grading.versions import Versions
from bellmark.gradebook.publish import publish
from bellmark.gradebook.records import Setup
from bellmark.gradebook.store import Gradebook
from bellmark.intake.download import open_download
from bellmark.intake.entry import Download, Entry
from bellmark.intake.roster.matching import Row
from bellmark.intake.submission import Wanted
from bellmark.marking.pool import default_jobs
from bellmark.marking.reference import try_references
from bellmark.sandbox.launcher import Launcher
from bellmark.text import one_line


def run(request: GradingRequest, choice: Choice, known: Setup | None, launcher: Launcher) -> RunReport:
    """Grade a class. `known` is the setup that the gradebook has from an earlier run."""
    grading = _Grading(request, choice, known)
    with contextlib.ExitStack() as open_until_the_end:
        with grading.open_download() as download, grading.open_gradebook() as book:
            markers = open_until_the_end.enter_context(
                open_markers(request, grading.suite, grading.assignment, launcher)
            )
            try_references(grading.suite, grading.assignment, markers.references)
            report = grading.mark_class(book, download, markers)

        # The marks are out and the gradebook is free, so nobody need wait for the search for faulty lines.
        request.on_marked(report)
        if grading.unsearched and markers.sandbox and not request.marks_only:
            add_fixes(request, grading.suite, grading.assignment, markers.sandbox, grading.unsearched)
    return report


class _Grading:
    def __init__(self, request: GradingRequest, choice: Choice, known: Setup | None) -> None:
        """Read the assignment and the roster, and build the suite. Nothing is written yet."""
        self._request, self._choice, self._known = request, choice, known
        self.assignment = assignment = read_assignment(choice)
        assignment.require_all_settings()
        names = [task.name for task in assignment.tasks]
        self._setup = remember(known, request.out, choice, assignment.name, names, request.seed, request.replace)
        self._roster, roster_warnings = _read_roster(request.roster)
        public = public_suite(choice, request.only, assignment=assignment)
        self.suite = add_hidden(public, assignment, int(self._setup.secret))
        self._wanted = _wanted(assignment, self.suite)
        self._warnings = list(dict.fromkeys(self.suite.warnings + assignment.warnings + roster_warnings))

    def open_download(self) -> AbstractContextManager[Download]:
        request = self._request
        known_ids = {text for row in self._roster for _, text in row.ids}
        if store.begun(request.out):
            with store.reading(request.out) as book:
                known_ids |= book.students().keys()
        not_work = [path for path in (request.out, self.assignment.path, request.roster) if path]
        self.assignment.plugins.require_complete("layouts")
        layouts = self.assignment.plugins.all("layouts")
        return open_download(request.source, self._wanted, layouts, not_work, known_ids)

    @contextlib.contextmanager
    def open_gradebook(self) -> Iterator[Gradebook]:
        for warning in self._warnings:
            self._request.warn(warning)
        with store.writing(self._request.out, create=True) as book:
            if book.setting("setup", Setup) != self._known:
                raise InputError(f"Another run of Bellmark has just changed {self._request.out}. Try again.")
            yield book

    def mark_class(self, book: Gradebook, download: Download, markers: Markers) -> RunReport:
        request, setup = self._request, self._setup
        readers = Readers(self._wanted)
        with book.transaction():
            before = begin(book, self._known, setup, self.suite, self.assignment, download)
            entries = self._enrolled(book, download, readers)
            run_number = book.add_run(provenance(self.assignment, setup, request))
            note_pending(book, entries, run_number)

        with readers, _withdrawing_if_stopped(book), request.progress(len(entries), "Grading") as advance:
            if markers.sandbox:
                readers.start(request.jobs or default_jobs(), markers.sandbox)
            recorder = Recorder(book, self.suite, setup, run_number, request.again, advance)
            with contextlib.closing(markers.students(recorder.work(entries, self._wanted))) as results:
                for ticket, result in results:
                    recorder.record(ticket, result.exercises)

        if recorder.errors:
            forget_suite(self._choice, request.only)
        with book.transaction():
            self._finish(book, is_clean=not recorder.errors and not self._warnings)
            return RunReport(publish(book), recorder.graded, before, recorder.errors)

    def _enrolled(self, book: Gradebook, download: Download, readers: Readers) -> list[Entry]:
        """Enrol the class, and return the work that counts."""
        request = self._request
        versions = Versions(book, self._wanted, book.students(), request.warn, request.source.is_dir())
        source = one_line(places_of(request.source, request.out)[0])
        entries = readers.serving(enrol(book, download.entries, self._setup, self._roster, source))
        if not request.replace:
            entries = versions.counting(entries)
        keep_originals(book, entries, request.replace)
        return entries + versions.outdated(entries, self._setup)

    def _finish(self, book: Gradebook, is_clean: bool) -> None:
        """Record that the run is complete. After a clean one, the next can end at once if nothing has changed."""
        clear_pending(book)
        book.put_setting("unfinished", False)
        # The failures whose faulty lines have not been looked for.
        self.unsearched = unsearched(book, self.suite)
        book.put_setting("unsearched", bool(self.unsearched))
        if is_clean:
            request = self._request
            inputs = [str(path) for path in (request.source, request.roster) if path] + source_roots(self.assignment)
            snapshot = Snapshot.of(inputs, skipped=request.out)
            book.put_setting("last_run", LastRun(asked(request, self._choice), snapshot))


def _wanted(assignment: Assignment, suite: Suite) -> Wanted:
    """Say what to look for in the work. That is the whole assignment, so that --only changes nobody's files."""
    files = {task.name: task.definition.file for task in assignment.tasks}
    programs = [task.name for task in assignment.tasks if task.definition.form in WHOLE_FILES]
    tests = [name for task in assignment.tasks for name in task.definition.test_code]
    return Wanted(files, suite.stubs, programs, [*suite.files, *tests])


@contextlib.contextmanager
def _withdrawing_if_stopped(book: Gradebook) -> Iterator[None]:
    """If the run is stopped, remove the published files, which could be taken for the finished marks."""
    try:
        yield
    except (KeyboardInterrupt, GraderError):
        book.withdraw_views()
        raise


def _read_roster(path: Path | None) -> tuple[list[Row], list[str]]:
    if path is None:
        return [], []
    from bellmark.intake.roster.reading import read_roster

    roster = read_roster(path)
    return roster.rows, roster.warnings
