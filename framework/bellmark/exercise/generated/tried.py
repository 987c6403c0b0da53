"""An input that has been tried on the reference, and the features by which it is told from others."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bellmark.cases.call import Call
from bellmark.cases.source import values_in
from bellmark.exercise.generated.probe import ProbeResult, answer_class, parts_in
from bellmark.exercise.generated.promises.places import LONGEST_RECORD
from bellmark.values import wire
from bellmark.values.drawing.scene import Scene, Style
from bellmark.values.kind import ATOMS
from bellmark.values.show import source


@dataclass(eq=False)
class TriedInput:
    """An input that has been tried on the reference."""

    # The live values as they were drawn, which can be varied.
    draft: Any
    style: Style
    # The named sizes of its shapes.
    sizes: dict[str, int]
    # The encoded call, which is the same for equal inputs.
    key: bytes
    size: int
    result: ProbeResult

    @classmethod
    def of(cls, draft: Any, scene: Scene, result: ProbeResult) -> "TriedInput":
        return cls(draft, scene.style, scene.sizes, wire.encode(result.call), size_of(result.call), result)

    @property
    def call(self) -> Call:
        return self.result.call

    @cached_property
    def features(self) -> list[Hashable]:
        """What this input exercises. The cases are chosen so that every feature is among them.

        Features are the reference's decisions, and the class of the answer together with the input's size and with
        the number of different items in each long sequence. The length of an array's long axis is one too.
        """
        answer = answer_class(self.result.answer)
        features = [*self.result.features, (answer, self.size.bit_length()), *_blanks(self.result.answer)]
        for name, value in self.call.args.items():
            if type(value) in (list, tuple, str) and len(value) > 4:
                features.append((name, _variety(value), answer))
            elif type(value) is np.ndarray:
                features += [(name, axis, size) for axis, size in enumerate(value.shape) if size > 6]
        return features


def _blanks(answer: Any) -> list[Hashable]:
    """List the places of a short record that hold 0, None or "", which careless code takes for each other."""
    if type(answer) not in (dict, tuple) or len(answer) > LONGEST_RECORD:
        return []
    values = enumerate(answer.values() if type(answer) is dict else answer)
    return [("blank", at, type(value).__name__) for at, value in values if type(value) in ATOMS and not value]


def _variety(items: Iterable[Any]) -> int:
    """Count the different items, up to 3."""
    seen = set()
    for item in items:
        seen.add(source(item))
        if len(seen) == 3:
            break
    return len(seen)


def is_near_miss(candidate: TriedInput, parent: TriedInput) -> bool:
    """Say whether a variation only reorders its parent, and yet has another class of answer."""
    has_flipped = answer_class(candidate.result.answer) != answer_class(parent.result.answer)
    return has_flipped and sorted(candidate.key) == sorted(parent.key)


def slips(accepted: Call, refused: Call) -> Iterator[Hashable]:
    """Classify each change of one character, or exchange of two signs, that has made the reference refuse a text.

    A check of a text's form has many small parts, and each slip shows whether code has one of them.
    """
    for name, new in refused.args.items():
        old = accepted.args.get(name)
        if type(old) is not str or type(new) is not str or old == new:
            continue
        start = _shared_start(old, new)
        end = _shared_start(old[start:][::-1], new[start:][::-1])
        removed, added = old[start : len(old) - end], new[start : len(new) - end]
        if len(removed) <= 1 and len(added) <= 1:
            yield "slip", name, _outline(old[:start])[-3:], _outline(removed), _outline(added), added == "0"
        elif _exchanges_signs(removed, added):
            yield "exchange", name, added[0], added[-1]


def _exchanges_signs(old: str, new: str) -> bool:
    """Say whether two texts differ only in that the signs at their ends have changed places."""
    return len(old) > 1 and new == old[-1] + old[1:-1] + old[0] and not re.search(r"\w", old[0] + old[-1])


def _shared_start(first: str, second: str) -> int:
    """Count the characters with which both texts start."""
    differences = (at for at, (one, other) in enumerate(zip(first, second)) if one != other)
    return next(differences, min(len(first), len(second)))


def _outline(text: str) -> str:
    """Write each run of capitals, small letters or digits as one character."""
    return re.sub("[0-9]+", "0", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", text)))


def size_of(call: Call) -> int:
    """Measure how much there is to read in a call."""
    return sum(map(_own_size, parts_in(values_in(call))))


def _own_size(part: Any) -> int:
    """Count 4 for a part and for each character of it, and 1 for each bit, sign and fraction of a number."""
    size = 4
    if type(part) is str:
        size += 4 * len(part)
    elif type(part) in (int, float) and abs(part) < 1e300:
        size += int(abs(part)).bit_length()
        size += 1 if part < 0 else 0
        size += 1 if part % 1 else 0
    return size
