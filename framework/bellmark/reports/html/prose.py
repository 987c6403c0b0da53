"""Sets plain-text feedback as sentences and code, so that it can be read on a phone."""

import re
import textwrap
from functools import lru_cache
from itertools import groupby

from markupsafe import Markup, escape

from bellmark.text import clean

# Lines to set as code: those that are indented, or must line up with one another, and a traceback's last.
ALIGNED = re.compile(r"[ \t]|(Expected|Got):|[-+@?|] |\w*(Error|Exception)\b")
# A longer block is folded, so that the sentences around it stay in sight.
MOST_OPEN_LINES = 14
MOST_OPEN_CALL, MOST_OPEN_TEXT = 240, 1000


def sentences(text: str) -> Markup:
    """Escape text, and set what is between backticks as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(clean(text)))))


@lru_cache(1024)
def feedback(text: str) -> Markup:
    """Set feedback as HTML: its sentences as paragraphs, and the rest as blocks of code."""
    blocks = []
    for paragraph in clean(text).split("\n\n"):
        for is_code, lines in groupby(paragraph.splitlines(), key=lambda line: bool(ALIGNED.match(line))):
            block = "\n".join(lines)
            blocks.append(_code(textwrap.dedent(block)) if is_code else Markup("<p>{}</p>").format(sentences(block)))
    return Markup('<div class="told">{}</div>').format(Markup().join(blocks))


def _code(text: str) -> Markup:
    lines = text.splitlines() or [""]
    most = MOST_OPEN_CALL if re.match(r"[\w.]+\(", text) else MOST_OPEN_TEXT
    if len(lines) <= MOST_OPEN_LINES and len(text) <= most:
        return Markup("<pre>{}</pre>").format(text)
    folded = Markup("<details><summary><code>{}</code> … show all</summary><pre>{}</pre></details>")
    return folded.format(lines[0][:60], text)
