"""Independent draws from a stated distribution."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bellmark.cases.case import Case, Outcome
from bellmark.judges.base import Judge
from bellmark.judges.draws import Draws
from bellmark.values.compare import as_array
from bellmark.values.show import source
from bellmark.values.wrong import Wrong


class Sampled(Judge):
    """A judge of independent random draws, one or an array from each call. `expect` returns `Sampled.law(...)`."""

    @staticmethod
    def law(probs: ArrayLike, count: int | None = None, edges: Sequence[float] | None = None) -> dict[str, Any]:
        """Describe the distribution of the draws.

        Args:
            probs: The probabilities of the integers 0, 1, ..., or of the bins between `edges`.
            count: How many draws each call returns. None for a single number.
            edges: For a continuous distribution, the bins' edges. The outer ones may be infinite.

        Returns:
            The value for a grader's `expect` to return.

        Raises:
            ValueError: `probs` is not a distribution, or `edges` does not have one more entry than `probs`.
        """
        table = np.array([probs], dtype=float)
        if table.min() < 0 or abs(table.sum() - 1) > 1e-9 or (edges is not None and len(edges) != table.size + 1):
            raise ValueError("probs must be a distribution, with one more edge than entries")
        return {"table": table, "count": count, "edges": None if edges is None else np.array(edges, dtype=float)}

    def assess(self, case: Case, outcome: Outcome) -> Draws:
        table, count, edges = case.expected["table"], case.expected["count"], case.expected["edges"]
        drawn = _numbers_drawn(answers_of(case, outcome), count)
        if edges is None:
            inside, wanted = np.isin(drawn, np.arange(table.size)), f"an integer from 0 to {table.size - 1}"
        else:
            inside = np.isfinite(drawn) & (edges[0] <= drawn) & (drawn <= edges[-1])
            wanted = f"a number from {edges[0]} to {edges[-1]}"
        if not inside.all():
            raise Wrong(f"A draw should be {wanted}, but one is {source(drawn[~inside][0])}.")
        # Every draw has the distribution in the table's only row.
        rows = np.zeros(len(drawn))
        if edges is None:
            return Draws(table, rows, drawn, per_call=count or 1)

        def label(i: int) -> str:
            return f"Draw {i + 1}, which is {drawn[i]:.6g} and is counted by its bin,"

        bins = np.searchsorted(edges[1:-1], drawn, side="right")
        return Draws(table, rows, bins, per_call=count or 1, label=label)

    def expectation(self, case: Case) -> str | None:
        if case.expected["edges"] is not None:
            return None
        return f"0, 1, ... with the probabilities {source(case.expected['table'][0].round(4).tolist())}"


def _numbers_drawn(answers: list[Any], count: int | None) -> np.ndarray:
    """Join the calls' answers into one array. Each must be `count` numbers, or a single one if that is None."""
    if count is not None:
        rows = [as_array(answer, (count,)) for answer in answers]
        return as_array(rows, (len(rows), count)).ravel()
    for answer in answers:
        if not isinstance(answer, int | float):
            raise Wrong(f"The answer should be a number, but is {source(answer, 80)}.")
    return as_array(answers, (len(answers),))


def answers_of(case: Case, outcome: Outcome) -> list[Any]:
    """Give one answer for each call that the case made."""
    if not case.call.repeats:
        return [outcome.value]
    if not isinstance(outcome.value, list) or len(outcome.value) != case.call.repeats:
        raise Wrong("The answers could not be read.")
    return outcome.value
