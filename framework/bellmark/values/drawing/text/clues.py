"""What a reference and its task show about the text that it reads."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

# What a task says if it gives malformed text a meaning.
MALFORMED = (
    r"invalid|malformed|ill-formed|illegal|not (a |an )?(valid|well-formed|legal)|unknown|unrecogni[sz]ed|unbalanced"
    r"|unmatched|unclosed|(any|every|all) ?(thing)? ?(else|other)|other (lines|text|words|input)"
    r"|(not|n't) (have|match|fit|follow|in|of) (this|that|the) (form|pattern|shape)"
)
# What it says if it has a rule for characters that it does not name.
OTHER_CHARACTERS = (
    r"other characters?|characters? (that|which) (is|are) not|ignor\w+ (all|any|every)(?! (white)?space)"
    r"|non-(?!empty|neg)|(whatever|any|regardless of) (\w+ )?(punctuation|formatting)"
)
# What it says if that rule, or its idea of a word, covers punctuation and digits.
ANY_CHARACTER = (
    r"(everything|anything|all) else|(any|all|every) other|other characters|(by|at) whitespace|whitespace-sep"
    r"|not (a )?letter"
)
# What it says if that rule covers spaces too.
EVERY_OTHER_CHARACTER = r"(any|all|every) other char|other characters|(everything|anything) else"
ANY_CASE = r"(any|either|ignor\w+|regardless of|mixed|lower) case|(case|capitals)[- ](is|are|never|do|insens)"
COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
COUNT = "|".join(COUNTS) + "|[1-9]"


def count_of(word: str) -> int:
    return int(word) if word.isdigit() else COUNTS.index(word) + 1


class Separator(NamedTuple):
    """A text at which the reference splits its input."""

    text: str
    # The reference goes through all the parts, however many there are.
    is_looped: bool = False
    # If not 0, it splits only so often, and the last part may hold the separator.
    most_splits: int = 0
    # It makes those splits from the end, so it is the first part that may hold the separator.
    is_from_end: bool = False
    # It may use only the first part or the last, and then accepts a text without the separator.
    is_cut_off: bool = False


class Regex(NamedTuple):
    """A regular expression of the reference or of its `requires`."""

    pattern: str
    # It is matched against a whole text, and not searched for.
    is_whole: bool
    is_required: bool = False


class Reaction(NamedTuple):
    """What the reference does with an example in which one text has been replaced."""

    has_crashed: bool = False
    # It answers False or None, or raises an exception that the task asks for.
    has_refused: bool = False
    branches: frozenset[Hashable] = frozenset()
    # Its answer, written as Python.
    answer: str = ""
    is_slow: bool = False


# Takes pairs of a text of the examples and its replacement, and gives the reaction to each.
Trial = Callable[[Sequence[tuple[str, str]]], list[Reaction]]


def no_trial(replacements: Sequence[tuple[str, str]]) -> list[Reaction]:
    """Stand in for a reference that cannot be tried."""
    return [Reaction()] * len(replacements)


class TextClues(NamedTuple):
    # The task without its examples, on one line.
    prose: str = ""
    # What the prose has in quotation marks, and the texts that the examples pass.
    quoted: tuple[str, ...] = ()
    passed: tuple[str, ...] = ()
    # In the order of the code, which usually has the outermost first.
    separators: tuple[Separator, ...] = ()
    regexes: tuple[Regex, ...] = ()
    # Groups of constants that the reference looks for in the same place, such as the names of commands.
    keywords: tuple[tuple[str, ...], ...] = ()
    # The reference goes through its text token by token, so that there may be any number of them.
    scans: bool = False
    # It changes or tests the case of letters.
    folds_case: bool = False
    # It uses a test or a method, such as `isalpha`, that takes "é" for a letter.
    knows_accents: bool = False
    trial: Trial = no_trial
    # Says whether `requires` holds with a text of the examples replaced by another. None means that it raises.
    meets_requires: Callable[[str, str], bool | None] = lambda old, new: True

    @property
    def allows_any_case(self) -> bool:
        return self.folds_case and self.says(ANY_CASE)

    def says(self, pattern: str) -> bool:
        """Say whether the prose has a match of a regular expression that starts a word, in any case."""
        return bool(re.search(rf"(?<![\w-])(?:{pattern})", self.prose, re.IGNORECASE))

    def matches(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        """Find the first match in each sentence of the prose. A match's `string` is its sentence."""
        return list(filter(None, map(pattern.search, re.split(r"[.;] ", self.prose))))

    def group_of(self, keyword: str) -> tuple[str, ...]:
        """Return the group that a keyword is in. It is empty for any other text."""
        return next((group for group in self.keywords if keyword in group), ())
