"""The judge of an exercise that has tests of its own. It passes on the verdict of the process that ran them."""

from bellmark.cases.case import Case, Outcome
from bellmark.judges.base import Judge
from bellmark.values.wrong import Wrong


class Passes(Judge):
    """A test's outcome is True, or else the explanation of its failure."""

    def assess(self, case: Case, outcome: Outcome) -> None:
        if outcome.value is not True:
            raise Wrong(str(outcome.value))
