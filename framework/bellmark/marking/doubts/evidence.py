"""What is known of an exercise that did not pass."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bellmark.cases.case import Raised
from bellmark.exercise.suite import Exercise
from bellmark.intake.submission import Submission
from bellmark.marking.result import ExerciseResult
from bellmark.sandbox.protocol import Fault
from bellmark.sandbox.session import Accident


class Evidence(NamedTuple):
    """One exercise's result, with all that happened while it was marked."""

    exercise: Exercise
    submission: Submission
    # What the student gets if there is no doubt.
    result: ExerciseResult
    # What student code may import, beside the standard library and its own files.
    packages: Sequence[str]
    # The exceptions that cost cases. The text of a hidden case's must never reach the student.
    raised: Sequence[Raised] = ()
    hidden_raised: Sequence[Raised] = ()
    # The top-level statements that were skipped on loading because they raised an exception.
    faults: Sequence[Fault] = ()
    # Those that were skipped because they crashed, or ran out of time or memory, by "file:line".
    skipped: Mapping[str, Accident] = {}
