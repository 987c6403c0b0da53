"""Infers what a loose hint stands for from samples: the values that a task's examples have in its place."""

import collections
import collections.abc as abc
import contextlib
import copy
import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from bellmark.values.drawing.containers import members_of
from bellmark.values.drawing.domain import Undrawable

# What a function of the examples is tried on, to find out which type it takes.
TRIAL_ARGUMENTS: list[tuple[Any, ...]] = [(3,), (3, 2), ("ab",), ("ab", "c")]
MOST_ITERATOR_ITEMS = 20
# The types of which nested data is made.
CONTAINERS = (list, tuple, dict)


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


def of_type(cls: type, samples: Iterable[Any]) -> list[Any]:
    return [sample for sample in samples if type(sample) is cls]


def scalars_in(samples: Iterable[Any]) -> list[Any]:
    """List the samples that are no lists, tuples or dicts."""
    return [sample for sample in samples if type(sample) not in CONTAINERS]


def values_under(key: str, dicts: Sequence[dict[str, Any]]) -> list[Any]:
    return [each[key] for each in dicts if key in each]


def children_of(samples: Iterable[Any]) -> list[Any]:
    """Gather the items of the lists and tuples among the samples, and the values of the dicts."""
    children: list[Any] = []
    for sample in samples:
        if type(sample) in CONTAINERS:
            children += sample.values() if type(sample) is dict else sample
    return children


def descendants_of(samples: Iterable[Any]) -> list[Any]:
    """Gather the children of the samples, their children, and so on."""
    children = children_of(samples)
    return children + descendants_of(children) if children else []


def parts_of(samples: Sequence[Any]) -> list[Any]:
    """Gather the descendants of the samples, with the keys of their dicts and the members of their sets."""
    descendants = descendants_of(samples)
    keyed = [each for each in (*samples, *descendants) if type(each) in (dict, set, frozenset)]
    return descendants + [key for each in keyed for key in members_of(each)]


def pattern_of(items: Iterable[Any]) -> tuple[type, ...]:
    """Give the type of each item. An integer counts as a float."""
    return tuple(float if type(item) is int else type(item) for item in items)


def is_end(value: Any) -> bool:
    """Say whether a value is what a tree of tuples or lists may have in place of a missing branch."""
    return value is None or (type(value) in (list, tuple) and not value)


def are_records(samples: Sequence[Any]) -> bool:
    """Say whether several different lists have the same mix of types, place by place, as rows of a table do."""
    if len(set(map(repr, samples))) < 2:
        return False
    patterns = set(map(pattern_of, samples))
    return len(patterns) == 1 and len(set(patterns.pop())) > 1


def is_tree(sample: Any) -> bool:
    """Say whether a value is a tree written as a list: a label, followed by the branches."""
    if type(sample) is not list or not sample:
        return False
    label, *branches = sample
    return type(label) is not list and all(map(is_tree, branches))


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset | range | collections.deque)
