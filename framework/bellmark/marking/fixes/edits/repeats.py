"""Edits for one misunderstanding that shows in several places, where changing one place alone would not help."""

import ast
from collections.abc import Iterator

from bellmark.marking.fixes.edits.clues import are_alike
from bellmark.marking.fixes.edits.edit import Edit, Question, Splice
from bellmark.marking.fixes.edits.outline import Outline, blocks, expressions_of
from bellmark.marking.fixes.edits.site import Site

# The most statements in a row that one edit changes.
MOST_STATEMENTS = 3


def repeat_edits(site: Site) -> Iterator[Edit]:
    yield from _without_shared_index(site)
    yield from _other_variable_throughout(site)
    yield from _whole_item_kept(site)


def _without_shared_index(site: Site) -> Iterator[Edit]:
    """Drop an index that several parts of a statement end with: `a[0], b[0] = b[0], a[0]` becomes `a, b = b, a`."""
    outline = site.outline
    by_index: dict[str, list[ast.Subscript]] = {}
    for node in expressions_of(site.statement):
        if isinstance(node, ast.Subscript) and _is_field(node) and not isinstance(outline.parents[node], ast.Subscript):
            by_index.setdefault(outline.source(node.slice), []).append(node)
    for nodes in by_index.values():
        if len(nodes) > 1:
            splices = sorted(_index_removal(outline, node) for node in nodes)
            yield Edit(tuple(splices), 3.2, Question.PARTS, outline.head(site.statement))


def _other_variable_throughout(site: Site) -> Iterator[Edit]:
    """Replace every use of a variable in this statement and the simple statements that directly follow it."""
    outline, clues = site.outline, site.clues
    uses: dict[str, list[ast.Name]] = {}
    for statement in _run_from(outline, site.statement):
        for node in expressions_of(statement):
            is_read = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in site.variables
            if isinstance(node, ast.Name) and is_read and (statement is site.statement or node.id in uses):
                uses.setdefault(node.id, []).append(node)
    for name, nodes in uses.items():
        if len(nodes) < 2:
            continue
        spans = sorted(map(outline.span, nodes))
        for other in site.variables:
            if other != name and are_alike(clues.sorts.get(name, set()), clues.sorts.get(other, set())):
                yield Edit(tuple((*span, other) for span in spans), 3.6, Question.VARIABLE_THROUGHOUT, spans[0], name)


def _run_from(outline: Outline, first: ast.stmt) -> list[ast.stmt]:
    """Give a statement and the next few of its block, up to one that has a block of its own."""
    block = outline.block_of(first)
    run = [first]
    for statement in block[block.index(first) + 1 :][: MOST_STATEMENTS - 1]:
        if any(blocks(run[-1])) or any(blocks(statement)):
            break
        run.append(statement)
    return run


def _whole_item_kept(site: Site) -> Iterator[Edit]:
    """Make a variable hold a whole item instead of the field that items are compared by.

    With `best = item[1]` and `if item[1] > best`, this gives `best = item` and `if item[1] > best[1]`.
    """
    outline = site.outline
    match site.statement:
        case ast.Assign([ast.Name(name)], ast.Subscript() as value) if _is_field(value):
            index = outline.source(value.slice)
        case _:
            return
    function = outline.function_of(site.statement)
    statements = [each for each in outline.statements if outline.function_of(each) is function]
    removals = []
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(target)], ast.Subscript() as field) if target == name:
                if outline.source(field.slice) == index:
                    removals.append(_index_removal(outline, field))
    compared = [
        outline.span(node)
        for statement in statements
        for node in expressions_of(statement)
        if isinstance(node, ast.Name) and node.id == name and isinstance(outline.parents[node], ast.Compare)
    ]
    if compared and removals[0] == _index_removal(outline, value):
        additions = [(end, end, f"[{index}]") for _, end in compared]
        yield Edit(tuple(sorted([*removals, *additions])), 2.5, Question.WHOLE_ITEM, outline.span(value), name)


def _is_field(node: ast.Subscript) -> bool:
    """Say whether a subscript takes a fixed part of a record, as `item[1]` and `item["age"]` do."""
    return isinstance(node.slice, ast.Constant) and isinstance(node.value, ast.Name | ast.Subscript | ast.Attribute)


def _index_removal(outline: Outline, node: ast.Subscript) -> Splice:
    bracket = outline.text.index("[", outline.span(node.value)[1])
    return bracket, outline.span(node)[1], ""
