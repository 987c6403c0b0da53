"""A call with what is expected of it, and what came of it."""

from typing import Any

import msgspec

from bellmark.cases.call import Call
from bellmark.values.place import ANSWER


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


class Case(msgspec.Struct, array_like=True):
    """A call and what is expected of it, as a judge gets them.

    Attributes:
        group: The name of the case's group.
        call: The call that is made of the student's code.
        expected: What the grader's `expect` returned. By default, the reference's answer.
    """

    group: str
    call: Call
    # What the judge needs to know: by default, the reference's answer.
    expected: Any = None
    # The name of the exception that must be raised instead.
    raises: str | None = None
    # Facts about the input, such as "`done` is true", for saying what failures have in common.
    traits: list[str] = []
    # The exception's message, where that is part of the task.
    message: str | None = None
    # The steps that must raise: the position of each, with the exception's name and message.
    raising_steps: list[tuple[int, str, str | None]] = []
    # What feedback calls the answer, such as "The output".
    answer_name: str = ANSWER

    @property
    def args(self) -> dict[str, Any]:
        """The call's arguments, by the names of the stub's parameters."""
        return self.call.args


class Outcome(msgspec.Struct, array_like=True):
    """What came of one case. The student's code may have written any of it, so a judge must check what it reads.

    Attributes:
        value: The answer: what was returned, unless the reference shows that something else is observed.
        records: For each argument made by `build`, its attribute `record` after the call.
        printed: What the call printed.
    """

    # The answer. It is what was returned, unless the reference shows that something else is observed.
    value: Any = None
    raised: Raised | None = None
    # The arguments that the call changed, of those that it must leave alone.
    changed: list[str] = []
    # By argument: what a world noted.
    records: dict[str, Any] = {}
    # The answer is a list that holds one mutable object over and over.
    aliased: bool = False
    printed: str = ""
    # The steps that raised, by position. Each has None for its result.
    raising_steps: list[tuple[int, Raised]] = []
    # The result shares a changeable object, where it must be fresh.
    shares: bool = False
