"""Has Linux limit the memory and the files of the tests' process.

guards.py gives the clear errors, but sees only what Python code does. Landlock holds for a library's C code too.
"""

import contextlib
import ctypes
import os
import sys
from pathlib import Path

from bellmark.tester.messages import Open

# What a library's C code may read besides Python's own folders.
SYSTEM_FILES = (
    "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share", "/etc/ld.so.cache", "/etc/localtime",
    "/dev/urandom", "/proc", "/sys",
)  # fmt: skip


class Confinement:
    """It is made once for a set of tests, and entered in each student's fork. It does nothing on other systems."""

    def __init__(self, order: Open) -> None:
        self._has_landlock = has_landlock()
        library_path = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
        places = {*sys.path, sys.base_prefix, *library_path, *SYSTEM_FILES}
        # Whether each is a folder, by its path.
        self._readable = _outermost({Path(place).resolve() for place in places if place}, order.secrets)
        self._readable[order.folder] = True

    def enter(self, scratch: str, memory_mb: int) -> None:
        """From now on, write only in `scratch`, start no program, and take at most `memory_mb` more memory."""
        _limit_memory(memory_mb)
        if not self._has_landlock:
            return
        from landlock import FSAccess, Ruleset

        ctypes.set_errno(0)  # the library takes any errno for a failure
        ruleset = Ruleset()
        for place, is_folder in self._readable.items():
            ruleset.allow(place, rules=(FSAccess.READ_FILE | FSAccess.READ_DIR) if is_folder else FSAccess.READ_FILE)
        ruleset.allow(os.devnull, rules=FSAccess.all_file() & ~FSAccess.EXECUTE)
        ruleset.allow(scratch, rules=FSAccess.all() & ~(FSAccess.EXECUTE | FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK))
        ruleset.apply()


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


def _outermost(places: set[Path], secrets: list[str]) -> dict[str, bool]:
    """Give the places that exist and lie in no other and in no secret, each with whether it is a folder."""
    hidden = {Path(secret).resolve() for secret in secrets}
    usable = {place for place in places if place.exists() and hidden.isdisjoint([place, *place.parents])}
    return {str(place): place.is_dir() for place in usable if usable.isdisjoint(place.parents)}


def _limit_memory(megabytes: int) -> None:
    if sys.platform == "linux":
        import resource

        pages_in_use = int(Path("/proc/self/statm").read_bytes().split()[0])
        most = pages_in_use * resource.getpagesize() + (megabytes << 20)
        with contextlib.suppress(ValueError):  # it is lower already
            resource.setrlimit(resource.RLIMIT_AS, (most, most))
