"""Where a child cannot be confined, it imitates the confinement, so that code fails at home as it would when graded.

This guards against accidents only. Any code can switch it off, and the probe does.
"""

import errno
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from bellmark.modules import FRAMEWORK
from bellmark.sandbox.protocol import OUT_OF_MEMORY, Access, Start

# Audit events for starting a process and for looking up a host.
REFUSED = frozenset("""
    _winapi.CreateProcess os.exec os.fork os.forkpty os.posix_spawn os.spawn os.startfile os.system subprocess.Popen
    socket.getaddrinfo socket.gethostbyname
""".split())  # noqa: SIM905  # fmt: skip
READING = frozenset({"open", "os.listdir", "os.scandir"})
CHANGING = frozenset({"os.mkdir", "os.remove", "os.rename", "os.rmdir"})
WRITING_FLAGS = os.O_WRONLY | os.O_RDWR

is_on = True
_memory: "MemoryLimit | None" = None


def prepare(access: Access, start: Start) -> Callable[[list[int]], None]:
    """Give what a child calls in the place of confining itself."""

    def enter(keep: list[int]) -> None:
        os.chdir(start.scratch)
        _limit_memory(start.memory_mb << 20)
        sys.addaudithook(Refusals(access, start.scratch).audit)

    return enter


def exit_if_over_memory() -> None:
    """Call this before an answer is sent, since memory that was used for a moment is seen by no one else."""
    if _memory and _memory.is_exceeded():
        os._exit(OUT_OF_MEMORY)


class Refusals:
    """Refuses new processes, the network, and the student's own use of files outside the scratch folder."""

    def __init__(self, access: Access, scratch: str) -> None:
        self._scratch = scratch
        self._writable = _prefixes([scratch, os.devnull])
        python = [*sys.path, str(FRAMEWORK), *access.packages.values(), *access.package_files]
        self._readable = self._writable + _prefixes([*python, "/dev/urandom", "/usr/share/zoneinfo"])

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in REFUSED:
            self._refuse(None)
        elif event in READING or event in CHANGING:
            is_change = event in CHANGING or (event == "open" and bool(arguments[2] & WRITING_FLAGS))
            for path in arguments[: 2 if event == "os.rename" else 1]:
                if not _is_within(path, self._writable if is_change else self._readable):
                    self._refuse(os.fsdecode(path))

    def _refuse(self, path: str | None) -> None:
        if is_on and not self._is_a_library_loading():
            raise PermissionError(errno.EACCES, "Permission denied", *[path] if path else [])

    def _is_a_library_loading(self) -> bool:
        """On import, a library may look at this system in ways that it does not where the work is graded."""
        frame: Any = sys._getframe()
        while frame and not frame.f_code.co_filename.startswith(self._scratch):
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return True
            frame = frame.f_back
        return False


class MemoryLimit:
    """Compares the process's peak memory with what it was at the start."""

    def __init__(self, most_bytes: int) -> None:
        self._most = [peak + most_bytes for peak in _peak_memory()]

    def is_exceeded(self) -> bool:
        return any(peak > most for peak, most in zip(_peak_memory(), self._most))


def _limit_memory(most_bytes: int) -> None:
    global _memory
    if sys.platform == "linux":
        import resource

        most = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + most_bytes
        if not 0 <= resource.getrlimit(resource.RLIMIT_AS)[1] < most:
            resource.setrlimit(resource.RLIMIT_AS, (most, most))
    else:
        _memory = MemoryLimit(most_bytes)


def _peak_memory() -> tuple[int, ...]:
    if sys.platform == "win32":
        from bellmark.sandbox.windows import peak_memory

        return peak_memory()
    import resource

    unit = 1 if os.uname().sysname == "Darwin" else 1024
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit,)


def _prefixes(places: Iterable[str]) -> tuple[str, ...]:
    """Give each place as it was named, and with its links followed."""
    return tuple({_comparable(path) for place in places for path in (place, os.path.realpath(place))})


def _is_within(path: object, prefixes: tuple[str, ...]) -> bool:
    """A descriptor is open already, and None stands for the working folder."""
    return not isinstance(path, str | bytes | os.PathLike) or _comparable(os.fsdecode(path)).startswith(prefixes)


def _comparable(path: str) -> str:
    return os.path.normcase(os.path.abspath(path)) + os.sep  # noqa: PTH100
