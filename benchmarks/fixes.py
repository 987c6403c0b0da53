"""Measures the search for faulty lines on work from outside. docs/faulty-lines.md has the figures.

python benchmarks/fixes.py attempts ASSIGNMENT CLASS
    CLASS has a folder for each wrong attempt. Gives the share that get a fix of at most three lines, the CPU time of
    the search, and the share of the fixes that pass under another seed.
python benchmarks/fixes.py slips ASSIGNMENT CLASS LINES.json
    CLASS has a folder for each one-line slip. LINES.json lists the `id`, `exercise` and `line` of each. Gives how
    many are located at that line, and at another.
"""

import json
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bellmark.gradebook import store
from bellmark.gradebook.records import Mark


def bellmark(*args: object) -> float:
    """Run a command, and return its CPU seconds. These include its children's, since it waits for each of them."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "bellmark", *map(str, args)], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def marks_in(folder: Path) -> dict[str, dict[str, Mark]]:
    with store.reading(folder) as book:
        return {student: book.marks(student).latest for student in book.students()}


def search(assignment: str, source: str, out: Path) -> float:
    """Mark a class, and return the CPU seconds of a second run, which has only the search left to do."""
    command = "grade", source, "--assignment", assignment, "--out", out, "--seed", 1
    bellmark(*command, "--marks-only")
    return bellmark(*command)


def lines_changed(mark: Mark) -> int:
    """Count the lines that a mark's fix replaces, adds or removes."""
    replacements = mark.fix.replacements if mark.fix else []
    return sum(max(each.last - each.first + 1, each.text.count("\n")) for each in replacements)


def attempts(scratch: Path, assignment: str, source: str) -> None:
    seconds = search(assignment, source, scratch / "marks")
    everyone = [list(marks.values()) for marks in marks_in(scratch / "marks").values()]
    searched = [marks for marks in everyone if any(mark.searched for mark in marks)]
    fixed = [marks for marks in searched if 0 < sum(map(lines_changed, marks)) <= 3]
    located = [marks for marks in fixed if any(mark.result.located for mark in marks)]

    bellmark("export", scratch / "marks", "--format", "fixes", "--to", scratch / "fixed")
    command = "grade", scratch / "fixed", "--assignment", assignment, "--out", scratch / "again", "--seed", 2
    bellmark(*command, "--marks-only")
    again = marks_in(scratch / "again").values()
    holding = [marks for marks in again if all(mark.result.status == "passed" for mark in marks.values())]

    print(f"{len(everyone)} attempts, {len(searched)} of them searched")
    print(f"{len(fixed)} with a fix of at most three lines, {len(located)} of which point the student to those lines")
    print(f"{seconds:.1f} CPU seconds, {seconds / len(everyone):.2f} for each attempt")
    print(f"{len(holding)} of {len(again)} fixes pass under another seed")


def slips(scratch: Path, assignment: str, source: str, listing: str) -> None:
    seconds = search(assignment, source, scratch / "marks")
    marks, counts = marks_in(scratch / "marks"), Counter[str]()
    for slip in json.loads(Path(listing).read_text("utf-8")):
        result = marks[slip["id"]][slip["exercise"]].result
        if result.located:
            outcome = "at the line" if result.line == slip["line"] else "at another line"
        else:
            outcome = "passed" if result.status == "passed" else "not located"
        counts[outcome] += 1
        if outcome != "at the line":
            print(f"{slip['id']}: {outcome}")
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()), f"in {seconds:.0f} CPU seconds")


if __name__ == "__main__":
    if sys.argv[1:2] not in (["attempts"], ["slips"]):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        {"attempts": attempts, "slips": slips}[sys.argv[1]](Path(folder), *sys.argv[2:])
