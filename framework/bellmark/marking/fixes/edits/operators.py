"""Edits of operators, comparisons and conditions."""

import ast
import itertools
import re
from collections.abc import Iterator

from bellmark.marking.fixes.edits.clues import COLLECTIONS, SEQUENCES
from bellmark.marking.fixes.edits.edit import Edit, Question, Span
from bellmark.marking.fixes.edits.site import Site

# What each operator is written for by mistake, likeliest first.
ARITHMETIC = {
    "+": ["-", "*", "/"], "-": ["+", "*", "/"], "*": ["+", "/", "**", "-", "@"], "/": ["*", "//", "-", "%", "+"],
    "//": ["/", "%", "*"], "%": ["//", "/"], "**": ["*"], "^": ["**", "|", "&"], "@": ["*"], "&": ["|", "^", "-"],
    "|": ["&", "^", "-"], "<<": [">>"], ">>": ["<<"], "and": ["or"], "or": ["and"],
}  # fmt: skip
COMPARISONS = {
    "<": ["<=", ">", ">=", "!=", "=="], "<=": ["<", ">=", ">", "==", "!="], ">": [">=", "<", "<=", "!=", "=="],
    ">=": [">", "<=", "<", "==", "!="], "==": ["!=", "<=", ">=", "<", ">", "in"],
    "!=": ["==", "not in", "<", ">", "<=", ">="], "in": ["not in", "=="], "not in": ["in", "!="],
    "is": ["==", "is not"], "is not": ["!=", "is"],
}  # fmt: skip
OPPOSITES = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
OPERATOR = re.compile(r"not\s+in|is\s+not|[a-z]+|[-+*/%@&|^<>=!]+")
SUMS, PRODUCTS = (ast.Add, ast.Sub), (ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.MatMult, ast.Pow)


def operator_edits(site: Site, node: ast.expr) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left, _, right):
            yield from _other_operators(site, left, right)
            yield from _binary(site, node)
        case ast.BoolOp(_, values):
            for left, right in itertools.pairwise(values):
                yield from _other_operators(site, left, right)
            yield from _joined(site, node)
        case ast.Compare():
            yield from _comparison(site, node)
        case ast.UnaryOp(op, operand):
            yield site.put_node(node, operand, 2.2, Question.CONDITION if isinstance(op, ast.Not) else Question.VALUE)
        case ast.IfExp(_, body, orelse):
            yield site.swap(body, orelse, 2.2)
            yield from (site.put_node(node, branch, 4.5, Question.TOO_MUCH) for branch in (body, orelse))
    if _is_condition(site, node):
        yield from _condition(site, node)


def operator_between(site: Site, left: ast.expr, right: ast.expr) -> tuple[Span, str]:
    start, end = site.outline.span(left)[1], site.outline.span(right)[0]
    found = OPERATOR.search(site.outline.text, start, end)
    return (found.span(), " ".join(found[0].split())) if found else ((start, end), "")


def _other_operators(site: Site, left: ast.expr, right: ast.expr) -> Iterator[Edit]:
    span, operator = operator_between(site, left, right)
    for rank, other in enumerate(ARITHMETIC.get(operator, [])):
        yield site.splice(span, other, 2.0 + 0.4 * rank, Question.OPERATOR)


def _binary(site: Site, node: ast.BinOp) -> Iterator[Edit]:
    left, right = node.left, node.right
    for kept, dropped in (left, right), (right, left):
        is_one = isinstance(dropped, ast.Constant) and dropped.value == 1 and isinstance(node.op, SUMS)
        is_shift = is_one and (dropped is right or isinstance(node.op, ast.Add))
        yield site.put_node(node, kept, 2.0 if is_one else 3.2, Question.OFF_BY_ONE if is_shift else Question.TOO_MUCH)
    if not isinstance(node.op, ast.Add | ast.Mult) or site.clues.may_be(left, {"list", "tuple", "text"}):
        yield site.swap(left, right, 2.8)
    yield from _regrouped(site, node)


def _regrouped(site: Site, node: ast.BinOp) -> Iterator[Edit]:
    """Do an operation before its neighbour instead of after it, which adds or removes brackets."""
    atom, outer = site.outline.atom, operator_between(site, node.left, node.right)[1]
    if isinstance(inner := node.left, ast.BinOp):
        operator = operator_between(site, inner.left, inner.right)[1]
        text = f"{atom(inner.left)} {operator} ({atom(inner.right)} {outer} {atom(node.right)})"
        yield site.put_operation(node, text, 3.0, Question.BRACKETS)
        if isinstance(inner.op, SUMS) and isinstance(node.op, PRODUCTS):
            text = f"{atom(inner.left)} {outer} {atom(node.right)} {operator} {atom(inner.right)}"
            yield site.put_operation(node, text, 4.0, Question.BRACKETS)
    if isinstance(inner := node.right, ast.BinOp):
        operator = operator_between(site, inner.left, inner.right)[1]
        text = f"({atom(node.left)} {outer} {atom(inner.left)}) {operator} {atom(inner.right)}"
        yield site.put_operation(node, text, 3.0, Question.BRACKETS)
    first, end = node.right, site.outline.span(node)[1]
    while isinstance(first, ast.BinOp) and isinstance(first.op, PRODUCTS):
        first = first.left
    if first is not node.right and isinstance(node.op, SUMS):
        rest = site.outline.text[site.outline.span(first)[1] : end]
        yield site.put_operation(
            node, f"({site.outline.source(node.left)} {outer} {atom(first)}){rest}", 3.1, Question.BRACKETS
        )
    if isinstance(call := node.left, ast.Call) and len(call.args) == 1 and not call.keywords:
        text = f"{atom(call.func)}({site.outline.source(call.args[0])} {outer} {atom(node.right)})"
        yield site.put(node, text, 3.5, Question.BRACKETS)


def _joined(site: Site, node: ast.BoolOp) -> Iterator[Edit]:
    word = " and " if isinstance(node.op, ast.And) else " or "
    for dropped in node.values:
        kept = [value for value in node.values if value is not dropped]
        texts = [
            site.outline.atom(each) if isinstance(each, ast.BoolOp) else site.outline.source(each) for each in kept
        ]
        yield site.put(node, word.join(texts), 3.2, Question.CONDITION)._replace(focus=site.outline.span(dropped))
    if site.has_crashed:
        yield site.swap(node.values[0], node.values[-1], 3.0)


def _comparison(site: Site, node: ast.Compare) -> Iterator[Edit]:
    outline, clues = site.outline, site.clues
    for left, right in itertools.pairwise([node.left, *node.comparators]):
        span, operator = operator_between(site, left, right)
        for rank, other in enumerate(COMPARISONS.get(operator, [])):
            text = _spaced(other, outline.text, span)
            if rank == 0 and operator[0] in "<>":
                yield site.splice(span, text, 1.5, Question.EQUALITY, (outline.span(left)[0], outline.span(right)[1]))
            else:
                yield site.splice(span, text, 1.8 + 0.4 * rank, Question.COMPARISON)
    left, right = node.left, node.comparators[0]
    if len(node.ops) > 1:
        yield from _halves(site, node)
        return
    if isinstance(node.ops[0], ast.In | ast.NotIn):
        yield site.swap(left, right, 3.5)
    elif clues.may_be(left, SEQUENCES) and clues.may_be(right, SEQUENCES):
        for index in 0, 1, -1:
            splices = tuple((*outline.span(side), f"{outline.atom(side)}[{index}]") for side in (left, right))
            yield Edit(splices, 3.5, Question.COMPARED, outline.span(node))
            span, operator = operator_between(site, left, right)
            if operator in OPPOSITES:
                yield Edit(
                    (splices[0], (*span, OPPOSITES[operator]), splices[1]), 4.5, Question.COMPARED, outline.span(node)
                )
    if isinstance(node.ops[0], ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        operator = "==" if isinstance(node.ops[0], ast.Eq | ast.Is) else "!="
        if outline.source(right).replace(" ", "") in ("[]", "()", "{}", "''", '""', "None", "False", "0"):
            cost = 1.5 if clues.empty else 4.0
            yield site.put(node, f"len({outline.source(left)}) {operator} 0", cost, Question.CONDITION)
        membership = "in" if operator == "==" else "not in"
        for name, side in itertools.product(clues.having(site.variables_for(node), {"list", "set"}), (left, right)):
            if not isinstance(side, ast.Constant) and outline.source(side) != name:
                yield site.put(node, f"{outline.atom(side)} {membership} {name}", 4.5, Question.COMPARED)
        if clues.may_be(left, {"float"}) and clues.may_be(right, {"float", "int"}):
            difference = f"abs({outline.source(left)} - {outline.atom(right)})"
            yield site.put(node, f"{difference} {'<' if operator == '==' else '>'} 1e-9", 4.5, Question.COMPARISON)


def _spaced(operator: str, text: str, span: Span) -> str:
    """Put spaces around an operator that is a word, where the text at that span has none."""
    if not operator[0].isalpha():
        return operator
    before = "" if text[span[0] - 1].isspace() else " "
    after = "" if text[span[1]].isspace() else " "
    return before + operator + after


def _halves(site: Site, node: ast.Compare) -> Iterator[Edit]:
    """Keep one end of a chain of comparisons."""
    sides = [node.left, *node.comparators]
    for first, last in (sides[0], sides[-2]), (sides[1], sides[-1]):
        text = site.outline.text[site.outline.span(first)[0] : site.outline.span(last)[1]]
        yield site.put(node, text, 3.8, Question.CONDITION)


def _is_condition(site: Site, node: ast.expr) -> bool:
    parent = site.outline.parents[node]
    if isinstance(parent, ast.comprehension):
        return node in parent.ifs
    is_answer = isinstance(parent, ast.Return | ast.Assign) and isinstance(node, ast.Compare | ast.BoolOp)
    return is_answer or isinstance(parent, ast.BoolOp) or node is getattr(parent, "test", None)


def _condition(site: Site, node: ast.expr) -> Iterator[Edit]:
    outline, clues = site.outline, site.clues
    text = outline.atom(node) if isinstance(node, ast.BoolOp | ast.IfExp) else outline.source(node)
    if not isinstance(node, ast.Compare | ast.UnaryOp):
        yield site.put(node, f"not {text}", 2.4, Question.CONDITION)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get" and node.args:
        yield site.put(
            node, f"{outline.atom(node.args[0])} in {outline.atom(node.func.value)}", 2.5, Question.CONDITION
        )
    if isinstance(node, ast.Name):
        for test in "is None", "is not None", "> 0":
            yield site.put(node, f"{text} {test}", 4.0, Question.CONDITION)
    if isinstance(outline.parents[node], ast.BoolOp):
        return
    variables = site.variables_for(node)
    for name in clues.having(variables, {"bool"}):
        for form in "{} and {}", "{} or {}", "{} and not {}":
            yield site.put(node, form.format(text, name), 4.5, Question.CONDITION)
    if clues.empty:
        for name in clues.having(variables, COLLECTIONS):
            yield site.put(node, f"len({name}) == 0 or {text}", 3.2, Question.EMPTY, name)
            yield site.put(node, f"len({name}) > 0 and {text}", 3.6, Question.EMPTY, name)
    if site.has_crashed and clues.exception == "IndexError":
        for part in ast.walk(node):
            if isinstance(part, ast.Subscript) and not isinstance(part.slice, ast.Slice | ast.Constant | ast.Tuple):
                bound = f"{outline.source(part.slice)} < len({outline.source(part.value)})"
                edit = site.put(node, f"{bound} and {text}", 4.0, Question.PAST_THE_END, outline.source(part.value))
                yield edit._replace(focus=outline.span(part))
