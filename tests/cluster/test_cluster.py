import contextlib
import json
import shutil
import socket
import sqlite3
import subprocess
import sys

import psutil
import pytest

from support import (
    IGNORES_DONE,
    Q_BODY,
    ROOT,
    bellmark,
    install_plugin,
    q_learning_file,
    quick_assignment,
    right_files,
    wait_until,
    write,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers isolate only on Linux")

HANGS = "    while True:\n        pass\n"
NAP = """
import os, time
open("asleep", "w").close()
while os.path.exists("asleep"):
    time.sleep(0.02)
"""
# Runs a command on a kernel that has no Landlock, and lets nobody change user.
UNABLE_TO_ISOLATE = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for call in 444, 445, 446, "chroot", "setuid":
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
"""
LEAKY = sys.executable, "-c", UNABLE_TO_ISOLATE


def results(out):
    return {path.stem: json.loads(path.read_text()) for path in (out / "results").glob("*.json")}


def scores(out):
    return {student: result["score"] for student, result in results(out).items()}


def recorded(out):
    with contextlib.closing(sqlite3.connect(out / "gradebook.sqlite")) as database:
        return database.execute("SELECT count(*) FROM marks").fetchone()[0]


@pytest.fixture
def grade(tmp_path):
    """The command that grades four right students."""
    for student in FULL_MARKS:
        write(tmp_path / "class" / student, {"q_learning.py": q_learning_file(top=f"name = {student!r}")})
    assignment = quick_assignment(tmp_path, "q_update", seconds=1000)
    return "grade", tmp_path / "class", "--out", tmp_path / "out", "--assignment", assignment


@pytest.fixture
def napper(grade, tmp_path):
    """The last student's code sleeps until the test wakes it."""
    write(tmp_path / "class/napper", {"q_learning.py": q_learning_file(top="import nap"), "nap.py": NAP})


FULL_MARKS = dict.fromkeys(["a", "b", "c", "napper"], 10)


@contextlib.contextmanager
def running(*arguments):
    with subprocess.Popen([sys.executable, "-m", "bellmark", *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def have_ended(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def wait_for_the_nap(dask, worker, out):
    """Wait until the other three students are marked, and the worker is running the napper's code."""
    wait_until(lambda: dask.naps(worker) and recorded(out) == 3)


def test_the_marks_equal_the_local_ones_though_this_machine_cannot_isolate(standing, tmp_path):
    solution = ROOT / "solutions/bellmark_solutions/q_learning.py"
    bodies = {
        "right": Q_BODY,
        "mistaken": IGNORES_DONE,
        "hangs": HANGS,
        "exits": "    import os\n    os._exit(0)\n",
        "peeks": f"    open({str(solution)!r}).close()\n{Q_BODY}",
    }
    for student, body in bodies.items():
        write(tmp_path / "class" / student, right_files(q_learning=q_learning_file(body)))
    write(tmp_path / "class/unreadable", {"scan.pdf": "%PDF-"})
    assignment = quick_assignment(tmp_path, "q_update", "alpha_schedule", "gibbs_sample")
    command = "grade", tmp_path / "class", "--assignment", assignment, "--seed", 5, "--out"
    bellmark(*command, tmp_path / "here", "--marks-only", code=0)
    assert "cannot be isolated" in bellmark(*command, tmp_path / "leaky", prefix=LEAKY, code=2).stderr
    done = bellmark(*command, tmp_path / "there", "--cluster", standing.address, prefix=LEAKY, code=0)
    assert results(tmp_path / "there") == results(tmp_path / "here")
    assert scores(tmp_path / "there")["right"] == 30 and scores(tmp_path / "there")["peeks"] is None
    assert "Traceback" not in done.stderr
    standing.assert_clean("steady", standing.steady)


def test_a_worker_that_spills_to_disk_goes_on_marking(dask, grade, tmp_path):
    dask.scheduler()
    dask.worker("full", env={f"DASK_DISTRIBUTED__WORKER__MEMORY__{key}": "0.0001" for key in ("TARGET", "SPILL")})
    bellmark(*grade, "--cluster", dask.address, code=0)
    assert scores(tmp_path / "out") == FULL_MARKS
    assert "Failed to pickle" in (dask.folder / "full/log").read_text()


def test_a_killed_grader_leaves_nothing_on_the_worker(standing, grade, napper, tmp_path):
    with running(*grade, "--cluster", standing.address):
        wait_for_the_nap(standing, "steady", tmp_path / "out")
    standing.assert_clean("steady", standing.steady)


@pytest.mark.fast
def test_a_killed_sandbox_is_no_students_mark(standing, grade, napper, tmp_path):
    with running(*grade, "--cluster", standing.address) as run:
        wait_for_the_nap(standing, "steady", tmp_path / "out")
        (server,) = psutil.Process(standing.steady.pid).children()
        children = server.children(recursive=True)
        server.kill()
        wait_until(lambda: have_ended(children))
        standing.wake_until("steady", lambda: run.poll() is not None)
        assert run.returncode == 0, run.stderr.read()
    assert scores(tmp_path / "out") == FULL_MARKS
    standing.assert_clean("steady", standing.steady)


def test_work_that_fails_again_and_again_gets_no_number(standing, grade, napper, tmp_path):
    def kill_the_sandbox():
        if standing.naps("steady"):
            for server in psutil.Process(standing.steady.pid).children():
                with contextlib.suppress(psutil.NoSuchProcess):
                    server.kill()
        return run.poll() is not None

    with running(*grade, "--cluster", standing.address) as run:
        wait_for_the_nap(standing, "steady", tmp_path / "out")
        wait_until(kill_the_sandbox)
    assert run.returncode == 3 and scores(tmp_path / "out") == FULL_MARKS | {"napper": None}
    assert results(tmp_path / "out")["napper"]["exercises"][0]["status"] == "grader_error"


def test_a_lost_workers_work_goes_to_one_that_joins_later(dask, grade, napper, tmp_path):
    dask.scheduler()
    first = dask.worker("first")
    with running(*grade, "--cluster", dask.address) as run:
        wait_for_the_nap(dask, "first", tmp_path / "out")
        sandbox = psutil.Process(first.pid).children(recursive=True)
        first.kill()
        dask.worker("open-door", prefix=LEAKY)
        # The fit worker joins only after the other is refused, or the run might end before that.
        said = ""
        while "is refused" not in said and (line := run.stderr.readline()):
            said += line
        dask.worker("second")
        dask.wake_until("second", lambda: run.poll() is not None)
        said += run.stderr.read()
    assert run.returncode == 0 and scores(tmp_path / "out") == FULL_MARKS, said
    assert "is gone" in said and "open-door at tcp://127.0.0.1" in said and "cannot isolate" in said
    assert f"read {ROOT}" in said
    assert not dask.scratch("first") and not dask.scratch("open-door")
    assert have_ended(sandbox)


def test_a_run_resumes_after_the_scheduler_is_killed(dask, standing, grade, napper, tmp_path):
    scheduler = dask.scheduler()
    dask.worker("orphan")
    with running(*grade, "--cluster", dask.address) as run:
        wait_for_the_nap(dask, "orphan", tmp_path / "out")
        scheduler.kill()
        said = run.communicate(timeout=120)[1]
    assert run.returncode == 3 and f"The scheduler at {dask.address} was lost" in said and "Traceback" not in said
    assert recorded(tmp_path / "out") == 3 and not results(tmp_path / "out")
    write(tmp_path / "class/napper", {"nap.py": ""})
    assert "1 graded in this run" in bellmark(*grade, "--cluster", standing.address, "--jobs", 1, code=0).stdout
    assert scores(tmp_path / "out") == FULL_MARKS
    dask.wake_until("orphan", lambda: not dask.scratch("orphan"))


def test_workers_with_other_code_are_refused_by_name(dask, grade, tmp_path):
    dask.scheduler()
    hurry = {"DASK_DISTRIBUTED__SCHEDULER__NO_WORKERS_TIMEOUT": "0.1s"}
    assert "No fit worker joined" in bellmark(*grade, "--cluster", dask.address, env=hurry, code=3).stderr

    edited = shutil.copytree(ROOT / "framework/bellmark", tmp_path / "edited/bellmark")
    (edited / "judges/values.py").write_text((edited / "judges/values.py").read_text() + "# edited\n")
    dask.worker("edited", env={"PYTHONPATH": str(edited.parent)})
    dask.worker("bare", env={"PYTHONPATH": str(write(tmp_path / "bare", {"bellmark.py": ""}))})
    said = bellmark(*grade, "--cluster", dask.address, code=2).stderr
    refusals = {line.split()[3]: line for line in said.splitlines() if "is refused" in line}
    assert "its version of Bellmark's engine" in refusals["edited"] and "cannot run this Bellmark" in refusals["bare"]
    assert "Every worker" in said and not results(tmp_path / "out")


def test_a_plugin_must_be_on_the_workers_and_the_same(dask, tmp_path):

    here = shutil.copytree(ROOT / "examples/numerics/numerics", tmp_path / "here/numerics")
    installed = install_plugin(here.parent, "numerics", "numerics.plugin")
    assignment = here / "numerics.yaml"
    assignment.write_text(assignment.read_text().replace("plugins: [.]", ""))
    write(tmp_path / "class/a", {"methods.py": (here / "solutions.py").read_text()})
    dask.scheduler()
    dask.worker("far", env={"PYTHONPATH": str(write(tmp_path / "there", {"empty": ""}))})

    def grade(code):
        command = "grade", tmp_path / "class", "--out", tmp_path / "out", "--assignment", "numerics", "--again"
        return bellmark(*command, "--cluster", dask.address, env=installed, code=code).stderr

    assert "cannot import numerics" in grade(2)
    there = shutil.copytree(here, tmp_path / "there/numerics")
    grade(0)
    assert {exercise["status"] for exercise in results(tmp_path / "out")["a"]["exercises"]} == {"passed"}
    for folder in here, there:
        (folder / "judges.py").write_text((folder / "judges.py").read_text() + "# edited\n")
    assert "restart the worker" in grade(2)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls_comes_from_dasks_configuration(dask, grade, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=bellmark"
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    roles = {role: {"key": str(key), "cert": str(certificate)} for role in ("scheduler", "worker", "client")}
    settings = {"distributed": {"comm": {"require-encryption": True, "tls": {"ca-file": str(certificate), **roles}}}}
    secure = {"DASK_CONFIG": str(write(tmp_path, {"tls.yaml": json.dumps(settings)}) / "tls.yaml")}
    dask.scheduler("--protocol", "tls", env=secure)
    dask.worker("secure", env=secure)
    assert dask.address.startswith("tls://")
    assert "No Dask scheduler" in bellmark(*grade, "--cluster", dask.address, code=2).stderr
    bellmark(*grade, "--cluster", dask.address, env=secure, code=0)
    assert scores(tmp_path / "out") == FULL_MARKS


@pytest.mark.parametrize("listening", [False, True])
def test_a_closed_or_silent_port(grade, listening):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        address = f"127.0.0.1:{port.getsockname()[1]}"
        said = bellmark(*grade, "--cluster", address, code=2).stderr
    assert f"No Dask scheduler could be reached at '{address}'" in said and len(said.splitlines()) == 1


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1"])
def test_an_address_with_no_port(grade, address):
    assert "give its host and port" in bellmark(*grade, "--cluster", address, code=2).stderr
