"""Stretches ordinary inputs into those that only some tasks call for."""

import ast
import functools
import inspect
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bellmark.cases.call import Call
from bellmark.exercise.generated import networks
from bellmark.exercise.generated.inputs import Parameters, Values
from bellmark.exercise.generated.probe import ProbeResult
from bellmark.exercise.generated.promises.promise import Promises
from bellmark.exercise.generated.promises.prose import Prose
from bellmark.exercise.generated.subject import Subject
from bellmark.exercise.generated.tried import TriedInput
from bellmark.values import wire
from bellmark.values.compare import matches
from bellmark.values.drawing.dice import Dice
from bellmark.values.drawing.scene import Scene, Style
from bellmark.values.wrong import Tolerance

MOST_TRIES = 30
LONG = 600
SAYS_LONG = r"(hundreds|thousands) of \w+ long|(may|can) (be very long|(have|hold|contain) (hundreds|thousands))"
SAYS_GROUPED_DIGITS = r"thousands? separator|(between|separate|separating) (the )?thousands|groups? of three digits"
SAYS_GRAPH = r"graph|edges?\b|nodes?\b|vert(ex|ices)|network|neighbou?r|link|road|route|friend|connect|depend|prereq"
CONVERTS_TO_FLOAT = re.compile(r"(astype\(|dtype=|asarray\(\w+, |array\(\w+, )(np\.)?float|asfarray")
FLOAT_ARRAY = r"float arrays?|arrays? of floats|floats|floating[ -]point"
WHOLE_NUMBERS = (
    r"u?int(eger|\d+)?s?\b|whole|count|how many|number of|ind(ex|ices)|label|class|ids?\b|vote|pixel|mask|bits?\b"
)
PROMISES_FLOATS = rf"(?:is|are|holds?|contains?|has|takes|given|of|\w+:) (?:an? )?(?:[\w-]+ ){{0,2}}(?:{FLOAT_ARRAY})"
# Code that looks at a neighbour, or finds a part by its value, goes wrong when a sign or a word comes twice running.
DOUBLINGS = {
    re.compile(r"([^\w\s])(?!\1)(?=[^\w\s])"): r"\1\1",
    re.compile(r"\b(\w+)(?=(\W)(\w+))"): r"\3",
}


class Stretch(NamedTuple):
    # Changes an input, or leaves it as it is.
    change: Callable[[Values, Dice], Values]
    # What students are told, if anything. It has a place for the name of an argument that was changed.
    note: str = ""
    cases: int = 6
    # The change is only one of dtype. The input must be meant, and have the same answer, with its usual dtypes.
    is_of_dtype: bool = False
    # The result lies outside what the examples suggest, so it need keep only to `requires` and the promises.
    is_beyond_hints: bool = False


class Stretched(NamedTuple):
    candidate: TriedInput
    notes: list[str]


class Stretcher:
    """Makes the stretched inputs of one exercise."""

    def __init__(self, subject: Subject, parameters: Parameters, read: Callable[[Call], ProbeResult]) -> None:
        """`read` tries a call on the reference."""
        self._stretches, self._parameters, self._read = list(_stretches_for(subject, parameters)), parameters, read

    def stretched(self, candidates: Sequence[TriedInput], dice: Dice) -> Iterator[Stretched]:
        """Stretch a few of the candidates in each way."""
        for stretch in self._stretches:
            tried = (self._tried(stretch, candidate, dice) for candidate in dice.shuffled(candidates)[:MOST_TRIES])
            yield from itertools.islice(filter(None, tried), stretch.cases)

    def _tried(self, stretch: Stretch, original: TriedInput, dice: Dice) -> Stretched | None:
        """Stretch one input. Give None if nothing changes, or if the result makes no fair case."""
        draft = stretch.change(original.draft, dice)
        changed = [name for name, value in draft.items() if value is not original.draft[name]]
        usual = _with_dtypes_of(original.draft, draft) if stretch.is_of_dtype else draft
        parameters = self._parameters
        is_meant = parameters.promises.hold(draft) if stretch.is_beyond_hints else parameters.holds(usual)
        if not (changed and is_meant and parameters.meets_requirements(draft)):
            return None
        result = self._result(draft)
        if result.problem or result.raises:
            return None
        if stretch.is_of_dtype and not matches(result.answer, self._result(usual).answer, Tolerance()):
            return None
        notes = [stretch.note.format(f"`{name}`") for name in changed if stretch.note]
        return Stretched(TriedInput.of(draft, Scene(dice, original.style), result), notes)

    def _result(self, draft: Values) -> ProbeResult:
        return self._read(wire.copied(self._parameters.as_call(draft), Call))


def _stretches_for(subject: Subject, parameters: Parameters) -> Iterator[Stretch]:
    prose = Prose(subject.task)
    for rings in networks.SHAPES.values() if prose.says(SAYS_GRAPH) else ():
        yield Stretch(functools.partial(_reshaped, rings, parameters.promises), cases=1)
    for pattern, replacement in DOUBLINGS.items():
        yield Stretch(functools.partial(_with_a_doubling, pattern, replacement), cases=4)
    if prose.says(SAYS_LONG):
        yield Stretch(_lengthened, f"{{}} may have {LONG} items or more.")
    if prose.says(SAYS_GROUPED_DIGITS):
        yield Stretch(_enlarged, "{} may be in the billions.")
    # An author who converts arrays to floats, or asks for floats, has had more than one dtype in mind.
    if prose.says(FLOAT_ARRAY) or any(CONVERTS_TO_FLOAT.search(ast.unparse(node)) for node in subject.code):
        if not prose.statements(PROMISES_FLOATS):
            yield Stretch(_as_integers, "{} may have an integer dtype.", is_of_dtype=True)
        has_plain_hints = not re.search(r"Annotated\[[\w.]*ndarray|dtype", str(inspect.signature(subject.reference)))
        if has_plain_hints and not prose.says(WHOLE_NUMBERS):
            yield Stretch(_with_halves, "{} may also hold floats.", is_beyond_hints=True)


def _reshaped(rings: Sequence[int], promises: Promises, values: Values, dice: Dice) -> Values:
    """Give each graph a shape. The promises then make its links go both ways, if they should."""
    shaped = {name: networks.reshaped(value, rings, dice) for name, value in values.items()}
    return promises.mended(shaped, Scene(dice, Style.irregular(dice)))


def _with_a_doubling(pattern: re.Pattern[str], replacement: str, values: Values, dice: Dice) -> Values:
    """Replace one match of a pattern in one text."""
    found = [(name, each) for name, text in values.items() if type(text) is str for each in pattern.finditer(text)]
    if not found:
        return values
    name, match = dice.pick(found)
    return values | {name: match.string[: match.start()] + match.expand(replacement) + match.string[match.end() :]}


def _lengthened(values: Values, dice: Dice) -> Values:
    """Repeat each list, text and vector equally often, so that those of one length still agree."""
    lengths = [len(value) for value in values.values() if _is_sequence(value)]
    times = LONG // max(max(lengths, default=0), 1) + 1

    def repeated(value: Any) -> Any:
        return np.tile(value, times) if isinstance(value, np.ndarray) else value * times

    return {name: repeated(value) if _is_sequence(value) else value for name, value in values.items()}


def _is_sequence(value: Any) -> bool:
    return type(value) in (list, str) or (type(value) is np.ndarray and value.ndim == 1)


def _enlarged(values: Values, dice: Dice) -> Values:
    """Give one integer up to nine more digits."""
    names = [name for name, value in values.items() if type(value) is int]
    if not names:
        return values
    name, scale = dice.pick(names), 10 ** dice.between(4, 9)
    return values | {name: values[name] * scale + dice.between(0, scale - 1)}


def _as_integers(values: Values, dice: Dice) -> Values:
    return {name: np.rint(value).astype(np.int64) if _is_array(value, "f") else value for name, value in values.items()}


def _with_halves(values: Values, dice: Dice) -> Values:
    return {name: value + 0.5 if _is_array(value, "i") else value for name, value in values.items()}


def _with_dtypes_of(original: Values, values: Values) -> Values:
    return {name: value.astype(float) if _is_array(original[name], "f") else value for name, value in values.items()}


def _is_array(value: Any, kind: str) -> bool:
    return type(value) is np.ndarray and value.dtype.kind == kind
