"""Text as people are shown it: harmless, whoever wrote it, and with numbers and lists in one style."""

import re
from collections.abc import Iterable

UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def clean(text: str) -> str:
    """Text that no terminal, page or XML file can take for anything else."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return clean(text).replace("\n", r"\n").replace("\t", r"\t")


def number(value: float | None, places: int = 6, none: str = "") -> str:
    """Without trailing zeros."""
    return none if value is None else f"{value:z.{places}f}".rstrip("0").rstrip(".")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(items: Iterable[str], most: int | None = None) -> str:
    """Such as `a, b and c`, or `a, b and 7 more`."""
    *others, last = names = list(items)
    if most and len(names) > most:
        others, last = names[: most - 1], f"{len(names) - most + 1} more"
    return f"{', '.join(others)} and {last}" if others else last
