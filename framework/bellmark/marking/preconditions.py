"""Finds the precondition under which a student's code would pass, where generated cases may ask too much."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bellmark.cases.case import Case
from bellmark.marking.verdict import Verdict
from bellmark.values.show import source

# Each is written with NAME for a parameter. A value for which the test raises an error is of another type.
PRECONDITIONS: dict[str, Callable[[Any], Any]] = {
    "len(NAME) > 0": lambda value: len(value) > 0,
    "len(NAME) > 1": lambda value: len(value) > 1,
    "NAME is not None": lambda value: value is not None,
    "NAME != 0": lambda value: abs(value) != 0,
    "NAME >= 0": lambda value: value >= 0,
    "NAME > 0": lambda value: value > 0,
    "all(x >= 0 for x in NAME)": lambda value: all(x >= 0 for x in value),
    "all(x > 0 for x in NAME)": lambda value: all(x > 0 for x in value),
    "all(len(x) > 0 for x in NAME)": lambda value: all(len(x) > 0 for x in value),
    "len(set(map(len, NAME))) <= 1": lambda value: len(set(map(len, value))) <= 1,
    "len(set(NAME)) == len(NAME)": lambda value: len(set(value)) == len(value),
    "list(NAME) == sorted(NAME)": lambda value: list(value) == sorted(value),
    "NAME == NAME.strip()": lambda value: value == value.strip(),
    "NAME == ' '.join(NAME.split())": lambda value: value == " ".join(value.split()),
    "NAME == NAME.lower()": lambda value: value == value.lower(),
    "not any(c.isdigit() for c in NAME)": lambda value: not any(c.isdigit() for c in value),
    "all(c.isalnum() or c.isspace() for c in NAME)": lambda value: all(c.isalnum() or c.isspace() for c in value),
    "not isinstance(NAME, tuple)": lambda value: not isinstance(value, tuple),
}
# The same for two parameters, whose names go in the braces.
RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "len({}) == len({})": lambda first, second: len(first) == len(second),
    "{} <= len({})": lambda first, second: first <= len(second),
    "{} <= {}": lambda first, second: second - first >= 0,
}


def saving_precondition(verdict: Verdict) -> str | None:
    """Give a `requires` that rules out all the failing cases, and few others. Only public cases may come here."""
    failing = [verdict.cases[i] for i in verdict.failures]
    if not failing or verdict.accidents or failing[0].call.steps or 2 * len(failing) > len(verdict.cases):
        return None
    options = {text: count for text, count in _ruling_out(failing, verdict) if count <= 2 * len(failing)}
    if options:
        return min(options, key=options.__getitem__)
    args = failing[0].args
    if len(failing) > 1 or not args or not all(type(value) in (int, float, str, list) for value in args.values()):
        return None
    differences = " or ".join(f"{name} != {source(value, 200)}" for name, value in args.items())
    return f"lambda {', '.join(args)}: {differences}"


def _ruling_out(failing: list[Case], verdict: Verdict) -> Iterator[tuple[str, int]]:
    """Give each precondition that no failing case meets, with the number of all cases that do not."""
    for name in failing[0].args:
        for text, holds in PRECONDITIONS.items():
            if all(_breaks(case, [name], holds) for case in failing):
                broken = sum(_breaks(case, [name], holds) for case in verdict.cases)
                yield f"lambda {name}: {text.replace('NAME', name)}", broken
    for names in itertools.permutations(failing[0].args, 2):
        for text, relates in RELATIONS.items():
            if all(_breaks(case, names, relates) for case in failing):
                broken = sum(_breaks(case, names, relates) for case in verdict.cases)
                yield f"lambda {', '.join(names)}: {text.format(*names)}", broken


def _breaks(case: Case, names: Iterable[str], holds: Callable[..., Any]) -> bool:
    try:
        return not holds(*(case.args[name] for name in names))
    except (TypeError, ValueError, KeyError, AttributeError):
        return False
