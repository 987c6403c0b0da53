"""Runs that are killed, doubled or starved of disk lose nothing."""

import contextlib
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest

from bellmark.gradebook import store
from bellmark.gradebook.marks import read_marks
from classroom import DOUBLE, RIGHT, SIGNED
from support import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")
SLEEPER = DOUBLE + "import time\ndef size(x):\n    time.sleep(600)\n"
# A run that, between publishing its marks and searching for faulty lines, waits for a whole second run.
OVERTAKEN = """
import subprocess, sys
from pathlib import Path
from bellmark.gradebook.grading.start import GradingRequest, grade_class

def second_run(report):
    subprocess.run([sys.executable, "-m", "bellmark", "grade", "class", "--out", "out"], check=True)

grade_class(GradingRequest(Path("class"), Path("out"), "sums.yaml", jobs=1, on_marked=second_run))
"""


def start(room):
    (room.root / "tmp").mkdir(exist_ok=True)
    return subprocess.Popen(
        [sys.executable, "-m", "bellmark", "grade", "class", "--out", "out", "--assignment", "sums.yaml", "--seed=1"],
        cwd=room.root,
        env=os.environ | {"TMPDIR": str(room.root / "tmp")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def processes_in(folder):
    return [p for p in psutil.process_iter(["cwd"]) if (p.info["cwd"] or "").startswith(str(folder))]


def files(room):
    return {path.name: path.read_bytes() for path in [room.out / "grades.csv", *(room.out / "results").iterdir()]}


def test_killed_at_random_moments_it_resumes_to_the_same_marks(room):
    """Set KILLS=100 for the long version."""
    room.hand_in({f"s{i:02}": f"{(RIGHT, SIGNED, DOUBLE)[i % 3]}# {i}\n" for i in range(40)})
    room.grade("--seed", 1)
    expected, moments, left = files(room), random.Random(0), int(os.environ.get("KILLS", 4))
    shutil.rmtree(room.out)
    began = time.monotonic()
    room.grade("--seed", 1)
    whole_run = time.monotonic() - began
    while left:
        shutil.rmtree(room.out)
        for _ in range(min(left, 2)):
            with start(room) as process:
                time.sleep(moments.uniform(0, whole_run))
                process.kill()
            left -= process.returncode == -signal.SIGKILL
            wait_until(lambda: not processes_in(room.root))
        room.grade("--seed", 1)
        assert files(room) == expected
        assert {path.name for path in room.out.iterdir()} == {".lock", "gradebook.sqlite", "grades.csv", "results"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_a_stopped_run_keeps_its_marks_and_leaves_nothing_behind(room, stop):
    room.edit("sums.yaml", "seconds: 1", "seconds: 300")
    room.hand_in({"quick": RIGHT, "slow": SLEEPER})
    with start(room) as process:
        try:
            wait_until(lambda: store.begun(room.out) and read_marks(room.out).students[0].total == 10)
            if stop == signal.SIGINT:
                assert "Another run" in room.grade(code=2)
            process.send_signal(stop)
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert "Traceback" not in said and (stop == signal.SIGKILL or "marks so far are safe" in said)
    wait_until(lambda: not processes_in(room.root))
    assert not list((room.root / "tmp").iterdir())
    marks = read_marks(room.out)
    assert [student.total for student in marks.students] == [10, None] and "has not finished" in marks.warnings[0]
    room.hand_in({"slow": SIGNED})
    assert "1 graded in this run" in room.grade()
    assert room.totals() == {"quick": "10", "slow": "7"}


@pytest.mark.parametrize("stop", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_a_stopped_regrade_leaves_nothing_to_send(room, stop):
    room.edit("sums.yaml", "seconds: 1", "seconds: 300")
    room.hand_in({"quick": SIGNED, "slow": SIGNED})
    room.grade("--seed", 1)
    room.run("report", "out")
    room.hand_in({"quick": RIGHT, "slow": SLEEPER})
    with start(room) as process:
        try:
            wait_until(lambda: read_marks(room.out).students[0].total == 10)
            process.send_signal(stop)
            process.communicate(timeout=60)
        finally:
            process.kill()
    wait_until(lambda: not processes_in(room.root))
    room.run("policy", "out", "--grace", "1")
    assert not [path for pattern in ("grades.csv", "results", "**/*.html") for path in room.out.glob(pattern)]
    for command in "report out", "export out --format csv --to all.csv":
        assert "has not finished" in room.run(*command.split(), code=2)
    room.hand_in({"slow": RIGHT})
    room.grade()
    assert room.totals() == {"quick": "10", "slow": "10"} and room.result("slow")["score"] == 10


@pytest.mark.parametrize("seconds_afterwards", [300, 299], ids=["same grader", "changed grader"])
def test_grading_another_folder_does_not_release_marks_that_a_stopped_run_did_not_reach(room, seconds_afterwards):
    room.edit("sums.yaml", "seconds: 1", "seconds: 300")
    room.hand_in({"quick": SIGNED, "slow": SIGNED})
    room.grade("--seed", 1, "--marks-only")
    room.hand_in({"quick": RIGHT, "slow": SLEEPER})
    with start(room) as process:
        try:
            wait_until(lambda: read_marks(room.out).students[0].total == 10)
            process.terminate()
            process.communicate(timeout=60)
        finally:
            process.kill()
    room.hand_in({"late": RIGHT}, "stragglers")
    room.edit("sums.yaml", "seconds: 300", f"seconds: {seconds_afterwards}")
    assert "slow: A run was stopped before it read this student's work in ../class" in room.grade(source="stragglers")
    assert room.totals() == {"late": "10", "quick": "10", "slow": ""}
    room.hand_in({"slow": SIGNED})
    room.grade("--marks-only")
    assert room.totals()["slow"] == "7"


def test_the_next_run_removes_a_killed_runs_staff_folders_but_not_a_live_ones(room):
    temporary, hanging = room.root / "tmp", "    open('begun', 'w').close()\n    __import__('time').sleep(600)\n"
    room.hand_in({"ann": RIGHT})
    room.edit("tiny/solutions.py", "    return 2 * x\n", f"{hanging}    return 2 * x\n")
    with start(room) as process:
        try:
            wait_until(lambda: list(temporary.glob("*/begun")))
            room.edit("tiny/solutions.py", hanging, "")
            other = "grade", "class", "--out", "other", "--assignment", "sums.yaml"
            room.run(*other, env={"TMPDIR": str(temporary)})
            assert list(temporary.glob("*/begun"))
        finally:
            process.kill()
    wait_until(lambda: not processes_in(room.root))
    assert list(temporary.glob("*/begun"))
    room.run(*other, env={"TMPDIR": str(temporary)})
    assert not list(temporary.iterdir())


def test_a_full_disk_is_named_and_loses_nothing(graded):
    graded.hand_in({f"s{i}": f"{RIGHT}# {random.Random(i).randbytes(20_000).hex()}\n" for i in range(12)})
    assert "disk may be full" in graded.grade(code=2, prefix=["prlimit", "--fsize=200000"])
    saved = [student.total for student in read_marks(graded.out).students]
    assert saved[:2] == [10, 7] and None in saved
    assert f"{saved.count(None)} graded in this run" in graded.grade()
    assert set(graded.totals().values()) == {"10", "7"}


def test_two_runs_that_search_at_once_add_a_faulty_line_once(room):
    room.hand_in({"ann": RIGHT.replace("2 * x", "3 * x")})
    subprocess.run([sys.executable, "-c", OVERTAKEN], cwd=room.root, check=True, capture_output=True)
    assert room.result("ann")["exercises"][0]["feedback"].count("sums.py:2") == 1


def test_a_folder_that_cannot_be_locked(graded):
    (graded.out / ".lock").unlink()
    (graded.out / ".lock").mkdir()
    assert "cannot be locked" in graded.grade(code=2)


def test_a_damaged_or_newer_gradebook_is_left_alone(graded):
    path = graded.out / "gradebook.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    for content, cause in (path.read_bytes(), "newer Bellmark"), (b"not a database" * 99, "damaged"):
        path.write_bytes(content)
        assert cause in graded.grade(code=2)
        assert path.read_bytes() == content
    assert "no gradebook in class" in graded.run("policy", "class", code=2)
