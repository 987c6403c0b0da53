"""A kind of value says, in one place, how its values are sent, compared and shown.

A value has two forms. It is *live* beside the code that uses it, and *received* everywhere else. For plain data the two
are the same. A DataFrame, a tensor or an object is received as a record, so that receiving runs nobody's code.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bellmark.values.compare import Comparison, Pair
    from bellmark.values.live import Reviver
    from bellmark.values.show import Writer

# The values that hold no others, and that MessagePack has itself.
ATOMS = frozenset({type(None), bool, int, float, str, bytes})


class Kind:
    """Subclass this to make another type usable as an argument and an answer.

    Set `types`, and write `send` and `receive`. By default two values match if their parts do, and `repr` shows one.
    """

    # The exact types of the received values.
    types: tuple[type, ...] = ()

    def covers(self, cls: type) -> bool:
        """Say whether values of this type, live or received, are of this kind."""
        return cls in self.types

    def send(self, value: Any) -> Sequence[Any]:
        """Split a value into parts, each a value of any kind."""
        raise NotImplementedError

    def receive(self, *parts: Any) -> Any:
        """Put a value together from the parts that `send` gave.

        Args:
            *parts: They are untrusted. Raise any exception to refuse them.
        """
        raise NotImplementedError

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        """Compare a student's value with the wanted one, which is of this kind.

        Args:
            got: The student's value, which may be anything.
            want: The right value.
            at: The comparison under way. It has the tolerance and the place, and words the differences.

        Returns:
            The parts that are still to be compared, each as (got, want, place).

        Raises:
            Wrong: The values differ.
        """
        if type(got) is not type(want):
            raise at.wrong_type(got, f"a {self.type_name(want)}")
        return [(list(self.send(got)), list(self.send(want)), at.place)]

    def show(self, value: Any, write: "Writer") -> str:
        """Write a value as Python text. `write(part)` gives the text of a part."""
        return repr(value)

    def type_name(self, value: Any) -> str:
        """Name the type that the value had where it was made."""
        return type(value).__name__

    def parts(self, value: Any) -> Iterable[Any]:
        """Give the values inside a received value."""
        return self.send(value)

    def revive(self, value: Any, revive: "Reviver") -> Any:
        """Make the live value from a received one. `revive(part)` does so for a part."""
        return self.receive(*map(revive, self.send(value)))

    def plain(self, value: Any) -> Any:
        """Give the list, dict, array or number that a received value may stand for, or else the value itself."""
        return value


class Leaf(Kind):
    """A kind whose values hold no others, and are the same live and received."""

    def parts(self, value: Any) -> Iterable[Any]:
        return ()

    def revive(self, value: Any, revive: "Reviver") -> Any:
        return value

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        if type(got) is not type(want) or got != want:
            raise at.differs(got, want)
        return ()


class Substitute(Kind):
    """A kind whose values are sent as a simpler value, and arrive as that."""

    def substitute(self, value: Any) -> Any:
        """Give the simpler value that is sent in this one's place."""
        raise NotImplementedError

    def show(self, value: Any, write: "Writer") -> str:
        return write(self.substitute(value))


def is_from(cls: type, package: str, *names: str) -> bool:
    """Say whether a class is, or inherits from, one of a package's, without importing that package."""
    return any(base.__name__ in names and str(base.__module__).partition(".")[0] == package for base in cls.__mro__)


def is_hashed_by_value(value: Any) -> bool:
    """Say whether a value is hashable by its content, and not merely by its identity."""
    cls: Any = type(value)
    return cls.__hash__ not in (None, object.__hash__)


def require(condition: object) -> None:
    """Raise ValueError unless received parts meet a condition."""
    if not condition:
        raise ValueError("malformed parts")
