"""Notebooks as students leave them."""

import json
import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bellmark.intake.notebook import from_cells, from_notebook
from bellmark.intake.submission import Wanted
from bellmark.intake.work import read_work
from downloads import notebook, write

pytestmark = pytest.mark.fast

ONE, TWO = "def f():\n    return 1", "def f():\n    return 2"
BROKEN = ["x = (1,", 's = """open', "def f(:\n    return 2", "  x\n y", "pip install x", "return 3", "@", "x = 1 \\"]


def run(*cells):
    names = {}
    exec(from_cells(("cell", source) for source in cells).text, names)
    return names


@pytest.mark.parametrize(
    "cells",
    [
        ["!pip install numpy\n%matplotlib inline\nlen?\n??len\nx = !ls\ny = %pwd", ONE],
        ["def f():\n    if True:\n        !echo a \\\n  b\n    %cd ..\n    return 1"],
        ["\n%%time\n" + ONE],
        ["%%capture out\n%%time\n!ls\n" + ONE],
        ["%time y = 1", "z = %time y", "def f():\n    return z"],
        [ONE, "%%bash\n" + TWO, "%%writefile other.py\n" + TWO],
        [TWO, ONE],
        ["    def f():\n        return 1"],
        [">>> def f():\n...     return 1"],
        ["%pwd\ndef f():\n    return (7\n% 3)"],
        ['%pwd\ndef f():\n    return """\n!""".count("!")'],
        ["def f():\n    display('')\n    return 1"],
        ["x = 1", "from __future__ import annotations\ndef f() -> Later:\n    return 1"],
        ["from __future__ import (\n    annotations,\n)\ndef f() -> Later:\n    return 1"],
        ["import math\ndef g(:\n    pass\n\n@staticmethod\ndef f():\n    return math.floor(1.5)\nprint(f("],
        *([broken, ONE, broken] for broken in BROKEN),
        [ONE, TWO + "\nprint(f("],
    ],
)
def test_the_function_works(cells):
    assert run(*cells)["f"]() == 1


def test_a_broken_function_is_reported_from_its_cell_and_line(tmp_path):
    cells = notebook("def f():\n    raise NotImplementedError", "\n%%time\n!ls\ndef f():\n    x = 1\n    return x +")
    work = read_work(write(tmp_path, {"my work.ipynb": cells}), Wanted({"f": "f.py"}), "s001")
    names = {}
    exec(work.files[work.homes["f"]], names)
    with pytest.raises(SyntaxError) as caught:
        names["f"]()
    line = traceback.extract_tb(caught.tb)[-1].lineno
    assert work.place(work.homes["f"], line) == "my work.ipynb, cell 2, line 6"


def test_writefile_replaces_and_appends():
    cells = ["%%writefile a.py\nold", "%%writefile '../a.py'\nx = 1", "%%writefile -a a.py\ny = 2"]
    assert from_cells(("cell", source) for source in cells).written == {"a.py": "x = 1\ny = 2\n"}


def test_only_code_cells_count_in_either_format():
    cells = [{"cell_type": "markdown", "source": TWO}, {"cell_type": "code", "input": ONE}]
    script = from_notebook(json.dumps({"worksheets": [{"cells": cells}]}), "a.ipynb")
    assert TWO not in script.text and ONE in script.text
    assert [label for _, label in script.cells] == ["a.ipynb, cell 2"]


PIECES = [*BROKEN, *"\n\n\r\f\0 ?!%:", "%%time\n", "%time ", "def g():", "class ", "import ", "from __future__ import "]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=3))
def test_any_cells_compile_and_keep_their_places(cells):
    script = from_cells(("cell", source) for source in [*cells, "marker = 1"])
    compile(script.text, "notebook", "exec")
    assert script.text.split("\n")[script.cells[-1][0] - 1] == "marker = 1"


def test_a_notebook_is_no_version_of_an_exercise_called_display(tmp_path):
    files = {"show.py": "def display(x):\n    raise NotImplementedError\n", "a.ipynb": notebook("display(1)")}
    assert not read_work(write(tmp_path, files), Wanted({"display": "show.py"}), "s001").homes


def test_a_notebook_with_many_open_brackets_is_read():
    assert run("x = (1,\n" * 3000, ONE)["f"]() == 1
