"""The tolerance of a comparison, and the exception that reports a wrong answer."""

from typing import Annotated

import msgspec


class Tolerance(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How close two numbers must be. They match if they are within either bound.

    Attributes:
        relative: The allowed difference, as a share of the numbers' size.
        absolute: The allowed difference, whatever their size.
    """

    relative: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 1e-6
    absolute: Annotated[float, msgspec.Meta(ge=0, le=1e100)] = 1e-9


class Wrong(Exception):
    """What a judge raises for a wrong answer.

    Args:
        message: What is wrong, in a sentence for the student.
        symptom: A short name for this kind of fault, by which `Grader.mistake(..., symptom=...)` recognises it.
    """

    def __init__(self, message: str, symptom: str | None = None) -> None:
        super().__init__(message)
        self.symptom = symptom
        # The position of the step that is wrong, in a case that has steps.
        self.step: int | None = None
