"""What a solution file imports. Here its words are only noted: readers/solution acts on them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, overload

from bellmark.errors import unknown
from bellmark.exercise.grader import Grader
from bellmark.values.wrong import Tolerance

T = TypeVar("T")
Conditions = Callable[..., Any] | Sequence[Callable[..., Any]] | None


class Declaration(NamedTuple):
    """What `@exercise` was told, apart from what its grader keeps."""

    # As an assignment file would have them under the exercise's name.
    keys: dict[str, Any]
    requires: list[Callable[..., Any]]
    generate: bool


@overload
def exercise(solution: T, /) -> T: ...
@overload
def exercise(**options: Any) -> Callable[[T], T]: ...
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
    """Make a function or a class of this file an exercise. It gets the attribute `grader`, and is otherwise unchanged.

    requires: a function of any of the parameters, or a list of them. Every case meets it.
    generate: False leaves the cases to the author's own generators.
    limits, tolerance: as in an assignment file. The other keywords are those of `Grader`.
    """
    known = [*inspect.signature(Grader).parameters, "points", "requires", "generate", "limits"][1:]
    for name in options.keys() - known:
        raise TypeError(unknown("keyword", name, known))
    if isinstance(tolerance, Tolerance):
        tolerance = {"relative": tolerance.relative, "absolute": tolerance.absolute}
    keys = {"points": points, "limits": limits, "tolerance": tolerance}
    declaration = Declaration(keys, as_conditions(requires), generate)
    for name in {"raises", "hints", "builds_on"} & options.keys():
        options[name] = [options[name]] if isinstance(options[name], str | type) else options[name]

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
    given: Sequence[str] = (),
    secret: Sequence[str] = (),
) -> None:
    """Give the settings of an assignment file, and name the helpers that are `given` to students or kept `secret`.

    The call does nothing. It is read before the file runs, so its values must be written out.
    """


def as_conditions(requires: Conditions) -> list[Callable[..., Any]]:
    conditions: list[Any] = (
        list(requires) if isinstance(requires, list | tuple) else [requires] * (requires is not None)
    )
    if not all(map(callable, conditions)):
        raise TypeError("requires takes a function of some of the parameters, as in requires=lambda n: n > 0")
    return conditions
