"""Finds the kind of a value: among those that plugins have added, then the built-in ones."""

import pkgutil
from collections.abc import Iterable, Iterator
from typing import Any

from bellmark.values.kind import ATOMS, Kind
from bellmark.values.kinds import arrays, containers, objects, printouts, results, scalars, tables

# A value has the first kind that covers its type, so the general kinds come last.
BUILT_IN: list[Kind] = [
    *results.KINDS,
    *arrays.KINDS,
    *tables.KINDS,
    *objects.SPECIAL,
    *scalars.KINDS,
    *containers.KINDS,
    *printouts.KINDS,
    *objects.GENERAL,
]

# Each kind in use, by the name under which its values are sent.
KINDS: dict[str, Kind] = {type(kind).__name__: kind for kind in BUILT_IN}
RECEIVED_TYPES = {cls for kind in BUILT_IN for cls in kind.types}
_added: list[Kind] = []
_names = {type(kind): name for name, kind in KINDS.items()}
_by_type: dict[type, Kind] = {}


def kind_of(value: Any) -> Kind:
    """Give the kind of a live or received value."""
    cls = type(value)
    if cls not in _by_type:
        _by_type[cls] = next(kind for kind in (*_added, *BUILT_IN) if kind.covers(cls))
    return _by_type[cls]


def name_of(kind: Kind) -> str:
    """Give the name under which a kind's values are sent."""
    return _names[type(kind)]


def add_kinds(names: Iterable[str]) -> None:
    """Import and start using the kinds with names like `course.kinds:Money`. Never pass a name that a student chose."""
    for name in names:
        if name not in KINDS:
            KINDS[name] = kind = pkgutil.resolve_name(name)()
            _names[type(kind)] = name
            _added.append(kind)
            RECEIVED_TYPES.update(kind.types)
            _by_type.clear()


def walk(value: Any, closed: tuple[type, ...] = ()) -> Iterator[Any]:
    """Give a received value and each value inside it, once each. Atoms are skipped, and `closed` types not opened."""
    seen: dict[int, Any] = {}
    pending = [value]
    while pending:
        item = pending.pop()
        if type(item) not in ATOMS and id(item) not in seen:
            seen[id(item)] = item
            yield item
            if not isinstance(item, closed):
                pending += kind_of(item).parts(item)
