"""Finds all the promises of a task, and keeps those that its examples bear out and that inputs can be made to keep."""

import contextlib
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from bellmark.exercise.generated.promises import (
    comparisons,
    graphs,
    lengths,
    positions,
    ranges,
    references,
    sequences,
    tables,
    trees,
)
from bellmark.exercise.generated.promises.places import Layout
from bellmark.exercise.generated.promises.promise import Promise, Promises
from bellmark.exercise.generated.promises.task import Task
from bellmark.values.drawing.dice import Dice
from bellmark.values.drawing.domain import LOOSE, DrawFailed, InputClues
from bellmark.values.drawing.scene import Scene, Style

Arguments = dict[str, Any]
# How many inputs are drawn, to find their places and to try each promise on.
SAMPLES = 60
# The families, in the order in which an input is mended: a later repair seldom undoes an earlier one.
FAMILIES = (
    ranges.ranges_in,
    ranges.kinds_of_number_in,
    comparisons.comparisons_in,
    references.references_in,
    references.indexes_in,
    graphs.graphs_in,
    sequences.distinctness_in,
    trees.trees_in,
    lengths.least_lengths_in,
    lengths.matching_lengths_in,
    tables.grids_in,
    tables.matrices_in,
    positions.single_cells_in,
    positions.positions_in,
    sequences.arrangements_in,
    comparisons.formulas_in,
)


def promises_in(
    docstring: str,
    signature: inspect.Signature,
    clues: InputClues,
    examples: Sequence[Arguments],
    draw: Callable[[Scene], Arguments],
    fits_hints: Callable[[Arguments], bool],
) -> tuple[Task, Promises]:
    """Read a function's task and its promises. `draw` makes arguments from its hints alone."""
    layout, drawn = _layout(signature, clues), _samples(draw)
    drawn_parts = [layout.parts_of(arguments) for arguments, _ in drawn]
    task = Task(docstring, clues, list(map(layout.parts_of, examples)), drawn_parts)
    task.unhinted = [name for name, parameter in signature.parameters.items() if parameter.annotation in LOOSE]

    def can_be_kept(promise: Promise) -> bool:
        alone = Promises(layout, [promise])
        for arguments, scene in drawn:
            with contextlib.suppress(DrawFailed):
                mended = alone.mended(arguments, scene)
                if alone.hold(mended) and fits_hints(mended) and layout.parts_of(mended)[promise.place]:
                    return True
        return False

    kept = list(filter(can_be_kept, _candidates(task)))
    task.may_guess = False
    stated = set(map(str, _candidates(task)))
    needless = [promise for promise in kept if all(map(promise.holds, drawn_parts))]
    guessed = [promise for promise in kept if str(promise) not in stated and promise not in needless]
    return task, Promises(layout, kept, guessed, needless, task.prose.unread())


def _candidates(task: Task) -> list[Promise]:
    """List the different promises that the task suggests, and that all its examples keep."""
    suggested = [promise for family in FAMILIES for promise in family(task)]
    return list({str(promise): promise for promise in suggested if all(map(promise.holds, task.examples))}.values())


def _layout(signature: inspect.Signature, clues: InputClues) -> Layout:
    with_sequence_tuples = [
        name
        for name, parameter in signature.parameters.items()
        if parameter.kind is parameter.VAR_POSITIONAL or "..." in str(parameter.annotation)
    ]
    return Layout([text for text in clues.texts if len(text) > 1 and text.isidentifier()], with_sequence_tuples)


def _samples(draw: Callable[[Scene], Arguments]) -> list[tuple[Arguments, Scene]]:
    dice, samples = Dice(0), []
    for _ in range(SAMPLES):
        scene = Scene(dice, Style.drawn(dice))
        with contextlib.suppress(DrawFailed):
            samples.append((draw(scene), scene))
    return samples
