"""Presents folders and archives as one kind of tree. Nothing is read until it is asked for, and no link is followed."""

import io
import os
import re
import stat
import threading
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

MB = 2**20
MAX_UNPACKED = 512 * MB
MAX_MEMBERS = 200_000
MAX_CLASS_MEMBERS = 10_000_000
MAX_DEPTH = 32
ZIP_ENCRYPTED_FLAG, ZIP_UTF8_FLAG = 0x1, 0x800

ARCHIVE = re.compile(r"(\.(zip|tar|tgz|tar\.gz|tar\.bz2|tar\.xz))+$", re.I)
LINK = "is a link, and links are not followed"
ESCAPES = "leads outside its archive"
CLUTTER = {"__macosx", "__pycache__", "node_modules", "site-packages", "thumbs.db", "desktop.ini"}


class Unreadable(Exception):
    """A fault of the files. The message completes a sentence that begins with a file's name."""


class Node(NamedTuple):
    """A folder (it has `children`), a file (it has `open`), or something that we refuse (it has a `fault`)."""

    name: str
    children: Callable[[], list["Node"]] | None = None
    open: Callable[[], IO[bytes]] | None = None
    size: int = 0
    fault: str = ""

    @property
    def is_clutter(self) -> bool:
        # iCloud leaves a hidden file in the place of one that it has not downloaded.
        is_hidden = self.name.startswith((".", "~$")) and not re.search(r"(?i)\.(py|ipynb|zip)\.icloud$", self.name)
        return self.fault != ESCAPES and (is_hidden or self.name.lower() in CLUTTER)

    @property
    def is_container(self) -> bool:
        return bool(self.children or ARCHIVE.search(self.name))

    def listing(self) -> list["Node"]:
        """Give a folder's nodes, or none for anything else. Raises Unreadable."""
        with faults():
            return self.children() if self.children else []

    def read(self, limit: int) -> bytes:
        """Give a file's content. Raises Unreadable, also if it is larger than `limit` bytes."""
        if self.open is None:
            raise Unreadable(self.fault or "is a folder")
        if self.size > limit:
            raise Unreadable(f"is larger than the limit of {limit // MB} MB")
        with faults(), self.open() as stream:
            return stream.read(self.size + 1)


def on_disk(path: Path, exclude: Collection[str] = ()) -> Node:
    """Give the node for a path that the user named. Only this path may itself be a link."""
    return _disk_node(Path(os.path.abspath(path)).name, os.path.realpath(path), exclude)  # noqa: PTH100


def unpack(archive: Node, stack: ExitStack, limit: int = MAX_UNPACKED, is_class: bool = False) -> list[Node]:
    """Give the nodes at the top of an archive. They can be read, from any thread, until `stack` closes.

    `is_class` says that the archive is a whole class's, which may have far more members.
    """
    import shutil
    import tempfile
    import zipfile

    if archive.open is None:
        raise Unreadable(archive.fault)
    with faults():
        stream = stack.enter_context(archive.open())
        if type(stream) is not io.BufferedReader:  # Inside another archive, where seeking is slow.
            if archive.size > limit:
                raise _too_large(limit)
            copy = stack.enter_context(tempfile.SpooledTemporaryFile(4 * MB))  # noqa: SIM115
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            stream = copy
        start = stream.read(512)
        is_tar = start.startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ")) or start[257:262] == b"ustar"
        if not is_tar and not zipfile.is_zipfile(stream):
            raise Unreadable("is damaged, or is not a zip")
        stream.seek(0)
        found = _tar_members(stream, stack, limit) if is_tar else _zip_members(stream, stack, is_class)
        nodes = _tree(found, MAX_CLASS_MEMBERS if is_class else MAX_MEMBERS)
        if not nodes and start.startswith(b"PK\3\4"):  # a member that the index lacks
            raise Unreadable("is damaged")
        return nodes


@contextmanager
def faults() -> Iterator[None]:
    """Turn whatever reading raises into `Unreadable`."""
    try:
        yield
    except Unreadable:
        raise
    except OSError as error:
        raise Unreadable(f"cannot be read ({error.strerror or error})") from error
    except Exception as error:  # Damaged archives raise a dozen unrelated kinds.
        raise Unreadable(f"is damaged ({str(error).partition(chr(10))[0][:100]})") from error


def _too_large(room: int) -> Unreadable:
    return Unreadable(f"unpacks to more than the limit of {max(room, MAX_UNPACKED) // MB} MB")


def _normalised(name: str) -> str:
    """Give a file's name in one Unicode form, with escapes for bytes that are not UTF-8."""
    return unicodedata.normalize("NFC", name.encode(errors="surrogateescape").decode(errors="backslashreplace"))


def _disk_node(name: str, path: str, exclude: Collection[str]) -> Node:
    name = _normalised(name)
    try:
        status = os.lstat(path)
    except OSError as error:
        return Node(name, fault=f"cannot be read ({error.strerror})")
    if stat.S_ISDIR(status.st_mode):
        return Node(name, children=partial(_disk_children, path, exclude))
    if stat.S_ISREG(status.st_mode):
        return Node(name, open=lambda: Path(path).open("rb"), size=status.st_size)
    return Node(name, fault=LINK if stat.S_ISLNK(status.st_mode) else "is not an ordinary file")


def _disk_children(path: str, exclude: Collection[str]) -> list[Node]:
    with os.scandir(path) as found:
        places = sorted((item.name, item.path) for item in found if item.path not in exclude)
    return [_disk_node(name, place, exclude) for name, place in places]


def _zip_members(stream: IO[bytes], stack: ExitStack, is_class: bool) -> Iterator[Node]:
    """Give a zip's members. No checksum covers the index, where damage could hide an answer, so that is checked."""
    import zipfile

    archive = stack.enter_context(zipfile.ZipFile(stream))

    def open_member(member: zipfile.ZipInfo) -> IO[bytes]:
        with archive._lock:  # type: ignore[attr-defined]  # Early releases of 3.12 and 3.13 seek here without it.
            return archive.open(member)

    for member in archive.infolist():
        if b"PK\1\2" in member.extra + member.comment:  # a damaged length has swallowed the index's next entry
            raise Unreadable("is damaged")
        name = member.filename
        if not member.flag_bits & ZIP_UTF8_FLAG:  # macOS and Linux write UTF-8 names without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        if stat.S_ISLNK(member.external_attr >> 16):
            yield Node(name, fault=LINK)
        elif member.flag_bits & ZIP_ENCRYPTED_FLAG:
            yield Node(name, fault="is locked with a password")
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile cannot bound the memory that the other methods take.
            yield Node(name, fault="is compressed in an unusual way; an ordinary zip is needed")
        else:
            if not is_class:
                open_member(member).close()  # opening checks the index's name against the member's own header
            yield Node(name, open=partial(open_member, member), size=member.file_size)


def _tar_members(stream: IO[bytes], stack: ExitStack, limit: int) -> Iterator[Node]:
    """Give a tar's members. A tar has no index, so it is decompressed once, to a temporary file."""
    import bz2
    import gzip
    import lzma
    import tarfile
    import tempfile

    openers: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
    opener = openers.get(stream.read(2))
    stream.seek(0)
    source = opener(stream) if opener else stream
    plain = stack.enter_context(tempfile.SpooledTemporaryFile(4 * MB))  # noqa: SIM115
    while chunk := source.read(MB):
        plain.write(chunk)
        if plain.tell() > limit:
            raise _too_large(limit)
    lock = threading.Lock()

    def open_member(member: tarfile.TarInfo) -> IO[bytes]:
        with lock:
            plain.seek(member.offset_data)
            return io.BytesIO(plain.read(member.size))

    plain.seek(0)
    for member in stack.enter_context(tarfile.TarFile(fileobj=plain)):
        if member.isfile():
            yield Node(member.name, open=partial(open_member, member), size=member.size)
        else:
            yield Node(f"{member.name}/" if member.isdir() else member.name, fault=LINK)


def _tree(members: Iterable[Node], limit: int) -> list[Node]:
    """Arrange members, which are named by their whole paths, in folders."""
    top: list[Node] = []
    folders: dict[tuple[str, ...], list[Node]] = {(): top}
    for count, member in enumerate(members):
        if count >= limit:
            raise Unreadable(f"holds more than the limit of {limit:,} files")
        parents, member = _placed(member)
        here: tuple[str, ...] = ()
        for parent in filter(None, parents[: MAX_DEPTH + 1]):
            siblings, here = folders[here], (*here, parent)
            if here not in folders:
                folders[here] = []
                siblings.append(Node(parent, children=folders[here].copy))
        if member.name:
            folders[here].append(member)
    for siblings in folders.values():
        siblings.sort(key=lambda node: node.name)
    return top


def _placed(member: Node) -> tuple[list[str], Node]:
    """Split a member's path into its folders and a node with only its own name. A path that escapes gives a fault."""
    path = _normalised(member.name).replace("\\", "/")
    parts = [part[-255:] for part in path.split("/") if part != "."] or [""]
    *parents, name = parts
    is_absolute = re.match(r"/|[A-Za-z]:/", path)
    if name and is_absolute:
        return [], Node(path, fault=ESCAPES)
    if ".." in parts:
        return parts[: parts.index("..")], Node(path, fault=ESCAPES)
    return parents, member._replace(name=name)
