"""The mutants that `verify` tries: one change each, of behaviour only, and only in the exercise's own code."""

import ast

import pytest

from bellmark.authoring.mutants import mutants

pytestmark = pytest.mark.fast


def changed_lines(text, name=None):
    return {mutant.after for mutant in mutants(text, name)}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("y = a * b", {"y = a / b", "y = a + b"}),
        ("y = a and b", {"y = a or b"}),
        ("y = a < b <= c", {"y = a <= b <= c", "y = a > b <= c", "y = a < b < c", "y = a < b >= c"}),
        ("y = a not in b", {"y = a in b"}),
        ("y = (True, 0.5, 'text', None)", {"y = (False, 0.5, 'text', None)", "y = (True, 1.5, 'text', None)"}),
        ("y = -a", {"y = +a"}),
        ("y = max(a.argmin(), sum)", {"y = min(a.argmin(), sum)", "y = max(a.argmax(), sum)"}),
        ("y = a if b else c", {"y = a if True else c", "y = a if False else c"}),
        ("y += a", {"y -= a", "pass  # y += a"}),
        ("y[a] = b", {"pass  # y[a] = b"}),
        ("y.append(a)", {"pass  # y.append(a)"}),
        ("y = a", set()),
    ],
)
def test_each_kind_of_change_is_made(line, expected):
    assert changed_lines(line) == expected


def test_a_mutant_differs_in_one_line_and_none_comes_twice():
    text = """
def f(xs):
    total = 0
    for x in xs:
        if x % 2 == 0 and x > -1:
            continue
        total += x * x
    return total if True else 0
"""
    original = ast.unparse(ast.parse(text))
    made = list(mutants(text, "f"))

    assert len({original, *(mutant.source for mutant in made)}) == len(made) + 1 > 15
    for mutant in made:
        compile(mutant.source, "mutant", "exec")
        pairs = zip(original.split("\n"), mutant.source.split("\n"), strict=True)
        assert [old.strip() for old, new in pairs if old != new] == [mutant.before]


def test_private_helpers_are_changed_and_other_code_is_not():
    text = """
LIMIT = 1
def given(x): return x + 2
def _unused(x): return x + 3
def _inner(x): return -x
def _outer(x): return _inner(x) or x
def f(x): return _outer(given(x)) is LIMIT
"""
    assert changed_lines(text, "f") == {"return +x", "return _inner(x) and x", "return _outer(given(x)) is not LIMIT"}


def test_hints_and_the_main_guard_are_not_changed():
    hinted = "def f(x: int | Literal[1]) -> list[int | None]:\n    y: Literal[2] = x\n    return y"
    assert changed_lines(hinted, "f") == set()
    assert changed_lines("if __name__ == '__main__':\n    y = a") == {"if __name__ != '__main__':"}


def test_a_declared_text_must_be_new_in_the_changed_line():
    (mutant,) = mutants("y = a + b", None)
    assert mutant.introduces("a - b") and not mutant.introduces("y = a")
