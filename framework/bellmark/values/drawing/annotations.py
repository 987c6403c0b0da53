"""Bellmark's own annotations for `Annotated[...]`. Ranges and lengths come from annotated-types."""

from dataclasses import dataclass


@dataclass(frozen=True, init=False)
class Shape:
    """In `Annotated`, the sizes of an array or of nested lists, as in `Annotated[np.ndarray, Shape("n", 3)]`.

    Args:
        *sizes: A number or a name for each axis. A name stands for the same size in all the arguments of a case.

    Raises:
        TypeError: There are no sizes, or one is neither a name nor a whole number of 0 or more.
    """

    sizes: tuple[int | str, ...]

    def __init__(self, *sizes: int | str) -> None:
        if not sizes or not all(isinstance(size, str) or (type(size) is int and size >= 0) for size in sizes):
            raise TypeError('Shape takes a name or a number for each axis, as in Shape("n", 3)')
        object.__setattr__(self, "sizes", sizes)

    def __str__(self) -> str:
        sizes = ", ".join(map(str, self.sizes))
        return f"({sizes},)" if len(self.sizes) == 1 else f"({sizes})"


@dataclass(frozen=True)
class SumsToOne:
    """In `Annotated`, says that a list or an array holds probabilities.

    Attributes:
        axis: The axis along which they sum to 1. By default the last, so each row does. None for the whole array.
    """

    axis: int | None = -1


@dataclass(frozen=True)
class Sorted:
    """In `Annotated`, says that the items are in ascending order. They may repeat, unless they are `Distinct` too.

    Attributes:
        reverse: The order is descending.
    """

    reverse: bool = False


@dataclass(frozen=True)
class Distinct:
    """In `Annotated`, says that no two items are equal."""
