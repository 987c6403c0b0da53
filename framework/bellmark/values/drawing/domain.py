"""The base class of domains, and those that combine others. A domain is the set of values that a hint allows."""

import inspect
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from bellmark.text import listed
from bellmark.values.drawing.conditions import condition_text
from bellmark.values.drawing.scene import Scene
from bellmark.values.drawing.text.clues import TextClues
from bellmark.values.show import source

# The hints that say nothing of a value's type.
LOOSE = (Any, object, inspect.Parameter.empty, Hashable)
MOST_TRIES = 12
# Deeper than this, an optional value is None, which ends a recursive type.
MOST_DEPTH = 4
# The values with which a linked list or a tree may end.
NOTHING = (None, ())


class DrawFailed(Exception):
    """This draw found no value. Another may."""


class Undrawable(Exception):
    """No value can be drawn for a hint. The message says why."""


class StructureClues(NamedTuple):
    """What a reference and its task say about nested data."""

    # The keys that the code looks up, and those of them that it does not count on finding.
    keys: frozenset[str] = frozenset()
    optional_keys: frozenset[str] = frozenset()
    # Groups of alternatives: constants that the code compares one value with, and words that one clause quotes.
    compared: tuple[tuple[str | int, ...], ...] = ()
    quoted: tuple[tuple[str, ...], ...] = ()
    # The parts of each tuple that the task writes out or the code unpacks, such as (left, key, right).
    templates: tuple[tuple[str, ...], ...] = ()
    # The lengths of those that the task writes in square brackets.
    list_lengths: frozenset[int] = frozenset()
    # The lengths of the sequences that the code seems to read place by place, as `row[1]` and `for a, b in rows` do.
    record_lengths: frozenset[int] = frozenset()
    # The names of the classes that the code tells values apart by.
    tested_types: frozenset[str] = frozenset()
    recurses: bool = False
    has_while_loop: bool = False
    # The task speaks of unknown values, or of operands in any number.
    allows_other_values: bool = False
    allows_any_length: bool = False


class InputClues(NamedTuple):
    """The constants and words of a reference and its task, which suggest the inputs that matter."""

    numbers: tuple[int | float, ...] = ()
    # The numbers that its code has outside the reference's own body: in `requires`, or in a helper.
    required_numbers: tuple[int | float, ...] = ()
    # Those that both the code and the task have, such as the bands of a tax.
    thresholds: tuple[int | float, ...] = ()
    texts: tuple[str, ...] = ()
    # The names in its code, and the words of its docstring, in lower case.
    words: frozenset[str] = frozenset()
    # The variables whose sign its code tests.
    range_checked: frozenset[str] = frozenset()
    text: TextClues = TextClues()
    structure: StructureClues = StructureClues()
    # The variables that each call of `zip` goes through.
    zipped: tuple[frozenset[str], ...] = ()
    # Its docstring says what to do with an empty input.
    speaks_of_empty: bool = False


class Domain:
    """Draws, varies, recognises and describes the values of one hint."""

    # A scalar is drawn after the containers of its case, so that it can be an item of one, or an index.
    is_scalar = False
    # Its values are sequences that begin with one of a few tags.
    is_command = False

    def draw(self, scene: Scene, depth: int) -> Any:
        """Make a value that will lie inside `depth` containers. May raise DrawFailed."""
        raise NotImplementedError

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        """Make a value that is like this one, which is left as it is. The result may fall outside the domain."""
        return self.draw(scene, depth)

    def holds(self, value: Any) -> bool:
        """Say whether a value is in the domain."""
        raise NotImplementedError

    def describe(self, plural: bool = False) -> str:
        """Give words such as "an integer from 1 to 5", or "integers from 1 to 5"."""
        raise NotImplementedError


class Options(Domain):
    """A few fixed values, as of a `Literal`, an enum, `bool` or `None`."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = values

    def draw(self, scene: Scene, depth: int) -> Any:
        return scene.dice.pick(self.values)

    def holds(self, value: Any) -> bool:
        return any(value is each or (type(value) is type(each) and value == each) for each in self.values)

    def describe(self, plural: bool = False) -> str:
        shown = [source(value, 40) for value in self.values]
        return " or ".join(shown) if len(shown) < 3 else f"any of {listed(shown, 12)}"


class Either(Domain):
    """A union. A member that stands for nothing, such as None, is drawn less often than the others."""

    def __init__(self, members: Sequence[Domain]) -> None:
        self.members = members
        self.is_command = all(member.is_command for member in members)
        self._nothing = [each for each in members if isinstance(each, Options) and any(map(each.holds, NOTHING))]
        self._others = [member for member in members if member not in self._nothing] or self._nothing

    def draw(self, scene: Scene, depth: int) -> Any:
        wants_nothing = depth > MOST_DEPTH or scene.dice.chance(0.7 if scene.style.size == 0 else 0.15)
        members = self._nothing if self._nothing and wants_nothing else self._others
        return scene.dice.pick(members).draw(scene, depth)

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        own = next((member for member in self._others if member.holds(value)), None)
        return own.vary(value, scene, depth) if own and scene.dice.chance(0.8) else self.draw(scene, depth)

    def holds(self, value: Any) -> bool:
        return any(member.holds(value) for member in self.members)

    def describe(self, plural: bool = False) -> str:
        return " or ".join(dict.fromkeys(member.describe(plural) for member in self.members))


class Filtered(Domain):
    """The values of another domain for which a predicate holds."""

    def __init__(self, inner: Domain, predicate: Callable[[Any], Any]) -> None:
        self._inner, self._predicate = inner, predicate

    def draw(self, scene: Scene, depth: int) -> Any:
        for _ in range(MOST_TRIES):
            value = self._inner.draw(scene, depth)
            if self._accepts(value):
                return value
        raise DrawFailed

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        return self._inner.vary(value, scene, depth)

    def holds(self, value: Any) -> bool:
        return self._inner.holds(value) and self._accepts(value)

    def describe(self, plural: bool = False) -> str:
        parameters = inspect.signature(self._predicate).parameters if inspect.isfunction(self._predicate) else {}
        name = next(iter(parameters), "x")
        return f"{self._inner.describe(plural)} `{name}` for which {condition_text(self._predicate, [name])}"

    def _accepts(self, value: Any) -> bool:
        try:
            return bool(self._predicate(value))
        except (ArithmeticError, LookupError, ValueError):
            return False


class Converted(Domain):
    """Values that are made from those of another domain, as a deque is from a list."""

    def __init__(self, inner: Domain, make: Callable[[Any], Any], cls: type, unmake: Callable[[Any], Any]) -> None:
        self._inner, self._make, self._cls, self._unmake = inner, make, cls, unmake

    def draw(self, scene: Scene, depth: int) -> Any:
        return self._make(self._inner.draw(scene, depth))

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        return self._make(self._inner.vary(self._unmake(value), scene, depth))

    def holds(self, value: Any) -> bool:
        return isinstance(value, self._cls) and self._inner.holds(self._unmake(value))

    def describe(self, plural: bool = False) -> str:
        return f"{self._inner.describe(plural)}, as {self._cls.__name__}"


class Deferred(Domain):
    """Stands for a recursive type inside its own definition. `target` is set once the type has been read."""

    target: Domain

    def draw(self, scene: Scene, depth: int) -> Any:
        if depth > 2 * MOST_DEPTH:
            raise DrawFailed
        # From the second level on, each level counts twice, which keeps the value small.
        return self.target.draw(scene, depth + 1 if depth > 1 else depth)

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        return self.target.vary(value, scene, depth)

    def holds(self, value: Any) -> bool:
        return self.target.holds(value)

    def describe(self, plural: bool = False) -> str:
        return "more of the same"


def noun(singular: str, plural: bool) -> str:
    """Return a noun in the plural, or in the singular with its article."""
    if plural:
        return f"{singular}s"
    return f"an {singular}" if singular[0].lower() in "aeiou" else f"a {singular}"
