"""Recognises archives and code by their content, since a platform or a student may give them any name."""

import re
import zlib
from pathlib import PurePosixPath as Place

from bellmark.intake.nodes import Node, Unreadable, faults
from bellmark.intake.source import decode
from bellmark.parsing import syntax_error

NOTEBOOK = re.compile(r'\s*\{\s*"(cells|nbformat|metadata)"')
# Documents, data and packages that are zips or tars inside.
PACKED_FORMAT = re.compile(
    r"\.(doc[xm]|xls[xmb]|pptx|od[tspg]|pages|numbers|key|epub|xps|npz|pth?|ckpt|keras|skops|jar|whl|egg|kmz)$", re.I
)
SIGNATURES = {b"PK\3\4": ".zip", b"Rar!\x1a\x07": ".rar", b"7z\xbc\xaf\x27\x1c": ".7z"}
# How many bytes are read to recognise an archive.
START = 1024


def archive_ending(node: Node) -> str:
    """Give the ending that a file's name lacks, if it is an archive."""
    if not node.open or PACKED_FORMAT.search(node.name):
        return ""
    try:
        with faults(), node.open() as stream:
            start = stream.read(START)
            if start.startswith(b"\x1f\x8b"):  # gzip
                start = zlib.decompressobj(wbits=31).decompress(start, START)
    except Unreadable:
        return ""
    endings = (ending for signature, ending in SIGNATURES.items() if start.startswith(signature))
    ending = ".tar" if start[257:263] in (b"ustar\0", b"ustar ") else next(endings, "")
    return "" if ending == Place(node.name).suffix.lower() else ending


def is_code(data: bytes) -> bool:
    """Say whether a file is a notebook or Python code. A table or JSON that happens to be valid Python is not code."""
    try:
        text = decode(data)
    except Unreadable:
        return False
    if NOTEBOOK.match(text):
        return '"cell_type"' in text
    if re.search(r"(?m)^(def \w+ *\(|class \w+.*:$)", text):
        return True
    return bool(re.search(r"(?m)^(import |print\(|\w+ *=)", text)) and not syntax_error(text)
