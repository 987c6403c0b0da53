"""Reads assignments and their exercises, and builds the suite: the cases and expected answers, as plain data."""

import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def _decorator() -> Callable[..., Any]:
    function: Callable[..., Any] = importlib.import_module("bellmark.exercise.decorator").exercise
    return function


class _AlsoTheDecorator(ModuleType):
    """Lets this package stand in for the decorator of the same name, since `from bellmark import exercise` gives it."""

    def __call__(self, *args: Any, **options: Any) -> Any:
        return _decorator()(*args, **options)

    # A shell or a notebook shows these as the help.
    @property
    def __doc__(self) -> str | None:  # type: ignore[override]
        return _decorator().__doc__

    @property
    def __signature__(self) -> Any:
        import inspect

        return inspect.signature(_decorator())


sys.modules[__name__].__class__ = _AlsoTheDecorator
