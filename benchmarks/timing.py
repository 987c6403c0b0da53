"""Runs a command as a user would, and measures it."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/bench"
JOBS = 2
POLL_SECONDS = 0.05


class Timed(NamedTuple):
    seconds: float
    output: str
    # The CPU seconds of the command with all the processes that it waited for, and of its first process alone.
    cpu: float
    own_cpu: float


def environment(programs, home):
    """The same for every tool: one BLAS thread, bytecode kept, and a home of its own."""
    home.mkdir(parents=True, exist_ok=True)
    path = f"{programs}{os.pathsep}{os.defpath}"
    return {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8", "OPENBLAS_NUM_THREADS": "1"}


def timed(command, cwd, env, poll: Callable[[int, float], None] | None = None):
    """`poll` is called now and then with the process id and the seconds so far. A failure ends the benchmark."""
    command = list(map(str, command))
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=errors) as run:
            # The process is left as a zombie for a moment, so that its CPU time can be read.
            while not os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT | (os.WNOHANG if poll else 0)):
                poll(run.pid, time.perf_counter() - start)
                time.sleep(POLL_SECONDS)
            seconds = time.perf_counter() - start
            used = psutil.Process(run.pid).cpu_times()
        output.seek(0)
        errors.seek(0)
        said = output.read()
        require(run.returncode == 0, f"{' '.join(command)} failed in {cwd}:\n{said[-2000:]}{errors.read()[-2000:]}")
    own_cpu = used.user + used.system
    return Timed(seconds, said, own_cpu + used.children_user + used.children_system, own_cpu)


def median(measure: Callable[[], float], repeats):
    """After one run that only warms the caches."""
    measure()
    return statistics.median(measure() for _ in range(repeats))


def require(holds, problem):
    if not holds:
        raise SystemExit(f"The benchmark stopped: {problem}")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
