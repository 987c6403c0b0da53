"""Finds an exercise among the top-level statements of its stub."""

import ast


def defined_by(node: ast.stmt) -> str:
    """Name the function, class or variable that a statement defines, if it defines one."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node.name
    match node:
        case ast.Assign([ast.Name(name), *_]) | ast.AnnAssign(ast.Name(name)):
            return name
    return ""


def first_line(node: ast.stmt, lines: list[str]) -> int:
    """Give the index of a statement's first line, counting its decorators and the comment above it."""
    first: int = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
    while first and lines[first - 1].startswith("#"):
        first -= 1
    return first


def with_helpers(tree: ast.Module, name: str) -> list[ast.FunctionDef | ast.ClassDef]:
    """Give the function or class of that name, and the private ones that it needs, in the order of the file."""
    defined = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    needed = [name] if name in defined else []
    for each in needed:
        used = {node.id for node in ast.walk(defined[each]) if isinstance(node, ast.Name)}
        needed += [helper for helper in used.difference(needed) if helper.startswith("_") and helper in defined]
    return [node for each, node in defined.items() if each in needed]
