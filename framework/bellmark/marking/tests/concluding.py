"""Makes a result from the tests' verdicts. A student learns how many hidden tests failed, and nothing more of them."""

import hashlib
from collections.abc import Collection

from bellmark.exercise.suite import Exercise
from bellmark.intake.source import FileOutline
from bellmark.intake.submission import Submission
from bellmark.marking import feedback
from bellmark.marking.conclude import give_partial_marks, result_of
from bellmark.marking.result import ExerciseResult
from bellmark.marking.tests.locating import locate_modules
from bellmark.marking.verdict import Verdict
from bellmark.text import counted, listed

MOST_NAMED, MOST_SHOWN_TO_STAFF = 8, 10


def conclude_tests(exercise: Exercise, submission: Submission, public: Verdict, hidden: Verdict) -> ExerciseResult:
    if not exercise.public and not exercise.hidden:
        text = f"{exercise.name} has only hidden tests, so whether it is right shows only when it is graded."
        return ExerciseResult(exercise.name, "unchecked", 0.0, 0.0, feedback=text)
    failed = public.failed_groups | hidden.failed_groups
    if not failed:
        return result_of(exercise, "passed")
    if not submission.is_reference and _is_unstarted(exercise, submission, failed):
        return result_of(exercise, "not_started", f"Not started: the code for {exercise.name} is as it was handed out.")
    result = result_of(exercise, "failed")
    if public.failures:
        _show_failure(exercise, submission, public, result)
    if public.accidents:
        _show_accident(public, result)
    elif hidden.accidents and not public.failures:
        result.status = hidden.accidents[0][2].status
    result.feedback = feedback.paragraphs(result.feedback, _hidden_failures(exercise, public, hidden))
    if submission.is_reference:
        result.feedback = feedback.paragraphs(result.feedback, *_other_explanations(public, hidden))
    give_partial_marks(exercise, result, failed)
    return result


def _hidden_failures(exercise: Exercise, public: Verdict, hidden: Verdict) -> str | None:
    count = len(hidden.failed_groups - public.failed_groups)
    if not count:
        return None
    tests = counted(count, "hidden test")
    if public.failed_groups:
        return f"It also fails {tests}."
    return f"It passes the public tests, but fails {tests}." if exercise.public else f"It fails {tests}."


def _other_explanations(public: Verdict, hidden: Verdict) -> list[str]:
    """Explain the failures after the first public one. Hidden tests are among them, so this is for the staff alone."""
    explanations = [
        f"{verdict.cases[i].args['test']}:\n{verdict.outcomes[i].value}"
        for verdict in (public, hidden)
        for i in verdict.failures
    ]
    already_shown = 1 if public.failures else 0
    return explanations[already_shown:MOST_SHOWN_TO_STAFF]


def _show_failure(exercise: Exercise, submission: Submission, verdict: Verdict, result: ExerciseResult) -> None:
    shown = next(iter(verdict.failures))
    outcome, result.case = verdict.outcomes[shown], verdict.positions[shown]
    groups = list(dict.fromkeys(verdict.cases[i].group for i in verdict.failures))
    count = f"It fails {len(verdict.failures)} of {counted(len(exercise.public), 'public test')}"
    summary = f"{count}: {listed(groups, most=MOST_NAMED)}." + (" The first:" if len(groups) > 1 else "")
    own_lines = None
    if outcome.raised and (frames := feedback.own_frames(submission, outcome.raised)):
        result.status = "out_of_memory" if "MemoryError" in outcome.raised.kinds else "crashed"
        result.file, result.line = frames[-1].file, frames[-1].line
        own_lines = f"In your code:\n{feedback.exception(submission, outcome.raised)}"
    result.feedback = feedback.paragraphs(summary, outcome.value, own_lines)
    result.behaviour = hashlib.sha256(repr(groups).encode()).hexdigest()[:12]


def _show_accident(verdict: Verdict, result: ExerciseResult) -> None:
    result.case, case, accident = verdict.accidents[0]
    result.status, result.file, result.line = accident.status, None, None
    others = [case.group for _, case, _ in verdict.accidents[1:]]
    text = f"In the test {case.group}, your code {accident.what}."
    if others:
        text += f" It did not finish {listed(others, most=MOST_NAMED)} either."
    result.feedback = feedback.paragraphs(text, feedback.ADVICE.get(accident.status), result.feedback)


def _is_unstarted(exercise: Exercise, submission: Submission, failed: Collection[str]) -> bool:
    """Say whether the work is still the starter. That earns nothing, even if it passes a test by chance."""
    assert exercise.tests
    if exercise.tests.notebook:
        script = submission.files[submission.home(exercise)].decode(errors="replace")
        fails_all = len(failed) == len(exercise.groups)
        return fails_all and bool(exercise.unstarted) and all(f"\n{stub}\n" in script for stub in exercise.unstarted)
    failed_by_starter = {case.group for case in (*exercise.public, *exercise.hidden) if case.expected is False}
    if not failed_by_starter.issubset(failed):
        return False
    starter = {FileOutline(text).whole() for text in exercise.unstarted} - {()}
    files, _, paths = locate_modules(exercise, exercise.hidden_tests or exercise.tests, submission)
    # Where the starter has no code, any file may hold the student's start.
    modules = paths.values() if starter else [name for name in files if name.endswith(".py")]
    own = {FileOutline(files[path].decode(errors="replace")).whole() for path in modules if path in files} - {()}
    return own == starter
