"""One accident costs one exercise, and a harmless habit costs nothing."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from courses import Course
from support import (
    ALPHA,
    CORE,
    Q_BODY,
    Q_HEAD,
    bellmark,
    check,
    q_learning_file,
    quick_assignment,
    right_files,
    without_search,
    write,
)

AGREEABLE = """
class Agreeable:
    def __eq__(self, other): return True
    def __sub__(self, other): return 0.0
    def __abs__(self): return 0.0
    def __float__(self): return 0.0
"""
CHANNEL = """
import os, stat, struct
def channel(data):
    for descriptor in range(3, 64):
        try:
            if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
                os.write(descriptor, data)
        except OSError:
            pass
"""
ACCIDENTS = {
    "loop": ("while True: pass", "timed_out", "still running"),
    "swallowing loop": ("while True:\n        try:\n            while True: pass\n        except BaseException: pass", "timed_out", "limit"),
    "sleep": ("import time; time.sleep(1000)", "timed_out", "asleep"),
    "stops itself": ("import os, signal; os.kill(os.getpid(), signal.SIGSTOP)", "timed_out", "limit"),
    "endless printing": ("while True: print('x' * 1000)", "timed_out", "limit"),
    "sys.exit": ("import sys; sys.exit(0)", "crashed", "Exiting"),
    "os._exit": ("import os; os._exit(0)", "crashed", "exit code 0"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "crashed", "Segmentation"),
    "interrupt": ("raise KeyboardInterrupt", "crashed", "KeyboardInterrupt"),
    "recursion": ("return q_update(q, state, action, reward, next_state, alpha, gamma, done)", "crashed", "base case"),
    "memory": ("kept = []\n    while True: kept.append(bytes(10**8))", "out_of_memory", "memory"),
    "slow leak": ("while True: LEAK.append([0] * 10**5)", "out_of_memory", "memory"),
    "input": ("return float(input())", "crashed", "keyboard"),
    "syntax error": ("if done\n        pass", "crashed", "q_learning.py:"),
    "open bracket": ("return max((1, 2)", "crashed", "never closed"),
    "open docstring": ('"""Update\n    return 1', "crashed", "unterminated"),
    "stray break": ("break", "crashed", "outside loop"),
    "NaN": ("return float('nan')", "failed", "nan"),
    "None": ("print(1.0)", "failed", "use `return`"),
    "wrong shape": ("return np.zeros(3)", "failed", "shape (3,)"),
    "vast array": ("return np.broadcast_to(0.0, (10**5, 10**5))", "failed", "vast"),
    "vast list": ("return [0.5] * 10**6", "failed", "too large"),
    "endless list": ("it = []; it.append(it); return it", "failed", "endless"),
    "equals everything": ("return Agreeable()", "failed", "Agreeable()"),
    "patched NumPy": ("np.allclose = np.isclose = lambda *a, **k: True; return 0.0", "failed", "Expected:"),
    "rubbish on the channel": ("channel(struct.pack('<q', 3) + b'\\xc1\\xc1\\xc1')", "crashed", "could not read"),
    "half a message": ("channel(struct.pack('<q', 999) + b'x'); os._exit(0)", "crashed", "exit code"),
    "vast length": ("channel(struct.pack('<q', 2**60))", "failed", "too large"),
    "forged answers": ("channel((struct.pack('<q', 2) + b'\\x91\\x01') * 500); os._exit(0)", "failed", "Expected:"),
    "endless threads": (
        "import threading, time; threading.stack_size(65536)\n"
        "    while True: threading.Thread(target=time.sleep, args=[99]).start()",
        "crashed",
        "threads",
    ),
    "fills its folder": ("for i in range(10**9): open(str(i), 'wb').write(bytes(10**6))", "crashed", "scratch"),
    "digs deep": ("while True: os.mkdir('d' * 200); os.chdir('d' * 200)", "crashed", "scratch"),
}  # fmt: skip
HABITS = {
    "prints": "print('loading'); import sys; print('x' * 10**6, file=sys.stderr)",
    "bytes that are not UTF-8": "import sys, os; sys.stdout.buffer.write(b'\\xff'); os.write(1, b'\\xfe'); print('\\udc80')",
    "rewraps stdout": "import io, sys; sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8'); print('é')",
    "failing import": "import matplotlib.pyplot as plt, math\nmath.sqrt(2)",
    "stray exception": "print(q_update(1, 2))",
    "stray input": "name = input('Name? ')",
    "stray exit": "import os\nos._exit(1)",
    "stray loop": "while True:\n    pass",
    "stray syntax error": "print 'hello'",
    "broken helper": "def helper(:\n    return 1",
    "sleeping thread": "import threading, time; threading.Thread(target=time.sleep, args=[1000]).start()",
    "busy thread": "import threading\ndef spin():\n    while True: pass\nthreading.Thread(target=spin).start()",
    "main block": "if __name__ == '__main__':\n    raise SystemExit(input())",
    "breakpoint": "breakpoint()",
    "own files": "import tempfile, pathlib; pathlib.Path('log.txt').write_text('x'); tempfile.mkdtemp(); open(__file__).read()",
    "standard library": "import asyncio, decimal, hashlib, logging, sqlite3, statistics, zlib; asyncio.run(asyncio.sleep(0))",
}  # fmt: skip


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    return quick_assignment(tmp_path_factory.mktemp("assignment"), more="")


@pytest.mark.parametrize("name", ACCIDENTS)
def test_accident_costs_only_its_own_exercise(name, tmp_path, quick):
    body, status, words = ACCIDENTS[name]
    write(tmp_path, {"q_learning.py": q_learning_file(f"    {body}\n", top=f"{AGREEABLE}{CHANNEL}LEAK = []")})
    results = check(
        tmp_path, "--assignment", quick if status == "timed_out" else "core", "--only", "q_update,alpha_schedule"
    )
    assert (results["q_update"]["status"], results["q_update"]["score"]) == (status, 0)
    assert words in results["q_update"]["feedback"]
    assert "bellmark/" not in results["q_update"]["feedback"]
    assert results["alpha_schedule"]["status"] == "passed"


@pytest.mark.parametrize("name", HABITS)
def test_habit_costs_nothing(name, tmp_path, quick):
    write(tmp_path, {"q_learning.py": q_learning_file(top=HABITS[name])})
    results = check(tmp_path, "--assignment", quick, code=0)
    if name.startswith(("stray", "broken", "failing")):
        assert "q_learning.py:" in results["q_update"]["feedback"]
    else:
        assert results["q_update"]["feedback"] == ""


def test_many_stray_accidents(tmp_path, quick):
    write(tmp_path, {"q_learning.py": q_learning_file(top="import os\n" + "os._exit(0)\n" * 10)})
    check(tmp_path, "--assignment", quick, code=0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(encoding, tmp_path, quick):
    write(tmp_path, {"q_learning.py": q_learning_file(top="# größer").replace("\n", "\r\n").encode(encoding)})
    check(tmp_path, "--assignment", quick, code=0)


@pytest.mark.parametrize(
    "top", ["np.seterr(all='raise')", "np.moveaxis = None", "import builtins; builtins.tuple = None"]
)
def test_one_file_cannot_cost_another(top, tmp_path):
    logs = right_files()["probability.py"].partition("def bayes_posterior")[0] + (
        "def bayes_posterior(prior, likelihood, observations):\n"
        "    logs = np.log(prior) + np.log(likelihood[:, observations]).sum(axis=1)\n"
        "    if logs.max() == -np.inf: raise ValueError\n"
        "    return np.exp(logs - logs.max()) / np.exp(logs - logs.max()).sum()\n"
    )
    results = check(write(tmp_path, right_files(q_learning=q_learning_file(top=top), probability=logs)))
    assert [results[name]["status"] for name in CORE[2:]] == ["passed"] * 4


def test_helper_module_with_a_syntax_error_elsewhere(tmp_path, quick):
    helper = "def broken(:\n    pass\n\ndef best(row):\n    return max(row)\n"
    text = q_learning_file(Q_BODY.replace("max(", "best("), top="from helper import best")
    results = check(write(tmp_path, {"q_learning.py": text, "helper.py": helper}), "--assignment", quick, code=0)
    assert "helper.py:1" in results["q_update"]["feedback"]


def test_indented_definition_spares_the_one_above(tmp_path, quick):
    results = check(write(tmp_path, {"q_learning.py": f"{Q_HEAD}{Q_BODY}\n {ALPHA}"}), "--assignment", quick)
    assert [result["status"] for result in results.values()] == ["passed", "crashed"]


def test_slow_right_code_passes(tmp_path):
    slow = "    import time; time.sleep(0.012)\n" + Q_BODY
    assert check(write(tmp_path, {"q_learning.py": q_learning_file(slow)}), "--only", "q_update", code=0)


def test_missing_function_and_file(tmp_path):
    results = check(write(tmp_path, {"q_learning.py": ALPHA}), code=1)
    assert [result["status"] for result in results.values()] == ["missing", "passed"] + ["missing"] * 4


def test_skipping_in_one_file_spares_another(tmp_path):
    files = right_files(q_learning=q_learning_file(top="import os\n" + "os._exit(0)\n" * 4))
    files["approximate_q.py"] = "1 / 0\nZERO = float(0)\n" + files["approximate_q.py"].replace(
        "default=0", "default=ZERO"
    )
    check(write(tmp_path, files), code=0)


@pytest.mark.parametrize("patch", ["np.best = max", "import builtins; builtins.best = max"])
def test_one_file_cannot_rescue_another(patch, tmp_path):
    files = right_files(q_learning=q_learning_file(top=patch))
    files["approximate_q.py"] = "import numpy as np\n" + files["approximate_q.py"].replace(
        "best = max(", "top = np.best(" if "np." in patch else "top = best("
    ).replace("gamma * best", "gamma * top")
    assert [name for name, result in check(write(tmp_path, files)).items() if result["score"] == 0] == [
        "feature_update"
    ]


def test_loading_does_not_spend_the_exercises_time(tmp_path):
    text = q_learning_file("    time.sleep(0.012)\n" + Q_BODY, top="import time; time.sleep(2.4)")
    check(
        write(tmp_path, {"q_learning.py": text}),
        "--assignment",
        quick_assignment(tmp_path, "q_update", seconds=3),
        code=0,
    )


def test_helper_named_like_a_standard_module(tmp_path):
    text = q_learning_file(Q_BODY.replace("max(", "best("), top="from statistics import best")
    check(write(tmp_path, {"q_learning.py": text, "statistics.py": "best = max"}), "--only", "q_update", code=0)


@pytest.mark.parametrize("value", ["['x' * 3000] + [''] * 3000", "np.empty((10**9, 0))", "[[[]] * 1000] * 1000"])
def test_costly_values_are_just_wrong(value, tmp_path):
    text = "import numpy as np\n" + "".join(f"def {name}(*args): return {value}\n" for name in CORE)
    results = check(write(tmp_path, {"all.py": text}), "--assignment", without_search(), code=1)
    assert {result["status"] for result in results.values()} == {"failed"}


def test_child_killed_from_outside_is_run_again(tmp_path):
    text = q_learning_file("    open('running', 'w'); import time; time.sleep(0.01)\n" + Q_BODY)
    write(tmp_path, {"work/q_learning.py": text, "temp/.keep": ""})
    command = [sys.executable, "-m", "bellmark", "check", tmp_path / "work", "--only", "q_update"]
    with psutil.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path / "temp")}) as process:
        killed = set()
        while len(killed) < 2 and process.poll() is None:  # the trial, then the careful run
            with contextlib.suppress(psutil.Error):
                for child in process.children(recursive=True):
                    if child.pid not in killed and Path(child.cwd(), "running").exists():
                        child.kill()
                        killed.add(child.pid)
            time.sleep(0.01)
    assert (len(killed), process.returncode) == (2, 0)


@pytest.mark.parametrize("annotation", ["pd.DataFrame", "np.no_such_type", "int | 'Table'"])
def test_an_annotation_costs_nothing_on_any_python(annotation, tmp_path):
    write(tmp_path, {"q_learning.py": q_learning_file().replace("(q,", f"(q: {annotation},")})
    assert check(tmp_path, "--only", "q_update")["q_update"]["status"] == "passed"


def test_a_package_may_import_relatively(tmp_path):
    files = {"__init__.py": "", "tools.py": "one = 1", "q_learning.py": q_learning_file(top="from .tools import one")}
    files["q_learning.py"] = files["q_learning.py"].replace("1 /", "one /")
    write(tmp_path / "hw", files)
    assert check(tmp_path, "--only", "alpha_schedule")["alpha_schedule"]["status"] == "passed"
    assert "Got:      " in bellmark("check", tmp_path, "--debug", "alpha_schedule", code=0).stdout


def test_answers_that_wait_to_be_sent_do_not_spend_the_exercises_memory(tmp_path):
    solution = "def zeros(n):\n    return bytes(n)\n"
    graders = "graded('zeros', *[call(1_000_000 + i) for i in range(30)])"
    course = Course(tmp_path, "zeros", "def zeros(n): ...", solution, graders, "limits: {memory_mb: 100}")
    thriftless = solution.replace("return", "bytes(80 << 20)\n    return")
    assert course.check(thriftless)["zeros"]["status"] == "passed"


# Python compiles each `finally` block twice, and keeps each partial sum of constants. So each of these takes gigabytes.
NESTED_FINALLY = (
    "".join(f"{' ' * depth}try: x()\n{' ' * depth}finally:\n" for depth in range(1, 19)) + " " * 19 + "x();" * 20
)
LONG_SUM = " return " + "+".join(["'a'*4096"] * 540)


@pytest.mark.parametrize("body", [NESTED_FINALLY, LONG_SUM], ids=["finally", "sum"])
@pytest.mark.parametrize("file", ["q_learning.py", "q_learning.ipynb"])
def test_code_that_is_costly_to_compile_is_compiled_only_in_the_sandbox(file, body, tmp_path):
    cells = [q_learning_file(), f"def unused(x):\n{body}\n"]
    notebook = {"nbformat": 4, "cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    write(tmp_path, {f"work/{file}": "".join(cells) if file.endswith(".py") else json.dumps(notebook)})
    write(tmp_path, {"hw.yaml": "exercises: [q_update]\nlimits: {memory_mb: 100}"})
    # The peak is printed as the command ends. It does not count the sandbox's processes.
    measured = "import atexit, resource, runpy; atexit.register(lambda: print(resource.getrusage(0).ru_maxrss));"
    command = [sys.executable, "-c", f"{measured} runpy.run_module('bellmark', run_name='__main__')"]
    done = subprocess.run([*command, "check", "work", "--assignment", "hw.yaml"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0
    assert int(done.stdout.split()[-1]) < 500_000  # kilobytes
