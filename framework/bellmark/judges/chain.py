"""Judges a Markov chain: each draw against its kernel, given the student's own chain so far."""

import itertools
import math
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from bellmark.cases.case import Case, Outcome
from bellmark.judges.base import Judge
from bellmark.judges.draws import Draws
from bellmark.judges.sampled import answers_of
from bellmark.values.show import source
from bellmark.values.wrong import Wrong

# The mistaken chains that `Chain.law` can describe.
Quirk = Literal[
    "simultaneous",  # every draw of a step sees the state before that step
    "any-order",  # the variables are drawn in an unknown order
    "any-start",  # the chain starts from an unknown state
    "start-first",  # the first item is the start itself
    "one-per-step",  # a step draws just one variable
    None,
]
# With more variables than this, "any-order" has too many orders to try.
MOST_REORDERED = 4


class Law(NamedTuple):
    """Draw j of a step has the distribution `table[(new state @ fresh + old state @ stale + offsets)[j]]`."""

    # The variables that are drawn, in order, then the fixed ones. The next three have an entry for each.
    names: list[str]
    start: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    steps: int
    # The rows of all kernels, one kernel after another, and the row at which each kernel starts.
    table: np.ndarray
    offsets: np.ndarray
    # How many rows down kernel j one unit of variable i moves, if its new value is used, and if its old one is.
    fresh: np.ndarray
    stale: np.ndarray
    quirk: Quirk

    @property
    def drawn_count(self) -> int:
        """Count the variables that one step draws."""
        return len(self.offsets)


class Chain(Judge):
    """A judge of Markov chains. The answer is a list of states, each a dict from names to integers.

    The grader's `expect` returns `Chain.law(...)`. A known mistake may name one of these symptoms: one-state,
    too-few-steps, one-step-more, step-for-each-draw, fixed-left-out, fixed-changed.

    Attributes:
        step: What feedback calls one item of the list, such as "sweep".
    """

    # What feedback calls one item of the list.
    step: str = "step"

    @staticmethod
    def law(
        start: Mapping[str, int],
        steps: int,
        kernels: Sequence[tuple[str, Sequence[str], np.ndarray]],
        quirk: Quirk = None,
    ) -> tuple[Any, ...]:
        """Describe a chain in which each step draws the variable of each kernel in turn.

        Args:
            start: The state before the first step. Variables with no kernel keep their values.
            steps: How many states the answer has.
            kernels: Each is (variable, given variables, weights). The weights have an axis for each given variable,
                then one for the variable itself.
            quirk: How a mistaken chain differs, for the `expect` of a known mistake.

        Returns:
            The value for a grader's `expect` to return.
        """
        drawn = [name for name, _, _ in kernels]
        names = drawn + [name for name in start if name not in drawn]
        strides = np.zeros((len(names), len(drawn)), dtype=np.int64)
        offsets = np.cumsum([0, *(weights.size // weights.shape[-1] for _, _, weights in kernels)])
        table = np.zeros((offsets[-1], max(weights.shape[-1] for _, _, weights in kernels)))
        first = np.array([start[name] for name in names])
        lowest, highest = first.copy(), first.copy()
        for j, (_, given, weights) in enumerate(kernels):
            table[offsets[j] : offsets[j + 1], : weights.shape[-1]] = weights.reshape(-1, weights.shape[-1])
            lowest[j], highest[j] = 0, weights.shape[-1] - 1
            for axis, name in enumerate(given):
                strides[names.index(name), j] = math.prod(weights.shape[axis + 1 : -1])
        totals = table.sum(axis=1, keepdims=True)
        table /= np.where(totals > 0, totals, 1)
        fresh = np.zeros_like(strides) if quirk == "simultaneous" else np.triu(strides, 1)
        return tuple(Law(names, first, lowest, highest, steps, table, offsets[:-1], fresh, strides - fresh, quirk))

    def assess(self, case: Case, outcome: Outcome) -> Draws | None:
        law = Law(*case.expected)
        new = self._states(answers_of(case, outcome), law)
        old = np.empty_like(new)
        old[:, 0], old[:, 1:] = law.start, new[:, :-1]
        drawn = law.drawn_count
        if law.quirk == "one-per-step" and drawn > 1:
            if ((new != old).sum(axis=-1) > 1).any():
                raise Wrong("Several variables change in one step.")
            return None
        if law.quirk == "any-order" and (law.fresh + law.stale)[:drawn].any():
            _require_some_order(law, old, new)
            return None
        if law.quirk == "start-first" and (new[:, 0] != law.start).any():
            raise Wrong("The first item is not the start.")

        def label(i: int) -> str:
            where = f"In {self.step} {i // drawn % law.steps + 1}"
            if case.call.repeats:
                where += f" of call {i // drawn // law.steps + 1}"
            return f"{where}, {law.names[i % drawn]!r}"

        table, values = law.table, new[..., :drawn]
        rows = new @ law.fresh + old @ law.stale + law.offsets
        judged = _judged_draws(law, rows)
        if not judged.all():
            # A draw that is not judged gets an added row, in which the value that it took is certain.
            rows = np.where(judged, rows, len(table) + values)
            table = np.vstack([table, np.eye(table.shape[1])])
        return Draws(table, rows.ravel(), values.ravel(), drawn, drawn * law.steps, label)

    def _states(self, answers: list[Any], law: Law) -> np.ndarray:
        """Read the answers as an array with axes for call, step and variable, or raise Wrong."""
        for answer in answers:
            self._require_a_state_for_each_step(answer, law)
        states = [state for answer in answers for state in answer]
        array = _as_array(states, law)
        if array is not None:
            return array.reshape(len(answers), law.steps, -1)
        for state in states:
            self._require_valid_state(state, law)
        raise Wrong("The states could not be read.")

    def _require_a_state_for_each_step(self, answer: Any, law: Law) -> None:
        if not isinstance(answer, list | tuple):
            symptom = "one-state" if _has_keys(answer, law.names) else None
            raise Wrong(f"The answer should be a list of dicts, but is {source(answer, 80)}.", symptom)
        if len(answer) != law.steps:
            message = f"The answer should have {law.steps} items, one for each {self.step}, but has {len(answer)}."
            raise Wrong(message, _symptom_of_length(answer, law))

    def _require_valid_state(self, state: Any, law: Law) -> None:
        if not _has_keys(state, law.names):
            symptom = "fixed-left-out" if _has_keys(state, law.names[: law.drawn_count]) else None
            message = f"Each item should be a dict with the keys {law.names}, but one is {source(state, 200)}."
            raise Wrong(message, symptom)
        for j, (name, low, high) in enumerate(zip(law.names, law.lowest.tolist(), law.highest.tolist())):
            value, is_fixed = state[name], j >= law.drawn_count
            if not isinstance(value, int) or not low <= value <= high:
                wanted = f"{low} throughout" if is_fixed else f"an integer from 0 to {high}"
                symptom = "fixed-changed" if is_fixed and isinstance(value, int) else None
                raise Wrong(f"{name!r} should be {wanted}, but is {source(value, 80)} in one {self.step}.", symptom)


def _has_keys(state: Any, names: list[str]) -> bool:
    return isinstance(state, dict) and set(state) == set(names)


def _symptom_of_length(answer: Sequence[Any], law: Law) -> str | None:
    """Name what a wrong number of states suggests, if it suggests just one thing."""
    if not all(isinstance(state, dict) for state in answer):
        return None
    signs = {
        "too-few-steps": len(answer) < law.steps,
        "one-step-more": len(answer) == law.steps + 1,
        "step-for-each-draw": len(answer) == law.steps * law.drawn_count,
    }
    shown = [symptom for symptom, shows in signs.items() if shows]
    return shown[0] if len(shown) == 1 else None


def _as_array(states: list[Any], law: Law) -> np.ndarray | None:
    """Read all states at once, as rows of an array. Give None if any is not valid, without finding out which."""
    if set(map(type, states)) != {dict} or set(map(len, states)) != {len(law.names)}:
        return None
    try:
        rows = list(map(itemgetter(*law.names), states))
    except KeyError:
        return None
    values = list(itertools.chain.from_iterable(rows)) if len(law.names) > 1 else rows
    if not set(map(type, values)) <= {int, bool} or min(values) < 0 or max(values) >= 2**62:
        return None
    array = np.array(values, dtype=np.int64).reshape(len(states), -1)
    return array if ((law.lowest <= array) & (array <= law.highest)).all() else None


def _judged_draws(law: Law, rows: np.ndarray) -> np.ndarray:
    """Say of each draw whether it is judged. `rows` holds each draw's row of the table, by call, step and variable."""
    # Only a chain that has already gone wrong reaches a row of zeros. From there on, nothing more of it is judged.
    has_distribution = law.table[rows].any(axis=-1).reshape(len(rows), -1)
    judged: np.ndarray = np.logical_and.accumulate(has_distribution, axis=1).reshape(rows.shape)
    if law.quirk == "any-start":
        judged[:, 0] &= ~law.stale[: law.drawn_count].any(axis=0)
    elif law.quirk == "start-first":
        judged[:, 0] = False
    return judged


def _require_some_order(law: Law, old: np.ndarray, new: np.ndarray) -> None:
    """Raise Wrong unless each step is plausible under some order of its draws, or there are too many orders to try."""
    drawn, strides = law.drawn_count, law.fresh + law.stale
    if drawn > MOST_REORDERED:
        return
    best_chances = np.zeros(new.shape[:2])
    for turns in map(np.array, itertools.permutations(range(drawn))):
        fresh = np.zeros_like(strides)
        fresh[:drawn] = np.where(turns[:, None] < turns, strides[:drawn], 0)
        rows = new @ fresh + old @ (strides - fresh) + law.offsets
        best_chances = np.maximum(best_chances, law.table[rows, new[..., :drawn]].prod(axis=-1))
    if best_chances[best_chances < 1e-3].prod() < 1e-9:
        raise Wrong("No order of the draws explains this chain.")
