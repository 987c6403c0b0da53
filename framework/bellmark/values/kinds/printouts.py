"""Printed text. Line ends, trailing spaces and prompts make no difference."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from bellmark.values.kind import Leaf, require
from bellmark.values.wrong import Wrong

if TYPE_CHECKING:
    from bellmark.values.compare import Comparison, Pair
    from bellmark.values.show import Writer

# The roles of a piece of text, from surely output to surely a prompt. A student may add a piece that may be a prompt.
# Of the reference's pieces, a student may leave out only those that surely are prompts.
OUTPUT, MAY_PROMPT, PROMPT = range(3)
# A diff shows this many lines of each side, starts this far above the first difference, and cuts lines to this width.
DIFF_LINES, DIFF_CONTEXT, DIFF_WIDTH = 14, 2, 160
INVISIBLE = re.compile(r"[^\S ]|[\u200b-\u200d\ufeff]")


class Line(NamedTuple):
    text: str
    # It is a prompt, so the other side need not have it.
    is_optional: bool


class Printout:
    """What was printed, or written to a text file."""

    def __init__(self, text: str) -> None:
        # Each piece of the text, with its role.
        self.pieces = [(text, OUTPUT)]

    @classmethod
    def of(cls, pieces: Iterable[tuple[str, int]]) -> "Printout":
        """Make a printout from pieces of text, each with its role."""
        printout = cls("")
        printout.pieces = [(text, role) for text, role in pieces if text]
        return printout

    def __str__(self) -> str:
        """Give the text without the pieces that surely are prompts."""
        return "\n".join(line.text for line in self.lines(PROMPT, keep_unfinished=False) if not line.is_optional)

    def lines(self, prompt_role: int, keep_unfinished: bool) -> list[Line]:
        """Split the text into lines, counting a piece whose role is at least `prompt_role` as a prompt.

        A prompt that fills a line makes that line optional. One that does not end its line is dropped, unless
        `keep_unfinished` is set.
        """
        lines: list[Line] = []
        begun: list[str] = []
        for text, role in self.pieces:
            is_prompt = role >= prompt_role
            *finished, unfinished = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
            for part in finished:
                lines.append(Line(("".join(begun) + part).rstrip(), is_optional=is_prompt and not any(begun)))
                begun = []
            if keep_unfinished or not is_prompt:
                begun.append(unfinished)
        lines.append(Line("".join(begun).rstrip(), is_optional=False))
        while lines and not lines[-1].text:
            lines.pop()
        return lines


class Printouts(Leaf):
    types = (Printout,)

    def send(self, value: Any) -> Sequence[Any]:
        return [part for piece in value.pieces for part in piece]

    def receive(self, *parts: Any) -> Any:
        pieces = list(zip(parts[::2], parts[1::2], strict=True))
        require(all(type(text) is str and type(role) is int for text, role in pieces))
        return Printout.of(pieces)

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        if got is None:
            raise Wrong(f"{at.place} is missing.")
        if not isinstance(got, Printout):
            raise at.wrong_type(got, "text")
        # What looks like a prompt on an unfinished line may be the start of that line, so each side is read both ways.
        readings = []
        for keep_theirs, keep_ours in itertools.product((False, True), repeat=2):
            theirs, ours = _aligned(got.lines(MAY_PROMPT, keep_theirs), want.lines(PROMPT, keep_ours))
            if theirs == ours:
                return ()
            readings.append((theirs, ours))
        theirs, ours = max(readings, key=lambda reading: first_difference(*reading))
        line = first_difference(theirs, ours)
        raise Wrong(f"{at.place} differs at line {line + 1} (- expected, + yours):\n{_diff(ours, theirs, line)}")

    def show(self, value: Any, write: "Writer") -> str:
        return write(str(value))

    def plain(self, value: Any) -> Any:
        return str(value)


def _aligned(theirs: list[Line], ours: list[Line]) -> tuple[list[str], list[str]]:
    """Give the student's lines and the reference's, without each optional line that the other side lacks there."""
    # A line that is real output in the reference is never a prompt when the student prints it.
    demanded = {line.text for line in ours if line.text and not line.is_optional}
    theirs = [Line(text, is_optional and text not in demanded) for text, is_optional in theirs]
    shared: list[str] = []
    i = j = 0
    while i < len(theirs) or j < len(ours):
        if i < len(theirs) and j < len(ours) and theirs[i].text == ours[j].text:
            shared.append(theirs[i].text)
            i, j = i + 1, j + 1
        elif i < len(theirs) and theirs[i].is_optional:
            i += 1
        elif j < len(ours) and ours[j].is_optional:
            j += 1
        else:
            break
    return shared + _required(theirs[i:]), shared + _required(ours[j:])


def _required(lines: list[Line]) -> list[str]:
    return [line.text for line in lines if not line.is_optional]


def first_difference(one: Sequence[object], other: Sequence[object]) -> int:
    """Give the first position at which two sequences differ, or else the length of the shorter."""
    return next((i for i, (a, b) in enumerate(zip(one, other)) if a != b), min(len(one), len(other)))


def _diff(want: list[str], got: list[str], first: int) -> str:
    """Write a short diff of the lines around the line numbered `first`."""
    import difflib

    start = max(first - DIFF_CONTEXT, 0)
    ours, theirs = (lines[start : start + DIFF_LINES] for lines in (want, got))
    # Of long lines, show the part in which they first differ.
    our_line, their_line = (lines[first] if first < len(lines) else "" for lines in (want, got))
    column = first_difference(our_line, their_line)
    left = column - DIFF_WIDTH // 2 if column >= DIFF_WIDTH - 10 else 0
    shown = []
    for line in list(difflib.unified_diff(ours, theirs, lineterm="", n=DIFF_CONTEXT))[3:]:  # after the headers
        if line.startswith("@@"):
            shown.append("  ...")
            continue
        sign, text = line[0], line[1:][left : left + DIFF_WIDTH]
        escaped = INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text)
        shown.append(f"  {sign} {'...' if left else ''}{escaped}".rstrip())
    return "\n".join(shown)


KINDS = [Printouts()]
