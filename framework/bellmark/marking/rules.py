"""Holds a student's code to an exercise's rules. Code that breaks one earns nothing, whatever it answers."""

from bellmark.exercise.suite import Exercise, Suite
from bellmark.intake.submission import Submission
from bellmark.judges.rules import Violation, violations
from bellmark.marking import feedback
from bellmark.marking.conclude import result_of
from bellmark.marking.diagnose import BREAKS_A_RULE
from bellmark.marking.result import FAILURES, SETTLED, ExerciseResult
from bellmark.marking.runner import given_files

MOST_SHOWN = 5


def held_to_rules(suite: Suite, exercise: Exercise, submission: Submission, result: ExerciseResult) -> ExerciseResult:
    """Give the result as it is, or one with the rules that are broken and their lines."""
    has_run = result.status in (*SETTLED, *FAILURES)
    only_crashes = result.status == "crashed" and not result.score
    broken = broken_rules(suite, exercise, submission) if has_run and not only_crashes else []
    if not broken:
        return result
    places = [f"{submission.place(each.file, each.line)}: {each.message}" for each in broken[:MOST_SHOWN]]
    other_faults = result.feedback if result.status in FAILURES else None
    text = feedback.paragraphs(BREAKS_A_RULE.advice, "\n".join(places), other_faults)
    ruled = result_of(exercise, "failed", text)
    ruled.mistake, ruled.case = BREAKS_A_RULE.name, result.case
    ruled.file, ruled.line = broken[0].file, broken[0].line
    return ruled


def broken_rules(suite: Suite, exercise: Exercise, submission: Submission) -> list[Violation]:
    name = None if exercise.observed.form == "program" else exercise.name
    given, stub = given_files(suite, submission), suite.stubs.get(exercise.file, "")
    return violations(exercise.rules, submission.files, submission.home(exercise), name, given, stub)
