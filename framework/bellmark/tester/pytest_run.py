"""Has real pytest collect and run the test files, and reports each test's verdict."""

import io
import itertools
import logging
import os
import re
import sys
import warnings
from pathlib import Path
from typing import Any, NoReturn

import pytest

from bellmark.tester.bench import TestBench
from bellmark.tester.messages import Ended, RunOrder, State
from bellmark.tester.shims import is_hidden
from bellmark.tester.standins import StandIns

UNUSED_PLUGINS = "cacheprovider doctest faulthandler junitxml pastebin stepwise threadexception unraisableexception"
# These plugins of pytest's do work around every test, which is most of the cost of a short one. For students, each is
# switched off unless the tests' code matches its pattern, and so may depend on it.
PLUGINS_ON_DEMAND = {
    "capturemanager": r"cap(sys|fd|tee)|capture|std(in|out|err)|subtests",
    "logging-plugin": r"caplog|logg|subtests",
    "skipping": r"skip|xfail|expectedFailure",
    "tmpdir": r"tmp_?(path|dir)",
    "warnings": r"warn|deprecat|std(out|err)|cap(sys|fd|tee)",
}
MOST_ERROR_CHARACTERS = 3000
MOST_WEIGHT = 1e9


def options_for(folder: str) -> list[str]:
    """Give pytest's options for the tests in a folder. They make it ignore any settings file there or above."""
    options = ["-c", os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}", "-W", "ignore::pytest.PytestWarning"]
    return options + [f"-pno:{plugin}" for plugin in UNUSED_PLUGINS.split()]


def run_pytest(bench: TestBench) -> NoReturn:
    plugin = MarkingPlugin(bench)
    if not bench.order.collects_early:
        plugin.wait_for_run()
    is_plain = plugin.run and plugin.run.is_plain
    if not is_plain:
        sys.meta_path.insert(0, plugin.stand_ins)
    options = [*options_for(bench.order.folder), "--capture=sys", "--tb=short", "-qq"]
    options += ["-o", "tmp_path_retention_policy=failed", "--continue-on-collection-errors"]
    files = [str(Path(bench.order.folder, path)) for path in bench.tests.paths]
    sys.stderr = complaints = io.StringIO()
    pytest.main([*options, *files], [plugin])
    plugin.report_early_exit(complaints.getvalue())


class MarkingPlugin:
    """Takes the place of pytest's own loop over the tests, and ends the process after the last one."""

    def __init__(self, bench: TestBench) -> None:
        self._bench, self.stand_ins = bench, StandIns(bench)
        self.run: RunOrder | None = None
        self._collection_errors: dict[str, str] = {}
        self._has_begun = False
        # The reports and the exceptions of the test that is running.
        self._reports: list[pytest.TestReport] = []
        self._failures: list[BaseException] = []

    def wait_for_run(self) -> None:
        self.run = self._bench.wait_for_run()
        if not self.run.is_plain:
            self.stand_ins.meet_student()

    def report_early_exit(self, complaint: str) -> NoReturn:
        """Report that pytest has stopped by itself, as it does when a conftest.py fails or a test calls `exit`."""
        if not self.run:
            self._bench.decline_to_collect_early()
        if self._has_begun:  # the grader charges this to the test that was running, and runs the others afresh
            os._exit(1)
        self._collection_errors |= dict.fromkeys(self._bench.tests.paths, self._shortened(complaint))
        self._run_tests(self.run, {})

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._collection_errors[report.nodeid] = self._shortened(report.longreprtext)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        is_plain = self.run and self.run.is_plain
        if not is_plain:
            _switch_off_idle_plugins(session.config, self._bench.staff_code)
        if not self.run:
            self._keep_collection(session)
            self.wait_for_run()
        assert self.run
        self._run_tests(self.run, {item.nodeid: item for item in session.items})

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> pytest.TestReport | None:
        """Make a bare report, since pytest takes longer to describe a failure than most tests take to run."""
        if call.excinfo and call.excinfo.errisinstance(pytest.skip.Exception):
            return None
        report = pytest.TestReport(item.nodeid, item.location, {}, "passed", None, call.when, duration=call.duration)  # type: ignore[arg-type]
        if call.excinfo:
            self._failures.append(call.excinfo.value)
            report.outcome, report.longrepr = "failed", "It failed."
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)

    def _keep_collection(self, session: pytest.Session) -> None:
        """Keep the collected tests for all students, unless collecting them needed a student's code or files."""
        needed_a_student = self._collection_errors or self._bench.folders.needed_a_student
        if needed_a_student or not self.stand_ins.take_placeholders():
            self._bench.decline_to_collect_early()
        for item in session.items:
            _ = item.location  # pytest caches this, so it is worked out once for all students

    def _run_tests(self, run: RunOrder, items: dict[str, Any]) -> NoReturn:
        self._has_begun = True
        names = list(items) if run.tests is None else run.tests
        obstacles = {name: self._obstacle(name, items.get(name)) for name in names}
        # pytest keeps fixtures alive for the next test, so it must be told the next one that really runs.
        runnable = [items[name] for name in names if not obstacles[name]]
        next_item = dict(itertools.pairwise(runnable))
        for name in names:
            self._bench.begin(name)
            if obstacles[name]:
                ended = Ended(name, "failed", obstacles[name])
            else:
                ended = self._run_test(items[name], next_item.get(items[name]))
            if run.is_plain and name in items:
                _add_markers(items[name], ended)
            self._bench.channel.report(ended, flush=False)
        self._bench.finish(self._collection_errors)

    def _obstacle(self, name: str, item: Any) -> str:
        """Say why a test fails without being run, or give "" if it can run."""
        if item is not None:
            return self.stand_ins.missing_for(getattr(item, "function", None))
        errors = (error for file, error in self._collection_errors.items() if error and name.startswith(file))
        return next(errors, "The test could not be set up with this code.")

    def _run_test(self, item: pytest.Item, next_item: pytest.Item | None) -> Ended:
        self._reports, self._failures = [], []
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
        state = _state_of(self._reports)
        error = self._failures[0] if self._failures and state != "passed" else None
        ended = self._bench.ending(item.nodeid, state, error)
        if ended.state != "passed" and not ended.explanation:
            texts = (report.longreprtext for report in self._reports)
            ended.explanation = next(filter(None, texts), "")[:300]
        return ended

    def _shortened(self, error: str) -> str:
        return self._bench.folders.shortened(error)[-MOST_ERROR_CHARACTERS:]


class _WithoutHooks:
    """Gives a plugin's attributes to whoever asks for them by name, but lists no hook for pytest to call."""

    def __init__(self, plugin: object) -> None:
        self._plugin = plugin

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plugin, name)


def _switch_off_idle_plugins(config: pytest.Config, code: str) -> None:
    reporter = config.pluginmanager.unregister(name="terminalreporter")
    config.pluginmanager.register(_WithoutHooks(reporter), "terminalreporter")  # pytest's assertions look it up
    idle = [name for name, pattern in PLUGINS_ON_DEMAND.items() if not re.search(pattern, code, re.IGNORECASE)]
    for name in idle:
        config.pluginmanager.unregister(name=name)
    # Each of these two plugins keeps messages off standard error.
    if "logging-plugin" in idle:
        logging.root.addHandler(logging.NullHandler())
    if "warnings" in idle:
        warnings.simplefilter("ignore")


def _state_of(reports: list[pytest.TestReport]) -> State:
    """Give a test's verdict. A failed subtest fails the test, although pytest may report the test itself as passed."""
    if any(report.failed for report in reports):
        return "failed"
    phases = [report for report in reports if type(report) is pytest.TestReport]  # not the subtests' reports
    was_called = any(report.when == "call" for report in phases)
    return "passed" if was_called and all(report.passed for report in phases) else "skipped"


def _add_markers(item: Any, ended: Ended) -> None:
    """Add what a test's markers and decorators say: its weight, and whether it is hidden."""
    function = getattr(item, "function", None)
    for weight in _stated_weights(item, function)[:1]:
        if isinstance(weight, int | float) and 0 <= weight < MOST_WEIGHT:
            ended.weight = float(weight)
        else:
            ended.objection = f"its weight, {weight!r}, is not a number from 0 up"
    if hasattr(function, "__partial_credit__"):
        ended.objection = "it gives partial credit, but here a test passes or fails. Split it into several tests"
    is_marked = item.get_closest_marker("hidden") is not None
    ended.is_hidden = is_marked or is_hidden(function) or is_hidden(getattr(item, "cls", None))


def _stated_weights(item: Any, function: Any) -> list[Any]:
    """Give the arguments of a test's `points` or `weight` marker, or else of gradescope-utils' `@weight`."""
    if marker := item.get_closest_marker("points") or item.get_closest_marker("weight"):
        return [*marker.args, *marker.kwargs.values()] or [None]
    return [function.__weight__] if hasattr(function, "__weight__") else []
