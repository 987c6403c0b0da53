"""Promises that relate two numbers of a record, or several arguments."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bellmark.exercise.decorator import Condition
from bellmark.exercise.generated.preconditions import as_condition
from bellmark.exercise.generated.promises.places import (
    ARGUMENTS,
    Field,
    Parts,
    Place,
    field_text,
    fields_of,
    with_fields,
)
from bellmark.exercise.generated.promises.promise import Promise
from bellmark.exercise.generated.promises.ranges import COMPARISONS, MIRRORED
from bellmark.exercise.generated.promises.task import Task
from bellmark.values.drawing.scene import Scene

# Of two numbers with these names, the first is not the greater.
ENDS = [
    ("start", "end"), ("start", "stop"), ("start", "finish"), ("begin", "end"), ("low", "high"), ("lo", "hi"),
    ("lower", "upper"), ("min", "max"), ("minimum", "maximum"), ("opens", "closes"),
]  # fmt: skip
TERM = r"(?:len\(\w+\)|\w+)(?: ?[-+] ?\d+)?"
# A chain of comparisons in Python, such as "1 <= k <= len(items)".
CHAIN = rf"{TERM}(?: ?(?:[<>]=?|!=) ?{TERM})+(?![(\[])"
# A number that does not exceed a length, as in "`k` is no larger than the length of `items`".
WITHIN_A_LENGTH = (
    r"(?:at most|(?:no|not|never) (?:longer|larger|greater|more|bigger|wider) than|(?:not|never) exceeds?"
    r"|between [01] and) (?:the (?:length|size|number) of )?(?:the )?(`?\w+`?)"
)
WHOLE_NOUN = r"list|array|sequence|string|text|input|data|items|elements|values|entries"
DIFFERENT = r"`?(\w+)`? and `?(\w+)`? (?:differ|(?:are|must be|will be) (?:always |two )?(?:different|distinct))"


@dataclass(frozen=True)
class Below(Promise):
    """One field of a record is less than another, or no greater."""

    first: Field
    second: Field
    is_strict: bool

    def fits(self, value: Any, parts: Parts) -> bool:
        fields = fields_of(value)
        if fields.get(self.first) is None or fields.get(self.second) is None:
            return True
        low, high = fields[self.first], fields[self.second]
        return bool(low < high if self.is_strict else low <= high)

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        low, high = fields_of(value)[self.second], fields_of(value)[self.first]
        if type(low) is not type(high):
            return value
        return with_fields(value, {self.first: low, self.second: high + 1 if low == high else high})

    def __str__(self) -> str:
        within = "" if self.place == ARGUMENTS else f"in {self.place}, "
        comparison = "less than" if self.is_strict else "at most"
        return f"{within}{field_text(self.first)} is {comparison} {field_text(self.second)}"


@dataclass(frozen=True)
class Formula(Promise):
    """A comparison that the prose writes in Python, such as "k <= len(items)"."""

    text: str
    names: tuple[str, ...]
    condition: Condition

    def fits(self, value: Any, parts: Parts) -> bool:
        is_left_to_default = any(name not in value for name in self.names)
        return is_left_to_default or bool(self.condition(**{name: value[name] for name in self.names}))

    def __str__(self) -> str:
        return f"`{self.text}`"


def comparisons_in(task: Task) -> Iterator[Promise]:
    """Order two numbers as the task says, or as their names suggest."""
    for record in [ARGUMENTS, *task.places("record")]:
        for (first, low), (second, high) in itertools.permutations(numbers_of(task, record).items(), 2):
            names = list(itertools.product(task.names_of(low), task.names_of(high)))
            stated = [operator for pair in names for operator in _stated_comparisons(task, *pair)]
            if stated:
                yield Below(record, first, second, is_strict="<" in stated)
            elif task.may_guess and any(_are_ends(*pair) for pair in names) and not _allows_any_order(task, names):
                is_strict = record != ARGUMENTS and not task.prose.says(r"inclu|closed|empty|zero|both ends|instant")
                is_shown = all(map(Below(record, first, second, is_strict).holds, task.examples))
                yield Below(record, first, second, is_strict and is_shown)
    yield from _ordered_pairs(task)


def _ordered_pairs(task: Task) -> Iterator[Promise]:
    """Order the rows of two numbers that stand for intervals, if the task compares their ends or names them."""
    ends = "|".join(f"{low} ?(<=?) ?{high}" for low, high in [*ENDS, ("first", "last")])
    stated = [phrase.match[phrase.match.lastindex or 0] for phrase in task.prose.statements(ends)]
    is_suggested = task.may_guess and task.prose.says(r"intervals?\b|start, (end|stop)")
    for place in task.places("sequence") if stated or is_suggested else ():
        rows = task.shown(place)
        if place.depth and rows and all(len(row) == 2 and type(row[0]) in (int, float) for row in rows):
            yield Below(place, 0, 1, is_strict="<" in stated)


def formulas_in(task: Task) -> Iterator[Promise]:
    """Find the comparisons of arguments that are more than a range, or an order of two numbers."""
    parameters = list(dict.fromkeys(each.parameter for each in task.places("number", "text", "sequence", "mapping")))
    for phrase in task.prose.statements(CHAIN):
        text = phrase.match[0]
        condition = as_condition(text, parameters, {}) if re.search(r"len\(|!=|[-+] ?\d", text) else None
        if condition:
            names = tuple(name for name in parameters if name in re.findall(r"\w+", text))
            yield Formula(ARGUMENTS, text, names, condition)
    yield from _within_lengths(task, parameters)
    scalars = [place.parameter for place in task.places("number", "text") if place.is_argument]
    for phrase in task.prose.statements(DIFFERENT):
        first, second = phrase.match[1], phrase.match[2]
        if first in scalars and second in scalars and (condition := as_condition(f"{first} != {second}", scalars, {})):
            yield Formula(ARGUMENTS, f"{first} != {second}", (first, second), condition)


def _within_lengths(task: Task, parameters: list[str]) -> Iterator[Promise]:
    counts = [place for place in task.places("number") if place.is_argument and type(task.typical(place)[0]) is int]
    sized = [place for place in task.places("sequence", "text") if place.is_argument]
    for phrase in task.prose.statements(WITHIN_A_LENGTH):
        is_the_only_one = len(sized) == 1 and re.fullmatch(WHOLE_NOUN, phrase.match[1])
        wholes = sized if is_the_only_one else task.mentioned_in(phrase.match[1], sized)
        for (count, _), whole in itertools.product(task.named(phrase, counts), wholes):
            text = f"{count.parameter} <= len({whole.parameter})"
            if condition := as_condition(text, parameters, {}):
                yield Formula(ARGUMENTS, text, (count.parameter, whole.parameter), condition)


def numbers_of(task: Task, record: Place) -> dict[Field, Place]:
    """Find the fields of a record that are numbers."""
    numbers = [place for place in task.places("number") if place.depth == 0]
    if record == ARGUMENTS:
        return {place.parameter: place for place in numbers if place.is_argument}
    fields = {name for each in task.typical(record) for name in fields_of(each)}
    own = [place for place in numbers if place.parameter == record.parameter]
    return {place.field: place for place in own if place.field is not None and place.field in fields}


def _stated_comparisons(task: Task, low: str, high: str) -> Iterator[str]:
    """Find where the task puts one name below another, as in "`low` is less than `high`" or "start <= end"."""
    if not (task.prose.says(low) and task.prose.says(high)):
        return
    verb, article = r"s?`? (?:(?:is|are|be|must|will|always|comes) )*", r"(?:(?:the|its|it) )?`?"
    for operator, words in COMPARISONS.items():
        is_upward = operator.startswith("<")
        left, right = (low, high) if is_upward else (high, low)
        upward = operator if is_upward else MIRRORED[operator]
        if task.prose.statements(rf"{left}(?:{verb}(?:{words}) |`? ?{operator} ?){article}{right}s?"):
            yield upward
        if task.prose.statements(rf"{right}{verb}(?:no|not|never) (?:{words}) {article}{left}s?"):
            yield "<=" if upward == "<" else "<"


def _are_ends(low: str, high: str) -> bool:
    """Say whether two names differ only as the two ENDS of a range do, as `start_day` and `end_day` do."""

    def without(end: str, name: str) -> list[str]:
        return ["" if word == end else word for word in re.split(r"[_ ]", name.lower())]

    return low != high and any(without(first, low) == without(second, high) for first, second in ENDS)


def _allows_any_order(task: Task, names: list[tuple[str, str]]) -> bool:
    """Say whether the task compares two names in a condition, or speaks of ends that are the wrong way round."""
    either = "|".join(name for pair in names for name in pair)
    comparison = "|".join([*COMPARISONS.values(), "[<>]=?", "exceeds"])
    compares = rf"(if|when)\b[^.]*\b({either})`? (is )?({comparison}) (the |its )?`?({either})\b"
    return task.prose.says(rf"{compares}|either order|swap|revers|backward|wrap|midnight|downward|counts? down")
