"""Grades in a process of its own, since a run loads plugins and changes the state of its process.

Run as a module, this is that process. It takes an order on its standard input, and reports in lines of JSON.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from bellmark.errors import BellmarkError

STOPPED = "Grading was stopped. The marks so far are safe: grade again to go on from there."
SEARCH_STOPPED = "The search for faulty lines was stopped. The marks are complete. Grade again to finish the search."
# The least time between two reports of a count.
REPORT_SECONDS = 0.1


class GradingOrder(msgspec.Struct):
    """What to grade."""

    source: str
    assignment: str | None = None
    roster: str | None = None
    # The page to show when the run has ended.
    next: str = "/grade/progress"


class Progress(msgspec.Struct):
    stage: str = ""
    done: int = 0
    # 0 until the download has been read.
    total: int = 0
    warnings: list[str] = []
    # What `bellmark grade` would have printed. It comes once the marks are out, before the search for faulty lines.
    summary: str = ""
    error: str = ""


class GradingProcess:
    """Starts a run, and follows its progress."""

    def __init__(self, order: GradingOrder, folder: Path, isolate: bool) -> None:
        self.order, self.progress, self.is_running = order, Progress(), True
        # With -P, nothing is imported from the current folder, which may hold students' files.
        command = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin
        with self._process.stdin as orders:
            orders.write(msgspec.json.encode((order, str(folder), isolate)))
        self._follower = threading.Thread(target=self._follow, daemon=True)
        self._follower.start()

    @property
    def is_marking(self) -> bool:
        """Whether the run holds the gradebook. The search for faulty lines that follows leaves it free."""
        return self.is_running and not self.progress.summary

    def stop(self) -> None:
        self._process.terminate()
        self._follower.join(timeout=10)
        self._process.kill()

    def _follow(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                with contextlib.suppress(msgspec.DecodeError):  # A process that is killed may leave half a line.
                    self.progress = msgspec.json.decode(line, type=Progress)
        code = self._process.wait()
        if not (self.progress.summary or self.progress.error):
            self.progress.error = STOPPED if code < 0 else "Grading failed. The terminal of `bellmark serve` says why."
        self.is_running = False


def _grade(order: GradingOrder, folder: Path, isolate: bool, report: Callable[[Progress], None]) -> None:
    from bellmark.gradebook.grading.start import GradingRequest, RunReport, grade_class
    from bellmark.reports.summary import summary

    progress = Progress()
    reported_at = 0.0

    def advance() -> None:
        nonlocal reported_at
        progress.done += 1
        if time.monotonic() - reported_at > REPORT_SECONDS:
            reported_at = time.monotonic()
            report(progress)

    @contextlib.contextmanager
    def count(total: int, stage: str) -> Iterator[Callable[[], None]]:
        progress.stage, progress.done, progress.total = stage, 0, total
        report(progress)
        yield advance

    def announce(outcome: RunReport) -> None:
        progress.warnings += outcome.marks.warnings
        progress.summary = summary(outcome)
        report(progress)

    roster = Path(order.roster) if order.roster else None
    request = GradingRequest(Path(order.source), folder, order.assignment, roster=roster, isolate=isolate)
    request.progress, request.warn, request.on_marked = count, progress.warnings.append, announce
    try:
        grade_class(request)
    except (BellmarkError, OSError) as error:
        progress.error = str(error).encode(errors="backslashreplace").decode()
    except KeyboardInterrupt:
        if progress.summary:
            progress.warnings.append(SEARCH_STOPPED)
        else:
            progress.error = STOPPED
    report(progress)


def _main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    order, folder, isolate = msgspec.json.decode(sys.stdin.buffer.read(), type=tuple[GradingOrder, str, bool])
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as channel:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a plugin prints must not get among the reports.

        def report(progress: Progress) -> None:
            channel.write(msgspec.json.encode(progress) + b"\n")
            channel.flush()

        _grade(order, Path(folder), isolate, report)


if __name__ == "__main__":
    _main()
