"""What every format is given, and how its output is written: in one piece, and never over a file that matters."""

import contextlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from bellmark.errors import BellmarkError, GraderError, InputError
from bellmark.files import write_whole
from bellmark.gradebook.marks import ClassMarks, StudentMarks
from bellmark.gradebook.store import FILE, GRADES, RESULTS


class FilledGrade(NamedTuple):
    """A grade that goes into an LMS's file."""

    student: StudentMarks
    # As the LMS's file has it.
    old: str
    new: float
    # It takes the place of another grade.
    is_change: bool


@dataclass
class ExportJob:
    """One export: the marks, the options that were given, and what the format has to tell staff."""

    marks: ClassMarks
    to: Path
    gradebook: Path | None = None
    column: str | None = None
    out_of: float | None = None
    # The column is for the exercises that have been graded, though the assignment has others.
    partial: bool = False
    # Those whom a choice of section has left out of the marks.
    in_other_sections: Sequence[StudentMarks] = ()
    # Lines to print once the file is written.
    notes: list[str] = field(default_factory=list)
    # The same lists as are in the notes, by heading.
    lists: dict[str, Sequence[str]] = field(default_factory=dict)
    # The grade columns that an LMS's file has, and the grades that go into one of them.
    columns: list[str] = field(default_factory=list)
    filled: list[FilledGrade] = field(default_factory=list)

    @property
    def remarks(self) -> list[str]:
        """The notes that come before the lists."""
        return list(takewhile(bool, self.notes))

    def keep_to_section(self, name: str) -> None:
        """Leave everyone out of `marks` who is not in this section."""
        everyone, self.marks = self.marks.students, self.marks.in_section(name)
        kept = {student.student for student in self.marks.students}
        self.in_other_sections = [student for student in everyone if student.student not in kept]

    def tell(self, heading: str, items: Sequence[str]) -> None:
        """Add a list to the notes, unless it is empty."""
        if items:
            self.lists[heading] = items
            self.notes += ["", f"{heading} ({len(items)}):", *(f"  {item}" for item in items)]


@dataclass(frozen=True)
class Exporter:
    """A format of `bellmark export`."""

    name: str
    # Gives a file's content, or the relative path and content of each file of a folder.
    make: Callable[[ExportJob], bytes | str | Iterable[tuple[str, bytes]]]
    # Whether it needs --gradebook, and takes --column and --out-of.
    fills_gradebook: bool = False
    # False for a format that holds only the students' files.
    has_marks: bool = True


def write_export(exporter: Exporter, job: ExportJob) -> None:
    to = job.to.resolve()
    if job.gradebook and to.exists() and to.samefile(job.gradebook):
        raise InputError(f"--to would overwrite {job.gradebook}, which is the only record of the grades as they were.")
    refuse_gradebook_file(job.to, job.marks.folder)
    content = make_export(exporter, job)
    to.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, bytes):
        with _blaming(exporter):
            _write_folder(to, content)
    elif to.exists() and not to.is_file():
        raise InputError(f"{job.to} is not a plain file. Give --to a file's name.")
    else:
        write_whole(to, content)


def make_export(exporter: Exporter, job: ExportJob) -> bytes | Iterable[tuple[str, bytes]]:
    """Give a file's content, or a folder's files, with no number that waits for a person."""
    if exporter.fills_gradebook and not job.gradebook:
        raise InputError(f"Download the gradebook file from {exporter.name.title()}, and give it as --gradebook CSV.")
    if not exporter.fills_gradebook and (job.gradebook or job.column or job.out_of or job.partial):
        raise InputError(f"The format {exporter.name} takes no --gradebook, --column, --out-of or --partial.")
    if exporter.has_marks:
        job.marks.require_current()
    job.marks = replace(job.marks, students=[student.confirmed() for student in job.marks.students])
    with _blaming(exporter):
        content = exporter.make(job)
    return content.encode() if isinstance(content, str) else content


def refuse_gradebook_file(output: Path, folder: Path) -> None:
    to, folder = output.resolve(), folder.resolve()
    if to.is_relative_to(folder / RESULTS) or (to.parent == folder and to.name.lower().startswith((FILE, GRADES))):
        raise InputError(f"{output} belongs to the gradebook. Give --to another name.")


def refuse_workbook_name(output: Path) -> None:
    if output.suffix.lower() == ".xlsx":
        raise InputError(f"What is written is text, which cannot be opened as {output}. End the name in .csv.")


@contextlib.contextmanager
def _blaming(exporter: Exporter) -> Iterator[None]:
    """Report an unexpected exception as a fault of the format, which may be a plugin's."""
    try:
        yield
    except (BellmarkError, OSError):
        raise
    except Exception as error:
        raise GraderError(f"The format {exporter.name} failed: {error!r}") from error


def _write_folder(to: Path, files: Iterable[tuple[str, bytes]]) -> None:
    if to.exists() and (not to.is_dir() or any(to.iterdir())):
        raise InputError(f"This format writes a folder, and {to} is already there. Remove it, or give another name.")
    with tempfile.TemporaryDirectory(prefix=".draft", dir=to.parent) as scratch:
        draft = Path(scratch, "folder")
        draft.mkdir()
        for name, content in files:
            write_whole(draft / name, content)
        if to.exists():
            to.rmdir()
        draft.rename(to)
