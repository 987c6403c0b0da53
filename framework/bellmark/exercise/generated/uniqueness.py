"""Tells whether a list has exactly one pair or triple that solves a task, where the task promises that."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from msgspec.structs import replace

from bellmark.cases.call import Call
from bellmark.exercise.generated.probe import ProbeResult
from bellmark.exercise.generated.promises.prose import Prose
from bellmark.values import wire

ONE_SOLUTION = (
    r"(?:exactly|only|precisely|just) one (?:such |valid )?(?:pair|triplet?|solution|answer)"
    r"|(?:pair|triplet?|solution|answer) is unique|a unique (?:pair|triplet?|solution)"
)
NO_SOLUTION = r"no (?:such|pair|triple|solution|answer|two|three)|none\b|otherwise"
# The words that say how many items a solution has.
SIZES = {3: r"triple|three", 2: r"pair|two"}


@dataclass(frozen=True)
class OneSolution:
    """With several solutions, right code may find another than the reference does."""

    size: int
    # The task also says what to answer if there is no solution.
    may_be_unsolved: bool

    def holds(self, result: ProbeResult, read: Callable[[Call], ProbeResult]) -> bool:
        """Take away each item in turn. If there is one solution, each of its items leaves none."""
        call = result.call
        names = [name for name, value in call.args.items() if type(value) in (list, tuple)]
        if len(names) != 1 or call.steps:
            return False
        items = call.args[names[0]]

        def outcome_with(others: list[object]) -> Hashable:
            return _outcome(read(replace(call, args=call.args | {names[0]: others})))

        unsolved = outcome_with(items[:0])
        if _outcome(result) == unsolved:
            return self.may_be_unsolved
        needed = sum(outcome_with(items[:at] + items[at + 1 :]) == unsolved for at in range(len(items)))
        return needed == self.size


def one_solution_in(task: str) -> OneSolution | None:
    prose = Prose(task)
    sizes = [size for size, words in SIZES.items() if prose.says(words)]
    return OneSolution(sizes[0], prose.says(NO_SOLUTION)) if sizes and prose.statements(ONE_SOLUTION) else None


def _outcome(result: ProbeResult) -> Hashable:
    has_answer = result.effect == "result" and not result.has_crashed
    return wire.encode(result.answer) if has_answer else None
