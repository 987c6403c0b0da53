"""A version of the student's code: the original after a chain of edits, each traced back to the student's own text."""

from collections.abc import Sequence
from typing import NamedTuple

from bellmark.marking.fixes.bench import Texts
from bellmark.marking.fixes.edits.edit import Edit, Question, Span
from bellmark.marking.fixes.edits.proposals import Proposal

# The least that a second or later edit costs. Without this, a chain could become cheaper as it grew.
LEAST_CHAINED_COST = 0.5
# Indenting a block differently is one small change, so it counts as at most this many lines.
MOST_INDENTED_LINES = 2


class Step(NamedTuple):
    piece: int
    edit: Edit
    # The edit's focus in the student's own text.
    origin: Span


class Version(NamedTuple):
    texts: Texts
    # The student's own texts.
    original: Texts
    steps: tuple[Step, ...] = ()
    cost: float = 0.0
    # How many lines the steps have replaced, added or removed.
    size: int = 0

    def edited(self, proposal: Proposal) -> "Version":
        cost, piece, edit = proposal
        step = Step(piece, edit, _origin(self.steps, piece, edit.focus))
        return Version(
            _applied(self.texts, step),
            self.original,
            (*self.steps, step),
            self.cost + (max(cost, LEAST_CHAINED_COST) if self.steps else cost),
            self.size + self._lines_changed_by(step),
        )

    def is_edited(self, piece: int, line: int) -> bool:
        """Say whether a line of this version is one that the student did not write."""
        lines = self.texts[piece].split("\n")
        return 0 < line <= len(lines) and not self._is_original(piece, lines[line - 1])

    def without(self, position: int) -> "Version | None":
        """Leave out one step. Return None if a later step builds on the text that it wrote."""
        kept, dropped = list(self.steps[:position]), self.steps[position]
        dropped_edit = dropped.edit
        for step in self.steps[position + 1 :]:
            if step.piece == dropped.piece:
                rebased = step.edit.made_before(dropped_edit)
                if not rebased:
                    return None
                step, dropped_edit = step._replace(edit=rebased), dropped_edit.made_after(rebased)
            kept.append(step)
        texts = self.original
        for step in kept:
            texts = _applied(texts, step)
        return self._replace(texts=texts, steps=tuple(kept))

    def _is_original(self, piece: int, line: str) -> bool:
        return f"\n{line}\n" in f"\n{self.original[piece]}"

    def _lines_changed_by(self, step: Step) -> int:
        """Count the lines that a further step changes. A line that is edited again is not counted again."""
        if step.edit.question is Question.INDENTATION:
            return min(len(step.edit.splices), MOST_INDENTED_LINES)
        text = self.texts[step.piece]
        whole_lines, line_starts = 0, set()
        for start, end, new in step.edit.splices:
            count = max(text.count("\n", start, end), new.count("\n"))
            whole_lines += count
            if not count:
                line_starts.add(text.rfind("\n", 0, start) + 1)
        lines = [text[start : text.find("\n", start)] for start in line_starts]
        return whole_lines + len([line for line in lines if self._is_original(step.piece, line)])


def _applied(texts: Texts, step: Step) -> Texts:
    return *texts[: step.piece], step.edit.applied(texts[step.piece]), *texts[step.piece + 1 :]


def _origin(earlier: Sequence[Step], piece: int, span: Span) -> Span:
    """Follow a span back through earlier edits. Text that one of them wrote comes from that edit's own place."""
    for step in reversed(earlier):
        if step.piece == piece:
            first, last = step.edit.offset_before(span[0]), step.edit.offset_before(span[1] - 1)
            if first is None and last is None:
                return step.origin
            start = step.edit.focus[0] if first is None else first
            end = step.edit.focus[1] if last is None else last + 1
            span = start, max(end, start + 1)
    return span
