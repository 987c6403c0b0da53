"""Cuts the regions between BEGIN and END lines out of a cell."""

import re
from collections.abc import Callable


class UnpairedRegion(Exception):
    """The message says what is wrong with the cell."""


def without_regions(text: str, region: str, marker: str, stub_for: Callable[[str], str]) -> str:
    """Give a cell's text with each region of one kind replaced by a stub, at the indentation of its first line.

    `marker` is a pattern for both of a region's lines, in which a group holds BEGIN or END. `stub_for` is given the
    BEGIN line, and may return "".
    """
    kept, is_inside = [], False
    for line in text.split("\n"):
        found = re.search(marker, line)
        if not found:
            if not is_inside:
                kept.append(line)
            continue
        is_begin = "BEGIN" in (group.upper() for group in found.groups(""))
        if is_begin == is_inside:
            raise UnpairedRegion(f"Its BEGIN {region} and END {region} lines do not pair up.")
        if is_begin:
            kept += [indentation(line) + each for each in stub_for(line).splitlines()]
        is_inside = is_begin
    if is_inside:
        raise UnpairedRegion(f"Its BEGIN {region} has no END {region}. Add one.")
    return "\n".join(kept)


def indentation(line: str) -> str:
    return line.removesuffix(line.lstrip())
