"""Tries a judge with constant and damaged answers. None may pass, and none may crash it."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from bellmark.authoring.known import inputs_of, outcomes_of
from bellmark.cases.case import Case, Outcome, Raised
from bellmark.exercise.definition import Definition
from bellmark.exercise.suite import Exercise, Suite
from bellmark.intake.submission import Submission
from bellmark.marking.conclude import conclude
from bellmark.marking.verdict import judge
from bellmark.values import wire
from bellmark.values.kinds.objects import Opaque
from bellmark.values.show import source

CONSTANTS: list[Any] = [
    None, "", "0.5", b"x", True, False, 0, 1, -1, 0.5, 10**400, math.nan, math.inf, 1j, [], [[]], [None], ["a", "b"],
    [[1], [2, 3]], [10**400], {}, {"a": None}, [{}], np.zeros(0), np.full(2, math.nan), np.ones((2, 2, 2, 1, 1, 1, 1)),
    Opaque("object"),
]  # fmt: skip
# Ways of spoiling a right answer.
DAMAGE: dict[str, Callable[[Any], Any]] = {
    "wrapped in a list": lambda value: [value],
    "made of NaN": lambda value: _with_leaves(value, math.nan),
    "made of None": lambda value: _with_leaves(value, None),
    "made of text": lambda value: _with_leaves(value, "?"),
    "made of lists": lambda value: _with_leaves(value, [0, [1]]),
    "made of huge numbers": lambda value: _with_leaves(value, -(10**400)),
}


class RubbishTrial(NamedTuple):
    """Made-up outcomes, one for each case."""

    title: str
    outcomes: list[Outcome]
    # A constant must score 0. Anything else may earn part of the points.
    is_constant: bool = False


def rubbish_gaps(suite: Suite, definition: Definition) -> Iterator[str]:
    """Describe each trial that earns too much or crashes the judge."""
    exercise = _with_judged_mistakes_only(suite.exercises[0])
    cases = exercise.public or exercise.hidden
    right = outcomes_of(suite, definition.reference, cases)
    trials = [*_constant_answers(exercise, cases, right), *_damaged_answers(right), *_damaged_records(exercise, right)]
    for trial in trials:
        try:
            result = conclude(exercise, Submission(""), judge(exercise, cases, trial.outcomes))
        except Exception as error:
            yield f"The judge crashes on {trial.title}: {error!r}"
            continue
        if result.status == "passed" or (trial.is_constant and result.score):
            yield f"{result.score:g} points go to {trial.title}."


def _with_judged_mistakes_only(exercise: Exercise) -> Exercise:
    """Drop the known mistakes that are recognised without the judge. Matching them is slow, and changes no score."""
    judged = [mistake for mistake in exercise.mistakes if mistake.outcomes is None]
    return replace(exercise, mistake_data=wire.encode(judged))


def _constant_answers(exercise: Exercise, cases: list[Case], right: list[Outcome]) -> Iterator[RubbishTrial]:
    # With only one input, as for a variable, the right answer is itself a constant.
    if exercise.is_random or len(set(map(inputs_of, cases))) > 1:
        for outcome in _first_answer_every_time(cases[0], right[0]), *map(Outcome, CONSTANTS):
            yield RubbishTrial(f"the constant {source(outcome.value, 40)}", [outcome] * len(cases), is_constant=True)
    raising = Outcome(raised=Raised(["ValueError"], "", []))
    yield RubbishTrial("the constant exception ValueError", [raising] * len(cases), is_constant=True)


def _first_answer_every_time(case: Case, outcome: Outcome) -> Outcome:
    """A repeated call's value is the list of all its answers. A constant function gives one of them each time."""
    if case.call.repeats and type(outcome.value) is list:
        return replace(outcome, value=outcome.value[:1] * case.call.repeats)
    return outcome


def _damaged_answers(right: list[Outcome]) -> Iterator[RubbishTrial]:
    for name, damage in DAMAGE.items():
        yield RubbishTrial(f"answers {name}", [replace(outcome, value=damage(outcome.value)) for outcome in right])


def _damaged_records(exercise: Exercise, right: list[Outcome]) -> Iterator[RubbishTrial]:
    """Keep the answers right, and spoil what the worlds recorded. Only a course's own judge reads that."""
    if exercise.judge_class.startswith("bellmark.") or not any(outcome.records for outcome in right):
        return
    for value in CONSTANTS:
        outcomes = [replace(outcome, records=dict.fromkeys(outcome.records, value)) for outcome in right]
        yield RubbishTrial(f"the record {source(value, 40)}", outcomes)
    for name, damage in DAMAGE.items():
        yield RubbishTrial(f"records {name}", [_with_damaged_records(outcome, damage) for outcome in right])
    yield RubbishTrial("no record", [replace(outcome, records={}) for outcome in right])


def _with_damaged_records(outcome: Outcome, damage: Callable[[Any], Any]) -> Outcome:
    return replace(outcome, records={argument: damage(record) for argument, record in outcome.records.items()})


def _with_leaves(value: Any, leaf: Any) -> Any:
    """Copy the structure of a value, with `leaf` in the place of each innermost item."""
    if isinstance(value, np.ndarray):
        return _with_leaves(value.tolist(), leaf)
    if isinstance(value, dict) and value:
        return {key: _with_leaves(item, leaf) for key, item in value.items()}
    if isinstance(value, list | tuple) and value:
        return [_with_leaves(item, leaf) for item in value]
    return leaf
