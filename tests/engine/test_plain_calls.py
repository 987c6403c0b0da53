"""The quick way of making plain calls must report just what the general way does."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from bellmark import RNG, call
from bellmark.cases.answers import encode_outcome
from bellmark.cases.call import Call
from bellmark.cases.console import Console
from bellmark.cases.observed import Observed
from bellmark.cases.perform import Performer
from bellmark.cases.plain import PlainPerformer, pack_plain_calls
from bellmark.values import wire

pytestmark = pytest.mark.fast

ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.binary(max_size=3)
DATA = st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(st.text(max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)
ARGUMENTS = DATA | arrays(st.sampled_from(["i8", "f8", "?"]), array_shapes(max_dims=2, max_side=3))


def changing(change):
    def function(value):
        change(value)
        return 1

    return function


FUNCTIONS = {
    "returns it": lambda value: value,
    "repeats it": lambda value: [value] * 2,
    "yields its items": lambda value: (item for item in value),
    "never ends": lambda value: iter(int, 1),
    "is vast": lambda value: "x" * 5000,
    "prints": lambda value: print(value),
    "raises": lambda value: value[2],
    "exits": lambda value: exit(3),
    "draws": lambda value: np.random.random(),
    "clears it": changing(lambda value: value.clear()),
    "changes a part": changing(lambda value: value[0].append(1)),
    "puts it in itself": changing(lambda value: value.append(value)),
    "makes an item a float": changing(lambda value: value.__setitem__(0, float(value[0]))),
    "makes an item NumPy's": changing(lambda value: value.__setitem__(0, np.float64(value[0]))),
    "reorders a dict": changing(lambda value: value.update({key: value.pop(key) for key in list(value)[:1]})),
    "flattens it": changing(lambda value: value.resize(value.size, refcheck=False)),
    "negates it": changing(lambda value: np.negative(value, out=value)),
}


@pytest.mark.parametrize("free", [[], ["value"]])
@pytest.mark.parametrize("name", FUNCTIONS)
@settings(max_examples=25)
@given(values=st.lists(ARGUMENTS, min_size=1, max_size=3))
def test_plain_calls_have_the_outcomes_of_general_ones(name, free, values):
    calls = [Call({"value": value}, 1, seed=seed, room=1000) for seed, value in enumerate(values)]
    observed, console = Observed(free=free), Console()
    general = Performer(FUNCTIONS[name], observed, getattr, console, "")
    plain = PlainPerformer(FUNCTIONS[name], observed, console, "")
    with contextlib.redirect_stdout(console.stdout):
        expected = [encode_outcome(general.perform(wire.copied(each, Call))) for each in calls]
        assert list(plain.perform_all(pack_plain_calls(calls, observed), reseed_each=True)) == expected


@pytest.mark.parametrize(
    "other", [call({1, 2}), call(RNG), call([np.ones(2)]), call(1).then("pop"), call(1).repeated(2), call(x=1)]
)
def test_one_other_call_sends_the_batch_the_general_way(other):
    assert pack_plain_calls([call([1])], Observed())
    assert pack_plain_calls([call([1]), other], Observed()) is None
