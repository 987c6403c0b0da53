"""Offers the graders."""

import importlib
from collections.abc import Iterable

from bellmark import Grader, hookimpl


@hookimpl
def bellmark_graders() -> Iterable[Grader]:
    return Grader.all_in(importlib.import_module("bellmark_graders"))
