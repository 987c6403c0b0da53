"""Turns values into plain trees and back. A tree is an atom, or a list that starts with the name of its form.

Each side gives a number to every object, class and mirror that it sends. The other side can refer to those by their
numbers, and to nothing else.
"""

import builtins
import collections
import dataclasses
import enum
import itertools
from typing import TYPE_CHECKING, Any, NamedTuple

from bellmark.boundary import data, handles
from bellmark.boundary.handles import Description
from bellmark.boundary.mirrors import CONTAINERS, Mirror, Mirrors, set_fields
from bellmark.values.kind import ATOMS, require
from bellmark.values.kinds.objects import Objects, fields_of

if TYPE_CHECKING:
    from bellmark.boundary.link import BoundaryEnd

# The atoms that neither end ever replaces. A text may be a path, which the tests' end does replace.
AS_THEY_ARE = ATOMS - {str}
SINGLETONS = {"NotImplemented": NotImplemented, "Ellipsis": Ellipsis}
VIEWS = {type({}.keys()): "keys", type({}.values()): "values", type({}.items()): "items"}
CONTAINERS_BY_NAME = {cls.__name__: cls for cls in CONTAINERS}
# What built-in exceptions keep outside their `args` and `__dict__`.
ERROR_FIELDS = {OSError: "errno strerror filename", StopIteration: "value", SystemExit: "code", ImportError: "name"}
Tree = Any


class Described(NamedTuple):
    """A class of this side's that has been described to the other."""

    number: int
    # Kept so that its id is never another object's.
    cls: type


class Counterpart(NamedTuple):
    """What this side has for a class of the other side's."""

    stand_in: type
    # This side's own class of the same name, if the other side may refer to it.
    real: type | None


class Ledger:
    """The record of all that has crossed. One side's numbers are positive, and the other's negative."""

    def __init__(self, sign: int) -> None:
        self.sign, self.numbers = sign, itertools.count(sign, sign)
        self.mirrors = Mirrors()
        # This side's objects that the other may use, and the handles for the other side's, by number.
        self.objects: dict[int, Any] = {}
        # The numbers of those objects, by their ids.
        self.number_of: dict[int, int] = {}
        # This side's classes by their ids, and the other side's by their numbers.
        self.described: dict[int, Described] = {}
        self.stand_ins: dict[int, Counterpart] = {}

    def enter(self, number: int, value: Any) -> None:
        require(number not in self.objects)
        self.objects[number] = value
        self.number_of.setdefault(id(value), number)

    def is_theirs(self, value: Any) -> bool:
        return self.number_of.get(id(value), 0) * self.sign < 0


class Encoder:
    """Encodes one message."""

    def __init__(self, link: "BoundaryEnd") -> None:
        self._link, self._ledger = link, link.ledger
        # The mirrors whose contents are yet to be sent. They follow the value, so that depth is no limit.
        self.unsent: collections.deque[Mirror] = collections.deque()

    def contents(self) -> list[Tree]:
        """Encode the contents of the unsent mirrors, and of the new mirrors that are found in them."""
        sent = []
        while self.unsent:
            mirror = self.unsent.popleft()
            mirror.known = mirror.read()
            sent.append([mirror.number, self.each(mirror.known)])
        return sent

    def each(self, values: Any) -> list[Tree]:
        if len(values) > 100 and ATOMS.issuperset(map(type, values)):
            return list(values)
        return [self.tree(value) for value in values]

    def tree(self, value: Any) -> Tree:
        if type(value) in AS_THEY_ARE:
            return value
        value = self._link.outgoing(value)
        cls, ledger = type(value), self._ledger
        if cls in ATOMS:
            return value
        if cls is tuple or cls is frozenset:
            return [cls.__name__, self.each(value)]
        if id(value) in ledger.number_of:
            return ["known", ledger.number_of[id(value)]]
        if id(value) in ledger.mirrors.by_id:
            return ["mirror", ledger.mirrors.by_id[id(value)].number]
        if cls in CONTAINERS:
            setting = value.maxlen if cls is collections.deque else getattr(value, "default_factory", None)
            return ["container", self._mirror(value), cls.__name__, self.tree(setting)]
        return self._by_value(value) or self._by_number(value)

    def _by_value(self, value: Any) -> Tree:
        """Encode a value that the other side can rebuild for itself. Give None for any other."""
        cls = type(value)
        if value is NotImplemented or value is Ellipsis:
            return ["singleton", repr(value)]
        if cls is range or cls is slice:
            return [cls.__name__, self.each((value.start, value.stop, value.step))]
        if cls in VIEWS:
            return ["view", VIEWS[cls], self.each(list(value))]
        if data.is_data(cls):
            return self._data(value)
        if issubclass(cls, BaseException | type):
            return None
        if name := self._link.name_of(value):
            return ["named", *name]
        return self._shared(value) if self._link.is_shared(cls) else None

    def _data(self, value: Any) -> Tree:
        packed = data.packed(value)
        if not data.is_changeable(type(value)):
            return ["data", packed, None]
        mirror = self._ledger.mirrors.add(Mirror(next(self._ledger.numbers), value))
        mirror.known = [packed]
        return ["data", packed, mirror.number]

    def _shared(self, value: Any) -> Tree:
        """Encode an object of a handed-out class by its fields. Each side runs its own copy of the methods."""
        cls = type(value)
        if isinstance(value, enum.Enum):
            return ["member", self._class(cls), self.tree(value.value)]
        if isinstance(value, tuple):
            return ["record", self._class(cls), self.each(list(value))]
        if issubclass(cls, handles.BASES) or not Objects().covers(cls):
            return None
        if dataclasses.is_dataclass(cls) and cls.__dataclass_params__.frozen:  # type: ignore[attr-defined]
            return ["frozen", self._class(cls), self.each([*itertools.chain(*fields_of(value).items())])]
        return ["object", self._mirror(value), self._class(cls)]

    def _by_number(self, value: Any) -> Tree:
        """Encode a class, an exception or any other object that stays on this side."""
        cls = type(value)
        if issubclass(cls, type):
            return self._class(value)
        number = next(self._ledger.numbers)
        if isinstance(value, BaseException):
            args = (value.message, value.exceptions) if isinstance(value, BaseExceptionGroup) else value.args
            tree = ["error", number, self._class(cls), self.tree(args)]
            self._ledger.enter(number, value)
            return [*tree, self.tree(tuple(_error_fields(value).items())), self.tree(value.__cause__)]
        self._ledger.enter(number, value)
        if issubclass(cls, CONTAINERS):
            self.unsent.append(self._ledger.mirrors.add(Mirror(number, value, is_pinned=True)))
        return ["handle", number, self._class(cls), self.tree(handles.base_value(value))]

    def _class(self, cls: type) -> Tree:
        ledger = self._ledger
        if ledger.is_theirs(cls):
            return ["known", ledger.number_of[id(cls)]]
        if id(cls) in ledger.described:
            return ["described", ledger.described[id(cls)].number]
        bases = [self._class(base) for base in cls.__bases__]
        number, description = next(ledger.numbers), Description.of(cls, self._link.lends(cls))
        ledger.described[id(cls)] = Described(number, cls)
        if description.is_lent:
            ledger.objects[number] = cls
        return ["class", number, list(description), bases]

    def _mirror(self, value: Any) -> int:
        mirror = self._ledger.mirrors.add(Mirror(next(self._ledger.numbers), value))
        self.unsent.append(mirror)
        return mirror.number


class Decoder:
    """Decodes the other side's trees. A malformed tree may raise any exception."""

    def __init__(self, link: "BoundaryEnd") -> None:
        self._link, self._ledger = link, link.ledger

    def contents(self, sent: list[Tree]) -> list[tuple[Mirror, list[Any]]]:
        return [(self._ledger.mirrors.by_number[number], self.each(trees)) for number, trees in sent]

    def each(self, trees: list[Tree]) -> list[Any]:
        require(type(trees) is list)
        return trees if ATOMS.issuperset(map(type, trees)) else [self.value(tree) for tree in trees]

    def value(self, tree: Tree) -> Any:
        if type(tree) in ATOMS:
            return tree
        require(type(tree) is list)
        match tree:
            case ["tuple", items]:
                return tuple(self.each(items))
            case ["known", number]:
                return self._ledger.objects[number]
            case ["mirror", number]:
                return self._ledger.mirrors.by_number[number].value
            case ["container", number, name, setting]:
                return self._mirrored(number, _empty(CONTAINERS_BY_NAME[name], self.value(setting)))
            case ["handle", number, cls, base]:
                return self._handle(number, self._counterpart(cls).stand_in, self.value(base))
            case ["error", number, cls, args, fields, cause]:
                return self._error(number, self._class(cls), self.value(args), fields, cause)
            case ["class" | "described", *_]:
                return self._class(tree)
            case ["named", str(module), str(name)]:
                return self._link.named(module, name)
        return self._plain(tree)

    def _plain(self, tree: Tree) -> Any:
        match tree:
            case ["data", bytes(packed), None]:
                return data.unpacked(packed)
            case ["data", bytes(packed), number]:
                value = self._mirrored(number, data.unpacked(packed))
                require(data.is_changeable(type(value)))
                self._ledger.mirrors.by_number[number].known = [data.packed(value)]
                return value
            case ["singleton", name]:
                return SINGLETONS[name]
            case ["frozenset", items]:
                return frozenset(self.each(items))
            case ["range", parts]:
                return range(*self.each(parts))
            case ["slice", parts]:
                return slice(*self.each(parts))
            case ["view", "keys", items]:
                return dict.fromkeys(self.each(items)).keys()
            case ["view", "values", items]:
                return dict(enumerate(self.each(items))).values()
            case ["view", "items", items]:
                return dict(self.each(items)).items()
        return self._shared(tree)

    def _shared(self, tree: Tree) -> Any:
        cls: Any = self._class(tree[2] if tree[0] == "object" else tree[1])
        require(not isinstance(cls, handles.RemoteClass) and self._link.is_shared(cls))
        match tree:
            case ["member", _, value] if issubclass(cls, enum.Enum):
                return cls(self.value(value))
            case ["record", _, items]:
                return tuple.__new__(cls, self.each(items))
            case ["frozen", _, contents]:
                set_fields(made := object.__new__(cls), self.each(contents))
                return made
            case ["object", number, _]:
                return self._mirrored(number, object.__new__(cls))
        raise ValueError("unknown form")

    def _handle(self, number: int, cls: type, base_value: Any) -> Any:
        require(isinstance(cls, handles.RemoteClass))
        base = handles.base_of(cls)
        handle = base.__new__(cls, base_value) if base in handles.CONSTANTS else base.__new__(cls)
        self._ledger.enter(self._their(number), handle)
        if base is collections.deque:
            collections.deque.__init__(handle, (), base_value)
        if base in CONTAINERS:
            self._ledger.mirrors.add(Mirror(number, handle, is_pinned=True))
        return handle

    def _error(self, number: int, cls: type, args: tuple[Any, ...], fields: Tree, cause: Tree) -> BaseException:
        """Rebuild an exception. It is made by its nearest built-in base, so that no other constructor runs."""
        built_in: Any = next(base for base in cls.__mro__ if base is getattr(builtins, base.__name__, None))
        error: BaseException = built_in.__new__(cls, *args)
        require(isinstance(error, BaseException))
        object.__setattr__(error, "args", args)
        self._ledger.enter(self._their(number), error)
        for name, field in self.value(fields):
            if not name.startswith("_") and not callable(getattr(built_in, name, None)):
                object.__setattr__(error, name, field)
        if (earlier := self.value(cause)) is not None:
            object.__setattr__(error, "__cause__", earlier)
        return error

    def _class(self, tree: Tree) -> type:
        """Give this side's own class where both have it, and otherwise the stand-in."""
        stand_in, real = self._counterpart(tree)
        return real if real and self._link.takes_as_own(real) else stand_in

    def _counterpart(self, tree: Tree) -> Counterpart:
        match tree:
            case ["described", number]:
                return self._ledger.stand_ins[number]
            case ["known", number]:
                cls = self._ledger.objects[number]
                require(isinstance(cls, type))
                return Counterpart(cls, cls)
        _, number, parts, base_trees = tree
        description, bases = Description(*parts), [self._counterpart(base) for base in base_trees]
        real = self._link.find_class(description.module, description.name)
        if real is object or real in handles.BASES:
            stand_in = real
        else:
            stand_in = self._new_stand_in(description, real, bases)
            if description.is_lent:
                self._ledger.enter(self._their(number), stand_in)
        self._ledger.stand_ins[self._their(number)] = Counterpart(stand_in, real)
        return Counterpart(stand_in, real)

    def _new_stand_in(self, description: Description, real: type | None, bases: list[Counterpart]) -> type:
        inherited = [real] if real and self._may_derive_from(real) else [self._as_base(base) for base in bases]
        candidates = [real, *(_apparent(base.stand_in) for base in bases)]
        apparent = next((cls for cls in candidates if cls and self._may_pass_for(cls)), None)
        return handles.remote_class(self._link, description, tuple(inherited), apparent)

    def _as_base(self, base: Counterpart) -> type:
        return base.real if base.real and self._may_derive_from(base.real) else base.stand_in

    def _may_derive_from(self, real: type) -> bool:
        """Say whether a stand-in may derive from a class. It may not from a library's, whose methods would run here."""
        is_shared = self._link.is_shared(real) and not issubclass(real, enum.Enum)
        return is_shared or issubclass(real, BaseException)

    def _may_pass_for(self, real: type) -> bool:
        """Say whether a handle may give this class as its `__class__`, so that `isinstance` accepts it."""
        is_mixin = real.__module__ in ("abc", "typing", "collections.abc")
        return not (is_mixin or real in ATOMS or data.is_data(real) or self._may_derive_from(real))

    def _mirrored(self, number: int, value: Any) -> Any:
        self._ledger.mirrors.add(Mirror(self._their(number), value))
        return value

    def _their(self, number: int) -> int:
        """Check that a number is one that the other side may give out."""
        require(type(number) is int and number * self._ledger.sign < 0)
        return number


def _apparent(cls: type) -> type | None:
    return type.__getattribute__(cls, "__apparent__") if isinstance(cls, handles.RemoteClass) else None


def _empty(cls: type, setting: Any) -> Any:
    if cls is collections.deque:
        return cls((), setting)
    return cls(setting) if cls is collections.defaultdict else cls()


def _error_fields(error: BaseException) -> dict[str, Any]:
    """Give an exception's public attributes."""
    fields: dict[str, Any] = {}
    for cls, names in ERROR_FIELDS.items():
        if isinstance(error, cls):
            fields |= {name: getattr(error, name) for name in names.split() if getattr(error, name) is not None}
    return fields | {name: field for name, field in vars(error).items() if not name.startswith("_")}
