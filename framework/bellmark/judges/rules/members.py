"""Finds the names under which a student's own objects may have something to call."""

import ast

from bellmark.judges.rules import library
from bellmark.judges.rules.codebase import Codebase
from bellmark.judges.rules.origins import Origins
from bellmark.judges.rules.scopes import COMPREHENSIONS

DATA_TYPES = {*library.BUILTIN_TYPES, "bool", "float", "int"}
# The expressions that never give a function.
DATA = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.JoinedStr, ast.List, ast.Tuple, ast.Set, ast.Dict, *COMPREHENSIONS)


def own_members(code: Codebase, origins: Origins) -> set[str]:
    """Give the names of the methods that the student wrote, and of their attributes that may hold a function."""
    methods, attributes, operands = set(), set(), set()
    for file in list(code.parsed.values()):
        for node, setting in file.settings.items():
            in_class = isinstance(setting.scope.node, ast.ClassDef)
            match node:
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if in_class and _is_own_method(node, code):
                    methods.add(name)
                case ast.Attribute(_, name) if isinstance(setting.parent, ast.AugAssign | ast.BinOp):
                    operands.add(name)
                case ast.Attribute(_, name, ast.Store()) if _may_be_function(node, name, code, origins):
                    attributes.add(name)
                case ast.Name(name, ast.Store()) if in_class and _may_be_function(node, name, code, origins):
                    attributes.add(name)
    return methods | (attributes - operands)


def _is_own_method(function: ast.FunctionDef | ast.AsyncFunctionDef, code: Codebase) -> bool:
    is_property = any(
        getattr(decorator, "id", None) == "property" or getattr(decorator, "attr", None) == "setter"
        for decorator in function.decorator_list
    )
    return not is_property and not code.is_wholly_staffs(function)


def _may_be_function(target: ast.AST, name: str, code: Codebase, origins: Origins) -> bool:
    """Say whether an assignment may put a function of the student's in the attribute `name`."""
    assignment = code.setting(target).parent
    match getattr(assignment, "value", None):
        case ast.Constant():
            return False
        case ast.Attribute(_, copied) if copied == name:
            return False
    return not any(_is_data(node, name) for node in [assignment, *origins.of(target)])


def _is_data(node: ast.AST, name: str) -> bool:
    """Say whether an expression or an annotation shows that the value for the attribute `name` is no function."""
    match node:
        case ast.Constant(value):
            return value is not None
        case ast.Call(ast.Name(function) | ast.Attribute(_, function)):
            return function in (*DATA_TYPES, "len", name)
        case ast.arg(annotation=annotation) | ast.AnnAssign(annotation=annotation):
            kind = annotation.value if isinstance(annotation, ast.Subscript) else annotation
            return getattr(kind, "id", None) in DATA_TYPES
    return isinstance(node, DATA)
