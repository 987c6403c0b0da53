"""Turns verdicts into a result: a status, a score and feedback."""

import ast
import math
import re
from collections.abc import Callable

from bellmark.exercise.suite import Exercise
from bellmark.intake.submission import Submission
from bellmark.marking import feedback
from bellmark.marking.diagnose import CHANGES_ARGUMENTS, KEEPS_STATE, RETURNS_NONE, RETURNS_NOTHING, diagnose
from bellmark.marking.doubts.causes import outline_of
from bellmark.marking.findings import findings_of
from bellmark.marking.result import UNMARKED, ExerciseResult, Status
from bellmark.marking.verdict import Changed, Crashed, Verdict
from bellmark.parsing import names
from bellmark.sandbox.protocol import Fault
from bellmark.sandbox.session import Accident
from bellmark.text import clean
from bellmark.values import wire


def result_of(exercise: Exercise, status: Status, text: str = "") -> ExerciseResult:
    """Make a result with all the points, with none of them, or with no number at all."""
    if status in UNMARKED:
        return ExerciseResult(exercise.name, status, None, exercise.points, feedback=clean(text))
    has_passed = status == "passed"
    score, groups = exercise.points if has_passed else 0.0, dict.fromkeys(exercise.groups, has_passed)
    return ExerciseResult(exercise.name, status, score, exercise.points, feedback=clean(text), groups=groups)


def grader_error(exercise: Exercise, cause: object) -> ExerciseResult:
    text = f"The grader of {exercise.name} failed, which is no fault of yours and gives no mark. Tell the staff"
    return result_of(exercise, "grader_error", f"{text}: {cause}")


def without_running(exercise: Exercise, submission: Submission) -> ExerciseResult | None:
    """Return the result if it is known without running any code, and otherwise None."""
    if exercise.error:
        return grader_error(exercise, exercise.error)
    if exercise.name in submission.doubts:
        return result_of(exercise, "needs_review", submission.doubts[exercise.name])
    if submission.home(exercise) not in submission.files:
        return result_of(exercise, "missing", f"There is no {exercise.file}, where {exercise.name} belongs.")
    return None


def not_loaded(exercise: Exercise, submission: Submission, accident: Accident | None) -> ExerciseResult:
    """Give the result for a file that ended its child, or that lacks the exercise."""
    if accident:
        return result_of(exercise, accident.status, feedback.accident(exercise, accident, None))
    return result_of(exercise, "missing", f"{submission.home(exercise)} does not define {exercise.name}.")


def conclude(
    exercise: Exercise,
    submission: Submission,
    public: Verdict,
    hidden: Verdict | None = None,
    keeps_state: Callable[[Verdict], bool] = lambda verdict: False,
) -> ExerciseResult:
    """Make the result of an exercise whose cases have run. `keeps_state` is asked if no known mistake fits."""
    hidden = hidden or Verdict([], [])
    if not exercise.public and not exercise.hidden:
        return _unchecked(exercise, submission)
    failed = public.failed_groups | hidden.failed_groups
    if not failed:
        return result_of(exercise, "passed")
    if _is_unstarted(public if exercise.public else hidden):
        return result_of(exercise, "not_started", feedback.not_started(exercise))
    if _is_empty(exercise, submission, public):
        return result_of(exercise, "not_started", feedback.not_started(exercise, is_empty=True))

    if public.failed_groups:
        result = _public_failure(exercise, submission, public, keeps_state)
    else:
        result = _hidden_failure(exercise, hidden)
    if hidden.failed_groups - public.failed_groups:
        more = feedback.hidden_failure(exercise, hidden, alone=not public.failed_groups)
        result.feedback = feedback.paragraphs(result.feedback, more)
    if not _is_constant(public, hidden):
        give_partial_marks(exercise, result, failed)
    return result


def give_partial_marks(exercise: Exercise, result: ExerciseResult, failed: set[str]) -> None:
    result.groups = {group: group not in failed for group in exercise.groups}
    # The public tests of a question may all be worth nothing.
    weights = exercise.groups if any(exercise.groups.values()) else dict.fromkeys(exercise.groups, 1)
    share = sum(weights[group] for group in weights if group not in failed) / sum(weights.values())
    # Rounded down, so that only a pass has full marks.
    result.score = math.floor(exercise.points * share * 100 + 1e-6) / 100


def placed(
    exercise: Exercise,
    submission: Submission,
    result: ExerciseResult,
    faults: list[Fault],
    skipped: dict[str, Accident],
) -> ExerciseResult:
    """Add the line to look at, and the lines that were skipped."""
    file = submission.home(exercise)
    if result.file is None and result.has_lost_marks:
        lines = _definitions(exercise, submission)
        if result.status == "not_started" and len(lines) > 1:
            result.feedback += " It is defined more than once, and the last definition counts."
        result.file, result.line = file, lines[-1] if lines else None
    untold = [fault for fault in faults if feedback.exception(submission, fault.raised) not in result.feedback]
    accidents = {place: accident for place, accident in skipped.items() if place.startswith(f"{file}:")}
    result.feedback = feedback.paragraphs(result.feedback, feedback.skipped(submission, untold, accidents))
    return result


def _definitions(exercise: Exercise, submission: Submission) -> list[int]:
    """Find the lines at which the exercise is defined, at the top level of its file."""
    kinds = ("assignment",) if exercise.observed.form == "variable" else ("def", "class")
    bindings = _bindings(exercise, submission)
    return [each.node.lineno for each in bindings if each.kind in kinds and each.node is each.statement]


def _bindings(exercise: Exercise, submission: Submission) -> list[names.Binding]:
    return outline_of(submission.files.get(submission.home(exercise), b"")).bindings.get(exercise.name, [])


def _unchecked(exercise: Exercise, submission: Submission) -> ExerciseResult:
    """Give the result where every case is hidden, and none is at hand. It counts towards no total."""
    code = submission.files[submission.home(exercise)].decode(errors="replace").split("\n")
    lines = _definitions(exercise, submission)
    if exercise.observed.form == "variable" and lines and re.search(r"= *\.\.\. *(#.*)?$", code[lines[-1] - 1]):
        return result_of(exercise, "not_started", feedback.not_started(exercise))
    text = f"{exercise.name} has only hidden cases, so whether it is right shows only when it is graded."
    return ExerciseResult(exercise.name, "unchecked", 0.0, 0.0, feedback=text)


def _is_unstarted(verdict: Verdict) -> bool:
    """Say whether every case raised NotImplementedError, as a stub does."""
    if verdict.accidents or not verdict.outcomes:
        return False
    return all(outcome.raised and "NotImplementedError" in outcome.raised.kinds for outcome in verdict.outcomes)


def _is_empty(exercise: Exercise, submission: Submission, verdict: Verdict) -> bool:
    """Say whether the function's body is only a `pass` or a bare `return`."""
    if verdict.accidents or any(outcome.raised for outcome in verdict.outcomes):
        return False
    definition = _definition(exercise, submission)
    return bool(definition and not definition.decorator_list and names.is_placeholder(definition))


def _definition(exercise: Exercise, submission: Submission) -> ast.FunctionDef | None:
    """Give the exercise's function, if the file defines it just once."""
    found = _bindings(exercise, submission)
    is_function = exercise.observed.form == "function" and len(found) == 1
    return found[0].node if is_function and isinstance(found[0].node, ast.FunctionDef) else None


def _has_a_return(definition: ast.FunctionDef | None) -> bool:
    return bool(definition and any(isinstance(node, ast.Return) and node.value for node in ast.walk(definition)))


def _public_failure(
    exercise: Exercise, submission: Submission, verdict: Verdict, keeps_state: Callable[[Verdict], bool]
) -> ExerciseResult:
    result = result_of(exercise, "failed")
    if verdict.failures:
        findings = findings_of(exercise, verdict)
        shown, mistakes = findings.example, findings.mistakes
        if mistakes == [RETURNS_NOTHING] and _has_a_return(_definition(exercise, submission)):
            mistakes = [RETURNS_NONE]
        if not mistakes and keeps_state(verdict):
            mistakes = [KEEPS_STATE]
        result.status, result.case = _status(verdict, shown), verdict.positions[shown]
        result.feedback = feedback.failure(exercise, submission, verdict, mistakes, shown)
        result.mistake = mistakes[0].name if len(mistakes) == 1 else None
        result.precondition, result.behaviour = findings.precondition, findings.behaviour
        if (raised := verdict.outcomes[shown].raised) and (frames := feedback.own_frames(submission, raised)):
            result.file, result.line = frames[-1].file, frames[-1].line
    if verdict.accidents:
        result.case, _, accident = verdict.accidents[0]
        result.status, result.file, result.line = accident.status, None, None
        result.feedback = feedback.paragraphs(feedback.accidents(exercise, verdict), result.feedback)
    return result


def _hidden_failure(exercise: Exercise, verdict: Verdict) -> ExerciseResult:
    if verdict.accidents:
        return result_of(exercise, verdict.accidents[0][2].status)
    result = result_of(exercise, _status(verdict, next(iter(verdict.failures))))
    # Where no case is public, the known mistakes were tried on the hidden ones. Their advice quotes none.
    mistakes = [] if exercise.public else diagnose(exercise, verdict)
    if len(mistakes) == 1:
        result.mistake, result.feedback = mistakes[0].name, mistakes[0].advice
    elif any(isinstance(failure, Changed) for failure in verdict.failures.values()):
        result.mistake, result.feedback = CHANGES_ARGUMENTS.name, CHANGES_ARGUMENTS.advice
    return result


def _status(verdict: Verdict, shown: int) -> Status:
    raised = verdict.outcomes[shown].raised
    if not raised or not isinstance(verdict.failures[shown], Crashed):
        return "failed"
    return "out_of_memory" if "MemoryError" in raised.kinds else "crashed"


def _is_constant(public: Verdict, hidden: Verdict) -> bool:
    """Say whether the code gave one answer or exception for everything. That may pass a group, but earns nothing."""
    if public.accidents or hidden.accidents:
        return False
    public_cases_show_it = len(public.outcomes) > 1 and public.failures
    outcomes = public.outcomes if public_cases_show_it else [*public.outcomes, *hidden.outcomes]
    answers = (outcome.raised.kind if outcome.raised else wire.encode(outcome.value) for outcome in outcomes)
    first = next(answers)
    return all(answer == first for answer in answers)
