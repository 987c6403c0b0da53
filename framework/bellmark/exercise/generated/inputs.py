"""The inputs of an exercise: a function's arguments, or a class's arguments and then calls of its methods."""

import inspect
from collections.abc import Collection, Iterator, Mapping, Sequence
from keyword import iskeyword
from typing import Any, NamedTuple, Protocol

import numpy as np
from msgspec.structs import replace

from bellmark.cases.call import Call, CallStep, call
from bellmark.errors import GraderError, unknown
from bellmark.exercise.decorator import Condition
from bellmark.exercise.generated.paths import JoinedSteps, paths_in
from bellmark.exercise.generated.promises.finding import promises_in
from bellmark.exercise.generated.promises.places import Layout
from bellmark.exercise.generated.promises.promise import Promises
from bellmark.exercise.generated.promises.task import Task
from bellmark.values.drawing.conditions import condition_text
from bellmark.values.drawing.containers import members_of
from bellmark.values.drawing.domain import LOOSE, Domain, InputClues, Undrawable
from bellmark.values.drawing.hints import HintReader
from bellmark.values.drawing.nested.names import Namespaces
from bellmark.values.drawing.objects import unshared
from bellmark.values.drawing.scene import Scene

# The arguments of a call, by name. One that is left to its default is absent.
Values = dict[str, Any]
# The one method of a function that another returns.
CALL = "__call__"


class Context(NamedTuple):
    """What hints are read with."""

    clues: InputClues
    # The global names of the file.
    names: dict[str, Any]
    # The classes that students write.
    own: Collection[type] = ()


class Inputs(Protocol):
    """All the inputs of an exercise. One of them, as it is drawn and varied, is called a draft."""

    def draw(self, scene: Scene) -> Any: ...

    def vary(self, draft: Any, scene: Scene) -> Any: ...

    def holds(self, draft: Any) -> bool:
        """Say whether a draft keeps to the hints and the preconditions."""

    def as_call(self, draft: Any) -> Call: ...

    def assumptions(self) -> Iterator[str]:
        """State what the inputs keep to, beyond their plain hints."""


class Parameters:
    """The arguments of one function or method."""

    def __init__(
        self,
        signature: inspect.Signature,
        requires: Sequence[Condition],
        context: Context,
        examples: Sequence[Values] = (),
        guesses: Mapping[str, Any] | None = None,
    ) -> None:
        """A loose hint is filled in from the `examples` or else, by the parameter's name, from the `guesses`."""
        self.signature, self._clues, self._examples = signature, context.clues, examples
        # What the docstring says of the inputs in words.
        self.promises = Promises(Layout((), ()))
        self.task = Task("", context.clues, (), ())
        self._may_break_promises = False
        # These are mended in most draws, but not demanded.
        self.repairs = Promises(Layout((), ()))
        self._requires = [(condition, names_taken(condition)) for condition in requires]
        self._require_known_names()
        self.domains: dict[str, Domain] = {}
        # The parameters whose hints had to be guessed.
        self.guessed: list[str] = []
        # Those whose domains are narrower than their plain hints, and those that may hold objects.
        self._narrowed: list[str] = []
        self._with_objects: list[str] = []
        # The last exception that a precondition raised. It counts as not met.
        self.failure: Exception | None = None
        namespaces = Namespaces(value for example in examples for value in example.values())
        for name, parameter in signature.parameters.items():
            samples = [example[name] for example in examples if name in example]
            if samples or not _is_internal(parameter):
                self._read(parameter, samples, HintReader(*context, (guesses or {}).get(name, int), namespaces))
        self._paths = list(paths_in(examples))
        for path in self._paths:
            if path.separator and signature.parameters[path.path].annotation in (str, "str", *LOOSE):
                self.domains[path.path] = JoinedSteps(self.domains[path.path], path.separator)
        self._defaults = {name: _default_of(parameter) for name, parameter in signature.parameters.items()}
        self._double_star = [name for name, each in signature.parameters.items() if each.kind is each.VAR_KEYWORD]
        self._optional = [name for name in self.domains if self._defaults[name] is not inspect.Parameter.empty]

    def keep_promises_of(self, task: str, unless_it_raises: bool = False) -> None:
        """Keep from now on to what a docstring says of the inputs in words.

        A task that asks for an exception may describe the valid inputs, and still be tested on the others.
        """
        self.task, self.promises = promises_in(
            task, self.signature, self._clues, self._examples, self.draw, self._fits_hints
        )
        self._may_break_promises = unless_it_raises

    def draw(self, scene: Scene, depth: int = 0) -> Values:
        omitted = self._optional[scene.dice.between(0, len(self._optional)) :] if scene.dice.chance(0.5) else []
        # Containers go first, so that a number can be one of their items, or an index.
        names = sorted(self.domains, key=lambda name: self.domains[name].is_scalar)
        drawn = {name: self.domains[name].draw(scene, depth) for name in names if name not in omitted}
        return self._finished({name: drawn[name] for name in self.domains if name in drawn}, scene)

    def vary(self, draft: Values, scene: Scene, depth: int = 0) -> Values:
        if not draft:
            return self.draw(scene, depth)
        for value in draft.values():
            _note_parts(value, scene)
        varied = dict(draft)
        for _ in range(1 if scene.gap else scene.dice.pick((1, 1, 2, 3))):
            name = scene.dice.pick(list(draft))
            varied[name] = self.domains[name].vary(varied[name], scene, depth)
        return self._finished(varied, scene)

    def holds(self, draft: Values) -> bool:
        keywords = [key for name in self._double_star for key in draft.get(name, ())]
        if not all(map(self._is_free_keyword, keywords)) or not self.meets_requirements(draft):
            return False
        return self._fits_hints(draft) and (self._may_break_promises or self.promises.hold(draft))

    def _fits_hints(self, draft: Values) -> bool:
        return all(name in self.domains and self.domains[name].holds(value) for name, value in draft.items())

    def _is_free_keyword(self, key: str) -> bool:
        """Say whether a key of `**kwargs` could be typed in a call."""
        return key.isidentifier() and not iskeyword(key) and key not in self._defaults

    def meets_requirements(self, draft: Values) -> bool:
        values = self._defaults | draft
        try:
            return all(condition(**{name: values[name] for name in names}) for condition, names in self._requires)
        except Exception as error:
            self.failure = error
            return False

    def require(self, condition: Condition) -> None:
        """Add a precondition."""
        self._requires.append((condition, names_taken(condition)))

    def as_call(self, draft: Values) -> Call:
        bound = inspect.BoundArguments(self.signature, draft)
        return call(*bound.args, **bound.kwargs)

    def assumptions(self) -> Iterator[str]:
        yield from (f"`{name}` is {self.domains[name].describe()}" for name in self._narrowed)
        yield from dict.fromkeys(condition_text(condition, names) for condition, names in self._requires)
        unless = " (unless the task asks for an exception)" if self._may_break_promises else ""
        yield from (f"{promise}{unless}" for promise in self.promises.texts())

    def _require_known_names(self) -> None:
        for _, names in self._requires:
            for name in names:
                if name not in self.signature.parameters:
                    raise GraderError(f"in `requires`: {unknown('parameter', name, self.signature.parameters)}")

    def _finished(self, draft: Values, scene: Scene) -> Values:
        for path in self._paths:
            if path.applies_to(draft) and scene.dice.chance(0.6):
                walked = path.walked(draft, scene.dice)
                if self.domains[path.path].holds(walked):
                    draft = draft | {path.path: walked}
        if not (self._may_break_promises and scene.dice.chance(0.3)):
            draft = self.promises.mended(draft, scene)
        if self.repairs.kept and scene.dice.chance(0.8):
            draft = self.repairs.mended(draft, scene)
        return {name: unshared(value) if name in self._with_objects else value for name, value in draft.items()}

    def _read(self, parameter: inspect.Parameter, samples: list[Any], reader: HintReader) -> None:
        """Find the domain of one parameter."""
        hint: Any = parameter.annotation
        if parameter.name == "rng" and hint in LOOSE:
            hint, samples = np.random.Generator, []
        elif parameter.kind is parameter.VAR_POSITIONAL:
            hint = tuple[hint, ...]
        elif parameter.kind is parameter.VAR_KEYWORD:
            hint = dict[str, hint]
        elif parameter.default is not parameter.empty:
            samples = [*samples, parameter.default]
        try:
            self.domains[parameter.name] = reader.read(hint, samples)
        except Undrawable as error:
            advice = "Change the hint, or write the cases yourself and say generate=False"
            raise GraderError(f"no values can be made for `{parameter.name}`: {error}. {advice}") from None
        if reader.has_guessed:
            self.guessed.append(parameter.name)
        if reader.is_narrowed:
            self._narrowed.append(parameter.name)
        if reader.has_objects:
            self._with_objects.append(parameter.name)


class Usage(NamedTuple):
    """An object's life: the arguments that make it, then each method's name and arguments."""

    values: Values
    steps: list[tuple[str, Values]]


class Usages:
    """Sequences of calls on an object of a class."""

    MOST_STEPS = 24

    def __init__(self, constructor: Parameters, methods: dict[str, Parameters]) -> None:
        self.constructor, self._methods = constructor, methods
        self._with_arguments = [name for name, method in methods.items() if method.domains]
        self._without = [name for name in methods if name not in self._with_arguments]

    def draw(self, scene: Scene) -> Usage:
        dice = scene.dice
        usage = Usage(self.constructor.draw(scene), [])
        # Each sequence leans on one method, so that some fill the object and some drain it.
        favourite = dice.pick(list(self._methods))
        names = [*self._methods, *self._with_arguments] + [favourite] * dice.between(0, 2)
        for _ in range(1 + scene.style.size * 3 // 2):
            self._add_step(usage, len(usage.steps), dice.pick(names), scene)
        # End with methods that take no arguments, which are likely to show the state that the calls have left.
        usage.steps.extend((name, {}) for name in dice.shuffled(self._without)[:4])
        return usage

    def vary(self, draft: Usage, scene: Scene) -> Usage:
        dice, usage = scene.dice, Usage(draft.values, list(draft.steps))
        if dice.chance(0.15):
            return usage._replace(values=self.constructor.vary(draft.values, scene))
        for _ in range(dice.between(1, 3)):
            at = dice.between(0, len(usage.steps))
            if usage.steps[at:] and (len(usage.steps) >= self.MOST_STEPS or dice.chance(0.25)):
                del usage.steps[at]
            else:
                self._add_step(usage, at, dice.pick(list(self._methods)), scene)
        return usage

    def holds(self, draft: Usage) -> bool:
        steps_hold = all(name in self._methods and self._methods[name].holds(values) for name, values in draft.steps)
        return bool(draft.steps) and steps_hold and self.constructor.holds(draft.values)

    def as_call(self, draft: Usage) -> Call:
        steps = []
        for name, values in draft.steps:
            bound = inspect.BoundArguments(self._methods[name].signature, values)
            steps.append(CallStep(name, list(bound.args), bound.kwargs))
        return replace(self.constructor.as_call(draft.values), steps=steps)

    def assumptions(self) -> Iterator[str]:
        yield from self.constructor.assumptions()
        for name, method in self._methods.items():
            yield from (f"in {place_of(name)}, {assumption}" for assumption in method.assumptions())

    def _add_step(self, usage: Usage, at: int, name: str, scene: Scene) -> None:
        """Add a call that often has an earlier call's arguments, as when a key that was stored is looked up."""
        dice, method = scene.dice, self._methods[name]
        for _ in range(5):
            values = method.draw(scene, depth=dice.pick((0, 1, 1)))
            for parameter in values:
                earlier = _earlier_arguments(usage, parameter)
                if earlier and dice.chance(0.4):
                    values[parameter] = dice.pick(earlier)
            if method.holds(values):
                usage.steps.insert(at, (name, values))
                return


def _earlier_arguments(usage: Usage, parameter: str) -> list[Any]:
    """List what the steps have passed for a parameter of this name or, if nothing, for any parameter."""
    same_name = [values[parameter] for _, values in usage.steps if parameter in values]
    return same_name or [value for _, values in usage.steps for value in values.values()]


def place_of(method: str) -> str:
    """Name a method for students, in words that follow "in"."""
    return "a call of the result" if method == CALL else f"`{method}`"


def names_taken(condition: Condition) -> list[str]:
    """List the parameters that a precondition needs."""
    parameters = inspect.signature(condition).parameters.values()
    return [parameter.name for parameter in parameters if parameter.default is parameter.empty]


def _is_internal(parameter: inspect.Parameter) -> bool:
    """Say whether an optional parameter is only for the solution's own use, as a memo is. No case passes it."""
    if parameter.default is parameter.empty:
        return False
    is_unexplained = parameter.default is None and parameter.annotation in LOOSE
    return is_unexplained or parameter.name.startswith(("_", "memo", "cache")) or callable(parameter.default)


def _default_of(parameter: inspect.Parameter) -> Any:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return ()
    return {} if parameter.kind is parameter.VAR_KEYWORD else parameter.default


def _note_parts(value: Any, scene: Scene) -> None:
    """Tell the scene of the numbers and texts in a value, so that new values can repeat them."""
    if type(value) in (int, float, str):
        scene.note(value)
    elif type(value) is dict:
        _note_parts([*value, *value.values()], scene)
    elif type(value) in (list, tuple, set, frozenset):
        for part in members_of(value):
            _note_parts(part, scene)
