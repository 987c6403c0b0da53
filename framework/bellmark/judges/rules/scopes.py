"""Reads a file into Python's scopes, and finds the statements that may have given a name its value."""

import ast
import bisect
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bellmark.judges.rules.liveness import Liveness
from bellmark.parsing import Broken, names, statements

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
COMPOUND = (*LOOPS, ast.With, ast.AsyncWith, ast.Try, ast.TryStar, ast.Match)
# A name that is bound more often than this is followed through its latest bindings only.
MOST_BINDINGS = 50

Position = tuple[int, int]
START: Position = (0, 0)
END: Position = (1 << 62, 0)


class NameBinding(NamedTuple):
    """One place where a name gets a value."""

    # Where it takes effect.
    position: Position
    # A definition, an import's alias, a parameter, or the name that is assigned to.
    node: ast.AST
    # Whether it happens whenever its scope runs, so that it hides those before it.
    is_certain: bool


class Scope:
    """The names of one module, class, function or comprehension."""

    def __init__(self, node: ast.AST, outer: "Scope | None", file: "ParsedFile") -> None:
        self.node, self.outer, self.file = node, outer, file
        self.bindings: dict[str, list[NameBinding]] = defaultdict(list)
        # The names that a `global` or `nonlocal` statement declares, with that statement.
        self.declared: dict[str, ast.AST] = {}

    def bindings_at(self, name: str, position: Position, horizon: Position) -> list[NameBinding]:
        """Give the bindings that a name may have at a position, latest first.

        Inside a loop, `horizon` is the loop's end: a binding later in the loop may hold from an earlier round.
        """
        bindings = self.bindings.get(name, [])
        end = bisect.bisect_right(bindings, max(position, horizon), key=lambda binding: binding.position)
        found = []
        for binding in reversed(bindings[max(0, end - MOST_BINDINGS) : end]):
            found.append(binding)
            if binding.is_certain:
                break
        return found

    def final_bindings(self, name: str) -> list[NameBinding]:
        """Give the bindings that a name may have once the whole scope has run."""
        return self.bindings_at(name, END, END)


class Setting(NamedTuple):
    """Where a node stands in its file."""

    parent: ast.AST
    scope: Scope
    # The innermost statement that holds it, or the node itself.
    statement: ast.AST
    # The end of the outermost loop around it, within its function.
    horizon: Position


class ParsedFile:
    """The code of one file that may run. Statements with syntax errors are left out."""

    def __init__(self, path: str, content: bytes, is_program: bool = False, answer: str = "") -> None:
        """`answer` is the name that the exercise asks for."""
        self.path = path
        self.tree = ast.Module([], [])
        # The names of the definitions that could not be read, and whether anything could not.
        self.broken_names: set[str] = set()
        self.has_errors = False
        self._parse(content, is_program, answer)
        self.top = Scope(self.tree, None, self)
        self.scopes: dict[ast.AST, Scope] = {self.tree: self.top}
        self.settings: dict[ast.AST, Setting] = {}
        self.children: dict[ast.AST, list[ast.AST]] = {}
        self.star_imports: dict[tuple[int, str | None], ast.ImportFrom] = {}
        # The names that a function binds through `global`.
        self.bound_elsewhere: set[str] = set()
        self._walk(Liveness(is_program))

    def lookup(self, use: ast.Name) -> tuple[Scope, Position, list[NameBinding]]:
        """Resolve a name as Python does. Give its scope, how far that scope has run, and its bindings there, if any."""
        setting = self.settings[use]
        scope, position, horizon = setting.scope, start_of(use), setting.horizon
        while scope.outer and not isinstance(scope.declared.get(use.id), ast.Global):
            if bindings := self._local_bindings(scope, use, position, horizon):
                return scope, position, bindings
            if isinstance(scope.node, FUNCTIONS):
                position = END
            scope = scope.outer
        if scope is not self.top:
            position = END
        return self.top, position, self.top.bindings_at(use.id, position, horizon)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.settings:
            node = self.settings[node].parent
            yield node

    def _local_bindings(self, scope: Scope, use: ast.Name, position: Position, horizon: Position) -> list[NameBinding]:
        """Give the bindings of a name in a scope other than the module's, or none if it is not local to that scope."""
        every = scope.bindings.get(use.id, [])
        if isinstance(scope.node, ast.ClassDef):  # its names are not visible inside its methods
            return scope.bindings_at(use.id, position, horizon) if scope is self.settings[use].scope else []
        if len(every) == 1 and self._binds_to_itself(use, every[0]):
            return []
        if position == END:  # an inner function may run at any time
            return every[-MOST_BINDINGS:]
        return scope.bindings_at(use.id, position, horizon) or every[:MOST_BINDINGS]

    def _binds_to_itself(self, use: ast.Name, binding: NameBinding) -> bool:
        """Recognise `sorted = sorted` and `sum = sum(values)`, in which the right side can only mean the outer name."""
        statement = self.settings[binding.node].parent
        if not isinstance(statement, ast.Assign):
            return False
        return use is (statement.value.func if isinstance(statement.value, ast.Call) else statement.value)

    def _parse(self, content: bytes, is_program: bool, answer: str) -> None:
        text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        with warnings.catch_warnings(action="ignore"):
            every = statements(text, self.path)
            # The sandbox skips a leftover copy of a stub, so the rules must hold for the definition above it.
            for statement in every if is_program else names.without_stub_copies(every, answer):
                if not isinstance(statement, Broken):
                    self.tree.body.append(statement)
                    continue
                self.has_errors = True
                if statement.name:
                    self.broken_names.add(statement.name)

    def _walk(self, liveness: Liveness) -> None:
        """Note every node's setting, in the order of the text. It does not recurse, since a tree may be very deep."""
        pending: list[ast.AST] = [self.tree]
        while pending:
            node = pending.pop()
            if isinstance(node, (*FUNCTIONS, ast.ClassDef, *COMPREHENSIONS)):
                self.scopes[node] = Scope(node, self.settings[node].scope, self)
            self.children[node] = list(liveness.children(node))
            for child in self.children[node]:
                self.settings[child] = self._setting_of(child, node)
            self._note_binding(node)
            pending += reversed(self.children[node])
        for scope in self.scopes.values():
            for bindings in scope.bindings.values():
                bindings.sort(key=lambda binding: binding.position)

    def _setting_of(self, child: ast.AST, parent: ast.AST) -> Setting:
        if parent is self.tree:
            return Setting(parent, self.top, child, START)
        grandparent, scope, statement, horizon = self.settings[parent]
        is_function_body = isinstance(parent, FUNCTIONS) and (isinstance(child, ast.stmt) or child is parent.body)
        is_class_body = isinstance(parent, ast.ClassDef) and isinstance(child, ast.stmt)
        if is_function_body:
            scope, horizon = self.scopes[parent], START
        elif is_class_body or isinstance(parent, COMPREHENSIONS):
            scope = self.scopes[parent]
        elif isinstance(child, ast.arg):
            scope = self.scopes[grandparent]
        elif isinstance(grandparent, COMPREHENSIONS) and child is grandparent.generators[0].iter:
            scope = self.settings[grandparent].scope  # Python evaluates the first iterable outside the comprehension
        elif isinstance(parent, LOOPS) and child is not getattr(parent, "iter", None):
            horizon = max(horizon, end_of(parent))
        return Setting(parent, scope, child if isinstance(child, ast.stmt) else statement, horizon)

    def _note_binding(self, node: ast.AST) -> None:
        match node:
            case ast.Global(names) | ast.Nonlocal(names):
                self.settings[node].scope.declared.update(dict.fromkeys(names, node))
            case ast.ImportFrom(module, [ast.alias("*")], level):
                self.star_imports[level, module] = node
            case ast.alias(name, asname) if name != "*":
                self._bind(asname or name.partition(".")[0], node)
            case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
                self._bind(name, node)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                self._bind(name, node)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
                self._bind(name, node)
            case ast.MatchMapping(rest=str(name)):
                self._bind(name, node)

    def _bind(self, name: str, node: ast.AST) -> None:
        """Note that a node binds a name, in the scope and from the position at which Python would bind it."""
        parent, scope, statement, _ = self.settings[node]
        while isinstance(parent, ast.NamedExpr) and isinstance(scope.node, COMPREHENSIONS) and scope.outer:
            scope = scope.outer  # `:=` binds outside its comprehension
        if isinstance(scope.declared.get(name), ast.Global) and scope is not self.top:
            self.bound_elsewhere.add(name)
        elif isinstance(node, ast.arg) or isinstance(scope.node, COMPREHENSIONS):
            scope.bindings[name].append(NameBinding(START, node, True))
        elif isinstance(parent, ast.NamedExpr):
            scope.bindings[name].append(NameBinding(end_of(parent), node, False))
        elif isinstance(statement, COMPOUND):
            bound_after = getattr(statement, "iter", None) or _head(node)
            scope.bindings[name].append(NameBinding(end_of(bound_after), node, False))
        else:
            is_declaration = isinstance(statement, ast.AnnAssign) and statement.value is None
            is_certain = self._always_runs(statement, scope) and not is_declaration
            scope.bindings[name].append(NameBinding(end_of(statement), node, is_certain))

    def _always_runs(self, statement: ast.AST, scope: Scope) -> bool:
        return self.settings[statement].parent is scope.node


def _head(node: ast.AST) -> ast.AST:
    """Give the part of a binding node after which its name is bound."""
    return node.type if isinstance(node, ast.ExceptHandler) and node.type else node


def start_of(node: ast.AST) -> Position:
    return getattr(node, "lineno", 1), getattr(node, "col_offset", 0)


def end_of(node: ast.AST) -> Position:
    return getattr(node, "end_lineno", None) or 1, getattr(node, "end_col_offset", None) or 0
