"""Objects of a course's own classes (dataclasses, linked nodes, enums, named tuples) and values that are not data."""

import contextlib
import copyreg
import enum
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from bellmark.values.kind import ATOMS, Kind, Leaf, Substitute, require
from bellmark.values.kinds.containers import Lists, as_list
from bellmark.values.wrong import Wrong

if TYPE_CHECKING:
    from bellmark.values.compare import Comparison, Pair
    from bellmark.values.live import Reviver
    from bellmark.values.show import Writer

# CPython's type flags. A class that was written in Python has the first and lacks the second.
HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8
# The most pairs of objects that one comparison looks at.
MOST_PAIRS = 1_000_000
# The built-in classes from which a sendable object's class may inherit.
BASES = (object, dict, list, set, frozenset, tuple)


class ClassName(NamedTuple):
    """Names the class of a received object, without holding the class itself."""

    module: str
    # Its qualified name, then the plain names of its bases.
    names: tuple[str, ...]

    @classmethod
    def of(cls, live: type) -> "ClassName":
        return cls(str(live.__module__), (live.__qualname__, *(base.__name__ for base in live.__mro__[1:-1])))

    @classmethod
    def received(cls, module: Any, names: Any) -> "ClassName":
        require(type(module) is str and names and all(type(name) is str for name in names))
        return cls(module, tuple(names))

    @property
    def name(self) -> str:
        return self.names[0].rpartition(".")[2][:80]

    def is_a(self, other: "ClassName") -> bool:
        """Say whether this class or one of its bases has the other's name."""
        return other.name in (self.name, *self.names)

    def sent(self) -> list[Any]:
        return [self.module, list(self.names)]

    def find(self, find: Callable[[str, str], Any]) -> Any:
        """Give the live class of this name."""
        return find(self.module, self.names[0])


class Instance:
    """A received object. Its fields are its attributes."""

    _class = ClassName("", ("object",))
    _fields: dict[str, Any] = {}
    # Its items, if it is a dict, a list or a set too.
    _contents: Any = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name not in self._fields:
            raise AttributeError(name)
        return self._fields[name]


class Named(tuple[Any, ...]):
    """A received named tuple."""

    _class: ClassName
    _names: Sequence[str] = ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._names:
            raise AttributeError(name)
        return self[self._names.index(name)]


class EnumMember:
    """A received member of an enum."""

    def __init__(self, cls: ClassName, name: str | None, value: Any) -> None:
        self._class, self.name, self.value = cls, name, value


class Opaque:
    """Stands for a value that is not data, such as a function or an open file. It matches nothing."""

    def __init__(self, description: str) -> None:
        self.description = description


def class_of(value: Any) -> ClassName | None:
    """Name the class of a received object, named tuple or member of an enum."""
    return value._class if isinstance(value, Instance | Named | EnumMember) else None


class Objects(Kind):
    """An object matches if it has the class and the fields of the wanted one. It may have more fields."""

    types = (Instance,)

    def covers(self, cls: type) -> bool:
        others = [base for base in cls.__mro__ if base not in BASES and base.__name__ != "Generic"]
        return bool(others) and all(map(_is_written_in_python, others))

    def send(self, value: Any) -> Sequence[Any]:
        if isinstance(value, Instance):
            return [*value._class.sent(), value._fields, value._contents]
        return [*ClassName.of(type(value)).sent(), fields_of(value), _contents_of(value)]

    @staticmethod
    def fill(instance: Instance, module: Any, names: Any, fields: Any, contents: Any) -> None:
        """Set a received object's state from the untrusted parts that `send` gave."""
        require(type(fields) is dict and all(type(name) is str for name in fields))
        require(contents is None or type(contents) in (list, dict, set))
        instance._class, instance._fields, instance._contents = ClassName.received(module, names), fields, contents

    def parts(self, value: Any) -> Iterable[Any]:
        return [*value._fields.values(), value._contents]

    def revive(self, value: Any, revive: "Reviver") -> Any:
        if not revive.find:
            return value
        if id(value) not in revive.made:
            cls = value._class.find(revive.find)
            revive.made[id(value)] = _new_object(cls, value, revive)
        return revive.made[id(value)]

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        if want._contents is not None and not isinstance(got, Instance):
            return [(got, want._contents, at.place)]
        if isinstance(got, Named) and got._class.is_a(want._class) and list(got._names) == list(want._fields):
            return [(item, want._fields[name], at.place.inside(f".{name}")) for name, item in zip(got._names, got)]
        if not isinstance(got, Instance) or not got._class.is_a(want._class):
            raise at.wrong_type(got, f"a {want._class.name}")
        if id(want) in at.partners:  # the expected objects form a cycle, so the student's must form the same one
            if at.partners[id(want)] is not got:
                raise Wrong(f"{at.place} should lead back to an earlier {want._class.name}, but leads to another.")
            return ()
        if (id(got), id(want)) in at.met:
            return ()
        at.met.add((id(got), id(want)))
        if len(at.met) > MOST_PAIRS or (at.identical and got._fields.keys() != want._fields.keys()):
            raise at.differs(got, want)
        for name in shown_fields(want._fields):
            if name not in got._fields:
                raise Wrong(f"{at.place} should have the field {name}, but is {at.show(got)}.")
        return self._field_pairs(got, want, at)

    def _field_pairs(self, got: Instance, want: Instance, at: "Comparison") -> "Iterator[Pair]":
        place = at.place
        at.partners[id(want)] = got
        # The object's own data comes before whatever it links to.
        for name in sorted(shown_fields(want._fields), key=lambda name: isinstance(want._fields[name], Instance)):
            yield got._fields[name], want._fields[name], place.inside(f".{name}")
        if want._contents is not None:
            yield got._contents, want._contents, place
        del at.partners[id(want)]

    def show(self, value: Any, write: "Writer") -> str:
        module, names, fields, contents = self.send(value)
        texts = [] if contents is None else write.each([contents])
        texts += write.labelled((f"{name[:80]}=", field) for name, field in shown_fields(fields).items())
        return f"{ClassName(module, names).name}({', '.join(texts)})"

    def type_name(self, value: Any) -> str:
        return str(value._class.name)

    def plain(self, value: Any) -> Any:
        return value if value._contents is None else value._contents


class NamedTuples(Lists):
    """Named tuples. A plain tuple with the right items matches."""

    types = (Named,)

    def covers(self, cls: type) -> bool:
        return cls is Named or (issubclass(cls, tuple) and hasattr(cls, "_fields"))

    def send(self, value: Any) -> Sequence[Any]:
        if isinstance(value, Named):
            return *value._class.sent(), list(value._names), *value
        return *ClassName.of(type(value)).sent(), list(value._fields), *value

    def receive(self, *parts: Any) -> Any:
        module, names, fields, *items = parts
        require(type(fields) is list and len(fields) == len(items) and all(type(name) is str for name in fields))
        named = Named(items)
        named._class, named._names = ClassName.received(module, names), fields
        return named

    def revive(self, value: Any, revive: "Reviver") -> Any:
        if not revive.find:
            return super().revive(value, revive)
        cls = value._class.find(revive.find)
        if issubclass(cls, tuple):
            return tuple.__new__(cls, map(revive, value))
        # The student wrote this class as an ordinary one, so it gets the items as attributes.
        instance = Instance()
        instance._fields = dict(zip(value._names, value))
        return _new_object(cls, instance, revive)

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        if isinstance(got, Named) and got._names != want._names:
            raise at.wrong_type(got, f"a {want._class.name}, with the fields {', '.join(want._names)}")
        is_ordinary_object = isinstance(got, Instance) and got._class.is_a(want._class)
        wanted = f"a named tuple {want._class.name}" if is_ordinary_object else f"a {want._class.name}"
        items = as_list(got, len(want), at, wanted)
        return [(item, part, at.place.inside(f".{name}")) for item, part, name in zip(items, want, want._names)]

    def show(self, value: Any, write: "Writer") -> str:
        module, names, fields, *items = self.send(value)
        texts = write.labelled((f"{name[:80]}=", item) for name, item in zip(fields, items))
        return f"{ClassName(module, names).name}({', '.join(texts)})"

    def type_name(self, value: Any) -> str:
        return str(value._class.name)


class Enums(Kind):
    """Members of enums, which match by name. A member of an IntEnum or a StrEnum also matches its own value."""

    types = (EnumMember,)

    def covers(self, cls: type) -> bool:
        return cls is EnumMember or issubclass(cls, enum.Enum)

    def send(self, value: Any) -> Sequence[Any]:
        cls = value._class if isinstance(value, EnumMember) else ClassName.of(type(value))
        return *cls.sent(), value.name, value.value if type(value.value) in ATOMS else None

    def receive(self, *parts: Any) -> Any:
        module, names, name, value = parts
        require(type(name) in (str, type(None)) and type(value) in ATOMS)
        return EnumMember(ClassName.received(module, names), name, value)

    def revive(self, value: Any, revive: "Reviver") -> Any:
        if not revive.find:
            return value
        cls = value._class.find(revive.find)
        # A combination of flags has no name of its own.
        return cls[value.name] if value.name in cls.__members__ else cls(value.value)

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        if type(got) in ATOMS and self.plain(want) is not want:
            return [(got, want.value, at.place)]
        if not isinstance(got, EnumMember) or (got._class.name, got.name) != (want._class.name, want.name):
            raise at.differs(got, want)
        return ()

    def show(self, value: Any, write: "Writer") -> str:
        module, names, name, number = self.send(value)
        suffix = f".{name[:80]}" if name and name.isidentifier() else f"({write(number)})"
        return ClassName(module, names).name + suffix

    def type_name(self, value: Any) -> str:
        return str(value._class.name)

    def plain(self, value: Any) -> Any:
        return value.value if {"int", "str", "float"} & set(value._class.names) else value


class Structs(Substitute):
    """Bellmark's own msgspec records. They arrive as lists or dicts, which `wire.decode` converts to a given type."""

    def covers(self, cls: type) -> bool:
        return issubclass(cls, msgspec.Struct)

    def substitute(self, value: Any) -> Any:
        if value.__struct_config__.array_like:
            return list(msgspec.structs.astuple(value))
        tag = {"type": value.__struct_config__.tag} if value.__struct_config__.tag else {}
        return msgspec.structs.asdict(value) | tag


class Opaques(Leaf):
    """Descriptions of values that are not data. Such a value is never a right answer."""

    types = (Opaque,)

    def covers(self, cls: type) -> bool:
        return cls is Opaque

    def send(self, value: Any) -> Sequence[Any]:
        return [value.description]

    def receive(self, *parts: Any) -> Any:
        (description,) = parts
        require(type(description) is str)
        return Opaque(description[:200])

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        if not (at.identical and got.description == want.description):
            raise at.differs(got, want)
        return ()

    def show(self, value: Any, write: "Writer") -> str:
        return f"<{value.description}>"


class Unsendable(Substitute):
    """The last resort: any other value is sent as a description of its type."""

    def covers(self, cls: type) -> bool:
        return True

    def substitute(self, value: Any) -> Any:
        return tuple(value) if isinstance(value, tuple) else Opaque(f"{type(value).__name__} object")


def fields_of(value: Any) -> dict[str, Any]:
    """Give an object's attributes.

    Cached properties are left out. A property is added if a private attribute has its name, as `size` for `_size`.
    """
    cls = type(value)
    slots = {name: getattr(value, name) for name in copyreg._slotnames(cls) if hasattr(value, name)}  # type: ignore[attr-defined]
    own = object.__getattribute__(value, "__dict__") if cls.__dictoffset__ else {}
    fields = {
        str(name): field
        for name, field in (own | slots).items()
        if name != "__orig_class__" and not isinstance(getattr(cls, str(name), None), functools.cached_property)
    }
    for public in map(_public_name, [name for name in fields if name.startswith("_")]):
        if isinstance(getattr(cls, public, None), property):
            with contextlib.suppress(Exception):
                fields[public] = getattr(value, public)
    return fields


def _public_name(field: str) -> str:
    """Give `size` for `_size`, and for the mangled `_Stack__size`."""
    return field.rpartition("__")[2].lstrip("_")


def shown_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Leave out each private field that a property of its name stands for."""
    return {
        name: field for name, field in fields.items() if not name.startswith("_") or _public_name(name) not in fields
    }


def _contents_of(value: Any) -> Any:
    """Give the items of an object that is also a mapping, a set or a sequence, or else None."""
    if isinstance(value, Mapping):
        return dict(dict.items(value) if isinstance(value, dict) else value.items())
    if isinstance(value, Set):
        return set(value)
    return list(value) if isinstance(value, Sequence) else None


def _is_written_in_python(cls: type) -> bool:
    return cls.__flags__ & (HEAP_TYPE | IMMUTABLE_TYPE) == HEAP_TYPE


def _new_object(cls: Any, instance: Instance, revive: "Reviver") -> Any:
    """Make a live object without calling its `__init__`. Its attributes are set later, when `revive` gets to it."""
    base: Any = next(base for base in cls.__mro__ if base in BASES)
    if base is tuple and instance._contents is None and hasattr(cls, "_fields"):
        return _as_named_tuple(cls, instance._fields, revive)
    immutable_items = [revive(instance._contents)] if base in (tuple, frozenset) else []
    live = base.__new__(cls, *immutable_items)
    revive.unfilled.append(functools.partial(_fill_live, live, instance, revive))
    return live


def _as_named_tuple(cls: Any, fields: dict[str, Any], revive: "Reviver") -> Any:
    """Make an object whose class the student wrote as a named tuple, where the staff's is an ordinary class."""
    return cls(**{name: revive(field) for name, field in fields.items()})


def _fill_live(live: Any, instance: Instance, revive: "Reviver") -> None:
    """Set the attributes and the items of an empty live object."""
    # Plain fields come first, since a link may lead back here and ask for this object's hash.
    for name in sorted(instance._fields, key=lambda name: type(instance._fields[name]) not in ATOMS):
        if not isinstance(getattr(type(live), name, None), property):
            object.__setattr__(live, name, revive(instance._fields[name]))
    for base, method in (dict, "update"), (set, "update"), (list, "extend"):
        if isinstance(live, base):
            getattr(base, method)(live, revive(instance._contents))


# The registry tries SPECIAL before numbers and tuples, since their classes may inherit from those, and GENERAL last.
SPECIAL = [Structs(), Opaques(), Enums(), NamedTuples()]
GENERAL = [Objects(), Unsendable()]
