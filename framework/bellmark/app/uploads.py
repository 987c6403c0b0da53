"""Keeps the files that are dropped into the workbench, in the gradebook's folder."""

import re
import shutil
import tempfile
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from flask import request
from werkzeug.datastructures import FileStorage

from bellmark.errors import InputError
from bellmark.gradebook.escaping import MOST_NAME_BYTES
from bellmark.text import one_line

FOLDER = "uploads"
MB = 1 << 20
MOST_FOR_A_CLASS = 4096 * MB
MOST_FOR_A_STUDENT = 256 * MB
MOST_FOR_A_TABLE = 33 * MB
# Flask's own limit is 1,000, which an unzipped download can exceed.
MOST_FILES = 100_000


def allow(size: int) -> None:
    """Raise this request's limit. It must be called before the form is read."""
    request.max_content_length = size
    request.max_form_parts = MOST_FILES


def given(field: str) -> list[FileStorage]:
    """Give the files that were chosen in a field of the form."""
    return [file for file in request.files.getlist(field) if file.filename]


def new_folder(gradebook: Path, kind: str) -> Path:
    """Make a folder for one upload. Folders of a kind sort by age."""
    (gradebook / FOLDER).mkdir(mode=0o700, exist_ok=True)
    prefix = f"{kind}-{datetime.now():%Y%m%d-%H%M%S-%f}-"
    return Path(tempfile.mkdtemp(prefix=prefix, dir=(gradebook / FOLDER).absolute()))


def latest(gradebook: Path, kind: str) -> Path | None:
    return max((gradebook / FOLDER).glob(f"{kind}-*/*"), default=None)


def save(files: Iterable[FileStorage], folder: Path) -> list[Path]:
    """Write each file into the folder under its own name, and never anywhere else."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for file in files:
        name = one_line(re.split(r"[/\\]", file.filename or "")[-1]).replace("\\", "_")
        if not name.strip(". ") or ":" in name or len(name.encode()) > MOST_NAME_BYTES:
            raise InputError(f"The name {name!r:.80} cannot be used for a file. Rename it, and try again.")
        if folder / name in paths:
            raise InputError(f"Two of the files are called {name}. Rename one, or put them in a zip.")
        with (folder / name).open("wb") as copy:
            shutil.copyfileobj(file.stream, copy)
        paths.append(folder / name)
    return paths
