"""Notices when a student's file has added to what all files share, which might make another's wrong code work.

What might make right code fail need not be noticed, since every failure is confirmed in a fresh child.
"""

import builtins
import itertools
import math
import sys
import threading
from types import ModuleType

import numpy as np


class Interpreter:
    def __init__(self) -> None:
        self._depth = sys.getrecursionlimit()
        self._sizes = [(vars(module), len(vars(module))) for module in (builtins, math, np)]

    def spoilt(self) -> bool:
        """Say whether a shared module has gained a name, a thread is running, or the recursion limit has changed."""
        grown = [itertools.islice(names.values(), size, None) for names, size in self._sizes if len(names) > size]
        # A submodule that was imported meanwhile is no change.
        added = not all(isinstance(value, ModuleType) for values in grown for value in values)
        return added or threading.active_count() > 1 or sys.getrecursionlimit() != self._depth
