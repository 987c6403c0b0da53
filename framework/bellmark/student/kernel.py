"""Reads the work in a running notebook: the cells that were run, the files that they use, and the saved copy."""

import io
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from bellmark.intake.nodes import Node, on_disk
from bellmark.intake.source import KIT_MARK, WORD, without_kit
from bellmark.intake.submission import Submission, Wanted
from bellmark.intake.work import read_attempts
from bellmark.student import workspace
from bellmark.student.folder import read_own, root_of

RUNNING = "this notebook.ipynb"
DEFINED = re.compile(r"(?m)^(?:def|class) +\w+")
WRITTEN = re.compile(r"(?m)^%%(?:write)?file +(?:-a +)?(\S+)")


class Kernel:
    """Follows the cells that an IPython shell runs."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        history = enumerate(shell.history_manager.input_hist_raw)
        # The latest run of each cell, oldest first, with its number in `In [n]`.
        self._runs: dict[str, tuple[int, str]] = {_key_for(source): (number, source) for number, source in history}
        shell.events.register("pre_run_cell", self._note)

    @property
    def code(self) -> str:
        return "\n".join(without_kit(source) for _, source in self._runs.values())

    @property
    def written(self) -> set[str]:
        """Name the files that `%%writefile` cells write."""
        return set(WRITTEN.findall(self.code))

    def running_work(self, folder: Path, wanted: Wanted) -> Submission:
        """Read the cells that were run as one notebook, with the files beside it."""
        cells = [{"cell_type": "code", "source": without_kit(source)} for _, source in self._runs.values()]
        data = json.dumps({"cells": cells}).encode()
        notebook = Node(RUNNING, open=lambda: io.BytesIO(data), size=len(data))
        return read_attempts([[notebook, *self._files_beside(folder)]], wanted, "")

    def saved_work(self, folder: Path, wanted: Wanted) -> Submission | None:
        """Read the work as it is on disk, unless this notebook is kept somewhere else."""
        if not is_alone():
            return read_own(folder, wanted)
        # VS Code and Jupyter's server tell a kernel of its notebook.
        told = self._shell.user_ns.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", "")
        if host() or not (saved := folder / Path(told).name).is_file():
            return None
        return read_attempts([[on_disk(saved), *self._files_beside(folder)]], wanted, "")

    def with_cell_numbers(self, text: str) -> str:
        """Call each cell by the number that the student sees beside it."""
        numbers = [number for number, _ in self._runs.values()]
        return re.sub(rf"{RUNNING}, cell (\d+)", lambda cell: f"In [{numbers[int(cell[1]) - 1]}]", text)

    def _files_beside(self, folder: Path) -> list[Node]:
        """Give the files in the folder that are part of the work, apart from notebooks."""
        nodes = [node for node in root_of(folder).listing() if not node.name.lower().endswith(".ipynb")]
        if not is_alone():
            return nodes
        # A notebook that stands alone may lie among anything, so only what its code names counts.
        written = self.written
        return _named_by(self.code, [node for node in nodes if node.name not in written], folder)

    def _note(self, info: Any) -> None:
        """Record a cell that is about to run, in place of its earlier run and of any cells that were deleted."""
        if KIT_MARK in info.raw_cell and any(KIT_MARK in source for _, source in self._runs.values()):
            return  # the first cell stays first, since the others need it
        request = (getattr(self._shell, "parent_header", None) or {}).get("metadata", {})
        cell_id = getattr(info, "cell_id", None) or request.get("colab", {}).get("cell_id")
        key = cell_id or _key_for(info.raw_cell)
        for gone in key, _key_for(info.raw_cell), *request.get("deletedCells", []):
            self._runs.pop(gone, None)
        if info.store_history:
            self._runs[key] = len(self._shell.history_manager.input_hist_raw), info.raw_cell


def _named_by(code: str, nodes: list[Node], folder: Path) -> list[Node]:
    """Pick the files and folders that some code names, or that a module which it names does in turn."""
    named: dict[str, Node] = {}
    texts = [code]
    for text in texts:  # the list grows as modules are found
        words = set(WORD.findall(text))
        for node in nodes:
            path = folder / node.name
            is_module = node.open and path.suffix == ".py"
            is_data_file = node.open and not is_module
            is_named = node.name in text if is_data_file else path.stem in words
            # A mount is left out, since Colab mounts all of Google Drive in this folder.
            if is_named and node.name not in named and not os.path.ismount(path):
                named[node.name] = node
                if is_module:
                    texts.append(path.read_text("utf-8", errors="replace"))
    return list(named.values())


def _key_for(source: str) -> str:
    """Give a key for a cell that has no id. Two that define the same names are taken for one that was edited."""
    return " ".join(sorted(set(DEFINED.findall(source)))) or source.strip()


def host() -> str | None:
    """Name the service that keeps the notebook away from the kernel's disk, if it runs on one."""
    if "KAGGLE_KERNEL_RUN_TYPE" in os.environ:
        return "Kaggle"
    return "Colab" if "google.colab" in sys.modules or "COLAB_RELEASE_TAG" in os.environ else None


def is_alone() -> bool:
    """Say whether the notebook is the work, and not one file of a handout's folder."""
    return bool(host()) or has_own_kit()


def has_own_kit() -> bool:
    """Say whether the checker was unpacked from the notebook's first cell."""
    return workspace.HANDOUT is not None and not (workspace.HANDOUT / "check.py").exists()
