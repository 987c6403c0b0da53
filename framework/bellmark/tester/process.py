"""The grader's side of a tests' process. One is made ready for each set of tests, and copied for each student.

On Linux a copy is a fork, so pytest is imported and the tests are collected only once. Elsewhere it is a new process.
"""

import contextlib
import functools
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Self

import psutil

from bellmark.errors import GraderError
from bellmark.modules import FRAMEWORK
from bellmark.sandbox.launcher import ENVIRONMENT, NUMBER, PASSED_ON
from bellmark.sandbox.protocol import receive, send
from bellmark.tester.messages import FORK, Open, Opened, Order, decode_report, encode

CAN_FORK = sys.platform == "linux"
BOOT = "import sys; sys.path[:] = sys.argv[1:]; from bellmark.tester import server; server.main()"
# pytest's plugins are never loaded, since one that is installed here may be missing on a student's machine.
SETTINGS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "NO_COLOR": "1"}
_starting = threading.Lock()
# Kept so that Python does not warn of a process that is still running.
_ancestors: list["subprocess.Popen[bytes]"] = []


class TesterGone(Exception):
    """The tests' process has ended."""


class Tester:
    """One tests' process. It has a `channel` if it can be forked."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes], channel: socket.socket | None = None) -> None:
        self._reader, self._writer, self._channel = reader, writer, channel
        self._lock = threading.Lock()
        self._opening: Open | None = None
        self.process: psutil.Process | None = None
        self.is_busy = False

    @classmethod
    def over(cls, channel: socket.socket) -> Self:
        return cls(channel.makefile("rb"), channel.makefile("wb"), channel)

    def greet(self) -> Self:
        """Wait for the process to send its id, which shows that it has started."""
        try:
            self.process = psutil.Process(NUMBER.unpack(self.receive())[0])
        except (TesterGone, psutil.Error):
            self.close()
            raise GraderError("the process that runs the tests could not start. Is pytest installed?") from None
        return self

    def open(self, order: Open) -> bool:
        """Have the process load some tests, and say whether it is now ready for runs."""
        self._opening = order
        self.order(order)
        report = decode_report(self.receive())
        self.is_busy = False
        return isinstance(report, Opened) and report.is_usable

    def copy(self) -> "Tester":
        """Give another process in the same state."""
        if self._channel is None:
            twin = _spawned()
            if self._opening:
                twin.open(self._opening)
            return twin
        ours, theirs = socket.socketpair()
        with theirs, self._lock, contextlib.suppress(OSError):  # `greet` reports a process that has gone
            socket.send_fds(self._channel, [NUMBER.pack(len(FORK)) + FORK], [theirs.fileno()])
        return Tester.over(ours).greet()

    def order(self, order: Order, child_pipes: Sequence[int] = ()) -> None:
        """Send an order. If `child_pipes` can be passed on with it, the process talks to the child through them."""
        self.is_busy = True
        data = encode(order)
        if not (self._channel and child_pipes):
            self.send(data)
            return
        try:
            socket.send_fds(self._channel, [NUMBER.pack(len(data))], child_pipes)
            self._channel.sendall(data)
        except OSError:
            raise TesterGone from None

    def send(self, data: bytes) -> None:
        try:
            send(self._writer, data)
            self._writer.flush()
        except (OSError, ValueError):
            raise TesterGone from None

    def receive(self) -> bytes:
        try:
            return receive(self._reader)
        except (EOFError, OSError, ValueError):
            raise TesterGone from None

    def kill(self) -> None:
        with contextlib.suppress(psutil.Error):
            if self.process:
                self.process.kill()

    def close(self) -> None:
        """End the process. An idle one need not be killed: it exits when its input is closed."""
        if self.is_busy:
            self.kill()
        for stream in self._writer, self._reader, self._channel:
            with contextlib.suppress(OSError):
                if stream:
                    stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def new_tester() -> Tester:
    """Give a process that has imported pytest, and has seen no test yet."""
    if not CAN_FORK:
        return _spawned()
    with _starting:
        try:
            return _ancestor().copy()
        except GraderError:  # it may have been killed since it was last used
            _ancestor.cache_clear()
            return _ancestor().copy()


@functools.cache
def _ancestor() -> Tester:
    """Start the process that all others are forked from. It exits when the grader does."""
    ours, theirs = socket.socketpair()
    with theirs:
        # No thread waits for it, since a grader that has threads cannot fork its workers.
        _ancestors.append(_interpreter(theirs.fileno(), theirs.fileno()))
    return Tester.over(ours).greet()


def _spawned() -> Tester:
    process = _interpreter(subprocess.PIPE, subprocess.PIPE)
    threading.Thread(target=process.wait, daemon=True).start()
    assert process.stdin and process.stdout
    return Tester(process.stdout, process.stdin).greet()


def _interpreter(stdin: int, stdout: int) -> "subprocess.Popen[bytes]":
    """Start Python. It imports nothing from the working folder, since that may be a student's."""
    folders = [folder for folder in sys.path if folder and Path(folder).resolve() != Path.cwd()]
    return subprocess.Popen(
        [sys.executable, "-S", "-P", "-c", BOOT, *dict.fromkeys([*folders, str(FRAMEWORK.parent)])],
        stdin=stdin,
        stdout=stdout,
        env=ENVIRONMENT | SETTINGS | {name: os.environ[name] for name in PASSED_ON if name in os.environ},
        start_new_session=True,
    )
