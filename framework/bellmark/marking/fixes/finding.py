"""What a search adds to a result, and which results get one."""

from typing import NamedTuple

from msgspec.structs import replace

from bellmark.exercise.suite import Exercise
from bellmark.marking.diagnose import BREAKS_A_RULE
from bellmark.marking.feedback import paragraphs
from bellmark.marking.fixes.record import Fix
from bellmark.marking.result import FAILURES, ExerciseResult


class Finding(NamedTuple):
    """What to add to a result. Only `fix` is not for the student."""

    text: str = ""
    file: str | None = None
    line: int | None = None
    located: bool = False
    fix: Fix | None = None

    def added_to(self, result: ExerciseResult) -> ExerciseResult:
        told = replace(result, feedback=paragraphs(result.feedback, self.text), located=self.located)
        return replace(told, file=self.file, line=self.line) if self.file else told


def is_searchable(exercise: Exercise, result: ExerciseResult) -> bool:
    """Say whether to look for the faulty line of a result.

    A broken rule has its line already. A variable has one case, which any guess at its value would pass.
    """
    return result.status in FAILURES and result.mistake != BREAKS_A_RULE.name and exercise.observed.form != "variable"
