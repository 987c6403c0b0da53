"""Mistakes that are written as edits of the reference."""

import pytest

from support import bellmark, check, write

STUBS = '''
def spread(values):
    """The largest value minus the smallest."""
    raise NotImplementedError

def total(values):
    """The sum."""
    raise NotImplementedError

class Tally:
    """Counts up."""
    def __init__(self):
        raise NotImplementedError

# The seconds in a day.
day = ...
'''
SOLUTIONS = '''
import functools

from .units import HOUR

def spread(values):
    """Take min(values) from the top."""
    return _top(tuple(values)) - min(values)  # never min(values) first

@functools.cache
def _top(items):
    return max(items)

def total(values):
    return values[0] + total(values[1:]) if values else 0

class Tally:
    def __init__(self):
        self.count = 0
    def add(self, amount):
        self.count += amount
        return self.count

day = 24 * HOUR
'''
GRADERS = """
from bellmark import Grader, call, run

spread, total, tally, day, twice = map(Grader, ["spread", "total", "Tally", "day", "twice"])

@spread.cases("any")
@total.cases("any")
def lists(rng):
    return [call(rng.integers(1, 999, 4).tolist()) for _ in range(6)]

@tally.cases("any")
def sums(rng):
    return [call().then("add", int(x)).then("add", 2) for x in rng.integers(1, 999, 6)]

@twice.cases("any")
def typed(rng):
    return [run([x]) for x in rng.integers(3, 999, 6)]
"""
PLUGIN = """
from pathlib import Path
import bellmark
from . import graders, mistakes, solutions, work

HERE = Path(__file__).parent

@bellmark.hookimpl
def bellmark_exercises():
    return [*bellmark.defined_in(work), bellmark.Variable(work, "day"), HERE / "start/twice.py"]

@bellmark.hookimpl
def bellmark_solutions():
    return [*bellmark.defined_in(solutions), bellmark.Variable(solutions, "day"), HERE / "solved/twice.py"]

@bellmark.hookimpl
def bellmark_graders():
    return bellmark.Grader.all_in(graders)
"""
MISTAKES = """
spread.mistake("top-only", "Nothing is subtracted.", {"min(values)": "0"})
spread.mistake("one-end", "One end is taken for the top.", {"max(items)": ["items[0]", "items[-1]"]})
spread.mistake("reversed", "The sign is wrong.", {"max": "min", "min": "max"})
total.mistake("alternates", "The signs alternate.", {"+": "-"})
tally.mistake("forgets", "Only the last amount counts.", {"+=": "="})
day.mistake("half", "That is half a day.", {"24": "12"})
twice.mistake("squares", "That is the square.", {"* 2": "** 2"})
"""
WRONG = """
def spread(values):
    return values[-1] - sorted(values)[0]

def total(values):
    return sum(values[::2]) - sum(values[1::2])

class Tally:
    def add(self, amount):
        return amount

day = 43200
"""


def course(root, mistakes, settings="exercises: [spread, total, Tally, day, twice]"):
    package = {
        "__init__": "",
        "units": "HOUR = 3600\n",
        "work": STUBS,
        "solutions": SOLUTIONS,
        "graders": GRADERS,
        "mistakes": f"from .graders import *\n{mistakes}",
        "plugin": PLUGIN,
        "start/twice": '"""Print twice the number that is typed."""\nraise NotImplementedError\n',
        "solved/twice": "print(int(input()) * 2)\n",
    }
    files = {f"tiny/{name}.py": text for name, text in package.items()}
    files |= {"student/work.py": WRONG, "student/twice.py": "n = int(input())\nprint(n * n)\n"}
    return write(root, files | {"tiny.yaml": f"plugins: [tiny]\n{settings}\n"}) / "tiny.yaml"


@pytest.mark.fast
def test_edits_name_the_mistakes_of_code_that_is_written_otherwise(tmp_path):
    assignment = course(tmp_path, MISTAKES)
    results = check(tmp_path / "student", "--assignment", assignment)
    named = {name: result["mistake"] for name, result in results.items() if name != "day"}
    assert named == {"spread": "one-end", "total": "alternates", "Tally": "forgets", "twice": "squares"}
    bellmark("verify", "--assignment", assignment, "--seeds", 1, code=0)


def test_verify_reports_an_edit_that_changes_nothing(tmp_path):
    assignment = course(tmp_path, 'total.mistake("same", "None.", {"else 0": ["else 1", "else 1 - 1"]})')
    done = bellmark("verify", "--assignment", assignment, "--only", "total", "--seeds", 1, code=1)
    assert "The mistake same (way 2) passes the public cases." in done.stdout


@pytest.mark.parametrize(
    ("edit", "refusal"),
    [
        ({"values[1:]": "values"}, "the old text is not in the reference or its private helpers"),
        ({"max(items)": "0", "(values)": "()"}, "old text 2 is in the reference 3 times"),
        ({"max(items)": "0", "max(": "min("}, "two old texts overlap"),
        ({"max(items)": "max(items"}, "the edited reference is not valid Python"),
    ],
)
def test_a_bad_edit_is_refused_without_quoting_the_reference(tmp_path, edit, refusal):
    assignment = course(tmp_path, f'spread.mistake("bad", "None.", {edit})', "exercises: [spread, total]")
    results = check(tmp_path / "student", "--assignment", assignment)
    assert [result["status"] for result in results.values()] == ["grader_error", "failed"]
    feedback = results["spread"]["feedback"]
    assert f"in the mistake bad (way 1), {refusal}" in feedback
    assert not any(old in feedback for old in edit)


def test_no_edit_is_handed_out(tmp_path):
    bellmark("handout", tmp_path / "out", "--assignment", course(tmp_path, MISTAKES), code=0)
    handed = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert b"One end is taken for the top." in handed
    assert b"max(items)" not in (tmp_path / "out/.bellmark/suite.msgpack").read_bytes()
    assert b"return max(items)" not in handed


def test_a_module_of_edits_is_secret(tmp_path):
    assignment = course(tmp_path, MISTAKES, "exercises: [spread]\nfiles: [tiny/mistakes.py]")
    done = bellmark("handout", tmp_path / "out", "--assignment", assignment, code=2)
    assert "holds a solution or a grader" in done.stderr


def test_a_graders_edits_outlast_the_replacement_of_its_reference(tmp_path):
    plugin = """
import bellmark

def alpha_schedule(visits):
    return (visits + 1) ** -1

@bellmark.hookimpl
def bellmark_replacements():
    return [alpha_schedule]
"""
    student = "def alpha_schedule(n):\n    return 1 / (n + 2)\n"
    assignment = "plugins: [ours]\nexercises: [alpha_schedule]\n"
    write(tmp_path, {"ours/plugin.py": plugin, "ours.yaml": assignment, "student/q_learning.py": student})
    results = check(tmp_path / "student", "--assignment", tmp_path / "ours.yaml")
    assert results["alpha_schedule"]["mistake"] == "counts-visit-twice"
