"""The sandbox's other ways of working, and its parsers."""

import ast
import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from bellmark.cases.case import Outcome
from bellmark.exercise.cache import public_suite
from bellmark.exercise.choice import Choice
from bellmark.intake.submission import Submission
from bellmark.marking.conclude import conclude
from bellmark.marking.engine import mark
from bellmark.marking.verdict import judge
from bellmark.parsing import Broken, statements
from bellmark.sandbox import launcher
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.launcher import Spawner
from bellmark.sandbox.probe import breaches
from bellmark.values import wire
from bellmark.values.show import source
from support import ALPHA, Q_BODY, Q_HEAD, q_learning_file, right_files

# Python's notation loses the sign of a zero in a complex number.
COMPLEX = st.complex_numbers().filter(lambda number: number.real and number.imag)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | COMPLEX
ARRAYS = arrays.arrays(st.sampled_from(["f8", "i8", "b1", "f4", "u1"]), arrays.array_shapes(min_side=0, max_side=3))
VALUES = st.recursive(
    LEAVES | ARRAYS, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
)


@pytest.fixture(scope="module")
def core():
    return public_suite(Choice("core"))


def test_spawned_worker_agrees_with_the_fork_server(core):
    files = right_files(q_learning=q_learning_file("    import os; os._exit(3)\n", top="import yaml"))
    submission = Submission("s", {name: text.encode() for name, text in files.items()})
    with Sandbox(core.packages) as forking, Sandbox(core.packages, launcher=Spawner()) as spawning:
        result = mark(core, submission, spawning)
        assert result == mark(core, submission, forking)
        assert breaches(spawning) == []
    assert [exercise.status for exercise in result.exercises] == ["crashed"] + ["passed"] * 5
    assert "No module named 'yaml'" in result.exercises[1].feedback


@pytest.mark.fast
def test_probe_reports_a_child_that_is_not_confined(monkeypatch):
    # As on a system with neither Landlock nor seccomp.
    monkeypatch.setattr(
        launcher, "BOOT", launcher.BOOT.replace("sys.path[:] = standard;", "server.CAN_CONFINE = False;")
    )
    with Sandbox([], [__file__]) as sandbox:
        assert {f"read {__file__}", "use the network", "start a process", "signal the grader"} < set(breaches(sandbox))


@given(VALUES)
def test_shown_values_can_be_pasted(value):
    names = {"np": np, "nan": math.nan, "inf": math.inf, "nanj": complex(0, math.nan), "infj": complex(0, math.inf)}
    text = source(value, 10**6)
    np.testing.assert_equal(eval(text, names), value)


def assert_fails_every_exercise(suite, outcome):
    for exercise in suite.exercises:
        # These cases have different answers, so a stray value can happen to answer one of them at most.
        cases = [case for case in exercise.public if len(source(case.expected)) > 12][::3][:5]
        verdict = judge(exercise, cases, [outcome] * len(cases))
        assert len(verdict.failures) >= len(cases) - 1 > 0
        assert conclude(exercise, Submission("s"), verdict).status in ("failed", "crashed")


@given(value=VALUES)
@example(value="text")
@example(value=math.nan)
@example(value=[])
def test_a_stray_value_fails(core, value):
    assert_fails_every_exercise(core, wire.decode(wire.encode(Outcome(value)), Outcome))


@given(VALUES, st.data())
def test_a_damaged_reply_is_refused_or_fails(core, value, data):
    reply = bytearray(wire.encode(Outcome(value)))
    for _ in range(data.draw(st.integers(1, 3))):
        reply[data.draw(st.integers(0, len(reply) - 1))] = data.draw(st.integers(0, 255))
    try:
        outcome = wire.decode(bytes(reply), Outcome)
    except ValueError:
        return
    assert_fails_every_exercise(core, outcome)


@pytest.mark.parametrize(
    "reply", [b"\xdd\xff\xff\xff\xff", b"\xdf\xff\xff\xff\xff", b"\x91" * 10**6, b"\xc7\x01\x00\x90"]
)
def test_vast_or_deep_replies_are_refused(reply):
    with pytest.raises(ValueError, match="unreadable"):
        wire.decode(b"\x91" + reply, Outcome)


@pytest.mark.fast
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::SyntaxWarning")
@given(st.text("()[]{}'\"#:\\=, \tifdex1\0", max_size=25))
def test_a_broken_line_spares_the_functions_around_it(line):
    text = f"{ALPHA}\ndef middle():\n    {line}\n\n{Q_HEAD}{Q_BODY}"
    found = {node.name: node for node in statements(text, "file.py") if isinstance(node, ast.FunctionDef | Broken)}
    assert [(type(found[name]), found[name].lineno) for name in ("alpha_schedule", "q_update")] == [
        (ast.FunctionDef, 1),
        (ast.FunctionDef, 7),
    ]
