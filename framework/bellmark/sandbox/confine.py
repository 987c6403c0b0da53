"""How a child confines itself on Linux. Each means is used if it is there; the probe finds out what that achieved."""

import contextlib
import ctypes
import functools
import os
import resource
import site
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import landlock
from landlock import FSAccess, plumbing

from bellmark.sandbox import jail, prctl, syscalls
from bellmark.sandbox.protocol import Access, Start

MOST_FILE_BYTES = 16 << 20
MOST_OPEN_FILES = 64
MOST_DESCRIPTORS = 1 << 16
SYSTEM_FILES = (
    "/etc/ld.so.cache",
    "/dev/urandom",
    "/dev/zero",
)
TIME_ZONES = "/usr/share/zoneinfo", f"{sys.base_prefix}/share/zoneinfo"


class Confinement:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._filter = syscalls.compile_filter(access.read_only)
        self._landlocked = False
        with contextlib.suppress(landlock.LandlockError, OSError, ValueError):  # the last for a kernel named 6.1+
            self._landlocked = landlock.landlock_abi_version() > 0
        self._jailed = not self._landlocked and os.geteuid() == 0
        if self._jailed:
            jail.build(access.root, self._python_files)
        self._baseline = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()

    def prepare(self, start: Start) -> Callable[[list[int]], None]:
        """Return the function by which a child confines itself, given the descriptors that it keeps.

        All that can be done before the fork is done here, since a child pays for each page of memory that it touches.
        """
        ruleset = self._ruleset(start.scratch) if self._landlocked else None
        if ruleset:  # the library looks up its system calls on first use
            plumbing.get_prctl()
            plumbing.get_restrict_self()
        limits = _reachable_limits(self._baseline + (start.memory_mb << 20))

        def enter(keep: list[int]) -> None:
            try:  # noqa: SIM105
                os.setpgid(0, 0)
            except PermissionError:
                pass  # a spawned child leads its group already
            os.chdir(start.scratch)
            if self._access.read_only:
                tempfile.tempdir = start.scratch  # or its search for a folder would hide that writing was refused
            if self._jailed:
                jail.enter(self._access.root)
            if ruleset:
                ruleset.apply()
            prctl.end_with_parent()
            _close_all_but(keep)
            for kind, most in limits:
                resource.setrlimit(kind, (most, most))
            if self._filter:
                self._filter.apply()

        return enter

    @functools.cache  # noqa: B019  # scratch folders are reused, and a process has one Confinement
    def _ruleset(self, scratch: str) -> landlock.Ruleset:
        ctypes.set_errno(0)  # the library takes any errno for a failure
        ruleset = landlock.Ruleset()
        libraries = [part for folder in _library_folders() for part in self._without_secrets(folder)]
        readable = [*self._python_files, *libraries, *filter(Path.exists, map(Path, SYSTEM_FILES))]
        ruleset.allow(*readable, rules=FSAccess.READ_FILE)
        # Importing lists a folder, even one of which only parts may be read.
        ruleset.allow(*self._python_folders, *self._data_folders, rules=FSAccess.READ_DIR)
        ruleset.allow(os.devnull, rules=FSAccess.all_file() & ~FSAccess.EXECUTE)
        never = FSAccess.EXECUTE | FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK | FSAccess.MAKE_SOCK | FSAccess.MAKE_SYM
        ruleset.allow(scratch, rules=FSAccess.all() & ~never)
        return ruleset

    @functools.cached_property
    def _python_folders(self) -> list[Path]:
        places = [*sys.path, *self._access.packages.values(), *TIME_ZONES, str(Path(__file__).parents[1])]
        return [path for path in map(Path, places) if path.is_dir()]

    @functools.cached_property
    def _python_files(self) -> list[Path]:
        others = [*self._access.packages.values(), *self._access.package_files, *sys.path]
        places = {*self._python_folders, *map(Path, others)}
        return [part for place in sorted(places) for part in self._without_secrets(place)]

    @functools.cached_property
    def _data_folders(self) -> set[Path]:
        """The folders of the packages' other files. They may be listed, unless they hold a secret."""
        folders = {path if path.is_dir() else path.parent for path in map(Path, self._access.package_files)}
        return {
            path for path in folders if path.is_dir() and os.path.realpath(path) not in self._holders | self._secrets
        }

    @functools.cached_property
    def _secrets(self) -> set[str]:
        """List all that must be unreadable. That includes site-packages, which may lie in the standard library."""
        inside = [f"{folder}/{name}" for folder in sys.path for name in ("site-packages", "dist-packages")]
        sites = [*site.getsitepackages(), "/usr/lib/python3", self._access.root]
        return {os.path.realpath(path) for path in [*self._access.secrets, *inside, *sites] if Path(path).exists()}

    @functools.cached_property
    def _holders(self) -> set[str]:
        """List the folders that have a secret somewhere under them."""
        return {str(parent) for secret in self._secrets for parent in Path(secret).parents}

    def _without_secrets(self, path: Path, real: str = "") -> Iterator[Path]:
        """Yield `path`, or the largest parts of it that hold no secret. `real` is where it leads, if that is known."""
        if not real and not path.exists():
            return
        real = real or os.path.realpath(path)
        if real in self._secrets:
            return
        if real not in self._holders:
            yield path
            return
        for entry in os.scandir(real):
            # A link to a folder might lead anywhere.
            if not (entry.is_symlink() and entry.is_dir()):
                yield from self._without_secrets(path / entry.name, "" if entry.is_symlink() else entry.path)


def _reachable_limits(memory_bytes: int) -> list[tuple[int, int]]:
    """List each resource with its limit, leaving out any whose limit is lower already."""
    wanted = {
        resource.RLIMIT_AS: memory_bytes,
        resource.RLIMIT_FSIZE: MOST_FILE_BYTES,
        resource.RLIMIT_NOFILE: MOST_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    return [(kind, most) for kind, most in wanted.items() if not 0 <= resource.getrlimit(kind)[1] < most]


def _close_all_but(keep: list[int]) -> None:
    """Close every descriptor but these and the three standard ones."""
    last_kept = 2
    for descriptor in sorted(keep):
        os.closerange(last_kept + 1, descriptor)
        last_kept = descriptor
    os.closerange(last_kept + 1, MOST_DESCRIPTORS)


def _library_folders() -> set[Path]:
    """Find the folders of the system's libraries, which the standard library's extension modules need."""
    mapped = (line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines())
    return {path.parent for path in map(Path, mapped) if path.name.startswith(("libc.", "libc-", "libz.", "ld-musl"))}
