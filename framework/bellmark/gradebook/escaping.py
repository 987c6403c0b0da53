"""Students' own text, made safe as a spreadsheet's cell or as a file's name."""

import csv
import hashlib
import io
import re
import unicodedata
from collections.abc import Iterable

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
