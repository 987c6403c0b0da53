"""Gathers what the annotations in `Annotated[...]` demand of a value.

Those of annotated-types are recognised by their class names, so that a handout need not have that package.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from bellmark.values.drawing.annotations import Distinct, Shape, Sorted, SumsToOne
from bellmark.values.drawing.domain import Undrawable

# These explain a value, and do not limit it.
REMARKS = ("Doc", "Unit", "str")


@dataclass
class Bounds:
    """The range of a number or a date."""

    low: Any = None
    high: Any = None
    excludes_low: bool = False
    excludes_high: bool = False
    multiple_of: Any = None

    def __bool__(self) -> bool:
        return self != Bounds()

    def holds(self, value: Any) -> bool:
        if self.low is not None and (value <= self.low if self.excludes_low else value < self.low):
            return False
        if self.high is not None and (value >= self.high if self.excludes_high else value > self.high):
            return False
        return not self.multiple_of or value % self.multiple_of == 0

    def raise_low(self, low: Any, is_excluded: bool) -> None:
        """Take a new lower bound, if it is stricter."""
        if low != -math.inf and (self.low is None or (low, is_excluded) > (self.low, self.excludes_low)):
            self.low, self.excludes_low = low, is_excluded

    def lower_high(self, high: Any, is_excluded: bool) -> None:
        """Take a new upper bound, if it is stricter."""
        if high != math.inf and (self.high is None or (high, not is_excluded) < (self.high, not self.excludes_high)):
            self.high, self.excludes_high = high, is_excluded

    def describe(self) -> str:
        """Give words to follow a noun, with a space before them."""
        words = []
        if self.low is not None:
            words.append(f"above {self.low}" if self.excludes_low else f"of at least {self.low}")
        if self.high is not None:
            words.append(f"below {self.high}" if self.excludes_high else f"of at most {self.high}")
        if len(words) == 2 and not (self.excludes_low or self.excludes_high):
            words = [f"from {self.low} to {self.high}"]
        if self.multiple_of:
            words.append(f"divisible by {self.multiple_of}")
        return f" {' and '.join(words)}" if words else ""


@dataclass
class Constraints:
    """All that the annotations of one hint demand."""

    bounds: Bounds = field(default_factory=Bounds)
    shortest: int = 0
    longest: int | None = None
    shape: Shape | None = None
    sums_to_one: SumsToOne | None = None
    order: Sorted | None = None
    distinct: bool = False
    predicates: list[Callable[[Any], Any]] = field(default_factory=list)

    @classmethod
    def of(cls, metadata: Iterable[Any]) -> "Constraints":
        constraints = cls()
        for annotation in _ungrouped(metadata):
            lacks_brackets = annotation in (SumsToOne, Sorted, Distinct)
            constraints._add(annotation() if lacks_brackets else annotation)
        if constraints.longest is not None and constraints.shortest > constraints.longest:
            raise Undrawable("its least length is above its greatest")
        return constraints

    def fits_length(self, length: int) -> bool:
        return length >= self.shortest and (self.longest is None or length <= self.longest)

    def nearest_length(self, length: int) -> int:
        """Shift a usual length into the allowed ones."""
        length += max(self.shortest - 1, 0)
        return max(self.shortest, length if self.longest is None else min(length, self.longest))

    def describe_length(self) -> str:
        """Give words such as "2 to 5 ", to go before a plural."""
        if self.longest is None:
            return f"{self.shortest} or more " if self.shortest else ""
        if self.shortest == self.longest:
            return f"{self.shortest} "
        return f"{self.shortest} to {self.longest} "

    def describe_order(self) -> str:
        """Give words such as ", in ascending order", to follow a description."""
        if not self.order:
            return ""
        return ", in descending order" if self.order.reverse else ", in ascending order"

    def _add(self, annotation: Any) -> None:
        match annotation, type(annotation).__name__:
            case Bounds(), _:
                self.bounds = replace(annotation)
            case Shape(), _:
                self.shape = annotation
            case SumsToOne(), _:
                self.sums_to_one = annotation
            case Sorted(), _:
                self.order = annotation
            case Distinct(), _:
                self.distinct = True
            case _, "Ge" | "Gt" as name:
                self.bounds.raise_low(getattr(annotation, name.lower()), is_excluded=name == "Gt")
            case _, "Le" | "Lt" as name:
                self.bounds.lower_high(getattr(annotation, name.lower()), is_excluded=name == "Lt")
            case _, "MultipleOf":
                self.bounds.multiple_of = annotation.multiple_of
            case _, "MinLen":
                self.shortest = max(self.shortest, annotation.min_length)
            case _, "MaxLen":
                self.longest = (
                    annotation.max_length if self.longest is None else min(self.longest, annotation.max_length)
                )
            case _, "Predicate":
                self.predicates.append(annotation.func)
            case _, name if name not in REMARKS:
                raise Undrawable(
                    f"the annotation {annotation!r:.60} is not one that Bellmark knows. Say it with `requires`"
                )


def _ungrouped(metadata: Iterable[Any]) -> Iterator[Any]:
    """Split each group, such as an Interval, into its single annotations."""
    for annotation in metadata:
        if getattr(annotation, "__is_annotated_types_grouped_metadata__", False) is True:
            yield from _ungrouped(annotation)
        else:
            yield annotation
