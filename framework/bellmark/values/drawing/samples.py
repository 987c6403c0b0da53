"""Infers what a loose hint stands for from samples: the values that a task's examples have in its place."""

import collections
import collections.abc as abc
import contextlib
import copy
import io
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from bellmark.values.drawing.containers import members_of
from bellmark.values.drawing.domain import Undrawable

# What a function of the examples is tried on, to find out which type it takes.
TRIAL_ARGUMENTS: list[tuple[Any, ...]] = [(3,), (3, 2), ("ab",), ("ab", "c")]
MOST_ITERATOR_ITEMS = 20


def types_of(samples: Sequence[Any]) -> list[Any]:
    """List the distinct hints that the samples need. Integers among floats count as floats."""
    hints = list(dict.fromkeys(map(_hint_of, samples)))
    if int in hints and float in hints:
        hints.remove(int)
    return hints


def _hint_of(sample: Any) -> Any:
    if isinstance(sample, io.IOBase):
        raise Undrawable("Bellmark cannot make an open file by itself")
    if isinstance(sample, range):
        return list
    if isinstance(sample, Iterator):
        return abc.Iterator
    return abc.Callable if is_function(sample) else type(sample)


def is_function(value: Any) -> bool:
    return type(value).__name__ in ("function", "builtin_function_or_method", "method_descriptor")


def signature_of(function: Callable[..., Any]) -> list[type]:
    """Call a function of the examples, to find the types of its parameters and, last, of its result."""
    for arguments in TRIAL_ARGUMENTS:
        with contextlib.suppress(Exception):
            result = function(*arguments)
            if type(result) is float:
                return [float] * (len(arguments) + 1)
            return [*map(type, arguments), type(result)]
    raise Undrawable("the function in its example takes neither numbers nor text")


def items_of(samples: Sequence[Any]) -> list[Any]:
    """Gather the items of those samples that are collections or iterators."""
    items = []
    for sample in samples:
        if _is_collection(sample):
            items += members_of(sample)
        elif isinstance(sample, Iterator):
            with contextlib.suppress(TypeError):  # a generator cannot be copied
                items += itertools.islice(copy.copy(sample), MOST_ITERATOR_ITEMS)
    return items


def descendants_of(samples: Sequence[Any]) -> list[Any]:
    """Gather all that the samples hold, to any depth, apart from the keys of dicts."""
    found = []
    for sample in samples:
        children = list(sample.values()) if isinstance(sample, dict) else items_of([sample])
        found += children + descendants_of(children)
    return found


def are_nested(samples: Sequence[Any]) -> bool:
    """Say whether samples of several types look like one recursive type, as 1, [2] and [3, [4]] do."""
    return not set(types_of(samples)).isdisjoint(types_of(descendants_of(samples)))


def are_records(samples: Sequence[Any]) -> bool:
    """Say whether several different lists have the same mix of types, place by place, as rows of a table do."""
    if len(set(map(repr, samples))) < 2:
        return False
    patterns = {tuple(float if type(item) is int else type(item) for item in sample) for sample in samples}
    return len(patterns) == 1 and len(set(patterns.pop())) > 1


def is_tree(sample: Any) -> bool:
    """Say whether a value is a tree written as a list: a label, followed by the branches."""
    if type(sample) is not list or not sample:
        return False
    label, *branches = sample
    return type(label) is not list and all(map(is_tree, branches))


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset | range | collections.deque)
