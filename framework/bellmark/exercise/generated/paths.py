"""Arguments that are paths into another argument, such as ["db", 0, "port"] or "db.port".

A path that is drawn by itself hardly ever leads anywhere, so most are replaced by a walk through the data.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from bellmark.values.drawing.dice import Dice
from bellmark.values.drawing.domain import Domain
from bellmark.values.drawing.scene import Scene

# What may stand between the steps of a path that is a string.
SEPARATORS = (".", "/")


class PathInto(NamedTuple):
    """One parameter that is a path into another."""

    path: str
    data: str
    # None if the path is a list or a tuple.
    separator: str | None

    def walked(self, arguments: dict[str, Any], dice: Dice) -> Any:
        """Make a path that leads some way into the data. Some then go on by a step of the path that was drawn."""
        drawn, here = arguments[self.path], arguments[self.data]
        steps = []
        while _steps_from(here) and dice.chance(0.85):
            # Most walks go on to where there is more to find.
            step = max((dice.pick(_steps_from(here)) for _ in range(2)), key=lambda each: bool(_steps_from(here[each])))
            steps.append(step)
            here = here[step]
        if type(here) is str and dice.chance(0.5):
            steps.append(0)  # code may wrongly step into a string
        elif dice.chance(0.35):
            steps += dice.pick([self._steps_of(drawn)[-1:], [len(here) if type(here) is list else 0], steps[-1:]])
        if not self.separator:
            return type(drawn)(steps)
        start = self.separator if drawn.startswith(self.separator) else ""
        return start + self.separator.join(map(str, steps))

    def length_followed(self, arguments: dict[str, Any]) -> int:
        """Count the first steps of the path that lead somewhere."""
        here, count = arguments[self.data], 0
        for step in self._steps_of(arguments[self.path]):
            keys = {str(each) if self.separator else each: each for each in _steps_from(here)}
            if type(step) not in (str, int) or step not in keys:
                break
            here, count = here[keys[step]], count + 1
        return count

    def applies_to(self, arguments: dict[str, Any]) -> bool:
        types = (str,) if self.separator else (list, tuple)
        return self.data in arguments and type(arguments.get(self.path)) in types

    def _steps_of(self, path: Any) -> list[Any]:
        return path.strip(self.separator).split(self.separator) if self.separator else list(path)


class JoinedSteps(Domain):
    """The strings of another domain, and all paths of any length with the same separator."""

    is_scalar = True

    def __init__(self, texts: Domain, separator: str) -> None:
        self._texts, self._separator = texts, separator

    def draw(self, scene: Scene, depth: int) -> Any:
        return self._texts.draw(scene, depth)

    def holds(self, value: Any) -> bool:
        steps = value.removeprefix(self._separator).split(self._separator) if type(value) is str else [""]
        return all(step.isalnum() for step in steps) or self._texts.holds(value)

    def describe(self, plural: bool = False) -> str:
        return f"{self._texts.describe(plural)}, or any other names joined by {self._separator!r}"


def paths_in(examples: Sequence[dict[str, Any]]) -> Iterator[PathInto]:
    """Find the parameters that, in some example, lead at least two steps into another."""
    names = dict.fromkeys(name for example in examples for name in example)
    for (path, data), separator in itertools.product(itertools.permutations(names, 2), (None, *SEPARATORS)):
        candidate = PathInto(path, data, separator)
        if any(candidate.applies_to(each) and candidate.length_followed(each) >= 2 for each in examples):
            yield candidate


def _steps_from(value: Any) -> list[Any]:
    if type(value) is dict:
        return list(value)
    return list(range(len(value))) if type(value) in (list, tuple) else []
