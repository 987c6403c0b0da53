"""Edits that put another value in an expression's place, or make more of it."""

import ast
import builtins
import difflib
import sys
from collections.abc import Iterator

from bellmark.marking.fixes.edits.clues import ARITHMETIC, COLLECTIONS, NUMBERS, SEQUENCES, are_alike, variable_name
from bellmark.marking.fixes.edits.edit import Edit, Question
from bellmark.marking.fixes.edits.outline import expressions_of, is_docstring
from bellmark.marking.fixes.edits.site import Site

EMPTIES = ("[]", "()", "{}", "set()", "0", '""')
CUSTOMARY_IMPORTS = {"np": "numpy as np", "pd": "pandas as pd"}
BUILTINS = [name for name in vars(builtins) if not name.startswith("_")]
CONSTANTS = ["True", "False", "None"]
# Each is a way to turn a value into another, with its cost.
CONVERSIONS = {"list({})": 4.5, "tuple({})": 5.0, "len({})": 4.0, "sum({})": 5.5, "max({})": 5.5, "min({})": 5.5}
CONVERSIONS |= {"sorted({})": 5.5, "set({})": 6.0}
ARRAY_METHODS = {".max()": 4.5, ".sum()": 4.5, ".T": 4.5, ".min()": 6.0, ".argmax()": 5.5, ".mean()": 6.0}
ARRAY_METHODS |= {".all()": 5.5, ".any()": 5.5, "[:, None]": 5.5, "[..., None]": 6.0}


def value_edits(site: Site, node: ast.expr) -> Iterator[Edit]:
    parent = site.outline.parents[node]
    is_self = isinstance(node, ast.Name) and node.id == "self"
    is_called = isinstance(parent, ast.Call) and node is parent.func
    if is_self or isinstance(node, ast.Slice | ast.Starred | ast.FormattedValue) or isinstance(parent, ast.JoinedStr):
        return
    if name := variable_name(node):
        yield from _other_variables(site, node, name, is_called)
    is_module = bool(name) and isinstance(parent, ast.Attribute) and name not in site.outline.variables
    is_stored = not isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    if is_stored and site.clues.may_be(node, SEQUENCES) and isinstance(node, ast.Name):
        indices = site.clues.having(site.variables, {"int"})
        yield from (site.put(node, f"{name}[{index}]", 5.5, Question.PART) for index in indices)
    if is_called or is_module or is_stored or isinstance(parent, ast.Expr):
        return
    if isinstance(node, ast.Constant):
        yield from _other_constants(site, node)
    yield from _substitutes(site, node)
    yield from _containers(site, node)
    if not isinstance(node, ast.Constant) and site.clues.may_be(node, ARITHMETIC):
        yield from _arithmetic(site, node)
    if not isinstance(node, ast.Constant) and site.clues.may_be(node, COLLECTIONS):
        yield from _parts(site, node)
        yield from _conversions(site, node)


def _other_variables(site: Site, node: ast.expr, name: str, is_called: bool) -> Iterator[Edit]:
    if name == site.clues.undefined and site.has_crashed:
        yield from _for_undefined(site, node, name, is_called)
    elif name in site.outline.variables or name == "_":
        is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
        sorts = site.clues.sorts_of(node)
        for other in site.variables_for(node):
            if other != name:
                cost = 2.0 if are_alike(sorts, site.clues.sorts.get(other, set())) else 4.0
                if is_stored:  # assigning to a parameter is seldom what was meant
                    cost += 2.0 if other in site.parameters else 0.7
                cost -= 0.4 if _is_akin(name, other) else 0.0
                yield site.put(node, other, cost, Question.VARIABLE)
    elif name in BUILTINS and not is_called and _is_misused_builtin(site, node):
        yield from (site.put(node, other, 1.5, Question.VARIABLE) for other in site.variables_for(node))
    elif name.startswith("self.") and not is_called:
        yield from (site.put(node, other, 2.0, Question.VARIABLE) for other in site.variables)


def _is_misused_builtin(site: Site, node: ast.expr) -> bool:
    """Say whether a built-in name seems to stand for a variable. `list[0]` does so without raising anything."""
    return site.has_crashed or isinstance(site.outline.parents[node], ast.Subscript)


def _for_undefined(site: Site, node: ast.expr, name: str, is_called: bool) -> Iterator[Edit]:
    """Replace an undefined name, here or wherever it is read, or give it a value."""
    outline = site.outline
    statements = [each for each in outline.statements if outline.function_of(each) is outline.function_of(node)]
    uses = [part for each in statements for part in expressions_of(each) if variable_name(part) == name]
    # A variable that is assigned somewhere is no misspelling, so only this one use may be wrong.
    spans = [] if name in outline.variables else sorted(outline.span(use) for use in uses)
    is_owner = isinstance(outline.parents[node], ast.Attribute | ast.Subscript)
    known = site.stock.functions if is_called else site.variables_for(node)
    close = difflib.get_close_matches(name, [*known, *(BUILTINS if is_called else CONSTANTS)], 3, 0.6)
    for other in dict.fromkeys([*close, *known, *([] if is_called or is_owner else ["True", "False"])]):
        cost = -1.0 if other in close else 0.0
        yield site.put(node, other, cost + 0.5 if len(spans) > 1 else cost, Question.UNDEFINED)
        if len(spans) > 1:
            yield Edit(tuple((*span, other) for span in spans), cost, Question.UNDEFINED, outline.span(node))
    if is_called:
        owners = [*site.variables, "math", "np", "self"]
        yield from (site.put(node, f"{owner}.{name}", 1.0, Question.UNDEFINED) for owner in owners)
    yield from _definitions(site, node, name)


def _definitions(site: Site, node: ast.expr, name: str) -> Iterator[Edit]:
    """Give an undefined name a value at the start of its function, or of a loop around it."""
    outline = site.outline
    function = outline.function_of(node)
    body = [each for each in (function.body if function else outline.tree.body) if each.lineno <= node.lineno]
    written = [each for each in body if not is_docstring(each)]
    lines = {f"{name} = {empty}": 2.0 for empty in EMPTIES}
    parameters = site.parameters
    lines |= {f"{name} = len({each})": 2.0 for each in site.clues.having(parameters, COLLECTIONS)}
    if outline.reads[name] > 1:
        lines |= {f"{name} = {each}": 1.5 for each in parameters}
    if name in sys.stdlib_module_names or name in CUSTOMARY_IMPORTS:
        lines[f"import {CUSTOMARY_IMPORTS.get(name, name)}"] = -1.0
    for before in dict.fromkeys([*written[:1], *body[-1:], *outline.loops_around(node)]):
        if (indent := outline.indent_of(before)) is not None:
            at = outline.offset(before.lineno)
            for line, cost in lines.items():
                yield site.splice((at, at), f"{indent}{line}\n", cost, Question.UNDEFINED, outline.span(node))


def _other_constants(site: Site, node: ast.Constant) -> Iterator[Edit]:
    value = node.value
    others: dict[str, float] = {}
    if isinstance(value, bool):
        others = {str(not value): 1.5}
    elif isinstance(value, int) and abs(value) < 10**9:
        others = {"0": 2.6, "1": 2.6, "-1": 3.2, "2": 3.6, str(value + 1): 2.2, str(value - 1): 2.2}
        others |= {"0.5": 5.5, str(value * 10): 5.0, str(value * 100): 5.5, str(value // 10): 5.0, "None": 6.0}
    elif isinstance(value, float):
        others = {"0.0": 2.4, "1.0": 2.4, "0.5": 3.0, "2.0": 3.6, "-1.0": 4.0, repr(-value): 4.0}
        others |= {f"{value * factor:.6g}": 3.4 for factor in (10, 0.1, 100, 0.01)}
        others |= {"1e-9": 2.6, "1e-6": 2.8, "1e-12": 3.0} if 0 < value < 1 else {}
    elif isinstance(value, str):
        texts = value.lower(), value.upper(), value.capitalize(), value.strip(), f"{value} ", f" {value}", "", " "
        others = {repr(text): 4.0 for text in texts if text != value}
    elif value is None:
        others = dict.fromkeys(EMPTIES, 3.5) | {"False": 3.5, "True": 4.0}
    if isinstance(site.outline.parents[node], ast.Assign) and type(value) in (int, float):
        others |= {'float("inf")': 4.0, 'float("-inf")': 3.5, "[]": 5.5}
    for text, other in site.stock.constants.items():
        if type(other) is type(value):
            others.setdefault(text, 3.2)
    for text, cost in others.items():
        put = site.put_operation if text.startswith("-") else site.put
        yield put(node, text, cost, Question.VALUE)


def _substitutes(site: Site, node: ast.expr) -> Iterator[Edit]:
    """Put a variable, a length, a simple constant or an expression from elsewhere in the code."""
    clues, sorts, own = site.clues, site.clues.sorts_of(node), site.outline.source(node)
    if isinstance(site.outline.parents[node], ast.Attribute) and not isinstance(node, ast.Name):
        return
    is_answer = isinstance(site.outline.parents[node], ast.Return)
    is_literal = isinstance(node, ast.Constant) or own in EMPTIES
    is_free = is_answer or sorts == {"none"}
    base = 3.0 if is_literal else 3.8 if variable_name(node) else 4.8
    question = Question.VALUE if is_literal or variable_name(node) else Question.EXPRESSION
    variables = site.variables_for(node)
    if not variable_name(node):
        for name in variables:
            if is_free or are_alike(sorts, clues.sorts.get(name, set())):
                yield site.put(node, name, base + 0.5, question)
    if is_free or clues.may_be(node, NUMBERS):
        yield from (
            site.put(node, f"len({name})", base if is_answer else base + 1, question)
            for name in clues.having(variables, COLLECTIONS)
        )
        yield from (site.put(node, text, base + 1.2, question) for text in ("0", "1"))
    if is_answer or isinstance(site.outline.parents[node], ast.Assign):
        yield from (
            site.put(node, text, base + 0.5, question)
            for text in ("[]", "()", "{}")
            if is_free or clues.may_be(node, COLLECTIONS)
        )
    if is_literal and isinstance(site.outline.parents[node], ast.Assign):
        yield from (site.put(node, f"{name}[0]", 4.0, question) for name in clues.having(variables, SEQUENCES))
    for text, other in site.stock.expressions.items():
        if text != own and own not in text and text not in own and are_alike(sorts, clues.sorts_of(other)):
            yield site.put_node(node, other, 5.0 if type(other) is type(node) or is_free else 6.0, question)


def _containers(site: Site, node: ast.expr) -> Iterator[Edit]:
    """Put a value in a list or tuple, or take it out of one."""
    parent, text = site.outline.parents[node], site.outline.source(node)
    is_added = isinstance(getattr(parent, "op", None), ast.Add)
    if is_added or isinstance(parent, ast.Return | ast.Assign):
        partner = getattr(parent, "target", None) or getattr(parent, "left", node)
        partner = getattr(parent, "right", node) if partner is node else partner
        if not is_added or site.clues.may_be(partner, {"list", "tuple"}):
            yield site.put(node, f"[{text}]", 3.0 if is_added else 5.0, Question.TYPE)
            yield site.put(node, f"({text},)", 3.5 if is_added else 6.0, Question.TYPE)
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        inside = ", ".join(map(site.outline.source, node.elts))
        yield site.put(node, f"[{inside}]", 3.0, Question.TYPE)
        yield site.put(node, f"({inside},)" if len(node.elts) == 1 else f"({inside})", 4.0, Question.TYPE)
        if len(node.elts) == 1:
            yield site.put_node(node, node.elts[0], 3.2, Question.TYPE)
            yield site.put(node, "[]" if isinstance(node, ast.List) else "()", 2.8, Question.VALUE)
    if text in EMPTIES[:4]:
        yield from (site.put(node, other, 4.0, Question.TYPE) for other in EMPTIES)


def _arithmetic(site: Site, node: ast.expr) -> Iterator[Edit]:
    """Add a term, a factor or a sign to a number."""
    outline, clues = site.outline, site.clues
    text, atom, parent = outline.source(node), outline.atom(node), outline.parents[node]
    term = text if isinstance(node, ast.BinOp) else atom
    sorts = clues.sorts_of(node)
    # Adding to a part of a sum is adding to the whole.
    is_in_sum = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add | ast.Sub)
    is_whole_number = not sorts or "int" in sorts
    if not is_in_sum:
        for sign in "+-":
            question = Question.OFF_BY_ONE if is_whole_number else Question.INCOMPLETE
            yield site.put_operation(node, f"{term} {sign} 1", 2.8 if "int" in sorts else 4.2, question)
    is_index = isinstance(parent, ast.Subscript | ast.Slice)
    # The remaining edits are seldom wanted for a whole number or an index.
    rarity = (1.5 if sorts == {"int"} else 0.0) + (1.0 if is_index else 0.0)
    yield site.put_operation(node, f"-{atom}", 4.2 + rarity, Question.INCOMPLETE)
    yield site.put_operation(node, f"1 - {atom}", 4.2 + rarity, Question.INCOMPLETE)
    yield site.put(node, f"abs({text})", (3.4 if isinstance(node, ast.BinOp) else 5.0) + rarity, Question.INCOMPLETE)
    for ending in " ** 2", " * 2", " / 2":
        yield site.put_operation(node, atom + ending, 5.5 + rarity, Question.INCOMPLETE)
    if not sorts or sorts & {"float", "text"}:
        yield site.put(node, f"int({text})", 5.0, Question.TYPE)
    yield from _arithmetic_with_variables(site, node, rarity, is_in_sum)


def _arithmetic_with_variables(site: Site, node: ast.expr, rarity: float, is_in_sum: bool) -> Iterator[Edit]:
    outline, clues = site.outline, site.clues
    text, atom, parent = outline.source(node), outline.atom(node), outline.parents[node]
    term = text if isinstance(node, ast.BinOp) else atom
    sorts, variables = clues.sorts_of(node), site.variables_for(node)
    is_in_product = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Mult)
    for name in clues.having(variables, ARITHMETIC):
        if not is_in_product:
            yield site.put_operation(node, f"{name} * {atom}", 5.2 + rarity, Question.INCOMPLETE)
            yield site.put_operation(node, f"{atom} / {name}", 6.0 + rarity, Question.INCOMPLETE)
        if not is_in_product and "float" in clues.sorts.get(name, ()):
            yield site.put_operation(node, f"(1 - {name}) * {atom}", 5.8 + rarity, Question.INCOMPLETE)
        if not is_in_sum:
            yield site.put_operation(node, f"{term} + {name}", 5.8, Question.INCOMPLETE)
            yield site.put_operation(node, f"{term} - {name}", 6.0, Question.INCOMPLETE)
        if sorts != {"int"} and "int" in clues.sorts.get(name, ()):
            yield site.put_operation(node, f"{atom} ** {name}", 6.5, Question.INCOMPLETE)
    for name in filter(site.is_unused, clues.having(variables, {"bool"})):
        yield site.put(node, f"(0 if {name} else {text})", 5.0, Question.INCOMPLETE)
    if isinstance(parent, ast.Return | ast.Assign) and sorts != {"int"}:
        for name in clues.having(variables, COLLECTIONS):
            yield site.put(node, f"{atom} / len({name})", 6.2, Question.INCOMPLETE)
            yield site.put(node, f"{atom} / sum({name})", 6.5, Question.INCOMPLETE)
        yield site.put(node, f"{atom} / {atom}.sum()", 5.5, Question.INCOMPLETE)


def _parts(site: Site, node: ast.expr) -> Iterator[Edit]:
    """Take an item or a slice of a collection, or a copy."""
    atom, parent = site.outline.atom(node), site.outline.parents[node]
    if isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.Set) or _is_call_of(parent, "len"):
        return
    yield from (site.put(node, f"{atom}[{index}]", 4.2, Question.PART) for index in (0, 1, -1))
    for name in site.clues.having(site.variables_for(node), {"int"}):
        yield site.put(node, f"{atom}[{name}]", 4.5, Question.PART)
        if not isinstance(parent, ast.Subscript):
            yield from (site.put(node, atom + part, 6.0, Question.PART) for part in (f"[:{name}]", f"[{name}:]"))
    if isinstance(parent, ast.Subscript | ast.Attribute):
        return
    is_whole = isinstance(parent, ast.Return | ast.For | ast.comprehension)
    yield site.put(node, f"{atom}[::-1]", 3.8 if is_whole else 5.5, Question.DIRECTION)
    yield from (site.put(node, atom + part, 4.8, Question.RANGE) for part in ("[1:]", "[:-1]"))
    cost = 1.5 if site.clues.changed and isinstance(parent, ast.Assign) else 4.0
    yield site.put(node, f"{atom}.copy()", cost, Question.COPY)


def _conversions(site: Site, node: ast.expr) -> Iterator[Edit]:
    """Pass a collection to a built-in function, or call one of its methods."""
    outline, clues = site.outline, site.clues
    text, atom, parent = outline.source(node), outline.atom(node), outline.parents[node]
    sorts = clues.sorts_of(node)
    if isinstance(parent, ast.Subscript) or isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.Set):
        return
    yield from (site.put(node, form.format(text), cost, Question.TYPE) for form, cost in CONVERSIONS.items())
    if "array" in sorts or (not sorts and any("array" in each for each in clues.sorts.values())):
        yield from (site.put(node, atom + method, cost, Question.INCOMPLETE) for method, cost in ARRAY_METHODS.items())
    if "dict" in sorts:
        yield from (site.put(node, f"{atom}.{view}()", 3.5, Question.PART) for view in ("items", "values"))
    if "text" in sorts or (not sorts and any("text" in each for each in clues.sorts.values())):
        methods = "lower", "upper", "strip", "split"
        yield from (site.put(node, f"{atom}.{method}()", 4.5, Question.INCOMPLETE) for method in methods)
        yield from (site.put(node, f"{kind}({text})", 4.5, Question.TYPE) for kind in ("int", "float"))


def _is_call_of(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name


def _is_akin(name: str, other: str) -> bool:
    """Say whether two names are easily confused, as `state` and `next_state` are."""
    return min(len(name), len(other)) > 2 and (name in other or other in name or name[:3] == other[:3])
