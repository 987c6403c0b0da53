"""Turns what was seen of a few calls into clues for the edits."""

import math

from bellmark.cases.case import Case, Outcome
from bellmark.cases.observed import Observed
from bellmark.marking.fixes.edits.clues import Clues
from bellmark.marking.fixes.scores import crash_of
from bellmark.marking.verdict import with_step_crash
from bellmark.sandbox.variants.messages import Sighting, Spot

# What is added to the cost of an edit on the least suspect line.
MOST_LINE_COST = 2.0


def clues_from(observed: Observed, sightings: list[Sighting], is_failing: list[bool]) -> Clues:
    """Note which lines are suspect and what the variables held. `is_failing` has an item for each sighting."""
    clues = Clues(prints_count=observed.output or any("output" in each for each in observed.methods.values()))
    if sightings:
        clues.suspects = _suspects(sightings, is_failing)
    for sighting in sightings:
        for name, sorts in sighting.sorts.items():
            clues.sorts.setdefault(name, set()).update(sorts)
    return clues


def note_failure(clues: Clues, case: Case, outcome: Outcome | None) -> None:
    """Note how one case failed. Its exception replaces that of any case noted before."""
    clues.empty |= {position for position, value in enumerate(case.args.values()) if _is_empty(value)}
    if not outcome:
        return
    clues.changed |= {position for position, name in enumerate(case.args) if name in outcome.changed}
    raised = with_step_crash(case, outcome).raised
    if raised:
        crash = crash_of(raised)
        clues.note_exception(raised, crash.spot if crash else None)
        clues.returns_none |= "NoneType" in raised.message
    else:
        results = outcome.value if case.call.steps or case.call.repeats else [outcome.value]
        clues.returns_none |= isinstance(results, list) and any(each is None for each in results)


def _is_empty(value: object) -> bool:
    if isinstance(value, list | tuple | str | dict | set):
        return not value
    return getattr(value, "size", 1) == 0


def _suspects(sightings: list[Sighting], is_failing: list[bool]) -> dict[Spot, float]:
    """Give each line of the failing cases a cost, by Ochiai's measure: none if it ran in all of them and no other."""
    failing = [sighting.lines for sighting, has_failed in zip(sightings, is_failing) if has_failed]
    suspicion = {}
    for spot in set().union(*failing):
        in_failing = len([lines for lines in failing if spot in lines])
        in_all = len([sighting for sighting in sightings if spot in sighting.lines])
        suspicion[spot] = in_failing / math.sqrt(len(failing) * in_all)
    highest = max(suspicion.values(), default=1)
    return {spot: MOST_LINE_COST * (1 - value / highest) for spot, value in suspicion.items()}
