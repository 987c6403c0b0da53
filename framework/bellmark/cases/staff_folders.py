"""Temporary folders in which the staff's code runs. Those that a killed process leaves are removed by a later run.

A folder is locked for as long as it is in use, and the system releases that lock however its process ends. Where
folders cannot be locked, as on Windows, none is removed that way.
"""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bellmark.changes import STAFF_FOLDER

if sys.platform != "win32":
    import fcntl


@contextlib.contextmanager
def staff_folder() -> Iterator[str]:
    """Give an empty folder, and remove it afterwards."""
    while True:
        with (
            tempfile.TemporaryDirectory(prefix=STAFF_FOLDER, ignore_cleanup_errors=True) as folder,
            _locked(folder, wait=True),
        ):
            # Another run may have removed it in the moment before it was locked.
            if Path(folder).is_dir():
                yield folder
                return


def remove_abandoned() -> None:
    """Remove the staff folders that no process is using."""
    for folder in Path(tempfile.gettempdir()).glob(f"{STAFF_FOLDER}*"):
        with _locked(str(folder), wait=False) as is_abandoned:
            if is_abandoned:
                shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _locked(folder: str, wait: bool) -> Iterator[bool]:
    """Try to hold a folder's lock, and give whether that succeeded."""
    is_held = False
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_held = True
        yield is_held
