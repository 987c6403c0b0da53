"""Handles: local objects and classes that stand for the other side's, and forward what is done with them."""

import abc
import collections
import contextlib
import dis
import functools
import sys
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from bellmark.boundary.mirrors import CONTAINERS

if TYPE_CHECKING:
    from bellmark.boundary.link import BoundaryEnd


def _dunders(names: str, *prefixes: str) -> frozenset[str]:
    """Give `__name__` for each of some names, and the same with each prefix, as in `__radd__`."""
    return frozenset(f"__{prefix}{name}__" for name in names.split() for prefix in ("", *prefixes))


COMPARISONS = _dunders("eq ne lt le gt ge")
ARITHMETIC = _dunders("add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor", "r", "i")
# The methods that Python looks up on the class. A handle's class has those that the real one has.
SPECIALS = COMPARISONS | ARITHMETIC | _dunders(
    "call get set repr str format bytes hash bool len iter next reversed contains getitem setitem delitem enter exit "
    "neg pos abs invert int float complex index round trunc floor ceil fspath"
)  # fmt: skip
# The attributes that are read from the handle itself, because Python keeps them there.
LOCAL = SPECIALS | {"with_traceback", "add_note"} | _dunders(
    "copy deepcopy reduce reduce_ex traceback cause context suppress_context notes"
)  # fmt: skip
FORWARDED_BY_CLASSES = _dunders("init doc dict")
# A handle for an object of a subclass of one of these is of that type too, and has its value.
CONSTANTS: tuple[type, ...] = (int, float, complex, str, bytes, tuple, frozenset)
BASES = (*CONSTANTS, *CONTAINERS)


class Description(NamedTuple):
    """What the other side must know of a class, apart from its bases, to make a stand-in for it."""

    module: str
    name: str
    specials: list[str]
    is_hashable: bool
    # Whether the class itself can be iterated over, as an enum can.
    is_collection: bool
    # Whether the class itself may be called and read. If not, it serves only as the type of some object.
    is_lent: bool

    @classmethod
    def of(cls, real: type, is_lent: bool) -> "Description":
        written = [base for base in real.__mro__ if not _is_built_in_base(base)]
        specials = {name for base in written for name, method in vars(base).items() if method is not None} & SPECIALS
        is_hashable, is_collection = real.__hash__ is not None, hasattr(type(real), "__iter__")
        return cls(str(real.__module__), real.__qualname__, sorted(specials), is_hashable, is_collection, is_lent)


class RemoteClass(abc.ABCMeta):
    """Stands for a class. Its instances are the handles."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        """Make a subclass of a stand-in. It is made on the other side, which gets handles for its methods."""
        remote = [base for base in bases if isinstance(base, RemoteClass)]
        cell = namespace.pop("__classcell__", None)
        # From Python 3.12 on, annotations look up the class's names through this cell. It stays on this side.
        namespace.pop("__classdictcell__", None)
        made = link_of(remote[0]).ask("subclass", name, bases, tuple(namespace.items()))
        for base in made.__mro__[1:]:
            _show_methods_to_super(base)
        if cell:
            cell.cell_contents = made
        return made

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return link_of(cls).ask("special", cls, "__call__", args, tuple(kwargs.items()))

    def __getattribute__(cls, name: str) -> Any:
        is_structure = name.startswith(("__", "_abc_")) or name == "mro"
        if is_structure and name not in FORWARDED_BY_CLASSES:
            with contextlib.suppress(AttributeError):
                return type.__getattribute__(cls, name)
        link = link_of(cls)
        if not link.is_theirs(cls) or not link.may_ask_for(name):
            return type.__getattribute__(cls, name)
        return link.ask("getattr", cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        if link_of(cls).is_theirs(cls):
            link_of(cls).ask("setattr", cls, name, value)
        else:
            type.__setattr__(cls, name, value)

    def __delattr__(cls, name: str) -> None:
        link_of(cls).ask("delattr", cls, name)

    def __dir__(cls) -> Any:
        return link_of(cls).ask("dir", cls)


class RemoteEnum(RemoteClass):
    """Stands for a class that is a collection itself."""

    def __iter__(cls) -> Any:
        return link_of(cls).ask("special", cls, "__iter__", (), ())

    def __len__(cls) -> Any:
        return link_of(cls).ask("special", cls, "__len__", (), ())

    def __getitem__(cls, key: Any) -> Any:
        return link_of(cls).ask("special", cls, "__getitem__", (key,), ())

    def __bool__(cls) -> bool:
        return True


def is_handle(value: Any) -> bool:
    return isinstance(type(value), RemoteClass) or issubclass(type(value), RemoteClass)


def link_of(cls: type) -> "BoundaryEnd":
    link: BoundaryEnd = type.__getattribute__(cls, "__link__")
    return link


def base_of(cls: type) -> Any:
    """Give the plain type that a class derives from, or else `object`."""
    return next((base for base in BASES if issubclass(cls, base)), object)


def remote_class(link: "BoundaryEnd", description: Description, bases: tuple[type, ...], apparent: type | None) -> type:
    """Make the class for a description. Its handles pass for instances of `apparent` too."""
    namespace: dict[str, Any] = {name: _forwarder(name) for name in SPECIALS.intersection(description.specials)}
    if "__hash__" not in namespace:
        plain = next((base for base in CONSTANTS if any(issubclass(each, base) for each in bases)), object)
        namespace["__hash__"] = plain.__hash__ if description.is_hashable else None
    namespace |= {"__module__": description.module, "__qualname__": description.name, "__link__": link}
    namespace |= {"__apparent__": apparent, "__getattribute__": _get_attribute, "__del__": lambda self: None}
    namespace |= {f"__{name}__": _asker(name) for name in ("setattr", "delattr", "dir", "copy")}
    namespace["__deepcopy__"] = lambda self, memo: link.ask("deepcopy", self)
    kind = RemoteEnum if description.is_collection or RemoteEnum in map(type, bases) else RemoteClass
    made: type = abc.ABCMeta.__new__(kind, description.name.rpartition(".")[2], bases, namespace)
    type.__setattr__(made, "__abstractmethods__", frozenset())
    return made


def _get_attribute(handle: Any, name: str) -> Any:
    cls = type(handle)
    if name == "__class__":
        return type.__getattribute__(cls, "__apparent__") or cls
    link = link_of(cls)
    if name in LOCAL or not link.may_ask_for(name):
        return object.__getattribute__(handle, name)
    if link.may_call_methods and _is_about_to_call(sys._getframe(1)):
        # One request then does for both the lookup and the call.
        return lambda *args, **kwargs: link.ask("call_method", handle, name, args, tuple(kwargs.items()))
    return link.ask("getattr", handle, name)


def _is_about_to_call(frame: types.FrameType) -> bool:
    """Say whether a frame is looking up an attribute only to call it, as in `handle.name(...)`."""
    code = frame.f_code.co_code
    instruction, argument = dis.opname[code[frame.f_lasti]], code[frame.f_lasti + 1]
    if sys.version_info < (3, 12):
        return instruction == "LOAD_METHOD"
    return instruction == "LOAD_ATTR" and bool(argument & 1)


@functools.cache
def _asker(operation: str) -> Callable[..., Any]:
    return lambda handle, *args: link_of(type(handle)).ask(operation, handle, *args)


@functools.cache
def _forwarder(name: str) -> Callable[..., Any]:
    def forward(handle: Any, /, *args: Any, **kwargs: Any) -> Any:
        return link_of(type(handle)).special(handle, name, args, kwargs)

    forward.__name__ = name
    return forward


def _show_methods_to_super(cls: type) -> None:
    """Copy a remote class's methods into its stand-in, since `super()` looks there without asking the other side."""
    if isinstance(cls, RemoteClass):
        for name, method in vars(cls).items():
            is_ordinary = name == "__init__" or not name.startswith("__")
            if is_ordinary and isinstance(method, types.FunctionType):
                type.__setattr__(cls, name, method)


def _is_built_in_base(cls: type) -> bool:
    is_built_in_error = cls.__module__ == "builtins" and issubclass(cls, BaseException)
    return cls is object or cls in BASES or is_built_in_error


def base_value(value: Any) -> Any:
    """Give the plain value from which an object's handle is made, ignoring any method that its class overrides.

    A container's handle starts empty, and is filled as a mirror. Of a deque, the maximum length is given.
    """
    base = base_of(type(value))
    if base is collections.deque:
        return collections.deque.maxlen.__get__(value)
    if base is frozenset:
        return tuple(frozenset.__iter__(value))
    if base is complex:
        return complex.__complex__(value)
    return base.__getnewargs__(value)[0] if base in CONSTANTS else None
