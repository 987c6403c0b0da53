"""Cuts the texts of a task's examples into tokens: numbers, words, keywords, signs, and values such as times."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from bellmark.values.drawing.text.clues import TextClues
from bellmark.values.drawing.text.forms import CLOSERS

NUMBER, WORD, QUOTATION, FRACTION = "number", "word", "quotation", "fraction"
# In a chain of tokens, the kind of a word in capitals, which is often a label or a command.
CAPITALS = "capitals"
OPERATORS = ("+", "-", "*", "/", "//", "%", "^", "**", "<", ">", "<=", ">=", "==", "!=")


class Notation(NamedTuple):
    """A well-known way to write a value, whose rules no example could show."""

    # What such a value looks like, roughly.
    outline: str
    # Its exact variants. The first that fits all the examples is taken.
    variants: Sequence[str]
    # What the task must say for the notation to apply.
    cue: str = ""


SIXTY, OCTET = r"[0-5]\d", r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]\d|\d)"
YEAR, MONTH, DAY = r"(19[7-9]\d|20[0-3]\d|202\d)", "(0[1-9]|0[1-9]|1[0-2])", r"(0[1-9]|1\d|2[0-8])"
LONG_MONTH, SHORT_MONTH, SHORT_DAY = "(0[13578]|1[02])", "([1-9]|1[0-2])", r"([1-9]|1\d|2[0-8])"
# The first two parts of a date. If no example shows which is the day, neither is above 12.
PADDED_DATES = [(MONTH, MONTH), (DAY, MONTH), (MONTH, DAY)]
SHORT_DATES = [(SHORT_MONTH, SHORT_MONTH), (SHORT_DAY, SHORT_MONTH), (SHORT_MONTH, SHORT_DAY)]
HOURS = (r"([01]\d|2[0-3])", r"(1?\d|2[0-3])", SIXTY, r"[1-5]?\d")
CARDS = [f"{rank}{suit}" for rank in ("(10|[2-9JQKA]|[2-9JQKA])", "[2-9TJQKA]") for suit in ("[CDHS]", "[cdhs]")]
NOTATIONS = [
    Notation(r"\d\d?:\d\d(?= ?[AaPp]\.?[Mm])", [f"([1-9]|1[0-2]|12):{SIXTY}", f"(0[1-9]|1[0-2]|12):{SIXTY}"]),
    Notation(r"\d\d?:\d\d:\d\d", [f"{hour}:{SIXTY}:{SIXTY}" for hour in HOURS]),
    Notation(r"\d\d?:\d\d", [f"{hour}:{SIXTY}" for hour in HOURS]),
    Notation(
        r"\d{4}-\d\d-\d\d",
        [f"{YEAR}-({MONTH}-{DAY}|{MONTH}-{DAY}|{LONG_MONTH}-(29|3[01])|(0[469]|11)-(29|30))|20(00|20|24)-02-2[89]"],
    ),
    Notation(
        r"\d\d?/\d\d?/\d{4}",
        [
            *(f"{first}/{second}/{YEAR}" for first, second in PADDED_DATES + SHORT_DATES),
            f"(29|3[01]|{DAY})/{LONG_MONTH}/{YEAR}",
            f"{LONG_MONTH}/(29|3[01]|{DAY})/{YEAR}",
        ],
    ),
    Notation(r"(?<=[a-z] )\d\d?(?=,? \d{4})|\b\d\d?(?= [A-Z][a-z]+,? \d{4})", [SHORT_DAY, DAY], cue="date|month"),
    Notation(r"\b(?:19|20)\d\d\b", [YEAR], cue="date|year"),
    Notation(r"https?(?=://)", ["https?"]),
    Notation(r"\b(?:10|[2-9TJQKA])[CDHScdhs]\b", CARDS, cue="cards?"),
    Notation(r"\d+\.\d+\.\d+\.\d+", [rf"{OCTET}\.{OCTET}\.{OCTET}\.{OCTET}"]),
    Notation(r"\d{1,3}(?:,\d{3})*", [r"[1-9]\d{0,2}(,\d{3}){0,2}|[1-9]?\d"], cue="thousands"),
    Notation(r"(?<=#)[0-9A-Fa-f]{6}\b", ["[0-9a-f]{6}", "[0-9A-F]{6}", "[0-9a-fA-F]{6}"]),
    Notation(r"%[0-9A-Fa-f]{2}", ["%(2[0-9A-F]|25|[3-6][0-9A-F])", "%[2-6][0-9a-fA-F]"], cue="hex"),
    Notation(r"\b[IVXLCDM]+\b", ["(?=[IVXLCDM])M{0,3}(CM|CD|D?C{0,3}|)(XC|XL|L?X{0,3}|)(IX|IV|V?I{0,3})"], cue="roman"),
    Notation(r"[a-hA-H][1-8]", ["[a-h][1-8]", "[A-H][1-8]"], cue="chess|knight|bishop|rook|queen"),
    Notation(r"[A-Z][a-z]?(?![a-z])", ["[A-Z][a-z]?"], cue="chemi|molecul|atom"),
]  # fmt: skip


class Token(NamedTuple):
    text: str
    # NUMBER, WORD and so on, a notation's variant, a group of keywords, or else the text itself.
    kind: Hashable

    @property
    def is_keyword(self) -> bool:
        return isinstance(self.kind, tuple)


class Tokenizer:
    """Cuts texts into the tokens that suit some samples and their task."""

    def __init__(self, samples: Sequence[str], clues: TextClues) -> None:
        self._clues, self._any_case = clues, clues.allows_any_case
        # The variant of each notation that the samples use, by its outline.
        self.notations = dict(_notations_in(samples, clues))
        kinds = _token_patterns(self.notations, clues)
        self._kinds = list(kinds)
        self._regex = re.compile("|".join(f"({pattern})" for pattern in kinds.values()))
        self._groups = {self._key(keyword): group for group in clues.keywords for keyword in group}
        words = [token.text for sample in samples for token in self._plain(sample) if token.kind == WORD]
        others = [word for word in words if self._key(word) not in self._groups]
        # Words such as "KH" or "TuTh" are rows of keywords.
        longest_first = sorted(filter(str.isalpha, self._groups), key=len, reverse=True)
        self._spelling = re.compile("|".join([*longest_first, "."]), re.IGNORECASE if self._any_case else 0)
        parts = [part for word in others for part in self._spelling.findall(word)]
        self._spells = bool(parts) and all(self._key(part) in self._groups for part in parts)
        self._adopt_words(samples)
        self._operators = self._operators_of(samples)
        self._code = self._code_of(samples)
        self._adopt_digits(samples)

    def tokens(self, text: str) -> list[Token]:
        tokens = []
        for token in self._plain(text):
            is_spelt = self._spells and token.kind == WORD and self._key(token.text) not in self._groups
            tokens += [Token(part, WORD) for part in self._spelling.findall(token.text)] if is_spelt else [token]
        return [Token(token.text, self._kind_of(token)) for token in tokens]

    def _key(self, word: str) -> str:
        return word.lower() if self._any_case else word

    def _plain(self, text: str) -> list[Token]:
        """Cut a text, without telling keywords from other words."""
        found = self._regex.finditer(text)
        return [Token(match[0], self._kinds[(match.lastindex or 0) - 1] or match[0]) for match in found]

    def _kind_of(self, token: Token) -> Hashable:
        group = self._groups.get(self._key(token.text), ())
        if token.text in self._operators:
            return self._operators
        if group and token.kind in (WORD, NUMBER):
            return tuple(keyword for keyword in group if re.search(r"\w", keyword))
        return self._code if token.text in self._code else token.kind

    def _operators_of(self, samples: Sequence[str]) -> tuple[str, ...]:
        """List the operators of a formula, any of which may stand for another."""
        groups = [[each for each in group if each in OPERATORS] for group in self._clues.keywords]
        known = [each for group in groups if not {"-", "*", "<"}.isdisjoint(group) for each in group]
        if len(known) < 2:
            return tuple(known)
        shown = [token.text for sample in samples for token in self._plain(sample) if token.text in OPERATORS]
        return tuple(dict.fromkeys(known + shown))

    def _code_of(self, samples: Sequence[str]) -> tuple[str, ...]:
        """Find a group of signs from which all the samples are made, apart from separators, as Morse code is."""
        separators = [" ", *CLOSERS, *(each.text for each in self._clues.separators)]
        signs = {token.text for sample in samples for token in self._plain(sample)} - set(separators)
        return next(
            (group for group in self._clues.keywords if signs <= set(group) and CLOSERS.keys().isdisjoint(group)), ()
        )

    def _adopt_words(self, samples: Sequence[str]) -> None:
        """Find the keywords that the reference leaves to an `else`, as it may "AM" beside "PM".

        Such a word stands where a keyword does, and either the task names it or no other word stands there.
        """
        by_place: dict[Hashable, list[str]] = defaultdict(list)
        for tokens in map(self._plain, samples):
            kinds = [None, *(token.kind for token in tokens), None]
            for before, token, after in zip(kinds, tokens, kinds[2:]):
                if token.kind == WORD:
                    by_place[before, after, token.text.isupper()].append(self._key(token.text))
        named = set(map(self._key, re.findall(r"[^\W\d]+", self._clues.prose)))
        for words in by_place.values():
            group = next((self._groups[word] for word in words if word in self._groups), ())
            others = [word for word in dict.fromkeys(words) if word not in self._groups]
            is_alone = len(others) == 1 and others[0] not in samples
            if group and others and not self._spells and (is_alone or named.issuperset(others)):
                self._groups.update(dict.fromkeys([*map(self._key, group), *others], (*group, *others)))

    def _adopt_digits(self, samples: Sequence[str]) -> None:
        """Decide whether digits are keywords, as the ranks of cards are, or ordinary numbers."""
        numbers = [token.text for sample in samples for token in self._plain(sample) if token.kind == NUMBER]
        group = next((self._groups[each] for each in numbers if len(self._groups.get(each, ())) > 1), ())
        if group and all(len(each) == 1 or each in group for each in numbers):
            group = tuple(dict.fromkeys([*group, *numbers]))
            self._groups.update(dict.fromkeys(map(self._key, group), group))
        else:
            self._groups = {key: each for key, each in self._groups.items() if not key.isdigit()}


def _token_patterns(notations: dict[str, str], clues: TextClues) -> dict[str, str]:
    """Give a regular expression for each kind of token, in the order in which to try them. Signs have the kind ""."""
    keywords = sorted((keyword for group in clues.keywords for keyword in group), key=len, reverse=True)
    separators = [each.text for each in clues.separators if not each.text.isalnum()]
    signs = sorted([text for text in keywords if not re.search(r"[\w\s]", text)] + separators, key=len, reverse=True)
    # Keywords such as "B+" or "turn left" are single words.
    compounds = [rf"{re.escape(text)}(?!\w)" for text in keywords if re.fullmatch(r"[A-Za-z]+[^A-Za-z].*(?<!\s)", text)]
    splits_at_points = any(each.text == "." and each.is_looped for each in clues.separators)
    patterns = {variant: _bounded(outline) for outline, variant in notations.items()}
    patterns[QUOTATION] = '"[^"]*"'
    if not splits_at_points:
        patterns[FRACTION] = r"(?<=\d)(?<!\.\d)(?<!\.\d\d)\.\d+(?!\.?\d)"
    patterns[NUMBER] = "[0-9]+" if "-" in separators else r"(?:(?<![^\s,;:=(\[])-)?[0-9]+"
    patterns[WORD] = "|".join([*compounds, r"[^\W\d_]+"])
    patterns[""] = "|".join([*map(re.escape, signs), "(?s:.)"])
    return patterns


def _bounded(outline: str) -> str:
    """Keep a notation of digits from matching a part of a longer number."""
    return rf"(?<![\d.]){outline}(?!\d)" if outline.startswith(r"\d") else outline


def _notations_in(samples: Sequence[str], clues: TextClues) -> Iterator[tuple[str, str]]:
    """Give the outline and the variant of each notation that the samples use."""
    text = "\n".join(samples)
    for outline, variants, cue in NOTATIONS:
        values = re.findall(_bounded(outline), text)
        fitting = [variant for variant in variants if all(re.fullmatch(variant, value) for value in values)]
        if values and fitting and (not cue or clues.says(cue)):
            yield outline, fitting[0]
            text = re.sub(_bounded(outline), "~", text)
