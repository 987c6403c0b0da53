"""Keeps the staff's tests from running the student's code themselves, or from opening a secret file that it names.

A test that starts the student's program, or calls `eval` on its answer, would hand it the verdict. Such a test fails
with the solution too, so it is refused before anybody is marked.
"""

import os
import sys
from collections.abc import Callable
from typing import Any

from bellmark.tester.folders import Folders
from bellmark.tester.messages import Open

PROGRAMS = "subprocess.Popen os.system os.exec os.posix_spawn os.spawn os.fork os.forkpty os.startfile".split()  # noqa: SIM905
CHANGES = "os.remove os.rmdir os.mkdir os.rename os.truncate os.chmod shutil.rmtree".split()  # noqa: SIM905
SYSTEM = "/usr/share/zoneinfo", "/dev/null", "/dev/urandom", "/proc/self/maps", "/proc/cpuinfo", "/sys", "nul"
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
RUNS_CODE = "the tests may not run the student's code themselves. Import it, or set it as a program"


class Refused(PermissionError):
    """The message says what the tests may not do."""


class Guards:
    """An audit hook, which raises Refused for what the tests may not do."""

    def __init__(self, order: Open, folders: Folders, is_students_text: Callable[[str], bool]) -> None:
        self._folders, self._is_students_text = folders, is_students_text
        self._readable = _prefixes([*sys.path, sys.base_prefix, *SYSTEM])
        self._secrets, self._null = _prefixes(order.secrets), _resolved(os.devnull)
        data = [content.decode(errors="replace") for content in order.tests.files.values()]
        self._staff_text = "\n".join([order.tests.all_code(), *data])
        self._checks: dict[str, Any] = {"open": self._open, "compile": self._compile, "exec": self._exec}
        self._checks |= dict.fromkeys(PROGRAMS, _refuse_program) | dict.fromkeys(CHANGES, self._change)
        self._checks |= {"pickle.find_class": self._unpickle, "socket.connect": _refuse_network}
        self._has_read_students = False

    def install(self) -> None:
        self._scratch = _prefixes([self._folders.scratch])
        sys.path_hooks.insert(0, self._no_imports_from_scratch)
        sys.addaudithook(self._audit)

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        __tracebackhide__ = True
        if event in self._checks:
            self._checks[event](*details)

    def _no_imports_from_scratch(self, path: str) -> Any:
        """A path hook that keeps the student's folder off the import path, where a file could pose as a library.

        Raising ImportError leaves a folder to the next hook. Returning None says that it has no modules.
        """
        if not _resolved(path or ".").startswith(self._scratch):
            raise ImportError

    def _open(self, path: Any, mode: Any, flags: int) -> None:
        if isinstance(path, int):
            return
        place = _resolved(path)
        if place.startswith(self._scratch):
            self._has_read_students = True
        elif place != self._null:
            is_library = place.startswith(self._readable) and not place.startswith(self._secrets)
            if flags & WRITING or not (is_library or self._folders.is_own(place)):
                raise Refused(f"the tests may use only their own files and the student's folder, not {path!s:.200}")

    def _change(self, *details: Any) -> None:
        for path in details[:2]:
            if isinstance(path, str | bytes | os.PathLike) and not _resolved(path).startswith(self._scratch):
                raise Refused(f"the tests may change only the student's folder, not {path!s:.200}")

    def _compile(self, source: Any, file: Any) -> None:
        if not self._is_called_by_test():
            return
        text = source.decode(errors="replace") if isinstance(source, bytes) else source
        is_staffs = isinstance(text, str) and (text.isidentifier() or text in self._staff_text)
        if not is_staffs or self._is_students_text(text):
            raise Refused("the tests may not run text that is not their own, with eval or exec")

    def _exec(self, code: Any) -> None:
        file = getattr(code, "co_filename", "<")
        if file.startswith("<"):
            return
        if os.access(file, os.F_OK):
            is_students = _resolved(file).startswith(self._scratch)
        else:  # a path in the tests' own folder is redirected to the student's, if only the student has the file
            is_students = file.startswith(self._folders.own) and file.endswith(".py")
        if is_students:
            raise Refused(RUNS_CODE)

    def _unpickle(self, *details: Any) -> None:
        if self._has_read_students or self._is_called_by_test():
            raise Refused("the tests may not unpickle what the student's code could have written")

    def _is_called_by_test(self) -> bool:
        caller = sys._getframe(3)  # above this method, the check and the audit hook
        return self._folders.is_own(caller.f_code.co_filename)


def _refuse_program(*details: Any) -> None:
    raise Refused("the tests may not start a program. To mark a whole program, set it as a program exercise")


def _refuse_network(*details: Any) -> None:
    raise Refused("the tests may not use the network")


def _resolved(path: Any) -> str:
    """Give a real path with a separator at its end, so that `startswith` tells whether it lies in a folder."""
    return os.path.realpath(os.fsdecode(path)) + os.sep


def _prefixes(paths: Any) -> tuple[str, ...]:
    return tuple(map(_resolved, paths))
