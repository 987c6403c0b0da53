"""Promises that a value refers to another part of its input: a key, an id or a position."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bellmark.exercise.generated.promises.places import Parts, Place
from bellmark.exercise.generated.promises.promise import Promise
from bellmark.exercise.generated.promises.task import Task
from bellmark.values.drawing.scene import Scene

IS_KEY = r"(?:is|are|as|always|also) (?:an? |one of (?:the|its) )?keys?|(?:appears?|occurs?|exists?|is|are) in(?= `)"
HAS_ALL_KEYS = r"(?:maps|lists|has|for) (?:every|each)\w*"
IS_ID = r"one of the|(?:id|name) of|(?:appears?|occurs?|exists?|listed) in"
MAY_BE_MISSING = (
    r"(not|n't|no) (an? |be |have |always )?(key|entry|in\b|found|present)|missing|unknown|absent|without an? "
    r"|need not"
)
INDEX = r"(?:valid )?ind(?:ex|ices|exes)(?= (?:of|in|into))|(?:row|column|node|vertex) numbers?"
# The numbers below a count, as in "0 to n-1" or "{0, ..., k-1}".
BELOW_COUNT = r"0(?: to |\.\.|, \.\.\., | and )`?(\w+)`? ?- ?1"


@dataclass(frozen=True)
class Among(Promise):
    """A value is one of those at another place: a key of a dict, or the id of a record."""

    source: Place

    def fits(self, value: Any, parts: Parts) -> bool:
        return value in self._known(parts)

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        return scene.dice.pick(self._known(parts))

    def __str__(self) -> str:
        return f"{self.place} is {str(self.source).replace('each', 'some', 1)}"

    def _known(self, parts: Parts) -> list[Any]:
        if self.source.kind == "mapping":
            return [key for mapping in parts.get(self.source, ()) for key in mapping]
        return parts.get(self.source, [])


class KeyOf(Among):
    def __str__(self) -> str:
        return f"{self.place} is a key of {self.source}"


@dataclass(frozen=True)
class IndexOf(Promise):
    """An integer is a position in a sequence, or is below an argument that counts something."""

    source: Place

    def fits(self, value: Any, parts: Parts) -> bool:
        return bool(0 <= value < self.size(parts))

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        return scene.dice.between(0, max(self.size(parts) - 1, 0))

    def __str__(self) -> str:
        limit = self.source.parameter if self.source.kind == "number" else f"len({self.source.parameter})"
        return f"{self.place} is in `range({limit})`"

    def size(self, parts: Parts) -> int:
        (source,) = parts[self.source]
        return source if isinstance(source, int) else len(source)


def references_in(task: Task) -> Iterator[Promise]:
    """Tie a value to the keys or ids that it is among in every example, if the task speaks of that."""
    promises = list(_references(task))
    if not task.prose.says(MAY_BE_MISSING):
        yield from promises
        return
    # Something may be missing, but not an argument of which the task says only that it is there.
    sentences = [each.text for each in task.prose.sentences if re.search(rf"\b(?:{MAY_BE_MISSING})", each.text, re.I)]
    doubted = {subject.parameter for subject in task.subjects_in(" ".join(sentences))}
    yield from (each for each in promises if each.place.is_argument and each.place.parameter not in doubted)


def _references(task: Task) -> Iterator[Promise]:
    prose = task.prose
    values = [place for place in task.places("number", "text") if task.shown(place)]
    for source in (place for place in task.places("mapping") if place.is_argument):
        inner = [place for place in values if place.parameter == source.parameter]
        for phrase in prose.statements(IS_KEY):
            named = task.mentioned_in(phrase.clause, values)
            yield from (KeyOf(place, source) for place in named or inner)
        if task.may_guess and prose.statements(HAS_ALL_KEYS):
            yield from (KeyOf(place, source) for place in inner if place.kind == "text")
    ids = [place for place in values if place.field in ("id", "name") and place.depth == 0]
    for phrase in prose.statements(IS_ID):
        named = task.mentioned_in(phrase.clause, values)
        yield from (Among(place, source) for place in named for source in ids if source != place)


def indexes_in(task: Task) -> Iterator[Promise]:
    """Keep an integer below a count, or within the shortest sequence that the examples keep it within."""
    integers = [place for place in task.places("number") if {type(each) for each in task.shown(place)} == {int}]
    sequences = [place for place in task.places("sequence") if place.is_argument]
    for phrase in task.prose.statements(INDEX):
        # In "the index of `target`", what follows the words is not itself an index.
        indexed = {subject.parameter for subject in task.subjects_in(" ".join(phrase.after.split()[:2]))}
        for place, _ in task.named(phrase, [place for place in integers if place.parameter not in indexed]):
            promises = [IndexOf(place, source) for source in sequences if source.parameter != place.parameter]
            held = [promise for promise in promises if all(map(promise.holds, task.examples))]
            yield from sorted(held, key=lambda promise: sum(map(promise.size, task.examples)))[:1]
    for phrase in task.prose.statements(BELOW_COUNT):
        for count in (place for place in integers if place.is_argument and place.parameter == phrase.match[1]):
            others = [place for place in integers if place != count and not _is_weight(task, place)]
            # Plain arguments are taken for such numbers only beside others, such as the ends of edges.
            if task.named(phrase, others) or not all(place.is_argument for place in others):
                yield from (IndexOf(place, count) for place in task.about(phrase, others))


def _is_weight(task: Task, place: Place) -> bool:
    """Say whether a number is the third item of an edge, or is named as an amount."""
    return place.field == 2 or any(
        re.search("weight|cost|length|time|steps|^k$", name) for name in task.names_of(place)
    )
