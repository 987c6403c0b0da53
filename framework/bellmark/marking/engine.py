"""Marks one submission. Every command and platform comes through here.

There are three steps, and each takes only what the one before has left:

1. A quick trial runs all exercises in one child: every public case, then the hidden ones. It can only say "passed".
2. An exercise that gave a wrong answer is tried alone in a fresh child, in case another exercise's code was the cause.
3. What hung, crashed the child or did not load is run with care: statement by statement, and case by case.
"""

import functools
import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING

from bellmark.cases.case import Raised
from bellmark.exercise.suite import Exercise, Suite
from bellmark.intake.submission import Submission
from bellmark.marking import feedback
from bellmark.marking.conclude import conclude, grader_error, not_loaded, placed, result_of, without_running
from bellmark.marking.doubts.evidence import Evidence
from bellmark.marking.groups import GroupRunner, NotLoaded
from bellmark.marking.result import SETTLED, ExerciseResult, Result
from bellmark.marking.rules import held_to_rules
from bellmark.marking.runner import Runner
from bellmark.marking.shape import calls, loads_alike, may_draw_globally, may_keep_state
from bellmark.marking.tests.concluding import conclude_tests
from bellmark.marking.trial import quick_verdict
from bellmark.marking.verdict import Crashed, Verdict, judge, judge_some
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.session import Replies, Session
from bellmark.text import clean, listed

if TYPE_CHECKING:
    from bellmark.marking.tests.running import TestRunner

# How many failing cases must each pass alone to show that state is kept.
STATE_CHECKS = 4
# Of a phase that was not run.
NO_VERDICT = Verdict([], [])


def mark(suite: Suite, submission: Submission, sandbox: Sandbox) -> Result:
    marking = Marking(suite, submission, sandbox)
    marking.trial()
    return marking.finish()


def _can_be_tried(exercise: Exercise) -> bool:
    return bool(exercise.public or exercise.hidden) and not exercise.tests


def _can_fail_in_trial(exercise: Exercise) -> bool:
    """A program can only pass there, since a failure must be shown with a fresh child for each case."""
    return exercise.observed.form != "program"


def _is_all_lost(exercise: Exercise, public: Verdict) -> bool:
    return len(public.failed_groups) == len(exercise.groups)


def _may_be_of_haste(crash: Raised) -> bool:
    """Say whether a careful run might avoid a crash.

    It is better at loading a module that is imported inside a function, and it keeps no answers in the child's memory.
    """
    return "MemoryError" in crash.kinds or any(frame.function == "<module>" for frame in crash.frames)


def _given_modules_note(suite: Suite, public: Verdict) -> str | None:
    """Explain a missing name, which the student may have added to a module that was handed out."""
    modules = [name for name in suite.files if name.endswith(".py")]
    lacks_a_name = any(raised.kind in ("NameError", "ImportError", "AttributeError") for raised in public.crashes)
    if not (modules and lacks_a_name):
        return None
    return f"Note: the staff's {listed(modules, most=4)} is used, so anything that you added there is not."


class Marking:
    """The marking of one submission: call `trial`, and then `finish`."""

    def __init__(
        self,
        suite: Suite,
        submission: Submission,
        sandbox: Sandbox,
        on_result: Callable[[ExerciseResult], None] = lambda result: None,
    ) -> None:
        self._suite, self._sandbox, self._on_result = suite, sandbox, on_result
        self._runner = Runner(suite, submission, sandbox)
        self._submission = self._runner.own
        self._results: dict[str, ExerciseResult] = {}
        # Something ran out of time in the trial, so `finish` may take long.
        self.slow = False
        for exercise in suite.exercises:
            if result := without_running(exercise, self._submission):
                self._record(exercise, self._reviewed(exercise, result))

    def trial(self) -> None:
        """Settle all that can be settled quickly."""
        runnable = [exercise for exercise in self._pending() if _can_be_tried(exercise)]
        try:
            is_alone = len(runnable) == 1 and _can_fail_in_trial(runnable[0])
            suspects = runnable if is_alone else self._try_together(runnable)
            for exercise in filter(_can_fail_in_trial, suspects):
                self._try_alone(exercise)
            self.slow |= any(self._tests.is_slow(exercise) for exercise in self._pending() if exercise.tests)
        except Exception:  # a fault of ours shows again in the careful run, which knows the exercise
            return

    def results_so_far(self) -> list[ExerciseResult]:
        return list(self._results.values())

    def resume(self, results: list[ExerciseResult]) -> None:
        """Take the results of a trial that another Marking made, in place of making one."""
        self._results |= {result.name: result for result in results}

    def finish(self) -> Result:
        """Run with care whatever is not settled, and return the whole result."""
        for exercise in self._pending():
            try:
                self._record(exercise, self._run_with_care(exercise))
            except Exception as error:
                if self._sandbox.closed:
                    raise
                # Its text might quote a hidden case, so it goes to the terminal of whoever is grading.
                print(f"Grader error in {exercise.name}: {clean(traceback.format_exc(-3))}", file=sys.stderr)
                self._record(exercise, grader_error(exercise, type(error).__name__))
        for exercise in self._suite.exercises:
            self._point_to_foundations(exercise)
        results = [self._results[exercise.name] for exercise in self._suite.exercises]
        return Result.of(self._submission.student, results, list(map(clean, self._submission.notes)))

    def _try_together(self, exercises: list[Exercise]) -> list[Exercise]:
        """Record the exercises that pass, and return those that gave a wrong answer."""
        failed: list[Exercise] = []
        while exercises:
            exercises = self._try_in_one_child(exercises, failed)
        return failed

    def _try_in_one_child(self, exercises: list[Exercise], failed: list[Exercise]) -> list[Exercise]:
        """Add to `failed`, and return the exercises that were still in the running when the child was spoilt."""
        passing = list(exercises)
        with self._runner.child(*exercises) as child:
            # No hidden case is sent before all public ones have run, since what those print is shown.
            for hidden in False, True:
                for exercise in list(passing):
                    replies = self._quickly(child, exercise, hidden)
                    others = [other for other in passing if other is not exercise]
                    if replies.accident or replies.spoilt:
                        return others
                    verdict = quick_verdict(exercise, hidden, replies)
                    if not verdict:
                        passing = others
                    elif verdict.failures:
                        passing = others
                        failed.append(exercise)
                    elif hidden or not exercise.hidden:
                        passing = others
                        self._record(exercise, result_of(exercise, "passed"))
        return []

    def _try_alone(self, exercise: Exercise) -> None:
        """Try one exercise in a fresh child. If nothing goes wrong there, that proves a failure as well as a pass."""
        public: Verdict | None = NO_VERDICT
        hidden: Verdict | None = NO_VERDICT
        with self._runner.child(exercise) as child:
            if exercise.public:
                replies = self._quickly(child, exercise, hidden=False)
                public = quick_verdict(exercise, False, replies)
            if public and exercise.hidden and not _is_all_lost(exercise, public):
                replies = self._quickly(child, exercise, hidden=True)
                hidden = quick_verdict(exercise, True, replies)
        if not public or not hidden:
            return
        if not public.failures and not hidden.failures:
            self._record(exercise, result_of(exercise, "passed"))
        elif self._would_fail_alike_with_care(exercise, public, hidden):
            self._record(exercise, self._concluded(exercise, public, hidden, replies))

    def _would_fail_alike_with_care(self, exercise: Exercise, public: Verdict, hidden: Verdict) -> bool:
        if not loads_alike(self._submission) or any(map(_may_be_of_haste, public.crashes + hidden.crashes)):
            return False
        # A random exercise is seeded for each case in any run. A reference must pass however it is seeded.
        return exercise.is_random or self._submission.is_reference or not may_draw_globally(self._runner.with_given)

    def _quickly(self, child: Session, exercise: Exercise, hidden: bool) -> Replies:
        replies = self._runner.quickly(child, exercise, hidden)
        if replies.accident and replies.accident.status == "timed_out":
            self.slow = True
        return replies

    def _run_with_care(self, exercise: Exercise) -> ExerciseResult:
        """Run an exercise, and again without each top-level statement that ends the child."""
        while True:
            try:
                return self._concluded(exercise, *self._run_phases(exercise))
            except NotLoaded as failure:
                loading = failure.replies
            if not self._runner.skip_statement(loading):
                result = not_loaded(exercise, self._submission, loading.accident)
                result = placed(exercise, self._submission, result, loading.faults, self._runner.skipped)
                return self._reviewed(exercise, result, loading=loading)

    def _concluded(self, exercise: Exercise, public: Verdict, hidden: Verdict, loading: Replies) -> ExerciseResult:
        if exercise.tests:
            result = conclude_tests(exercise, self._submission, public, hidden)
            if exercise.tests.notebook and not result.has_lost_marks:  # what went wrong belongs to other questions
                return result
        else:
            keeps_state = functools.partial(self._keeps_state, exercise)
            result = conclude(exercise, self._submission, public, hidden, keeps_state)
        result = placed(exercise, self._submission, result, loading.faults, self._runner.skipped)
        result.feedback = feedback.paragraphs(result.feedback, _given_modules_note(self._suite, public))
        return self._reviewed(exercise, result, public, hidden, loading)

    def _run_phases(self, exercise: Exercise) -> tuple[Verdict, Verdict, Replies]:
        """Give the public and hidden verdicts, and the replies that tell how the file loaded."""
        with self._groups(exercise) as groups:
            answers = groups.run(exercise.public)
            public = judge_some(exercise, exercise.public, answers.outcomes, answers.accidents)
            # A group that has had an accident is not worth a second.
            stopped = {case.group for _, case, _ in public.accidents}
            answers = groups.run([] if _is_all_lost(exercise, public) else exercise.hidden, stopped)
        assert groups.first
        return public, judge_some(exercise, exercise.hidden, answers.outcomes, answers.accidents), groups.first

    def _groups(self, exercise: Exercise) -> GroupRunner:
        if exercise.tests:
            return self._tests.groups(exercise)
        start = functools.partial(self._runner.child, exercise)
        return GroupRunner(exercise, start, functools.partial(self._runner.carefully, exercise))

    @functools.cached_property
    def _tests(self) -> "TestRunner":
        from bellmark.marking.tests.running import TestRunner

        return TestRunner(self._suite, self._runner, self._sandbox)

    def _keeps_state(self, exercise: Exercise, verdict: Verdict) -> bool:
        """Say whether cases that failed among the others pass when each comes first."""
        if exercise.is_random:  # a second try could pass by luck, so only several crashes are evidence
            suspects = [i for i in verdict.certain if isinstance(verdict.failures[i], Crashed)][:STATE_CHECKS]
            has_evidence = len(suspects) == STATE_CHECKS
        else:
            suspects = verdict.certain[:STATE_CHECKS]
            has_evidence = bool(suspects)
        first_case_failed = 0 in suspects
        if not has_evidence or first_case_failed:
            return False
        if exercise.observed.form == "program" or not may_keep_state(self._submission):
            return False
        for case in (verdict.cases[i] for i in suspects):
            with self._runner.child(exercise) as child:
                replies = self._runner.carefully(exercise, child, [case], exercise.limits.seconds, None)
            if not replies.outcomes or judge(exercise, [case], replies.outcomes).failures:
                return False
        return True

    def _reviewed(
        self,
        exercise: Exercise,
        result: ExerciseResult,
        public: Verdict | None = None,
        hidden: Verdict | None = None,
        loading: Replies | None = None,
    ) -> ExerciseResult:
        """Return the result, or `needs_review` if the failure may not be the student's."""
        if result.status in SETTLED:
            return result
        # Right work never needs this, and a check starts sooner without it.
        from bellmark.marking.doubts.review import reviewed

        evidence = Evidence(
            exercise,
            self._runner.with_given,
            result,
            self._suite.packages,
            raised=public.crashes if public else (),
            hidden_raised=hidden.crashes if hidden else (),
            faults=loading.faults if loading else (),
            skipped=self._runner.skipped if loading else {},
        )
        return reviewed(evidence)

    def _point_to_foundations(self, exercise: Exercise) -> None:
        """If an exercise fails and so does one that it builds on, tell the student."""
        result = self._results[exercise.name]
        foundations = [self._results[name] for name in exercise.builds_on if name in self._results]
        failing = [other.name for other in foundations if other.has_lost_marks]
        if not failing or not result.has_lost_marks:
            return
        code = self._submission.files.get(self._submission.home(exercise), b"")
        if called := [name for name in failing if calls(code, name)]:
            advice = f"Fix {listed(called)} first: this exercise builds on that."
            result.feedback = feedback.paragraphs(advice, result.feedback)
        else:  # its failure cannot be the cause, so the exercise's own feedback comes first
            advice = f"It may help to finish {listed(failing)} first: this exercise builds on the same ideas."
            result.feedback = feedback.paragraphs(result.feedback, advice)

    def _pending(self) -> list[Exercise]:
        return [exercise for exercise in self._suite.exercises if exercise.name not in self._results]

    def _record(self, exercise: Exercise, result: ExerciseResult) -> None:
        if exercise.rules and not self._submission.is_reference:
            result = held_to_rules(self._suite, exercise, self._runner.with_given, result)
        self._results[result.name] = result
        self._on_result(result)
