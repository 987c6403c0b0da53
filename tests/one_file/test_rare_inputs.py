"""Inputs that luck seldom gives are reached, and those that only some tasks mean come only under those tasks."""

import re

import numpy as np
import pytest

from bellmark.authoring.known import result_for
from one_file.test_generated_cases import arguments, passes, suite_of
from one_file.test_promises import suite_for


def notes_of(suite):
    return " ".join(suite.exercises[0].notes)


@pytest.mark.parametrize(
    ("signature", "example", "condition", "is_large"),
    [
        ("a: np.ndarray", "np.array([[0, 3]])", "np.isin(a, [0, 1, 2, 3]).all()", lambda a: len(set(a.flat)) == 4),
        (
            "a: dict[str, list[str]]",
            "{'x': ['y'], 'y': ['x']}",
            "all(y != x and x in a.get(y, ()) for x in a for y in a[x])",
            lambda a: sum(map(bool, a.values())) >= 5,
        ),
        ("a: list[tuple[int, int]]", "[(41, 44)]", "all(40 <= x < y <= 90 for x, y in a)", lambda a: len(set(a)) >= 6),
    ],
)
def test_large_inputs_meet_a_condition_on_every_item(signature, example, condition, is_large, tmp_path):
    suite = suite_for(tmp_path, signature, "Describe it.", example, keywords=f"requires=lambda a: {condition}")
    values = [args["a"] for args in arguments(suite)]
    assert all(eval(condition, {"np": np, "a": value}) for value in values)
    assert sum(map(is_large, values)) >= 20


HALVES = '''
@exercise
def f(a: np.ndarray):
    """{task}

    >>> f(np.array([1.0, 3.0])).tolist()
    [0.5, 1.5]
    """
    halves = {start}
    halves[:] = a / 2
    return halves
'''


def halves_in_the_same_dtype(a):
    return (a / 2).astype(a.dtype)


@pytest.mark.parametrize(
    ("task", "start", "has_integers"),
    [
        ("Halve each entry.", "a.astype(float)", True),
        ("Halve each entry, and return a float array.", "np.empty(len(a))", True),
        ("Halve each entry.", "np.empty(len(a))", False),
        ("`a` is an array of floats. Halve each entry.", "a.astype(float)", False),
    ],
)
def test_arrays_have_integers_only_if_the_task_or_the_solution_suggests_it(task, start, has_integers, tmp_path):
    suite = suite_of(tmp_path, HALVES.format(task=task, start=start))
    assert passes(suite, lambda a: a * 0.5)
    assert passes(suite, halves_in_the_same_dtype) != has_integers
    assert ("`a` may have an integer dtype" in notes_of(suite)) == has_integers


@pytest.mark.parametrize(("task", "has_floats"), [("Give floats.", True), ("`a` has counts. Give floats.", False)])
def test_an_example_with_integers_limits_an_array_only_if_the_task_suggests_it(task, has_floats, tmp_path):
    suite = suite_for(tmp_path, "a: np.ndarray", task, "np.array([4, 7])")
    assert any(args["a"].dtype == float for args in arguments(suite)) == has_floats


def test_nan_marks_a_missing_value_in_inputs_and_answers_if_the_task_says_so(tmp_path):
    text = '''
@exercise
def f(a: np.ndarray):
    """Double each reading. A missing one is NaN, and stays so.

    >>> f(np.array([1.0, np.nan])).tolist()
    [2.0, nan]
    """
    return 2 * a
'''
    suite = suite_of(tmp_path, text)
    assert passes(suite, lambda a: a + a)
    assert not passes(suite, lambda a: np.full(len(a), np.nan))
    result = result_for(suite, lambda a: np.nan_to_num(2 * a))
    assert result.status == "failed" and "from math import nan" in result.feedback


def test_a_band_of_a_tariff_is_no_limit_on_the_input(tmp_path):
    task = "Water costs 2 a litre, and 5 on the use between 20 and 50."
    suite = suite_for(tmp_path, "use: int", task, "30", body="rate = 5 if 20 <= use <= 50 else 2")
    assert {19, 51} <= {args["use"] for args in arguments(suite)}


def test_rows_of_two_columns_keep_the_order_that_the_task_states(tmp_path):
    suite = suite_for(tmp_path, "a: np.ndarray", "`a` has two columns (start < end).", "np.array([[1, 4], [2, 3]])")
    assert all(start < end for args in arguments(suite) for start, end in args["a"])


def test_a_solution_that_truncates_integers_gets_no_case_that_shows_it(tmp_path):
    assert passes(suite_of(tmp_path, HALVES.format(task="Return a float array.", start="a.copy()")), lambda a: a * 0.5)


def test_an_axis_is_as_long_as_a_block_that_the_solution_cuts(tmp_path):
    suite = suite_for(tmp_path, "a: np.ndarray", "Count the crates.", "np.array([[1, 2]])", body="a[:, ::12]")
    assert {12, 13} <= {size for args in arguments(suite) for size in args["a"].shape}


def test_a_least_shape_is_not_the_only_shape(tmp_path):
    suite = suite_for(tmp_path, "a: np.ndarray", "`a` is a tray of at least 2 by 2.", "np.eye(2)")
    assert len({args["a"].shape for args in arguments(suite)}) > 10


@pytest.mark.parametrize(
    ("task", "has_long_list", "has_large_number"),
    [
        ("Total a till roll, which may have hundreds of lines.", True, False),
        ("Write the tip with a thousands separator.", False, True),
        ("Total a till roll.", False, False),
    ],
)
def test_inputs_are_very_large_only_if_the_task_says_so(task, has_long_list, has_large_number, tmp_path):
    text = f'@exercise\ndef f(roll: list[int], tip: int):\n    """{task}"""\n    return sum(roll) + tip\n'
    cases = arguments(suite_of(tmp_path, text))
    assert any(len(args["roll"]) > 500 for args in cases) == has_long_list
    assert any(abs(args["tip"]) > 10**7 for args in cases) == has_large_number


def test_a_list_holds_what_the_solution_computes_and_looks_for(tmp_path):
    text = """
@exercise
def f(seat: int, taken: list[int]):
    while 37 * seat + 1000 in taken:
        seat += 1
    return seat
"""
    assert not passes(suite_of(tmp_path, text), lambda seat, taken: seat + (37 * seat + 1000 in taken))


@pytest.mark.parametrize(
    ("task", "counts"),
    [
        ("Give the number nearest to 0.", False),
        ("Give the number nearest to 0. In a tie, take the earlier.", True),
        ("Give the number nearest to 0.\n\n    >>> f([2, -2])\n    2\n    ", True),
    ],
)
def test_a_tie_counts_only_if_the_task_settles_it(task, counts, tmp_path):
    suite = suite_of(tmp_path, f'@exercise\ndef f(xs: list[int]):\n    """{task}"""\n    return min(xs, key=abs)\n')
    assert passes(suite, lambda xs: sorted(xs, key=abs)[0])
    assert passes(suite, lambda xs: min(reversed(xs), key=abs)) != counts


def test_nested_data_has_the_types_that_a_rule_for_anything_else_names(tmp_path):
    text = '''
@exercise
def f(items: list):
    """Count the items of nested lists. Anything else, such as a tuple, is one item.

    >>> f([1, [2, [3]]])
    3
    """
    return sum(f(item) if isinstance(item, list) else 1 for item in items)
'''

    def opens_tuples(items):
        return sum(opens_tuples(item) if isinstance(item, list | tuple) else 1 for item in items)

    assert not passes(suite_of(tmp_path, text), opens_tuples)


def test_a_graph_takes_shapes_that_random_links_seldom_make(tmp_path):
    task = "Tour an undirected graph."
    suite = suite_for(tmp_path, "g: dict[str, list[str]]", task, "{'a': ['b'], 'b': ['a']}")
    degrees = [sorted(len(others) for others in args["g"].values() if others) for args in arguments(suite)]
    ring, three_triangles = [2] * 7, [2, 2, 2, 2, 2, 4, 4]
    assert ring in degrees and three_triangles in degrees


def test_an_array_has_entries_on_each_side_of_a_threshold_and_on_it(tmp_path):
    suite = suite_for(tmp_path, "a: np.ndarray", "Find the hot days.", "np.array([20, 40])", body="hot = a > 37")
    assert any(set(args["a"]) == {37, 38} for args in arguments(suite))


def test_each_option_that_the_solution_lists_is_met(tmp_path):
    text = """
@exercise
def f(codes: list[int]):
    return [code in (204, 301, 307, 418, 451, 503) for code in codes]
"""
    suite = suite_of(tmp_path, text)
    listed = {204, 301, 307, 418, 451, 503}
    for forgotten in listed:
        assert not passes(suite, lambda codes, kept=listed - {forgotten}: [code in kept for code in codes])


@pytest.mark.parametrize(
    ("example", "pattern", "doubled"),
    [
        (r"'ab^$cd ef'", r"[a-z ^$]*", r"\^\^\$"),
        ("'Oak Elm Fir'", r"[A-Z][a-z]{2,6}( [A-Z][a-z]{2,6})+", r"\b(\w+) \1\b"),
    ],
)
def test_a_sign_or_a_word_comes_twice_running(example, pattern, doubled, tmp_path):
    suite = suite_for(
        tmp_path, "s: str", "Read it.", example, keywords=f"requires=lambda s: re.fullmatch({pattern!r}, s)"
    )
    assert sum(bool(re.search(doubled, args["s"])) for args in arguments(suite)) >= 6


def test_a_total_meets_the_unit_that_it_is_divided_by(tmp_path):
    text = """
@exercise
def f(laps: list[Annotated[int, Ge(0)]]):
    return divmod(sum(laps) + 211, 480)
"""
    assert {479, 480, 481} <= {sum(args["laps"]) + 211 for args in arguments(suite_of(tmp_path, text))}


def test_rows_of_numbers_are_met_whose_later_places_and_texts_are_in_the_other_order(tmp_path):
    text = '''
@exercise(requires=lambda a, b: all(re.fullmatch(r"[1-9][0-9]?(-[1-9][0-9]?){3}", each) for each in (a, b)))
def f(a: str, b: str):
    """Say whether a shelf is further along the same aisle of the same floor.

    >>> f("1-2-4-4", "1-2-3-4")
    True
    """
    first, second = [int(part) for part in a.split("-")], [int(part) for part in b.split("-")]
    return first[:2] == second[:2] and first > second
'''

    cases = arguments(suite_of(tmp_path, text))
    pairs = [[[int(part) for part in args[name].split("-")] for name in "ab"] for args in cases]
    telling = [(a, b) for a, b in pairs if a[:2] == b[:2] and (a[2] - b[2]) * (a[3] - b[3]) < 0]
    assert len({(a > b, str(a[2]) > str(b[2])) for a, b in telling}) == 4


def test_arrays_keep_the_unsigned_dtype_of_their_example(tmp_path):
    suite = suite_for(tmp_path, "a: np.ndarray", "Describe it.", "np.array([[0, 250]], dtype=np.uint8)")
    assert {args["a"].dtype for args in arguments(suite)} == {np.dtype(np.uint8)}


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "uint64"])
def test_an_example_may_fill_its_unsigned_dtype(dtype, tmp_path):
    example = f"np.array([[0, {np.iinfo(dtype).max}]], dtype=np.{dtype})"
    suite = suite_for(tmp_path, "a: np.ndarray", "Describe it.", example)
    assert {args["a"].dtype for args in arguments(suite)} == {np.dtype(dtype)}


def test_a_square_may_have_the_same_items_in_every_row_and_column(tmp_path):
    suite = suite_for(tmp_path, "t: list[list[int]]", "Describe a square grid. `t` is square.", "[[1, 2], [3, 4]]")
    squares = [args["t"] for args in arguments(suite) if len(set(args["t"][0])) > 2]
    assert any(all(set(line) == set(t[0]) for line in [*t, *zip(*t)]) for t in squares)


PAIR = '''
@exercise
def f(prices: list[int], budget: int) -> {hint}:
    """Return the positions of two prices that add up to the budget, the lower position first. {promise}

    >>> f([4, 9, 6, 1], 15)
    (1, 2)
    """
    for second in range(len(prices)):
        if budget - prices[second] in prices[:second]:
            return prices.index(budget - prices[second]), second
    {ending}
'''


def pairs_in(prices, budget):
    return [(i, j) for j in range(len(prices)) for i in range(j) if prices[i] + prices[j] == budget]


@pytest.mark.parametrize(
    ("hint", "promise", "has_unsolved"),
    [("tuple[int, int]", "", False), ("tuple[int, int] | None", "", True), ("tuple", "Else give None.", True)],
)
def test_an_answer_is_none_only_if_students_are_told(hint, promise, has_unsolved, tmp_path):
    suite = suite_of(tmp_path, PAIR.format(hint=hint, promise=promise, ending=""))
    assert any(not pairs_in(**args) for args in arguments(suite)) == has_unsolved
    assert ("Every case has an answer" in notes_of(suite)) != has_unsolved


@pytest.mark.parametrize("ending", ["", "return ()", "raise ValueError"])
@pytest.mark.parametrize("promise", ["There is exactly one such pair.", "You may assume that only one answer exists."])
def test_a_promise_of_one_solution_is_kept(promise, ending, tmp_path):
    cases = arguments(suite_of(tmp_path, PAIR.format(hint="tuple", promise=promise, ending=ending)))
    assert {len(pairs_in(**args)) for args in cases} == {1}
    assert sum(len(args["prices"]) > 4 for args in cases) > 20


def test_a_task_with_one_solution_may_also_allow_none(tmp_path):
    promise = "There is only one such pair. If there is no pair, return None."
    cases = arguments(suite_of(tmp_path, PAIR.format(hint="tuple", promise=promise, ending="")))
    assert {len(pairs_in(**args)) for args in cases} == {0, 1}


BRACKETS = '''
@exercise
def f(code: str) -> bool:
    """Say whether the brackets are matched and nested. Ignore all other characters.

    >>> f("g(a[1], {b})"), f("(a + b]")
    (True, False)
    """
    awaited = []
    for character in code:
        if character in "([{":
            awaited.append(")]}"["([{".index(character)])
        elif character in ")]}" and (not awaited or awaited.pop() != character):
            return False
    return not awaited
'''


def balances_each_kind_alone(code):
    for opener, closer in "()", "[]", "{}":
        depths = np.cumsum([0] + [(each == opener) - (each == closer) for each in code])
        if depths.min() < 0 or depths[-1]:
            return False
    return True


def test_brackets_may_cross(tmp_path):
    assert not passes(suite_of(tmp_path, BRACKETS), balances_each_kind_alone)


@pytest.mark.parametrize(("rule", "has_blank_columns"), [("", False), ("A column of only NaN gives NaN.", True)])
def test_a_column_is_all_nan_only_if_the_task_says_what_comes_of_it(rule, has_blank_columns, tmp_path):
    text = f'''
@exercise
def f(a: np.ndarray):
    """Give the mean of each column, leaving out each NaN. {rule}

    >>> f(np.array([[1.0, np.nan], [3.0, 4.0]])).tolist()
    [2.0, 4.0]
    """
    return np.nanmean(a, axis=0)
'''
    cases = arguments(suite_of(tmp_path, text))
    assert any(np.isnan(args["a"]).all(axis=0).any() for args in cases) == has_blank_columns


def test_a_large_threshold_that_the_task_states_is_passed(tmp_path):
    suite = suite_for(tmp_path, "price: float", "Duty doubles from 900,000 on.", body="duty = [900000].count(price)")
    assert any(args["price"] > 900000 for args in arguments(suite))
