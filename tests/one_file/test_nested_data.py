"""Nested data that only an example describes keeps the example's shape, and gets deeper and more varied than it."""

import json

import pytest

from bellmark.authoring.known import result_for
from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.build import add_hidden, build_suite
from bellmark.exercise.choice import choose
from support import write


def suite_of(folder, text):
    path = write(folder, {"nested.py": f"from bellmark import exercise\n@exercise{text}"}) / "nested.py"
    assignment = read_assignment(choose(str(path)))
    return add_hidden(build_suite(assignment), assignment, 7)


def values_of(suite, name):
    (exercise,) = suite.exercises
    assert exercise.error is None
    return [case.args[name] for case in exercise.public + exercise.hidden]


def passes(suite, function):
    return result_for(suite, function).status == "passed"


def children(value):
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else []


def parts(value):
    return [value, *(part for child in children(value) for part in parts(child))]


def depth(value):
    return 1 + max(map(depth, children(value)), default=0) if isinstance(value, list | tuple | dict) else 0


def test_a_tree_of_tuples_keeps_its_places_and_branches_on_both_sides(tmp_path):
    text = '''
def f(tree):
    """A tree is None or (left, label, right).

    >>> f((None, "a", (None, "b", None)))
    'ab'
    """
    return "" if tree is None else f(tree[0]) + tree[1] + f(tree[2])
'''
    trees = values_of(suite_of(tmp_path, text), "tree")
    nodes = [part for tree in trees for part in parts(tree) if part is not None and type(part) is not str]
    assert all(type(node) is tuple and len(node) == 3 and type(node[1]) is str for node in nodes)
    assert None in trees and any(node[0] and node[2] for node in nodes)
    assert sum(depth(tree) >= 4 for tree in trees) >= 10


def test_each_tag_keeps_its_number_of_operands_even_if_no_example_has_it(tmp_path):
    text = '''
def f(term):
    """A term is an int, ("neg", a), ("abs", a), ("sub", a, b) or ("max", a, b, ...).

    >>> f(("sub", 1, ("neg", 2)))
    3
    """
    if isinstance(term, int):
        return term
    first, *others = map(f, term[1:])
    if term[0] == "sub":
        return first - others[0]
    return {"neg": -first, "abs": abs(first), "max": max([first, *others])}[term[0]]
'''
    terms = values_of(suite_of(tmp_path, text), "term")
    uses = {(part[0], min(len(part) - 1, 3)) for term in terms for part in parts(term) if type(part) is tuple}
    assert uses == {("neg", 1), ("abs", 1), ("sub", 2), ("max", 2), ("max", 3)}


def test_the_variants_of_a_record_are_not_mixed(tmp_path):
    text = '''
def f(entry: dict):
    """Add up the bytes.

    >>> f({"kind": "folder", "entries": [{"kind": "file", "bytes": 3}]})
    3
    """
    return entry["bytes"] if entry["kind"] == "file" else sum(map(f, entry["entries"]))
'''
    entries = values_of(suite_of(tmp_path, text), "entry")
    records = [part for entry in entries for part in parts(entry) if type(part) is dict]
    assert {(each["kind"], *list(each)[1:]) for each in records} == {("folder", "entries"), ("file", "bytes")}
    assert max(map(depth, entries)) >= 9


def test_a_trie_has_single_letters_and_a_marker_at_the_end_of_each_branch(tmp_path):
    text = '''
def f(trie: dict):
    """Count the words. Each key is a letter, or "*" where a word ends.

    >>> f({"o": {"n": {"*": True}, "x": {"*": True}}})
    2
    """
    return sum(1 if key == "*" else f(rest) for key, rest in trie.items())
'''
    tries = values_of(suite_of(tmp_path, text), "trie")
    nodes = [part for trie in tries for part in parts(trie) if part is not True]
    assert all(len(key) == 1 and (node[key] is True) == (key == "*") for node in nodes for key in node)
    assert all(part for trie in tries for part in parts(trie)[1:])
    assert any("*" in node and len(node) > 1 for node in nodes)


@pytest.mark.parametrize(
    ("example", "body", "depths"),
    [
        ("[[1, 2], [3, 4]]", "sum(map(sum, rows))", {1, 2}),
        ("[[1, 2], [3, 4]]", "sum(f(x) if isinstance(x, list) else x for x in rows)", {1, 2, 3, 4, 5}),
        ("[1, 2]", "sum(f(x) if isinstance(x, list) else x for x in rows[:3]) + len(rows)", {1}),
    ],
)
def test_a_table_gets_deeper_only_if_the_solution_looks_for_that(example, body, depths, tmp_path):
    text = f'\ndef f(rows: list):\n    """>>> _ = f({example})"""\n    return {body}\n'
    assert {min(depth(rows), 5) for rows in values_of(suite_of(tmp_path, text), "rows")} == depths


def test_json_has_every_kind_of_value(tmp_path):
    text = '''
def f(data):
    """Count the scalars in a JSON value.

    >>> f({"a": [1, 2]})
    2
    """
    if isinstance(data, dict):
        data = list(data.values())
    return sum(map(f, data)) if isinstance(data, list) else 1
'''
    values = values_of(suite_of(tmp_path, text), "data")
    found = [part for value in values for part in parts(value)]
    assert json.loads(json.dumps(values)) == values
    assert set(map(type, found)) == {dict, list, str, int, float, bool, type(None)}
    assert any(type(part) is list and list in map(type, part) for part in found)


def test_two_nested_dicts_overlap_deeply(tmp_path):
    text = '''
def f(old: dict, new: dict):
    """Count the settings that both have, with different values.

    >>> f({"ui": {"size": 1}, "tabs": 4}, {"tabs": 2})
    1
    """
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return int(old != new)
    return sum(f(old[key], new[key]) for key in old if key in new)
'''

    def to_depth(levels):
        def count(old, new, left=levels):
            if not (left and isinstance(old, dict) and isinstance(new, dict)):
                return int(old != new)
            return sum(count(old[key], new[key], left - 1) for key in old if key in new)

        return count

    suite = suite_of(tmp_path, text)
    assert passes(suite, to_depth(99)) and not passes(suite, to_depth(3))


def test_cells_are_those_that_the_task_names_and_students_are_told(tmp_path):
    text = '''
def f(field: list[list[str]]):
    """Each cell is "." for grass, "T" for a tree or "~" for water. Count the trees.

    >>> f([[".", "T"], [".", "."]])
    1
    """
    return sum(cell == "T" for row in field for cell in row)
'''
    suite = suite_of(tmp_path, text)
    assert {cell for field in values_of(suite, "field") for row in field for cell in row} == set(".T~")
    assert "'~'" in suite.exercises[0].notes[0]


def test_commands_in_a_list_keep_to_their_tags(tmp_path):
    text = '''
def f(commands: list[tuple]):
    """The command ("put", n) sets the counter. ("up",) adds 1 to it. ("reset",) makes it 0.

    >>> f([("put", 4), ("up",)])
    5
    """
    counter = 0
    for name, *operands in commands:
        counter = operands[0] if name == "put" else counter + 1 if name == "up" else 0
    return counter
'''
    commands = [command for each in values_of(suite_of(tmp_path, text), "commands") for command in each]
    assert {(command[0], len(command)) for command in commands} == {("put", 2), ("up", 1), ("reset", 1)}


def test_a_path_often_leads_deep_into_the_data(tmp_path):
    text = '''
def f(settings: dict, path: str):
    """Count the steps of the dotted path that can be taken in the nested settings.

    >>> f({"ui": {"font": 9}, "tabs": 4}, "ui.font")
    2
    """
    step, _, rest = path.partition(".")
    return 1 + f(settings[step], rest) if isinstance(settings, dict) and step in settings else 0
'''

    def steps(settings, path):
        return 1 + steps(settings[path[0]], path[1:]) if path and type(settings) is dict and path[0] in settings else 0

    suite = suite_of(tmp_path, text)
    assert passes(suite, lambda settings, path: steps(settings, path.split(".")))
    assert not passes(suite, lambda settings, path: steps(settings, path.split(".")[:3]))


def test_a_maze_has_its_own_cells_one_exit_and_a_start_inside_it(tmp_path):
    text = '''
def f(maze: list[str], start: tuple):
    """The maze has walls "#", floor "." and exactly one "X". Count the rows from `start` down to the "X".

    >>> f(["..#", "#X."], (0, 1))
    1
    """
    return next((at for at, row in enumerate(maze) if "X" in row), 0) - start[0]
'''
    suite = suite_of(tmp_path, text)
    for maze, (row, column) in zip(values_of(suite, "maze"), values_of(suite, "start")):
        assert set("".join(maze)) <= set("#.X") and "".join(maze).count("X") == 1
        assert row in range(len(maze)) and column in range(len(maze[0]))
    assert "`start` is a position in `maze`" in suite.exercises[0].notes[0]


def test_a_field_of_a_class_may_be_a_literal(tmp_path):
    text = """
def f(card: "Card"):
    return card.rank * (card.suit == "red")
from typing import Literal, NamedTuple
class Card(NamedTuple):
    suit: Literal["red", "black"]
    rank: int
"""
    assert {card.suit for card in values_of(suite_of(tmp_path, text), "card")} == {"red", "black"}


def test_a_value_that_may_be_a_list_gets_no_deeper_if_the_solution_does_not_descend(tmp_path):
    text = '''
def f(headers: dict):
    """Count the values. Each header has one, or a nested list of them.

    >>> f({"to": ["al", "bo"], "from": "cy"})
    3
    """
    return sum(len(value) if isinstance(value, list) else 1 for value in headers.values())
'''
    assert max(map(depth, values_of(suite_of(tmp_path, text), "headers"))) == 2


def test_a_list_of_arrays_is_read_beside_other_containers(tmp_path):
    text = '''
def f(layers: list, gains: dict):
    """>>> _ = f([np.ones(2), np.ones(3)], {"all": 2})"""
    return sum(layer.sum() for layer in layers) * sum(gains.values())
import numpy as np
'''
    assert any(len(layers) > 2 for layers in values_of(suite_of(tmp_path, text), "layers"))


@pytest.mark.parametrize(
    ("example", "branches", "lengths"),
    [('("a", [("b", []), ("c", [])])', "node[1]", {2}), ('("a", ("b",), ("c", ("d",)))', "node[1:]", {1, 2, 3})],
)
def test_branches_stay_in_their_own_list_or_after_the_label(example, branches, lengths, tmp_path):
    text = f"\ndef f(node):\n    '''>>> _ = f({example})'''\n    return node[0] + ''.join(map(f, {branches}))\n"
    trees = values_of(suite_of(tmp_path, text), "node")
    assert {min(len(part), 3) for tree in trees for part in parts(tree) if type(part) is tuple} == lengths
    assert max(map(depth, trees)) >= 5


@pytest.mark.parametrize(
    ("task", "example", "body", "is_fixed"),
    [
        ("Add the lengths.", "[[1, 3], [2, 6]]", "sum(end - start for start, end in rows)", True),
        ("Skip the header.", '[["name", "age"], ["al", 3]]', "[row[-1] * 2 for row in rows[1:]]", True),
        ("Find (row, column) of the grid's last cell.", "[[1, 3], [2, 6]]", "len(rows), len(rows[-1])", False),
    ],
)
def test_rows_keep_their_length_if_they_are_records_and_not_of_a_grid(task, example, body, is_fixed, tmp_path):
    text = f"\ndef f(rows: list):\n    '''{task}\n\n    >>> _ = f({example})\n    '''\n    return {body}\n"
    suite = suite_of(tmp_path, text)
    assert ({len(row) for rows in values_of(suite, "rows") for row in rows} == {2}) == is_fixed
    assert ("an integer)" in suite.exercises[0].notes[0]) == is_fixed


def test_lists_that_hold_nothing_but_lists_get_no_leaves(tmp_path):
    text = '''
def f(nest: list):
    """Give the height.

    >>> f([[], [[]]])
    3
    """
    return 1 + max(map(f, nest)) if nest else 1
'''
    nests = values_of(suite_of(tmp_path, text), "nest")
    assert {type(part) for nest in nests for part in parts(nest)} == {list}
    assert max(map(depth, nests)) > 5
