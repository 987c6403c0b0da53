"""Starts the processes that run student code: by forking a warm server or, where that cannot be, by spawning.

This module imports nothing heavy, so that the server can warm up while the command is still starting.
"""

import contextlib
import importlib.util
import io
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple, Self

from bellmark.errors import GraderError
from bellmark.sandbox.lifeline import tied

NUMBER = struct.Struct("<q")
FORK, REAP, BRANCH = b"F", b"R", b"B"
REQUEST_BYTES = 2048
PASSED_ON = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONBREAKPOINT": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    "MPLBACKEND": "Agg",
    "MPL_IGNORE_SYSTEM_FONTS": "1",
    # With this, `n_jobs` asks for no process.
    "JOBLIB_MULTIPROCESSING": "0",
    # For `getpass`, since the list of users is out of reach.
    "USER": "student",
}
# The path is lengthened only for the worker's own imports.
BOOT = (
    "import sys; standard = sys.path[:]; sys.path += sys.argv[2:]; from bellmark.sandbox import server;"
    "sys.path[:] = standard; getattr(server, sys.argv[1])()"
)


class Process(NamedTuple):
    pid: int
    reader: IO[bytes]
    writer: IO[bytes]
    # Waits for the process to end, and gives its exit code.
    reap: Callable[[], int]


def kill(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


class Spawner:
    """A new interpreter for each child."""

    def configure(self, access: bytes) -> None:
        self._access = access

    def start(self, request: bytes) -> Process:
        process = _interpreter("spawned", subprocess.PIPE, subprocess.PIPE)
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError):
            process.stdin.write(b"".join(NUMBER.pack(len(part)) + part for part in (self._access, request)))
            process.stdin.flush()
        return Process(process.pid, process.stdout, process.stdin, tied(process))

    def close(self) -> None:
        """Nothing outlives the children."""


class ForkServer:
    """One interpreter that has imported NumPy and has seen no submission, input or secret; a fork for each child."""

    def __init__(self, control: socket.socket, process: "subprocess.Popen[bytes] | None" = None) -> None:
        """A branch has no `process` of ours. The server that forked it ends it."""
        self._socket, self._process = control, process
        self._lock = threading.Lock()
        self._used = False
        self.has_stopped = False

    @classmethod
    def started(cls) -> Self:
        ours, theirs = socket.socketpair()
        with theirs:
            return cls(ours, _interpreter("serve", theirs.fileno(), subprocess.DEVNULL))

    def branch(self) -> "ForkServer":
        """Have the server fork a copy of itself, for another process to use."""
        ours, theirs = socket.socketpair()
        with theirs:
            self._ask(BRANCH, [theirs.fileno()])
        return ForkServer(ours)

    def let_go(self) -> None:
        """Close this process's end of the socket, and leave the server to the other process that has it."""
        self._socket.close()

    def configure(self, access: bytes) -> None:
        with contextlib.suppress(OSError):  # a dead server is reported by `start`
            self._socket.sendall(NUMBER.pack(len(access)) + access)

    def start(self, request: bytes) -> Process:
        their_input, writer = os.pipe()
        reader, their_output = os.pipe()
        try:
            pid = self._ask(FORK + request, [their_input, their_output])
        except BaseException:
            os.close(reader)
            os.close(writer)
            raise
        finally:
            os.close(their_input)
            os.close(their_output)
        streams = io.BufferedReader(io.FileIO(reader)), io.BufferedWriter(io.FileIO(writer, "w"))
        return Process(pid, *streams, lambda: self._ask(REAP + NUMBER.pack(pid), []))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        if self._process:
            if not self._used:  # no need to wait for it to warm up
                self._process.kill()
            self._process.wait()
        self._socket.close()

    def _ask(self, message: bytes, descriptors: list[int]) -> int:
        self._used = True
        try:
            with self._lock:
                socket.send_fds(self._socket, [message.ljust(REQUEST_BYTES, b" ")], descriptors)
                (answer,) = NUMBER.unpack(self._socket.recv(NUMBER.size, socket.MSG_WAITALL))
        except (OSError, struct.error) as error:
            self.has_stopped = True
            raise GraderError("the sandbox's server has stopped") from error
        return int(answer)


Launcher = ForkServer | Spawner


def launch() -> Launcher:
    return ForkServer.started() if sys.platform == "linux" else Spawner()


def _interpreter(entry: str, stdin: int, stdout: int) -> "subprocess.Popen[bytes]":
    specs = map(importlib.util.find_spec, ("bellmark", "numpy", "msgpack", "msgspec", "landlock", "pyseccomp"))
    origins = [(Path(spec.origin), bool(spec.submodule_search_locations)) for spec in specs if spec and spec.origin]
    folders = dict.fromkeys(str(origin.absolute().parents[is_package]) for origin, is_package in origins)
    # On Windows, a venv's python.exe only starts the real one, which would outlive it for a moment.
    python = vars(sys)["_base_executable"] if sys.platform == "win32" else sys.executable
    return subprocess.Popen(
        [python, "-S", "-P", "-c", BOOT, entry, *folders],
        stdin=stdin,
        stdout=stdout,
        env=ENVIRONMENT | {name: os.environ[name] for name in PASSED_ON if name in os.environ},
        # Ctrl-C is for the grader alone.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
