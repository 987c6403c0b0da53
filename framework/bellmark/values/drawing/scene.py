"""The state that the values of one case share while they are drawn.

Independent random values are hardly ever sorted, distinct or related to one another. So each case first draws a style,
which all its values follow, and remembers its values, so that later ones can repeat them.
"""

from collections import defaultdict
from typing import Any, Literal, NamedTuple

from bellmark.values.drawing.dice import Dice

# Where numbers come from: positions in a list, a handful of values, near 0, far from it, or the task's own constants.
Scale = Literal["indices", "few", "small", "wide", "known"]
Sign = Literal["any", "natural", "positive", "negative"]
SCALES: tuple[Scale, ...] = ("indices", "few", "few", "small", "small", "small", "wide", "wide", "known")
SIGNS: tuple[Sign, ...] = ("any", "any", "any", "any", "natural", "natural", "positive", "positive", "negative")
SIZES = (0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 8, 10)
# The most items in a container that lies in one other, in two others, and so on.
INNER_LENGTHS = (5, 3, 2, 0)


class Style(NamedTuple):
    """Choices that hold for a whole case. A style that has met a precondition is likely to meet it again."""

    # The usual length of a list.
    size: int
    scale: Scale
    sign: Sign
    # 1 for ascending, -1 for descending, and 0 for no order.
    order: int
    distinct: bool
    # Lists have the same length, and so have rows.
    equal_lengths: bool
    # A table has as many columns as rows.
    square: bool
    # Sequences read the same backwards, and tables and graphs are symmetric.
    mirrored: bool
    # Floats sum to 1.
    normalised: bool
    # Its remainders pick among alternatives, such as alphabets. Its range, 840, is divisible by each of 1 to 8.
    variant: int

    @classmethod
    def drawn(cls, dice: Dice) -> "Style":
        return cls(
            size=dice.pick(SIZES),
            scale=dice.pick(SCALES),
            sign=dice.pick(SIGNS),
            order=dice.pick((0, 0, 0, 0, 0, 1, 1, -1)),
            distinct=dice.chance(0.35),
            equal_lengths=dice.chance(0.55),
            square=dice.chance(0.3),
            mirrored=dice.chance(0.12),
            normalised=dice.chance(0.06),
            variant=dice.between(0, 839),
        )

    @classmethod
    def irregular(cls, dice: Dice) -> "Style":
        """Draw a style for an input of some size that has no pattern."""
        return cls.drawn(dice)._replace(
            size=dice.between(3, 9),
            scale=dice.pick(("small", "small", "wide", "indices")),
            sign=dice.pick(("any", "any", "natural")),
            order=0,
            mirrored=False,
            normalised=False,
        )


class Scene:
    """One case while it is being drawn: its style, and what it holds so far."""

    def __init__(self, dice: Dice, style: Style) -> None:
        self.dice, self.style = dice, style
        # The length of each row, in a style with equal lengths.
        self.width = max(style.size, 1) if style.square else dice.between(1, 4)
        # The values that the case holds so far, by their types. Later ones may echo them.
        self.seen: dict[type, list[Any]] = defaultdict(list)
        # The keys of a dict that the value being drawn should not name, so that its references form no loop.
        self.later_keys: list[Any] = []
        # The named sizes of shapes.
        self.sizes: dict[str, int] = {}
        # If not 0, the two sides of a comparison in the reference differed by this much on the case being varied.
        # Changing a number by as much may make them equal.
        self.gap: float = 0

    def length(self, depth: int) -> int:
        """Choose the length of a container that lies inside `depth` others."""
        size = self.style.size
        if depth == 0:
            return size if self.style.equal_lengths or self.dice.chance(0.6) else self.dice.between(0, size)
        if depth == 1 and self.style.equal_lengths:
            return self.width
        most = min(INNER_LENGTHS[min(depth, len(INNER_LENGTHS)) - 1], size + 1)
        # Half the cases are sparse throughout, so that some graphs have nodes that cannot be reached.
        is_sparse = self.style.variant % 2 == 1
        return self.dice.between(0, min(most, 2) if is_sparse else most)

    def size_of(self, size: int | str) -> int:
        """Return the number for one size of a shape. A name gets a number when the case first uses it."""
        if isinstance(size, int):
            return size
        if size not in self.sizes:
            most = min(max(self.style.size, 1), 6)
            follows_style = not self.sizes or not self.style.size
            self.sizes[size] = most if follows_style else self.dice.between(1, min(most + 1, 5))
        return self.sizes[size]

    def note(self, value: Any) -> Any:
        """Remember a value, and give it back."""
        self.seen[type(value)].append(value)
        return value
