"""Notices what the tests change that the student's code must see too: patches, seeds, variables and the folder."""

import functools
import importlib
import os
import random
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pytest

from bellmark.boundary import classes
from bellmark.boundary.link import Effect

# Tests often replace these by plain assignment, so they are always watched. Anything else is watched from the moment
# that `mock.patch` or `monkeypatch` replaces it.
WATCHED = {
    "builtins": "input print open",
    "sys": "argv",
    "time": "time sleep monotonic perf_counter",
    "random": "random randint randrange choice choices sample shuffle uniform",
}
# A patch of one of these is not forwarded. What the student's code prints or reads is passed to them instead.
STREAMS = "stdin", "stdout", "stderr"
# The environment variables that name the working folder. The student's side has set its own.
FOLDER_VARIABLES = "HOME", "TMPDIR", "PYTEST_DEBUG_TEMPROOT"
ABSENT = object()


class PatchPoint(NamedTuple):
    """An attribute of a module, or of a class in a module."""

    module: str
    class_name: str
    attribute: str


@dataclass(slots=True)
class Watched:
    # The attributes of the module or the class. This is a live view.
    attributes: Mapping[str, Any]
    original: Any
    # The value that the student's side has.
    forwarded: Any


class Forwarding:
    def __init__(self) -> None:
        self._watched: dict[PatchPoint, Watched] = {}
        # The random generators that have been seeded since the last message.
        self._seeded: set[str] = set()
        self._variables, self._folder = dict(os.environ), ""
        self._raw_variables = _raw_variables()
        for module, names in WATCHED.items():
            for name in names.split():
                self.watch(importlib.import_module(module), name)
        self._notice_patches()
        self._notice_seeds()

    def start(self) -> None:
        """Take the working folder and FOLDER_VARIABLES as they now are for the student's side's own."""
        self._folder = os.getcwd()  # noqa: PTH109
        self._variables |= {name: os.environ[name] for name in FOLDER_VARIABLES}

    def watch(self, owner: Any, name: str) -> None:
        """Forward changes to an attribute from now on, if its owner is a module or a class that has a name."""
        if type(owner) is types.ModuleType:
            place = PatchPoint(owner.__name__, "", name)
        elif type(owner) is type:
            place = PatchPoint(owner.__module__, owner.__qualname__, name)
        else:
            return
        is_stream = owner is sys and name in STREAMS
        if classes.loaded(place.module, place.class_name) is owner and not is_stream:
            original = vars(owner).get(name, ABSENT)
            self._watched.setdefault(place, Watched(vars(owner), original, original))

    def is_patch(self, value: Any) -> bool:
        return any(each.forwarded is value and value is not each.original for each in self._watched.values())

    def changes(self) -> Iterator[Effect]:
        """Give what has changed since the last message."""
        for place, watched in self._watched.items():
            value = watched.attributes.get(place.attribute, ABSENT)
            if value is not watched.forwarded:
                watched.forwarded = value
                is_undone = value is watched.original or value is ABSENT
                yield ("unpatch", *place) if is_undone else ("patch", *place, value)
        if self._raw_variables != _raw_variables() and (variables := self._changed_variables()):
            yield "variables", variables
        folder = os.getcwd()  # noqa: PTH109
        if folder != self._folder:
            self._folder = folder
            yield "folder", folder
        while self._seeded:
            generator = self._seeded.pop()
            yield generator, STATES[generator]()

    def _changed_variables(self) -> tuple[tuple[str, str | None], ...]:
        before, self._variables = self._variables, dict(os.environ)
        self._raw_variables = _raw_variables()
        # pytest's own variables would give away the name of a hidden test.
        names = (name for name in before | self._variables if not name.startswith("PYTEST_"))
        return tuple(
            (name, self._variables.get(name)) for name in names if before.get(name) != self._variables.get(name)
        )

    def _notice_patches(self) -> None:
        def before_patch(patch: Any) -> None:
            self.watch(patch.getter(), patch.attribute)

        def before_monkeypatch(_: Any, target: Any, name: Any = None, *args: Any, **options: Any) -> None:
            if isinstance(target, str):
                owner, _, name = target.rpartition(".")
                target = importlib.import_module("pkgutil").resolve_name(owner)
            self.watch(target, name)

        _wrap(type(mock.patch("os.name")), "__enter__", before_patch)
        _wrap(pytest.MonkeyPatch, "setattr", before_monkeypatch)

    def _notice_seeds(self) -> None:
        seeders = [(random, "seed", "random"), (random, "setstate", "random"), (np.random, "seed", "numpy")]
        if "torch" in sys.modules:
            seeders.append((sys.modules["torch"], "manual_seed", "torch"))
        for owner, name, generator in seeders:
            _wrap(owner, name, lambda *args, generator=generator, **options: self._seeded.add(generator))


def _raw_variables() -> dict[Any, Any]:
    """Give the environment undecoded, which is far quicker, and without the variable that changes with every test."""
    raw = dict(getattr(os.environ, "_data", os.environ))
    raw.pop(b"PYTEST_CURRENT_TEST", None)
    return raw


def _wrap(owner: Any, name: str, before: Callable[..., object]) -> None:
    """Have each call of a function call `before` first, with the same arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **options: Any) -> Any:
        before(*args, **options)
        return original(*args, **options)

    setattr(owner, name, wrapper)


STATES: dict[str, Callable[[], Any]] = {
    "random": random.getstate,
    "numpy": np.random.get_state,
    "torch": lambda: sys.modules["torch"].initial_seed(),
}
