"""Generated cases keep to what a docstring promises of the inputs in words, and to nothing that it does not."""

import graphlib
import itertools

import numpy as np
import pytest

from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.choice import choose
from one_file.test_generated_cases import arguments, passes, suite_of


def suite_for(folder, signature, task, example="", body="", keywords=""):
    """Build a function that accepts any input, so that only its task limits the cases."""
    shown = f"\n\n    >>> _ = f({example})" if example else ""
    return suite_of(
        folder,
        f"from fractions import Fraction\n@exercise({keywords})\ndef f({signature}):\n"
        f'    """{task}{shown}\n    """\n    {body}\n    return repr(locals())\n',
    )


def is_increasing(items):
    return all(first < second for first, second in itertools.pairwise(items))


def is_acyclic(graph):
    try:
        return list(graphlib.TopologicalSorter(graph).static_order()) is not None
    except graphlib.CycleError:
        return False


def in_order(tree):
    return [*in_order(tree[0]), tree[1], *in_order(tree[2])] if tree else []


def reaches_root(parents, node):
    for _ in parents:
        node = node if node == -1 else parents[node]
    return node == -1


def names_in(team):
    return [team["name"], *(name for part in team["parts"] for name in names_in(part))]


PROMISED = [
    ("wage: float", "Give the rent. A wage can't be negative.", "", lambda wage: wage >= 0),
    ("xs: list[int], w: int", "Blur. `w` is positive and no longer than the list.", "", lambda xs, w: w <= len(xs)),
    ("s: str, w: int", "Cut. `w` does not exceed the length of `s`.", "", lambda s, w: w <= len(s)),
    ("s: str", "Count the characters. It never contains digits.", "'aab'", lambda s: not any(map(str.isdigit, s))),
    (
        "calls: dict[str, list[str]], main: str",
        "Trace. A callee that is not a key calls nothing. `main` is one of the keys.",
        "{'a': ['b']}, 'a'",
        lambda calls, main: main in calls,
    ),
    ("k: int", "Return whether a positive integer is lucky.", "", lambda k: k > 0),
    ("xs: list[int]", "Say whether 7 is in a sorted list.", "", lambda xs: xs == sorted(xs)),
    (
        "t: list[list[int]]",
        "Say whether the rows of a non-empty square grid all rise.",
        "[[1, 2], [3, 4]]",
        lambda t: {len(row) for row in t} == {len(t)},
    ),
    (
        "players: list[tuple[str, int]]",
        "Rank the (name, goals) pairs.",
        "[('Al', 1), ('Bo', 1)]",
        lambda players: len(dict(players)) == len(players),
    ),
    ("a: int, b: int", "Add. Both are whole numbers that are not negative.", "1, 2", lambda a, b: min(a, b) >= 0),
    ("days: list[int]", "Plot. `days` is listed oldest first.", "[1, 2]", lambda days: days == sorted(days)),
    (
        "log: list[tuple[int, int]]",
        "Plot. `log` is a list of (size, year), oldest first.",
        "[(1, 2), (3, 4)]",
        lambda log: log == sorted(log, key=lambda entry: entry[1]),
    ),
    ("v: float", "Take a dose `v`, which is between 0.5 and 2.", "", lambda v: 0.5 <= v <= 2),
    ("a: int, b: int", "Pack.\n\n    Args:\n        a: Crates, at least 2.\n        b: Any.", "", lambda a, b: a >= 2),
    ("p: float, q: int", "Flip a coin. Here 0 < p <= 1/2 and q >= 3.", "", lambda p, q: 0 < p <= 0.5 and q >= 3),
    ("n: int", "Return the digits of positive integer N.", "", lambda n: n > 0),
    ("x: Fraction", "Take the root. `x` is positive.", "", lambda x: x > 0),
    ("width: int", "Draw a sign. It is at least 6 letters wide.", "", lambda width: width >= 6),
    ("xs: list[int], k: int", "Pick.\n\n    - 1 <= k <= xs.length", "", lambda xs, k: 1 <= k <= len(xs)),
    ("a: float, b: float", "Return the mix. All the inputs are positive.", "", lambda a, b: a > 0 and b > 0),
    ("lag: int", "Add a copy some beats later (lag >= 2).", "", lambda lag: lag >= 2),
    ("a: str, b: str", "Swap the pegs. `a` and `b` are different.", "", lambda a, b: a != b),
    ("w: int", "Blur with a brush `w` (odd).", "3", lambda w: w % 2 == 1),
    ("xs: list[int], j: int", "Cut, where 1 <= j <= len(xs).", "", lambda xs, j: 1 <= j <= len(xs)),
    ("tolls: list[int]", "Return the cheapest. No toll is negative.", "", lambda tolls: min(tolls, default=0) >= 0),
    ("xs: list[int]", "Return the middle of a non-empty sorted list.", "", lambda xs: xs and xs == sorted(xs)),
    ("ts: list[float]", "Resample. `ts` is strictly increasing.", "[1.0, 2.5]", lambda ts: is_increasing(ts)),
    ("words: list[str]", "Rhyme. Every word has at least two letters.", "", lambda words: all(w[1:] for w in words)),
    ("a: list[int], b: list[int]", "Mix. The lists have the same length.", "", lambda a, b: len(a) == len(b)),
    ("ps: list[tuple[str, int]]", "Rank the (<pet>, <age>) pairs.", "", lambda ps: all(age >= 0 for _, age in ps)),
    (
        "ps: list[tuple[str, int]]",
        "Rank them. No two pets have the same weight.",
        "[('cat', 4), ('cat', 6)]",
        lambda ps: len({weight for _, weight in ps}) == len(ps),
    ),
    ("ps: list[float]", "Give the entropy. `ps` sums to 1.", "[0.5, 0.5]", lambda ps: sum(ps) == 1),
    ("p: list[int]", "Invert. `p` is a permutation.", "[2, 0, 1]", lambda p: sorted(p) == list(range(len(p)))),
    (
        "h: list[int]",
        "Pop. `h` is a max-heap.",
        "[9, 2, 5]",
        lambda h: all(h[(i - 1) // 2] >= h[i] for i in range(1, len(h))),
    ),
    ("maze: list[list[int]]", "Walk.", "[[1, 7], [3, 4]]", lambda maze: len(set(map(len, maze))) == 1 and maze[0]),
    (
        "shifts: list[tuple[int, int]]",
        "Pay. The shifts are (start, end) pairs, and do not overlap.",
        "[(1, 3), (3, 8)]",
        lambda shifts: is_increasing(
            [end + side / 2 for start, stop in sorted(shifts) for side, end in [(1, start), (0, stop)]]
        ),
    ),
    (
        "needs: dict[str, list[str]]",
        "Plan. Every job that is mentioned is a key, and there are no cycles.",
        "{'a': ['b'], 'b': []}",
        lambda needs: is_acyclic(needs) and all(job in needs for jobs in needs.values() for job in jobs),
    ),
    (
        "roads: dict[str, dict[str, int]]",
        "Drive on an undirected graph.",
        "{'a': {'b': 2}, 'b': {'a': 2}}",
        lambda roads: all(a != b and roads[b][a] == toll for a in roads for b, toll in roads[a].items()),
    ),
    (
        "up: list[int]",
        "Climb. up[i] is the parent of node i, and the root has -1.",
        "[2, -1, 1]",
        lambda up: up.count(-1) == 1 and all(reaches_root(up, node) for node in range(len(up))),
    ),
    (
        "t",
        "Look up. `t` is a binary search tree: None, or (left, key, right).",
        "((None, 1, None), 4, (None, 6, None))",
        lambda t: is_increasing(in_order(t)),
    ),
    (
        "S: np.ndarray, x: np.ndarray",
        "Whiten. `S` is a d by d positive definite matrix, and `x` has shape (d,).",
        "np.eye(2), np.ones(2)",
        lambda S, x: S.shape == (len(x), len(x)) and (S == S.T).all() and np.linalg.eigvalsh(S).min() > 0,
    ),
]


@pytest.mark.parametrize(("signature", "task", "example", "holds"), PROMISED)
def test_every_case_keeps_a_promise_in_words_and_students_are_told(signature, task, example, holds, tmp_path):
    suite = suite_for(tmp_path, signature, task, example)
    cases = arguments(suite)
    assert len(cases) > 15 and all(holds(**args) for args in cases)
    assert "You may assume" in suite.exercises[0].notes[0]


NOT_PROMISED = [
    ("xs: list[int]", "Say whether `xs` is a rotation of a sorted list.", "", lambda xs: xs != sorted(xs)),
    ("xs: list[int]", "Say whether a positive number is in the list.", "", lambda xs: min(xs, default=0) < 0),
    ("prices: list[int]", "Plot. `prices` is listed oldest first.", "[1, 2]", lambda prices: prices != sorted(prices)),
    (
        "lots: list[tuple[int, int]]",
        "Sell. `lots` is a list of (quantity, cost), oldest first.",
        "[(1, 2), (3, 4)]",
        lambda lots: all(list(column) != sorted(column) for column in zip(*lots)) and lots,
    ),
    ("a: int, b: int, c: int", "Fence a plot, where a + b > c.", "3, 5, 4", lambda a, b, c: b <= c),
    ("ps: list[tuple[int, int]]", "Link. No two have the same position.", "", lambda ps: len(dict(ps)) < len(ps)),
    ("s: str", "Compare it. Only letters and digits count.", "'ab c'", lambda s: any(map(str.isdigit, s))),
    (
        "g: dict[str, list[str]], at: str",
        "Walk. `at` is a key of `g`.",
        "{'a': ['b'], 'b': []}, 'a'",
        lambda g, at: any(end not in g for end in g[at]),
    ),
    ("fee: int", "Bill it. `fee` is 0 or between 5 and 9.", "6", lambda fee: fee == 0),
    ("xs: list[int]", "Sorted squares of the items. No repeats.", "[1, 2]", lambda xs: xs != sorted(set(xs))),
    (
        "xs: list[int]",
        "Rank. `xs` is read in order of size. It comes in any order.",
        "[1, 2]",
        lambda xs: xs != sorted(xs),
    ),
    ("xs: np.ndarray", "Give 0 for an empty array.", "np.ones(2)", lambda xs: xs.size == 0),
    ("xs: list[int]", "Return a sorted list of the squares.", "", lambda xs: xs != sorted(xs)),
    ("xs: list[int]", "Say whether `xs` is sorted.", "[1, 2]", lambda xs: xs != sorted(xs)),
    ("xs: list[int]", "Add up the positive numbers.", "[1, 2]", lambda xs: min(xs, default=0) < 0),
    ("xs: list[int]", "Count the distinct values.", "[1, 2]", lambda xs: len(set(xs)) < len(xs)),
    ("xs: list[int]", "Give the mean if `xs` is not empty.", "[1]", lambda xs: not xs),
    ("xs: list[int]", "Smooth. `xs` is sorted.", "[2, 1]", lambda xs: xs != sorted(xs) and len(xs) > 2),
    ("v: float", "Move. The velocity `v` is positive to the right.", "1.0", lambda v: v < 0),
    ("rows: list[list[int]]", "Pad a ragged grid.", "[[1], [2]]", lambda rows: len(set(map(len, rows))) > 1),
    ("start: int, end: int", "Count. The ends come in either order.", "1, 2", lambda start, end: start > end),
    ("xs: list[int]", "Change `xs` so that it is sorted.", "[1, 2]", lambda xs: xs != sorted(xs)),
    ("xs: list[int]", "Checks that all of `xs` is sorted.", "[1, 2]", lambda xs: xs != sorted(xs)),
    ("xs: list[int]", "Repair. `xs` is almost sorted.", "[1, 2]", lambda xs: xs != sorted(xs)),
    ("xs: list[int]", "Merge. `xs` is sorted by absolute value.", "[1, 2]", lambda xs: xs != sorted(xs)),
    ("xs: list[int]", "Work on a sorted copy of `xs`.", "[1, 2]", lambda xs: xs != sorted(xs)),
    ("xs: list[int]", "Pair up. `xs` is distinct, except for one.", "[1, 2]", lambda xs: len(set(xs)) < len(xs)),
    ("xs: list[int]", "Scan.\n\n    - 1 <= xs.length", "[1, 2]", lambda xs: min(xs) < 0),
    ("xs: list[int], x: int", "Index of x in xs, or -1.", "[1, 2], 1", lambda xs, x: x >= len(xs) > 0),
    ("x: int", "Give True if:\n\n    - x is even.\n    - x is positive.", "4", lambda x: x < 0),
    ("x: int", "Tax.\n\n    0 <= x <= 10: nothing\n\n    Others pay half.", "4", lambda x: x > 10),
    ("x: int", "Shipping is free for x above 50.", "60", lambda x: x < 50),
    ("a: int, b: int", "Halve. The sum of a and b is even.", "2, 4", lambda a, b: a % 2),
    ("a: int, b: int", "Shift. a is a positive integer and b is any.", "2, 4", lambda a, b: b < 0),
]


@pytest.mark.parametrize(("signature", "task", "example", "breaks"), NOT_PROMISED)
def test_words_about_the_answer_or_some_inputs_promise_nothing(signature, task, example, breaks, tmp_path):
    assert sum(bool(breaks(**args)) for args in arguments(suite_for(tmp_path, signature, task, example))) >= 2


@pytest.mark.parametrize(("task", "has_reversed"), [("Measure.", True), ("Measure. `low` is less than `high`.", False)])
def test_a_branch_of_the_solution_refutes_a_guess_but_not_a_statement(task, has_reversed, tmp_path):
    suite = suite_for(tmp_path, "low: int, high: int", task, "1, 5", body="if high - low + 1 < 1: return ''")
    assert any(args["low"] > args["high"] for args in arguments(suite)) == has_reversed


def test_a_promise_is_broken_only_where_the_task_asks_for_an_exception(tmp_path):
    task = "Weigh. `grams` is positive and `xs` is sorted. Otherwise, for `grams`, raise ValueError."
    suite = suite_for(tmp_path, "grams: int, xs: list[int]", task, body="if grams <= 0: raise ValueError")
    cases = arguments(suite)
    assert any(args["grams"] <= 0 for args in cases)
    assert all(args["xs"] == sorted(args["xs"]) for args in cases if args["grams"] > 0)


def test_a_list_that_the_solution_reads_beside_another_is_as_long(tmp_path):
    text = """
@exercise
def f(a: list[int], b: list[int]):
    ">>> _ = f([1, 2], [3, 4])"
    return [a[i] * b[i] for i in range(len(a))]
"""
    assert passes(suite_of(tmp_path, text), lambda a, b: [x * y for x, y in zip(a, b, strict=True)])


def test_the_author_is_shown_a_condition_that_could_not_be_read(tmp_path):
    suite_for(tmp_path, "floors: list[int]", "Ride. No floor is more than one above the last.", "[1, 2]")
    (task,) = read_assignment(choose(str(tmp_path / "generated.py"))).tasks
    assert any("says it: No floor is more than one above the last" in each for each in task.definition.remarks)


def test_an_array_of_bytes_stays_within_its_dtype(tmp_path):
    suite = suite_of(
        tmp_path, "from numpy.typing import NDArray\n@exercise\ndef f(x: NDArray[np.uint8]): return x.sum()\n"
    )
    assert {args["x"].dtype for args in arguments(suite)} == {np.dtype(np.uint8)}


@pytest.mark.parametrize(
    ("signature", "task", "keywords"),
    [
        ("x: int", "Count. `x` is odd. `x` is even.", ""),
        ("x: int", "Count. `x` is positive.", "requires=lambda x: x < 0"),
        ("start: int, end: int", "Count.", "requires=lambda start, end: start > end"),
    ],
)
def test_a_promise_that_leaves_no_inputs_is_given_up_and_the_others_stay(signature, task, keywords, tmp_path):
    suite = suite_for(tmp_path, f"{signature}, xs: list[int]", f"{task} `xs` is sorted.", keywords=keywords)
    cases = arguments(suite)
    assert len(cases) > 15 and all(args["xs"] == sorted(args["xs"]) for args in cases)


def test_a_promise_is_kept_in_nodes_that_link_back_to_each_other(tmp_path):
    source = '''
from dataclasses import dataclass

@dataclass(eq=False)
class Node:
    toll: int
    next: "Node | None" = None
    prev: "Node | None" = None

def ring():
    first = Node(1)
    first.next = first.prev = Node(2, first, first)
    return first

@exercise
def first_toll(node: Node):
    """Give the first toll. All tolls are positive.

    >>> first_toll(ring())
    1
    """
    return node.toll
'''
    assert "each `toll` in `node` is above 0" in suite_of(tmp_path, source).exercises[0].notes[0]


@pytest.mark.parametrize(
    ("rule", "has_repeats"), [("Names are distinct.", False), ("The parts of one team have distinct names.", True)]
)
def test_distinct_names_differ_throughout_a_tree_unless_only_siblings_are_meant(rule, has_repeats, tmp_path):
    example = "{'name': 'a', 'parts': [{'name': 'b', 'parts': [{'name': 'c', 'parts': []}]}]}"
    body = "below = team['name'], [f(part) for part in team['parts']]"
    suite = suite_for(tmp_path, "team: dict", f"List a team and its parts. {rule}", example, body)
    names = [names_in(args["team"]) for args in arguments(suite)]
    assert any(len(set(each)) < len(each) for each in names) == has_repeats
    assert max(map(len, names)) > 5
