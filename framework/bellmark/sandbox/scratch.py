"""A child's one writable folder: filled with the student's files, watched for size, and emptied."""

import contextlib
import os
from collections.abc import Mapping
from os import urandom  # the system's own: a child can foresee `os.urandom`, which the server replaces
from pathlib import Path, PurePosixPath

from bellmark.sandbox.names import unwritable

# Beyond the student's own files.
MOST_BYTES = 64 << 20
MOST_ENTRIES = 2000


def fill(folder: str, files: Mapping[str, bytes]) -> None:
    left_out = unwritable(files)
    for name, content in files.items():
        if name in left_out:
            continue
        parts = PurePosixPath(name).parts
        if ".." in parts or name.startswith("/"):
            raise ValueError(f"{name} lies outside the submission")
        path = Path(folder, *parts)
        if len(parts) > 1:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def overfull(folder: str, files: Mapping[str, bytes]) -> bool:
    """Say whether a folder holds too much, beyond the `files` that it began with."""
    most_bytes, most_entries = MOST_BYTES + sum(map(len, files.values())), MOST_ENTRIES + len(files)
    size = entries = 0
    pending = [folder]
    while pending:
        try:
            with os.scandir(pending.pop()) as listing:
                for entry in listing:
                    size += entry.stat(follow_symlinks=False).st_size
                    entries += 1
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    if size > most_bytes or entries > most_entries:
                        return True
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # a folder too deep or too closed to measure
            return True
    return False


def empty(folder: str) -> None:
    """Remove all that is in a folder. Each subfolder is first moved to the top, so no path gets too long."""
    pending = [folder]
    for current in pending:
        for entry in list(os.scandir(current)):
            if entry.is_dir(follow_symlinks=False):
                Path(entry.path).chmod(0o700)
                pending.append(str(Path(entry.path).rename(Path(folder, urandom(16).hex()))))
            else:
                _unlink(entry.path)
        if current != folder:
            Path(current).rmdir()


def remove(folder: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        empty(folder)
        Path(folder).rmdir()


def _unlink(path: str) -> None:
    try:
        os.unlink(path)  # noqa: PTH108
    except PermissionError:  # Windows removes no read-only file
        Path(path).chmod(0o600)
        Path(path).unlink()
