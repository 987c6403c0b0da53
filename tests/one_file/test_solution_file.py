"""One file of solutions, through the commands that staff and students use."""

import json
import re
import subprocess
import sys
import zipfile

import pytest

from support import bellmark, check, write

HOMEWORK = '''"""Homework."""
from typing import Annotated

from annotated_types import Ge

from bellmark import call, exercise, settings

settings(files=["util.py"], limits={"seconds": 2})
from util import same

Count = Annotated[int, Ge(0)]


def _total(values):
    return sum(values)  # hush


def shown(values):
    return " ".join(map(str, values))


# hush: slide along
@exercise(points=5, requires=lambda values, width: width <= len(values) + 1, forbid=["cumsum"])
def window_sums(values: list[int], width: Annotated[Count, Ge(1)]) -> list[int]:
    """Return the sum of each run of `width` neighbouring values.

    >>> window_sums([1, 2, 3], 2)
    [3, 5]
    """
    hush = len(values) - width + 1
    return same([_total(values[start : start + width]) for start in range(hush)])
    # hush


@window_sums.grader.mistake("drops-the-last", "You leave out the last run.")
def hush_mistake(values, width):
    return window_sums(values, width)[:-1]


window_sums.grader.example(call([7, 7], 1))

if __name__ == "__main__":
    print(window_sums([1], 1), "hush")
'''
FILES = {"hw1.py": HOMEWORK, "util.py": "def same(x):\n    return x\n"}
RIGHT = "def window_sums(v, w):\n    return [sum(v[i - w : i]) for i in range(w, len(v) + 1)]\n"
NEEDS_ITEMS = RIGHT.replace("return", "v[0]\n    return")
HEAD = "from bellmark import exercise, settings\n"


def leaks(files):
    # A notebook's kit is in base 64, where any four letters may turn up by chance.
    readable = [(name, re.sub(rb"bellmark-kit:[A-Za-z0-9+/=]+", b"", content)) for name, content in files]
    return [name for name, content in readable if b"hush" in content or b"def _total(values)" in content]


def test_a_handout_has_the_task_and_the_given_code_but_no_solution(tmp_path):
    write(tmp_path, FILES)
    said = bellmark("handout", "out", "--assignment", "hw1.py", cwd=tmp_path, code=0).stdout
    bellmark("start", "started", "--assignment", "hw1.py", cwd=tmp_path, code=0)
    bellmark("bundle", "gradescope", "--to", "bundle.zip", "--assignment", "hw1.py", cwd=tmp_path, code=0)

    assert "window_sums(values=[], width=1)  -> []" in said
    stub = (tmp_path / "out/hw1.py").read_text()
    assert "def window_sums(values: list[int], width: int)" in stub.replace("Count", "int") and "def shown" in stub
    assert "`width <= len(values) + 1`" in " ".join(stub.split()) and "at least 1" in " ".join(stub.split())
    assert not any(word in stub for word in ("bellmark", "nnotated", "@"))
    written = [path for folder in ("out", "started") for path in (tmp_path / folder).rglob("*") if path.is_file()]
    assert leaks((path, path.read_bytes()) for path in written) == []
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert leaks((name, bundle.read(name)) for name in bundle.namelist()) == []
    assert "annotated" not in (tmp_path / "out/requirements.txt").read_text()
    assert not (tmp_path / "__pycache__" / f"hw1.{sys.implementation.cache_tag}.pyc").exists()

    write(tmp_path, {"out/hw1.py": RIGHT})
    assert subprocess.run([sys.executable, "check.py"], cwd=tmp_path / "out", capture_output=True).returncode == 0


@pytest.mark.fast
def test_a_class_is_graded_and_an_input_that_alone_fails_many_is_pointed_out(tmp_path):
    peeks = f"def window_sums(v, w):\n    return open({str(tmp_path / 'hw1.py')!r}).read()\n"
    work = {"right": RIGHT, "copy": HOMEWORK, "a": NEEDS_ITEMS, "b": NEEDS_ITEMS, "peeks": peeks}
    work["short"] = RIGHT.replace("len(v) + 1", "len(v)")
    write(tmp_path, FILES | {f"class/{name}/hw1.py": text for name, text in work.items()})

    said = bellmark("grade", "class", "--out", "marks", "--assignment", "hw1.py", cwd=tmp_path, code=0).stdout

    results = {name: json.loads((tmp_path / f"marks/results/{name}.json").read_text())["exercises"][0] for name in work}
    assert not results["peeks"]["score"]
    assert {name: result["score"] for name, result in results.items() if name != "peeks"} == {
        "right": 5, "copy": 5, "a": 4, "b": 4, "short": 0,
    }  # fmt: skip
    assert results["short"]["mistake"] == "drops-the-last"
    assert "hush" not in json.dumps(results)
    assert "2 students fail window_sums" in said and "requires=lambda values: len(values) > 0" in said
    assert "they are a fair test" in said


def test_handout_asks_about_a_helper_that_may_be_given_or_secret(tmp_path):
    text = f'{HEAD}SETTINGS\ndef twice(x):\n    return 2 * x\n@exercise\ndef f(x: bool):\n    """Do."""\n    return twice(x)\n'
    write(tmp_path, {"hw.py": text.replace("SETTINGS", "")})
    assert 'given=["twice"]' in bellmark("handout", "out", "--assignment", "hw.py", cwd=tmp_path, code=2).stderr
    assert not (tmp_path / "out").exists()

    for answer in "given", "secret":
        write(tmp_path, {"hw.py": text.replace("SETTINGS", f'settings({answer}=["twice"])')})
        bellmark("start", answer, "--assignment", "hw.py", cwd=tmp_path, code=0)
        assert ("twice" in (tmp_path / answer / "hw.py").read_text()) == (answer == "given")


def test_settings_may_give_a_deadline(tmp_path):
    late = 'settings(deadline="2027-02-03 23:59 UTC", grace=5, late_penalty=10, max_penalty=50, reveal="fix")'
    write(tmp_path, {"hw.py": f"{HEAD}{late}\n@exercise\ndef f(x: bool): return x", "class/s1/hw.py": "f = bool"})
    bellmark("grade", "class", "--out", "marks", "--assignment", "hw.py", cwd=tmp_path, code=0)
    policy = bellmark("policy", "marks", cwd=tmp_path, code=0).stdout
    assert "2027-02-03 23:59:59 UTC, with 5 minutes' grace" in policy
    assert "10% for each 24 hours begun, at most 50%" in policy


def test_a_notebook_is_read_and_its_regions_are_honoured(tmp_path):
    solution = '@exercise\ndef f(x: bool):\n    """Do."""\n    y = 1\n    ### BEGIN SOLUTION\n    return x + y  # hush\n    ### END SOLUTION\n'
    sources = [f"%matplotlib inline\n{HEAD}", solution, 'print(f(True), "hush")']
    cells = [{"cell_type": "code", "source": text.splitlines(keepends=True)} for text in sources]
    write(tmp_path, {"hw.ipynb": json.dumps({"cells": cells}, indent=1)})

    bellmark("start", "work", "--assignment", "hw.ipynb", cwd=tmp_path, code=0)

    assert [path.name for path in (tmp_path / "work").iterdir()] == ["hw.py"]
    stub = (tmp_path / "work/hw.py").read_text()
    assert stub == 'def f(x: bool):\n    """Do."""\n    y = 1\n    raise NotImplementedError\n'
    assert check("work", "--assignment", "hw.ipynb", cwd=tmp_path)["f"]["status"] == "not_started"


def test_a_notebook_is_handed_out_with_its_prose_and_without_its_answers(tmp_path):
    def markdown(text, **metadata):
        return {"cell_type": "markdown", "source": text, "metadata": metadata}

    def code(text):
        return {"cell_type": "code", "source": text, "outputs": [{"output_type": "stream", "text": "hush"}]}

    title, task = "# Intro to coding: loops\n\n    indented $x^2$", "Double `n`.\n```\n>>> f(2)\n4\n```"
    cells = [
        markdown(title),
        code(HEAD),
        markdown(f"{task}\n<!-- hush -->\n\n**Solution:** hush"),
        code("@exercise\ndef f(n: int):\n    return sum(n for _ in range(2))"),
        markdown("hush", tags=["solution"]),
        markdown("Why?\n<!-- BEGIN SOLUTION -->"),
        markdown("hush"),
        markdown("### END SOLUTION"),
        markdown("We wrote `return sum(n for _ in range(2))`, hush"),
        {"cell_type": "raw", "source": "hush"},
        markdown("Good luck."),
    ]
    write(tmp_path, {"hw.ipynb": json.dumps({"cells": cells})})

    said = bellmark("handout", "out", "--assignment", "hw.ipynb", cwd=tmp_path, code=0).stdout
    bellmark("start", "work", "--assignment", "hw.ipynb", cwd=tmp_path, code=0)

    assert "Students get 4 Markdown cells" in said and "Part of cell 3" in said and "All of cell 9" in said
    handed = [
        (cell["cell_type"], "".join(cell["source"]))
        for cell in json.loads((tmp_path / "out/hw.ipynb").read_text())["cells"]
    ]
    stub = next(cell for cell in handed if "def f(n: int):" in cell[1])
    own = [("markdown", title), ("markdown", task), stub, ("markdown", "Why?"), ("markdown", "Good luck.")]
    assert [cell for cell in handed if cell in own] == own
    assert leaks((path, path.read_bytes()) for path in tmp_path.glob("[ow]*/**/*") if path.is_file()) == []
    assert "# Double `n`." in (tmp_path / "work/hw.py").read_text()
    for folder in "out", "work":
        assert check(folder, "--assignment", "hw.ipynb", cwd=tmp_path)["f"]["status"] == "not_started"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("def f(x): return x", "has no exercise"),
        (f"{HEAD}@exercise(point=3)\ndef f(x): return x", "hw.py:2: TypeError: There is no keyword 'point'"),
        (f"{HEAD}@exercise(points=-3)\ndef f(x): return x", "hw.py:3: exercises.f.points"),
        (f"{HEAD}settings(file=[])\n@exercise\ndef f(x): return x", "Did you mean files?"),
        (f"{HEAD}@exercise\ndef f(x):\n    ### BEGIN SOLUTION\n    return x", "has no END"),
    ],
)
def test_a_slip_in_the_file_is_named_with_its_place(text, told, tmp_path):
    write(tmp_path, {"hw.py": text})
    assert told in bellmark("list", "--assignment", "hw.py", cwd=tmp_path, code=2).stderr


def test_new_writes_a_file_that_works_and_overwrites_none(tmp_path):
    bellmark("new", "hw.py", cwd=tmp_path, code=0)
    assert check("hw.py", "--assignment", "hw.py", "--only", "median", cwd=tmp_path)["median"]["status"] == "passed"
    assert "already there" in bellmark("new", "hw.py", cwd=tmp_path, code=2).stderr


def test_verify_reports_in_order_when_it_audits_exercises_at_once(tmp_path):
    sound = '@exercise\ndef f(x: bool):\n    """Do."""\n    return not x\n'
    write(tmp_path, {"hw.py": f"{HEAD}{sound}@exercise\ndef g(x: bool):\n    return not x\n"})
    said = bellmark("verify", "--assignment", "hw.py", "--seeds", "1", "--jobs", "2", cwd=tmp_path, code=1).stdout
    assert said.index("ok  f") < said.index("GAP g") < said.index("has no docstring") < said.index("1 gap found")


def test_verify_does_not_take_a_random_functions_sample_for_a_constant(tmp_path):
    solution = '''from bellmark import RNG, Alike, call, exercise
@exercise(generate=False, judge="Alike")
def die(rng):
    """Roll a fair die."""
    return int(rng.integers(1, 7))
@die.grader.cases("rolls")
def rolls(rng):
    yield call(RNG).repeated(Alike.CALLS)
'''
    write(tmp_path, {"hw.py": solution})
    said = bellmark("verify", "--assignment", "hw.py", "--seeds", 1, cwd=tmp_path).stdout
    assert "mutants" in said and "the constant" not in said
