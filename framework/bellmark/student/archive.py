"""The zips that Bellmark writes. Each ends in a comment, by which a later run knows that it may be replaced."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

from bellmark.errors import InputError

PACKED = b"Written by bellmark pack"
HANDED_OUT = b"Written by bellmark handout"


def is_marked(path: Path, mark: bytes) -> bool:
    try:
        with path.open("rb") as file:
            file.seek(-len(mark), os.SEEK_END)
            return file.read() == mark
    except OSError:
        return False


def write_zip(path: Path, files: Mapping[str, bytes], mark: bytes) -> None:
    import zipfile

    if path.exists() and not is_marked(path, mark):
        raise InputError(
            f"{path} is already there, and was not written by this command. Move it, or give another name."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.part")
    with zipfile.ZipFile(unfinished, "w") as archive:
        archive.comment = mark
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name, time.localtime()[:6])
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    unfinished.replace(path)
