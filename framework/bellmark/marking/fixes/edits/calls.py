"""Edits of calls, attributes, subscripts and what a loop goes through."""

import ast
import difflib
import itertools
from collections.abc import Iterator

import numpy as np

from bellmark.marking.fixes.edits.clues import COLLECTIONS, NUMBERS
from bellmark.marking.fixes.edits.edit import Edit, Question
from bellmark.marking.fixes.edits.operators import operator_between
from bellmark.marking.fixes.edits.site import Site

# Functions and methods that are mistaken for one another. A comma ends each family.
FAMILIES = """
    max min sum len, max min sum mean argmax argmin prod, maximum minimum, any all, zeros ones empty,
    zeros_like ones_like, sum cumsum, prod cumprod, append extend add update, remove pop discard, pop popleft,
    append appendleft, index count find,
    find rfind, keys values items, list tuple set sorted, sorted reversed, sort reverse, int float round str bool,
    floor ceil round, lower upper title capitalize, strip lstrip rstrip, startswith endswith, split splitlines,
    isalpha isdigit isalnum isspace, islower isupper, log log2 log10 exp sqrt, sin cos tan, dot outer multiply,
    union intersection difference, range enumerate, mean median std var, copy deepcopy, array asarray, size ndim,
    hstack vstack column_stack, random randint integers, product combinations permutations, get setdefault, head tail,
    read readline readlines, add subtract, logical_and logical_or, argsort sort, eye ones zeros, solve lstsq
"""
RELATIVES: dict[str, list[str]] = {}
for _family in map(str.split, FAMILIES.split(",")):
    for _name in _family:
        RELATIVES.setdefault(_name, []).extend(other for other in _family if other != _name)
METHODS = sorted({name for kind in (list, dict, str, set, np.ndarray) for name in dir(kind) if name[0] != "_"})
AXES = ["axis=0", "axis=1", "axis=-1", "axis=2", "keepdims=True"]
ORDERINGS = ["reverse=True", "key=lambda item: item[0]", "key=lambda item: item[1]", "key=len"]
# The arguments that are often left out.
OPTIONS = dict.fromkeys(["sum", "max", "min", "mean", "argmax", "argmin", "prod", "any", "all", "cumsum"], AXES)
OPTIONS |= {"sort": ORDERINGS, "sorted": ORDERINGS, "enumerate": ["1"], "pop": ["0"], "get": ["0"], "round": ["2", "1"]}
OPTIONS |= dict.fromkeys(["zeros", "ones", "array", "zeros_like", "full"], ("dtype=float", "dtype=int"))  # type: ignore[arg-type]
OPTIONS |= {"max": [*AXES, *ORDERINGS[1:]], "min": [*AXES, *ORDERINGS[1:]]}
OPTIONS |= {"print": ['end=""', 'end=" "', 'sep=""']}
EXCEPTIONS = ("ValueError", "TypeError", "KeyError", "IndexError", "ZeroDivisionError")


def call_edits(site: Site, node: ast.expr) -> Iterator[Edit]:
    match node:
        case ast.Call():
            yield from _other_functions(site, node)
            yield from _arguments(site, node)
            yield from _unwrapped(site, node)
            yield from _removals(site, node)
            yield from _new_list_instead(site, node)
        case ast.Attribute():
            yield from _attribute(site, node)
        case ast.Subscript():
            yield from _subscript(site, node)
        case ast.Tuple(items) | ast.List(items) if len(items) <= 5:
            yield from (site.swap(*pair, 2.8) for pair in itertools.combinations(items, 2))
        case ast.DictComp(key, value):
            yield site.swap(key, value, 3.0)
    if node is getattr(site.outline.parents[node], "iter", None):
        yield from _iterable(site, node)


def exception_edits(site: Site, statement: ast.Raise) -> Iterator[Edit]:
    kind = statement.exc.func if isinstance(statement.exc, ast.Call) else statement.exc
    if isinstance(kind, ast.Name):
        yield from (site.put(kind, other, 2.0, Question.EXCEPTION) for other in EXCEPTIONS)


def called_name(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""


def _other_functions(site: Site, node: ast.Call) -> Iterator[Edit]:
    name, end = called_name(node), site.outline.span(node.func)[1]
    others = {other: 2.2 + 0.15 * rank for rank, other in reversed(list(enumerate(RELATIVES.get(name, []))))}
    if name in site.stock.functions:
        others |= dict.fromkeys(site.stock.functions, 3.0)
    if name == "set":
        others["dict.fromkeys"] = 4.0
    if site.has_crashed and site.clues.exception == "AttributeError" and name not in METHODS:
        others |= dict.fromkeys(difflib.get_close_matches(name, METHODS), 1.0) | {"append": 2.0}
    for other, cost in others.items():
        yield site.splice((end - len(name), end), other, cost, Question.FUNCTION)
    if site.has_crashed and site.clues.exception in ("TypeError", "AttributeError"):
        function, arguments = site.outline.source(node.func), ", ".join(map(site.outline.source, node.args))
        if arguments:
            yield site.put(node, f"{function}[{arguments}]", 3.0, Question.CALL)
        else:
            yield site.put(node, function, 3.0, Question.CALL)
        if isinstance(node.func, ast.Attribute):
            owner = site.outline.source(node.func.value)
            yield site.put(node, f"{name}({', '.join(filter(None, [owner, arguments]))})", 3.0, Question.CALL)


def _arguments(site: Site, node: ast.Call) -> Iterator[Edit]:
    outline, name = site.outline, called_name(node)
    yield from (site.swap(*pair, 2.5) for pair in itertools.combinations(node.args[:8], 2))
    given = [outline.source(part) for part in sorted([*node.args, *node.keywords], key=outline.span)]
    if any(isinstance(argument, ast.GeneratorExp) for argument in node.args):
        return

    def call_with(arguments: list[str], cost: float) -> Edit:
        question = Question.RANGE if name == "range" else Question.ARGUMENTS
        return site.put(node, f"{outline.atom(node.func)}({', '.join(arguments)})", cost, question)

    for position in range(len(given) if len(given) > 1 or name in OPTIONS else 0):
        yield call_with(given[:position] + given[position + 1 :], 3.0)
    yield from (call_with([*given, option], 3.5) for option in OPTIONS.get(name, ()))
    if name == "range" and len(given) == 1:
        starts = [
            "1",
            *(f"{each}{more}" for each in site.clues.having(site.variables, {"int"}) for more in ("", " + 1")),
        ]
        yield from (call_with([start, *given], 3.2 if start == "1" else 4.2) for start in starts)
        yield call_with(["1", f"{given[0]} + 1"], 3.5)
    elif name == "range" and len(given) == 2:
        yield call_with([*given, "-1"], 3.5)
    elif name == "append" and isinstance(node.func, ast.Attribute) and given:
        yield site.put(node, f"{outline.atom(node.func.value)}.insert(0, {given[0]})", 4.0, Question.FUNCTION)
    elif name == "insert" and isinstance(node.func, ast.Attribute) and given:
        yield site.put(node, f"{outline.atom(node.func.value)}.append({given[-1]})", 3.5, Question.FUNCTION)
    if site.has_crashed and site.clues.exception == "TypeError":
        for position, variable in itertools.product(range(len(given) + 1), site.variables):
            yield call_with([*given[:position], variable, *given[position:]], 4.5)


def _unwrapped(site: Site, node: ast.Call) -> Iterator[Edit]:
    """Remove a call, or apply it to another part of the expression."""
    outline, name = site.outline, called_name(node)
    if isinstance(outline.parents[node], ast.Expr):
        return
    if isinstance(node.func, ast.Attribute) and outline.source(node.func.value) not in ("np", "math"):
        yield site.put_node(node, node.func.value, 3.5, Question.TOO_MUCH)
    for argument in node.args[:2]:
        if not isinstance(argument, ast.Starred):
            yield site.put_node(node, argument, 3.2 if len(node.args) == 1 else 4.5, Question.TOO_MUCH)
    if len(node.args) != 1:
        return
    (inner,) = node.args
    if name in ("list", "tuple"):
        yield site.put(node, f"[{outline.source(inner)}]", 3.0, Question.TYPE)
    if isinstance(inner, ast.Call) and isinstance(node.func, ast.Name) and isinstance(inner.func, ast.Name):
        yield site.swap(node.func, inner.func, 3.0)
    if isinstance(inner, ast.BinOp):
        operator = operator_between(site, inner.left, inner.right)[1]
        text = f"{outline.atom(node.func)}({outline.source(inner.left)}) {operator} {outline.atom(inner.right)}"
        yield site.put_operation(node, text, 3.5, Question.BRACKETS)


def _removals(site: Site, node: ast.Call) -> Iterator[Edit]:
    """Mend `remove`, which returns None and takes out the first match, and `pop`, which needs an index."""
    if not isinstance(node.func, ast.Attribute) or len(node.args) != 1:
        return
    owner = site.outline.atom(node.func.value)
    if node.func.attr == "remove" and not isinstance(site.outline.parents[node], ast.Expr):
        yield site.put(node, _all_but(owner, site.outline.source(node.args[0])), 2.5, Question.RETURNED)
    elif node.func.attr == "remove" and site.clues.may_be(node.func.value, {"list"}):
        yield site.put(node, _pop_last(owner, site.outline.source(node.args[0])), 3.0, Question.OCCURRENCE)
    if node.func.attr == "pop":
        yield from (site.put(node.args[0], f"{owner}.index({name})", 4.0, Question.PART) for name in site.variables)


def _new_list_instead(site: Site, node: ast.Call) -> Iterator[Edit]:
    """Build a new list where a method changes one in place, if its result is used or an argument has changed."""
    if not isinstance(node.func, ast.Attribute):
        return
    outline = site.outline
    owner = outline.atom(node.func.value)
    arguments = [outline.source(part) for part in (*node.args, *node.keywords)]
    match node.func.attr, arguments:
        case "reverse", []:
            text = f"{owner}[::-1]"
        case "sort", _:
            text = f"sorted({', '.join([owner, *arguments])})"
        case "append", [item]:
            text = f"{owner} + [{item}]"
        case _:
            return
    if not isinstance(outline.parents[node], ast.Expr):
        yield site.put_operation(node, text, 0.9, Question.RETURNED)
    elif site.clues.changed and isinstance(node.func.value, ast.Name):
        yield site.put(node, f"{owner} = {text}", 2.0, Question.CHANGED, owner)


def _pop_last(items: str, unwanted: str) -> str:
    return f"{items}.pop(-1 - {items}[::-1].index({unwanted}))"


def _all_but(items: str, unwanted: str) -> str:
    return f"[other for other in {items} if other != {unwanted}]"


def _attribute(site: Site, node: ast.Attribute) -> Iterator[Edit]:
    parent, end = site.outline.parents[node], site.outline.span(node)[1]
    if isinstance(parent, ast.Call) and node is parent.func:
        return
    if node.attr in METHODS or node.attr in site.stock.functions:
        yield site.put(node, f"{site.outline.source(node)}()", 1.5, Question.CALL)
    for other in RELATIVES.get(node.attr, []):
        yield site.splice((end - len(node.attr), end), other, 3.0, Question.PART)
    if not isinstance(node.value, ast.Name) or node.value.id in site.outline.variables:
        yield site.put_node(node, node.value, 3.2, Question.TOO_MUCH)


def _subscript(site: Site, node: ast.Subscript) -> Iterator[Edit]:
    outline, index = site.outline, node.slice
    owner, inside = outline.atom(node.value), outline.source(index)
    yield site.put_node(node, node.value, 3.0, Question.PART)
    if site.has_crashed and site.clues.exception == "TypeError":
        yield site.put(node, f"{owner}({inside})", 2.0 if isinstance(node.value, ast.Attribute) else 4.0, Question.CALL)
    if isinstance(node.value, ast.Subscript):
        yield site.swap(node.value.slice, index, 2.8)
    if isinstance(index, ast.Tuple):
        yield from (site.put_node(index, item, 4.0, Question.PART) for item in index.elts)
        for item, method in itertools.product(index.elts[:1], ("max", "sum")):
            yield site.put(node, f"{owner}[{outline.source(item)}].{method}()", 4.8, Question.PART)
    elif isinstance(index, ast.Slice):
        yield from _slice(site, index)
        if isinstance(outline.parents[node], ast.Call) and site.clues.may_be(node.value, {"list"}):
            for unwanted in [f"{owner}[0]", *(name for name in site.variables if name != owner)]:
                yield site.put(node, _all_but(owner, unwanted), 4.5, Question.RANGE)
    else:
        yield site.put_node(node, index, 3.5, Question.PART)
        yield from (site.put(index, text, 4.8, Question.PART) for text in (f":{inside}", f"{inside}:"))
        if site.clues.may_be(node.value, {"dict"}) and isinstance(node.ctx, ast.Load):
            yield site.put(node, f"{owner}.get({inside}, 0)", 4.0, Question.PART)
    if not isinstance(index, ast.Tuple) and "array" in site.clues.sorts_of(node.value):
        yield site.put(index, f":, {inside}", 3.5, Question.PART)
        for name in site.clues.having(site.variables, {"int"}):
            yield from (
                site.put(index, text, 4.5, Question.PART) for text in (f"{inside}, {name}", f"{name}, {inside}")
            )


def _slice(site: Site, node: ast.Slice) -> Iterator[Edit]:
    lower, upper, step = (site.outline.source(part) if part else "" for part in (node.lower, node.upper, node.step))
    ending = f":{step}" if step else ""
    bounds = ["", "1", "-1", *site.clues.having(site.variables, {"int"})]
    texts = {f"{bound}:{upper}{ending}": 3.8 for bound in bounds} | {
        f"{lower}:{bound}{ending}": 3.8 for bound in bounds
    }
    texts |= {f"{upper}:{lower}{ending}": 3.0, f"{lower}:{upper}": 3.0, lower or upper or "0": 4.0}
    yield from (site.put(node, text, cost, Question.RANGE) for text, cost in texts.items())


def _iterable(site: Site, node: ast.expr) -> Iterator[Edit]:
    text, clues = site.outline.source(node), site.clues
    if clues.may_be(node, NUMBERS):
        yield site.put(node, f"range({text})", 2.0, Question.RANGE)
    if called_name(node) != "range" and clues.may_be(node, COLLECTIONS):
        yield site.put(node, f"range(len({text}))", 3.0, Question.RANGE)
        yield site.put(node, f"enumerate({text})", 3.5, Question.RANGE)
    yield site.put(node, f"reversed({text})", 4.0, Question.DIRECTION)
    for name in clues.having(site.variables, COLLECTIONS):
        yield site.put(node, name, 3.8, Question.VARIABLE if isinstance(node, ast.Name) else Question.RANGE)
        yield site.put(node, f"range(len({name}))", 3.8, Question.RANGE)
