"""Connects a tests' process to a student's child, follows the run, and keeps the time of both."""

import contextlib
import os
import secrets
import tempfile
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import psutil

from bellmark.boundary.link import MARK, MOST_BYTES
from bellmark.errors import GraderError
from bellmark.sandbox import scratch
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.clock import Clock
from bellmark.sandbox.protocol import Job, Loaded, Loading
from bellmark.sandbox.session import Accident, Replies, Session, out_of_time
from bellmark.tester.material import Tests
from bellmark.tester.messages import (
    Advancing,
    Began,
    Broke,
    ChildLost,
    ChildSaid,
    Done,
    Ended,
    Open,
    RunOrder,
    decode_report,
)
from bellmark.tester.process import Tester, TesterGone, new_tester
from bellmark.values import wire

UNREADABLE = Accident("crashed", "gave the tests something that they could not take")
TESTS_ENDED = Accident("crashed", "gave the tests something that brought them down")
# The limit for collecting the tests before there is any student.
OPENING_SECONDS = 300
MOST_LOADING_BYTES = 1 << 20


class Allowance(NamedTuple):
    """A time limit. Tests with equal allowances share `seconds`, and no one of them may take more than `each`."""

    exercise: str
    seconds: float
    each: float | None = None


@dataclass
class Transcript:
    """What came of one run."""

    replies: Replies = field(default_factory=Replies)
    ended: dict[str, Ended] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    # The test that was running at the accident. It is None if the student's files were being loaded.
    stopped: str | None = None
    is_loading: bool = True


class Testers:
    """The processes that have collected a sandbox's tests, one for each set of tests. They end with the sandbox."""

    # By the sandbox's folder, so that a forked worker shares the processes that were ready before the fork.
    _by_root: "dict[str, Testers]" = {}
    _lock = threading.Lock()

    def __init__(self, root: str, secret_files: list[str]) -> None:
        self._root, self._secrets = root, secret_files
        self._ready: dict[str, Tester] = {}
        # The seconds that each set of tests took when it was first passed whole, by its digest.
        self.usual_seconds: dict[str, float] = {}

    @classmethod
    def of(cls, sandbox: Sandbox) -> "Testers":
        with cls._lock:
            if sandbox.root not in cls._by_root:
                cls._by_root[sandbox.root] = cls(sandbox.root, sandbox.secrets)
                sandbox.companions.callback(cls._by_root[sandbox.root].close)
            return cls._by_root[sandbox.root]

    def take(self, tests: Tests, given: Mapping[str, bytes], packages: list[str]) -> Tester:
        """Give a process of its own for one run."""
        with self._lock:
            if tests.digest not in self._ready:
                order = laid_out(self._new_folder(), tests, given, packages)
                order.secrets = self._secrets
                self._ready[tests.digest] = _opened(order)
        return self._ready[tests.digest].copy()

    def _new_folder(self) -> str:
        """Make a folder with a secret name, inside one that cannot be listed even by the same user."""
        outer = Path(tempfile.mkdtemp(dir=self._root))
        (inner := outer / secrets.token_hex(16)).mkdir()
        outer.chmod(0o300)
        return str(inner)

    def close(self) -> None:
        self._by_root.pop(self._root, None)
        for tester in list(self._ready.values()):
            tester.close()


def laid_out(folder: str, tests: Tests, given: Mapping[str, bytes], packages: list[str]) -> Open:
    """Put the tests' files in a folder, and give the order that opens them."""
    everything = Tests(tests.modules, tests.paths, {**given, **tests.files}, tests.methods, tests.notebook)
    scratch.fill(folder, everything.files)
    return Open(os.path.realpath(folder), everything, packages, shared_modules(given), [], collects_early=True)


def shared_modules(given: Collection[str]) -> list[str]:
    """Give the top-level modules and packages among the handed-out files."""
    return sorted({name.partition("/")[0].removesuffix(".py") for name in given if name.endswith(".py")})


def _opened(order: Open) -> Tester:
    """Give a process that is ready for runs. It has collected the tests already, if they allow that."""
    for collects_early in True, False:
        order.collects_early = collects_early
        tester = new_tester()
        backstop = threading.Timer(OPENING_SECONDS, tester.kill)
        backstop.start()
        try:
            with contextlib.suppress(TesterGone):
                if tester.open(order):
                    return tester
        finally:
            backstop.cancel()
        tester.close()
    raise GraderError("its tests could not be made ready")


class Relay:
    """Conducts one run."""

    def __init__(self, child: Session, tester: Tester, loading_seconds: float) -> None:
        self._child, self._tester, self._loading_seconds = child, tester, loading_seconds
        self.transcript = Transcript()
        self._clock = _JointClock(loading_seconds, None, tester)

    def run(
        self, job: Job, order: RunOrder, allowances: Mapping[str, Allowance], decisive: Collection[str]
    ) -> Transcript:
        """Load the student's code, and run each test within its allowance. A `decisive` test's failure ends the run."""
        transcript = self.transcript
        with self._child.noting_accidents(transcript.replies):
            self._start_loading()
            self._child.send_job(job)
            while transcript.is_loading:
                self._note_loading(self._child.receive(MOST_LOADING_BYTES))
            try:
                self._tester.order(order, self._child.descriptors())
                self._follow(allowances, decisive)
            except TesterGone:
                is_late = self._clock.has_expired
                transcript.replies.accident = out_of_time(self._clock.seconds) if is_late else TESTS_ENDED
        if transcript.stopped:
            transcript.seconds[transcript.stopped] = self._clock.lap()
        return transcript

    def _follow(self, allowances: Mapping[str, Allowance], decisive: Collection[str]) -> None:
        """Note the tests' reports until the run is over. Pass on any request that comes for the child."""
        transcript = self.transcript
        clocks: dict[Allowance, _JointClock] = {}
        while True:
            message = self._tester.receive()
            if message.startswith(MARK):
                self._tester.send(self._ask_child(message))
                continue
            match report := decode_report(message):
                case Advancing():
                    self._start_loading()
                case Began(test):
                    transcript.stopped, transcript.is_loading = test, False
                    allowance = allowances[test]
                    if allowance not in clocks:
                        clocks[allowance] = _JointClock(allowance.seconds, allowance.each, self._tester)
                    self._child.clock = self._clock = clocks[allowance]
                case Ended(test):
                    transcript.ended[test], transcript.seconds[test] = report, self._clock.lap()
                    transcript.stopped = None
                    if test in decisive and report.state != "passed":
                        return
                case ChildSaid(said):
                    self._note_loading(said)
                case ChildLost(is_too_large):  # the child's session names the accident, as if it had been reading
                    raise OverflowError if is_too_large else EOFError
                case Broke():
                    transcript.replies.accident = UNREADABLE
                    return
                case Done():
                    self._tester.is_busy = False
                    return

    def _ask_child(self, message: bytes) -> bytes:
        self._child.send(message)
        while True:
            reply = self._child.receive(MOST_BYTES)
            if reply.startswith(MARK):
                return reply
            self._note_loading(reply)

    def _start_loading(self) -> None:
        self.transcript.is_loading = True
        self._child.clock = self._clock = _JointClock(self._loading_seconds, None, self._tester)

    def _note_loading(self, message: bytes) -> None:
        """Note the child's progress in loading. At any other time such a message is forged, and raises ValueError."""
        replies = self.transcript.replies
        if not self.transcript.is_loading or len(message) > MOST_LOADING_BYTES:
            raise ValueError("a message out of turn")
        report = wire.decode(message, Loading | Loaded)
        replies.loading = report if isinstance(report, Loading) else None
        if isinstance(report, Loaded):
            replies.found, replies.faults, self.transcript.is_loading = True, report.faults[:20], False


class _JointClock(Clock):
    """Counts the time of both processes, since an endless answer keeps the tests busy too."""

    def __init__(self, seconds: float, each: float | None, tester: Tester) -> None:
        super().__init__(seconds, each)
        self._tester, self.has_expired = tester, False
        # The tests' process's CPU time, and how often it has waited, at the last reading.
        self._tests_cpu, self._tests_waits = 0.0, -1

    def expired(self, cpu: float, asleep: bool) -> bool:
        are_tests_idle = self._read_tests_process()
        if super().expired(cpu + self._tests_cpu, asleep and are_tests_idle):
            self.has_expired = True
            self._tester.kill()
        return self.has_expired

    def _read_tests_process(self) -> bool:
        """Take a reading, and say whether the process has slept since the last one.

        Two processes that take turns may each be asleep when it is looked at, so its status alone does not tell.
        """
        process, before = self._tester.process, (self._tests_cpu, self._tests_waits)
        assert process
        try:
            with process.oneshot():
                self._tests_cpu = sum(process.cpu_times()[:2])
                with contextlib.suppress(NotImplementedError):  # an emulated kernel may not count them
                    self._tests_waits = process.num_ctx_switches().voluntary
                is_asleep = process.status() == psutil.STATUS_SLEEPING
        except psutil.Error:
            return True
        return is_asleep and before == (self._tests_cpu, self._tests_waits)
