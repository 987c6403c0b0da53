"""Someone who follows a page at a terminal, in a scratch folder that is also their home."""

import contextlib
import doctest
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import psutil

from docs.pages import Command, File, Script

BIN = Path(sys.executable).parent
# These would colour the output, open a window, or pass the settings of `make test` on to the page's own make.
UNSET = {"FORCE_COLOR", "DISPLAY", "WAYLAND_DISPLAY", "MAKEFLAGS", "MAKELEVEL", "VENV"}


def matches(shown, output):
    """Say whether a command's output is what the page shows, ignoring any durations in it."""
    shown, output = (re.sub(r"\d+(\.\d+)? ?m?s\b", "TIME", text) for text in (shown, output))
    # A line of dots may also stand for no line at all.
    shown = re.sub(r"(?m)^ *\.\.\.\n", "...", shown)
    return doctest.OutputChecker().check_output(shown.rstrip(), output.rstrip(), doctest.ELLIPSIS)


class Reader(contextlib.ExitStack):
    def __init__(self, home):
        super().__init__()
        self.home = self.folder = home
        self.env = {name: value for name, value in os.environ.items() if name not in UNSET}
        self.env |= {"HOME": str(home), "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "80"}
        # `serve` opens a browser. This program stands in for one, and does nothing.
        self.env["BROWSER"] = "true"
        # Ports and system folders that a page names, each with the one that the test uses in its place.
        self.stand_ins = {}

    def follow(self, step):
        match step:
            case File(path, text):
                file = self.folder / re.sub("^~", str(self.home), path)
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open("a", encoding="utf-8") as end:
                    end.write(self._with_stand_ins(text))
            case Script(text):
                self.run(shlex.join(["python", "-c", text]))
            case Command(text, comment, shown) if "keeps running" in comment:
                self._start(self._with_stand_ins(text), self._with_stand_ins(shown))
            case Command(text) if re.fullmatch(r"cd \S+", text):
                self.folder = (self.folder / text.removeprefix("cd ")).resolve(strict=True)
            case Command(text, comment, shown):
                code = re.search(r"exits with (\d+)", comment)
                output = self.run(self._with_stand_ins(text), int(code[1]) if code else 0)
                if shown:
                    assert matches(self._with_stand_ins(shown), output), f"$ {text}\n{output}\nThe page shows:\n{shown}"

    def run(self, line, code=0):
        done = subprocess.run(line, **self._terminal(subprocess.PIPE), encoding="utf-8", timeout=300)
        assert done.returncode == code, f"$ {line}\n{done.stdout}\nexit {done.returncode}"
        return done.stdout

    def _start(self, line, shown):
        """Start a command that keeps running, and wait until it has printed what the page shows."""
        log = self.home / f"{time.monotonic_ns()}.log"
        with log.open("w") as file:
            server = self.enter_context(psutil.Popen(f"exec {line}", **self._terminal(file)))
        self.callback(_stop, server)
        deadline = time.monotonic() + 120
        while not matches(shown, output := log.read_text(encoding="utf-8")):
            assert server.poll() is None and time.monotonic() < deadline, f"$ {line}\n{output}"
            time.sleep(0.05)

    def _terminal(self, output):
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT}
        return {"shell": True, "cwd": self.folder, "env": self.env, **streams}

    def _with_stand_ins(self, text):
        for said, used in self.stand_ins.items():
            text = text.replace(said, used)
        return text


def _stop(server):
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in server, *server.children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
