"""Guesses what a parameter with a loose hint and no example holds: by its name, and by what the reference accepts."""

import inspect
import itertools
import re
from collections.abc import Callable
from types import GenericAlias
from typing import Any

from bellmark.exercise.generated.inputs import Parameters
from bellmark.exercise.generated.probe import ReferenceProbe
from bellmark.exercise.generated.search import UNMET, InputSearch, SearchResult
from bellmark.values import wire
from bellmark.values.drawing.dice import Dice
from bellmark.values.drawing.domain import LOOSE, InputClues
from bellmark.values.drawing.hints import Nested

# At most so many combinations of guesses are tried, each on so many inputs.
MOST_GUESSES, TRIALS = 60, 16
# The guesses for the items of a container, and for a whole value, the likeliest first.
ITEMS: list[Any] = [int, tuple[str, int], list[int], str, tuple[int, int], dict[str, int]]
WHOLES: list[Any] = [
    int,
    list[int],
    str,
    *(GenericAlias(list, item) for item in ITEMS[1:]),
    dict[str, int],
    dict[str, list[str]],
]
# What the items of a container are, and what a value is, by the last word of its name.
ITEM_NAMES: dict[str, Any] = {
    "words|names|strings|strs|lines|tokens|texts|labels|sentences": str,
    "matrix|mat|grid|board|rows|table|image|lists|[A-Z]": list[int],
    "pairs|points|intervals|edges": tuple[int, int],
}
WHOLE_NAMES: dict[str, Any] = {
    "s|s1|s2|text|string|str|word|sentence|name|line|phrase|message|char|letter|pattern|prefix|suffix": str,
    "d|dict|dictionary|mapping|counts": dict[str, int],
    "graph": dict[str, list[str]],
    "f|fn|func|function": Callable[[int], int],
    "pred|predicate": Callable[[int], bool],
    **{names: GenericAlias(list, item) for names, item in ITEM_NAMES.items()},
    r"\w+s|lst\d?|list\d?|l|seq|sequence|arr|array|data|vector": list[int],
}


def ranked_guesses(parameter: inspect.Parameter, clues: InputClues) -> list[Any]:
    """List what to try for the loose part of a hint, the likeliest first."""
    is_whole = parameter.annotation in LOOSE and parameter.kind is not parameter.VAR_POSITIONAL
    word = parameter.name.rpartition("_")[2]
    by_name, usual = (WHOLE_NAMES, WHOLES) if is_whole else (ITEM_NAMES, ITEMS)
    guesses = []
    if "isinstance" in clues.words:  # a sign of nested lists
        guesses.append(list[Nested] if is_whole else Nested)
    guesses += [guess for names, guess in by_name.items() if re.fullmatch(names, word)]
    return list(dict.fromkeys(guesses + usual))


def best_guess(
    read_with: Callable[[dict[str, Any]], Parameters], clues: InputClues, probe: ReferenceProbe
) -> Parameters:
    """Read the parameters with the first guesses that suit the reference or, if none does, with the least bad.

    `read_with` reads them, given a guess for each parameter's name.
    """
    plain = read_with({})
    if not plain.guessed:
        return plain
    options = [ranked_guesses(plain.signature.parameters[name], clues) for name in plain.guessed]
    best, best_share = plain, -1.0
    for rank, positions in enumerate(_likeliest([len(each) for each in options])):
        parameters = read_with({name: each[at] for name, each, at in zip(plain.guessed, options, positions)})
        with probe.loaded():
            found = InputSearch(parameters, Dice(0), probe.read).run(TRIALS, 4 * TRIALS)
        share = _share_accepted(found)
        has_wrong_type = any(problem.endswith(("TypeError", "AttributeError")) for problem in found.left_out)
        needed_share = 0.2 if rank == 0 else 0.8  # the likeliest guess needs less evidence
        if share >= needed_share and not has_wrong_type:
            return parameters
        if share > best_share:
            best, best_share = parameters, share
    return best


def _likeliest(counts: list[int]) -> list[tuple[int, ...]]:
    """List ways of taking one guess for each parameter, the likeliest first. `counts` says how many each has.

    A way is the positions of the guesses. Either all are the same, or all but two are 0.
    """
    choices = [tuple(min(at, count - 1) for count in counts) for at in range(max(counts))]
    for first, second in itertools.combinations_with_replacement(range(len(counts)), 2):
        for at_first, at_second in itertools.product(range(counts[first]), range(counts[second])):
            positions = [0] * len(counts)
            positions[first], positions[second] = at_first, at_second
            choices.append(tuple(positions))
    return sorted(dict.fromkeys(choices), key=lambda choice: sum(set(choice)))[:MOST_GUESSES]


def _share_accepted(found: SearchResult) -> float:
    """Give the share of inputs that the reference accepted, or 0 if it gave them all the same answer."""
    if len({wire.encode(candidate.result.answer) for candidate in found.candidates}) < 2:
        return 0.0
    refused = found.left_out.total() - found.left_out[UNMET]
    return len(found.candidates) / (len(found.candidates) + refused)
