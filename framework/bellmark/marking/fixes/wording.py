"""What the student and the staff are told of a search. A student's text quotes only the student's own code."""

import ast
import difflib
import hashlib
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bellmark.intake.submission import Submission
from bellmark.marking.fixes.code import Piece, text_of
from bellmark.marking.fixes.edits.borrowed import TOKEN
from bellmark.marking.fixes.edits.edit import Question, Span
from bellmark.marking.fixes.edits.outline import LOOPS, Outline, last_line
from bellmark.marking.fixes.record import Fix, Replacement, fixed_files
from bellmark.marking.fixes.version import Step, Version
from bellmark.parsing import tree_of
from bellmark.sandbox.variants.messages import Change, Sighting, Spot
from bellmark.text import clean, one_line

# Of a line that is shown.
MOST_CHARACTERS = 160
MOST_VARIABLES = 4


class Pointer(NamedTuple):
    """A part of one of the student's lines."""

    file: str
    line: int
    code: str
    # The carets that go under the code.
    marks: str
    question: str = ""


def pointer_at(piece: Piece, span: Span, question: str = "") -> Pointer:
    """Quote the line on which a span starts, and underline the span. A long line is cut around it."""
    text, start = piece.text, span[0]
    line_start, line_end = text.rfind("\n", 0, start) + 1, text.find("\n", start)
    end = min(span[1], line_end)
    parts = text[line_start:start].lstrip(), text[start:end], text[end:line_end]
    before, marked, after = (clean(part.replace("\t", " ")) for part in parts)
    if len(before) >= MOST_CHARACTERS // 2:
        before = f"... {before[-MOST_CHARACTERS // 2 :]}"
    code = (before + marked + after).rstrip()
    if len(code) > MOST_CHARACTERS:
        code = f"{code[:MOST_CHARACTERS]} ..."
    marks = " " * len(before) + "^" * max(len(marked), 1)
    return Pointer(piece.file, piece.line + text.count("\n", 0, start), code, marks[:MOST_CHARACTERS], question)


def pointers_of(pieces: Sequence[Piece], version: Version) -> list[Pointer]:
    """Point at each part that a fix changes. Edits of one part share a pointer, which asks about the first."""
    lasting = [step for step in version.steps if not _is_undone(step, version)]
    distinct: list[Step] = []
    for step in lasting or version.steps:
        if not any(_is_same_part(step, earlier) for earlier in distinct):
            distinct.append(step)
    return [
        pointer_at(pieces[piece], origin, edit.question.value.format(edit.subject)) for piece, edit, origin in distinct
    ]


def _is_undone(step: Step, version: Version) -> bool:
    """Say whether a later edit has put the line of a step back as it was."""
    original = version.original[step.piece]
    lines = original.split("\n")
    line = lines[original.count("\n", 0, step.origin[0])]
    is_replacement = all(start < end and new for start, end, new in step.edit.splices)
    is_still_there = version.texts[step.piece].split("\n").count(line) >= lines.count(line)
    return is_replacement and _is_within_lines(step) and is_still_there


def _is_same_part(first: Step, second: Step) -> bool:
    if first.piece != second.piece:
        return False
    overlaps = first.origin[0] < second.origin[1] and second.origin[0] < first.origin[1]
    return first.origin == second.origin or (overlaps and _is_within_lines(first) and _is_within_lines(second))


def _is_within_lines(step: Step) -> bool:
    """Say whether an edit only changes what lines say, and adds, moves or indents none."""
    is_move = step.edit.question in (Question.INDENTATION, Question.PLACE)
    return not is_move and not any("\n" in new for _, _, new in step.edit.splices)


def of_fix(work: Submission, pointers: list[Pointer], rivals: list[Pointer], passing: str) -> str:
    """`passing` is what the fix passes, such as "every public case"."""
    if len(pointers) == 1:
        blocks = [f"A small change at {_place(work, pointers[0])} would make it pass {passing}:\n{_asked(pointers[0])}"]
    else:
        blocks = [f"Small changes at these {len(pointers)} places, together, would make it pass {passing}."]
        ordered = sorted(pointers, key=lambda pointer: (pointer.file, pointer.line))
        blocks += [f"{_place(work, pointer)}:\n{_asked(pointer)}" for pointer in ordered]
    blocks += [f"A change at {_place(work, rival)} instead would do as well:\n{_asked(rival)}" for rival in rivals]
    return "\n\n".join(blocks)


def of_diff(fix: Fix) -> str:
    changed = [
        line for line in fix.diff.split("\n") if line.startswith(("-", "+")) and line[:4] not in ("--- ", "+++ ")
    ]
    return "One way to fix it:\n" + textwrap.indent("\n".join(changed), "    ")


def loop_of(pieces: Sequence[Piece], sighting: Sighting) -> Pointer | None:
    """Find the innermost loop that a stopped call did not leave."""
    numbers, lines = {piece for piece, _ in sighting.circling}, [line for _, line in sighting.circling]
    if len(numbers) != 1 or (number := numbers.pop()) not in range(len(pieces)):
        return None
    if not (tree := tree_of(pieces[number].text)):
        return None
    loops = [node for node in ast.walk(tree) if isinstance(node, LOOPS)]
    around = [loop for loop in loops if loop.lineno <= min(lines) and max(lines) <= last_line(loop)]
    if not around:
        return None
    loop = max(around, key=lambda each: each.lineno)
    return pointer_at(pieces[number], Outline(pieces[number].text, tree).head(loop))


def of_loop(work: Submission, loop: Pointer) -> str:
    return f"It keeps going round the loop at {_place(work, loop)}:\n    {loop.code}"


def of_variables(work: Submission, pieces: Sequence[Piece], sighting: Sighting) -> str:
    """Show how the variables changed as a call ran, and the line from which it returned."""

    def place_of(spot: Spot) -> str:
        number, line = spot
        return work.place(pieces[number].file, pieces[number].line + line - 1) if number in range(len(pieces)) else ""

    def row(change: Change) -> str:
        values = [f"{name[:40]} = {text[:70]}" for name, text in change.values.items()][:MOST_VARIABLES]
        return one_line(f"    {place_of(change.spot)}  {', '.join(values)}")

    ending = [one_line(f"The last line to run was {place_of(sighting.ending)}.")] if sighting.ending else []
    if not sighting.first_changes:
        return "".join(ending)
    gap = ["    ..."] if sighting.left_out > 0 else []
    rows = [*map(row, sighting.first_changes[:10]), *gap, *map(row, sighting.last_changes[:10])]
    return "\n".join(["Your variables, as that call ran:", *rows, *ending])


def record_of(files: Mapping[str, bytes], replacements: list[Replacement], variables: set[str]) -> Fix:
    """Describe a fix for staff. `variables` are the student's, whose names make no difference to its key."""
    fixed, diff, gist = fixed_files(files, replacements), list[str](), []
    for file in dict.fromkeys(each.file for each in replacements):
        old, new = (text_of(version[file]).split("\n")[:-1] for version in (files, fixed))
        diff += difflib.unified_diff(old, new, f"a/{file}", f"b/{file}", n=2, lineterm="")
    numbers: dict[str, int] = {}
    for each in replacements:
        old_text = "\n".join(text_of(files[each.file]).split("\n")[each.first - 1 : each.last])
        for text in old_text, each.text:
            tokens = [token for line in text.split("\n") for token in TOKEN.findall(line.partition("#")[0])]
            is_own = [token in variables for token in tokens]
            gist.append([numbers.setdefault(t, len(numbers)) if own else t for t, own in zip(tokens, is_own)])
    return Fix(clean("\n".join(diff)) + "\n", hashlib.sha256(repr(gist).encode()).hexdigest()[:12], replacements)


def _place(work: Submission, pointer: Pointer) -> str:
    return one_line(work.place(pointer.file, pointer.line))


def _asked(pointer: Pointer) -> str:
    return f"    {pointer.code}\n    {pointer.marks}\n{pointer.question}"
