"""The base class of judges."""

from typing import TYPE_CHECKING

import msgspec

from bellmark.cases.case import Case, Outcome
from bellmark.errors import GraderError
from bellmark.values.wrong import Tolerance

if TYPE_CHECKING:
    from bellmark.judges.draws import Draws


class Judge(msgspec.Struct, kw_only=True):
    """Decides whether an answer is right. Subclass it, add any settings as fields, and write `assess`.

    Students get a judge's module, so keep solutions out of it.

    Attributes:
        tolerance: How close numbers must be. It is set from the grader or the assignment.
        exact_type: Whether types must match exactly. It is set from the grader.
    """

    tolerance: Tolerance = Tolerance()
    exact_type: bool = False

    def assess(self, case: Case, outcome: Outcome) -> "Draws | None":
        """Judge the answer to one case.

        Args:
            case: The call, and what is expected of it.
            outcome: What the student's code did. Its `value` and `records` may be anything.

        Returns:
            None, or the answer's random draws, which are tested together with the rest of the group's.

        Raises:
            Wrong: The answer is wrong. Any other exception is a grader error.
        """
        raise NotImplementedError

    def draws_in(self, case: Case, outcome: Outcome) -> "Draws | None":
        """Call `assess`, and raise `GraderError` if it returns a verdict. Such a judge would pass everything."""
        draws = self.assess(case, outcome)
        if draws is not None and not hasattr(draws, "table"):
            raise GraderError(f"{type(self).__name__}.assess returned {draws!r:.40}. It must raise Wrong instead")
        return draws

    def expectation(self, case: Case) -> str | None:
        """Return the text that feedback shows as "Expected" for a case, or None if there is no one thing to show."""
        return None
