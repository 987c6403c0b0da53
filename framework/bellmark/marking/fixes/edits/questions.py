"""Replaces the question of an edit where the statement around it shows what is really wrong."""

import ast
import re

from bellmark.marking.fixes.edits.edit import Edit, Question
from bellmark.marking.fixes.edits.outline import NAME
from bellmark.marking.fixes.edits.site import Site

# Finds the name of a collection whose length changes: by a method, by `del`, or by being rebuilt from its own slices.
RESIZING = re.compile(r"(\w+)\.(?:append|insert|remove|pop|add|discard)\(|\bdel +(\w+)\[|\b(\w+) *= *\3\[[^]]*:")


def with_fitting_question(site: Site, edit: Edit) -> Edit:
    if site.has_crashed and site.clues.exception == "UnboundLocalError":
        focus = site.outline.text[edit.focus[0] : edit.focus[1]]
        if edit.question is not Question.VARIABLE and site.clues.undefined in NAME.findall(focus):
            return edit._replace(question=Question.UNBOUND, subject=site.clues.undefined)
    resized = resized_by(site) if edit.question is Question.DIRECTION else ""
    if resized:
        return edit._replace(question=Question.ITERATED, subject=resized)
    return edit


def resized_in(text: str) -> set[str]:
    """Return the names of the collections whose length some code seems to change."""
    return {name for groups in RESIZING.findall(text) for name in groups if name}


def resized_by(site: Site) -> str:
    """Return the name of a collection that a `for` loop both goes through and resizes, if there is one."""
    if not isinstance(site.statement, ast.For):
        return ""
    resized = resized_in(site.outline.source(site.statement))
    return next((name for name in NAME.findall(site.outline.source(site.statement.iter)) if name in resized), "")
