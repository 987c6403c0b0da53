"""One promise about the inputs, and all those of a function together."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bellmark.exercise.generated.promises.places import Layout, Parts, Place
from bellmark.values.drawing.scene import Scene

# What a test or a repair raises on a value of another shape than it was written for.
MISFITS = (TypeError, ValueError, LookupError, AttributeError)


@dataclass(frozen=True)
class Promise:
    """Something that is true of every value at one place."""

    place: Place

    def fits(self, value: Any, parts: Parts) -> bool:
        """Say whether a value keeps the promise. `parts` are those of its whole input."""
        raise NotImplementedError

    def mended(self, value: Any, parts: Parts, scene: Scene) -> Any:
        """Make a like value that keeps the promise, if that is easy. If not, the input is drawn again."""
        return value

    def __str__(self) -> str:
        """State the promise, for students."""
        raise NotImplementedError

    def holds(self, parts: Parts) -> bool:
        try:
            return all(self.fits(value, parts) for value in parts.get(self.place, ()))
        except MISFITS:
            return False


@dataclass(frozen=True)
class Promises:
    """The promises that a function's generated inputs keep."""

    layout: Layout
    kept: Sequence[Promise] = ()
    # Those that the task does not state outright.
    guessed: Sequence[Promise] = ()
    # Those that the hints make already.
    needless: Sequence[Promise] = ()
    # The task's sentences that sound like conditions, but gave no promise.
    unread: Sequence[str] = ()

    def texts(self) -> list[str]:
        return [str(promise) for promise in self.kept if promise not in self.needless]

    def broken_by(self, arguments: dict[str, Any]) -> list[Promise]:
        parts = self.layout.parts_of(arguments)
        return [promise for promise in self.kept if not promise.holds(parts)]

    def hold(self, arguments: dict[str, Any]) -> bool:
        return not self.kept or not self.broken_by(arguments)

    def without(self, dropped: Sequence[Promise]) -> "Promises":
        return dataclasses.replace(self, kept=[promise for promise in self.kept if promise not in dropped])

    def giving_up(self, dropped: Sequence[Promise]) -> "Promises":
        """Drop some promises, and count those that the task states as unread, so that its author is told."""
        stated = [str(promise) for promise in dropped if promise not in self.guessed]
        return dataclasses.replace(self.without(dropped), unread=[*self.unread, *stated])

    def mended(self, arguments: dict[str, Any], scene: Scene) -> dict[str, Any]:
        """Repair what breaks each promise in turn. One repair may undo another, so the result must still be tested."""
        parts = self.layout.parts_of(arguments) if self.kept else {}
        for promise in self.kept:
            if promise.holds(parts):
                continue
            try:
                change = functools.partial(_mended_if_unfit, promise, parts, scene)
                arguments = self.layout.changed(arguments, promise.place, change)
            except MISFITS:
                break
            parts = self.layout.parts_of(arguments)
        return arguments


def _mended_if_unfit(promise: Promise, parts: Parts, scene: Scene, value: Any) -> Any:
    return value if promise.fits(value, parts) else promise.mended(value, parts, scene)
