"""A student's notebooks, text and pictures as HTML in which nothing can run, and from which nothing is loaded."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from bellmark.gradebook.records import Original
from bellmark.gradebook.store import Gradebook
from bellmark.intake.nodes import Unreadable
from bellmark.intake.source import decode
from bellmark.reports.html.code import coloured
from bellmark.text import clean

MOST_TEXT = 200_000
MOST_OUTPUT = 10_000
MOST_FORMULA = 5000
# The time to parse HTML grows with the square of its depth, so the number of tags is limited.
MOST_TAGS = 50_000
CUT_SHORT = "The rest is too long to show. Download the file to read it."
# A browser runs no script in an SVG that is shown as an image.
PICTURES = {
    ".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
    ".svg": "image/svg+xml",
}  # fmt: skip
HTML_TAGS = (
    "a b blockquote br code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i img kbd li mark ol p pre s small span strong "
    "sub sup table tbody td tfoot th thead tr u ul"
)
MATH_TAGS = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup mtable mtd "
    "mtext mtr munder munderover"
)
MATH_ATTRIBUTES = {"display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "linethickness"}
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
NOTE = Markup('<p class="faint">{}</p>')


class ShownFile(NamedTuple):
    original: Original
    # Empty for a file that must be opened by itself, such as a PDF.
    html: Markup
    is_pdf: bool = False

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.original.name).suffix.lower()


def shown_files(book: Gradebook, student: str, question: str = "") -> list[ShownFile]:
    """Give a student's originals. Where a notebook shows which cell answers `question`, that cell is marked."""
    originals = book.originals(student).files
    contents = {file.name: content for file in originals if (content := book.content(file.digest)) is not None}
    pictures = {
        PurePosixPath(name).name: _address(PICTURES[suffix], content)
        for name, content in contents.items()
        if (suffix := PurePosixPath(name).suffix.lower()) in PICTURES
    }
    return [_shown(file, contents.get(file.name), pictures, question) for file in originals]


def _shown(file: Original, content: bytes | None, pictures: Mapping[str, str], question: str) -> ShownFile:
    suffix = PurePosixPath(file.name).suffix.lower()
    if content is None:
        return ShownFile(file, NOTE.format("This file was too large to keep, or could not be read."))
    try:
        return ShownFile(file, _as_html(suffix, content, pictures, question), is_pdf(content))
    except Unreadable:  # It is not text, whatever its name says.
        return ShownFile(file, Markup(), is_pdf(content))


def _as_html(suffix: str, content: bytes, pictures: Mapping[str, str], question: str) -> Markup:
    if suffix == ".ipynb":
        return notebook(decode(content), pictures, question)
    if suffix in (".md", ".markdown", ".rmd", ".qmd"):
        return markdown(_cut(decode(content), MOST_TEXT), pictures)
    if suffix in (".html", ".htm"):
        return _harmless(decode(content), pictures)
    if suffix in (".txt", ".tex", ".rst"):
        return Markup('<p class="plain">{}</p>').format(_cut(decode(content), MOST_TEXT))
    return _picture(_address(PICTURES[suffix], content)) if suffix in PICTURES else Markup()


def is_pdf(content: bytes) -> bool:
    return content.startswith(b"%PDF-")


def notebook(text: str, pictures: Mapping[str, str], question: str = "") -> Markup:
    try:
        data = json.loads(text, strict=False)
        cells = list(data["cells"] if "cells" in data else data["worksheets"][0]["cells"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return NOTE.format("This is not a whole notebook. It may have been cut short or badly merged.")
    shown, text_size, tags = [], 0, 0
    for cell in cells:
        if text_size > 2 * MOST_TEXT or tags > MOST_TAGS:
            shown.append(NOTE.format(CUT_SHORT))
            break
        try:
            text_size += len(_joined(cell.get("source")))
            kind = "cell asked" if _is_about(cell, question) else "cell"
            shown.append(Markup('<div class="{}">{}</div>').format(kind, Markup().join(_cell(cell, pictures))))
        except (ValueError, LookupError, TypeError, AttributeError):
            shown.append(NOTE.format("This cell is damaged."))
        tags += shown[-1].count("<")
    return Markup().join(shown)


def _is_about(cell: dict[str, Any], question: str) -> bool:
    """Tell whether a cell has the question's name, as its nbgrader id or in a heading."""
    if not question:
        return False
    if cell.get("metadata", {}).get("nbgrader", {}).get("grade_id") == question:
        return True
    name = "[ _-]".join(map(re.escape, re.split("[ _-]", question)))
    heading = re.compile(rf"(?im)^(#|\*\*).{{0,200}}\b{name}\b")
    return cell.get("cell_type") == "markdown" and bool(heading.search(_joined(cell.get("source"))))


def _cell(cell: dict[str, Any], pictures: Mapping[str, str]) -> Iterator[Markup]:
    source = _joined(cell.get("source") or cell.get("input"))
    if cell.get("cell_type") == "markdown":
        attached = {f"attachment:{name}": _image_in(data) for name, data in (cell.get("attachments") or {}).items()}
        yield markdown(_cut(source, MOST_TEXT), {**pictures, **attached})
    elif source.strip():
        yield Markup('<pre class="input">{}</pre>').format(Markup("\n".join(coloured(_cut(source, MOST_TEXT)))))
    tags = 0
    for output in (cell.get("outputs") or [])[:100]:
        shown = Markup('<div class="output">{}</div>').format(_output(output, pictures))
        yield shown
        tags += shown.count("<")
        if tags > MOST_TAGS:
            break


def _output(output: dict[str, Any], pictures: Mapping[str, str]) -> Markup:
    """Show one output of a cell, in the richest of its forms that needs no script."""
    data = output.get("data") or {}
    if image := _image_in(data):
        return _picture(image)
    if formatted := data.get("text/markdown") or data.get("text/latex"):
        return markdown(_cut(_joined(formatted), MOST_OUTPUT), pictures)
    html = _harmless(_joined(data.get("text/html"))[:MOST_TEXT], pictures)
    if html.striptags() or "<img" in html:
        return html
    if "text/html" in data and "text/plain" not in data:
        return NOTE.format("This output needs a script, so it is not shown.")
    text = _joined(data.get("text/plain") or output.get("text")) or "\n".join(output.get("traceback") or [])
    return Markup("<pre>{}</pre>").format(_cut(TERMINAL_COLOUR.sub("", text), MOST_OUTPUT))


def markdown(text: str, pictures: Mapping[str, str]) -> Markup:
    return _harmless(_markdown_parser().render(text), pictures)


@cache
def _markdown_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, double_inline=True, renderer=lambda text, how: _formula(text, how["display_mode"]))
    return parser.use(amsmath_plugin, renderer=lambda text: _formula(text, is_block=True))


def _formula(latex: str, is_block: bool) -> str:
    """Give a formula as MathML, which browsers draw without a script. If that fails, give its source."""
    as_source = str(Markup("<code>{}</code>").format(latex))
    # A macro could expand without end.
    if len(latex) > MOST_FORMULA or re.search(r"\\(def|(re)?newcommand|newenvironment)", latex):
        return as_source
    latex = re.sub(r"\\(begin|end)\{aligned\}", r"\\\1{align*}", re.sub(r"\\(begin|end)\{equation\*?\}", "", latex))
    try:
        return convert(latex, display="block" if is_block else "inline")
    except Exception:  # The converter may raise anything for broken LaTeX.
        return as_source


def _harmless(html: str, pictures: Mapping[str, str]) -> Markup:
    """Keep only markup that shows text. A picture must be in the file, or among the student's own."""

    def attribute(tag: str, name: str, value: str) -> str | None:
        if name == "href":
            return value if re.match(r"(?i)https?://", value) else None
        if name != "src" or re.match(r"data:image/(png|jpeg|gif|webp|svg\+xml)[;,]", value):
            return value
        # Each picture is shown only once. Otherwise a short text could repeat a large one until the page is huge.
        return unused.pop(value, None) or unused.pop(PurePosixPath(value.replace("%20", " ")).name, None)

    unused = dict(pictures)
    pieces = html.split("<", MOST_TAGS + 1)
    attributes = {"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}}
    attributes |= {tag: {"colspan", "rowspan"} for tag in ("td", "th")}
    attributes |= dict.fromkeys(MATH_TAGS.split(), MATH_ATTRIBUTES)
    cleaned = nh3.clean(
        clean("<".join(pieces[: MOST_TAGS + 1]).replace("\r\n", "\n")),
        tags={*HTML_TAGS.split(), *MATH_TAGS.split()},
        clean_content_tags={"script", "style", "title"},
        attributes=attributes,
        attribute_filter=attribute,
        url_schemes={"http", "https", "data", "attachment"},
    )
    return Markup(cleaned) + (NOTE.format(CUT_SHORT) if len(pieces) > MOST_TAGS + 1 else "")


def _image_in(data: dict[str, Any]) -> str:
    """Give the picture in a notebook's output or attachment as a `data:` address, if it has one."""
    for kind in PICTURES.values():
        if kind in data:
            text = _joined(data[kind])
            is_source = text.lstrip().startswith("<")
            return _address(kind, text.encode(errors="replace") if is_source else base64.b64decode(text))
    return ""


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _picture(address: str) -> Markup:
    return Markup(f'<img src="{escape(address)}" alt="A picture of the student\'s">')


def _joined(text: Any) -> str:
    """Give a notebook's text, which may be stored whole or as a list of lines."""
    return "".join(text or "")


def _cut(text: str, most: int) -> str:
    text = text.replace("\r\n", "\n")
    return clean(text if len(text) <= most else f"{text[:most]}\n\n… and {len(text) - most:,} more characters")
