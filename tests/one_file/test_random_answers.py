"""A random function is judged by the distribution of its answers, whatever type they have."""

import datetime
import math
import random
from dataclasses import dataclass

import numpy as np
import pytest

from bellmark import Alike, Wrong, call
from bellmark.authoring.known import result_for
from bellmark.cases.case import Case, Outcome
from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.build import build_suite
from bellmark.exercise.choice import choose
from bellmark.judges.alike import _log_tail
from bellmark.values import wire
from support import write

CALLS = 300


@dataclass
class Point:
    x: float
    y: float


def noted(point):
    point.note = "an extra field"
    return point


def day(number):
    return datetime.datetime(2000, 1, 1) + datetime.timedelta(3000 * number)


def is_accepted(reference, student):
    """Judge one function by another. Each makes an answer of two uniform random numbers."""
    rng = random.Random(0)

    def answers(function, count):
        return wire.copied([function(rng.random(), rng.random()) for _ in range(count)])

    expected = wire.copied(Alike.summary(answers(reference, 200), answers(reference, Alike.sample_size(CALLS))))
    try:
        Alike().assess(Case("", call().repeated(CALLS), expected), Outcome(answers(student, CALLS)))
    except Wrong:
        return False
    return True


@pytest.mark.parametrize(
    ("reference", "right", "wrong"),
    [
        (lambda a, b: np.array([a, b]), lambda a, b: [b, 1 - a], lambda a, b: np.array([a, a])),
        (lambda a, b: [a, b], lambda a, b: np.array([b, a]), lambda a, b: np.array([[a], [b]])),
        (lambda a, b: (np.array([[a, b]]), 3), lambda a, b: [[(b, a)], 3.0], lambda a, b: (np.zeros((1, 2)), 3)),
        (lambda a, b: np.array([a, b]) < 0.5, lambda a, b: [a > 0.5, b > 0.5], lambda a, b: [a < 0.1, b < 0.5]),
        (Point, lambda a, b: noted(Point(b, a)), lambda a, b: Point(a, 2 * b)),
        (lambda a, b: {1: a, 10: b}, lambda a, b: {10.0: a, 1.0: b}, lambda a, b: [(1, a), (10, b)]),
        (lambda a, b: f"{a:.9f}", lambda a, b: f"{b:.9f}", lambda a, b: list(f"{a:.9f}")),
        (complex, lambda a, b: complex(b, a), lambda a, b: complex(a, 0)),
        (lambda a, b: day(a), lambda a, b: day(b), lambda a, b: day(a / 2)),
        (lambda a, b: 0.3 * (a < 0.5), lambda a, b: (0.1 + 0.2) * (b < 0.5), lambda a, b: 0.30001 * (a < 0.5)),
        (lambda a, b: [a, "x"], lambda a, b: (b, "x"), lambda a, b: [math.nan, 10**400]),
    ],
)
def test_answers_are_measured_by_what_they_hold(reference, right, wrong):
    assert is_accepted(reference, right)
    assert not is_accepted(reference, wrong)


def test_a_random_array_of_a_solution_file_is_judged(tmp_path):
    text = """import numpy as np
from bellmark import exercise
@exercise
def walk(is_long: bool, rng):
    return np.cumsum(rng.normal(size=3 + 9 * is_long))
"""
    suite = build_suite(read_assignment(choose(str(write(tmp_path, {"walks.py": text}) / "walks.py"))))

    def backwards(is_long, rng):
        return rng.standard_normal(3 + 9 * is_long)[::-1].cumsum().tolist()

    assert result_for(suite, backwards).status == "passed"
    assert result_for(suite, lambda is_long, rng: rng.normal(size=3 + 9 * is_long)).status != "passed"


def test_the_bound_on_a_tail_is_never_below_its_exact_chance():
    calls, sample = 10, 20
    for count, expected in np.ndindex(calls + 1, sample + 1):
        total = count + expected
        tail = range(count, total + 1) if count / calls >= expected / sample else range(count + 1)
        ways = sum(math.comb(calls, k) * math.comb(sample, total - k) for k in tail)
        assert math.exp(_log_tail(count, calls, expected, sample)) >= ways / math.comb(calls + sample, total) - 1e-12
