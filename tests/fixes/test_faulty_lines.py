"""The faulty line is found by fixing it, and what students and staff are told of that."""

import json
import sys

import pexpect
import pytest

from support import bellmark, check, write

PLUGIN = {
    "plugin/tasks.py": '''
def place(x, items):
    """Return the first position in the sorted list whose item is at least x, or its length."""
    raise NotImplementedError
''',
    "plugin/solutions.py": """
def place(x, items):
    import bisect
    return bisect.bisect_left(items, x)
""",
    "plugin/plugin.py": """
import bellmark
from . import solutions, tasks

grader = bellmark.Grader("place", forbid=["sorted"])

@grader.cases("lists")
def lists(rng):
    for size in 0, 1, 2, 3, 5:
        items = sorted(rng.integers(0, 9, size).tolist())
        for x in -1, 20, *items:
            yield bellmark.call(x, items)

@bellmark.hookimpl
def bellmark_exercises(): return bellmark.defined_in(tasks)
@bellmark.hookimpl
def bellmark_solutions(): return bellmark.defined_in(solutions)
@bellmark.hookimpl
def bellmark_graders(): return [grader]
""",
}
RIGHT = """def place(x, items):
    for i in range(len(items)):
        if x <= items[i]:
            return i
    return len(items)
"""
STRICT = RIGHT.replace("<=", "<")
WHILE = "def place(x, items):\n    i = 0\n    while i < len(items) and items[i] < x:\n        {}\n    return i\n"
WORK = {
    "right": {"tasks.py": RIGHT},
    "strict": {"tasks.py": STRICT},
    "renamed": {"tasks.py": STRICT.replace("items", "values").replace("\n", "\r\n").rstrip()},
    "two": {"tasks.py": STRICT.replace("return len(items)", "return len(items) - 1")},
    "indented": {"tasks.py": RIGHT.replace("    return len", "        return len")},
    "helper": {
        "tasks.py": "from tools import reaches\n\n" + RIGHT.replace("x <= items[i]", "reaches(items[i], x)"),
        "tools.py": "# Café\ndef reaches(é, x):\n    return é > x\n",
    },
    "hang": {"tasks.py": WHILE.format("try: i += 0\n        except: pass")},
    "unspaced": {"tasks.py": "def place(x, items):\n    return len([i for i in items if i !=range(x, 99)])\n"},
    "borrowed": {"tasks.py": "import bisect\ndef place(x, items):\n    return bisect.bisect_right(items, x)\n"},
    "hopeless": {"tasks.py": "def place(x, items):\n    word = str(x) + 'z'\n    return word\n"},
    "forbidden": {"tasks.py": "def place(x, items):\n    return sorted(items + [x]).index(x) + 1\n"},
    "empty": {"tasks.py": "def place(x, items):\n    return\n"},
    "sort": {"tasks.py": "def place(x, items):\n    return list(items).reverse()\n"},
    "changes": {"tasks.py": STRICT.replace("    for", "    items.append(99)\n    for")},
    "first": {"tasks.py": "def place(x, items):\n    return int(items[0] > 99)\n"},
}
YAML = "plugins: [plugin]\nlimits: {seconds: 0.3}\nexercises: [place]\n"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    files = {f"class/{student}/{name}": text for student, work in WORK.items() for name, text in work.items()}
    settings = {f"{reveal}.yaml": f"{YAML}reveal: {reveal}\n" for reveal in ("fix", "nothing")}
    return write(tmp_path_factory.mktemp("fixes"), PLUGIN | files | settings | {"line.yaml": YAML})


def grade(home, source, out, *options, assignment="line.yaml"):
    done = bellmark("grade", source, "--assignment", assignment, "--out", out, "--seed", 1, *options, cwd=home, code=0)
    assert "Traceback" not in done.stderr
    return {path.stem: json.loads(path.read_text())["exercises"][0] for path in (home / out / "results").iterdir()}


@pytest.fixture(scope="module")
def runs(home):
    """The results with marks only, and after the run that fills in the lines."""
    return grade(home, "class", "marks", "--marks-only"), grade(home, "class", "marks")


@pytest.mark.parametrize(
    ("student", "file", "line", "question"),
    [
        ("strict", "tasks.py", 3, "    if x < items[i]:\n       ^^^^^^^^^^^^\nWhat should happen when the two sides are equal?"),
        ("indented", "tasks.py", 5, "indentation"),
        ("helper", "tools.py", 3, "    return é > x\n           ^^^^^\n"),
        ("hang", "tasks.py", 4, "It keeps going round the loop at tasks.py:3"),
        ("unspaced", "tasks.py", 2, " ^^\nIs this the comparison that you mean?"),
        ("borrowed", "tasks.py", 3, "bisect_right"),
    ],
)  # fmt: skip
def test_the_student_gets_the_line_and_a_question(runs, student, file, line, question):
    result = runs[1][student]
    assert (result["located"], result["file"], result["line"]) == (True, file, line)
    assert question in result["feedback"]


def test_two_faults_are_both_shown(runs):
    feedback = runs[1]["two"]["feedback"]
    assert "tasks.py:3:" in feedback and "tasks.py:5:" in feedback and "off by one" in feedback


def test_no_mark_depends_on_the_search(runs):
    before, after = runs
    assert not any(result["located"] for result in before.values())
    for student, result in before.items():
        assert (result["status"], result["score"]) == (after[student]["status"], after[student]["score"])
        assert after[student]["feedback"].startswith(result["feedback"])


def test_a_further_run_adds_nothing(home, runs):
    assert grade(home, "class", "marks") == runs[1]


def test_students_get_no_fix_and_nothing_of_the_reference(home, runs):
    text = "".join(path.read_text() for path in (home / "marks/results").iterdir())
    assert "x <= items" not in json.dumps(runs[1]["strict"])
    assert "bisect_left" not in text and '"fix"' not in text


def test_with_no_fix_the_variables_are_shown(runs):
    result = runs[1]["hopeless"]
    assert not result["located"]
    assert "Your variables, as that call ran:\n    tasks.py:2  word = '" in result["feedback"]


def test_exported_fixes_pass_under_another_seed(home, runs):
    bellmark("export", "marks", "--format", "fixes", "--to", "fixed", cwd=home, code=0)
    fixed = {folder.name for folder in (home / "fixed").iterdir()}
    assert fixed == {student for student, result in runs[1].items() if result["located"]}
    assert "forbidden" not in fixed
    assert (home / "fixed/strict/tasks.py").read_text() == RIGHT
    assert {result["status"] for result in grade(home, "fixed", "again", "--seed", 2).values()} == {"passed"}


def test_the_same_fix_has_one_key_whatever_the_names(home, runs):
    from bellmark.gradebook.store import reading

    with reading(home / "marks") as book:
        strict, renamed, other = (book.marks(each).latest["place"].fix for each in ("strict", "renamed", "indented"))
    assert strict.key == renamed.key != other.key
    assert "-        if x < items[i]:\n+        if x <= items[i]:\n" in strict.diff


def test_an_assignment_may_show_a_fix_but_never_a_borrowed_one(home):
    write(home, {f"few/{each}/tasks.py": WORK[each]["tasks.py"] for each in ("strict", "borrowed")})
    results = grade(home, "few", "shown", assignment="fix.yaml")
    assert "+        if x <= items[i]:" in results["strict"]["feedback"]
    assert results["borrowed"]["located"] and "bisect_left" not in results["borrowed"]["feedback"]


def test_an_assignment_may_keep_the_line_for_staff(home):
    write(home, {"one/strict/tasks.py": STRICT})
    result = grade(home, "one", "kept", assignment="nothing.yaml")["strict"]
    assert not result["located"] and "^^^" not in result["feedback"]
    assert "1 student" in bellmark("export", "kept", "--format", "fixes", "--to", "kept-fixes", cwd=home).stdout


@pytest.mark.fast
def test_check_gives_the_verdict_and_then_the_line(home):
    text = bellmark("check", "class/strict", "--assignment", "line.yaml", cwd=home, code=1).stdout
    assert text.index("place: failed") < text.index("Got:") < text.index("tasks.py:3 would") < text.index("Next:")
    assert check("class/strict", "--assignment", "line.yaml", cwd=home)["place"]["line"] == 3


def test_github_annotates_the_same_line(home):
    environment = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(home)}
    text = bellmark("check", "class/strict", "--assignment", "line.yaml", cwd=home, env=environment).stdout
    assert "file=class/strict/tasks.py,line=3::" in text


def test_watch_shows_the_line_of_each_save(home):
    write(home, {"watched/tasks.py": STRICT})
    command = ["-m", "bellmark", "check", "watched", "--assignment", "line.yaml", "--watch"]
    with pexpect.spawn(sys.executable, command, cwd=home, encoding="utf-8", timeout=60, dimensions=(50, 100)) as screen:
        screen.expect("tasks.py:3 would")
        write(home, {"watched/tasks.py": WORK["indented"]["tasks.py"]})
        screen.expect("tasks.py:5 would")
        write(home, {"watched/tasks.py": RIGHT})
        screen.expect("Every public case passes")


def test_random_code_is_located(tmp_path):
    code = """def epsilon_greedy(q, state, epsilon, rng):
    best = int(q[state].argmax())
    if rng.random() < epsilon:
        return int(rng.integers(q.shape[0]))
    return best
"""
    work = write(tmp_path, {"q_learning.py": code})
    result = check(work, "--assignment", "q_learning", "--only", "epsilon_greedy")["epsilon_greedy"]
    assert (result["located"], result["line"]) == (True, 4)


def test_an_empty_body_is_not_started(runs):
    assert runs[1]["empty"]["status"] == "not_started"


def test_one_who_returns_none_is_not_told_to_use_return(runs):
    assert runs[0]["sort"]["mistake"] == "returns-none"


def test_a_changed_argument_does_not_hide_wrong_values(runs):
    result = runs[0]["changes"]
    assert result["mistake"] is None
    assert "is right" not in result["feedback"] and "Your code changed `items`" in result["feedback"]


def test_the_example_is_an_ordinary_case(runs):
    assert "items=[]" not in runs[0]["first"]["feedback"]


def test_test_files_locate_a_fault_too(tmp_path):
    tests = "from tasks import place\n\ndef test_equal():\n    assert place(2, [1, 2, 3]) == 1\n\ndef test_past():\n    assert place(9, [1]) == 1\n"
    settings = "exercises:\n  place:\n    tests: [tests/place_test.py]\n    solution: solution\n    starter: starter\n"
    files = {"tests/place_test.py": tests, "solution/tasks.py": RIGHT, "starter/tasks.py": PLUGIN["plugin/tasks.py"]}
    write(tmp_path, files | {"tests.yaml": settings, "class/strict/tasks.py": STRICT})
    result = grade(tmp_path, "class", "marks", assignment="tests.yaml")["strict"]
    assert (result["located"], result["line"]) == (True, 3)
    assert "would make it pass every public test" in result["feedback"]


def test_a_result_that_shares_its_argument_is_located(tmp_path):
    grow = "def grow(items: list[int]) -> list[int]:\n    if not items:\n        return {}\n    return items + [0]\n"
    solution = "from bellmark import exercise\n\n@exercise(fresh=True)\n" + grow.format("[]")
    write(tmp_path, {"hw.py": solution, "class/shares/hw.py": grow.format("items")})
    result = grade(tmp_path, "class", "marks", assignment="hw.py")["shares"]
    assert (result["status"], result["located"]) == ("failed", True)
