"""The judge for an answer whose items may come in any order."""

from typing import Any

from bellmark.cases.case import Case, Outcome
from bellmark.judges.base import Judge
from bellmark.values.compare import Comparison
from bellmark.values.kinds.containers import as_list
from bellmark.values.live import plain
from bellmark.values.place import Place
from bellmark.values.show import source
from bellmark.values.wrong import Wrong


class AnyOrder(Judge):
    """A judge for a list, a tuple or a generator that must have the expected items, as often each, in any order.

    The order inside an item still counts. An expected value that is no sequence is compared as `Close` does.
    """

    def assess(self, case: Case, outcome: Outcome) -> None:
        self.compare(outcome.value, case.expected, Place(case.answer_name))

    def compare(self, got: Any, want: Any, place: Place) -> None:
        """Raise `Wrong`, naming the answer by `place`, unless `got` has the items of `want`."""
        comparison = Comparison(self.tolerance, self.exact_type)
        if not isinstance(want, list | tuple) or (self.exact_type and type(got) is not type(want)):
            comparison.run(got, want, place)
            return
        comparison.place = place
        if type(got) in (type(want), set, frozenset):
            got = list(got)
        # With both sides sorted, an item's match is usually the first that is left.
        unmatched = sorted(as_list(got, len(want), comparison), key=_as_text)
        for wanted in sorted(want, key=_as_text):
            position = next((i for i, item in enumerate(unmatched) if comparison.matches(item, wanted)), None)
            if position is None:
                raise Wrong(f"{place} may be in any order, but one {source(wanted, 80)} is missing from it.")
            del unmatched[position]

    def expectation(self, case: Case) -> str:
        is_sequence = isinstance(case.expected, list | tuple)
        return source(case.expected) + (", in any order" if is_sequence else "")


def _as_text(item: Any) -> str:
    return source(plain(item), 200)
