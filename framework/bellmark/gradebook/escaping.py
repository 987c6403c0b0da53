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
    """Write a value as a cell that no spreadsheet takes for a formula. None is an empty cell."""
    return FORMULA.sub(r"\1'", one_line(value)) if isinstance(value, str) else number(value)


def csv_text(rows: Iterable[Iterable[Cell]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(safe_cell, row) for row in rows)
    return text.getvalue()


class FileNames:
    """Gives each id a file name that no other has, on any system. It is the id itself wherever that is safe."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(map(self._key, taken))

    def new(self, student: str) -> str:
        """Give a name without an ending. If the id had to be changed, or is taken, a hash follows it."""
        safe = NOT_IN_FILE_NAMES.sub("_", one_line(student)).encode()[:MOST_NAME_BYTES].decode(errors="ignore")
        is_usable = safe == student and safe and not safe.endswith((".", " "))
        stem, digest = safe, student
        while not is_usable or self._key(stem) in self._taken:
            digest = hashlib.sha256(ascii(digest).encode()).hexdigest()[:8]
            stem, is_usable = f"{safe}~{digest}", True
        self._taken.add(self._key(stem))
        return stem

    @staticmethod
    def _key(stem: str) -> str:
        """Make names equal that Windows or macOS would take for the same file."""
        return unicodedata.normalize("NFD", stem.upper().casefold())
