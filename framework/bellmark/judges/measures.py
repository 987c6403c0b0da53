"""Measures the answers of a random function: their lengths, their first items, their sums, and so on.

An answer is first flattened into its innermost items, so a list, a tuple and an array of the same items measure alike.
There are thousands of answers, so each step works on all of them at once.
"""

import datetime
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bellmark.values.kind import ATOMS
from bellmark.values.kinds.objects import Instance, shown_fields
from bellmark.values.kinds.tables import Table
from bellmark.values.registry import kind_of, walk
from bellmark.values.show import source

# Of each answer, so many items are measured, from at most this depth. The first few are also measured one by one.
MOST_ITEMS, MOST_DEPTH, MOST_PLACES = 200, 8, 8
# A number is rounded to both of these, since right solutions may differ in its last digits. 31 bits are 9 digits.
DECIMAL_PLACES, SIGNIFICANT_BITS = 10, 31
# A larger number is measured as text, since its square would overflow.
LARGEST = 1e150
NUMBER_TYPES, SEQUENCE_TYPES = frozenset({bool, int, float}), frozenset({list, tuple})
WHOLE = "the answer"
# A rounded number, or the text of any other value.
Item = float | str
# For each measure, its value for each answer that has it: an Item, or a tuple of them.
Measures = dict[str, list[Any]]


def fields_in(answers: Sequence[Any]) -> list[str]:
    """Name the fields of the objects in some answers."""
    objects = (value for value in walk(list(answers)) if isinstance(value, Instance))
    return list(dict.fromkeys(name for value in objects for name in shown_fields(value._fields)))


def measure(answers: Sequence[Any], fields: Sequence[str]) -> Measures:
    """Take every measure of the answers. Of an object only the `fields` count, since a student's may have more."""
    singles, containers, forms = [], [], []
    for answer in answers:
        value = answer if type(answer) in ATOMS else kind_of(answer).plain(answer)
        parts = list(value) if isinstance(value, str) else _parts(value, fields)
        if parts is None:
            singles.append(value)
        else:
            containers.append(parts)
            forms.append(_form(value))
    rows = _rows_of_items([_flattened(parts, fields) for parts in containers])
    first_parts = [_parts(parts[0], fields) for parts in containers if parts]
    filled_rows = [row for row in rows if row]
    measures: Measures = {
        WHOLE: [*_items(singles), *rows],
        "the form of the answer": forms,
        "the length of the answer": [float(len(parts)) for parts in containers],
        "the number of items within the first item": [float(len(parts or ())) for parts in first_parts],
        "the number of different items": [float(len(set(row))) for row in rows],
        "the answer, sorted,": list(map(_sorted, rows)),
    }
    for place in range(MOST_PLACES):
        measures[f"item {place + 1}"] = [row[place] for row in filled_rows if len(row) > place]
    measures["the last item"] = [row[-1] for row in filled_rows]
    for name, values in _measures_of_numbers(filled_rows):
        measures.setdefault(name, []).extend(_items(values.tolist()))
    return {name: values for name, values in measures.items() if values}


def _form(container: Any) -> str:
    if isinstance(container, str):
        return "text"
    return "a dict" if isinstance(container, dict) else "a collection of items"


def _parts(value: Any, fields: Sequence[str]) -> Sequence[Any] | None:
    """Give what a container holds, with a dict's entries and a set's members sorted. Give None for other values."""
    if type(value) in SEQUENCE_TYPES:
        return value  # type: ignore[no-any-return]
    if type(value) in ATOMS:
        return None
    value = kind_of(value).plain(value)
    match value:
        case list():
            return value
        case np.ndarray():
            return value.tolist()  # type: ignore[no-any-return]
        case dict():
            return sorted(value.items(), key=lambda entry: _sort_key(entry[0]))
        case set() | frozenset():
            return sorted(value, key=_sort_key)
        case Instance():
            return [value._fields[name] for name in fields if name in value._fields]
        case Table():
            return list(zip(*(column.items() for column in value.data)))
        case complex():
            return [value.real, value.imag]
        case datetime.date():
            return value.timetuple()[:6]
    return None


def _sort_key(value: Any) -> tuple[bool, Any]:
    """Order numbers by their size, and after them all other values by their text."""
    is_number = _is_number(value)
    return not is_number, value if is_number else _text(value)


def _flattened(parts: Sequence[Any], fields: Sequence[str]) -> Sequence[Any]:
    """Open nested containers, one level at a time, and give the first of their innermost values."""
    values = parts[:MOST_ITEMS]
    for _ in range(MOST_DEPTH - 1):
        types = set(map(type, values))
        if types <= ATOMS:
            break
        opened = values if types <= SEQUENCE_TYPES else [_opened(value, fields) for value in values]
        values = list(itertools.islice(itertools.chain.from_iterable(opened), MOST_ITEMS))
    return values


def _opened(value: Any, fields: Sequence[str]) -> Sequence[Any]:
    """Give a container's parts, or else the one plain value."""
    parts = _parts(value, fields)
    return [kind_of(value).plain(value)] if parts is None else parts


def _rows_of_items(rows: list[Sequence[Any]]) -> list[tuple[Item, ...]]:
    items = iter(_items(list(itertools.chain.from_iterable(rows))))
    return [tuple(itertools.islice(items, len(row))) for row in rows]


def _items(values: list[Any]) -> list[Item]:
    """Round each number, and write each other value as text."""
    if NUMBER_TYPES.issuperset(map(type, values)):
        array = np.array(values)
        if not array.dtype.hasobject and (abs(array) < LARGEST).all():
            return _rounded(array)
    are_numbers = list(map(_is_number, values))
    numbers = iter(_rounded(np.array(list(itertools.compress(values, are_numbers)), dtype=float)))
    return [next(numbers) if is_number else _text(value) for value, is_number in zip(values, are_numbers)]


def _is_number(value: Any) -> bool:
    return type(value) in NUMBER_TYPES and abs(value) < LARGEST


def _rounded(numbers: np.ndarray) -> list[Any]:
    """Round with operations that give the same result on every machine."""
    fractions, exponents = np.frexp(numbers.astype(float).round(DECIMAL_PLACES))
    rounded = np.ldexp(np.rint(fractions * 2**SIGNIFICANT_BITS), exponents - SIGNIFICANT_BITS)
    return list((rounded + 0.0).tolist())  # adding zero turns -0.0 into 0.0


def _text(value: Any) -> str:
    return _text_of_short_string(value) if type(value) is str and len(value) < 80 else source(value, 80)


@functools.lru_cache(1024)
def _text_of_short_string(value: str) -> str:
    return source(value, 80)


def _sorted(row: tuple[Item, ...]) -> tuple[Item, ...]:
    try:
        return tuple(sorted(row))
    except TypeError:  # it has both numbers and text
        return tuple(sorted(row, key=str))


def _measures_of_numbers(rows: list[tuple[Item, ...]]) -> Iterator[tuple[str, np.ndarray]]:
    """Measure the rows that hold several numbers. Those that hold equally many are measured together, as a matrix."""
    if str in set(map(type, itertools.chain.from_iterable(rows))):
        rows = [tuple(item for item in row if type(item) is float) for row in rows]
    for length, equally_long in itertools.groupby(sorted(rows, key=len), len):
        if length < 2:
            continue
        matrix = np.array(list(equally_long))
        yield "the least item", matrix.min(axis=1)
        yield "the greatest item", matrix.max(axis=1)
        # Unlike `sum`, `cumsum` adds in the same order on every machine.
        yield "the sum of the items", matrix.cumsum(axis=1)[:, -1]
        yield "the sum of the items' squares", (matrix * matrix).cumsum(axis=1)[:, -1]
        yield "the distance between the first two items", abs(matrix[:, 0] - matrix[:, 1])
        yield "the number of rises", (matrix[:, :-1] < matrix[:, 1:]).sum(axis=1)
