"""What a student is told."""

import contextlib
import re
import textwrap

import numpy as np
import pytest

from bellmark import Tolerance, Wrong, compare
from courses import Course
from support import IGNORES_DONE, Q_BODY, bellmark, check, q_learning_file, right_files, write


def q_update_result(folder, body, top=""):
    return check(write(folder, {"q_learning.py": q_learning_file(body, top)}), "--only", "q_update")["q_update"]


@pytest.mark.fast
def test_right_code_passes_and_is_not_diagnosed(tmp_path):
    for result in check(write(tmp_path, right_files()), code=0).values():
        assert (result["status"], result["mistake"], result["score"]) == ("passed", None, result["max_score"])


def test_stubs_earn_nothing(tmp_path):
    bellmark("start", tmp_path, code=0)
    assert {(result["status"], result["score"]) for result in check(tmp_path, code=1).values()} == {("not_started", 0)}


def test_constant_earns_nothing_even_where_it_is_right(tmp_path):
    stub = 'def sign(x):\n    """To do."""\n    raise NotImplementedError\n'
    right = "def sign(x):\n    if x == 0:\n        raise ValueError\n    return x // abs(x)\n"
    graders = """
        grader = graded("sign", raises=[ValueError])
        grader.cases("positive")(lambda rng: [call(3), call(8)])
        grader.cases("zero")(lambda rng: [call(0)])
    """
    works = {
        "always one": "def sign(x): return 1",
        "always raises": "def sign(x): raise ValueError",
        "forgets to raise": "def sign(x): return int(x > 0)",
    }
    results = Course(tmp_path, "sign", stub, right, graders).grade(works)
    scores = {student: exercises["sign"]["score"] for student, exercises in results.items()}
    assert scores == {"always one": 0, "always raises": 0, "forgets to raise": 5}


@pytest.mark.fast
def test_known_mistake_is_named_and_earns_its_groups(tmp_path):
    result = q_update_result(tmp_path, IGNORES_DONE)
    assert (result["status"], result["mistake"], result["score"]) == ("failed", "ignores-done", 7.5)


def test_unknown_mistake_gets_a_pattern_and_a_call_to_paste(tmp_path):
    body = "    print('alpha is', alpha)\n    if done: return 17.5\n" + Q_BODY
    result = q_update_result(tmp_path, body)
    assert result["mistake"] is None
    assert "only when `done` is true" in result["feedback"]
    pasted = textwrap.dedent(re.search(r"^    q_update\(.*?^    \)", result["feedback"], re.M | re.S)[0])
    right = {"np": np}
    exec(q_learning_file(), right)
    assert float(re.search(r"Expected: (\S+)", result["feedback"])[1]) == pytest.approx(eval(pasted, right))
    assert "Got:      17.5" in result["feedback"]
    assert re.search(r"alpha=([\d.]+)", pasted)[1] in result["feedback"].partition("alpha is")[2]


def test_changed_argument(tmp_path):
    body = Q_BODY.replace("return", "q[state, action] =") + "    return q[state, action]\n"
    result = q_update_result(tmp_path, body)
    assert (result["status"], result["mistake"]) == ("failed", "changes-arguments")
    assert "`q`" in result["feedback"]


@pytest.mark.parametrize("key", ["id(q), next_state", "q.shape, next_state", "q.tobytes(), state"])
def test_state_kept_between_calls(key, tmp_path):
    body = Q_BODY.replace("max(q[next_state])", f"CACHE.setdefault(({key}), max(q[next_state]))")
    assert q_update_result(tmp_path, body, "CACHE = {}")["mistake"] == "keeps-state"


def test_crash_shows_the_students_own_lines_only(tmp_path):
    result = q_update_result(tmp_path, "    return best(q)\n", top="def best(q):\n    return np.max(q[:0])")
    assert (result["status"], result["file"], result["line"]) == ("crashed", "q_learning.py", 3)
    assert re.findall(r"\w+\.py:\d+", result["feedback"]) == ["q_learning.py:6", "q_learning.py:3"]


def test_control_characters_stay_text(tmp_path):
    feedback = q_update_result(tmp_path, "    print('\\x1b[2J\\r'); raise ValueError('\\x00\\u202e')\n")["feedback"]
    assert "\\x1b[2J" in feedback
    assert feedback.replace("\n", "").isprintable()


def test_sampler_may_share_a_dict_between_equal_states(tmp_path):
    text = right_files()["bayes_nets.py"].replace("dict(state))", "SEEN.setdefault(tuple(state.items()), dict(state)))")
    check(write(tmp_path, {"bayes_nets.py": "SEEN = {}\n" + text}), "--only", "gibbs_sample", code=0)


@pytest.mark.parametrize(
    ("got", "want", "right"),
    [
        ([[1, [2, 3]]], {(1, (2, 3))}, True),
        ({1.0: 2}, {1: 2.0}, True),
        ({1, 2}, [1, 2], False),
        (3628799.0, 3628800, False),
        (3628800.0, 3628800, True),
        (["x" * 700 + "a"], {"x" * 700 + "b"}, False),
        ([[1.0, 2.0]], np.array([1.0, 2.0]), False),
        ([np.array([1.0]), [2]], np.array([[1.0], [2.0]]), True),
    ],
)
def test_comparison(got, want, right):
    with contextlib.nullcontext() if right else pytest.raises(Wrong):
        compare(got, want, Tolerance())


def test_what_is_printed_does_not_name_the_scratch_folder(tmp_path):
    write(tmp_path, {"q_learning.py": q_learning_file("    import sys\n    print(__file__, file=sys.stderr)\n")})
    assert "\n  | q_learning.py" in check(tmp_path, "--only", "q_update")["q_update"]["feedback"]


@pytest.mark.parametrize("uses_it", [True, False])
def test_a_failing_foundation_is_blamed_only_if_the_code_calls_it(uses_it, tmp_path):
    solution = """from bellmark import exercise, settings
settings(reveal="nothing")
@exercise
def double(x: int) -> int:
    return 2 * x
@exercise(builds_on=["double"])
def quadruple(x: int) -> int:
    return 4 * x
"""
    work = f"def double(x):\n    return 3 * x\ndef quadruple(x):\n    return {'double(double(x))' if uses_it else '5 * x'}\n"
    write(tmp_path, {"hw.py": solution, "work/hw.py": work})
    feedback = check(tmp_path / "work", "--assignment", tmp_path / "hw.py")["quadruple"]["feedback"]
    assert feedback.startswith("Fix double first") == uses_it
    assert ("It may help to finish double first" in feedback) != uses_it
