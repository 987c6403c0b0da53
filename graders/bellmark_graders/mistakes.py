"""Adds known mistakes to a grader. The advice for each is in advice.toml, under the mistake's name."""

import inspect
import tomllib
from collections.abc import Callable
from importlib import resources
from typing import Any

from bellmark import Grader

ADVICE = tomllib.loads(resources.files(__package__).joinpath("advice.toml").read_text("utf-8"))


class Mistakes:
    def __init__(self, grader: Grader, reference: Callable[..., Any]) -> None:
        self._grader, self._reference = grader, reference
        self._advice = ADVICE["shared"] | ADVICE.get(grader.name, {})

    def __call__(self, name: str, *ways: Any, **recognised_by: Any) -> None:
        """Add a mistake, as `Grader.mistake` does."""
        self._grader.mistake(name, self._advice[name], *ways, **recognised_by)

    def misreads(self, name: str, symptom: str | None = None, **changes: Any) -> None:
        """Add a mistake that gives the right answer for other arguments, as in `misreads("no-discount", gamma=1)`.

        A change is an argument's new value, or a function that computes it from whichever arguments it names.
        """
        parameters = list(inspect.signature(self._reference).parameters)
        needs = {key: inspect.signature(change).parameters for key, change in changes.items() if callable(change)}

        def misreading(function: Callable[..., Any]) -> Callable[..., Any]:
            def answer(*positional: Any, **named: Any) -> Any:
                args = dict(zip(parameters, positional)) | named
                computed = {key: changes[key](*[args[needed] for needed in needs[key]]) for key in needs}
                return function(**args | changes | computed)

            return answer

        expect = misreading(self._grader.expect) if self._grader.expect and not symptom else None
        self(name, misreading(self._reference), expect=expect, symptom=symptom)

    def chooses(self, name: str, *rules: Callable[..., list[Any]]) -> None:
        """Add a mistake for the judge OneOf. Each rule takes the arguments, and lists what the mistake may answer."""
        for rule in rules:
            self(name, lambda *args, rule=rule: rule(*args)[0], expect=rule)
