"""What a handout installs, and how it holds work to the Python and packages that will grade it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bellmark.intake.notebook import from_cells
from courses import Course
from environments import linked_environment
from support import write
from systems import UV

NEWER_PYTHON = os.environ.get("BELLMARK_NEWER_PYTHON")
STUB = 'def size(word):\n    """Count the letters."""\n    raise NotImplementedError\n'
RIGHT = "def size(word):\n    return len(word)\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"), "size", STUB, RIGHT, 'graded("size", call("a"), call("abc"))')
    course.run("handout", "handout", code=0)
    return course


@pytest.fixture
def folder(course, tmp_path):
    return shutil.copytree(course.root / "handout", tmp_path / "work")


def uv(*args, cwd, code):
    env = os.environ | {"UV_PYTHON_DOWNLOADS": "never", "PATH": f"{Path(sys.base_prefix, 'bin')}:{os.environ['PATH']}"}
    done = subprocess.run([*UV, *args], cwd=cwd, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def test_it_installs_few_packages(student_python):
    assert 6 <= len(list(student_python.parents[1].glob("lib/*/site-packages/*.dist-info"))) <= 14


def test_uv_needs_no_set_up_and_gives_the_graders_python_and_numpy(folder):
    write(folder, {"tasks.py": "import numpy, sys\n\ndef size(word):\n    print(sys.version, numpy.__version__)"})
    shown = uv("run", "check.py", cwd=folder, code=1)
    assert "Then check again:   uv run check.py" in shown
    assert f"{sys.version_info.major}.{sys.version_info.minor}." in shown
    assert f" {numpy.__version__.rpartition('.')[0]}." in shown


def test_a_missing_package_gets_one_sentence(folder, tmp_path):
    python = linked_environment(tmp_path / "venv", ["click", "msgpack", "msgspec", "numpy", "pytest"])
    sentence = "This Python lacks psutil, so activate your virtual environment if you made one, or run: python -m pip"
    done = subprocess.run([python, "check.py"], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, f"{sentence} install -r requirements.txt\n")
    assert sentence in subprocess.run([python, "-m", "pytest"], cwd=folder, capture_output=True, text=True).stdout


def test_an_old_python_is_told_where_to_get_a_new_one(folder, run):
    old = "import runpy, sys; sys.version_info = (3, 10, 0); runpy.run_path('check.py', run_name='__main__')"
    assert "from python.org, or install uv" in run(folder, "-c", old, code=2).stderr


def test_a_package_of_the_course_is_asked_for_but_not_what_it_needs_only_elsewhere(tmp_path, run):
    course = Course(
        tmp_path, "size", STUB, RIGHT, 'graded("size", call("a"), call("abc"))', "packages: [dateutil, jinja2]"
    )
    course.run("handout", "out", code=0)
    folder = write(tmp_path / "out", {"tasks.py": RIGHT})
    assert "This Python lacks python-dateutil, so run: python -m pip" in run(folder, "check.py", code=2).stderr
    python = linked_environment(tmp_path / "venv", (folder / "requirements.txt").read_text().splitlines())
    next(python.parents[1].glob("lib/*/site-packages/markupsafe")).unlink()
    assert subprocess.run([python, "check.py"], cwd=folder).returncode == 0


def test_a_name_that_the_graders_release_lacks_is_found(folder, run):
    record = folder / ".bellmark/machine.json"
    machine = json.loads(record.read_text())
    machine["releases"]["numpy"]["version"] = "1.0"
    machine["names"]["numpy.linalg"] = machine["names"]["numpy.linalg"].replace(" norm ", " ")
    record.write_text(json.dumps(machine))

    def result(text):
        write(
            folder, {"tasks.py": text, "helper.py": "from numpy.linalg import *\n\ndef zero():\n    return norm([0])"}
        )
        return json.loads(run(folder, "check.py", "--json").stdout)["exercises"][0]

    direct = result("import numpy as np\n" + RIGHT.replace("(word)\n", "(word) + np.linalg.norm([0])\n"))
    assert (direct["status"], direct["score"], direct["line"]) == ("needs_review", None, 3)
    assert "uses numpy.linalg.norm, which the graders' numpy 1.0 lacks" in direct["feedback"]
    assert result("from helper import zero\n" + RIGHT.replace("(word)\n", "(word) + zero()\n"))["file"] == "helper.py"
    harmless = """
try:
    from numpy.linalg import norm
except ImportError:
    norm = len
import numpy as np

def unused():
    return np.linalg.norm([1])

def size(word):
    return len(word) + 0 * norm([1]) + (np.linalg.norm([0]) if hasattr(np.linalg, "norm") else 0)
"""
    assert result(harmless)["status"] == "passed"


@pytest.mark.skipif(not NEWER_PYTHON or sys.version_info >= (3, 12), reason="needs Python 3.11, and 3.14 beside it")
def test_a_newer_python_gives_the_graders_verdicts(tmp_path):
    works = {
        """def NAME(word):\n    return len(f"{ {"w": word}["w"] }")""": "needs_review",
        """def NAME(word):\n    return len(f'{"\\n".join([word])}')""": "needs_review",
        """def NAME(word):\n    return len(f"{\n        word}")""": "needs_review",
        "def NAME[T](word: T):\n    return len(word)": "needs_review",
        "def NAME(word):\n    try:\n        return len(word)\n    except KeyError, OSError:\n        pass": "needs_review",
        "def NAME(word):\n    from itertools import batched\n    return len(list(batched(word, 1)))": "needs_review",
        "import math\ndef NAME(word):\n    return math.sumprod([len(word)], [1])": "needs_review",
        "def NAME(word):\n    import annotationlib\n    return len(word)": "needs_review",
        """def NAME(word):\n    return len(f"{ {'w': word}['w']:>{1}}\\n{f'{word!r}'}".split()[0])""": "passed",
        '''def NAME(word):\n    return len(f"""{"" + word\n}\\t""") - 1\nprint(f"{"unused"}")''': "passed",
    }
    names = [f"size{number}" for number in range(len(works))]
    stubs, solutions = ("\n".join(text.replace("size", name) for name in names) for text in (STUB, RIGHT))
    graders = "\n".join(f'graded("{name}", call("a"), call("abc"))' for name in names)
    course = Course(tmp_path, ", ".join(names), stubs, solutions, graders)
    course.run("handout", "out", code=0)
    files = {f"{name}.py": text.replace("NAME", name) + "\n" for name, text in zip(names, works)}
    folder = write(tmp_path / "out", files)
    command = "run", "--no-project", "--python", NEWER_PYTHON, "--with-requirements", "requirements.txt"
    at_home = json.loads(uv(*command, "python", "check.py", "--json", cwd=folder, code=1))["exercises"]
    assert [row["status"] for row in at_home] == list(works.values())
    assert [row["status"] for row in course.check(files).values()] == list(works.values())


LINES = [
    "x = 1", "%matplotlib inline", "!pip install numpy", "files = !ls", "t = %timeit -o f(1)", "%time y = f(2)", "len?",
    "?len", "np.sum??", "%pylab inline", "if x:\n    !echo it's {x}", "z = (5\n% 2)", "s = '''\n%not magic\n!'''",
    "!echo a \\\n  b", "def f(a):\n    %cd ..\n    return a != 1", "# really?", "a, b = %sx ls", "def broken(:",
]  # fmt: skip


@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=5))
def test_magics_are_read_alike_without_ipython(lines):
    def read():
        return from_cells([("cell", "\n".join(lines))]).text.rstrip()

    with_ipython = read()
    with mock.patch.dict(sys.modules, {"IPython.core.inputtransformer2": None}):
        assert read() == with_ipython
