"""Runs an exercise's generators, reference and known mistakes once, and stores the results as its cases."""

import contextlib
import hashlib
import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from bellmark.cases.call import Call, CallStep, Surroundings, call
from bellmark.cases.case import Case, Outcome, Raised
from bellmark.cases.observed import after_the_call, arguments_of
from bellmark.cases.source import case_source
from bellmark.cases.staff import perform_here, performing
from bellmark.errors import GraderError
from bellmark.exercise import observe
from bellmark.exercise.assignment import Assignment
from bellmark.exercise.definition import Definition
from bellmark.exercise.grader import Mistake, Source
from bellmark.exercise.sendable import Vetting, as_sent
from bellmark.exercise.suite import Exercise, KnownMistake
from bellmark.exercise.traits import traits_of
from bellmark.judges.alike import PILOT, Alike
from bellmark.judges.any_order import AnyOrder
from bellmark.judges.draws import examine
from bellmark.judges.values import Close
from bellmark.values import wire
from bellmark.values.compare import compare, is_unchanged
from bellmark.values.kinds.printouts import Printout
from bellmark.values.kinds.results import Build, Parts
from bellmark.values.live import Reviver
from bellmark.values.precision import tolerance_for
from bellmark.values.wrong import Tolerance, Wrong

EXAMPLE_TOLERANCE = Tolerance(relative=5e-4)
# A variable's value is its whole answer, so its one case is hidden.
THE_VALUE = Source("the value", lambda rng: [call()], hidden=True, public=False)


class Written(NamedTuple):
    """A call as a generator or an example gave it, and its group."""

    group: str
    call: Call


def derive(*parts: object) -> int:
    """Make a seed from which none of its parts can be worked out."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:16])


class CaseMaker:
    """Fills in an exercise's cases, and what follows from them."""

    def __init__(
        self, assignment: Assignment, definition: Definition, exercise: Exercise, stubs: dict[str, str]
    ) -> None:
        self._definition, self._exercise, self._grader = definition, exercise, definition.grader
        self._files = assignment.given.files
        self._vetting = Vetting(assignment, definition, stubs)
        if not self._grader.sources and definition.form != "variable":
            raise GraderError("its grader has no cases")
        self._sources = self._grader.sources or [THE_VALUE]

    def add_public(self, seed: int) -> None:
        """Make the public cases, and decide what is observed of every case."""
        exercise, grader = self._exercise, self._grader
        exercise.groups = exercise.groups or {THE_VALUE.group: 1.0}
        first_group = next(iter(exercise.groups))
        public = [Written(group or first_group, as_sent(each)) for each, _, group in grader.examples]
        public += self._generated(lambda source: source.public, seed, False)
        # Generators that are never public also help to decide what is observed. These calls of theirs are then dropped.
        written = public + self._generated(lambda source: not source.public, seed, None)
        if unmatched := set(exercise.groups) ^ {each.group for each in written}:
            raise GraderError(f"the group {unmatched.pop()!r} has no generated case")
        calls = self._bound(written, seed, hidden=False)
        outcomes = self._observe(calls)
        cases = self._cases(written, calls, outcomes)
        self._loosen_for_coarse_numbers(cases)
        self._check_reference(cases, outcomes, [gives for _, gives, _ in grader.examples])
        exercise.public = cases[: len(public)]
        for case in exercise.public:
            case.traits = traits_of(case, self._live(case.call) if grader.traits else {}, grader.traits)
        if exercise.public:
            self._add_mistakes(exercise.public)

    def add_hidden(self, secret: int) -> None:
        """Make the hidden cases, under what `add_public` decided."""
        exercise = self._exercise
        written = self._generated(lambda source: source.hidden, secret, True)
        calls = self._bound(written, secret, hidden=True)
        outcomes = self._run_reference(calls)
        # If the reference changes an argument in hidden cases only, a student may change it too.
        if changed := sorted({name for outcome in outcomes for name in outcome.changed}):
            exercise.observed = replace(exercise.observed, free=exercise.observed.free + changed)
        exercise.hidden = self._cases(written, calls, outcomes)
        self._check_reference(exercise.hidden, outcomes, [])
        if not exercise.public:
            self._add_mistakes(exercise.hidden)

    def _generated(self, is_wanted: Callable[[Source], bool], seed: int, salt: object) -> list[Written]:
        """Run the wanted generators. Under one seed, each `salt` gives other cases."""
        written = []
        for position, source in enumerate(self._sources):
            if is_wanted(source):
                rng = np.random.default_rng(derive(seed, salt, self._exercise.name, "cases", position))
                written += [Written(source.group, as_sent(each)) for each in source.generate(rng)]
        return written

    def _bound(self, written: list[Written], seed: int, hidden: bool) -> list[Call]:
        """Name each call's arguments as the stub does, give it a seed of its own, and check that it can be sent."""
        name, signature = self._exercise.name, self._definition.signature
        bound = [each.call.bound(signature, derive(seed, hidden, name, i) % 2**62) for i, each in enumerate(written)]
        for each in bound:
            self._vetting.arguments(each)
            if self._definition.form == "program":
                each.surroundings = each.surroundings or Surroundings()
        return bound

    def _observe(self, calls: list[Call]) -> list[Outcome]:
        """Decide what is observed, and give the reference's outcomes under that decision."""
        exercise, form = self._exercise, self._definition.form
        guess = observe.first_guess(form, self._grader)
        with performing(self._definition.reference, guess, self._files) as performer:
            performer.is_trial = True
            outcomes = [performer.run(self._for_reference(each)) for each in calls]
            guess.free = self._unwatchable(calls, performer.find_live)
        for each, outcome in zip(calls, outcomes):
            self._asked_for(outcome.raised, each)
            outcome.changed = [name for name in outcome.changed if name not in guess.free]
        trial = observe.Trial(calls, outcomes, performer)
        exercise.observed, undecided = observe.decide(form, self._grader, exercise.task, trial)
        exercise.observed.free = list(dict.fromkeys(exercise.observed.free + guess.free))
        exercise.questions = list(map(self._question_about, undecided))
        return outcomes if exercise.observed == guess else self._run_reference(calls)

    def _question_about(self, name: str) -> str:
        """Ask the author whether a student must change an argument, or a method's arguments, as the reference does."""
        what = arguments_of(CallStep(name)) if name in self._exercise.observed.methods else f"`{name}`"
        return (
            f"The reference of {self._exercise.name} returns a value and changes {what}. "
            f"Must a student change it too? Say must_change=[{name!r}] or may_change=[{name!r}]. "
            "Until then they may, but need not."
        )

    def _unwatchable(self, calls: list[Call], find: Callable[[str, str], Any]) -> list[str]:
        """Name the arguments that are built as objects of a library, in which a change need not be a fault."""
        recipes = {(name, arg.target): arg for each in calls for name, arg in each.args.items() if type(arg) is Build}
        names = []
        for (name, _), recipe in recipes.items():
            with contextlib.suppress(Exception):  # the reference has met the same fault, and it is reported from there
                made = None if recipe.is_rng else Reviver(find).whole(recipe)
                is_function_or_world = callable(made) or hasattr(made, "record")
                if not is_function_or_world and not self._vetting.is_watchable(made):
                    names.append(name)
        return list(dict.fromkeys(names))

    def _run_reference(self, calls: list[Call]) -> list[Outcome]:
        reference, observed = self._definition.reference, self._exercise.observed
        if observed.files or observed.methods:
            self._complete(calls)
        return perform_here(reference, list(map(self._for_reference, calls)), observed, self._files)

    def _for_reference(self, each: Call) -> Call:
        """Give the call that the reference makes for a case. For a sampled case, that is the judge's pilot sample."""
        return _independent(each, "pilot", PILOT) if self._is_sampled(each) else each

    def _complete(self, calls: list[Call]) -> None:
        """Try the calls, and note in each which files to read back, and which of its steps read attributes."""
        observed = self._exercise.observed
        with performing(self._definition.reference, observed, self._files) as performer:
            performer.is_trial = True
            trial = observe.Trial(calls, [performer.run(self._for_reference(each)) for each in calls], performer)
        for each, surroundings in zip(calls, list(observe.files_to_read(trial, self._files))):
            if observed.files:
                each.surroundings = surroundings
            each.steps = [replace(step, is_attribute=step.name in performer.attributes) for step in each.steps]

    def _cases(self, written: list[Written], calls: list[Call], outcomes: list[Outcome]) -> list[Case]:
        """Make the cases, and note in the exercise what the student's side needs for their values."""
        exercise = self._exercise
        cases = [self._case(group, each, outcome) for (group, _), each, outcome in zip(written, calls, outcomes)]
        exercise.modules = exercise.modules | self._vetting.modules
        exercise.libraries |= self._vetting.libraries
        exercise.kinds = list(dict.fromkeys(exercise.kinds + self._vetting.kinds))
        return cases

    def _case(self, group: str, each: Call, outcome: Outcome) -> Case:
        """Make a case of a call, from what the reference did with it."""
        judge, expect = self._exercise.judge, self._grader.expect
        each.room = _room(each, outcome, each.repeats / PILOT if self._is_sampled(each) else 1)
        case = Case(group, each, answer_name=self._exercise.observed.answer_name(each))
        if outcome.raised:
            case.raises, case.message = self._asked_for(outcome.raised, each), self._message(outcome.raised)
            case.expected = self._effects_before_raising(each, outcome)
            return case
        case.raising_steps = [
            (position, self._asked_for(raised, each), self._message(raised))
            for position, raised in outcome.raising_steps
        ]
        is_compared = type(judge) in (Close, AnyOrder) and not expect
        self._vetting.answer(outcome.value, is_compared, allows_nan=isinstance(judge, Close) and judge.equal_nan)
        if self._is_sampled(each):
            case.expected = Alike.summary(outcome.value, self._sample(each))
        else:
            case.expected = self._expected(expect, each, outcome.value) if expect else outcome.value
        return case

    def _is_sampled(self, each: Call) -> bool:
        return isinstance(self._exercise.judge, Alike) and each.repeats > 0

    def _sample(self, each: Call) -> list[Any]:
        """Draw the answers of the reference with which a student's are compared."""
        sample = _independent(each, "sample", Alike.sample_size(each.repeats))
        (outcome,) = perform_here(self._definition.reference, [sample], self._exercise.observed, self._files)
        if outcome.raised:
            raise GraderError(f"the reference sometimes raises {outcome.raised.kind}, on {self._shown(each)}")
        return list(outcome.value)

    def _effects_before_raising(self, each: Call, outcome: Outcome) -> Any:
        """Give the output, files and arguments to expect of a call that raises, or None to expect nothing of them.

        If the reference has already changed an argument when it raises, right code may have got less or more far.
        """
        observed = self._exercise.observed
        if type(self._exercise.judge) is not Close or self._grader.expect or outcome.value is None:
            return None
        parts = outcome.value if type(outcome.value) is Parts else {observed.answer_name(each): outcome.value}
        after = {name: parts.get(after_the_call(name)) for name in observed.arguments if name in each.args}
        return outcome.value if all(is_unchanged(each.args[name], value) for name, value in after.items()) else None

    def _asked_for(self, raised: Raised | None, each: Call) -> str:
        """Name the exception of the task that the reference raised. Any other is the grader's fault."""
        if not raised:
            return ""
        if self._definition.form == "variable":
            raise GraderError("its reference is None or `...`, as a stub is. Choose an answer that is a value")
        names = {kind.__name__ for kind in self._grader.raises}
        for kind in raised.kinds:
            if kind in names:
                return kind
        advice = f"If the task asks for that, say raises=[{raised.kind}]"
        raise GraderError(f"the reference raised {raised.kind}: {raised.message}, on {self._shown(each)}. {advice}")

    def _message(self, raised: Raised) -> str | None:
        return raised.message if self._grader.exact_message else None

    def _loosen_for_coarse_numbers(self, cases: list[Case]) -> None:
        """Widen the default tolerance for float32 and float16, in which the order of a sum changes more digits."""
        if self._exercise.tolerance == Tolerance():
            tolerance = tolerance_for([case.args for case in cases], [case.expected for case in cases])
            self._exercise.tolerance = tolerance
            vars(self._exercise).pop("judge", None)  # the cached judge has the old tolerance

    def _check_reference(self, cases: list[Case], outcomes: list[Outcome], gives: list[Any]) -> None:
        """Raise GraderError if the reference fails a case, or differs from what the first cases' examples `gives`."""
        draws = []
        for position, (case, outcome) in enumerate(zip(cases, outcomes)):
            try:
                if outcome.shares:
                    raise Wrong("its result shares an object with the arguments or with itself, so it is not `fresh`")
                if position < len(gives) and gives[position] is not None:
                    compare(outcome.value, _like(outcome.value, gives[position]), EXAMPLE_TOLERANCE)
                if case.raises or self._is_sampled(case.call):  # a sample is the reference's own answers
                    continue
                if drawn := self._exercise.assess(case, outcome):
                    draws.append(drawn)
            except Wrong as wrong:
                raise GraderError(f"the reference fails {self._shown(case.call)}: {wrong}") from wrong
        if draws:
            try:
                examine(draws, level=1e-9)
            except Wrong as wrong:
                raise GraderError(f"the reference's draws fail: {wrong}") from wrong

    def _add_mistakes(self, cases: list[Case]) -> None:
        calls = wire.encode([case.call for case in cases])
        known = [self._known(mistake, cases, calls) for mistake in self._grader.mistakes]
        self._exercise.mistake_data = wire.encode(known)

    def _known(self, mistake: Mistake, cases: list[Case], calls: bytes) -> KnownMistake:
        """Store what is needed to recognise a mistake. `calls` are encoded, so that each mistake gets fresh ones."""
        known = KnownMistake(mistake.name, mistake.advice, symptom=mistake.symptom, surprises=mistake.surprises)
        function = mistake.function(self._definition)
        if mistake.expect:
            known.expected = [None if c.raises else self._expected(mistake.expect, c.call, c.expected) for c in cases]
        elif not mistake.symptom:
            with performing(function, self._exercise.observed, self._files) as performer:
                known.outcomes = [
                    _bare(performer.perform(each)) for each in wire.decode(calls, list[Call], trusted=True)
                ]
        return known

    def _expected(self, expect: Callable[..., Any], each: Call, answer: Any) -> Any:
        """Call `expect` with the arguments by name or, if it takes *args or **kwargs, as the reference is called."""
        live = self._live(each)
        is_unpacked = (each.star or each.double_star) and _takes_any_number(expect)
        positional, keywords = each.unpacked(live) if is_unpacked else ([], live)
        with np.errstate(all="ignore"):
            return _like(answer, wire.copied(expect(*positional, **keywords)))

    def _live(self, each: Call) -> dict[str, Any]:
        """Give the arguments as the staff's functions get them. A recipe stays a recipe."""
        if each.is_plain:
            return each.args
        revive = Reviver(lambda module, name: Build(f"{module}:{name}", None, {}).make())
        args: Mapping[str, Any] = wire.copied(each.args)
        return {name: value if type(value) is Build else revive.whole(value) for name, value in args.items()}

    def _shown(self, each: Call) -> str:
        return case_source(self._definition.form, self._exercise.name, self._exercise.file, each, 300)


def _takes_any_number(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) for parameter in parameters)


def _like(answer: Any, expected: Any) -> Any:
    """Turn an author's expected text into a printout, if the answer is one."""
    return Printout(expected) if isinstance(answer, Printout) and isinstance(expected, str) else expected


def _bare(outcome: Outcome) -> Outcome:
    """Drop the text of exceptions, which could quote the grader's source."""
    steps = [(position, Raised(raised.kinds, "", [])) for position, raised in outcome.raising_steps]
    raised = outcome.raised and Raised(outcome.raised.kinds, "", [])
    return Outcome(outcome.value, raised, outcome.changed, raising_steps=steps)


def _independent(each: Call, purpose: str, repeats: int) -> Call:
    """Repeat a call under a seed that no student's call has."""
    return replace(each, repeats=repeats, seed=derive(each.seed, purpose) % 2**62, room=1 << 28)


def _room(each: Call, reference: Outcome, scale: float) -> int:
    """Choose the most bytes that a student's answer may take.

    It is far more than the reference needs, and a power of 2, so that it gives nothing away about the answer.
    `scale` is how many times as many calls the student makes as the reference made.
    """
    # A world's record may be much longer for right code that explores differently.
    least = (64 << 10 if reference.records else 8 << 10) + 1024 * len(each.steps) + 32 * each.repeats
    return 1 << (least + int(16 * scale * len(wire.encode(reference))) + 4 * len(wire.encode(each))).bit_length()
