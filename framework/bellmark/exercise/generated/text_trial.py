"""Tries the reference on its examples with one text replaced, which shows what text it was written for."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

from bellmark.cases.call import Call, call
from bellmark.exercise.decorator import Condition
from bellmark.exercise.generated.inputs import names_taken
from bellmark.exercise.generated.probe import SLOW, ReferenceProbe
from bellmark.values import wire
from bellmark.values.drawing.containers import members_of
from bellmark.values.drawing.domain import InputClues
from bellmark.values.drawing.text.clues import Reaction, no_trial
from bellmark.values.show import source

COLLECTIONS = (list, tuple, set, frozenset)


def with_trial(
    clues: InputClues,
    probe: ReferenceProbe,
    signature: inspect.Signature,
    examples: Sequence[dict[str, Any]],
    requires: Sequence[Condition],
) -> InputClues:
    """Add to the clues the texts of a function's examples, and the means to try others in their place."""
    homes = {text: example for example in reversed(examples) for text in _texts_in(list(example.values()))}
    known: dict[tuple[str, str], Reaction] = {}

    def arguments(old: str, new: str) -> inspect.BoundArguments:
        values = {name: _replaced(value, old, new) for name, value in homes[old].items()}
        return inspect.BoundArguments(signature, values)

    def meets_requires(old: str, new: str) -> bool | None:
        try:
            bound = arguments(old, new)
            bound.apply_defaults()
            return all(each(**{name: bound.arguments[name] for name in names_taken(each)}) for each in requires)
        except Exception:
            return None

    def react(old: str, new: str) -> Reaction:
        if old not in homes:
            return Reaction()
        bound = arguments(old, new)
        result = probe.read(wire.copied(call(*bound.args, **bound.kwargs), Call))
        is_slow = result.problem == SLOW
        return Reaction(result.has_crashed, result.has_refused, result.branches, source(result.answer), is_slow)

    def trial(replacements: Sequence[tuple[str, str]]) -> list[Reaction]:
        with probe.loaded():
            known.update({pair: react(*pair) for pair in replacements if pair not in known})
        # What a random reference does would differ from one run to the next.
        return no_trial(replacements) if probe.has_drawn else [known[pair] for pair in replacements]

    return clues._replace(text=clues.text._replace(passed=tuple(homes), trial=trial, meets_requires=meets_requires))


def _texts_in(value: Any) -> Iterator[str]:
    if type(value) is str:
        yield value
    elif type(value) is dict:
        yield from _texts_in(list(value.items()))
    elif type(value) in COLLECTIONS:
        for item in members_of(value):
            yield from _texts_in(item)


def _replaced(value: Any, old: str, new: str) -> Any:
    if type(value) is dict:
        return dict(_replaced(list(value.items()), old, new))
    if type(value) in COLLECTIONS:
        return type(value)(_replaced(item, old, new) for item in value)
    return new if type(value) is str and value == old else value
