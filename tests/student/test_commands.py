import json
import os
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pexpect
import pytest

from support import ALPHA, IGNORES_DONE, Q_BODY, bellmark, check, q_learning_file, quick_assignment, right_files, write


@pytest.fixture
def work(tmp_path):
    """A folder whose assignment is q_update and alpha_schedule."""
    return write(tmp_path / "work", {"bellmark.yaml": quick_assignment(tmp_path).read_text()})


def answer(folder, body=Q_BODY, top=""):
    return write(folder, {"q_learning.py": q_learning_file(body, top)})


def in_terminal(folder, columns=80, **env):
    env = os.environ | {"TERM": "xterm", "NO_COLOR": "", "COLUMNS": str(columns)} | env
    return pexpect.run(f"{sys.executable} -m bellmark check", cwd=folder, env=env, timeout=300).decode()


def debug(folder, typed=""):
    command = [sys.executable, "-m", "bellmark", "check", "--debug", "q_update"]
    return subprocess.run(command, cwd=folder, input=typed, capture_output=True, text=True, timeout=60)


def test_one_failure_is_shown_in_full_at_a_place_that_can_be_opened(tmp_path):
    wrong = q_learning_file("    print('row', q[next_state])\n" + IGNORES_DONE).replace("1 + visits", "2 + visits")
    write(tmp_path / "hw/src", right_files(q_learning=wrong))
    text = bellmark("check", "hw", cwd=tmp_path, code=1).stdout
    assert "4 of 6 passed" in text and "hw/src/q_learning.py:4\n" in text and "| row [" in text
    assert "bellmark check hw --debug q_update" in text and "\x1b" not in text
    assert text.count("Expected:") == 1
    assert bellmark("check", "hw", "--all", cwd=tmp_path).stdout.count("Expected:") == 2


def test_each_faulty_line_is_shown_with_its_own_failure(room):
    room.hand_in({"ann": "def double(x):\n    return 3 * x\ndef size(x):\n    return -abs(x)\n"})
    text = room.run("check", "class/ann", "--assignment", "sums.yaml", "--all", code=1)
    double, size = text.split(" double: ")[1].split(" size: ")
    assert "return 3 * x" in double and "return -abs(x)" in size


def test_check_refuses_a_found_assignment_whose_limits_it_would_have_to_lower(tmp_path):
    write(tmp_path, {"q_learning.py": q_learning_file()})
    found = quick_assignment(tmp_path, "q_update", seconds=600).rename(tmp_path / "bellmark.yaml")
    bellmark("start", tmp_path, code=0)
    refused = bellmark("check", tmp_path, code=2)
    assert f"pass --assignment {found}" in refused.stderr and not refused.stdout
    bellmark("check", tmp_path, "--assignment", found, code=0)


def test_what_was_tried_comes_before_what_was_not(tmp_path):
    bellmark("start", tmp_path, code=0)
    write(tmp_path, {"approximate_q.py": "def feature_update(*args):\n    return 0\n"})
    assert "Next: fix feature_update" in bellmark("check", cwd=tmp_path, code=1).stdout


def test_terminals_of_every_kind(work):
    answer(work, IGNORES_DONE)
    assert "\x1b[31m" in in_terminal(work)
    plain = in_terminal(work, 40, NO_COLOR="1").rpartition("\x1b[K")[2]
    assert "\x1b" not in plain and "✗ q_update" in plain and "✓ alpha_schedule" in plain
    assert max(map(len, plain.splitlines())) <= 40
    answer(work, "    raise ValueError('α → ∞')\n")
    for encoding in "ascii", "cp1252":
        text = bellmark("check", cwd=work, env={"PYTHONIOENCODING": encoding}, code=1).stdout
        assert text.isascii() and "x q_update" in text and "+ alpha_schedule" in text
    assert "α → ∞" in check(work, env={"PYTHONIOENCODING": "cp1252"})["q_update"]["feedback"]


@pytest.mark.parametrize("files", [{}, {"essay.pdf": "%PDF-"}, {"other.py": "x = 1"}])
def test_a_folder_without_the_assignment_is_told_how_to_begin(tmp_path, files):
    text = bellmark("check", write(tmp_path, files), code=1).stdout
    assert "Nothing of the assignment core" in text and "bellmark start" in text


def test_junit_and_github_leave_the_json_alone(work, tmp_path):
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
    answer(work, IGNORES_DONE)
    done = bellmark("check", "--json", "--junit", tmp_path / "new/out.xml", cwd=work, env=env, code=1)
    assert json.loads(done.stdout)["exercises"][0]["mistake"] == "ignores-done" and "::error " in done.stderr
    assert ElementTree.parse(tmp_path / "new/out.xml").getroot().get("failures") == "1"
    assert "q_update" in (tmp_path / "summary.md").read_text()


def test_hints_come_one_at_a_time(work):
    told = [bellmark("hint", "q_update", cwd=work, code=0).stdout for _ in range(4)]
    assert [text.count("Hint ") for text in told] == [1, 2, 3, 3] and "last hint" in told[-1]
    (work / ".bellmark/hints.json").write_text("[")
    assert bellmark("hint", "q_update", cwd=work, code=0).stdout == told[0]
    assert "Did you mean q_update?" in bellmark("hint", "q_updat", cwd=work, code=2).stderr


def test_debug_stops_at_a_breakpoint_in_the_failing_case(work):
    done = debug(answer(work, "    breakpoint()\n" + IGNORES_DONE), "p 'done is', done\nc\n")
    assert f"{work / 'q_learning.py'}(" in done.stdout and "('done is', True)" in done.stdout
    assert "Expected:" in done.stdout and done.returncode == 1


@pytest.mark.parametrize(("line", "error"), [("1 / 0", "ZeroDivisionError"), ("open('nothing')", "FileNotFoundError")])
def test_debug_shows_the_students_traceback_alone(work, line, error):
    write(work, {"helper.py": f"def go():\n    {line}\n"})
    done = debug(answer(work, "    helper.go()\n", "import helper"))
    assert error in done.stderr and done.stderr.count("  File ") == 2 and done.returncode == 1


def test_pack_takes_what_is_used_and_nothing_else(work):
    helper = "import pathlib\nONE = int(pathlib.Path(__file__).with_name('one.txt').read_text())\n"
    write(work, {"lib/__init__.py": "", "lib/numbers.py": helper, "lib/one.txt": "1", "play.py": "import q_learning"})
    write(work, {".env": "token", "notes.pdf": "x", "venv/pyvenv.cfg": "", "venv/lib/x.py": ""})
    write(work, {"q_learning.py": q_learning_file(top="from lib.numbers import ONE").encode("utf-16")})
    assert "20 of 20 points" in bellmark("pack", cwd=work, code=0).stdout
    with zipfile.ZipFile(work / "submission.zip") as archive:
        assert archive.namelist() == ["lib/__init__.py", "lib/numbers.py", "lib/one.txt", "q_learning.py"]
        assert archive.read("q_learning.py") == (work / "q_learning.py").read_bytes()

    answer(work, "    raise NotImplementedError\n")
    assert check(work)["q_update"]["status"] == "not_started"  # the old zip does not stand in for it
    assert "10 of 20 points" in bellmark("pack", cwd=work, code=1).stdout


def test_pack_refuses_doubtful_work_and_a_strangers_file(work):
    assert "Nothing was packed" in bellmark("pack", cwd=work, code=2).stderr
    write(work, {"a.py": ALPHA, "b.py": ALPHA.replace("1 +", "2 +")})
    assert "different versions" in bellmark("pack", cwd=work, code=2).stderr
    (work / "b.py").unlink()
    mine = write(work.parent, {"mine.zip": "mine"}) / "mine.zip"
    bellmark("pack", "--to", mine, cwd=work, code=2)
    assert mine.read_text() == "mine" and not (work / "submission.zip").exists()


def test_start_keeps_work_and_says_what_it_lacks(tmp_path):
    write(tmp_path, {"q_learning.py": ALPHA})
    assert "It lacks q_update:" in bellmark("start", tmp_path, code=0).stdout
    assert (tmp_path / "q_learning.py").read_text() == ALPHA and (tmp_path / "bayes_nets.py").exists()
