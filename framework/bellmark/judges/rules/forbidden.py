"""Finds forbidden names and loops in the code that an answer reaches."""

import ast
import functools
from collections.abc import Collection, Iterator, Sequence

from bellmark.judges.rules import library
from bellmark.judges.rules.codebase import Codebase
from bellmark.judges.rules.indirect import IndirectCalls
from bellmark.judges.rules.meanings import Defined, Imported, LibraryObject, Meaning, Member, Resolver
from bellmark.judges.rules.members import own_members
from bellmark.judges.rules.origins import MOST_PLACES, Origins
from bellmark.judges.rules.scopes import COMPREHENSIONS, DEFINITIONS

# The functions that run text as code, or fetch whatever a text names.
RUN_TEXT = {"builtins.eval", "builtins.exec", "builtins.compile", "pkgutil.resolve_name", "pydoc.locate"}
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

    def __init__(self, names: Sequence[str], code: Codebase, resolver: Resolver, reached: Collection[ast.AST]) -> None:
        self._names, self._code, self._resolver = names, code, resolver
        self._last_parts = {name.rpartition(".")[2] for name in names}
        self._origins = Origins(code, resolver, reached)
        self._own_members = own_members(code, self._origins)
        self._indirect = IndirectCalls(resolver, self._origins, self._own_members)
        # The expressions whose value is called, where they stand or after it has been passed on.
        self._called = {origin for callee in self._callees(reached) for origin in self._origins.of(callee)}
        self._covered: dict[tuple[Meaning, bool], list[str]] = {}

    def _callees(self, reached: Collection[ast.AST]) -> Iterator[ast.expr]:
        for node in reached:
            match node:
                case ast.Call(function):
                    yield function
                    yield from self._indirect.functions_passed(node)
                case ast.Attribute(function, "__call__"):
                    yield function

    def messages(self, node: ast.AST) -> Iterator[str]:
        """Give a message for the student for each rule that one expression breaks."""
        if not is_use(node) or self._only_names_a_type(node):
            return
        parent = self._code.setting(node).parent
        is_called = node in self._called
        for meaning in self._meanings(node):
            # The `np.random` of `np.random.rand` is judged with the whole name.
            if not (isinstance(meaning, Imported) and isinstance(parent, ast.Attribute)):
                yield from self.against(meaning, is_called)
        if isinstance(node, ast.Call):
            for method in self._indirect.methods_named(node, is_called):
                yield from self.against(Member(method))
        if disguise := self._disguise(node, parent):
            yield f"This exercise forbids some names, so it does not allow {disguise}, which could hide one."

    def _meanings(self, node: ast.AST) -> set[Meaning]:
        """Give what an expression may stand for. If it has a forbidden name, look further into whose it is."""
        meanings = set(self._resolver.meanings(node))
        if not isinstance(node, ast.Attribute) or node.attr not in self._last_parts:
            return meanings
        if any(isinstance(meaning, Defined) for meaning in meanings):  # the object may be the student's own
            return {meaning for meaning in meanings if not isinstance(meaning, Member)}
        if Member(node.attr) in meanings and node.attr not in self._own_members and node in self._called:
            meanings |= self._of_traced_owner(node.value, node.attr)
        return meanings

    def _of_traced_owner(self, owner: ast.expr, method: str) -> set[Meaning]:
        """Give the library methods that `owner.method` may be, by where the owner came from, or else by the name."""
        owners = [each for each in self._origins.meanings(owner) if isinstance(each, Imported | LibraryObject)]
        if owners:
            return {meaning for each in owners for meaning in self._resolver.attribute(each, method)}
        kind = library.only_type_with(method, self._imports)
        return {Member(method, kind)} if kind and not self._code.may_define(method) else set()

    @functools.cached_property
    def _imports(self) -> frozenset[str]:
        """The full names of all that the submission imports from libraries."""
        aliases = [node for file in self._code.parsed.values() for node in file.settings if isinstance(node, ast.alias)]
        return frozenset(name for alias in aliases for name in self._resolver.library_names(alias))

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

    def _disguise(self, node: ast.AST, parent: ast.AST) -> str | None:
        """Describe the way in which an expression may fetch a forbidden thing without naming it, if there is one."""
        runners = self._resolver.library_names(node) & RUN_TEXT
        is_reported_already = any(self._rules_against(Imported(runner), True) for runner in runners)
        if runners and not is_reported_already and not self._runs_only_input(node, parent):
            return f"`{min(runners).removeprefix('builtins.')}`"
        for module in sorted(self._resolver.computed.get(node, ())):
            if not module:
                return "importing a module by a computed name"
            if any(library.may_hold(module, rule) for rule in self._names):
                return f"looking up a computed name in `{module}`"
        return None

    def _runs_only_input(self, runner: ast.AST, call: ast.AST) -> bool:
        """Recognise `eval(input())` and the like, with which textbooks read numbers. Staff's input hides nothing."""
        match call:
            case ast.Call(function, [text]) if function is runner:
                return self._is_input(text)
            case ast.Call(ast.Name("map"), [function, texts]) if function is runner:
                return self._is_input(texts)
        return False

    def _is_input(self, node: ast.AST) -> bool:
        """Say whether a value surely is what `input` returned, or a part of that."""
        pending, seen = [node], set()
        has_input = False
        while pending:
            node = pending.pop()
            if isinstance(node, ast.Call) and self._resolver.library_names(node.func) == {"builtins.input"}:
                has_input = True
            elif node not in seen:
                seen.add(node)
                wholes = self._taken_from(node)
                if not wholes or len(seen) > MOST_PLACES:
                    return False
                pending += wholes
        return has_input

    def _taken_from(self, node: ast.AST) -> list[ast.AST]:
        """Give the nodes whose value this one copies, or takes a part of."""
        match node, self._code.setting(node).parent:
            case ast.Call(ast.Attribute(whole, "split" | "strip" | "lstrip" | "rstrip")) | ast.Subscript(whole), _:
                return [whole]
            case ast.Name(ctx=ast.Load()) as name, _:
                _, _, bindings = self._code.file_of(name).lookup(name)
                return [binding.node for binding in bindings]
            case ast.Name(ctx=ast.Store()) | ast.Tuple(ctx=ast.Store()), parent:
                source = getattr(parent, "iter", None) or getattr(parent, "value", None) or parent
                return [] if isinstance(parent, ast.AugAssign) else [source]
        return []

    def _only_names_a_type(self, node: ast.AST) -> bool:
        """Say whether an expression is only used to test a type, as `set` is in `isinstance(value, (list, set))`."""
        if isinstance(node, ast.Call) or node in self._called:
            return False
        whole, parent = node, self._code.setting(node).parent
        while _joins_types(parent, whole):
            whole, parent = parent, self._code.setting(parent).parent
        match parent:
            case ast.Call(ast.Name("isinstance" | "issubclass"), [_, kinds]):
                return kinds is whole
            case ast.Call(function, [kind, _]) if kind is whole:
                return "typing.cast" in self._resolver.library_names(function)
            case ast.MatchClass():
                return True
            case ast.Compare(ast.Call(ast.Name("type"))):
                return True
            case ast.Compare():
                return self._is_class(node)
            case ast.Assign() if isinstance(whole, ast.Tuple | ast.BinOp):
                return self._is_class(node)
        return False

    def _is_class(self, node: ast.AST) -> bool:
        return any(map(library.known_class, self._resolver.library_names(node)))


def _joins_types(node: ast.AST, part: ast.AST) -> bool:
    """Say whether a node may make a larger type of its part, as in `(list, set)`, `list | None` and `list[int]`."""
    match node:
        case ast.Tuple() | ast.List() | ast.Set() | ast.BinOp(op=ast.BitOr()):
            return True
        case ast.Subscript(generic, ast.Name() | ast.Tuple() | ast.Subscript()):
            return generic is part
    return False
