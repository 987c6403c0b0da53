"""The rows that grade a class for its marks: rates beside the peers, and where the CPU time goes."""

import json
import time

import numpy as np

import students
from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.build import add_hidden, build_suite
from bellmark.exercise.choice import choose
from bellmark.values.kinds.results import Build
from bench import LIGHT, Line
from first_year import attempts
from peers import FirstYearGradescope
from timing import JOBS, ROOT, require

FIRST_YEAR = ROOT / "benchmarks/first_year/search.py"
SEED = 1
# The main process hands more of its work to others when it has many jobs, so its share is measured with these.
MANY_JOBS = 16
# Each makes one of the six exercises of `core` wrong.
SLIPS = [
    ("(0.0 if done else gamma * q[next_state].max())", "gamma * q[next_state].max()"),
    ("1 / (visits + 1)", "1 / (visits + 2)"),
    ("np.max(next_features @ weights)", "np.mean(next_features @ weights)"),
    ("range(joint.ndim), kept)", "range(joint.ndim), sorted(kept))"),
    (" + np.log(prior)", ""),
    ("if name in pair[0]]", "if name == pair[0][-1]]"),
]


def mixed(bench):
    yield from _first_year(bench, "made-up", attempts.made_up(bench.sizes.large))


def real(bench):
    if not bench.nus:
        yield Line("the real attempts at NUS question 1", "not measured: give --nus")
        return
    codes = attempts.real(bench.nus)
    require(codes, f"{bench.nus} has no question_1/code")
    yield from _first_year(bench, "real", codes)


def _first_year(bench, kind, codes):
    def grade(chosen, *options):
        students.make_class(source := bench.fresh("class"), len(chosen), lambda index: {"search.py": chosen[index]})
        return bench.grade(source, "--assignment", FIRST_YEAR, "--seed", SEED, *options)

    def rate_line(work, count, our_seconds, their_seconds):
        ours, theirs = count / our_seconds, count / their_seconds
        return Line(work, f"{ours:.1f}/s", f"gradescope-utils: {theirs:.1f}/s", ours / theirs, ("≥", 6))

    def cpu_each(chosen):
        return (grade(chosen).cpu - start_up) / len(chosen)

    grade(codes[:JOBS])  # builds the public cases, as writing the handout would have
    start_up = grade(codes[:JOBS]).cpu
    whole = bench.median_run(lambda: grade(codes))
    statuses = [result["exercises"][0]["status"] for result in _results(whole.out)]
    (exercise,) = _suite(FIRST_YEAR).exercises
    peer = FirstYearGradescope(bench.fresh, exercise)
    peer_seconds, peer_passes = peer.grade_each(codes)
    too_lenient = [i for i, status in enumerate(statuses) if status == "passed" and not peer_passes[i]]
    require(not too_lenient, f"Bellmark passed attempts that the peer failed: {too_lenient}")
    work = f"{len(codes):,} {kind} attempts at a first-year task, {statuses.count('passed'):,} of them right"
    yield rate_line(work, len(codes), whole.seconds, peer_seconds)

    ending = [code for code, status in zip(codes, statuses) if status != "timed_out"]
    if len(ending) < len(codes):
        work = f"the same, without the {len(codes) - len(ending)} that hang"
        ours = bench.median_run(lambda: grade(ending)).seconds
        yield rate_line(work, len(ending), ours, peer.grade_each(ending)[0])
    right = cpu_each([code for code, status in zip(codes, statuses) if status == "passed"])
    wrong = cpu_each([code for code, status in zip(codes, statuses) if status not in ("passed", "timed_out")])
    yield _wrong_line(f"a wrong {kind} attempt", wrong, right)
    yield _share_line(f"those {len(codes):,}", grade(codes, "--jobs", MANY_JOBS))


def light(bench):
    size = bench.sizes.students
    peer, theirs = max(bench.peer_rates.items(), key=lambda pair: pair[1])
    ours = size / bench.usual_class(LIGHT).seconds
    work = f"{size} right submissions, on the peers' light tests"
    yield Line(work, f"{ours:.1f}/s", f"{peer}: {theirs:.1f}/s", ours / theirs, ("≥", 4))


def core(bench):
    size, usual = bench.sizes.students, bench.usual_class("core")
    each, bare = usual.cpu / size, bench.median(_bare_run(_suite("core")))
    work = f"all CPU time for each of {size} right submissions to `core` ({size / usual.seconds:.1f}/s)"
    yield Line(work, _milliseconds(each), f"their own code, run bare: {_milliseconds(bare)}", each / bare, ("≤", 1.25))

    students.make_class(source := bench.fresh("class"), size, _with_a_slip)
    slipped = bench.grade(source, "--assignment", "core")
    failures = [[each["status"] != "passed" for each in result["exercises"]] for result in _results(slipped.out)]
    require(all(sum(failed) == 1 for failed in failures), "a slip did not cost exactly one exercise")
    yield _wrong_line("a submission to `core` with one exercise wrong", slipped.cpu / size, each)
    large = bench.grade_right_class(bench.sizes.large, "--assignment", "core", "--jobs", MANY_JOBS)
    yield _share_line(f"{bench.sizes.large:,} submissions to `core`", large)


def _with_a_slip(index):
    right, slip = SLIPS[index % len(SLIPS)]
    return {name: text.replace(right, slip) for name, text in students.files().items()}


def _bare_run(suite):
    """Return a function that gives the CPU seconds of the right functions on the suite's cases, with no grader."""
    functions = {"np": np}
    exec(students.SOURCE, functions)

    def seconds():
        calls = []
        for exercise in suite.exercises:
            for case in exercise.public + exercise.hidden:
                rng = np.random.default_rng(case.call.seed)
                arguments = [rng if isinstance(value, Build) else value for value in case.args.values()]
                calls += [(functions[exercise.name], arguments)] * (case.call.repeats or 1)
        start = time.process_time()
        for function, arguments in calls:
            try:  # noqa: SIM105  # a context manager would add to the time
                function(*arguments)
            except ValueError:
                pass
        return time.process_time() - start

    return seconds


def _suite(name):
    assignment = read_assignment(choose(str(name), ROOT))
    return add_hidden(build_suite(assignment, None, None), assignment, SEED)


def _results(out):
    return [json.loads(path.read_bytes()) for path in sorted((out / "results").glob("*.json"))]


def _wrong_line(work, wrong, right):
    compared = f"a right one: {_milliseconds(right)}"
    return Line(f"CPU time for {work}", _milliseconds(wrong), compared, wrong / right, ("≤", 1.3))


def _share_line(work, graded):
    compared = f"all processes: {graded.cpu:.1f} s"
    work = f"CPU time of the main process, start-up included, for {work}, with {MANY_JOBS} jobs"
    return Line(work, f"{graded.own_cpu:.1f} s", compared, graded.own_cpu / graded.cpu, ("≤", 0.04))


def _milliseconds(seconds):
    return f"{1000 * seconds:.1f} ms"
