"""Exact inference by enumeration."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call
from bellmark_exercises.pictures import reasoning
from bellmark_graders.bayes_nets import inference
from bellmark_graders.bayes_nets.inference import asked
from bellmark_graders.bayes_nets.networks import RAIN, add_traits, wired
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.bayes_nets import enumerate_query, variable_elimination

grader = Grader(
    enumerate_query,
    raises=[ValueError],
    builds_on=["joint_probability"],
    picture=reasoning.explaining_away,
    hints=[
        "`itertools.product` lists every combination of values of the unobserved variables.",
        "Each combination, with the evidence, is a full assignment. Add its probability to its query value's total.",
        "The totals sum to P(evidence). Divide by that, unless it is 0.",
    ],
)
mistake = Mistakes(grader, enumerate_query)
grader.example(call(RAIN, "Wet", {}), np.array([0.74, 0.26]))
grader.example(call(RAIN, "Rain", {"Wet": 1}), np.array([0.3077, 0.6923]), group="abduction")
add_traits(grader)
grader.equivalent("-= joint_probability", "the sign cancels in normalising")


@grader.cases("prediction")
def prediction(rng: Generator) -> Iterator[Call]:
    """Ask about an effect, given its causes."""
    network, (a, _, c) = wired(rng, [[], [0], [1]])
    yield from (call(network, c, evidence) for evidence in ({}, {a: 0}, {a: 1}))
    network, (a, _, _, d) = wired(rng, [[], [0], [0], [2, 1]], values=[2, 3])
    yield asked(rng, network, d, [a])


@grader.cases("abduction")
def abduction(rng: Generator) -> Iterator[Call]:
    """Ask about a cause, given its effects."""
    network, (a, _, c) = wired(rng, [[], [0], [1]], values=[3])
    yield from (call(network, a, {c: value}) for value in (0, 2))
    network, (a, b, c) = wired(rng, [[], [0], [0]])
    yield from (call(network, query, evidence) for query, evidence in [(a, {c: 0, b: 1}), (b, {c: 1})])


@grader.cases("explaining away")
def explaining_away(rng: Generator) -> Iterator[Call]:
    """Either cause makes the effect likely, so once the effect is known, each makes the other less so."""
    network, (a, b, effect, report) = wired(rng, [[], [], [1, 0], [2]])
    network[effect] = (b, a), np.array([[[0.95, 0.05], [0.3, 0.7]], [[0.2, 0.8], [0.1, 0.9]]])
    for evidence in {b: 1}, {effect: 1}, {effect: 1, b: 1}, {b: 0, effect: 1}, {report: 1, b: 1}:
        yield call(network, a, evidence)


grader.cases("any network", weight=2)(inference.small_networks)
grader.cases("impossible and unlikely evidence")(inference.unlikely_evidence)

VALUES = "range(_size(network, name))"
ADDED = "+= joint_probability(network, assignment)"

inference.add_mistakes(mistake)
mistake("max-for-sum", {ADDED: "= max(weights[assignment[query]], joint_probability(network, assignment))"})
mistake("assumes-two-values", {VALUES: "range(2)", "_size(network, query)": "2"})
mistake("assumes-two-values", {VALUES: f"{VALUES} if name == query else range(2)"})
mistake("assumes-two-values", {"_normalised(weights)": "_normalised(weights[:2])"})
mistake("others-not-summed", {VALUES: [f"{VALUES} if name == query else [{VALUES}[{place}]]" for place in (0, -1)]})
mistake("size-from-first-axis", {"shape[-1]": "shape[0]"})
grader.also_right(variable_elimination)
