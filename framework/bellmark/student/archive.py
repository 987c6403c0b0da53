"""Writes Bellmark's own zips. Each ends in a comment, by which a later run knows that it may replace that zip."""

import os
from collections.abc import Mapping
from pathlib import Path

from bellmark.errors import InputError
from bellmark.files import write_whole, zipped

PACKED = b"Written by bellmark pack"
HANDED_OUT = b"Written by bellmark handout"


def is_marked(path: Path, mark: bytes) -> bool:
    """Say whether a zip ends in this comment."""
    try:
        with path.open("rb") as file:
            file.seek(-len(mark), os.SEEK_END)
            return file.read() == mark
    except OSError:
        return False


def write_zip(path: Path, files: Mapping[str, bytes], mark: bytes) -> None:
    """Write a zip with the comment `mark`. Refuse to replace a file that lacks it."""
    if path.exists() and not is_marked(path, mark):
        raise InputError(
            f"{path} is already there, and was not written by this command. Move it, or give another name."
        )
    write_whole(path, zipped(files, mark))
