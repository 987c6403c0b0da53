"""How an author describes an exercise's cases, judge and known mistakes."""

import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from bellmark.cases.call import Call
from bellmark.cases.targets import Program
from bellmark.errors import GraderError
from bellmark.exercise.edits import Changes, ReferenceEdit, edited, edits_in
from bellmark.judges.base import Judge
from bellmark.judges.rules import Rules
from bellmark.values.wrong import Tolerance

if TYPE_CHECKING:
    from bellmark.exercise.definition import Definition

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)
Generate = Callable[[np.random.Generator], Iterable[Call]]


class Source(NamedTuple):
    """A generator of cases, and the group that they belong to."""

    group: str
    generate: Generate
    hidden: bool
    public: bool = True


class Mistake(NamedTuple):
    """One way of making a known mistake. `Grader.mistake` describes the fields."""

    name: str
    advice: str
    code: Function | ReferenceEdit
    expect: Function | None
    symptom: str | None
    surprises: int
    # Its number among the ways of making the mistake of this name.
    way: int

    @property
    def title(self) -> str:
        return f"mistake {self.name} (way {self.way})"

    def function(self, definition: "Definition") -> Function:
        """Give the code that makes the mistake in this exercise."""
        try:
            return edited(definition, self.code) if isinstance(self.code, ReferenceEdit) else self.code
        except GraderError as error:
            raise GraderError(f"in the {self.title}, {error}") from None


class Grader:
    """The cases, the judge, the rules and the known mistakes of one exercise.

    By default the reference decides what is observed: what it returns or yields or, if that is nothing, what it
    prints, writes and does to its arguments.

    Args:
        exercise: The stub, or its name.
        judge: A `Judge`, or the name of one that a plugin provides.
        expect: Takes a case's arguments by name, and returns what the judge expects. By default, the reference.
        raises: The exceptions that the task asks for. Where the reference raises one, so must the student.
        tolerance: How close numbers must be, in place of the assignment's tolerance.
        builds_on: The names of exercises that the student should fix first.
        hints: Texts that a student is given on request, one at a time.
        picture: Draws the picture for `bellmark show`. It takes (code, figure), and students get its module.
        must_change: The arguments that the student must change as the reference does. A method's name stands for all
            of that method's arguments.
        may_change: The arguments that the student is free to change.
        ignore: The positions or keys of the returned value that are not judged, such as a cache.
        fresh: The result must share no mutable object with the arguments, or between its own parts.
        prints: Whether printed output is judged. By default the reference decides.
        prompts: The prompts of `input` count as output.
        exact_type: Types must match exactly, so that a list will not do for a tuple.
        exact_message: An exception must have the same message as the reference's.
        forbid: Functions, methods and modules that the code may not use, such as ["sorted", "np.linalg.solve"].
        no_loops: The code may not loop.
        must_recurse: The code must be recursive.
        must_call: Functions that the code must call.
        must_inherit: The names of classes from which the student's class must inherit.

    Raises:
        TypeError: `judge` is neither a name nor an instance of `Judge`.
    """

    def __init__(
        self,
        exercise: Function | str,
        *,
        judge: Judge | str = "Close",
        expect: Function | None = None,
        raises: Sequence[type[Exception]] = (),
        tolerance: Tolerance | None = None,
        builds_on: Sequence[str] = (),
        hints: Sequence[str] = (),
        picture: Function | None = None,
        must_change: Sequence[str] = (),
        may_change: Sequence[str] = (),
        ignore: Sequence[int | str] = (),
        fresh: bool = False,
        prints: bool | None = None,
        prompts: bool = False,
        exact_type: bool = False,
        exact_message: bool = False,
        forbid: Sequence[str] = (),
        no_loops: bool = False,
        must_recurse: bool = False,
        must_call: Sequence[str] = (),
        must_inherit: Sequence[str] = (),
    ) -> None:
        if not isinstance(judge, Judge | str):
            raise TypeError("judge must be a judge's name, or an instance: mind the brackets, as in judge=OneOf()")
        self.name = exercise if isinstance(exercise, str) else exercise.__name__
        # The module of the function that this grader was given, which its edits were written for.
        self.written_for = None if isinstance(exercise, str) else getattr(exercise, "__module__", None)
        self.judge, self.expect, self.raises, self.tolerance = judge, expect, raises, tolerance
        self.builds_on, self.hints = list(builds_on), list(hints)
        self.picture = picture
        self.must_change, self.may_change = _names(must_change), _names(may_change)
        self.prints, self.prompts, self.exact_type, self.exact_message = prints, prompts, exact_type, exact_message
        self.ignore, self.fresh = list(ignore), fresh
        self.rules = Rules(_names(forbid), no_loops, must_recurse, _names(must_call), _names(must_inherit))
        self.groups: dict[str, float] = {}
        self.group_seconds: dict[str, float] = {}
        self.sources: list[Source] = []
        self.examples: list[tuple[Call, Any, str | None]] = []
        self.mistakes: list[Mistake] = []
        self.right: list[Function] = []
        self.traits: dict[str, Function] = {}
        self.equivalents: dict[str, str] = {}

    def cases(
        self,
        group: str,
        *,
        weight: float | None = None,
        hidden: bool = True,
        public: bool = True,
        seconds: float | None = None,
    ) -> Callable[[Generate], Generate]:
        """Add a generator of cases to a group. Use it as a decorator.

        The generator takes a `numpy.random.Generator` and yields `call(...)`s. Several generators may share a group.

        Args:
            group: The group's name, which students see.
            weight: The group's share of the points, earned when all its cases pass. By default 1.
            hidden: Run the generator with the secret seed, for the hidden cases.
            public: Run the generator for the public cases.
            seconds: A time limit for this group alone, so that speed can earn part of the points.

        Returns:
            A decorator, which returns the generator unchanged.

        Raises:
            TypeError: The group has no name.
            ValueError: The weight or the time limit is out of range, or the cases are neither public nor hidden.
        """
        if not isinstance(group, str):
            raise TypeError('name the group of cases: @grader.cases("...")')
        if weight is not None and weight <= 0:
            raise ValueError(f"the weight of {group!r} must be above 0")
        if not (hidden or public):
            raise ValueError(f"the cases of {group!r} must be public, hidden or both")
        if seconds is not None:
            if not 0.1 <= seconds <= 3600:
                raise ValueError(f"the time limit of {group!r} must be from 0.1 to 3600 seconds")
            self.group_seconds[group] = seconds
        self.groups[group] = weight or self.groups.get(group, 1.0)

        def register(generate: Generate) -> Generate:
            self.sources.append(Source(group, generate, hidden, public))
            return generate

        return register

    def generated(
        self, group: str, hinted: Function, *, requires: Any = (), count: int = 20, repeats: int = 0, **options: Any
    ) -> None:
        """Add cases that are drawn from a function's type hints.

        Args:
            group: The group's name.
            hinted: A function with the exercise's parameters and their hints. It is never called.
            requires: A function of any of the parameters, or a list of them. Every case meets them all.
            count: How many cases to draw.
            repeats: How many times to make each call, for random code.
            **options: The keywords of `cases`.
        """

        def generate(rng: np.random.Generator) -> Iterable[Call]:
            from bellmark.exercise.generated.declared import declared_calls

            return (each.repeated(repeats) for each in declared_calls(hinted, requires, count, rng))

        self.cases(group, **options)(generate)

    def example(self, call: Call, gives: Any = None, *, group: str | None = None) -> None:
        """Add one fixed public case.

        Args:
            call: The case, as `call(...)`.
            gives: The answer. If the reference does not give it, to about four figures, that is a grader error.
            group: The case's group. By default, the first.
        """
        self.examples.append((call, gives, group))

    def mistake(
        self,
        name: str,
        advice: str,
        *ways: Changes | Function | Path,
        expect: Function | None = None,
        symptom: str | None = None,
        surprises: int = 0,
    ) -> Callable[[F], F]:
        """Describe a known mistake, so that a student who makes it gets advice.

        A submission has made the mistake if it gives the same answers as one of the ways. Where answers are random or
        tied, give `expect` or `symptom` as well.

        Args:
            name: A short name, which staff see.
            advice: What the student is told.
            *ways: Each is a wrong function, a wrong program's file, or an edit of the reference: {"old": "new"}.
                The old text must be in the reference or its private helpers exactly once, not counting comments,
                docstrings and decorators. A list of new texts stands for one way with each.
            expect: Returns what the judge would expect if the mistake were right.
            symptom: The symptom that the judge reports for this mistake. For a crash, it is a regular expression
                that matches "Class: message".
            surprises: The fewest cases that must hold a very unlikely draw. Set it when `expect` is so lenient that
                it would also match right code with a few stray draws.

        Returns:
            A decorator, which adds the decorated function as one more way.
        """

        def register(code: Any) -> Any:
            earlier = [mistake for mistake in self.mistakes if mistake.name == name]
            self.mistakes.append(Mistake(name, advice, code, expect, symptom, surprises, len(earlier) + 1))
            return code

        caller = sys._getframe(1).f_globals.get("__name__", "")
        for way in ways:
            codes = edits_in(way, caller) if isinstance(way, Mapping) else [_as_function(way)]
            for code in codes:
                register(code)
        return register

    def also_right(self, function: F) -> F:
        """Add another right solution, which must pass in `verify`. It can be used as a decorator.

        Args:
            function: The solution, or the `Path` of a program.

        Returns:
            `function`, unchanged.
        """
        self.right.append(_as_function(function))
        return function

    def trait(self, text: str, holds: Function) -> None:
        """Name a property of inputs, for feedback of the form "It fails only when ...".

        Args:
            text: The end of that sentence, such as "the list is empty".
            holds: Takes any of the exercise's parameters by name, and says whether a case has the property.
        """
        self.traits[text] = holds

    def equivalent(self, line: str, reason: str) -> None:
        """Tell `verify` that a mutant of the reference is right, so that it need not fail.

        Args:
            line: The mutant's changed line, or a part of it that includes the change.
            reason: Why the change makes no difference.
        """
        self.equivalents[line.strip()] = reason

    @staticmethod
    def all_in(package: ModuleType) -> list["Grader"]:
        """Import a module, or every module of a package, and return the graders that they hold."""
        found = pkgutil.walk_packages(getattr(package, "__path__", []), f"{package.__name__}.")
        modules = [package, *(importlib.import_module(module.name) for module in found)]
        items = (item for module in modules for item in vars(module).values())
        return list(dict.fromkeys(item for item in items if isinstance(item, Grader)))


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _as_function(code: Any) -> Any:
    return Program(code) if isinstance(code, Path) else code
