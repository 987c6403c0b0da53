"""One student's entry in a download: who they are, and which attempt and upload count. Files are read only later."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import NamedTuple

from bellmark.intake.gather import NOT_DATA, may_hold_code, proper_name
from bellmark.intake.layouts import Claim, Layout
from bellmark.intake.nodes import Node, Unreadable
from bellmark.intake.submission import Submission, Wanted
from bellmark.intake.work import read_attempts
from bellmark.text import listed


@dataclass
class Entry:
    """What one student handed in."""

    student: str
    # Reads the files. A fault in them raises nothing: it gives a submission with doubts.
    read: Callable[[Wanted], Submission]
    name: str = ""
    # Other texts that may stand for this student in a roster or an LMS's gradebook, such as an email address.
    aliases: list[str] = field(default_factory=list)
    # Without a zone where the download gives none. Never a file's modification time.
    submitted_at: datetime | None = None
    # The LMS's own marker, where it has one.
    late: bool | None = None
    # Shared by the members of a group, who have an entry each.
    group: str = ""
    # The LMS's number for the latest upload, where it has one.
    upload: int = 0
    # Names the download or folder. Empty for work that a gradebook had stored.
    source: str = ""
    # The entries of the download that are this student's.
    claims: Sequence[Claim] = ()


@dataclass
class Download:
    """A whole class's entries, with the name of the layout that they follow."""

    layout: str
    entries: list[Entry]
    # Whatever is in the download but in nobody's entry, with the reason.
    ignored: dict[str, str] = field(default_factory=dict)


class _Uploads(NamedTuple):
    """The files of one attempt, under the student's own names for them."""

    current: list[Node]
    # Those of which the attempt has a later upload.
    replaced: list[Node]


def entry_of(student: str, rivals: list[list[Claim]], layout: Layout) -> Entry:
    """Make the entry for one id. Each of `rivals` is one owner's claims: there are several if an id is used twice."""
    latest = _counted_attempt(_attempts(rivals[0]), layout)
    markers = [claim.late for claim in latest if claim.late is not None]
    return Entry(
        student,
        read=partial(_read, student, rivals, layout.cumulative),
        name=latest[0].name,
        aliases=list(dict.fromkeys(alias for claim in rivals[0] for alias in claim.aliases)),
        submitted_at=latest[0].submitted_at,
        late=any(markers) if markers else None,
        group=latest[0].group,
        upload=max(claim.upload for claim in latest),
        claims=[claim for claims in rivals for claim in claims],
    )


def _counted_attempt(attempts: list[list[Claim]], layout: Layout) -> list[Claim]:
    """Give the attempt whose time counts. Where attempts add up, a report sent after the code does not make it late."""
    if not layout.cumulative:
        return attempts[0]
    return next((attempt for attempt in attempts if not all(map(_is_document, attempt))), attempts[0])


def _is_document(claim: Claim) -> bool:
    try:
        names = [node.name for node in claim.node.listing()] or [claim.filename]
    except Unreadable:
        return False
    return all(map(NOT_DATA.search, names))


def _read(student: str, rivals: list[list[Claim]], cumulative: bool, wanted: Wanted) -> Submission:
    """Read the work of one id. If its several owners have different code, every exercise is in doubt."""
    # A report beside the code is no rival.
    with_code = [claims for claims in rivals if may_hold_code(claims[0].node)] or rivals
    work, *others = (_work(student, claims, cumulative, wanted) for claims in with_code)
    if len(rivals) > 1:
        shared = f"{listed([claims[0].node.name for claims in rivals], most=4)} have the same id, {student}"
        if any(other.digest() != work.digest() for other in others):
            work.doubts = dict.fromkeys(wanted, f"{shared}, and differ. Remove or rename all but one.")
        else:
            work.notes.append(f"{shared}, and were read as one.")
    return work


def _work(student: str, claims: list[Claim], cumulative: bool, wanted: Wanted) -> Submission:
    """Read the work of one owner, with a note on any attempt or upload that did not count."""
    attempts = [_uploads(attempt, wanted) for attempt in _attempts(claims)]
    # A replaced upload is read as an earlier attempt, since it may hold an exercise that the later one lacks.
    latest_first = [nodes for uploads in attempts for nodes in (uploads.current, uploads.replaced) if nodes]
    work = read_attempts(latest_first, wanted, student, cumulative)
    if any(uploads.replaced for uploads in attempts):
        work.notes.append("A file was uploaded more than once. The last upload counts.")
    if len(attempts) > 1 and not cumulative:
        work.notes.append(f"The latest of {len(attempts)} attempts counts.")
    return work


def _attempts(claims: list[Claim]) -> list[list[Claim]]:
    """Group claims into attempts, latest first.

    If any time is unknown, all are one attempt. Different versions are then ambiguous, and none is chosen by a guess.
    """
    by_time: dict[str, list[Claim]] = {}
    for claim in claims:
        if claim.submitted_at is None:
            return [claims]
        by_time.setdefault(claim.submitted_at.isoformat(), []).append(claim)
    return sorted(by_time.values(), key=lambda attempt: attempt[0].submitted_at or 0, reverse=True)


def _uploads(claims: list[Claim], wanted: Wanted) -> _Uploads:
    """Sort one attempt's files into those that count and those that a later upload replaced."""
    stub_files = [_stub_file_of(claim, wanted) for claim in claims]
    newest: dict[str | None, int] = {}
    for stub_file, claim in zip(stub_files, claims):
        newest[stub_file] = max(claim.upload, newest.get(stub_file, claim.upload))
    uploads = _Uploads([], [])
    for stub_file, claim in zip(stub_files, claims):
        name = claim.filename.replace("/", "_") or ("" if claim.node.children else claim.node.name)
        is_replaced = stub_file is not None and claim.upload < newest[stub_file]
        (uploads.replaced if is_replaced else uploads.current).append(claim.node._replace(name=name))
    return uploads


def _stub_file_of(claim: Claim, wanted: Wanted) -> str | None:
    """Give the assignment's file of which a claim is a numbered upload, if it is one."""
    return proper_name(claim.filename, wanted) if claim.upload and ".py" in claim.filename.lower() else None
