"""The decorator `exercise` and the function `settings`. They only note what they are told, for readers/solution."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, overload

from bellmark.errors import unknown
from bellmark.exercise.grader import Grader
from bellmark.values.wrong import Tolerance

T = TypeVar("T")
Condition = Callable[..., Any]
Conditions = Condition | Sequence[Condition] | None
OWN_KEYWORDS = ("points", "requires", "generate", "limits")
# These take a list, and `@exercise` accepts a single item for it.
LIST_KEYWORDS = ("raises", "hints", "builds_on")


class Declaration(NamedTuple):
    """What `@exercise` was told, apart from the options of its grader."""

    # The points, limits and tolerance, as an assignment file would have them under the exercise's name.
    keys: dict[str, Any]
    requires: list[Condition]
    generate: bool


@overload
def exercise(solution: T, /) -> T: ...
@overload
def exercise(
    *,
    points: float = 10,
    requires: Conditions = None,
    generate: bool = True,
    limits: Mapping[str, float] | None = None,
    tolerance: Tolerance | Mapping[str, float] | None = None,
    **options: Any,
) -> Callable[[T], T]: ...
def exercise(
    solution: Any = None,
    /,
    *,
    points: float = 10,
    requires: Conditions = None,
    generate: bool = True,
    limits: Mapping[str, float] | None = None,
    tolerance: Tolerance | Mapping[str, float] | None = None,
    **options: Any,
) -> Any:
    """Make a function or a class an exercise, whose cases come from its type hints and its docstring's examples.

    Write `@exercise` or `@exercise(points=5, ...)` above a solution at the top level of the file.

    Args:
        solution: The function or class, when the decorator is used without brackets.
        points: What the exercise is worth.
        requires: A function of any of the parameters, or a list of them. Every generated case meets them all.
        generate: False leaves the cases to your own generators.
        limits: `seconds` and `memory_mb`, for this exercise alone.
        tolerance: How close numbers must be: `relative` and `absolute`.
        **options: Any keyword of `Grader`, such as `forbid`, `raises`, `must_change`, `hints` or `judge`.

    Returns:
        The solution itself, with its `Grader` as the attribute `grader`.

    Raises:
        TypeError: A keyword is unknown, `requires` is not a function, or what is decorated is no function or class.
    """
    _require_known(options)
    if isinstance(tolerance, Tolerance):
        tolerance = {"relative": tolerance.relative, "absolute": tolerance.absolute}
    keys = {"points": points, "limits": limits, "tolerance": tolerance}
    declaration = Declaration(keys, as_conditions(requires), generate)
    for name in LIST_KEYWORDS:
        if isinstance(options.get(name), str | type):
            options[name] = [options[name]]

    def declare(target: Any) -> Any:
        if not callable(target):
            raise TypeError("@exercise goes above a function or a class, and takes only keywords, such as points=5")
        target.grader, target._declaration = Grader(target, **options), declaration
        return target

    return declare if solution is None else declare(solution)


def settings(
    *,
    name: str = "",
    seed: int = 0,
    packages: Sequence[str] = (),
    files: Sequence[str] = (),
    plugins: Sequence[str] = (),
    limits: Mapping[str, float] | None = None,
    tolerance: Mapping[str, float] | None = None,
    deadline: str | None = None,
    grace: float | None = None,
    late_penalty: float | None = None,
    max_penalty: float | None = None,
    reveal: str = "line",
    by_hand: Mapping[str, float] | None = None,
    given: Sequence[str] = (),
    secret: Sequence[str] = (),
) -> None:
    """Give a solution file the settings that an assignment file would have. Call it once, at the top level.

    The call is read before the file runs, so each value must be written out as plain data.

    Args:
        name: The assignment's name. By default, the file's.
        seed: The seed of the public cases.
        packages: What students may import, beside the standard library, NumPy and what the solutions import.
        files: The files and folders to hand out, relative to this file.
        plugins: The folders of plugins that are not installed.
        limits: `seconds` and `memory_mb`, for each exercise.
        tolerance: How close numbers must be: `relative` and `absolute`.
        deadline: When work is due, such as "2027-02-03 23:59 UTC".
        grace: The minutes after the deadline that cost nothing.
        late_penalty: The percentage that is lost for each 24 hours begun.
        max_penalty: The greatest percentage that lateness can cost.
        reveal: What a student is shown of a located fault: "line", "fix" or "nothing".
        by_hand: The points of each part that you mark by hand, such as {"essay": 5}.
        given: The helpers that students get. A method is named like "Stack.__repr__".
        secret: The helpers that are part of the solution.
    """


def _require_known(options: Mapping[str, Any]) -> None:
    _, *grader_keywords = inspect.signature(Grader).parameters
    known = [*grader_keywords, *OWN_KEYWORDS]
    for name in options:
        if name not in known:
            raise TypeError(unknown("keyword", name, known))


def as_conditions(requires: Conditions) -> list[Condition]:
    """Turn the value of `requires` into a list of functions."""
    if requires is None:
        return []
    conditions: list[Any] = list(requires) if isinstance(requires, list | tuple) else [requires]
    if not all(map(callable, conditions)):
        raise TypeError("requires takes a function of some of the parameters, as in requires=lambda n: n > 0")
    return conditions
