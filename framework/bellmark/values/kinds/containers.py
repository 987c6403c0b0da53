"""Lists, tuples, sets, dicts, and their relatives in the standard library."""

import builtins
import collections
import itertools
import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping, MappingView, Sequence, Set
from typing import TYPE_CHECKING, Any

from bellmark.text import counted
from bellmark.values.kind import ATOMS, Kind, Substitute, is_from, is_hashed_by_value, require
from bellmark.values.wrong import Wrong

if TYPE_CHECKING:
    from bellmark.values.compare import Comparison, Pair
    from bellmark.values.live import Reviver
    from bellmark.values.show import Writer

# A set with more keys of one hash than this is refused. It would be slow to build, and does not arise by accident.
MOST_COLLISIONS = 300
# Members with no exact counterpart are compared with one another, to allow for rounding, if there are this few.
MOST_UNPAIRED = 60
# The factories that a defaultdict keeps when it is sent.
FACTORIES = (list, set, dict, int, float, str, tuple, bool)


class Listed(list[Any]):
    """A received sequence that is no list or tuple, such as a range, a deque or a pandas Index."""

    name: str
    # A range's step, or a deque's maxlen.
    setting: Any


class Yielded(list[Any]):
    """The items that a generator, or any other iterator, gave."""


class Lists(Kind):
    """Lists. Any sequence with the right items matches."""

    types: tuple[type, ...] = (list,)

    def send(self, value: Any) -> Sequence[Any]:
        return list(value)

    def receive(self, *parts: Any) -> Any:
        return self.types[0](parts)

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        items = as_list(list(got) if type(got) is type(want) else got, len(want), at)
        # The usual case, equal lists of atoms, is settled by one quick comparison.
        is_flat = not at.exact_type and ATOMS.issuperset(map(type, items)) and ATOMS.issuperset(map(type, want))
        if is_flat and items == list(want):
            return ()
        place = at.place
        return ((item, wanted, place.inside(f"[{i}]")) for i, (item, wanted) in enumerate(zip(items, want)))

    def show(self, value: Any, write: "Writer") -> str:
        return f"[{', '.join(write.each(value))}]"

    def plain(self, value: Any) -> Any:
        return list(value)


class Tuples(Lists):
    types = (tuple,)

    def show(self, value: Any, write: "Writer") -> str:
        comma = "," if len(value) == 1 else ""
        return f"({', '.join(write.each(value))}{comma})"


class Generators(Lists):
    """Iterators. A list matches one. An iterator does not match a list, since it cannot be indexed or read twice."""

    types = (Yielded,)

    def show(self, value: Any, write: "Writer") -> str:
        return f"an iterator over {super().show(value, write)}"

    def type_name(self, value: Any) -> str:
        return "iterator"

    def plain(self, value: Any) -> Any:
        return value


class OtherSequences(Lists):
    types = (Listed,)

    def covers(self, cls: type) -> bool:
        if _is_standard(cls):
            return issubclass(cls, Sequence | Set | MappingView) and not issubclass(cls, tuple | set | frozenset)
        return cls is Listed or is_from(cls, "pandas", "Index", "ExtensionArray")

    def send(self, value: Any) -> Sequence[Any]:
        if isinstance(value, Listed):
            return value.name, value.setting, list(value)
        setting = value.step if isinstance(value, range) else getattr(value, "maxlen", None)
        return type(value).__name__, setting, list(value)

    def receive(self, *parts: Any) -> Any:
        name, setting, items = parts
        require(type(name) is str and type(items) is list)
        listed = Listed(items)
        listed.name, listed.setting = name, setting
        return listed

    def revive(self, value: Any, revive: "Reviver") -> Any:
        items = list(map(revive, value))
        if value.name == "deque":
            return collections.deque(items, value.setting)
        if value.name == "range" and revive.find:
            return range(items[0], items[-1] + value.setting, value.setting) if items else range(0)
        return items

    def show(self, value: Any, write: "Writer") -> str:
        return f"{self.type_name(value)[:80]}({super().show(value, write)})"

    def type_name(self, value: Any) -> str:
        return value.name if isinstance(value, Listed) else type(value).__name__


class Sets(Kind):
    """Sets. A sequence matches too, if it has each member once."""

    types: tuple[type, ...] = (set,)

    def send(self, value: Any) -> Sequence[Any]:
        """Give the members in an order that is the same in every process."""
        from bellmark.values.show import source

        if _is_sortable(value):
            return sorted(value)
        return sorted(value, key=lambda member: source(member, 200))

    def receive(self, *parts: Any) -> Any:
        refuse_collisions(parts)
        return self.types[0](parts)

    def parts(self, value: Any) -> Iterable[Any]:
        return list(value)

    def revive(self, value: Any, revive: "Reviver") -> Any:
        return self.types[0](map(revive.key, value))

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        members = at.plain(got)
        if not isinstance(members, set | frozenset):
            members = as_list(got, None, at, "a set")
        place = at.place.part("A member")
        return [(member, wanted, place) for member, wanted in paired(members, want, "members", at)]

    def show(self, value: Any, write: "Writer") -> str:
        name = self.types[0].__name__
        if not value:
            return f"{name}()"
        texts = write.each(sorted(value)) if _is_sortable(value) else sorted(write.each(value))
        literal = f"{{{', '.join(texts)}}}"
        return literal if isinstance(value, set) else f"{name}({literal})"


class FrozenSets(Sets):
    types = (frozenset,)


class Dicts(Kind):
    """Dicts. Any mapping with the right entries matches, whatever the order of its keys."""

    types: tuple[type, ...] = (dict,)

    def parts(self, value: Any) -> Iterable[Any]:
        return [*value, *value.values()]

    def revive(self, value: Any, revive: "Reviver") -> Any:
        return {revive.key(key): revive(item) for key, item in value.items()}

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        mapping = got.as_dict() if hasattr(type(got), "as_dict") else at.plain(got)  # a Series has `as_dict`
        if not isinstance(mapping, dict):
            raise at.wrong_type(got, "a dict")
        return self._entries(mapping, want, paired(mapping, want, "keys", at), at)

    def _entries(self, got: Any, want: Any, keys: list[tuple[Any, Any]], at: "Comparison") -> "Iterator[Pair]":
        place = at.place
        for key, wanted in keys:
            needs_comparing = at.exact_type or type(wanted) not in ATOMS or key != wanted
            if needs_comparing:
                yield key, wanted, place.part("A key")
            yield got[key], want[wanted], place.inside(f"[{at.show(wanted)}]")

    def show(self, value: Any, write: "Writer") -> str:
        entries = write.labelled((f"{write(key)}: ", item) for key, item in value.items())
        return f"{{{', '.join(entries)}}}"

    def plain(self, value: Any) -> Any:
        return dict(value)


class CollectionDicts(Dicts):
    """The dicts of `collections`. Two OrderedDicts must have their keys in the same order."""

    types = (collections.Counter, collections.OrderedDict, collections.defaultdict)

    def send(self, value: Any) -> Sequence[Any]:
        factory = getattr(value, "default_factory", None)
        return self.types.index(type(value)), factory.__name__ if factory in FACTORIES else None, dict(value.items())

    def receive(self, *parts: Any) -> Any:
        position, factory, items = parts
        made: Any = self.types[position]()
        require(type(items) is dict)
        for key, item in items.items():
            made[key] = item
        if factory:
            made.default_factory = getattr(builtins, factory)
            require(made.default_factory in FACTORIES)
        return made

    def revive(self, value: Any, revive: "Reviver") -> Any:
        return Kind.revive(self, value, revive)

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        factory = getattr(want, "default_factory", None)
        if at.identical and factory:
            got = _without_looked_up_keys(got, want, factory(), at)
        entries = super().compare(got, want, at)
        if type(got) is type(want) is collections.OrderedDict and not at.matches(list(got), list(want)):
            raise Wrong(f"{at.place} has its keys in the order {at.show(list(got))}, not {at.show(list(want))}.")
        return entries

    def show(self, value: Any, write: "Writer") -> str:
        factory = f"{self.send(value)[1]}, " if type(value) is collections.defaultdict else ""
        return f"{type(value).__name__}({factory}{super().show(value, write)})"


class OtherMappings(Substitute):
    def covers(self, cls: type) -> bool:
        return _is_standard(cls) and issubclass(cls, Mapping)

    def substitute(self, value: Any) -> Any:
        return dict(value)


def as_list(got: Any, length: int | None, at: "Comparison", wanted: str = "a sequence") -> list[Any]:
    """Read an untrusted value as a sequence, of that length if one is given, or raise Wrong."""
    items = at.plain(got)
    if hasattr(type(items), "tolist") and items.ndim:
        items = items.tolist()
    if type(items) is not list:
        raise at.wrong_type(got, wanted)
    if length is not None and len(items) != length:
        raise Wrong(f"{at.place} should have {counted(length, 'item')}, but has {len(items)}.")
    return items


def paired(got: Iterable[Any], want: Iterable[Any], noun: str, at: "Comparison") -> list[tuple[Any, Any]]:
    """Pair each member or key with its counterpart, in the order of `want`, or raise Wrong."""
    wanted = list(want)
    # The positions in `wanted` that have no counterpart yet, by lookup key.
    free: dict[Hashable, list[int]] = {}
    for position, member in enumerate(wanted):
        free.setdefault(_lookup_key(member, at), []).append(position)

    def first_match(member: Any, positions: list[int]) -> int | None:
        return next((i for i in positions if at.matches(member, wanted[i])), None)

    # First pair members by their lookup keys, which is quick.
    found: dict[int, Any] = {}
    extra = []
    for member in got:
        candidates = free.get(_lookup_key(member, at), [])
        # Several members have one lookup key if they differ only deep inside, or in their last digits.
        match = candidates[0] if len(candidates) == 1 else first_match(member, candidates[:MOST_UNPAIRED])
        if match is None:
            extra.append(member)
        else:
            candidates.remove(match)
            found[match] = member

    # Then compare those that are left with one another, since rounding may have changed a lookup key.
    lacking = [position for position in range(len(wanted)) if position not in found]
    can_pair = len(extra) == len(lacking) <= MOST_UNPAIRED
    for member in extra:
        match = first_match(member, lacking) if can_pair else None
        if match is None:
            problem = "each appear once" if _lookup_key(member, at) in free else f"not include {at.show(member)}"
            raise Wrong(f"{at.place}'s {noun} should {problem}.")
        lacking.remove(match)
        found[match] = member
    if lacking:
        raise Wrong(f"{at.place}'s {noun} should include {min(at.show(wanted[i]) for i in lacking)}.")
    return [(found[position], member) for position, member in enumerate(wanted)]


def refuse_collisions(keys: Sequence[Any]) -> None:
    """Raise ValueError if so many keys have one hash that a set or dict of them would be slow."""
    if len(keys) > MOST_COLLISIONS:
        require(max(collections.Counter(map(hash, keys)).values()) <= MOST_COLLISIONS)


def _without_looked_up_keys(after: Any, before: Any, default: Any, at: "Comparison") -> dict[Any, Any]:
    """Drop the new keys of a defaultdict that hold only the default, since merely looking a key up adds it."""
    known = {_lookup_key(key, at) for key in before}
    return {key: item for key, item in after.items() if _lookup_key(key, at) in known or not at.matches(item, default)}


def _lookup_key(member: Any, at: "Comparison", depth: int = 20) -> Any:
    """Give a hashable key that matching members share, unless their floats differ in the first seven digits."""
    if type(member) is float and not member.is_integer():
        return f"{member:.7g}", float
    if type(member) in ATOMS:
        return member
    if isinstance(member, list | tuple) and depth:
        return tuple(_lookup_key(item, at, depth - 1) for item in member)
    if isinstance(member, set | frozenset) and depth:
        return frozenset(_lookup_key(item, at, depth - 1) for item in member)
    fields = getattr(member, "_fields", None)
    if isinstance(fields, dict):
        return _lookup_key_of_object(fields, at, depth)
    is_its_own_key = is_hashed_by_value(member) and not isinstance(member, tuple | frozenset)
    return member if is_its_own_key else at.show(member, 300)


def _lookup_key_of_object(fields: dict[str, Any], at: "Comparison", depth: int) -> frozenset[Any]:
    """Give a key from an object's fields. Objects may hold one another, so only the first two levels count."""
    looks_inside = depth > 1 and len(fields) <= 10
    used = ((name, field) for name, field in fields.items() if looks_inside or type(field) in ATOMS)
    return frozenset((name, _lookup_key(field, at, 1)) for name, field in itertools.islice(used, 20))


def _is_sortable(members: Iterable[Any]) -> bool:
    return set(map(type, members)) in ({int}, {str})


def _is_standard(cls: type) -> bool:
    """Say whether a class is from the standard library."""
    return str(cls.__module__).partition(".")[0] in sys.stdlib_module_names


KINDS = [
    Lists(), Tuples(), Generators(), Sets(), FrozenSets(), Dicts(), CollectionDicts(), OtherMappings(), OtherSequences()
]  # fmt: skip
