"""Refuses an exercise if a test gives one verdict in plain Python and another across the boundary."""

from collections.abc import Iterator, Mapping

from bellmark.exercise.suite import Exercise
from bellmark.exercise.tested import TestedExercise, refusal
from bellmark.marking.pool import Work
from bellmark.marking.result import ExerciseResult

SOLUTION, STARTER = "solution", "starter"
ACROSS = "with the code on the other side of the sandbox"


def trials(definitions: Mapping[str, TestedExercise]) -> Iterator[Work[str]]:
    """Give each solution and each starter as work to mark. The questions of one notebook are marked together."""
    for whose in SOLUTION, STARTER:
        works: dict[str, Work[str]] = {}
        for name, definition in definitions.items():
            submission = definition.work(solved=whose == SOLUTION)
            works.setdefault(submission.digest(), Work(whose, submission, [])).names.append(name)
        yield from works.values()


def compare(exercise: Exercise, whose: str, result: ExerciseResult) -> None:
    """Set the exercise's `error` if the result of its solution or its starter is not as it was in plain Python."""
    if exercise.error or result.status == "unchecked":
        return
    if result.groups:
        exercise.error = _refusal(exercise, whose, result)
    elif whose == SOLUTION:
        exercise.error = f"its solution could not be marked ({result.state})"
    if exercise.error and result.package:
        exercise.error += f". It imports {result.package}: add that to the assignment's `packages`"
    elif exercise.error and result.status in ("timed_out", "out_of_memory"):
        exercise.error += ". Raise the assignment's `limits`"


def _refusal(exercise: Exercise, whose: str, result: ExerciseResult) -> str | None:
    """Name the public tests whose verdicts differ or, if there is none, count the hidden ones."""
    for cases, hidden in (exercise.public, False), (exercise.hidden, True):
        faults = {}
        for case in (case for case in cases if case.group in result.groups):
            if fault := _fault(exercise, case.group, whose, result.groups[case.group]):
                faults[case.args["test"]] = fault
        if faults:
            last = next(reversed(faults))
            faults[last] += f":\n{result.feedback}"
            return refusal(exercise.name, faults, hidden)
    return None


def _fault(exercise: Exercise, group: str, whose: str, passes: bool) -> str | None:
    """Say how a group's verdict across the boundary, `passes`, differs from its verdict in plain Python."""
    if whose == SOLUTION:
        return None if passes else f"passes with the solution in plain Python, but not {ACROSS}"
    plain_verdicts = {case.expected for case in (*exercise.public, *exercise.hidden) if case.group == group}
    if passes and False in plain_verdicts:
        return f"fails with the starter in plain Python, but passes {ACROSS}"
    if not passes and plain_verdicts == {True}:
        return f"passes with the starter in plain Python, but not {ACROSS}"
    return None
