"""A first-year task. It is also question 1 of the NUS data, so real attempts can be graded with it."""

from typing import Annotated

from bellmark import Sorted, exercise, settings

# The peer gets the same limit. With the default of ten seconds, a few attempts that hang would be most of the time.
settings(limits={"seconds": 1})


@exercise
def search(x: int, seq: Annotated[list[int], Sorted()] | Annotated[tuple[int, ...], Sorted()]) -> int:
    """Return the first position at which x can be inserted so that seq stays sorted."""
    return len([item for item in seq if item < x])
