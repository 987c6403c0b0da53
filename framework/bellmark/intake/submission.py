"""One student's work, tidied and held in memory."""

import hashlib
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from bellmark.exercise.suite import Exercise


class Wanted(dict[str, str]):
    """What to look for in a student's work: each exercise of the assignment, with the file of its stub."""

    def __init__(
        self,
        files: Mapping[str, str],
        stubs: Mapping[str, str] | None = None,
        whole_files: Collection[str] = (),
        given: Collection[str] = (),
    ) -> None:
        super().__init__(files)
        # The text of each stub's file, as it was handed out.
        self.stubs = stubs or {}
        # The exercises whose answer is their whole file, as a program is, and not one name in it.
        self.whole_files = whole_files
        # The paths of the other files that were handed out. They hold no answer, and the staff's copies count.
        self.given = given


class Submission(msgspec.Struct):
    """One student's files, with what intake found out about them. Its mappings of doubts and homes are by exercise."""

    student: str
    # By relative POSIX path. Every `.py` file is UTF-8 without a BOM.
    files: dict[str, bytes] = {}
    # The file that holds an exercise, where that is not the file of its stub.
    homes: dict[str, str] = {}
    # Why an exercise cannot be marked until a person decides.
    doubts: dict[str, str] = {}
    # The files that lost to an exercise's home, or could not be read, but may hold the version that was meant.
    rivals: dict[str, str] = {}
    # What the student should know about how the work was read.
    notes: list[str] = []
    # For a file made from a notebook: the first line of each cell, and what to call that cell.
    cells: dict[str, list[tuple[int, str]]] = {}
    # The size of the files that could not be read.
    unread_bytes: int = 0
    # The staff's own solution, wrapped so that it runs as a submission does.
    is_reference: bool = False
    # The names of files that the code may open, and that were handed in but are not among `files`.
    left_out: list[str] = []
    # By exercise: a sentence on what was not run, such as a text cell or an export, but may hold the answer.
    leads: dict[str, str] = {}
    # The exercises whose answer is their whole file.
    whole_files: list[str] = []
    # The exercises that are in doubt only because earlier work had a file that this lacks.
    lacking: list[str] = []

    def home(self, exercise: "Exercise") -> str:
        """Give the file that holds an exercise's answer."""
        return self.homes.get(exercise.name, exercise.file)

    def digest(self) -> str:
        """Give a hash that is equal for two submissions exactly when they must get the same marks."""
        # These are hashed only when they have content, so that the digests in older gradebooks still hold.
        optional = filter(None, [self.rivals, self.left_out, self.leads])
        return _hashed(self.files, self.homes, self.doubts, *optional)

    def version(self) -> str:
        """Give a hash of the contents that were handed in, whatever their names and whatever was looked for."""
        return _hashed(sorted(set(self.files.values())), self.unread_bytes)

    def place(self, file: str, line: int) -> str:
        """Name a line of `file` as the student knows it: by its cell, if the file was made from a notebook."""
        for first, label in reversed(self.cells.get(file, [])):
            if first <= line:
                return f"{label}, line {line - first + 1}"
        return f"{file}:{line}"


def _hashed(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="deterministic")).hexdigest()
