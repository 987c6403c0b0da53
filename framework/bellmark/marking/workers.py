"""The workers that mark a class: forked processes where that is safe, and threads otherwise.

Each has a connection on which it takes one order at a time. Threads share one interpreter, so they stop gaining at
about five cores.
"""

import contextlib
import threading
import traceback
from multiprocessing.connection import Connection, Pipe
from typing import Any

import msgspec

from bellmark.errors import BellmarkError, GraderError
from bellmark.exercise.suite import Suite
from bellmark.intake.submission import Submission
from bellmark.marking.engine import Marking
from bellmark.marking.result import ExerciseResult, Result
from bellmark.sandbox import forking
from bellmark.sandbox.box import Sandbox


class Order(msgspec.Struct):
    submission: Submission
    # The exercises to mark.
    names: list[str]
    # For work that was put off: the results of its trial.
    tried: list[ExerciseResult] | None = None


class Report(msgspec.Struct):
    """Exactly one field is set."""

    result: Result | None = None
    # Something ran out of time in the trial, so the rest may take long. These are the results so far.
    put_off: list[ExerciseResult] | None = None
    # Why the run cannot go on.
    error: str | None = None


class Workers(contextlib.ExitStack):
    """Starts workers when asked, and ends them all on exit."""

    def __init__(self, suite: Suite, sandbox: Sandbox, in_processes: bool) -> None:
        super().__init__()
        self._suite, self._sandbox = suite, sandbox
        self._forks = in_processes and sandbox.can_fork()
        self._connections: list[Connection[Any, Any]] = []

    def start_one(self) -> "Connection[Any, Any]":
        ours, theirs = Pipe()
        self._connections.append(ours)
        if self._forks:
            with theirs:
                pid = self._sandbox.fork(lambda sandbox: self._work_in_process(sandbox, theirs))
            self.callback(forking.end, pid)
        else:
            # Closing the sandbox ends whatever a thread is still running.
            threading.Thread(target=_work, args=(self._suite, self._sandbox, theirs), daemon=True).start()
        self.callback(ours.close)
        return ours

    def _work_in_process(self, sandbox: Sandbox, connection: "Connection[Any, Any]") -> None:
        # With these closed, the end of the main process shows on each worker's connection.
        for other in self._connections:
            other.close()
        _work(self._suite, sandbox, connection)


def send_order(worker: "Connection[Any, Any]", order: Order) -> None:
    with contextlib.suppress(OSError):  # a worker that has gone is noticed when its report is read
        worker.send(order)


def receive_report(worker: "Connection[Any, Any]") -> Report:
    """Read a worker's report. Raises GraderError if the run cannot go on."""
    try:
        report: Report = worker.recv()
    except (EOFError, OSError):
        raise GraderError("a grading process was ended from outside, perhaps for lack of memory") from None
    if report.error:
        raise GraderError(report.error)
    return report


def _work(suite: Suite, sandbox: Sandbox, connection: "Connection[Any, Any]") -> None:
    """Carry out orders until the other end is closed."""
    with connection, contextlib.suppress(EOFError, OSError):
        while True:
            order = connection.recv()
            try:
                report = carry_out(order, suite, sandbox)
            except Exception as error:
                report = Report(error=str(error) if isinstance(error, BellmarkError) else traceback.format_exc(-3))
            connection.send(report)


def carry_out(order: Order, suite: Suite, sandbox: Sandbox) -> Report:
    """Mark a submission, or put it off if its trial was slow. One that was put off goes on from its trial."""
    marking = Marking(suite.only(order.names), order.submission, sandbox)
    if order.tried is not None:
        marking.resume(order.tried)
    else:
        marking.trial()
        if marking.slow:
            return Report(put_off=marking.results_so_far())
    return Report(marking.finish())
