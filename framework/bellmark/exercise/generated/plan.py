"""Surveys an exercise's inputs once, and from that fills in its grader: groups, generators, examples and judge."""

import ast
import functools
import inspect
import re
import statistics
from collections.abc import Hashable, Sized
from typing import Any, NamedTuple

import numpy as np

from bellmark.cases.call import Call
from bellmark.cases.observed import Observed
from bellmark.cases.source import values_in
from bellmark.cases.staff import perform_here
from bellmark.errors import GraderError
from bellmark.exercise.generated.examples import Example, sorts_the_answer
from bellmark.exercise.generated.inputs import Parameters, Usages
from bellmark.exercise.generated.preconditions import as_condition
from bellmark.exercise.generated.probe import LISTS_A_SET, UNORDERED, ReferenceProbe, numbers_in, quietly
from bellmark.exercise.generated.promises.promise import Promise
from bellmark.exercise.generated.reading import InterfaceReader
from bellmark.exercise.generated.search import (
    LARGEST_ANSWER,
    UNMET,
    InputSearch,
    SearchResult,
    TriedInput,
    by_size,
    choose,
    smallest_unlike,
)
from bellmark.exercise.generated.shapes import accidental_sizes
from bellmark.exercise.generated.subject import Subject
from bellmark.exercise.grader import Grader
from bellmark.judges.alike import Alike
from bellmark.judges.any_order import AnyOrder
from bellmark.text import counted, listed
from bellmark.values import wire
from bellmark.values.drawing.dice import Dice
from bellmark.values.drawing.scene import Scene, Style
from bellmark.values.kinds.objects import Opaque
from bellmark.values.registry import walk


class CaseGroup(NamedTuple):
    name: str
    weight: float
    cases: int
    # How many cases a random function gets, each of many calls.
    random_cases: int


EDGES = CaseGroup("edge cases", weight=1, cases=12, random_cases=2)
SMALL = CaseGroup("small inputs", weight=2, cases=36, random_cases=3)
LARGER = CaseGroup("larger inputs", weight=2, cases=32, random_cases=3)
ERRORS = CaseGroup("errors", weight=1, cases=24, random_cases=4)
# So many inputs with no pattern join the larger ones.
IRREGULAR = 24
# The survey looks for this many inputs, in at most so many draws. Fewer than FEWEST is an error.
SURVEYED, SURVEY_TRIES, FEWEST = 400, 6000, 10
# Signs of a random generator of the code's own. The probe notices any use of the global ones.
OWN_RANDOMNESS = re.compile(
    r"\b(rng|default_rng|random\.Generator|Random|RandomState|SystemRandom|secrets|urandom|uuid4)\b"
)
# A random function is called thousands of times on each input, so those inputs must be quick.
MOST_RANDOM_STEPS = 200
# How often a random function is called on an input for which the reference always gave the same answer.
STEADY_CALLS = Alike.CALLS // 10


class ExampleCase(NamedTuple):
    """An example of the docstring that is also a case."""

    candidate: TriedInput
    # The answer that the docstring states, or None.
    gives: Any


class Plan:
    """What a survey of an exercise's inputs found. Making one raises GraderError if no fair cases can come of it."""

    def __init__(self, subject: Subject, grader: Grader) -> None:
        self.subject, self._grader = subject, grader
        self.raises = list(grader.raises or subject.named_exceptions)
        may_be_random = any(OWN_RANDOMNESS.search(ast.unparse(node)) for node in subject.code)
        self._probe = ReferenceProbe(subject.text, subject.names["__name__"], subject.name, self.raises, may_be_random)
        self._examples: list[ExampleCase] = []
        self._largest_answer: float = LARGEST_ANSWER

        reader = InterfaceReader(subject, asks_for_errors=bool(self.raises))
        with quietly():
            is_class = isinstance(subject.reference, type)
            self.interface = reader.of_class() if is_class else reader.of_function(self._probe)
        self.found = self._survey()
        self._correct_survey(reader)
        self.unread_preconditions = reader.unread_preconditions

        candidates = self.found.candidates
        ordinary = [each.size for each in candidates if not each.result.raises and not _is_edge(each.call)]
        self._middle_size = statistics.median_low(ordinary or [0])
        self._is_random = any(candidate.result.is_random for candidate in candidates)
        self._require_fair_cases()

        self._has_default_judge = grader.judge == "Close" and not grader.expect
        could_be_free = self._has_default_judge and not self._is_random and _are_lists(candidates)
        self.order_may_be_free = could_be_free and subject.mentions_free_order
        self.order_is_free = could_be_free and self._task_frees_order()

    def fill_grader(self) -> None:
        """Add the generated cases to the grader, and the settings that follow from the task."""
        grader = self._grader
        grader.raises = self.raises
        if self._is_random and self._has_default_judge:
            grader.judge = Alike()
        elif self.order_is_free:
            grader.judge = AnyOrder()
        if self.subject.demands_change_in_place and not (grader.must_change or grader.may_change):
            grader.must_change = self._changed_arguments()
        for group in EDGES, SMALL, LARGER, ERRORS:
            if self._in_group(group, self.found.candidates):
                weight = None if group.name in grader.groups else group.weight
                grader.cases(group.name, weight=weight)(functools.partial(self._calls, group))
        if not self._is_random:
            self._add_examples()

    def _add_examples(self) -> None:
        grader = self._grader
        # What an example states can be checked only where the answer is just the returned value.
        is_checked = grader.judge == "Close" and not (grader.must_change or grader.prints)
        for candidate, gives in self._examples:
            group = self._group_of(candidate).name
            grader.example(
                candidate.call, gives if is_checked else None, group=group if group in grader.groups else None
            )

    def _survey(self) -> SearchResult:
        """Search under a fixed seed, so that the groups and the notes are the same whatever the assignment's seed."""
        dice, inputs = Dice(0), self.interface.inputs
        with self._probe.loaded():
            self._examples = []
            for example in self.interface.examples:
                self._try_example(example, Scene(dice, Style.drawn(dice)))
            search = InputSearch(inputs, dice, self._probe.read, self._largest_answer)
            for candidate, _ in self._examples:
                if inputs.holds(candidate.draft):
                    search.keep(candidate)
            return search.run(SURVEYED, SURVEY_TRIES, self._is_meant)

    def _is_meant(self, candidate: TriedInput) -> bool:
        """Say whether an input keeps the task's promises, or is one for which it asks for an exception."""
        inputs = self.interface.inputs
        may_have_broken_one = self.raises and not candidate.result.raises and isinstance(inputs, Parameters)
        return not may_have_broken_one or self.interface.parameters.promises.hold(candidate.draft)

    def _correct_survey(self, reader: InterfaceReader) -> None:
        """Survey again for each thing that the last survey has shown about the reference."""
        probe = self._probe
        if probe.returned_function:
            with quietly():
                self.interface = reader.of_returned_function(self.interface.parameters, probe.returned_function)
            self.found = self._survey()
        if self._drop_refuted_guesses():
            self.found = self._survey()
        if self._rule_out_accidental_sizes():
            self.found = self._survey()
        if self._is_finite_generator():
            probe.may_be_endless = False
            self.found = self._survey()
        if probe.has_drawn and not probe.may_be_random:
            probe.may_be_random = True
            self.found = self._survey()

    def _drop_refuted_guesses(self) -> bool:
        """Give up each guessed promise that hides a branch of the reference. Say whether there were any.

        An author who wrote that branch meant the inputs that reach it.
        """
        parameters = self.interface.parameters
        promises = parameters.promises
        if not promises.guessed or self.interface.inputs is not parameters:
            return False
        reached = {branch for candidate in self.found.candidates for branch in candidate.result.branches}
        parameters.promises = promises.without(promises.guessed)
        with self._probe.loaded():
            search = InputSearch(parameters, Dice(1), self._probe.read, self._largest_answer)
            found = search.run(SURVEYED // 3, SURVEY_TRIES // 3, self._is_meant)
        # For each new branch, the promises that every input that reached it had broken.
        obstacles: dict[Hashable, set[Promise]] = {}
        for candidate in found.candidates:
            for branch in candidate.result.branches - reached:
                broken = set(promises.broken_by(candidate.draft))
                obstacles[branch] = obstacles.get(branch, broken) & broken
        refuted = [promise for promise in promises.guessed if any(promise in each for each in obstacles.values())]
        parameters.promises = promises.without(refuted)
        return bool(refuted)

    def _is_finite_generator(self) -> bool:
        """Say whether a generator that seemed endless on some inputs is only long on them.

        Right code may list all its items before it yields any, or yield others first.
        """
        answered = [each for each in self.found.candidates if not each.result.raises]
        cut_short = [each for each in answered if each.call.most_items]
        if not cut_short:
            return False
        # An endless generator may still yield nothing for an empty input.
        ended = [each for each in answered if not each.call.most_items and each.result.answer]
        return len(ended) > len(cut_short) / 4

    def _rule_out_accidental_sizes(self) -> bool:
        """Require equal sizes where the reference accepted unequal ones by accident. Say whether there were any."""
        parameters = self.interface.parameters
        may_mean_unequal_sizes = self.raises or "broadcast" in self.subject.task.lower()
        if self.interface.inputs is not parameters or may_mean_unequal_sizes:
            return False
        accepted = [candidate.draft for candidate in self.found.candidates if not candidate.result.raises]
        refusals = sum(count for problem, count in self.found.left_out.items() if problem.startswith("raises"))
        tests = accidental_sizes(accepted, [example.values for example in self.interface.examples], refusals)
        for condition in filter(None, (as_condition(test, parameters.domains, {}) for test in tests)):
            parameters.require(condition)
        return bool(tests)

    def _try_example(self, example: Example, scene: Scene) -> None:
        """Keep an example as a case. One after `>>>` is kept even outside the ranges, since the task shows it."""
        inputs = self.interface.inputs
        call = wire.copied(inputs.as_call(example.values), Call)
        if _holds_opaque(values_in(call)) or not (example.is_doctest or inputs.holds(example.values)):
            return
        result = self._probe.read(call)
        if result.has_crashed:
            return
        self._examples.append(ExampleCase(TriedInput.of(example.values, scene, result), example.gives))
        self._largest_answer = max([self._largest_answer, *(10 * abs(n) for n in numbers_in(result.answer))])

    def _require_fair_cases(self) -> None:
        found, candidates = self.found, self.found.candidates
        if self._is_random and isinstance(self.interface.inputs, Usages):
            what = "its methods are" if isinstance(self.subject.reference, type) else "the function that it returns is"
            raise GraderError(f"{what} random. Give it a judge and cases of your own, and say generate=False")
        if found.left_out[LISTS_A_SET] > len(candidates) / 5 or found.left_out[UNORDERED] > len(candidates):
            raise GraderError("its answer depends on the order of a set. Return the set itself, or sort it")
        if self._grader.sources and candidates:
            return  # the author's own cases make up for any lack
        if not candidates or (len(candidates) < FEWEST and not found.is_exhausted):
            raise GraderError(f"only {counted(len(candidates), 'input')} could be found. {self._advice()}")
        if self._is_constant():
            advice = "Put an example with another answer in its docstring, after >>>"
            raise GraderError(f"the solution gave one answer to every input that was tried. {advice}")

    def _is_constant(self) -> bool:
        answers = [candidate.result.answer for candidate in self.found.candidates]
        # An answer that is not data is refused later, with a better message.
        if self._is_random or self._grader.must_change or _holds_opaque(answers[:1]):
            return False
        return len(answers) > 1 and len(set(map(wire.encode, answers))) == 1

    def _advice(self) -> str:
        """Say why most inputs were left out, and what to do about it."""
        left_out, parameters = self.found.left_out, self.interface.parameters
        problem = max(left_out, key=left_out.__getitem__, default=UNMET)
        names = listed(f"`{name}`" for name in parameters.domains) if parameters.domains else "its parameters"
        advice = f"Put an example in its docstring, after >>>, or narrow the hints of {names} with Annotated[...]"
        if problem != UNMET:
            return f"On most, the solution {problem}. {advice}"
        failure = f" (`requires` raised {parameters.failure!r})" if parameters.failure else ""
        return f"Most miss `requires` or a range{failure}. {advice}"

    def _task_frees_order(self) -> bool:
        """Say whether the task lets the answer be in any order: in words, or by sorting it in its examples."""
        subject = self.subject
        if all(map(_reorders_an_argument, self.found.candidates)):
            return False  # the order is the whole task
        shows_order = any(isinstance(each.gives, list) and len(each.gives) > 1 for each in self.interface.examples)
        return subject.frees_order_of_answer or (sorts_the_answer(subject.task, subject.name) and not shows_order)

    def _changed_arguments(self) -> tuple[str, ...]:
        reference = self.subject.reference
        signature = inspect.signature(reference)
        calls = [candidate.call.bound(signature, 0) for candidate in self.found.notable if not candidate.call.steps]
        outcomes = perform_here(reference, calls, Observed(), {})
        return tuple(dict.fromkeys(name for outcome in outcomes for name in outcome.changed))

    def _group_of(self, candidate: TriedInput) -> CaseGroup:
        if candidate.result.raises:
            return ERRORS
        if _is_edge(candidate.call):
            return EDGES
        return SMALL if candidate.size <= self._middle_size else LARGER

    def _in_group(self, group: CaseGroup, candidates: list[TriedInput]) -> list[TriedInput]:
        return [candidate for candidate in candidates if self._group_of(candidate) is group]

    def _calls(self, group: CaseGroup, rng: np.random.Generator) -> list[Call]:
        """Generate one group's cases. This is the generator that the grader gets."""
        dice = Dice.seeded_by(rng)
        pool = self._pool(group, dice)
        if self._is_random:
            return _repeated_calls(pool, group.random_cases, dice)
        chosen = choose(pool, group.cases, dice)
        if group is LARGER:
            chosen = by_size({each.key: each for each in chosen + self._irregular_inputs(dice)}.values())
        return [candidate.call for candidate in chosen]

    def _irregular_inputs(self, dice: Dice) -> list[TriedInput]:
        """Draw inputs with no pattern. A search prefers ties and boundaries, on which some wrong methods work."""

        def is_wanted(candidate: TriedInput) -> bool:
            return self._group_of(candidate) in (SMALL, LARGER) and self._is_meant(candidate)

        with self._probe.loaded():
            search = InputSearch(self.interface.inputs, dice, self._probe.read, self._largest_answer)
            return search.irregular(IRREGULAR, 10 * IRREGULAR, is_wanted)

    def _pool(self, group: CaseGroup, dice: Dice) -> list[TriedInput]:
        """Search for new inputs of a group, and add the survey's notable and smallest ones."""

        def is_wanted(candidate: TriedInput) -> bool:
            return self._group_of(candidate) is group and self._is_meant(candidate)

        surveyed, notable = self._in_group(group, self.found.candidates), self._in_group(group, self.found.notable)
        with self._probe.loaded():
            search = InputSearch(self.interface.inputs, dice, self._probe.read, self._largest_answer)
            search.begin_with(notable or surveyed)
            fresh = search.run(2 * group.cases, 12 * group.cases, is_wanted).candidates
        pool = [*fresh, *notable, *smallest_unlike(surveyed)]
        return pool if len(fresh) >= group.cases else pool + surveyed


def _repeated_calls(pool: list[TriedInput], count: int, dice: Dice) -> list[Call]:
    """Choose a random function's cases: `count` on which its answer varies, and as many on which it does not."""
    quick = [each for each in pool if each.result.steps <= MOST_RANDOM_STEPS] or by_size(pool)[:1]
    varying = choose([each for each in quick if each.result.is_random], count, dice)
    steady = choose([each for each in quick if not each.result.is_random], count, dice)
    return [each.call.repeated(Alike.CALLS) for each in varying] + [each.call.repeated(STEADY_CALLS) for each in steady]


def _holds_opaque(values: Any) -> bool:
    return any(isinstance(value, Opaque) for value in walk(values))


def _are_lists(candidates: list[TriedInput]) -> bool:
    """Say whether the reference returns or yields several items and nothing else, and the cases take them all."""
    results = [each.result for each in candidates if not each.result.raises]
    if not all(each.effect == "result" and type(each.answer) is list and not each.call.steps for each in results):
        return False
    return any(len(each.answer) > 1 for each in results) and not any(each.call.most_items for each in results)


def _reorders_an_argument(candidate: TriedInput) -> bool:
    def items(value: Any) -> list[bytes]:
        return sorted(map(wire.encode, value))

    answer, arguments = candidate.result.answer, candidate.call.args.values()
    if candidate.result.raises:
        return True
    return any(isinstance(argument, list | tuple) and items(argument) == items(answer) for argument in arguments)


def _is_edge(call: Call) -> bool:
    """Say whether a container is empty, or none has more than one item. With no container, whether a number is 0."""
    if call.steps:
        return False
    values = list(call.args.values())
    lengths = [each.size if isinstance(each, np.ndarray) else len(each) for each in values if isinstance(each, Sized)]
    if lengths:
        return min(lengths) == 0 or max(lengths) == 1
    return any(type(value) in (int, float) and value == 0 for value in values)
