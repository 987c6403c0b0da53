"""Writes files: whole, with no formula in a cell, and under names that any system takes."""

import csv
import hashlib
import io
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from bellmark.text import number, one_line

# A spreadsheet may split a line at a semicolon, whatever the file's delimiter.
FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@＝＋－＠])")
NOT_IN_FILE_NAMES = re.compile(r'[/\\:*?"<>|]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I)
MOST_NAME_BYTES = 160
Cell = str | float | None


def safe_cell(value: Cell) -> str:
    """Text is never a formula, and None is empty."""
    return FORMULA.sub(r"\1'", one_line(value)) if isinstance(value, str) else number(value)


def csv_text(rows: Iterable[Iterable[Cell]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(safe_cell, row) for row in rows)
    return text.getvalue()


def write_whole(path: Path, content: bytes, draft: Path | None = None) -> None:
    """The file is never seen half written, and is not touched if it is right already."""
    if path.is_file() and path.read_bytes() == content:
        return
    draft = draft or path.with_name(f".{path.name}.draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


class FileNames:
    """Gives each id a file name that is its own on any system: the id itself, wherever that will do."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(map(self._key, taken))

    def new(self, student: str) -> str:
        plain = NOT_IN_FILE_NAMES.sub("_", one_line(student)).encode()[:MOST_NAME_BYTES].decode(errors="ignore")
        stem, digest = plain, student
        while (stem == plain != student) or not stem or stem.endswith((".", " ")) or self._key(stem) in self._taken:
            digest = hashlib.sha256(ascii(digest).encode()).hexdigest()[:8]
            stem = f"{plain}~{digest}"
        self._taken.add(self._key(stem))
        return stem

    @staticmethod
    def _key(stem: str) -> str:
        return unicodedata.normalize("NFD", stem.upper().casefold())
