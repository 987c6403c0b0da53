"""Cuts the hidden tests out of the files that students get, with all the code that only hidden tests use."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bellmark.parsing import names

# A decorator that hides a test.
HIDES = re.compile(r"""\bmark\.hidden\b|\bhide_errors\b|\bvisibility\((?!(val=)?['"]visible['"])""")
HIDES_ALL = re.compile(r"pytestmark = .*mark\.hidden")
# pytest or unittest uses a name that starts so, although no test mentions it.
USED_IMPLICITLY = re.compile(r"(?i)test|pytest|set_?up|tear_?down|__|\*|maxDiff|longMessage")
# A top-level statement that uses one of these may be making tests, under names that it does not show.
MAKING_TESTS = {"setattr", "globals", "locals"}
DOTTED_NAME = re.compile(r"\w+(\.\w+)+")


class Part(NamedTuple):
    """A statement of a file, or of a class of tests, which is kept or cut as a whole."""

    node: Any
    # The names that it defines or changes. It has none if it takes effect whether or not anything refers to it.
    defines: frozenset[str]
    # The names that it refers to, and those that it may ask for as fixtures.
    uses: frozenset[str]
    requests: frozenset[str]
    may_be_fixture: bool


class SourceFile:
    def __init__(self, text: str, is_all_used: bool = False) -> None:
        """If a file `is_all_used`, each of its statements counts as needed, whether or not anything refers to it."""
        self.text, self._tree = text, ast.parse(text)
        hidden = list(_hidden_tests(self._tree))
        variables = {each.name for node in self._tree.body for each in names.bindings(node) if _is_variable(each)}
        self.hidden_tests = [_part(node, variables) for node in hidden]
        self.parts = [_part(node, variables) for node in _statements(self._tree, hidden)]
        if is_all_used:
            self.parts = [part._replace(defines=frozenset()) for part in self.parts]

    def without(self, unwanted: Collection[Part]) -> str:
        """Give the text with its hidden tests and the unwanted parts blanked out, so that line numbers stay."""
        removed = [part.node for part in self.hidden_tests] + [part.node for part in self.parts if part in unwanted]
        if not removed:
            return self.text
        lines = self.text.split("\n")
        for node in removed:
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", []))) - 1
            while first and lines[first - 1].lstrip().startswith("#"):  # its comments go with it
                first -= 1
            lines[first : node.end_lineno] = [""] * (node.end_lineno - first)
        for cls in (node for node in ast.walk(self._tree) if isinstance(node, ast.ClassDef)):
            is_emptied = lines[cls.lineno - 1] and all(node in removed for node in cls.body)
            if is_emptied:
                lines[cls.body[0].lineno - 1] = " " * cls.body[0].col_offset + "pass"
        return "\n".join(lines).rstrip("\n") + "\n"


def public_view(
    files: Mapping[Path, SourceFile], public: Iterable[list[Path]], hidden: Iterable[list[Path]]
) -> dict[Path, str]:
    """Give each file as students may see it.

    `public` and `hidden` have a list for each file that students do or do not get: that file, with all that it imports.
    """
    needed_publicly: set[Part] = set()
    needed_secretly: set[Part] = set()
    for paths in public:
        parts = [part for path in paths for part in files[path].parts]
        hidden_tests = [part for path in paths for part in files[path].hidden_tests]
        needed_publicly |= _reached([], parts)
        needed_secretly |= _reached(hidden_tests, parts)
    for paths in hidden:
        hidden_tests = [part for path in paths for part in files[path].hidden_tests]
        needed_secretly |= _reached(hidden_tests, [part for path in paths for part in files[path].parts])
    secret = {part for part in needed_secretly - needed_publicly if part.defines}
    return {path: file.without(secret) for path, file in files.items()}


def _reached(starts: list[Part], parts: list[Part]) -> set[Part]:
    """Give the parts that are needed by `starts`, and by those `parts` that always take effect."""
    definitions: dict[str, list[Part]] = {}
    for part in parts:
        for name in part.defines:
            definitions.setdefault(name, []).append(part)
    waiting = [*starts, *(part for part in parts if not part.defines)]
    reached: set[Part] = set()
    while waiting:
        part = waiting.pop()
        if part not in reached:
            reached.add(part)
            waiting += [each for name in part.uses for each in definitions.get(name, ())]
            waiting += [each for name in part.requests for each in definitions.get(name, ()) if each.may_be_fixture]
    return reached


def _hidden_tests(owner: ast.Module | ast.ClassDef) -> Iterator[ast.stmt]:
    if any(isinstance(node, ast.Assign) and HIDES_ALL.match(ast.unparse(node)) for node in owner.body):
        yield from owner.body
        return
    for node in owner.body:
        if any(map(HIDES.search, _decorators(node))):
            yield node
        elif isinstance(node, ast.ClassDef):
            yield from _hidden_tests(node)


def _statements(owner: ast.Module | ast.ClassDef, hidden: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Give the statements that are not hidden. A class of tests is taken apart, since some of its methods may go."""
    for node in owner.body:
        if node in hidden:
            continue
        if isinstance(node, ast.ClassDef) and any(map(_is_test, (node, *node.body))):
            yield from map(ast.Expr, (*node.bases, *node.decorator_list))
            yield from _statements(node, hidden)
        else:
            yield node


def _part(node: ast.stmt, variables: set[str]) -> Part:
    """`variables` are the names that the statement's file assigns at its top level."""
    inner = list(ast.walk(node))
    strings = [each.value for each in inner if isinstance(each, ast.Constant) and isinstance(each.value, str)]
    uses = names.words(node).union(*map(names.loads, getattr(node, "decorator_list", [])))
    uses.update(word for string in strings if DOTTED_NAME.fullmatch(string) for word in string.split("."))
    requests = {each.arg for each in inner if isinstance(each, ast.arg)}.union(strings)
    may_be_fixture = isinstance(node, names.IMPORTS) or "fixture" in uses
    return Part(node, frozenset(_defined(node, variables)), frozenset(uses), frozenset(requests), may_be_fixture)


def _defined(node: ast.stmt, variables: set[str]) -> set[str]:
    """Give the names that a statement defines or changes, unless it takes effect even if nothing refers to them."""
    defined = {binding.name for binding in names.bindings(node)}
    if not isinstance(node, names.DEFINITIONS):
        if names.loads(node) & MAKING_TESTS:
            return set()
        defined |= variables.intersection(_changed(node))
    is_implicit = any(_is_used_implicitly(binding) for binding in names.bindings(node))
    is_automatic_fixture = any("autouse" in each or "name=" in each for each in _decorators(node))
    return set() if is_implicit or is_automatic_fixture else defined


def _is_used_implicitly(binding: names.Binding) -> bool:
    is_test_data = _is_variable(binding) and binding.name.lower().startswith("test")
    return bool(USED_IMPLICITLY.match(binding.name)) and not is_test_data


def _changed(statement: ast.stmt) -> Iterator[str]:
    """Give the names whose values a statement may change in place, as `cases.append(1)` and `cases[0] = 1` do."""
    for node in ast.walk(statement):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(target))):
                pass
            case ast.Subscript(target, ctx=ast.Store()) | ast.Attribute(target, ctx=ast.Store()):
                pass
            case _:
                continue
        while isinstance(target, ast.Subscript | ast.Attribute):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id


def _is_variable(binding: names.Binding) -> bool:
    return isinstance(binding.node, ast.Assign | ast.AnnAssign | ast.AugAssign)


def _is_test(node: ast.AST) -> bool:
    return isinstance(node, names.DEFINITIONS) and node.name.lower().startswith("test")


def _decorators(node: ast.stmt) -> list[str]:
    return [ast.unparse(each) for each in getattr(node, "decorator_list", [])]
