"""Promises on sequences: their order, their sum, and that their items differ."""

import heapq
import itertools
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bellmark.exercise.generated.promises.places import (
    Field,
    Parts,
    Place,
    field_text,
    fields_of,
    items_of,
    with_fields,
    with_items,
)
from bellmark.exercise.generated.promises.promise import Promise
from bellmark.exercise.generated.promises.prose import Phrase
from bellmark.exercise.generated.promises.task import PLAIN_NOUN, Task
from bellmark.text import listed
from bellmark.values.drawing.containers import probabilities
from bellmark.values.drawing.scene import Scene

ORDERED = (
    r"sorted|(?:non-?)?(?:in|de)creasing|(?:a|de)scending|chronological(?:ly)?|ordered by"
    r"|in (?:(?:time|date|alphabetical) order|order(?= of))|(?:oldest|earliest|newest|smallest|largest) first"
)
# Items that are in order of time are sorted only if they hold a time. Prices that come oldest first are not.
BY_TIME = re.compile(r"chronological|in (time|date) order|(old|earli|new)est first", re.IGNORECASE)
TIME = re.compile(
    r"time|date|stamp|day|week|month|year|hour|minute|second|start|begin|arriv|depart|birth|born|when|due|tick"
    r"|(\b|_)(ts?|ages?|ms|at)\b",
    re.IGNORECASE,
)
UNORDERED = r"(?:any|no \w+|arbitrary|random) order|unsorted|unordered|(?:not|nobody)(?: \w+){0,2} sorted"
# Plain items that are "sorted by length" are not in their own order.
BY_COMPUTED_KEY = re.compile(r"[\w ]{0,24} by (?!(\w+ing )?(value|time|date))")
DESCENDING = re.compile(r"(?<!non-)(?<!non)decreasing|descending|non-?increasing|(newest|largest) first")
DISTINCT = r"distinct|unique|(?:all|are|have) different|(?:at most|only|exactly) once|strictly (?:in|de)creasing"
SUMS_TO_ONE = r"(?:sums?|summing|adds? up|adding up) to (?:1|one)(?:\.0)?|probability (?:vector|distribution)s?"
REPEATS = r"repeat(?:s|ed)?|duplicate[sd]?|twice|more than once|(?:the same|share an?|equal)(?= \w)"
# After "the same", these stand for all of a record, as does any plural.
WHOLE_RECORD = re.compile(r"(position|location|place|cell|square|point|spot|pair|edge|\w+[^s\W]s)\b")
# With one of these, names must differ only among the children of a node.
AMONG_SIBLINGS = re.compile(r"sibling|child|within|\b(in|of|under) (an?|each|any|one|the same)\b", re.IGNORECASE)
# A list with such a name has one record for each person.
PEOPLE = re.compile(r"people|roster|staff|(student|pupil|player|employee|member|patient|candidate|contestant|user)s")
# A field with no more values than this is a category, in which a list must repeat.
FEW_VALUES = 5


@dataclass(frozen=True)
class Distinct(Promise):
    """No two items are equal or, if `fields` are given, agree in all of those."""

    fields: tuple[Field, ...] = ()

    def fits(self, value: Any, parts: Parts) -> bool:
        return len(self._firsts(value)) == len(value)

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        items = items_of(value)
        if len(self.fields) == 1 and all(type(fields_of(item)[self.fields[0]]) is int for item in items):
            return with_items(value, list(_renumbered(items, self.fields[0])))
        return with_items(value, self._firsts(value))

    def __str__(self) -> str:
        if not self.fields:
            return f"{self.place} has no repeats"
        return f"no two items of {self.place} have the same {listed(map(field_text, self.fields))}"

    def _firsts(self, value: Any) -> list[Any]:
        firsts: dict[str, Any] = {}
        for item in items_of(value):
            key = [fields_of(item)[name] for name in self.fields] if self.fields else [item]
            firsts.setdefault(repr([part + 0.0 if type(part) in (int, float) else part for part in key]), item)
        return list(firsts.values())


class AllDistinct(Promise):
    """No number or name is twice in a tree or a table."""

    def fits(self, value: Any, parts: Parts) -> bool:
        return parts[self.place].count(value) == 1

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        parts[self.place].remove(value)  # so the last of equal values stays, for what may refer to it
        if isinstance(value, str):
            return value + "".join(scene.dice.pick(value or string.ascii_lowercase) for _ in range(3))
        return value + scene.dice.between(1, 100)

    def __str__(self) -> str:
        return f"{self.place} differs from the others"


def _renumbered(records: list[Any], field: Field) -> Iterator[Any]:
    """Raise each repeated number to the next that is free."""
    taken = set()
    for record in records:
        number = next(each for each in itertools.count(fields_of(record)[field]) if each not in taken)
        taken.add(number)
        yield with_fields(record, {field: number})


@dataclass(frozen=True)
class InOrder(Promise):
    """The items are sorted, as wholes or by one field."""

    field: Field | None
    is_descending: bool

    def fits(self, value: Any, parts: Parts) -> bool:
        keys = list(map(self._key, items_of(value)))
        return keys == sorted(keys, reverse=self.is_descending)

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        return with_items(value, sorted(items_of(value), key=self._key, reverse=self.is_descending))

    def __str__(self) -> str:
        by = "" if self.field is None else f" of {field_text(self.field)}"
        return f"{self.place} is in {'descending' if self.is_descending else 'ascending'} order{by}"

    def _key(self, item: Any) -> Any:
        return item if self.field is None else fields_of(item)[self.field]


@dataclass(frozen=True)
class Apart(Promise):
    """No two intervals overlap, though they may touch."""

    start: Field
    end: Field
    may_touch: bool

    def fits(self, value: Any, parts: Parts) -> bool:
        spans = sorted((fields_of(item)[self.start], fields_of(item)[self.end]) for item in items_of(value))
        return all(
            end < start or (self.may_touch and end == start) for (_, end), (start, _) in itertools.pairwise(spans)
        )

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        """Lay the intervals end to end, with small gaps, and keep their lengths."""
        items, moved = items_of(value), []
        at = min(fields_of(item)[self.start] for item in items)
        for item in items:
            length = fields_of(item)[self.end] - fields_of(item)[self.start]
            moved.append(with_fields(item, {self.start: at, self.end: at + length}))
            at += length + scene.dice.between(0 if self.may_touch else 1, 3)
        return with_items(value, scene.dice.shuffled(moved))

    def __str__(self) -> str:
        return f"the intervals in {self.place} do not {'overlap' if self.may_touch else 'overlap or touch'}"


@dataclass(frozen=True)
class Distribution(Promise):
    def fits(self, value: Any, parts: Parts) -> bool:
        numbers = list(value.values()) if isinstance(value, dict) else items_of(value)
        return bool(abs(sum(numbers) - 1) < 1e-9 and min(numbers) >= 0)

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        numbers = probabilities(len(value), scene)
        return dict(zip(value, numbers)) if isinstance(value, dict) else with_items(value, numbers)

    def __str__(self) -> str:
        return f"the numbers in {self.place} are not negative, and sum to 1"


@dataclass(frozen=True)
class Permutation(Promise):
    """The items are the numbers from `first` on, each once."""

    first: int

    def fits(self, value: Any, parts: Parts) -> bool:
        return sorted(items_of(value)) == list(range(self.first, self.first + len(value)))

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        return with_items(value, scene.dice.shuffled(range(self.first, self.first + len(value))))

    def __str__(self) -> str:
        return f"{self.place} is a permutation of the numbers from {self.first} on"


@dataclass(frozen=True)
class Heap(Promise):
    has_greatest_first: bool

    def fits(self, value: Any, parts: Parts) -> bool:
        pairs = [(value[(child - 1) // 2], value[child]) for child in range(1, len(value))]
        return all(parent >= child if self.has_greatest_first else parent <= child for parent, child in pairs)

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        sign = -1 if self.has_greatest_first else 1
        items = [sign * item for item in value]
        heapq.heapify(items)
        return [sign * item for item in items]

    def __str__(self) -> str:
        return f"{self.place} is a {'max' if self.has_greatest_first else 'min'}-heap"


def distinctness_in(task: Task) -> Iterator[Promise]:
    prose = task.prose
    for phrase in prose.descriptions(DISTINCT) + prose.descriptions(REPEATS, negated=True):
        for place, fields in _columns_meant(task, phrase):
            unnamed = [] if fields else _fields_that_may_be_meant(task, phrase, place)
            yield from [Distinct(place, (field,)) for field in unnamed] or [Distinct(place, fields)]
        if re.search(r"(?i)\b(all|every)\b", phrase.sentence.text):
            yield from (AllDistinct(place) for place in task.about(phrase, _deep_numbers(task)))
        if not AMONG_SIBLINGS.search(phrase.sentence.text):
            named = task.named(phrase, _fields_of_nodes(task))
            yield from (AllDistinct(place) for place, subject in named if subject.field is not None)
    for phrase in prose.statements(r"(?:at most|only|exactly) one \w+ (?:a|per|for each|on each|in each)"):
        for place in task.places("sequence"):
            if fields := _fields_named(task, place, phrase.sentence.text):
                yield Distinct(place, fields)
    if task.may_guess and not prose.says("repeat|duplicate|same id|more than once|twice"):
        yield from (Distinct(place, ("id",)) for place in task.places("sequence") if "id" in task.item_fields(place))
        yield from (AllDistinct(place) for place in _fields_of_nodes(task) if place.field == "id")
        for place in task.places("sequence") if not prose.says("same name|share a name") else ():
            if PEOPLE.fullmatch(place.parameter) and (fields := _fields_named(task, place, "name")):
                yield Distinct(place, fields)


def arrangements_in(task: Task) -> Iterator[Promise]:
    """Find the promises that move or replace a sequence's items."""
    prose = task.prose
    for phrase in prose.statements(r"overlap(?:s|ping)?", negated=True) + prose.descriptions(
        "disjoint|non-overlapping"
    ):
        yield from _intervals_apart(task, phrase)
    for phrase in prose.descriptions(ORDERED):
        for place, fields in () if task.describes_something_else(phrase) else _columns_meant(task, phrase):
            if not task.is_allowed(UNORDERED, place):
                yield from _first_order_shown(task, phrase, place, fields)
    for phrase in prose.descriptions(SUMS_TO_ONE):
        flat = [place for place in task.places("sequence", "mapping") if holds_floats(task, place)]
        yield from map(Distribution, task.about(phrase, flat))
    for phrase in prose.descriptions("permutation") if task.examples else ():
        yield from (Permutation(place, first) for place, _ in _columns_meant(task, phrase) for first in (0, 1))
    for phrase in prose.statements(r"(min|max)[ -]heap"):
        yield from (Heap(place, phrase.match[1].lower() == "max") for place, _ in _columns_meant(task, phrase))


def _first_order_shown(task: Task, phrase: Phrase, place: Place, named: tuple[Field, ...]) -> Iterator[Promise]:
    """Sort by the field that the phrase names, or else by the first that the examples are sorted by."""
    text, fields = phrase.sentence.text, task.item_fields(place)
    if not fields and BY_COMPUTED_KEY.match(phrase.after):
        return
    keys: list[Field | None] = [*(_fields_named(task, place, phrase.after[:30]) or named)]
    if not keys:
        is_by_field = fields and (0 not in fields or re.search(r"\bby\b|order of|time|chrono", text))
        keys = [*_number_fields(task, place), *fields] if is_by_field else [None]
    if BY_TIME.match(phrase.match[0]):
        keys = [key for key in keys + list(fields) if _may_be_a_time(task, place, key)]
    promises = [InOrder(place, key, is_descending=bool(DESCENDING.search(text))) for key in keys]
    yield from [promise for promise in promises if all(map(promise.holds, task.examples))][:1]


def _may_be_a_time(task: Task, sequence: Place, field: Field | None) -> bool:
    """Judge by the names of the items or of their field. A tuple's item that the task never names may be a time."""
    if field is None and task.item_fields(sequence):
        return False
    names = task.names_of(sequence if field is None else sequence._replace(field=field))
    items = task.typical_items(sequence)
    values = items if field is None else [fields_of(item)[field] for item in items]
    looks_like_one = all(re.match(r"\d+[-:/]\d", str(value)) for value in values)
    return not names or looks_like_one or any(map(TIME.search, names))


def _intervals_apart(task: Task, phrase: Phrase) -> Iterator[Promise]:
    for place, _ in _columns_meant(task, phrase):
        if len(ends := _number_fields(task, place)) > 1:
            yield Apart(place, ends[0], ends[1], may_touch=not task.prose.says("(or|nor|not|never) touch"))


def _columns_meant(task: Task, phrase: Phrase) -> list[tuple[Place, tuple[Field, ...]]]:
    """Pick the sequences that a phrase is about, each with the field of its items that the phrase names, if any."""
    sequences = [place for place in task.places("sequence") if is_flat(task, place)]
    named = task.named(phrase, [*sequences, *task.places("number", "text", "mapping")])
    if not named:
        return [(place, ()) for place in task.about(phrase, sequences)]
    meant: list[tuple[Place, tuple[Field, ...]]] = []
    for place, subject in named:
        if place in sequences:
            meant.append((place, ()))
        elif subject.field is not None and place.depth == 0:
            own = [each for each in sequences if each.parameter == place.parameter]
            meant += [(each, (subject.field,)) for each in own if subject.field in task.item_fields(each)]
    return meant


def _fields_that_may_be_meant(task: Task, phrase: Phrase, place: Place) -> list[Field]:
    """List the items of a tuple that "the same age" may stand for, if the task never says which item is the age."""
    noun = phrase.after.removeprefix(" ")
    if not re.match("the same|share|equal", phrase.match[0]) or PLAIN_NOUN.match(noun) or WHOLE_RECORD.match(noun):
        return []
    positions = [field for field in task.item_fields(place) if isinstance(field, int)]
    columns = [each for each in task.places("number", "text") if each.parameter == place.parameter and not each.depth]
    return [each.field for each in columns if each.field in positions and len(set(task.seen(each))) > FEW_VALUES]


def _deep_numbers(task: Task) -> list[Place]:
    """List the places of numbers that lie in lists within lists."""
    deep = {place.parameter for place in task.places("sequence") if place.field is None and place.depth}
    return [place for place in task.places("number") if place.parameter in deep and place.depth]


def _fields_of_nodes(task: Task) -> list[Place]:
    """List the places of the numbers and texts that are fields of a tree's records, at every level."""

    def has_field(records: Place, place: Place) -> bool:
        holders = task.typical(records) if records.parameter == place.parameter else []
        return any(place.field in fields_of(record) for record in holders)

    fields = [place for place in task.places("number", "text") if place.field is not None and not place.depth]
    return [place for place in fields if sum(has_field(each, place) for each in task.places("record")) > 1]


def is_flat(task: Task, place: Place) -> bool:
    """Say whether a sequence's items are plain values, records or pairs, and not the rows of a table."""
    return not any(isinstance(item, list) and len(item) != 2 for item in task.typical_items(place))


def holds_floats(task: Task, place: Place) -> bool:
    types = set(map(type, task.typical_items(place)))
    return float in types and types <= {int, float}


def _number_fields(task: Task, place: Place) -> list[Field]:
    numbers = [each.field for each in task.places("number") if each.parameter == place.parameter]
    return [field for field in task.item_fields(place) if field in numbers]


def _fields_named(task: Task, place: Place, text: str) -> tuple[Field, ...]:
    named = [subject.field for subject in task.subjects_in(text) if subject.parameter == place.parameter]
    return tuple(field for field in task.item_fields(place) if field in named)
