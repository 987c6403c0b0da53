"""The characters and spaces that free text keeps to, where its task limits them."""

import itertools
import re
import string
from collections.abc import Sequence
from typing import NamedTuple

from bellmark.text import counted
from bellmark.values.drawing.domain import InputClues
from bellmark.values.drawing.text.clues import (
    ANY_CHARACTER,
    COUNT,
    EVERY_OTHER_CHARACTER,
    MALFORMED,
    OTHER_CHARACTERS,
    TextClues,
    count_of,
)
from bellmark.values.drawing.text.forms import CLOSERS

# What a task says of the letters and spaces of its input.
ONLY_LETTERS = r"(only|made of|made up of|consists? of|string of) ([\w-]+ ){0,3}letters|letters only"
IGNORES_OTHERS = (
    r"(count|consider|compar|keep|look|chang|shift)(s|es?|ing)?( at)? only ([\w-]+ ){0,2}letters"
    r"|only ([\w-]+ ){0,2}letters( and \w+)? (count|matter|are \w+(ed|pt)\b)"
)
LOWER_CASE = r"(lower[- ]?case|small) (\w+ )?(word|letter|string|text|sentence|name)"
ONE_CHARACTER = r"(a|the|one|single|given) (letter|character|char)\b"
# The empty word is an ordinary input of an automaton.
EMPTY_WORD = r"empty|automat|state machine|[dn]fa\b"
SINGLE_SPACES = r"(is|are|has|of|words|names)\b[^.]* separated by (a single|single|one) space|single spaces? between"
FEWEST_WORDS = re.compile(
    rf"\b(?:at least ({COUNT})|({COUNT}) or more|(?:exactly|has|have) ({COUNT})) (?:words?|names)\b"
)
CONDITIONAL = re.compile(r"\b(if|when|whether|unless|that|which|return|not|no)\b", re.IGNORECASE)
ASCII_LETTERS = r"a(-| to |\.\.)z\b"
# All the characters of a text, as in "only the letters A, C, G and T" or "a string of the characters 'x' and 'o'".
LISTED_CHARACTER = r"""(?:"[^"]"|'[^']'|`[^`]`|\b[A-Z0-9]\b)"""
LISTED_CHARACTERS = re.compile(
    r"\b(?:(?:has|have|holds?|contains?|containing|uses?|with) only|only (?:has|have|holds?|contains?|uses?)"
    r"|(?:made|made up|consists?|consisting|string|sequence|strand)(?: only)? (?:of|over)) (?:[a-z-]+ ){0,3}"
    rf"({LISTED_CHARACTER}(?:(?:,? and |,? or |, ){LISTED_CHARACTER})+)(?!,? (?:and|or|plus) (?!(?:is|may|can)\b))"
)
# What a text never has, as in "it contains no digits".
RULED_OUT = re.compile(
    r"\b(?:(?:never|not) (?:contains?|has|have|holds?)(?: any)?|(?:contains?|has|are) no) (digit|space)s"
)
RULED_OUT_CHARACTERS = {"digit": string.digits, "space": string.whitespace}
ACCENTED = "é"


class Spelling(NamedTuple):
    """What the strings of one place keep to."""

    # If there are any, the only characters.
    alphabet: str = ""
    # There is one space between words, and none at the ends.
    is_tidy: bool = False
    may_be_empty: bool = True
    is_one_character: bool = False
    # If not 0, there are at least so many words, and each starts with a letter or a digit.
    fewest_words: int = 0
    # Now and then there is an ACCENTED letter.
    has_accents: bool = False

    def corrected(self, text: str) -> str:
        """Drop the characters and spaces that do not belong."""
        if self.alphabet:
            text = "".join(each for each in text if each in self.alphabet)
        if self.is_one_character:
            return text[:1]
        if self.fewest_words:
            text = re.sub(r"(?<!\S)[^\w\s]+", "", text)
        return " ".join(text.split()) if self.is_tidy else text

    def describe(self) -> str:
        """Give words to follow "a string", with a space before them."""
        others, classes = self.alphabet, []
        for group in string.ascii_lowercase, string.ascii_uppercase, string.digits:
            if set(group) <= set(others):
                classes.append(f"{group[0]} to {group[-1]}")
                others = "".join(each for each in others if each not in group)
        classes += [repr(others)] if others else []
        words = [f"only the characters {' and '.join(classes)}"] if classes else []
        words += ["single spaces between words"] if self.is_tidy else []
        words += [f"at least {counted(self.fewest_words, 'word')}"] if self.fewest_words else []
        accents = f" (it may have letters beyond a to z, such as {ACCENTED!r})" if self.has_accents else ""
        return (f" with {' and '.join(words)}" if words else "") + accents


ANY_SPELLING = Spelling()


def closed_alphabet(samples: Sequence[str], clues: InputClues) -> str:
    """Return the characters of a text such as a row of a maze, if the task or the reference names all but one."""
    text, shown = clues.text, "".join(dict.fromkeys("".join(samples)))
    named = [*clues.texts, *text.quoted, *itertools.chain(*text.keywords)]
    unnamed = [each for each in shown if each not in named]
    has_one_filler = len(unnamed) == 1 < len(shown) and not unnamed[0].isalpha()
    if (unnamed and not has_one_filler) or text.says(f"{OTHER_CHARACTERS}|{MALFORMED}"):
        return ""
    is_split = any(separator.text in shown for separator in text.separators)
    mixes_letters_and_digits = re.search(r"\d", shown) and re.search(r"[^\W\d]", shown)
    has_structure = is_split or mixes_letters_and_digits or not CLOSERS.keys().isdisjoint(shown)
    if has_structure or all(len(sample) <= 1 or text.group_of(sample) for sample in samples):
        return ""
    relatives = [keyword for each in shown for keyword in text.group_of(each) if len(keyword) == 1]
    return "".join(dict.fromkeys([*shown, *relatives]))


def listed_alphabet(samples: Sequence[str], clues: TextClues) -> str:
    """Return the characters that the task lists as the only ones, if the samples bear that out."""
    if clues.says(f"{OTHER_CHARACTERS}|{MALFORMED}"):
        return ""
    for found in clues.matches(LISTED_CHARACTERS):
        listed = "".join(each[len(each) // 2] for each in re.findall(LISTED_CHARACTER, found[1]))
        letters = "".join(dict.fromkeys(listed + listed.swapcase())) if clues.allows_any_case else listed
        if set("".join(samples)) <= set(letters) and not re.search(r"\b(if|whether|when|unless)\b", found.string):
            return letters
    return ""


def stated_spelling(samples: Sequence[str], letters: str, clues: TextClues) -> Spelling:
    """Find what the task says of free text, and its samples bear out. `letters` are those that it would have."""
    shown, kept = "".join(samples), letters
    speaks_of_others = clues.says(f"{OTHER_CHARACTERS}|{MALFORMED}|{ANY_CHARACTER}")
    is_beside_prose = any(" " in each for each in clues.passed)
    # A rule for other characters is taken to be about another argument, if that one is prose and this one is not.
    has_no_others = not speaks_of_others or (shown.isalpha() and is_beside_prose)
    are_words = shown.isalpha() and clues.says(r"words?\b") and has_no_others
    has_only_letters = clues.says(ONLY_LETTERS) and not clues.says(IGNORES_OTHERS)
    if are_words or (has_only_letters and has_no_others):
        named = () if speaks_of_others else clues.quoted
        kept = "".join(each for each in kept if each.isalpha() or each in shown or each in named)
    if shown.islower() and clues.says(LOWER_CASE) and not clues.folds_case:
        kept = "".join(each for each in kept if not each.isupper())
    kept = _without_ruled_out(kept, shown, clues)

    are_tidy = all(sample == " ".join(sample.split()) for sample in samples)
    # If the reference fails on an example with an empty text, it accepts another only by luck.
    needs_text = any(each.has_crashed for each in clues.trial([(sample, "") for sample in samples]))
    is_one_character = set(map(len, samples)) == {1} and clues.says(ONE_CHARACTER)
    is_never_empty = needs_text or is_one_character or (are_words and not clues.says(EMPTY_WORD))
    return Spelling(
        alphabet=kept if are_words or kept != letters else "",
        is_tidy=" " in shown and are_tidy and clues.says(SINGLE_SPACES),
        may_be_empty="" in samples or not is_never_empty,
        is_one_character=is_one_character,
        fewest_words=_fewest_words(samples, clues),
        has_accents=kept == letters and not shown.isalnum() and _may_have_accents(samples[0], clues),
    )


def _without_ruled_out(letters: str, shown: str, clues: TextClues) -> str:
    """Drop the characters that the task rules out. One that rules out only digits, of all characters, allows spaces."""
    for found in clues.matches(RULED_OUT):
        ruled_out = set(RULED_OUT_CHARACTERS[found[1]])
        is_of_the_input = not re.search(rf"{CONDITIONAL.pattern}|result|answer", found.string[: found.start()], re.I)
        if is_of_the_input and ruled_out.isdisjoint(shown):
            has_spaces = clues.says("characters?") and not clues.says("spaces|letters|word")
            letters = "".join(each for each in dict.fromkeys(letters + " " * has_spaces) if each not in ruled_out)
    return letters


def _fewest_words(samples: Sequence[str], clues: TextClues) -> int:
    """Find how many words the task promises, if each of the samples has so many."""
    for found in clues.matches(FEWEST_WORDS):
        count = count_of("".join(found.groups("")))
        are_long_enough = all(len(sample.split()) >= count for sample in samples) and " " in "".join(samples)
        if are_long_enough and not CONDITIONAL.search(found.string[: found.start()]):
            return count
    return 0


def _may_have_accents(sample: str, clues: TextClues) -> bool:
    """Say whether the task, and the reference too, treat all but the letters a to z as other characters."""
    has_rule = clues.says(ASCII_LETTERS) and clues.says(EVERY_OTHER_CHARACTER)
    return has_rule and not clues.knows_accents and bool(clues.meets_requires(sample, sample + ACCENTED))
