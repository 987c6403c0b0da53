"""Reads the manual: its pages, their prose, and the steps that a reader follows.

- In a `console` block, each `$ ` line is a command, and the lines under it are its output, where `...` stands for any
  text. Its comment may say `exits with N`, or `keeps running`.
- A `python` or `yaml` block that begins with `# PATH` is added to that file. Any other `python` block is a script.
- A `text` block is an illustration, and is not run. No other kind is allowed, since nothing would run it.
"""

import re
from typing import NamedTuple

from support import ROOT

PAGES = ["README.md", *sorted(page.relative_to(ROOT).as_posix() for page in (ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROMPT = re.compile(r"^\$ (.*?)(?: +# (.*))?\n", re.MULTILINE)
FILE_NAME = re.compile(r"# (\S+\.(?:py|yaml))\n")
# A fence away from the margin, a prompt outside a block, or a block that is made by indenting.
STRAY_CODE = re.compile(r"```|~~~|^\s*\$ |^\n(    |\t)\S", re.MULTILINE)
LIKE_A_COMMAND = re.compile(r"^\s*(\$|bellmark) ", re.MULTILINE)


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
    """Return a page without its code blocks."""
    return FENCED.sub("", read(page))


def section(page, heading):
    """Return the text under a second-level heading."""
    return read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def spans(text):
    """List the pieces of inline code in a text."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def commands(block):
    """Yield the commands of a `console` block, each with its comment and the output that the page shows."""
    before, *parts = PROMPT.split(block)
    assert not before, f"A command needs its `$ ` prompt: {before}"
    for text, comment, shown in zip(parts[0::3], parts[1::3], parts[2::3], strict=True):
        yield Command(text, comment or "", shown)


def steps(markdown):
    """Yield what a reader does on a page, in order. Fail if the page has code that nothing would run."""
    stray = STRAY_CODE.search(FENCED.sub("", markdown))
    assert not stray, "Put code in a block with ``` at the margin, or it is not tested."
    for language, text in FENCED.findall(markdown):
        named = FILE_NAME.match(text)
        if language == "console":
            yield from commands(text)
        elif language in ("python", "yaml") and named:
            yield File(named[1], text[named.end() :])
        elif language == "python":
            yield Script(text)
        else:
            assert language == "text", f"Nothing runs this kind of block: {text}"
            assert not LIKE_A_COMMAND.search(text), f"Put commands in a console block: {text}"
