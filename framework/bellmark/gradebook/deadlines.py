"""Reads a deadline as a person types it."""

import re
from datetime import datetime, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from bellmark.errors import InputError
from bellmark.gradebook.typed import no_such

MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[T ]+(\d\d?:\d\d)(:\d\d)? *(\S*)", re.ASCII)
OFFSET = re.compile(r"Z|[+-][01]\d(:?[0-5]\d)?", re.ASCII)
EXAMPLE = '"2027-02-03 23:59 America/New_York"'


def read_moment(text: str, default_zone: str = "") -> tuple[datetime, str]:
    """Read a typed time, and give it with the name of its zone. One without seconds includes its whole minute."""
    parts = MOMENT.fullmatch(" ".join(text.split()))
    if not parts:
        raise InputError(f"Cannot read the time {text!r}. Write it like {EXAMPLE}.")
    day, clock, seconds, typed_zone = parts.groups()
    if not (typed_zone or default_zone):
        raise InputError(f"The time {text!r} needs a time zone, as in {EXAMPLE}.")
    zone = _zone_name(typed_zone or default_zone)
    try:
        moment = datetime.fromisoformat(f"{day} {clock:0>5}{seconds or ':59'}").replace(tzinfo=zone_of(zone))
    except ValueError as error:
        raise InputError(f"Cannot read the time {text!r}: {error}.") from error
    if not 1970 < moment.year < 3000:
        raise InputError(f"Cannot read the time {text!r}: the year is out of range.")
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise InputError(f"The clocks skip or repeat {text!r}. Choose another time, or give an offset such as -05:00.")
    return moment, zone


def _zone_name(typed: str) -> str:
    """Give an offset as it was typed, and a place as the time zone database spells it."""
    if OFFSET.fullmatch(typed):
        return typed
    places = _places()
    if typed.casefold() not in places:
        near = no_such("time zone", typed, places.values())
        raise InputError(f"{near} Name a place, as in {EXAMPLE}, or UTC, or an offset such as -05:00.")
    return places[typed.casefold()]


@cache
def _places() -> dict[str, str]:
    # Abbreviations such as EST are left out, since they would be an hour wrong all summer.
    return {zone.casefold(): zone for zone in available_timezones() if "/" in zone or zone == "UTC"}


@cache
def zone_of(name: str) -> tzinfo | None:
    """Give the time zone for a name that `read_moment` gave."""
    if OFFSET.fullmatch(name):
        return datetime.fromisoformat(f"2000-01-01 00:00{name}").tzinfo
    return ZoneInfo(name)
