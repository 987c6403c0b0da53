"""Decides what is observed of an exercise's calls, from what its reference does over all the cases."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from msgspec.structs import replace

from bellmark.cases.call import Call, CallStep, Surroundings
from bellmark.cases.case import Outcome
from bellmark.cases.observed import Effect, Form, Observed, arguments_of
from bellmark.cases.staff import StaffPerformer
from bellmark.errors import GraderError, unknown
from bellmark.exercise.grader import Grader

# If the calls write more different files than this, their names are taken to depend on the input.
MOST_FIXED_NAMES = 10


class Trial(NamedTuple):
    """A first run of the reference, in which its results were observed and its other effects only noted."""

    calls: Sequence[Call]
    outcomes: Sequence[Outcome]
    effects: StaffPerformer


def first_guess(form: Form, grader: Grader) -> Observed:
    """Say what to observe in the trial."""
    observed = Observed(form, ignored=grader.ignore, prompts=grader.prompts, fresh=grader.fresh)
    observed.result, observed.exit_code = form != "program", form == "program"
    observed.raises = [kind.__name__ for kind in grader.raises]
    return observed


def decide(form: Form, grader: Grader, task: str, trial: Trial) -> tuple[Observed, list[str]]:
    """Give what to observe, and what the author has yet to say `must_change` or `may_change` of."""
    observed = first_guess(form, grader)
    changed = list(dict.fromkeys(name for outcome in trial.outcomes for name in outcome.changed))
    _require_arguments(grader, trial.calls, changed)
    stepless = [(call, outcome) for call, outcome in zip(trial.calls, trial.outcomes) if not call.steps]
    answered = [(call, outcome) for call, outcome in stepless if not outcome.raised]
    returns = form != "program" and any(_has_value(outcome.value, call) for call, outcome in answered)
    prints = trial.effects.printed if grader.prints is None else grader.prints

    observed.files = any(trial.effects.written) and (not returns or _files_are_named(task, trial))
    if form == "program":
        observed.output = prints
        observed.exit_code = any(outcome.value for _, outcome in answered)
    elif returns or not answered:
        # The result is the answer. Anything else counts only if the author says so.
        observed.output = bool(grader.prints and stepless)
        observed.arguments = [name for name in grader.must_change if name in changed]
    else:
        # Nothing is returned, so the effects are the answer.
        observed.output = prints
        observed.arguments = [name for name in changed if name not in grader.may_change]
        observed.result = not (observed.output or observed.arguments or observed.files)
    observed.methods = _methods(grader, trial, changed)
    free = [*changed, *grader.may_change, *(arguments_of(CallStep(name)) for name in grader.may_change)]
    observed.free = [name for name in dict.fromkeys(free) if name not in observed.arguments]

    if not returns:
        _require_an_effect(observed, trial)
    return observed, _undecided(observed, grader, changed, returns)


def _require_an_effect(observed: Observed, trial: Trial) -> None:
    has_effect = observed.output or observed.arguments or observed.files or observed.exit_code
    raises_or_records = any(outcome.raised or outcome.raising_steps or outcome.records for outcome in trial.outcomes)
    if not (has_effect or raises_or_records or any(observed.methods.values())):
        raise GraderError("the reference returns None for every case, and prints, writes and changes nothing")


def _undecided(observed: Observed, grader: Grader, changed: list[str], returns: bool) -> list[str]:
    """Name the arguments and methods for which the reference both returns and changes, with no word from the author."""
    arguments = [name for name in changed if name.isidentifier()] if returns else []
    methods = [name for name, effects in observed.methods.items() if effects == ["result"] and _changes(name, changed)]
    return [name for name in arguments + methods if name not in grader.must_change + grader.may_change]


def files_to_read(trial: Trial, given: Mapping[str, bytes]) -> Iterator[Surroundings]:
    """Yield each call's surroundings, with the files to read back afterwards.

    They include files that other calls write and this one does not, so that a student must not write them either.
    """
    # The name of a written file is either fixed, or given in one of these places among the arguments.
    naming_places: set[str | int] = set()
    fixed_names: set[str] = set()
    for call, written in zip(trial.calls, trial.effects.written):
        texts = _texts(call)
        naming_places |= {place for place, text in texts.items() if text in written}
        fixed_names |= set(written) - set(texts.values())
    if len(fixed_names) > MOST_FIXED_NAMES:
        fixed_names = set()
    for call, written in zip(trial.calls, trial.effects.written):
        surroundings = call.surroundings or Surroundings()
        named = {text for place, text in _texts(call).items() if place in naming_places and _is_inside(text)}
        outputs = sorted({*written, *named, *surroundings.files, *fixed_names})
        # An output is deleted before the call unless the case supplies it, so a handed-out one has to be supplied.
        files = {name: given[name] for name in outputs if name in given} | surroundings.files
        yield replace(surroundings, files=files, outputs=outputs)


def _texts(call: Call) -> dict[str | int, str]:
    """Give the arguments that may name a file: by parameter, or by position on the command line."""
    argv = call.surroundings.argv if call.surroundings else []
    texts = [(name, str(value)) for name, value in call.args.items() if isinstance(value, str | PurePath)]
    return dict([*texts, *enumerate(argv)])


def _is_inside(name: str) -> bool:
    return bool(name) and not PurePath(name).is_absolute() and ".." not in PurePath(name).parts


def _files_are_named(task: str, trial: Trial) -> bool:
    """Say whether the task or a call names a written file. If not, it is only a scratch file of the reference's."""
    for call, names in zip(trial.calls, trial.effects.written):
        supplied = {*_texts(call).values(), *(call.surroundings.files if call.surroundings else ())}
        if any(name in task or name in supplied for name in names):
            return True
    return False


def _has_value(value: object, call: Call) -> bool:
    if call.repeats and isinstance(value, list):
        return any(answer is not None for answer in value)
    return value is not None


def _changes(method: str, changed: list[str]) -> bool:
    """Say whether a method's arguments are among those that the reference changed."""
    return arguments_of(CallStep(method)) in changed


def _methods(grader: Grader, trial: Trial, changed: list[str]) -> dict[str, list[Effect]]:
    """Decide what is observed of each method, by the same rules as for a function."""
    returning = _returning_methods(trial)

    def effects(method: str) -> Iterator[Effect]:
        returns = method in returning
        if returns:
            yield "result"
        output_counts = not returns if grader.prints is None else grader.prints
        if method in trial.effects.printing_methods and output_counts:
            yield "output"
        is_required = method in grader.must_change or not (returns or method in grader.may_change)
        if _changes(method, changed) and is_required:
            yield "arguments"

    methods = dict.fromkeys(step.name for call in trial.calls for step in call.steps)
    return {method: list(effects(method)) for method in methods}


def _returning_methods(trial: Trial) -> set[str]:
    """Name the methods that returned something other than None, or whose code can."""
    returning = set(trial.effects.returning_methods)
    for call, outcome in zip(trial.calls, trial.outcomes):
        if call.steps and isinstance(outcome.value, list):
            for results in outcome.value if call.repeats else [outcome.value]:
                returning.update(step.name for step, result in zip(call.steps, results) if result is not None)
    return returning


def _require_arguments(grader: Grader, calls: Sequence[Call], changed: list[str]) -> None:
    """Check the names under `must_change` and `may_change`."""
    names = {name for call in calls for name in (*call.args, *(step.name for step in call.steps))}
    for name in *grader.must_change, *grader.may_change:
        if name not in names:
            raise GraderError(unknown("argument or method", name, names))
        if name in grader.must_change and name not in changed and not _changes(name, changed):
            raise GraderError(f"`must_change` names {name}, which the reference never changes")
