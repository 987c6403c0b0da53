"""Promises on the lengths of containers and texts."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bellmark.exercise.generated.promises.places import ARGUMENTS, Parts, Place
from bellmark.exercise.generated.promises.promise import Promise
from bellmark.exercise.generated.promises.prose import NUMBER, Phrase, number_in
from bellmark.exercise.generated.promises.task import Task
from bellmark.values.drawing.scene import Scene

EQUAL = r"(?:same|equal|matching) (?:length|size|shape)s?|equally (?:long|many)"
PAIRED = rf"{EQUAL}|as (?:long|many)|parallel|corresponding|one [\w ]+ (?:per|for each)|for each|each [\w ]+ has"
ONE_MORE = r"one (?:longer|more|fewer|less|shorter)|\w ?[+-] ?1"
UNEQUAL = r"(different|unequal|any) (length|size)|differ in length|longer|shorter|runs? out|left ?over|pad"
# Generated containers are seldom longer than this.
LONGEST = 9


@dataclass(frozen=True)
class Long(Promise):
    """A container or a text has at least so many items."""

    shortest: int

    def fits(self, value: Any, parts: Parts) -> bool:
        return len(value) >= self.shortest

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        others = [other for other in parts[self.place] if self.fits(other, parts)]
        return scene.dice.pick(others) if others else value

    def __str__(self) -> str:
        if self.shortest == 1:
            return f"{self.place} is not empty"
        return f"{self.place} has a length of at least {self.shortest}"


@dataclass(frozen=True)
class Matching(Promise):
    """One argument is as long as another, or longer by a fixed number."""

    longer: str
    shorter: str
    difference: int

    def fits(self, value: Any, parts: Parts) -> bool:
        if value.get(self.longer) is None or value.get(self.shorter) is None:
            return True
        return len(value[self.longer]) == len(value[self.shorter]) + self.difference

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        longer, shorter = value[self.longer], value[self.shorter]
        length = max(min(len(longer) - self.difference, len(shorter)), 0)
        return value | {self.longer: longer[: length + self.difference], self.shorter: shorter[:length]}

    def __str__(self) -> str:
        more = f" + {self.difference}" if self.difference else ""
        return f"`len({self.longer}) == len({self.shorter}){more}`"


def least_lengths_in(task: Task) -> Iterator[Promise]:
    prose = task.prose
    filled = prose.descriptions("non-?empty") + prose.descriptions(r"(?<!an )(?<!the )empty", negated=True)
    stated = [(phrase, 1) for phrase in filled if not task.describes_something_else(phrase)]
    counts_items = r"(?= (?!and|or)\w)"
    of_length = rf"(?:length|size)[\w, ]{{0,12}}(?:at least|>=) ({NUMBER})"
    for phrase in prose.statements(rf"at least ({NUMBER}){counts_items}|({NUMBER}) or more{counts_items}|{of_length}"):
        stated.append((phrase, int(number_in(phrase.match[phrase.match.lastindex or 0]))))
    for phrase, shortest in stated:
        if 0 < shortest <= LONGEST:
            yield from (Long(place, shortest) for place in _containers_meant(task, phrase))


def _containers_meant(task: Task, phrase: Phrase) -> list[Place]:
    """Pick the outermost containers that a phrase names or, if it names an item as in "each word", the next ones."""
    places = task.places("sequence", "mapping", "text")
    is_of_rows = re.search(r"(?i)\b(each|every|no|all|a) (\w+ )?(rows?|sublists?|inner lists?)\b", phrase.before)
    is_of_items = is_of_rows or re.search(r"\b(lists?|sequences?|tuples?) of $", phrase.before)
    named = task.named(phrase, places)
    if not named:
        outermost = [place for place in places if place.field is None and place.depth == (1 if is_of_items else 0)]
        containers = [place for place in outermost if place.kind != "text"]
        if not containers and "empty" not in phrase.match[0] and not re.match(r" (char|letter|digit)", phrase.after):
            return []
        is_of_one_part = re.match(r"(?i)(an?|each|every) ", phrase.clause.strip()) and not is_of_items
        return [] if is_of_one_part and not phrase.brings_in_an_input else task.about(phrase, containers or outermost)
    meant = []
    for place, subject in named:
        names_an_item = subject.is_item and subject in task.subjects_in(phrase.before)
        if place.field == subject.field and place.depth == (1 if is_of_items or names_an_item else 0):
            meant.append(place)
    return meant


def matching_lengths_in(task: Task) -> Iterator[Promise]:
    """Relate two arguments whose lengths the task relates, or that the reference zips."""
    texts = {place.parameter for place in task.places("text") if place.is_argument}
    names = list(dict.fromkeys(place.parameter for place in task.places("sequence", "text") if place.is_argument))
    for first, second in itertools.combinations(names, 2):
        are_alike = (first in texts) == (second in texts)
        is_stated = are_alike and task.prose.statements(EQUAL) and (task.examples or len(names) == 2)
        is_paired = first not in texts and are_alike and _are_related(task, PAIRED, first, second)
        is_zipped = any({first, second} <= zipped for zipped in task.clues.zipped) and not task.prose.says(UNEQUAL)
        if is_stated or (task.examples and (is_paired or (is_zipped and task.may_guess))):
            yield Matching(ARGUMENTS, first, second, 0)
        if task.examples and first not in texts and are_alike and _are_related(task, ONE_MORE, first, second):
            yield from (Matching(ARGUMENTS, first, second, 1), Matching(ARGUMENTS, second, first, 1))


def _are_related(task: Task, words: str, first: str, second: str) -> bool:
    """Say whether a statement with these words names both parameters or, if it has "one ... per", either."""
    for phrase in task.prose.statements(words):
        named = {subject.parameter for subject in task.subjects_in(phrase.sentence.text)} & {first, second}
        if len(named) == 2 or (named and task.may_guess and re.match("one .* per", phrase.match[0])):
            return True
    return False
