"""What a handout takes from a solution file, and what it keeps back."""

import base64
import json
import re
import subprocess
import sys
import zipfile

import pytest

from bellmark.errors import InputError
from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.choice import choose
from support import bellmark, write

HEAD = "from bellmark import exercise, settings\n"
PLAIN = '@exercise\ndef f(x: bool):\n    """Do."""\n    return not x\n'
REGION = "    ### BEGIN SOLUTION\n    y = not x\n    ### END SOLUTION\n"


def read(folder, text):
    return read_assignment(choose(str(write(folder, {"sorted_out.py": HEAD + text}) / "sorted_out.py")))


def first_exercise(folder, text):
    return read(folder, text).tasks[0].definition


@pytest.mark.parametrize(
    "text",
    [
        f"{PLAIN}answer = 'hush'  # SOLUTION\n",
        f"{PLAIN}if False:\n    def old(x): return 'hush'\n",
        f"@exercise\ndef f(x: bool):\n{REGION}    z = [y,\n         'hush']  # SOLUTION\n    return z\n",
        f"@exercise\ndef f(x: bool):\n{REGION}    for z in 'ab':  # SOLUTION\n        y = 'hush'  # SOLUTION\n",
        f"@exercise\ndef f(x: bool):\n{REGION}    return y\ny = f(True), 'hush'\n",
        "# Negate x.\n# Solution: hush\n# hush\n@exercise\ndef f(x: bool):\n    return not x\n",
        "@exercise\nclass A:\n    table: dict = {k: 'hush' for k in 'ab'}\n    def f(self): return 1\n",
    ],
)
def test_an_answer_is_kept_back(text, tmp_path):
    exercise = first_exercise(tmp_path, text)
    assert "hush" not in exercise.stub_text() and exercise.undecided == []
    compile(exercise.stub_text(), "stub", "exec")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("WAYS", f"WAYS = [1]\nfor i in range(9):\n    WAYS.append(i)  # hush\n{PLAIN.replace('not x', 'WAYS[x]')}"),
        ("WAYS", f"WAYS = {{}}\nfor i in 0, 1:\n    WAYS[i] = 'hush'\n{PLAIN.replace('not x', 'WAYS[x]')}"),
        ("WORD", "import re\nWORD = 'hush+'\n" + PLAIN.replace("not x", "re.sub(WORD, '', str(x))")),
        ("another", f"{PLAIN}def another(x):\n    return 'hush'\n"),
        ("naive", f"{PLAIN}def naive(y):\n    return 'hush'\n"),
        ("g", f"{PLAIN}def g(y):\n    ### START CODE HERE ###\n    return 'hush'\n"),
        ("Checks", f"import unittest\n{PLAIN}class Checks(unittest.TestCase):\n    'hush'\n"),
        ("oracle", f"settings(secret=['trial'])\n{PLAIN}def oracle(y): return 'hush'\ndef trial(): oracle(1)\n"),
    ],
)
def test_the_author_is_asked_about_what_may_be_an_answer(name, text, tmp_path):
    exercise = first_exercise(tmp_path, text)
    (question,) = exercise.undecided
    assert f"`{name}`" in question and "hush" not in exercise.stub_text()

    earlier = "'trial'" if "trial" in text else ""
    text = re.sub(r"settings\(.*", "", text)
    given = first_exercise(tmp_path, f"settings(given=['{name}'], secret=[{earlier}])\n{text}")
    assert "hush" in given.stub_text() and given.undecided == []
    secret = first_exercise(tmp_path, f"settings(secret=['{name}', {earlier}])\n{text}")
    assert name not in secret.stub_text() and secret.undecided == []


def test_the_author_is_told_which_helpers_students_get(tmp_path):
    text = f"import random\nrandom.seed(1)\nLIMIT = 3\ndef show(x): print(x)\n{PLAIN}"
    exercise = first_exercise(tmp_path, text)
    assert exercise.undecided == [] and "Students get your `LIMIT` and `show`." in exercise.remarks[-1]


def test_a_region_in_a_docstring_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"sorted_out.py:5: A region cannot begin or end inside a docstring"):
        read(tmp_path, PLAIN.replace("Do.", f"Do.\n{REGION}    "))


def markdown_cell(text, **metadata):
    return {"cell_type": "markdown", "source": text, "metadata": metadata}


def code_cell(text, **metadata):
    return {"cell_type": "code", "source": text, "metadata": metadata}


def exercise_of_notebook(folder, cells):
    notebook = json.dumps({"cells": [code_cell(HEAD), code_cell(PLAIN, tags=["solution"]), *cells]})
    return read_assignment(choose(str(write(folder, {"cells.ipynb": notebook}) / "cells.ipynb"))).tasks[0].definition


@pytest.mark.parametrize(
    "cells",
    [
        [code_cell("a = 'hush'", tags=["solution"])],
        [code_cell("a = 'hush'", nbgrader={"solution": True})],
        [code_cell("#@title Solution\na = 'hush'")],
        [markdown_cell("## Solution"), code_cell("a = 'hush'")],
        [markdown_cell("Why?\n\n**Answer:**"), markdown_cell("hush")],
        [markdown_cell("<!-- BEGIN SOLUTION -->"), code_cell("a = 'hush'"), markdown_cell("<!-- END SOLUTION -->")],
        [markdown_cell("<details><summary>Click for the solution</summary>\nhush\n</details>")],
        [markdown_cell("<font color='blue'>Solution: hush</font>")],
        [markdown_cell("**Solution.** hush")],
        [markdown_cell("### Solution to exercise 2\nhush")],
        [markdown_cell("```{solution} one\nhush\n```")],
    ],
)
def test_an_answer_in_a_notebook_is_kept_back_and_the_next_cell_is_not(cells, tmp_path):
    stub = exercise_of_notebook(tmp_path, [*cells, code_cell("LIMIT = 3")]).stub_text()
    assert "hush" not in stub and "def f(" in stub and "LIMIT = 3" in stub


def test_a_task_that_only_speaks_of_answers_is_handed_out(tmp_path):
    tasks = [
        "**Answer** each part.",
        "<b>Answer</b> briefly.",
        "Answer to 3 places, and explain your\nanswer. Be brief.",
    ]
    cells = [markdown_cell("## Solution"), markdown_cell("## Part 2"), *map(markdown_cell, tasks)]
    stub = exercise_of_notebook(tmp_path, cells).stub_text()
    assert all(line in stub for task in ["Part 2", *tasks] for line in task.split("\n"))


def test_the_author_is_told_of_a_withheld_code_cell_and_can_hand_it_out(tmp_path):
    cell = code_cell("LIMIT = 3", tags=["hide-cell"])
    assert "Students do not get `LIMIT`" in exercise_of_notebook(tmp_path, [cell]).remarks[-1]
    assert "LIMIT = 3" in exercise_of_notebook(tmp_path, [cell, code_cell("settings(given=['LIMIT'])")]).stub_text()


def test_new_takes_no_notebook_for_a_folder(tmp_path):
    assert "Name hw.py instead" in bellmark("new", "hw.ipynb", cwd=tmp_path, code=2).stderr
    assert "--assignment 'my hw.py'" in bellmark("new", "my hw.py", cwd=tmp_path, code=0).stdout


def test_only_the_pictures_of_the_kept_markdown_are_handed_out(tmp_path):
    def markdown(text, pictures, **metadata):
        stored = {name: {"image/png": base64.b64encode(content).decode()} for name, content in pictures.items()}
        return markdown_cell(text, **metadata) | {"attachments": stored}

    first = "![a](attachment:image.png)\n\n**Solution:** ![b](attachment:image.png%202.png)"
    cells = [
        markdown(first, {"image.png": b"one", "image.png 2.png": b"hush", "unused.png": b"hush"}),
        markdown('<img src="attachment:../my%20pl%C3%B6t.png">', {"../my plöt.png": b"two"}),
        markdown("![c](attachment:image.png)", {"image.png": b"three"}),
        code_cell(HEAD + PLAIN.replace("not x", "[x, x, x].count(True)")),
        markdown("![d](attachment:image.png)", {"image.png": b"hush"}, tags=["solution"]),
        markdown("`return [x, x, x].count(True)` ![e](attachment:image.png)", {"image.png": b"hush"}),
    ]
    write(tmp_path, {"hw.ipynb": json.dumps({"cells": cells})})

    bellmark("handout", "out", "--assignment", "hw.ipynb", cwd=tmp_path, code=0)
    bellmark("start", "work", "--assignment", "hw.ipynb", cwd=tmp_path, code=0)

    shown = []
    for cell in json.loads((tmp_path / "out/hw.ipynb").read_text())["cells"]:
        names = re.findall(r"attachment:([\w.-]+)", "".join(cell["source"]))
        assert list(cell.get("attachments", {})) == names
        shown += [base64.b64decode(cell["attachments"][name]["image/png"]) for name in names]
    assert shown == [b"one", b"two", b"three"]
    names = re.findall(r"attachment:([\w.-]+)", (tmp_path / "work/hw.py").read_text())
    assert [(tmp_path / "work" / name).read_bytes() for name in names] == shown
    assert {path.name for path in (tmp_path / "work").iterdir()} == {"hw.py", *names}


def test_a_part_marked_by_hand_is_listed_packed_and_waited_for(tmp_path):
    write(tmp_path, {"hw.py": f"{HEAD}settings(by_hand={{'essay': 5}})\n{PLAIN}"})
    bellmark("handout", "out", "--assignment", "hw.py", cwd=tmp_path, code=0)
    assert "| `essay` | (marked by hand) | 5 |" in (tmp_path / "out/README.md").read_text()

    write(tmp_path, {"out/hw.py": "def f(x):\n    return not x\n", "out/essay.md": "Because."})
    (tmp_path / "class").mkdir()
    pack = [sys.executable, "check.py", "pack", "--to", "../class/ada.zip"]
    subprocess.run(pack, cwd=tmp_path / "out", capture_output=True, check=True)
    with zipfile.ZipFile(tmp_path / "class/ada.zip") as packed:
        assert sorted(packed.namelist()) == ["essay.md", "hw.py"]

    said = bellmark("grade", "class", "--out", "marks", "--assignment", "hw.py", cwd=tmp_path).stdout
    assert "1 without a total" in said
    marked = bellmark("override", "marks", "ada", "essay", "4", "--reason", "good", cwd=tmp_path, code=0).stdout
    assert re.search(r"essay +4 +14", marked)


@pytest.mark.parametrize(
    ("parts", "told"),
    [
        ("{'F': 5}", "by_hand.F: The name F is taken"),
        ("{'a=b': 5}", "Name a part with letters"),
        ("{'essay': 0}", "by_hand.essay.points"),
        ("{'essay': None}", "Give its points"),
        ("['essay']", "by_hand: Expected `object`"),
    ],
)
def test_a_slip_in_a_part_marked_by_hand_is_named(parts, told, tmp_path):
    with pytest.raises(InputError, match=told):
        read(tmp_path, f"settings(by_hand={parts})\n{PLAIN}")


@pytest.mark.parametrize(("docstring", "is_asked"), [("", True), ('    """It is a square."""\n', False)])
def test_a_secret_helper_in_a_precondition_must_be_explained(docstring, is_asked, tmp_path):
    helper = f"def _fits(n):\n{docstring}    return n in (0, 1, 4, 9)\n"
    exercise = first_exercise(tmp_path, f"{helper}@exercise(requires=lambda n: _fits(n))\ndef f(n: int): return -n\n")
    assert any("give `_fits` a docstring" in question for question in exercise.undecided) == is_asked


def test_a_pattern_reaches_students_as_it_was_written(tmp_path):
    condition = r're.fullmatch(r"\d\.\d metres and then some words that make this far too long for one line", x)'
    text = f'import re\n@exercise(requires=lambda x: {condition})\ndef f(x: str):\n    """Do."""\n    return x[0]\n'
    write(tmp_path, {"hw.py": HEAD + text})
    assert bellmark("handout", "--assignment", "hw.py", "out", cwd=tmp_path).returncode == 0
    assert condition in (tmp_path / "out/hw.py").read_text()
