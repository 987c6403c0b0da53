"""Makes the calls. The same code runs students' work, references and known mistakes."""

import operator
from collections.abc import Callable
from typing import Any

from bellmark.cases import seeding
from bellmark.cases.answers import VAST, consumed, frozen, is_one_object_repeated
from bellmark.cases.arguments import Arguments, Reuse
from bellmark.cases.call import Call, CallStep, Surroundings
from bellmark.cases.case import Outcome
from bellmark.cases.console import Console
from bellmark.cases.exceptions import describe
from bellmark.cases.folder import CaseFolder
from bellmark.cases.observed import OUTPUT, RESULT, Observed
from bellmark.cases.sharing import shares_objects
from bellmark.values import wire
from bellmark.values.kinds.results import Parts

ITSELF = "<the object itself>"
BUILT_INS: dict[str, Any] = {f"__{each.__name__}__": each for each in (len, iter, next, str, repr, bool, reversed)}
# Gives the class or function of a module and a qualified name.
Find = Callable[[str, str], Any]


class Performer:
    """Calls one function on case after case, and reports what is observed of each call."""

    def __init__(self, function: Any, observed: Observed, find: Find, console: Console, folder: str) -> None:
        """`folder` is the working one, which holds the student's files."""
        self._function, self._observed, self._find = function, observed, find
        self._console, self._folder = console, folder
        self._reuse = Reuse()

    def perform(self, call: Call, reseed: bool = True) -> Outcome:
        """Make a call, which may change `call`'s arguments. The value is frozen, since the next call may overwrite it.

        Seeding the global generators costs more than most calls, so a call with no `rng` or world may go without.
        """
        outcome = Outcome()
        arguments = Arguments(call, self._observed, self._find, self._reuse)
        if reseed or arguments.has_recipes or call.repeats:
            seeding.reseed(call.seed)
        try:
            answers = [self._answer(call, arguments, outcome) for _ in range(call.repeats or 1)]
            outcome.value = answers if call.repeats else answers[0]
            if arguments.has_recipes:
                outcome.records = {name: frozen(record) for name, record in arguments.records().items()}
            if sum(map(_size, answers)) + sum(map(_size, outcome.records.values())) > call.room:
                outcome.value, outcome.records = VAST, dict.fromkeys(outcome.records, VAST)
        except BaseException as error:
            self._failed(error)
            outcome.raised = describe(error, self._folder)
        outcome.changed = arguments.changed()
        outcome.printed = self._console.take_shown(self._folder)
        return outcome

    def _failed(self, error: BaseException) -> None:
        """A hook for subclasses that need the exception itself, of which an outcome has only a description."""

    def _answer(self, call: Call, arguments: Arguments, outcome: Outcome) -> Any:
        """Make the call once, with its input and files in place, and return the frozen answer."""
        arguments.make()
        if not call.surroundings:
            return self._joined(call, self._effects(call, arguments, outcome))
        folder = CaseFolder(self._folder, call.surroundings)
        program = getattr(self._function, "__name__", "program")
        with folder.prepared(), self._console.typing(call.surroundings, program, self._observed.prompts):
            effects = self._effects(call, arguments, outcome)
            return self._joined(call, effects + self._files(folder, call.surroundings, call.room))

    def _files(self, folder: CaseFolder, surroundings: Surroundings, room: int) -> list[Any]:
        return [folder.content(name, room) for name in surroundings.outputs]

    def _joined(self, call: Call, parts: list[Any]) -> Any:
        """Make one frozen answer of its parts."""
        if len(parts) == 1:
            return frozen(parts[0])
        return frozen(Parts(zip(self._observed.part_names(call), parts)) if parts else None)

    def _effects(self, call: Call, arguments: Arguments, outcome: Outcome) -> list[Any]:
        """Make the call, and give the parts of the answer in the order of `Observed.part_names`."""
        observed = self._observed
        positional, keywords = call.unpacked(arguments.values)
        if call.steps:
            return [self._steps(self._function(*positional, **keywords), call, arguments.steps, outcome)]
        if observed.output:
            self._console.record_output(call.room)
        result, exit_code = None, 0
        try:
            result = consumed(self._called(call, positional, keywords), call.room, call.most_items)
        except SystemExit as leaving:
            exit_code = _exit_code(leaving)
            if observed.form != "program" or (exit_code and not observed.exit_code):
                raise
        except Exception as error:
            # What a call has done before it raises an exception that is asked for counts too.
            if call.repeats or not self._is_asked_for(error):
                raise
            self._failed(error)
            outcome.raised = describe(error, self._folder)
        outcome.aliased = is_one_object_repeated(result)
        if observed.fresh and shares_objects(result, [*positional, *keywords.values()]):
            outcome.shares = True
        parts = []
        if observed.result:
            parts.append(_without(result, observed.ignored))
        if observed.output:
            parts.append(self._console.take_output())
        if observed.exit_code:
            parts.append(exit_code)
        return parts + [arguments.values[name] for name in observed.arguments if name in call.args]

    def _called(self, call: Call, positional: list[Any], keywords: dict[str, Any]) -> Any:
        if self._observed.form != "program" or not call.surroundings:
            return self._function(*positional, **keywords)
        with self._console.descriptors(call.surroundings, self._folder):
            return self._function()

    def _is_asked_for(self, error: Exception) -> bool:
        return any(cls.__name__ in self._observed.raises for cls in type(error).__mro__)

    def _steps(self, target: Any, call: Call, steps: list[CallStep], outcome: Outcome) -> list[Any]:
        results: list[Any] = []
        for position, step in enumerate(steps):
            try:
                results.append(frozen(self._step(target, step, call)))
            except Exception as error:
                if call.repeats:
                    raise
                self._failed(error)
                raised = describe(error, self._folder)
                outcome.raising_steps = [*outcome.raising_steps, (position, raised)]
                results.append(None)
                if not self._is_asked_for(error):
                    break
                raised.frames = raised.frames[-1:]
        return results

    def _step(self, target: Any, step: CallStep, call: Call) -> Any:
        effects = self._observed.methods.get(step.name, ["result"])
        if "output" in effects:
            self._console.record_output(call.room)
        result = self._taken(target, step)
        parts: dict[str, Any] = {}
        if "result" in effects:
            if result is target and step.name != "__iter__":
                parts[RESULT] = ITSELF
            else:
                parts[RESULT] = _without(consumed(result, call.room, call.most_items), self._observed.ignored)
        if "output" in effects:
            parts[OUTPUT] = self._console.take_output()
        if "arguments" in effects:
            parts["The arguments afterwards"] = [*step.args, *step.kwargs.values()]
        return Parts(parts) if len(parts) > 1 else next(iter(parts.values()), None)

    def _taken(self, target: Any, step: CallStep) -> Any:
        """Take one step. A special method is used as its operator is, with Python's fallbacks."""
        if (operation := _operation(step.name)) and not step.kwargs:
            return operation(target, *step.args)
        found = getattr(target, step.name)
        is_attribute = step.is_attribute
        if is_attribute is None:
            is_attribute = not (callable(found) or step.args or step.kwargs)
        return found if is_attribute else found(*step.args, **step.kwargs)


def _exit_code(leaving: SystemExit) -> int:
    """Return the code that Python would exit with. A message stands for 1."""
    if leaving.code is None:
        return 0
    return leaving.code if isinstance(leaving.code, int) else 1


def _operation(name: str) -> Callable[..., Any] | None:
    """Return the function or operator that a special method stands for, such as `len` for `__len__`."""
    if not name.startswith("__") or name in ("__name__", "__doc__", "__class__", "__dict__"):
        return None
    return BUILT_INS.get(name) or vars(operator).get(name)


def _size(part: Any) -> int:
    """Give the bytes that a frozen value takes in a reply."""
    if type(part) is wire.Frozen:
        return len(part.encoded) + 16
    return 9 if type(part) in (float, bool) or part is None else len(wire.encode(part))


def _without(result: Any, ignored: list[int | str]) -> Any:
    """Put None in the places of a result that are not judged."""
    if not ignored:
        return result
    if isinstance(result, dict):
        return {key: None if key in ignored else item for key, item in result.items()}
    if not isinstance(result, list | tuple):
        return result
    items = [None if {i, i - len(result)} & set(ignored) else item for i, item in enumerate(result)]
    return items if isinstance(result, list) else tuple(items)
