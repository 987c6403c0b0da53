"""One end of the conversation. The ends take turns: each message is a request, or the reply to the latest one."""

import copy
import threading
import types
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from bellmark.boundary.codec import Decoder, Encoder, Ledger
from bellmark.boundary.errors import Garbled, Uncrossable
from bellmark.values import wire
from bellmark.values.kind import require

# Starts each message of a link, and no other: MessagePack never uses this byte.
MARK = b"\xc1"
MOST_BYTES = 72 << 20
# Something that happened on one side and must happen on the other too, such as a print: its kind, then its details.
Effect = tuple[Any, ...]


def _special(target: Any, name: str, args: tuple[Any, ...], keywords: tuple[tuple[str, Any], ...]) -> Any:
    """Call a method as an operator would: it is looked up on the class alone."""
    cls = type(target)
    method = next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)
    if method is None:
        raise TypeError(f"{cls.__name__!r} object has no {name}")
    bound = method.__get__(target, cls) if hasattr(type(method), "__get__") else method
    return bound(*args, **dict(keywords))


def _getattr(target: Any, name: str) -> Any:
    found = getattr(target, name)
    return dict(found) if type(found) is types.MappingProxyType or name == "__dict__" else found


def _call_method(target: Any, name: str, args: tuple[Any, ...], keywords: tuple[tuple[str, Any], ...]) -> Any:
    return getattr(target, name)(*args, **dict(keywords))


def _subclass(name: str, bases: tuple[type, ...], namespace: tuple[tuple[str, Any], ...]) -> type:
    return types.new_class(name, bases, exec_body=lambda body: body.update(namespace))


def _is_well_formed(kind: Any, content: Any) -> bool:
    """Say whether a message is a value, a request, or an exception with its description."""
    if type(kind) is not str:
        return False
    if kind == "raise":
        return type(content) is tuple and len(content) == 2 and issubclass(type(content[0]), BaseException)
    return kind == "value" or (kind == "ask" and type(content) is tuple)


# What a handle may ask of the object that it stands for.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "special": _special, "getattr": _getattr, "setattr": setattr, "delattr": delattr, "dir": dir,
    "copy": copy.copy, "deepcopy": copy.deepcopy, "subclass": _subclass, "call_method": _call_method,
}  # fmt: skip


class BoundaryEnd(ABC):
    # Whether the other end serves the operation "call_method".
    may_call_methods = False

    def __init__(self, exchange: Callable[[bytes], bytes], sign: int) -> None:
        """`exchange` sends a message, and waits for the next one. The two ends have different signs."""
        self.ledger, self._exchange = Ledger(sign), exchange
        self._turn = threading.RLock()
        # How many of the other end's requests are being served.
        self.serving = 0
        self._is_decoding = False

    def ask(self, operation: str, *args: Any) -> Any:
        """Have the other end do something, and serve its own requests meanwhile."""
        __tracebackhide__ = True
        with self._turn:
            kind, content = self.receive(self._exchange(self._message("ask", (operation, *args))))
            while kind == "ask":
                kind, content = self.receive(self._exchange(self.answer(content)))
        if kind == "value":
            return content
        raise self.raised(*content)

    def answer(self, request: tuple[Any, ...]) -> bytes:
        """Serve one of the other end's requests, and give the reply."""
        self.serving += 1
        try:
            return self._message(*self._outcome(request))
        finally:
            self.serving -= 1

    def _outcome(self, request: tuple[Any, ...]) -> tuple[str, Any]:
        try:
            return "value", self.perform(*request)
        except Garbled:
            raise
        except BaseException as error:
            return "raise", (error, self.describe(error))

    def receive(self, message: bytes) -> tuple[str, Any]:
        """Bring the mirrors up to date, and give the message's kind and content. Raises Garbled."""
        was_decoding, self._is_decoding = self._is_decoding, True
        try:
            kind, content, effects = self._decoded(message)
        except Exception as error:
            raise Garbled(f"{error!r:.200}") from error
        finally:
            self._is_decoding = was_decoding
        for effect in effects:
            effect()
        return kind, content

    def _decoded(self, message: bytes) -> tuple[str, Any, list[Callable[[], object]]]:
        changed, released, body, added = wire.decode(message[len(MARK) :])
        decoder = Decoder(self)
        contents = decoder.contents(changed)
        for number in released:
            self.ledger.mirrors.remove(number)
        kind, content, effects = decoder.value(body)
        contents += decoder.contents(added)
        for mirror, items in sorted(contents, key=lambda pair: pair[0].rank):
            mirror.write(items)
        require(_is_well_formed(kind, content))
        return kind, content, [self.prepare(effect) for effect in effects]

    def _message(self, kind: str, content: Any) -> bytes:
        """Encode a message, with the mirrors that have changed, those that are released, and those that are new."""
        encoder, mirrors = Encoder(self), self.ledger.mirrors
        # Decoding a set may ask the other side for a hash. The mirrors are then half filled, and must not be sent.
        is_settled = not self._is_decoding
        try:
            encoder.unsent.extend(mirrors.changed() if is_settled else ())
            changed = encoder.contents()
            released = list(mirrors.release(self.is_between_calls(kind))) if is_settled else []
            body = encoder.tree((kind, content, tuple(self.effects())))
            return MARK + wire.encode([changed, released, body, encoder.contents()])
        except (Exception, Uncrossable) as error:  # the mirrors are now out of step
            raise Garbled(f"a value cannot be sent: {error!s:.200}") from error

    def is_theirs(self, value: Any) -> bool:
        return self.ledger.is_theirs(value)

    def is_between_calls(self, kind: str) -> bool:
        """Say whether no call is under way as a message of this kind is sent."""
        return False

    def special(self, handle: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Do what a call, an operator or a built-in function asks of a handle."""
        __tracebackhide__ = True
        return self.ask("special", handle, name, args, tuple(kwargs.items()))

    def outgoing(self, value: Any) -> Any:
        """Give what is sent in the place of a value."""
        return value

    def name_of(self, value: Any) -> tuple[str, str] | None:
        """Give the module and the name by which the other end may find its own copy of a function or module."""
        return None

    def named(self, module: str, name: str) -> Any:
        """Give this end's own copy of a function or a module."""
        raise ValueError("this end finds nothing by name")

    def describe(self, error: BaseException) -> bytes | None:
        """Give a description to send with an exception."""
        return None

    def raised(self, error: BaseException, description: Any) -> BaseException:
        """Take note of an exception from the other end, and give the exception to raise here."""
        return error

    @abstractmethod
    def perform(self, operation: str, *args: Any) -> Any:
        """Do what the other end asks."""

    @abstractmethod
    def effects(self) -> list[Effect]:
        """Give what has happened on this side that the other must see too, such as a print."""

    @abstractmethod
    def prepare(self, effect: Effect) -> Callable[[], object]:
        """Give the function that makes an effect happen here. Raises an exception if the effect is malformed."""

    @abstractmethod
    def may_ask_for(self, name: str) -> bool:
        """Say whether an attribute of this name is fetched from the other side."""

    @abstractmethod
    def lends(self, cls: type) -> bool:
        """Say whether the other end may call this class, and use its attributes."""

    @abstractmethod
    def find_class(self, module: str, name: str) -> type | None:
        """Give this side's class of a name, if the other end may name it."""

    @abstractmethod
    def takes_as_own(self, cls: type) -> bool:
        """Say whether a class that was found takes the place of the other side's."""

    @abstractmethod
    def is_shared(self, cls: type) -> bool:
        """Say whether a class is one that the staff handed out, whose objects cross by value."""
