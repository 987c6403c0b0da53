"""Edits that turn a statement into another, or remove it."""

import ast
from collections.abc import Iterator

from bellmark.marking.fixes.edits.calls import called_name, exception_edits
from bellmark.marking.fixes.edits.edit import Edit, Question
from bellmark.marking.fixes.edits.operators import ARITHMETIC, operator_between
from bellmark.marking.fixes.edits.outline import blocks, last_line
from bellmark.marking.fixes.edits.questions import resized_in
from bellmark.marking.fixes.edits.site import Site
from bellmark.parsing.names import DEFINITIONS

# These methods change their object, and return None.
IN_PLACE = {"append", "extend", "insert", "remove", "sort", "reverse", "add", "update", "clear", "discard"}


def statement_edits(site: Site) -> Iterator[Edit]:
    match statement := site.statement:
        case ast.Assign([target], value):
            yield from _assignment(site, target, value)
        case ast.AugAssign():
            yield from _update(site, statement)
        case ast.Expr(value):
            yield from _unused_result(site, value)
        case ast.Return():
            yield from _return(site, statement)
        case ast.Raise():
            yield from exception_edits(site, statement)
        case ast.If() | ast.While():
            yield from _branches(site, statement)
        case ast.For():
            yield from _loop(site, statement)
    if isinstance(statement, ast.Break | ast.Continue | ast.Pass | ast.Return) and site.outline.loops_around(statement):
        cost = 4.0 if isinstance(statement, ast.Return) else 2.2
        yield from (site.put(statement, word, cost, Question.KEYWORD) for word in ("break", "continue"))
    if isinstance(statement, ast.Break) and site.outline.function_of(statement):
        yield from (site.put(statement, f"return {name}", 3.0, Question.KEYWORD) for name in site.variables)
    if not isinstance(statement, (*DEFINITIONS, ast.Pass)):
        yield from _removal(site, statement)


def _assignment(site: Site, target: ast.expr, value: ast.expr) -> Iterator[Edit]:
    span, _ = operator_between(site, target, value)
    if not isinstance(target, ast.Tuple):
        for operator, cost in ("+=", 2.5), ("*=", 3.2), ("-=", 3.8):
            yield site.splice(span, operator, cost, Question.OPERATOR)
    if isinstance(value, ast.Name | ast.Subscript | ast.Attribute):
        yield site.swap(target, value, 3.2)
    if called_name(value) in IN_PLACE:
        yield site.put(site.statement, site.outline.source(value), 1.0, Question.RETURNED)._replace(
            focus=site.outline.span(value)
        )
    if site.clues.may_be(target, {"list"}) and isinstance(target, ast.Name):
        text = site.outline.source(value)
        yield site.put(site.statement, f"{target.id}.append({text})", 4.5, Question.IN_PLACE)
        yield site.put(target, f"{target.id}[:]", 4.5, Question.IN_PLACE)
    if site.clues.returns_none and site.statement is site.outline.block_of(site.statement)[-1]:
        yield site.put(site.statement, f"return {site.outline.source(value)}", 4.0, Question.RESULT)


def _update(site: Site, node: ast.AugAssign) -> Iterator[Edit]:
    span, operator = operator_between(site, node.target, node.value)
    target, value, plain = site.outline.source(node.target), site.outline.atom(node.value), operator[:-1]
    yield site.splice(span, "=", 2.5, Question.OPERATOR)
    for rank, other in enumerate(ARITHMETIC.get(plain, [])):
        yield site.splice(span, f"{other}=", 2.0 + 0.4 * rank, Question.OPERATOR)
    yield site.splice(span, f"= {target} {plain}", 1.5 if site.clues.changed else 4.0, Question.IN_PLACE)
    if site.clues.may_be(node.target, {"list", "tuple", "text"}):
        yield site.put(node, f"{target} = {value} {plain} {target}", 4.2, Question.ORDER)


def _unused_result(site: Site, value: ast.expr) -> Iterator[Edit]:
    """Return or store a value that is only computed or printed."""
    outline, statement, name = site.outline, site.statement, called_name(value)
    text = outline.source(value)
    if isinstance(value, ast.Call) and name == "print":
        for argument in value.args if outline.function_of(statement) else ():
            cost = 1.0 if site.clues.returns_none else 4.0
            yield site.put(statement, f"return {outline.source(argument)}", cost, Question.RESULT)
        return
    if isinstance(value, ast.Compare | ast.BinOp):
        right = value.right if isinstance(value, ast.BinOp) else value.comparators[0]
        span, operator = operator_between(site, value.left, right)
        yield from (site.splice(span, other, 1.0, Question.RESULT) for other in ("=", f"{operator}="))
    if name not in IN_PLACE:
        yield site.put(statement, f"return {text}", 1.5 if site.clues.returns_none else 3.5, Question.RESULT)
        for variable in site.variables:
            yield site.put(statement, f"{variable} = {text}", 2.0 if variable in text else 3.5, Question.RESULT)
            yield site.put(statement, f"{variable} += {text}", 4.5, Question.RESULT)


def _return(site: Site, node: ast.Return) -> Iterator[Edit]:
    outline, value = site.outline, node.value
    if value is None:
        yield from (site.put(node, f"return {text}", 3.0, Question.VALUE) for text in answers(site))
        return
    if isinstance(value, ast.Call) and called_name(value) in IN_PLACE and isinstance(value.func, ast.Attribute):
        owner = value.args[0] if outline.source(value.func.value) == "list" and value.args else value.func.value
        if (indent := outline.indent_of(node)) is not None:
            text = f"{outline.source(value)}\n{indent}return {outline.source(owner)}"
            yield site.splice(outline.span(node), text, 1.0, Question.RETURNED, outline.span(value))
    yield site.put(node, outline.source(value), 4.5, Question.KEYWORD)
    if site.clues.prints_count:
        yield site.put(node, f"print({outline.source(value)})", 2.0, Question.KEYWORD)
    if isinstance(value, ast.Call) and called_name(value).endswith("Error"):
        yield site.put(node, f"raise {outline.source(value)}", 1.0, Question.KEYWORD)


def answers(site: Site) -> list[str]:
    """List what a function may have been meant to return."""
    outline = site.outline
    variables = outline.variables_at(site.statement, last_line(site.statement))
    returned = [each.value for each in outline.statements if isinstance(each, ast.Return) and each.value]
    lengths = [f"len({name})" for name in site.clues.having(variables, {"list", "tuple", "text", "dict", "set"})]
    return list(dict.fromkeys([*variables, *lengths, *map(outline.source, returned), "0", "False", "True", "-1", "[]"]))


def _branches(site: Site, node: ast.If | ast.While) -> Iterator[Edit]:
    outline, start = site.outline, site.outline.span(node)[0]
    word = "while" if isinstance(node, ast.While) else "elif" if outline.is_elif(node) else "if"
    for other in {"while": ["if"], "elif": ["if"], "if": ["elif", "while"]}[word]:
        yield site.splice((start, start + len(word)), other, 4.2 if other == "while" else 3.2, Question.KEYWORD)
    if word == "elif" and not node.orelse:
        yield site.splice(outline.head(node), "else", 3.5, Question.CONDITION, outline.span(node.test))
    if word == "elif":
        whole = outline.offset(node.lineno), outline.end_of(node.body[-1])
        yield site.splice(whole, "", 4.0, Question.NEEDLESS, outline.head(node))


def _loop(site: Site, node: ast.For) -> Iterator[Edit]:
    """Go through a copy of a list that the body changes, or stop a loop variable from hiding an earlier one."""
    outline = site.outline
    resized = resized_in(outline.source(node))
    if isinstance(node.iter, ast.Name) and resized:
        cost = 1.5 if node.iter.id in resized else 3.5
        yield site.put(node.iter, f"{node.iter.id}.copy()", cost, Question.ITERATED, node.iter.id)
    for target in ast.walk(node.target):
        if isinstance(target, ast.Name) and target.id in site.parameters:
            yield site.put(target, site.clues.undefined or "_", 1.0, Question.SHADOWED, target.id)


def _removal(site: Site, node: ast.stmt) -> Iterator[Edit]:
    outline = site.outline
    if outline.is_elif(node):
        return
    lines_in_blocks = last_line(node) - node.lineno if any(blocks(node)) else 0
    cost = 3.2 + 0.6 * lines_in_blocks
    if len(outline.block_of(node)) > 1 and outline.indent_of(node) is not None:
        whole = outline.offset(node.lineno), outline.end_of(node)
        yield site.splice(whole, "", cost, Question.NEEDLESS, outline.head(node))
    else:
        yield site.splice(outline.span(node), "pass", cost + 0.5, Question.NEEDLESS, outline.head(node))
