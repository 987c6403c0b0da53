"""How near a wrong answer is to the right one. It only guides the search: the judge alone says what is right."""

from typing import Any

import numpy as np

from bellmark.cases.case import Case, Outcome
from bellmark.values.kinds.printouts import Printout

MOST_ITEMS = 40
# The scores of outcomes that are no answer, and the range of those that are one. A right answer scores 1.
UNDEFINED_NAME, CRASH, HANG, NO_ANSWER, FARTHEST, NEAREST = 0.0, 0.08, 0.1, 0.15, 0.22, 0.75


def closeness(case: Case, outcome: Outcome) -> float:
    """Score a wrong outcome. Handing back an argument gets the least for an answer, however alike the two are."""
    if outcome.raised:
        return UNDEFINED_NAME if "NameError" in outcome.raised.kinds else CRASH
    if outcome.value is None:
        return NO_ANSWER
    if is_echo(case, outcome.value) and not is_echo(case, case.expected):
        return FARTHEST
    return FARTHEST + (NEAREST - FARTHEST) * _likeness(outcome.value, case.expected)


def is_echo(case: Case, answer: Any) -> bool:
    """Say whether an answer is one of the call's own lists or texts, going by its length and its first items."""
    sequences = [value for value in case.args.values() if isinstance(value, list | tuple | str)]
    if not sequences or not isinstance(answer, list | tuple | str):
        return False
    return any(len(value) == len(answer) and _items(value) == _items(answer) for value in sequences)


def _likeness(got: Any, want: Any) -> float:
    """Rate two answers from 0 to 1. Collections are compared by their lengths, their items and the items' places."""
    if isinstance(got, int | float) and isinstance(want, int | float):
        return 1.0 if got == want else 0.3
    ours, theirs = _items(got), _items(want)
    if ours is None or theirs is None:
        return 0.3 if type(got) is type(want) else 0.0
    most = max(len(ours), len(theirs), 1)
    in_place = sum(a == b for a, b in zip(ours, theirs))
    present = len(set(ours) & set(theirs)) / max(len({*ours, *theirs}), 1)
    return (
        0.1
        + 0.15 * min(len(ours), len(theirs)) / most
        + 0.3 * present
        + 0.25 * in_place / most
        + 0.2 * in_place / max(len(ours), 1)
    )


def _items(value: Any) -> list[str] | None:
    """Give the first items of a collection as text, or None for anything else."""
    if isinstance(value, np.ndarray):
        value = value.ravel()[:MOST_ITEMS].tolist()
    elif isinstance(value, Printout):
        value = str(value).splitlines()
    elif isinstance(value, dict | set):
        value = sorted(map(repr, value.items() if isinstance(value, dict) else value))
    if not isinstance(value, list | tuple | str):
        return None
    return [f"{item:.5g}" if type(item) is float else _text(item) for item in value[:MOST_ITEMS]]


def _text(item: Any) -> str:
    try:
        return repr(item)
    except (ValueError, RecursionError):  # a vast integer, or a list that is too deep
        return ""
