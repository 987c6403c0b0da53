"""Grading with several processes gives each student what one process would."""

import subprocess
import sys

import psutil
import pytest

from classroom import DOUBLE, RIGHT, SIGNED
from downloads import zipped
from support import PATIENCE, wait_until

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="workers are processes only on Linux")


def results(room):
    return {path.name: path.read_bytes() for path in (room.out / "results").iterdir()}


@pytest.mark.fast
def test_many_jobs_read_and_mark_a_zip_as_one_job_does(room):
    works = [RIGHT, SIGNED, DOUBLE, "def size(:"]
    padding = "".join(f"# {number**7}\n" for number in range(3000))  # so that the readers' turns in the zip overlap
    files = {f"s{number:02}/sums.py": f"{works[number % 4]}\n{padding}ID = {number}\n".encode() for number in range(40)}
    (room.root / "class.zip").write_bytes(zipped(files))
    room.grade("--jobs", 1, "--seed", 1, "--marks-only", source="class.zip")
    alone, totals = results(room), room.totals()
    room.out.rename(room.root / "alone")
    room.grade("--jobs", 12, "--seed", 1, "--marks-only", source="class.zip")
    assert results(room) == alone
    assert [totals[f"s{number:02}"] for number in range(40)] == ["10", "7", "4", "0"] * 10


def test_students_with_equal_answers_get_feedback_on_their_own_code(room):
    room.hand_in(
        {
            "first": SIGNED,
            "second": "\n\n\n" + SIGNED,
            "third": SIGNED.replace("return x\n", "print('mine')\n    return x\n"),
        }
    )
    room.grade("--jobs", 1, "--marks-only")
    first, second, third = (room.result(name)["exercises"][1] for name in ("first", "second", "third"))
    assert (first["line"], second["line"]) == (3, 6)
    assert first["mistake"] == second["mistake"] == third["mistake"] == "keeps-sign"
    assert ["mine" in each["feedback"] for each in (first, second, third)] == [False, False, True]


@linux_only
@pytest.mark.parametrize("victim", ["worker", "its server"])
def test_a_worker_that_is_killed_stops_the_run_and_costs_no_mark(room, victim):
    room.edit("sums.yaml", "seconds: 1", "seconds: 300")
    room.hand_in({"quick": RIGHT, "slow": DOUBLE + "import time\ndef size(x):\n    time.sleep(200)\n"})
    command = [
        sys.executable,
        "-m",
        "bellmark",
        "grade",
        "class",
        "--out",
        "out",
        "--assignment",
        "sums.yaml",
        "--jobs",
        "1",
    ]
    with subprocess.Popen(command, cwd=room.root, stderr=subprocess.PIPE, text=True) as run:

        def workers():
            return [child for child in psutil.Process(run.pid).children() if "grade" in child.cmdline()]

        try:
            # A worker has a second thread, unlike a fork that is about to become the sandbox's server.
            wait_until(lambda: [worker for worker in workers() if worker.num_threads() > 1])
            (server,) = set(psutil.Process(run.pid).children()) - set(workers())
            (workers() if victim == "worker" else server.children())[0].kill()
            said = run.communicate(timeout=PATIENCE)[1]
        finally:
            run.kill()
    assert run.returncode == 3 and "was ended from outside" in said and "Traceback" not in said
    assert not (room.out / "grades.csv").exists()
    room.hand_in({"slow": RIGHT})
    room.grade()
    assert room.totals() == {"quick": "10", "slow": "10"}
