"""Fills in an exercise's grader from a survey of its inputs: groups, generators, examples and judge."""

import functools
import inspect
import statistics
from collections.abc import Sized
from typing import Any, NamedTuple

import numpy as np

from bellmark.cases.call import Call
from bellmark.cases.observed import Observed
from bellmark.cases.staff import perform_here
from bellmark.errors import GraderError
from bellmark.exercise.generated.choosing import by_size, choose, smallest_unlike
from bellmark.exercise.generated.examples import sorts_the_answer
from bellmark.exercise.generated.inputs import Usages
from bellmark.exercise.generated.probe import LISTS_A_SET, UNORDERED
from bellmark.exercise.generated.search import UNMET
from bellmark.exercise.generated.subject import Subject
from bellmark.exercise.generated.survey import Survey, holds_opaque
from bellmark.exercise.generated.tried import TriedInput
from bellmark.exercise.grader import Grader
from bellmark.judges.alike import Alike
from bellmark.judges.any_order import AnyOrder
from bellmark.judges.values import Close
from bellmark.text import counted, listed
from bellmark.values import wire
from bellmark.values.drawing.dice import Dice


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
# A survey that finds fewer inputs than this is an error.
FEWEST = 10
# A random function is called thousands of times on each input, so those inputs must be quick.
MOST_RANDOM_STEPS = 200
# How often a random function is called on an input for which the reference always gave the same answer.
STEADY_CALLS = Alike.CALLS // 10


class Plan:
    """What a survey of an exercise's inputs found. Making one raises GraderError if no fair cases can come of it."""

    def __init__(self, subject: Subject, grader: Grader) -> None:
        self.subject, self._grader = subject, grader
        self.raises = list(grader.raises or subject.named_exceptions)
        self._has_default_judge = grader.judge == "Close" and not grader.expect
        self._needs_equal_nan = self._has_default_judge and subject.speaks_of_nan and not subject.frees_order_of_answer
        may_answer_nan = self._needs_equal_nan or getattr(grader.judge, "equal_nan", False)
        self._survey = Survey(subject, self.raises, may_answer_nan)
        self.interface, self.found = self._survey.interface, self._survey.found
        self.unread_preconditions = self._survey.unread_preconditions

        candidates = self.found.candidates
        ordinary = [each.size for each in candidates if not each.result.raises and not _is_edge(each.call)]
        self._middle_size = statistics.median_low(ordinary or [0])
        self._is_random = any(candidate.result.is_random for candidate in candidates)
        self._require_fair_cases()
        stretched = [] if self._is_random else self._survey.stretched(self._in_group(LARGER, candidates), Dice(0))
        # What students must be told of the stretched inputs. Cases have only those that they are told of.
        self.stretch_notes = list(dict.fromkeys(note for each in stretched for note in each.notes))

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
        elif self._needs_equal_nan:
            grader.judge = Close(equal_nan=True)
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
        is_compared = grader.judge in ("Close", Close(equal_nan=True))
        is_checked = is_compared and not (grader.must_change or grader.prints)
        for candidate, gives in self._survey.examples:
            group = self._group_of(candidate).name
            grader.example(
                candidate.call, gives if is_checked else None, group=group if group in grader.groups else None
            )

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
        if self._is_random or self._grader.must_change or holds_opaque(answers[:1]):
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
            chosen += self._irregular_inputs(dice)
            stretched = self._survey.stretched(chosen, dice)
            chosen += [each.candidate for each in stretched if set(each.notes) <= set(self.stretch_notes)]
            chosen = by_size({each.key: each for each in chosen}.values())
        return [candidate.call for candidate in chosen]

    def _irregular_inputs(self, dice: Dice) -> list[TriedInput]:
        """Draw inputs with no pattern. A search prefers ties and boundaries, on which some wrong methods work."""

        def is_wanted(candidate: TriedInput) -> bool:
            return self._group_of(candidate) in (SMALL, LARGER) and self._survey.is_meant(candidate)

        with self._survey.searching(dice) as search:
            return search.irregular(IRREGULAR, 10 * IRREGULAR, is_wanted)

    def _pool(self, group: CaseGroup, dice: Dice) -> list[TriedInput]:
        """Search for new inputs of a group, and add the survey's notable and smallest ones."""

        def is_wanted(candidate: TriedInput) -> bool:
            return self._group_of(candidate) is group and self._survey.is_meant(candidate)

        surveyed, notable = self._in_group(group, self.found.candidates), self._in_group(group, self.found.notable)
        with self._survey.searching(dice) as search:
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
    if any(type(value) in (int, float) for value in values):
        # One letter beside a number is likely to be a unit or a mode, and no short text.
        values = [value for value in values if not (type(value) is str and len(value) == 1)]
    lengths = [each.size if isinstance(each, np.ndarray) else len(each) for each in values if isinstance(each, Sized)]
    if lengths:
        return min(lengths) == 0 or max(lengths) == 1
    return any(type(value) in (int, float) and value == 0 for value in values)
