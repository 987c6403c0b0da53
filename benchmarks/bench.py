"""What the rows share: Bellmark's commands, the peers, and the figures that several rows compare with."""

import csv
import json
import sys
import tempfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import students
from timing import JOBS, ROOT, environment, median, require, timed, write

LIGHT = ROOT / "benchmarks/light/light.yaml"
PROGRAMS = Path(sys.executable).parent


class Sizes(NamedTuple):
    students: int = 200
    notebooks: int = 10
    large: int = 1000
    huge: int = 10_000
    # Of a short command, and of a whole class.
    repeats: int = 7
    class_repeats: int = 3


SMALL = Sizes(students=10, notebooks=2, large=20, huge=200, repeats=1, class_repeats=1)


class Line(NamedTuple):
    work: str
    measured: str
    compared_with: str = ""
    ratio: float | None = None
    # "≤" or "≥", and the bound.
    target: tuple[str, float] | None = None

    def cells(self):
        if not self.target:
            return [*self[:3], "" if self.ratio is None else f"{self.ratio:.2f}", "", ""]
        sign, bound = self.target
        met = self.ratio <= bound if sign == "≤" else self.ratio >= bound
        return [*self[:3], f"{self.ratio:.2f}", f"{sign} {bound:g}", "yes" if met else "**no**"]


class Graded(NamedTuple):
    source: Path
    out: Path
    seconds: float
    cpu: float
    own_cpu: float


class Bench:
    def __init__(self, scratch, sizes, peer_kinds, nus=None):
        self.sizes, self._scratch, self.nus = sizes, scratch, nus
        self.env = environment(PROGRAMS, self.fresh("home"))
        self._kinds = peer_kinds
        self._classes = {}

    def fresh(self, name):
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self._scratch))

    def run(self, *command, cwd=None, poll=None):
        return timed(command, cwd or self._scratch, self.env, poll)

    def median(self, measure):
        return median(measure, self.sizes.repeats)

    def check(self, *command, files=students.files, folder=None):
        """The seconds that a command which prints a result takes on new work."""
        run = self.run(*command, cwd=write(folder or self.fresh("work"), files()))
        require_passed(run.output)
        return run.seconds

    def median_run(self, grade):
        runs = sorted((grade() for _ in range(self.sizes.class_repeats)), key=lambda run: run.seconds)
        return runs[len(runs) // 2]

    def grade(self, source, *options, out=None, poll=None):
        """Grade for the marks alone. fixes.py measures the search for faulty lines."""
        out = out or self.fresh("marks")
        command = "bellmark", "grade", source, "--out", out, "--jobs", JOBS, "--marks-only", *options
        run = self.run(*command, poll=poll)
        return Graded(source, out, run.seconds, run.cpu, run.own_cpu)

    def grade_right_class(self, size, *options, poll=None, work=lambda index: students.files()):
        """New students into a new gradebook, so with new hidden cases."""
        students.make_class(source := self.fresh("class"), size, work)
        graded = self.grade(source, *options, poll=poll)
        require_marks(graded.out, size)
        return graded

    def usual_class(self, assignment):
        """The median run."""
        if assignment not in self._classes:
            self.grade_right_class(JOBS, "--assignment", assignment)
            self._classes[assignment] = self.median_run(
                lambda: self.grade_right_class(self.sizes.students, "--assignment", assignment)
            )
        return self._classes[assignment]

    def class_size(self, peer):
        return self.sizes.notebooks if peer.notebooks else self.sizes.students

    @cached_property
    def peers(self):
        return [kind(self.fresh) for kind in self._kinds]

    @cached_property
    def peer_rates(self):
        """Submissions a second."""
        rates = {}
        for peer in self.peers:
            peer.grade(1)
            rates[peer.name] = self.class_size(peer) / peer.grade(self.class_size(peer))
        return rates

    @cached_property
    def peer_checks(self):
        """Seconds for one submission."""
        return {
            peer.name: median(lambda peer=peer: peer.grade(1), 1 if peer.notebooks else self.sizes.repeats)
            for peer in self.peers
        }


def require_passed(text):
    result = json.loads(text)
    statuses = [exercise["status"] for exercise in result["exercises"]]
    require(statuses == ["passed"] * len(students.HOMES), f"right work did not pass: {text}")


def require_marks(out, size, hanging=()):
    """Everyone passed everything, except that the `hanging` students timed out in q_update."""
    with (out / "grades.csv").open(encoding="utf-8-sig") as file:
        listed = len(list(csv.DictReader(file)))
    results = [json.loads(path.read_bytes()) for path in (out / "results").glob("*.json")]
    require(listed == len(results) == size, f"{listed} rows and {len(results)} results for {size} students")
    for result in results:
        lost = {each["name"]: each["status"] for each in result["exercises"] if each["status"] != "passed"}
        expected = {"q_update": "timed_out"} if result["student"] in hanging else {}
        require(result["exercises"] and lost == expected, f"unexpected marks: {result}")


def duration(seconds):
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"
