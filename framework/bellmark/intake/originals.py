"""Reads what a student handed in for a person to look at: notebooks with their output, text, PDFs and pictures."""

import re
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, suppress

from bellmark.intake.gather import ENVIRONMENT, MAX_ARCHIVES, MAX_PATHS
from bellmark.intake.layouts import Claim
from bellmark.intake.nodes import MB, Node, Unreadable, unpack

MAX_FILE = 32 * MB
MAX_TOTAL = 64 * MB
MAX_FILES = 50
WRITTEN = re.compile(r"\.(ipynb|md|markdown|[qr]md|pdf|html?|docx?|odt|rtf|tex|rst)$", re.I)
# These are as often data or plots that the code made, so they get the room that is left.
OTHER = re.compile(r"\.(txt|png|jpe?g|gif|svg|webp|heic)$", re.I)


def read_originals(claims: Iterable[Claim]) -> dict[str, bytes | None]:
    """Give each such file by its path, or None where it cannot be read or is past a limit. The latest claim wins."""
    latest_first = sorted(claims, key=lambda claim: (str(claim.submitted_at or ""), claim.upload), reverse=True)
    with ExitStack() as stack:
        found = _files([claim.node._replace(name=_path_of(claim)) for claim in latest_first], stack)
        room = MAX_TOTAL
        originals: dict[str, bytes | None] = {}
        for path in sorted(found, key=_rank)[: 2 * MAX_FILES]:
            originals[path] = None
            if len(originals) <= MAX_FILES:
                with suppress(Unreadable):
                    originals[path] = content = found[path].read(min(room, MAX_FILE))
                    room -= len(content)
        return originals


def _rank(path: str) -> tuple[bool, bool]:
    """Put the likeliest answers first. A README is most often the one that was handed out."""
    return not WRITTEN.search(path), "readme" in path.lower()


def _path_of(claim: Claim) -> str:
    """Give the path of a claim within the student's work. That is empty for their own folder."""
    return claim.filename or ("" if claim.node.children else claim.node.name)


def _files(nodes: list[Node], stack: ExitStack) -> dict[str, Node]:
    """Find the files to keep, by their paths, looking inside folders and archives."""
    found: dict[str, Node] = {}
    waiting, archives = deque((node.name, node) for node in nodes), 0
    for _ in range(MAX_PATHS):
        if not waiting:
            break
        path, node = waiting.popleft()
        if node.is_clutter or node.fault:
            continue
        if not node.is_container:
            if WRITTEN.search(path) or OTHER.search(path):
                found.setdefault(path, node)
            continue
        if not node.children:
            archives += 1
        if node.children or archives <= MAX_ARCHIVES:
            with suppress(Unreadable):
                inside = node.listing() if node.children else unpack(node, stack, MAX_TOTAL)
                if ENVIRONMENT.isdisjoint(child.name for child in inside):
                    waiting.extend((f"{path}/{child.name}".lstrip("/"), child) for child in inside)
    return found
