"""Checks the code that an answer reaches against each rule."""

import ast
from collections.abc import Collection, Iterator, Mapping

from bellmark.judges.rules import Rules, Violation
from bellmark.judges.rules.codebase import Codebase
from bellmark.judges.rules.forbidden import ForbiddenNames, loop_message
from bellmark.judges.rules.inheritance import may_inherit
from bellmark.judges.rules.meanings import Imported, Resolver
from bellmark.judges.rules.reach import Reach
from bellmark.judges.rules.required import Requirements
from bellmark.judges.rules.scopes import end_of, start_of

MOST_VIOLATIONS = 20


def analyse(
    rules: Rules, files: Mapping[str, bytes], home: str, name: str | None, given: Collection[str], given_code: str
) -> list[Violation]:
    """Give the first violations, starting with those in the home file. The parameters are those of `violations`."""
    code = Codebase(files, home, name, given, given_code)
    resolver = Resolver(code)
    found: set[Violation] = set()
    if rules.forbid or rules.no_loops:
        found.update(_forbidden(rules, code, resolver, name))
    if rules.must_recurse or rules.must_call:
        found.update(_missing(rules, code, resolver, name))
    if name:
        found.update(_missing_bases(rules, code, resolver, name))
    return sorted(found, key=lambda violation: (violation.file != home, violation))[:MOST_VIOLATIONS]


def _forbidden(rules: Rules, code: Codebase, resolver: Resolver, name: str | None) -> Iterator[Violation]:
    """Find the forbidden names and loops in code that the answer surely reaches."""
    reach = Reach(code, resolver, name, generous=False)
    names = ForbiddenNames(rules.forbid, code, resolver, reach.nodes if rules.forbid else ())
    # The answer may itself be a forbidden function, imported under the exercise's name.
    answers = resolver.top_level(code.home, name) if name else None
    for meaning in answers or ():
        if isinstance(meaning, Imported):
            for message in names.against(meaning):
                yield Violation(code.home.path, _line_of(code, name), message)
    for node in reach.nodes:
        if code.is_staffs(node):
            continue
        messages = list(names.messages(node)) if rules.forbid else []
        if rules.no_loops and (about_loop := loop_message(node)):
            messages.append(about_loop)
        # A chain of method calls may span several lines. Each method's name is where its node ends.
        line, _ = end_of(node) if isinstance(node, ast.Attribute) else start_of(node)
        yield from (Violation(code.file_of(node).path, line, message) for message in messages)


def _missing_bases(rules: Rules, code: Codebase, resolver: Resolver, name: str) -> Iterator[Violation]:
    for rule in rules.must_inherit:
        if not may_inherit(code, resolver, name, rule):
            message = f"This exercise requires `{name}` to inherit from `{rule}`, but it does not."
            yield Violation(code.home.path, _line_of(code, name), message)


def _line_of(code: Codebase, name: str | None) -> int:
    """Give the line on which the answer is defined, or 1 for a whole program."""
    bindings = code.home.top.final_bindings(name) if name else []
    return start_of(bindings[0].node)[0] if bindings else 1


def _missing(rules: Rules, code: Codebase, resolver: Resolver, name: str | None) -> Iterator[Violation]:
    """Find the required recursion and calls that are absent from all code that the answer may reach."""
    reach = Reach(code, resolver, name, generous=True)
    requirements = Requirements(code, resolver, reach)
    if not reach.nodes or not requirements.can_be_judged():
        return
    line = _line_of(code, name)
    answer = f"`{name}`" if name else "your program"
    if rules.must_recurse and not requirements.recurses():
        message = f"This exercise requires recursion, but neither {answer} nor a helper that it uses calls itself."
        yield Violation(code.home.path, line, message)
    for rule in rules.must_call:
        if not requirements.calls(rule):
            message = f"This exercise requires a call of `{rule}`, but {answer} makes none."
            yield Violation(code.home.path, line, message)
