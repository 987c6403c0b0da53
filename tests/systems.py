"""Other people's computers: Windows CPython under Wine, and Linux with the code paths of macOS."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import psutil

from support import ROOT, wait_until, write

# The folder that .ci/wine.sh has filled.
WINE = os.environ.get("BELLMARK_WINE")
UV = [sys.executable, "-m", "uv"]
# Seconds to wait for a command. It is longer than in other tests, since Wine starts slowly.
PATIENCE = 900

# The libraries are imported before the platform is changed, so that they load their Linux parts.
# psutil reports a sleeping process on macOS as running.
AS_MACOS = """
import ctypes, sqlite3, subprocess, sys, sysconfig, uuid, zoneinfo
import numpy, platformdirs, psutil
psutil.Process.status = lambda process: psutil.STATUS_RUNNING
sys.platform, sys.executable = "darwin", {interpreter!r}
"""
# A child starts without `site`, so its code is prefixed instead.
AS_MACOS_CHILD = """#!/bin/sh
for word; do
    shift
    [ "$last" = -c ] && word="import sys, sysconfig; sysconfig.get_config_vars(); sys.platform = 'darwin'
$word"
    last=$word
    set -- "$@" "$word"
done
exec "{python}" "$@"
"""


class System:
    """An operating system to run commands on. `student` and `staff` are the commands that start each one's Python."""

    student: list
    staff: list
    environment: dict

    def start(self, python, *args, cwd, env=None, **streams):
        env = os.environ | self.environment | (env or {})
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | streams
        return subprocess.Popen([*python, *args], cwd=cwd, env=env, encoding="utf-8", errors="replace", **streams)

    def run(self, python, *args, cwd, code, env=None):
        """Run a command, assert its exit code, and return all that it printed."""
        with self.start(python, *args, cwd=cwd, env=env) as process:
            try:
                printed = process.communicate(timeout=PATIENCE)[0]
            finally:
                process.kill()
        assert process.returncode == code, f"exit {process.returncode}\n{printed}"
        return printed

    def close(self):
        """Stop what was started for all tests."""


class MacOS(System):
    def __init__(self, home):
        interpreter = home / "python"
        write(home, {"python": AS_MACOS_CHILD.format(python=sys.executable)})
        write(home, {"sitecustomize.py": AS_MACOS.format(interpreter=str(interpreter))})
        interpreter.chmod(0o755)
        self.student = self.staff = [sys.executable]
        self.environment = {"PYTHONPATH": str(home)}

    def path(self, path):
        return str(path)

    def with_temp(self, folder):
        """Give the environment in which that is the temporary folder."""
        return {"TMPDIR": str(folder)}

    def install(self, requirements):
        """Install nothing, since the tests' own environment has the packages."""


class Windows(System):
    def __init__(self):
        self._wine, self._drive = Path(WINE, "wine"), Path(WINE, "prefix/drive_c")
        self.student = [self._wine, r"C:\student\Scripts\python.exe"]
        self.staff = [self._wine, r"C:\staff\Scripts\python.exe"]
        self.environment = {}
        # This process keeps Wine's services running. If a test's command started them, they would hold its pipe open.
        ready = self._drive / "ready"
        ready.unlink(missing_ok=True)
        code = r"import sys; open('C:/ready', 'w').close(); sys.stdin.read()"
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._keeper = self.start(self.staff, "-c", code, cwd=self._drive, stdin=subprocess.PIPE, **quiet)
        wait_until(ready.exists, PATIENCE)

    def path(self, path):
        return "Z:" + str(path).replace("/", "\\")

    def with_temp(self, folder):
        """Return the environment in which that is the temporary folder.

        Wine overwrites TEMP, so the .pth file that `install` writes sets it from this variable.
        """
        return {"STUDENT_TEMP": self.path(folder)}

    def install(self, requirements):
        """Give the student a new environment, with what pip would install on Windows."""
        venv = "-m", "venv", "--clear", "--without-pip", r"C:\student"
        self.run([self._wine, r"C:\Python\python.exe"], *venv, cwd=self._drive, code=0)
        target = ["--python-platform=windows", "--python-version=3.11", "--target", self.packages]
        limits = ["--constraint", ROOT / "constraints.txt", "--requirements", requirements]
        subprocess.run([*UV, "pip", "install", "--quiet", *target, *limits], check=True)
        write(
            self.packages,
            {"temp.pth": "import os; os.environ['TEMP'] = os.getenv('STUDENT_TEMP') or os.environ['TEMP']"},
        )

    @property
    def packages(self):
        return self._drive / "student/Lib/site-packages"

    def close(self):
        self._keeper.communicate(timeout=PATIENCE)
        subprocess.run(["wineserver", "--kill"], env=os.environ | {"WINEPREFIX": str(self._drive.parent)})


def running_in(folder):
    """Find the processes whose command names a test's own folder. Wine's are no descendants of the test."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if str(folder) in " ".join(process.cmdline()).replace("\\", "/"):
                found.append(process)
    return found


def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
