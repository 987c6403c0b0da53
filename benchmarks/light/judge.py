from bellmark import Judge, Wrong


class RainShare(Judge):
    """As weak as the peers' Gibbs test: only the length of the chain, and how often it rains."""

    within: float = 0.0

    def assess(self, case, outcome):
        try:
            length, share = len(outcome.value), sum(sample["rain"] for sample in outcome.value) / case.args["sweeps"]
        except (TypeError, LookupError):
            raise Wrong("The answer should be a list of samples.") from None
        if length != case.args["sweeps"] or not abs(share - case.expected) <= self.within:
            raise Wrong(f"It rains in {share:.0%} of {length} samples, against {case.expected:.0%}.")
