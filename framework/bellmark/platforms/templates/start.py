"""Finds a Python that can run this bundle, gives it its packages, and marks the work: python3 start.py ROOT

This file alone must run on an old Python, with nothing installed.
"""

from __future__ import annotations

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
REQUIREMENTS = HERE / "requirements.txt"
RUN = (
    "import sys; sys.path[:0] = sys.argv[1:3]; from bellmark.platforms.runner import main;sys.exit(main(*sys.argv[3:]))"
)


def describe() -> None:
    """Print this Python's minor version, its processor, and whether it has the packages."""
    from importlib import metadata

    def numbers(version: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", version)[:2]]

    def has(line: str) -> bool:
        name, _, least = line.partition(";")[0].partition(">=")
        return any(numbers(found.version) >= numbers(least) for found in metadata.distributions(name=name))

    equipped = all(map(has, REQUIREMENTS.read_text().splitlines()))
    print(json.dumps([sys.version_info[1], platform.machine(), equipped]))


def pythons() -> Iterator[tuple[str, str, bool]]:
    """Find each Python from 3.11 on. Give its path, its version and processor, and whether it has the packages."""
    folders = [
        Path(folder) for folder in os.get_exec_path() if Path(folder).is_absolute() and os.access(folder, os.X_OK)
    ]
    found = [str(path) for folder in folders for path in sorted(folder.glob("python3*"))]
    for path in dict.fromkeys([sys.executable, *found]):
        if path == sys.executable or (re.search(r"python3(\.[1-9]\d)?$", path) and os.access(path, os.X_OK)):
            done = subprocess.run([path, "-I", __file__, "--describe"], capture_output=True)
            minor, machine, equipped = json.loads(done.stdout) if not done.returncode else (0, "", False)
            if minor >= 11:
                yield path, f"3.{minor} on {machine}", equipped


def equip(packages: Path) -> str:
    """Choose the Python to use, and put whatever it lacks into `packages`."""
    wheels = sorted(HERE.glob("wheels/*.whl"))
    wanted = (HERE / "machine.txt").read_text()
    seen = []
    for python, kind, equipped in pythons():
        if equipped:
            return python
        if wheels and kind == wanted:
            for wheel in wheels:
                with zipfile.ZipFile(wheel) as archive:
                    archive.extractall(packages)
            return python
        seen.append((python, kind))
    if seen and not wheels:
        install = ["install", "--quiet", "--no-compile", "--target", str(packages), "--requirement", str(REQUIREMENTS)]
        subprocess.run([seen[0][0], "-I", "-m", "pip", *install], check=True)
        return seen[0][0]
    needs = f"Python {wanted} (see bundle --python and --arch)" if wheels else "Python 3.11 or later"
    has = ", ".join(sorted({kind for _, kind in seen})) or platform.python_version()
    sys.exit(f"The grader could not start, so there is no mark. Tell the staff: it needs {needs}, but found {has}.")


def start(root: str) -> int:
    started = str(time.time())
    with tempfile.TemporaryDirectory(prefix="bellmark-") as folder:
        Path(folder).chmod(0o755)  # student code may run as another user
        packages = Path(folder, "site-packages")
        command = [equip(packages), "-I", "-c", RUN, str(HERE / "lib"), str(packages), str(HERE), root, started]
        return subprocess.run(command, env=dict(os.environ, OPENBLAS_NUM_THREADS="1")).returncode


if __name__ == "__main__":
    if sys.argv[1] == "--describe":
        describe()
    else:
        sys.exit(start(sys.argv[1]))
