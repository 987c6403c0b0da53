"""The cases that come from hints keep to them, tell wrong code from right, and are the same everywhere."""

import itertools
import os
import random
import subprocess
import sys

import numpy as np
import pytest

from bellmark.authoring.known import result_for
from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.build import add_hidden, build_suite
from bellmark.exercise.choice import choose
from support import write

HEAD = """
import datetime, enum, itertools, random, re
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Any, NamedTuple
import numpy as np
from annotated_types import Ge, Interval, Len
from bellmark import Distinct, Shape, Sorted, SumsToOne, exercise
"""


def suite_of(folder, text):
    assignment = read_assignment(choose(str(write(folder, {"generated.py": HEAD + text}) / "generated.py")))
    return add_hidden(build_suite(assignment), assignment, 7)


def arguments(suite):
    (exercise,) = suite.exercises
    assert exercise.error is None
    return [case.args for case in exercise.public + exercise.hidden]


def passes(suite, function):
    return result_for(suite, function).status == "passed"


def test_marks_and_preconditions_hold_of_every_case_and_long_inputs_are_reached(tmp_path):
    text = """
@exercise(requires=lambda free, x: free == sorted(set(free)) and x in free)
def f(free: list, x: int, marked: Annotated[list[Annotated[int, Ge(3)]], Sorted(), Distinct(), Len(2, 4)],
      p: Annotated[np.ndarray, Shape("n", "m"), SumsToOne()], v: Annotated[list[float], Shape("m")]):
    return free.index(x)
"""
    cases = arguments(suite_of(tmp_path, text))
    for args in cases:
        assert args["free"] == sorted(set(args["free"])) and args["x"] in args["free"]
        assert (
            args["marked"] == sorted(set(args["marked"])) and 2 <= len(args["marked"]) <= 4 and args["marked"][0] >= 3
        )
        assert (args["p"].sum(axis=1) == 1).all() and args["p"].shape[1] == len(args["v"])
    assert sum(len(args["free"]) >= 5 for args in cases) > 10


def test_objects_dates_and_fractions_are_drawn(tmp_path):
    text = """
class Suit(enum.Enum):
    RED = 1
    BLACK = 2
class Card(NamedTuple):
    suit: Suit
    rank: Annotated[int, Interval(ge=1, le=13)]
@dataclass
class Node:
    card: Card
    next: "Node | None" = None
@exercise
def f(node: Node, day: datetime.date, share: Fraction, tags: set[str], other: Any):
    return node.next and node.next.card.rank * share + day.day + len(tags)
"""
    cases = arguments(suite_of(tmp_path, text))
    assert {args["node"].card.rank for args in cases} <= set(range(1, 14))
    assert any(args["node"].next and args["node"].next.next for args in cases)
    assert any(args["share"].denominator == 3 for args in cases)


def test_a_boundary_deep_in_the_reference_is_reached(tmp_path):
    suite = suite_of(tmp_path, "@exercise\ndef f(prices: list[int]):\n    return sum(prices) + 13 >= 750\n")
    assert passes(suite, lambda prices: sum(prices) > 736)
    assert not passes(suite, lambda prices: sum(prices) > 737)
    assert not passes(suite, lambda prices: sum(prices) > 735)


@pytest.mark.parametrize(("answer", "has_small"), [("sum(map(ord, code))", False), ("code.isupper()", True)])
def test_a_code_in_capitals_has_small_letters_only_if_the_solution_looks_at_case(answer, has_small, tmp_path):
    text = f'''
@exercise
def f(code: str):
    """The code is written in capital letters.

    >>> _ = f("AB")
    """
    return {answer}
'''
    letters = "".join(args["code"] for args in arguments(suite_of(tmp_path, text)))
    assert "Z" in letters and any(map(str.islower, letters)) == has_small


def test_two_dicts_share_keys_and_have_values_that_cancel(tmp_path):
    text = """
@exercise
def f(a: dict[tuple[int, int], int], b: dict[tuple[int, int], int]):
    return [a.get(key, 0) + b[key] for key in b]
"""
    pairs = [(args["a"], args["b"]) for args in arguments(suite_of(tmp_path, text))]
    assert sum(any(b[key] and a.get(key) == -b[key] for key in b) for a, b in pairs) >= 5


def test_a_narrow_range_has_values_just_inside_its_ends(tmp_path):
    text = "@exercise\ndef f(rate: Annotated[float, Interval(ge=0, le=1)], n: int):\n    return rate * n\n"
    rates = [args["rate"] for args in arguments(suite_of(tmp_path, text))]
    assert any(0 < rate < 0.01 for rate in rates) and any(0.99 < rate < 1 for rate in rates)


def test_a_parameter_without_a_hint_gets_what_the_reference_accepts(tmp_path):
    suite = suite_of(tmp_path, "@exercise\ndef f(lst):\n    lst.sort(key=lambda p: -p[1])\n    return lst\n")
    assert passes(suite, lambda lst: sorted(lst, key=lambda person: person[1], reverse=True))
    assert not passes(suite, lambda lst: sorted(lst, reverse=True))


def test_inputs_that_are_slow_or_raise_are_left_out(tmp_path):
    text = "@exercise\ndef f(n: int):\n    while n < 0:\n        pass\n    return 100 // n\n"
    assert min(args["n"] for args in arguments(suite_of(tmp_path, text))) == 1


@pytest.mark.parametrize("store", ["items.extend(span)", "items += span", "first, *items = [0, *span]"])
def test_an_input_that_stores_a_vast_range_is_left_out(store, tmp_path):
    text = f"""
@exercise
def f(n: Annotated[int, Interval(ge=0, le=9)]):
    items, span = [], range(2_000_000 if n == 9 else n)
    {store}
    return items[:9]
"""
    assert max(args["n"] for args in arguments(suite_of(tmp_path, text))) == 8


@pytest.mark.parametrize("grow", ["text, _ = text + text, 0", "text += text", "text = text.replace('a', 'aa')"])
def test_an_input_on_which_a_value_keeps_doubling_is_left_out(grow, tmp_path):
    text = f"""
@exercise
def f(n: Annotated[int, Interval(ge=0, le=25)]):
    text = "a"
    for _ in range(n):
        {grow}
    return text[:n]
"""
    assert 15 < max(args["n"] for args in arguments(suite_of(tmp_path, text))) <= 20


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (
            "@exercise(requires=lambda s: s == 'open sesame'[::-1] * 9)\ndef f(s: str): return s",
            "narrow the hints of `s`",
        ),
        ("@exercise(requires=lambda m: m)\ndef f(n: int): return n", "There is no parameter 'm'"),
        ("@exercise\ndef f(words: Annotated[list[str], Len(2)]): return list(set(words))", "order of a set"),
        ("@exercise\ndef f(n: int): return 1", "one answer to every input"),
        ('@exercise\ndef f(lines):\n    """>>> f(open(__file__))"""\n    return list(lines)', "an open file"),
    ],
)
def test_cases_that_would_mark_unfairly_are_an_error(text, told, tmp_path):
    assert told in suite_of(tmp_path, text).exercises[0].error


def test_methods_are_called_in_sequences(tmp_path):
    text = '''
@exercise
class Queue:
    """Raise IndexError when there is nothing to take."""
    def __init__(self): self._items = []
    def put(self, item: int): self._items.append(item)
    def take(self): return self._items.pop(0)
'''
    suite = suite_of(tmp_path, text)

    class Queue(list):
        put = list.append

        def take(self):
            return self.pop(0)

    class Stack(Queue):
        take = list.pop

    assert passes(suite, Queue) and not passes(suite, Stack)


def test_a_random_function_is_judged_by_the_distribution_of_the_reference(tmp_path):
    text = "@exercise\ndef f(twice: bool):\n    return random.randint(1, 6) + twice * random.randint(1, 6)\n"
    suite = suite_of(tmp_path, text)
    assert passes(suite, lambda twice: sum(int(6 * random.random()) + 1 for _ in range(1 + twice)))
    assert not passes(suite, lambda twice: random.randint(1 + twice, 6 + 6 * twice))
    assert not passes(suite, lambda twice: sum(random.randrange(1, 6) for _ in range(1 + twice)))


def test_the_cases_do_not_depend_on_the_order_of_hashes(tmp_path):
    text = """
@exercise
def f(words: set[str]):
    best = ""
    for word in words:
        if word > best:
            best = word
    return best
"""
    write(tmp_path, {"generated.py": HEAD + text})
    script = (
        "from bellmark.cli.options import read; from bellmark.exercise.build import build_suite; "
        "print([sorted(case.args['words']) for case in build_suite(read('generated.py')).exercises[0].public])"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second and len(first) > 500


def test_a_grader_draws_a_group_from_the_hints_of_any_function(tmp_path):
    text = """
@exercise(generate=False)
def f(low, high): return high - low
def _ranges(low: Annotated[int, Interval(ge=0, le=9)], high: int): ...
f.grader.generated("ordinary", _ranges, requires=lambda low, high: low < high, count=8)
"""
    cases = arguments(suite_of(tmp_path, text))
    assert len(cases) == 16 and all(0 <= args["low"] < min(args["high"], 10) for args in cases)


def test_no_object_is_in_an_input_twice(tmp_path):
    text = """
@dataclass
class Box:
    weight: int
@exercise
def f(boxes: list[Box]):
    heavier = [box.weight + 1 for box in boxes]
    for box, weight in zip(boxes, heavier):
        box.weight = weight
"""

    def one_by_one(boxes):
        for box in boxes:
            box.weight += 1

    suite = suite_of(tmp_path, text)
    assert passes(suite, one_by_one)
    assert any(len({box.weight for box in args["boxes"]}) < len(args["boxes"]) for args in arguments(suite))


def test_examples_show_the_form_of_trees_links_and_records(tmp_path):
    text = '''
class Link:
    empty = ()
    def __init__(self, first, rest=empty): self.first, self.rest = first, rest
class Node:
    def __init__(self, label, children=()): self.label, self.children = label, list(children)
@exercise
def f(link, node, tree, rows, cards):
    """Count things, and the branches of the tree.

    >>> _ = f(Link(1, Link(2)), Node(1, [Node(2)]), ["a", ["b"]], [["Ann", 3], ["Bo", 4]], range(3))
    >>> _ = f(Link.empty, Node(1), ["a"], [], [1])
    """
    return link is Link.empty, len(node.children), len(tree), len(rows), len(cards)
'''

    def is_tree(tree):
        return type(tree[0]) is str and all(map(is_tree, tree[1:]))

    def length(link):
        return 0 if link == () else 1 + length(link.rest)

    def height(node):
        return 1 + max(map(height, node.children), default=0)

    cases = arguments(suite_of(tmp_path, text))
    assert {length(args["link"]) for args in cases} >= {0, 1, 2, 5}
    assert max(height(args["node"]) for args in cases) >= 5
    assert all(is_tree(args["tree"]) for args in cases)
    assert {tuple(map(type, row)) for args in cases for row in args["rows"]} == {(str, int)}


def test_a_function_may_take_and_return_functions(tmp_path):
    text = '''
@exercise
def counter(keep):
    """Return a function that counts the numbers so far that are to be kept.

    >>> count = counter(lambda x: x > 1)
    >>> count(5), count(0)
    (1, 1)
    """
    seen = []
    def count(x):
        seen.append(x)
        return len(list(filter(keep, seen)))
    return count
'''

    def counter(keep):
        kept = []
        return lambda number: kept.extend([number] if keep(number) else []) or len(kept)

    suite = suite_of(tmp_path, text)
    assert passes(suite, counter)
    assert not passes(suite, lambda keep: lambda number: int(keep(number)))


def test_the_cases_keep_to_the_preconditions_that_the_docstring_writes_in_python(tmp_path):
    text = '''
@exercise
def f(items: list[int], k: int):
    """Return something.

    Precondition: 0 < k <= len(items)
                  items is sorted
    """
    return items[:k]
'''
    assert all(0 < args["k"] <= len(args["items"]) for args in arguments(suite_of(tmp_path, text)))
    (task,) = read_assignment(choose(str(tmp_path / "generated.py"))).tasks
    assert "is not Python" in task.definition.remarks[0] and "items is sorted" in task.definition.remarks[0]


@pytest.mark.parametrize(
    ("text", "has_negatives"),
    [
        ("def f(index: int): return index + 1", False),
        ("def f(index: int): return None if index < 0 else index", True),
        ('def f(index: int):\n    """It may be negative."""\n    return index + 1', True),
        ('def f(n: int):\n    """Add 1 to a non-negative integer N."""\n    return n + 1', False),
        ('def f(n: int):\n    """Add 1.\n\n    :param n: a positive number\n    """\n    return n + 1', False),
        ('def f(n: int):\n    """Say whether `n` is a positive integer."""\n    return n > 0', True),
        ('def f(x):\n    """\n    >>> f(1), f(7)\n    (2, 8)\n    """\n    return x + 1', False),
        ('def f(x: int):\n    """\n    >>> f(1), f(7)\n    (2, 8)\n    """\n    return x + 1', True),
    ],
)
def test_a_position_or_an_amount_is_negative_only_if_the_task_means_it(text, has_negatives, tmp_path):
    suite = suite_of(tmp_path, f"@exercise\n{text}\n")
    assert any(min(args.values()) < 0 for args in arguments(suite)) == has_negatives
    assert ("You may assume" in " ".join(suite.exercises[0].notes)) != has_negatives


@pytest.mark.parametrize(
    ("task", "is_free"),
    [
        ("Return the even items, in any order.", True),
        ("Keep the even items.\n\n    >>> sorted(f([2, 1, 0]))\n    [0, 2]\n    ", True),
        ("Return the even items of a list, which may be in any order.", False),
    ],
)
def test_the_order_of_an_answer_is_free_only_if_the_task_says_so(task, is_free, tmp_path):
    text = f'@exercise\ndef f(items: list[int]):\n    """{task}"""\n    return [x for x in items if x % 2 == 0]\n'
    suite = suite_of(tmp_path, text)
    assert passes(suite, lambda items: [x for x in reversed(items) if x % 2 == 0]) == is_free
    assert not passes(suite, lambda items: list({x for x in items if x % 2 == 0}))
    assert not passes(suite, lambda items: [abs(x) for x in items if x % 2 == 0])


def test_arrays_are_not_stretched_by_accident(tmp_path):
    suite = suite_of(tmp_path, "@exercise\ndef f(x: np.ndarray, y: np.ndarray):\n    return (x * y).sum()\n")
    assert passes(suite, lambda x, y: x @ y)
    assert "`x.shape[0] == y.shape[0]`" in suite.exercises[0].notes[0]


def test_ties_are_left_out_only_where_the_order_that_argsort_gives_them_shows(tmp_path):
    positions = suite_of(tmp_path, "@exercise\ndef f(x: np.ndarray):\n    return x.argsort()\n")
    assert passes(positions, lambda x: sorted(range(len(x)), key=lambda i: (x[i], -i)))
    values = suite_of(tmp_path, "@exercise\ndef f(x: np.ndarray):\n    return x[np.argsort(x)]\n")
    assert not passes(values, np.unique)


def test_an_example_may_pass_an_endless_generator(tmp_path):
    text = """
def naturals():
    n = 1
    while True:
        yield n
        n += 1
@exercise
def f(numbers):
    ">>> f(naturals())"
    return next(numbers, None)
"""
    suite = suite_of(tmp_path, text)
    assert suite.exercises[0].error is None and passes(suite, lambda numbers: next(numbers, None))


def test_only_an_endless_generator_is_cut_short(tmp_path):
    finite = suite_of(tmp_path, "@exercise\ndef f(items: list[int]):\n    yield from itertools.permutations(items)\n")
    assert max(len(args["items"]) for args in arguments(finite)) == 5
    endless = suite_of(tmp_path, "@exercise\ndef f(items: list[int]):\n    yield from itertools.cycle(items)\n")
    assert passes(endless, lambda items: iter(items * 20))
    assert not passes(endless, lambda items: iter(items))


def test_a_linked_list_has_loops_if_an_example_has(tmp_path):
    text = '''
class Link:
    def __init__(self, value, next=None): self.value, self.next = value, next
@exercise
def f(link):
    """
    >>> link = Link(1)
    >>> link.next = link
    >>> f(link)
    True
    """
    seen = []
    while link and link not in seen:
        seen.append(link)
        link = link.next
    return link is not None
'''

    def reaches(link, steps):
        return link is not None and (steps == 0 or reaches(link.next, steps - 1))

    def returns_to_start(link):
        return link in itertools.accumulate(range(50), lambda node, _: node and node.next, initial=link.next)

    suite = suite_of(tmp_path, text)
    assert passes(suite, lambda link: reaches(link, 50))
    assert not passes(suite, returns_to_start)
