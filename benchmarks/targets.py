"""The rows on a student's wait, on hangs, on grading again and on scale."""

import contextlib
import itertools
import json
import shutil
import subprocess
import time

import psutil

import students
from bellmark.errors import InputError
from bellmark.exercise.settings import Limits
from bellmark.gradebook import store
from bench import LIGHT, Line, duration, require_marks, require_passed
from timing import JOBS, require, write

# Between saves, as between a person's.
PAUSE_SECONDS = 0.15
# Reading the memory takes CPU time from the run that is being timed.
POLLS_FOR_A_READING = 10


def cold(bench):
    theirs = bench.peer_checks["pytest"]
    ours = bench.median(lambda: bench.check("bellmark", "check", "--json"))
    yield Line("a cold `check` of `core`", duration(ours), f"pytest: {duration(theirs)}", ours / theirs, ("≤", 1))

    ours = bench.median(lambda: bench.check("bellmark", "check", "--json", "--assignment", LIGHT))
    work = "a cold `check` on the light tests, as pytest has"
    yield Line(work, duration(ours), f"pytest: {duration(theirs)}", ours / theirs, ("≤", 1))

    def first_ever():
        return bench.check("env", f"XDG_CACHE_HOME={bench.fresh('cache')}", "bellmark", "check", "--json")

    yield Line("the first `check` after installing, which builds the cases", duration(bench.median(first_ever)))


def save(bench):
    def feedback(first_line):
        time.sleep(PAUSE_SECONDS)
        start = time.perf_counter()
        write(folder, {"q_learning.py": students.files(first_line)["q_learning.py"]})
        return watch.stdout.readline(), time.perf_counter() - start

    def spoil():
        result, seconds = feedback("done = False")
        require(json.loads(result)["exercises"][0]["mistake"], f"the mistake was not named: {result}")
        require_passed(feedback("pass")[0])
        return seconds

    def mend():
        feedback("done = False")
        result, seconds = feedback("pass")
        require_passed(result)
        return seconds

    peer, theirs = min(bench.peer_checks.items(), key=lambda pair: pair[1])
    folder, command = write(bench.fresh("work"), students.files()), ["bellmark", "check", "--watch", "--json"]
    with subprocess.Popen(
        command, cwd=folder, env=bench.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as watch:
        try:
            require_passed(watch.stdout.readline())
            times = {"right": bench.median(mend), "with a mistake": bench.median(spoil)}
        finally:
            watch.terminate()
    for kind, ours in times.items():
        work = f"feedback after saving `q_learning.py`, {kind}"
        yield Line(work, duration(ours), f"{peer}, cold: {duration(theirs)}", ours / theirs, ("≤", 0.33))


def hangs(bench):
    def work(index):
        return students.files("pass" if index % 10 else "while True: pass")

    def note_arrivals(pid, seconds):
        with contextlib.suppress(InputError), store.reading(out) as book:  # at first there is no gradebook
            while waiting and book.marks(waiting[-1]).latest:
                waiting.pop()
                arrivals.append(seconds)

    size, limit, clean = bench.sizes.students, Limits().seconds, bench.usual_class("core").seconds
    source, out = bench.fresh("class"), bench.fresh("marks")
    names = [folder.name for folder in students.make_class(source, size, work)]
    hanging = names[::10]
    waiting, arrivals = [name for name in reversed(names) if name not in hanging], []
    whole = bench.grade(source, out=out, poll=note_arrivals).seconds
    require_marks(out, size, hanging)
    others = whole if waiting else arrivals[-1]
    each = (whole - clean) * min(JOBS, len(hanging)) / len(hanging)
    work_done = f"one in ten of {size} hangs: the others have their marks"
    bound = f"a class with no hang, plus one limit: {duration(clean + limit)}"
    yield Line(work_done, duration(others), bound, others / (clean + limit), ("≤", 1))
    measured = f"{duration(each)}, of {duration(whole)} in all"
    yield Line("what one hang costs a core", measured, f"its limit: {duration(limit)}", each / limit, ("≤", 1.1))


def rerun(bench):
    first = bench.usual_class("core")
    again = bench.median(lambda: bench.grade(first.source, "--assignment", "core", out=first.out).seconds)
    require_marks(first.out, bench.sizes.students)
    compared = f"the first run: {duration(first.seconds)}"
    yield Line("grading again, with nothing changed", duration(again), compared, again / first.seconds, ("≤", 0.1))


def scale(bench):
    def note_peak(pid, seconds):
        """Add up all the processes, with each shared page counted once."""
        if next(polls) % POLLS_FOR_A_READING == 0:
            with contextlib.suppress(psutil.Error):
                main = psutil.Process(pid)
                peaks.append(sum(_memory(process) for process in [main, *main.children(recursive=True)]))

    polls = itertools.count()
    peaks, large, huge = [], bench.sizes.large, bench.sizes.huge
    bench.grade_right_class(JOBS, "--assignment", LIGHT)
    runs = {size: bench.grade_right_class(size, "--assignment", LIGHT, poll=note_peak) for size in (large, huge)}
    few, many, megabytes = runs[large].seconds, runs[huge].seconds, max(peaks) / 1e6
    work = f"{huge:,} submissions, on the light tests"
    yield Line(work, duration(many), f"{large:,}: {duration(few)}", many / few, ("≤", 11))
    yield Line(
        "the peak memory of all the grader's processes together",
        f"{megabytes:.0f} MB",
        "300 MB",
        megabytes / 300,
        ("≤", 1),
    )
    for size, run in runs.items():
        yield from report_and_exports(bench, run.out, size)


def _memory(process):
    try:
        return process.memory_full_info().pss
    except psutil.Error:  # a student's child has just ended
        return 0


def report_and_exports(bench, out, size):
    yield Line(f"`report` of {size:,}", duration(bench.run("bellmark", "report", out).seconds))
    yield _opening(bench, out / "report/index.html")
    rows = "".join(f"Student {index},{index},s{index:05},s{index:05},A,\n" for index in range(size))
    head = "Student,ID,SIS User ID,SIS Login ID,Section,Work (1)\nPoints Possible,,,,,60\n"
    canvas = "--gradebook", write(bench.fresh("lms"), {"canvas.csv": head + rows}) / "canvas.csv", "--column", "Work"
    times = []
    for name, options in {"csv": (), "junit": (), "canvas": canvas}.items():
        to = bench.fresh("export") / "marks"
        seconds = bench.run("bellmark", "export", out, "--format", name, "--to", to, *options).seconds
        require(f"s{size - 1:05}" in to.read_text(), f"the {name} export lacks the last student")
        times.append(f"{name} {duration(seconds)}")
    yield Line(f"`export` of {size:,}", ", ".join(times))


def _opening(bench, page):
    def draw(address):
        folder = bench.fresh("browser")
        options = "--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}"
        seconds = bench.run(browser, *options, f"--screenshot={folder}/page.png", address).seconds
        require((folder / "page.png").exists(), f"the browser did not draw {address}")
        return seconds

    work = f"starting Chromium and drawing that report ({page.stat().st_size / 1e6:.1f} MB)"
    if not (browser := shutil.which("chromium")):
        return Line(work, "not measured: no `chromium`")
    blank = min(draw("about:blank") for _ in range(2))
    return Line(work, duration(draw(page.as_uri())), f"a blank page: {duration(blank)}")
