"""Reads which inputs a reference takes, from its signatures, its docstrings and their examples."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, get_args

from bellmark.errors import GraderError
from bellmark.exercise.decorator import Condition
from bellmark.exercise.generated.clues import clues_in
from bellmark.exercise.generated.examples import Example, calls_in, usages_in
from bellmark.exercise.generated.guessing import best_guess, ranked_guesses
from bellmark.exercise.generated.inputs import CALL, Context, Inputs, Parameters, Usage, Usages, Values, names_taken
from bellmark.exercise.generated.methods import methods_of
from bellmark.exercise.generated.preconditions import preconditions_in
from bellmark.exercise.generated.probe import ReferenceProbe
from bellmark.exercise.generated.shapes import with_stated_shapes
from bellmark.exercise.generated.subject import Subject
from bellmark.exercise.generated.text_trial import with_trial
from bellmark.text import listed


class Interface(NamedTuple):
    """How an exercise is called."""

    inputs: Inputs
    # Of the function itself, or of the class's constructor.
    parameters: Parameters
    examples: list[Example]


class InterfaceReader:
    def __init__(self, subject: Subject, asks_for_errors: bool) -> None:
        self._subject, self._asks_for_errors = subject, asks_for_errors
        self._context = Context(clues_in(subject.code, subject.task), subject.names, subject.own)
        self._signature = inspect.signature(subject.reference)
        # The docstrings' preconditions that are not Python, and that the cases therefore need not keep to.
        self.unread_preconditions: list[str] = []

    def of_function(self, probe: ReferenceProbe) -> Interface:
        """Read a function. The probe helps to guess what a parameter with no hint and no example holds."""
        subject = self._subject
        examples = calls_in(subject.task, subject.name, subject.names)
        requires = [*subject.requires, *self._stated_in(subject.task, self._signature)]
        samples = [example.values for example in examples]
        clues = with_trial(self._context.clues, probe, self._signature, samples, requires)
        context = self._context._replace(clues=clues)
        signature = with_stated_shapes(self._signature, subject.task, samples)
        read_with = functools.partial(Parameters, signature, requires, context, samples)
        parameters = best_guess(read_with, self._context.clues, probe)
        parameters.keep_promises_of(subject.task, unless_it_raises=self._asks_for_errors)
        return Interface(parameters, parameters, examples)

    def of_returned_function(self, outer: Parameters, returned: inspect.Signature) -> Interface:
        """Read a function that returns a function. It is used like a class whose objects can only be called."""
        subject = self._subject
        signature = _with_hints_of(self._signature.return_annotation, returned)
        usages = usages_in(subject.task, subject.name, subject.names, {CALL: signature})
        inner = self._parameters(signature, [], _arguments_of(CALL, usages))
        return Interface(Usages(outer, {CALL: inner}), outer, _as_examples(usages))

    def of_class(self) -> Interface:
        subject = self._subject
        written = {getattr(node, "name", "") for node in getattr(subject.code[0], "body", [])}
        signatures = methods_of(subject.reference, written, subject.task)
        if not signatures:
            raise GraderError("it has no public method to call. Add one, or write the cases yourself")
        for condition in subject.requires:
            if not any(_fits(condition, signature) for signature in (self._signature, *signatures.values())):
                raise GraderError(f"no method has all the parameters of `requires`: {listed(names_taken(condition))}")
        members = vars(subject.reference)
        docstrings = {name: inspect.getdoc(members[name]) or "" for name in members if name in written}
        all_tasks = "\n\n".join([subject.task, *docstrings.values()])
        usages = usages_in(all_tasks, subject.name, subject.names, signatures)

        def method(signature: inspect.Signature, task: str, samples: list[Values]) -> Parameters:
            requires = [condition for condition in subject.requires if _fits(condition, signature)]
            parameters = self._parameters(signature, requires + self._stated_in(task, signature), samples)
            # Where the task asks for an exception, a method is tested outside its valid inputs too.
            parameters.keep_promises_of("" if self._asks_for_errors else task)
            return parameters

        constructor_task = f"{subject.task}\n\n{docstrings.get('__init__', '')}"
        constructor = method(self._signature, constructor_task, [usage.values for usage in usages])
        methods = {
            name: method(signature, docstrings.get(name, ""), _arguments_of(name, usages))
            for name, signature in signatures.items()
        }
        return Interface(Usages(constructor, methods), constructor, _as_examples(usages))

    def _parameters(self, signature: inspect.Signature, requires: list[Condition], samples: list[Values]) -> Parameters:
        """Read a signature, with the likeliest guess for each loose hint."""
        guesses = {name: ranked_guesses(each, self._context.clues)[0] for name, each in signature.parameters.items()}
        return Parameters(signature, requires, self._context, samples, guesses)

    def _stated_in(self, task: str, signature: inspect.Signature) -> list[Condition]:
        stated = preconditions_in(task, signature.parameters, self._subject.names)
        self.unread_preconditions += stated.unread
        return stated.conditions


def _fits(condition: Callable[..., Any], signature: inspect.Signature) -> bool:
    return set(names_taken(condition)) <= set(signature.parameters)


def _arguments_of(method: str, usages: list[Usage]) -> list[Values]:
    return [values for usage in usages for called, values in usage.steps if called == method]


def _as_examples(usages: list[Usage]) -> list[Example]:
    return [Example(usage) for usage in usages if usage.steps]


def _with_hints_of(callable_hint: Any, signature: inspect.Signature) -> inspect.Signature:
    """Give a signature the hints that one such as `Callable[[int, str], bool]` has for its parameters."""
    match get_args(callable_hint):
        case [list(hints), _] if len(hints) == len(signature.parameters):
            pairs = zip(signature.parameters.values(), hints)
            return inspect.Signature([parameter.replace(annotation=hint) for parameter, hint in pairs])
    return signature
