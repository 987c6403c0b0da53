"""Tries a grader with code whose verdict is known: right solutions, known mistakes and the stub."""

import contextlib
import doctest
import inspect
import io
from collections.abc import Iterator
from typing import Any

from bellmark.cases.case import Case, Outcome
from bellmark.cases.staff import perform_here, working_folder
from bellmark.exercise.definition import Definition
from bellmark.exercise.suite import Exercise, Suite
from bellmark.intake.submission import Submission
from bellmark.marking.conclude import conclude
from bellmark.marking.result import ExerciseResult
from bellmark.marking.verdict import judge
from bellmark.values import wire


def result_for(suite: Suite, function: Any, hidden: bool = True) -> ExerciseResult:
    """Mark the staff's own code, in this process, for a suite that has one exercise."""
    (exercise,) = suite.exercises
    hidden_cases = exercise.hidden if hidden or not exercise.public else []
    public_verdict = judge(exercise, exercise.public, outcomes_of(suite, function, exercise.public))
    hidden_verdict = judge(exercise, hidden_cases, outcomes_of(suite, function, hidden_cases))
    return conclude(exercise, Submission(""), public_verdict, hidden_verdict)


def outcomes_of(suite: Suite, function: Any, cases: list[Case]) -> list[Outcome]:
    """Run the staff's own code on some cases, in this process."""
    if not cases:
        return []
    return perform_here(function, [case.call for case in cases], suite.exercises[0].observed, suite.files)


def inputs_of(case: Case) -> bytes:
    """Encode a case's inputs without its seed, so that equal inputs give equal bytes."""
    call = case.call
    return wire.encode([call.args, call.steps, call.surroundings, call.most_items])


def solution_gaps(suite: Suite, definition: Definition) -> Iterator[str]:
    """Describe each right solution that fails."""
    for function in definition.reference, *definition.grader.right:
        result = result_for(suite, function)
        if result.status != "passed":
            yield f"The right solution {getattr(function, '__name__', '')} does not pass.\n{result.feedback}"


def mistake_gaps(suite: Suite, definition: Definition) -> Iterator[str]:
    """Describe each known mistake that passes the public cases, or is not diagnosed as itself."""
    for mistake in definition.grader.mistakes:
        result = result_for(suite, mistake.function(definition), hidden=False)
        if result.status == "passed":
            yield f"The {mistake.title} passes the public cases."
        elif result.mistake != mistake.name:
            yield f"The {mistake.title} is named {result.mistake}.\n{result.feedback[:600]}"


def stub_gaps(suite: Suite, definition: Definition) -> Iterator[str]:
    """Check that the stub is unsolved, states a task, and agrees with the reference."""
    is_variable = definition.form == "variable"
    result = result_for(suite, definition.stub)
    if result.status != "not_started" or result.score:
        unsolved = "be `...`" if is_variable else "raise NotImplementedError"
        yield f"The stub should {unsolved}, but its status is {result.status}."
    if not suite.exercises[0].task:
        yield f"The stub has no {'comment above it' if is_variable else 'docstring'}."
    if definition.form != "function":
        return
    if list(definition.signature.parameters) != list(inspect.signature(definition.reference).parameters):
        yield "The stub and the reference have different parameters."
    yield from _example_gaps(suite, definition)


def hidden_case_gaps(exercise: Exercise) -> Iterator[str]:
    """Check that a table of the public answers would not pass."""
    # Generated cases are all public only if there are no other inputs.
    if not exercise.public or exercise.is_generated:
        return
    public, hidden = set(map(inputs_of, exercise.public)), set(map(inputs_of, exercise.hidden))
    if hidden <= public and not exercise.is_random:
        yield "Every hidden case is also a public one. Draw the inputs from the generator's `rng`."
    for group in exercise.groups.keys() - {case.group for case in exercise.hidden}:
        yield f"The group {group!r} has no hidden case, so a table of the public answers would pass it."


def _example_gaps(suite: Suite, definition: Definition) -> Iterator[str]:
    """Run the docstring's examples against the reference."""
    names = definition.stub_names
    # The reference's module may have its own copies of the given classes, and it needs objects of those.
    home = inspect.getmodule(definition.reference)
    for name, item in vars(home).items() if home else ():
        if name in names and isinstance(item, type):
            names[name] = item
    names[definition.name] = definition.reference
    examples = doctest.DocTestParser().get_doctest(definition.task, names, definition.name, definition.file, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    with contextlib.redirect_stdout(io.StringIO()) as report, working_folder(suite.files):
        failed = runner.run(examples).failed
    if failed:
        yield f"The docstring's example does not hold for the reference.\n{report.getvalue().strip('*').strip()}"
