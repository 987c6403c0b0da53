"""Markdown cells inside a stub file. They are comments in the "percent" format, which editors show as cells."""

import base64
import re
from collections.abc import Iterator
from typing import NamedTuple

MARKDOWN, CODE = "# %% [markdown]", "# %%"
CELL = re.compile(rf"^{re.escape(MARKDOWN)}\n((?:#.*\n)*)\n{CODE}$", re.MULTILINE)


class CellPicture(NamedTuple):
    """A picture that is stored in a Markdown cell, whose text refers to it as `attachment:NAME`."""

    media_type: str
    # As a notebook holds it: in base64, or as plain text for some SVG pictures.
    data: str

    @property
    def content(self) -> bytes:
        try:
            return base64.b64decode("".join(self.data.split()), validate=True)
        except ValueError:
            return self.data.encode(errors="replace")


def as_comment(markdown: str) -> str:
    """Write a Markdown cell as a comment, followed by the marker at which code begins again."""
    # The blank line keeps the text off a file's second line, where "coding: loops" would name an encoding.
    lines = [f"# {line}" if line else "#" for line in ["", *markdown.split("\n")]]
    return "\n".join([MARKDOWN, *lines, "", CODE])


def cells_in(code: str) -> Iterator[tuple[str, str]]:
    """Split code at the comments of `as_comment`. Yield each part's type, "code" or "markdown", and its text."""
    for position, part in enumerate(CELL.split(code)):
        if position % 2 == 0:
            yield "code", part
        else:
            yield "markdown", re.sub(r"(?m)^# ?", "", part)
