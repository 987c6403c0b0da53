"""Lists, tuples, sets and dicts."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from bellmark.text import listed
from bellmark.values.drawing.constraints import Constraints
from bellmark.values.drawing.domain import MOST_TRIES, Domain, DrawFailed, Options, noun
from bellmark.values.drawing.numbers import BoundedNumbers
from bellmark.values.drawing.scene import Scene
from bellmark.values.registry import kind_of
from bellmark.values.show import source

# Varying a list or a dict never makes it longer than this.
LONGEST_VARIED = 12
# Some cases have the greatest length that a hint allows, but no more than this.
LONGEST_STATED = 30
# Stands for an item as a whole, beside the places 0, 1, ... of a tuple.
WHOLE_ITEM = -1


class Collections(Domain):
    """Lists, tuples of any length, or sets."""

    def __init__(self, cls: Any, item: Domain, constraints: Constraints) -> None:
        self._cls, self._item, self._constraints = cls, item, constraints
        self._is_set = cls in (set, frozenset)
        self._is_distinct = constraints.distinct or self._is_set
        # Commands act on what earlier ones did, so their faults show in long lists that follow no pattern.
        self._is_script = item.is_command and not self._is_set and constraints == Constraints()

    def draw(self, scene: Scene, depth: int) -> Any:
        earlier = [each for each in scene.seen[list] if each and self._item.holds(each[0])] if depth == 0 else []
        if earlier and not self._constraints.shape and scene.dice.chance(0.25):
            items = _related_items(scene.dice.pick(earlier), scene)
        elif depth == 0 and self._is_script and scene.dice.chance(0.5):
            items = [self._item.draw(scene, 1) for _ in range(2 * scene.style.size)]
        else:
            items = self.items(self._length(scene, depth), scene, depth)
        items = self._arranged(items)
        return self._cls(scene.note(items) if depth == 0 else items)

    def items(self, count: int, scene: Scene, depth: int) -> list[Any]:
        """Draw `count` items in the style of the case. There may be fewer, if they must be distinct."""
        style = scene.style
        has_floats = isinstance(self._item, BoundedNumbers) and self._item.cls is float
        if self._constraints.sums_to_one or (has_floats and style.normalised and count):
            return probabilities(count, scene)
        if self._is_distinct or style.distinct:
            items = distinct_items(self._item, count, scene, depth + 1, must=self._is_distinct)
        elif style.variant % 7 == 0:
            items = self._repetitive_items(count, scene, depth)
        else:
            items = [self._item.draw(scene, depth + 1) for _ in range(count)]
        if style.mirrored and not self._is_distinct:
            return _mirrored(items)
        return in_order(items, style.order < 0, style.variant) if style.order else items

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        items = members_of(value)
        keeps_length = self._constraints.sums_to_one or self._constraints.shape
        if keeps_length or (scene.gap and items and scene.dice.chance(0.7)):
            varied = self._with_one_changed(items, scene, depth)
        elif items:
            varied = self._edited(items, scene, depth)
        else:
            varied = [self._item.draw(scene, depth + 1)]
        return self._cls(self._arranged(varied))

    def holds(self, value: Any) -> bool:
        constraints = self._constraints
        if (
            type(value) is not self._cls
            or not constraints.fits_length(len(value))
            or not all(map(self._item.holds, value))
        ):
            return False
        if constraints.order and list(value) != sorted(value, reverse=constraints.order.reverse):
            return False
        if constraints.distinct and len(set(map(_key, value))) < len(value):
            return False
        return not constraints.sums_to_one or (abs(sum(value) - 1) < 1e-9 and min(value) >= 0)

    def describe(self, plural: bool = False) -> str:
        constraints = self._constraints
        count = f"{constraints.shape.sizes[0]} " if constraints.shape else constraints.describe_length()
        distinct = "distinct " if constraints.distinct else ""
        items = f"{count}{distinct}{self._item.describe(plural=True)}"
        total = " that are not negative and sum to 1" if constraints.sums_to_one else ""
        return f"{noun(self._cls.__name__, plural)} of {items}{total}{constraints.describe_order()}"

    def _length(self, scene: Scene, depth: int) -> int:
        constraints = self._constraints
        if constraints.shape:
            return scene.size_of(constraints.shape.sizes[0])
        if depth == 0 and constraints.longest and scene.style.size >= 10:
            return max(constraints.shortest, min(constraints.longest, LONGEST_STATED))
        length = constraints.nearest_length(scene.length(depth))
        return max(length, 1) if constraints.sums_to_one else length

    def _repetitive_items(self, count: int, scene: Scene, depth: int) -> list[Any]:
        """Draw items that have only one or two different values, and so long runs."""
        different = min(scene.dice.between(1, min(count, 2)), count)
        values = [self._item.draw(scene, depth + 1) for _ in range(different)]
        return [scene.dice.pick(values) for _ in range(count)]

    def _edited(self, items: list[Any], scene: Scene, depth: int) -> list[Any]:
        """Make one random edit of a list that is not empty."""
        dice = scene.dice
        at, other = dice.between(0, len(items) - 1), dice.between(0, len(items) - 1)
        before, item, after = items[:at], items[at], items[at + 1 :]
        edits = ["change", "change", "change", "overwrite", "delete", "swap"]
        if len(items) < LONGEST_VARIED:
            edits += ["insert a copy", "insert a neighbour", "insert", "append"]
        match dice.pick(edits):
            case "change":
                return self._with_one_changed(items, scene, depth)
            case "overwrite":
                return [*before, items[other], *after]
            case "delete":
                return before + after
            case "swap":
                return swapped(items, at, other)
            case "insert a copy":
                return [*before, items[other], item, *after]
            case "insert a neighbour":
                return [*before, item, self._item.vary(item, scene, depth + 1), *after]
            case "insert":
                return [*before, self._item.draw(scene, depth + 1), item, *after]
        return [*items, self._item.draw(scene, depth + 1)]

    def _with_one_changed(self, items: list[Any], scene: Scene, depth: int) -> list[Any]:
        """Vary one item. Probabilities are shuffled instead, which keeps their sum."""
        if self._constraints.sums_to_one or not items:
            return scene.dice.shuffled(items)
        at = scene.dice.between(0, len(items) - 1)
        return [*items[:at], self._item.vary(items[at], scene, depth + 1), *items[at + 1 :]]

    def _arranged(self, items: list[Any]) -> list[Any]:
        return in_order(items, self._constraints.order.reverse) if self._constraints.order else items


class FixedSequences(Domain):
    """Tuples or lists of one length, with a domain for each place."""

    def __init__(self, cls: Any, places: Sequence[Domain]) -> None:
        self._cls, self._places = cls, places
        self.is_command = bool(places) and isinstance(places[0], Options) and type(places[0].values[0]) is str

    def draw(self, scene: Scene, depth: int) -> Any:
        items = [place.draw(scene, depth) for place in self._places]
        is_interval = len(items) == 2 and type(items[0]) is type(items[1]) and type(items[0]) in (int, float)
        # A pair of numbers is often an interval, so about half the cases have all such pairs in order.
        if is_interval and scene.style.equal_lengths and self.holds(self._cls(sorted(items))):
            items.sort()
        return self._cls(items)

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        items = list(value)
        if items:
            at = scene.dice.between(0, len(items) - 1)
            items[at] = self._places[at].vary(items[at], scene, depth)
        return self._cls(items)

    def holds(self, value: Any) -> bool:
        fits = type(value) is self._cls and len(value) == len(self._places)
        return fits and all(place.holds(item) for place, item in zip(self._places, value))

    def describe(self, plural: bool = False) -> str:
        return f"{noun(self._cls.__name__, plural)} ({', '.join(place.describe() for place in self._places)})"


class Mappings(Domain):
    """Dicts with any number of keys."""

    def __init__(self, key: Domain, value: Domain, constraints: Constraints) -> None:
        self._key, self._value, self._constraints = key, value, constraints

    def draw(self, scene: Scene, depth: int) -> Any:
        if depth:
            return self._fresh(scene, depth)
        earlier = [each for each in scene.seen[dict] if each and self.holds(each)]
        if earlier and scene.dice.chance(0.3):
            related = _related_value(scene.dice.pick(earlier), scene)
            if self.holds(related):
                return related
        return scene.note(self._fresh(scene, depth))

    def _fresh(self, scene: Scene, depth: int) -> Any:
        count = self._constraints.nearest_length(scene.length(depth))
        keys = distinct_items(self._key, count, scene, depth + 1, must=True)
        if self._constraints.sums_to_one:
            return dict(zip(keys, probabilities(len(keys), scene)))
        if depth == 0 and scene.style.variant % 4 < 2 and not scene.style.mirrored:
            return self._without_loops(keys, scene)
        made = {key: self._value.draw(scene, depth + 1) for key in keys}
        return _undirected(made) if scene.style.mirrored else made

    def _without_loops(self, keys: list[Any], scene: Scene) -> Any:
        """Draw each value so that it names only earlier keys. That makes chains and diamonds, and seldom a loop."""
        made = {}
        for at, key in enumerate(keys):
            scene.later_keys = keys[at:]
            made[key] = self._value.draw(scene, 1)
        scene.later_keys = []
        return {key: made[key] for key in scene.dice.shuffled(keys)}

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        dice, varied = scene.dice, dict(value)
        key = dice.pick(list(value)) if value else None
        if not value or (len(value) < LONGEST_VARIED and dice.chance(0.25)):
            varied[self._key.draw(scene, depth + 1)] = self._value.draw(scene, depth + 1)
        elif dice.chance(0.15):
            del varied[key]
        elif dice.chance(0.25):
            varied[key] = dice.pick(list(value.values()))
            return dict(dice.shuffled(varied.items()))
        else:
            varied[key] = self._value.vary(value[key], scene, depth + 1)
        return varied

    def holds(self, value: Any) -> bool:
        if type(value) is not dict or not self._constraints.fits_length(len(value)):
            return False
        if not all(map(self._key.holds, value)) or not all(map(self._value.holds, value.values())):
            return False
        return not self._constraints.sums_to_one or abs(sum(value.values()) - 1) < 1e-9

    def describe(self, plural: bool = False) -> str:
        keys, values = self._key.describe(plural=True), self._value.describe(plural=True)
        total = " that sum to 1" if self._constraints.sums_to_one else ""
        return f"{noun('dict', plural)} from {self._constraints.describe_length()}{keys} to {values}{total}"


class Records(Domain):
    """Dicts with fixed keys, as a TypedDict has."""

    def __init__(self, fields: dict[str, Domain], optional: Iterable[str] = ()) -> None:
        self._fields, self._optional = fields, set(optional)

    def draw(self, scene: Scene, depth: int) -> Any:
        names = [name for name in self._fields if name not in self._optional or scene.dice.chance(0.6)]
        return {name: self._fields[name].draw(scene, depth) for name in names}

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        if not value:
            return self.draw(scene, depth)
        name = scene.dice.pick(list(value))
        return value | {name: self._fields[name].vary(value[name], scene, depth)}

    def holds(self, value: Any) -> bool:
        if type(value) is not dict or not self._fields.keys() - self._optional <= value.keys() <= self._fields.keys():
            return False
        return all(self._fields[name].holds(item) for name, item in value.items())

    def describe(self, plural: bool = False) -> str:
        fields = [f"{name!r} ({field.describe()})" for name, field in self._fields.items()]
        return f"{noun('dict', plural)} with {listed(fields) if fields else 'no keys'}"


def distinct_items(item: Domain, count: int, scene: Scene, depth: int, must: bool) -> list[Any]:
    """Draw `count` items that differ. Tuples differ in each of their places, where that is possible.

    If too few different items turn up, the result has repeats or, if they `must` differ, is shorter.
    """
    items: list[Any] = []
    # The keys of the items so far, and of their parts, each with its place.
    taken: set[tuple[int, Hashable]] = set()
    # The places that have run out of new values, as that of a flag soon does.
    exhausted: set[int] = set()
    tries = 2 * MOST_TRIES if scene.style.scale == "indices" else MOST_TRIES // 2
    for _ in range(count):
        for _ in range(tries):
            drawn = item.draw(scene, depth)
            keys = _keys_by_place(drawn)
            clashes = {place for place, _ in keys & taken} - exhausted
            if not clashes:
                break
        exhausted |= clashes - {WHOLE_ITEM}
        if not (must and WHOLE_ITEM in clashes):
            items.append(drawn)
            taken |= keys
    return items


def _keys_by_place(item: Any) -> set[tuple[int, Hashable]]:
    parts = item if isinstance(item, tuple) else ()
    return {(WHOLE_ITEM, _key(item)), *enumerate(map(_key, parts))}


def swapped(items: list[Any], first: int, second: int) -> list[Any]:
    """Copy a list, with the items at two positions exchanged."""
    copy = list(items)
    copy[first], copy[second] = items[second], items[first]
    return copy


def _related_items(earlier: list[Any], scene: Scene) -> list[Any]:
    """Make a copy, a reversal, a slice, a subsequence, a rotation or a permutation of an earlier list."""
    dice = scene.dice
    cut = dice.between(0, len(earlier) - 1)
    subsequence = [item for item in earlier if dice.chance(0.6)]
    rotated = earlier[cut:] + earlier[:cut]
    return dice.pick([earlier[:], earlier[::-1], earlier[cut : cut + 3], subsequence, rotated, dice.shuffled(earlier)])


def _related_value(earlier: Any, scene: Scene) -> Any:
    """Copy a dict with most of its keys, at every level. Its numbers stay the same, grow by 1 or change sign."""
    dice = scene.dice
    if type(earlier) is dict:
        return {key: _related_value(value, scene) for key, value in earlier.items() if dice.chance(0.75)}
    if type(earlier) in (int, float) and earlier:
        return dice.pick((earlier, earlier + 1, -earlier))
    return earlier


def probabilities(count: int, scene: Scene) -> list[float]:
    """Draw numbers whose sum is exactly 1. In some styles none of them is 0."""
    if not count:
        raise DrawFailed
    total = max(scene.dice.pick((8, 16, 64)), 1 << count.bit_length())
    least = 1 if scene.style.sign in ("any", "positive") else 0
    return [(part + least) / total for part in scene.dice.parts_of(total - least * count, count)]


def in_order(items: list[Any], reverse: bool, column: int = 0) -> list[Any]:
    """Sort items, and tuples by one of their places first. Those that have no order stay as they are."""
    try:
        return sorted(items, key=lambda each: _by_column(each, column), reverse=reverse)
    except (TypeError, ValueError):
        return items


def members_of(value: Any) -> list[Any]:
    """List the items of a collection. Those of a set come in the same order in every process."""
    return list(kind_of(value).send(value) if isinstance(value, set | frozenset) else value)


def _by_column(item: Any, column: int) -> Any:
    return (item[column % len(item)], item) if isinstance(item, tuple) and item else item


def _key(value: Any) -> Hashable:
    """Return something hashable that is equal for equal values."""
    return value if type(value) in (int, float, str) else source(value)


def _mirrored(items: list[Any]) -> list[Any]:
    """Make a square table symmetric, and any other list a palindrome."""
    size = len(items)
    if all(type(row) is list and len(row) == size for row in items):
        return [[items[min(i, j)][max(i, j)] for j in range(size)] for i in range(size)]
    return items[: (size + 1) // 2] + items[: size // 2][::-1]


def _undirected(graph: dict[Any, Any]) -> dict[Any, Any]:
    """If a dict lists each key's neighbours, make every edge go both ways."""
    if not all(map(_could_be_neighbours, graph.values())):
        return graph

    def are_joined(first: Any, second: Any) -> bool:
        return first != second and (second in graph[first] or first in graph[second])

    return {node: type(graph[node])(other for other in graph if are_joined(node, other)) for node in graph}


def _could_be_neighbours(value: Any) -> bool:
    return type(value) in (list, set) and set(map(type, value)) <= {int, str}
