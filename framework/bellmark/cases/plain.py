"""A quick way to make the commonest kind of call: plain data goes in, and the returned value is the answer.

The outcomes are those that `perform.py` would give, at about a fifth of the cost for each call.
"""

import marshal
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from bellmark.cases import seeding
from bellmark.cases.answers import VALUE_ONLY, VAST, consumed, encode_outcome, encoded, frozen, is_one_object_repeated
from bellmark.cases.arguments import Reuse
from bellmark.cases.call import Call
from bellmark.cases.case import Outcome
from bellmark.cases.console import Console
from bellmark.cases.exceptions import describe
from bellmark.cases.observed import Observed
from bellmark.values import wire
from bellmark.values.compare import is_unchanged
from bellmark.values.kind import ATOMS
from bellmark.values.registry import walk

# This version of marshal keeps no references, so equal data gives equal bytes, and nothing is shared when it is read.
MARSHAL_VERSION = 2

# An argument as it was at one moment: marshalled data, or an array's type, shape and bytes.
Snapshot = bytes | tuple[str, tuple[int, ...], bytes]


def pack_plain_calls(calls: Sequence[Call], observed: Observed) -> bytes | None:
    """Encode the calls for a `PlainPerformer`, or return None if any of them is not plain."""
    if not calls or not all(only_the_result_counts(call, observed) and _has_plain_arguments(call) for call in calls):
        return None
    packed = []
    for call in calls:
        constants = [value if _is_constant(value) else None for value in call.args.values()]
        others = [
            (position, name, _snapshot(value))
            for position, (name, value) in enumerate(call.args.items())
            if not _is_constant(value)
        ]
        packed.append((constants, others, call.seed, call.room))
    return marshal.dumps(packed, MARSHAL_VERSION)


class PlainPerformer:
    def __init__(self, function: Callable[..., Any], observed: Observed, console: Console, folder: str) -> None:
        self._function, self._console, self._folder = function, console, folder
        self._free = observed.free
        self._reuse = Reuse()

    def perform_all(self, packed: bytes, reseed_each: bool) -> Iterator[bytes]:
        """Make the packed calls, and yield each encoded outcome. The first call always seeds the generators."""
        must_seed = True
        for arguments, others, seed, room in marshal.loads(packed):
            for position, name, snapshot in others:
                value = _restored(snapshot)
                arguments[position] = value if name in self._free else self._reuse(name, value)
            if must_seed:
                seeding.reseed(seed)
                must_seed = reseed_each
            yield self._perform(arguments, others, room)

    def _perform(self, arguments: list[Any], others: list[tuple[int, str, Snapshot]], room: int) -> bytes:
        answer, data, raised, aliased = None, b"", None, False
        try:
            answer = self._function(*arguments)
            if type(answer) not in ATOMS:
                answer = consumed(answer, room)
                aliased = is_one_object_repeated(answer)
                answer = frozen(answer)
            data = encoded(answer)
        except BaseException as error:
            answer, raised = None, describe(error, self._folder)

        changed = []
        for position, name, snapshot in others:
            if name not in self._free and self._has_changed(arguments[position], snapshot):
                changed.append(name)
        printed = self._console.take_shown(self._folder)
        if len(data) > room:
            answer = VAST
        elif not (raised or changed or aliased or printed):
            return VALUE_ONLY + data
        return encode_outcome(Outcome(answer, raised, changed, aliased=aliased, printed=printed))

    def _has_changed(self, value: Any, before: Snapshot) -> bool:
        try:
            if _snapshot(value) == before:
                return False
        except Exception:
            pass  # it now holds something that is not plain data, which may still be equal
        self._reuse.forget()
        try:
            return not is_unchanged(_restored(before), wire.copied(value))
        except Exception:  # as when a list has been put inside itself
            return True


def only_the_result_counts(call: Call, observed: Observed) -> bool:
    """Say whether a case is a single call of a function, whose answer is just the value that it returns."""
    if call.steps or call.repeats or call.surroundings or call.most_items:
        return False
    has_effects = observed.output or observed.exit_code or observed.files or observed.arguments
    return observed.form == "function" and observed.result and not (has_effects or observed.ignored or observed.fresh)


def _has_plain_arguments(call: Call) -> bool:
    are_all_positional = call.positional == len(call.args) and not call.star
    return are_all_positional and all(map(_is_plain_argument, call.args.values()))


def _is_plain_argument(value: Any) -> bool:
    if type(value) is np.ndarray:
        return value.dtype.kind in "biufc" and value.size > 0 and value.ndim > 0
    return all(type(part) in (list, tuple, dict) for part in walk(value))


def _is_constant(value: Any) -> bool:
    return type(value) in ATOMS or (type(value) is tuple and ATOMS.issuperset(map(type, value)))


def _snapshot(value: Any) -> Snapshot:
    if type(value) is np.ndarray:
        return value.dtype.str, value.shape, value.tobytes()
    return marshal.dumps(value, MARSHAL_VERSION)


def _restored(snapshot: Snapshot) -> Any:
    if isinstance(snapshot, bytes):
        return marshal.loads(snapshot)
    dtype, shape, content = snapshot
    return np.ndarray(shape, dtype, bytearray(content))
