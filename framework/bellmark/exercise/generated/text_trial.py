"""Tries the reference on its examples with one text replaced, which shows what text it was written for."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

from bellmark.cases.call import Call, call
from bellmark.exercise.generated.probe import ReferenceProbe
from bellmark.values import wire
from bellmark.values.drawing.containers import members_of
from bellmark.values.drawing.domain import InputClues
from bellmark.values.drawing.text.clues import Reaction, no_trial
from bellmark.values.show import source

COLLECTIONS = (list, tuple, set, frozenset)


def with_trial(
    clues: InputClues, probe: ReferenceProbe, signature: inspect.Signature, examples: Sequence[dict[str, Any]]
) -> InputClues:
    """Add to the clues the texts of a function's examples, and the means to try others in their place."""
    homes = {text: example for example in reversed(examples) for text in _texts_in(list(example.values()))}
    known: dict[tuple[str, str], Reaction] = {}

    def react(old: str, new: str) -> Reaction:
        if old not in homes:
            return Reaction()
        values = {name: _replaced(value, old, new) for name, value in homes[old].items()}
        bound = inspect.BoundArguments(signature, values)
        result = probe.read(wire.copied(call(*bound.args, **bound.kwargs), Call))
        return Reaction(result.has_crashed, result.has_refused, result.branches, source(result.answer))

    def trial(replacements: Sequence[tuple[str, str]]) -> list[Reaction]:
        with probe.loaded():
            known.update({pair: react(*pair) for pair in replacements if pair not in known})
        # What a random reference does would differ from one run to the next.
        return no_trial(replacements) if probe.has_drawn else [known[pair] for pair in replacements]

    return clues._replace(text=clues.text._replace(passed=tuple(homes), trial=trial))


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
