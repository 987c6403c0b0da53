"""Rules that a text may keep to beyond its form, such as that brackets balance or that ranges rise."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

from bellmark.values.drawing.text.clues import TextClues
from bellmark.values.drawing.text.forms import CLOSERS

Rule = Callable[[str], bool]
# Two numbers or times, as in "3-5", "1,200..1,300" or "09:00 - 17:30".
RANGE = re.compile(r"(?<![\d.])(\d+(?::\d\d)?) ?(?:-|\.\.) ?(\d+(?::\d\d(?!\d))?)")
FALLING_RANGES = r"backward|revers|descend|(either|any) order|downward|midnight|overnight|earlier than"


def rules_of(samples: Sequence[str], clues: TextClues) -> list[Rule]:
    """List the rules that all the samples keep to, and that the task probably takes for granted."""
    filled = [sample for sample in samples if sample]
    return [rule for rule in _plausible_rules(filled, clues) if all(map(rule, filled))]


def _plausible_rules(samples: Sequence[str], clues: TextClues) -> Iterator[Rule]:
    yield is_balanced
    yield _has_no_padded_number
    if not clues.says(r"zero|non-negative|0\b"):
        yield _has_no_zero
    if any(re.search(r"[(\[{][^)\]}]*[(\[{]", sample) for sample in samples):
        yield _is_one_bracketed_group
    if clues.says("range|start|interval|begin") and not clues.says(FALLING_RANGES):
        yield functools.partial(_has_rising_ranges, clues.says("thousands"))
    if clues.says("postfix|prefix|polish|rpn"):
        yield _has_an_operand_to_spare
    for group in clues.keywords:
        if clues.says("(that|this) order|at most once") and all(map(str.isalpha, group)):
            yield functools.partial(_is_in_order, group)
        if clues.says(r"in pairs|paired|matching|matched|closed"):
            pairs = [pair for pair in itertools.permutations(group, 2) if CLOSERS.keys().isdisjoint(pair)]
            shown = [pair for pair in pairs if any(pair[0] in sample for sample in samples)]
            yield from (functools.partial(_alternates, pair) for pair in shown)


def is_balanced(text: str) -> bool:
    awaited = []
    for character in text:
        if character in CLOSERS:
            awaited.append(CLOSERS[character])
        elif character in CLOSERS.values() and (not awaited or awaited.pop() != character):
            return False
    return not awaited


def _is_one_bracketed_group(text: str) -> bool:
    """Say whether a text starts with a bracket that encloses all its other brackets, words and numbers."""
    end = text.rfind(CLOSERS.get(text[:1], "\0"))
    return end > 0 and is_balanced(text[1:end]) and not re.search(r"[\w(\[{]", text[end:])


def _has_no_padded_number(text: str) -> bool:
    return not re.search(r"(?<![\w.,:/#%-])0\d|(?<=[A-Za-z])0\d+(?![\w:])", text)


def _has_no_zero(text: str) -> bool:
    return not re.search(r"(?<![\d.,:])0(?![\d.:])", text)


def _has_rising_ranges(has_thousands: bool, text: str) -> bool:
    ranges = RANGE.findall(text.replace(",", "") if has_thousands else text)
    return all(int(low.replace(":", "")) <= int(high.replace(":", "")) for low, high in ranges)


def _has_an_operand_to_spare(text: str) -> bool:
    """Say whether a formula without brackets has one more operand than it has operators."""
    words = text.split()
    operators = [word for word in words if not re.search(r"\w", word)]
    return len(words) == 2 * len(operators) + 1


def _is_in_order(keywords: Sequence[str], text: str) -> bool:
    """Say whether a text has these keywords in their order, each at most once."""
    found = [word for word in re.findall(r"[^\W\d]+", text) if word in keywords]
    return found == [keyword for keyword in keywords if keyword in found]


def _alternates(pair: tuple[str, ...], text: str) -> bool:
    """Say whether each use of the first keyword is closed by the second, before the first comes again."""
    found = re.findall("|".join(map(re.escape, pair)), text)
    return found == [*pair] * (len(found) // 2)
