"""Tries an input on a metered copy of the reference, to see whether it makes a fair case and what it exercises."""

import contextlib
import datetime
import inspect
import io
import itertools
import math
import pickle
import pkgutil
import random
import sys
import warnings
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from bellmark.cases import seeding
from bellmark.cases.call import Call
from bellmark.exercise.generated.meter import METER, MOST_STEPS, Backwards, ReferenceMeter, TooSlow, metered
from bellmark.values import wire
from bellmark.values.compare import matches
from bellmark.values.kind import ATOMS
from bellmark.values.kinds.results import Build
from bellmark.values.live import Reviver
from bellmark.values.registry import kind_of, walk
from bellmark.values.wrong import Tolerance

# A generator that yields MOST_YIELDED items is taken to be endless, and its case then asks for the first few only.
FIRST_ITEMS, MOST_YIELDED = 12, 500
MOST_ANSWER_BYTES = 10_000
# An off-by-one slip in a comparison shows when its two sides differ by one of these.
BOUNDARY = (-1, 0, 1)
# How NumPy warns when a function such as `nanmean` has nothing to work on.
ONLY_NANS = "Mean of empty slice|All-NaN|Degrees of freedom"
DECIDED_BY_A_TIE = "decided by a tie"
# Why an input is left out, in words that follow "the solution".
SLOW = "is slow"
VAST = "gives a very large answer"
UNDEFINED = "gives NaN, or divides by zero"
FRAGILE = "turns on how a float is rounded"
LISTS_A_SET = "lists a set in its own order"
UNORDERED = "depends on the order of a set"
TIED = "depends on how argsort orders equal values"
UNSTATED_TIE = "breaks a tie in a way that the task does not state"
UNSTATED_NONE = "returns None, of which the task says nothing"


@dataclass
class ProbeResult:
    """What the reference did with one input."""

    call: Call
    # Why the input makes no fair case.
    problem: str | None = None
    # The exception that the task asks for.
    raises: str | None = None
    # Its result or, if that is None, its output or, if there is none, its arguments afterwards.
    answer: Any = None
    effect: Literal["result", "output", "arguments"] = "result"
    # The decisions that it made.
    features: list[Hashable] = field(default_factory=list)
    # The branches that it took, apart from those that have no code.
    branches: frozenset[Hashable] = frozenset()
    # How near each of its comparisons came to equality.
    gaps: dict[int, float] = field(default_factory=dict)
    # Pairs of words that it compared and found to differ.
    mismatches: list[tuple[str, str]] = field(default_factory=list)
    # Some plain values that it looked for with `in`.
    sought: list[Any] = field(default_factory=list)
    steps: int = 0
    # Another seed gave another answer.
    is_random: bool = False

    @property
    def has_crashed(self) -> bool:
        """Whether it raised an exception that the task does not ask for."""
        return (self.problem or "").startswith("raises")

    @property
    def has_refused(self) -> bool:
        """Whether it answered False or None, or raised an exception that the task asks for."""
        return bool(self.raises) or self.answer is False or self.effect == "arguments"

    def data_arguments(self, values: dict[str, Any]) -> list[Any]:
        """Pick, from values for the call's arguments, those that are not made by a recipe."""
        return [value for name, value in values.items() if type(self.call.args[name]) is not Build]


class ReferenceProbe:
    """Runs the reference on one input after another."""

    def __init__(self, text: str, module: str, name: str, raises: Sequence[type[Exception]], may_be_random: bool):
        """`text` is the source of the `module` that has the reference `name`. The task asks for the `raises`."""
        self._code, self._module, self._name = metered(text), module, name
        self._raises, self.may_be_random = tuple(raises), may_be_random
        # If the reference has a `raise` for one of these, then the same exception from any other line is an accident.
        self._deliberate = tuple(kind for kind in raises if f"raise {kind.__name__}" in text)
        self._meter, self._output = ReferenceMeter(), io.StringIO()
        self._names: dict[str, Any] = {}
        self._has_float_error = False
        # A generator that yields very many items is taken to be endless. If not, its input is left out.
        self.may_be_endless = True
        # The task says which of two items that rank the same comes first. If not, such an input is left out.
        self.task_settles_ties = True
        # The task gives NaN a meaning, so an answer may hold one that no failed operation has made.
        self.may_answer_nan = False
        # It also says what comes of a row or a column that is all NaN.
        self.may_reduce_only_nans = False
        # The task says when the answer is None, or it always is. If not, such an input is left out.
        self.may_answer_none = True
        # The reference has used a global generator.
        self.has_drawn = False
        # The signature of a function that the reference has returned.
        self.returned_function: inspect.Signature | None = None

    @contextlib.contextmanager
    def loaded(self) -> Iterator[None]:
        """Load the module afresh, so that no cache of the reference's carries over, and keep it quiet."""
        with quietly(self._output), np.errstate(divide="call", invalid="call", over="call", call=self._note_error):
            if not self.may_reduce_only_nans:
                warnings.filterwarnings("always", ONLY_NANS, RuntimeWarning)
                warnings.showwarning = self._note_error
            self._meter.reset(most_steps=sys.maxsize)
            self._names = {"__name__": self._module, "__file__": sys.modules[self._module].__file__, METER: self._meter}
            exec(self._code, self._names)
            before = _global_randomness()
            yield
            self.has_drawn |= _global_randomness() != before

    def read(self, call: Call) -> ProbeResult:
        """Try a call. The result's own call lacks any steps that fail, and takes few items of an endless generator."""
        result = self._run(call, seed=0)
        if result.effect == "arguments" and not self.may_answer_none:
            result.problem = result.problem or UNSTATED_NONE
        if result.problem:
            return result
        if self.may_be_random:
            self._try_other_seeds(result)
            return result
        has_met_tie = self._meter.has_met_tie
        if self._meter.has_met_set or self._meter.has_met_argsort:
            self._try_other_order(result)
        if has_met_tie and not result.problem:
            self._try_other_ties(result)
        return result

    def _try_other_seeds(self, result: ProbeResult) -> None:
        others = [self._run(result.call, seed) for seed in (1, 2, 3)]
        result.problem = next((other.problem for other in others if other.problem), None)
        answer = wire.encode(result.answer)
        result.is_random = any(wire.encode(other.answer) != answer for other in others)
        # These depend on the seed.
        result.features, result.branches, result.gaps, result.mismatches = [], frozenset(), {}, []
        result.sought = []

    def _try_other_order(self, result: ProbeResult) -> None:
        """Note a problem if the answer changes when sets, and the ties of an argsort, come in the opposite order."""
        answer, other = result.answer, self._run(result.call, seed=0, backwards="open orders").answer
        if matches(other, answer, Tolerance()):
            return
        is_reversed = isinstance(answer, list) and len(answer) > 2 and matches(other, answer[::-1], Tolerance())
        if self._meter.has_met_argsort:
            result.problem = TIED
        else:
            result.problem = LISTS_A_SET if is_reversed else UNORDERED

    def _try_other_ties(self, result: ProbeResult) -> None:
        """Note whether the answer changes when items that rank the same come in the opposite order."""
        other = self._run(result.call, seed=0, backwards="ties").answer
        if not matches(other, result.answer, Tolerance()):
            result.features.append(DECIDED_BY_A_TIE)
            result.problem = None if self.task_settles_ties else UNSTATED_TIE

    def _run(self, call: Call, seed: int, backwards: Backwards = None) -> ProbeResult:
        result = ProbeResult(call)
        self._reset(seed, backwards)
        try:
            encoded = wire.encode(self._answer(result, seed))
            result.answer = wire.decode(encoded, trusted=True)
            result.problem = VAST if len(encoded) > MOST_ANSWER_BYTES else self._problem_with(result.answer)
        except _StepFails as failure:
            steps = [step for position, step in enumerate(call.steps) if position != failure.position]
            return self._run(replace(call, steps=steps), seed) if steps else ProbeResult(call, failure.problem)
        except _Endless:
            if not self.may_be_endless:
                return ProbeResult(call, VAST, steps=self._meter.steps)
            return self._run(call.first(FIRST_ITEMS), seed)
        except (TooSlow, RecursionError, MemoryError):
            result.problem = SLOW
        except (Exception, SystemExit) as error:
            result.answer = result.raises = self._asked_for(error)
            result.problem = None if result.raises else _raising(error)
        self._copy_measurements(result)
        return result

    def _reset(self, seed: int, backwards: Backwards) -> None:
        self._meter.reset(MOST_STEPS, backwards)
        self._has_float_error = False
        self._output.seek(0)
        self._output.truncate()
        if self.may_be_random:
            seeding.reseed(seed)

    def _copy_measurements(self, result: ProbeResult) -> None:
        meter = self._meter
        result.steps, result.gaps = min(meter.steps, MOST_STEPS), meter.gaps
        result.mismatches = list(meter.mismatches.values())
        result.sought = list(filter(_is_plain, meter.sought.values()))
        result.branches = frozenset(decision for decision in meter.decisions if type(decision[1]) is bool)
        result.features += [(*decision, min(count, 3)) for decision, count in meter.decisions.items()]
        result.features += [(site, "gap", gap) for site, gap in meter.gaps.items() if gap in BOUNDARY]

    def _answer(self, result: ProbeResult, seed: int) -> Any:
        """Make the call on a copy of its arguments, and give the live answer."""
        call, revive = wire.copied(result.call, Call), Reviver(self._find)
        args = {name: _live(value, revive, seed) for name, value in call.args.items()}
        positional, keywords = call.unpacked(args)
        returned = self._names[self._name](*positional, **keywords)
        if call.steps:
            return [self._step(returned, position, call, revive, result) for position in range(len(call.steps))]
        if isinstance(returned, Iterator):
            return _items(returned, call.most_items)
        if inspect.isfunction(returned):
            self.returned_function = inspect.signature(returned)
        if returned is not None:
            return returned
        printed = self._output.getvalue()
        result.effect = "output" if printed else "arguments"
        return printed or result.data_arguments(args)

    def _step(self, target: Any, position: int, call: Call, revive: Reviver, result: ProbeResult) -> Any:
        """Take one step, and give its value or the name of the exception that the task asks for."""
        step = call.steps[position]
        try:
            value = getattr(target, step.name)
            if callable(value):
                args, kwargs = revive.whole([step.args, step.kwargs]) if step.args or step.kwargs else ([], {})
                value = value(*args, **kwargs)
            if isinstance(value, Iterator):
                value = _items(value, 0)
        except Exception as error:
            value = self._asked_for(error)
            if not value:
                raise _StepFails(position, _raising(error)) from None
        if self._meter.is_fragile:
            raise _StepFails(position, FRAGILE)
        result.features.append((step.name, answer_class(value)))
        if value is target:
            return None
        return value if type(value) in ATOMS else wire.Frozen(value)  # a later step may change it

    def _asked_for(self, error: BaseException) -> str | None:
        """Name the exception of the task that an error is. Give None if it is an accident."""
        is_deliberate = self._meter.raised is error or self._meter.raised is type(error)
        # The metered copy has exception classes of its own, so compare names.
        kinds = [kind.__name__ for kind in type(error).__mro__]
        asked = [kind for kind in self._raises if kind.__name__ in kinds]
        return next((kind.__name__ for kind in asked if is_deliberate or kind not in self._deliberate), None)

    def _problem_with(self, answer: Any) -> str | None:
        floats = [number for number in numbers_in(answer) if isinstance(number, float)]
        has_stray_nan = any(map(math.isnan, floats)) and (self._has_float_error or not self.may_answer_nan)
        if has_stray_nan or (self._has_float_error and any(map(math.isinf, floats))):
            return UNDEFINED
        return FRAGILE if self._meter.is_fragile else None

    def _find(self, module: str, name: str) -> Any:
        is_own = module == self._module and name in self._names
        return self._names[name] if is_own else pkgutil.resolve_name(f"{module}:{name}")

    def _note_error(self, *details: Any, **more: Any) -> None:
        self._has_float_error = True


@contextlib.contextmanager
def quietly(output: io.StringIO | None = None) -> Iterator[None]:
    """Run the staff's code with no keyboard, and with nothing shown."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(output or io.StringIO()))
        stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.callback(setattr, sys, "stdin", sys.stdin)
        sys.stdin = io.StringIO()
        yield


def parts_in(value: Any) -> list[Any]:
    """List all that a received container holds, to any depth. The parts of an array are its entries."""
    parts: list[Any] = []
    for item in walk(value):
        parts += item.ravel().tolist() if isinstance(item, np.ndarray) else kind_of(item).parts(item)
    return parts


def numbers_in(value: Any) -> list[int | float]:
    """List all the numbers in a received value."""
    return [part for part in parts_in([value]) if type(part) in (int, float)]


def answer_class(answer: Any) -> Hashable:
    """Put an answer in one of a few classes, all of which the cases should have."""
    if answer is None or isinstance(answer, bool | np.bool_):
        return str(answer)
    if isinstance(answer, int | float):
        if answer in (-1, 0, 1, 2):
            return float(answer)
        return "above" if answer > 0 else "below"
    if isinstance(answer, str | list | tuple | dict | set):
        return "length", min(len(answer), 4)
    return "other"


class _StepFails(BaseException):
    """One step of a call makes no fair case, so the call is tried again without it."""

    def __init__(self, position: int, problem: str) -> None:
        self.position, self.problem = position, problem


class _Endless(BaseException):
    """A generator went on for longer than a case may."""


def _items(generator: Iterator[Any], most: int) -> list[Any]:
    """Take all of a generator's items, or the first `most` if that is not 0."""
    items: list[Any] = []
    with contextlib.suppress(TooSlow):
        items.extend(itertools.islice(generator, most or MOST_YIELDED))
        if len(items) < MOST_YIELDED:
            return items
    raise TooSlow if most or len(items) < FIRST_ITEMS else _Endless


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if type(value) is tuple else type(value) in (int, str, datetime.date)


def _live(value: Any, revive: Reviver, seed: int) -> Any:
    return np.random.default_rng(seed) if type(value) is Build and value.is_rng else revive.whole(value)


def _global_randomness() -> bytes:
    """Give the state of the global random generators, in a form that can be compared."""
    return pickle.dumps([random.getstate(), np.random.get_state()])


def _raising(error: BaseException) -> str:
    return f"raises {type(error).__name__}"
