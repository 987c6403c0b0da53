"""A call of the student's code, written as data."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from bellmark.errors import GraderError
from bellmark.values.kinds.results import Build

# The largest answer that a reference may give. A table of a million numbers fits.
MOST_ANSWER_MB = 16


def named(target: Callable[..., Any]) -> Build:
    """Pass a function or a class itself as an argument, as in `call(named(math.sin), 0.0)`.

    Args:
        target: It must be importable beside the student's code: from the stub, the standard library, or the
            assignment's `files` or `packages`.

    Returns:
        A placeholder, which becomes `target` when the case runs.
    """
    module = target.__module__
    if module in ("torch._C", "torch._tensor") or target.__qualname__.startswith("_VariableFunctionsClass."):
        return Build(f"torch:{target.__name__}", None, {})  # its own name for itself cannot be imported
    return Build(f"{module}:{target.__qualname__}", None, {})


def build(target: Callable[..., Any], *args: Any, **kwargs: Any) -> Build:
    """Pass `target(*args, **kwargs)` as an argument. The object is made beside the student's code.

    If the object has an attribute `record`, the judge gets its value after the call, in `outcome.records`.

    Args:
        target: A class or a function, importable as for `named`.
        *args: Its positional arguments.
        **kwargs: Its keyword arguments.

    Returns:
        A placeholder, which becomes a new object each time that the case runs.
    """
    return Build(named(target).target, args, kwargs)


# A fresh numpy.random.Generator, seeded from the case.
RNG = Build("numpy.random:default_rng", (), {})


class CallStep(msgspec.Struct, array_like=True):
    """A method to call on the result, or an attribute to read from it."""

    name: str
    args: list[Any] = []
    kwargs: dict[str, Any] = {}
    # As the reference has it. None until that is known.
    is_attribute: bool | None = None


class Surroundings(msgspec.Struct, array_like=True):
    """What code finds outside its arguments."""

    input: str = ""
    argv: list[str] = []
    files: dict[str, bytes] = {}
    # The files that are read back. Each must be as the reference leaves it, or be missing if that is how.
    outputs: list[str] = []


class Call(msgspec.Struct, array_like=True):
    """One call of the student's code, as data. Make it with `call` or `run`. Its methods return changed copies."""

    # By name, in the order of the signature.
    args: dict[str, Any]
    # How many of them are passed by position, so that students may rename their parameters.
    positional: int = 0
    # If there are any, the answer is the list of their results.
    steps: list[CallStep] = []
    # If not 0, the answer is the list of this many calls' results, all with one rng but each with worlds of its own.
    repeats: int = 0
    seed: int = 0
    # The most bytes that the answer may take, which bounds the work of judging it.
    room: int = MOST_ANSWER_MB << 20
    # The arguments that are unpacked, as *args and **kwargs are.
    star: str | None = None
    double_star: str | None = None
    # If not 0, only so many items are taken from a generator.
    most_items: int = 0
    surroundings: Surroundings | None = None
    # Apart from recipes, the arguments are known to be live as they arrive, which saves looking through them.
    is_plain: bool = False

    def then(self, name: str, /, *args: Any, **kwargs: Any) -> "Call":
        """Add a step: call a method of the result, or read an attribute of it.

        The answer to a case with steps is the list of the steps' results.

        Args:
            name: The method or the attribute. The reference shows which it is.
            *args: The method's positional arguments.
            **kwargs: The method's keyword arguments.
        """
        return replace(self, steps=[*self.steps, CallStep(name, list(args), kwargs)])

    def repeated(self, times: int) -> "Call":
        """Make the call `times` times with one `rng`, as random code needs. The answer is the list of the results."""
        return replace(self, repeats=times)

    def first(self, count: int) -> "Call":
        """Take only the first `count` items of a generator, which may then be endless."""
        return replace(self, most_items=count)

    def given(
        self,
        input: str | Sequence[object] = "",
        args: Sequence[object] = (),
        files: Mapping[str, str | bytes] | None = None,
    ) -> "Call":
        """Supply what the code finds outside its arguments.

        Args:
            input: What is typed: text, or a list of lines.
            args: The command-line arguments, which become `sys.argv[1:]`.
            files: The contents of the files in the working folder, by name.

        Raises:
            TypeError: `args` is one string, not a list.
            ValueError: A file's name leads outside the working folder.
        """
        if isinstance(args, str):
            raise TypeError(f"give the arguments as a list: args={args.split()!r}")
        typed = input if isinstance(input, str) else "".join(f"{line}\n" for line in input)
        contents = {name: data.encode() if isinstance(data, str) else data for name, data in (files or {}).items()}
        if outside := [name for name in contents if name.startswith("/") or ".." in name.split("/")]:
            raise ValueError(f"the file {outside[0]} must have a name inside the working folder")
        return replace(self, surroundings=Surroundings(typed, list(map(str, args)), contents))

    def varied(self, **changes: Any) -> Iterator["Call"]:
        """Yield this call, then one more for each change. This exposes a cache that ignores one of the arguments.

        Args:
            **changes: New values for keyword arguments. Each call keeps the changes before it.
        """
        yield self
        for name, value in changes.items():
            self = replace(self, args={**self.args, name: value})
            yield self

    def bound(self, signature: inspect.Signature, seed: int) -> "Call":
        """Name the arguments as the stub does."""
        positional, keywords = self.unpacked(self.args)
        try:
            bound = signature.bind(*positional, **keywords)
        except TypeError as error:
            raise GraderError(f"a case does not fit the stub's parameters: {error}") from None
        kinds = {signature.parameters[name].kind: name for name in bound.arguments}
        star = kinds.get(inspect.Parameter.VAR_POSITIONAL)
        count = list(bound.arguments).index(star) + 1 if star else len(bound.args)
        double_star = kinds.get(inspect.Parameter.VAR_KEYWORD)
        return replace(
            self, args=dict(bound.arguments), positional=count, seed=seed, star=star, double_star=double_star
        )

    def unpacked(self, args: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """Split values for this call's arguments into those passed by position and those passed by name."""
        if self.positional == len(args) and not self.star:
            return list(args.values()), {}
        items = list(args.items())
        positional, keywords = [value for _, value in items[: self.positional]], dict(items[self.positional :])
        if self.star:
            positional += positional.pop()
        if self.double_star:
            keywords |= keywords.pop(self.double_star)
        return positional, keywords


def call(*args: Any, **kwargs: Any) -> Call:
    """Write a case with the arguments that the student's function is to get, as in `call([3, 1], reverse=True)`.

    An argument is a value of any kind, `RNG`, `named(...)` or `build(...)`.

    Returns:
        A `Call`, for a generator of cases to yield.
    """
    return Call({str(i): value for i, value in enumerate(args)} | kwargs, len(args))


def run(
    input: str | Sequence[object] = "", args: Sequence[object] = (), files: Mapping[str, str | bytes] | None = None
) -> Call:
    """Write a case for a whole program.

    Args:
        input: What is typed: text, or a list of lines.
        args: The command-line arguments, which become `sys.argv[1:]`.
        files: The contents of the files in the working folder, by name.

    Returns:
        A `Call`, for a generator of cases to yield.

    Raises:
        TypeError: `args` is one string, not a list.
        ValueError: A file's name leads outside the working folder.
    """
    return call().given(input, args, files)
