"""Who handed something in. An entry's files are read only when it is their turn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from bellmark.intake.submission import Submission

# Each exercise of the assignment, with the file of its stub.
Wanted = Mapping[str, str]


@dataclass
class Entry:
    student: str
    # Never raises for a fault of the files: it gives a submission with doubts.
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


@dataclass
class Download:
    layout: str
    entries: list[Entry]
    # Whatever is in the download but in nobody's entry, with the reason.
    ignored: dict[str, str] = field(default_factory=dict)
