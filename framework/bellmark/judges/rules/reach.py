"""Finds the code that an answer can reach: its helpers, their classes and the values that they use."""

import ast
import bisect
from collections import defaultdict
from collections.abc import Iterable

from bellmark.judges.rules.changes import top_level_changes
from bellmark.judges.rules.codebase import Codebase
from bellmark.judges.rules.meanings import Defined, Getter, GlobalLookup, Member, Resolver
from bellmark.judges.rules.scopes import DEFINITIONS, END, START, ParsedFile, Position, end_of

LOOKUPS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.alias)


class Reach:
    """The nodes that the answer `name` reaches. If `name` is None, those that the home file reaches as a program.

    A helper class's method counts once reached code mentions its name. A `generous` reach includes every method, and
    all else that may run. That suits a search for what is required; a search for what is forbidden must be sure.
    """

    def __init__(self, code: Codebase, resolver: Resolver, name: str | None, generous: bool) -> None:
        self._code, self._resolver, self._generous = code, resolver, generous
        self.nodes: set[ast.AST] = set()
        # For a reached expression, the statements at the top of a file that made the value that it uses.
        self.sources: dict[ast.AST, list[ast.AST]] = defaultdict(list)
        # Whether reached code could not be read, so that more may be reached than was found.
        self.is_partial = False
        self._pending: list[ast.AST] = []
        # The attribute names that reached code mentions, and the methods whose names it has not mentioned yet.
        self._named: set[str] = set()
        self._named_prefixes: set[str] = set()
        self._waiting: dict[str, list[ast.AST]] = defaultdict(list)
        # For each file and name: the top-level statements that change its value, and have not been reached yet.
        self._changes: dict[ParsedFile, dict[str, list[ast.AST]]] = {}
        self._followed: dict[GlobalLookup, list[ast.AST]] = {}
        # The student's own tests of the answer, which are no part of it.
        self._tests: set[ast.AST] = set()
        if name is None:
            self.is_partial = code.home.has_errors
            self._add(filter(self._runs_in_place, code.home.children[code.home.tree]))
        else:
            self._start_from(name)
        while self._pending:
            self._visit(self._pending.pop())

    def _start_from(self, name: str) -> None:
        home = self._code.home
        meanings = self._resolver.top_level(home, name) or ()
        answers = [meaning.node for meaning in meanings if isinstance(meaning, Defined)]
        if answers:
            self._tests = _tests_of(name, home)
        self._follow(GlobalLookup(home, name, END))
        self._add(answers)
        for answer in answers:
            self._add_public_methods(answer)

    def _add_public_methods(self, answer: ast.AST) -> None:
        """Reach the public methods of a class that is the answer, with those that it inherits and does not override."""
        seen = set()
        for scope in self._resolver.lineage(answer):
            for name in scope.bindings:
                if name not in seen and not name.startswith(("_", "test_")):
                    self._add(binding.node for binding in scope.final_bindings(name))
                seen.add(name)

    def _add(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            if node not in self.nodes:
                self.nodes.add(node)
                self._pending.append(node)

    def _visit(self, node: ast.AST) -> None:
        self._add(filter(self._runs_in_place, self._code.children(node)))
        if isinstance(node, ast.ClassDef):
            self._note_methods(node)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            self._follow_earlier_value(node.target)
        elif isinstance(node, LOOKUPS) and not isinstance(getattr(node, "ctx", None), ast.Store):
            self._visit_lookup(node)

    def _runs_in_place(self, node: ast.AST) -> bool:
        """Say whether code runs where it stands. A definition or an import is reached only when its name is used."""
        if isinstance(node, ast.Lambda):
            parent = self._code.setting(node).parent
            is_given_a_name = isinstance(parent, ast.Assign) and all(isinstance(t, ast.Name) for t in parent.targets)
            return not is_given_a_name
        return not isinstance(node, (*DEFINITIONS, ast.Import, ast.ImportFrom))

    def _visit_lookup(self, node: ast.AST) -> None:
        for meaning in self._resolver.meanings(node):
            if isinstance(meaning, Defined):
                self._add([meaning.node])
            elif isinstance(meaning, Getter) or (isinstance(meaning, Member) and meaning.owner is None):
                self._name_method(meaning.name)
        if node in self._resolver.computed and (prefix := _prefix_looked_up(node)):
            self._name_methods_starting(prefix)
        if isinstance(node, ast.Name):
            scope, _, bindings = self._code.file_of(node).lookup(node)
            if scope.outer:
                self._add(binding.node for binding in bindings if isinstance(binding.node, (*DEFINITIONS, ast.alias)))
        for lookup in list(self._resolver.needs.get(node, ())):
            self.sources[node] += self._follow(lookup)

    def _note_methods(self, of: ast.ClassDef) -> None:
        """Reach a class's special methods and those already mentioned. The others wait until they are mentioned."""
        scope = self._code.file_of(of).scopes[of]
        for name, bindings in scope.bindings.items():
            # A property's getter and setter share a name. Otherwise the last definition replaces the others.
            decorated = [binding for binding in bindings if getattr(binding.node, "decorator_list", None)]
            methods = [binding.node for binding in decorated + scope.final_bindings(name)]
            is_mentioned = name in self._named or name.startswith(tuple(self._named_prefixes))
            if self._generous or is_mentioned or name.endswith("__"):
                self._add(methods)
            else:
                self._waiting[name] += methods

    def _name_method(self, name: str) -> None:
        self._named.add(name)
        self._add(self._waiting.pop(name, []))

    def _name_methods_starting(self, prefix: str) -> None:
        self._named_prefixes.add(prefix)
        for name in [name for name in self._waiting if name.startswith(prefix)]:
            self._name_method(name)

    def _follow_earlier_value(self, target: ast.Name) -> None:
        """Reach the value that a top-level `name += ...` starts from."""
        scope = self._code.setting(target).scope
        if not scope.outer:
            self._follow(GlobalLookup(scope.file, target.id, end_of(target)))

    def _follow(self, lookup: GlobalLookup) -> list[ast.AST]:
        """Reach the statements that gave a top-level name its value. Return those that assign to it or change it."""
        if lookup in self._followed:
            return self._followed[lookup]
        file, name, position = lookup
        if name in file.broken_names:
            self.is_partial = True
            bindings = []
        else:
            bindings = file.top.bindings_at(name, position, position)
        # Of an import, only the one name is reached, and not the whole statement.
        makers = [b.node if isinstance(b.node, ast.alias) else file.settings[b.node].statement for b in bindings]
        makers = [maker for maker in makers if maker not in self._tests]
        made_at = bindings[-1].position if bindings and bindings[-1].is_certain else START
        changes = self._take_changes(file, name, made_at, position)
        for statement in makers + changes:
            self._add([statement])
            self._add_surroundings(statement, file)
        assignments = [maker for maker in makers if isinstance(maker, ast.Assign | ast.AnnAssign)]
        self._followed[lookup] = assignments + changes
        return self._followed[lookup]

    def _take_changes(self, file: ParsedFile, name: str, after: Position, before: Position) -> list[ast.AST]:
        """Give the statements between two positions that change a name's value, unless they were given before."""
        if file not in self._changes:
            self._changes[file] = {name: sorted(found, key=end_of) for name, found in top_level_changes(file).items()}
        changes = self._changes[file].get(name, [])
        span = slice(bisect.bisect_right(changes, after, key=end_of), bisect.bisect_right(changes, before, key=end_of))
        taken = changes[span]
        del changes[span]
        if not self._generous:
            # A function that a decorator added to a table may be the answer to another exercise.
            taken = [change for change in taken if not isinstance(change, ast.FunctionDef)]
        return [change for change in taken if change not in self._tests]

    def _add_surroundings(self, part: ast.AST, file: ParsedFile) -> None:
        """Reach the loops and conditions around a statement, without the other statements in them."""
        for outer in file.ancestors(part):
            if outer is file.tree or outer in self.nodes or isinstance(outer, ast.Import | ast.ImportFrom):
                return
            self.nodes.add(outer)
            self._add(child for child in file.children[outer] if isinstance(child, ast.expr | ast.withitem))


def _prefix_looked_up(node: ast.AST) -> str:
    """Give the fixed start of a computed name, such as "visit_" in `getattr(self, "visit_" + kind)`."""
    match node:
        case ast.Call(_, [_, ast.BinOp(ast.Constant(str(prefix)), ast.Add()), *_]):
            return prefix
        case ast.Call(_, [_, ast.JoinedStr([ast.Constant(str(prefix)), *_]), *_]):
            return prefix
    return ""


def _tests_of(name: str, file: ParsedFile) -> set[ast.AST]:
    """Give all nodes of the top-level statements that call the answer: the student's own tests."""
    tests: set[ast.AST] = set()
    for statement in file.tree.body:
        if not isinstance(statement, DEFINITIONS):
            nodes = list(ast.walk(statement))
            if any(isinstance(node, ast.Call) and getattr(node.func, "id", None) == name for node in nodes):
                tests.update(nodes)
    return tests
