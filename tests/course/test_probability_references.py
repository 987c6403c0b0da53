"""The references of probability.py against exact arithmetic, on the graders' own cases, and the ghost's sensor."""

import functools
import itertools
import math
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import pytest

from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.build import add_hidden, build_suite
from bellmark.exercise.choice import Choice
from bellmark_exercises.worlds import ghost
from bellmark_solutions import probability

pytestmark = pytest.mark.fast


@functools.cache
def assignment():
    return read_assignment(Choice("probability"))


def cases(name):
    (exercise,) = add_hidden(build_suite(assignment(), [name]), assignment(), 1).exercises
    assert exercise.public and exercise.hidden, exercise.error
    return exercise.public + exercise.hidden


def totals(joint, variables, names):
    """The exact probability of each combination of the named variables' values."""
    found = defaultdict(Fraction)
    for index, p in np.ndenumerate(joint):
        found[tuple(index[variables.index(name)] for name in names)] += Fraction(p)
    return found


def as_table(entries):
    table = np.zeros([1 + max(axis) for axis in zip(*entries)])
    for index, p in entries.items():
        table[index] = p
    return table


def normalised(weights):
    total = sum(weights.values())
    if not total:
        raise ValueError
    return as_table({index: weight / total for index, weight in weights.items()})


def fit(row, observations):
    return math.prod((Fraction(row[o]) ** n for o, n in Counter(observations).items()), start=Fraction(1))


def is_distribution(values):
    gap = abs(sum(map(Fraction, values.flat)) - 1)
    assert gap <= 1e-12 or gap >= 1e-4, "the task promises a clear answer"
    return min(values.flat) >= 0 and gap <= 1e-12


def event_probability(joint, a, b):
    return float(sum(Fraction(p) for p, in_a, in_b in zip(joint.flat, a.flat, b.flat) if in_a or in_b))


def total_probability(prior, conditional):
    return float(sum(Fraction(p) * Fraction(q) for p, q in zip(prior, conditional)))


def chain_rule(conditionals):
    outcomes = np.ndindex(conditionals[-1].shape)
    return as_table({x: math.prod(Fraction(t[x[: i + 1]]) for i, t in enumerate(conditionals)) for x in outcomes})


def marginalize(joint, variables, keep):
    return as_table(totals(joint, variables, keep))


def condition(joint, variables, query, evidence):
    both, n = totals(joint, variables, [*query, *evidence]), len(query)
    return normalised({index[:n]: p for index, p in both.items() if index[n:] == tuple(evidence.values())})


def independent(joint, variables, x, y, given):
    xyz, xz, yz, z = (totals(joint, variables, [*names, *given]) for names in ([x, y], [x], [y], []))
    gap = max(
        abs(p / z[(*k,)] - xz[(i, *k)] * yz[(j, *k)] / z[(*k,)] ** 2) for (i, j, *k), p in xyz.items() if z[(*k,)]
    )
    assert gap <= 1e-12 or gap >= 1e-4, "the task promises a clear answer"
    assert all(p == 0 or p >= 0.001 for p in z.values())
    return gap <= 1e-12


def bayes_posterior(prior, likelihood, observations):
    return normalised({(i,): Fraction(p) * fit(likelihood[i], observations) for i, p in enumerate(prior)})


def log_likelihood(likelihood, observations):
    fits = [fit(row, observations) for row in likelihood]
    return np.array([math.log(p.numerator) - math.log(p.denominator) if p else -math.inf for p in fits])


def ghost_belief(prior, sensor, readings):
    weights = {square: Fraction(p) for square, p in np.ndenumerate(prior)}
    for (r, c), (row, column, colour) in itertools.product(weights, readings):
        weights[r, c] *= Fraction(sensor[min(abs(r - row) + abs(c - column), len(sensor) - 1), colour])
    return normalised(weights)


EXACT = [
    is_distribution, event_probability, total_probability, chain_rule, marginalize, condition, independent,
    bayes_posterior, log_likelihood, ghost_belief,
]  # fmt: skip


@pytest.mark.parametrize("exact", EXACT, ids=lambda exact: exact.__name__)
def test_expected_answers_agree_with_exact_arithmetic(exact):
    for case in cases(exact.__name__):
        if case.raises:
            with pytest.raises(ValueError):
                exact(**case.args)
        else:
            want = np.asarray(exact(**case.args), dtype=float)
            assert np.shape(case.expected) == want.shape
            np.testing.assert_allclose(np.asarray(case.expected, dtype=float), want, rtol=1e-9, atol=1e-12)


def test_the_allowed_hypotheses_are_exactly_the_most_probable():
    ties = 0
    for case in cases("map_hypothesis"):
        posterior = bayes_posterior(**case.args)
        assert case.expected == np.flatnonzero(posterior >= posterior.max() * (1 - 1e-6)).tolist()
        ties += len(case.expected) > 1
    assert ties


@pytest.mark.parametrize("name", ["is_distribution", "independent"])
def test_each_group_of_a_yes_or_no_exercise_has_both_answers(name):
    answers = {(case.group, case.expected) for case in cases(name)}
    assert answers == set(itertools.product({group for group, _ in answers}, [True, False]))


def test_the_rules_that_the_task_names_reach_the_exact_area_with_room_to_spare():
    simpson = np.array([1, *[4, 2] * 499, 4, 1]) / 3
    for case in cases("interval_probability"):
        density, a, b = case.args["density"].make(), case.args["a"], case.args["b"]
        ends, width = np.linspace(a, b, 1001), (b - a) / 1000
        areas = [
            density(ends[1:] - width / 2).sum() * width,
            np.trapezoid(density(ends), dx=width),
            density(ends) @ simpson * width,
            probability.interval_probability(density, a, b),
        ]
        assert areas == pytest.approx([case.expected] * 4, abs=1e-5)


def test_the_sensor_is_the_one_of_the_lectures():
    likeliest = [ghost.COLOURS[colour] for colour in ghost.SENSOR.argmax(axis=1)]
    assert likeliest == ["red", "orange", "orange", "yellow", "yellow", "green"]
    assert ghost.SENSOR[3].tolist() == [0.05, 0.15, 0.5, 0.3]
    assert ghost.SENSOR.sum(axis=1) == pytest.approx(np.ones(6))


def test_probing_every_square_finds_the_ghost():
    rng = np.random.default_rng(0)
    readings = [ghost.probe((1, 7), square, rng) for square in [*np.ndindex(6, 10)] * 4]
    assert probability.ghost_belief(np.full((6, 10), 1 / 60), ghost.SENSOR, readings)[1, 7] > 0.99
