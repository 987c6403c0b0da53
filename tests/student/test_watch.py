import json
import os
import queue
import signal
import subprocess
import sys
import threading

import pexpect
import pytest

from bellmark.sandbox.box import Sandbox
from bellmark.student.checker import Checker
from bellmark.student.workspace import find_suite
from support import IGNORES_DONE, PATIENCE, Q_BODY, q_learning_file, quick_assignment, right_files, wait_until, write


def save_by_rename(folder, name, text):
    (write(folder, {".saving": text}) / ".saving").replace(folder / name)


@pytest.fixture
def watching(tmp_path):
    """The folder, and a function that waits for the next status of q_update."""
    folder = write(tmp_path / "work", {"q_learning.py": q_learning_file(IGNORES_DONE)})
    assignment = quick_assignment(tmp_path, seconds=600)
    command = [sys.executable, "-m", "bellmark", "check", folder, "--assignment", assignment, "--watch", "--json"]
    lines, env = queue.Queue(), os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        threading.Thread(target=lambda: [lines.put(line) for line in process.stdout], daemon=True).start()
        try:
            yield folder, lambda: json.loads(lines.get(timeout=PATIENCE))["exercises"][0]["status"]
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(30) in (0, 1)


def test_every_way_of_saving_is_seen(watching):
    folder, status = watching
    assert status() == "failed"
    save_by_rename(folder, "q_learning.py", q_learning_file())
    assert status() == "passed"
    write(folder, {"q_learning.py": q_learning_file()})
    assert status() == "passed"
    write(folder, {"q_learning.py": q_learning_file("    return rule(**locals())\n", "from lib.rules import rule")})
    assert status() == "crashed"
    rule = q_learning_file().replace("q_update", "rule").partition("def alpha")[0]
    write(folder, {"lib/rules.py": rule})
    assert status() == "passed"
    write(folder, {"lib/rules.py": rule.replace(Q_BODY, IGNORES_DONE)})
    assert status() == "failed"


def test_a_save_during_an_endless_run_takes_over(watching):
    folder, status = watching
    assert status() == "failed"
    save_by_rename(folder, "q_learning.py", q_learning_file("    open('running', 'w')\n    while True: pass\n"))
    wait_until(lambda: any("running" in files for _, _, files in os.walk(folder.parent)))
    save_by_rename(folder, "q_learning.py", q_learning_file())
    assert status() == "passed"


def test_only_what_a_save_touched_is_rerun(tmp_path):
    write(tmp_path, right_files(q_learning=q_learning_file(top="import first")))
    write(tmp_path, {"first.py": "from second import (\n    x,\n)", "second.py": "x = 'x.csv'", "x.csv": "1"})
    checker = Checker(find_suite(tmp_path), tmp_path)
    with Sandbox(checker.suite.packages) as sandbox:
        for file, touched in {
            "second.py": ["q_update", "alpha_schedule"],
            "x.csv": ["q_update", "alpha_schedule"],
            "approximate_q.py": ["feature_update"],
            "unused.py": [],
        }.items():
            assert checker.mark(checker.read(), sandbox).exit_code() == 0
            with (tmp_path / file).open("a") as saved:
                saved.write("\n# saved\n")
            assert checker.touched(checker.read()) == touched


def test_removing_a_rival_version_settles_a_doubt(tmp_path):
    write(tmp_path, {"q_learning.py": q_learning_file(IGNORES_DONE), "mine.py": q_learning_file()})
    checker = Checker(find_suite(tmp_path, only=["q_update"]), tmp_path)
    with Sandbox(checker.suite.packages) as sandbox:
        assert checker.mark(checker.read(), sandbox).exercises[0].status == "needs_review"
        (tmp_path / "mine.py").unlink()
        assert checker.mark(checker.read(), sandbox).exercises[0].status == "failed"


def test_in_a_terminal_it_gives_hints_and_moves_on(tmp_path):
    unwritten = q_learning_file(IGNORES_DONE).replace("return 1 / (1 + visits)", "raise NotImplementedError")
    write(tmp_path, {"q_learning.py": unwritten, "bellmark.yaml": "exercises: [q_update, alpha_schedule]"})
    env = os.environ | {"TERM": "xterm"}
    with pexpect.spawn(sys.executable, ["-m", "bellmark", "check", "--watch"], cwd=tmp_path, env=env) as terminal:
        terminal.timeout = PATIENCE
        terminal.expect("q_update: failed.*q: quit")
        terminal.send("h")
        terminal.expect("Hint 1 of")
        save_by_rename(tmp_path, "q_learning.py", unwritten.replace(IGNORES_DONE, Q_BODY))
        terminal.expect("alpha_schedule: not started")
        save_by_rename(tmp_path, "q_learning.py", q_learning_file())
        terminal.expect("Every public case passes")
        terminal.send("q")
        terminal.expect(pexpect.EOF)
        assert terminal.wait() == 0
