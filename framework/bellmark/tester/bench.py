"""What a run of test files and a run of test cells share: the links to the student's code and to the grader."""

import functools
import os
import sys
import tempfile
from typing import NoReturn

from bellmark.parsing.names import WORD
from bellmark.tester.channel import GraderLine
from bellmark.tester.confine import TesterConfinement
from bellmark.tester.end import TestsEnd
from bellmark.tester.explain import explained, student_error
from bellmark.tester.folders import Folders
from bellmark.tester.guards import Guards
from bellmark.tester.messages import Began, Done, Ended, Open, Opened, RunOrder, State
from bellmark.tester.surroundings import FOLDER_VARIABLES, Forwarding

# What the tests may use beyond the student's own limit, since they hold a copy of all that is returned.
SPARE_MEMORY_MB = 512


class TestBench:
    def __init__(self, channel: GraderLine, order: Open) -> None:
        self.channel, self.order, self.tests = channel, order, order.tests
        self.staff_code = order.tests.all_code()
        self.folders = Folders(order.folder, order.tests)
        self.folders.install()
        self.end = TestsEnd(channel.exchange, order, self.folders, Forwarding(), channel.give_up)
        self._guards = Guards(order, self.folders, self.end.is_students_text)
        self._confinement = TesterConfinement(order)
        self._is_plain = False
        self._variables_before: dict[str, str] = {}

    def wait_for_run(self) -> RunOrder:
        """Tell the grader that the tests are ready, and move into the folder of the run that it orders.

        This returns once for each run, each time in a new fork.
        """
        self.channel.report(Opened(is_usable=True))
        run: RunOrder = self.channel.next_order()
        os.chdir(run.scratch)
        self.folders.enter(run.scratch)
        os.environ.update(dict.fromkeys(FOLDER_VARIABLES, run.scratch))
        tempfile.tempdir = run.scratch
        self.end.surroundings.start()
        self._is_plain = run.is_plain
        if run.is_plain:
            sys.path.insert(0, run.scratch)
        else:
            self._confinement.enter(run.scratch, run.memory_mb + SPARE_MEMORY_MB)
            self._guards.install()
        return run

    def decline_to_collect_early(self) -> NoReturn:
        self.channel.report(Opened(is_usable=False))
        os._exit(0)

    def begin(self, test: str) -> None:
        self.end.begin_test()
        self.folders.is_testing = True
        self._variables_before = self._handed_out_variables()
        self.channel.report(Began(test))

    def ending(self, test: str, state: State, error: BaseException | None) -> Ended:
        """Give a test's verdict. It fails if the boundary refused it anything, even if the test caught that error."""
        if self.end.refusal:
            state, error = "failed", self.end.refusal
        if error is not None:
            explanation = explained(error, self.folders, self.end.printed)
            return Ended(test, state, explanation, student_error(error, self.end))
        return Ended(test, state, objection=self._objection())

    def finish(self, errors: dict[str, str]) -> NoReturn:
        self.channel.report(Done(errors, sorted(self.folders.used)))
        os._exit(0)

    def _objection(self) -> str:
        """Object to a test that changed a handed-out variable which the tests mention. It could not see that later."""
        for name, value in self._handed_out_variables().items():
            if self._variables_before.get(name, value) != value:
                return f"it follows {name}, a handed-out variable of which each side has its own copy"
        return ""

    def _handed_out_variables(self) -> dict[str, str]:
        """In a plain run, give the values of those variables of the handed-out modules that the tests mention."""
        if not self._is_plain:
            return {}
        modules = [sys.modules[name] for name in self.order.shared_modules if name in sys.modules]
        return {
            f"{module.__name__}.{name}": repr(value)
            for module in modules
            for name, value in vars(module).items()
            if isinstance(value, int | float | str | list | dict | set) and name in self._words_of_tests
        }

    @functools.cached_property
    def _words_of_tests(self) -> set[str]:
        cells = self.tests.notebook.cells if self.tests.notebook else []
        texts = [*(cell.code for cell in cells), *(self.tests.files[path].decode() for path in self.tests.paths)]
        return {word for text in texts for word in WORD.findall(text)}
