"""Decides whether lost marks stand."""

from msgspec.structs import replace

from bellmark.marking import feedback
from bellmark.marking.doubts import environment, work
from bellmark.marking.doubts.evidence import Evidence
from bellmark.marking.result import UNMARKED, ExerciseResult


def reviewed(evidence: Evidence) -> ExerciseResult:
    """Give the result as it is or, if a person must decide, as `needs_review` with no score."""
    result = evidence.result
    if result.status in UNMARKED:
        return result
    # If the staff's own solution fails their tests, that must show as a fault of the exercise, and never as a doubt.
    is_staffs_solution = evidence.exercise.tests and evidence.submission.is_reference
    reason = None if is_staffs_solution else environment.doubt(evidence) or work.doubt(evidence)
    if reason:
        return _for_review(result, reason)
    return replace(result, package=environment.forbidden_package(evidence))


def _for_review(result: ExerciseResult, reason: str) -> ExerciseResult:
    text = feedback.paragraphs(reason, result.feedback)
    return replace(result, status="needs_review", score=None, groups={}, mistake=None, behaviour=None, feedback=text)
