"""A student's loop and a TA's run away from Linux. Windows takes part only in `make test-windows`."""

import glob
import json
import queue
import shutil
import subprocess
import threading
import zipfile

import pytest

from courses import Course
from downloads import zipped
from support import bellmark, wait_until, write
from systems import PATIENCE, WINE, MacOS, Windows, kill, running_in

# Only the exercise that is meant to run out of time has a limit that a busy machine could reach.
NAMES = "add_up, count_up"
SETTINGS = """exercises:
  add_up: {limits: {seconds: 600, memory_mb: 100}}
  count_up: {limits: {seconds: 2}}
"""
TASKS = '''
def add_up(values):
    """Add up the values."""
    raise NotImplementedError

def count_up(n):
    """Give the numbers from 1 to n."""
    raise NotImplementedError
'''
TOTAL = """def add_up(values):
    result = 0
    for value in values:
        result = result + value
    return result
"""
COUNT_UP = "\n\ndef count_up(n):\n    return list(range(1, n + 1))\n"
GRADERS = """
graded("add_up", call([1, 2]), call([5, 7, 9]), call([4]), call([]))
graded("count_up", call(3), call(1))
"""
on_windows_only = pytest.mark.parametrize("system", ["windows"] if WINE else [], indirect=True)


def total_after(*lines):
    return TOTAL.replace("    result = 0\n", "".join(f"    {line}\n" for line in lines) + "    result = 0\n")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"), NAMES, TASKS, TOTAL + COUNT_UP, GRADERS)
    course.assignment.write_text(f"plugins: [.]\n{SETTINGS}")
    course.run("handout", "handout", code=0)
    return course


@pytest.fixture(scope="module", params=["macos", *["windows"] * bool(WINE)])
def system(request, course, tmp_path_factory):
    system = Windows() if request.param == "windows" else MacOS(tmp_path_factory.mktemp("macos"))
    try:
        system.install(course.root / "handout/requirements.txt")
        yield system
    finally:
        system.close()


@pytest.fixture
def folder(course, tmp_path):
    (tmp_path / "temp").mkdir()
    yield shutil.copytree(course.root / "handout", tmp_path / "Zoë's work")
    kill(running_in(tmp_path))


@pytest.fixture
def check(system, folder):
    """Run check.py as the student, on a new text of tasks.py if one is given."""

    def check(*args, work=None, code=1):
        if work:
            write(folder, {"tasks.py": work.replace("\n", "\r\n")})
        env = system.with_temp(folder.with_name("temp"))
        return system.run(system.student, "check.py", *args, cwd=folder, code=code, env=env)

    return check


def only_result(check, name, work, code=1):
    return json.loads(check("--json", "--only", name, work=work, code=code))["exercises"][0]


def test_from_the_stubs_to_the_zip(system, folder, check):
    assert "Next: write add_up" in check()
    shown = check(work=TOTAL.replace("+ value", "- value") + COUNT_UP)
    assert "add_up: failed" in shown and "Expected: 4" in shown
    assert "A small change at tasks.py:4" in shown
    assert "1 failed, 1 passed" in system.run(system.student, "-m", "pytest", cwd=folder, code=1)
    assert "Got:      -4" in check("--debug", "add_up")
    assert "2 of 2 passed" in check("pack", work=TOTAL + COUNT_UP, code=0)
    assert zipfile.ZipFile(folder / "submission.zip").namelist() == ["tasks.py"]


def test_an_exercise_with_the_staffs_own_tests(system, tmp_path):
    tests = "from sums import add_up\n\ndef test_two():\n    assert add_up([1, 2]) == 3\n\ndef test_none():\n    assert add_up([]) == 0\n"
    settings = (
        "exercises:\n  sums: {tests: [sums_test.py], solution: solution, starter: starter}\nlimits: {seconds: 600}\n"
    )
    write(tmp_path, {"sums.yaml": settings, "sums_test.py": tests, "solution/sums.py": TOTAL})
    write(tmp_path, {"starter/sums.py": "def add_up(values):\n    raise NotImplementedError\n"})
    bellmark("handout", "out", "--assignment", "sums.yaml", cwd=tmp_path, code=0)
    folder = write(tmp_path / "out", {"sums.py": TOTAL.replace("+ value", "- value")})
    shown = system.run(system.student, "check.py", cwd=folder, code=1)
    assert "5/10" in shown and "assert -3 == 3" in shown
    write(folder, {"sums.py": TOTAL})
    assert "1 of 1 passed" in system.run(system.student, "check.py", "pack", cwd=folder, code=0)


@pytest.mark.parametrize("line", ["while True: pass", "import time; time.sleep(1000)"])
def test_a_hang_is_stopped(system, check, line):
    result = only_result(check, "count_up", COUNT_UP.replace("return", f"{line}\n    return"))
    assert result["status"] == "timed_out" and "limit of 2 seconds" in result["feedback"]
    # Wine misreads the CPU time of other processes.
    if "sleep" in line and isinstance(system, MacOS):
        assert "asleep" in result["feedback"]


def test_a_hang_ends_with_the_terminal(system, folder):
    """The pattern never gives up the interpreter's lock, so no thread of the child's could notice."""
    write(folder, {"tasks.py": total_after("open('running', 'w')", "import re; re.match('(a+)+b', 'a' * 99)")})
    temp = folder.with_name("temp")
    command = system.path(folder / "check.py"), "--only", "add_up"
    env = system.with_temp(temp)
    with system.start(system.student, *command, cwd=folder, env=env, stdout=subprocess.DEVNULL) as checker:
        try:
            wait_until(lambda: glob.glob("*/*/running", root_dir=temp) or checker.poll() is not None)  # noqa: PTH207
            assert checker.poll() is None
            kill(running_in(folder / "check.py"))
            wait_until(lambda: not running_in(folder))
        finally:
            checker.kill()


def test_watching_sees_each_save(system, folder):
    lines = queue.Queue()
    command = system.path(folder / "check.py"), "--watch", "--json", "--only", "add_up"

    def wait_for(status):
        while json.loads(lines.get(timeout=PATIENCE))["exercises"][0]["status"] != status:
            pass

    with system.start(system.student, *command, cwd=folder) as watch:
        threading.Thread(target=lambda: [lines.put(line) for line in watch.stdout], daemon=True).start()
        try:
            wait_for("not_started")
            write(folder, {"tasks.py": total_after("return 0")})
            wait_for("failed")
            (write(folder, {".saving": TOTAL}) / ".saving").replace(folder / "tasks.py")
            wait_for("passed")
        finally:
            kill(running_in(folder / "check.py"))


def test_ordinary_use_of_the_system_passes_and_leaves_nothing(folder, check):
    work = total_after(
        "import os, pathlib, tempfile, zoneinfo, concurrent.futures as futures",
        "note = pathlib.Path.home() / f'note{len(values)}.txt'",
        "note.write_text('é'); note.chmod(0o444)",
        "tempfile.TemporaryFile().close(); open(os.devnull, 'w').close()",
        "zoneinfo.ZoneInfo('Europe/Oslo')",
        "futures.ThreadPoolExecutor(2).submit(int).result()",
    )
    assert only_result(check, "add_up", work, code=0)["status"] == "passed"
    assert list(folder.with_name("temp").iterdir()) == []


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("open({own!r}).close()", "needs_review"),
        ("import subprocess, sys; subprocess.run([sys.executable, '-V'])", "needs_review"),
        ("import pytest", "crashed"),
        ("len(b'x' * 150_000_000)", "out_of_memory"),
    ],
    ids=["file", "process", "package", "memory"],
)
def test_what_would_fail_when_graded_fails_at_home(system, course, folder, check, line, status):
    own = folder / "README.md"
    assert only_result(check, "add_up", total_after(line.format(own=system.path(own))))["status"] == status
    assert course.check(total_after(line.format(own=str(own))))["add_up"]["status"] == status


@on_windows_only
def test_a_module_of_windows_is_found_at_home(check):
    result = only_result(check, "add_up", total_after("import msvcrt"))
    assert result["status"] == "needs_review" and "tasks.py:2 uses msvcrt" in result["feedback"]


@on_windows_only
def test_the_handout_installs_few_packages(system):
    assert 6 <= len(list(system.packages.glob("*.dist-info"))) <= 14


def test_a_tas_run(system, course, tmp_path):
    def command(*args, code=0):
        return system.run(system.staff, "-m", "bellmark", *args, cwd=tmp_path, code=code)

    # The references are run here too, so no limit may be near.
    shutil.copytree(course.root / "mine", tmp_path / "mine")
    write(tmp_path, {"mine/mine.yaml": "plugins: [.]\nexercises: [add_up]\nlimits: {seconds: 600}\n"})
    helped = "import {0}\n\ndef add_up(values):\n    return {0}.add_up(values)\n"
    works = {
        "odd": {"tasks.py": TOTAL, "Icon\r": "", "why?.txt": "", "aux.py": "", "nul.txt": "", "dot./a.txt": ""},
        "twins": {"tasks.py": helped.format("helper"), "helper.py": TOTAL, "Helper.py": "x = 1"},
        "both": {"tasks.py": "import Helper\n" + helped.format("helper").replace("(values)\n", "(values) * Helper.x\n"), "helper.py": TOTAL, "Helper.py": "x = 1"},
        "wrong": {"tasks.py": total_after("return 1"), "why?.txt": ""},
    }  # fmt: skip
    write(
        tmp_path, {"class.zip": zipped({f"{who}/{name}": text for who in works for name, text in works[who].items()})}
    )
    grade = "grade", "class.zip", "--assignment", "mine/mine.yaml", "--out", "out"

    refusal = command(*grade, code=2)
    assert "cannot be isolated" in refusal and "docker run" in refusal
    assert ("wsl -u root bellmark grade" in refusal) == isinstance(system, Windows)

    command(*grade, "--no-isolation")
    marks = (tmp_path / "out/grades.csv").read_text().split()
    assert marks == ["student,total,add_up", "both,,", "odd,10,10", "twins,10,10", "wrong,0,0"]
    command("report", "out")

    override = ["override", "out", "both", "add_up", "7", "--reason", "read by hand"]
    if isinstance(system, Windows):
        spreadsheet = "import subprocess, sys; table = open('out/grades.csv'); sys.exit(subprocess.call([sys.executable, '-m', 'bellmark', *sys.argv[1:]]))"
        assert "No mark was changed" in system.run(system.staff, "-c", spreadsheet, *override, cwd=tmp_path, code=2)
        assert "both,," in command(*grade, "--no-isolation") + (tmp_path / "out/grades.csv").read_text()
    command(*override)
    assert "both,7,7" in (tmp_path / "out/grades.csv").read_text()
