"""The worker's entry points: the fork server, and the spawned child."""

import _signal  # type: ignore[import-not-found]  # `signal` wraps it in enums, which a fresh child is slow to use
import functools
import gc
import importlib.util
import io
import os
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

import msgspec

from bellmark.sandbox import child, imitation, runtime, scratch
from bellmark.sandbox.launcher import BRANCH, FORK, NUMBER, REQUEST_BYTES, kill
from bellmark.sandbox.protocol import Access, Start, receive

# A notebook does without Landlock, as other systems must.
CAN_CONFINE = sys.platform == "linux" and all(map(importlib.util.find_spec, ("landlock", "pyseccomp")))
if CAN_CONFINE:
    from bellmark.sandbox.confine import Confinement

# Imported once here, since most students would each pay for them.
COMMON = ("numpy.random", "numpy.typing", "collections", "copy", "dataclasses", "fractions", "string", "typing")
for _name in COMMON:
    importlib.import_module(_name)

# Gives the function by which a child confines itself, which takes the descriptors to keep.
PrepareConfinement = Callable[[Start], Callable[[list[int]], None]]


class Launchpad:
    """What the children for one request share, made before the first of them is forked."""

    def __init__(self, start: Start, prepare_confinement: PrepareConfinement) -> None:
        if start.serves_tests:
            importlib.import_module("bellmark.sandbox.serving")
        self.folder = start.scratch
        self._confine = prepare_confinement(start)
        self._worker = child.Worker(start.scratch)

    def become_child(self, reading: int, writing: int) -> NoReturn:
        try:
            null = os.open(os.devnull, os.O_RDWR)
            self._confine([reading, writing, null])
            for standard in 0, 1, 2:
                os.dup2(null, standard)
            if (folder := os.getcwd()) != self.folder:  # noqa: PTH109  # in a jail, the folder has a shorter path
                runtime.prepare_for(folder)
                self._worker = child.Worker(folder)
            runtime.enter(folder)
            self._worker.work(io.BufferedReader(io.FileIO(reading)), io.BufferedWriter(io.FileIO(writing, "w")))
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)


class Server:
    """Answers the requests that come on one socket. When the grader goes, however it does, its children are ended."""

    def __init__(self, control: socket.socket, prepare_confinement: PrepareConfinement) -> None:
        self._control, self._prepare_confinement = control, prepare_confinement
        self._launchpads: dict[bytes, Launchpad] = {}
        self._last_used: Launchpad | None = None
        self._children: set[int] = set()
        self._branches: set[int] = set()

    def run(self) -> None:
        try:
            while True:
                request, descriptors, _, _ = socket.recv_fds(self._control, REQUEST_BYTES, 2, socket.MSG_WAITALL)
                if not request:
                    return
                self._control.sendall(NUMBER.pack(self._answer(request, descriptors)))
                for descriptor in descriptors:
                    os.close(descriptor)
        except ConnectionError:
            pass
        finally:
            self._end_all()

    def _answer(self, request: bytes, descriptors: list[int]) -> int:
        if request.startswith(FORK):
            return self._fork_child(request, descriptors)
        if request.startswith(BRANCH):
            return self._fork_branch(descriptors[0])
        (pid,) = NUMBER.unpack_from(request, 1)
        status = os.waitpid(pid, 0)[1]
        self._children.remove(pid)
        return os.waitstatus_to_exitcode(status)

    def _fork_child(self, request: bytes, descriptors: list[int]) -> int:
        launchpad = self._launchpads.get(request) or self._new_launchpad(request)
        if launchpad is not self._last_used:
            self._last_used = launchpad
            runtime.prepare_for(launchpad.folder)
        if not (pid := os.fork()):
            self._control.detach()
            _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)
            launchpad.become_child(*descriptors)
        self._children.add(pid)
        return pid

    def _new_launchpad(self, request: bytes) -> Launchpad:
        self._launchpads[request] = Launchpad(msgspec.json.decode(request[1:], type=Start), self._prepare_confinement)
        gc.freeze()
        return self._launchpads[request]

    def _fork_branch(self, descriptor: int) -> int:
        """Start a copy of this server on another socket, so that children can be forked on several cores at once."""
        if not (pid := os.fork()):
            try:
                self._control.close()
                Server(socket.socket(fileno=descriptor), self._prepare_confinement).run()
            finally:
                os._exit(0)
        self._branches.add(pid)
        return pid

    def _end_all(self) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for pid in self._children:
            kill(pid)
        for pid in self._branches:
            os.kill(pid, signal.SIGTERM)
        for pid in self._children | self._branches:
            os.waitpid(pid, 0)


def serve() -> NoReturn:
    """Run the fork server on standard input, which is a socket."""
    control = socket.socket(fileno=os.dup(0))
    # This much is done while the grader is still starting.
    runtime.prepare()
    child.warm_up()
    header = control.recv(NUMBER.size, socket.MSG_WAITALL)
    if len(header) < NUMBER.size:
        os._exit(0)
    access = msgspec.json.decode(control.recv(NUMBER.unpack(header)[0], socket.MSG_WAITALL), type=Access)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # a batch system ends every process of a job at once
    try:
        Server(control, _prepare(access)).run()
    finally:
        scratch.remove(access.root)
    os._exit(0)


def spawned() -> NoReturn:
    """Become one child, where there is no fork server."""
    descriptors = os.dup(0), os.dup(1)
    runtime.prepare()
    # The grader sends nothing more until the child is ready, so the buffer holds nothing else.
    with open(0, "rb", closefd=False) as stream:
        access = msgspec.json.decode(receive(stream), type=Access)
        start = msgspec.json.decode(receive(stream), type=Start)
    launchpad = Launchpad(start, _prepare(access))
    runtime.prepare_for(start.scratch)
    launchpad.become_child(*descriptors)


def _prepare(access: Access) -> PrepareConfinement:
    """Do what all children share."""
    runtime.load_packages(access)
    return Confinement(access).prepare if CAN_CONFINE else functools.partial(imitation.prepare, access)
