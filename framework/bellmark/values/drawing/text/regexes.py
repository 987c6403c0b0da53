"""Draws text that matches a regular expression."""

import re
import string
from collections.abc import Iterator
from typing import Any

from bellmark.values.drawing.dice import Dice

# The standard library's parser of regular expressions, which has no public name.
PARSER: Any = vars(re)["_parser"]
# What stands for "any character but ...": mostly letters.
ANY = string.ascii_lowercase + "abcdeABC12"
CATEGORIES = {"CATEGORY_DIGIT": string.digits, "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " -.,"}
# An open repeat, such as `+`, goes beyond its least count by one of these.
EXTRA_REPEATS = (0, 0, 0, 1, 1, 1, 2, 2, 3, 5)
# A repeat whose bounds are further apart than this counts as open.
WIDEST_REPEAT = 20
EXTRA_DIGITS = (0, 0, 0, 0, 1, 1, 1, 2)
REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
# A pattern that demands more repeats than this is not drawn from.
MOST_REPEATS = 100


def is_drawable(pattern: str) -> bool:
    r"""Say whether a pattern is valid, and whether its matches are quick to draw and to test.

    That rules out a repeat of nothing but repeats, such as `(\w+ ?)+`, which can take exponential time.
    """
    try:
        return _is_tame(PARSER.parse(pattern))
    except re.error:
        return False


def _is_tame(nodes: Any) -> bool:
    for code, value in _ungrouped(nodes):
        if code.name == "BRANCH" and not all(map(_is_tame, value[1])):
            return False
        if code.name in REPEATS:
            least, most, body = value
            repeats_only_repeats = most > 1 and all(inner.name in REPEATS for inner, _ in _ungrouped(body))
            if least > MOST_REPEATS or repeats_only_repeats or not _is_tame(body):
                return False
    return True


def _ungrouped(nodes: Any) -> Iterator[Any]:
    """Give the nodes of a sequence, with each group replaced by its contents."""
    for code, value in nodes:
        yield from _ungrouped(value[-1]) if code.name == "SUBPATTERN" else [(code, value)]


class RegexDrawer:
    """Draws matches of one regular expression. It ignores anchors and lookarounds, so a draw may fail to match."""

    def __init__(self, pattern: str, signs: str = "") -> None:
        """Where the pattern allows almost any character, a draw has letters and the `signs`."""
        self._tree, self._signs = PARSER.parse(pattern), signs

    @property
    def is_record(self) -> bool:
        """Whether a match is a row of several parts, and not one run of characters or one of some alternatives."""
        return len([code for code, _ in self._tree if code.name != "AT"]) > 1

    def draw(self, dice: Dice, favourites: str = "") -> str:
        """Draw a match. Where it has a choice of letters, it often takes one of the `favourites`."""
        return _Draw(dice, favourites, self._signs).sequence(self._tree)


class _Draw:
    def __init__(self, dice: Dice, favourites: str, signs: str) -> None:
        self._dice, self._favourites, self._signs = dice, favourites, signs
        # The text of each group so far.
        self._groups: dict[int, str] = {}
        # In some draws most digits are the lowest, which makes zeros such as "000".
        self._lowest_share = dice.pick((0, 0, 0, 0, 0.8))

    def sequence(self, nodes: Any) -> str:
        return "".join(self._node(code.name, value) for code, value in nodes)

    def _node(self, name: str, value: Any) -> str:
        match name:
            case "LITERAL":
                return chr(value)
            case "ANY":
                return self._any_but("\n")
            case "NOT_LITERAL":
                return self._any_but(chr(value))
            case "IN":
                return self._character(value)
            case "BRANCH":
                return self.sequence(self._dice.pick(value[1]))
            case "SUBPATTERN":
                self._groups[value[0]] = self.sequence(value[-1])
                return self._groups[value[0]]
            case "ATOMIC_GROUP":
                return self.sequence(value)
            case "GROUPREF":
                return self._groups.get(value, "")
            case _ if name in REPEATS:
                return self._repeated(*value)
        return ""

    def _repeated(self, least: int, most: int, body: Any) -> str:
        dice = self._dice
        if most - least <= WIDEST_REPEAT:
            return "".join(self.sequence(body) for _ in range(dice.between(least, most)))
        parts = [self.sequence(body) for _ in range(least + dice.pick(EXTRA_REPEATS))]
        if all(len(part) == 1 and part.isdigit() for part in parts):
            del parts[max(least, 1) + dice.pick(EXTRA_DIGITS) :]
        return "".join(parts)

    def _any_but(self, excluded: str) -> str:
        signs = [each for each in self._signs if each not in excluded]
        if signs and self._dice.chance(0.3):
            return self._dice.pick(signs)
        return self._dice.pick([each for each in ANY if each not in excluded] or "-.!")

    def _character(self, members: Any) -> str:
        """Draw from a class such as `[a-f0-9]`. The ends of a range are the likeliest."""
        dice = self._dice
        ranges = [_characters_of(code.name, value) for code, value in members if code.name != "NEGATE"]
        if len(ranges) < len(members):
            return self._any_but("".join(ranges))
        characters = dice.pick([each for each in ranges for _ in range(min(len(each), 4))])
        favourites = [each for each in self._favourites if each in characters and each.isalpha()]
        if favourites and dice.chance(0.7):
            return dice.pick(favourites)
        if characters[0].isdigit() and dice.chance(self._lowest_share):
            return characters[0]
        return dice.pick((characters[0], characters[-1])) if dice.chance(0.25) else dice.pick(characters)


def _characters_of(name: str, value: Any) -> str:
    if name == "RANGE":
        first, last = value
        return "".join(map(chr, range(first, min(last, first + 99) + 1)))
    if name == "CATEGORY":
        return CATEGORIES.get(value.name, string.ascii_lowercase)
    return chr(value)
