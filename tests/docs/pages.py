"""Reads the manual: its pages, their prose, and the steps that a reader follows.

- In a `console` block, each `$ ` line is a command, and the lines under it are its output, where `...` stands for any
  text. Its comment may say `exits with N`, or `keeps running`.
- A `python` or `yaml` block that begins with `# PATH` is added to that file. Any other `python` block is a script.
- A `text` block is a drawing. No other kind is allowed, since nothing would run it.
"""

import re
from typing import NamedTuple

from support import ROOT

PAGES = ["README.md", *sorted(page.relative_to(ROOT).as_posix() for page in (ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Command(NamedTuple):
    text: str
    comment: str
    shown: str


class File(NamedTuple):
    path: str
    text: str


class Script(NamedTuple):
    text: str


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return FENCED.sub("", read(page))


def section(page, heading):
    return read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def spans(text):
    """The inline code."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def steps(markdown):
    stray = re.search(r"```|~~~|^\s*\$ |^\n(    |\t)\S", FENCED.sub("", markdown), re.MULTILINE)
    assert not stray, "Put code in a block with ``` at the margin, or it is not tested."
    for language, text in FENCED.findall(markdown):
        if language == "console":
            before, *parts = re.split(r"^\$ (.*?)(?: +# (.*))?\n", text, flags=re.MULTILINE)
            assert not before, f"A command needs its `$ ` prompt: {before}"
            yield from map(Command, parts[0::3], (comment or "" for comment in parts[1::3]), parts[2::3])
        elif language in ("python", "yaml") and (named := re.match(r"# (\S+\.(?:py|yaml))\n", text)):
            yield File(named[1], text[named.end() :])
        elif language == "python":
            yield Script(text)
        else:
            assert language == "text" and not re.search(r"^\s*(\$|bellmark) ", text, re.MULTILINE), f"Untested: {text}"
