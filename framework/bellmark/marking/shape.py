"""Reads a student's files for what bears on marking them, such as whether another run could show anything new."""

import ast
import re

from bellmark.intake.submission import Submission
from bellmark.marking.doubts.causes import outline_of
from bellmark.parsing import names

# A global, or an assignment to an attribute, as of a function or a module.
STORES = re.compile(rb"\b(global|setattr|globals|open)\b|\.\w+ *[-+|]?=(?!=)")
# The names through which code may draw from a generator that it was not given.
DRAWS = re.compile(rb"(?<!rng\.)\brandom\b(?!\.Generator)|\b(secrets|urandom|uuid|torch|scipy|sklearn|sample)\b")


def loads_alike(submission: Submission) -> bool:
    """Say whether a careful load gives what a quick one does. They differ only for a name that is defined twice."""
    for name, code in submission.files.items():
        if name.endswith(".py") and any(len(bound) > 1 for bound in outline_of(code).bindings.values()):
            return False
    return True


def calls(code: bytes, name: str) -> bool:
    """Say whether a file has a call of the function `name`."""
    return re.search(rb"(?<!def )\b%b *\(" % re.escape(name.encode()), code) is not None


def may_draw_globally(submission: Submission) -> bool:
    """Say whether the code may use the global generators. A quick run seeds them once, a careful one for each case."""
    return any(name.endswith(".py") and DRAWS.search(code) for name, code in submission.files.items())


def may_keep_state(submission: Submission) -> bool:
    """Say whether the code has anywhere to keep something from one call to the next."""
    for name, code in submission.files.items():
        if name.endswith(".py") and (STORES.search(code) or not all(map(_is_stateless, outline_of(code).statements))):
            return True
    return False


def _is_stateless(statement: object) -> bool:
    if isinstance(statement, ast.FunctionDef):
        defaults = [*statement.args.defaults, *filter(None, statement.args.kw_defaults)]
        return not statement.decorator_list and all(isinstance(default, ast.Constant) for default in defaults)
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_docstring or isinstance(statement, names.IMPORTS)
