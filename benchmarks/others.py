"""The other commands, which have no targets."""

import json
import sys

import students
from bellmark.exercise.plugins import Plugins
from bench import Line, duration, require_marks
from targets import report_and_exports
from timing import ROOT, require, write

sys.path.append(str(ROOT / "tests"))
from downloads import LMSS, make_download

# Runs a notebook's cells as a kernel does. Prints what the last one showed, then its seconds.
RUN_CELLS = """\
import json, sys, time
from IPython.core.interactiveshell import InteractiveShell
for cell in json.load(open(sys.argv[1]))["cells"]:
    start = time.perf_counter()
    InteractiveShell.instance().run_cell("".join(cell["source"]), store_history=True).raise_error()
print(time.perf_counter() - start)
"""


def commands(bench):
    def command(*arguments):
        """Each run is in a new folder."""
        return bench.run("bellmark", *arguments, cwd=bench.fresh("work")).seconds

    yield Line("`--help`", duration(bench.median(lambda: command("--help"))))
    for assignment in sorted({"core", "course"} & Plugins().offers("assignments").keys()):
        for name, *folder in ["list"], ["start", "new"], ["handout", "new"]:
            arguments = name, *folder, "--assignment", assignment
            yield Line(f"`{name}` of `{assignment}`", duration(bench.median(lambda a=arguments: command(*a))))
    yield Line("`verify` of `core`", duration(command("verify")))
    yield from report_and_exports(bench, bench.usual_class("core").out, bench.sizes.students)


def handout(bench):
    def pytest():
        run = bench.run("pytest", "-q", cwd=write(folder, students.files()))
        require(f"{len(students.HOMES)} passed" in run.output, run.output)
        return run.seconds

    bench.run("bellmark", "handout", folder := bench.fresh("handout"))
    seconds = bench.median(lambda: bench.check("python", "check.py", "--json", folder=folder))
    yield Line("`python check.py` in a handout", duration(seconds))
    yield Line("`pytest` in a handout", duration(bench.median(pytest)))


def notebook(bench):
    def answered():
        sources = [setup, "import numpy as np", *students.functions().values(), "check()"]
        return {path.name: students.notebook([students.cell(f"c{i}", text) for i, text in enumerate(sources)])}

    def in_a_cell():
        output = bench.run("python", "-c", RUN_CELLS, path, cwd=write(folder, answered())).output
        require("6 of 6 passed" in output, output)
        return float(output.splitlines()[-1])

    bench.run("bellmark", "handout", folder := bench.fresh("handout"), "--notebook")
    (path,) = folder.glob("*.ipynb")
    setup = next("".join(c["source"]) for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code")
    yield Line("`check()` in a notebook's cell", duration(bench.median(in_a_cell)))
    seconds = bench.median(lambda: bench.check("python", "check.py", "--json", files=answered, folder=folder))
    yield Line("`python check.py` on the saved notebook", duration(seconds))
    size = bench.sizes.students
    rate = size / bench.grade_right_class(size, work=lambda index: students.as_notebook()).seconds
    yield Line(f"a class of {size} notebooks, with `core`", f"{rate:.1f}/s")


def intake(bench):
    """Messy zips, graded on the cheapest exercise so that reading them is a large part of the time."""
    for lms in LMSS:
        times = {}
        for size in bench.sizes.large // 10, bench.sizes.large:
            make_download(source := bench.fresh(lms) / "download.zip", lms, size, lambda index: students.files())
            graded = bench.grade(source, "--only", "alpha_schedule")
            require_marks(graded.out, size)
            times[size] = graded.seconds
        (small, few), (large, many) = times.items()
        work = f"a {lms} download of {large:,}, `--only alpha_schedule`"
        yield Line(work, duration(many), f"{small:,}: {duration(few)}", many / few)
