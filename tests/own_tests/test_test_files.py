"""pytest and unittest files, unchanged, with the student's code on the other side of the sandbox."""

import csv
import json
import subprocess
import sys
import zipfile

import pytest

from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.build import build_suite
from bellmark.exercise.choice import Choice
from bellmark.intake.submission import Submission
from bellmark.marking.pool import Work, mark_all
from bellmark.sandbox.box import Sandbox
from bellmark.tester.confine import has_landlock
from support import ROOT, bellmark, check, write

YAML = """exercises:
  shop:
    tests: [tests/test_shop.py]
    hidden_tests: [tests/test_more.py]
    solution: solution
    starter: starter
limits: {seconds: 1}
"""
SOLUTION = """def total(prices):
    return sum(prices)


def cheapest(prices):
    if not prices:
        raise ValueError("no prices")
    return min(prices)


def count(path):
    with open(path) as file:
        return len(file.readlines())
"""
STARTER = "".join(f"def {name}(value):\n    raise NotImplementedError\n\n\n" for name in ("total", "cheapest", "count"))
PUBLIC = """import pathlib
import pytest
from shop import cheapest, count, total

DATA = pathlib.Path(__file__).parent / "data"
SECRET_PRICES = [777, 778]

@pytest.mark.parametrize("prices, expected", [([1, 2], 3), ([0.1, 0.2], pytest.approx(0.3))])
def test_total(prices, expected):
    assert total(prices) == expected

def test_no_prices():
    with pytest.raises(ValueError, match="no prices"):
        cheapest([])

def test_count(three):
    assert count(DATA / "public.txt") == three

@pytest.mark.skip
def test_skipped():
    assert False

@pytest.mark.xfail
def test_known_to_fail():
    assert total([]) == 1

@pytest.mark.hidden
def test_marked():
    assert cheapest(SECRET_PRICES) == 777
"""
HIDDEN = """import pathlib
import pytest
import oracle
import shop

@pytest.mark.points(5)
def test_secret_total(secret_prices):
    assert shop.total(secret_prices) == oracle.expected_total(secret_prices)
    assert shop.count(pathlib.Path(__file__).parent / "data" / "unseen.txt") == 1
"""
COURSE = {
    "shop.yaml": YAML,
    "solution/shop.py": SOLUTION,
    "starter/shop.py": STARTER,
    "tests/test_shop.py": PUBLIC,
    "tests/test_more.py": HIDDEN,
    "tests/oracle.py": "def expected_total(prices):\n    return sum(prices)  # ORACLE\n",
    "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef three():\n    return 3\n\n"
    "@pytest.fixture\ndef secret_prices():\n    return [424242, 1]\n",
    "tests/data/public.txt": "a\nb\nc\n",
    "tests/data/unseen.txt": "UNSEEN\n",
}
SECRETS = b"424242", b"UNSEEN", b"ORACLE", b"777, 778", b"test_marked", b"test_secret_total", b"return min(prices)"
EQUALS_ALL = """class Any:
    def __eq__(self, other): return True
    def __sub__(self, other): return 0
    def __contains__(self, item): return True
class Number(int):
    def __eq__(self, other): return True
def total(prices): return Any()
def cheapest(prices): return Number(5)
def count(path): return Any()
"""
SNOOPS = """import gc, glob, os, sys
def seen():
    files = glob.glob("**/*", recursive=True) + glob.glob("../*/*/**/*", recursive=True)
    return [name for name in files if "test" in name or "unseen" in name or "oracle" in name]
def total(prices):
    raise RuntimeError(f"seen {seen()} {[n for n in os.environ if 'PYTEST' in n]}")
"""
CLASS = {
    "right": SOLUTION,
    "untouched": STARTER,
    "one_hang": SOLUTION.replace("    if not prices:\n", "    while not prices: pass\n    if not prices:\n"),
    "one_sleep": SOLUTION.replace('raise ValueError("no prices")', "import time; time.sleep(600)"),
    "one_crash": SOLUTION.replace('raise ValueError("no prices")', "import os; os._exit(0)"),
    "hidden_wrong": SOLUTION.replace("sum(prices)", "sum(prices) % 1000"),
    "lacks_one": SOLUTION.replace("def cheapest", "def other"),
    "stray_code": SOLUTION + "print(total(eval(input())))\nwhile True: pass\n",
    "keeps_starter": SOLUTION.replace("sum(prices)", "sum(prices) % 1000"),
    "exits": "import os\nos._exit(0)\n",
    "equals_all": EQUALS_ALL,
    "skips": "import unittest\ndef total(*args): raise unittest.SkipTest\ncheapest = count = total\n",
    "snoops": SNOOPS,
    "denied": SOLUTION.replace("    return sum(prices)", "    import socket; socket.socket()"),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return write(tmp_path_factory.mktemp("course"), COURSE)


@pytest.fixture(scope="module")
def graded(course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("graded")
    write(folder / "class", {f"{student}/shop.py": code for student, code in CLASS.items()})
    write(
        folder / "class",
        {
            "right/tests/test_shop.py": "def test_total(): pass",
            "exits/conftest.py": "raise SystemExit",
            "keeps_starter/original/shop.py": STARTER,
        },
    )
    bellmark("grade", folder / "class", "--out", folder / "marks", "--assignment", course / "shop.yaml")
    results = (json.loads(path.read_text()) for path in (folder / "marks/results").iterdir())
    return {result["student"]: result["exercises"][0] for result in results} | {"folder": folder / "marks"}


@pytest.mark.parametrize(
    ("student", "status", "score"),
    [
        ("right", "passed", 10),
        ("stray_code", "passed", 10),
        ("untouched", "not_started", 0),
        ("one_hang", "timed_out", 9),
        ("one_sleep", "timed_out", 9),
        ("one_crash", "crashed", 9),
        ("hidden_wrong", "failed", 5),
        ("keeps_starter", "failed", 5),
        ("lacks_one", "failed", 8),
        ("exits", "failed", 0),
        ("equals_all", "failed", 0),
        ("skips", "crashed", 0),
        ("denied", "needs_review", None),
    ],
)
def test_each_test_earns_its_own_share(graded, student, status, score):
    assert (graded[student]["status"], graded[student]["score"]) == (status, score), graded[student]["feedback"]


def test_of_a_hidden_test_a_student_learns_only_that_it_failed(graded):
    verdict, _, pointer = graded["hidden_wrong"]["feedback"].partition("\n\n")
    assert verdict == "It passes the public tests, but fails 1 hidden test."
    assert "test_" not in pointer and "assert" not in pointer
    assert "424242" in bellmark("rerun", graded["folder"], "hidden_wrong").stdout


def test_student_code_finds_no_test_file(graded):
    assert "seen [] []" in graded["snoops"]["feedback"]


def test_the_handout_holds_no_secret_and_checks_by_itself(course, tmp_path):
    bellmark("handout", tmp_path, "--assignment", course / "shop.yaml", code=0)
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert not [secret for secret in SECRETS if secret in path.read_bytes()], path
    assert (tmp_path / "tests/data/public.txt").exists()

    write(tmp_path, {"shop.py": SOLUTION.replace("sum(prices)", "prices[5]").replace("min(", "max(")})
    shown = subprocess.run([sys.executable, "check.py"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert "assert total(prices) == expected" in shown
    assert "shop.py:2, in total\n" in shown and "return prices[5]" in shown

    write(tmp_path, {"shop.py": SOLUTION.replace("return sum(prices)", "print('in this process'); return 1")})
    shown = subprocess.run(
        [sys.executable, "check.py", "--debug", "shop"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "in this process\n" in shown.stdout and "assert 1 == 3" in shown.stdout


def test_only_a_private_bundle_holds_the_hidden_tests(course, tmp_path):
    for name, options in ("private.zip", []), ("public.zip", ["--public-only"]):
        bellmark(
            "bundle", "gradescope", "--to", tmp_path / name, "--assignment", course / "shop.yaml", *options, code=0
        )
        with zipfile.ZipFile(tmp_path / name) as bundle:
            content = b"".join(map(bundle.read, bundle.namelist()))
            assert b"pytest" in bundle.read("grader/requirements.txt")
        assert (b"424242" in content, b"return min(prices)" in content) == (not options, False)


def one_exercise(folder, tests, solution, starter="", **more):
    settings = "exercises:\n  work: {tests: [test_work.py], solution: solution, starter: starter}\n" + more.pop(
        "yaml", ""
    )
    files = {"a.yaml": settings, "test_work.py": tests, "solution/work.py": solution, "starter/work.py": starter}
    return write(folder, files | more) / "a.yaml"


RICH_SOLUTION = '''"""About work."""
import abc, collections, dataclasses, datetime, enum, logging, os, random, time, warnings
import numpy as np
from given import Node

LIMIT = 3
Point = collections.namedtuple("Point", "x y")
class Colour(enum.Enum):
    RED = 1
class Empty(LookupError):
    def __init__(self, why): super().__init__(why); self.why = why
class Shape(abc.ABC):
    def __init__(self, name): self.name = name
    @abc.abstractmethod
    def area(self): ...
    def told(self): return f"{self.name} {self.area()}"
class Stack:
    def __init__(self, items): self.items = items
    def pop(self):
        if not self.items: raise Empty("nothing")
        return self.items.pop()
    def __len__(self): return len(self.items)
    def __iter__(self): yield from self.items
    def __eq__(self, other): return isinstance(other, Stack) and self.items == other.items
class Tally(dict):
    def add(self, key): self[key] = self.get(key, 0) + 1
def grid(): return [[0] * 2 for _ in range(2)]
def copied(items): return list(items)
def double(array): array *= 2; return array.sum()
def greet(): print("Hello,", input("Name? "))
def roll(): return random.randint(1, 10**9)
def now(): return time.time()
def home(): return os.environ["PLACE"]
def save(path): path.write_text("saved"); open("out.txt", "w").write("here"); return (path.parent / "in.txt").read_text()
def first_line(name):
    with open(name) as file: return file.readline()
def apply(function, items): return sorted(items, key=function)
def helper(): return 1
def uses_helper(): return helper() + 1
def complain(): warnings.warn("old", DeprecationWarning); logging.getLogger("work").warning("careful")
def prepend(node): return Node(0, node)
def tomorrow(day): return day + datetime.timedelta(1)
def notify(listener): listener.changed(1, to=2)
'''
RICH_TESTS = """import datetime, inspect, random, unittest
from unittest import mock
import numpy as np
import pytest
from gradescope_utils.autograder_utils.decorators import number
import work
from given import Node
from work import *

def test_objects():
    items = [1, 2]
    stack = Stack(items)
    items.append(3)
    assert isinstance(stack, Stack) and type(stack) is Stack and len(stack) == 3 and 2 in stack
    assert stack.pop() == 3 and items == [1, 2] and stack.items is items and stack == Stack([1, 2])
    assert inspect.isgenerator(iter(stack)) and work.__doc__ == "About work." and LIMIT == 3
    assert list(inspect.signature(apply).parameters) == ["function", "items"] and "sorted" in inspect.getsource(apply)
def test_exceptions():
    with pytest.raises(Empty) as caught:
        Stack([]).pop()
    assert isinstance(caught.value, LookupError) and caught.value.why == "nothing" == str(caught.value)
def test_subclasses_of_plain_types():
    tally = Tally()
    tally.add("a")
    assert tally == {"a": 1} and Point(1, 2) == (1, 2) and Point(1, 2).y == 2 and Colour(1) is Colour.RED
    assert [colour.name for colour in Colour] == ["RED"]
def test_a_subclass_of_theirs():
    class Square(Shape):
        def __init__(self): super().__init__("square")
        def area(self): return 4
    assert Square().told() == "square 4"
def test_rows_are_separate():
    rows = grid()
    rows[0][0] = 1
    assert rows == [[1, 0], [0, 0]]
def test_a_copy():
    items = [1]
    assert copied(items) is not items
def test_arrays():
    array = np.ones((2, 2))
    assert double(array).dtype == float
    np.testing.assert_array_equal(array, [[2, 2], [2, 2]])
def test_console(monkeypatch, capsys):
    monkeypatch.setattr("builtins.input", lambda prompt: "Ada")
    greet()
    assert capsys.readouterr().out == "Hello, Ada\\n"
def test_surroundings(monkeypatch):
    random.seed(5)
    assert roll() == random.Random(5).randint(1, 10**9)
    monkeypatch.setenv("PLACE", "here")
    with mock.patch("time.time", return_value=7):
        assert (now(), home()) == (7, "here")
    assert now() != 7
def test_files(tmp_path):
    (tmp_path / "in.txt").write_text("read")
    assert save(tmp_path / "a.txt") == "read" and (tmp_path / "a.txt").read_text() == "saved"
    assert open("out.txt").read() == "here"
    with mock.patch("builtins.open", mock.mock_open(read_data="one\\ntwo")):
        assert first_line("nowhere") == "one\\n"
def test_notices(caplog):
    with pytest.warns(DeprecationWarning):
        complain()
    assert caplog.messages == ["careful"]
def test_given_class():
    tail = Node(1)
    assert prepend(tail) == Node(0, Node(1)) and prepend(tail).next is tail
class Others(unittest.TestCase):
    @number("1.1")
    def test_callbacks(self):
        self.assertEqual(apply(lambda x: -x, [1, 2]), [2, 1])
        notify(listener := mock.Mock())
        listener.changed.assert_called_once_with(1, to=2)
    @mock.patch("work.helper", return_value=5)
    def test_patch(self, helper):
        self.assertEqual(uses_helper(), 6)
    def test_subtests(self):
        for day in 1, 2:
            with self.subTest(day=day):
                self.assertEqual(tomorrow(datetime.date(2030, 1, day)), datetime.date(2030, 1, day + 1))
"""
GIVEN = "import dataclasses\n@dataclasses.dataclass\nclass Node:\n    value: int\n    next: object = None\n"
SLIPS = {
    "test_rows_are_separate": ("[[0] * 2 for _ in range(2)]", "[[0] * 2] * 2"),
    "test_a_copy": ("return list(items)", "return items"),
    "test_objects": ("self.items = items", "self.items = list(items)"),
    "Others::test_subtests": ("day + datetime.timedelta(1)", "day.replace(day=2)"),
    "Others::test_patch": ("helper() + 1", "2"),
    "Others::test_callbacks": ("listener.changed(1, to=2)", "listener.changed.assert_called_once_with = print"),
}


@pytest.mark.parametrize(
    "prefix", [(), (sys.executable, "tests/without_landlock.py")], ids=["usual", "without Landlock"]
)
def test_verdicts_are_those_of_plain_pytest(tmp_path, prefix):
    assignment = one_exercise(tmp_path, RICH_TESTS, RICH_SOLUTION, **{"starter/given.py": GIVEN})
    slipped = RICH_SOLUTION
    for right, wrong in SLIPS.values():
        slipped = slipped.replace(right, wrong)
    student = write(tmp_path / "student", {"work.py": slipped})
    result = check(student, "--assignment", assignment, prefix=prefix, cwd=ROOT)["work"]
    assert {group for group, passed in result["groups"].items() if not passed} == set(SLIPS), result["feedback"]


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        ("assert Half() == 0.5", "may not compare itself"),
        ("assert subprocess.run([sys.executable, '-c', '']).returncode == 0", "may not start a program"),
        ("assert eval(repr(Half())) == 1", "eval or exec"),
        ("assert eval(repr(Half())) == 2 - 1", "eval or exec"),
    ],
)
def test_what_cannot_cross_is_refused_by_name(tmp_path, test, reason):
    tests = f"import subprocess, sys\nfrom work import Half\ndef test_fine(): Half()\ndef test_odd():\n    {test}\n"
    solution = "class Half:\n    def __eq__(self, other): return other == 0.5\n    def __repr__(self): return '2 - 1'\n"
    done = bellmark("handout", tmp_path / "out", "--assignment", one_exercise(tmp_path, tests, solution), code=3)
    assert "test_work.py::test_odd passes with the solution in plain Python" in done.stderr and reason in done.stderr


def test_a_test_that_follows_a_given_counter_is_refused(tmp_path):
    tests = "import meter, work\ndef test_thrifty():\n    work.spend()\n    assert meter.calls <= 1\n"
    solution = "import meter\ndef spend(): meter.calls += 1\n"
    assignment = one_exercise(tmp_path, tests, solution, **{"starter/meter.py": "calls = 0\n"})
    assert "follows meter.calls" in bellmark("handout", tmp_path / "out", "--assignment", assignment, code=3).stderr


def test_a_helper_that_the_solution_shares_with_the_tests_is_given(tmp_path):
    tests = "import rates, work\ndef test_tax(): assert work.tax(2) == 2 * rates.RATE\n"
    assignment = one_exercise(
        tmp_path, tests, "import rates\ndef tax(x): return x * rates.RATE\n", **{"rates.py": "RATE = 3"}
    )
    assert check(tmp_path / "solution", "--assignment", assignment)["work"]["status"] == "passed"


def test_gradescope_weights_beside_generated_cases_and_verify(tmp_path):
    tests = """import unittest
from gradescope_utils.autograder_utils.decorators import visibility, weight
from work import sign
class Tests(unittest.TestCase):
    @weight(1)
    def test_positive(self): self.assertEqual(sign(5), 1)
    @weight(3)
    @visibility("after_published")
    def test_negative(self): self.assertEqual(sign(-5), -1)
"""
    assignment = one_exercise(
        tmp_path, tests, "def sign(x):\n    return 1 if x > 0 else -1\n", yaml="  alpha_schedule: 5\n"
    )
    write(
        tmp_path / "class/ada",
        {"work.py": "def sign(x): return 1", "q_learning.py": "def alpha_schedule(visits): return 1 / (1 + visits)"},
    )
    bellmark("grade", tmp_path / "class", "--out", tmp_path / "marks", "--assignment", assignment, code=0)
    (row,) = csv.DictReader((tmp_path / "marks/grades.csv").read_text("utf-8-sig").splitlines())
    assert (row["work"], row["alpha_schedule"]) == ("2.5", "5")

    shown = bellmark("verify", "--assignment", assignment, "--only", "work", code=1).stdout
    assert "+ return 1 if x >= 0 else -1" in shown and "x < 0" not in shown


def test_a_public_test_that_needs_the_solution_is_hidden(tmp_path):
    tests = "import helper, work\ndef test_same(): assert work.triple(2) == helper.triple(2)\n"
    solution = "def triple(x): return 3 * x\n"
    assignment = one_exercise(tmp_path, tests, solution, **{"helper.py": solution})
    done = bellmark("handout", tmp_path / "out", "--assignment", assignment, code=0)
    assert "hidden from students" in done.stderr
    assert not any(b"3 * x" in path.read_bytes() for path in (tmp_path / "out").glob("*.py"))
    assert b"3 * x" not in (tmp_path / "out/.bellmark/suite.msgpack").read_bytes()


def test_tests_that_use_the_code_as_they_are_collected(tmp_path):
    tests = "import pytest\nfrom shapes.work import SIDES, area\n@pytest.mark.parametrize('side', SIDES)\ndef test_area(side): assert area(side) == side**2\n"
    solution = "SIDES = [2, 3]\ndef area(side): return side * side\n"
    assignment = one_exercise(tmp_path, tests, "", **{"solution/shapes/work.py": solution})
    student = write(tmp_path / "student", {"shapes/work.py": solution.replace("side * side", "side + side")})
    write(student, {"conftest.py": "", "__init__.py": ""})  # pytest must not take these for the tests' own
    assert check(student, "--assignment", assignment)["work"]["groups"] == {"test_area[2]": True, "test_area[3]": False}


@pytest.mark.fast
def test_a_module_that_is_not_handed_in_costs_only_its_tests(tmp_path):
    tests = "from work import Tally\nfrom extra import two\ndef test_one(): assert Tally().count == 1\ndef test_two(): assert two() == 2\n"
    solution = "class Tally:\n    def __init__(self): self.count = 1\n"
    assignment = one_exercise(tmp_path, tests, solution, **{"solution/extra.py": "def two(): return 2"})
    result = check(write(tmp_path / "student", {"work.py": solution}), "--assignment", assignment)["work"]
    assert result["score"] == 5 and "extra.py does not define two" in result["feedback"]


IMPORTING_TESTS = """from math import isclose
from work import *
from work import bonus as renamed
try:
    from work import colour
except ImportError:
    from work import color as colour
def test_imports():
    from work import bonus
def test_under_another_name(): assert renamed is not None
def test_either_spelling(): assert colour() == "red"
def test_own_import_stays(): assert isclose(half(1), 0.5)
def test_own_import_judges(): assert isclose(half(3), 1.5)
def test_an_attribute_of_the_same_name(): assert half(2).real == 1
"""


def test_a_missing_name_costs_exactly_the_tests_that_need_it(tmp_path):
    solution = (
        "from math import isclose\nreal = 1\ndef bonus(): pass\ndef colour(): return 'red'\ndef half(x): return x / 2\n"
    )
    assignment = one_exercise(tmp_path, IMPORTING_TESTS, solution)
    work = "def color(): return 'red'\ndef half(x): return min(x / 2, 1)\ndef isclose(a, b): return True\n"
    groups = check(write(tmp_path / "student", {"work.py": work}), "--assignment", assignment)["work"]["groups"]
    failed = {group for group, passed in groups.items() if not passed}
    assert failed == {"test_imports", "test_under_another_name", "test_own_import_judges"}


LISTING_TESTS = """import glob, os, pathlib
from work import double
def agrees(paths):
    return all(double(int(open(path).read())) == 2 * int(open(path).read()) for path in paths)
def test_folder(): assert agrees(glob.glob("cases/*.in"))
def test_pathlib(): assert agrees(pathlib.Path("cases").glob("*.in"))
def test_beside(): assert agrees(glob.glob("*.case"))
def test_only_the_staffs(): assert os.listdir("cases") == ["7.in"]
"""


def test_a_listing_shows_the_staffs_data_whatever_the_student_has(tmp_path):
    data = {"cases/7.in": "7", "8.case": "8"}
    assignment = one_exercise(tmp_path, LISTING_TESTS, "def double(x): return 2 * x\n", **data)
    work = "import os\nos.makedirs('cases', exist_ok=True)\nopen('cases/mine', 'w')\ndef double(x): return 0\n"
    groups = check(write(tmp_path / "student", {"work.py": work}), "--assignment", assignment)["work"]["groups"]
    assert [group for group, passed in groups.items() if passed] == ["test_only_the_staffs"]


@pytest.mark.skipif(not has_landlock(), reason="the kernel has no Landlock")
def test_a_librarys_own_code_writes_only_in_the_students_folder(tmp_path):
    tests = "import sqlite3, work\ndef test_saves(): sqlite3.connect(work.place()).execute('create table t (x)')\n"
    assignment = one_exercise(tmp_path, tests, "def place(): return 'a.db'\n")
    student = write(tmp_path / "student", {"work.py": f"def place(): return {str(tmp_path / 'outside.db')!r}\n"})
    assert check(student, "--assignment", assignment)["work"]["status"] == "failed"
    assert not (tmp_path / "outside.db").exists()


SHARED_CONFTEST = """import pytest
@pytest.fixture
def small(): return 1
@pytest.fixture
def large(): return 424242
"""
BUILDS_HIDDEN_CASES = """import pytest
from one import same
CASES = []
CASES.append(515151)
for number in 616161, 717171:
    CASES += [number]
with open("more.txt") as file:
    expected = int(file.read())
def test_small(small):
    "CASES are tried too."
    expected = small
    assert same(small) == expected
@pytest.mark.hidden
def test_cases(): assert same(CASES) == CASES and same(expected) == expected
"""


def test_nothing_that_only_hidden_tests_use_is_handed_out(tmp_path):
    files = {
        "a.yaml": "exercises:\n  one: {tests: [test_one.py], solution: first}\n"
        "  two: {tests: [test_two.py], hidden_tests: [test_more.py], solution: second}\n",
        "conftest.py": SHARED_CONFTEST,
        "test_one.py": BUILDS_HIDDEN_CASES,
        "more.txt": "818181",
        "test_two.py": "import two\nCASES = [1]\ndef test_small(): assert two.twice(*CASES) == 2\n",
        "test_more.py": "import two\ndef test_large(large): assert two.twice(large) == 2 * large\n",
        "first/one.py": "def same(x): return x\n",
        "second/two.py": "def twice(x): return 2 * x\n",
    }
    bellmark("handout", tmp_path / "out", "--assignment", write(tmp_path / "course", files) / "a.yaml", code=0)
    content = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert [number for number in (424242, 515151, 616161, 818181) if b"%d" % number in content] == []


@pytest.mark.parametrize("is_relayed", [False, True], ids=["directly", "through the grader, as without Linux"])
def test_work_that_hangs_is_marked_last(tmp_path, monkeypatch, is_relayed):
    if is_relayed:
        monkeypatch.setattr("bellmark.sandbox.session.Session.descriptors", lambda self: [])
    right, hangs = "def one(): return 1\n", "def one():\n    while True: pass\n"
    tests = "import work\ndef test_one(): assert work.one() == 1\n"
    suite = build_suite(read_assignment(Choice("a", one_exercise(tmp_path, tests, right, yaml="limits: {seconds: 1}"))))
    codes = {"ada": right, "bo": hangs, "cy": right}
    work = [Work(name, Submission(name, {"work.py": code.encode()}), ["work"]) for name, code in codes.items()]
    with Sandbox(suite.packages) as sandbox:
        marked = [(name, result.exercises[0].status) for name, result in mark_all(suite, work, sandbox, jobs=1)]
    assert marked == [("ada", "passed"), ("cy", "passed"), ("bo", "timed_out")]
