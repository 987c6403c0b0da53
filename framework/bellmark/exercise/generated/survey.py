"""Tries many inputs on a reference, and narrows or widens them by what it does with them."""

import ast
import contextlib
import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bellmark.cases.call import Call
from bellmark.cases.source import values_in
from bellmark.exercise.generated.examples import Example
from bellmark.exercise.generated.inputs import Parameters, Values
from bellmark.exercise.generated.preconditions import as_condition
from bellmark.exercise.generated.probe import DECIDED_BY_A_TIE, ReferenceProbe, numbers_in, quietly
from bellmark.exercise.generated.promises.promise import Promise
from bellmark.exercise.generated.reading import InterfaceReader
from bellmark.exercise.generated.repairs import RepairLearner
from bellmark.exercise.generated.search import LARGEST_ANSWER, InputSearch, SearchResult
from bellmark.exercise.generated.shapes import accidental_sizes
from bellmark.exercise.generated.stretching import Stretched, Stretcher
from bellmark.exercise.generated.subject import Subject
from bellmark.exercise.generated.tried import TriedInput
from bellmark.exercise.generated.uniqueness import OneSolution, one_solution_in
from bellmark.values import wire
from bellmark.values.drawing.dice import Dice
from bellmark.values.drawing.scene import Scene, Style
from bellmark.values.kinds.objects import Opaque
from bellmark.values.registry import walk

# A survey looks for this many inputs, in at most so many draws.
SURVEYED, SURVEY_TRIES = 400, 6000
# Guesses that leave fewer inputs than this are taken to be wrong.
FEWEST_WITH_GUESSES = 3
# Signs of a random generator of the code's own. The probe notices any use of the global ones.
OWN_RANDOMNESS = re.compile(
    r"\b(rng|default_rng|random\.Generator|Random|RandomState|SystemRandom|secrets|urandom|uuid4)\b"
)


class ExampleCase(NamedTuple):
    """An example of the docstring that is also a case."""

    candidate: TriedInput
    # The answer that the docstring states, or None.
    gives: Any


class Survey:
    def __init__(self, subject: Subject, raises: Sequence[type[Exception]], may_answer_nan: bool) -> None:
        """`raises` are the exceptions that the task asks for."""
        self._subject, self._raises = subject, raises
        may_be_random = any(OWN_RANDOMNESS.search(ast.unparse(node)) for node in subject.code)
        self._probe = ReferenceProbe(subject.text, subject.names["__name__"], subject.name, raises, may_be_random)
        self._probe.may_answer_nan = may_answer_nan
        self._probe.may_reduce_only_nans = subject.speaks_of_only_nans
        self._largest_answer: float = LARGEST_ANSWER
        self.examples: list[ExampleCase] = []

        reader = InterfaceReader(subject, asks_for_errors=bool(raises))
        with quietly():
            is_class = isinstance(subject.reference, type)
            self.interface = reader.of_class() if is_class else reader.of_function(self._probe)
        self._try_examples(Dice(0))
        self._probe.task_settles_ties = subject.settles_ties or self._has_example_with_a_tie()
        self._one_solution = self._promise_of_one_solution()
        self._learn_repairs()
        self.found = self._search()
        self._correct(reader)
        self.unread_preconditions = reader.unread_preconditions

    @contextlib.contextmanager
    def searching(self, dice: Dice) -> Iterator[InputSearch]:
        """Start a new search of the same inputs."""
        with self._probe.loaded():
            yield InputSearch(self.interface.inputs, dice, self._probe.read, self._largest_answer)

    def stretched(self, candidates: Sequence[TriedInput], dice: Dice) -> list[Stretched]:
        """Make from some ordinary inputs the unusual ones that the task calls for."""
        parameters = self.interface.parameters
        if self.interface.inputs is not parameters or self._one_solution:
            return []
        with self._probe.loaded():
            return list(Stretcher(self._subject, parameters, self._probe.read).stretched(candidates, dice))

    def _has_example_with_a_tie(self) -> bool:
        return any(DECIDED_BY_A_TIE in example.candidate.result.features for example in self.examples)

    def _promise_of_one_solution(self) -> OneSolution | None:
        """Read that promise, if there are examples and they all keep it."""
        promise = one_solution_in(self._subject.task)
        if not (promise and self.examples):
            return None
        with self._probe.loaded():
            is_kept = all(promise.holds(each.candidate.result, self._probe.read) for each in self.examples)
        return promise if is_kept else None

    def _learn_repairs(self) -> None:
        parameters = self.interface.parameters
        if self.interface.inputs is not parameters:
            return

        def is_accepted(draft: Values) -> bool:
            if not parameters.holds(draft):
                return False
            return not self._probe.read(wire.copied(parameters.as_call(draft), Call)).has_crashed

        with self._probe.loaded():
            parameters.repairs = RepairLearner(parameters, is_accepted).learn()

    def _search(self) -> SearchResult:
        """Search under a fixed seed, so that the groups and the notes are the same whatever the assignment's seed."""
        dice, inputs = Dice(0), self.interface.inputs
        self._try_examples(dice)
        with self.searching(dice) as search:
            for candidate, _ in self.examples:
                if inputs.holds(candidate.draft):
                    search.keep(candidate)
            return search.run(SURVEYED, SURVEY_TRIES, self.is_meant)

    def is_meant(self, candidate: TriedInput) -> bool:
        """Say whether an input keeps the task's promises, or is one for which it asks for an exception."""
        if self._one_solution and not self._one_solution.holds(candidate.result, self._probe.read):
            return False
        inputs = self.interface.inputs
        may_have_broken_one = self._raises and not candidate.result.raises and isinstance(inputs, Parameters)
        return not may_have_broken_one or self.interface.parameters.promises.hold(candidate.draft)

    def _correct(self, reader: InterfaceReader) -> None:
        """Survey again for each thing that the last survey has shown about the reference."""
        probe = self._probe
        if probe.returned_function:
            with quietly():
                self.interface = reader.of_returned_function(self.interface.parameters, probe.returned_function)
            self.found = self._search()
        self._drop_impossible_promises()
        if self._drop_refuted_guesses():
            self.found = self._search()
        if self._rule_out_accidental_sizes():
            self.found = self._search()
        if self._has_unstated_none():
            probe.may_answer_none = False
            self.found = self._search()
        if self._is_finite_generator():
            probe.may_be_endless = False
            self.found = self._search()
        if probe.has_drawn and not probe.may_be_random:
            probe.may_be_random = True
            self.found = self._search()

    def _drop_impossible_promises(self) -> None:
        """Give up promises that leave next to no inputs, because they contradict each other, a range or `requires`.

        The guesses go first. A stated promise goes only if there is no input at all, since a task may mean very few.
        """
        parameters = self.interface.parameters
        promises = parameters.promises
        if promises.guessed and len(self.found.candidates) < FEWEST_WITH_GUESSES:
            parameters.promises = promises = promises.without(promises.guessed)
            self.found = self._search()
        if self.found.candidates or not promises.kept:
            return
        # Blame the promises of one parameter if that is enough, and all of them if not.
        names = dict.fromkeys(promise.place.parameter for promise in promises.kept)
        suspects = [[promise for promise in promises.kept if promise.place.parameter == name] for name in names]
        for dropped in [*suspects, promises.kept] if len(suspects) > 1 else suspects:
            parameters.promises = promises.giving_up(dropped)
            self.found = self._search()
            if self.found.candidates:
                return

    def _drop_refuted_guesses(self) -> bool:
        """Give up each guessed promise that hides a branch of the reference. Say whether there were any.

        An author who wrote that branch meant the inputs that reach it.
        """
        parameters = self.interface.parameters
        promises = parameters.promises
        if not promises.guessed or self.interface.inputs is not parameters:
            return False
        reached = {branch for candidate in self.found.candidates for branch in _outcomes(candidate)}
        parameters.promises = promises.without(promises.guessed)
        with self.searching(Dice(1)) as search:
            found = search.run(SURVEYED // 3, SURVEY_TRIES // 3, self.is_meant)
        # For each new branch, the promises that every input that reached it had broken.
        obstacles: dict[Hashable, set[Promise]] = {}
        for candidate in found.candidates:
            for branch in _outcomes(candidate) - reached:
                broken = set(promises.broken_by(candidate.draft))
                obstacles[branch] = obstacles.get(branch, broken) & broken
        refuted = [promise for promise in promises.guessed if any(promise in each for each in obstacles.values())]
        parameters.promises = promises.without(refuted)
        return bool(refuted)

    def _has_unstated_none(self) -> bool:
        """Say whether the reference gives None on some inputs only, of which students are not told."""
        effects = {each.result.effect for each in self.found.candidates if not each.result.raises}
        is_shown = any(each.candidate.result.effect == "arguments" for each in self.examples)
        return effects == {"result", "arguments"} and not (is_shown or self._subject.may_speak_of_none)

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
        may_mean_unequal_sizes = self._raises or "broadcast" in self._subject.task.lower()
        if self.interface.inputs is not parameters or may_mean_unequal_sizes:
            return False
        accepted = [candidate.draft for candidate in self.found.candidates if not candidate.result.raises]
        refusals = sum(count for problem, count in self.found.left_out.items() if problem.startswith("raises"))
        tests = accidental_sizes(accepted, [example.values for example in self.interface.examples], refusals)
        for condition in filter(None, (as_condition(test, parameters.domains, {}) for test in tests)):
            parameters.require(condition)
        return bool(tests)

    def _try_examples(self, dice: Dice) -> None:
        self.examples = []
        with self._probe.loaded():
            for example in self.interface.examples:
                self._try_example(example, Scene(dice, Style.drawn(dice)))

    def _try_example(self, example: Example, scene: Scene) -> None:
        """Keep an example as a case. One after `>>>` is kept even outside the ranges, since the task shows it."""
        inputs = self.interface.inputs
        call = wire.copied(inputs.as_call(example.values), Call)
        if holds_opaque(values_in(call)) or not (example.is_doctest or inputs.holds(example.values)):
            return
        result = self._probe.read(call)
        if result.has_crashed:
            return
        self.examples.append(ExampleCase(TriedInput.of(example.values, scene, result), example.gives))
        self._largest_answer = max([self._largest_answer, *(10 * abs(n) for n in numbers_in(result.answer))])


def _outcomes(candidate: TriedInput) -> frozenset[Hashable]:
    """Give the branches that the reference took, and its answer if that is yes or no."""
    result = candidate.result
    return result.branches | {bool(result.answer)} if isinstance(result.answer, bool | np.bool_) else result.branches


def holds_opaque(values: Any) -> bool:
    return any(isinstance(value, Opaque) for value in walk(values))
