"""Runs tests as they were written to be run: in one process with the code. That code must be the staff's own."""

import contextlib
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bellmark.cases.staff_folders import staff_folder
from bellmark.sandbox import scratch
from bellmark.tester.material import Tests
from bellmark.tester.messages import Began, Done, Ended, Report, RunOrder, decode_report
from bellmark.tester.process import TesterGone, new_tester
from bellmark.tester.relay import laid_out

# What a run may need for Python and pytest to start on a busy machine.
STARTING_SECONDS = 30


@dataclass
class PlainRun:
    ended: dict[str, Ended] = field(default_factory=dict)
    # The test that hung or ended the process.
    stopped: str | None = None
    # None if the run did not finish.
    done: Done | None = None


def run_plainly(
    tests: Tests, given: Mapping[str, bytes], code: Mapping[str, bytes], seconds: float, steps: dict[str, list[Any]]
) -> PlainRun:
    """Run all the tests on the files in `code`, for `seconds` at most. `steps` are those of a notebook."""
    result = PlainRun()
    with staff_folder() as root, new_tester() as tester:
        folder, work = (Path(os.path.realpath(root), name) for name in ("tests", "work"))
        for each in folder, work:
            each.mkdir()
        scratch.fill(str(work), {**code, **given})
        order = laid_out(str(folder), tests, given, [])
        order.collects_early = False
        backstop = threading.Timer(seconds, tester.kill)
        backstop.start()
        try:
            with contextlib.suppress(TesterGone):
                tester.open(order)
                tester.order(RunOrder(None, str(work), 0, is_plain=True, steps=steps))
                while not result.done:
                    _note(result, decode_report(tester.receive()))
        finally:
            backstop.cancel()
    return result


def _note(result: PlainRun, report: Report) -> None:
    match report:
        case Began(test):
            result.stopped = test
        case Ended(test):
            result.ended[test], result.stopped = report, None
        case Done():
            result.done = report
