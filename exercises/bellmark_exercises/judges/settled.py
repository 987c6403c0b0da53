"""Judges the values that an iteration settles on."""

from bellmark import Case, Close, Judge, Outcome, Tolerance, compare


class Settled(Judge):
    """Expects (answer, slack). The slack adds to the tolerance, and is 0 except for the mistake of stopping early."""

    def assess(self, case: Case, outcome: Outcome) -> None:
        answer, slack = case.expected
        compare(outcome.value, answer, Tolerance(self.tolerance.relative, self.tolerance.absolute + slack))

    def expectation(self, case: Case) -> str:
        return Close().expectation(Case(case.group, case.call, case.expected[0]))
