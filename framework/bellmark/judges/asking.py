"""Calls a judge that an exercise's author wrote, giving it values of the types that the author would expect."""

import contextlib
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bellmark.cases.case import Case, Outcome
from bellmark.judges.base import Judge
from bellmark.values import wire
from bellmark.values.live import Reviver, plain

if TYPE_CHECKING:
    from bellmark.judges.draws import Draws


def assess_leniently(judge: Judge, case: Case, outcome: Outcome, has_libraries: bool) -> "Draws | None":
    """Run a judge. If it refuses the answer, try again with plain types, such as lists in place of tuples.

    `has_libraries` says that the values may hold DataFrames or tensors, which the judge should see as real ones.
    """

    def ask(shown: Outcome) -> "Draws | None":
        return judge.draws_in(*_with_live_values(case, shown)) if has_libraries else judge.draws_in(case, shown)

    try:
        return ask(outcome)
    except Exception:
        simpler = plain(outcome.value)
        if judge.exact_type or wire.encode(simpler) == wire.encode(outcome.value):
            raise
    return ask(replace(outcome, value=simpler))


def _with_live_values(case: Case, outcome: Outcome) -> tuple[Case, Outcome]:
    """Make real DataFrames and tensors. Objects of the course stay records, so that nobody's code is run."""
    revive = Reviver()
    case = replace(case, call=replace(case.call, args=revive(case.args)), expected=revive(case.expected))
    with contextlib.suppress(Exception):  # a table that pandas refuses stays a record, and so is judged wrong
        outcome = replace(outcome, value=revive(outcome.value))
    return case, outcome
