"""Describes generated cases: to students, in notes that are added to the task, and to the author, in remarks."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sized
from typing import Any

from bellmark.cases.source import call_source
from bellmark.exercise.generated.choosing import smallest_unlike
from bellmark.exercise.generated.inputs import Usage, Usages, Values, place_of
from bellmark.exercise.generated.plan import Plan
from bellmark.exercise.generated.probe import UNSTATED_NONE, ProbeResult
from bellmark.exercise.generated.tried import TriedInput
from bellmark.text import counted
from bellmark.values import wire
from bellmark.values.show import source

# Sequences of calls are long, so few are shown.
MOST_SEQUENCES_SHOWN = 4


def notes(plan: Plan) -> Iterator[str]:
    """Tell the student what the cases keep to, and which odd inputs they have."""
    if assumptions := list(plan.interface.inputs.assumptions()):
        yield f"You may assume: {'; '.join(assumptions)}."
    signature = inspect.signature(plan.subject.reference)
    answered = [each for each in plan.found.candidates if not each.result.raises]
    yield from _odd_arguments([each.call.bound(signature, 0).args for each in answered], signature.parameters)
    yield from plan.stretch_notes
    if plan.found.left_out[UNSTATED_NONE]:
        yield "Every case has an answer."
    by_method: dict[str, list[Values]] = defaultdict(list)
    for usage in (each.draft for each in answered if isinstance(each.draft, Usage)):
        for method, values in usage.steps:
            by_method[method].append(values)
    for method, calls in sorted(by_method.items()):
        names = dict.fromkeys(name for values in calls for name in values)
        yield from (f"In {place_of(method)}, {sentence}" for sentence in _odd_arguments(calls, names))
    stated = plan.subject.named_exceptions
    if unstated := [kind.__name__ for kind in plan.raises if kind not in stated]:
        yield f"Some cases must raise {' or '.join(unstated)}."


def remarks(plan: Plan) -> Iterator[str]:
    """Show the author what was guessed, the smallest cases, and what was left out."""
    yield from _guesses(plan)
    yield "The smallest cases. If the task never meant one, rule it out with `requires` or a range:"
    smallest = smallest_unlike(plan.found.candidates)
    for candidate in smallest[:MOST_SEQUENCES_SHOWN] if isinstance(plan.interface.inputs, Usages) else smallest:
        yield f"  {_call_text(plan, candidate)}  {_result_text(candidate.result)}"
    for problem, candidate in plan.found.smallest_left_out.items():
        count = counted(plan.found.left_out[problem], "input")
        yield f"Left out: {count} on which the solution {problem}, such as {_call_text(plan, candidate)}"
    if told := " ".join(notes(plan)):
        yield f"Students are told this, and every generated case keeps to it: {told}"


def _guesses(plan: Plan) -> Iterator[str]:
    parameters = plan.interface.parameters
    for name in parameters.guessed:
        yield f"`{name}` is taken to be {parameters.domains[name].describe()}. If it is not, give it a hint."
    for text in plan.unread_preconditions:
        yield f"This precondition is not Python, so the cases keep to it only if a hint or `requires` says it: {text}"
    for text in parameters.promises.unread:
        yield f"If this limits the inputs, the cases keep to it only if a hint or `requires` says it: {text}."
    if plan.order_is_free:
        yield "The answer's items may be in any order. If their order counts, say judge=bellmark.Close()."
    elif plan.order_may_be_free:
        yield "The answer's items must be in the solution's order. If any will do, say judge=bellmark.AnyOrder()."


def _odd_arguments(calls: list[Values], names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if oddities := _oddities([values[name] for values in calls if name in values]):
            yield f"`{name}` may be {' or '.join(oddities)}."


def _oddities(values: list[Any]) -> list[str]:
    numbers = [value for value in values if type(value) in (int, float)]
    facts = {
        "empty": any(isinstance(value, Sized) and len(value) == 0 for value in values),
        "negative": any(number < 0 for number in numbers),
        "0": 0 in numbers,
    }
    return [fact for fact, holds in facts.items() if holds]


def _call_text(plan: Plan, candidate: TriedInput) -> str:
    """Write a candidate's call on one line, without imports."""
    call = candidate.call.bound(inspect.signature(plan.subject.reference), 0)
    text = call_source(plan.subject.name, call, 200)
    lines = text.replace("(\n    ", "(").replace("\n    ", " ").replace(",\n)", ")").split("\n")
    return "; ".join(line for line in lines if not line.startswith("from "))


def _result_text(result: ProbeResult) -> str:
    if result.is_random:
        return "is random"
    if result.raises:
        return f"raises {result.raises}"
    if result.effect == "result":
        return f"-> {source(result.answer, 60)}"
    if result.effect == "output":
        return f"prints {source(result.answer, 60)}"
    if wire.encode(result.answer) == wire.encode(result.data_arguments(result.call.args)):
        return "-> None"
    return f"leaves {', '.join(source(value, 60) for value in result.answer)}"
