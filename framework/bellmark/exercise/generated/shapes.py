"""Finds the sizes that arguments must share, where their hints do not say: from the docstring, or from the reference.

NumPy stretches an axis of length 1 to fit any other, and a loop over one list ignores the rest of a longer one. So a
reference may accept shapes that the task never meant, and on which other right code fails.
"""

import inspect
import itertools
import re
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from bellmark.exercise.generated.inputs import Values
from bellmark.exercise.generated.promises.prose import Prose, number_in
from bellmark.values.drawing.annotations import Shape

# Two sizes must have been equal in this many inputs before that is taken for a rule.
ENOUGH_EVIDENCE = 20
SIZE = r"`?(?:[A-Za-z]\w*|\d+)`?"
# Between "by" or "x", a longer word is no size.
SHORT_SIZE = r"`?(?:[A-Za-z]|\d+|height|width|depth|rows|columns|cols|channels|batch|\w+_\w+)`?"
# A shape as prose has it: "(n, 3)", "(n,)", "n by d", "3x3", "length n", "has d entries" or "a 3-vector".
SHAPE = re.compile(
    rf"\((?P<commas>{SIZE},|{SIZE}(?:, ?{SIZE})+)\)"
    rf"|\b(?P<by>{SHORT_SIZE}(?:(?: by |-by-| [x×] ){SHORT_SIZE})+|[\dNMnm](?:[x×][\dNMnmkd])+)(?!\w)"
    r"|\blength[ -]`?(?P<length>[A-Za-z]|\d+)\b(?!`? ?[-+*])"
    r"|\b(?:has|of|with) (?P<entries>[A-Za-z]) (?:entries|elements|values)"
    r"|\b(?P<vector>\w)-vector"
    r"|\b(?:has|of|with) (?P<columns>two|three|four|\d) columns"
)


class Axis(NamedTuple):
    parameter: str
    position: int
    is_of_array: bool

    def size_in(self, values: Values) -> int | None:
        shape = _shape_of(values.get(self.parameter))
        return shape[self.position] if self.position < len(shape) else None

    def __str__(self) -> str:
        return f"{self.parameter}.shape[{self.position}]" if self.is_of_array else f"len({self.parameter})"


def with_stated_shapes(signature: inspect.Signature, task: str, examples: Sequence[Values]) -> inspect.Signature:
    """Add to the hints of arrays the shapes that a docstring states, where its examples agree."""
    arrays = [
        name
        for name, parameter in signature.parameters.items()
        if "Shape" not in repr(parameter.annotation)
        and (
            "ndarray" in repr(parameter.annotation) or any(isinstance(each.get(name), np.ndarray) for each in examples)
        )
    ]
    shapes: dict[str, list[str]] = {}
    for name, sizes in _stated_shapes(task, arrays):
        names_a_parameter = any(size in signature.parameters for size in sizes)
        if (
            name not in shapes
            and not names_a_parameter
            and all(_agree(shapes | {name: sizes}, each) for each in examples)
        ):
            shapes[name] = sizes

    def with_shape(parameter: inspect.Parameter) -> inspect.Parameter:
        if parameter.name not in shapes:
            return parameter
        shape = Shape(*(int(size) if size.isdigit() else size for size in shapes[parameter.name]))
        return parameter.replace(annotation=Annotated[parameter.annotation, shape])

    return signature.replace(parameters=list(map(with_shape, signature.parameters.values())))


def _stated_shapes(task: str, arrays: list[str]) -> list[tuple[str, list[str]]]:
    """Pair each written shape with the arrays named just after it, or else just before it."""
    if not arrays:
        return []
    name = rf"`?\b(?:{'|'.join(arrays)})\b`?"
    stated = []
    for sentence in Prose(task).sentences:
        start = 0
        for shape in SHAPE.finditer(sentence.text):
            before, start = sentence.text[start : shape.start()], shape.end()
            after = re.match(rf"(?: \w+){{0,2}} ({name})", sentence.text[start:])
            runs = re.findall(rf"{name}(?:(?:,| and|, and) {name})*", before)
            is_of_answer = re.search(r"\b(returns?|result|answer|output)\b", before, re.IGNORECASE) and not after
            is_a_limit = re.search(r"\b(least|most|than|up to|minimum|maximum)( of| size)? $", before)
            if is_of_answer or is_a_limit or re.search(r"\b(or|either|broadcast\w*)\b", sentence.text):
                continue
            named = after[1] if after else runs[-1] if runs else sentence.entry
            written = shape[shape.lastgroup or 0].replace("`", "")
            sizes = list(filter(None, re.split(r", ?| by |-by-| [x×] |(?<=^\w)[x×]|(?<=[x×]\w)[x×]", written)))
            if shape["columns"]:
                sizes = ["rows", str(number_in(written))]
            stated += [(each.strip("`"), sizes) for each in re.findall(name, named)]
    return stated


def _agree(shapes: dict[str, list[str]], values: Values) -> bool:
    """Say whether an example's arrays have the stated shapes, with one number for each named size."""
    numbers: dict[str, int] = {}
    for name in shapes.keys() & values.keys():
        actual = _shape_of(values[name])
        if values[name] is not None and len(actual) != len(shapes[name]):
            return False
        for size, number in zip(shapes[name], actual):
            if number != (int(size) if size.isdigit() else numbers.setdefault(size, number)):
                return False
    return True


def accidental_sizes(accepted: Sequence[Values], examples: Sequence[Values], refusals: int) -> list[str]:
    """Write a Python test for each two sizes that differ, in the `accepted` inputs, only by accident.

    Sizes that differ in one of the task's `examples` are meant to. `refusals` counts the inputs that raised an error.
    """
    first_input = accepted[0] if accepted else {}
    axes = [
        Axis(name, position, isinstance(value, np.ndarray))
        for name, value in first_input.items()
        for position in range(len(_shape_of(value)))
    ]
    may_be_one_sided = bool(examples) and refusals >= ENOUGH_EVIDENCE
    return [
        f"{first} == {second}"
        for first, second in itertools.combinations(axes, 2)
        if first.parameter != second.parameter
        and all(first.size_in(values) == second.size_in(values) for values in examples)
        and _differ_by_accident(first, second, accepted, may_be_one_sided)
    ]


def _differ_by_accident(first: Axis, second: Axis, accepted: Sequence[Values], may_be_one_sided: bool) -> bool:
    """Say whether two sizes differ only where one is stretched from 1 or, if one-sided, only in one direction."""
    sizes = [(first.size_in(values), second.size_in(values)) for values in accepted]
    pairs = [(one, other) for one, other in sizes if one is not None and other is not None]
    longer = [(one, other) for one, other in pairs if min(one, other) > 1]
    equal = sum(one == other for one, other in longer)
    if len(pairs) < len(sizes) or equal < ENOUGH_EVIDENCE or all(one == other for one, other in pairs):
        return False
    below = sum(one < other for one, other in longer)
    above = len(longer) - equal - below
    is_stretched = first.is_of_array and second.is_of_array and not below and not above
    return is_stretched or (may_be_one_sided and min(below, above) == 0)


def _shape_of(value: object) -> tuple[int, ...]:
    if isinstance(value, np.ndarray):
        return tuple(value.shape)
    return (len(value),) if isinstance(value, list) else ()
