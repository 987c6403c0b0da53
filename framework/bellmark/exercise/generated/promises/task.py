"""A task as promises are read from it: its prose, the places in its inputs, and which of them a phrase is about."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from bellmark.exercise.generated.promises.places import ARGUMENTS, Field, Kind, Parts, Place, fields_of, items_of
from bellmark.exercise.generated.promises.prose import Phrase, Prose
from bellmark.values.drawing.domain import InputClues

# A tuple as a task writes it: "(start, end, price per hour)" or "(<name>, <age>)".
ITEM_NAME = r"[`<]?[A-Za-z][\w ]*[`>]?"
TUPLE = re.compile(rf"[(\[]((?:{ITEM_NAME}, ?){{1,4}}{ITEM_NAME})[)\]]")
WORD = re.compile(r"`?\w+`?")
# The words that an adjective governs: those after it, up to a preposition, a conjunction or a verb.
NOUN_PHRASE = re.compile(
    r"(?: (?!(?:and|or|but|with|in|to|for|by|from|that|which|is|are|as|at|on)\b)[`\w-]+){1,4}"
    r"(?: and `?\w`?(?![\w`]| (?:is|has|may|can)\b))?"
)
# A noun that could be any input, unlike "paragraphs" or "bins".
PLAIN_NOUN = re.compile(
    r"\b(list|array|sequence|tuple|string|str|dict|dictionar(y|ie)|vector|matrix|grid|input|set|text|int|integer|number"
    r"|float|value|item|element|entr(y|ie)|row|order)s?\b"
)
# These are names only between backticks, or where a verb follows.
COMMON_WORDS = {"a", "an", "the", "to", "from", "of", "in", "is", "by", "at", "per", "and", "or", "on", "i", "its"}
ABBREVIATIONS = {
    "err": "error", "temp": "temperature", "coeff": "coefficient", "prob": "probability", "freq": "frequency",
    "tol": "tolerance", "dist": "distance", "vec": "vector", "mat": "matrix", "arr": "array", "val": "value",
    "num": "number", "seq": "sequence", "img": "image", "idx": "index", "pos": "position", "cov": "covariance",
}  # fmt: skip
ALL_INPUTS = re.compile(r"\b(all|every|each|both|no|none of)( \w+){0,2} (input|argument|parameter)", re.IGNORECASE)
AFTER_A_NAME = re.compile(r" (is|and|has)\b|,| ?[<>]|$")


class Subject(NamedTuple):
    """What a word stands for: a parameter, or one field in it."""

    parameter: str
    field: Field | None = None
    # The word is the singular of a plural name, and so stands for an item.
    is_item: bool = False

    def covers(self, place: Place) -> bool:
        return place.parameter == self.parameter and self.field in (None, place.field)


class Mention(NamedTuple):
    start: int
    end: int
    subjects: list[Subject]


class Task:
    def __init__(self, docstring: str, clues: InputClues, examples: Sequence[Parts], drawn: Sequence[Parts]) -> None:
        """`drawn` are some inputs that keep only to the hints."""
        self.prose, self.clues, self.examples = Prose(docstring), clues, examples
        # Whether a promise may rest on a parameter's name, or on a phrase that does not name its subject.
        self.may_guess = True
        # The parameters that have no hint.
        self.unhinted: Sequence[str] = ()
        self._inputs = [*examples, *drawn]
        places = dict.fromkeys(place for parts in self._inputs for place in parts)
        self._places = [place for place in places if place != ARGUMENTS and not place.is_key]
        self._subjects: dict[str, list[Subject]] = defaultdict(list)
        self._names: dict[Subject, list[str]] = defaultdict(list)
        for place in self._places:
            self._add_name(place.parameter, Subject(place.parameter))
            if isinstance(place.field, str):
                self._add_name(place.field, Subject(place.parameter, place.field))
        self._name_tuple_items()
        # A task that opens with a noun, as in "Gaps between the bookings", names its answer.
        opening = re.match(r"(?:Return (?:the |all )*)?(\w{3,}s) ", self.prose.text)
        is_answer = opening and not self._mentions(opening[1]) and not PLAIN_NOUN.match(opening[1].lower())
        self._answer_words = {singular(opening[1].lower())} if opening and is_answer else set()

    def places(self, *kinds: Kind) -> list[Place]:
        return [place for place in self._places if place.kind in kinds]

    def shown(self, place: Place) -> list[Any]:
        """List what the examples have at a place."""
        return [value for parts in self.examples for value in parts.get(place, ())]

    def typical(self, place: Place) -> list[Any]:
        """List what the examples have at a place or, if nothing, what was drawn."""
        return self.shown(place) or self.seen(place)

    def seen(self, place: Place) -> list[Any]:
        """List what the examples and the drawn inputs have at a place."""
        return [value for parts in self._inputs for value in parts.get(place, ())]

    def typical_items(self, place: Place) -> list[Any]:
        """List the items of the typical sequences at a place, or the values of the dicts."""
        containers = self.typical(place)
        return [item for each in containers for item in (each.values() if isinstance(each, dict) else items_of(each))]

    def item_fields(self, place: Place) -> list[Field]:
        """List the fields that all the items of a sequence have."""
        records = list(map(fields_of, self.typical(place._replace(kind="record", depth=place.depth + 1))))
        return [name for name in records[0] if all(name in each for each in records)] if records else []

    def names_of(self, place: Place) -> list[str]:
        """List the names of a place's field or, if it has none, of its parameter."""
        return self._names[Subject(place.parameter, place.field)]

    def subjects_in(self, text: str) -> list[Subject]:
        return _subjects_of(self._mentions(text))

    def mentioned_in(self, text: str, places: Sequence[Place]) -> list[Place]:
        """Pick the places that any word of a text stands for."""
        subjects = self.subjects_in(text)
        return [place for place in places if any(subject.covers(place) for subject in subjects)]

    def named(self, phrase: Phrase, places: Sequence[Place]) -> list[tuple[Place, Subject]]:
        """Pick the places that the name nearest to a phrase stands for, each with that name's meaning."""
        for subjects in self._nearest_subjects(phrase):
            fields = [subject for subject in subjects if subject.field is not None]
            for meant in fields, subjects:
                if pairs := [(place, subject) for subject in meant for place in places if subject.covers(place)]:
                    return pairs
        return []

    def about(self, phrase: Phrase, places: Sequence[Place]) -> list[Place]:
        """Pick the places that a phrase is about. One that names none is about all that the examples show."""
        if named := self.named(phrase, places):
            return [place for place, _ in named]
        if len(places) == 1 and phrase.brings_in_an_input:
            return list(places)
        own_words = re.findall(r"\w+", phrase.before.lower().rpartition(", and ")[2])
        if not self.may_guess or not self._answer_words.isdisjoint(map(singular, own_words)):
            return []
        return [place for place in places if self.shown(place) or len(places) == 1]

    def is_allowed(self, words: str, place: Place) -> bool:
        """Say whether the task allows something, as with "may be unsorted", of a place's parameter or of any."""
        for phrase in self.prose.allows(words):
            named = {each.parameter for each in self.subjects_in(phrase.sentence.entry + phrase.sentence.text)}
            if not named or place.parameter in named:
                return True
        return False

    def describes_something_else(self, phrase: Phrase) -> bool:
        """Say whether an adjective governs a noun that is no input, as in "no empty paragraphs"."""
        governed = NOUN_PHRASE.match(phrase.after)
        is_attributive = not phrase.after.startswith(" of ") and not re.search(
            r"\b(is|are|be|not|all) $", phrase.before
        )
        return bool(
            governed and is_attributive and not self._mentions(governed[0]) and not PLAIN_NOUN.search(governed[0])
        )

    def _nearest_subjects(self, phrase: Phrase) -> Iterator[list[Subject]]:
        """Give what a phrase may be about, the likeliest first."""
        sentence, governed = phrase.sentence, NOUN_PHRASE.match(phrase.after)
        if entry := self._entry_subjects(sentence.entry):
            own = {subject.parameter for subject in entry}
            yield [subject for subject in self.subjects_in(sentence.text) if subject.parameter in own]
            yield entry
            return
        yield self.subjects_in(governed[0] if governed else "")
        yield from reversed(self._runs(phrase.before))
        if ALL_INPUTS.search(phrase.before):
            yield [Subject(place.parameter) for place in self._places]
        if re.match(r"All|Both", sentence.text):
            yield self.subjects_in(sentence.antecedent)
        yield from self._runs(sentence.antecedent)

    def _entry_subjects(self, entry: str) -> list[Subject]:
        names = re.sub(r"\(.*\)", "", entry).replace(",", " ,")
        return [subject for subject in self.subjects_in(re.sub(r"(\w+)", r"`\1`", names)) if not subject.is_item]

    def _mentions(self, text: str) -> list[Mention]:
        """Find the words of a text that name a parameter or a field."""
        found = []
        for word in WORD.finditer(text):
            bare = word[0].strip("`")
            is_name = word[0] != bare or bare.lower() not in COMMON_WORDS or AFTER_A_NAME.match(text, word.end())
            subjects = self._subjects.get(bare) or self._subjects.get(bare.lower())
            if subjects and is_name:
                found.append(Mention(word.start(), word.end(), subjects))
        return found

    def _runs(self, text: str) -> list[list[Subject]]:
        """Group the names in a text, so that those of one list, such as "`a`, `b` and `c`", are together."""
        runs: list[list[Mention]] = []
        for mention in self._mentions(text):
            gap = text[runs[-1][-1].end : mention.start] if runs else ""
            if gap in (", ", " and ", " or ", " and the ") or (gap == ", and " and len(runs[-1]) > 1):
                runs[-1].append(mention)
            else:
                runs.append([mention])
        return list(map(_subjects_of, runs))

    def _add_name(self, name: str, subject: Subject) -> None:
        """Note a name, and the other ways in which prose may write it: a word of it, its singular or its plural."""
        if name in self._names[subject] or not re.fullmatch(r"[\w ]+", name):
            return
        self._names[subject].append(name)
        words = [word for word in re.split(r"[_ \d]", name.lower()) if len(word) > 2 and word not in COMMON_WORDS]
        words += [ABBREVIATIONS[singular(word)] for word in words if singular(word) in ABBREVIATIONS]
        for word in dict.fromkeys([name, name.lower(), *words]):
            self._subjects[word].append(subject)
            if len(word) > 1 and singular(word) == word:
                self._subjects[re.sub(r"(?<![aeo])ys$", "ies", f"{word}s")].append(subject)
            elif len(word) > 3:
                self._subjects[singular(word)].append(subject._replace(is_item=True))

    def _name_tuple_items(self) -> None:
        """Give the items of tuples the names that the prose has for a tuple of their length."""
        for written in TUPLE.findall(self.prose.text):
            names = re.findall(r"\w[\w ]*", written)
            for place in self.places("record"):
                if all(list(fields_of(each)) == list(range(len(names))) for each in self.typical(place)):
                    for position, name in enumerate(names):
                        self._add_name(name, Subject(place.parameter, position))


def singular(word: str) -> str:
    return re.sub(r"(?<![su])s$", "", re.sub(r"ies$", "y", word))


def _subjects_of(mentions: Iterable[Mention]) -> list[Subject]:
    return [subject for mention in mentions for subject in mention.subjects]
