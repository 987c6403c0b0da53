"""Finds what a call runs besides its own function: functions that are passed to it, and methods named as text."""

import ast
from collections.abc import Iterator
from typing import TypeGuard

from bellmark.judges.rules.meanings import OwnModule, Resolver
from bellmark.judges.rules.origins import MOST_KEYS, MOST_PLACES, Origins

# The library functions that call one of their arguments, with that argument's position.
TAKE_A_FUNCTION = {
    **dict.fromkeys(("builtins.map", "builtins.filter", "operator.call", "collections.defaultdict"), 0),
    **dict.fromkeys(("functools.partial", "functools.reduce", "functools.cache", "functools.lru_cache"), 0),
    **dict.fromkeys(("itertools.starmap", "itertools.filterfalse", "itertools.takewhile", "itertools.dropwhile"), 0),
    **dict.fromkeys(("numpy.vectorize", "numpy.frompyfunc", "numpy.apply_along_axis"), 0),
    **dict.fromkeys(("itertools.groupby", "itertools.accumulate"), 1),
}
# The library functions that call their argument `key`.
TAKE_A_KEY = {
    *("builtins.sorted", "builtins.min", "builtins.max", "heapq.nlargest", "heapq.nsmallest", "heapq.merge"),
    *("bisect.bisect", "bisect.bisect_left", "bisect.bisect_right", "bisect.insort", "itertools.groupby"),
}
# The methods of pandas whose first argument may be a method's name, as in `table.agg("sum")`.
APPLYING_METHODS = {"agg", "aggregate", "apply", "transform"}
# The functions of pandas that take a method's name as `aggfunc`.
TAKE_AN_AGGFUNC = {"pandas.pivot_table", "pandas.crosstab", "pandas.NamedAgg"}


class IndirectCalls:
    def __init__(self, resolver: Resolver, origins: Origins, own_members: set[str]) -> None:
        self._resolver, self._origins, self._own_members = resolver, origins, own_members

    def functions_passed(self, call: ast.Call) -> Iterator[ast.expr]:
        """Give the arguments that a library will call, as in `max(items, key=items.count)`."""
        callees = self._resolver.library_names(call.func)
        for callee in callees & TAKE_A_FUNCTION.keys():
            yield from call.args[TAKE_A_FUNCTION[callee] :][:1]
        if callees & TAKE_A_KEY or getattr(call.func, "attr", None) == "sort":
            yield from _keywords(call, "key")

    def methods_named(self, call: ast.Call, is_result_called: bool) -> list[str]:
        """Give the methods that a call is asked by name to run. The names of a table's columns are not among them."""
        callees = self._resolver.library_names(call.func)
        if "operator.methodcaller" in callees:
            names = call.args[:1]
        elif "builtins.getattr" in callees and call.args:
            is_own_module = any(isinstance(owner, OwnModule) for owner in self._origins.meanings(call.args[0]))
            names = call.args[1:2] if is_result_called and not is_own_module else []
        else:
            names = self._given_to_pandas(call, callees)
        return [text for name in names for text in self._texts_in(name)]

    def _given_to_pandas(self, call: ast.Call, callees: set[str]) -> list[ast.expr]:
        """Give the arguments in which pandas looks for the names of methods."""
        method = self._library_method(call)
        if "pandas.NamedAgg" in callees:
            return call.args[1:] + _keywords(call, "aggfunc")
        if callees & TAKE_AN_AGGFUNC or method == "pivot_table":
            return _keywords(call, "aggfunc")
        if method not in APPLYING_METHODS:
            return []
        given = call.args[:1] + _keywords(call, "func")
        if method in ("agg", "aggregate"):
            for keyword in call.keywords:
                if isinstance(keyword.value, ast.Tuple):
                    given += keyword.value.elts[1:]  # `total=("price", "sum")` starts with a column
        return given

    def _library_method(self, call: ast.Call) -> str | None:
        """Name the method that is called, unless the student has one of that name."""
        if isinstance(call.func, ast.Attribute) and call.func.attr not in self._own_members:
            return call.func.attr
        return None

    def _texts_in(self, node: ast.expr) -> list[str]:
        """Give the text that an expression is, or the texts in its items, or in its values if it is a dict."""
        texts = []
        level = [node]
        for _ in range(MOST_KEYS):
            texts += [text for part in level for text in self._origins.texts(part)]
            found = dict.fromkeys(origin for part in level for origin in self._origins.of(part))
            level = [item for origin in found for item in _contents(origin)][:MOST_PLACES]
        return texts


def _keywords(call: ast.Call, name: str) -> list[ast.expr]:
    return [keyword.value for keyword in call.keywords if keyword.arg == name]


def _is_pair(node: ast.AST) -> TypeGuard[ast.Tuple]:
    return isinstance(node, ast.Tuple) and len(node.elts) == 2


def _contents(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.List(items):  # a pair in a list, such as `("total", "sum")`, starts with a label
            return [item.elts[1] if _is_pair(item) else item for item in items[:MOST_PLACES]]
        case ast.Tuple(items) | ast.Dict(values=items):
            return items[:MOST_PLACES]
    return []
