"""Feedback shows an example that teaches, stays short, and points only where the fault is."""

import json
import re

import numpy as np
import pytest

from bellmark.judges.draws import Draws, Unlikely, examine
from support import bellmark, check, q_learning_file, write

PLUGIN = {
    "plugin/tasks.py": '''
def tallest(people):
    """Return the (name, height) pair with the greatest height. Raise ValueError if there is none."""
    raise NotImplementedError

class Tally:
    """`add` adds a number to the total, and returns the total."""
    def add(self, number):
        raise NotImplementedError
''',
    "plugin/solutions.py": """
def tallest(people):
    return max(people, key=lambda person: person[1])

class Tally:
    total = 0
    def add(self, number):
        self.total += number
        return self.total
""",
    "plugin/plugin.py": """
import bellmark
from . import solutions, tasks

tallest, tally = bellmark.Grader("tallest", raises=[ValueError]), bellmark.Grader("Tally")

@tallest.cases("people")
def people(rng):
    yield bellmark.call([])
    for size in 2, 2, 3, 3, 4, 4, 5, 5, 6, 6:
        yield bellmark.call([(f"p{n}", int(height)) for n, height in enumerate(rng.permutation(50)[:size])])

@tally.cases("long")
def long(rng):
    call = bellmark.call()
    for number in rng.integers(1, 9, 80).tolist():
        call = call.then("add", number)
    yield call

@bellmark.hookimpl
def bellmark_exercises(): return bellmark.defined_in(tasks)
@bellmark.hookimpl
def bellmark_solutions(): return bellmark.defined_in(solutions)
@bellmark.hookimpl
def bellmark_graders(): return [tallest, tally]
""",
    "both.yaml": "plugins: [plugin]\nexercises: [tallest, Tally]\n",
}
RIGHT = """def tallest(people):
    if not people:
        raise ValueError
    best = people[0]
    for person in people:
        if person[1] > best[1]:
            best = person
    return best
"""
KEEPS_HEIGHT = RIGHT.replace("people[0]", "people[0][1]").replace("best[1]", "best").replace("= person", "= person[1]")
WORK = {
    "height": KEEPS_HEIGHT,
    "one-line": RIGHT.replace("person[1] > best[1]", "person[1] < best"),
    "unbound": RIGHT.replace("    best = people[0]\n", ""),
    "never-raises": "def tallest(people):\n    return people[0] if people else None\n",
    "changes-later": "def tallest(people):\n    if len(people) > 4:\n        people.clear()\n    return 'nobody'\n",
    "ends-early": "class Tally:\n    def add(self, number):\n        return 'none'\n",
    "lost": "class Tally:\n    def add(self, number):\n        raise KeyError\n",
    "pass": "def tallest(people):\n    pass\n",
    "not-callable": "def tallest(people):\n    return people()\n",
    "not-callable-too": "def tallest(people):\n    others = people\n    return others()\n",
    "bad-sum": "def tallest(people):\n    return people + 1\n",
    "forgets": """class Tally:
    calls = total = 0
    def add(self, number):
        self.calls += 1
        self.total += number
        return self.total if self.calls < 70 else 0
""",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    files = {f"class/{student}/tasks.py": text for student, text in WORK.items()}
    home = write(tmp_path_factory.mktemp("explanations"), PLUGIN | files)
    bellmark("grade", "class", "--assignment", "both.yaml", "--out", "marks", "--seed", 1, cwd=home, code=0)
    students = {path.stem: json.loads(path.read_text())["exercises"] for path in (home / "marks/results").iterdir()}
    return {student: tally if "Tally" in WORK[student] else tallest for student, (tallest, tally) in students.items()}


def test_one_mistake_on_three_lines_gets_one_question(results):
    result = results["height"]
    assert (result["located"], result["line"]) == (True, 4)
    assert "Should `best` hold a whole item, or one part of it?" in result["feedback"]


def test_two_edits_of_one_line_point_at_no_other(results):
    _, _, pointers = results["one-line"]["feedback"].partition("would make it pass")
    assert results["one-line"]["line"] == 6
    assert set(re.findall(r"tasks\.py:(\d+)", pointers)) <= {"6"}


def test_a_variable_with_no_value_yet_is_named(results):
    assert "`best` can have no value yet when this runs." in results["unbound"]["feedback"]


def test_the_example_is_not_the_one_case_that_must_raise(results):
    feedback = results["never-raises"]["feedback"]
    assert "tallest(people=[('p0'" in feedback and "people=[])" not in feedback


def test_a_change_of_an_argument_is_not_blamed_on_a_call_that_made_none(results):
    assert "In another case, your code changed `people`." in results["changes-later"]["feedback"]


def test_with_no_fix_the_line_that_returned_is_named(results):
    assert results["ends-early"]["feedback"].endswith("The last line to run was tasks.py:3.")
    assert "The last line" not in results["lost"]["feedback"]


def test_a_body_of_only_pass_is_not_started(results):
    assert results["pass"]["status"] == "not_started"


def test_crashes_are_alike_only_if_their_messages_are(results):
    first, second, other = (results[each]["behaviour"] for each in ("not-callable", "not-callable-too", "bad-sum"))
    assert first == second != other


def test_no_pattern_is_named_that_every_ordinary_case_has(results):
    assert not any("is not empty" in result["feedback"] for result in results.values())


def test_a_long_sequence_of_methods_is_cut_and_has_a_line_for_each(results):
    lines = results["forgets"]["feedback"].split("\n")
    assert len([line for line in lines if line.strip().startswith("it.add(")]) == 20
    assert "    # ... 50 more steps ..." in lines


@pytest.mark.parametrize(("error", "most_digits"), [("1 / 3", 6), ("1e-5 / 3", 9)])
def test_numbers_have_only_the_digits_that_tell_them_apart(tmp_path, error, most_digits):
    body = f"    return (1 - alpha) * q[state, action] + alpha * (reward + gamma * max(q[next_state]) * (not done)) + {error}\n"
    work = write(tmp_path, {"q_learning.py": q_learning_file(body)})
    feedback = check(work, "--only", "q_update")["q_update"]["feedback"]
    expected, got = (re.search(rf"{word}: +(\S+)", feedback)[1] for word in ("Expected", "Got"))
    assert expected != got
    assert len(got.strip("-0.").replace(".", "")) <= most_digits


def test_a_rare_draw_lists_only_the_values_that_the_variable_has():
    table = np.array([[0.5, 0.5 - 1e-9, 1e-9, 0.0]])
    with pytest.raises(Unlikely, match=r"are \{0: 0\.5, 1: 0\.5, 2: 1e-09\}"):
        examine([Draws(table, [0] * 20, [2] * 20)], level=1e-6)
