"""Text, over the alphabet that a task's examples, constants and words suggest."""

import itertools
import re
import string
from collections.abc import Hashable, Sequence
from typing import Any

from bellmark.values.drawing.constraints import Constraints
from bellmark.values.drawing.containers import swapped
from bellmark.values.drawing.domain import Domain, InputClues, noun
from bellmark.values.drawing.scene import Scene
from bellmark.values.drawing.text.clues import ANY_CHARACTER, EVERY_OTHER_CHARACTER
from bellmark.values.drawing.text.spelling import ACCENTED, ANY_SPELLING, Spelling

LOWER, UPPER, DIGITS, PUNCTUATION = string.ascii_lowercase, string.ascii_uppercase, string.digits, string.punctuation
# A task that has one of these words, in its code or its docstring, is about those characters.
CUES = {
    LOWER + UPPER: "lower upper casefold islower isupper swapcase title capitalize case uppercase lowercase capital "
    "capitals capitalised capitalized isalpha isalnum ascii_letters ascii_uppercase",
    DIGITS: "isdigit isdecimal isnumeric isalnum digit digits alphanumeric",
    PUNCTUATION + " ": "isalpha isalnum punctuation alphanumeric symbols",
    " ": "isspace space spaces whitespace sentence",
    " \t\n": "whitespace isspace",
    "\n": "splitlines",
}
MARKS = ".,!?'-"
# Where the examples have only capitals, these words describe the input, and are no cue for small letters.
CAPITAL_WORDS = {"capital", "capitals", "uppercase", "ascii_uppercase"}
CLASSES = {str.islower: LOWER, str.isupper: UPPER, str.isdigit: DIGITS, str.isalpha: LOWER + UPPER}
TOKEN = re.compile(r"\d+|[^\W\d]+|.", re.DOTALL)
MARKED_WORD = re.compile(r"[<{\[]\w+[>}\]]")
LONGEST, LONGEST_WORD = 60, 10
# The ways of varying a text. Those that are listed several times are the likelier.
EDITS = [
    *["change"] * 4, "change all", "overwrite", "insert", "append", *["swap neighbours"] * 3, "delete", "delete a run",
    "repeat a run", "repeat", "swap", "recase", "insert an example", "pad", "swap signs", "swap signs",
]  # fmt: skip


class Strings(Domain):
    """Strings: new ones, variations of the examples, the reference's constants, and echoes of earlier ones."""

    is_scalar = True

    def __init__(
        self, constraints: Constraints, clues: InputClues, samples: Sequence[str], spelling: Spelling = ANY_SPELLING
    ) -> None:
        self._constraints, self.spelling = constraints, spelling
        self._samples = list(samples)
        # A longer constant is no word of the input, and a public case must not quote it.
        self._constants = [text for text in clues.texts if 0 < len(text) <= LONGEST_WORD and self._is_spelt_right(text)]
        self.letters = spelling.alphabet or _alphabet(self._samples, clues)
        for predicate in constraints.predicates:
            self.letters = next((each for known, each in CLASSES.items() if predicate is known), self.letters)
        self._alphabets = self._parts_of_alphabet()
        self._by_class: dict[Hashable, list[str]] = {}
        for letter in self.letters:
            self._by_class.setdefault(_character_class(letter), []).append(letter)
        self._tokens: list[str] = [token for sample in self._samples for token in TOKEN.findall(sample)]
        self._tokens += self._constants
        self._numbers = [0, *(each for each in clues.numbers if type(each) is int and 0 < each < 10**4)]
        widths = set(map(len, self._samples))
        # Rows of a grid all have one width.
        self._are_rows = 0 < len(spelling.alphabet) < len(LOWER) and len(widths) == 1 and len(self._samples) > 1
        self._are_lines = any("\n" in sample for sample in self._samples)
        self._are_sentences = any(" " in sample.strip() for sample in self._samples)
        self._names = [letter for letter in self.letters if letter.isalpha()] or list(self.letters)

    def draw(self, scene: Scene, depth: int) -> Any:
        dice, style, earlier = scene.dice, scene.style, scene.seen[str]
        if self._are_rows and depth:
            text = "".join(dice.pick(dice.pick((self.letters, *self._samples))) for _ in range(scene.width))
        elif style.scale == "indices" and (depth or earlier):
            # Few names, so that those in one argument are found in another, as a graph's nodes are.
            text = dice.pick(self._names[: max(style.size, 1)])
        elif earlier and style.variant % 7 == 3 and dice.chance(0.8):
            text = self._with_shared_end(dice.pick(earlier), scene)
        elif earlier and dice.chance(0.5 if depth == 0 or style.scale == "few" else 0.15):
            text = self._echo(dice.pick(earlier), scene, depth)
        elif self._samples and dice.chance(0.9 if style.scale == "known" else 0.3):
            text = dice.pick(self._samples)
            for _ in range(dice.between(0, 2) if depth else dice.between(1, 3)):
                text = self.vary(text, scene, depth)
        elif self._constants and dice.chance(0.6 if style.scale == "known" else 0.1):
            text = dice.pick(self._constants)
        else:
            text = self._fresh(scene, depth)
        if self.spelling.has_accents and dice.chance(0.1):
            at = dice.between(0, len(text))
            text = text[:at] + ACCENTED + text[at:]
        return scene.note(self._fitted(text, scene))

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        """Change a character, or a whole word or number, which keeps the form of a date or an expression."""
        dice = scene.dice
        if not value:
            return self._fresh(scene, depth)
        if self._are_rows and depth:
            at = dice.between(0, len(value) - 1)
            return value[:at] + dice.pick(self.letters) + value[at + 1 :]
        by_token = dice.chance(0.6)
        parts = TOKEN.findall(value) if by_token else list(value)
        varied = "".join(self._edited(parts, self._tokens if by_token and self._tokens else self.letters, scene))
        varied = self.spelling.corrected(varied)
        return varied if len(varied) <= max(LONGEST, len(value)) else value

    def holds(self, value: Any) -> bool:
        return type(value) is str and self._constraints.fits_length(len(value)) and self._is_spelt_right(value)

    def describe(self, plural: bool = False) -> str:
        length = self._constraints.describe_length()
        name = "string" if self.spelling.may_be_empty or self._constraints.shortest else "non-empty string"
        name = "single character" if self.spelling.is_one_character else name
        return noun(name, plural) + (f" of {length}characters" if length else "") + self.spelling.describe()

    def _is_spelt_right(self, text: str) -> bool:
        has_enough_words = len(text.split()) >= self.spelling.fewest_words
        return has_enough_words and self.spelling.corrected(text) == text and (self.spelling.may_be_empty or bool(text))

    def _edited(self, parts: list[str], new_parts: Sequence[str], scene: Scene) -> list[str]:
        """Make one random edit of a text's characters or tokens. What is added comes from `new_parts`."""
        dice = scene.dice
        at, other = dice.between(0, len(parts) - 1), dice.between(0, len(parts) - 1)
        before, part, after = parts[:at], parts[at], parts[at + 1 :]
        start, end = min(at, other), max(at, other) + 1
        new = dice.pick(new_parts)
        match dice.pick(EDITS):
            case "change":
                return [*before, self._like(part, scene), *after]
            case "change all":
                return [self._like(each, scene) if each.isalnum() else each for each in parts]
            case "overwrite":
                return [*before, new, *after]
            case "insert":
                return [*before, new, part, *after]
            case "append":
                return [*parts, new]
            case "swap neighbours":
                return [*before, *after[:1], part, *after[1:]]
            case "delete":
                return before + after
            case "delete a run":
                return parts[:start] + parts[end:]
            case "repeat a run":
                return parts[:end] + parts[start:]
            case "repeat":
                return [*before, part * dice.pick((2, 3, 11)), *after]
            case "recase":
                return [*before, part.swapcase() if set(part.swapcase()) <= set(self.letters) else part, *after]
            case "pad" if " " in self.letters:
                return dice.pick(([" ", *parts], [" ", *parts, " "], [*parts, " "]))
            case "swap signs" if len(signs := [i for i, each in enumerate(parts) if each in PUNCTUATION]) > 1:
                return swapped(parts, *dice.pick(list(itertools.pairwise(signs))))
            case "swap" | "swap signs":
                return swapped(parts, at, other)
        return [*before, dice.pick([*self._samples, "".join(parts)]), part, *after]

    def _parts_of_alphabet(self) -> list[str]:
        """List the sets of characters that one case may keep to."""
        letters = self.letters
        classes = ["".join(each for each in letters if each in group) for group in (LOWER, LOWER + UPPER, DIGITS)]
        shown, constant = _unique("".join(self._samples)), _unique("".join(self._constants))
        long_constants = [text for text in self._constants if len(text) > 1][:6]
        parts = [letters, letters, *classes, shown, shown, constant, *long_constants]
        return [part for part in parts if part and set(part) <= set(letters)]

    def _fresh(self, scene: Scene, depth: int) -> str:
        dice, style = scene.dice, scene.style
        letters = self._alphabets[style.variant % len(self._alphabets)]
        if style.scale in ("few", "indices"):
            # Keep to three characters, the same ones throughout the case.
            letters = "".join(letters[(style.variant // 7 + 5 * i) % len(letters)] for i in range(3))
        if depth and self._are_sentences and dice.chance(0.6):
            return self._sentence(letters, dice.between(1, 3), scene)
        if depth:
            return self._word(letters, scene)
        if " " in self.letters and style.size > 1 and dice.chance(0.65 if self._are_sentences else 0.45):
            return self._sentence(letters, min(style.size, 7), scene)
        length = scene.length(0)
        chosen = dice.shuffled(letters)[:length] if style.distinct else [dice.pick(letters) for _ in range(length)]
        if style.variant % 5 == 0 and not style.distinct:
            chosen = [letter for letter in chosen[:4] for _ in range(dice.between(1, 5))]
        if style.variant % 3 == 0:
            chosen = [self._recased(letter, scene) for letter in chosen]
        if style.order:
            chosen.sort(reverse=style.order < 0)
        if style.mirrored:
            chosen[(len(chosen) + 1) // 2 :] = reversed(chosen[: len(chosen) // 2])
        return "".join(chosen)

    def _word(self, letters: str, scene: Scene) -> str:
        usable = [letter for letter in letters if letter.isalnum()] or list(letters)
        length = (
            scene.width
            if scene.style.equal_lengths and scene.style.square
            else scene.dice.pick((1, 2, 2, 3, 3, 4, 5, 6))
        )
        return "".join(scene.dice.pick(usable) for _ in range(length))

    def _sentence(self, letters: str, count: int, scene: Scene) -> str:
        """Join a few words, with repeats. About half the cases have punctuation, and half of those stray spaces."""
        dice = scene.dice
        shown = [word for sample in self._samples for word in sample.split()]
        words = [self._word(letters, scene) for _ in range(dice.between(2, 4))]
        words = [dice.pick(shown) if shown and dice.chance(0.3) else word for word in words]
        # The case's other texts may be what this one is searched for.
        earlier = [word for text in scene.seen[str] for word in text.split()]
        words = [dice.pick(earlier) if earlier and dice.chance(0.4) else word for word in words]
        is_untidy = not scene.style.equal_lengths
        has_stray_spaces = is_untidy and dice.chance(0.5)
        gaps = [" ", " ", *self._untidy_gaps(scene)] if is_untidy else [" "]
        if has_stray_spaces:
            gaps.append("  ")
        if self._are_lines and dice.chance(0.4):
            gaps = ["\n"] * len(gaps) * 3 + gaps[1:]
        pieces = [dice.pick(gaps) + self._recased(dice.pick(words), scene) for _ in range(count)]
        text = "".join(pieces).lstrip(" .,!\t\n")
        return dice.pick(("", "", " ")) + text + dice.pick(("", dice.pick(gaps))) if has_stray_spaces else text

    def _untidy_gaps(self, scene: Scene) -> list[str]:
        """Choose a few things to stand between words, such as a comma, an apostrophe or a blank line."""
        marks = [mark for mark in self.letters if mark in MARKS + "\t"]
        gaps = [gap for mark in marks for gap in (f"{mark} ", f"{mark} ", mark, f" {mark}")]
        chosen = [scene.dice.pick(gaps) for _ in range(3)] if gaps else []
        return chosen + (["\n", "\n ", "\n\n", "\n \n", " \n"] if "\n" in self.letters else [])

    def _recased(self, text: str, scene: Scene) -> str:
        """Sometimes change a text's case, if the alphabet allows that."""
        changed = scene.dice.pick((text, text, text, text.capitalize(), text.upper(), text.lower()))
        return changed if set(changed) <= set(self.letters + text) else text

    def _echo(self, earlier: str, scene: Scene, depth: int) -> str:
        """Give a text that is related to an earlier one: the same, a part, an anagram, a rotation or a near miss."""
        dice = scene.dice
        if depth and (marks := MARKED_WORD.findall(earlier)):
            # A placeholder such as "<name>" may be looked up by its name, or may occur in a value.
            mark = dice.pick(marks)
            return dice.pick((mark[1:-1], mark[1:-1], mark, ""))
        if " " in earlier and " " not in self.letters:
            earlier = dice.pick(earlier.split() or [""])
        if dice.chance(0.7 if depth else 0.3):
            return self._recased(earlier, scene)
        cut = dice.between(0, len(earlier))
        part, anagram = earlier[cut : cut + dice.between(1, 3)], "".join(dice.shuffled(earlier))
        related = dice.pick([earlier, part, part, earlier[:cut], anagram, anagram, earlier[cut:] + earlier[:cut]])
        return self.vary(related, scene, depth) if dice.chance(0.3) else related

    def _with_shared_end(self, earlier: str, scene: Scene) -> str:
        """Cut or lengthen an earlier text at one end, so that a case's texts begin alike or end alike."""
        cut, letter = scene.dice.between(1, 2), scene.dice.pick(self._names)
        if scene.style.variant % 2:
            return scene.dice.pick((earlier, earlier[:-cut] or earlier, earlier + letter))
        return scene.dice.pick((earlier, earlier[cut:] or earlier, letter + earlier))

    def _like(self, token: str, scene: Scene) -> str:
        """Give another number for a number, another word for a word, and another sign for a sign."""
        dice = scene.dice
        if token.isascii() and token.isdigit() and set(DIGITS) <= set(self.letters) and len(token) < 10:
            near = abs(int(token) + int(scene.gap or 1) * dice.pick((1, -1)))
            known = dice.pick(self._numbers) + dice.between(0, 1)
            number = dice.pick((near, near, known, known, dice.between(0, 12), dice.between(0, 10 ** len(token) - 1)))
            return str(number).zfill(len(token) if token[0] == "0" or dice.chance(0.5) else 1)
        wanted = _character_class(token)
        similar = [each for each in self._tokens if _character_class(each) == wanted and dice.chance(0.4)]
        if similar:
            return dice.pick(similar)
        return "".join(dice.pick(self._by_class.get(_character_class(old)) or [old]) for old in token)

    def _fitted(self, text: str, scene: Scene) -> str:
        """Correct a text's spelling, and pad or cut it to an allowed length."""
        text = self.spelling.corrected(text)
        if not (text or self.spelling.may_be_empty):
            text = scene.dice.pick(self._names)
        for _ in range(self.spelling.fewest_words - len(text.split())):
            text = f"{text} {self._word(''.join(self._names), scene)}".strip()
        if self._constraints.fits_length(len(text)):
            return text
        filling = "".join(scene.dice.pick(self.letters) for _ in range(self._constraints.shortest - len(text)))
        return (text + filling)[: self._constraints.longest]


def _alphabet(samples: list[str], clues: InputClues) -> str:
    """Take the characters of the examples and constants, the rest of their classes, and those that the task names."""
    shown = "".join(samples)
    letters = shown + "".join(clues.texts)
    # Examples with only capitals are codes, such as DNA or Roman numerals, where other letters would be out of place.
    if not shown or any(letter in LOWER for letter in shown):
        letters += LOWER
        if any(letter in UPPER for letter in shown):
            letters += UPPER
    # Likewise, 0 and 1 alone are bits.
    if any(digit in letters for digit in DIGITS[2:]):
        letters += DIGITS
    words = clues.words
    if shown.isupper() and words & CAPITAL_WORDS:
        letters += UPPER
        words -= CAPITAL_WORDS
    letters += "".join(group for group, cues in CUES.items() if not words.isdisjoint(cues.split()))
    if clues.text.says(ANY_CHARACTER):
        letters += MARKS + "12"
    if clues.text.says(EVERY_OTHER_CHARACTER) and clues.text.says("char"):
        letters += " x"
    if not samples and not clues.words.isdisjoint(("split", "strip", "words")):
        letters += " "
    return "".join(sorted(set(letters), key=lambda letter: (letter not in LOWER, letter)))


def _character_class(token: str) -> Hashable:
    """Return a key that is equal for two numbers, two words of the same case, two spaces or two signs."""
    return token.isdigit(), token.isupper(), token.isalpha(), token.isspace()


def _unique(text: str) -> str:
    return "".join(dict.fromkeys(text))
