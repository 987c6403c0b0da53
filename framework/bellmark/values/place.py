"""Where a part lies in an answer, in words for a student."""

import itertools
from typing import NamedTuple

ANSWER = "The answer"


class Place(NamedTuple):
    """A position in an answer. As text it reads like "Entry [2][0]" or "Field .next of the result of step 3"."""

    # The name of the whole, or else one step into the parent, such as "[0]" or ".next".
    step: str = ANSWER
    parent: "Place | None" = None

    def inside(self, step: str) -> "Place":
        """Give the place one step further in, such as "[0]" or ".next"."""
        return Place(step, self)

    def part(self, name: str) -> "Place":
        """Give the place of a part that is named in words, such as "Row 3, column 'age'"."""
        return Place(name if self == Place() else f"{name} of {_lowered(str(self))}")

    def __str__(self) -> str:
        steps, place = [], self
        while place.parent is not None:
            steps.append(place.step)
            place = place.parent
        if not steps:
            return place.step
        path = "".join(_repeated(step, len(list(run))) for step, run in itertools.groupby(reversed(steps)))
        if len(path) > 200:
            path = f"{path[:90]} ... {path[-90:]}"
        noun = "Field" if steps[0].startswith(".") else "Entry"
        name = f"{noun} {path.rstrip()}"
        return name if place.step == ANSWER else f"{name} of {_lowered(place.step)}"


def _repeated(step: str, count: int) -> str:
    return step * count if count < 4 else f"{step} ({count} times) "


def _lowered(text: str) -> str:
    return text[:1].lower() + text[1:]
