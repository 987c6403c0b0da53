"""Any value survives the trip, a difference is named by its place, and no reply can crash or stall the judge."""

import collections
import dataclasses
import datetime
import enum
import importlib
import itertools
import math
import zoneinfo
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import msgpack
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from bellmark import Tolerance, Wrong, as_array, compare
from bellmark.values import wire
from bellmark.values.compare import is_unchanged, matches
from bellmark.values.kinds.arrays import Tensor
from bellmark.values.live import Reviver, plain
from bellmark.values.registry import KINDS
from bellmark.values.show import source

pytestmark = pytest.mark.fast


@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: object
    y: object = 0


@dataclasses.dataclass
class Node:
    value: object
    next: object = None


class Pair(NamedTuple):
    left: object
    right: object


class Tally(dict):
    pass


Colour = enum.Enum("Colour", "RED GREEN")
Level = enum.IntEnum("Level", "LOW HIGH")
ZONES = st.none() | st.sampled_from([datetime.UTC, zoneinfo.ZoneInfo("Europe/Paris")])
LEAVES = st.one_of(
    st.none(), st.booleans(), st.integers(), st.integers(2**63, 2**200), st.floats(allow_nan=False),
    st.text(st.characters(), max_size=5), st.binary(max_size=3), st.complex_numbers(allow_nan=False), st.fractions(),
    st.decimals(allow_nan=False), st.dates(), st.datetimes(timezones=ZONES), st.times(), st.timedeltas(),
    st.sampled_from([*Colour, *Level]),
)  # fmt: skip
KEYS = st.recursive(
    LEAVES,
    lambda inner: st.tuples(inner, inner) | st.frozensets(inner, max_size=3) | st.builds(Point, inner) | st.builds(Pair, inner, inner),
    max_leaves=4,
)  # fmt: skip
ARRAYS = arrays.arrays(st.sampled_from(["f8", "i8", "b1", "f4", "u1", "c16", "M8[D]"]), arrays.array_shapes(min_side=0))


def containers(inner):
    lists, dicts = st.lists(inner, max_size=3), st.dictionaries(KEYS, inner, max_size=3)
    return st.one_of(
        lists, lists.map(tuple), lists.map(collections.deque), st.sets(KEYS, max_size=3), dicts, dicts.map(Tally),
        dicts.map(collections.OrderedDict), dicts.map(lambda items: collections.defaultdict(list, items)),
        st.builds(Node, inner, inner),
    )  # fmt: skip


VALUES = st.recursive(KEYS | st.builds(range, st.integers(0, 5)), containers, max_leaves=8)
FRAME = pd.DataFrame(
    {
        "name": ["a", None, "c"],
        "age": [1.5, math.nan, 3.0],
        "count": pd.array([1, None, 3], dtype="Int64"),
        "when": pd.to_datetime(["2027-01-01", None, "2027-03-01 10:00"], format="ISO8601"),
        "zoned": pd.date_range("2027-01-01", periods=3, tz="Europe/Paris"),
        "size": pd.Categorical(["S", "L", "S"], ["S", "M", "L"], ordered=True),
        "band": pd.cut([1, 5, 9], [0, 4, 10]),
        "month": pd.period_range("2027-01", periods=3, freq="M"),
        "took": pd.to_timedelta(["1s", None, "2 days"]),
        "tags": [["x"], [], ("y", 1)],
    }
)
TABLES = [
    FRAME, FRAME.iloc[:0], FRAME.iloc[[2, 0]], FRAME.set_index(["name", "size"]), FRAME.set_index("zoned"), FRAME["age"],
    FRAME.groupby("size")["age"].agg(["mean", "max"]), FRAME["name"].value_counts(), FRAME[["age", "count"]].describe(),
    pd.Series([1, 2], pd.date_range("2027-01-01", periods=2)), FRAME.pivot(index="name", columns="size", values=["age"]),
]  # fmt: skip


def arrived(value):
    return Reviver(lambda module, name: globals()[name]).whole(wire.decode(wire.encode(value)))


def described(value):
    """The types and the values, at every depth."""
    if dataclasses.is_dataclass(value):
        return type(value), [described(getattr(value, field.name)) for field in dataclasses.fields(value)]
    if isinstance(value, dict):
        return type(value), getattr(value, "default_factory", None), [described(item) for item in value.items()]
    if isinstance(value, set | frozenset):
        return type(value), sorted(repr(described(item)) for item in value)
    if isinstance(value, list | tuple | collections.deque):
        return type(value), list(map(described, value))
    return type(value), repr(value)


@given(VALUES)
def test_any_value_arrives_as_it_was(value):
    assert described(arrived(value)) == described(value)
    received = wire.copied(value)
    assert is_unchanged(received, wire.copied(received))
    compare(received, wire.copied(value), Tolerance(), exact_type=True)


@given(ARRAYS)
def test_an_array_arrives_as_it_was(array):
    np.testing.assert_array_equal(arrived(array), array, strict=True)
    assert is_unchanged(wire.copied(array), wire.copied(array))


@pytest.mark.parametrize("table", TABLES, ids=range(len(TABLES)))
def test_a_table_arrives_as_it_was(table):
    (pd.testing.assert_frame_equal if table.ndim == 2 else pd.testing.assert_series_equal)(arrived(table), table)
    assert is_unchanged(wire.copied(table), wire.copied(arrived(table)))
    assert [other is table for other in TABLES] == [matches(other, table, Tolerance()) for other in TABLES]


COLUMNS = [
    pd.Series(cells, dtype=dtype)
    for cells, dtypes in [
        ([0, 1], ["bool", "uint8", "int64", "float32", "float64", "complex128", "datetime64[s]", "timedelta64[ms]"]),
        ([0, 1000], ["int64", "datetime64[ms]", "timedelta64[us]"]),
        ([0, 1 + 1e-7], ["float64"]), ([0, 1.01], ["float64"]), ([0, None], ["float64", "datetime64[ns]"]),
        ([0, 2**53], ["int64", "float64"]), ([0, 2**53 + 1], ["int64", "uint64"]), (["0", "1"], ["object", "category"]),
    ]
    for dtype in dtypes
]  # fmt: skip


def test_whole_columns_match_exactly_when_their_cells_do():
    for got, want in itertools.product(COLUMNS, repeat=2):
        by_cell = matches(got.astype(object), want.astype(object), Tolerance())
        assert matches(got, want, Tolerance()) == by_cell, (got, want)
        assert matches(pd.Series(0, got), pd.Series(0, want), Tolerance()) == by_cell, (got, want)


@pytest.mark.torch
def test_a_tensor_arrives_as_it_was():
    torch = pytest.importorskip("torch")
    for tensor in torch.ones(2, 3, requires_grad=True), torch.tensor(4), torch.ones(2, dtype=torch.bfloat16):
        torch.testing.assert_close(arrived(tensor), tensor, rtol=0, atol=0)
        assert arrived(tensor).requires_grad == tensor.requires_grad
        compare(tensor.tolist(), tensor, Tolerance())


def chain(values, end=None):
    for value in reversed(values):
        end = Node(value, end)
    return end


def ring(values):
    last = Node(values[-1])
    last.next = chain(values[:-1], last)
    return last.next


def test_links_survive_however_long_or_circular():
    shared = Node(1)
    first, second = arrived([Node(0, shared), shared])
    assert first.next is second
    circle = arrived(ring([1, 2, 3]))
    assert circle.next.next.next is circle
    long = chain(range(20_000))
    assert is_unchanged(wire.copied(long), wire.copied(arrived(long)))


DIFFERENCES = [
    (chain([*range(9), 0]), chain(range(10)), "Field .next (9 times) .value is 0, but should be 9."),
    (ring([1, 1, 1, 1]), ring([1, 1]), "should lead back to an earlier Node"),
    ({"x": 1, "y": 0}, Point(1), "should be a Point, but is {'x': 1, 'y': 0}"),
    ([(1, 3)], [Pair(1, 2)], "Field [0].right is 3"),
    ({Point(1), Point(3)}, {Point(1), Point(2)}, "should not include Point(x=3, y=0)"),
    ({frozenset({1})}, {frozenset({1}), frozenset()}, "should include frozenset()"),
    (Colour.RED, Colour.GREEN, "is Colour.RED, but should be Colour.GREEN"),
    (2, Colour.GREEN, "is 2, but"),
    (Fraction(333333333, 10**9), Fraction(1, 3), "should be Fraction(1, 3)"),
    (datetime.datetime(2027, 1, 1), datetime.date(2027, 1, 1), "should be datetime.date(2027, 1, 1)"),
    (FRAME.assign(age=[1.5, 2, 3]), FRAME, "Row 1, column 'age' is 2.0, but should be nan."),
    (FRAME.drop(columns="age"), FRAME, "columns should include 'age'"),
    (FRAME.iloc[::-1], FRAME, "The row at position 0 has the label 2"),
    (FRAME[["age"]], FRAME["age"], "should be a Series"),
    ([2, 1], pd.Series([2, 1], ["a", "b"]), "should be a Series"),
    ("a" * 500 + "b", "a" * 501, "from its character 480 on"),
    (collections.OrderedDict(b=1, a=1), collections.OrderedDict(a=1, b=1), "has its keys in the order"),
]
ALIKE = [
    ([1, 2], (1, 2)), (range(2), [0, 1]), ({1: 2}.keys(), [1]), ((1, 2), Pair(1, 2)), (collections.Counter("aa"), {"a": 2}),
    (Tally(a=1), {"a": 1}), ({"a": 1}, Tally(a=1)), (1 / 3, Fraction(1, 3)), (Decimal("0.1"), 0.1), (Level.HIGH, 2),
    ({0.1 + 0.2}, {0.3}), ([(Fraction(1, 2), 1)], np.array([[0.5, 1]])), (pd.Series([1, 2]), [1, 2]),
    ({"a": 1}, pd.Series({"a": 1})), (pd.Series({"a": 1}), {"a": 1}), (FRAME.columns[:1], ["name"]),
    (["a"], np.array(["a"])), (FRAME[["age"]].astype(object), FRAME[["age"]]),
]  # fmt: skip


@pytest.mark.parametrize(("got", "want", "words"), DIFFERENCES, ids=range(len(DIFFERENCES)))
def test_a_difference_is_named_by_its_place(got, want, words):
    with pytest.raises(Wrong) as raised:
        compare(got, want, Tolerance())
    assert words in str(raised.value)


@pytest.mark.parametrize(("got", "want"), ALIKE, ids=range(len(ALIKE)))
def test_another_type_will_do_unless_the_exact_one_is_demanded(got, want):
    assert matches(got, want, Tolerance())
    assert type(got) is type(want) or not matches(got, want, Tolerance(), exact_type=True)


@pytest.mark.parametrize("staffs", [Pair, dataclasses.make_dataclass("Pair", ["left", "right"])])
@pytest.mark.parametrize("students", [Pair, dataclasses.make_dataclass("Pair", ["left", "right"])])
def test_an_argument_is_made_in_the_students_class_whether_or_not_that_is_a_named_tuple(staffs, students):
    (made,) = Reviver(lambda module, name: students).whole(wire.copied([staffs(1, staffs([2], 3))]))
    assert made == students(1, students([2], 3))


def test_an_own_class_with_a_library_types_name_is_not_that_type():
    for want in (datetime.date(2020, 1, 1), Tensor(np.ones(2), "float32", False)):
        namesake = type(type(want).__name__, (), {})()
        assert not matches(namesake, want, Tolerance(), exact_type=True)


def test_a_large_set_of_objects_matches_within_the_tolerance():
    got, want = ({Point(i * 0.1 * 3) for i in range(99)}, {Point(i * 0.3) for i in range(99)})
    assert matches(wire.decode(wire.encode(got)), wire.decode(wire.encode(want)), Tolerance())


def tag(name):
    return msgpack.ExtType(0, name.encode())


def unpacked(value):
    return msgpack.unpackb(wire.encode(value), strict_map_key=False, unicode_errors="surrogatepass")


WANTED = [wire.copied(value) for value in [1, 0.5, "a", np.ones((1, 1)), np.array(["a"]), *TABLES[:6], *(d[1] for d in DIFFERENCES)]]  # fmt: skip
SOUND = [unpacked(value) for value in [*TABLES, *(d[0] for d in DIFFERENCES), *(alike[0] for alike in ALIKE)]]
FORGED = st.recursive(
    st.none() | st.integers(-2, 3) | st.floats() | st.sampled_from(["", "<f8", "U", "Interval", "list", "1e9999999", b"", bytes(8), [1]]),
    lambda inner: st.lists(inner, max_size=3)
    | st.builds(lambda name, parts: [tag(name), *parts], st.sampled_from([*KINDS, "object", "graph", "frozen", "os:system"]), st.lists(inner, max_size=4)),
    max_leaves=8,
)  # fmt: skip


def judge_everything(reply):
    """Every use that the grader makes of a reply."""
    try:
        value = wire.decode(reply)
    except ValueError:
        return "refused"
    assert len(source(value, 100)) < 110
    wire.encode(plain(value))
    for want in WANTED:
        matches(value, want, Tolerance())
        matches([value], [want], Tolerance(), exact_type=True)
    with pytest.raises(Wrong):
        as_array(value, (7, 7))
    return "judged"


@given(st.sampled_from(SOUND), FORGED, st.data())
def test_no_forged_reply_crashes_the_judge(sound, forged, data):
    def spoilt(part):
        if not isinstance(part, list) or not part or not data.draw(st.integers(0, 5)):
            return forged
        at = data.draw(st.integers(0, len(part) - 1))
        return [*part[:at], spoilt(part[at]), *part[at + 1 :]]

    judge_everything(msgpack.packb(spoilt(sound), unicode_errors="surrogatepass"))


def bush(depth):
    """Few objects, with very many paths through them."""
    node = None
    for _ in range(depth):
        node = Node(node, node)
    return node


def looped_tally():
    tally = Tally()
    tally.update(dict.fromkeys(range(50), tally))
    return tally


def nested(make, depth):
    value = 0
    for _ in range(depth):
        value = make([value])
    return value


COLLIDING = [[tag("Numbers"), (i * (2**61 - 1)).to_bytes(12)] for i in range(100_000)]
COSTLY = {
    "many paths": lambda: wire.encode(bush(200)),
    "a dict that holds itself": lambda: wire.encode(looped_tally()),
    "deep sets": lambda: msgpack.packb(nested(lambda inner: [tag("FrozenSets"), *inner], 400)),
    "deep tuples": lambda: wire.encode(nested(tuple, 400)),
    "colliding members": lambda: msgpack.packb([tag("Sets"), *COLLIDING]),
    "colliding keys": lambda: b"\xdf" + len(COLLIDING).to_bytes(4) + b"".join(msgpack.packb(key) + b"\0" for key in COLLIDING),
    "a vast fraction": lambda: msgpack.packb([tag("Fractions"), *[[tag("Numbers"), bytes([n]) * 10**6] for n in (3, 5)]]),
    "a vast decimal": lambda: wire.encode(Decimal("1e999999999")),
    "a vast empty array": lambda: msgpack.packb([tag("Arrays"), "<f8", [10**9, 0], b""]),
    "a kind to import": lambda: msgpack.packb([tag("this:s")]),
}  # fmt: skip


@pytest.mark.parametrize("name", COSTLY)
def test_a_costly_reply_is_refused_or_judged(name, monkeypatch):
    """Each of these would run for hours, or import a module, if it were taken as it comes."""
    reply = COSTLY[name]()
    monkeypatch.setattr(importlib, "import_module", None)
    is_refused = name.startswith(("colliding", "a kind"))
    assert judge_everything(reply) == ("refused" if is_refused else "judged")
