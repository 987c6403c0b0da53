"""Judges one phase of an exercise, public or hidden, by the rules that hold for every exercise."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from bellmark.cases.case import Case, Outcome, Raised
from bellmark.exercise.suite import Exercise
from bellmark.judges.draws import Draws, Unlikely, examine
from bellmark.judges.values import Close, has_a_result_for_each_step
from bellmark.sandbox.session import Accident
from bellmark.values.show import source
from bellmark.values.wrong import Wrong

# The chance that right code fails an exercise. It is shared evenly by the two phases and the groups.
FALSE_FAILURE = 1e-6
SHARES = "The values are right, but a part of the result is the very object of an argument, or of another part."


class Crashed(Wrong):
    """An exception that the task did not ask for."""


class Changed(Wrong):
    """The answer is right, but an argument was changed."""


@dataclass(eq=False)
class Verdict:
    """What the judge made of one phase, public or hidden."""

    # The cases that were answered.
    cases: Sequence[Case]
    outcomes: Sequence[Outcome]
    # By position. A group whose draws are wrong as a whole is listed under the case that shows it best.
    failures: dict[int, Wrong] = field(default_factory=dict)
    draws: list[Draws] = field(default_factory=list)
    # Where each of these cases lies among all of the phase's.
    positions: Sequence[int] = ()
    # The accidents that cost a group each: the position among all cases, the case, and what happened.
    accidents: list[tuple[int, Case, Accident]] = field(default_factory=list)

    @property
    def failed_groups(self) -> set[str]:
        return {self.cases[i].group for i in self.failures} | {case.group for _, case, _ in self.accidents}

    @property
    def certain(self) -> list[int]:
        """The positions of the cases that are wrong by themselves, and not only as part of unlikely draws."""
        return [i for i, wrong in self.failures.items() if not isinstance(wrong, Unlikely) or wrong.certain]

    @property
    def crashes(self) -> list[Raised]:
        """The exceptions that cost cases."""
        raised = (self.outcomes[i].raised for i, wrong in self.failures.items() if isinstance(wrong, Crashed))
        return [each for each in raised if each]


def judge(exercise: Exercise, cases: Sequence[Case], outcomes: Sequence[Outcome]) -> Verdict:
    """Judge a phase in which every case was answered."""
    return judge_some(exercise, cases, dict(enumerate(outcomes)), {})


def judge_some(
    exercise: Exercise, cases: Sequence[Case], outcomes: Mapping[int, Outcome], accidents: Mapping[int, Accident]
) -> Verdict:
    """Judge the outcomes that there are. They and the accidents are given by their cases' positions."""
    positions = sorted(outcomes)
    answered = [cases[i] for i in positions]
    verdict = Verdict(answered, [with_step_crash(cases[i], outcomes[i]) for i in positions], positions=positions)
    verdict.accidents = [(i, cases[i], accident) for i, accident in accidents.items()]
    verdict.failures = dict(failures(exercise, verdict))
    return verdict


def with_step_crash(case: Case, outcome: Outcome) -> Outcome:
    """If a step raised an exception that was not asked for, return the outcome as a crash of the whole case."""
    if not outcome.raising_steps or outcome.raised:
        return outcome
    asked = {position: name for position, name, _ in case.raising_steps}
    crashes = (raised for position, raised in outcome.raising_steps if asked.get(position) not in raised.kinds)
    return replace(outcome, raised=next(crashes, None))


def failures(exercise: Exercise, verdict: Verdict, level: float = FALSE_FAILURE) -> Iterator[tuple[int, Wrong]]:
    """Give the failures one at a time, for a caller who needs only the first. Adds the cases' draws to `verdict`."""
    draws: dict[str, dict[int, Draws]] = {}
    for i, (case, outcome) in enumerate(zip(verdict.cases, verdict.outcomes, strict=True)):
        try:
            if case.raising_steps or outcome.raising_steps:
                _check_steps(exercise, case, outcome)
            if case.raises or outcome.raised:
                _check_exception("It", case.raises, case.message, outcome.raised, outcome.value)
                if case.expected is not None:
                    exercise.assess(case, outcome)
            elif drawn := exercise.assess(case, outcome):
                verdict.draws.append(drawn)
                draws.setdefault(case.group, {})[i] = drawn
            if outcome.shares:
                raise Wrong(SHARES)
            if outcome.changed:
                raise Changed("The answer to this call is right, but an argument was changed.")
        except Wrong as wrong:
            yield i, wrong
    for group in draws.values():
        try:
            examine(list(group.values()), level / 2 / len(exercise.groups))
        except Unlikely as unlikely:
            culprit = list(group)[unlikely.culprit]
            if verdict.outcomes[culprit].aliased:
                unlikely.symptom = "aliased"
            yield culprit, unlikely


def _check_steps(exercise: Exercise, case: Case, outcome: Outcome) -> None:
    """Raise Wrong unless each step raised what the reference's does, and nothing else."""
    if not case.call.steps or (outcome.raised and not outcome.raising_steps):
        return
    asked = {position: (name, message) for position, name, message in case.raising_steps}
    raised = dict(outcome.raising_steps)
    results = outcome.value if type(outcome.value) is list else []
    for position in sorted(i for i in asked.keys() | raised.keys() if 0 <= i < len(case.call.steps)):
        name, message = asked.get(position, (None, None))
        result = results[position] if position < len(results) else None
        try:
            _check_exception(f"Step {position + 1}", name, message, raised.get(position), result)
        except Wrong as wrong:
            # A wrong result before it comes first.
            if isinstance(exercise.judge, Close) and has_a_result_for_each_step(case):
                exercise.judge.assess_steps(case, results[:position])
            wrong.step = position
            raise


def _check_exception(who: str, name: str | None, message: str | None, raised: Raised | None, result: object) -> None:
    """Raise Wrong unless the exception `name` was raised, with `message` if that is given."""
    if not raised:
        instead = "raised nothing" if result is None else f"returned {source(result, 80)}"
        raise Wrong(f"{who} should raise {name}, but {instead}.")
    if not name:
        raise Crashed(f"{who} raised {raised.kind[:80]}.", symptom=f"{raised.kind}: {raised.message}")
    if name not in raised.kinds:
        raise Crashed(f"{who} should raise {name}, but raised {raised.kind[:80]}.")
    if message is not None and raised.message.rstrip() != message.rstrip():
        # A KeyError's message has its quotes already.
        theirs, ours = (text[:200] if name == "KeyError" else source(text, 200) for text in (raised.message, message))
        raise Wrong(f"{who} raised {name} with the message {theirs}, not {ours}.")
