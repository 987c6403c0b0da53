"""Checks again at every save. Saves, keys and finished runs all arrive in one queue."""

import contextlib
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from queue import Empty, SimpleQueue

import click

from bellmark.intake.gather import CODE
from bellmark.intake.submission import Submission
from bellmark.marking.fixes.finding import Finding
from bellmark.marking.result import SETTLED, ExerciseResult, Result
from bellmark.reports.terminal import first_to_fix
from bellmark.sandbox.box import Sandbox
from bellmark.student.checker import Checker, as_json
from bellmark.student.folder import files_in, folders_in
from bellmark.student.hints import next_hints
from bellmark.student.saves import saves_in
from bellmark.student.workspace import folder_of

SAVED, FINISHED = "saved", "finished"
# A save is over when its events have paused for this long.
QUIET_MS = 4
# Some drives send no events, and new folders are not watched, so the work is also read this often.
POLL_SECONDS = 0.5
# An editor may remove or empty a file just before it writes the new one.
GAP_SECONDS = 0.1
# A run that has taken longer than this is abandoned for a newer save, though that costs a new sandbox.
PATIENCE_SECONDS = 0.3


class Watch:
    """One session of `check --watch`. The focus is the exercise whose failure is shown."""

    def __init__(self, checker: Checker, sandbox: Sandbox, json_lines: bool) -> None:
        self._checker, self._sandbox, self._json_lines, self._screen = checker, sandbox, json_lines, checker.screen
        self._events: SimpleQueue[str] = SimpleQueue()
        self._result = Result.of("", [])
        self._focus: ExerciseResult | None = None
        # The run in progress, if any, and when it started.
        self._running: Future[Result] | None = None
        self._started = 0.0
        # The work of the latest run, and when each of its files was saved.
        self._work = Submission("")
        self._save_times: dict[Path, int] | None = None
        # The search for the faulty line of the focus, and the event that stops it.
        self._search: Future[list[tuple[str, Finding]]] | None = None
        self._stop_search = threading.Event()
        self._hint = ""
        self._has_keys = sys.stdin.isatty() and self._screen.is_terminal and not json_lines

    def run(self) -> int:
        """Watch until q or Ctrl-C is pressed. Give the exit code of the last result."""
        keys = _keys(self._events.put) if self._has_keys else contextlib.nullcontext()
        with ThreadPoolExecutor(3) as runner, _saves(self._checker.path, self._events.put), keys:
            try:
                self._loop(runner)
            except KeyboardInterrupt:
                pass
            finally:
                self._give_up_search()
                self._sandbox.close()
        return self._result.exit_code()

    def _loop(self, runner: ThreadPoolExecutor) -> None:
        event = SAVED
        while event != "q":
            if self._running and self._running.done():
                self._update(self._running.result())
                self._running = None
                event = SAVED  # there may have been a save during the run
            may_start = not self._running or time.monotonic() - self._started > PATIENCE_SECONDS
            if event == SAVED and may_start:
                self._run_if_saved(runner)
            elif not self._running and self._focus:
                self._press(event, self._focus)
            if not self._running:
                self._show_finished_search()
                self._start_search(runner)
            event = self._next_event()

    def _next_event(self) -> str:
        """Wait for a save, a key or the end of a job. If none comes soon, give SAVED, to read the work again."""
        try:
            return self._events.get(timeout=PATIENCE_SECONDS if self._running else POLL_SECONDS)
        except Empty:
            return SAVED

    def _run_if_saved(self, runner: ThreadPoolExecutor) -> None:
        """Start a run if the work was saved or has changed. A save with no change shows the last results again."""
        work, times = self._read(self._work)
        is_saved = times != self._save_times
        if not is_saved and (self._running or not self._checker.touched(work)):
            return
        self._give_up_search()
        if self._running:
            self._sandbox.close()
            self._running.exception()  # waits for the abandoned run to end
            self._sandbox = Sandbox(self._checker.suite.packages)
        self._work, self._save_times, self._started = work, times, time.monotonic()
        self._running = runner.submit(self._checker.mark, work, self._sandbox, self._json_lines)
        self._running.add_done_callback(lambda done: self._events.put(FINISHED))

    def _show_finished_search(self) -> None:
        if not (self._search and self._search.done()):
            return
        for name, finding in self._search.result():
            self._checker.add(self._result, name, finding)
            self._focus = next(iter(self._rows_of_focus(self._result)), None)
            if finding.text:
                self._draw(self._hint)
        self._search = None

    def _start_search(self, runner: ThreadPoolExecutor) -> None:
        """Look for the faulty line of the focus. With JSON there is no search, so that a save gives just one line."""
        if self._search or not self._focus or self._json_lines:
            return
        if names := self._checker.unsearched([self._focus]):
            self._stop_search = threading.Event()
            findings = self._checker.search(self._result, names, self._sandbox, self._stop_search)
            self._search = runner.submit(list, findings)
            self._search.add_done_callback(lambda done: self._events.put(FINISHED))

    def _give_up_search(self) -> None:
        self._stop_search.set()
        self._search = None

    def _read(self, before: Submission) -> tuple[Submission, dict[Path, int]]:
        """Read the work, and when its files were saved. If a save seems to be under way, wait a moment for its end."""
        deadline = time.monotonic() + GAP_SECONDS
        code = [file for file, content in before.files.items() if content and file.endswith(".py")]
        while True:
            times, work = _times(self._checker.path), self._checker.read()
            is_settled = times == _times(self._checker.path) and all(work.files.get(file) for file in code)
            if is_settled or time.monotonic() > deadline:
                return work, times
            time.sleep(QUIET_MS / 1000)

    def _update(self, result: Result) -> None:
        """Show a new result. The focus stays until it passes, unless the save changed only another exercise."""

        def gist(row: ExerciseResult) -> tuple[str, str, str | None]:
            return row.name, row.status, row.behaviour

        before = list(map(gist, self._result.exercises))
        changed = [row for row in result.exercises if gist(row) not in before]
        focused = self._rows_of_focus(result)
        both = [row for row in focused if row in changed]
        self._focus = (
            first_to_fix(both) or first_to_fix(changed) or first_to_fix(focused) or first_to_fix(result.exercises)
        )
        self._result = result
        self._draw()

    def _rows_of_focus(self, result: Result) -> list[ExerciseResult]:
        """Give the row of `result` for the exercise that has the focus, or no row if none has."""
        return [row for row in result.exercises if self._focus and row.name == self._focus.name]

    def _press(self, key: str, focus: ExerciseResult) -> None:
        if key == "h":
            self._draw(next_hints(self._checker.exercises[focus.name], folder_of(self._checker.path)))
        elif key == "n":
            unfinished = [row for row in self._result.exercises if row.status not in SETTLED]
            self._focus = unfinished[(unfinished.index(focus) + 1) % len(unfinished)]
            self._draw()

    def _draw(self, hint: str = "") -> None:
        self._hint = hint
        screen, focus = self._screen, self._focus
        if self._json_lines:
            click.echo(as_json(self._result, indent=None))
            return
        blocks = self._checker.report(self._result, [focus] if focus else [])
        blocks.append(screen.prose(hint if focus else self._checker.congratulation()))
        blocks.append(
            screen.style(screen.prose("   ".join(["Waiting for a save.", *self._keys_on_offer()])), bold=True)
        )
        most_rows = None
        if screen.is_terminal:  # the list of exercises gets the lines that the blocks leave
            used_lines = sum(block.count("\n") + 2 for block in blocks if block)
            most_rows = max(shutil.get_terminal_size().lines - used_lines - 1, 3)
            click.clear()
        screen.show(screen.overview(self._result, most_rows, focus.name if focus else None), *blocks)

    def _keys_on_offer(self) -> list[str]:
        if not self._has_keys:
            return ["Ctrl-C: quit"]
        return ["h: hint", "n: next exercise", "q: quit"] if self._focus else ["q: quit"]


def _times(path: Path) -> dict[Path, int]:
    """Give the time at which each file of code was last saved."""
    times = {}
    for file in files_in(path):
        with contextlib.suppress(OSError):
            if CODE.search(file.name):
                times[file] = file.stat().st_mtime_ns
    return times


@contextlib.contextmanager
def _saves(path: Path, put: Callable[[str], None]) -> Iterator[None]:
    """Call `put` at each save, from another thread."""
    # Folders are watched, and not files, since a save by renaming replaces the file. They are listed one by one, so
    # that the thousands in a virtual environment are left out.
    folders = [folder for folder, _ in folders_in(path)] if path.is_dir() else [path.parent]
    stop = threading.Event()

    def listen() -> None:
        with contextlib.suppress(OSError, RuntimeError):  # the regular reading still finds every save
            for _ in saves_in(folders, QUIET_MS, stop):
                put(SAVED)

    thread = threading.Thread(target=listen)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextlib.contextmanager
def _keys(put: Callable[[str], None]) -> Iterator[None]:
    """Call `put` with each key that is pressed, from another thread. The end of input counts as q."""

    def listen(read: Callable[[], str]) -> None:
        with contextlib.suppress(OSError):
            while (key := read()) not in ("", "\x03", "\x04"):
                put(key.lower())
        put("q")

    with contextlib.ExitStack() as stack:
        if sys.platform == "win32":
            from msvcrt import getwch as read
        else:
            import termios
            import tty

            def read() -> str:
                return os.read(0, 1).decode("latin-1")

            stack.callback(termios.tcsetattr, 0, termios.TCSANOW, termios.tcgetattr(0))
            tty.setcbreak(0)
        threading.Thread(target=listen, args=[read], daemon=True).start()
        yield
