"""The messages between the grader and the tests' process.

On Linux, a RunOrder comes with the child's pipes, and the tests talk to the child directly. Elsewhere the boundary's
messages travel on this line too. They start with its MARK, and the grader passes them on unread.
"""

from typing import Any, Literal

import msgspec

from bellmark.cases.case import Raised
from bellmark.tester.material import Tests

State = Literal["passed", "failed", "skipped"]
FORK = b"fork"


class Open(msgspec.Struct, tag=True):
    """An order to get ready to run some tests. It is answered by Opened."""

    # The folder that holds the tests' files and the handed-out files.
    folder: str
    tests: Tests
    packages: list[str]
    # The handed-out modules, which both sides can import.
    shared_modules: list[str]
    # The files and folders that the tests may not read.
    secrets: list[str]
    # Whether to collect the tests now, once for all students.
    collects_early: bool


class Opened(msgspec.Struct, tag=True):
    # False if the tests use the student's code while they are collected, so that they cannot be collected early.
    is_usable: bool


class RunOrder(msgspec.Struct, tag=True):
    """An order to run tests and then exit. It is answered by Began and Ended for each test, and then by Done."""

    # None means all of them.
    tests: list[str] | None
    # The working folder, which holds the student's files.
    scratch: str
    memory_mb: int
    # Whether to import the code into the tests' process itself. Only the staff's own code is run that way.
    is_plain: bool = False
    # For a notebook: what runs on the student's side before each test, by the test's name.
    steps: dict[str, list[Any]] = {}


class Advancing(msgspec.Struct, tag=True):
    """The next cells of the student's notebook are about to run."""


class Began(msgspec.Struct, tag=True):
    test: str


class Ended(msgspec.Struct, tag=True, omit_defaults=True):
    test: str
    state: State
    explanation: str = ""
    # The student's exception that caused the failure.
    raised: Raised | None = None
    # Only a plain run fills in the remaining fields. The weight is None unless a marker or a decorator gives one.
    weight: float | None = None
    is_hidden: bool = False
    # Why the test cannot be used for marking, even if it passes.
    objection: str = ""
    # What a test cell printed, and the value that it showed.
    printed: str = ""
    shown: str = ""


class Done(msgspec.Struct, tag=True):
    # The files that could not be collected, with the reason.
    errors: dict[str, str] = {}
    # The tests' files that were opened.
    used: list[str] = []


class Broke(msgspec.Struct, tag=True):
    """A message of the boundary was garbled, so the tests' process has exited."""

    reason: str


class ChildSaid(msgspec.Struct, tag=True):
    """The child has sent a message that is for the grader, such as its progress in loading."""

    message: bytes


class ChildLost(msgspec.Struct, tag=True):
    """The child has ended, or has sent too large a message. The tests' process has exited."""

    is_too_large: bool


Order = Open | RunOrder
Report = Opened | Advancing | Began | Ended | Done | Broke | ChildSaid | ChildLost

decode_order = msgspec.msgpack.Decoder(Order).decode
decode_report = msgspec.msgpack.Decoder(Report).decode


def encode(message: Order | Report) -> bytes:
    """Encode a message. A lone surrogate in its text, which UTF-8 cannot hold, is written as an escape."""
    try:
        return msgspec.msgpack.encode(message)
    except UnicodeEncodeError:
        return msgspec.msgpack.encode(_without_surrogates(msgspec.to_builtins(message, builtin_types=[bytes])))


def _without_surrogates(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {_without_surrogates(key): _without_surrogates(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_surrogates(item) for item in value]
    return value
