"""Stands in for two packages that existing tests import, so that nobody has to install them."""

import functools
import re
import sys
import unittest
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

DECORATORS = "gradescope_utils.autograder_utils.decorators"
PACKAGES = "gradescope_utils", "nose"


def install() -> None:
    _module(DECORATORS, {name: _marking(name) for name in ("weight", "number", "visibility", "tags", "hide_errors")})
    _module(DECORATORS, {"partial_credit": _marking("partial_credit", "set_score")})
    _module(DECORATORS, {"leaderboard": _marking("leaderboard", "set_leaderboard_value")})
    _module("gradescope_utils.autograder_utils.files", {"check_submitted_files": _missing_files})
    # nose itself no longer runs on any Python, but older nbgrader notebooks take unittest's assertions from it.
    case = unittest.TestCase()
    names = [name for name in dir(case) if name.startswith("assert") and "_" not in name]
    tools = {_snake_case(name): getattr(case, name) for name in names}
    _module("nose.tools", tools | {"eq_": case.assertEqual, "ok_": case.assertTrue})


def is_hidden(test: Any) -> bool:
    """Say whether gradescope-utils would keep a test, or how it failed, from students."""
    return getattr(test, "__visibility__", "visible") != "visible" or hasattr(test, "__hide_errors__")


def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def _marking(name: str, callback: str = "") -> Callable[..., Any]:
    """Make a decorator that stores its argument on a test. With `callback`, the test is given a function too."""

    def decorator(value: Any = None, *more: Any, **options: Any) -> Callable[[Any], Any]:
        def mark(test: Any) -> Any:
            setattr(test, f"__{name}__", options.get("val", value))
            return _with_callback(test, callback) if callback else test

        return mark

    return decorator


def _with_callback(test: Any, name: str) -> Any:
    @functools.wraps(test)
    def wrapper(*args: Any, **options: Any) -> Any:
        return test(*args, **options | {name: lambda value: None})

    return wrapper


def _missing_files(paths: list[str], base: str = "") -> list[str]:
    return [path for path in paths if not Path(path).is_file()]


def _module(name: str, names: dict[str, Any]) -> None:
    """Add names to a module. Make the module, and the packages above it, if they do not exist."""
    module = sys.modules.setdefault(name, ModuleType(name))
    vars(module).update(names)
    package, _, last = name.rpartition(".")
    if package:
        _module(package, {last: module, "__path__": []})
