"""Reads the cells of an `.xlsx` workbook as the texts that a spreadsheet shows."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from bellmark.errors import InputError

MAX_UNPACKED = 128 * 2**20
MAX_CELLS = 5_000_000
Rows = dict[int, list[str]]


def is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def read_workbook(path: Path) -> dict[str, Rows]:
    """Give the rows that are not empty, by number, of each sheet that is not hidden."""
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise InputError(f"{path} unpacks to more than the limit of {MAX_UNPACKED >> 20} MB. Save it as CSV.")
    try:
        # It warns of each feature that it does not keep, such as data validation.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            return {sheet.title: dict(_rows(sheet, path)) for sheet in sheets if sheet.sheet_state == "visible"}
    except InputError:
        raise
    except Exception as error:  # A damaged workbook raises many unrelated kinds.
        raise InputError(f'{path} is a damaged workbook ({error}). Save it again, or as "CSV UTF-8".') from error


def _rows(sheet: Any, path: Path) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    cells = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells += len(row) + 1
        if cells > MAX_CELLS:
            raise InputError(f"{path} has more than the limit of {MAX_CELLS:,} cells in a sheet.")
        texts = [_shown(cell.value, cell.number_format or "") for cell in row]
        while texts and not texts[-1].strip():
            texts.pop()
        if texts:
            yield number, texts


def _shown(value: object, number_format: str) -> str:
    """Write a cell's value as a spreadsheet would show it."""
    if value is None:
        return ""
    if isinstance(value, datetime):
        moment = (value + timedelta(seconds=0.5)).replace(microsecond=0)  # rounded to a second
        if moment.time() == datetime.min.time() and "h" not in number_format.lower():
            return moment.date().isoformat()
        return moment.isoformat(" ", "seconds" if moment.second else "minutes")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if number_format.endswith("%"):
        return f"{value * 100:.15g}%"
    # A spreadsheet keeps 15 digits, so a longer id has lost some. It is written with an exponent, which shows that.
    text = f"{value:.15g}"
    return text.zfill(len(number_format)) if re.fullmatch("0+", number_format) else text
