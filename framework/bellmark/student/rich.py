"""Writes a check's results as HTML for a notebook. The styles are inline, and suit light and dark themes alike."""

import re
import textwrap
from collections.abc import Sequence
from html import escape
from itertools import groupby

from bellmark.intake.submission import Submission
from bellmark.marking.result import ExerciseResult
from bellmark.reports.terminal import FAILED, LOOKS, VERBATIM
from bellmark.text import clean, number

COLOURS = {"green": "#1a8a3c", "red": "#d9363e", "yellow": "#b7791f"}
GREY = "#888"
CELL = "text-align:left;padding:2px 16px 2px 0;background:none;border:none"
CODE = "margin:6px 0;padding:6px 10px;overflow-x:auto;white-space:pre;background:rgba(128,128,128,.12)"
MARKED = "color:inherit;font-weight:bold;background:rgba(255,190,0,.35)"
# How many lines are shown above and below a faulty one.
CONTEXT = 2


def page(*blocks: str) -> str:
    """Join blocks into one output. Its classes stop MathJax from reading a dollar sign as the start of a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:56em">{"".join(blocks)}</div>'


def overview(rows: Sequence[ExerciseResult]) -> str:
    """Write the table of exercises and scores."""
    return f'<table style="margin:0 0 6px;width:auto;font-size:inherit">{"".join(map(_row, rows))}</table>'


def failure(row: ExerciseResult, place: str, work: Submission) -> str:
    """Write one failure: its heading, the code around its line, and its feedback."""
    excerpt = _excerpt(work, row.file, row.line) if row.file and row.line and row.status != "not_started" else ""
    heading = f"<b>{escape(row.name)}: {row.state}</b> &nbsp; {escape(place)}"
    style = f"margin:12px 0;padding:0 12px;border-left:4px solid {_colour(row)}"
    return f'<div style="{style}">{heading}{excerpt}{prose(row.feedback)}</div>'


def _excerpt(work: Submission, file: str, line: int) -> str:
    """Show a faulty line among its neighbours, numbered as in its cell or file."""
    lines = work.files.get(file, b"").decode(errors="replace").split("\n")
    # With no better place, a result points at the definition, which is not itself at fault.
    if line > len(lines) or re.match(r"(def|class) ", lines[line - 1]):
        return ""
    starts = [first for first, _ in work.cells.get(file, [])]
    start = max((first for first in starts if first <= line), default=1)
    end = min((first - 1 for first in starts if first > line), default=len(lines))
    shown = []
    for at in range(max(line - CONTEXT, start), min(line + CONTEXT, end) + 1):
        text = escape(clean(f"{at - start + 1:3}  {lines[at - 1][:300]}"))
        if at == line:
            shown.append(f'<mark style="{MARKED}">→{text}</mark>')
        elif lines[at - 1].strip():
            shown.append(f" {text}")
    return _code("\n".join(shown))


def prose(text: str) -> str:
    """Write feedback as HTML: calls and values as code, and the rest as paragraphs."""
    blocks = []
    for paragraph in filter(str.strip, text.split("\n\n")):
        for is_code, lines in groupby(paragraph.split("\n"), lambda line: bool(VERBATIM.match(line))):
            joined = escape(textwrap.dedent("\n".join(lines)))
            blocks.append(_code(joined) if is_code else _paragraph(joined))
    return "".join(blocks)


def _paragraph(html: str) -> str:
    with_code = re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html).replace("\n", "<br>")
    return f'<p style="margin:6px 0">{with_code}</p>'


def _code(html: str) -> str:
    return f'<pre style="{CODE}">{html}</pre>'


def _row(row: ExerciseResult) -> str:
    symbol = f'<b style="color:{_colour(row)}">{LOOKS.get(row.status, FAILED)[0]}</b>'
    score = "" if row.status == "unchecked" else f"{number(row.score, none='?')} / {number(row.max_score)}"
    cells = "".join(f'<td style="{CELL}">{cell}</td>' for cell in (symbol, escape(row.name), score, row.state))
    return f'<tr style="background:none">{cells}</tr>'


def _colour(row: ExerciseResult) -> str:
    return COLOURS.get(LOOKS.get(row.status, FAILED)[2] or "", GREY)
