"""The files that are made from a gradebook. They are taken away before it changes, so none is ever out of date."""

import shutil
import zlib
from pathlib import Path

from bellmark.errors import InputError

GRADES, RESULTS, STAFF_PAGES, STUDENT_PAGES = "grades.csv", "results", "report", "feedback"
# While the results are withdrawn they are kept here, since most will not need to be written again.
RESULTS_DRAFT = ".results.draft"
# Every page that Bellmark writes has this, so that nobody else's file is ever removed as an old page.
SIGNATURE = '<meta name="generator" content="Bellmark">'


def remove_table(folder: Path, is_edited: bool) -> list[str]:
    """Remove grades.csv or, if a person has edited it, rename it. Give what to tell them."""
    path = folder / GRADES
    try:
        if not is_edited:
            path.unlink(missing_ok=True)
            return []
        kept = path.replace(path.with_stem(f"grades-edited-{checksum(path.read_bytes()):08x}"))
    except PermissionError as error:  # on Windows, while a spreadsheet has it open
        raise InputError(
            f"No mark was changed, since {path} cannot be replaced. Close it in the program that has it open, "
            "and try again."
        ) from error
    return [
        f"{GRADES} was edited by hand, and is kept as {kept}. Edits count once `bellmark override --from` has them."
    ]


def hide_results(folder: Path) -> None:
    if (folder / RESULTS).exists():
        shutil.rmtree(folder / RESULTS_DRAFT, ignore_errors=True)
        (folder / RESULTS).rename(folder / RESULTS_DRAFT)


def remove_pages(folder: Path) -> list[str]:
    """Remove the pages that `report` wrote, and give what to tell staff."""
    places = folder / STUDENT_PAGES, folder / STAFF_PAGES / "students", folder / STAFF_PAGES
    pages = [page for place in places for page in place.glob("*.html") if is_our_page(page)]
    for page in pages:
        page.unlink()
    told = "The report and the students' pages were out of date, and are removed. Run `bellmark report` again."
    return [told] if pages else []


def is_our_page(path: Path) -> bool:
    return path.is_file() and SIGNATURE.encode() in path.read_bytes()


def checksum(table: bytes) -> int:
    """Hash a file's text, ignoring its line ends."""
    return zlib.crc32(b"\n".join(table.splitlines()))
