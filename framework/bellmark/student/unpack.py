"""What a notebook's first cell runs. It unpacks the checker and installs what that lacks, outside the student's folder.

This file runs alone, with nothing installed, and must be readable to an old Python.
"""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

KIT = ".bellmark"
# These are installed again if they are too old. Any other is left alone, since the notebook may have imported it.
UPGRADED = ("msgpack", "msgspec")


class SetupError(Exception):
    """A failure to set up, which the notebook shows as a plain message."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in the place of a traceback."""
        return [str(self)]


def set_up(archive: zipfile.ZipFile) -> None:
    """Make `bellmark` importable from the kit in `archive`, or from the handout that the notebook lies in."""
    if sys.version_info < (3, 11):  # noqa: UP036
        raise SetupError(
            f"This kernel has Python {platform.python_version()}, which is too old: "
            "choose a kernel with Python 3.11 or later, or upload this notebook to Colab."
        )
    notebook = json.loads(archive.read("notebook.json"))
    kit = _kit_beside(notebook["name"]) or _unpacked(archive)
    if lacking := [line for line in notebook["requirements"] if not _is_met(line)]:
        _import_from(_installed(lacking))
    _forget_other_kits(kit)
    _import_from(kit)
    importlib.import_module("bellmark.student.notebook").supply_files()
    print("Ready: check() and hint() can be used.")


def _kit_beside(notebook: str) -> Path | None:
    """Find the kit of the handout that this notebook came in. That is preferred, so that it agrees with check.py."""
    kit = Path.cwd() / KIT
    try:
        return kit if notebook in json.loads((kit / "manifest.json").read_bytes()) else None
    except (OSError, ValueError):
        return None


def _unpacked(archive: zipfile.ZipFile) -> Path:
    """Give a folder that holds the archive's kit."""
    if "suite.msgpack" not in archive.namelist():
        raise SetupError(
            "This notebook needs the rest of its handout: upload the handout's zip, run `!unzip -n NAME.zip` "
            "in a new cell, and run this cell again."
        )
    contents = [(member.filename, member.CRC) for member in archive.infolist()]
    return _cached("kit", contents, lambda folder: archive.extractall(folder / KIT)) / KIT


def _is_met(requirement: str) -> bool:
    """Say whether the kernel has a package, in a version that will do."""
    name, _, least = requirement.partition(">=")
    try:
        version = metadata.version(name)
    except metadata.PackageNotFoundError:
        return False
    return name not in UPGRADED or _numbers(version) >= _numbers(least)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def _installed(requirements: list[str]) -> Path:
    """Give a folder with these packages. The kernel's own packages stay as they are."""
    # A package that needs NumPy must get the release that the kernel has.
    constraint = f"numpy=={metadata.version('numpy')}" if _is_met("numpy") else ""

    def install(folder: Path) -> None:
        (folder / "constraints.txt").write_text(constraint)
        options = ["--quiet", "--target", str(folder), "--constraint", str(folder / "constraints.txt")]
        command = [*_installer(), *options, *requirements]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        if done.returncode:
            names = " ".join(line.partition(">=")[0] for line in requirements)
            raise SetupError(
                f"The checker needs {names}, which could not be installed: connect to the internet (on Kaggle, "
                f"switch Internet on in the notebook's settings), and run this cell again.\n\n{done.stderr[-500:]}"
            )

    return _cached("packages", [requirements, constraint, sys.version, platform.machine()], install)


def _installer() -> list[str]:
    """Give the command that installs packages. An environment that uv made has no pip, so others are looked for."""
    pip = ["install", "--no-input", "--disable-pip-version-check", "--no-user", "--retries=1"]
    if not importlib.util.find_spec("pip"):
        if uv := shutil.which("uv"):
            return [uv, "pip", "install", "--python", sys.executable]
        for wheel in Path(os.__file__).parent.glob("ensurepip/_bundled/pip-*.whl"):
            return [sys.executable, str(wheel / "pip"), *pip]
    return [sys.executable, "-P", "-m", "pip", *pip]


def _cached(kind: str, key: object, fill: Callable[[Path], None]) -> Path:
    """Give the folder that `fill` makes. It is kept for the next time, and is never seen half filled."""
    folder = _cache() / f"{kind}-{hashlib.sha256(ascii(key).encode()).hexdigest()[:16]}"
    if not folder.is_dir():
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        try:
            fill(draft)
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # else another kernel was quicker
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder


def _cache() -> Path:
    """Give a folder that is this user's alone."""
    try:
        base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
        folder = Path(base, "bellmark", "notebooks").absolute()
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    except (OSError, RuntimeError):
        pass
    return Path(tempfile.mkdtemp(prefix="bellmark-"))


def _forget_other_kits(kit: Path) -> None:
    """Unload another notebook's checker, or an installed Bellmark, if the kernel has imported one."""
    origin = getattr(sys.modules.get("bellmark"), "__file__", None)
    if not origin or Path(origin).parents[1] != kit:
        packages = {path.stem for path in kit.iterdir() if path.is_dir() or path.suffix == ".py"}
        for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
            del sys.modules[name]


def _import_from(folder: Path) -> None:
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    importlib.invalidate_caches()
