"""Finds forbidden names and loops in the code that an answer reaches."""

import ast
from collections.abc import Iterator, Sequence

from bellmark.judges.rules import library
from bellmark.judges.rules.codebase import Codebase
from bellmark.judges.rules.meanings import Defined, Imported, LibraryObject, Meaning, Member, Resolver, one
from bellmark.judges.rules.scopes import COMPREHENSIONS, DEFINITIONS

# The functions that run text as code, or fetch whatever a text names.
RUN_TEXT = {"builtins.eval", "builtins.exec", "builtins.compile", "pkgutil.resolve_name", "pydoc.locate"}
# The methods of pandas that take the name of a method as text, as in `table.agg("sum")`.
TAKE_A_METHOD_NAME = {"agg", "aggregate", "apply", "transform", "pivot_table"}
# The functions that call their first argument.
TAKE_A_FUNCTION = {
    *("builtins.map", "builtins.filter", "functools.partial", "functools.reduce", "operator.call"),
    *("itertools.starmap", "itertools.filterfalse", "itertools.takewhile", "itertools.dropwhile"),
}
# The functions that call their argument `key`.
TAKE_A_KEY = {
    *("builtins.sorted", "builtins.min", "builtins.max", "heapq.nlargest", "heapq.nsmallest", "heapq.merge"),
    "itertools.groupby",
}
LOOP_NAMES = {
    ast.For: "a `for` loop",
    ast.AsyncFor: "a `for` loop",
    ast.While: "a `while` loop",
    **dict.fromkeys(COMPREHENSIONS, "a comprehension, which counts as a loop"),
    ast.GeneratorExp: "a generator expression, which counts as a loop",
}


def loop_message(node: ast.AST) -> str | None:
    loop = LOOP_NAMES.get(type(node))
    return f"This exercise allows no loops, but this line has {loop}." if loop else None


def is_use(node: ast.AST) -> bool:
    """Say whether a node is an expression that may fetch a function or module."""
    return isinstance(node, ast.Call) or isinstance(getattr(node, "ctx", None), ast.Load)


def qualified_names(definition: ast.AST, code: Codebase) -> set[str]:
    """Give each name by which a rule may refer to a definition, such as `push`, `Stack.push` and `util.Stack.push`."""
    file = code.file_of(definition)
    outer = [node.name for node in (definition, *file.ancestors(definition)) if isinstance(node, DEFINITIONS)]
    parts = [*file.path.removesuffix(".py").removesuffix("/__init__").split("/"), *reversed(outer)]
    return {".".join(parts[start:]) for start in range(len(parts))}


class ForbiddenNames:
    """Tells which expressions use a name that the exercise forbids."""

    def __init__(self, names: Sequence[str], code: Codebase, resolver: Resolver) -> None:
        self._names, self._code, self._resolver = names, code, resolver
        self._own_members = set(_own_members(code))
        self._covered: dict[tuple[Meaning, bool], list[str]] = {}

    def messages(self, node: ast.AST) -> Iterator[str]:
        """Give a message for the student for each rule that one expression breaks."""
        if not is_use(node) or self._only_names_a_type(node):
            return
        parent = self._code.setting(node).parent
        is_called = self._is_called(node)
        for meaning in self._resolver.meanings(node):
            # The `np.random` of `np.random.rand` is judged with the whole name.
            if not (isinstance(meaning, Imported) and isinstance(parent, ast.Attribute)):
                yield from self.against(meaning, is_called)
        for method in self._methods_named_in(node):
            yield from self.against(Member(method))
        if disguise := self._disguise(node, parent):
            yield f"This exercise forbids some names, so it does not allow {disguise}, which could hide one."

    def against(self, meaning: Meaning, is_called: bool = True) -> Iterator[str]:
        """Give a message for each rule that forbids this meaning of an expression."""
        for rule in self._rules_against(meaning, is_called):
            yield f"This exercise does not allow `{rule}`, but this line uses it."

    def _rules_against(self, meaning: Meaning, is_called: bool) -> list[str]:
        if (meaning, is_called) not in self._covered:
            self._covered[meaning, is_called] = [rule for rule in self._names if self._covers(rule, meaning, is_called)]
        return self._covered[meaning, is_called]

    def _covers(self, rule: str, meaning: Meaning, is_called: bool) -> bool:
        """Say whether a rule forbids a meaning. An attribute that is not called may be data, such as `node.count`."""
        match meaning:
            case Imported(name) if rule in ("min", "max") and not is_called and library.is_limit(name):
                return False
            case Imported(name):
                return library.covers(rule, name)
            case Member(name, None) if is_called:
                return rule == name and name not in self._own_members
            case Member(name, owner) if is_called or library.is_builtin_method(owner, name):
                return rule == name or f"{owner}.{name}" in library.full_names(rule)
            case Defined(node):
                module = self._code.file_of(node).path.removesuffix(".py").replace("/", ".")
                is_named = rule in qualified_names(node, self._code) or rule == module
                return is_named and self._code.is_wholly_staffs(node)
        return False

    def _is_called(self, node: ast.AST) -> bool:
        """Say whether an expression is called, or is passed where only a function can be, as in `key=items.count`."""
        match self._code.setting(node).parent:
            case ast.Call(function) if function is node:
                return True
            case ast.Call(function, [first, *_]) if first is node:
                return bool(self._resolver.library_names(function) & TAKE_A_FUNCTION)
            case ast.keyword("key") as keyword:
                call = self._code.setting(keyword).parent
                return isinstance(call, ast.Call) and self._takes_a_key_function(call.func)
            case ast.Attribute(_, "__call__"):
                return True
        return False

    def _takes_a_key_function(self, function: ast.expr) -> bool:
        """Say whether a callee is one of the standard library's whose `key` is a function. A `Node(key=...)` is not."""
        is_sort = isinstance(function, ast.Attribute) and function.attr == "sort"
        return is_sort or bool(self._resolver.library_names(function) & TAKE_A_KEY)

    def _methods_named_in(self, node: ast.AST) -> list[str]:
        """Give the methods that a call asks pandas to apply by name. The names of columns are not among them."""
        match node:
            case ast.Call(ast.Attribute(_, method), arguments, keywords) if method in TAKE_A_METHOD_NAME:
                if method in self._own_members:
                    return []
                given = [] if method == "pivot_table" else arguments[:1]
                for keyword in keywords:
                    if keyword.arg in ("func", "aggfunc"):
                        given.append(keyword.value)
                    elif method in ("agg", "aggregate") and isinstance(keyword.value, ast.Tuple):
                        given += keyword.value.elts[1:]  # `total=("price", "sum")` starts with a column
                return [text for argument in given for text in _texts_in(argument)]
        return []

    def _disguise(self, node: ast.AST, parent: ast.AST) -> str | None:
        """Describe the way in which an expression may fetch a forbidden thing without naming it, if there is one."""
        runners = self._resolver.library_names(node) & RUN_TEXT
        is_reported_already = any(self._rules_against(Imported(runner), True) for runner in runners)
        if runners and not is_reported_already and not self._is_called_on_input(parent):
            return f"`{min(runners).removeprefix('builtins.')}`"
        for module in sorted(self._resolver.computed.get(node, ())):
            if not module:
                return "importing a module by a computed name"
            if any(library.may_hold(module, rule) for rule in self._names):
                return f"looking up a computed name in `{module}`"
        return None

    def _is_called_on_input(self, call: ast.AST) -> bool:
        """Recognise `eval(input())`, with which textbooks read numbers. The staff's input hides nothing."""
        typed = one(LibraryObject("builtins.input"))
        return isinstance(call, ast.Call) and [self._resolver.meanings(text) for text in call.args] == [typed]

    def _only_names_a_type(self, node: ast.AST) -> bool:
        """Say whether an expression is only used to test a type, as `set` is in `isinstance(value, (list, set))`."""
        parent = self._code.setting(node).parent
        if isinstance(parent, ast.Tuple | ast.BinOp):
            node, parent = parent, self._code.setting(parent).parent
        match parent:
            case ast.Call(ast.Name("isinstance" | "issubclass"), [_, kinds]):
                return kinds is node and not isinstance(node, ast.Call)
            case ast.MatchClass():
                return True
            case ast.Compare(ast.Call(ast.Name("type")) as left):
                return left is not node and not isinstance(node, ast.Call)
        return False


def _texts_in(node: ast.expr) -> list[str]:
    """Give the text that an expression is, or the texts in its items, or in its values if it is a dict."""
    match node:
        case ast.Constant(str(text)):
            return [text]
        case ast.List(items) | ast.Dict(values=items):
            return [text for item in items for text in _texts_in(item)]
    return []


def _own_members(code: Codebase) -> Iterator[str]:
    """Give the names of the methods that the student wrote, and of their attributes that may hold a function."""
    for file in code.parsed.values():
        for node, setting in file.settings.items():
            holds_constant = isinstance(getattr(setting.parent, "value", None), ast.Constant)
            if holds_constant or isinstance(setting.parent, ast.AugAssign):
                continue
            in_class = isinstance(setting.scope.node, ast.ClassDef)
            match node:
                case ast.Attribute(_, name, ast.Store()):
                    yield name
                case ast.Name(name, ast.Store()) if in_class:
                    yield name
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if in_class:
                    yield name
