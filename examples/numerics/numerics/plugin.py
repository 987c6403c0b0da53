"""Tells Bellmark what this plugin provides."""

from pathlib import Path

import bellmark

from . import graders, judges, methods, solutions


@bellmark.hookimpl
def bellmark_exercises():
    return bellmark.defined_in(methods)


@bellmark.hookimpl
def bellmark_solutions():
    return bellmark.defined_in(solutions)


@bellmark.hookimpl
def bellmark_graders():
    return bellmark.Grader.all_in(graders)


@bellmark.hookimpl
def bellmark_assignments():
    return Path(__file__).parent.glob("*.yaml")


@bellmark.hookimpl
def bellmark_judges():
    return [judges.Root]
