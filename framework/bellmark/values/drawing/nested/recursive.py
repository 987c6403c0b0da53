"""Data that holds more of its own kind, such as nested lists, expression trees and JSON.

A value is grown from a budget: the number of nodes that it may have. Half the time a node hands all that is left to
one child, so small values are often deep.
"""

import functools
from collections.abc import Sequence
from typing import Any

from bellmark.text import listed
from bellmark.values.drawing.constraints import Constraints
from bellmark.values.drawing.containers import Collections, FixedSequences, Mappings, Records
from bellmark.values.drawing.domain import Domain, DrawFailed, noun
from bellmark.values.drawing.scene import Scene

# The domain of each entry of one container, by its position or its key.
Slots = dict[Any, Domain]
DEEPEST = 30
# Varying a container never makes it longer than this.
LONGEST_VARIED = 6


class ContainerForm:
    """One kind of container. Its parts are filled in after it is made, since they may lead back to it."""

    def __init__(self, cls: type, is_node: bool) -> None:
        """A node uses up some of the budget. A container that only joins nodes, as a list of children does, is none."""
        self.cls, self.is_node = cls, is_node
        # The domain of the entries of which there may be any number.
        self.rest: Domain | None = None
        # How often it is drawn, compared with the other forms of its family. Each tag of a form counts once.
        self.weight = 1

    def parts(self) -> list[Domain]:
        raise NotImplementedError

    def new_slots(self, count: int, scene: Scene, may_nest: bool) -> Slots:
        """Choose the entries of a new container, with about `count` of the `rest`."""
        raise NotImplementedError

    def slots_of(self, value: Any) -> Slots | None:
        """Give the entries of a container, or None if it has another form."""
        raise NotImplementedError

    def describe(self, plural: bool, told: list[Any]) -> str:
        raise NotImplementedError

    def flat(self) -> Domain | None:
        """Give an ordinary domain for this form, if it is not recursive and there is one."""
        raise NotImplementedError

    @property
    def nests(self) -> bool:
        return any(isinstance(part, Nesting) for part in self.parts())

    def make(self, entries: dict[Any, Any]) -> Any:
        return entries if self.cls is dict else self.cls(entries.values())


class SequenceForm(ContainerForm):
    """Lists or tuples that have some fixed places, and perhaps any number of items after them."""

    def __init__(self, cls: type, is_node: bool) -> None:
        super().__init__(cls, is_node)
        self.places: list[Domain] = []

    def parts(self) -> list[Domain]:
        return [*self.places, self.rest] if self.rest else self.places

    def new_slots(self, count: int, scene: Scene, may_nest: bool) -> Slots:
        if self.places:
            count = max(count - 1, 0)
        return dict(enumerate(self.places + ([self.rest] * count if self.rest else [])))

    def slots_of(self, value: Any) -> Slots | None:
        has_class = type(value) is self.cls
        extra = len(value) - len(self.places) if has_class else -1
        if extra < 0 or (extra and not self.rest):
            return None
        return dict(enumerate(self.places + ([self.rest] * extra if self.rest else [])))

    def describe(self, plural: bool, told: list[Any]) -> str:
        name = noun(self.cls.__name__, plural)
        if self.rest and not self.places:
            return f"{name} of {_described(self.rest, True, told)}"
        places = [_described(place, False, told) for place in self.places]
        if self.rest:
            places.append(f"then any number of {_described(self.rest, True, told)}")
        return f"{name} ({', '.join(places)})"

    def flat(self) -> Domain | None:
        if self.is_node or self.nests:
            return None
        if not self.rest:
            return FixedSequences(self.cls, self.places)
        return None if self.places else Collections(self.cls, self.rest, Constraints())


class DictForm(ContainerForm):
    """Dicts that have some named fields, and perhaps any number of other keys."""

    def __init__(self, is_node: bool) -> None:
        super().__init__(dict, is_node)
        self.fields: dict[str, Domain] = {}
        self.optional: list[str] = []
        # The domain of the other keys. Their values are from the `rest`.
        self.key: Domain | None = None

    def parts(self) -> list[Domain]:
        return [*self.fields.values(), self.rest] if self.rest else list(self.fields.values())

    def new_slots(self, count: int, scene: Scene, may_nest: bool) -> Slots:
        slots: Slots = {}
        if self.key and self.rest:
            keys = [self.key.draw(scene, 2) for _ in range(count)]
            slots = {key: self.rest for key in keys if key not in self.fields}
        # A branch of a trie ends with its marker.
        is_dead_end = bool(self.rest) and not slots
        for name, field in self.fields.items():
            chance = (0.9 if may_nest else 0.15) if isinstance(field, Nesting) else 0.5
            if name not in self.optional or is_dead_end or scene.dice.chance(chance):
                slots[name] = field
        return slots

    def slots_of(self, value: Any) -> Slots | None:
        if type(value) is not dict or not all(name in value or name in self.optional for name in self.fields):
            return None
        slots = {}
        for key in value:
            if key in self.fields:
                slots[key] = self.fields[key]
            elif self.key and self.rest and self.key.holds(key):
                slots[key] = self.rest
            else:
                return None
        return slots

    def describe(self, plural: bool, told: list[Any]) -> str:
        words = [noun("dict", plural)]
        if self.key and self.rest:
            words.append(f"from {self.key.describe(plural=True)} to {_described(self.rest, True, told)}")
        fields = [
            f"{'perhaps ' if name in self.optional else ''}{name!r} ({_described(field, False, told)})"
            for name, field in self.fields.items()
        ]
        if fields:
            words.append(f"with {listed(fields)}")
        return " ".join(words)

    def flat(self) -> Domain | None:
        if self.is_node or self.nests:
            return None
        if not (self.key and self.rest):
            return Records(self.fields, self.optional)
        return None if self.fields else Mappings(self.key, self.rest, Constraints())


class Nesting(Domain):
    """A container of one of several forms, or else one of the leaves."""

    def __init__(self, families: Sequence[list[ContainerForm]], leaves: Sequence[Domain]) -> None:
        """Each family is a list of forms. It may still change, until this domain is first used."""
        self._families, self.leaves = families, leaves

    @functools.cached_property
    def forms(self) -> list[ContainerForm]:
        return list(dict.fromkeys(form for family in self._families for form in family))

    def draw(self, scene: Scene, depth: int) -> Any:
        dice, size = scene.dice, scene.style.size
        if size > 2 and scene.style.scale == "wide":
            # Counts multiply on the way down, and right code may go through them one by one.
            scene.style = scene.style._replace(scale="small")
        if depth:
            return self._grown(dice.between(0, min(size, 4)), scene, depth)
        earlier = [each for each in scene.seen[Nesting] if self._fit(each)]
        if earlier and dice.chance(0.7):
            return self._like(dice.pick(earlier), dice.pick((0.05, 0.2, 0.4)), scene, depth)
        value = self._grown(size, scene, depth)
        scene.seen[Nesting].append(value)
        return value

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        """Walk down to one part of a value, and change it."""
        dice, fit = scene.dice, self._fit(value)
        if not fit:
            leaf = next((each for each in self.leaves if each.holds(value)), None)
            if leaf and (scene.gap or dice.chance(0.5)):
                return leaf.vary(value, scene, depth + 1)
            return self._grown(dice.between(0, 2), scene, depth)
        form, slots = fit
        entries = _entries(value)
        if not slots or (not scene.gap and dice.chance(0.3)):
            return self._reshaped(form, entries, scene, depth)
        key = dice.pick(list(slots))
        return form.make(entries | {key: slots[key].vary(entries[key], scene, depth + 1)})

    def holds(self, value: Any) -> bool:
        return self._fit(value) is not None or any(leaf.holds(value) for leaf in self.leaves)

    def describe(self, plural: bool = False) -> str:
        return _described(self, plural, [])

    def joined(self, other: Domain) -> "Nesting":
        """Make the union of this domain and another."""
        nesting = other if isinstance(other, Nesting) else Nesting([], [other])
        return Nesting([*self._families, *nesting._families], [*nesting.leaves, *self.leaves])

    def _fit(self, value: Any) -> tuple[ContainerForm, Slots] | None:
        """Find the form that a value has, with the domains of its entries."""
        for form in self.forms:
            slots = form.slots_of(value)
            if slots is not None and all(domain.holds(value[key]) for key, domain in slots.items()):
                return form, slots
        return None

    def _grown(self, budget: int, scene: Scene, depth: int) -> Any:
        dice = scene.dice
        if depth > DEEPEST:
            raise DrawFailed
        if budget:
            nesting = [form for form in self.forms if form.nests for _ in range(form.weight)]
            return self._filled(dice.pick(nesting or self.forms), budget, scene, depth)
        ends: list[Domain | ContainerForm] = [*self.leaves, *(form for form in self.forms if not form.nests)]
        end = dice.pick(ends) if ends and dice.chance(0.9) else dice.pick(self.forms)
        return self._filled(end, 0, scene, depth) if isinstance(end, ContainerForm) else end.draw(scene, _inside(depth))

    def _filled(self, form: ContainerForm, budget: int, scene: Scene, depth: int) -> Any:
        """Make a container of one form, and share out the budget among its entries."""
        dice = scene.dice
        spare = max(budget - 1, 0) if form.is_node else budget
        slots = form.new_slots(_count(form, budget, spare, scene, depth), scene, may_nest=spare > 0)
        nested = [key for key, domain in slots.items() if isinstance(domain, Nesting)]
        shares = dict.fromkeys(nested, 0)
        if nested and dice.chance(0.5):
            shares[dice.pick(nested)] = spare
        elif nested:
            shares = dict(zip(nested, dice.parts_of(spare, len(nested))))
        entries = {}
        for key, domain in slots.items():
            if isinstance(domain, Nesting):
                entries[key] = domain._grown(shares[key], scene, depth + 1)
            else:
                entries[key] = domain.draw(scene, _inside(depth))
        return form.make(entries)

    def _reshaped(self, form: ContainerForm, entries: dict[Any, Any], scene: Scene, depth: int) -> Any:
        """Drop an entry of a container, add some, or replace the whole. The result may have none of the forms."""
        dice = scene.dice
        if form.rest and len(entries) > 1 and dice.chance(0.3):
            dropped = dice.pick(list(entries))
            return form.make({key: entry for key, entry in entries.items() if key != dropped})
        if form.rest and len(entries) < LONGEST_VARIED and dice.chance(0.7):
            other = self._filled(form, dice.between(1, 2), scene, depth + 1)
            return other | entries if form.cls is dict else form.make(entries) + other[-1:]
        return self._grown(dice.between(0, 3), scene, depth)

    def _like(self, model: Any, change: float, scene: Scene, depth: int) -> Any:
        """Make a value that follows another at every level. `change` is the chance that a part departs from it."""
        dice, fit = scene.dice, self._fit(model)
        if not fit:
            is_kept = self.holds(model) and not dice.chance(2 * change)
            return model if is_kept else self._grown(dice.pick((0, 0, 0, 1)), scene, depth)
        if depth and dice.chance(change / 2):
            return self._grown(dice.between(0, 1), scene, depth)
        form, slots = fit
        entries: dict[Any, Any] = {}
        for key, domain in slots.items():
            if entries and domain is form.rest and form.cls is dict and dice.chance(change):
                continue
            if isinstance(domain, Nesting):
                entries[key] = domain._like(model[key], change, scene, depth + 1)
            else:
                entries[key] = domain.draw(scene, _inside(depth)) if dice.chance(change) else model[key]
        return self._reshaped(form, entries, scene, depth) if form.rest and dice.chance(change) else form.make(entries)


def _count(form: ContainerForm, budget: int, spare: int, scene: Scene, depth: int) -> int:
    """Choose how many of its `rest` a container gets."""
    if spare:
        return scene.dice.pick((1, 2, 3, 4, 5) if depth == 0 else (1, 1, 2, 2, 3))
    only_nests = isinstance(form.rest, Nesting) and not form.rest.leaves
    if only_nests:
        return 0
    return scene.dice.pick((0, 1, 1, 2, 2, 3) if budget else (0, 0, 1))


def _inside(depth: int) -> int:
    """Give the depth at which to draw a leaf. Any deeper, a leaf that is a plain list would always be empty."""
    return min(depth + 1, 2)


def _entries(container: Any) -> dict[Any, Any]:
    return dict(container) if type(container) is dict else dict(enumerate(container))


def _described(domain: Domain, plural: bool, told: list[Any]) -> str:
    """Describe a domain. The domains and forms in `told` have been described already, and are only referred to."""
    if not isinstance(domain, Nesting):
        return domain.describe(plural)
    if domain in told and domain.leaves:
        return "more such values" if plural else "another such value"
    new = [form for form in domain.forms if form not in told]
    names = [form.cls.__name__ for form in domain.forms if form in told]
    told += [domain, *new]
    alternatives = [leaf.describe(plural) for leaf in domain.leaves]
    alternatives += [f"more such {name}s" if plural else f"another such {name}" for name in names]
    alternatives += [form.describe(plural, told) for form in new]
    return " or ".join(dict.fromkeys(alternatives))
