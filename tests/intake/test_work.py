"""One student's work, as people hand it in."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tracemalloc
import zipfile

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bellmark.errors import InputError
from bellmark.intake.nodes import MB, Node
from bellmark.intake.submission import Wanted
from bellmark.intake.work import read_attempts, read_work
from downloads import MESSES, notebook, write, zipped

pytestmark = pytest.mark.fast

WANTED = Wanted({"update": "q_learning.py", "rate": "q_learning.py", "posterior": "probability.py"})
STUB = 'def update(\n    q,  # a table\n) -> float:\n    """Do it.\n\ndef rate(): no\n    """\n    raise NotImplementedError\n'


def code(value, name="update"):
    return f"def {name}():\n    return {value!r}\n"


@pytest.fixture
def read(tmp_path):
    return lambda files: read_work(write(tmp_path / "work", files), WANTED, "s001")


@pytest.fixture
def answer(tmp_path):
    """What the function returns, when the submission is written out and its home is run."""

    def run(work, name="update"):
        assert name not in work.doubts
        root = write(tmp_path / "run", work.files)
        script = (
            "import os, runpy, sys; sys.path[:0] = [os.path.dirname(os.path.abspath(sys.argv[1])), '.'];"
            "print(ascii(runpy.run_path(sys.argv[1])[sys.argv[2]]()))"
        )
        command = [sys.executable, "-SB", "-c", script, work.homes.get(name, WANTED[name]), name]
        return eval(subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout)

    return run


@pytest.mark.parametrize("mess", MESSES)
def test_a_mess_changes_no_answer(read, answer, mess):
    work = read(MESSES[mess]({"q_learning.py": code(1) + code(2, "rate"), "probability.py": code("é", "posterior")}))
    assert [answer(work, name) for name in WANTED] == [1, 2, "é"]


USES_HELPER = "from helpers import one\ndef update():\n    return one()\n"
READS_DATA = "def update():\n    return int(open('data/one.csv').read())\n"
FINDS_ONE = {
    "root over backups": {"q_learning.py": code(1), "old/q_learning.py": code(2), "q_learning_v2.py": code(3)},
    "root over a notebook": {"q_learning.py": code(1), "play.ipynb": notebook(code(2))},
    "work over its backup": {"hw.py": code(1), "hw_old.py": code(2), "backup/q_learning.py": code(3)},
    "work over its packed zip": {"hw.py": code(1), "hand-in.zip": zipped({"hw.py": code(2)})},
    "zip beside stubs": {"q_learning.py": STUB, "hw.zip": zipped({"hw/q_learning.py": code(1)})},
    "copy beside a stub": {"q_learning.py": STUB, "q_learning (1).py": code(1)},
    "identical copies": {"a/hw.py": code(1), "b/hw.py": "# mine\n\n" + code(1) + "print(2)\n"},
    "notebook and its export": {"hw.ipynb": notebook("%pwd", code(1)), "hw.py": "# In[1]:\n" + code(1)},
    "imported": {"q_learning.py": "from b import (\n  update,\n)\n", "a.py": code(2), "b.py": code(1)},
    "imported by star": {"q_learning.py": "from b import *\n", "a.py": code(2), "b.py": code(1)},
    "assigned over the stub": {"q_learning.py": STUB + code(1, "mine") + "update = mine\n", "a.py": code(2)},
    "assigned in one file": {"q_learning.py": STUB, "all.py": "update = lambda: 1\n"},
    "under an if": {"all.py": "if True:\n    def update():\n        return 1\n"},
    "not a method or a string": {"a.py": "class A:\n  def update(s): 2\n'''\ndef update(): 3\n'''", "b.py": code(1)},
    "not a test that imports it": {"all.py": code(1), "try_it.py": "from all import update\n"},
    "renamed helper": {"q_learning-1.py": USES_HELPER, "helpers-2.py": code(1, "one")},
    "helper as text": {"q_learning.py": USES_HELPER, "helpers.py.txt": code(1, "one")},
    "package": {"r/src/q_learning.py": USES_HELPER.replace("helpers", "src.h"), "r/src/h.py": code(1, "one")},
    "data file": {"hw/q_learning.py": READS_DATA, "hw/data/one-1.csv": "1"},
    "folder named like the file": {"q_learning-1.py": code(1), "q_learning.py/a.csv": ""},
    "text file": {"answers.txt": code(1)},
    "notebook with no ending": {"q_learning.py": STUB, "hw1": json.dumps(json.loads(notebook(code(1))), indent=1)},
    "joined files": {"q_learning.py": "\ufeffx = 1\n\ufeff" + code(1)},
    "conflict elsewhere": {"q_learning.py": code(1) + "'''\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n'''"},
    "no ending": {"Q-Learning": code(1)},
    "doubled ending": {"q_learning.py.py": code(1)},
    "script named as a notebook": {"hw.ipynb": code(1)},
    "notebook named as a script": {"q_learning.py": notebook(code(1))},
    "notebook named as a module": {"random.ipynb": notebook("import random\nrandom.seed(1)", code(1))},
    "checkpoint": {"hw.ipynb": notebook(code(1)), ".ipynb_checkpoints/hw-checkpoint.ipynb": notebook(code(2))},
    "windows zip": {"hw.zip": zipped({"hw\\q_learning.py": code(1)})},
    "damaged extras": {"q_learning.py": code(1), "data.zip": b"PK", "x.ipynb": "{", "big.py": b"#" * 3 * MB},
    "written over a stub": {
        "q_learning.py": STUB,
        "hw.ipynb": notebook("%%writefile q_learning.py\n" + code(2), "%%writefile ./q_learning.py\n" + code(1)),
    },
    "written helper": {"hw.ipynb": notebook("%%writefile helpers.py\n" + code(1, "one"), USES_HELPER)},
}


@pytest.mark.parametrize("files", FINDS_ONE.values(), ids=FINDS_ONE)
def test_the_real_answer_is_found(read, answer, files):
    assert answer(read(files)) == 1


REVIEWED = {
    "two folders": ({"a/q_learning.py": code(1), "b/q_learning.py": code(2)}, "a/q_learning.py and b/q_learning.py"),
    "two downloads": ({"q_learning.py": code(1), "q_learning (1).py": code(2)}, "different versions"),
    "two constants": ({f"{n}.py": f"K = '{n}'\ndef update(): return K\n" for n in "ab"}, "different versions"),
    "two helpers": (
        {f"{n}/hw.py": USES_HELPER for n in "ab"} | {f"{n}/helpers.py": code(n, "one") for n in "ab"},
        "different versions",
    ),
    "only a report": ({"report.pdf": "%PDF-"}, "only report.pdf"),
    "rar beside stubs": ({"q_learning.py": STUB, "work.rar": "Rar!"}, "work.rar"),
    "printed code": ({"q_learning.pdf": "%PDF-", "probability.py": ""}, "q_learning.pdf"),
    "backup only": ({"q_learning.py.bak": code(1), "probability.py": ""}, "q_learning.py.bak"),
    "not downloaded": ({".q_learning.py.icloud": "bplist", "probability.py": ""}, "icloud"),
    "sign-in page": ({"q_learning.py": "\n<!DOCTYPE html><p>Sign in"}, "web page"),
    "pointer": ({"q_learning.py": "version https://git-lfs.github.com/spec/v1\n"}, "pointer"),
    "zeros": ({"q_learning.py": bytes(400)}, "not plain text"),
    "conflict": ({"q_learning.py": f"<<<<<<< HEAD\n{code(1)}=======\n{code(2)}>>>>>>> x\n"}, "merge conflict"),
    "rich text": ({"q_learning.py": "{\\rtf1 def update"}, "not plain text"),
    "cut zip": ({"hw.zip": zipped({"q_learning.py": code(1)})[:-30]}, "hw.zip is damaged"),
    "cut notebook": ({"q_learning.py": STUB, "hw.ipynb": notebook(code(1))[:-30]}, "not a whole notebook"),
    "escaping": ({"hw.zip": zipped({"q_learning.py": code(1), "../../x.py": ""})}, "outside its archive"),
    "absolute": ({"hw.zip": zipped({"/tmp/q_learning.py": code(1)})}, "outside its archive"),
    "oversized": ({"hw.zip": zipped({"q_learning.py": b" " * 3 * MB}), "old/a.py": code(1)}, "limit of 2 MB"),
    "oversized helper": ({"q_learning.py": USES_HELPER, "helpers.py": b" " * 3 * MB}, "helpers.py is larger"),
    "deep": ({"hw.zip": zipped({"a/" * 500 + "q_learning.py": code(1)})}, "deeper than"),
}


@pytest.mark.parametrize(("files", "reason"), REVIEWED.values(), ids=REVIEWED)
def test_what_is_unreadable_or_ambiguous_needs_review(read, files, reason):
    assert reason in read(files).doubts["update"]


def test_a_doubt_costs_only_its_exercise(read):
    assert set(read({"a.py": code(1) + code(1, "rate"), "b.py": code(2) + code(1, "rate")}).doubts) == {"update"}


@pytest.mark.parametrize("fault", ["x = (1,\n", 'def f():\n    """open\n', "print 'a\n", "def f(:\n"])
def test_a_syntax_error_hides_no_function(read, fault):
    source = fault + 'def update():\n    """Doc."""\n    return 1\n'
    assert read({"q_learning.py": STUB, "all.py": source}).homes == {"update": "all.py"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_sources_become_clean_utf8(read, encoding, line_end):
    text = "# “café”\n" + code(1)
    assert (
        read({"q_learning.py": text.replace("\n", line_end).encode(encoding)}).files["q_learning.py"] == text.encode()
    )


def test_a_declared_encoding_is_obeyed_once(read, answer):
    assert answer(read({"q_learning.py": ("# coding: cp1251\n" + code("да")).encode("cp1251")})) == "да"


def test_the_handout_and_clutter_are_not_the_work(read):
    names = ["check.py", "conftest.py", "requirements.txt", "bellmark.yaml", "README.md", ".bellmark/a.py", ".git/HEAD"]
    names += ["env/pyvenv.cfg", "env/bin/a.py", "node_modules/a.py", "__pycache__/a.pyc", "demo.mp4"]
    work = read(dict.fromkeys(names, "import bellmark") | {"q_learning.py": STUB, "big.csv": b"1" * 2 * MB})
    assert (list(work.files), work.homes, work.doubts, work.notes) == (["q_learning.py"], {}, {}, [])


def test_an_empty_folder_is_missing_work_and_no_folder_is_an_error(tmp_path):
    work = read_work(tmp_path, WANTED, "s001")
    assert (work.files, work.doubts) == ({}, {})
    with pytest.raises(InputError, match="nowhere"):
        read_work(tmp_path / "nowhere", WANTED, "s001")


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")
def test_links_and_pipes_are_not_opened(tmp_path, read):
    write(tmp_path, {"other/q_learning.py": code(1), "work/probability.py": code(1, "posterior")})
    (tmp_path / "work/q_learning.py").symlink_to(tmp_path / "other/q_learning.py")
    (tmp_path / "work/all").symlink_to(tmp_path / "other")
    os.mkfifo(tmp_path / "work/pipe.py")
    work = read({})
    assert list(work.files) == ["probability.py"]
    assert set(work.doubts) == {"update", "rate"}


def test_a_link_in_a_zip_is_not_code(tmp_path):
    link = zipfile.ZipInfo("q_learning.py")
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(tmp_path / "hw.zip", "w") as archive:
        archive.writestr(link, "../other/q_learning.py")
    assert "link" in read_work(tmp_path / "hw.zip", WANTED, "s001").doubts["update"]


@pytest.mark.parametrize("ending", ["", "gz", "xz"])
def test_a_tar_is_read(tmp_path, answer, ending):
    path = tmp_path / f"hw.tar.{ending}".rstrip(".")
    with tarfile.open(path, f"w:{ending}") as archive:
        archive.add(write(tmp_path / "hw", {"q_learning.py": code(1)}), ".")
    assert answer(read_work(path, WANTED, "s001")) == 1


def test_archives_nest_only_so_far(read):
    files = {"q_learning.py": code(1)}
    for _ in range(6):
        files = dict.fromkeys(["a.zip", "b.zip", "c.zip"], zipped(files))
    assert "limit" in read(files).doubts["update"]


def test_a_plain_folder_imports_nothing_heavy(tmp_path):
    write(tmp_path, {"q_learning.py": code(1), "notes.txt": ""})
    script = (
        "import sys; from pathlib import Path; from bellmark.intake.work import read_work;"
        "from bellmark.intake.submission import Wanted;"
        "read_work(Path(sys.argv[1]), Wanted({'update': 'q_learning.py'}), ''); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True)
    assert not {"numpy", "yaml", "IPython", "charset_normalizer", "tarfile"} & set(loaded.stdout.split())


def from_bytes(name, data):
    return read_attempts([[Node(name, open=lambda: io.BytesIO(data), size=len(data))]], WANTED, "s001")


PIECES = [code(1), STUB, '"""', "'", "\\", "\n", "(", "$9", "#", "update = ", "from . import *", "@", "\0", " ", "%"]
PIECES += ["<<<<<<< a\n", "\n=======\n", "\n>>>>>>> b\n", "\ufeff"]
contents = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
paths = st.lists(st.sampled_from([*"/\\. a", "..", "q_learning", ".py", ".ipynb", ".zip", "-1", "é" * 150]), min_size=1)


@example({"-1.": ""})
@given(st.dictionaries(paths.map("".join), contents | contents.map(notebook) | st.binary(max_size=9), max_size=5))
def test_any_zip_gives_files_that_can_be_written_safely(files):
    work = from_bytes("hw.zip", zipped(files))
    for path, content in work.files.items():
        assert all(part not in ("", ".", "..") and len(part.encode()) < 256 for part in path.split("/"))
        assert not any(other.startswith(path + "/") for other in work.files)
        assert not path.endswith(".py") or "\0" not in content.decode()
    assert set(work.homes.values()) <= set(work.files)


@example(141, 0)
@example(116, ord("."))
@given(st.integers(0, 150), st.integers(0, 255))
def test_a_damaged_zip_never_gives_other_code(position, byte):
    data = bytearray(zipped({"q_learning.py": code(1)}))
    data[position % len(data)] = byte
    work = from_bytes("hw.zip", bytes(data))
    assert "update" in work.doubts or work.files == {"q_learning.py": code(1).encode()}


def test_a_huge_table_hides_no_function_and_takes_little_memory(read):
    tracemalloc.start()
    work = read({"q_learning.py": STUB, "all.py": f"TABLE = [{'1,' * 300_000}]\n{code(1)}\ndef rate(): pass\n"})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert work.homes["update"] == "all.py" and peak < 30 * MB
