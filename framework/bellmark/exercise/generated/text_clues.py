"""Finds how a reference takes text apart: its separators, its keywords and its regular expressions."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bellmark.values.drawing.text.clues import Regex, Separator, TextClues
from bellmark.values.drawing.text.regexes import is_drawable

LONGEST_KEYWORD = 12
QUOTED = re.compile(r""""([^"]*)"|(?<!\w)'([^']*)'(?!\w)|`([^`]*)`""")
# Alternatives in prose, as in '"o" (a stone), "#" or "."' and 'N, S, E or W'.
ALTERNATIVE = r"""(?:"[^"]+"|'[^']+'|`[^`]+`|\b[A-Z]+\b|(?<!\S)[-+*/^%](?=[ ,.]))(?: \([^()]*\))?"""
ALTERNATIVES = re.compile(rf"{ALTERNATIVE}(?:(?:,? or |,? and |, ){ALTERNATIVE})+")
WHOLE_MATCHES = ("fullmatch", "match")
REGEX_CALLS = (*WHOLE_MATCHES, "compile", "search", "findall", "finditer", "sub", "subn")
CASE_NAMES = re.compile("^(is)?(lower|upper)$|casefold|swapcase|IGNORECASE|^I$|ascii_(letters|uppercase)")
UNICODE_AWARE = re.compile(
    r"\.(is(alpha|alnum|lower|upper|title|identifier)|lower|upper|casefold|swapcase|title|capitalize|encode|I)\b"
    r"|\\[wWbB]|\(\?i|IGNORECASE|unicodedata"
)
LOOPS = (ast.For, ast.While, ast.comprehension)
# A reference that compares a character with one of these reads a list.
LIST_SIGNS = (",", ";", "|")


def text_clues_in(code: Sequence[ast.AST], nodes: Sequence[ast.AST], task: str) -> TextClues:
    """Gather the clues. `nodes` are those parts of the `code` that may say something about its input."""
    prose = " ".join(task.partition(">>>")[0].split())
    quoted = ["".join(groups) for groups in QUOTED.findall(prose)]
    groups = list(_keyword_groups(nodes))
    constants = {node.value for node in nodes if isinstance(node, ast.Constant)}
    groups += [group for group in _alternatives_in(prose) if not constants.isdisjoint(group)]
    keywords = _merged(groups)
    separators = list(_separators(nodes))
    if all(separator.text.isspace() for separator in separators):
        separators += [Separator(sign, is_looped=True) for sign in LIST_SIGNS if _is_compared(sign, nodes)]
    regexes = tuple(_regexes(code))
    folds_case = any(CASE_NAMES.search(node.attr) for node in nodes if isinstance(node, ast.Attribute))
    scans = any(isinstance(node, LOOPS) for node in nodes) or any(not regex.is_whole for regex in regexes)
    knows_accents = any(UNICODE_AWARE.search(ast.unparse(top)) for top in code)
    return TextClues(prose, tuple(quoted), (), tuple(separators), regexes, keywords, scans, folds_case, knows_accents)


def _text_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and type(node.value) is str else None


def _is_compared(text: str, nodes: Sequence[ast.AST]) -> bool:
    return any(isinstance(node, ast.Compare) and _text_of(node.comparators[0]) == text for node in nodes)


def _separators(nodes: Sequence[ast.AST]) -> Iterator[Separator]:
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: _position(call, parents)):
        text = _text_of(call.args[0]) if call.args else None
        limits = [*call.args[1:], *(keyword.value for keyword in call.keywords)]
        match call.func, limits:
            case ast.Attribute(ast.Name("re")), _:
                continue
            case ast.Attribute(attr="splitlines"), _:
                yield Separator("\n", is_looped=True)
            case ast.Attribute(attr="partition" | "rpartition" as name), _ if text:
                yield Separator(text, most_splits=1, is_from_end=name == "rpartition", is_cut_off=True)
            case ast.Attribute(attr="split" | "rsplit" as name), [ast.Constant(int(most))]:
                yield Separator(text or " ", most_splits=most, is_from_end=name == "rsplit", is_cut_off=True)
            case ast.Attribute(attr="split"), _ if text and ast.unparse(parents.get(call, call)).endswith(")[0]"):
                yield Separator(text, most_splits=1, is_cut_off=True)
            case ast.Attribute(attr="split"), _ if text and ast.unparse(parents.get(call, call)).endswith(")[-1]"):
                yield Separator(text, is_from_end=True, is_cut_off=True)
            case ast.Attribute(attr="split"), _ if text or not call.args:
                yield Separator(text or " ", is_looped=_is_looped(call, parents))


def _position(call: ast.Call, parents: dict[ast.AST, ast.AST]) -> list[tuple[int, int]]:
    """Give a key by which calls sort in the order in which they run. A comprehension starts with its `for`."""
    end = (call.end_lineno or 0, call.end_col_offset or 0)
    node: ast.AST = call
    while isinstance(node, ast.expr) and node in parents:
        node = parents[node]
    if isinstance(node, ast.comprehension) and isinstance(whole := parents[node], ast.expr):
        return [(whole.lineno, whole.col_offset), end]
    return [end]


def _is_looped(parts: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    """Say whether all of a list's parts are used alike, and are not unpacked or picked by their positions."""
    parent = parents.get(parts)
    match parent:
        case ast.Assign([ast.Tuple(targets)]):
            return any(isinstance(target, ast.Starred) for target in targets)
        case ast.Subscript(slice=index):
            return isinstance(index, ast.Slice)
        case ast.Assign([ast.Name(name)]) if not isinstance(parts, ast.Name):
            names = [node for node in parents if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
            return any(_is_looped(use, parents) for use in names if use.id == name)
        case ast.Call(ast.Name("len")) | ast.If() | ast.UnaryOp() | ast.BoolOp():
            return not isinstance(parts, ast.Name)
        case ast.Call(ast.Name("map" | "list" | "tuple")):
            return _is_looped(parent, parents)
        case ast.comprehension():
            return _is_looped(parents[parent], parents)
    return True


def _regexes(code: Iterable[ast.AST]) -> Iterator[Regex]:
    nodes = [node for top in code for node in ast.walk(top)]
    conditions = [node for node in nodes if isinstance(node, ast.keyword) and node.arg == "requires"]
    required = [node for condition in conditions for node in ast.walk(condition)]
    named: dict[str, str] = {}
    for assignment in sorted((node for node in nodes if isinstance(node, ast.Assign)), key=lambda node: node.lineno):
        if text := _built_text(assignment.value, named):
            named[ast.unparse(assignment.targets[0])] = text
    matches_whole = any(getattr(node, "attr", "") in WHOLE_MATCHES for node in nodes)
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(ast.Name("re"), name), [first, *_]) if name in REGEX_CALLS:
                pattern = _built_text(first, named)
                is_whole = name in WHOLE_MATCHES or (name == "compile" and matches_whole)
                is_required = node in required
                if pattern and (is_required or is_drawable(pattern)):
                    yield Regex(pattern, is_whole, is_required)


def _built_text(node: ast.AST, named: dict[str, str]) -> str | None:
    """Give the value of a text that is put together from constants and the `named` texts."""
    match node:
        case ast.JoinedStr(parts):
            texts = [_built_text(part, named) for part in parts]
        case ast.BinOp(left, ast.Add(), right):
            texts = [_built_text(left, named), _built_text(right, named)]
        case ast.FormattedValue(value):
            return _built_text(value, named)
        case _:
            return named.get(node.id) if isinstance(node, ast.Name) else _text_of(node)
    return None if None in texts else "".join(filter(None, texts))


def _keyword_groups(nodes: Sequence[ast.AST]) -> Iterator[list[str]]:
    """List the texts of each literal collection, and those that one expression is compared with."""
    compared: dict[str, list[str | None]] = defaultdict(list)
    named = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}

    def members(node: ast.expr) -> list[str | None]:
        node = named.get(ast.unparse(node), node)
        return list(_text_of(node) or map(_text_of, getattr(node, "elts", getattr(node, "keys", []))))

    for node in nodes:
        match node:
            case ast.Dict(items) | ast.List(items) | ast.Tuple(items) | ast.Set(items):
                yield _keywords(map(_text_of, items))
            case ast.Compare(left, [ast.In() | ast.NotIn()], [right]):
                compared[ast.unparse(left)] += members(right)
                yield _keywords([_text_of(left)])
            case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
                compared[ast.unparse(left)].append(_text_of(right))
            case ast.For(target, items) | ast.comprehension(target, items) if _text_of(items):
                compared[ast.unparse(target)] += [each for each in members(items) if each and not each.isalnum()]
            case ast.Match(subject, cases):
                patterns = [each for case in cases for each in ast.walk(case.pattern)]
                compared[ast.unparse(subject)] += map(_text_of, patterns)
            case ast.Call(ast.Attribute(owner, "startswith" | "endswith" as end), [first]):
                compared[f"{ast.unparse(owner)}.{end}"].append(_text_of(first))
            case ast.Call(ast.Attribute(owner, "index" | "find"), [first]):
                compared[ast.unparse(first)] += members(owner)
    yield from map(_keywords, compared.values())


def _keywords(texts: Iterable[str | None]) -> list[str]:
    return [text for text in texts if text and len(text) <= LONGEST_KEYWORD]


def _alternatives_in(prose: str) -> Iterator[list[str]]:
    """List the alternatives that the prose names. Of one such as "add R V", only the first word counts."""
    for phrase in ALTERNATIVES.findall(prose):
        items = [re.sub(r" \([^()]*\)$", "", item).strip("\"'`") for item in re.findall(ALTERNATIVE, phrase)]
        yield _keywords(item.partition(" ")[0] for item in items)


def _merged(groups: Iterable[list[str]]) -> tuple[tuple[str, ...], ...]:
    """Join the groups that have a keyword in common."""
    merged: list[tuple[str, ...]] = []
    for group in filter(None, groups):
        touching = [each for each in merged if not set(each).isdisjoint(group)]
        merged = [each for each in merged if each not in touching]
        merged.append(tuple(dict.fromkeys(keyword for each in (*touching, group) for keyword in each)))
    return tuple(merged)
