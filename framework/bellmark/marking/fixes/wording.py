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

# The most that is shown: characters of a line of code, and variables of one line.
MOST_CHARACTERS, MOST_VARIABLES = 160, 4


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
    """Point at each part that a fix changes. Edits of one part share a pointer."""
    lasting = [step for step in version.steps if not _is_undone(step, version)]
    parts: list[list[Step]] = []
    for step in lasting or version.steps:
        for part in parts:
            if any(_is_same_part(step, earlier) for earlier in part):
                part.append(step)
                break
        else:
            parts.append([step])
    return [_pointer_for(pieces[part[0].piece], part) for part in parts]


def _pointer_for(piece: Piece, steps: list[Step]) -> Pointer:
    """Point at all that some steps change. Of several, one's question alone would make the fault seem smaller."""
    first = steps[0].edit
    span = min(step.origin[0] for step in steps), max(step.origin[1] for step in steps)
    is_rewritten = len(steps) > 1 and all(map(_is_within_lines, steps))
    question = Question.SEVERAL if is_rewritten else first.question
    return pointer_at(piece, span, question.value.format(first.subject))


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
    """Tell a student where a fix lies. `passing` is what the fix passes, such as "every public case"."""
    if len(pointers) == 1:
        blocks = [f"A small change at {_place(work, pointers[0])} would make it pass {passing}:\n{_asked(pointers[0])}"]
    else:
        blocks = [f"Small changes at these {len(pointers)} places, together, would make it pass {passing}."]
        ordered = sorted(pointers, key=lambda pointer: (pointer.file, pointer.line))
        blocks += [f"{_place(work, pointer)}:\n{_asked(pointer)}" for pointer in ordered]
    blocks += [f"A change at {_place(work, rival)} instead would do as well:\n{_asked(rival)}" for rival in rivals]
    return "\n\n".join(blocks)


def of_diff(fix: Fix) -> str:
    """Show a student the lines that a fix removes and adds."""
    lines = [line for line in fix.diff.split("\n") if not line.startswith(("--- ", "+++ "))]
    changed = [line for line in lines if line.startswith(("-", "+"))]
    return "One way to fix it:\n" + textwrap.indent("\n".join(changed), "    ")


def loop_of(pieces: Sequence[Piece], sighting: Sighting) -> Pointer | None:
    """Find the innermost loop that a stopped call did not leave."""
    numbers = {piece for piece, _ in sighting.circling}
    if len(numbers) != 1 or not numbers <= set(range(len(pieces))):
        return None
    piece = pieces[numbers.pop()]
    tree = tree_of(piece.text)
    if not tree:
        return None
    lines = [line for _, line in sighting.circling]
    loops = [node for node in ast.walk(tree) if isinstance(node, LOOPS)]
    around = [loop for loop in loops if loop.lineno <= min(lines) and max(lines) <= last_line(loop)]
    if not around:
        return None
    loop = max(around, key=lambda each: each.lineno)
    return pointer_at(piece, Outline(piece.text, tree).head(loop))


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
    return Fix(_diff(files, replacements), _key(files, replacements, variables), replacements)


def _diff(files: Mapping[str, bytes], replacements: list[Replacement]) -> str:
    fixed = fixed_files(files, replacements)
    lines: list[str] = []
    for file in dict.fromkeys(each.file for each in replacements):
        old, new = (text_of(version[file]).split("\n")[:-1] for version in (files, fixed))
        lines += difflib.unified_diff(old, new, f"a/{file}", f"b/{file}", n=2, lineterm="")
    return clean("\n".join(lines)) + "\n"


def _key(files: Mapping[str, bytes], replacements: list[Replacement], variables: set[str]) -> str:
    """Hash the tokens of the old and new lines, with each variable replaced by a number."""
    numbers: dict[str, int] = {}
    gist = []
    for each in replacements:
        old_lines = text_of(files[each.file]).split("\n")[each.first - 1 : each.last]
        for lines in old_lines, each.text.split("\n"):
            tokens = [token for line in lines for token in TOKEN.findall(line.partition("#")[0])]
            gist.append([numbers.setdefault(token, len(numbers)) if token in variables else token for token in tokens])
    return hashlib.sha256(repr(gist).encode()).hexdigest()[:12]


def _place(work: Submission, pointer: Pointer) -> str:
    return one_line(work.place(pointer.file, pointer.line))


def _asked(pointer: Pointer) -> str:
    return f"    {pointer.code}\n    {pointer.marks}\n{pointer.question}"
