"""What a submission costs each part of a cluster. All the parts share this machine, so CPU time is what counts."""

import contextlib
import importlib.util
import json
import subprocess
import time

import psutil

from bench import Line, duration
from timing import JOBS, require

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


def cluster(bench):
    def start(*arguments):
        log = stack.enter_context((folder / "log").open("a"))
        process = subprocess.Popen(["dask", *arguments, *LOOPBACK], env=bench.env, cwd=folder, stdout=log, stderr=log)
        stack.enter_context(process)
        stack.callback(process.terminate)
        return psutil.Process(process.pid)

    def await_text(file, words, count):
        while not (folder / file).exists() or (folder / file).read_text().count(words) < count:
            require("Traceback" not in (log := (folder / "log").read_text()), log)
            time.sleep(0.1)

    def costs(size):
        def note_grader(pid, seconds):
            grader.append(sum(psutil.Process(pid).cpu_times()[:2]))

        grader, before = [], {part: cpu_seconds(processes) for part, processes in parts.items()}
        seconds = bench.grade_right_class(size, "--cluster", address, "--jobs", 2 * JOBS, poll=note_grader).seconds
        while any(worker.children() for worker in parts["a worker"]):  # a sandbox's time counts once it has ended
            time.sleep(0.1)
        return seconds, {part: cpu_seconds(parts[part]) - before[part] for part in parts} | {"the grader": grader[-1]}

    if not importlib.util.find_spec("distributed"):
        yield Line("`grade --cluster`", "not measured: it needs the `cluster` extra")
        return
    folder, size = bench.fresh("dask"), 2 * bench.sizes.students
    with contextlib.ExitStack() as stack:
        parts = {"the scheduler": [start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")]}
        await_text("scheduler.json", '"workers"', 1)
        address = json.loads((folder / "scheduler.json").read_text())["address"]
        parts["a worker"] = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(JOBS)]
        await_text("log", "Registered to", JOBS)
        costs(JOBS)
        (start_up, fixed), (seconds, whole) = costs(JOBS), costs(JOBS + size)
    work = f"a class of {JOBS + size} with `core`, on {JOBS} Dask workers"
    yield Line(work, duration(seconds), f"a class of {JOBS}: {duration(start_up)}")
    for part in whole:
        yield Line(
            f"what one more submission costs {part}", f"{1000 * (whole[part] - fixed[part]) / size:.1f} ms of CPU"
        )


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:4]) for process in processes)
