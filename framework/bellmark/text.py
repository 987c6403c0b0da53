"""Prepares text for people: escapes control characters, and writes numbers and lists in one style."""

import re
from collections.abc import Iterable

UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def clean(text: str) -> str:
    """Escape the control characters that a terminal, a page or an XML file would act on. Tabs and newlines stay."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """Escape control characters, tabs and newlines, as a name needs that must not start a line of its own."""
    return clean(text).replace("\n", r"\n").replace("\t", r"\t")


def number(value: float | None, places: int = 6, none: str = "") -> str:
    """Write a number with at most so many decimal places, and no trailing zeros. For None, give `none`."""
    if value is None:
        return none
    text = f"{value:z.{places}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, such as `1 file` or `3 files`."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(items: Iterable[str], most: int | None = None) -> str:
    """Join one or more items as `a, b and c` or, if there are more than `most`, as `a, b and 7 more`."""
    names = list(items)
    *others, last = names
    if most and len(names) > most:
        others, last = names[: most - 1], f"{len(names) - most + 1} more"
    return f"{', '.join(others)} and {last}" if others else last
