"""Traces a value back to the expressions that may have made it, through variables, helpers and containers."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from bellmark.judges.rules.codebase import Codebase
from bellmark.judges.rules.meanings import Defined, Meaning, Resolver, Spelling
from bellmark.judges.rules.scopes import FUNCTIONS, start_of

# A value is traced through at most this many places, and this many levels of containers.
MOST_PLACES = 100
MOST_KEYS = 3

Key = Enum("Key", ["UNKNOWN", "LOOP"])


class Place(NamedTuple):
    """A node's value or, with `keys`, an item inside it. `Key.LOOP` stands for the items that a loop takes."""

    node: ast.AST
    keys: tuple[object, ...] = ()


class Origins:
    """Traces values within the code that an answer reaches. So what a student's own tests pass in is never seen."""

    def __init__(self, code: Codebase, resolver: Resolver, reached: Iterable[ast.AST]) -> None:
        self._code, self._resolver = code, resolver
        # What is passed for each parameter, and what each function returns.
        self._arguments: dict[ast.AST, list[ast.expr]] = defaultdict(list)
        self._returned: dict[ast.AST, list[ast.expr]] = defaultdict(list)
        for node in sorted(reached, key=lambda node: (code.file_of(node).path, start_of(node))):
            match node:
                case ast.Call():
                    self._note_arguments(node)
                case ast.Return(ast.expr() as value):
                    self._returned[code.setting(node).scope.node].append(value)
                case ast.Lambda(body=value):
                    self._returned[node].append(value)

    def of(self, node: ast.AST) -> list[ast.AST]:
        """Give a node, and the expressions, targets and parameters that its value may have come from."""
        places = [Place(node)]
        for place in places:
            for earlier in itertools.islice(self._before(place), MOST_PLACES - len(places)):
                if earlier not in places and len(earlier.keys) <= MOST_KEYS and self._code.may_run(earlier.node):
                    places.append(earlier)
        return [place.node for place in places if not place.keys]

    def meanings(self, node: ast.AST) -> set[Meaning]:
        """Give all that a node's origins may stand for."""
        return {meaning for origin in self.of(node) for meaning in self._resolver.meanings(origin)}

    def texts(self, node: ast.AST) -> list[str]:
        """Give the known strings that a node may be."""
        return sorted(meaning.text for meaning in self.meanings(node) if isinstance(meaning, Spelling))

    def _note_arguments(self, call: ast.Call) -> None:
        positional = list(itertools.takewhile(lambda argument: not isinstance(argument, ast.Starred), call.args))
        for function in self._functions_run_by(call):
            parameters = function.args.posonlyargs + function.args.args
            if self._passes_self(call, function):
                parameters = parameters[1:]
            for parameter, argument in zip(parameters, positional):
                self._arguments[parameter].append(argument)
            by_name = {parameter.arg: parameter for parameter in parameters + function.args.kwonlyargs}
            for keyword in call.keywords:
                if keyword.arg in by_name:
                    self._arguments[by_name[keyword.arg]].append(keyword.value)

    def _functions_run_by(self, call: ast.Call) -> list[ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda]:
        """Give the submission's functions that a call may run. Calling a class runs its nearest `__init__`."""
        found = self._definitions(call.func)
        for of in [node for node in found if isinstance(node, ast.ClassDef)]:
            scopes = self._resolver.lineage(of)
            found += [binding.node for scope in scopes for binding in scope.final_bindings("__init__")][:1]
        return sorted((node for node in found if isinstance(node, FUNCTIONS)), key=start_of)

    def _definitions(self, node: ast.AST) -> list[ast.AST]:
        return [meaning.node for meaning in self._resolver.meanings(node) if isinstance(meaning, Defined)]

    def _passes_self(self, call: ast.Call, function: ast.AST) -> bool:
        """Say whether Python fills a function's first parameter, with the object or its class."""
        is_method = isinstance(self._code.setting(function).scope.node, ast.ClassDef)
        decorators = {getattr(decorator, "id", "") for decorator in getattr(function, "decorator_list", [])}
        if not is_method or "staticmethod" in decorators:
            return False
        is_taken_from_class = isinstance(call.func, ast.Attribute) and self._definitions(call.func.value)
        return "classmethod" in decorators or not is_taken_from_class

    def _before(self, place: Place) -> Iterator[Place]:
        """Give the places from which a value may come in one step."""
        node, keys = place
        match node:
            case ast.Name(ctx=ast.Load()):
                _, _, bindings = self._code.file_of(node).lookup(node)
                yield from (Place(binding.node, keys) for binding in bindings)
            case ast.Name() | ast.Attribute(ctx=ast.Store()) | ast.Tuple(ctx=ast.Store()):
                yield from self._assigned(node, keys)
            case ast.arg():
                yield from (Place(argument, keys) for argument in self._arguments.get(node, []))
            case ast.IfExp() | ast.BoolOp() | ast.NamedExpr():
                yield from (Place(choice, keys) for choice in _choices(node))
            case ast.Subscript(container, ast.Slice()):
                yield Place(container, (Key.LOOP, *keys[1:]) if keys else ())
            case ast.Subscript(container, key) | ast.Call(ast.Attribute(container, "get"), [key, *_]):
                yield Place(container, (key.value if isinstance(key, ast.Constant) else Key.UNKNOWN, *keys))
            case ast.Call(ast.Attribute(container, "values"), []) if keys:
                yield Place(container, (Key.UNKNOWN, *keys[1:]))
            case ast.Call(ast.Attribute(container, "items"), []) if keys[1:2] == (1,):
                yield Place(container, (Key.UNKNOWN, *keys[2:]))
            case ast.Call():
                for function in self._functions_run_by(node):
                    yield from (Place(value, keys) for value in self._returned.get(function, []))
            case ast.List() | ast.Tuple() | ast.Set() | ast.Dict() if keys:
                yield from (Place(item, keys[1:]) for item in _items(node, keys[0]))

    def _assigned(self, target: ast.expr, keys: tuple[object, ...]) -> Iterator[Place]:
        """Give the place from which an assignment or a loop takes a target's value."""
        match self._code.setting(target).parent:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) | ast.NamedExpr(value=value):
                yield Place(value, keys)
            case ast.For(iter=items) | ast.comprehension(iter=items):
                yield Place(items, (Key.LOOP, *keys))
            case ast.Tuple(targets) as pattern if not any(isinstance(other, ast.Starred) for other in targets):
                yield Place(pattern, (targets.index(target), *keys))


def _choices(node: ast.IfExp | ast.BoolOp | ast.NamedExpr) -> list[ast.expr]:
    """Give the parts of an expression that may become its value."""
    if isinstance(node, ast.IfExp):
        return [node.body, node.orelse]
    return node.values if isinstance(node, ast.BoolOp) else [node.value]


def _items(container: ast.List | ast.Tuple | ast.Set | ast.Dict, key: object) -> list[ast.expr]:
    """Give the items of a written-out container that a key may select."""
    if isinstance(container, ast.Dict):
        if key is Key.LOOP:
            return [label for label in container.keys[:MOST_PLACES] if label]
        pairs = zip(container.keys[:MOST_PLACES], container.values)
        return [item for label, item in pairs if label and key in (Key.UNKNOWN, getattr(label, "value", Key.UNKNOWN))]
    # A tuple's items are often of different kinds, so an unknown index into one selects nothing for sure.
    if key is Key.LOOP or (key is Key.UNKNOWN and isinstance(container, ast.List)):
        return container.elts
    before_any_star = itertools.takewhile(lambda item: not isinstance(item, ast.Starred), container.elts[:MOST_PLACES])
    return [item for position, item in enumerate(before_any_star) if position == key]
