"""Looks for the cheapest edits that make the code pass: every single edit first, then the most promising chains."""

import ast
import math
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bellmark.marking.fixes.bench import Bench, Estimate, Texts
from bellmark.marking.fixes.edits.outline import Outline
from bellmark.marking.fixes.edits.proposals import Proposer
from bellmark.marking.fixes.frontier import Candidate, Frontier
from bellmark.marking.fixes.version import Version
from bellmark.parsing import tree_of

# A chain has at most this many edits, which together change at most this many lines.
MOST_EDITS, MOST_LINES = 4, 3
# The dearest edit that is tried alone, and in a chain.
MOST_COST, MOST_CHAINED_COST = 9.0, 7.0
# A fix on another line is as good as the best if it costs at most this much more. At most so many fixes are kept.
TIE, MOST_FIXES = 0.35, 3
# How many variants are sent to the bench at once.
BATCH = 40
# The work of making an edit, of trying one, and of reading one character of a version.
EDIT_WORK, VARIANT_WORK, CHARACTER_WORK = 14, 25, 4
# Chains get at least this much work, however much the single edits took.
CHAIN_WORK = 600_000


class Fixes(NamedTuple):
    best: Version
    # Fixes on other lines that are as good.
    rivals: list[Version]
    # It passes by switching off a branch that the student wrote, so its places would not explain the fault.
    is_workaround: bool = False


class Search:
    def __init__(
        self,
        bench: Bench,
        proposer: Proposer,
        texts: Texts,
        editable: Sequence[int],
        confirm: Callable[[Texts], bool],
        stop: threading.Event,
    ) -> None:
        """`editable` are the numbers of the pieces that may change. `confirm` has the last word on a fix."""
        self._bench, self._proposer, self._editable, self._confirm = bench, proposer, editable, confirm
        self._stop = stop
        self._original = Candidate(Version(texts, texts))
        self._outlines: dict[str, Outline | None] = {}
        self._tried: set[int] = set()
        self._frontier = Frontier()
        self._fixes: list[Version] = []
        self._workaround: Version | None = None

    def run(self) -> Fixes | None:
        if not self._survey(self._original):
            return None
        self._try_single_edits()
        if not self._fixes and self._bench.be_more_patient():
            self._try_single_edits()
        self._try_chains()
        if self._fixes:
            return Fixes(self._fixes[0], self._fixes[1:])
        return Fixes(self._workaround, [], is_workaround=True) if self._workaround else None

    def _try_single_edits(self) -> None:
        original = self._original
        self._tried = {hash(original.version.texts)}
        self._propose(original)
        while original.next_cost <= MOST_COST and self._has_budget() and self._is_worth_trying(original.next_cost):
            self._try_batch(original)

    def _try_chains(self) -> None:
        """Do a little work on the best candidate, rank it again by what that showed, and repeat."""
        self._bench.budget = max(self._bench.budget, self._bench.work + CHAIN_WORK)
        while self._frontier and not self._fixes and self._has_budget():
            candidate = self._frontier.pop()
            if candidate.is_surveyed:
                if candidate.pending is None:
                    self._propose(candidate)
                self._try_batch(candidate)
            elif not self._survey(candidate):
                continue
            if candidate.next_cost <= MOST_CHAINED_COST:
                self._frontier.push(candidate)

    def _has_budget(self) -> bool:
        return self._bench.work < self._bench.budget and not self._stop.is_set()

    def _is_worth_trying(self, cost: float) -> bool:
        return not self._fixes or cost <= self._fixes[0].cost + TIE

    def _survey(self, candidate: Candidate) -> bool:
        """Try a candidate on many cases, and return whether it fails any."""
        survey = self._bench.survey(candidate.version.texts)
        if survey:
            self._frontier.record(candidate, survey)
        return survey is not None

    def _propose(self, candidate: Candidate) -> None:
        """Start the stream of a candidate's edits. One that may change no further line gets only those of its own."""
        version = candidate.version
        outlines, clues = self._outlines_of(version), self._bench.clues(version.texts)
        if version.size >= MOST_LINES and clues.suspects:
            editable = {spot: cost for spot, cost in clues.suspects.items() if spot[0] in outlines}
            clues.suspects = {spot: cost for spot, cost in editable.items() if version.is_edited(*spot)}
        candidate.pending, candidate.next_cost = self._proposer.proposals(outlines, clues), -math.inf
        self._bench.work += CHARACTER_WORK * sum(len(outline.text) for outline in outlines.values())

    def _outlines_of(self, version: Version) -> dict[int, Outline]:
        outlines = {}
        for piece in self._editable:
            text = version.texts[piece]
            if text not in self._outlines:
                tree = tree_of(text)
                self._outlines[text] = Outline(text, tree) if tree else None
            if outline := self._outlines[text]:
                outlines[piece] = outline
        return outlines

    def _try_batch(self, base: Candidate) -> None:
        batch = self._next_batch(base)
        while batch and self._has_budget() and self._is_worth_trying(batch[0].cost):
            pieces = [variant.steps[-1].piece for variant in batch]
            changes = [(piece, variant.texts[piece]) for piece, variant in zip(pieces, batch)]
            estimates = self._bench.estimates(base.version.texts, changes)
            for variant, estimate in zip(batch, estimates):
                self._consider(variant, base, estimate)
            del batch[: len(estimates)]

    def _next_batch(self, base: Candidate) -> list[Version]:
        batch: list[Version] = []
        made_before = self._proposer.count
        for proposal in base.pending or ():
            base.next_cost = proposal.cost
            variant = base.version.edited(proposal)
            is_too_large = len(variant.steps) > 1 and variant.size > MOST_LINES
            if not is_too_large and hash(variant.texts) not in self._tried:
                self._tried.add(hash(variant.texts))
                batch.append(variant)
            if len(batch) == BATCH:
                break
        else:
            base.next_cost = math.inf
        self._bench.work += EDIT_WORK * (self._proposer.count - made_before) + VARIANT_WORK * len(batch)
        return batch

    def _consider(self, variant: Version, base: Candidate, estimate: Estimate | None) -> None:
        """Keep a variant as a fix if it passes, or for a further edit if it shows promise."""
        if self._fixes and not self._is_rival(variant):
            return
        may_pass = estimate is not None and estimate.passes and self._has_budget()
        if may_pass and self._bench.passes(variant.texts, base.version.texts):
            self._consider_fix(variant, base.version)
            return
        if not self._bench.guides_chains or len(variant.steps) == MOST_EDITS or variant.size > MOST_LINES:
            return
        if estimate:
            self._frontier.add(variant, base, estimate)
        elif variant.steps[-1].edit.meets_reference:  # another fault may hide what this edit gains
            self._frontier.add(variant, base, Estimate(base.badness, behaviour=variant.texts))

    def _consider_fix(self, fix: Version, base: Version) -> None:
        if len(fix.steps) > 1 and self._switches_off_a_branch(fix):
            if not self._workaround and self._confirm(fix.texts):
                self._workaround = self._shortened(fix, base)
        elif self._confirm(fix.texts):
            self._fixes.append(self._shortened(fix, base))

    def _is_rival(self, variant: Version) -> bool:
        """Say whether a variant would be shown beside the fixes found so far, if it passed."""
        if len(variant.steps) > 1 or len(self._fixes) == MOST_FIXES or not self._is_worth_trying(variant.cost):
            return False
        return _first_line(variant) not in map(_first_line, self._fixes)

    def _switches_off_a_branch(self, fix: Version) -> bool:
        """Say whether a fix has edited the condition of an `if` so that its body never runs."""
        bodies = {
            (piece, node.body[0].lineno)
            for piece, outline in self._outlines_of(fix).items()
            for node in outline.statements
            if isinstance(node, ast.If) and fix.is_edited(piece, node.lineno)
        }
        lines_run = self._bench.lines_run(fix.texts) if bodies else None
        return lines_run is not None and not bodies <= lines_run

    def _shortened(self, fix: Version, base: Version) -> Version:
        """Drop an earlier edit that a later one has made needless, since it would point at a line that is right."""
        for position in range(len(fix.steps) - 1):
            shorter = fix.without(position)
            if shorter and self._bench.passes(shorter.texts, base.texts) and self._confirm(shorter.texts):
                return self._shortened(shorter, base)
        return fix


def _first_line(version: Version) -> tuple[int, int]:
    """Return the piece and the line of a version's first edit."""
    step = version.steps[0]
    return step.piece, version.original[step.piece].count("\n", 0, step.origin[0])
