"""Promises on single numbers: their range, and whether they are even or not 0."""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bellmark.exercise.generated.promises.places import Parts, Place
from bellmark.exercise.generated.promises.promise import Promise
from bellmark.exercise.generated.promises.prose import NUMBER, Phrase, Prose, number_in
from bellmark.exercise.generated.promises.task import Task, singular
from bellmark.values.drawing.constraints import Bounds
from bellmark.values.drawing.domain import InputClues
from bellmark.values.drawing.numbers import BoundedNumbers
from bellmark.values.drawing.scene import Scene

# A number that counts something, as in "at least 2 points", is a length and no bound.
BOUND = rf"({NUMBER})(?= *(?:$|[,;:)`]|(?:and|or|but|inclusive|degrees|percent)\b))"
COMPARISONS = {
    ">": r"(?:strictly )?(?:(?:greater|more|larger|bigger|higher|later) than|above|after)",
    ">=": r"at least|greater than or equal to",
    "<": r"(?:strictly )?(?:(?:less|smaller|lower|earlier) than|below|before)",
    "<=": r"at most|less than or equal to|up to",
}
BEFORE_A_BARE_SIGN = "|".join(
    rf"(?<={words})" for words in ("[,:] ", r"\(", "each ", "all ", "is ", "are ", "be ", " int ", "integer ", "float ")
)
DIMENSIONS = {"wide": "width", "high": "height", "tall": "height", "deep": "depth"}
# A limit that follows these words is on a length, or is the start of a numbering.
BEFORE_NO_LIMIT = re.compile(
    r"(?<![`\w])(?<!^)(lengths?|long|numbered|indexed|counted|counting|there is)\b[\w, ]{0,8}$"
    r"|\b(length|size) of( \S+){1,3} (is|will be|must be) (\w+ ){0,2}$"
)
BEFORE_A_FIRM_LIMIT = re.compile(
    r"(\b(is|are|be|lies?|ranges?|runs?|goes|always|all|each|both|not|never|integers?|ints?|numbers?|floats?)|[,:(]) ?$"
    r"|\bassum"
)
NEGATED = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}
MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">="}
# "Positive to the right" gives the sign a meaning, and "positive definite" is about a matrix.
NO_RANGE = r"(?!,? or | (?:semi-?)?definite| (?:to the|for|when|if|means|is|upwards?|downwards?)\b)"
# A number with such a name is not negative, unless the task or the reference speaks of signs.
AMOUNT = re.compile(
    r"(\w+_)?(index|idx|position|pos|count|size|length|width|height|capacity|time|age|amount|balance|price|quantity"
    r"|cost|mass|radius|distance|speed|duration|depth|volume|area|margin|tolerance|tol|year|month|day|hour|minute"
    r"|second|iteration|epoch|step|term|budget|variance|std|sigma|probability|prob|bit|padding)|(num|n|max)_\w+|k|n"
)
# Nor is one with such a name 0, unless the task speaks of 0.
EXTENT = re.compile(r"(\w+_)?(window|stride|period|dt|modulus|mass|quantum)|base|(window|chunk|batch|block|step)_size")


class Limit(NamedTuple):
    operator: str
    number: int | float


POSITIVE, NOT_NEGATIVE = Limit(">", 0), Limit(">=", 0)


@dataclass(frozen=True)
class InRange(Promise):
    bounds: Bounds = field(hash=False)
    clues: InputClues = field(compare=False)

    def fits(self, value: Any, parts: Parts) -> bool:
        return self.bounds.holds(value)

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        if self.bounds.high is None and self.bounds.holds(-value):
            return -value
        return BoundedNumbers(type(value), self.bounds, self.clues).draw(scene, 1)

    def __str__(self) -> str:
        return f"{self.place} is{self.bounds.describe().replace(' of ', ' ')}"


class NonZero(Promise):
    def fits(self, value: Any, parts: Parts) -> bool:
        return bool(value)

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        return value + 1

    def __str__(self) -> str:
        return f"{self.place} is not 0"


@dataclass(frozen=True)
class Parity(Promise):
    word: str

    def fits(self, value: Any, parts: Parts) -> bool:
        return bool(value % 2 == (self.word == "odd"))

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        return value + 1

    def __str__(self) -> str:
        return f"{self.place} is {self.word}"


def ranges_in(task: Task) -> Iterator[Promise]:
    """Give a number the range that the task states of it by name, or else of all numbers, or that its name suggests."""
    named: dict[Place, Bounds] = {}
    unnamed: dict[Place, Bounds] = {}
    numbers = task.places("number")
    for phrase, limits in _limits_in_words(task.prose):
        if not (task.may_guess or _is_firm(phrase)):
            continue
        if subjects := task.named(phrase, numbers):
            _narrow(named, [place for place, _ in subjects], limits, task)
        elif limits in ([POSITIVE], [NOT_NEGATIVE]) or re.search(
            r"(?i)\b(all|every|each|both|\w{3,}s)\b", phrase.clause
        ):
            _narrow(
                unnamed, [place for place in task.about(phrase, numbers) if not _is_signed(task, place)], limits, task
            )
    for name, limit in [*_limits_in_symbols(task.prose), *_limits_on_dimensions(task.prose)]:
        subjects_of_name = [subject for subject in task.subjects_in(f"`{name}`") if not subject.is_item]
        places = [place for place in numbers if any(subject.covers(place) for subject in subjects_of_name)]
        _narrow(named, places, [limit], task)
    for place in numbers:
        if bounds := named.get(place) or unnamed.get(place) or _suggested_range(task, place):
            yield InRange(place, bounds, task.clues)


def kinds_of_number_in(task: Task) -> Iterator[Promise]:
    prose, numbers = task.prose, task.places("number")
    for phrase in prose.descriptions("non-?zero") + prose.statements(r"(?:is|are|be) (?:zero|0)", negated=True):
        if not re.search(r"\b(one|some|its) $", phrase.before):
            yield from (NonZero(place) for place, _ in task.named(phrase, numbers))
    for phrase in prose.descriptions(r"(?:odd|even)(?=$|[),;]| and\b| (?:integer|int|width|size|window)\b)"):
        for place, _ in task.named(phrase, [place for place in numbers if place.is_argument]):
            yield Parity(place, phrase.match[0].lower())


def _is_firm(phrase: Phrase) -> bool:
    """Say whether a limit is stated of its subject. One as in "2% on the part above 50" may only pick out a case."""
    is_a_sign = not re.search(r"\d", phrase.match[0])
    return bool(is_a_sign or phrase.sentence.entry or BEFORE_A_FIRM_LIMIT.search(phrase.before))


def _limits_in_words(prose: Prose) -> Iterator[tuple[Phrase, list[Limit]]]:
    """Find each phrase that limits a number. A limit on a length, or the start of a numbering, is none."""
    for phrase, limits in [*_signs(prose), *_comparisons(prose), *_intervals(prose)]:
        if not BEFORE_NO_LIMIT.search(phrase.before):
            yield phrase, limits


def _signs(prose: Prose) -> Iterator[tuple[Phrase, list[Limit]]]:
    for phrase in prose.descriptions(rf"(?<! or )positive{NO_RANGE}"):
        if not re.search(r"(?<!non-)\bnegative", phrase.sentence.text):
            yield phrase, [POSITIVE]
    not_negative = prose.descriptions(r"non-?negative|natural numbers?|unsigned") + prose.statements("negative", True)
    yield from ((phrase, [NOT_NEGATIVE]) for phrase in not_negative)


def _comparisons(prose: Prose) -> Iterator[tuple[Phrase, list[Limit]]]:
    for operator, words in COMPARISONS.items():
        # A sign with no name before it, as in "each >= 0", is read like words.
        pattern = rf"(?:{words}|(?:{BEFORE_A_BARE_SIGN}){operator}) ?{BOUND}"
        for is_negated in False, True:
            for phrase in prose.statements(pattern, is_negated):
                yield phrase, [Limit(NEGATED[operator] if is_negated else operator, number_in(phrase.match[1]))]
    for phrase in prose.statements(rf"({NUMBER}) or (?:more|greater|above|higher)(?! (?!and|or)\w)|from ({NUMBER}) up"):
        yield phrase, [Limit(">=", number_in(phrase.match[1] or phrase.match[2]))]


def _intervals(prose: Prose) -> Iterator[tuple[Phrase, list[Limit]]]:
    for phrase in prose.statements(
        rf"(strictly )?(?:between |from |(?<=\()|(?<=, ))({NUMBER})(?: and | to |\.\.)({NUMBER})"
    ):
        is_open = phrase.match[1] or re.match(r"\W*exclusive", phrase.after)
        low, high = number_in(phrase.match[2]), number_in(phrase.match[3])
        if other := re.search(rf"({NUMBER}),? or $", phrase.before):  # as in "0 or between 5 and 9"
            low, high = min(low, number_in(other[1])), max(high, number_in(other[1]))
        yield phrase, [Limit(">" if is_open else ">=", low), Limit("<" if is_open else "<=", high)]
    for phrase in prose.statements(rf"(?:in|range|interval|within)(?: of)? ([\[(])({NUMBER}), ?({NUMBER})([\])])"):
        opening, closing = phrase.match[1], phrase.match[4]
        low, high = number_in(phrase.match[2]), number_in(phrase.match[3])
        yield phrase, [Limit(">" if opening == "(" else ">=", low), Limit("<" if closing == ")" else "<=", high)]
    for phrase in prose.statements(r"0s and 1s|zeros and ones|0 or 1|0/1"):
        yield phrase, [NOT_NEGATIVE, Limit("<=", 1)]


def _limits_in_symbols(prose: Prose) -> Iterator[tuple[str, Limit]]:
    """Find each name that is compared with a number, as in "n >= 1" or "0 < rate"."""
    for phrase in prose.statements(rf"((?:\w+, )*[A-Za-z]\w*)`? ?([<>]=?) ?({NUMBER})"):
        names, operator, number = phrase.match.groups()
        yield from ((name, Limit(operator, number_in(number))) for name in names.split(", "))
    for phrase in prose.statements(rf"({NUMBER}) ?([<>]=?) ?`?([A-Za-z]\w*(?:, \w+(?= ?[<,]))*)(?![(\[])"):
        number, operator, names = phrase.match.groups()
        yield from ((name, Limit(MIRRORED[operator], number_in(number))) for name in names.split(", "))


def _limits_on_dimensions(prose: Prose) -> Iterator[tuple[str, Limit]]:
    """Find each limit that names its subject by an adjective, as "at least 6 cells wide" names `width`."""
    for operator, words in COMPARISONS.items():
        for phrase in prose.statements(rf"(?:is|are) (?:{words}) ({NUMBER})(?: \w+)? ({'|'.join(DIMENSIONS)})"):
            yield DIMENSIONS[phrase.match[2].lower()], Limit(operator, number_in(phrase.match[1]))


def _narrow(ranges: dict[Place, Bounds], places: list[Place], limits: list[Limit], task: Task) -> None:
    """Add limits to the range of each place, unless an example or an earlier limit contradicts them."""
    for place in places:
        bounds, shown = dataclasses.replace(ranges.get(place, Bounds())), task.shown(place)
        for limit in limits:
            # An example's -1 among numbers that are not negative stands for none.
            number = -1 if limit == NOT_NEGATIVE and min(shown, default=0) == -1 else limit.number
            narrow = bounds.raise_low if limit.operator.startswith(">") else bounds.lower_high
            narrow(number, "=" not in limit.operator)
        is_empty = bounds.low is not None and bounds.high is not None and bounds.low >= bounds.high
        if not is_empty and all(map(bounds.holds, shown)):
            ranges[place] = bounds


def _is_signed(task: Task, place: Place) -> bool:
    """Say whether a sentence allows negative numbers, and does not name some other place for them."""
    numbers = task.places("number")
    for phrase in task.prose.phrases(r"negatives?|signed|any (?:integer|real|sign)s?"):
        named = [each for each, _ in task.named(phrase, numbers)]
        if not phrase.is_negated and (not named or place in named):
            return True
    return False


def _suggested_range(task: Task, place: Place) -> Bounds | None:
    clues, shown = task.clues, task.shown(place)
    names = [singular(name.lower()) for name in task.names_of(place)]
    tests_sign = "abs" in clues.words or not clues.range_checked.isdisjoint([*names, *task.names_of(place)])
    if not task.may_guess:
        return None
    if _are_codes(task, place):
        return Bounds(min(shown), max(shown))
    if tests_sign or _is_signed(task, place):
        return None
    is_base_of_a_power = "base" in names and task.prose.says(r"exp(onent)?\b|power")
    if place.depth == 0 and any(map(EXTENT.fullmatch, names)) and not is_base_of_a_power:
        return Bounds(low=0, excludes_low=0 not in shown and not task.prose.says(r"(zero|0)\b"))
    all_shown = [number for each in task.places("number") if each.is_argument for number in task.shown(each)]
    follows_examples = place.is_argument and place.parameter in task.unhinted and len(set(shown)) > 1
    return Bounds(low=0) if any(map(AMOUNT.fullmatch, names)) or (follows_examples and min(all_shown) >= 0) else None


def _are_codes(task: Task, place: Place) -> bool:
    """Say whether the examples have only a few integers, each of which the task explains: "0 is sea, and 1 land"."""
    codes = set(task.shown(place))
    if not place.depth or not 1 < len(codes) < 5 or any(type(code) is not int for code in codes):
        return False
    explained = r"(?<![\d.]){0}s? (is|are|an?|for|means|marks|stands|represents|\(|=|if)\b|(is|are|by|\() ?{0}\b"
    is_explained = [re.search(explained.format(code), task.prose.text) for code in codes]
    return max(codes) - min(codes) < len(codes) and all(is_explained) and not task.prose.says("other|non-?zero|any")
