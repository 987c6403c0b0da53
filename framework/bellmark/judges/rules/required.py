"""Looks for the recursion and the calls that an exercise requires. Whatever may be such a call counts as one."""

import ast
import graphlib
from collections import defaultdict
from collections.abc import Iterator

from bellmark.judges.rules import library
from bellmark.judges.rules.codebase import Codebase
from bellmark.judges.rules.forbidden import RUN_TEXT, is_use, qualified_names
from bellmark.judges.rules.meanings import Defined, Getter, Imported, LibraryObject, Meaning, Member, Resolver
from bellmark.judges.rules.reach import Reach
from bellmark.judges.rules.scopes import FUNCTIONS

CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
# The special methods that each kind of syntax may call.
SPECIAL_METHODS: dict[type, tuple[str, ...]] = {
    ast.Subscript: ("__getitem__", "__setitem__", "__delitem__"),
    ast.Compare: ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__contains__"),
    ast.BinOp: ("__add__", "__sub__", "__mul__", "__pow__", "__matmul__", "__mod__", "__or__", "__and__"),
    ast.UnaryOp: ("__neg__", "__invert__"),
    ast.FormattedValue: ("__str__", "__repr__", "__format__"),
    ast.For: ("__iter__",),
    ast.comprehension: ("__iter__",),
    ast.YieldFrom: ("__iter__",),
    ast.Starred: ("__iter__",),
}


class Requirements:
    """Answers questions about the calls in the code that an answer may reach."""

    def __init__(self, code: Codebase, resolver: Resolver, reach: Reach) -> None:
        self._code, self._resolver, self._reach = code, resolver, reach
        self._uses = [node for node in reach.nodes if is_use(node) and self._may_be_called(node)]

    def can_be_judged(self) -> bool:
        """Say whether all calls are visible. They are not if code is unreadable, or chooses what to call as it runs."""
        runs_text = any(self._resolver.library_names(node) & RUN_TEXT for node in self._uses)
        computes_names = any(node in self._resolver.computed for node in self._reach.nodes)
        return not (self._reach.is_partial or runs_text or computes_names)

    def calls(self, rule: str) -> bool:
        """Say whether the code may call the function that a rule names."""
        meanings = {meaning for node in self._uses for meaning in self._resolver.meanings(node)}
        if any(self._may_be(rule, meaning) for meaning in meanings):
            return True
        # A function that is wrapped, passed in or written as a lambda is known only by its name.
        call_names = [node for node in self._uses if isinstance(node, ast.Name) and self._is_called(node)]
        called = {meaning for node in call_names if node.id == rule for meaning in self._resolver.meanings(node)}
        if rule in library.BUILTINS:
            return None in called  # the student's own function of a builtin's name does not count
        return bool(called)

    def recurses(self) -> bool:
        """Say whether any of the code may call itself, directly or through other functions."""
        if any(map(_passes_itself, self._reach.nodes)):
            return True
        try:
            graphlib.TopologicalSorter(self._call_graph()).prepare()
        except graphlib.CycleError:
            return True
        return False

    def _may_be(self, rule: str, meaning: Meaning) -> bool:
        """Say whether a meaning may be the function that a rule names."""
        outer, _, last = rule.rpartition(".")
        match meaning:
            case Imported(name):
                return library.covers(rule, name) or _is_same_function_further_in(rule, name)
            case Member(name) | Getter(name):
                return name == last and (not outer or library.is_class(outer))
            case Defined(node) if rule in qualified_names(node, self._code):
                return rule not in library.BUILTINS or self._code.is_staffs(node)
        return False

    def _is_called(self, node: ast.AST) -> bool:
        parent = self._code.setting(node).parent
        return isinstance(parent, ast.Call) and parent.func is node

    def _may_be_called(self, node: ast.AST) -> bool:
        """Say whether an expression may be called. One that is passed on may be; one compared or renamed is not."""
        parent = self._code.setting(node).parent
        if isinstance(node, ast.Attribute) and not self._resolver.library_names(node):
            return True  # it may be a property
        if isinstance(parent, ast.Assign):
            return not all(isinstance(target, ast.Name) for target in parent.targets)
        if isinstance(parent, ast.Attribute):
            return parent.attr in ("__call__", "__wrapped__")
        return not isinstance(parent, ast.Expr | ast.Compare)

    def _call_graph(self) -> dict[object, set[object]]:
        """Give what each of the student's functions may call. A method's name stands for every method of that name."""
        graph: dict[object, set[object]] = defaultdict(set)
        uses = set(self._uses)
        for node in self._reach.nodes:
            callees = graph[self._caller(node)]
            if node in uses:
                callees.update(self._callees(node))
            callees.update(self._special_methods(node))
            # A table of functions, or a wrapped function, is made by a statement of its own.
            callees.update(self._reach.sources.get(node, ()))
            if isinstance(node, ast.Lambda) and self._may_be_called(node):
                callees.add(node)
            if isinstance(node, ast.FunctionDef) and isinstance(self._code.setting(node).scope.node, ast.ClassDef):
                graph[node.name].add(node)
        self._cut_staff_recursion(graph)
        return graph

    def _cut_staff_recursion(self, graph: dict[object, set[object]]) -> None:
        """Remove the recursion of the staff's own functions, which is not the student's."""
        given = {node for node in graph if isinstance(node, FUNCTIONS) and self._code.is_wholly_staffs(node)}
        for function in given:
            graph[function] -= {function, getattr(function, "name", None)}

    def _caller(self, node: ast.AST) -> ast.AST:
        """Give the function that a node is in, or else its top-level statement."""
        setting = self._code.setting(node)
        scope = setting.scope
        while scope.outer and not isinstance(scope.node, FUNCTIONS):
            scope = scope.outer
        return scope.node if scope.outer else setting.statement

    def _callees(self, use: ast.AST) -> Iterator[object]:
        """Give the functions, or the names of the methods, that an expression may stand for."""
        for meaning in self._resolver.meanings(use):
            match meaning:
                case Defined(ast.ClassDef() as of) if self._is_called(use):
                    for scope in self._resolver.lineage(of):
                        yield from (binding.node for name in CONSTRUCTORS for binding in scope.final_bindings(name))
                case Defined(function):
                    yield function
                case Member(name, None) | Getter(name):
                    yield name

    def _special_methods(self, node: ast.AST) -> Iterator[str]:
        """Give the special methods that a node may call on a student's object, as `len(self.rest)` calls `__len__`."""
        names = SPECIAL_METHODS.get(type(node), ())
        if isinstance(node, ast.Call):
            builtins = {name.removeprefix("builtins.") for name in self._resolver.library_names(node.func)}
            names = tuple(f"__{name}__" for name in builtins)
        if names and any(map(self._may_be_own_object, self._code.children(node))):
            yield from names

    def _may_be_own_object(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Attribute | ast.Name | ast.Subscript):
            return False
        return not all(isinstance(meaning, LibraryObject | Imported) for meaning in self._resolver.meanings(node))


def _is_same_function_further_in(rule: str, name: str) -> bool:
    """Say whether `name` is a rule's function in a submodule. A library may offer one function in several modules."""
    for full in library.full_names(rule):
        module, _, function = full.rpartition(".")
        if name.endswith(f".{function}") and library.is_within(name, module):
            return True
    return False


def _passes_itself(node: ast.AST) -> bool:
    """Recognise a call like `step(step, n - 1)`, by which a function with no name recurses."""
    match node:
        case ast.Call(ast.Name(name), arguments):
            return any(isinstance(argument, ast.Name) and argument.id == name for argument in arguments)
    return False
