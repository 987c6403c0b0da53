"""Checks that a class has the base class that an exercise requires. Whatever may be that base counts as it."""

import ast

from bellmark.judges.rules import library
from bellmark.judges.rules.codebase import Codebase
from bellmark.judges.rules.forbidden import qualified_names
from bellmark.judges.rules.meanings import Defined, Imported, Meaning, Resolver


def may_inherit(code: Codebase, resolver: Resolver, name: str, rule: str) -> bool:
    """Say whether the answer `name` may inherit, directly or not, from the class that a rule names."""
    if rule == "object":
        return True
    classes = []
    for answer in resolver.top_level(code.home, name) or [None]:
        if not (isinstance(answer, Defined) and isinstance(answer.node, ast.ClassDef)):
            return True  # it is made in some other way, so its bases cannot be read
        classes.append(answer.node)
    for known in classes:  # the list grows as the submission's own base classes are found
        for base in known.bases:
            plain_base = base.value if isinstance(base, ast.Subscript) else base  # `Stack[int]` is a Stack
            for meaning in resolver.meanings(plain_base):
                if _may_be(rule, meaning, code):
                    return True
                if (
                    isinstance(meaning, Defined)
                    and isinstance(meaning.node, ast.ClassDef)
                    and meaning.node not in classes
                ):
                    classes.append(meaning.node)
    return False


def _may_be(rule: str, base: Meaning, code: Codebase) -> bool:
    """Say whether a base may be the rule's class. For a library's class, also whether it may inherit from that."""
    match base:
        case Defined(ast.ClassDef() as definition):
            return rule in qualified_names(definition, code)
        case Imported(name):
            return library.covers(rule, name) or _may_be_subclass(name, rule)
    return True


def _may_be_subclass(name: str, rule: str) -> bool:
    """Say whether a library's class may inherit from the rule's. Only those of known modules are looked at."""
    cls = library.known_class(name)
    if cls is None:
        return True
    required = [library.known_class(full) for full in library.full_names(rule)]
    is_named = any(base.__name__ == rule for base in cls.__mro__)
    return is_named or any(each in cls.__mro__ for each in required)
