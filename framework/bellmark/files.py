"""Finds and writes files and zips."""

import io
import stat
import time
from collections.abc import Mapping
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """Write a file atomically. A link is replaced, not followed. A file that is right already is not touched."""
    if path.is_file() and not path.is_symlink() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            file.write(content)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def files_in(folder: Path) -> dict[str, Path]:
    """Find the files under a folder, by their relative POSIX paths. Hidden ones and bytecode are left out."""
    found = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {inner.as_posix(): path for inner, path in found.items() if not is_clutter(inner)}


def is_clutter(inner: Path) -> bool:
    """Say whether a path within a folder is hidden, or holds bytecode."""
    return any(part == "__pycache__" or part.startswith(".") for part in inner.parts)


def mode_of(content: bytes) -> int:
    """Give a file's Unix permissions: a script that starts with `#!` is executable."""
    return 0o755 if content.startswith(b"#!") else 0o644


def zipped(files: Mapping[str, bytes], comment: bytes = b"") -> bytes:
    """Give the bytes of a zip that holds these files."""
    import zipfile

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = comment
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name, time.localtime()[:6])
            member.create_system = 3  # Unix, so that the permissions are read
            member.external_attr = (stat.S_IFREG | mode_of(content)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
