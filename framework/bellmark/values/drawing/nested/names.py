"""Keys and names inside containers: values that matter because they turn up in several places."""

import re
import string
from collections.abc import Iterable, Sequence
from typing import Any

from bellmark.values.drawing.domain import Domain, InputClues, noun
from bellmark.values.drawing.samples import of_type, parts_of
from bellmark.values.drawing.scene import Scene

NAME = re.compile(r"[^\W\d]\w*([.-]\w+)?|")
MOST_NAMES = 12


class Namespaces:
    """The names in the examples of one function. Places whose examples have a name in common share all their names."""

    def __init__(self, arguments: Iterable[Any] = ()) -> None:
        self.arguments = list(arguments)
        self._in_containers = set(of_type(str, parts_of(self.arguments)))
        self._places: list[list[str]] = []
        self._fields: set[str] = set()
        self._shared: dict[str, list[str]] = {}

    def are_in_containers(self, samples: Sequence[str]) -> bool:
        return not self._in_containers.isdisjoint(samples)

    def add(self, names: Sequence[str]) -> None:
        """Note the names that the examples have in one place."""
        self._places.append(list(names))
        self._shared.clear()

    def add_fields(self, names: Sequence[str]) -> None:
        """Note the names of a record's fields. A place that names one of them has no use for new names."""
        self._fields.update(names)
        self.add(names)

    def shared_with(self, name: str) -> list[str]:
        """List the names that may stand where this one does. There are none if the examples have it only once."""
        if name not in self._shared:
            linked = [name]
            for _ in self._places:
                linked = [each for place in self._places if not set(place).isdisjoint(linked) for each in place]
            distinct = list(dict.fromkeys(linked))
            names = distinct if self._fields.issuperset(distinct) else _with_more(distinct)
            self._shared[name] = names if len(distinct) < len(linked) else []
        return self._shared[name]


class Names(Domain):
    """Strings that most cases take from a short list, so that one place refers to another."""

    is_scalar = True

    def __init__(self, texts: Domain, samples: Sequence[str], namespaces: Namespaces) -> None:
        """`texts` is the domain that the names lie in, and from which the other cases draw."""
        self._texts, self._sample, self._namespaces = texts, samples[0], namespaces
        namespaces.add(samples)

    def draw(self, scene: Scene, depth: int) -> Any:
        names = self._names(scene)
        if names and scene.dice.chance(0.95 if depth else 0.8):
            name = scene.dice.pick([each for each in names if each not in scene.later_keys] or names)
            if self._texts.holds(name):
                return scene.note(name)
        return self._texts.draw(scene, depth)

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        if self._names(scene) and scene.dice.chance(0.7):
            return self.draw(scene, depth)
        return self._texts.vary(value, scene, depth)

    def holds(self, value: Any) -> bool:
        return self._texts.holds(value)

    def describe(self, plural: bool = False) -> str:
        return self._texts.describe(plural)

    def make_shared(self) -> None:
        """Use a short list of names even if the examples repeat none."""
        self._namespaces.add([self._sample])

    def _names(self, scene: Scene) -> list[str]:
        """List the names of one case. They depend on its style alone, and so stay the same when it is varied."""
        style, names = scene.style, self._namespaces.shared_with(self._sample)
        if not names or style.variant % 3 == 0:
            return []
        count = max(style.size, 2) + 1 if style.variant % 5 < 3 else style.size // 3 + 2
        start = style.variant // 3 % 4
        return (names[start:] + names[:start])[:count]


class Keys(Domain):
    """Keys of dicts whose examples have only letters and digits. Others might clash with the signs that join a path."""

    def __init__(self, names: Names, samples: Sequence[str], clues: InputClues, namespaces: Namespaces) -> None:
        self._names, self._samples = names, samples
        # A key that names a field of the examples' records would make the dict look like one.
        self._fields = {key for key in clues.structure.keys.difference(samples) if namespaces.are_in_containers([key])}
        speaks_of_letters = not clues.words.isdisjoint(("letter", "letters", "character", "characters"))
        self._are_letters = speaks_of_letters and all(len(sample) == 1 for sample in samples)
        names.make_shared()

    def draw(self, scene: Scene, depth: int) -> Any:
        key = self._names.draw(scene, depth)
        if self._are_letters:
            key = key[:1]
        return key if self.holds(key) else scene.note(scene.dice.pick(self._samples))

    def holds(self, value: Any) -> bool:
        is_name = self._names.holds(value) and value.isalnum() and value not in self._fields
        return is_name and (len(value) == 1 or not self._are_letters)

    def describe(self, plural: bool = False) -> str:
        return noun("single character" if self._are_letters else "name", plural)


def _with_more(names: list[str]) -> list[str]:
    """Lengthen a list of names with others that differ from them in the last character."""
    more = list(names)
    for step in range(1, MOST_NAMES):
        for name in names:
            for group in string.ascii_lowercase, string.ascii_uppercase, string.digits:
                if name and name[-1] in group:
                    more.append(name[:-1] + group[(group.index(name[-1]) + step) % len(group)])
    return list(dict.fromkeys(more))[: max(MOST_NAMES, len(names))]
