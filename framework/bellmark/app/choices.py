"""A student's rival versions, side by side, for a person to choose among."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from bellmark.gradebook import settling, store
from bellmark.reports.html import code


class RivalVersion(NamedTuple):
    file: str
    exercises: list[str]
    code: code.Listing | None
    is_chosen: bool


def choices(book: store.Gradebook, student: str, exercises: Iterable[str]) -> list[list[RivalVersion]]:
    """Give each choice to be made. Exercises that are in the same files make one choice."""
    work, setup, chosen = book.submission(student), book.setup(), settling.chosen_versions(book, student)
    if not work:
        return []
    contested: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in exercises:
        if len(files := settling.versions_of(name, work, setup)) > 1:
            contested[tuple(files)].append(name)

    def version(file: str, names: list[str]) -> RivalVersion:
        listing = code.answer(work, file, names[0] if len(names) == 1 else "")
        is_chosen = all(chosen.get(name) == file == work.homes.get(name) for name in names)
        return RivalVersion(file, names, listing, is_chosen)

    return [_with_differences([version(file, names) for file in files]) for files, names in contested.items()]


def _with_differences(versions: list[RivalVersion]) -> list[RivalVersion]:
    """Highlight the lines that not all of the versions have."""
    texts = [set(version.code.lines.values()) for version in versions if version.code]
    shared = set.intersection(*texts) if texts else set()

    def highlighted(listing: code.Listing) -> code.Listing:
        differing = {number for number, line in listing.lines.items() if line.strip() and line not in shared}
        return listing._replace(highlighted=differing)

    return [version._replace(code=highlighted(version.code)) if version.code else version for version in versions]
