"""Builds an assignment's suite. If one exercise's grader fails, that exercise records the error and the rest go on."""

import sys
import traceback
from pathlib import Path

import msgspec
import numpy as np

from bellmark.cases.call import named
from bellmark.errors import GraderError, InputError
from bellmark.exercise.allowed import allowed_packages
from bellmark.exercise.assignment import Assignment, Task
from bellmark.exercise.cases import CaseMaker
from bellmark.exercise.sources import engine_digest
from bellmark.exercise.stubs import notes_on, stub_files, with_notes
from bellmark.exercise.suite import Exercise, Suite
from bellmark.exercise.tested import TestedExercise
from bellmark.modules import FRAMEWORK
from bellmark.values.registry import add_kinds
from bellmark.values.wrong import Tolerance


def build_suite(assignment: Assignment, only: list[str] | None = None, seed: int | None = None) -> Suite:
    """Build the public suite. Its references have not been tried in the sandbox: marking/reference.py does that."""
    seed = assignment.seed if seed is None else seed
    secrets = assignment.secret_files
    packages = allowed_packages(assignment.packages, secrets)
    _refuse_secret_files(assignment, secrets)
    stubs = stub_files(assignment)
    exercises = [_exercise(assignment, task, seed, stubs) for task in assignment.select(only)]
    for exercise in exercises:
        stubs[exercise.file] = with_notes(stubs[exercise.file], exercise)
    return Suite(
        name=assignment.name,
        exercises=exercises,
        stubs=stubs,
        packages=packages,
        seed=seed,
        engine=engine_digest(assignment),
        warnings=assignment.warnings,
        files=assignment.given.files,
        reveal=assignment.reveal,
        by_hand=assignment.by_hand,
    )


def add_hidden(suite: Suite, assignment: Assignment, secret: int) -> Suite:
    """Give a copy of a public suite with the hidden cases of that secret seed."""
    exercises = [msgspec.structs.replace(exercise) for exercise in suite.exercises]
    definitions = {task.name: task.definition for task in assignment.tasks}
    for exercise in exercises:
        if exercise.error:
            continue
        definition = definitions[exercise.name]
        try:
            if isinstance(definition, TestedExercise):
                definition.add_hidden(exercise)
                continue
            _add_kinds(assignment)
            with assignment.given.for_staff_code():
                CaseMaker(assignment, definition, exercise, suite.stubs).add_hidden(secret)
        except Exception as error:
            # The cause may quote a hidden case, so it goes to the staff's terminal alone.
            print(f"The hidden cases of {exercise.name} could not be built: {_explain(error)}", file=sys.stderr)
            exercise.error = "its hidden cases could not be built"
    return msgspec.structs.replace(suite, exercises=exercises)


def _exercise(assignment: Assignment, task: Task, seed: int, stubs: dict[str, str]) -> Exercise:
    definition = task.definition
    exercise = Exercise(task.name, definition.file, definition.task, task.points, task.limits, assignment.tolerance)
    exercise.observed.form, exercise.is_generated = definition.form, definition.is_generated
    try:
        if isinstance(definition, TestedExercise):
            definition.add_public(exercise)
            return exercise
        _add_kinds(assignment)
        _describe(exercise, task)
        with assignment.given.for_staff_code():
            CaseMaker(assignment, definition, exercise, stubs).add_public(seed)
        exercise.notes = [*definition.notes, *notes_on(exercise, stubs[exercise.file])]
    except Exception as error:
        exercise.error, exercise.public = _explain(error), []
    return exercise


def _describe(exercise: Exercise, task: Task) -> None:
    """Copy the settings of the grader and its judge."""
    grader, judge = task.definition.grader, task.definition.judge
    exercise.judge_class = named(type(judge)).target
    exercise.judge_settings = {key: value for key, value in msgspec.structs.asdict(judge).items() if key != "tolerance"}
    exercise.judge_settings["exact_type"] |= grader.exact_type
    # The most specific tolerance counts: the task's, the grader's, the judge's, and last the assignment's.
    fallback = judge.tolerance if judge.tolerance != Tolerance() else exercise.tolerance
    exercise.tolerance = msgspec.structs.replace(grader.tolerance or fallback, **task.tolerance)
    exercise.groups, exercise.group_seconds = dict(grader.groups), dict(grader.group_seconds)
    exercise.hints, exercise.builds_on, exercise.rules = grader.hints, grader.builds_on, grader.rules
    exercise.picture = named(grader.picture).target if grader.picture else None


def _add_kinds(assignment: Assignment) -> None:
    assignment.plugins.require_complete("kinds")
    add_kinds(named(kind).target for kind in assignment.plugins.provided("kinds"))


def _refuse_secret_files(assignment: Assignment, secrets: list[str]) -> None:
    resolved = {Path(file).resolve() for file in secrets} if assignment.given.paths else set()
    for name, path in assignment.given.paths.items():
        if path.resolve() in resolved:
            raise InputError(
                f"{name} holds a solution or a grader, so it cannot be among the `files` that are handed out."
            )


def _explain(error: Exception) -> str:
    """Describe an error, with the last line of the author's own code that it passed through."""
    if isinstance(error, GraderError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    ours = str(FRAMEWORK), str(Path(np.__file__).parent)
    frame = next((frame for frame in reversed(frames) if not frame.filename.startswith(ours)), frames[-1])
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}:{frame.lineno})"
