"""The messages between the grader and a child. Each is a length, then that many bytes."""

from typing import IO

import msgspec

from bellmark.cases.case import Raised
from bellmark.cases.observed import Observed
from bellmark.sandbox.launcher import NUMBER
from bellmark.values import wire

# The exit code of a child that found itself over its memory limit.
OUT_OF_MEMORY = 213


class Access(msgspec.Struct):
    """The same for every child of a run."""

    # The folder that holds every scratch folder.
    root: str
    # The file or folder of each module that student code may import.
    packages: dict[str, str]
    # Files and folders to keep out of reach even if they lie inside a readable folder.
    secrets: list[str]
    # What the packages need besides: their libraries, metadata and data files.
    package_files: list[str] = []
    # Children may write no file at all, not even in their own folder.
    read_only: bool = False


class Start(msgspec.Struct):
    scratch: str
    memory_mb: int
    # The server then imports the boundary, once for all such children.
    serves_tests: bool = False


class Target(msgspec.Struct):
    """What to run of the student's, and what to observe of it."""

    file: str
    name: str
    observed: Observed = msgspec.field(default_factory=Observed)
    # The student's name for each of the staff's modules that defines a class or function of the cases.
    # An empty name stands for `file` itself.
    modules: dict[str, str] = {}
    # The kinds of value that plugins add.
    kinds: list[str] = []
    # The text that was handed out, for a given class that the student's file no longer has.
    stub: str = ""


class Job(msgspec.Struct):
    """An order to load the student's file and make some calls.

    The child answers with any number of Loading messages, and one Loaded. If the target was found, the outcomes follow.
    """

    target: Target
    calls: bytes
    # A careful job loads statement by statement and sends each outcome at once, so that an accident can be placed.
    # Any other sends all its outcomes in one message.
    careful: bool
    # Top-level statements, as "file:line", that ended an earlier child. "file:*" stands for all that do work.
    skip: list[str]
    # The calls are packed for a PlainPerformer.
    is_plain: bool = False
    # The target's file as marshalled code, if the grader has compiled it. A fresh child is slow to compile.
    compiled: bytes = b""


class Loading(msgspec.Struct, tag=True):
    file: str
    line: int


class Fault(msgspec.Struct):
    """A top-level statement that failed and was passed over."""

    file: str
    line: int
    raised: Raised


class Loaded(msgspec.Struct, tag=True):
    found: bool
    faults: list[Fault]
    # The student's code has changed the interpreter, or left threads running.
    spoilt: bool


# The usual message, which neither side need encode or decode each time.
LOADED_CLEANLY = wire.encode(Loaded(found=True, faults=[], spoilt=False))


def send(stream: IO[bytes], data: bytes) -> None:
    stream.write(NUMBER.pack(len(data)) + data)


def receive(stream: IO[bytes], most: int | None = None) -> bytes:
    """Raises EOFError if the other side has gone, and OverflowError for a message of more than `most` bytes."""
    header = stream.read(NUMBER.size)
    if len(header) < NUMBER.size:
        raise EOFError
    (size,) = NUMBER.unpack(header)
    if size < 0 or (most is not None and size > most):
        raise OverflowError
    if len(data := stream.read(size)) < size:
        raise EOFError
    return data
