"""A call of the student's code, written as data."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec

from bellmark.errors import GraderError


class Build:
    """An argument that is made where the student's code runs: a generator, a world or a function."""

    def __init__(self, target: str, args: Sequence[Any] | None, kwargs: dict[str, Any]) -> None:
        self.target, self.args, self.kwargs = target, args, kwargs

    @property
    def is_rng(self) -> bool:
        return self.target == RNG.target and self.args == RNG.args

    def make(self) -> Any:
        target = pkgutil.resolve_name(self.target)
        if self.args is None:
            return target
        return target(*map(_made, self.args), **{name: _made(value) for name, value in self.kwargs.items()})


def _made(value: Any) -> Any:
    return value.make() if isinstance(value, Build) else value


def named(target: Callable[..., Any]) -> Build:
    """An importable function or class itself, as an argument."""
    return Build(f"{target.__module__}:{target.__qualname__}", None, {})


def build(target: Callable[..., Any], *args: Any, **kwargs: Any) -> Build:
    """`target(*args, **kwargs)`, as an argument. Its attribute `record`, if any, comes back with the answer."""
    return Build(named(target).target, args, kwargs)


# A fresh numpy.random.Generator, seeded from the case.
RNG = Build("numpy.random:default_rng", (), {})


class Call(msgspec.Struct, array_like=True):
    # By name, in the order of the signature.
    args: dict[str, Any]
    # How many of them are passed by position, so that students may rename their parameters.
    positional: int = 0
    # Methods to call on the result, each as [name, *arguments]. The answer is then the list of their results.
    steps: list[list[Any]] = []
    # If not 0, the answer is the list of this many calls' results, all with one rng but each with worlds of its own.
    repeats: int = 0
    seed: int = 0
    # The most bytes that the answer may take, which bounds the work of judging it.
    room: int = 8 << 20

    def then(self, method: str, *args: Any) -> "Call":
        return msgspec.structs.replace(self, steps=[*self.steps, [method, *args]])

    def repeated(self, times: int) -> "Call":
        return msgspec.structs.replace(self, repeats=times)

    def varied(self, **changes: Any) -> Iterator["Call"]:
        """This call, then one more for each changed argument, to expose a cache that leaves one out of its key."""
        yield self
        for name, value in changes.items():
            self = msgspec.structs.replace(self, args={**self.args, name: value})
            yield self

    def bound(self, signature: inspect.Signature, seed: int) -> "Call":
        given = dict(self.args)
        try:
            bound = signature.bind(*[given.pop(str(i)) for i in range(self.positional)], **given)
        except TypeError as error:
            raise GraderError(f"a case does not fit the stub's parameters: {error}") from None
        return msgspec.structs.replace(self, args=dict(bound.arguments), positional=len(bound.args), seed=seed)


def call(*args: Any, **kwargs: Any) -> Call:
    """A case, written like the call itself."""
    return Call({str(i): value for i, value in enumerate(args)} | kwargs, len(args))
