"""A row of a roster, and what is known of a student who may be in one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

# The LMSs that number students themselves. Such a number says nothing about an equal id of another kind, so as an alias
# it is written with its kind: `canvas:5512`.
LMS_KINDS = ("canvas", "moodle", "brightspace")
# The kinds of id. `id` is the institution's, and `any` is one whose column's heading does not say.
ID_KINDS = ("id", "any", "username", "email", *LMS_KINDS)


class Identity(Protocol):
    """Someone who is to be matched to a row: an entry of a download, or a student in a gradebook."""

    @property
    def student(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def aliases(self) -> Sequence[str]: ...
    @property
    def group(self) -> str: ...


@dataclass(eq=False)
class Row:
    """One row of a roster. Two rows are equal only if they are the same object."""

    line: int
    # Each id as (kind, text), in the order of ID_KINDS.
    ids: list[tuple[str, str]]
    name: str = ""
    surname: str = ""
    group: str = ""
    # Without a zone where the roster gives none.
    submitted_at: datetime | None = None
    # That time as it was written, also where it could not be read, and whether it is a day without an hour.
    submitted_text: str = ""
    is_day_only: bool = False
    # The student's own deadline, and how it was written. The text is None if the roster has no column for one.
    extension: datetime | None = None
    extension_text: str | None = None
    # None if the roster has no column for it.
    section: str | None = None

    @property
    def student(self) -> str:
        """Give the id by which to call this student if they handed in nothing."""
        return self.aliases[0] if self.ids else self.name

    @property
    def aliases(self) -> list[str]:
        """Give the ids in the form in which they are stored, so that any other file of the class can be matched."""
        return [f"{kind}:{text}" if kind in LMS_KINDS else text for kind, text in self.ids]

    @property
    def ordinary_ids(self) -> list[str]:
        """Give the ids other than an LMS's own numbers."""
        return [text for kind, text in self.ids if kind not in LMS_KINDS]

    @property
    def identity(self) -> object:
        """Give a key that is the same for two rows of one student, as when they are in two sections."""
        return tuple(self.ids) or self.line, self.name

    def __str__(self) -> str:
        return f"{self.student} ({self.name})" if self.ids and self.name else self.student
