"""Finds the parts of the staff's code that lie between `### BEGIN SOLUTION` and `### END SOLUTION`, and the like."""

import re
from typing import NamedTuple

from bellmark.errors import InputError

MARKER = re.compile(r"(\s*)#+\s*(BEGIN|END)\s+(SOLUTION|HIDDEN\s+TESTS)\b", re.IGNORECASE)


class Region(NamedTuple):
    # Its first and last lines, with the markers, counted from 1.
    first: int
    last: int
    indent: str
    # Whether it is a BEGIN SOLUTION region, which says that students get the code around it.
    is_solution: bool


def regions_in(text: str, place: str) -> list[Region]:
    """List the regions. A marker without its partner is an error, whose message begins with `place`."""
    regions = []
    opened: Region | None = None
    for number, line in enumerate(text.split("\n"), 1):
        marker = MARKER.match(line)
        if not marker:
            continue
        begins, is_solution = marker[2].upper() == "BEGIN", marker[3].upper() == "SOLUTION"
        if begins and not opened:
            opened = Region(number, number, marker[1], is_solution)
        elif not begins and opened and opened.is_solution == is_solution:
            regions.append(opened._replace(last=number))
            opened = None
        elif opened:
            break  # another marker came before this region's END
        else:
            raise InputError(f"{place}, line {number}: This END has no BEGIN above it. Add one.")
    if opened:
        raise InputError(f"{place}, line {opened.first}: This BEGIN has no END of its own. Add one.")
    return regions
