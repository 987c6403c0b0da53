"""Values that only a case has: a recipe for an argument, and answers with several parts."""

import pkgutil
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from bellmark.values.kind import Kind, require
from bellmark.values.place import Place
from bellmark.values.wrong import Wrong

if TYPE_CHECKING:
    from bellmark.values.compare import Comparison, Pair
    from bellmark.values.live import Reviver
    from bellmark.values.show import Writer

ITEM = "operator:getitem"


class Build:
    """A recipe for an argument that is made where the student's code runs, such as a generator, a world or a function.

    `target` is a name like "module:function". It is called with the arguments, or passed itself if `args` is None.
    """

    def __init__(self, target: str, args: Sequence[Any] | None, kwargs: dict[str, Any]) -> None:
        self.target, self.args, self.kwargs = target, args, kwargs

    # Without this, Python would iterate through `__getitem__`, and never stop.
    __iter__ = None

    def __getitem__(self, key: Any) -> "Build":
        """Give a recipe for one item of what this recipe makes."""
        return Build(ITEM, (self, key), {})

    @property
    def is_rng(self) -> bool:
        return self.target == "numpy.random:default_rng" and self.args == ()

    def make(self) -> Any:
        """Make the argument in this process, for a judge that wants to call or replay it."""
        from bellmark.values.live import Reviver

        return Reviver(lambda module, name: pkgutil.resolve_name(f"{module}:{name}")).whole(self)


class Parts(dict[str, Any]):
    """An answer that is more than a returned value. Each key names its part: "The output", "`items` after the call"."""


class Recipes(Kind):
    types = (Build,)

    def send(self, value: Any) -> Sequence[Any]:
        return value.target, None if value.args is None else tuple(value.args), value.kwargs

    def receive(self, *parts: Any) -> Any:
        target, args, kwargs = parts
        require(type(target) is str and type(args) in (tuple, type(None)) and type(kwargs) is dict)
        require(all(type(name) is str for name in kwargs))
        return Build(target, args, kwargs)

    def revive(self, value: Any, revive: "Reviver") -> Any:
        from bellmark.values.live import Reviver
        from bellmark.values.wire import copied

        if not revive.find:
            return value
        target = revive.find(*value.target.split(":"))
        if value.args is None:
            return target
        # A recipe may be used again, so what it makes gets copies of its arguments.
        args, kwargs = Reviver(revive.find).whole(copied([value.args, value.kwargs]))
        return target(*args, **kwargs)

    def show(self, value: Any, write: "Writer") -> str:
        if value.target == ITEM and len(value.args or ()) == 2:
            return f"{write(value.args[0])}[{write(value.args[1])}]"
        name = str(value.target.partition(":")[2][:200])
        if value.args is None:
            return name
        texts = write.each(value.args) + write.labelled((f"{key[:80]}=", arg) for key, arg in value.kwargs.items())
        return f"{name}({', '.join(texts)})"


class SeveralParts(Kind):
    types = (Parts,)

    def send(self, value: Any) -> Sequence[Any]:
        return [dict(value)]

    def receive(self, *parts: Any) -> Any:
        (named,) = parts
        require(type(named) is dict and all(type(name) is str for name in named))
        return Parts(named)

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        if not isinstance(got, Parts):
            raise Wrong(f"The answer is {at.show(got)}.")
        return [(got.get(name), part, Place(name)) for name, part in want.items()]

    def show(self, value: Any, write: "Writer") -> str:
        return "; ".join(write.labelled((f"{name[:1].lower()}{name[1:80]}: ", part) for name, part in value.items()))


KINDS = [Recipes(), SeveralParts()]
