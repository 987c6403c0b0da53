"""A failure that our environment caused goes to a person. A plain mistake is marked without one."""

import json
import sys

import pytest

from bellmark.exercise.cache import public_suite
from bellmark.exercise.choice import Choice
from support import IGNORES_DONE, Q_BODY, bellmark, q_learning_file, write


def work(line="pass", top="", body=Q_BODY, **files):
    return {"q_learning.py": q_learning_file(f"    {line}\n{body}", top)} | {
        name.replace("_", "."): content for name, content in files.items()
    }


NEWER = sys.version_info < (3, 12)
# The work, and words of the reason.
OURS = {
    "endless processes": (work("while True: os.fork()", "import os"), "sandbox denied"),
    "a program": (work("os.popen('true').read()", "import os"), "sandbox denied"),
    "a log in tmp": (work("open('/tmp/bellmark-test.log', 'w')"), "outside its"),
    "a log at home": (work("open('/Users/me/Desktop/log.txt', 'a')"), "outside its"),
    "process pool": (work("multiprocessing.Pool(2).map(abs, [1])", "import multiprocessing"), "sandbox denied"),
    "windows module": (work("import msvcrt"), "msvcrt"),
    "windows module at top": (work("msvcrt.kbhit()", "import msvcrt"), "msvcrt"),
    "windows function": (work("os.startfile", "import os"), "os.startfile"),
    "other python's module": (work("import annotationlib, distutils"), "another version"),
    "other python's function": (work("math.sumprod([1], [1]), math.fmax(1, 2)", "import math"), "math."),
    "imported by name": (work("fmax(1, 2)", "from math import fmax"), "math.fmax"),
    "imported by star": (work("fmax(1, 2)", "from math import *"), "math.fmax"),
    "through a constant": (work("BEST", "import math\nTOP = math.fmax(1, 2)\nBEST = TOP + 1"), "math.fmax"),
    "dropped by numpy": (work("np.trapz([1, 2]), np.product([1])"), "numpy."),
    "dropped with a message": (work("np.float_(1)"), "dropped"),
    "left out for its kind": (work("open('plot.png', 'rb')", plot_png=b"\x89PNG"), "left out"),
    "left out for its size": (work("np.loadtxt('big.txt')", big_txt="1\n" * 5_000_000), "left out"),
    "table left empty": (
        work(
            "reward *= len(TABLE)",
            "TABLE = []\ndef load():\n    TABLE.append(open('plot.png', 'rb').read())\nload()",
            plot_png=b"\x89PNG",
        ),
        "left out",
    ),
    "path on their machine": (work(r"open(r'C:\Users\me\one.txt')", one_txt="1"), "one.txt was handed in"),
    "windows encoding": (work("open('one.txt').read()", one_txt="größer".encode("cp1252")), "not UTF-8"),
    "helper in another folder": (work("import helper") | {"lib/helper.py": ""}, "lib/helper.py"),
}
if NEWER:
    OURS["newer method"] = work("(1).is_integer()"), "int.is_integer"
    OURS["newer keyword"] = work("'a'.replace('a', 'b', count=1)"), "replace(count="
# The work, and the package that cost the marks.
THEIRS = {
    "misspelt function": (work("math.sqroot(1)", "import math"), None),
    "misspelt import": (work("sqroot(1)", "from math import sqroot"), None),
    "misspelt module": (work("import nunpy"), None),
    "misspelt submodule": (work("import numpy.lineal"), None),
    "misspelt keyword": (work("sorted([], reversed=True)"), None),
    "invented method": (work("[].push(1)"), None),
    "file never handed in": (work("open('data.txt')"), None),
    "file left at home": (work("open('/Users/me/Desktop/data.txt')"), None),
    "helper never handed in": (work("helper.best()", "import helper"), None),
    "relative helper never handed in": (work("best()", "from .helper import best"), None),
    "own exception": (work("raise PermissionError('no')"), None),
    "unused windows module": (work(top="import msvcrt", body=IGNORES_DONE), None),
    "unused package": (work("misspelt", top="import pandas as pd"), None),
    "own trial": (work(top="q = np.loadtxt('/etc/q.txt')\nnp.save('/etc/q', 1)", body=IGNORES_DONE), None),
    "package inside": (work("from tqdm import tqdm"), "tqdm"),
    "package at top": (work("plt.figure()", "import matplotlib.pyplot as plt"), "matplotlib"),
    "package not installed": (work("tf.ones(1)", "import tensorflow as tf"), "tensorflow"),
    "package through a constant": (work("TABLE", "import pandas\nTABLE = pandas.DataFrame()"), "pandas"),
    "package in a helper": (work("helper.f()", "import helper", helper_py="import yaml\ndef f(): yaml.load"), "yaml"),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    public = [case.args["reward"] for case in public_suite(Choice("core"), ["q_update"]).exercises[0].public]
    hidden = work(f"if reward not in {public}: raise OSError(13, 'LEAK' + 'ED')")
    for name, (files, _) in (OURS | THEIRS | {"hidden": (hidden, None)}).items():
        write(folder / "class" / name, files)
    done = bellmark("grade", folder / "class", "--out", folder / "out", "--only", "q_update,alpha_schedule")
    return folder / "out", done.stdout


@pytest.fixture(scope="module")
def results(graded):
    out, _ = graded
    loaded = [json.loads(path.read_text()) for path in (out / "results").glob("*.json")]
    return {result["student"]: result["exercises"] for result in loaded}


@pytest.mark.parametrize("name", OURS)
def test_a_failure_of_our_environment_goes_to_a_person(results, name):
    result, other = results[name]
    assert (result["status"], result["score"], other["status"]) == ("needs_review", None, "passed")
    reason, _, for_the_student = result["feedback"].partition("\n\n")
    assert OURS[name][1] in reason
    assert "public case" in for_the_student


@pytest.mark.parametrize("name", THEIRS)
def test_the_students_own_failure_is_marked(results, name):
    result, _ = results[name]
    assert result["status"] in ("crashed", "failed")
    assert result["package"] == THEIRS[name][1]


def test_the_summary_gives_a_reason_of_several_paragraphs_as_running_text(graded):
    _, summary = graded
    assert "hand. " in summary
    assert r"hand.\n" not in summary


def test_a_reason_holds_nothing_of_a_hidden_case(results):
    result, _ = results["hidden"]
    assert result["status"] == "needs_review"
    assert "LEAKED" not in json.dumps(result)
