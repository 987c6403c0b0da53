"""Draws a group of cases from the hints of any function, for a grader that is written by hand."""

import inspect
from collections.abc import Callable, Iterator

import numpy as np

from bellmark.cases.call import Call
from bellmark.errors import GraderError
from bellmark.exercise.decorator import Conditions, as_conditions
from bellmark.exercise.generated.choosing import choose
from bellmark.exercise.generated.inputs import Context, Parameters
from bellmark.exercise.generated.search import InputSearch
from bellmark.values.drawing.dice import Dice
from bellmark.values.drawing.domain import InputClues


def declared_calls(
    hinted: Callable[..., object], requires: Conditions, count: int, rng: np.random.Generator
) -> Iterator[Call]:
    """Give `count` calls of several sizes, or as many as there are."""
    dice = Dice.seeded_by(rng)
    context = Context(InputClues(), getattr(inspect.unwrap(hinted), "__globals__", {}))
    parameters = Parameters(inspect.signature(hinted), as_conditions(requires), context)
    found = InputSearch(parameters, dice).run(count * 3 // 2, tries=200 * count)
    if not found.candidates:
        raise GraderError(f"no input for {hinted.__name__} met `requires`. Say more of it in the hints")
    return (candidate.call for candidate in choose(found.candidates, count, dice)[:count])
