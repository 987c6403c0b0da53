"""The live arguments of one call, and which of them it changed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from bellmark.cases.call import Call, CallStep
from bellmark.cases.observed import Observed, arguments_of
from bellmark.values import wire
from bellmark.values.compare import is_unchanged
from bellmark.values.kind import ATOMS
from bellmark.values.kinds.results import Build
from bellmark.values.live import Reviver


class Reuse:
    """Passes the same array, list or dict as in an earlier call, with new contents, where its shape allows.

    A training loop does the same. It exposes code that caches by identity, or keeps an argument between calls.
    """

    def __init__(self) -> None:
        self._earlier: dict[tuple[str, Any], Any] = {}

    def __call__(self, name: str, value: Any) -> Any:
        if type(value) not in (np.ndarray, list, dict, tuple):
            return value
        key = name, getattr(value, "shape", None)
        self._earlier[key] = _refill(self._earlier.get(key), value)
        return self._earlier[key]

    def forget(self) -> None:
        self._earlier.clear()


class Arguments:
    """Makes one call's arguments, and watches those that the call must leave alone."""

    def __init__(self, call: Call, observed: Observed, find: Callable[[str, str], Any], reuse: Reuse) -> None:
        self._call, self._find, self._reuse = call, find, reuse
        self._unwatched = observed.arguments + observed.free
        self._recipes = {name: value for name, value in call.args.items() if type(value) is Build}
        self.has_recipes = bool(self._recipes)
        self.values: dict[str, Any] = {}
        self.steps: list[CallStep] = []
        self._watched: dict[str, Any] = {}
        self._before = b""

    def make(self) -> None:
        """Make the arguments. If the call is repeated, only its worlds and what it may change are made again."""
        call, revive = self._call, Reviver(self._find)
        if self.values:
            for name, value in call.args.items():
                if name in self._unwatched or (name in self._recipes and not value.is_rng):
                    self.values[name] = self._fresh(name, value, revive)
            return
        self.values = {name: self._fresh(name, value, revive) for name, value in call.args.items()}
        self.steps = [
            replace(step, args=revive.whole(step.args), kwargs=revive.whole(step.kwargs)) for step in call.steps
        ]
        self._watch()

    def _fresh(self, name: str, value: Any, revive: Reviver) -> Any:
        if type(value) in ATOMS:
            return value
        if name in self._recipes:
            return np.random.default_rng(self._call.seed) if value.is_rng else revive.whole(value)
        is_watched = name not in self._unwatched
        if self._call.repeats and not is_watched:
            value = wire.copied(value)
        live = value if self._call.is_plain else revive.whole(value)
        return self._reuse(name, live) if is_watched else live

    def records(self) -> dict[str, Any]:
        """Return the `record` of each world among the arguments."""
        return {name: self.values[name].record for name in self._recipes if _is_world(self.values[name])}

    def changed(self) -> list[str]:
        """Name the arguments that were to be left alone, and were not."""
        if not self._watched or (after := _encoded(self._watched)) == self._before:
            return []
        self._reuse.forget()
        before = wire.decode(self._before, trusted=True)
        now = wire.decode(after, trusted=True) if after else {}
        return [name for name in before if name not in now or not is_unchanged(before[name], now[name])]

    def _watch(self) -> None:
        """Take a copy of the arguments that must not change."""
        for name, value in self.values.items():
            is_made = name in self._recipes
            is_exempt = is_made and (self._recipes[name].is_rng or callable(value) or _is_world(value))
            if type(value) not in ATOMS and not is_exempt and name not in self._unwatched:
                self._watched[name] = value
        for step in self.steps:
            if (step.args or step.kwargs) and arguments_of(step) not in self._unwatched:
                self._watched.setdefault(arguments_of(step), []).append([step.args, step.kwargs])
        self._before = _encoded(self._watched) if self._watched else b""
        if not self._before:
            self._watched = {}


def _encoded(values: dict[str, Any]) -> bytes:
    """Encode the values, or return no bytes if that fails, as when a list has been put inside itself."""
    try:
        return wire.encode(values)
    except Exception:
        return b""


def _is_world(value: Any) -> bool:
    """Say whether a value keeps a `record` of its use. A DataFrame with a column of that name does not count."""
    return hasattr(value, "record") and not hasattr(value, "iloc")


def _refill(old: Any, new: Any) -> Any:
    """Return `old` with the contents of `new`, or `new` itself if they differ in type or shape."""
    cls = type(new)
    if type(old) is not cls:
        return new
    if cls is np.ndarray and old.shape == new.shape and old.dtype == new.dtype and old.flags.writeable:
        old[...] = new
    elif cls is list:
        old[:] = new
    elif cls is dict:
        items = {key: _refill(old.get(key), value) for key, value in new.items()}
        old.clear()
        old.update(items)
    elif cls is tuple and len(old) == len(new):
        return tuple(map(_refill, old, new))
    else:
        return new
    return old
