"""Makes a variable or a whole program look like a function of no arguments."""

import atexit
import builtins
import contextlib
import functools
import io
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any


def variable(value: Any) -> Callable[[], Any]:
    """Return a function that gives the value. A placeholder counts as not started."""

    def read() -> Any:
        if value is None or value is ...:
            raise NotImplementedError
        return value

    return read


class Program:
    """Runs a file as `python FILE` would. The modules that it imports from beside it start afresh each time."""

    def __init__(self, path: str | Path, text: str | None = None) -> None:
        """`text` takes the place of the file's own."""
        self._path, self._text = str(Path(path).absolute()), text
        self.__name__, self.path = Path(path).name, Path(self._path)

    @functools.cached_property
    def _code(self) -> CodeType:
        return compile(self._text or Path(self._path).read_bytes(), self._path, "exec", dont_inherit=True)

    def __call__(self) -> None:
        folder, main = str(Path(self._path).parent), ModuleType("__main__")
        main.__file__ = self._path
        before, path = dict(sys.modules), sys.path[:]
        sys.modules["__main__"] = main
        sys.path.insert(0, folder)
        try:
            with _ending_as_python_does():
                exec(self._code, vars(main))
        finally:
            sys.modules["__main__"], sys.path[:] = before["__main__"], path
            for name in sys.modules.keys() - before.keys():
                if str(vars(sys.modules[name]).get("__file__")).startswith(folder + os.sep):
                    del sys.modules[name]


@contextlib.contextmanager
def _ending_as_python_does() -> Iterator[None]:
    """Afterwards, wait for the program's threads, call its exit handlers, and write out the files it left open."""
    opened: weakref.WeakSet[Any] = weakref.WeakSet()
    threads, real_open, register = set(threading.enumerate()), builtins.open, atexit.register

    def noting_open(*args: Any, **options: Any) -> Any:
        opened.add(file := real_open(*args, **options))
        return file

    def at_exit(handler: Callable[..., Any], /, *args: Any, **options: Any) -> Callable[..., Any]:
        """Register the program's own handlers for its end, and a library's for the end of the process."""
        if sys._getframe(1).f_globals.get("__name__") == "__main__":
            handlers.callback(handler, *args, **options)
        else:
            register(handler, *args, **options)
        return handler

    vars(builtins)["open"] = vars(io)["open"] = noting_open
    vars(atexit)["register"] = at_exit
    try:
        with contextlib.ExitStack() as handlers:
            try:
                yield
            finally:
                for thread in set(threading.enumerate()) - threads:
                    if not thread.daemon and not thread.name.startswith("ThreadPoolExecutor"):
                        thread.join()
    finally:
        vars(builtins)["open"] = vars(io)["open"] = real_open
        vars(atexit)["register"] = register
        for file in [*opened, sys.stdout]:
            with contextlib.suppress(Exception):
                file.flush()
