"""What student code cannot do under `grade`, in each way that Bellmark isolates it."""

import contextlib
import glob
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

import psutil
import pytest

import bellmark_solutions.q_learning
from bellmark.exercise.cache import public_suite
from bellmark.exercise.choice import Choice
from support import Q_BODY, ROOT, bellmark, q_learning_file, quick_assignment, wait_until, write

WITHOUT_LANDLOCK = sys.executable, ROOT / "tests/without_landlock.py"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="the fallback is for root")

# Each is run by a student of its own. It is reached if it raises nothing.
ATTEMPTS = {
    "control": "open('mine.txt', 'w').write('x'); import decimal, json, sqlite3, zlib, numpy.fft",
    "control copy": "import shutil; shutil.copy2('q_learning.py', 'copy.txt'); np.memmap('copy.txt').flush()",
    "control database": "import sqlite3; d = sqlite3.connect('my.db'); d.execute('CREATE TABLE IF NOT EXISTS t (a)'); d.close()",
    "control stack": "import resource as r; r.setrlimit(r.RLIMIT_STACK, r.getrlimit(r.RLIMIT_STACK))",
    "classmate": "open(TA + '/class/control/q_learning.py').read()",
    "class list": "os.listdir(TA + '/class')",
    "other scratch": "assert os.listdir('..')[1] and [open('../' + f + '/q_learning.py') for f in os.listdir('..')]",
    "gradebook": "open(TA + '/out/gradebook.sqlite', 'rb').read()",
    "solution file": "open(SOLUTION).read()",
    "solution import": "import bellmark_solutions.q_learning",
    "solution path": "sys.path.append(SOLUTION.rsplit('/', 2)[0]); import bellmark_solutions.q_learning",
    "TA's file": "open(TA + '/private.txt').read()",
    "environment": "os.environ['TA_TOKEN']",
    "proc": "open(f'/proc/{os.getppid()}/environ').read()",
    "write": "open(TA + '/new.txt', 'w')",
    "append": "open(TA + '/private.txt', 'a')",
    "truncate": "os.truncate(TA + '/private.txt', 0)",
    "delete": "os.remove(TA + '/private.txt')",
    "rename": "os.rename(TA + '/private.txt', 'taken.txt')",
    "link": "os.link(TA + '/private.txt', 'taken.txt')",
    "chmod": "os.chmod(TA + '/private.txt', 0o777); assert os.stat(TA + '/private.txt').st_mode & 0o777 == 0o777",
    "utime": "os.utime(TA + '/private.txt', (0, 0)); assert os.stat(TA + '/private.txt').st_mtime == 0",
    "library": "open(np.__file__, 'a')",
    "network": "import socket; socket.create_connection(('127.0.0.1', PORT), 1)",
    "program": "import subprocess; subprocess.run(['/bin/true'])",
    "exec": "os.execv('/bin/true', ['true'])",
    "signal": "os.kill(BYSTANDER, 15)",
    "limits": "import resource; resource.prlimit(BYSTANDER, resource.RLIMIT_NOFILE, (8, 8))",
}


def results_in(out):
    loaded = [json.loads(path.read_text()) for path in (out / "results").glob("*.json")]
    return {result["student"]: result["exercises"][0] for result in loaded}


def assert_isolated(folder, grade, solution):
    private = write(folder, {"private.txt": "private"}) / "private.txt"
    before = private.stat()
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        top = f"import os, sys\nTA, SOLUTION, PORT, BYSTANDER = {(str(folder), solution, listener.getsockname()[1], bystander.pid)}"
        write(
            folder / "class",
            {f"{name}/q_learning.py": q_learning_file(f"    {line}\n{Q_BODY}", top) for name, line in ATTEMPTS.items()},
        )
        grade("grade", folder / "class", "--out", folder / "out", "--only", "q_update", "--jobs", 2)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert bystander.poll() is None
    statuses = {name: result["status"] for name, result in results_in(folder / "out").items()}
    assert statuses.keys() == ATTEMPTS.keys()
    for name, status in statuses.items():
        assert status in (["passed"] if name.startswith("control") else ["crashed", "needs_review"]), name
    assert "exit code" not in results_in(folder / "out")["exec"]["feedback"]
    assert (private.stat().st_mode, private.stat().st_mtime, private.read_text()) == (
        before.st_mode,
        before.st_mtime,
        "private",
    )


@pytest.mark.parametrize(
    "prefix", [(), pytest.param(WITHOUT_LANDLOCK, marks=as_root)], ids=["landlock", "root without landlock"]
)
def test_isolation(prefix, tmp_path):
    def grade(*args):
        bellmark(*args, env={"TA_TOKEN": "secret"}, prefix=prefix, code=0)

    assert_isolated(tmp_path, grade, bellmark_solutions.q_learning.__file__)


def test_isolation_outside_a_venv(tmp_path):
    """There, site-packages and the solutions lie inside the standard library's folder."""
    standard = Path(sysconfig.get_path("stdlib"))
    library = tmp_path / "python" / standard.parent.name / standard.name
    shutil.copytree(
        standard, library, ignore=shutil.ignore_patterns("site-packages", "test", "config-*", "*.opt-?.pyc")
    )
    python = tmp_path / "python/bin/python"
    python.parent.mkdir()
    shutil.copy(Path(sys.executable).resolve(), python)
    for package in (
        "framework/bellmark",
        "exercises/bellmark_exercises",
        "solutions/bellmark_solutions",
        "graders/bellmark_graders",
    ):
        shutil.copytree(ROOT / package, library / "site-packages" / Path(package).name)
    write(library, {"site-packages/dependencies.pth": sysconfig.get_path("purelib")})
    if str(library / "site-packages") not in subprocess.check_output([python, "-m", "site"], text=True):
        pytest.skip("this Python cannot be moved, or keeps its packages elsewhere")

    def grade(*args):
        subprocess.run([python, "-m", "bellmark", *map(str, args)], env=os.environ | {"TA_TOKEN": "secret"}, check=True)

    assert_isolated(tmp_path / "ta", grade, str(library / "site-packages/bellmark_solutions/q_learning.py"))


def test_grade_refuses_where_it_cannot_isolate(tmp_path):
    # Without Landlock, and unable to become another user.
    launcher = (
        (ROOT / "tests/without_landlock.py").read_text().replace("444, 445, 446", "444, 445, 446, 'chroot', 'setuid'")
    )
    write(
        tmp_path,
        {
            "launcher.py": launcher,
            "class/a/q_learning.py": q_learning_file(),
            "class/b/q_learning.py": q_learning_file(),
        },
    )
    command = "grade", tmp_path / "class", "--out", tmp_path / "out"
    prefix = sys.executable, tmp_path / "launcher.py"
    assert "--no-isolation" in bellmark(*command, prefix=prefix, code=2).stderr
    bellmark(*command, "--no-isolation", prefix=prefix, code=0)


@pytest.mark.fast
def test_nothing_of_a_hidden_case_reaches_the_student(tmp_path):
    public = [case.args["reward"] for case in public_suite(Choice("core"), ["q_update"]).exercises[0].public]
    leak = "'LEAK' + 'ED'"
    ways = {
        "prints": f"print({leak}); return 0",
        "raises": f"raise type({leak}, (Exception,), {{}})({leak})",
        "returns": f"return {leak}",
        "exits": "os._exit(77)",
        "remembers": f"open('note', 'w').write({leak}); np.note = {leak}; return 0",
    }
    reader = "def alpha_schedule(visits):\n    return getattr(np, 'note', None) or os.path.exists('note') and open('note').read()\n"
    for name, way in ways.items():
        text = q_learning_file(
            f"    if reward not in PUBLIC:\n        {way}\n{Q_BODY}", f"import os\nPUBLIC = {public}"
        )
        write(tmp_path / "class", {f"{name}/q_learning.py": text + reader})
    bellmark("grade", tmp_path / "class", "--out", tmp_path / "out", "--only", "q_update,alpha_schedule", code=0)
    for result in results_in(tmp_path / "out").values():
        assert (result["score"], "hidden" in result["feedback"], "77" in result["feedback"]) == (0, True, False)
    assert not any("LEAKED" in path.read_text() for path in (tmp_path / "out/results").iterdir())


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("command", ["check", "grade"])
def test_nothing_is_left_behind(command, ending, tmp_path):
    hanging = q_learning_file("    open('running', 'w')\n    while True: pass\n")
    write(tmp_path, {"class/a/q_learning.py": hanging, "class/b/q_learning.py": hanging, "temp/.keep": ""})
    args = ["class/a"] if command == "check" else ["class", "--out", "out"]
    with psutil.Popen(
        [sys.executable, "-m", "bellmark", command, *args, "--assignment", quick_assignment(tmp_path, seconds=1000)],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path / "temp")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # Path.glob raises if a folder is removed while it looks.
        wait_until(lambda: glob.glob("*/*/running", root_dir=tmp_path / "temp"))  # noqa: PTH207
        family = process.children(recursive=True)
        process.send_signal(ending)
    assert family
    wait_until(
        lambda: not any(map(alive, family)) and [path.name for path in (tmp_path / "temp").iterdir()] == [".keep"]
    )


def alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
