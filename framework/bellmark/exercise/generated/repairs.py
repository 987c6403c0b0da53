"""Learns how to repair a drawn input so that it meets `requires`, and so that the reference accepts it.

Only short inputs meet a condition on every item by luck, and wrong code often works on those. Repairs only propose
inputs. Each must still meet the conditions, so a repair that is mistaken makes no case unfair.
"""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator

from bellmark.exercise.generated.inputs import Parameters, Values
from bellmark.exercise.generated.promises.possible import ranges_around, structures_of
from bellmark.exercise.generated.promises.promise import Promise, Promises
from bellmark.exercise.generated.promises.ranges import InRange
from bellmark.values.drawing.dice import Dice
from bellmark.values.drawing.domain import DrawFailed
from bellmark.values.drawing.scene import Scene, Style

# Repairs are needed if fewer than half of so many larger inputs are accepted.
TRIAL_DRAWS = 20
LEARNING_DRAWS = 50


class RepairLearner:
    """Starts from every promise that the examples keep. An accepted input refutes those that it breaks."""

    def __init__(self, parameters: Parameters, is_accepted: Callable[[Values], bool]) -> None:
        self._parameters, self._is_accepted = parameters, is_accepted
        self._task, self._layout = parameters.task, parameters.promises.layout
        self._accepted = list(self._task.examples)
        self._ranges: list[Promise] = []
        self._structures: list[Promise] = []

    def learn(self) -> Promises:
        """Find the promises without which a refused input stayed refused, and that no accepted input has broken."""
        larger = [draft for draft, _ in self._draws(TRIAL_DRAWS, Style.irregular)]
        if sum(map(self._is_accepted, larger)) >= TRIAL_DRAWS / 2:
            return Promises(self._layout)
        self._ranges, self._structures = ranges_around(self._task, self._accepted), structures_of(self._task)
        votes: Counter[object] = Counter()
        for draft, scene in self._draws(LEARNING_DRAWS, Style.drawn):
            votes.update(map(_identity, self._fewest_repairs(draft, scene)))
        return Promises(self._layout, [each for each in self._ranges + self._structures if votes[_identity(each)]])

    def _draws(self, count: int, style: Callable[[Dice], Style]) -> Iterator[tuple[Values, Scene]]:
        dice = Dice(0)
        for _ in range(count):
            scene = Scene(dice, style(dice))
            with contextlib.suppress(DrawFailed):
                yield self._parameters.draw(scene), scene

    def _fewest_repairs(self, draft: Values, scene: Scene) -> list[Promise]:
        """Make all the repairs, and then leave out each in turn. Give none if the input is refused even with all."""
        if self._works(draft, [], scene):
            return []
        needed = Promises(self._layout, self._ranges + self._structures).broken_by(draft)
        if not self._works(draft, needed, scene):
            needed = [promise for promise in needed if scene.dice.chance(0.6)]  # some repairs undo others
            if not self._works(draft, needed, scene):
                return []
        for promise in reversed(needed):
            others = [each for each in needed if each is not promise]
            if others and self._works(draft, others, scene):
                needed = others
        return needed

    def _works(self, draft: Values, repairs: list[Promise], scene: Scene) -> bool:
        """Say whether an input is accepted after some repairs, and learn from it if so."""
        try:
            mended = Promises(self._layout, repairs).mended(draft, Scene(Dice(0), scene.style))
        except DrawFailed:
            return False
        if not self._is_accepted(mended):
            return False
        parts = self._layout.parts_of(mended)
        self._accepted.append(parts)
        self._structures = [promise for promise in self._structures if promise.holds(parts)]
        if not self._ranges or not all(promise.holds(parts) for promise in self._ranges):
            self._ranges = ranges_around(self._task, self._accepted)
        return True


def _identity(promise: Promise) -> object:
    """Give a key that stays the same when a range is widened."""
    return promise.place if isinstance(promise, InRange) else promise
