"""Draws text that matches a regular expression."""

import re
import string
from typing import Any

from bellmark.values.drawing.dice import Dice

# The standard library's parser of regular expressions, which has no public name.
PARSER: Any = vars(re)["_parser"]
# What stands for "any character but ...": mostly letters.
ANY = string.ascii_lowercase + "abcdeABC12"
CATEGORIES = {"CATEGORY_DIGIT": string.digits, "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " -.,"}
# An open repeat, such as `+`, goes beyond its least count by one of these.
EXTRA_REPEATS = (0, 0, 0, 1, 1, 1, 2, 2, 3, 5)
EXTRA_DIGITS = (0, 0, 0, 0, 1, 1, 1, 2)


class RegexDrawer:
    """Draws matches of one regular expression. It ignores anchors and lookarounds, so a draw may fail to match."""

    def __init__(self, pattern: str) -> None:
        self._tree = PARSER.parse(pattern)

    @property
    def is_record(self) -> bool:
        """Whether a match is a row of several parts, and not one run of characters or one of some alternatives."""
        return len([code for code, _ in self._tree if code.name != "AT"]) > 1

    def draw(self, dice: Dice) -> str:
        return _sequence(self._tree, dice, {})


def _sequence(nodes: Any, dice: Dice, groups: dict[int, str]) -> str:
    return "".join(_node(code.name, value, dice, groups) for code, value in nodes)


def _node(name: str, value: Any, dice: Dice, groups: dict[int, str]) -> str:
    """Draw for one node of a parsed expression. `groups` has the text of each group so far."""
    match name:
        case "LITERAL":
            return chr(value)
        case "ANY":
            return dice.pick(ANY)
        case "NOT_LITERAL":
            return dice.pick(ANY.replace(chr(value), ""))
        case "IN":
            return _character(value, dice)
        case "BRANCH":
            return _sequence(dice.pick(value[1]), dice, groups)
        case "SUBPATTERN":
            groups[value[0]] = _sequence(value[-1], dice, groups)
            return groups[value[0]]
        case "ATOMIC_GROUP":
            return _sequence(value, dice, groups)
        case "GROUPREF":
            return groups.get(value, "")
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, body = value
            return _repeated(body, least, most, dice, groups)
    return ""


def _repeated(body: Any, least: int, most: int, dice: Dice, groups: dict[int, str]) -> str:
    if most - least <= max(EXTRA_REPEATS) * 4:
        return "".join(_sequence(body, dice, groups) for _ in range(dice.between(least, most)))
    parts = [_sequence(body, dice, groups) for _ in range(least + dice.pick(EXTRA_REPEATS))]
    if all(len(part) == 1 and part.isdigit() for part in parts):
        del parts[max(least, 1) + dice.pick(EXTRA_DIGITS) :]
    return "".join(parts)


def _character(members: Any, dice: Dice) -> str:
    """Draw from a class such as `[a-f0-9]`. The ends of a range are the likeliest."""
    ranges = [_characters_of(code.name, value) for code, value in members if code.name != "NEGATE"]
    if len(ranges) < len(members):
        excluded = "".join(ranges)
        return dice.pick([each for each in ANY if each not in excluded] or "-.!")
    characters = dice.pick([each for each in ranges for _ in range(min(len(each), 5))])
    return dice.pick((characters[0], characters[-1])) if dice.chance(0.25) else dice.pick(characters)


def _characters_of(name: str, value: Any) -> str:
    if name == "RANGE":
        first, last = value
        return "".join(map(chr, range(first, min(last, first + 99) + 1)))
    if name == "CATEGORY":
        return CATEGORIES.get(value.name, string.ascii_lowercase)
    return chr(value)
