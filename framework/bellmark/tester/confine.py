"""Has Linux limit the memory and the files of the tests' process.

guards.py gives the clear errors, but sees only what Python code does. Landlock holds for a library's C code too.
"""

import contextlib
import ctypes
import io
import os
import sys
from pathlib import Path
from typing import Any

from bellmark.tester.messages import Open

if sys.platform == "linux":
    import resource

# What a library's C code may read besides Python's own folders.
SYSTEM_FILES = (
    "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share", "/etc/ld.so.cache", "/etc/localtime",
    "/dev/urandom", "/proc", "/sys",
)  # fmt: skip


class TesterConfinement:
    """It is made once for a set of tests, and entered in each student's fork. It does nothing on other systems."""

    def __init__(self, order: Open) -> None:
        # Landlock's rights for each path, and for the student's folder. There are none without Landlock.
        self._rights: dict[str, Any] = {}
        self._scratch_rights: Any = None
        if has_landlock():
            self._choose_rights(order)

    def enter(self, scratch: str, memory_mb: int) -> None:
        """From now on, write only in `scratch`, start no program, and take at most `memory_mb` more memory."""
        _limit_memory(memory_mb)
        if not self._rights:
            return
        from landlock import Ruleset

        ctypes.set_errno(0)  # the library takes any errno for a failure
        ruleset = Ruleset()
        for path, rights in self._rights.items():
            ruleset.allow(path, rules=rights)
        ruleset.allow(scratch, rules=self._scratch_rights)
        ruleset.apply()

    def _choose_rights(self, order: Open) -> None:
        from landlock import FSAccess

        library_path = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
        places = {
            Path(place).resolve() for place in (*sys.path, sys.base_prefix, *library_path, *SYSTEM_FILES) if place
        }
        for place in [*_outermost(places, order.secrets), Path(order.folder)]:
            self._rights[str(place)] = FSAccess.READ_FILE | FSAccess.READ_DIR if place.is_dir() else FSAccess.READ_FILE
        self._rights[os.devnull] = FSAccess.all_file() & ~FSAccess.EXECUTE
        self._scratch_rights = FSAccess.all() & ~(FSAccess.EXECUTE | FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK)


def has_landlock() -> bool:
    if sys.platform != "linux":
        return False
    try:
        import landlock
    except ImportError:  # a student's notebook does without it
        return False
    try:
        landlock.Ruleset()  # the first one is slow to make
    except (landlock.LandlockError, OSError, ValueError):  # the last is for a kernel with a name such as 6.1+
        return False
    return True


def _outermost(places: set[Path], secrets: list[str]) -> list[Path]:
    """Give the places that exist, and lie neither in another of them nor in a secret."""
    hidden = {Path(secret).resolve() for secret in secrets}
    usable = {place for place in places if place.exists() and hidden.isdisjoint([place, *place.parents])}
    return [place for place in usable if usable.isdisjoint(place.parents)]


def _limit_memory(megabytes: int) -> None:
    if sys.platform == "linux":
        with io.FileIO("/proc/self/statm") as sizes:
            pages_in_use = int(sizes.read().split()[0])
        most = pages_in_use * resource.getpagesize() + (megabytes << 20)
        with contextlib.suppress(ValueError):  # it is lower already
            resource.setrlimit(resource.RLIMIT_AS, (most, most))
