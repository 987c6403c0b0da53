"""A chain of states, in which each draw is judged by its kernel, given the student's own chain so far."""

import contextlib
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

# Every draw of a step sees the state before it; the order, or the start, is unknown; the first item is the start;
# a step draws just one variable.
Quirk = Literal["simultaneous", "any-order", "any-start", "start-first", "one-per-step", None]


class Law(NamedTuple):
    """Draw j of a step has the distribution `table[(new state @ fresh + old state @ stale + offsets)[j]]`."""

    names: list[str]  # those drawn, in order, then the fixed ones
    start: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    steps: int
    table: np.ndarray
    offsets: np.ndarray
    fresh: np.ndarray
    stale: np.ndarray
    quirk: Quirk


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
        fresh = np.triu(strides, 1) * (quirk != "simultaneous")
        return tuple(Law(names, first, lowest, highest, steps, table, offsets[:-1], fresh, strides - fresh, quirk))

    def assess(self, case: Case, outcome: Outcome) -> Draws | None:
        law = Law(*case.expected)
        new = self._states(answers_of(case, outcome), law)
        slots = len(law.offsets)
        old = np.empty_like(new)
        old[:, 0], old[:, 1:] = law.start, new[:, :-1]
        rows, values = new @ law.fresh + old @ law.stale + law.offsets, new[..., :slots]
        if law.quirk == "one-per-step" and slots > 1:
            if ((new != old).sum(axis=-1) > 1).any():
                raise Wrong("Several variables change in one step.")
            return None
        if law.quirk == "any-order" and (law.fresh + law.stale)[:slots].any():
            _in_some_order(law, old, new)
            return None

        def label(i: int) -> str:
            where = f"In {self.step} {i // slots % law.steps + 1}"
            if case.call.repeats:
                where += f" of call {i // slots // law.steps + 1}"
            return f"{where}, {law.names[i % slots]!r}"

        # Only a chain that has already gone wrong reaches a row of zeros. From there on, nothing more is judged.
        judged = np.logical_and.accumulate(law.table[rows].any(axis=-1).reshape(len(new), -1), 1).reshape(rows.shape)
        if law.quirk == "any-start":
            judged[:, 0] &= ~law.stale[:slots].any(axis=0)
        elif law.quirk == "start-first":
            judged[:, 0] = False
            if (new[:, 0] != law.start).any():
                raise Wrong("The first item is not the start.")
        table = law.table
        if not judged.all():
            table, rows = np.vstack([table, np.eye(table.shape[1])]), np.where(judged, rows, len(table) + values)
        return Draws(table, rows.ravel(), values.ravel(), slots, slots * law.steps, label)

    def _states(self, answers: list[Any], law: Law) -> np.ndarray:
        """The answers as an array with axes for call, step and variable."""
        for answer in answers:
            if not isinstance(answer, list | tuple):
                symptom = "one-state" if isinstance(answer, dict) and set(answer) == set(law.names) else None
                raise Wrong(f"The answer should be a list of dicts, but is {source(answer, 80)}.", symptom)
            if extra := len(answer) - law.steps:
                signs = {"too-few-steps": extra < 0, "one-step-more": extra == 1}
                signs["step-for-each-draw"] = len(answer) == law.steps * len(law.offsets)
                symptom = max(signs, key=signs.__getitem__) if sum(signs.values()) == 1 else None
                message = f"The answer should have {law.steps} items, one for each {self.step}, but has {len(answer)}."
                raise Wrong(message, symptom if all(isinstance(state, dict) for state in answer) else None)
        states = [state for answer in answers for state in answer]
        rows = []
        if set(map(type, states)) == {dict} and set(map(len, states)) == {len(law.names)}:
            with contextlib.suppress(KeyError):
                rows = list(map(itemgetter(*law.names), states))
        values = list(itertools.chain.from_iterable(rows)) if len(law.names) > 1 else rows
        if values and set(map(type, values)) <= {int, bool} and 0 <= min(values) <= max(values) < 2**62:
            array = np.array(values, dtype=np.int64).reshape(len(answers), law.steps, -1)
            if ((law.lowest <= array) & (array <= law.highest)).all():
                return array
        raise next(filter(None, (self._fault(state, law) for state in states)), Wrong("The states could not be read."))

    def _fault(self, state: Any, law: Law) -> Wrong | None:
        slots = len(law.offsets)
        if not isinstance(state, dict) or set(state) != set(law.names):
            symptom = "fixed-left-out" if isinstance(state, dict) and set(state) == set(law.names[:slots]) else None
            return Wrong(
                f"Each item should be a dict with the keys {law.names}, but one is {source(state, 200)}.", symptom
            )
        for j, (name, low, high) in enumerate(zip(law.names, law.lowest.tolist(), law.highest.tolist())):
            if not isinstance(state[name], int) or not low <= state[name] <= high:
                wanted = f"an integer from 0 to {high}" if j < slots else f"{low} throughout"
                symptom = "fixed-changed" if j >= slots and isinstance(state[name], int) else None
                return Wrong(
                    f"{name!r} should be {wanted}, but is {source(state[name], 80)} in one {self.step}.", symptom
                )
        return None


def _in_some_order(law: Law, old: np.ndarray, new: np.ndarray) -> None:
    """Each step must be plausible under some order of the draws. Too many orders to try count as plausible."""
    slots, strides = len(law.offsets), law.fresh + law.stale
    if slots > 4:
        return
    best = np.zeros(new.shape[:2])
    for turns in map(np.array, itertools.permutations(range(slots))):
        fresh = np.zeros_like(strides)
        fresh[:slots] = strides[:slots] * (turns[:, None] < turns)
        rows = new @ fresh + old @ (strides - fresh) + law.offsets
        best = np.maximum(best, law.table[rows, new[..., :slots]].prod(axis=-1))
    if np.where(best < 1e-3, best, 1).prod() < 1e-9:
        raise Wrong("No order of the draws explains this chain.")
