"""Lists the promises that a function's inputs could keep, whatever its task says."""

import itertools
from collections.abc import Iterator, Sequence

from bellmark.exercise.generated.promises import comparisons, graphs, lengths, ranges, references, sequences, tables
from bellmark.exercise.generated.promises.places import ARGUMENTS, Field, Parts
from bellmark.exercise.generated.promises.promise import Promise
from bellmark.exercise.generated.promises.task import Task
from bellmark.values.drawing.constraints import Bounds


def ranges_around(task: Task, inputs: Sequence[Parts]) -> list[Promise]:
    """Give each number the narrowest range that holds it in all the `inputs`, and ends at constants of `requires`."""
    constants = [0, 1, *task.clues.required_numbers]
    found: list[Promise] = []
    for place in task.places("number"):
        values = [value for parts in inputs for value in parts.get(place, ())]
        if not values:
            continue
        least, greatest = min(values), max(values)
        low = max((each for each in constants if each <= least), default=None)
        high = min((each for each in constants if each >= greatest), default=None)
        if low != high:
            found.append(ranges.InRange(place, Bounds(low, high), task.clues))
    return found


def structures_of(task: Task) -> list[Promise]:
    """List the other promises that the examples keep, in an order in which an input can be mended."""
    families = (_comparisons, _references, _graphs, _distinctness, _shapes, _arrangements)
    return [promise for family in families for promise in family(task) if all(map(promise.holds, task.examples))]


def _comparisons(task: Task) -> Iterator[Promise]:
    yield from map(ranges.NonZero, task.places("number"))
    for record in [ARGUMENTS, *task.places("record")]:
        for first, second in itertools.permutations(comparisons.numbers_of(task, record), 2):
            yield from (comparisons.Below(record, first, second, is_strict) for is_strict in (False, True))


def _references(task: Task) -> Iterator[Promise]:
    for place in filter(task.shown, task.places("number", "text")):
        is_integer = all(type(value) is int for value in task.shown(place))
        for source in task.places("mapping", "sequence", "number"):
            if not source.is_argument or source == place:
                continue
            if source.kind == "mapping":
                yield references.KeyOf(place, source)
            elif is_integer:
                yield references.IndexOf(place, source)
        if place.is_argument:
            yield from (references.Among(place, source) for source in task.places(place.kind) if not source.is_argument)


def _graphs(task: Task) -> Iterator[Promise]:
    for place in task.places("mapping", "sequence"):
        if place.is_argument and graphs.is_graph(task, place):
            yield from (graphs.NoLoops(place), graphs.Acyclic(place))
            if place.kind == "mapping":
                yield graphs.MutualWithRepeats(place)


def _distinctness(task: Task) -> Iterator[Promise]:
    for place in task.places("sequence"):
        yield sequences.Distinct(place)
        yield from (sequences.Distinct(place, (field,)) for field in task.item_fields(place))


def _shapes(task: Task) -> Iterator[Promise]:
    yield from (lengths.Long(place, 1) for place in task.places("sequence", "mapping", "text"))
    names = [place.parameter for place in task.places("sequence", "text") if place.is_argument]
    yield from (lengths.Matching(ARGUMENTS, first, second, 0) for first, second in itertools.combinations(names, 2))
    yield from (lengths.Matching(ARGUMENTS, first, second, 1) for first, second in itertools.permutations(names, 2))
    for place in tables.tables_of(task):
        yield from (tables.Rectangular(place, may_be_empty=True), tables.Square(place))
        yield from (promise(place) for promise in tables.PROPERTIES.values())


def _arrangements(task: Task) -> Iterator[Promise]:
    for place in task.places("sequence", "mapping"):
        if sequences.holds_floats(task, place):
            yield sequences.Distribution(place)
        if place.kind == "sequence" and sequences.is_flat(task, place):
            keys: list[Field | None] = [None, *task.item_fields(place)]
            yield from (sequences.InOrder(place, key, is_descending=False) for key in keys)
            yield from (sequences.Permutation(place, first) for first in (0, 1))
