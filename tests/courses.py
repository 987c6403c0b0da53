"""A course of one's own, written in a few lines, and work to try on it."""

import json
import textwrap

from support import bellmark, check, write

PLUGIN = """
from pathlib import Path
import bellmark
from . import graders, solutions, tasks

HERE = Path(__file__).parent

def variables(module):
    return [bellmark.Variable(module, name) for name in vars(module) if name.startswith("answer")]

@bellmark.hookimpl
def bellmark_exercises():
    return [*bellmark.defined_in(tasks), *variables(tasks), *HERE.glob("programs/*.py")]

@bellmark.hookimpl
def bellmark_solutions():
    return [*bellmark.defined_in(solutions), *variables(solutions), *HERE.glob("solved/*.py")]

@bellmark.hookimpl
def bellmark_graders():
    return bellmark.Grader.all_in(graders)
"""
GRADERS = """
import bellmark
from bellmark import RNG, Grader, build, call, named, run
from . import solutions, tasks

def graded(name, *calls, **settings):
    grader = globals()[f"grader_of_{name}"] = Grader(name, **settings)
    if calls:
        grader.cases("all")(lambda rng: calls)
    return grader
"""


class Course:
    """A plugin in `root`/mine, written from the texts of its stubs (`tasks`), its solutions and its graders.

    In `graders`, `graded(name, *calls, **settings)` makes a grader with one group of cases. `names` lists the
    assignment's exercises, and `settings` is the rest of its YAML.
    """

    def __init__(self, root, names, tasks, solutions, graders, settings="", files=None):
        self.root, self.assignment, self._works = root, root / "mine/mine.yaml", 0
        texts = {"tasks.py": tasks, "solutions.py": solutions, "plugin.py": PLUGIN}
        texts = {name: textwrap.dedent(text) for name, text in texts.items()}
        texts["graders.py"] = GRADERS + textwrap.dedent(graders)
        texts["mine.yaml"] = f"plugins: [.]\nexercises: [{names}]\n{settings}\n"
        write(root / "mine", texts | (files or {}))

    def run(self, *args, **options):
        return bellmark(*args, "--assignment", self.assignment, cwd=self.root, **options)

    def check(self, work, **options):
        """Check the text of tasks.py, or several files, and return the results by exercise."""
        self._works += 1
        folder = write(self.root / f"work{self._works}", _files(work))
        return check(folder, "--assignment", self.assignment, **options)

    def grade(self, works, out="out", jobs=2, **options):
        """Grade {student: work}, and return each student's results by exercise."""
        for student, work in works.items():
            write(self.root / "class" / student, _files(work))
        self.printed = self.run("grade", "class", "--out", out, "--jobs", jobs, **({"code": 0} | options))
        results = {student: (self.root / out / f"results/{student}.json").read_bytes() for student in works}
        return {who: {e["name"]: e for e in json.loads(text)["exercises"]} for who, text in results.items()}


def statuses(results, name):
    return {student: exercises[name]["status"] for student, exercises in results.items()}


def _files(work):
    return work if isinstance(work, dict) else {"tasks.py": textwrap.dedent(work)}
