"""Facts about a case's input, for telling a student what the failing cases have in common."""

import inspect
import string
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from bellmark.cases.case import Case


def traits_of(case: Case, live: Mapping[str, Any], authored: Mapping[str, Callable[..., Any]]) -> list[str]:
    """List the facts about a case, the author's own first, since they say most.

    Each of the `authored` tests is called with those of the `live` arguments that it names.
    """
    traits = [
        text
        for text, holds in authored.items()
        if holds(**{name: live[name] for name in inspect.signature(holds).parameters})
    ]
    if case.raises:
        traits.append(f"{case.raises} should be raised")
    return traits + [f"`{name}` {fact}" for name, value in case.args.items() for fact in _facts(value)]


def _facts(value: Any) -> Iterator[str]:
    if isinstance(value, bool):
        yield "is true" if value else "is false"
    elif isinstance(value, int | float):
        yield "is 0" if value == 0 else "is not 0"
        yield "is 1" if value == 1 else "is not 1"
        if value < 0:
            yield "is negative"
        yield from (f"is at least {bound:,}" for bound in (100_000, 10_000, 1000, 100, 10) if value >= bound)
    elif isinstance(value, str):
        yield from _facts_of_text(value)
    elif isinstance(value, list | tuple | dict | set | np.ndarray):
        yield from _facts_of_length(len(value))
        if isinstance(value, list | tuple):
            yield from _facts_of_items(value)
        elif isinstance(value, np.ndarray) and value.size and value.dtype.kind in "if":
            yield from _facts_of_array(value)


def _facts_of_length(length: int) -> Iterator[str]:
    yield "is not empty" if length else "is empty"
    yield from (f"has more than {bound} items" for bound in (100, 20) if length > bound)
    if length:
        yield "has one item" if length == 1 else "has more than one item"


def _facts_of_array(array: np.ndarray) -> Iterator[str]:
    facts = {
        "holds a 0": (array == 0).any(),
        "holds a negative number": (array < 0).any(),
        "has an axis of length 1": 1 in array.shape,
        "has more than two axes": array.ndim > 2,
        "is square": array.ndim == 2 and array.shape[0] == array.shape[1],
        "is not square": array.ndim == 2 and array.shape[0] != array.shape[1],
    }
    return (fact for fact, holds in facts.items() if holds)


def _facts_of_text(text: str) -> Iterator[str]:
    facts = {
        "is empty": not text,
        "has one character": len(text) == 1,
        "has a capital letter": any(map(str.isupper, text)),
        "has a digit": any(map(str.isdigit, text)),
        "has a space": " " in text,
        "has two spaces in a row": "  " in text,
        "has punctuation": any(letter in string.punctuation for letter in text),
    }
    return (fact for fact, holds in facts.items() if holds)


def _facts_of_items(items: list[Any] | tuple[Any, ...]) -> Iterator[str]:
    types = set(map(type, items))
    if isinstance(items, tuple):
        yield "is a tuple"
    if not items or not (types <= {int, float} or types == {str}):
        return
    facts = {
        "has a repeated item": len(set(items)) < len(items),
        "is not in order": list(items) != sorted(items),
        "has an even number of items": len(items) % 2 == 0,
        "has an odd number of items": len(items) % 2 == 1,
    }
    if types != {str}:
        facts |= {"holds a 0": 0 in items, "holds a negative number": min(items) < 0}
        facts["holds only negative numbers"] = max(items) < 0
    yield from (fact for fact, holds in facts.items() if holds)
