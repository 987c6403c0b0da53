"""The cells of a solution notebook: which are for the staff, and what students get of the Markdown."""

import itertools
import json
import mimetypes
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from bellmark.exercise.markdown import CellPicture
from bellmark.exercise.readers.solution.text import SolutionText

# The tags by which Jupyter's tools keep a cell from readers.
STAFF_TAGS = {"solution", "answer", "staff", "instructor", "hidden", "remove-cell", "remove_cell", "hide-cell"}
# A line such as "## Solution" or "**Answer:** 42". The rest of its cell is for the staff.
ANSWER_HEADING = re.compile(
    r"""
    ^ (?: [ \t\#>*_] | <\w[^<>\n]*> | @title )*+  # markup
    (?: (?:model|sample|reference|our)[ ] )?
    (?: solution | answer | mark[ ]scheme | staff[ ]only ) s?
    (?: [ ](?:to|for)[ ](?:exercise|question|problem|part|task|q) )? (?: [ ]?\d[\w.]* )?
    (?: (?: [ \t*_] | </\w+> )*+ (?: :|$ ) | \.[*_] | [*_]+[ ]?[-.\u2013\u2014] )  # but not "Answer each question"
    | (?: <details>\s* )? <summary> .*? \b (?:solution|answer)  # a folded answer
    | ^ [`:]{3,} \{solution  # MyST's directive
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# A line that begins or ends a region for the staff, however it is marked up. A region may span several cells.
REGION_MARKER = re.compile(r"\W*(BEGIN|END)\s+(SOLUTION|HIDDEN\s+TESTS|MARK\s+SCHEME)\b", re.IGNORECASE)
HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
FENCE = re.compile(r"^[ \t]*(```|~~~).*$", re.MULTILINE)
# A shorter line of a solution, such as `return total`, may be quoted by chance.
SHORTEST_SECRET = 20


class Passage(NamedTuple):
    """One Markdown cell."""

    # Counted from the top, over all the cells.
    number: int
    # The line of the notebook's code at which the next code cell begins.
    line: int
    # What students get of it.
    text: str
    is_cut: bool
    # The attachments that `text` refers to, by name.
    attachments: dict[str, CellPicture]


class SortedCells(NamedTuple):
    passages: list[Passage]
    # The lines of the notebook's code that are in cells for the staff.
    staff_lines: set[int]


def sorted_cells(solution: SolutionText) -> SortedCells:
    """Read what a notebook's cells say about who gets them. A file that is not a notebook has no cells."""
    found = SortedCells([], set())
    if not solution.is_notebook:
        return found
    code_lines = itertools.pairwise([*solution.cell_starts, solution.text.count("\n") + 2])
    next_line = solution.cell_starts[0]
    regions, follows_heading = _Regions(), False
    for number, cell in enumerate(json.loads(solution.saved, strict=False).get("cells", []), 1):
        whole = _printable("".join(cell.get("source") or ""))
        if cell.get("cell_type") == "code":
            first_line, next_line = next(code_lines)
            has_heading = whole.startswith("#") and ANSWER_HEADING.match(whole)
            if _is_for_staff(cell) or follows_heading or has_heading or regions.is_inside:
                found.staff_lines.update(range(first_line, next_line))
            follows_heading = False
        elif cell.get("cell_type") == "markdown":
            shown = HTML_COMMENT.sub("", regions.removed_from(whole)).strip()
            is_answer = _is_for_staff(cell) or (follows_heading and not shown.startswith("#"))
            text = "" if is_answer else ANSWER_HEADING.split(shown)[0].strip()
            renamed, attachments = _with_attachments(text, cell, number)
            found.passages.append(Passage(number, next_line, renamed, text != whole, attachments))
            follows_heading = _ends_with_answer_heading(shown)
    return found


def _ends_with_answer_heading(text: str) -> bool:
    """Say whether a cell ends with a heading such as "## Solution", so that the answer itself is the next cell."""
    last_line = text.rpartition("\n")[2]
    heading = ANSWER_HEADING.match(last_line)
    return heading is not None and not last_line[heading.end() :].strip(" *_")


def without_quotes_of(secret_lines: Collection[str], passage: Passage) -> Passage:
    """Empty a passage if it quotes one of these lines of the solutions."""
    text = _squeezed(passage.text)
    if any(len(line) >= SHORTEST_SECRET and _squeezed(line) in text for line in secret_lines):
        return passage._replace(text="", is_cut=True, attachments={})
    return passage


def as_task(passage: Passage) -> str:
    """Give a passage as a docstring would have it. A fence would be taken for the output of an example."""
    return FENCE.sub("", passage.text).strip()


def _with_attachments(text: str, cell: dict[str, Any], number: int) -> tuple[str, dict[str, CellPicture]]:
    """Find the cell's attachments that `text` refers to, and rename them, in the text too.

    Jupyter calls every pasted picture image.png, so each gets a name that no other cell uses.
    """
    found: dict[str, CellPicture] = {}
    # The longest name comes first, since "a.png" begins "a.png 2.png".
    for name, attachment in sorted(_attachments_of(cell), key=lambda pair: -len(pair[0])):
        new_name = f"cell-{number}-picture-{len(found) + 1}{mimetypes.guess_extension(attachment.media_type) or ''}"
        text, references = _reference_to(name).subn(f"attachment:{new_name}", text)
        if references:
            found[new_name] = attachment
    return text, found


def _attachments_of(cell: dict[str, Any]) -> Iterator[tuple[str, CellPicture]]:
    """Yield each attachment with its name. Of one that is stored in several formats, the first is taken."""
    bundles = cell.get("attachments")
    for name, bundle in bundles.items() if isinstance(bundles, dict) else ():
        if isinstance(bundle, dict) and bundle:
            media_type, data = next(iter(bundle.items()))
            joined = "".join(map(str, data)) if isinstance(data, list) else str(data)
            yield name, CellPicture(_printable(media_type), _printable(joined))


def _reference_to(name: str) -> re.Pattern[str]:
    """Match a link to an attachment, in Markdown or HTML. Any character of its name may be percent-encoded."""

    def either_form(character: str) -> str:
        encoded = "".join(f"%{byte:02x}" for byte in character.encode(errors="replace"))
        return f"(?:{re.escape(character)}|(?i:{encoded}))"

    return re.compile(rf"""attachment:{"".join(map(either_form, name))}(?![^\s)"'>])""")


def _is_for_staff(cell: dict[str, Any]) -> bool:
    match cell.get("metadata"):
        case {"nbgrader": {"solution": True}}:
            return True
        case {"tags": list(tags)}:
            return any(str(tag).lower() in STAFF_TAGS for tag in tags)
    return False


class _Regions:
    """Follows the staff's regions from one cell to the next."""

    def __init__(self) -> None:
        self.is_inside = False

    def removed_from(self, text: str) -> str:
        kept = []
        for line in text.split("\n"):
            if marker := REGION_MARKER.match(line):
                self.is_inside = marker[1].upper() == "BEGIN"
            elif not self.is_inside:
                kept.append(line)
        return "\n".join(kept)


def _printable(text: str) -> str:
    """Make text safe to put in a comment: plain line ends, and nothing that Python cannot read."""
    return "\n".join(text.encode(errors="replace").decode().replace("\0", "").splitlines()).strip()


def _squeezed(text: str) -> str:
    return "".join(text.split())
