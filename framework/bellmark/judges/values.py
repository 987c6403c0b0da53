"""The judges that need nothing more than the comparison of values."""

from typing import Any

from bellmark.cases.case import Case, Outcome
from bellmark.judges.base import Judge
from bellmark.values.compare import Comparison
from bellmark.values.kinds.containers import as_list
from bellmark.values.place import Place
from bellmark.values.show import source
from bellmark.values.wrong import Wrong


class Close(Judge):
    """The default judge: the answer must match the expected value, with numbers compared within the tolerance.

    Attributes:
        equal_nan: NaN stands for a missing value, and so matches NaN.
    """

    equal_nan: bool = False

    def assess(self, case: Case, outcome: Outcome) -> None:
        comparison = self._comparison()
        if has_a_result_for_each_step(case) and type(outcome.value) is list:
            self.assess_steps(case, outcome.value[: len(case.expected)])
            as_list(outcome.value, len(case.expected), comparison)
        else:
            comparison.run(outcome.value, case.expected, Place(case.answer_name))

    def assess_steps(self, case: Case, results: list[Any]) -> None:
        """Judge the results of a case's first steps. Raise `Wrong`, with its `step` set, at the first that differs."""
        for position, (got, want) in enumerate(zip(results, case.expected)):
            try:
                self._comparison().run(got, want, Place(f"The result of step {position + 1}"))
            except Wrong as wrong:
                wrong.step = position
                raise

    def expectation(self, case: Case) -> str:
        return source(case.expected)

    def _comparison(self) -> Comparison:
        return Comparison(self.tolerance, self.exact_type, equal_nan=self.equal_nan)


class OneOf(Judge):
    """A judge for tasks with several right answers. The grader's `expect` returns the list of them.

    Attributes:
        each: The answer is a sequence, and `expect` returns a list of the allowed values for each of its entries.
    """

    each: bool = False

    def assess(self, case: Case, outcome: Outcome) -> None:
        comparison = Comparison(self.tolerance, self.exact_type)
        comparison.place = whole = Place(case.answer_name)
        if not self.each:
            _require_one_of(outcome.value, case.expected, whole, comparison)
            return
        entries = as_list(outcome.value, len(case.expected), comparison)
        for i, (entry, allowed) in enumerate(zip(entries, case.expected)):
            _require_one_of(entry, allowed, whole.inside(f"[{i}]"), comparison)

    def expectation(self, case: Case) -> str:
        choices = case.expected if self.each else [case.expected]
        if all(len(allowed) == 1 for allowed in choices):
            answers = [allowed[0] for allowed in choices]
            return source(answers if self.each else answers[0])
        return f"{'in each place, ' if self.each else ''}any of {source(case.expected)}"


def has_a_result_for_each_step(case: Case) -> bool:
    """Say whether a case calls methods, and expects a list with the result of each."""
    steps = case.call.steps
    return bool(steps) and not case.call.repeats and type(case.expected) is list and len(case.expected) == len(steps)


def _require_one_of(got: Any, allowed: list[Any], place: Place, comparison: Comparison) -> None:
    if not any(comparison.matches(got, want) for want in allowed):
        raise Wrong(f"{place} is {source(got, 80)}, but should be {' or '.join(source(w, 80) for w in allowed)}.")
