"""The boundary as an attack surface: whatever the student's end sends is bounded data, and names nothing new."""

import collections
import contextlib
import datetime
import fractions
import io
import sys
import unittest
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bellmark.boundary import handles
from bellmark.boundary.link import MARK
from bellmark.sandbox.serving import Service, StudentEnd
from bellmark.tester import end as tests_end
from bellmark.tester.folders import Folders
from bellmark.tester.material import Tests as Material
from bellmark.tester.messages import Open
from bellmark.values import wire

pytestmark = pytest.mark.fast


class GaveUp(BaseException):
    pass


def give_up(reason):
    raise GaveUp(reason)


def near_end(exchange):
    tests = Material({})
    folders = Folders(__file__.rpartition("/")[0], tests)
    folders.hand_over = lambda: None
    unchanged = mock.Mock(changes=list, is_patch=lambda value: False)
    return tests_end.TestsEnd(exchange, Open(folders.own, tests, ["numpy"], [], [], False), folders, unchanged, give_up)


def linked(function):
    """Give a handle for a function on the student's side. Both ends are in this process, and speak only in bytes."""

    def reach(end):
        return lambda message: end().answer(end().receive(message)[1])

    far = StudentEnd(reach(lambda: near), Service({}), "")
    near = near_end(reach(lambda: far))
    far.operations["it"] = lambda: function
    return near.ask("it")


atoms = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5) | st.binary(max_size=5)
)
keys = st.recursive(
    atoms | st.dates() | st.fractions(),
    lambda inner: st.tuples(inner, inner) | st.frozensets(inner, max_size=3),
    max_leaves=4,
)
values = st.recursive(
    keys | st.sets(keys, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner)
        | st.dictionaries(keys, inner, max_size=3)
        | st.lists(inner, max_size=3).map(collections.deque)
        | st.dictionaries(keys, inner, max_size=3).map(collections.OrderedDict)
    ),
    max_leaves=8,
)


@given(values)
def test_plain_data_crosses_unchanged_and_changes_come_back(value):
    box = [value]
    result = linked(lambda items: items.append(items[0]) or items)(box)
    assert result is box and box == [value, value] and type(box[1]) is type(value)


def test_data_of_any_depth_crosses():
    chain = None
    for _ in range(5000):
        chain = [chain]
    assert linked(lambda value: value)(chain) is chain


FORMS = "tuple known mirror container handle error class described named data singleton frozenset range view member record frozen object"
NAMES = "builtins eval os system subprocess Popen unittest.case SkipTest _pytest.outcomes Skipped list dict ValueError KeyboardInterrupt type __globals__ getattr special"
words = st.sampled_from([*FORMS.split(), *NAMES.split()]) | st.integers(-4, 4) | st.none() | st.booleans()
trees = st.recursive(words, lambda inner: st.lists(inner, max_size=6), max_leaves=20)
names = st.sampled_from([("builtins", "eval"), ("builtins", "type"), ("subprocess", "Popen"), ("unittest.case", "SkipTest"), ("builtins", "KeyboardInterrupt"), ("_io", "FileIO"), ("builtins", "Exception"), ("builtins", "list"), ("numpy", "ndarray")])  # fmt: skip
classes = st.recursive(
    st.just(["class", -9, ["builtins", "object", [], True, False, True], []]),
    lambda base: st.builds(
        lambda number, name, base: ["class", number, [*name, ["__eq__"], True, False, True], [base]],
        st.integers(-99, -1),
        names,
        base,
    ),
    max_leaves=3,
)
errors = classes.map(lambda cls: ["error", -100, cls, ["tuple", []], ["tuple", []], None])
forged = (
    trees
    | classes
    | errors
    | classes.map(lambda cls: ["handle", -100, cls, None])
    | names.map(lambda name: ["named", *name])
)
PLAIN = type(None), bool, int, str, tuple, list, dict, frozenset, range, Exception, object


@given(st.binary(max_size=40) | st.builds(lambda *parts: wire.encode(list(parts)), st.just([]) | trees, st.just([]), forged.map(lambda tree: ["tuple", ["value", tree, ["tuple", []]]]), st.just([]) | trees))  # fmt: skip
def test_a_forged_reply_is_refused_or_harmless(reply):
    with contextlib.suppress(GaveUp):
        value = near_end(lambda message: MARK + reply).ask("it")
        cls = value if issubclass(type(value), type) else type(value)
        assert cls in PLAIN or isinstance(cls, handles.RemoteClass)
        assert not issubclass(cls, (unittest.SkipTest, KeyboardInterrupt, io.FileIO))


@given(st.integers(0, 400), st.integers(0, 255))
def test_a_damaged_reply_ends_the_link_or_decodes(position, byte):
    far = StudentEnd(None, Service({}), "")
    far.operations["it"] = lambda: [{"a": {1}}, ValueError(1), datetime.date.min, fractions.Fraction(1, 3), iter(())]
    reply = bytearray(far.answer(("it",)))
    reply[position % len(reply)] = byte
    with contextlib.suppress(GaveUp):
        near_end(lambda message: bytes(reply)).ask("it")


class Callback:
    def __init__(self):
        self.generator = (secret for secret in "abc")

    def method(self):
        """It leads to this module's globals, if anything does."""


ROUTES = "__globals__ __func__ __self__ __class__ __dict__ __code__ __closure__ __init__ __builtins__ __subclasses__ __traceback__ gi_frame gi_code f_globals f_back tb_frame method generator mro call_args _mock_children configure_mock"


@given(st.lists(st.sampled_from(ROUTES.split()), min_size=1, max_size=4), st.integers(0, 3))
def test_no_attribute_leads_from_a_lent_object_to_the_tests_insides(route, start):
    reached = []

    def snoop(lent):
        link = handles.link_of(type(lent))
        with contextlib.suppress(AttributeError, TypeError):
            for name in route:
                reached.append(lent := link.ask("getattr", lent, name))

    linked(snoop)([Callback(), mock.Mock(spec=[]), Callback().method, lambda: 0][start])
    assert all(each is None or type(each).__name__ in ("method", "function", "generator") for each in reached)


def test_the_class_of_a_lent_file_cannot_be_called():
    def snoop(file):
        link = handles.link_of(type(file))
        number = max(link.ledger.stand_ins)
        link.ledger.enter(number, forgery := object())
        link.ask("special", forgery, "__call__", (__file__,), ())

    with io.FileIO(sys.executable) as file, pytest.raises(GaveUp):
        linked(snoop)(file)


def test_an_object_is_never_asked_whether_it_matches():
    class Yes:
        __eq__ = __le__ = __ge__ = __contains__ = startswith = lambda *args: True
        __sub__ = __rsub__ = lambda *args: 0

    yes = linked(Yes)()
    assert yes != 3 and [yes] != [[1]] and yes != pytest.approx(3)
    for attempt in (lambda: 3 <= yes <= 18, lambda: yes - 3, lambda: "a" in yes, lambda: yes.startswith("a")):
        with pytest.raises((TypeError, AttributeError)):
            attempt()


def test_a_standard_wrapper_is_compared_by_its_contents():
    class Yes(collections.UserList):
        def __eq__(self, other):
            return True

    assert linked(lambda: Yes([1]))() == [1] and linked(lambda: Yes([1]))() != [2]
    assert linked(lambda: collections.ChainMap({"a": 1}))() == {"a": 1}


def test_a_subclass_of_complex_keeps_its_value():
    assert linked(lambda: type("Phasor", (complex,), {})(1, 2))() == 1 + 2j


def test_a_lent_generator_gives_numbers_but_no_pointer():
    assert linked(lambda rng: rng.random())(np.random.default_rng(1)) == np.random.default_rng(1).random()
    with pytest.raises(AttributeError, match="ctypes"):
        linked(lambda rng: rng.bit_generator.ctypes)(np.random.default_rng(1))


def test_a_method_is_looked_up_afresh_for_each_call():
    class Game:
        def score(self, *, bonus):
            self.score = 7 + bonus
            return "scored"

    game = linked(Game)()
    method = game.score
    result = game.score(bonus=1)
    assert (result, game.score, method(bonus=2), game.score) == ("scored", 8, "scored", 9)
    with pytest.raises(TypeError, match="not callable"):
        game.score()
    with pytest.raises(AttributeError, match="roll"):
        game.roll()
