"""A student's code as numbered, coloured lines."""

import keyword
import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from html import escape
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from bellmark.gradebook.marks import StudentMarks
from bellmark.gradebook.records import Comment
from bellmark.intake.submission import Submission
from bellmark.reports.html.prose import sentences
from bellmark.text import clean

MOST_CODE_BYTES = 200_000
MOST_EXCERPT_LINES = 60
# A general lexer would take most of the time of a large class's report. A string that is never closed still matches.
COMMENT_OR_STRING = re.compile(
    r"(#[^\n]*"
    r'''|"""[\s\S]*?(?:"""|\Z)|"(?:[^"\\\n]|\\.)*"?'''
    r"""|'''[\s\S]*?(?:'''|\Z)|'(?:[^'\\\n]|\\.)*'?)"""
)
KEYWORD_OR_NUMBER = re.compile(rf"\b(?:(?P<k>{'|'.join(keyword.kwlist)})\b|(?P<n>\d[\w.]*))")
CELL = Markup('<p class="faint">{}</p>')
NOTE = Markup('<p class="note" data-text="{}"><b>{}</b>{}</p>')


class Listing(NamedTuple):
    """Some or all of the lines of one file."""

    file: str
    # As HTML, by number.
    lines: dict[int, str]
    # What to call the notebook cell that starts at a line.
    cells: dict[int, str] = {}
    # The numbers of the lines that stand out.
    highlighted: Collection[int] = ()

    def html(self, comments: Iterable[Comment], has_anchors: bool, marked: int) -> Markup:
        """Give the lines as HTML, each followed by its comment. A template would be several times slower at this."""
        notes = {comment.line: comment for comment in comments if comment.file == self.file}
        anchor, stand_out = quote(self.file, safe=""), {marked, *self.highlighted}
        rows: list[str] = []
        for number, line in self.lines.items():
            if number in self.cells:
                rows.append(CELL.format(clean(self.cells[number].rpartition(", ")[2])))
            attributes = f' id="{anchor}:{number}"' if has_anchors else ""
            if number in stand_out:
                attributes += ' class="marked"'
            rows.append(f'<div data-line="{number}"{attributes}>{line}</div>')
            if number in notes:
                note = notes[number]
                rows.append(NOTE.format(note.text, note.author, sentences(note.text)))
        return Markup(f'<div class="source" data-file="{escape(clean(self.file))}">{"".join(rows)}</div>')


def listings(work: Submission | None, documents: Iterable[str]) -> list[Listing]:
    """List each file, except the documents that are shown apart. A file of data, or past the limit, has no lines."""
    if not work:
        return []
    shown = _code_that_fits(work.files)
    apart = {PurePosixPath(name).name for name in documents}
    names = [name for name in work.files if name.endswith(".py") or PurePosixPath(name).name not in apart]
    return [_listing(work, name, 1, None) if name in shown else Listing(name, {}) for name in names]


def _code_that_fits(files: dict[str, bytes]) -> set[str]:
    """Choose Python files, the smallest first, until the page would be too long."""
    sizes = {name: len(content) for name, content in files.items() if name.endswith(".py")}
    room, chosen = MOST_CODE_BYTES, set()
    for name in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[name]
        if room >= 0:
            chosen.add(name)
    return chosen


def answer(work: Submission | None, file: str | None, exercise: str) -> Listing | None:
    """Give the definition of an exercise, or else the start of its file."""
    if not work or not file or file not in work.files:
        return None
    lines = work.files[file][:MOST_CODE_BYTES].splitlines()
    header = re.compile(rb"(async +)?(def|class) +%s\b" % re.escape(exercise.encode()))
    first = max((number for number, line in enumerate(lines, 1) if header.match(line)), default=0)
    if not first:
        return _listing(work, file, 1, MOST_EXCERPT_LINES)
    # The definition ends before the next line that is not indented.
    after = (number for number, line in enumerate(lines, 1) if number > first and re.match(rb"[\w@]", line))
    last = min(next(after, len(lines) + 1) - 1, first + MOST_EXCERPT_LINES)
    while not lines[last - 1].strip():
        last -= 1
    return _listing(work, file, first, last)


def commented_lines(student: StudentMarks, work: Submission | None) -> list[tuple[Comment, str, Listing]]:
    """Give each comment on a line, with where the student finds that line, and the code that leads up to it."""
    return [
        (each, work.place(each.file, each.line), _listing(work, each.file, max(1, each.line - 2), each.line))
        for each in student.comments
        if work and each.file in work.files
    ]


def coloured(text: str) -> list[str]:
    """Split Python into lines of HTML, in which comments, strings, keywords and numbers each have a class."""
    # Escaping first is safe: it touches no quote, and makes no comment, keyword or number.
    text = escape(clean(text.replace("\r\n", "\n").replace("\r", "\n")), quote=False)
    # Code is at the even positions, and the comments and strings between it are at the odd ones.
    parts = COMMENT_OR_STRING.split(text)
    parts[::2] = ["\n".join(map(_coloured_code, code.split("\n"))) for code in parts[::2]]
    parts[1::2] = map(_coloured_text, parts[1::2])
    return "".join(parts).removesuffix("\n").split("\n")


@lru_cache(1 << 14)
def _coloured_code(line: str) -> str:
    """Mark the keywords and numbers. This is cached, since the same lines recur throughout a class."""
    return KEYWORD_OR_NUMBER.sub(lambda token: f'<i class="{token.lastgroup}">{token[0]}</i>', line)


def _coloured_text(token: str) -> str:
    """Mark a comment or a string, on each of its lines."""
    opening = '<i class="c">' if token.startswith("#") else '<i class="s">'
    return opening + token.replace("\n", f"</i>\n{opening}") + "</i>"


def _listing(work: Submission, file: str, first: int, last: int | None) -> Listing:
    cells = dict(work.cells.get(file, []))
    # The lines before a notebook's first cell were added by Bellmark, so they are not shown.
    first = max(first, min(cells, default=1))
    lines = coloured(b"\n".join(work.files[file].splitlines()[:last]).decode(errors="replace"))
    return Listing(file, dict(enumerate(lines[first - 1 :], first)), cells)
