"""A class that is graded by an existing unittest file, beside one plain pytest process for each student."""

import contextlib
import csv
import ctypes
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from bench import Line
from timing import JOBS, require, write

PR_SET_CHILD_SUBREAPER = 36
SOLUTION = """
class Account:
    def __init__(self, balance):
        self.balance = balance

    def withdraw(self, amount):
        if amount > self.balance:
            raise ValueError("too much")
        self.balance -= amount


def runs(text):
    found = []
    for letter in text:
        if found and found[-1][0] == letter:
            found[-1][1] += 1
        else:
            found.append([letter, 1])
    return [tuple(run) for run in found]
"""
WRONG = SOLUTION.replace("amount >", "amount >=")
THREE_TESTS = """
    def test_runs_{n}(self):
        self.assertEqual(runs("a" * {n} + "b"), [("a", {n}), ("b", 1)])

    def test_withdraw_{n}(self):
        account = Account({n})
        account.withdraw({n})
        self.assertEqual(account.balance, 0)

    def test_too_much_{n}(self):
        with self.assertRaises(ValueError):
            Account({n}).withdraw({n} + 1)
"""
TESTS = "import unittest\nfrom work import Account, runs\n\nclass Tests(unittest.TestCase):" + "".join(
    THREE_TESTS.format(n=n) for n in range(1, 8)
)


def own_tests(bench):
    """One student in five fails a third of the 21 tests. pytest looks for no faulty line, so neither does Bellmark."""
    size, settings = bench.sizes.students, "exercises: {work: {tests: [test_work.py], solution: solution}}"
    course = write(bench.fresh("course"), {"a.yaml": settings, "test_work.py": TESTS, "solution/work.py": SOLUTION})
    source, is_wrong = bench.fresh("class"), [index % 5 == 0 for index in range(size)]
    folders = [
        write(source / f"s{index:05}", {"work.py": f"{WRONG if wrong else SOLUTION}\nID = {index}\n"})
        for index, wrong in enumerate(is_wrong)
    ]

    def plain_pytest(folder):
        command = sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", course / "test_work.py"
        environment = bench.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True).returncode == 1

    with _measured() as ours:
        out = bench.grade(source, "--marks-only", "--assignment", course / "a.yaml").out
    with (out / "grades.csv").open(encoding="utf-8-sig") as file:
        require([row["total"] != "10" for row in csv.DictReader(file)] == is_wrong, "unexpected marks")
    with _measured() as theirs, ThreadPoolExecutor(JOBS) as pool:
        require(list(pool.map(plain_pytest, folders)) == is_wrong, "unexpected verdicts from pytest")
    for kind, own, other in zip(("elapsed", "CPU"), ours, theirs):
        work = f"a class of {size}, on an existing test file, marks only, by {kind} time"
        yield Line(work, f"{size / own:.1f}/s", f"pytest for each: {size / other:.1f}/s", other / own, ("≥", 3))


@contextlib.contextmanager
def _measured():
    """Give a list that will hold the elapsed time, and the CPU time of every process started, orphans included."""

    def clocks():
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    seconds, start = [], clocks()
    yield seconds
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    seconds += [now - then for now, then in zip(clocks(), start)]
