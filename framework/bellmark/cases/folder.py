"""The working folder of a case that reads or writes files. Each case finds it as the first one did."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bellmark.cases.call import Surroundings
from bellmark.values.kinds.printouts import Printout


class CaseFolder:
    def __init__(self, root: str, surroundings: Surroundings) -> None:
        self._root, self._surroundings = Path(root), surroundings
        self._at_start: dict[str, tuple[int, int] | None] = {}

    @contextlib.contextmanager
    def prepared(self) -> Iterator[None]:
        """Put the case's files in place and clear away old outputs. Afterwards, undo that and all that was added."""
        os.chdir(self._root)
        present = self._listing()
        touched = [*self._surroundings.files, *self._surroundings.outputs]
        replaced = {name: (self._root / name).read_bytes() for name in touched if present.get(name)}
        for name in replaced:
            (self._root / name).unlink()
        for name, content in self._surroundings.files.items():
            self._put(name, content)
        self._at_start = self._listing()
        try:
            yield
        finally:
            os.chdir(self._root)
            for name in sorted(self._listing().keys() - present.keys(), reverse=True):
                with contextlib.suppress(OSError):
                    _remove(self._root / name)
            for name, content in replaced.items():
                self._put(name, content)

    def written(self) -> list[str]:
        """Name the files that are new, have been written to, or are gone."""
        now = self._listing()
        return sorted(name for name in now.keys() | self._at_start.keys() if now.get(name) != self._at_start.get(name))

    def content(self, name: str, room: int) -> Any:
        """Give a file's text, its bytes if it is not text, or None if it is not there."""
        try:
            with (self._root / name).open("rb") as file:
                data = file.read(room)
        except OSError:
            return None
        try:
            return data if b"\0" in data else Printout(data.decode("utf-8-sig"))
        except UnicodeDecodeError:
            return data

    def _put(self, name: str, content: bytes) -> None:
        path = self._root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        # With an old time, a write to the file shows even if it comes within one tick of the clock.
        os.utime(path, (0, 0))

    def _listing(self) -> dict[str, tuple[int, int] | None]:
        """Give each file's size and time, and None for each folder. Hidden ones and caches are left out."""
        found: dict[str, tuple[int, int] | None] = {}
        pending = [("", str(self._root))]
        for prefix, folder in pending:
            for entry in os.scandir(folder):
                if entry.name.startswith(".") or entry.name == "__pycache__":
                    continue
                status = entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    found[prefix + entry.name] = None
                    pending.append((f"{prefix}{entry.name}/", entry.path))
                else:
                    found[prefix + entry.name] = status.st_size, status.st_mtime_ns
        return found


def _remove(path: Path) -> None:
    if path.is_dir():
        path.rmdir()
    else:
        path.unlink()
