"""Tables estimated from counts, some of which are 0."""

from bellmark import Case, Close, Outcome, Wrong


class Estimates(Close):
    """Symptom: nan, where the first wrong entry is one."""

    def assess(self, case: Case, outcome: Outcome) -> None:
        try:
            super().assess(case, outcome)
        except Wrong as wrong:
            raise Wrong(str(wrong), "nan" if "] is nan, " in str(wrong) else None) from None
