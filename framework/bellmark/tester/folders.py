"""Makes two folders look like one to the tests: their own, which no student can read, and the student's.

The tests work in the student's folder, so each side finds the files that the other writes. Reading one of the tests'
own files gives the staff's copy, and a listing shows the staff's data whatever the student has done to their folder.
A data file is copied to the student's folder only when a test passes its name to the student's code.
"""

import builtins
import functools
import glob
import io
import os
import shutil
import sys
import tokenize
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, Self

import numpy as np

from bellmark.tester.material import Tests

LONGEST_PATH = 1000
# pytest looks for these beside the tests. A student's must not change how the tests are collected.
PYTEST_FILES = "conftest.py", "__init__.py"
# These see the real file system, even after `install`.
_exists = functools.partial(os.access, mode=os.F_OK)
_open, _scandir = io.open, os.scandir


class Folders:
    """A file's "name" is its POSIX path within the two folders, such as "tests/data/1.txt"."""

    def __init__(self, own: str, tests: Tests) -> None:
        self.own, self.scratch = own, ""
        self._files = set(tests.files)
        self._folders = _parents(self._files)
        self._data = sorted(name for name in self._files if not name.endswith(".py"))
        self._data_folders = _parents(set(self._data))
        # Tests may have been written to be run in their own folder, so a relative path may start there.
        test_folders = (f"{PurePosixPath(path).parent}/" for path in tests.paths if "/" in path)
        self._prefixes = ["", *dict.fromkeys(test_folders)]
        self._students_files = {PurePosixPath(module.file).name for module in tests.modules.values()}
        # The paths of what the student handed in within the staff's data folders. Listings leave these out.
        self._handed_in: set[str] = set()
        # The names of the tests' own files that were opened.
        self.used: set[str] = set()
        # Whether the tests wrote a file, or looked for one of the student's, before there was a student.
        self.needed_a_student = False
        # Says whether a request of the student's code is being served. That must reach none of the staff's files.
        self.is_serving: Callable[[], bool] = lambda: False
        # False while pytest collects the tests.
        self.is_testing = False

    def install(self) -> None:
        """Replace the functions by which Python code reaches files."""
        vars(builtins)["open"] = vars(io)["open"] = self._redirected_open(io.open)
        # These two modules took hold of `open` when they were imported.
        vars(tokenize)["_builtin_open"] = builtins.open
        if numpy_source := getattr(np.lib, "_datasource", None):
            numpy_source.open = self._redirected_open(numpy_source.open)
        for name in "stat", "lstat":
            setattr(os, name, self._redirected(getattr(os, name), writes=False))
        for name in "mkdir", "remove", "unlink", "rmdir":
            setattr(os, name, self._redirected(getattr(os, name), writes=True))
        vars(os)["listdir"] = self._merging(os.listdir, lambda entries: [entry.name for entry in entries])
        vars(os)["scandir"] = self._merging(os.scandir, _Entries)
        for globber in vars(glob).values():  # in Python 3.13, pathlib lists folders through these classes
            if isinstance(globber, type) and getattr(globber, "scandir", None) is _scandir:
                setattr(globber, "scandir", staticmethod(os.scandir))  # noqa: B010

    def enter(self, scratch: str) -> None:
        """Take `scratch` as the student's folder."""
        self.scratch = scratch
        self._owner = os.stat(scratch).st_uid  # noqa: PTH116
        for folder in self._data_folders:
            for prefix in self._prefixes:
                self._handed_in.update(entry.path for entry in _entries_in(scratch, folder.removeprefix(prefix)))

    def is_own(self, file: str) -> bool:
        return file.startswith(self.own + os.sep)

    def shortened(self, text: str) -> str:
        """Give a text with the two folders' own paths taken out of it."""
        for folder in filter(None, (self.own, self.scratch)):
            text = text.replace(folder + os.sep, "")
        return text

    def for_student(self, text: str) -> str:
        """Give a text that is sent to the student's code. If it is the path of some data, copy that data there."""
        is_in_own = text.startswith(self.own)
        may_be_path = len(text) <= LONGEST_PATH and "\0" not in text
        if not may_be_path or not (is_in_own or self._data):
            return text
        name = self._name_of(text)
        if name and not self.is_serving():
            self._copy_data(name)
        return self.scratch + text.removeprefix(self.own) if is_in_own else text

    def hand_over(self) -> None:
        """Where the student's code runs as a user of its own, give it what the tests have made in its folder."""
        if sys.platform == "linux" and os.geteuid() != self._owner:
            for folder, folders, files in os.walk(self.scratch):
                for name in *folders, *files:
                    os.lchown(Path(folder, name), self._owner, self._owner)

    def _copy_data(self, name: str) -> None:
        """Copy the staff's data file or folder of this name, if there is one, to the student's folder."""
        own_name = self._own_name(name)
        if not own_name:
            return
        for file in self._data:
            target = Path(self.scratch, name + file.removeprefix(own_name))
            if f"{file}/".startswith(f"{own_name}/") and not _exists(target):
                target.parent.mkdir(parents=True, exist_ok=True)
                with _open(Path(self.own, file), "rb") as source, _open(target, "wb") as copy:
                    shutil.copyfileobj(source, copy)

    def _redirected_open(self, original: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original)
        def wrapper(file: Any, mode: Any = "r", *args: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            place = self._real_place(file, writes=not set(str(mode)).isdisjoint("wax+"))
            if isinstance(place, str | Path) and self.is_own(str(place)):
                self.used.add(self._name_of(str(place)) or "")
            return original(place, mode, *args, **options)

        return wrapper

    def _redirected(self, original: Callable[..., Any], writes: bool) -> Callable[..., Any]:
        @functools.wraps(original)
        def wrapper(*args: Any, **options: Any) -> Any:
            if args and options.get("dir_fd") is None:
                args = self._real_place(args[0], writes), *args[1:]
            return original(*args, **options)

        return wrapper

    def _merging(self, original: Callable[..., Any], convert: Callable[[list[Any]], Any]) -> Callable[..., Any]:
        """Wrap `listdir` or `scandir`. `convert` turns a list of entries into what that function returns."""

        @functools.wraps(original)
        def wrapper(path: Any = None) -> Any:
            entries = self._merged_entries("." if path is None else path)
            return original(self._real_place(path, writes=False)) if entries is None else convert(entries)

        return wrapper

    def _merged_entries(self, path: Any) -> list[os.DirEntry[str]] | None:
        """List a folder that has data of the staff's, with the student's side of it. Give None for any other folder."""
        text = _text_of(path)
        if text is None or not self._data or self.is_serving():
            return None
        is_in_own = text.startswith(self.own)
        name_of_entry = self._name_of(os.path.join(text, "entry"))  # noqa: PTH118
        if name_of_entry is None or (is_in_own and not self.is_testing):
            return None
        folder = name_of_entry.rpartition("/")[0]
        prefixes = [""] if is_in_own else self._prefixes
        own_entries = [entry for prefix in prefixes for entry in self._own_data_entries((prefix + folder).rstrip("/"))]
        if not own_entries:
            return None
        if is_in_own:
            own_entries += _entries_in(self.own, folder)
        students_entries = _entries_in(self.scratch, folder) if self.scratch else []
        students_entries = [entry for entry in students_entries if entry.path not in self._handed_in]
        return list({entry.name: entry for entry in (*students_entries, *own_entries)}.values())

    def _own_data_entries(self, folder: str) -> list[os.DirEntry[str]]:
        if folder and folder not in self._data_folders:
            return []
        data = {*self._data, *self._data_folders}
        return [entry for entry in _entries_in(self.own, folder) if self._name_of(entry.path) in data]

    def _real_place(self, path: Any, writes: bool) -> Any:
        """Give the path to use in the place of the one that the tests gave."""
        text = _text_of(path)
        if text is None:
            return path
        if self.scratch and text.startswith(f"/{os.path.basename(self.scratch)}/"):  # noqa: PTH119
            return os.path.dirname(self.scratch) + text  # noqa: PTH120  # a jailed child sees its folder at the root
        name = self._name_of(text)
        if not name:
            return path
        if not self.scratch and (writes or name.rpartition("/")[2] in self._students_files):
            self.needed_a_student = True
        may_be_staffs = not writes and not self.is_serving()
        own_name = self._own_name(name) if may_be_staffs else None
        if not text.startswith(self.own):
            is_staffs = own_name and (own_name in self._files or not _exists(text))
            return str(Path(self.own, own_name or "")) if is_staffs else text
        if own_name:
            return str(Path(self.own, own_name))
        is_pytests_search = not self.is_testing and name.rpartition("/")[2] in PYTEST_FILES
        if not self.scratch or is_pytests_search or (may_be_staffs and _exists(text)):
            return text
        if writes and self._own_name(str(PurePosixPath(name).parent)):
            Path(self.scratch, name).parent.mkdir(parents=True, exist_ok=True)
        return str(Path(self.scratch, name))

    def _name_of(self, path: str) -> str | None:
        """Give the name for a path that lies in the tests' own folder, or is relative to the working folder."""
        if self.is_own(path):
            path = path[len(self.own) + 1 :]
        elif os.path.isabs(path) or os.getcwd() not in (self.scratch, self.own):  # noqa: PTH109, PTH117
            return None
        name = os.path.normpath(path).replace(os.sep, "/")
        return None if name == "." or name.startswith("..") else name

    def _own_name(self, name: str) -> str | None:
        """Give the staff's file or folder that a name means, if there is one."""
        prefixes = [""] if name.endswith(".py") else self._prefixes
        candidates = (prefix + name for prefix in prefixes)
        return next((each for each in candidates if each in self._files or each in self._folders), None)


class _Entries(Iterator[os.DirEntry[str]]):
    """Some entries in the form that `os.scandir` gives them."""

    def __init__(self, entries: list[os.DirEntry[str]]) -> None:
        self._entries = iter(entries)

    def __next__(self) -> os.DirEntry[str]:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


def _entries_in(root: str, folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(_scandir(Path(root, folder)))
    except OSError:
        return []


def _parents(names: set[str]) -> set[str]:
    return {str(parent) for name in names for parent in PurePosixPath(name).parents} - {"."}


def _text_of(path: Any) -> str | None:
    """Give a path as text, or None if it is bytes or a file descriptor."""
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    return text if isinstance(text, str) else None
