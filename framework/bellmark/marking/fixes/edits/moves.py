"""Edits that indent a statement differently, or move it."""

import ast
from collections.abc import Iterator, Sequence

from bellmark.marking.fixes.edits.edit import Edit, Question, Splice
from bellmark.marking.fixes.edits.outline import LOOPS, Outline, blocks, is_docstring, last_line
from bellmark.marking.fixes.edits.site import Site
from bellmark.parsing.names import DEFINITIONS

# How many statements one may be moved past, and how many are moved together.
FARTHEST, MOST_TOGETHER = 3, 3
BRANCHING = (ast.If, ast.With, *LOOPS)


def move_edits(site: Site) -> Iterator[Edit]:
    outline, node = site.outline, site.statement
    if outline.indent_of(node) is None or isinstance(node, DEFINITIONS):
        return
    block = outline.block_of(node)
    position = block.index(node)
    yield from _outwards(outline, block, position)
    yield from _inwards(outline, node, block[position + 1 :])
    yield from _along(outline, block, position)
    yield from _under_else(outline, node, block[position + 1 :])
    if isinstance(node, ast.If) and not node.orelse:
        yield _unconditional(outline, node)


def _unconditional(outline: Outline, node: ast.If) -> Edit:
    """Remove an `if`, and keep its body."""
    header = outline.offset(node.lineno), outline.offset(node.body[0].lineno), ""
    splices = header, *_indenting(outline, node.body, outline.indent_of(node) or "")
    return Edit(splices, 4.5, Question.NEEDLESS, outline.head(node))


def _outwards(outline: Outline, block: list[ast.stmt], position: int) -> Iterator[Edit]:
    """Take a statement, or the rest of its block, out to just before or after a statement around it."""
    node, rest = block[position], block[position:]
    around = [each for each in outline.ancestors(node) if isinstance(each, ast.stmt) and not outline.is_elif(each)]
    for depth, outer in enumerate(around[:2]):
        if not isinstance(outer, BRANCHING) or (indent := outline.indent_of(outer)) is None:
            return
        after = outline.end_of(outer)
        if position and len(rest) <= MOST_TOGETHER + 1:
            yield _moved(outline, rest, after, indent, 1.8 + 0.5 * len(rest) + depth)
        if len(block) > 1 and not isinstance(node, ast.Return):
            yield _moved(outline, [node], outline.offset(outer.lineno), indent, (4.2 if position else 3.2) + depth)
        if len(rest) > 1:
            yield _moved(outline, [node], after, indent, 4.2 + depth)
        line = _else_line(outline, block)
        if line and position == 0 and len(block) <= MOST_TOGETHER:
            edit = _moved(outline, block, after, indent, 2.8)
            splices = (outline.offset(line), outline.offset(node.lineno), ""), *edit.splices
            yield edit._replace(splices=splices, question=Question.PLACE)


def _else_line(outline: Outline, block: list[ast.stmt]) -> int | None:
    """Give the line of the `else` that a block is under."""
    parent = outline.parents[block[0]]
    if not isinstance(parent, ast.If | ast.For | ast.While) or block is not parent.orelse:
        return None
    between = range(last_line(parent.body[-1]) + 1, block[0].lineno)
    return next((line for line in between if outline.lines[line - 1].lstrip().startswith("else")), None)


def _inwards(outline: Outline, node: ast.stmt, following: list[ast.stmt]) -> Iterator[Edit]:
    """Put the next statements at the end of this one's blocks, or this one at the start of a later loop."""
    inner, depth = node, 0
    while isinstance(inner, BRANCHING):
        own = list(blocks(inner))
        for block in own if not depth else own[-1:]:
            if (indent := outline.indent_of(block[-1])) is not None:
                for count in range(1, min(len(following), MOST_TOGETHER + 2) + 1):
                    cost = (1.8 if block is own[-1] else 2.8) + 0.5 * count + depth
                    yield _moved(outline, following[:count], outline.end_of(block[-1]), indent, cost)
        inner, depth = own[-1][-1], depth + 1
    for later in following[:FARTHEST]:
        if isinstance(later, LOOPS) and not any(blocks(node)) and (indent := outline.indent_of(later.body[0])):
            yield _moved(outline, [node], outline.offset(later.body[0].lineno), indent, 3.2)


def _under_else(outline: Outline, node: ast.stmt, following: list[ast.stmt]) -> Iterator[Edit]:
    """Put the next statements under a new `else` of an `if`, or of a loop that may be left by `break`."""
    if not isinstance(node, ast.If | ast.For | ast.While) or node.orelse:
        return
    inner_indent = outline.indent_of(node.body[0])
    can_skip_else = isinstance(node, ast.If) or any(isinstance(each, ast.Break) for each in ast.walk(node))
    if inner_indent is None or not can_skip_else:
        return
    at = outline.end_of(node)
    for count in range(1, min(len(following), MOST_TOGETHER) + 1):
        splices = (at, at, f"{outline.indent_of(node)}else:\n"), *_indenting(outline, following[:count], inner_indent)
        yield Edit(splices, 3.0 + 0.5 * count, Question.PLACE, outline.head(following[0]))


def _along(outline: Outline, block: list[ast.stmt], position: int) -> Iterator[Edit]:
    """Move a statement up or down in its block."""
    node, indent = block[position], outline.indent_of(block[position]) or ""
    for distance, other in enumerate(block[position + 1 : position + 1 + FARTHEST]):
        if outline.indent_of(other) is None or is_docstring(other):
            return
        if not any(blocks(node)):
            yield _moved(outline, [node], outline.end_of(other), indent, 3.2 + 0.5 * distance)
        # A `return` that is moved up would only cut off the statements that it passes.
        may_move_up = not any(blocks(other)) and not isinstance(other, ast.Return)
        is_new_order = distance > 0 or any(blocks(node))
        if may_move_up and is_new_order:
            yield _moved(outline, [other], outline.offset(node.lineno), indent, 3.3 + 0.5 * distance)


def _moved(outline: Outline, nodes: Sequence[ast.stmt], to: int, indent: str, cost: float) -> Edit:
    """Move statements to the offset `to`. If no code lies in between, only their indentation changes."""
    start, end = outline.offset(nodes[0].lineno), outline.end_of(nodes[-1])
    splices, focus = _indenting(outline, nodes, indent), outline.head(nodes[0])
    passed = outline.text[end:to] if to >= end else outline.text[to:start]
    if all(line.strip()[:1] in ("", "#") for line in passed.split("\n")):
        return Edit(splices, cost, Question.INDENTATION, focus)
    inside = tuple((first - start, last - start, new) for first, last, new in splices)
    text = Edit(inside, cost, Question.PLACE, focus).applied(outline.text[start:end])
    return Edit(tuple(sorted([(start, end, ""), (to, to, text)])), cost, Question.PLACE, focus)


def _indenting(outline: Outline, nodes: Sequence[ast.stmt], indent: str) -> tuple[Splice, ...]:
    old = outline.indent_of(nodes[0]) or ""
    lines = range(nodes[0].lineno, last_line(nodes[-1]) + 1)
    starts = [outline.offset(n) for n in lines if outline.lines[n - 1].startswith(old) and outline.lines[n - 1].strip()]
    return tuple((start, start + len(old), indent) for start in starts)
