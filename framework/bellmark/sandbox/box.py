"""The sandbox as the engine sees it: a source of confined children, safe to share between threads."""

import contextlib
import copy
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

import msgspec

from bellmark.errors import GraderError, InputError
from bellmark.modules import locate
from bellmark.sandbox import forking, scratch
from bellmark.sandbox.belongings import package_files
from bellmark.sandbox.launcher import ForkServer, Launcher, launch
from bellmark.sandbox.protocol import Access, Start
from bellmark.sandbox.session import Session
from bellmark.sandbox.watcher import SessionWatcher

# Where the system has none, `zoneinfo` needs the package tzdata.
ZONES = "/usr/share/zoneinfo"


class Sandbox:
    """Starts children that can import `packages`, and cannot read the files and folders in `secrets`."""

    def __init__(
        self,
        packages: Sequence[str],
        secrets: Sequence[str | Path] = (),
        launcher: Launcher | None = None,
        read_only: bool = False,
    ) -> None:
        places = {name: locate(name) for name in packages if name.partition(".")[0] not in sys.stdlib_module_names}
        if lacking := [name for name, place in places.items() if not place]:
            raise InputError(f"The assignment needs the package {lacking[0]}, which is not installed.")
        if not Path(ZONES).is_dir() and (zones := locate("tzdata")):
            places["tzdata"] = zones
        self.secrets = [str(Path(secret).absolute()) for secret in secrets]
        self._launcher = launcher or launch()
        self.root = os.path.realpath(tempfile.mkdtemp(prefix="bellmark-"))
        sites = [folder for folder in sys.path if folder.endswith(("site-packages", "dist-packages"))]
        access = Access(self.root, places, self.secrets + sites)
        access.package_files = package_files(places, self.secrets)
        access.read_only = read_only
        self._launcher.configure(msgspec.json.encode(access))
        self._is_branch = False
        self._begin()

    def _begin(self) -> None:
        self._free: list[str] = []
        self._sessions: set[Session] = set()
        # What else lives as long as the sandbox does, such as the tests' processes.
        self.companions = contextlib.ExitStack()
        self._closed = threading.Event()
        self._watcher = SessionWatcher(self._sessions)

    def can_fork(self) -> bool:
        """Stop this sandbox's thread if it is idle, and say whether the process can now be forked safely."""
        if not isinstance(self._launcher, ForkServer) or self._sessions:
            return False
        self._watcher.stop()
        return forking.is_safe()

    def fork(self, work: Callable[["Sandbox"], None]) -> int:
        """Run `work` in a forked copy of this process, with a sandbox of its own, and return that process's id."""
        assert isinstance(self._launcher, ForkServer)
        trunk, server = self._launcher, self._launcher.branch()

        def work_in_branch() -> None:
            trunk.let_go()
            branch = copy.copy(self)
            branch._launcher, branch._is_branch = server, True
            branch._begin()
            with branch:
                work(branch)

        pid = forking.fork(work_in_branch)
        server.let_go()
        return pid

    @contextlib.contextmanager
    def child(self, files: Mapping[str, bytes], memory_mb: int, serves_tests: bool = False) -> Iterator[Session]:
        """Start a fresh process in a folder that holds `files`. Afterwards, end it and empty the folder."""
        self._refuse_if_closed()
        try:
            folder = self._free.pop()
        except IndexError:
            folder = tempfile.mkdtemp(dir=self.root)
        try:
            scratch.fill(folder, files)
            process = self._launcher.start(msgspec.json.encode(Start(folder, memory_mb, serves_tests)))
            session = Session(process, folder, files, memory_mb)
            self._sessions.add(session)
            self._watcher.start()
            try:
                yield session
            finally:
                self._sessions.discard(session)
                session.close()
        finally:
            with contextlib.suppress(FileNotFoundError):  # a server that has stopped took it along
                scratch.empty(folder)
        self._free.append(folder)
        # A child that was stopped by `close` had no accident of its own.
        self._refuse_if_closed()

    @property
    def closed(self) -> bool:
        """A worker's sandbox closes with its server, or that worker would take the rest of the class and mark none."""
        has_lost_branch = self._is_branch and isinstance(self._launcher, ForkServer) and self._launcher.has_stopped
        return self._closed.is_set() or has_lost_branch

    def close(self) -> None:
        self._closed.set()
        for session in list(self._sessions):
            session.stop()
        self.companions.close()
        self._watcher.stop()
        self._launcher.close()
        if not self._is_branch:
            with contextlib.suppress(OSError):  # a thread that is winding down may be emptying it too
                scratch.remove(self.root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _refuse_if_closed(self) -> None:
        if self.closed:
            raise GraderError("the sandbox was closed, or its server was ended from outside")
