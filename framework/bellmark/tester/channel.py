"""The connections from the tests' process to the grader, and to the student's child."""

import contextlib
import gc
import os
import random
import socket
import sys
from typing import IO, Any, NoReturn

from bellmark.boundary.link import MARK, MOST_BYTES
from bellmark.sandbox.launcher import NUMBER
from bellmark.sandbox.protocol import receive, send
from bellmark.tester.messages import FORK, Broke, ChildLost, ChildSaid, Report, decode_order, encode

if sys.platform == "linux":
    from bellmark.sandbox import prctl


class GraderLine:
    """Every method ends the process if the grader has gone."""

    def __init__(self) -> None:
        """Take over standard input and output, which the tests must not use."""
        self._connect(os.dup(0), os.dup(1))
        # For reading from the child and for writing to it, if the grader has passed them on.
        self._child_pipes: tuple[IO[bytes], IO[bytes]] | None = None
        null = os.open(os.devnull, os.O_RDWR)
        for standard in 0, 1:
            os.dup2(null, standard)

    def next_order(self) -> Any:
        """Wait for an Open or a RunOrder.

        Until then, fork whenever the grader asks. Each fork has a new connection, and waits on it for its own order.
        """
        while True:
            data, descriptors = self._receive_order()
            if data != FORK:
                break
            self._fork(*descriptors)
        if descriptors:
            self._child_pipes = os.fdopen(descriptors[0], "rb"), os.fdopen(descriptors[1], "wb")
        return decode_order(data)

    def report(self, report: Report, flush: bool = True) -> None:
        """Send a report. Without `flush` it goes with the next message, so that the grader is woken only once."""
        self._send(encode(report), flush)

    def exchange(self, message: bytes) -> bytes:
        """Send a message to the student's side, and wait for its reply."""
        if self._child_pipes:
            return self._exchange_directly(message, *self._child_pipes)
        self._send(message)
        try:
            return receive(self._reader)
        except (EOFError, OSError):
            os._exit(0)

    def give_up(self, reason: str) -> NoReturn:
        self.report(Broke(reason))
        os._exit(0)

    def _exchange_directly(self, message: bytes, reader: IO[bytes], writer: IO[bytes]) -> bytes:
        try:
            send(writer, message)
            writer.flush()
            while True:
                reply = receive(reader, MOST_BYTES)
                if reply.startswith(MARK):
                    return reply
                self.report(ChildSaid(reply))
        except (EOFError, OSError, OverflowError) as error:
            self.report(ChildLost(is_too_large=isinstance(error, OverflowError)))
            os._exit(0)

    def _connect(self, reading: int, writing: int) -> None:
        self._reader, self._writer = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
        self._send(NUMBER.pack(os.getpid()))

    def _send(self, data: bytes, flush: bool = True) -> None:
        try:
            send(self._writer, data)
            if flush:
                self._writer.flush()
        except OSError:
            os._exit(0)

    def _receive_order(self) -> tuple[bytes, list[int]]:
        """Give the next message, and the file descriptors that came with it."""
        with contextlib.suppress(EOFError, OSError):
            if sys.platform != "linux":
                return receive(self._reader), []
            with socket.socket(fileno=os.dup(self._reader.fileno())) as line:
                header, descriptors, _, _ = socket.recv_fds(line, NUMBER.size, 2, socket.MSG_WAITALL)
                if header:
                    return line.recv(NUMBER.unpack(header)[0], socket.MSG_WAITALL), descriptors
        os._exit(0)

    def _fork(self, descriptor: int) -> None:
        """Start a copy of this process, which talks to the grader through `descriptor`."""
        _reap_ended_forks()
        gc.freeze()  # or a collection in the fork would write to every object, and so copy its page
        random_state = random.getstate()
        if os.fork():
            os.close(descriptor)
            return
        random.setstate(random_state)  # Python reseeds it in a fork
        prctl.end_with_parent()
        # Student code may run as the same user. This keeps it from reading the tests in our memory.
        prctl.hide_memory()
        self._reader.close()
        self._writer.close()
        self._connect(descriptor, os.dup(descriptor))


def _reap_ended_forks() -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
