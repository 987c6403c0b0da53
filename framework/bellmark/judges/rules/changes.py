"""Finds the statements at the top of a file that change a value after it was made, as `table.append(row)` does."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from bellmark.judges.rules.scopes import COMPREHENSIONS, ParsedFile, Scope

# The calls that change a value. Others, such as `table.sum()` at the end of a notebook's cell, are taken not to.
CHANGING_CALLS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "fill", "fit", "insert", "pop", "popleft", "put"),
    *("remove", "resize", "reverse", "rotate", "setdefault", "sort", "update"),
    *("heapify", "heappop", "heappush", "insort", "setattr", "shuffle"),
}


def top_level_changes(file: ParsedFile) -> dict[str, list[ast.AST]]:
    """Give, for each name, the statements that change its value, directly or through a function that they call."""
    changed_in: dict[Scope, set[str]] = defaultdict(set)
    changes: dict[str, list[ast.AST]] = defaultdict(list)
    for node, setting in file.settings.items():
        for name in _changed_by(node, setting.scope):
            changed_in[setting.scope].add(name)
            if setting.scope is file.top or _is_top_comprehension(setting.scope):
                changes[name].append(setting.statement)
    for node, setting in file.settings.items():
        if isinstance(node, ast.Call) and setting.scope is file.top:
            for name in _changed_through(node, file, changed_in):
                changes[name].append(setting.statement)
        elif isinstance(node, ast.FunctionDef) and setting.scope is file.top:
            for name in _registered_in(node, file, changed_in):
                changes[name].append(node)
    return changes


def _is_top_comprehension(scope: Scope) -> bool:
    return isinstance(scope.node, COMPREHENSIONS) and scope.outer is scope.file.top


def _changed_by(node: ast.AST, scope: Scope) -> Iterator[str]:
    """Give the names whose values one node changes."""
    match node:
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
            yield from _root(node)
        case ast.Name(name, ast.Store()) if name in scope.declared:
            yield name
        case ast.Call(ast.Attribute(owner, name), arguments, keywords):
            if name in CHANGING_CALLS or any(keyword.arg == "inplace" for keyword in keywords):
                yield from _root(owner)
            if name in CHANGING_CALLS and arguments and _is_module_or_type(owner, scope.file):
                yield from _root(arguments[0])
        case ast.Call(ast.Name(name), [first, *_]) if name in CHANGING_CALLS:
            yield from _root(first)


def _changed_through(call: ast.Call, file: ParsedFile, changed_in: dict[Scope, set[str]]) -> Iterator[str]:
    """Give the arguments and global names that a call changes, if it calls a function of the same file."""
    if not isinstance(call.func, ast.Name):
        return
    for binding in file.top.final_bindings(call.func.id):
        function = binding.node
        if isinstance(function, ast.FunctionDef):
            scope = file.scopes[function]
            yield from (name for name in changed_in[scope] if name not in scope.bindings)
            for parameter, argument in zip(function.args.posonlyargs + function.args.args, call.args):
                if parameter.arg in changed_in[scope]:
                    yield from _root(argument)


def _registered_in(function: ast.FunctionDef, file: ParsedFile, changed_in: dict[Scope, set[str]]) -> Iterator[str]:
    """Give the names of the tables to which a function's decorators add it, as `@show.register` does."""
    for decorator in function.decorator_list:
        match decorator.func if isinstance(decorator, ast.Call) else decorator:
            case ast.Attribute(owner, "register"):
                yield from _root(owner)
            case ast.Name(name):
                for binding in file.top.final_bindings(name):
                    scopes = [file.scopes[node] for node in ast.walk(binding.node) if node in file.scopes]
                    local = {name for scope in scopes for name in scope.bindings}
                    yield from {name for scope in scopes for name in changed_in[scope]} - local


def _is_module_or_type(node: ast.expr, file: ParsedFile) -> bool:
    """Say whether an expression starts with an imported or built-in name, as in `random.shuffle` and `list.sort`."""
    return any(
        all(isinstance(binding.node, ast.alias) for binding in file.top.final_bindings(name)) for name in _root(node)
    )


def _root(node: ast.expr) -> Iterator[str]:
    """Give the name that a chain such as `table.rows[0]` starts with, if any."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    if isinstance(node, ast.Name):
        yield node.id
