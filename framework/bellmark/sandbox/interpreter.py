"""Notices when a student's file has changed what all files share, so that it can neither help nor harm another."""

import builtins
import itertools
import math
import operator
import random
import sys
import threading
from types import ModuleType

import numpy as np


class Interpreter:
    def __init__(self) -> None:
        self._depth = sys.getrecursionlimit()
        self._modules = [(vars(module), [*vars(module).values()]) for module in (builtins, math, random, np, np.random)]

    def spoilt(self) -> bool:
        return (
            threading.active_count() > 1
            or sys.getrecursionlimit() != self._depth
            or any(itertools.starmap(_changed, self._modules))
        )


def _changed(names: dict[str, object], before: list[object]) -> bool:
    """A submodule that was imported meanwhile is no change."""
    added = itertools.islice(names.values(), len(before), None)
    return not all(map(operator.is_, before, names.values())) or not all(isinstance(v, ModuleType) for v in added)
