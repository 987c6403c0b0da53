"""Keeps the documents that students handed in, so that a marker can read them when the download is gone."""

import hashlib
from collections.abc import Iterable

from bellmark.gradebook.records import Original, Originals
from bellmark.gradebook.store import Gradebook
from bellmark.intake.entry import Entry
from bellmark.intake.originals import read_originals
from bellmark.text import one_line


def keep_originals(book: Gradebook, entries: Iterable[Entry], replace: bool) -> None:
    """Store each entry's documents. Those of a later upload are not written over, unless `replace` is true."""
    for entry in entries:
        contents = read_originals(entry.claims)
        if not contents:
            continue
        stored = book.originals(entry.student)
        if _is_older(entry, stored) and not replace:
            continue
        readable = {name: data for name, data in contents.items() if data is not None}
        digests = {name: hashlib.sha256(data).hexdigest() for name, data in readable.items()}
        files = [Original(one_line(name), digests.get(name, "")) for name in contents]
        files += _still_standing(stored.files, files)
        originals = Originals(files, entry.upload or stored.upload, entry.submitted_at or stored.submitted_at)
        if originals != stored:
            book.put_originals(entry.student, originals, {digests[name]: data for name, data in readable.items()})


def _still_standing(earlier: list[Original], latest: list[Original]) -> list[Original]:
    """Give the earlier files that no new one replaces by name or content. A resubmission may hold only what changed."""
    names, digests = {file.name for file in latest}, {file.digest for file in latest if file.digest}
    kept = [file for file in earlier if file.name not in names and file.digest not in digests]
    return [Original(file.name, file.digest, is_earlier=True) for file in kept]


def _is_older(entry: Entry, stored: Originals) -> bool:
    if entry.submitted_at and stored.submitted_at:
        return entry.submitted_at.timestamp() < stored.submitted_at.timestamp()
    return 0 < entry.upload < stored.upload
