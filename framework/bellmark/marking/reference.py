"""The reference goes first: an exercise that its own solution cannot pass in the sandbox must mark nobody."""

import sys
import textwrap

from bellmark.errors import GraderError
from bellmark.exercise.assignment import Assignment
from bellmark.exercise.definition import Definition
from bellmark.exercise.suite import Exercise, Suite
from bellmark.exercise.tested import TestedExercise
from bellmark.intake.submission import Submission
from bellmark.marking.pool import Marker, Work, default_jobs, mark_all
from bellmark.marking.result import SETTLED, ExerciseResult
from bellmark.marking.tests import both_ways
from bellmark.sandbox.box import Sandbox
from bellmark.text import clean


def try_references(suite: Suite, assignment: Assignment, mark: Marker) -> None:
    """Mark each reference as a student's work is marked. Set the `error` of each exercise whose reference fails."""
    definitions = {task.name: task.definition for task in assignment.tasks}
    exercises = {exercise.name: exercise for exercise in suite.exercises if not exercise.error}
    tested = {
        name: each for name, each in definitions.items() if isinstance(each, TestedExercise) and name in exercises
    }
    for whose, result in mark(both_ways.trials(tested)) if tested else ():
        for each in result.exercises:
            both_ways.compare(exercises[each.name], whose, each)
    work = []
    for name, exercise in exercises.items():
        if name in tested:
            continue
        try:
            work.append(Work(name, reference_work(definitions[name]), [name]))
        except GraderError as error:
            exercise.error = str(error)
    for name, result in mark(iter(work)):
        if result.exercises[0].status not in SETTLED:
            _report(exercises[name], result.exercises[0])


def try_references_here(suite: Suite, assignment: Assignment) -> None:
    with Sandbox(suite.packages, assignment.secret_files) as sandbox:
        try_references(suite, assignment, lambda work: mark_all(suite, work, sandbox, default_jobs()))


def reference_work(definition: Definition, edit: str = "") -> Submission:
    return Submission("the reference", definition.reference_files(edit), is_reference=True)


def _report(exercise: Exercise, result: ExerciseResult) -> None:
    """Set the exercise's error. The feedback may quote the solution, so it goes only to the staff's terminal."""
    details = textwrap.indent(result.feedback, "    ")
    print(clean(f"The reference of {exercise.name} does not pass in the sandbox:\n{details}"), file=sys.stderr)
    exercise.error = f"its reference does not pass in the sandbox that students get ({result.state})"
    if result.package:
        exercise.error += f". It imports {result.package}: add that to the assignment's `packages`"
    elif result.status in ("timed_out", "out_of_memory"):
        exercise.error += ". Raise the assignment's `limits`"
    elif result.status == "failed":
        exercise.error += ". Its answers must not depend on earlier calls, the time, or the order of a set"
