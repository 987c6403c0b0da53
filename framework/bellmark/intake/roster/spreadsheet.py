"""Reads a table as spreadsheets and LMSs save it: in any encoding, with any usual delimiter, under title rows."""

import codecs
import contextlib
import csv
import io
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bellmark.errors import InputError
from bellmark.intake.roster.workbook import is_workbook, read_workbook

MAX_BYTES = 32 * 2**20
MAX_TITLE_ROWS = 30
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


@dataclass
class Sheet:
    """A table, with the delimiter and the encoding in which it was saved."""

    path: Path
    # Empty if no row has a known heading.
    header: list[str]
    # By line number. No row is empty, or shorter than the header.
    rows: dict[int, list[str]]
    delimiter: str
    encoding: str


def tidy(cell: str) -> str:
    """Normalise a cell: drop invisible characters, and reduce white space to single spaces."""
    return " ".join(unicodedata.normalize("NFC", cell).replace("\ufeff", "").replace("\u200b", "").split())


def read_sheet(path: Path, is_heading: Callable[[str], object]) -> Sheet:
    """Read a text file or a workbook. The header is the early row with the most known headings."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
    if is_workbook(path):
        return _from_workbook(path, is_heading)
    text, encoding = _text(path)
    headers = {candidate: _header(_rows(text, candidate, path, strict=False), is_heading) for candidate in ",;\t"}
    delimiter = max(headers, key=lambda candidate: headers[candidate].merit)
    return _sheet(path, _rows(text, delimiter, path, strict=True), headers[delimiter].line, delimiter, encoding)


class _Header(NamedTuple):
    # How many of its cells are known headings, and how many it has.
    merit: tuple[int, int]
    # 0 if no row has a known heading.
    line: int


def _header(rows: Iterable[tuple[int, list[str]]], is_heading: Callable[[str], object]) -> _Header:
    """Find the early row with the most known headings."""
    best = _Header((0, 0), 0)
    for line, row in islice(rows, MAX_TITLE_ROWS):
        known = sum(bool(is_heading(cell)) for cell in row)
        if (known, len(row)) > best.merit:
            best = _Header((known, len(row)), line if known else 0)
    return best


def _from_workbook(path: Path, is_heading: Callable[[str], object]) -> Sheet:
    """Read the sheet that has known headings. Several are refused, since any one may hold only part of the class."""
    sheets = {title: rows for title, rows in read_workbook(path).items() if rows}
    headers = {title: _header(rows.items(), is_heading) for title, rows in sheets.items()}
    titles = [title for title in sheets if headers[title].line] or list(sheets)
    if not titles:
        raise InputError(f"{path} is empty.")
    if len(titles) > 1:
        raise InputError(f"{path} has several sheets that may be meant: {', '.join(titles)}. Hide all but one.")
    rows, line = sheets[titles[0]], headers[titles[0]].line
    if line:  # A note beside the table is in a column without a heading.
        rows[line] += [""] * (max(map(len, rows.values())) - len(rows[line]))
    return _sheet(path, rows.items(), line, ",", "utf_8")


def _sheet(
    path: Path, lines: Iterable[tuple[int, list[str]]], header_line: int, delimiter: str, encoding: str
) -> Sheet:
    """Make a sheet of the rows under the header. A row that repeats the header is dropped."""
    rows = {line: row for line, row in lines if line >= header_line}
    header = rows.pop(header_line, [])
    if len(header) * len(rows) > MAX_BYTES:
        raise InputError(f"{path} has more than the limit of {MAX_BYTES:,} cells.")
    for line, row in list(rows.items()):
        if header and tidy("".join(row[len(header) :])):
            raise InputError(
                f"{path}, line {line} has more cells than the header. Quote cells that hold {delimiter!r}."
            )
        if header and row[: len(header)] == header:
            del rows[line]
        row += [""] * (len(header) - len(row))
    return Sheet(path, header, rows, delimiter, encoding)


def _text(path: Path) -> tuple[str, str]:
    """Give a file's text and the name of its encoding."""
    from charset_normalizer import from_bytes

    data = path.read_bytes()
    is_binary = data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"%PDF"))  # a zip, an old Office file or a PDF
    # Valid UTF-8 is taken as it is. Its text may look less like a language than some wrong reading of it does.
    if not is_binary and b"\0" not in data:
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig"), "utf_8_sig" if data.startswith(codecs.BOM_UTF8) else "utf_8"
    found = from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()
    if found is None or is_binary or "\0" in str(found):
        raise InputError(f'{path} is not a text file or an .xlsx workbook. Save it as "CSV UTF-8".')
    return str(found).removeprefix("\ufeff"), found.encoding


def _rows(text: str, delimiter: str, path: Path, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Give each row that is not empty, with its line. A malformed row is an error if `strict`, and else ends them."""
    # A quotation mark that is never closed would swallow the students after it. An added last line shows if one has.
    reader = csv.reader(io.StringIO(text + "\n\0", newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row == ["\0"]:
                return
            if row and row[-1].endswith("\0"):
                raise csv.Error("a quotation mark is never closed")
            if tidy("".join(row)) and not row[0].startswith(("sep=", "```")):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}, line {line}: {error}.") from None
