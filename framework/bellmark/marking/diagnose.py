"""Names a student's mistake from how their code behaved on the public cases. A wrong name is worse than none."""

import itertools
import math
import re
from collections import Counter
from enum import IntEnum
from typing import Any

import numpy as np
from msgspec.structs import replace

from bellmark.cases.case import Case, Outcome
from bellmark.exercise.suite import Exercise, KnownMistake
from bellmark.judges.draws import Unlikely, surprising
from bellmark.marking.verdict import Changed, Crashed, Verdict, failures, with_step_crash
from bellmark.values.compare import is_unchanged, matches
from bellmark.values.kinds.objects import Opaque
from bellmark.values.kinds.printouts import Printout
from bellmark.values.wrong import Wrong

RETURNS_NOTHING = KnownMistake(
    "returns-nothing", "The function returns None. Printing or storing a result does not hand it back: use `return`."
)
RETURNS_NONE = KnownMistake(
    "returns-none",
    "The function returns None every time, though it has a `return`. Check that this is reached, and what it is "
    "given: `print`, and methods that change a list in place, such as `sort` and `append`, give None.",
)
CHANGES_ARGUMENTS = KnownMistake(
    "changes-arguments",
    "A function must leave its arguments unchanged, since the caller goes on using them. "
    "Assigning to an entry, `+=` on an array and methods such as `remove` all change the original: work on a copy.",
)
KEEPS_STATE = KnownMistake(
    "keeps-state",
    "An answer must not depend on earlier calls, but this one does: the failing call is right when it is made first. "
    "Look for a global, a cache or a mutable default argument. The caller may change an array in place between calls.",
)
ARRAY_AS_CONDITION = KnownMistake(
    "array-as-condition",
    "An array stands where one truth value is needed, as in `if array:` or `max(a, b)` of arrays. "
    "Ask what you mean: its `len`, `.any()`, `.all()`, or one entry.",
    symptom="ValueError: The truth value of an (empty )?array",
)
NOT_IN_PLACE = KnownMistake(
    "not-in-place",
    "The task is to change the argument itself, but it is the same after the call as before. "
    "Returning a new value, or assigning one to the parameter's name, leaves the caller's as it was.",
)
PRINTS_NOTHING = KnownMistake(
    "prints-nothing", "The task is to print, but nothing is printed. Returning is not printing."
)
BREAKS_A_RULE = KnownMistake("breaks-a-rule", "The code breaks a rule of the task, so it earns no points.")
GENERAL = [
    RETURNS_NOTHING,
    RETURNS_NONE,
    CHANGES_ARGUMENTS,
    KEEPS_STATE,
    ARRAY_AS_CONDITION,
    NOT_IN_PLACE,
    PRINTS_NOTHING,
    BREAKS_A_RULE,
]
# A mistake that fits only mostly must explain this many wrong answers, and this many for each that it does not explain.
LEAST_EXPLAINED = 5
# A random mistake is tried only if at least this share of the cases gave an answer.
LEAST_ANSWERED = 0.75
# These traits hold for any ordinary input, so they tell a student nothing.
COMMONPLACE_TRAITS = ("is not empty", "has more than one item")
# The exceptions that Python raises where NumPy gives NaN, as for 0 / 0.
NAN_ERRORS = ("ZeroDivisionError", "FloatingPointError")
# The chance of not recognising a random mistake. A smaller one would let mistakes fit that were not made.
RIVAL_LEVEL = 1e-2


class Fit(IntEnum):
    """How well a known mistake explains the student's results, from worst to best."""

    NONE = 0
    # It gives the student's answers on most cases.
    MOSTLY = 1
    # Its symptom shows in the random draws as a whole.
    SYMPTOM_IN_DRAWS = 2
    # Its symptom shows in one answer.
    SYMPTOM_IN_ANSWER = 3
    # It gives the student's answer on every case.
    EXACT = 4
    # Its symptom is the exception that the student's code raised.
    SYMPTOM_IN_EXCEPTION = 5


def diagnose(exercise: Exercise, verdict: Verdict) -> list[KnownMistake]:
    """Give the mistakes that fit best, one for each name, or none."""
    if general := _gives_no_answer(exercise, verdict):
        return [general]
    wrong = {i for i, failure in verdict.failures.items() if not isinstance(failure, Changed)}
    if not wrong:
        # This name is given only when all values are right, since it would hide the cause of wrong ones.
        return [CHANGES_ARGUMENTS] if verdict.failures else []
    fits = [_fit(exercise, verdict, wrong, mistake) for mistake in exercise.mistakes]
    best = max(fits, default=Fit.NONE)
    if best is not Fit.NONE:
        by_name = {mistake.name: mistake for mistake, fit in zip(exercise.mistakes, fits) if fit is best}
        return list(by_name.values())
    return [ARRAY_AS_CONDITION] if _fit(exercise, verdict, wrong, ARRAY_AS_CONDITION) else []


def common_trait(verdict: Verdict) -> str | None:
    """Give a trait of the input that all failing cases have and nearly all passing ones lack, if there is one."""
    failing = [verdict.cases[i] for i in verdict.certain]
    passing_count = len(verdict.cases) - len(failing)
    has_uncertain_failures = len(failing) < len(verdict.failures)
    if len(failing) < 2 or not passing_count or has_uncertain_failures:
        return None
    shared = [trait for trait in failing[0].traits if all(trait in case.traits for case in failing)]
    telling = [trait for trait in shared if not trait.endswith(COMMONPLACE_TRAITS)]
    if not telling:
        return None
    cases_with = Counter(trait for case in verdict.cases for trait in case.traits)
    rarest = min(telling, key=lambda trait: cases_with[trait])
    passing_with_it = cases_with[rarest] - len(failing)
    return rarest if passing_with_it <= min(len(failing), passing_count / 3) else None


def _gives_no_answer(exercise: Exercise, verdict: Verdict) -> KnownMistake | None:
    """Name the mistake of never returning, printing or changing what the task asks for."""
    observed, outcomes = exercise.observed, verdict.outcomes
    if verdict.accidents or any(outcome.raised for outcome in outcomes):
        return None
    if observed.result and all(outcome.value is None for outcome in outcomes):
        return RETURNS_NOTHING
    if all(isinstance(outcome.value, Printout) and not outcome.value.pieces for outcome in outcomes):
        return PRINTS_NOTHING if observed.output and observed.form == "function" else None
    if len(observed.arguments) == 1 and not observed.result:
        (name,) = observed.arguments
        pairs = zip(verdict.cases, outcomes)
        if all(name in case.args and is_unchanged(case.args[name], outcome.value) for case, outcome in pairs):
            return NOT_IN_PLACE
    return None


def _fit(exercise: Exercise, verdict: Verdict, wrong: set[int], mistake: KnownMistake) -> Fit:
    """Say how well a mistake fits. `wrong` holds the positions of the cases whose answers are wrong."""
    if mistake.symptom:
        fits = (_fit_of_symptom(failure, mistake.symptom) for failure in verdict.failures.values())
        return max(fits, default=Fit.NONE)
    if mistake.outcomes is not None:
        return _fit_of_answers(exercise, verdict, wrong, [mistake.outcomes[i] for i in verdict.positions])
    return Fit.EXACT if _passes_as_rival(exercise, verdict, wrong, mistake) else Fit.NONE


def _fit_of_symptom(failure: Wrong, symptom: str) -> Fit:
    """Look for a symptom in one failure. For a crash, the symptom is a pattern for the start of the exception."""
    if isinstance(failure, Crashed):
        return Fit.SYMPTOM_IN_EXCEPTION if re.match(symptom, failure.symptom or "", re.IGNORECASE) else Fit.NONE
    if failure.symptom != symptom:
        return Fit.NONE
    return Fit.SYMPTOM_IN_DRAWS if isinstance(failure, Unlikely) else Fit.SYMPTOM_IN_ANSWER


def _passes_as_rival(exercise: Exercise, verdict: Verdict, wrong: set[int], mistake: KnownMistake) -> bool:
    """Say whether the student's answers would pass if the judge expected the mistake's answers instead."""
    assert mistake.expected is not None
    # A mistaken rule can lead into a dead end, such as 0 / 0, so a few crashes are left aside.
    answered = [i for i, outcome in enumerate(verdict.outcomes) if not outcome.raised]
    if len(answered) < LEAST_ANSWERED * len(verdict.cases) or wrong.isdisjoint(answered):
        return False
    if mistake.surprises and sum(map(surprising, verdict.draws)) < mistake.surprises:
        return False
    kept = [i for i in answered if not verdict.cases[i].raises]
    # Group by group, since most mistakes are ruled out by the first.
    for group in exercise.groups:
        members = [i for i in kept if verdict.cases[i].group == group]
        cases = [replace(verdict.cases[i], expected=mistake.expected[verdict.positions[i]]) for i in members]
        rival = Verdict(cases, [verdict.outcomes[i] for i in members])
        if not all(isinstance(failure, Changed) for _, failure in failures(exercise, rival, RIVAL_LEVEL)):
            return False
    return True


def _fit_of_answers(exercise: Exercise, verdict: Verdict, wrong: set[int], outcomes: list[Outcome]) -> Fit:
    """Compare the student's outcomes with `outcomes`, which the mistake gave on the same cases."""
    explained = 0  # wrong values that the mistake gives too
    unexplained = 0  # wrong values where the mistake gives another value
    edge_cases = 0  # differences in which an exception or a NaN takes part
    for i, (case, students, mistaken) in enumerate(zip(verdict.cases, verdict.outcomes, outcomes)):
        mistaken = with_step_crash(case, mistaken)
        if _behave_alike(students, mistaken, case, exercise):
            if i in wrong and not case.raises and _is_value(mistaken):
                explained += 1
        elif case.raises or not _is_value(mistaken) or not _is_value(students):
            edge_cases += 1
        elif i not in wrong:
            return Fit.NONE  # the student is right where the mistake is wrong
        else:
            unexplained += 1
            if unexplained * LEAST_EXPLAINED > len(wrong):
                return Fit.NONE
    if not unexplained and not edge_cases:
        # Crashing on every case looks the same whatever the cause.
        return Fit.NONE if all(outcome.raised for outcome in verdict.outcomes) else Fit.EXACT
    explains_enough = explained >= LEAST_EXPLAINED * max(unexplained, 1)
    has_few_edge_cases = edge_cases < len(outcomes) / 2
    return Fit.MOSTLY if explains_enough and has_few_edge_cases else Fit.NONE


def _behave_alike(one: Outcome, other: Outcome, case: Case, exercise: Exercise) -> bool:
    """Say whether two outcomes of a case show the same behaviour."""
    if one.raised and other.raised:
        if case.raises:
            return (case.raises in one.raised.kinds) == (case.raises in other.raised.kinds)
        kinds = {one.raised.kind, other.raised.kind}
        return len(kinds) == 1 or kinds.issubset(NAN_ERRORS)
    if case.raises:
        return not one.raised and not other.raised
    if not _is_value(one) or not _is_value(other):
        return _is_nan(one) and _is_nan(other)
    same_steps_raise = [i for i, _ in one.raising_steps] == [i for i, _ in other.raising_steps]
    return same_steps_raise and matches(one.value, other.value, exercise.tolerance, exercise.judge.exact_type)


def _is_value(outcome: Outcome) -> bool:
    """Say whether an outcome is a value that can be compared: no exception, no NaN, and data."""
    return not outcome.raised and not _has_nan(outcome.value) and not isinstance(outcome.value, Opaque)


def _is_nan(outcome: Outcome) -> bool:
    """Say whether an outcome holds NaN, or is an exception that stands for it."""
    return outcome.raised.kind in NAN_ERRORS if outcome.raised else _has_nan(outcome.value)


def _has_nan(value: Any) -> bool:
    """Look for NaN in a value's first few hundred parts only, so that a vast answer costs no more than a right one."""
    parts = [value]
    for part in itertools.islice(parts, 300):
        if isinstance(part, list | tuple | dict):
            parts += itertools.islice(part.values() if isinstance(part, dict) else part, 100)
        elif _is_or_holds_nan(part):
            return True
    return False


def _is_or_holds_nan(part: Any) -> bool:
    if isinstance(part, float):
        return math.isnan(part)
    return isinstance(part, np.ndarray) and part.dtype.kind == "f" and bool(np.isnan(part).any())
