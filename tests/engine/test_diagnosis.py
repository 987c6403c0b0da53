"""Diagnosis names a mistake only when the student's answers bear it out."""

import math

import numpy as np
import pytest

from bellmark import Close, Sampled, Tolerance, call
from bellmark.cases.case import Case, Outcome, Raised
from bellmark.cases.observed import Observed
from bellmark.exercise.settings import Limits
from bellmark.exercise.suite import Exercise, KnownMistake
from bellmark.marking.diagnose import common_trait, diagnose
from bellmark.marking.verdict import judge
from bellmark.values import wire
from bellmark.values.kinds.printouts import Printout

pytestmark = pytest.mark.fast

# The task is to square a number.
INPUTS = range(3, 23)
CASES = [Case("all", call(n), n * n, traits=["`n` is odd" if n % 2 else "`n` is even"]) for n in INPUTS]


def exercise_with(*mistakes, judge=Close, **observed):
    exercise = Exercise("square", "hw.py", "", 10, Limits(), Tolerance(), groups={"all": 1})
    exercise.judge_class = f"{judge.__module__}:{judge.__name__}"
    exercise.mistake_data, exercise.observed = wire.encode(list(mistakes)), Observed(**observed)
    return exercise


def outcome_of(function, n):
    try:
        return Outcome(function(n))
    except Exception as error:
        return Outcome(raised=Raised([cls.__name__ for cls in type(error).__mro__], str(error), []))


def outcomes_of(function):
    return [outcome_of(function, n) for n in INPUTS]


def known(name, function):
    return KnownMistake(name, "Advice.", outcomes_of(function))


def named(exercise, outcomes, cases=CASES):
    return [mistake.name for mistake in diagnose(exercise, judge(exercise, cases, outcomes))]


DOUBLES, CUBES = known("doubles", lambda n: 2 * n), known("cubes", lambda n: n**3)


@pytest.mark.parametrize(
    ("student", "names"),
    [
        pytest.param(lambda n: n * n, [], id="right"),
        pytest.param(lambda n: n + n, ["doubles"], id="the same answers"),
        pytest.param(lambda n: 2.0000000001 * n, ["doubles"], id="the same within the tolerance"),
        pytest.param(lambda n: n * n + 1, [], id="another mistake"),
        pytest.param(lambda n: 0 if n < 6 else 2 * n, ["doubles"], id="3 of 20 unexplained"),
        pytest.param(lambda n: 0 if n < 7 else 2 * n, [], id="4 of 20 unexplained"),
        pytest.param(lambda n: n * n if n == 9 else 2 * n, [], id="right once where the mistake is wrong"),
        pytest.param(lambda n: 1 // 0 if n < 12 else 2 * n, ["doubles"], id="9 of 20 crash"),
        pytest.param(lambda n: 1 // 0 if n < 13 else 2 * n, [], id="10 of 20 crash"),
        pytest.param(lambda n: None, ["returns-nothing"], id="no return"),
        pytest.param(lambda n: None if n > 3 else 9, [], id="one return"),
        pytest.param(lambda n: bool(np.ones(n)), ["array-as-condition"], id="array as condition"),
    ],
)
def test_a_mistake_is_named_by_its_answers(student, names):
    assert named(exercise_with(DOUBLES, CUBES), outcomes_of(student)) == names


def test_mistakes_that_fit_equally_are_each_named_once_and_an_exact_fit_beats_a_near_one():
    nearly = known("nearly", lambda n: 0 if n == 3 else 2 * n)
    exercise = exercise_with(nearly, DOUBLES, DOUBLES, known("adds", lambda n: n + n))
    assert named(exercise, outcomes_of(lambda n: 2 * n)) == ["doubles", "adds"]


def test_crashing_everywhere_is_no_evidence_unless_the_exception_is_the_symptom():
    outcomes, crashes_too = outcomes_of(lambda n: n[0]), known("crashes-too", lambda n: len(n))
    assert named(exercise_with(crashes_too), outcomes) == []
    indexes = KnownMistake("indexes", "Advice.", symptom="TypeError: .* not subscriptable")
    assert named(exercise_with(crashes_too, indexes), outcomes) == ["indexes"]


def test_dividing_by_zero_is_one_mistake_in_python_and_in_numpy():
    exercise = exercise_with(known("divides", lambda n: math.nan if n % 2 else n * n))
    assert named(exercise, outcomes_of(lambda n: 0 / 0 if n % 2 else n * n)) == ["divides"]
    assert named(exercise, outcomes_of(lambda n: [][0] if n % 2 else n * n)) == []


def test_a_changed_argument_is_named_only_if_the_values_are_right():
    outcomes = [Outcome(n * n, changed=["n"]) for n in INPUTS]
    assert named(exercise_with(DOUBLES), outcomes) == ["changes-arguments"]
    assert named(exercise_with(DOUBLES), [Outcome(0), *outcomes[1:]]) == []


def test_never_printing_and_never_changing_the_argument_are_named():
    printing, cases = exercise_with(result=False, output=True), [Case("all", call(), Printout("9"))]
    assert named(printing, [Outcome(Printout.of([]))], cases) == ["prints-nothing"]
    assert named(printing, [Outcome(Printout("8"))], cases) == []
    in_place, cases = exercise_with(result=False, arguments=["items"]), [Case("all", call(items=[2, 1]), [1, 2])]
    assert named(in_place, [Outcome([2, 1])], cases) == ["not-in-place"]
    assert named(in_place, [Outcome([2, 2])], cases) == []


@pytest.mark.parametrize(("probs", "names"), [([0.8, 0.2], []), ([0.2, 0.8], ["swapped"]), ([0.5, 0.5], [])])
def test_a_random_mistake_is_named_by_its_distribution(probs, names):
    swapped = KnownMistake("swapped", "Advice.", expected=[Sampled.law([0.2, 0.8], 1000)])
    cases = [Case("all", call(), Sampled.law([0.8, 0.2], 1000))]
    draws = np.random.default_rng(0).choice(2, 1000, p=probs)
    assert named(exercise_with(swapped, judge=Sampled), [Outcome(draws)], cases) == names


@pytest.mark.parametrize(
    ("failing", "trait"),
    [
        pytest.param(INPUTS[::2], "`n` is odd", id="all odd"),
        pytest.param(INPUTS[2::2], "`n` is odd", id="nearly all odd"),
        pytest.param([3, 5], None, id="most odd ones pass"),
        pytest.param([*INPUTS[::2], 4], None, id="an even one fails too"),
        pytest.param(INPUTS, None, id="all fail"),
    ],
)
def test_a_common_trait_must_set_the_failing_cases_apart(failing, trait):
    outcomes = outcomes_of(lambda n: 0 if n in failing else n * n)
    assert common_trait(judge(exercise_with(), CASES, outcomes)) == trait
