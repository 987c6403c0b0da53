"""Gathers the edits of one version of the code, likeliest first."""

import ast
import functools
import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from bellmark.marking.fixes.edits.borrowed import Suggestions
from bellmark.marking.fixes.edits.calls import call_edits, called_name
from bellmark.marking.fixes.edits.clues import Clues
from bellmark.marking.fixes.edits.edit import Edit
from bellmark.marking.fixes.edits.insertions import insertion_edits
from bellmark.marking.fixes.edits.moves import move_edits
from bellmark.marking.fixes.edits.operators import operator_edits
from bellmark.marking.fixes.edits.outline import NAME, Outline, expressions_of, is_docstring
from bellmark.marking.fixes.edits.questions import resized_by, with_fitting_question
from bellmark.marking.fixes.edits.repeats import repeat_edits
from bellmark.marking.fixes.edits.site import Site, Stock
from bellmark.marking.fixes.edits.statements import statement_edits
from bellmark.marking.fixes.edits.values import value_edits
from bellmark.parsing.names import FUNCTIONS, IMPORTS

# Each of the next six is added to an edit's cost.
# For an edit that leaves a variable or function unused, and for one that gives an unused variable a use.
ABANDONING, ADOPTING = 2.0, -1.5
# For changing a statement that the reference has too, and for turning a statement into one of the reference's.
LEAVING_THE_REFERENCE, MEETING_THE_REFERENCE = 2.5, -1.5
# For the line that raised the exception, and for every other line when that exception is a NameError.
AT_THE_CRASH, BESIDE_THE_NAME = -1.0, 3.0
# Hardly any edit costs less than these, so none is made before the search has come this far.
LEAST_COST, LEAST_BORROWED_COST = 0.8, 3.0
# The most edits that are made for one statement.
MOST_EDITS = 5000


class Proposal(NamedTuple):
    cost: float
    piece: int
    edit: Edit


class Priced(NamedTuple):
    """Edits with their costs, cheapest first, and the offset of the statement that they were made for."""

    edits: list[tuple[float, Edit]]
    start: int


class Proposer:
    def __init__(self, functions: list[str], suggestions: Suggestions | None) -> None:
        """`functions` are the names of the student's own functions."""
        self._functions, self._suggestions = functions, suggestions
        # Versions share most of their statements, so the edits inside each are made once.
        self._known: dict[Hashable, Priced] = {}
        # How many edits have been made.
        self.count = 0

    def proposals(self, outlines: dict[int, Outline], clues: Clues) -> Iterator[Proposal]:
        """Make the edits as they are asked for, since most versions are given up after a few."""
        streams = []
        for piece, outline in outlines.items():
            for base, site in self._sites(piece, outline, clues):
                streams.append(_stream(piece, base, site, self._inside, 0.0 if site.has_crashed else LEAST_COST))
                streams.append(_stream(piece, base, site, self._around, LEAST_COST))
                if self._suggestions:
                    streams.append(_stream(piece, base, site, self._borrowed_lines, LEAST_BORROWED_COST))
        merged = heapq.merge(*streams, key=lambda pair: pair[0])
        return (proposal for _, proposal in merged if proposal)

    def _sites(self, piece: int, outline: Outline, clues: Clues) -> Iterator[tuple[float, Site]]:
        """Yield the statements that ran in the failing case, each with what it adds to the cost of its edits."""
        stock = Stock(outline, self._functions)
        for statement in outline.statements:
            if is_docstring(statement) or isinstance(statement, IMPORTS):
                continue
            start, end = outline.head(statement)
            lines = range(statement.lineno, statement.lineno + outline.text.count("\n", start, end) + 1)
            spots = [(piece, line) for line in lines]
            costs = [0.0] if clues.suspects is None else [clues.suspects[at] for at in spots if at in clues.suspects]
            runs_at_loading = isinstance(statement, FUNCTIONS) or not outline.function_of(statement)
            if costs or runs_at_loading:
                has_crashed = clues.crash in spots
                cost = min(costs, default=0.5) + (AT_THE_CRASH if has_crashed else 0.0)
                yield cost, Site(outline, stock, clues, statement, has_crashed)

    def _inside(self, site: Site) -> Priced:
        """Return the edits of a statement's expressions."""
        key = _circumstances(site)
        if key not in self._known:
            self._known[key] = self._priced(
                site, (with_fitting_question(site, edit) for edit in self._expression_edits(site))
            )
        return self._known[key]

    def _expression_edits(self, site: Site) -> Iterator[Edit]:
        statement = site.statement
        is_message = isinstance(statement, ast.Raise | ast.Assert)
        is_idle_print = isinstance(statement, ast.Expr) and called_name(statement.value) == "print"
        if site.has_crashed or not (is_message or (is_idle_print and not site.clues.prints_count)):
            for node in expressions_of(statement):
                yield from value_edits(site, node)
                yield from operator_edits(site, node)
                yield from call_edits(site, node)
        if self._suggestions:
            yield from self._suggestions.replacements(site)

    def _around(self, site: Site) -> Priced:
        """Return the edits that change, move or add whole statements."""
        makers = statement_edits, move_edits, insertion_edits, repeat_edits
        return self._priced(site, (edit for make in makers for edit in make(site)))

    def _borrowed_lines(self, site: Site) -> Priced:
        return self._priced(site, self._suggestions.insertions(site) if self._suggestions else iter(()))

    def _priced(self, site: Site, edits: Iterator[Edit]) -> Priced:
        priced = []
        for edit in itertools.islice(edits, MOST_EDITS):
            abandons, adopts = self._effect_on_names(site.outline, edit)
            if abandons and edit.is_borrowed:  # this would replace the student's work, not mend it
                continue
            by_the_reference = self._by_the_reference(site, edit)
            cost = edit.cost + (ABANDONING if abandons else 0.0) + (ADOPTING if adopts else 0.0) + by_the_reference
            if by_the_reference == MEETING_THE_REFERENCE:
                edit = edit._replace(meets_reference=True)
            priced.append((cost, edit))
        self.count += len(priced)
        return Priced(sorted(priced, key=lambda pair: pair[0]), site.outline.span(site.statement)[0])

    def _by_the_reference(self, site: Site, edit: Edit) -> float:
        """Return what is added to an edit's cost for taking a statement away from the reference, or to it."""
        text, (start, end) = site.outline.text, site.outline.head(site.statement)
        is_inside = start <= edit.splices[0][0] and edit.splices[-1][1] <= end and edit.splices[0][2][-1:] != "\n"
        if not self._suggestions or not is_inside:
            return 0.0
        if self._suggestions.has(text[start:end]):
            return LEAVING_THE_REFERENCE
        return MEETING_THE_REFERENCE if self._suggestions.has(edit.applied(text[:end])[start:]) else 0.0

    def _effect_on_names(self, outline: Outline, edit: Edit) -> tuple[bool, bool]:
        """Say whether an edit takes away the last use of a name, and whether it gives one its first."""
        old = _names(" ".join([outline.text[start:end] for start, end, _ in edit.splices]))
        new = _names(" ".join([text for _, _, text in edit.splices]))
        reads, variables = outline.reads, outline.variables
        abandons = adopts = False
        for name, count in old.items():
            if name not in new and 0 < reads[name] <= count and (name in variables or name in self._functions):
                abandons = True
        for name in new:
            if name not in old and name in variables and not reads[name]:
                adopts = True
        return abandons, adopts


def _circumstances(site: Site) -> Hashable:
    """Return what the edits of a statement's expressions depend on. Two sites with the same can share their edits."""
    clues, (start, end) = site.clues, site.outline.head(site.statement)
    head = site.outline.text[start:end]
    # The edits for an undefined name reach beyond its statement, so they depend on the whole text.
    context = site.outline.text if clues.undefined else ""
    crash = (clues.exception, clues.undefined, context) if site.has_crashed else None
    sorts = [(site.is_unused(name), frozenset(clues.sorts.get(name, ()))) for name in _names(head)]
    return head, crash, resized_by(site), bool(clues.empty), bool(clues.changed), *site.variables, *sorts


def _stream(
    piece: int, base: float, site: Site, make: Callable[[Site], Priced], soon: float
) -> Iterator[tuple[float, Proposal | None]]:
    """Yield edits by their costs. A placeholder at the cost `soon` comes first, to put off making them until then."""
    is_beside_the_name = site.clues.undefined and not site.has_crashed
    base += BESIDE_THE_NAME if is_beside_the_name else 0.0
    yield base + soon, None
    priced = make(site)
    shift = site.outline.span(site.statement)[0] - priced.start
    for cost, edit in priced.edits:
        yield base + cost, Proposal(base + cost, piece, edit.shifted(shift) if shift else edit)


@functools.lru_cache(4096)
def _names(text: str) -> Counter[str]:
    return Counter(NAME.findall(text))
