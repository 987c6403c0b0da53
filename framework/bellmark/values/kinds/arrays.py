"""NumPy's arrays and PyTorch's tensors. An array, a tensor and nested lists all match one another."""

import functools
import importlib
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bellmark.values.kind import Kind, is_from, require
from bellmark.values.kinds.containers import as_list
from bellmark.values.kinds.objects import Instance, Opaque
from bellmark.values.wrong import Tolerance, Wrong

if TYPE_CHECKING:
    from bellmark.values.compare import Comparison, Pair
    from bellmark.values.live import Reviver
    from bellmark.values.show import Writer

MOST_BYTES = 64 << 20
# An array with no entries takes no bytes to send, but turning it into lists makes each of its empty rows.
MOST_EMPTY_ROWS = 1000
MOST_AXES = 32
# The types whose entries are sent as their bytes: numbers, dates and durations. Others are sent entry by entry.
RAW = re.compile(r"[<>|]([biufc]\d\d?|[Mm]8\[[a-zA-Z]{1,2}\])")
NUMBERS = (int, float, complex, np.number, np.bool_)


class Tensor:
    """A received tensor."""

    def __init__(self, array: np.ndarray, dtype: str, requires_grad: bool) -> None:
        self.array, self.dtype, self.requires_grad = array, dtype, requires_grad


class Arrays(Kind):
    types = (np.ndarray,)

    def covers(self, cls: type) -> bool:
        return issubclass(cls, np.ndarray)

    def send(self, value: Any) -> Sequence[Any]:
        """Split an array into its dtype, its shape and its entries. The entries are None if there are too many."""
        array = np.asarray(value)
        if array.nbytes > MOST_BYTES:
            return "", list(array.shape), None
        if name := _raw_name(array.dtype):
            return name, list(array.shape), array.tobytes()
        return array.dtype.kind, list(array.shape), array.ravel().tolist()

    def receive(self, *parts: Any) -> Any:
        dtype, shape, content = parts
        if not content:
            require(len(shape) <= MOST_AXES and all(type(length) is int and length < 2**62 for length in shape))
            if content is None:
                return Opaque(f"vast array of shape {tuple(shape[:8])}")
            if _has_too_many_empty_rows(shape):
                return Opaque(f"empty array of shape {tuple(shape[:8])}")
        if type(content) is bytes:
            array = np.frombuffer(bytearray(content), _raw_type(dtype)).reshape(shape)
        else:
            array = np.fromiter(content, object).reshape(shape)
            if dtype == "U" and _fits_a_text_array(content):
                array = array.astype(str)
        return array if array.ndim else array.item()

    def parts(self, value: Any) -> Iterable[Any]:
        return value.ravel().tolist() if value.dtype.hasobject else ()

    def revive(self, value: Any, revive: "Reviver") -> Any:
        return super().revive(value, revive) if value.dtype.hasobject else value

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        if at.identical and (got.dtype, got.shape) != (want.dtype, want.shape):
            raise at.differs(got, want)
        if want.dtype.kind not in "biufc":
            return [(as_list(got, len(want), at), as_list(want, None, at), at.place)]
        array = numbers_in(got, want.shape, "biufc" if want.dtype.kind == "c" else "biuf", at)
        if at.exact_type and _comparable_dtype(array.dtype) != _comparable_dtype(want.dtype):
            raise Wrong(f"{at.place} should hold numbers of the type {want.dtype}, but holds {array.dtype}.")
        close = are_close(array, want, at.tolerance, nan_matches=at.equal_nan)
        if not close.all():
            index = tuple(np.argwhere(~close)[0].tolist())
            if index:
                at.place = at.place.inside(str(list(index)))
            raise at.differs(array[index].item(), want[index].item())
        return ()

    def show(self, value: Any, write: "Writer") -> str:
        if not value.ndim:
            return write(value.item())
        if not value.size:
            return f"np.empty({value.shape})"
        if value.dtype.kind in "Mm":
            return f"np.array({write(_visible_part(value, write).astype(str).tolist())}, dtype='{value.dtype}')"
        return f"np.array({write(_visible_part(value, write).tolist())})"

    def type_name(self, value: Any) -> str:
        return "ndarray"

    def plain(self, value: Any) -> Any:
        if value.dtype.kind not in "Mm":
            return value
        try:
            return value.astype(f"{value.dtype.kind}8[us]").tolist()
        except OverflowError:  # a time so far off that no datetime holds it
            return value.tolist()


class Tensors(Kind):
    types = (Tensor,)

    def covers(self, cls: type) -> bool:
        return cls is Tensor or is_from(cls, "torch", "Tensor")

    def send(self, value: Any) -> Sequence[Any]:
        if not isinstance(value, Tensor):
            dtype = str(value.dtype).removeprefix("torch.")
            data = value.detach().to_dense()
            if dtype == "bfloat16":  # NumPy has no such type
                data = data.float()
            array = data.numpy(force=True)
            value = Tensor(array, dtype, value.requires_grad)
        return value.array.reshape(-1), list(value.array.shape), value.dtype, value.requires_grad

    def receive(self, *parts: Any) -> Any:
        entries, shape, dtype, requires_grad = parts
        if isinstance(entries, Opaque):
            return entries
        require(entries.dtype.kind in "biufc" and re.fullmatch(r"(b?float|u?int|complex)\d+|bool", dtype))
        require(entries.size or not _has_too_many_empty_rows(shape))
        return Tensor(entries.reshape(shape), dtype, bool(requires_grad))

    def revive(self, value: Any, revive: "Reviver") -> Any:
        torch = importlib.import_module("torch")
        return torch.tensor(value.array, dtype=getattr(torch, value.dtype), requires_grad=value.requires_grad)

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        if at.exact_type and not isinstance(got, Tensor):  # a student's own class may be called Tensor too
            raise at.wrong_type(got, "a PyTorch tensor")
        if at.exact_type and got.dtype != want.dtype:
            raise Wrong(f"{at.place} should have the dtype {want.dtype}, but has {got.dtype}.")
        return Arrays().compare(got.array if isinstance(got, Tensor) else got, want.array, at)

    def show(self, value: Any, write: "Writer") -> str:
        tensor = self.receive(*self.send(value))
        arguments = [write(_visible_part(tensor.array, write).tolist())]
        if tensor.dtype not in ("float32", "int64", "bool"):
            arguments.append(f"dtype=torch.{tensor.dtype}")
        if tensor.requires_grad:
            arguments.append("requires_grad=True")
        return f"torch.tensor({', '.join(arguments)})"

    def plain(self, value: Any) -> Any:
        return value.array if value.array.ndim else value.array.item()


def are_close(got: np.ndarray, want: np.ndarray, tolerance: Tolerance, nan_matches: bool) -> np.ndarray:
    """Say of each entry whether it matches. Two integers must be equal."""
    close = np.asarray(got == want)
    has_floats = got.dtype.kind in "fc" or want.dtype.kind in "fc"
    if not has_floats or close.all():
        return close
    with np.errstate(all="ignore"):
        bound = np.maximum(tolerance.relative * abs(want), tolerance.absolute)
        close = close | ((abs(got - want) <= bound) & (bound < np.inf))
    if nan_matches:
        close = close | (np.isnan(got) & np.isnan(want))
    return np.asarray(close)


def numbers_in(got: Any, shape: tuple[int, ...], kinds: str, at: "Comparison") -> np.ndarray:
    """Read an untrusted value as an array with exactly that shape, or raise Wrong. `kinds` are NumPy's dtype kinds."""
    array = got if type(got) is np.ndarray else at.plain(got)
    if not isinstance(array, np.ndarray) or array.dtype.hasobject:
        found, leaves = _flattened(array, at)
        if found is None:
            raise Wrong(f"{at.place} should have shape {shape}, but its rows differ in length.")
        if all(issubclass(cls, NUMBERS) for cls in set(map(type, leaves))):
            array = np.array(leaves).reshape(found)
    if not isinstance(array, np.ndarray) or (array.dtype.kind not in kinds and array.size):
        numbers = "numbers" if "f" in kinds else "integers"
        raise Wrong(f"{at.place} should be an array of {numbers} with shape {shape}, but is {at.show(got)}.")
    # An empty list cannot say how long its rows would be, so it matches any shape with no rows.
    has_no_rows = array.shape == (0,) and shape[:1] == (0,)
    if has_no_rows and array.shape != shape:
        return np.empty(shape)
    if array.shape != shape:
        raise Wrong(f"{at.place} should have shape {shape}, but has shape {array.shape}.")
    return array if array.dtype.kind in kinds else np.empty(shape)  # only an empty array gets here with another kind


def _has_too_many_empty_rows(shape: list[int]) -> bool:
    return math.prod(length for length in shape if length) > MOST_EMPTY_ROWS


def _fits_a_text_array(entries: list[Any]) -> bool:
    """Say whether entries are texts of similar lengths. NumPy gives every text the room of the longest."""
    if not all(type(entry) is str for entry in entries):
        return False
    padded_size = max(map(len, entries), default=0) * len(entries)
    return padded_size <= 50 * sum(map(len, entries)) + 10_000


@functools.lru_cache(100)
def _raw_name(dtype: np.dtype[Any]) -> str | None:
    return dtype.str if RAW.fullmatch(dtype.str) else None


@functools.lru_cache(100)
def _raw_type(name: str) -> np.dtype[Any]:
    require(RAW.fullmatch(name))
    return np.dtype(name)


def _comparable_dtype(dtype: np.dtype[Any]) -> object:
    """Give a dtype without an integer's width, which may depend on the operating system."""
    return dtype.kind if dtype.kind in "iu" else dtype


def _flattened(value: Any, at: "Comparison") -> tuple[list[int] | None, list[Any]]:
    """Give the shape of nested sequences, or None if their rows differ in length, and their innermost items."""
    shape: list[int] = []
    level = [value]
    while level and len(shape) < MOST_AXES and _has_items(level[0]):
        if not all(map(_has_items, level)) or len(set(map(len, level))) > 1:
            return None, []
        shape.append(len(level[0]))
        level = list(itertools.chain.from_iterable(level))
        if not all(issubclass(cls, (list, *NUMBERS)) for cls in set(map(type, level))):
            # An object may hold itself, so one that stands for a row is not opened.
            level = [item if isinstance(item, Instance) else at.plain(item) for item in level]
    return shape, level


def _has_items(value: Any) -> bool:
    return type(value) is list or (isinstance(value, np.ndarray) and value.ndim > 0)


def _visible_part(array: np.ndarray, write: "Writer") -> np.ndarray:
    """Give as much of an array as could be shown."""
    return array[(slice(max(write.room, 0) + 1),) * array.ndim] if array.ndim else array


KINDS = [Arrays(), Tensors()]
