"""Numbers and dates. Floats are multiples of a half, a quarter and so on, so their sums are exact in any order."""

import datetime
import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from bellmark.values.drawing.constraints import Bounds
from bellmark.values.drawing.domain import MOST_TRIES, Domain, DrawFailed, InputClues, Undrawable, noun
from bellmark.values.drawing.scene import SCALES, Scale, Scene

NOUNS = {int: "integer", float: "number", Fraction: "Fraction", Decimal: "Decimal"}
DENOMINATORS = {float: (1, 1, 2, 2, 4, 4, 8), Fraction: (1, 2, 3, 4, 5, 6), Decimal: (1, 2, 4, 10, 100)}
# How far from 0 the scales "small" and "wide" go. Examples, constants and bounds may widen the latter.
SMALL, WIDE = 12, 100
# A larger constant is a modulus or stands for infinity, unless the task states it as a threshold.
LARGEST_CLUE = 10**5
TINY = 0.01
SHARES_OF_GAPS = (0, 0.2, 0.3, 0.5, 0.7)


class BoundedNumbers(Domain):
    """Integers, floats, fractions or decimals, within bounds."""

    is_scalar = True

    def __init__(self, cls: type, bounds: Bounds, clues: InputClues, samples: Sequence[Any] = ()) -> None:
        self.cls, self.bounds = cls, bounds
        if bounds.low is not None and bounds.high is not None and bounds.low > bounds.high:
            raise Undrawable("its lower bound is above its upper one")
        shown = [sample for sample in samples if type(sample) in (int, cls) and math.isfinite(sample)]
        telling = [each for each in clues.numbers if abs(each) <= LARGEST_CLUE or each in clues.thresholds]
        constants = [each for each in telling if cls is float or each % 1 == 0]
        self._ends = [end for end in (bounds.low, bounds.high) if end is not None]
        # The numbers that the task itself has, around which slips show.
        self._known = [*shown, *constants, *self._ends, 0, 1]
        self._constants = constants
        # The examples mark a missing value with NaN.
        self._has_gaps = any(type(sample) is float and math.isnan(sample) for sample in samples)
        self._widest = max([WIDE, *(2 * math.ceil(abs(sample)) for sample in shown), *map(math.ceil, constants)])

    def draw(self, scene: Scene, depth: int) -> Any:
        dice, scale = scene.dice, scene.style.scale
        if self._has_gaps and dice.chance(SHARES_OF_GAPS[scene.style.variant % len(SHARES_OF_GAPS)]):
            return math.nan
        for _ in range(MOST_TRIES):
            if depth == 0 and dice.chance(0.5):
                scale = dice.pick(SCALES)
            can_echo = scene.seen[self.cls] or (depth == 0 and scene.seen[list])
            wants_echo = can_echo and dice.chance(0.4 if depth == 0 else 0.1)
            value = self._made(self._echo(scene) if wants_echo else self._fresh(scene, scale))
            if self.bounds.holds(value):
                return scene.note(value)
            scale = dice.pick(SCALES)
        raise DrawFailed

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        dice = scene.dice
        if scene.gap and dice.chance(0.7):
            return self._made(value) + self._made(scene.gap / dice.pick((1, 1, -1, -1, 2, -2, 5, -5)))
        if dice.chance(0.5):
            return self.draw(scene, depth)
        step = self.bounds.multiple_of or (1 if self.cls is int else dice.pick((1, 0.5, 0.25)))
        return self._made(value) + self._made(step) * dice.pick((-2, -1, -1, 1, 1, 2))

    def holds(self, value: Any) -> bool:
        return type(value) in (self.cls, int) and self.bounds.holds(value)

    def describe(self, plural: bool = False) -> str:
        return noun(NOUNS[self.cls], plural) + self.bounds.describe()

    def _echo(self, scene: Scene) -> Any:
        """Give an earlier number, its negative or a neighbour, the sum of two, or about the length of a list."""
        dice, numbers, lists = scene.dice, scene.seen[self.cls], scene.seen[list]
        if lists and (not numbers or dice.chance(0.3)):
            return len(dice.pick(lists)) + dice.pick((-1, 0, 0, 1))
        if scene.style.sign == "any" and dice.chance(0.15):
            return -dice.pick(numbers) or 0
        return dice.pick(numbers) + dice.pick((0, 0, 0, 0, 1, -1, dice.pick(numbers), dice.pick(numbers)))

    def _fresh(self, scene: Scene, scale: Scale) -> Any:
        dice = scene.dice
        if scale == "known" and self._constants and scene.style.variant % 2:
            return self._around_one_constant(scene)
        if scale == "known" and dice.chance(0.8):
            return self._near_known(scene)
        low, high = self._within_bounds(*self._window(scene, scale))
        if self.cls is int:
            return dice.between(low, high)
        is_narrow = len(self._ends) == 2 and self._ends[1] - self._ends[0] <= 2
        if is_narrow:
            first, last = (Fraction(str(end)) for end in self._ends)
            if scale == "wide" and dice.chance(0.5):
                # Just inside an end, where code may wrongly treat a small rate or chance as none.
                return first + (last - first) * dice.pick((1, 255)) / 256
            parts = 4 if scale == "few" else 16
            return first + (last - first) * dice.between(0, parts) / parts
        denominator = 1 if scale in ("few", "indices") else dice.pick(DENOMINATORS[self.cls])
        return Fraction(dice.between(low * denominator, high * denominator), denominator)

    def _around_one_constant(self, scene: Scene) -> Any:
        """Give a constant of the task or a neighbour. It is the same throughout the case, as it may be a threshold."""
        constant = self._constants[scene.style.variant // 2 % len(self._constants)]
        if constant % 1:
            return constant * scene.dice.pick((1, 0.5, 2))
        return constant + scene.dice.pick((0, 1, 1, -1) if scene.style.distinct else (0, 1, -1))

    def _near_known(self, scene: Scene) -> Any:
        """Give one of the task's own numbers, a neighbour of one, or a multiple."""
        dice = scene.dice
        known = dice.pick(self._known)
        if known % 1:
            # A tiny constant is a threshold, which should have numbers on both sides.
            return known * dice.pick((1, 0.25, 4)) if abs(known) < TINY else known
        step: Any = 1 if self.cls is int else dice.pick((1, Fraction(1, 4)))
        near = int(known) + dice.pick((0, 0, 0, -step, step))
        if scene.style.sign == "negative":
            return -abs(near)
        if not dice.chance(0.25):
            return near
        # Multiples of a constant matter as much as it does, as they do for leap years.
        times = max(dice.pick(self._known) // (known or 1), 0)
        return int(known) * (int(times) + dice.between(1, 3))

    def _window(self, scene: Scene, scale: Scale) -> tuple[int, int]:
        """Give the whole numbers between which to draw, before the bounds are applied."""
        style = scene.style
        if scale == "indices":
            return 0, max(style.size - 1, 0)
        if scale == "few":
            if style.sign == "negative":
                return -3, -1
            low = {"any": -1, "natural": 0, "positive": 1}[style.sign] + style.variant % 3
            return low, low + 2
        most = self._magnitude(scene) if scale == "wide" else SMALL
        windows = {"any": (-most, most), "natural": (0, most), "positive": (1, most), "negative": (-most, -1)}
        return windows[style.sign]

    def _magnitude(self, scene: Scene) -> int:
        """Choose how far from 0 to go. Each number of digits is about as likely."""
        most = max([self._widest, *(math.ceil(abs(end)) for end in self._ends)])
        return int(min(most, 10 ** scene.dice.between(2, len(str(most)))))

    def _within_bounds(self, low: int, high: int) -> tuple[int, int]:
        """Cut a window down to the bounds. One that lies outside them is moved to the nearer end."""
        least = None if self.bounds.low is None else math.floor(self.bounds.low)
        most = None if self.bounds.high is None else math.ceil(self.bounds.high)
        width = max(high - low, 1)
        if least is not None and high <= least:
            low, high = least, least + width
        if most is not None and low >= most:
            low, high = most - width, most
        return low if least is None else max(low, least), high if most is None else min(high, most)

    def _made(self, number: Any) -> Any:
        """Convert a number to this domain's type, rounded down to a multiple if the bounds ask for one."""
        if step := self.bounds.multiple_of:
            number = Fraction(number) // Fraction(step) * Fraction(step)
        if self.cls is Decimal:
            ratio = Fraction(number)
            return Decimal(ratio.numerator) / ratio.denominator
        return self.cls(number)


class Dates(Domain):
    """Dates, times, both, or durations. Ends of months and leap days come up often."""

    YEARS = (2023, 2024, 2024, 2024, 2025, 2000)
    DAYS = ((1, 1), (12, 31), (2, 28), (3, 1), (1, 31), (6, 30))

    def __init__(self, cls: type, bounds: Bounds) -> None:
        self._cls, self._bounds = cls, bounds

    def draw(self, scene: Scene, depth: int) -> Any:
        anchors = [end for end in (self._bounds.low, self._bounds.high) if end is not None] + scene.seen[self._cls]
        for _ in range(MOST_TRIES):
            is_near = anchors and scene.dice.chance(0.5)
            value = self.vary(scene.dice.pick(anchors), scene, depth) if is_near else self._fresh(scene)
            if self._bounds.holds(value):
                return scene.note(value)
        raise DrawFailed

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        dice = scene.dice
        if self._cls is datetime.time:
            return dice.pick([value, self._fresh(scene)])
        days = dice.pick((0, 1, -1, dice.between(-10, 10), dice.between(-400, 400), 365, 366))
        minutes = 0 if self._cls is datetime.date else dice.pick((0, 0, 30, -90))
        try:
            return value + datetime.timedelta(days, minutes=minutes)
        except OverflowError:
            raise DrawFailed from None

    def holds(self, value: Any) -> bool:
        return type(value) is self._cls and self._bounds.holds(value)

    def describe(self, plural: bool = False) -> str:
        return noun(self._cls.__name__, plural) + self._bounds.describe()

    def _fresh(self, scene: Scene) -> Any:
        dice = scene.dice
        time = datetime.time(dice.pick((0, 12, 23, dice.between(0, 23))), dice.pick((0, 30, 59, dice.between(0, 59))))
        if self._cls is datetime.time:
            return time
        if self._cls is datetime.timedelta:
            return datetime.timedelta(dice.between(0, scene.style.size), hours=time.hour, minutes=time.minute)
        month, day = dice.pick(self.DAYS) if dice.chance(0.4) else (dice.between(1, 12), dice.between(1, 28))
        date = datetime.date(dice.pick(self.YEARS), month, day) + datetime.timedelta(dice.between(0, 1))
        return date if self._cls is datetime.date else datetime.datetime.combine(date, time)
