"""Real Dask processes, on loopback only."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from support import wait_until

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Dask:
    """Starts schedulers and workers, each with its log in a folder of its own."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def scheduler(self, *options, env=None):
        """Start a scheduler, and return its process. Workers that are started from now on join it."""
        file = self.folder / f"scheduler-{len(self.processes)}.json"
        process = self._start(file.stem, ["scheduler", "--port", "0", "--scheduler-file", file, *options], env)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        return process

    def worker(self, name, env=None, prefix=()):
        """Start a worker, and return its process. It shares neither its temporary nor its working folder."""
        options = ["worker", self.address, "--name", name, "--nthreads", "1", "--no-nanny"]
        process = self._start(name, options, env, prefix)
        wait_until(lambda: "Registered to" in (self.folder / name / "log").read_text())
        return process

    def scratch(self, name):
        return list((self.folder / name).glob("bellmark-*"))

    def naps(self, name):
        """Return the files named `asleep` that students' code has made on a worker."""
        walks = (step for root in self.scratch(name) for step in os.walk(root))
        return [Path(folder, "asleep") for folder, _, files in walks if "asleep" in files]

    def wake_until(self, name, condition):
        """End every nap on a worker, until `condition()` is true."""

        def wake():
            for nap in self.naps(name):
                nap.unlink(missing_ok=True)
            return condition()

        wait_until(wake)

    def assert_clean(self, name, process):
        wait_until(lambda: not self.scratch(name) and not psutil.Process(process.pid).children(recursive=True))

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, name, arguments, env, prefix=()):
        (home := self.folder / name).mkdir()
        command = [*prefix, sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        with (home / "log").open("w") as log:
            env = os.environ | {"TMPDIR": str(home)} | (env or {})
            self.processes.append(subprocess.Popen(command, cwd=home, env=env, stdout=log, stderr=log))
        return self.processes[-1]


@pytest.fixture
def dask(tmp_path):
    (tmp_path / "dask").mkdir()
    with contextlib.ExitStack() as stack:
        stack.callback((cluster := Dask(tmp_path / "dask")).stop)
        yield cluster


@pytest.fixture(scope="module")
def standing(tmp_path_factory):
    """A scheduler and one worker, `steady`, that serve run after run."""
    with contextlib.ExitStack() as stack:
        stack.callback((cluster := Dask(tmp_path_factory.mktemp("dask"))).stop)
        cluster.scheduler()
        cluster.steady = cluster.worker("steady")
        yield cluster
