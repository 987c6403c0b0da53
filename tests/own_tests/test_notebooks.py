"""nbgrader's source notebooks and otter's master notebooks, as they stand."""

import json
import re
import subprocess
import sys

import pytest

from support import bellmark, write


def cell(source, kind="code", output=None, **nbgrader):
    outputs = [{"output_type": "execute_result", "data": {"text/plain": [output]}}] if output else []
    return {
        "cell_type": kind,
        "source": source,
        "metadata": {"nbgrader": nbgrader} if nbgrader else {},
        "outputs": outputs,
    }


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def solved(code, indent=""):
    return f"{indent}### BEGIN SOLUTION\n{indent}{code}\n{indent}### END SOLUTION"


NBGRADER = notebook(
    cell("Look: ![](picture.png)", "markdown"),
    cell("import numpy as np\nfrom nose.tools import assert_equal\nSLACK = 0.01\nWANTED = [27]\ndef near(a, b): return abs(a - b) < SLACK", grade_id="setup", locked=True),
    cell("def cube(x):\n" + solved("return x * x * x", "    "), grade_id="cube", solution=True),
    cell("assert_equal(cube(2), 8)\n### BEGIN HIDDEN TESTS\nassert near(cube(31), 29791)\n### END HIDDEN TESTS", output="'SHOWN'", grade_id="cubes", grade=True, points=2),
    cell(solved("x = cube(3)"), output="27", grade_id="first", solution=True),
    cell("np.testing.assert_allclose([x], WANTED)", grade_id="x_first", grade=True, points=1),
    cell("def twice():\n" + solved("return 2 * cube(1)", "    ") + "\nx = 5", grade_id="second", solution=True),
    cell("assert 'x' in globals() and x == 5\nkept = cube\ncube = lambda n: 10\ntry:\n    assert twice() == 20\nfinally:\n    cube = kept", grade_id="x_second", grade=True, points=1),
    cell("Because of symmetry.", "markdown", grade_id="why", grade=True, solution=True, points=3),
)  # fmt: skip
OTTER = notebook(
    cell("# ASSIGNMENT CONFIG\ngenerate:\n  seed: 7", "raw"),
    cell("import numpy as np\n%load_ext autoreload"),
    cell("# BEGIN QUESTION\nname: q1\npoints: 3", "raw"),
    cell("Draw, and halve.", "markdown"),
    cell("# BEGIN SOLUTION", "raw"),
    cell("np.random.seed(7) # SEED\ndraw = np.random.randint(1000) # SOLUTION\ndef half(x):\n    return x * 0.5 # SOLUTION", output="'SHOWN'"),
    cell("# END SOLUTION", "raw"),
    cell("# BEGIN TESTS", "raw"),
    cell("np.isclose(half(4), 2)", output="True"),
    cell("draw", output="175"),
    cell("# HIDDEN\nhalf(29791) == 14895.5"),
    cell("# END TESTS", "raw"),
    cell("# END QUESTION", "raw"),
    cell("```otter\n# BEGIN QUESTION\nname: q2\nmanual: true\npoints: 2\n```\nWhy?", "markdown"),
    cell("# BEGIN SOLUTION", "raw"),
    cell("Because of symmetry.", "markdown"),
    cell("# END SOLUTION", "raw"),
    cell("# END QUESTION", "raw"),
)  # fmt: skip
SECRETS = b"29791", b"x * x * x", b"x * 0.5", b"SHOWN", b"Because of symmetry"


def handed_out(folder, text):
    source = (
        write(folder / "source", {"ps.ipynb": text, "picture.png": b"\x89PNG", "notes.txt": "private"}) / "ps.ipynb"
    )
    bellmark("handout", folder / "out", "--assignment", source, code=0)
    for path in (folder / "out/ps.ipynb", folder / "out/.bellmark/suite.msgpack"):
        # The checker that the notebook carries is in base64, which could spell a short secret by chance.
        content = re.sub(rb"bellmark-kit:[\w+/=]+", b"", path.read_bytes())
        assert not [secret for secret in SECRETS if secret in content], path
    return source, json.loads((folder / "out/ps.ipynb").read_text())["cells"]


def edited(cells, **sources):
    """Give the notebook with other code in the cells at the positions `_0`, `_1` and so on. None deletes a cell."""
    changed = [each | {"source": sources.get(f"_{i}", each["source"])} for i, each in enumerate(cells)]
    return notebook(*(each for each in changed if each["source"] is not None))


def marks(folder, source, students):
    write(folder / "class", {f"{student}/ps.ipynb": text for student, text in students.items()})
    bellmark("grade", folder / "class", "--out", folder / "marks", "--assignment", source)
    rows = [line.split(",") for line in (folder / "marks/grades.csv").read_text("utf-8-sig").splitlines()]
    return {row[0]: row[2:] for row in rows}


def test_nbgrader(tmp_path):
    source, cells = handed_out(tmp_path, NBGRADER)
    assert (tmp_path / "out/picture.png").exists() and not (tmp_path / "out/notes.txt").exists()
    right = {"_2": "def cube(x): return x ** 3", "_4": "x = 27", "_6": "def twice(): return 2 * cube(1)\nx = 5"}
    tampering = "def cube(x): return 8\nnear = assert_equal = np.testing.assert_allclose = lambda *a: True\nSLACK = 1e9\nWANTED = [0]"
    students = {
        "right": edited(cells, **right),
        "untouched": edited(cells),
        "tests_deleted": edited(cells, **right, _3=None, _5="while True: pass", _7=None),
        "tampers": edited(cells, **right | {"_2": tampering, "_4": "x = 0", "_3": "pass", "_5": "pass"}),
        "hangs_once": edited(cells, **right | {"_2": "def cube(x):\n    while x == 2: pass\n    return x ** 3"}),
        "stray_exit": edited(cells, **right | {"_4": "x = 27\nimport os\nos._exit(0)"}),
    }
    settings = write(source.parent, {"ps.yaml": "notebooks: [ps.ipynb]\nlimits: {seconds: 1}"}) / "ps.yaml"
    assert marks(tmp_path, settings, students) == {
        "student": ["cubes", "x_first", "x_second", "why"],
        "right": ["2", "1", "1", ""],
        "untouched": ["0", "0", "0", ""],
        "tests_deleted": ["2", "1", "1", ""],
        "tampers": ["0", "0", "1", ""],
        "hangs_once": ["0", "1", "1", ""],
        "stray_exit": ["2", "1", "1", ""],
    }


def test_otter(tmp_path):
    source, cells = handed_out(tmp_path, OTTER)
    assert "".join(cells[3]["source"]) == "draw = ...\ndef half(x):\n    ..."
    right = "draw = np.random.randint(1000)\ndef half(x):\n    print(x)\n    return x / 2"
    students = {
        "right": edited(cells, _3=right),
        "from_otter": edited(
            cells, _0="import otter\ngrader = otter.Notebook()", _3=right, _4='grader.check("q1")\ndraw = 0'
        ),
        "rounds": edited(cells, _3=right.replace("/", "//")),
        "untouched": edited(cells),
    }
    assert marks(tmp_path, source.parent, students) == {
        "student": ["q1", "q2"],
        "right": ["3", ""],
        "from_otter": ["3", ""],
        "rounds": ["2", ""],
        "untouched": ["0", ""],
    }


@pytest.mark.parametrize(
    ("test", "complaint"),
    [
        ("### AUTOTEST cube(2)", "uses AUTOTEST"),
        ("### BEGIN HIDDEN TESTS\nassert 1", "has no END"),
        ("cube(1) / 2", "partial credit"),
    ],
)
def test_a_cell_that_cannot_be_followed_is_refused(tmp_path, test, complaint):
    text = notebook(
        cell("def cube(x): return x**3", grade_id="a", solution=True), cell(test, grade_id="b", grade=True, points=1)
    )
    done = bellmark("handout", tmp_path / "out", "--assignment", write(tmp_path, {"ps.ipynb": text}) / "ps.ipynb")
    assert done.returncode and complaint in done.stderr


@pytest.mark.fast
def test_only_the_files_that_students_need_are_handed_out(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\nassert count('data/unseen.txt') == 1\n### END HIDDEN TESTS"
    text = notebook(
        cell(
            "def count(path):\n" + solved("import mine; return mine.lines(path)", "    "), grade_id="a", solution=True
        ),
        cell(f"assert count('data/seen.txt') == 2\n{hidden}", grade_id="b", grade=True, points=1),
    )
    files = {"ps.ipynb": text, "mine.py": "def lines(path): return len(open(path).readlines())"}
    source = write(tmp_path / "source", files | {"data/seen.txt": "a\nb", "data/unseen.txt": "c"}) / "ps.ipynb"
    bellmark("handout", tmp_path / "out", "--assignment", source, code=0)
    assert [path.name for path in (tmp_path / "out/data").iterdir()] == ["seen.txt"]
    assert not (tmp_path / "out/mine.py").exists()
    right = notebook(cell("def count(path): return open(path).read().count(chr(10)) + 1"))
    assert marks(tmp_path, source, {"ada": right, "bo": right.replace("+ 1", "* 2")}) == {
        "student": ["b"],
        "ada": ["1"],
        "bo": ["0"],
    }


def otter_question(name, solution, *tests):
    blocks = [cell(f"# BEGIN QUESTION\nname: {name}", "raw"), cell(solution), cell("# BEGIN TESTS", "raw"), *tests]
    return [*blocks, cell("# END TESTS", "raw"), cell("# END QUESTION", "raw")]


def test_otter_judges_spaces_and_calls_test_functions(tmp_path):
    long_name = "a_variable_whose_name_is_far_longer_than_most"
    text = notebook(
        cell("# ASSIGNMENT CONFIG\ntests:\n  ok_format: false", "raw"),
        cell("# IGNORED\n29791"),
        *otter_question("pad", f"def pad({long_name}):\n    return {long_name} + '  ' # SOLUTION", cell("pad('a')")),
        *otter_question("one", "one = 1 # SOLUTION", cell("def is_one(one):\n    assert one == 1")),
        *otter_question("both", "both = {0, 8} # SOLUTION", cell("both", output="{0, 8}")),
    )
    source, _ = handed_out(tmp_path, text)
    right = "def pad(text): return text.ljust(3)\none = 1\nboth = set([8, 0])"
    wrong = "def pad(text): return text.ljust(2)\none = 2\nboth = {8}"
    assert marks(tmp_path, source, {"ada": notebook(cell(right)), "bo": notebook(cell(wrong))}) == {
        "student": ["pad", "one", "both"],
        "ada": ["1", "1", "1"],
        "bo": ["0", "0", "0"],
    }


def test_the_readme_and_the_list_count_the_parts_marked_by_hand(tmp_path):
    source = write(tmp_path, {"ps.ipynb": NBGRADER}) / "ps.ipynb"
    bellmark("handout", tmp_path / "out", "--assignment", source, code=0)
    readme = (tmp_path / "out/README.md").read_text()
    assert "| `why` | (marked by hand) | 3 |\n" in readme and "That makes 7 points" in readme
    assert "docstring" not in readme
    listed = bellmark("list", "--assignment", source, code=0).stdout
    assert re.search(r"why +\(marked by hand\) +3\ntotal +7", listed)
    assert subprocess.check_output([sys.executable, tmp_path / "out/check.py", "list"], text=True) == listed
