"""A call with what is expected of it, and what came of it."""

from typing import Any

import msgspec

from bellmark.cases.call import Call


class Case(msgspec.Struct, array_like=True):
    group: str
    call: Call
    # What the judge needs to know: by default, the reference's answer.
    expected: Any = None
    # The name of the exception that must be raised instead.
    raises: str | None = None
    # Facts about the input, such as "`done` is true", for saying what failures have in common.
    traits: list[str] = []

    @property
    def args(self) -> dict[str, Any]:
        return self.call.args


class Frame(msgspec.Struct, array_like=True):
    file: str
    line: int
    function: str


class Raised(msgspec.Struct, array_like=True):
    # The exception's class, then its bases.
    kinds: list[str]
    message: str
    # The student's own lines only, outermost first.
    frames: list[Frame]

    @property
    def kind(self) -> str:
        return self.kinds[0] if self.kinds else "Exception"


class Outcome(msgspec.Struct, array_like=True):
    """Untrusted: a student's code may have written any of it."""

    value: Any = None
    raised: Raised | None = None
    # The arguments that the call changed.
    changed: list[str] = []
    # By argument: what a world noted.
    records: dict[str, Any] = {}
    # The answer is a list that holds one mutable object over and over.
    aliased: bool = False
    printed: str = ""
