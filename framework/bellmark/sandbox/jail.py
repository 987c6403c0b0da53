"""For root without Landlock, as in hosted containers: the child becomes a user of its own.

Its root is a tree of links to Python, so neither the modes of Python's files nor those of the secrets matter.
"""

import contextlib
import ctypes
import os
import shutil
import stat
from pathlib import Path

import numpy

FIRST_USER, USERS = 20_000, 40_000
UNNEEDED = {"test", "tests", "idlelib", "ensurepip", "lib2to3"}


def build(root: str, readable: list[Path]) -> None:
    mask = os.umask(0o022)
    Path(root).chmod(0o711)
    for place in readable:
        _mirror(place, Path(root, *place.parts[1:]))
    with contextlib.suppress(OSError):
        Path(root, "dev").mkdir()
        os.umask(0)
        os.mknod(Path(root, "dev/null"), stat.S_IFCHR | 0o666, os.makedev(1, 3))
    os.umask(mask)


def enter(root: str) -> None:
    """Call with the scratch folder as the working one."""
    user = FIRST_USER + os.getpid() % USERS
    # Without the right to any of these steps the child stays as it is, and the probe finds that out. Root is never
    # left in the tree, where the probe would see no secret, though root can leave it and write through its links.
    try:
        os.setgroups([])
        os.setgid(user)
        os.seteuid(user)
        reads_python = all(os.access(m.__file__ or "", os.R_OK, effective_ids=True) for m in (os, numpy))
        os.seteuid(0)
        for path in Path(), *Path().rglob("*"):
            os.chown(path, user, user)
    except OSError:
        return
    try:
        os.chroot(root)
    except OSError:
        if reads_python:  # or right code would fail at its imports
            with contextlib.suppress(OSError):
                os.setuid(user)
        return
    os.setuid(user)


def _mirror(source: Path, target: Path) -> None:
    if source.is_dir():
        if source.name not in UNNEEDED:
            target.mkdir(parents=True, exist_ok=True)
            for entry in source.iterdir():
                if not (entry.is_symlink() and entry.is_dir()):
                    _mirror(entry, target / entry.name)
    elif source.is_file():
        if source.parent.name == "lib-dynload":
            # The system's libraries are not in the tree, so those that Python's own modules need are loaded now.
            with contextlib.suppress(OSError):
                ctypes.CDLL(str(source))
        target.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(OSError):
            if source.stat().st_mode & 0o006 == 0o004:
                os.link(source.resolve(), target)
        if not target.exists():
            shutil.copyfile(source, target)
