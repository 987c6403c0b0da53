"""What the server's threads share: the marks as last read, the lock for writing, and the run that is under way."""

import contextlib
import gc
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from bellmark.app.grading import GradingOrder, GradingProcess
from bellmark.errors import InputError
from bellmark.gradebook import store
from bellmark.gradebook.marks import ClassMarks, MarksReader, StudentMarks
from bellmark.gradebook.publish import write_views
from bellmark.reports.html.search import SearchTerms, terms_of

# After a change, grades.csv and the results are written again this much later, so that the next page is served first.
PAUSE_SECONDS = 0.3
# When the server stops, how long it waits for another command so as to write them.
LAST_WAIT_SECONDS = 5
GRADING = "The class is being graded. Nothing was saved: try again when that has finished."
Derived = TypeVar("Derived")


class Workbench:
    def __init__(self, folder: Path, isolate: bool) -> None:
        self.folder, self._isolate = folder, isolate
        self.run: GradingProcess | None = None
        self._reading, self._writing = threading.Lock(), threading.Lock()
        self._readers: dict[Path, MarksReader] = {}
        self._terms: dict[str, tuple[StudentMarks, SearchTerms]] = {}
        self._derived: dict[object, tuple[ClassMarks, Any]] = {}
        self._has_begun = False
        # A change has removed grades.csv and the results, and they are still to be written again.
        self._is_unpublished = threading.Event()
        # A request is waiting to change the gradebook, so the writing of those files should give way.
        self._is_wanted = threading.Event()
        self._is_closed = False

    def __enter__(self) -> Self:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.has_begun():
            self.search_terms(self.marks().students)
            # Keep the class's many objects out of garbage collections, each of which would delay some request.
            gc.freeze()
        threading.Thread(target=self._publish_when_idle, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.run:
            self.run.stop()
        with self._turn():
            self._is_closed = True
            if self._is_unpublished.is_set():
                self._publish(must_stop=lambda: False, wait=LAST_WAIT_SECONDS)

    def has_begun(self) -> bool:
        self._has_begun = (self._has_begun and (self.folder / store.FILE).exists()) or store.begun(self.folder)
        return self._has_begun

    @property
    def is_grading(self) -> bool:
        return bool(self.run and self.run.is_marking)

    def marks(self) -> ClassMarks:
        return self.marks_in(self.folder)

    def marks_in(self, folder: Path) -> ClassMarks:
        with self._reading, store.reading(folder) as book:
            return self._readers.setdefault(folder.resolve(), MarksReader()).read(book)

    def search_terms(self, students: list[StudentMarks]) -> list[SearchTerms]:
        """Give each student's terms, which are made again only when that student's marks have changed."""
        for student in students:
            made_from, _ = self._terms.get(student.student, (None, None))
            if made_from is not student:
                self._terms[student.student] = student, terms_of(student)
        return [self._terms[student.student][1] for student in students]

    def derived(self, marks: ClassMarks, make: Callable[[ClassMarks], Derived], key: str = "") -> Derived:
        """Give `make(marks)`, which is cached under `key` for as long as the students' marks stay the same."""
        old, made = self._derived.get((make, key), (None, None))
        if not old or (old.students, old.exercises) != (marks.students, marks.exercises):
            made = make(marks)
            self._derived[make, key] = marks, made
        return cast(Derived, made)

    @contextlib.contextmanager
    def changing(self, seen: int | None) -> Iterator[store.Gradebook]:
        """Open the gradebook for a person who last saw it at the revision `seen`, and must not overwrite more."""
        with self._turn():
            if self.is_grading:
                raise store.Busy(GRADING)
            with store.writing(self.folder) as book:
                if seen is not None:
                    book.guard_unseen(seen)
                try:
                    yield book
                finally:
                    if book.views_withdrawn:
                        self._is_unpublished.set()

    def grade(self, order: GradingOrder) -> None:
        with self._turn():
            if self.is_grading:
                raise store.Busy(GRADING)
            if self.run:
                self.run.stop()  # If it is still searching for faulty lines, the new run takes that over.
            self.run = GradingProcess(order, self.folder, self._isolate)

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """Hold the lock for writing. If the files are being published under it, ask for that to stop."""
        while not self._writing.acquire(timeout=0.005):
            self._is_wanted.set()
        try:
            yield
        finally:
            self._writing.release()

    def _publish_when_idle(self) -> None:
        while self._is_unpublished.wait() and not self._is_closed:
            time.sleep(PAUSE_SECONDS)
            with self._writing:
                self._is_wanted.clear()
                if not (self.is_grading or self._is_closed):
                    self._publish(self._is_wanted.is_set, wait=0)

    def _publish(self, must_stop: Callable[[], bool], wait: float) -> None:
        """Write grades.csv and the results. If that is stopped, or another command has the lock, it is still to do."""
        try:
            with store.writing(self.folder, wait=wait) as book:
                is_done = write_views(book, self.marks(), must_stop)
        except store.Busy:
            is_done = False
        except (InputError, OSError) as error:
            print(f"Warning: {error}", file=sys.stderr)
            is_done = True
        if is_done:
            self._is_unpublished.clear()
