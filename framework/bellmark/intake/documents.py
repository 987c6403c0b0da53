"""Reads the text of reports and exports, which are not run but may hold an answer."""

import html
import io
import re
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath as Place

from bellmark.intake.nodes import MB, Node, Unreadable, faults
from bellmark.intake.source import decode

MAX_DOCUMENT = 16 * MB
# Files of these kinds are not plain text, so they may hold more than can be read from them here.
RICH = re.compile(r"\.(html?|mht(ml)?|pdf|docx?|odt|rtf|pages|pptx?|xps)$", re.I)
PLAIN = re.compile(r"\.(md|markdown|[qr]md|rst|tex|txt|bak|orig|old|save)$|\.py[.~]", re.I)
SCREENSHOT = re.compile(r"^(screen|capture|img|image|photo|scan|pxl|solution|code).*\.(png|jpe?g|heic)$", re.I)
ZIPPED_TEXT = {".docx": "word/document.xml", ".odt": "content.xml"}
# The tags of HTML, Word and OpenDocument that stand for a line break, and for an indent.
LINE_END = re.compile(r"<(?:/?(?:div|pre|p|tr|li|w:p|text:p)|br|w:br|text:line-break)(?:[\s/][^<>]*+)?>", re.I)
INDENT = re.compile(r"<(?:w:tab|text:tab|text:s)\b[^<>]*+>")
PDF_STREAM = re.compile(rb"(?<!end)stream\r?\n")
PDF_STRING = re.compile(rb"\(((?:[^()\\]|\\.){1,500})\)")


def is_document(name: str) -> bool:
    return bool(RICH.search(name) or PLAIN.search(name) or SCREENSHOT.search(name))


class Attachment:
    """A report, an export or a screenshot. Its data is empty if it is a picture, or takes more than `room` bytes."""

    def __init__(self, place: Place, node: Node, room: int) -> None:
        self.place = place
        self.is_pdf = place.suffix.lower() == ".pdf"
        self.is_plain = not (RICH.search(place.name) or SCREENSHOT.search(place.name))
        self.data = b""
        if not SCREENSHOT.search(place.name):
            with suppress(Unreadable):
                self.data = node.read(min(room, MAX_DOCUMENT))

    @cached_property
    def text(self) -> str:
        """Give the text with its lines and indents, or an empty text if it cannot be extracted."""
        suffix = self.place.suffix.lower()
        with suppress(Unreadable), faults():
            if self.is_plain:
                return decode(self.data)
            if suffix in ZIPPED_TEXT:
                return _without_markup(_member(self.data, ZIPPED_TEXT[suffix]))
            if suffix in (".html", ".htm"):
                return _without_markup(self.data)
        return ""

    @cached_property
    def letters(self) -> str:
        """Give what a PDF prints in a standard encoding, without spaces. Most embedded fonts give nothing useful."""
        room, shown = MAX_DOCUMENT, []
        for stream in PDF_STREAM.split(self.data)[1:]:
            with suppress(zlib.error):
                stream = zlib.decompressobj().decompress(stream, MB)
            if b"Tf" in stream[:4000]:  # the operator that chooses a font
                shown += PDF_STRING.findall(stream)
            room -= len(stream)
            if room < 0:
                break
        return re.sub(r"[\s\\]", "", b"".join(shown).decode("latin-1"))


def _member(data: bytes, name: str) -> bytes:
    """Read one file of a zip."""
    import zipfile

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable("is compressed in an unusual way")
        with archive.open(name) as stream:
            return stream.read(MAX_DOCUMENT)


def _without_markup(data: bytes) -> str:
    markup = INDENT.sub("    ", LINE_END.sub("\n", data.decode(errors="replace").replace("\r", "")))
    return html.unescape(re.sub(r"<[^<>]*+>", "", markup)).replace("\xa0", " ").replace("\u200b", "")
