"""The versions that still fail, ranked by how likely one more edit is to fix them.

Ranks are in the units of an edit's cost, and lower is better. The weights were tuned on real wrong attempts.
"""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from bellmark.marking.fixes.bench import Estimate, Survey
from bellmark.marking.fixes.edits.proposals import Proposal
from bellmark.marking.fixes.version import Version

# The weights of the cost of a version's edits, and of the logarithm of its badness.
COST, BADNESS = 0.7, 4.0
# For each line that never runs. Code that skips its own work often passes the easy cases, but is no nearer to a fix.
IDLE_LINE = 1.0
# For each edit that got past a crash, and for each that made a statement the same as one of the reference's.
CRASH_CLEARED, REFERENCE_MET = -2.0, -1.5
# For failing a case that an earlier version of the chain passed, and for passing no further case.
REGRESSION, STANDSTILL = 2.5, 1.2
# For each doubling of the number of versions that behave the same, and of those with edits at the same places.
SAME_BEHAVIOUR, SAME_PLACES = 1.5, 0.7
# What the cheapest edit of a version is expected to cost.
FIRST_COST = 2.0


@dataclass
class Candidate:
    """A version that fails, and what is known of it."""

    version: Version
    badness: float = 1.0
    idle_lines: int = 0
    crashes_cleared: int = 0
    # The checks that it passes, or that an earlier version of its chain does.
    passed: frozenset[Hashable] = frozenset()
    penalty: float = 0.0
    is_surveyed: bool = False
    # Its edits that are still to be tried, and what the next one costs.
    pending: Iterator[Proposal] | None = None
    next_cost: float = FIRST_COST

    @property
    def rank(self) -> float:
        meeting = [step for step in self.version.steps if step.edit.meets_reference]
        distance = BADNESS * math.log(self.badness + 0.01) + IDLE_LINE * self.idle_lines
        progress = CRASH_CLEARED * self.crashes_cleared + REFERENCE_MET * len(meeting)
        return COST * self.version.cost + self.next_cost + distance + progress + self.penalty


class Frontier:
    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Candidate]] = []
        self._order = itertools.count()
        self._counts: Counter[Hashable] = Counter()

    def __bool__(self) -> bool:
        return bool(self._heap)

    def pop(self) -> Candidate:
        return heapq.heappop(self._heap)[2]

    def push(self, candidate: Candidate) -> None:
        heapq.heappush(self._heap, (candidate.rank, next(self._order), candidate))

    def add(self, version: Version, base: Candidate, estimate: Estimate) -> None:
        """Add a variant of `base`, ranked by its estimate until it is surveyed."""
        candidate = Candidate(version, estimate.badness, passed=base.passed)
        candidate.idle_lines = base.idle_lines + estimate.more_idle_lines
        candidate.crashes_cleared = base.crashes_cleared + (1 if estimate.clears_crash else 0)
        candidate.penalty = SAME_BEHAVIOUR * self._doublings((base.version.texts, estimate.behaviour))
        self.push(candidate)

    def record(self, candidate: Candidate, survey: Survey) -> None:
        """Replace what was estimated of a candidate with what its survey found."""
        places = tuple(step.origin for step in candidate.version.steps)
        penalty = SAME_BEHAVIOUR * self._doublings(survey.behaviour) + SAME_PLACES * self._doublings(places)
        if candidate.passed - survey.passed:
            penalty += REGRESSION
        if not survey.passed - candidate.passed and not candidate.crashes_cleared:
            penalty += STANDSTILL
        candidate.badness, candidate.idle_lines, candidate.penalty = survey.badness, survey.idle_lines, penalty
        candidate.passed |= survey.passed
        candidate.is_surveyed = True

    def _doublings(self, key: Hashable) -> float:
        """Count one more of something, and return the logarithm of how many there are."""
        self._counts[key] += 1
        return math.log2(self._counts[key])
