"""Looks for inputs that keep to an exercise's preconditions, and that exercise its reference."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bellmark.cases.call import Call
from bellmark.cases.source import values_in
from bellmark.exercise.generated.choosing import fill_evenly
from bellmark.exercise.generated.inputs import Inputs
from bellmark.exercise.generated.probe import BOUNDARY, VAST, ProbeResult, numbers_in
from bellmark.exercise.generated.tried import TriedInput, is_near_miss, slips
from bellmark.values import wire
from bellmark.values.drawing.containers import LONGEST_VARIED
from bellmark.values.drawing.dice import Dice
from bellmark.values.drawing.domain import DrawFailed
from bellmark.values.drawing.scene import Scene, Style

# Why an input is left out if it misses a hint or a precondition.
UNMET = "unmet"
# A search ends after this many draws in a row that it had seen before.
MOST_REPEATS = 150
# The steps of the reference that one input may take on average.
STEPS_EACH = 600
# A larger number in an answer must be in proportion to the input. If not, right code may be too slow, or less exact.
LARGEST_ANSWER = 10**5
# A function of one integer, such as the factorial, may give any answer for an argument up to this.
SMALL_NUMBER = 12


class DrawnInput(NamedTuple):
    """An input that has been drawn, but not yet tried."""

    draft: Any
    scene: Scene
    # The candidate that it is a variation of.
    parent: TriedInput | None = None


@dataclass
class SearchResult:
    """The result of a search."""

    candidates: list[TriedInput] = field(default_factory=list)
    # Those that were the first to show some feature. Varying them leads furthest.
    notable: list[TriedInput] = field(default_factory=list)
    # How many inputs were left out for each reason, and the smallest of them.
    left_out: Counter[str] = field(default_factory=Counter)
    smallest_left_out: dict[str, TriedInput] = field(default_factory=dict)
    # There seem to be no other inputs.
    is_exhausted: bool = False


class InputSearch:
    """Draws new inputs, and varies those that made the reference do something new.

    Its work is counted and never timed, so that every machine finds the same inputs.
    """

    def __init__(
        self,
        inputs: Inputs,
        dice: Dice,
        read: Callable[[Call], ProbeResult] = ProbeResult,
        largest_answer: float = LARGEST_ANSWER,
    ) -> None:
        """`read` tries a call on the reference."""
        self._inputs, self._dice, self._read, self._largest_answer = inputs, dice, read, largest_answer
        self.found = SearchResult()
        self._keys: set[bytes] = set()
        self._features: set[Hashable] = set()
        # The candidates to vary, and the styles that have met the preconditions.
        self._parents: list[TriedInput] = []
        self._styles: list[Style] = []
        # The candidates for which the reference gives more than False, None or an exception.
        self._accepted: list[TriedInput] = []
        # For each comparison of the reference, the input that has come nearest to its boundary.
        self._nearest: dict[int, TriedInput] = {}
        self._steps = self._repeats = 0

    def begin_with(self, candidates: Iterable[TriedInput]) -> None:
        """Take the candidates of an earlier search, as a source of styles and of inputs to vary."""
        for candidate in candidates:
            self._parents.append(candidate)
            if not candidate.result.has_refused:
                self._accepted.append(candidate)
            self._styles.append(candidate.style)

    def run(self, count: int, tries: int, is_wanted: Callable[[TriedInput], bool] = lambda _: True) -> SearchResult:
        """Draw until `count` wanted candidates are found, or the tries or the reference's steps are used up."""
        found = self.found
        for _ in range(tries):
            is_spent = self._steps > count * STEPS_EACH or self._repeats > MOST_REPEATS
            if len(found.candidates) >= count or is_spent:
                break
            candidate = self._next_candidate(self._propose)
            if candidate and is_wanted(candidate):
                self.keep(candidate)
        found.is_exhausted = self._repeats > MOST_REPEATS and found.left_out.total() < 10 * MOST_REPEATS
        return found

    def irregular(self, count: int, tries: int, is_wanted: Callable[[TriedInput], bool]) -> list[TriedInput]:
        """Draw inputs that are unlike one another and have no pattern. Give the `count` that exercise the most."""
        drawn: list[TriedInput] = []
        for _ in range(tries):
            if len(drawn) >= 3 * count or self._steps > 3 * count * STEPS_EACH or self._repeats > MOST_REPEATS:
                break
            candidate = self._next_candidate(self._propose_irregular)
            if candidate and is_wanted(candidate):
                drawn.append(candidate)
        richest_first = sorted(drawn, key=lambda each: (-len(each.result.branches), -each.result.steps))
        chosen: dict[bytes, TriedInput] = {}
        fill_evenly(chosen, richest_first, count)
        return list(chosen.values())

    def _next_candidate(self, propose: Callable[[], DrawnInput]) -> TriedInput | None:
        """Draw one input and try it. Give None if it is unfit, or has been seen before."""
        try:
            draft, scene, parent = propose()
            is_met = self._inputs.holds(draft)
        except DrawFailed:
            is_met = False
        if not is_met:
            self.found.left_out[UNMET] += 1
            return None
        candidate = self._tried(draft, scene)
        if candidate and parent and is_near_miss(candidate, parent):
            candidate.features.append(("near miss", candidate.size % 8))
        if candidate and parent and candidate.result.has_refused and not parent.result.has_refused:
            candidate.features.extend(slips(parent.call, candidate.call))
        return candidate

    def _tried(self, draft: Any, scene: Scene) -> TriedInput | None:
        key = wire.encode(self._inputs.as_call(draft))
        if key in self._keys:
            self._repeats += 1
            return None
        self._repeats = 0
        self._keys.add(key)
        result = self._read(wire.decode(key, Call, trusted=True))
        self._steps += result.steps
        candidate = TriedInput.of(draft, scene, result)
        if result.problem or self._outgrows_its_input(result):
            self._leave_out(candidate, result.problem or VAST)
            return None
        return candidate

    def keep(self, candidate: TriedInput) -> None:
        """Add a candidate to the findings, and to those that are varied if it shows something new."""
        self.found.candidates.append(candidate)
        if not candidate.result.has_refused:
            self._accepted.append(candidate)
        self._styles.append(candidate.style)
        for site, gap in candidate.result.gaps.items():
            if site not in self._nearest or abs(gap) <= abs(self._nearest[site].result.gaps[site]):
                self._nearest[site] = candidate
        if not self._features.issuperset(candidate.features):
            self._features.update(candidate.features)
            self.found.notable.append(candidate)
            self._parents.append(candidate)

    def _propose(self) -> DrawnInput:
        """Move an input toward a boundary of the reference, vary an earlier input, or draw a new one."""
        dice = self._dice
        sites = self._unreached_boundaries() if dice.chance(0.25) else []
        if sites:
            site = dice.pick(sites)
            nearest = self._nearest[site]
            return self._varied(nearest, nearest.result.gaps[site])
        latest = self.found.candidates[-1] if self.found.candidates else None
        if latest and isinstance(latest.draft, dict):
            if latest.result.mismatches and dice.chance(0.2):
                return self._with_a_match(latest)
            if latest.result.sought and dice.chance(0.25) and (extended := self._with_what_was_sought(latest)):
                return extended
        # Where most inputs are refused, the telling ones are those that are nearly accepted.
        if 0 < len(self._accepted) < len(self.found.candidates) / 2 and dice.chance(0.35):
            return self._varied(dice.pick(self._accepted))
        if self._parents and dice.chance(0.4):
            parents = self._parents if dice.chance(0.7) else self.found.candidates or self._parents
            return self._varied(dice.pick(parents))
        scene = Scene(dice, self._style())
        return DrawnInput(self._inputs.draw(scene), scene)

    def _propose_irregular(self) -> DrawnInput:
        scene = Scene(self._dice, Style.irregular(self._dice))
        return DrawnInput(self._inputs.draw(scene), scene)

    def _varied(self, parent: TriedInput, gap: float = 0) -> DrawnInput:
        scene = Scene(self._dice, parent.style)
        scene.sizes, scene.gap = dict(parent.sizes), gap
        return DrawnInput(self._inputs.vary(parent.draft, scene), scene, parent)

    def _with_a_match(self, parent: TriedInput) -> DrawnInput:
        """Replace a word of a text by one that the reference compared it with, such as the right check digit."""
        dice, draft = self._dice, dict(parent.draft)
        old, new = dice.shuffled(dice.pick(parent.result.mismatches))
        names = [name for name, value in draft.items() if type(value) is str and old in value]
        if not names:
            return self._varied(parent)
        name = dice.pick(names)
        start = dice.pick([found.start() for found in re.finditer(re.escape(old), draft[name])])
        draft[name] = draft[name][:start] + new + draft[name][start + len(old) :]
        return DrawnInput(draft, Scene(dice, parent.style), parent)

    def _with_what_was_sought(self, parent: TriedInput) -> DrawnInput | None:
        """Add to a list or a set a value that the reference computed and looked for, such as a name that is taken."""
        dice = self._dice
        value = dice.pick(parent.result.sought)
        collections = {name: each for name, each in parent.draft.items() if type(each) in (list, set)}
        names = [name for name, each in collections.items() if len(each) < LONGEST_VARIED and _lacks(each, value)]
        if not names:
            return None
        name = dice.pick(names)
        extended = type(collections[name])([*collections[name], value])
        return DrawnInput(parent.draft | {name: extended}, Scene(dice, parent.style), parent)

    def _unreached_boundaries(self) -> list[int]:
        """List the comparisons whose sides have not yet been equal, and one apart in each direction."""
        return [site for site in self._nearest if any((site, "gap", gap) not in self._features for gap in BOUNDARY)]

    def _style(self) -> Style:
        """Choose a style. The more inputs have been left out, the likelier is one that has worked before."""
        dice, fresh = self._dice, Style.drawn(self._dice)
        missed = self.found.left_out.total()
        if not self._styles or not dice.chance(0.75 * missed / (missed + len(self.found.candidates) + 1)):
            return fresh
        # Short inputs meet most preconditions by luck, so prefer a style that has worked for a long one.
        proven = max((dice.pick(self._styles) for _ in range(3)), key=lambda style: style.size)
        return proven._replace(size=dice.pick((proven.size, fresh.size)))

    def _outgrows_its_input(self, result: ProbeResult) -> bool:
        """Say whether the answer holds a number that is out of all proportion to the input."""
        largest = max(_magnitudes(result.answer), default=0)
        if largest <= self._largest_answer:
            return False
        given = _magnitudes(values_in(result.call))
        if len(given) == 1 and type(given[0]) is int:
            return given[0] > SMALL_NUMBER and largest > given[0] ** 3
        return largest > max(self._largest_answer, 10**12, max(given, default=0) ** 3)

    def _leave_out(self, candidate: TriedInput, problem: str) -> None:
        self.found.left_out[problem] += 1
        smallest = self.found.smallest_left_out.setdefault(problem, candidate)
        if candidate.size < smallest.size:
            self.found.smallest_left_out[problem] = candidate


def _lacks(items: Iterable[Any], value: Any) -> bool:
    """Say whether a value could be among some items, but is not."""
    return all(type(item) is type(value) and item != value for item in items)


def _magnitudes(value: Any) -> list[int | float]:
    return [abs(number) for number in numbers_in(value) if abs(number) != math.inf]
