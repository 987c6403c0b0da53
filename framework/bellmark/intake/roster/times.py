"""Reads a roster's column of times. A time that is ambiguous is reported, and never guessed."""

import re
import warnings
from datetime import datetime

# dateutil reads CET+1 as POSIX does, an hour west, and drops the offset of `UTC +1`.
ZONE_BEFORE_OFFSET = re.compile(r"(?i)(:[\d.]+\s*(?:[ap]\.?m\.?\s*)?)[a-z]{3,5}\s*(?=[+-]\d)")
DAY_AND_MONTH = re.compile(r"(?<![\d./-])(\d\d?)([./-])(\d\d?)\2\d{2,4}\b")
CLOCK = re.compile(r"(?i)\d:\d\d|\d ?[ap]\.?m\b|\dh\d|\dT\d{4}")
# Moodle writes dates in the site's language: `Montag, 8. Februar 2027, 23:59` or `lunes, 8 de febrero de 2027, 23:59`.
TRANSLATED = re.compile(r"(?:[^\W\d]+,? )?(\d\d?)\.? (?:de )?([^\W\d]+) (?:de )?(\d{4}),? (\d\d?:\d\d)")
MONTH_NAMES = (
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
MONTHS = {name: number for language in MONTH_NAMES for number, name in enumerate(language.split(), 1)}


def read_times(texts: dict[int, str]) -> tuple[dict[int, datetime], dict[int, str]]:
    """Give the times that can be read and, for the others, why not. Both are by line, as the texts are."""
    dates = {line: date for line, text in texts.items() if (date := DAY_AND_MONTH.search(text))}
    day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates.values())
    month_first = any(int(date[3]) > 12 for date in dates.values())
    is_order_known = day_first != month_first
    times, faults = {}, {}
    for line, text in texts.items():
        try:
            if line in dates and not is_order_known and int(dates[line][1]) != int(dates[line][3]):
                raise ValueError("day and month could be either way round")
            times[line] = _parse(text, day_first and line in dates)
        except Warning:
            faults[line] = "its time zone is not an offset"
        except (ValueError, ArithmeticError) as error:
            faults[line] = str(error).partition(":")[0]
    return times, faults


def has_clock(text: str) -> bool:
    """Say whether a text has a time of day, and not only a date."""
    return bool(CLOCK.search(text))


def end_of(deadline: datetime, text: str) -> datetime:
    """Give the last second of a deadline that was written as a day, or without seconds."""
    if not has_clock(text):
        return deadline.replace(hour=23, minute=59, second=59)
    return deadline if re.search(r"\d:\d\d:\d\d", text) else deadline.replace(second=59)


def _parse(text: str, day_first: bool) -> datetime:
    from dateutil import parser

    translated = TRANSLATED.fullmatch(text)
    if translated and translated[2].casefold() in MONTHS:
        day, month, year, clock = translated.groups()
        text = f"{year}-{MONTHS[month.casefold()]:02}-{day:0>2} {clock}"
    text = ZONE_BEFORE_OFFSET.sub(r"\1", text)
    # dateutil fills in what the text leaves out from a default date, so parsing with two shows if anything is left out.
    defaults = datetime(2004, 1, 1), datetime(2012, 3, 3)
    with warnings.catch_warnings(action="error"):
        one, other = (parser.parse(text, default=default, dayfirst=day_first) for default in defaults)
    has_unusable_zone = one.tzinfo and one.utcoffset() is None
    if one != other or not 1970 <= one.year <= 2130 or has_unusable_zone:
        raise ValueError("it is not a whole date")
    return one
