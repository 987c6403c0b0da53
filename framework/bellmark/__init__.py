"""Bellmark's public API: all that a solution file, a plugin or a student's notebook imports.

Each name is imported on first use, to keep start-up short. Editors and type checkers read the imports below.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bellmark.cases.call import RNG as RNG
    from bellmark.cases.call import Call as Call
    from bellmark.cases.call import build as build
    from bellmark.cases.call import call as call
    from bellmark.cases.call import named as named
    from bellmark.cases.call import run as run
    from bellmark.cases.case import Case as Case
    from bellmark.cases.case import Outcome as Outcome
    from bellmark.exercise.decorator import exercise as exercise
    from bellmark.exercise.decorator import settings as settings
    from bellmark.exercise.grader import Grader as Grader
    from bellmark.exercise.hooks import hookimpl as hookimpl
    from bellmark.exercise.plugins import defined_in as defined_in
    from bellmark.exercise.variable import Variable as Variable
    from bellmark.intake.layouts import Claim as Claim
    from bellmark.intake.layouts import Layout as Layout
    from bellmark.judges.alike import Alike as Alike
    from bellmark.judges.any_order import AnyOrder as AnyOrder
    from bellmark.judges.base import Judge as Judge
    from bellmark.judges.chain import Chain as Chain
    from bellmark.judges.draws import Draws as Draws
    from bellmark.judges.sampled import Sampled as Sampled
    from bellmark.judges.values import Close as Close
    from bellmark.judges.values import OneOf as OneOf
    from bellmark.reports.exports import Exporter as Exporter
    from bellmark.student.notebook import check as check
    from bellmark.student.notebook import hint as hint
    from bellmark.student.pictures.student_code import StudentCode as StudentCode
    from bellmark.values import generate as generate
    from bellmark.values.compare import as_array as as_array
    from bellmark.values.compare import as_index as as_index
    from bellmark.values.compare import compare as compare
    from bellmark.values.drawing.annotations import Distinct as Distinct
    from bellmark.values.drawing.annotations import Shape as Shape
    from bellmark.values.drawing.annotations import Sorted as Sorted
    from bellmark.values.drawing.annotations import SumsToOne as SumsToOne
    from bellmark.values.kind import Kind as Kind
    from bellmark.values.wrong import Tolerance as Tolerance
    from bellmark.values.wrong import Wrong as Wrong

# The module that each name comes from.
_NAMES_BY_MODULE = {
    "cases.call": "RNG Call build call named run",
    "cases.case": "Case Outcome",
    "exercise.decorator": "settings",
    "exercise.grader": "Grader",
    "exercise.hooks": "hookimpl",
    "exercise.plugins": "defined_in",
    "intake.layouts": "Claim Layout",
    "reports.exports": "Exporter",
    "exercise.variable": "Variable",
    "judges.alike": "Alike",
    "judges.any_order": "AnyOrder",
    "judges.base": "Judge",
    "judges.chain": "Chain",
    "judges.draws": "Draws",
    "judges.sampled": "Sampled",
    "judges.values": "Close OneOf",
    "values.compare": "as_array as_index compare",
    "values.drawing.annotations": "Distinct Shape Sorted SumsToOne",
    "values.kind": "Kind",
    "values.wrong": "Tolerance Wrong",
    "student.pictures.student_code": "StudentCode",
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}
# The names that are themselves modules. The package `exercise` can be called, as the decorator.
_MODULES = {"exercise": "exercise", "generate": "values.generate"}
# These need IPython.
_FOR_NOTEBOOKS = ("check", "hint")

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            return getattr(importlib.import_module(f"bellmark.{_HOMES[name]}"), name)
        if name in _MODULES:
            return importlib.import_module(f"bellmark.{_MODULES[name]}")
        if name not in _FOR_NOTEBOOKS:
            raise AttributeError(f"module 'bellmark' has no attribute {name!r}")
        is_being_marked = "bellmark.sandbox.server" in sys.modules
        if is_being_marked:
            return lambda *exercises: None
        return getattr(importlib.import_module("bellmark.student.notebook"), name)

    def __dir__() -> list[str]:
        """List the public names, for completion in a shell or a notebook."""
        return [*_HOMES, *_MODULES, *(_FOR_NOTEBOOKS if "IPython" in sys.modules else ())]
