"""A tiny course with a plugin of its own, and a TA who grades it."""

import csv
import json
import shutil

from support import bellmark, write

DOUBLE = "def double(x):\n    return 2 * x\n"
SIZE = "def size(x):\n    return abs(x)\n"
RIGHT = DOUBLE + SIZE
# Wrong for negative numbers, which costs half of `size`.
SIGNED = DOUBLE + "def size(x):\n    return x\n"
GRADERS = """
from bellmark import Grader, call
from . import solutions

double, size = Grader(solutions.double), Grader(solutions.size)
size.mistake("keeps-sign", "A size is never negative.", lambda x: x)

@double.cases("any")
def anything(rng):
    return [call(int(x)) for x in rng.integers(-900, 900, 6)]

@size.cases("positive")
def positive(rng):
    return [call(int(x)) for x in rng.integers(1, 10**6, 6)]

@size.cases("negative")
def negative(rng):
    return [call(-int(x)) for x in rng.integers(1, 10**6, 6)]
"""
PLUGIN = """
import bellmark
from . import graders, solutions, sums

@bellmark.hookimpl
def bellmark_exercises():
    return bellmark.defined_in(sums)

@bellmark.hookimpl
def bellmark_solutions():
    return bellmark.defined_in(solutions)

@bellmark.hookimpl
def bellmark_graders():
    return [graders.double, graders.size]
"""
STUBS = "".join(f'def {name}(x):\n    """To do."""\n    raise NotImplementedError\n' for name in ("double", "size"))
ASSIGNMENT = "name: sums\nplugins: [tiny]\nlimits: {seconds: 1}\nexercises: {double: 4, size: 6}\n"


class Classroom:
    """The course's files in `root`. Commands run there, with the work in `class` and the gradebook in `out`."""

    def __init__(self, root):
        self.root, self.out = root, root / "out"
        package = {"__init__": "", "sums": STUBS, "solutions": RIGHT, "graders": GRADERS, "plugin": PLUGIN}
        write(root, {f"tiny/{name}.py": text for name, text in package.items()} | {"sums.yaml": ASSIGNMENT})

    def hand_in(self, works, folder="class"):
        write(self.root / folder, {f"{student}/sums.py": text for student, text in works.items()})

    def edit(self, file, old, new):
        path = self.root / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        # Python overlooks an edit of equal length within one second.
        shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)

    def run(self, *args, code=0, **options):
        """Run a command, and return all that it printed, with wrapped lines joined."""
        done = bellmark(*args, cwd=self.root, code=code, **options)
        assert code == 3 or "Traceback" not in done.stderr
        return (done.stdout + done.stderr).replace("\n    ", " ")

    def grade(self, *args, source="class", **options):
        return self.run("grade", source, "--out", "out", "--assignment", "sums.yaml", *args, **options)

    def rows(self):
        with (self.out / "grades.csv").open(encoding="utf-8", newline="") as file:
            return {row.pop("student"): row for row in csv.DictReader(file)}

    def totals(self):
        return {student: row["total"] for student, row in self.rows().items()}

    def provisional_totals(self):
        """Return the totals that wait for a person. They are in the results, but not in grades.csv."""
        finals = {student: self.result(student)["final"] for student, total in self.totals().items() if not total}
        assert not any(final["confirmed"] for final in finals.values())
        return {student: final["score"] for student, final in finals.items() if final["score"] is not None}

    def upload(self, name, gradebook, *options, code=0):
        """Export for the LMS `name`. Return what was printed, and each grade by the first cell of its row."""
        write(self.root, {"lms.csv": gradebook})
        (self.root / "up.csv").unlink(missing_ok=True)
        said = self.run(
            "export", "out", "--format", name, "--gradebook", "lms.csv", "--to", "up.csv", *options, code=code
        )
        if code:
            assert not (self.root / "up.csv").exists()
            return said, {}
        header, *rows = csv.reader((self.root / "up.csv").read_text("utf-8-sig").splitlines())
        last = -2 if name == "brightspace" else -1  # Brightspace's rows end in a marker
        column = header.index("Grade") if "Grade" in header else last
        return said, {row[0]: row[column] for row in rows if row[0] != "Points Possible"}

    def result(self, student):
        return json.loads((self.out / "results" / f"{student}.json").read_bytes())

    def statuses(self, student):
        return [exercise["status"] for exercise in self.result(student)["exercises"]]
