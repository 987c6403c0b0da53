"""Chooses an exercise's cases among the inputs that a search has found."""

import itertools
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from bellmark.cases.call import Call
from bellmark.cases.source import values_in
from bellmark.exercise.generated.probe import answer_class
from bellmark.exercise.generated.tried import TriedInput
from bellmark.values.drawing.dice import Dice
from bellmark.values.show import source

# How many of the smallest inputs are kept, and shown to the author.
SMALLEST_KEPT = 13


def choose(candidates: Sequence[TriedInput], count: int, dice: Dice) -> list[TriedInput]:
    """Choose about `count` cases, smallest first. There may be half as many again, if the features need them."""
    pool = dice.shuffled({candidate.key: candidate for candidate in candidates}.values())
    smallest = smallest_unlike(pool)[: max(count // 6, min(count - 3, 10))]
    chosen = {candidate.key: candidate for candidate in smallest}
    _cover_features(chosen, pool, times=1, most=count * 3 // 2)
    _cover_features(chosen, pool, times=2, most=count * 3 // 4)
    fill_evenly(chosen, pool, count)
    return by_size(chosen.values())


def _cover_features(chosen: dict[bytes, TriedInput], pool: list[TriedInput], times: int, most: int) -> None:
    """Add a candidate for each feature that fewer than `times` of the chosen have, rarest first, up to `most`."""
    by_feature: dict[Hashable, list[TriedInput]] = defaultdict(list)
    for candidate in pool:
        for feature in candidate.features:
            by_feature[feature].append(candidate)
    for holders in sorted(by_feature.values(), key=len):
        unchosen = [candidate for candidate in holders if candidate.key not in chosen]
        if unchosen and len(holders) - len(unchosen) < times and len(chosen) < most:
            chosen[unchosen[0].key] = unchosen[0]


def fill_evenly(chosen: dict[bytes, TriedInput], pool: list[TriedInput], count: int) -> None:
    """Add candidates up to `count`, taking in turn from each class of answer and size of input."""
    classes: dict[Hashable, list[TriedInput]] = defaultdict(list)
    for candidate in pool:
        answer = candidate.result.answer
        # A text that comes back unchanged shows little, whatever its size.
        is_unchanged = type(answer) is str and any(
            answer == each for each in candidate.call.args.values() if type(each) is str
        )
        classes[None if is_unchanged else (answer_class(answer), candidate.size.bit_length())].append(candidate)
    for candidate in itertools.chain.from_iterable(itertools.zip_longest(*classes.values())):
        if candidate and len(chosen) < count:
            chosen[candidate.key] = candidate


def by_size(candidates: Iterable[TriedInput]) -> list[TriedInput]:
    return sorted(candidates, key=lambda candidate: candidate.size)


def smallest_unlike(candidates: Iterable[TriedInput]) -> list[TriedInput]:
    """List the smallest few candidates, with only one of each form."""
    by_form: dict[str, TriedInput] = {}
    for candidate in by_size(candidates):
        by_form.setdefault(_form_of(candidate.call), candidate)
        if len(by_form) == SMALLEST_KEPT:
            break
    return list(by_form.values())


def _form_of(call: Call) -> str:
    """Write a call with "a" for each letter of a string, and 1 for each number other than 0."""
    text = source([values_in(call), [step.name for step in call.steps]], 200)
    text = re.sub(r"'[^']+'(?=[],)}])", lambda string: re.sub(r"[^\W\d]", "a", string[0]), text)
    return re.sub(r"[\d.]*[1-9][\d.]*", "1", text)
