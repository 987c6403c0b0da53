"""Reads who made each submission from a Gradescope export's `submission_metadata.yml`."""

import base64
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from bellmark.intake.nodes import Node, faults


class Submitter(NamedTuple):
    """One of the people who made a submission."""

    folder: str
    created_at: str
    name: str
    sid: str
    email: str


class TextLoader(yaml.BaseLoader):
    """Keeps every value as text, so that the sid 007 stays 007."""


for tag in ("!binary", "tag:yaml.org,2002:binary"):
    TextLoader.add_constructor(tag, lambda _, node: base64.b64decode(node.value).decode(errors="replace"))


def read_metadata(file: Node) -> list[Submitter]:
    """Give everyone who submitted. A record that cannot be parsed is left out, and the others are still read."""
    with faults(), file.open() if file.open else io.BytesIO() as stream:
        blocks = _identities(io.TextIOWrapper(stream, "utf-8-sig", errors="replace"))
    submitters: list[Submitter] = []
    anchors: dict[str, Any] = {}
    for folder, lines in blocks.items():
        with suppress(yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            loader = TextLoader("".join(lines))
            loader.anchors = anchors  # One record may refer to a value in an earlier one.
            fields = _plain_keys(loader.get_single_data())
            created_at = _text(fields, "created_at")
            people = [_plain_keys(person) for person in fields["submitters"]]
            for person in people:
                name, sid, email = (_text(person, key) for key in ("name", "sid", "email"))
                submitters.append(Submitter(folder, created_at, name, sid, email))
    return submitters


def _identities(lines: Iterable[str]) -> dict[str, list[str]]:
    """Give, by folder, the lines that say who submitted and when. The rest is large, and may not be valid YAML."""
    blocks: dict[str, list[str]] = {}
    block: list[str] = []
    indent, keep = "", False
    for line in lines:
        if header := re.match(r"""["']?(submission_\d+)["']?:\s*$""", line):
            block, indent, keep = blocks.setdefault(header[1], []), "", False
        elif key := re.match(r"""( +)["']?:?(\w+)["']?:""", line):
            indent = indent or key[1]
            if key[1] == indent:
                keep = key[2] in ("submitters", "created_at")
        if keep and line.startswith(" "):
            block.append(line)
    return blocks


def _plain_keys(mapping: dict[str, Any]) -> dict[str, Any]:
    """Drop the colon with which Ruby starts a key."""
    return {key.lstrip(":"): value for key, value in mapping.items()}


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value.strip() if isinstance(value, str) and value not in ("null", "~") else ""
